"""What the graph says about every combination of a few controls, worked out for an interactive page.

State ``s`` adjusts for ``controls[k]`` wherever bit ``k`` of ``s`` is set.
"""

from collections.abc import Sequence
from functools import cache
from itertools import chain, islice

from causal_dag.core.notes import in_words
from causal_dag.core.spelling import flag
from causal_dag.core.words import counted
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.identification import Identification
from causal_dag.graph.notation import Term, format_terms, name_list
from causal_dag.graph.paths import (
    Route,
    biasing_routes,
    causal_routes,
    colliders_on,
    describe,
    open_biasing_routes,
)
from causal_dag.graph.reasons import banned_reasons, obstacles, open_path_reasons
from causal_dag.graph.roles import Role
from causal_dag.reporting.graphs.explanation import path_status
from causal_dag.reporting.graphs.explorer.drawing import changing_diagram
from causal_dag.reporting.graphs.explorer.switches import Control, choose_controls
from causal_dag.reporting.graphs.figure import fits_a_page, name_key
from causal_dag.reporting.phrases import labelled
from causal_dag.reporting.render.explorer import Explorer, Line, Switch

# These are judgements, which keep a page small and prompt. Each state is a few walks over the unrolled
# graph, so a large one gets fewer switches, and none where too few would be a fair choice.
_MOST_SWITCHES = 12
_FEWEST_SWITCHES = 5
_MOST_VISITS = 800_000
_MOST_CAUSAL = 5
_MOST_OPEN = 12
_MOST_BIASING = 16
_MOST_REASONS = 2
_HINTS = {
    None: "the rest of the recommended set",
    Role.TREATMENT: "past treatment",
    Role.OUTCOME: "past outcome",
}
State = tuple[Criterion, frozenset[int]]


