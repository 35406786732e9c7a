"""Several treatments, each asked about alone."""

from dataclasses import dataclass
from typing import Any

from causal_dag.core.results import Result
from causal_dag.errors import OptionError, require_choice
from causal_dag.graph.graph import Graph, Names
from causal_dag.graph.identification import Identification
from causal_dag.graph.notation import Term
from causal_dag.reporting.graphs import identification as identification_report
from causal_dag.reporting.render.report import Report


@dataclass(frozen=True, repr=False)
class EachIdentification(Result):
    """One answer for each treatment, taken alone."""

    each: dict[str, Identification]

    @property
    def identified(self) -> bool:
        return all(found.identified for found in self.each.values())

    def __getitem__(self, treatment: str) -> Identification:
        require_choice("treatment", treatment, self.each)
        return self.each[treatment]

    def report(self) -> Report:
        return identification_report.each_report(self)

    def full_report(self) -> Report:
        from causal_dag.reporting.graphs.pages import each_page

        return each_page(self)

    def _fields(self) -> dict[str, Any]:
        each = {name: found.to_dict() for name, found in self.each.items()}
        by_treatment = {
            key: {name: each[name][key] for name in each} for key in ("recommended", "minimal_sets")
        }
        return {"identified": self.identified, **by_treatment, "each": each}


def each_treatment(graph: Graph, treatment: Names | None) -> dict[str, list[Term]]:
    """The given treatments one by one, in the order given, each with any lags that it was given."""
    terms: dict[str, list[Term]] = {}
    for term in graph.terms(graph.treatments if treatment is None else treatment, "treatment"):
        terms.setdefault(term.name, []).append(term)
    if not terms:
        raise OptionError("No treatment is named.", "Add 'treatment:' to the graph, or pass --treatment.")
    return terms
