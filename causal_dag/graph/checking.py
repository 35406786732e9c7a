"""Whether a user's own control list is valid, why not, and the least change that would make it so."""

from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from causal_dag.core.notes import HasNotes, Note, in_words
from causal_dag.core.results import Result
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.graph import Graph, Names
from causal_dag.graph.notation import Term, format_terms, name_list, set_text
from causal_dag.graph.paths import Path, biasing_routes, causal_routes, describe
from causal_dag.graph.question import Question, ask
from causal_dag.graph.reasons import banned_reasons, obstacles, open_path_reasons, question_notes
from causal_dag.graph.repair import nearest_valid_set
from causal_dag.graph.roles import NodeRole, explain_nodes
from causal_dag.reporting.graphs.figure import graph_figure
from causal_dag.reporting.graphs.identification import (
    MOST_PATHS,
    explanation_fields,
    explanation_tables,
    question_fields,
)
from causal_dag.reporting.render.report import Report, Table


@dataclass(frozen=True)
class Repair:
    add: frozenset[str]
    remove: frozenset[str]
    result: frozenset[str]

    def __str__(self) -> str:
        steps = [
            f"{verb} {name_list(sorted(names))}"
            for verb, names in [("remove", self.remove), ("add", self.add)]
            if names
        ]
        return ", and ".join(steps)


@dataclass(frozen=True, repr=False)
class Check(HasNotes, Result):
    """The verdict on one control list. Each part is worked out when it is first read."""

    graph: Graph
    question: Question
    terms: tuple[Term, ...]
    explain: bool = False

    @cached_property
    def valid(self) -> bool:
        return self.criterion.is_valid(self._nodes)

    @property
    def adjustment(self) -> frozenset[str]:
        return frozenset(format_terms(self.terms))

    @cached_property
    def coded_reasons(self) -> tuple[Note, ...]:
        """Why the list is invalid; empty where it is valid."""
        criterion = self.criterion
        nodes = self._nodes
        if self.valid:
            return ()
        return (
            *obstacles(criterion),
            *banned_reasons(criterion, nodes),
            *open_path_reasons(criterion, nodes),
        )

    @cached_property
    def repair(self) -> Repair | None:
        """The fewest additions and removals. None where the list is valid, or no list is."""
        fixed = None if self.valid else nearest_valid_set(self.criterion, self._nodes)
        if fixed is None:
            return None
        names = self.criterion.window.names
        return Repair(names(fixed - self._nodes), names(self._nodes - fixed), names(fixed))

    @property
    def coded_advice(self) -> Note | None:
        """What to do about an invalid list."""
        if self.repair:
            return Note("graphs.smallest_repair", repair=self.repair)
        return None if self.valid else Note("graphs.no_valid_set")

    @property
    def advice(self) -> str:
        return "" if self.valid else str(self.coded_advice)

    @property
    def reasons(self) -> tuple[str, ...]:
        return in_words(self.coded_reasons)

    @cached_property
    def coded_notes(self) -> tuple[Note, ...]:  # type: ignore[override]
        return tuple(question_notes(self.criterion))

    @cached_property
    def roles(self) -> tuple[NodeRole, ...]:
        """Each node's role, and what it does in this list or would do if added."""
        return explain_nodes(self.criterion, self._nodes)

    def causal_paths(self, most: int = MOST_PATHS) -> list[Path]:
        return [describe(self.criterion, r, self._nodes) for r in islice(causal_routes(self.criterion), most)]

    def biasing_paths(self, most: int = MOST_PATHS) -> list[Path]:
        return [
            describe(self.criterion, r, self._nodes) for r in islice(biasing_routes(self.criterion), most)
        ]

    @cached_property
    def criterion(self) -> Criterion:
        return Criterion(self.graph, self.question, self.terms)

    def report(self) -> Report:
        controls = name_list(format_terms(self.terms)) or "nothing"
        verdict = (
            "Valid: adjusting for {} gives" if self.valid else "Not valid: adjusting for {} does not give"
        )
        tables = [Table("Why", (), [(reason,) for reason in self.reasons])]
        if self.repair:
            rows = [("Change", str(self.repair)), ("Adjust for", set_text(self.repair.result))]
            tables.append(Table("Smallest repair", (), rows))
        if self.explain:
            paths = self.causal_paths(MOST_PATHS + 1), self.biasing_paths(MOST_PATHS + 1)
            tables += explanation_tables(self.roles, *paths)
        notes = [*([] if self.valid or self.repair else [self.advice]), *self._precision_notes(), *self.notes]
        figures = [graph_figure(self.graph, self.terms, self.question)]
        return Report(f"{verdict.format(controls)} the {self.question}.", tables, notes, figures)

    def full_report(self) -> Report:
        from causal_dag.reporting.graphs.pages import check_page

        return check_page(self)

    def _fields(self) -> dict[str, Any]:
        stated = {
            **question_fields(self.criterion),
            "adjustment": self.adjustment,
            "valid": self.valid,
            "reasons": self.reasons,
            "repair": self.repair and asdict(self.repair),
            "notes": [*self._precision_notes(), *self.notes],
        }
        if self.explain:
            stated |= explanation_fields(self.roles, self.causal_paths(), self.biasing_paths())
        return stated

    def _precision_notes(self) -> list[str]:
        if not (self.valid and self.terms):
            return []
        costly = [
            r.node for r in self.roles if r.node in self.adjustment and r.adjusting == "costs precision"
        ]
        return (
            [f"Leaving out {name_list(costly)} keeps the list valid and narrows the interval."]
            if costly
            else []
        )

    @cached_property
    def _nodes(self) -> frozenset[int]:
        return self.criterion.window.nodes(self.terms) - self.criterion.selected


def check(
    graph: Graph,
    adjust: Names = (),
    treatment: Names | None = None,
    outcome: str | None = None,
    effect: str = "total",
    *,
    horizon: int | None = None,
    explain: bool = False,
) -> Check:
    graph = graph.for_outcome(outcome)
    checked = Check(
        graph, ask(graph, treatment, outcome, effect, horizon), graph.terms(adjust, "control"), explain
    )
    _ = checked.valid
    return checked
