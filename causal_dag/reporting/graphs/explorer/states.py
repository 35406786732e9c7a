"""What the graph says about every combination of a few controls, worked out for an interactive page."""

from collections.abc import Sequence
from functools import cache, cached_property
from itertools import chain, islice
from typing import TYPE_CHECKING

from causal_dag.core.notes import in_words
from causal_dag.core.words import counted
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.notation import Term, format_terms, name_list
from causal_dag.graph.paths import (
    Path,
    Route,
    biasing_routes,
    causal_routes,
    colliders_on,
    describe,
    open_routes,
)
from causal_dag.graph.reasons import banned_reasons, obstacles, open_path_reasons
from causal_dag.reporting.graphs.explorer.drawing import changing_diagram
from causal_dag.reporting.graphs.explorer.switches import Control, choose_controls
from causal_dag.reporting.graphs.figure import fits_a_page
from causal_dag.reporting.render.explorer import Explorer, Line, Switch

if TYPE_CHECKING:
    from causal_dag.graph.identification import Identification

MOST_SWITCHES = 12
# Each state is a few walks over the unrolled graph, so a large one gets fewer switches.
_MOST_VISITS = 800_000
_FEWEST_AFFORDABLE = 5
_MOST_CAUSAL = 5
_MOST_OPEN = 12
_MOST_BIASING = 16
_MOST_REASONS = 2
State = tuple[Criterion, frozenset[int]]


class Exploration:
    """State ``s`` adjusts for ``controls[k]`` wherever bit ``k`` of ``s`` is set."""

    def __init__(self, found: "Identification") -> None:
        self._found = found
        criterion = found.criterion
        self._causal = list(islice(causal_routes(criterion), _MOST_CAUSAL + 1))
        plain = open_routes(criterion.backdoor, criterion.x, criterion.y, criterion.selected)
        # Those that a plain regression leaves open come first; the others may hold a collider to open.
        routes = chain(
            islice(plain, _MOST_OPEN), islice(biasing_routes(criterion), _MOST_OPEN + _MOST_BIASING)
        )
        self._biasing = list(dict.fromkeys(routes))
        affordable = (_MOST_VISITS // (len(criterion.dag) + criterion.dag.edge_count)).bit_length() - 1
        most = min(MOST_SWITCHES, affordable)
        self.controls = (
            choose_controls(found, [*self._biasing, *self._causal], most)
            if most >= _FEWEST_AFFORDABLE
            else []
        )

    def explorer(self) -> Explorer | None:
        """None where there is nothing to adjust for, or the graph is too large for a fair choice."""
        if not self.controls:
            return None
        found = self._found
        states = self._states
        valid = [criterion.is_valid(nodes) for criterion, nodes in states]
        verdicts = {
            True: f"Valid: this gives the {found.question}.",
            False: f"Not valid: this does not give the {found.question}.",
        }
        is_drawn = fits_a_page(found.graph)
        every_term = [term for each in self.controls for term in each.terms]
        diagram, looks = changing_diagram(states, every_term) if is_drawn else (None, {})
        recommended = sum(1 << k for k, each in enumerate(self.controls) if each.recommended)
        return Explorer(
            switches=list(map(_switch, self.controls)),
            presets={"Recommended set": recommended, "No controls": 0}
            if found.identified
            else {"No controls": 0},
            verdict=[verdicts[each] for each in valid],
            mood=["good" if each else "bad" for each in valid],
            reasons=self._reasons(valid),
            lists=dict([self._lines(is_causal=False), self._lines(is_causal=True)]),
            diagram=diagram,
            looks=looks,
            fixed_boxes={name: self._why_fixed(name) for name in found.graph.nodes} if is_drawn else {},
            notes=self._notes(),
        )

    @cached_property
    def _states(self) -> list[State]:
        """Each with the graph unrolled as far as `check` would unroll it for those controls."""
        found = self._found
        unrolled = cache(
            lambda lag: Criterion(found.graph, found.question, [Term(found.question.outcome, lag)])
        )
        reached: list[tuple[int, frozenset[int]]] = [(found.question.horizon, frozenset())]
        for control in self.controls:
            deepest = max(term.lag for term in control.terms)
            own = found.criterion.window.nodes(control.terms)
            reached += [(max(lag, deepest), nodes | own) for lag, nodes in reached]
        return [(unrolled(lag), nodes) for lag, nodes in reached]

    def _reasons(self, valid: Sequence[bool]) -> list[str]:
        @cache
        def whatever_else(criterion: Criterion, banned: frozenset[int]) -> tuple[str, ...]:
            return in_words(
                islice(chain(obstacles(criterion), banned_reasons(criterion, banned)), _MOST_REASONS)
            )

        def why_not(criterion: Criterion, nodes: frozenset[int]) -> str:
            reasons = whatever_else(criterion, nodes & criterion.banned)
            return " ".join(reasons or in_words(islice(open_path_reasons(criterion, nodes), 1)))

        fine = "No biasing path is open, and no control hides or distorts the effect."
        return [
            fine if is_valid else why_not(*state) for is_valid, state in zip(valid, self._states, strict=True)
        ]

    def _lines(self, *, is_causal: bool) -> tuple[str, list[Line]]:
        routes, most = (self._causal, _MOST_CAUSAL) if is_causal else (self._biasing, _MOST_BIASING)
        title = "Causal paths: these must stay open" if is_causal else "Biasing paths: these must be blocked"
        lines = []
        for route in routes[:most]:
            paths = self._in_each_state(route)
            said = {path: path.status for path in set(paths)}
            moods = ["good" if path.open == is_causal else "bad" for path in paths]
            lines.append(Line(paths[0].text, [said[path] for path in paths], moods))
        return title + (f" (only {most} are listed)" if len(routes) > most else ""), lines

    def _in_each_state(self, route: Route) -> list[Path]:
        criterion = self._found.criterion
        felt = frozenset(criterion.dag.descendants(colliders_on(criterion.dag, route)).union(route))
        described = cache(lambda nodes: describe(criterion, route, nodes))
        return [described(nodes & felt) for _, nodes in self._states]

    def _why_fixed(self, name: str) -> str:
        found = self._found
        reasons = {
            "is the treatment": name in found.question.treatment_names,
            "is the outcome": name == found.question.outcome,
            "is not measured, so it cannot be adjusted for": name in found.graph.latent,
            "is selected on, so it is always held fixed": name in found.graph.selected,
            "is ruled out by --exclude": any(term.name == name for term in found.exclude),
            "has no switch of its own here; 'causal-dag check' judges any set": True,
        }
        return f"{name} {next(reason for reason, holds in reasons.items() if holds)}."

    def _notes(self) -> list[str]:
        found = self._found
        notes = []
        free = set(found.graph.nodes) - found.graph.latent - found.graph.selected
        free -= {*found.question.treatment_names, found.question.outcome}
        if left := free.difference(term.name for each in self.controls for term in each.terms):
            notes.append(
                f"{counted(len(left), 'more node')} cannot be switched here. "
                "'causal-dag check --adjust' judges any set."
            )
        if found.graph.max_lag:
            notes.append(
                "A node stands for all its periods, and a click adjusts for those named beside its tick box. "
                "An arrow is marked as open if it is so in any period."
            )
        return notes


def _switch(control: Control) -> Switch:
    members = format_terms(control.terms)
    return Switch(name_list(members, most=4), control.role, control.node, members)
