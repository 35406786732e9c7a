"""Nodes as columns of numbers, with labels fixed by the table that a model learnt from."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from causal_dag.core.limits import require_memory
from causal_dag.core.words import counted, listing
from causal_dag.estimators.groups.sample import MOST_INDICATORS
from causal_dag.graph.graph import Graph
from causal_dag.numerics.arrays import Floats, Integers
from causal_dag.tables.cells import quoted
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.labels import label_key
from causal_dag.tables.segments import segment_table

_COPIES = 12  # Curves, products and interactions, in each of the folds that are fitted at once.


@dataclass(frozen=True)
class _Labels:
    own: Mapping[str, int]  # Those with a column, and its position. Any other label is all zeros.
    known: frozenset[str]
    fallback: str  # What all zeros stands for.


class Encoding:
    def __init__(self, graph: Graph, data: Dataset, names: Sequence[str]) -> None:
        self.names = tuple(names)
        self._sets = {name for name in names if graph.details(name).type == "set"}
        self.labels: Mapping[str, _Labels] = {
            name: self._vocabulary(data, name) for name in names if name in data.levels
        }

    def columns(self, data: Dataset) -> Floats:
        """Shape (rows, columns). With no nodes there is one column of zeros, which learners accept."""
        width = sum(len(self.labels[name].own) if name in self.labels else 1 for name in self.names)
        job = f"A model of {width:,} columns"
        require_memory(8 * _COPIES * width * data.rows, job, "Use fewer --features.")
        columns = np.zeros((max(width, 1), data.rows))
        start = 0
        for name in self.names:
            values = data.columns[name]
            if name in self.labels:
                own = self.labels[name].own
                table = np.zeros((len(own), len(data.levels[name])))
                for cell, label in self._members(data, name):
                    if (key := label_key(label)) in own:
                        table[own[key], cell] = 1
                values = table.take(_cells(data, name), axis=1)
            columns[start : (start := start + len(values))] = values
        return columns.T

    def unseen(self, data: Dataset) -> list[str]:
        """A sentence for each node that has labels which the model never saw."""
        notes = []
        for name, labels in self.labels.items():
            if new := [pair for pair in self._members(data, name) if label_key(pair[1]) not in labels.known]:
                cells, found = zip(*new, strict=True)
                rows = counted(int(np.isin(_cells(data, name), cells).sum()), "row")
                notes.append(
                    f"The model never saw {listing(map(quoted, sorted(set(found))), 'or', 5)} in '{name}' "
                    f"({rows}), and scores such a label {labels.fallback}."
                )
        return notes

    def _members(self, data: Dataset, name: str) -> list[tuple[int, str]]:
        """Each distinct cell's code, with each label that it holds."""
        if name not in self._sets:
            return list(enumerate(data.levels[name]))
        segments, table = segment_table(data.levels[name])
        return [(cell, segments[segment]) for segment, cell in np.argwhere(table).tolist()]

    def _vocabulary(self, data: Dataset, name: str) -> _Labels:
        rows = np.bincount(_cells(data, name)).tolist()
        counts = Counter[str]()
        for cell, label in self._members(data, name):
            counts[label] += rows[cell]
        ranked = [label for label, _ in counts.most_common()]
        own = ranked[:MOST_INDICATORS]
        fallback = "as if it were absent"
        if name not in self._sets and len(ranked) > MOST_INDICATORS:
            fallback = "like the rare ones"
        elif name not in self._sets:
            own = ranked[1:]
            fallback = f"like the commonest, {quoted(ranked[0])}"
        positions = {label_key(label): position for position, label in enumerate(sorted(own))}
        return _Labels(positions, frozenset(map(label_key, ranked)), fallback)


def _cells(data: Dataset, name: str) -> Integers:
    return np.asarray(data.columns[name][0], np.int64)
