"""A table as other libraries take it, and their answers beside an estimate of ours."""

from collections.abc import Set
from dataclasses import replace

import pandas as pd

from causal_dag.errors import DataError
from causal_dag.estimators.result import Estimate
from causal_dag.graph.graph import Graph
from causal_dag.graph.question import Question
from causal_dag.interop.crosscheck import crosscheck
from causal_dag.tables.reading import OpenTable


def node_frame(graph: Graph, question: Question, table: OpenTable, nodes: Set[str]) -> pd.DataFrame:
    """The nodes' columns under the nodes' names."""
    ends = {question.outcome, *question.treatment_names}
    categories = {node for node in nodes if graph.details(node).type == "category"}
    numbers = {node for node in nodes if graph.details(node).type == "number"} | ends - categories
    data = table.dataset(numbers=numbers, controls=nodes - numbers - categories, categories=categories)
    frame = pd.DataFrame({node: data.columns[node][0] for node in sorted(nodes)})
    for node in sorted(data.levels.keys() & nodes - ends):
        frame[node] = pd.Categorical.from_codes(frame[node].astype(int), pd.Index(data.levels[node]))
    return frame


def with_second_opinions(fit: Estimate, table: OpenTable) -> Estimate:
    """The other libraries get every measured node, and choose their own controls."""
    graph = fit.plan.graph
    question = fit.plan.question
    measured = set(filter(table.has, graph.headers.keys() - graph.selected))
    try:
        frame = node_frame(graph, question, table, measured)
    except DataError:  # A column that our estimate did not need cannot be read, so the others go without it.
        frame = node_frame(graph, question, table, measured.intersection(fit.plan.variables))
    return replace(fit, second_opinions=crosscheck(graph, question, frame))