def explore(found: Identification) -> Explorer | None:
    """None where there is nothing to adjust for, or the graph is too large for a fair choice."""
    criterion = found.criterion
    affordable = (_MOST_VISITS // (len(criterion.dag) + criterion.dag.edge_count)).bit_length() - 1
    if affordable < _FEWEST_SWITCHES:
        return None
    causal = list(islice(causal_routes(criterion), _MOST_CAUSAL + 1))
    biasing = _biasing_routes(criterion)
    controls = choose_controls(found, [*biasing, *causal], min(_MOST_SWITCHES, affordable))
    if not controls:
        return None
    states = _states(found, controls)
    valid = [unrolled.is_valid(nodes) for unrolled, nodes in states]
    question = labelled(found.question, found.graph)
    verdicts = {
        True: f"Valid: this gives the {question}.",
        False: f"Not valid: this does not give the {question}.",
    }
    presets = {"No controls": 0}
    if found.identified:
        recommended = sum(1 << k for k, each in enumerate(controls) if each.recommended)
        presets = {"Recommended set": recommended, **presets}
    lists = {
        _title("Biasing paths: these must be blocked", biasing, _MOST_BIASING): [
            _line(criterion, route, states, should_be_open=False) for route in biasing[:_MOST_BIASING]
        ],
        _title("Causal paths: these must stay open", causal, _MOST_CAUSAL): [
            _line(criterion, route, states, should_be_open=True) for route in causal[:_MOST_CAUSAL]
        ],
    }
    is_drawn = fits_a_page(found.graph)
    every_term = [term for each in controls for term in each.terms]
    diagram, looks = changing_diagram(states, every_term) if is_drawn else (None, {})
    return Explorer(
        switches=list(map(_switch, controls)),
        presets=presets,
        verdict=[verdicts[each] for each in valid],
        mood=["good" if each else "bad" for each in valid],
        reasons=_reasons(states, valid),
        lists=lists,
        diagram=diagram,
        looks=looks,
        fixed_boxes={
            name: f"{found.graph.label(name)} {_why_fixed(found, name)}."
            for name in found.graph.nodes
            if is_drawn
        },
        notes=_notes(found, every_term),
    )


def _biasing_routes(criterion: Criterion) -> list[Route]:
    """Those that a plain regression leaves open come first; the others may hold a collider to open."""
    opened = islice(open_biasing_routes(criterion), _MOST_OPEN)
    shortest = islice(biasing_routes(criterion), _MOST_OPEN + _MOST_BIASING)
    return list(dict.fromkeys([*opened, *shortest]))


def _states(found: Identification, controls: Sequence[Control]) -> list[State]:
    """Each with the graph unrolled as far as `check` would unroll it for those controls."""

    @cache
    def unrolled(lag: int) -> Criterion:
        return Criterion(found.graph, found.question, [Term(found.question.outcome, lag)])

    reached: list[tuple[int, frozenset[int]]] = [(found.question.horizon, frozenset())]
    for control in controls:
        deepest = max(term.lag for term in control.terms)
        own = found.criterion.window.nodes(control.terms)
        reached += [(max(lag, deepest), nodes | own) for lag, nodes in reached]
    return [(unrolled(lag), nodes) for lag, nodes in reached]


def _reasons(states: Sequence[State], valid: Sequence[bool]) -> list[str]:
    @cache
    def whatever_else(criterion: Criterion, banned: frozenset[int]) -> tuple[str, ...]:
        return in_words(islice(chain(obstacles(criterion), banned_reasons(criterion, banned)), _MOST_REASONS))

    def why_not(criterion: Criterion, nodes: frozenset[int]) -> str:
        reasons = whatever_else(criterion, nodes & criterion.banned)
        return " ".join(reasons or in_words(islice(open_path_reasons(criterion, nodes), 1)))

    fine = "No biasing path is open, and no control hides or distorts the effect."
    return [fine if is_valid else why_not(*state) for is_valid, state in zip(valid, states, strict=True)]


def _title(title: str, routes: Sequence[Route], most: int) -> str:
    return f"{title} (only {most} are listed)" if len(routes) > most else title


def _line(criterion: Criterion, route: Route, states: Sequence[State], *, should_be_open: bool) -> Line:
    """A path with its status in each state. Only controls on it, or below its colliders, matter to it."""
    relevant = frozenset(criterion.dag.descendants(colliders_on(criterion.dag, route)).union(route))
    cases = [nodes & relevant for _, nodes in states]
    paths = {nodes: describe(criterion, route, nodes) for nodes in set(cases)}
    statuses = {nodes: path_status(path) for nodes, path in paths.items()}
    moods = {nodes: "good" if path.open == should_be_open else "bad" for nodes, path in paths.items()}
    return Line(paths[cases[0]].text, [statuses[nodes] for nodes in cases], [moods[nodes] for nodes in cases])


def _why_fixed(found: Identification, name: str) -> str:
    if name in found.question.treatment_names:
        return "is the treatment, so it cannot be a control"
    if name == found.question.outcome:
        return "is the outcome, so it cannot be a control"
    if name in found.graph.latent:
        return "is not measured, so it cannot be adjusted for"
    if name in found.graph.selected:
        return "is selected on, so it is always held fixed"
    if any(term.name == name for term in found.exclude):
        return f"is ruled out by {flag('exclude')}"
    return "has no switch of its own here; 'causal-dag check' judges any set"


def _notes(found: Identification, switched: Sequence[Term]) -> list[str]:
    notes = list(filter(None, [name_key(found.graph)]))
    free = set(found.graph.nodes) - found.graph.latent - found.graph.selected
    free -= {*found.question.treatment_names, found.question.outcome}
    if left := free.difference(term.name for term in switched):
        notes.append(
            f"{counted(len(left), 'more node')} cannot be switched here. "
            f"'check' with {flag('adjust')} judges any set."
        )
    if found.graph.max_lag:
        notes.append(
            "A node stands for all its periods, and a click adjusts for those named beside its tick box. "
            "An arrow is marked as open if it is so in any period."
        )
    return notes


def _switch(control: Control) -> Switch:
    members = format_terms(control.terms)
    hint = _HINTS.get(control.role, str(control.role))
    return Switch(label=name_list(members, most=4), hint=hint, box=control.node, members=members)
