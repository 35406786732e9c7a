"""An identification, as people and programs read it."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import islice
from typing import TYPE_CHECKING, Any

from causal_dag.core.words import Cell, listing
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.notation import format_terms, name_list, set_text
from causal_dag.graph.paths import Path
from causal_dag.graph.roles import NodeRole
from causal_dag.reporting.graphs.figure import graph_figure
from causal_dag.reporting.render.report import Report, Table

if TYPE_CHECKING:
    from causal_dag.graph.each import EachIdentification
    from causal_dag.graph.identification import Identification

MOST_PATHS = 10
WHY_TITLE = "Why: paths that bias a plain regression"
_PATHS_TO_BLOCK = 5
_SETS_PRINTED = 10
_SETS_IN_JSON = 1_000
_EDGE_VISITS_FOR_SETS = 1_000_000
_MOST_INSTRUMENTS = 10
_PREFERRED = {"precise": "Recommended", "smallest": "Smallest", "cheapest": "Cheapest"}


def report(found: "Identification") -> Report:
    tables = list(_set_tables(found) if found.identified else ())
    if found.explain or not found.identified:
        tables.append(Table("Other routes to the effect", (), list(_other_routes(found))))
    if found.explain:
        paths = found.causal_paths(MOST_PATHS + 1), found.biasing_paths(MOST_PATHS + 1)
        tables += explanation_tables(found.roles, *paths)
    figures = [graph_figure(found.graph, found.recommended or (), found.question)]
    return Report(_headline(found), tables, [*_notes(found), *found.notes], figures)


def fields(found: "Identification") -> dict[str, Any]:
    affordable = _EDGE_VISITS_FOR_SETS // (found.criterion.dag.edge_count + 1)
    sets, complete = _first_sets(found, found.max_sets or min(_SETS_IN_JSON, max(_SETS_PRINTED, affordable)))
    stated = {
        **question_fields(found.criterion),
        "identified": found.identified,
        "needs_adjustment": found.needs_adjustment,
        "recommended": found.recommended,
        "minimal_sets": sets,
        "minimal_sets_complete": complete,
        "canonical_set": found.canonical_set,
        "open_path": found.open_path and found.open_path.text,
        "reasons": found.reasons,
        "notes": [*_notes(found), *found.notes],
    }
    if found.explain or not found.identified:
        stated |= {
            "unconstrained": found.unconstrained and found.unconstrained.recommended,
            "latent_to_measure": found.latent_to_measure,
            "same_period": found.same_period and found.same_period.recommended,
            "instruments": [asdict(each) for each in found.nearest_instruments],
            "frontdoor": found.frontdoor and asdict(found.frontdoor),
            "general_id": found.general_id,
        }
    if found.explain:
        stated |= explanation_fields(found.roles, found.causal_paths(), found.biasing_paths())
    return stated


def each_report(answers: "EachIdentification") -> Report:
    each = list(answers.each.values())
    rows = [(name_list(format_terms(found.question.treatment)), _advice(found)) for found in each]
    failed = [name for name, found in answers.each.items() if not found.identified]
    question = each[0].question
    headline = f"Each treatment has its own controls for its {question.effect} effect on {question.outcome}."
    if failed:
        effect = f"{question.effect} effect of {listing(failed, 'or')} on {question.outcome}"
        headline = f"No adjustment gives the {effect}."
    tables = [Table("", ("Treatment", "Adjust for"), rows)]
    for name, found in answers.each.items():
        if found.explain or not found.identified:
            tables += [
                Table(f"{name}: {t.title}", t.columns, t.rows) for t in found.report().tables if t.title
            ]
    notes = dict.fromkeys(note for found in each for note in found.notes)
    together = replace(question, treatment=tuple(term for found in each for term in found.question.treatment))
    return Report(headline, tables, list(notes), [graph_figure(each[0].graph, None, together)])


def question_fields(criterion: Criterion) -> dict[str, Any]:
    question = criterion.question
    return {
        "treatment": format_terms(question.treatment),
        "outcome": question.outcome,
        "effect": question.effect,
    }


def explanation_tables(
    roles: Sequence[NodeRole], causal: Sequence[Path], biasing: Sequence[Path]
) -> list[Table]:
    rows = [(each.node, each.role, each.adjusting) for each in roles]
    return [
        Table("What each node is", ("Node", "Role", "Adjusting for it"), rows),
        _path_table("Causal paths", causal, MOST_PATHS),
        _path_table("Biasing paths", biasing, MOST_PATHS),
    ]


def explanation_fields(
    roles: Sequence[NodeRole], causal: Sequence[Path], biasing: Sequence[Path]
) -> dict[str, Any]:
    return {
        "roles": list(map(asdict, roles)),
        "causal_paths": [path.to_dict() for path in causal],
        "biasing_paths": [path.to_dict() for path in biasing],
    }


def _headline(found: "Identification") -> str:
    if found.unconstrained:
        return (
            f"No set that obeys {_constraints(found)} gives the {found.question}. {' '.join(found.reasons)}"
        )
    if found.recommended is None:
        return f"Adjustment cannot give the {found.question}. {' '.join(found.reasons)}"
    if not found.needs_adjustment and not found.include:
        return f"No adjustment is needed for the {found.question}."
    return f"To get the {found.question}, adjust for {name_list(sorted(found.recommended))}."


def _constraints(found: "Identification") -> str:
    return listing(
        flag for flag, terms in [("--include", found.include), ("--exclude", found.exclude)] if terms
    )


def _advice(found: "Identification") -> str:
    if found.recommended is None:
        return f"Impossible. {' '.join(found.reasons)}"
    if found.recommended and not found.needs_adjustment and not found.include:
        return f"nothing needed; for precision, {set_text(found.recommended)}"
    return set_text(found.recommended)


def _first_sets(found: "Identification", most: int) -> tuple[list[frozenset[str]], bool]:
    sets = list(islice(found.minimal_sets(), most + 1))
    return sorted(sets[:most], key=lambda names: (len(names), sorted(names))), len(sets) <= most


def _set_tables(found: "Identification") -> Iterator[Table]:
    sets, complete = _first_sets(found, found.max_sets or _SETS_PRINTED)
    rows: list[tuple[Cell, Cell]] = [(_PREFERRED[found.prefer], set_text(found.recommended or ()))]
    rows += [("" if position else "Minimal", set_text(names)) for position, names in enumerate(sets)]
    if not complete:
        rows.append(("", "... and more: see --max-sets, or --prefer smallest"))
    canonical = sorted(found.canonical_set or ())
    rows.append(
        (
            "Canonical",
            set_text(canonical) if len(canonical) <= 30 else f"{len(canonical):,} nodes: see --json",
        )
    )
    yield Table("Valid sets", (), rows)
    if not found.explain:
        yield _path_table(
            WHY_TITLE,
            found.paths_to_block(_PATHS_TO_BLOCK + 1),
            _PATHS_TO_BLOCK,
        )


def _path_table(title: str, paths: Sequence[Path], most: int) -> Table:
    title += f" (the {most} shortest)" if len(paths) > most else ""
    return Table(title, (), [(path.text, path.status) for path in paths[:most]])


def _other_routes(found: "Identification") -> Iterator[tuple[str, str]]:
    if free := found.unconstrained:
        yield f"Without {_constraints(found)}", f"adjust for {set_text(free.recommended or ())}"
    if narrower := found.same_period:
        yield "Same-period effect", f"use --horizon 0, and adjust for {set_text(narrower.recommended or ())}"
    for position, names in enumerate(found.latent_to_measure):
        yield "or measure" if position else "Measure", set_text(names)
    for instrument in found.nearest_instruments[:_MOST_INSTRUMENTS]:
        yield "Instrument", f"{instrument} (--method iv)"
    if found.frontdoor:
        yield "Front door", f"{found.frontdoor} (--method frontdoor)"
    if found.general_id:
        yield "Any other formula", found.general_id


def _has_feedback(criterion: Criterion) -> bool:
    """Whether treatment causes later treatment by way of another series."""
    periods = criterion.window.periods_of(criterion.question.treatment_names)
    changed = {child for node in criterion.x for child in criterion.dag.children[node]} - periods
    return not criterion.x.isdisjoint(criterion.dag.descendants(changed))


def _route_notes(found: "Identification") -> Iterator[str]:
    if len(found.criterion.x) > 1:
        yield "Instruments and front doors are sought only for one treatment in one period."
        narrower = found.within_period
        if not narrower.identified and narrower.nearest_instruments:
            yield (
                f"The same-period effect has an instrument ({narrower.nearest_instruments[0]}): "
                "use --horizon 0 --method iv."
            )
        elif not narrower.identified and narrower.frontdoor:
            yield (
                f"The same-period effect has a front door ({narrower.frontdoor}): "
                "use --horizon 0 --method frontdoor."
            )
    elif not (found.frontdoor or found.nearest_instruments):
        yield f"No instrument{' or front door' if found.question.effect == 'total' else ''} was found either."


def _notes(found: "Identification") -> Iterator[str]:
    if found.same_period and _has_feedback(found.criterion):
        yield "The long-run effect fails because later treatment depends on what earlier treatment changed."
    if not found.identified and found.open_path and found.open_path.opened_colliders and not found.include:
        colliders = name_list(found.open_path.opened_colliders)
        if not found.graph.selected:
            yield (
                f"That path is open only once {colliders} or a descendant is adjusted for, but without that "
                "another path is open."
            )
    if not (found.identified or found.criterion.is_hopeless or found.unconstrained):
        yield from _route_notes(found)
    if len(names := found.question.treatment_names) > 1:
        yield (
            f"This sets {name_list(names)} together, so it leaves out what one does by moving another. "
            "--each gives each its own answer."
        )
    if found.recommended and found.prefer == "precise":
        needed = next(found.minimal_sets())
        if needed < found.recommended:
            extra = sorted(found.recommended - needed)
            verb = "is" if len(extra) == 1 else "are"
            yield f"{name_list(extra)} {verb} recommended for a narrower interval, not to remove bias."
