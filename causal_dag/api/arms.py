"""A graph's columns from an open table, as one dataset for each arm of the treatment."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.core.words import listing
from causal_dag.errors import MOST_CHOICES, DataError, GraphError, located
from causal_dag.graph.graph import Graph
from causal_dag.tables.arms import split_arms, without_mixed_units
from causal_dag.tables.cells import quoted
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.reading import OpenTable
from causal_dag.tables.segments import listed_segments


def read_arms(
    graph: Graph, table: OpenTable, nodes: set[str], numeric: set[str], every: bool = False
) -> dict[str, Dataset]:
    """``numeric`` nodes must hold numbers, unless the graph calls them categories.

    The exception is the table's `treatment` (see `open_for`), if it is among them: where it has labels, each
    arm gets its own rows and the control's, coded 1 and 0. Otherwise the one key is "".
    """
    for node in sorted(numeric & graph.column_groups.keys()):
        raise GraphError(
            f"'{node}' has many columns, so it cannot be a treatment or an outcome.",
            "Give the column that you mean a node of its own.",
        )
    types = {node: graph.details(node).type for node in nodes}
    sets = {node for node, kind in types.items() if kind == "set"}
    categories = sets.union(node for node, kind in types.items() if kind == "category")
    treatment = table.treatment if table.treatment in numeric else None
    options = table.options
    if treatment is not None and (options.control or options.treated or table.holds_words(treatment)):
        categories.add(treatment)
    numbers = numeric.union(node for node, kind in types.items() if kind == "number") - categories
    controls = types.keys() - numbers - categories
    data = table.dataset(numbers=numbers, controls=controls, categories=categories, sets=sets)
    data = replace(data, notes=(*data.notes, *_undeclared_sets(data, types)))
    if treatment is None:
        return {"": data}
    with located(table.file):
        data = without_mixed_units(data, treatment) if options.drop_mixed else data
        return split_arms(data, treatment, options, every) if treatment in categories else {"": data}


def _undeclared_sets(data: Dataset, types: Mapping[str, str | None]) -> Iterator[Note]:
    for node, labels in sorted(data.levels.items()):
        if types.get(node, "") is None and (example := listed_segments(labels)):
            yield Note("tables.undeclared_set", node=node, example=example)


def only_arm(arms: dict[str, Dataset]) -> Dataset:
    if len(arms) > 1:
        raise DataError(
            f"The treatment has several arms: {listing(map(quoted, arms), most=MOST_CHOICES)}.",
            f"Choose one with {flag('treated')}.",
        )
    return next(iter(arms.values()))
