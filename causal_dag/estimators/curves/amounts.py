"""What a fit with curves does where a table lacks the spend, value or size that its graph names."""

from collections.abc import Collection
from functools import lru_cache

from causal_dag.core.notes import Note
from causal_dag.estimators.planning import Plan
from causal_dag.graph.channels import SIZE, VALUE, spend_key
from causal_dag.graph.graph import Graph


def lacking_amounts(graph: Graph, columns: Collection[str]) -> frozenset[str]:
    return frozenset(graph.amount_headers.keys() - {*columns})


@lru_cache(maxsize=64)
def with_usable_priors(graph: Graph, lacking: frozenset[str]) -> Graph:
    """A prior is on money for money, and says nothing where the spend or the value is unknown."""
    priced = (node for node in graph.channels if graph.details(node).prior_roas)
    return graph.without_priors(node for node in priced if lacking & {VALUE, spend_key(node)})


def amount_notes(plan: Plan, columns: Collection[str]) -> list[Note]:
    """On the units of the figures, and on the columns of money or size that the table lacks."""
    graph = plan.graph
    headers = graph.amount_headers
    lacking = lacking_amounts(graph, columns)
    names = plan.question.treatment_names
    exposures = tuple(graph.headers[name] for name in names if graph.details(name).spend)
    notes = []
    if missed := tuple(headers[key] for key in (*map(spend_key, names), VALUE, SIZE) if key in lacking):
        usable = with_usable_priors(graph, lacking)
        priors = tuple(name for name in names if usable.details(name) != graph.details(name))
        notes.append(Note("curves.amounts_lacking", columns=missed, priors=priors))
    elif exposures or graph.details(plan.question.outcome).value is not None:
        notes.append(Note("curves.money", outcome=plan.question.outcome, exposures=exposures))
    return notes
