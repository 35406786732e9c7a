"""An identification, as people and programs read it."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import islice
from typing import TYPE_CHECKING, Any

from causal_dag.core.spelling import flag
from causal_dag.core.words import listing
from causal_dag.graph.identification import Identification
from causal_dag.graph.notation import format_terms, name_list, set_text
from causal_dag.graph.sequential import offers_g_formula
from causal_dag.reporting.graphs.explanation import (
    as_page,
    explanation_fields,
    explanation_tables,
    path_table,
    question_fields,
    role_table,
)
from causal_dag.reporting.graphs.figure import fits_a_page, graph_figure
from causal_dag.reporting.phrases import labelled, labelled_terms
from causal_dag.reporting.render.report import Report, Table

if TYPE_CHECKING:
    from causal_dag.reporting.render.explorer import Explorer

# How much of each list is worth reading.
_PATHS_TO_BLOCK = 5
_SETS_PRINTED = 10
_SETS_IN_JSON = 1_000
_NODES_PRINTED = 30
_INSTRUMENTS_PRINTED = 10
# Each minimal set costs a pass over the edges. This budget, a judgement, keeps the JSON prompt.
_EDGE_VISITS_FOR_SETS = 1_000_000
_PREFERRED = {"precise": "Recommended", "smallest": "Smallest", "cheapest": "Cheapest"}


def report(found: Identification, lists_paths: bool = True) -> Report:
    """A page whose explorer lists the paths to block turns ``lists_paths`` off."""
    tables = [_set_table(found)] if found.identified else []
    if _shows_other_routes(found):
        tables.append(Table("Other routes to the effect", (), list(_other_routes(found))))
    elif lists_paths:
        paths = found.paths_to_block(_PATHS_TO_BLOCK + 1)
        tables.append(path_table("Why: paths that bias a plain regression", paths, _PATHS_TO_BLOCK))
    if found.display.explain:
        tables += explanation_tables(found)
    figures = [graph_figure(found.graph, found.recommended or (), found.question)]
    return Report(_headline(found), tables, list(_notes(found)), figures)


def page(found: Identification) -> Report:
    from causal_dag.reporting.graphs.explorer.states import explore

    explorer = explore(found)
    return page_around(found, report(found, lists_paths=explorer is None), explorer)


def page_around(found: Identification, printed: Report, explorer: "Explorer | None") -> Report:
    """What a page adds to the printed report."""
    from causal_dag.reporting.graphs.assumptions import adjustment_assumptions, graph_assumptions, paragraphs

    graph = found.graph
    if found.recommended is None:
        assumptions = graph_assumptions(graph)
    else:
        assumptions = adjustment_assumptions(graph, found.question, graph.terms(found.recommended))
    roles = [role_table(found)] if not found.display.explain and fits_a_page(graph) else []
    return replace(
        as_page(printed, paragraphs(assumptions), roles),
        headline=_headline(found, in_labels=True),
        lesson=found.lesson,
        explorer=explorer,
    )


def fields(found: Identification) -> dict[str, Any]:
    affordable = _EDGE_VISITS_FOR_SETS // (found.criterion.dag.edge_count + 1)
    sets, is_complete = _first_sets(found, min(_SETS_IN_JSON, max(_SETS_PRINTED, affordable)))
    stated = {
        **question_fields(found.question),
        "identified": found.identified,
        "needs_adjustment": found.needs_adjustment,
        "recommended": found.recommended,
        "minimal_sets": sets,
        "minimal_sets_complete": is_complete,
        "canonical_set": found.canonical_set,
        "open_path": found.open_path and found.open_path.text,
        "reasons": found.reasons,
        "notes": list(_notes(found)),
    }
    if found.graph.indicators:
        stated["missingness"] = found.missingness
    if _shows_other_routes(found):
        stated |= {
            "unconstrained": found.unconstrained and found.unconstrained.recommended,
            "latent_to_measure": found.latent_to_measure,
            "same_period": found.same_period and found.same_period.recommended,
            "instruments": [asdict(each) for each in found.nearest_instruments],
            "frontdoor": found.frontdoor and asdict(found.frontdoor),
            "g_formula": _has_g_formula(found),
            "general_id": found.general_id,
        }
    if found.display.explain:
        stated |= explanation_fields(found)
    return stated


def _shows_other_routes(found: Identification) -> bool:
    return found.display.explain or not found.identified


def _headline(found: Identification, *, in_labels: bool = False) -> str:
    """A terminal has the names, which its user will type. A page has the labels, as its graph does."""
    question = labelled(found.question, found.graph) if in_labels else found.question
    reasons = " ".join(found.reasons)
    if found.unconstrained:
        return f"No set that obeys {_constraints(found)} gives the {question}. {reasons}"
    if found.recommended is None:
        return f"Adjustment cannot give the {question}. {reasons}"
    if not found.needs_adjustment and not found.include:
        return f"No adjustment is needed for the {question}."
    controls = sorted(found.recommended)
    if in_labels:
        controls = format_terms(labelled_terms(found.graph.terms(controls), found.graph))
    return f"To get the {question}, adjust for {name_list(controls)}."


def _constraints(found: Identification) -> str:
    given = {"include": found.include, "exclude": found.exclude}
    return listing(flag(name) for name, terms in given.items() if terms)


def _first_sets(found: Identification, by_default: int) -> tuple[list[frozenset[str]], bool]:
    """The minimal sets to show, and whether they are all."""
    most = found.display.max_sets or by_default
    sets = list(islice(found.minimal_sets(), most + 1))
    return sorted(sets[:most], key=lambda names: (len(names), sorted(names))), len(sets) <= most


def _set_table(found: Identification) -> Table:
    sets, is_complete = _first_sets(found, _SETS_PRINTED)
    rows = [(_PREFERRED[found.prefer], set_text(found.recommended or ()))]
    rows += [("" if position else "Minimal", set_text(names)) for position, names in enumerate(sets)]
    if not is_complete:
        smallest = "" if found.prefer == "smallest" else f", or {flag('prefer', 'smallest')}"
        rows.append(("", f"... and more: see {flag('max_sets')}{smallest}"))
    canonical = found.canonical_set or ()
    if len(canonical) <= _NODES_PRINTED:
        rows.append(("Canonical", set_text(canonical)))
    else:
        rows.append(("Canonical", f"{len(canonical):,} nodes: see canonical_set, in Python or the JSON"))
    return Table("Valid sets", (), rows)


def _other_routes(found: Identification) -> Iterator[tuple[str, str]]:
    if free := found.unconstrained:
        yield f"Without {_constraints(found)}", f"adjust for {set_text(free.recommended or ())}"
    if narrower := found.same_period:
        controls = set_text(narrower.recommended or ())
        yield "Same-period effect", f"use {flag('horizon', 0)}, and adjust for {controls}"
    for position, names in enumerate(found.latent_to_measure):
        yield "or measure" if position else "Measure", set_text(names)
    for instrument in found.nearest_instruments[:_INSTRUMENTS_PRINTED]:
        yield "Instrument", f"{instrument} ({flag('method', 'iv')})"
    if found.frontdoor:
        yield "Front door", f"{found.frontdoor} ({flag('method', 'frontdoor')})"
    if _has_g_formula(found):
        yield "G-formula", f"adjust step by step ({flag('method', 'g_formula')})"
    if found.general_id:
        yield "Any other formula", found.general_id


def _has_g_formula(found: Identification) -> bool:
    return not found.identified and offers_g_formula(found.graph, found.question)


def _notes(found: Identification) -> Iterator[str]:
    if found.same_period and found.criterion.has_treatment_feedback:
        yield "The long-run effect fails because later treatment depends on what earlier treatment changed."
    colliders = found.open_path.opened_colliders if found.open_path else ()
    if colliders and not found.include and not found.criterion.selected:
        yield (
            f"That path is open only once {name_list(colliders)} or a descendant is adjusted for, but "
            "without that another path is open."
        )
    if not (found.identified or found.criterion.is_hopeless or found.unconstrained):
        yield from _route_notes(found)
    yield from experiment_notes(found)
    treatments = found.question.treatment_names
    if len(treatments) > 1:
        yield (
            f"This sets {name_list(treatments)} together, so it leaves out what one does by moving another. "
            f"{flag('each', True)} gives each its own answer."
        )
    if found.recommended and found.prefer == "precise":
        needed = next(found.minimal_sets())
        if needed < found.recommended:
            extra = sorted(found.recommended - needed)
            verb = "is" if len(extra) == 1 else "are"
            yield f"{name_list(extra)} {verb} recommended for a narrower interval, not to remove bias."
    yield from found.notes


def experiment_notes(found: Identification) -> Iterator[str]:
    tested = {each.channel for each in found.graph.experiments}
    if not found.identified and (names := sorted(tested.intersection(found.question.treatment_names))):
        yield f"This is for the table alone. There is an experiment on {name_list(names)}, which fit uses."


def _route_notes(found: Identification) -> Iterator[str]:
    if len(found.criterion.x) == 1:
        if not (found.frontdoor or found.nearest_instruments):
            sought = "instrument or front door" if found.question.effect == "total" else "instrument"
            yield f"No {sought} was found either."
        return
    yield "Instruments and front doors are sought only for one treatment in one period."
    narrower = found.within_period
    if narrower.identified:
        return
    if narrower.nearest_instruments:
        yield _same_period_route(f"an instrument ({narrower.nearest_instruments[0]})", "iv")
    elif narrower.frontdoor:
        yield _same_period_route(f"a front door ({narrower.frontdoor})", "frontdoor")


def _same_period_route(route: str, method: str) -> str:
    return f"The same-period effect has {route}: use {flag('horizon', 0)} with {flag('method', method)}."
