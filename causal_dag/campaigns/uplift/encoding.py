"""Nodes as columns of numbers, with labels fixed by the table that a model learnt from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from causal_dag.display.words import counted, listing
from causal_dag.estimators.audience.groups import MOST_INDICATORS
from causal_dag.graph.graph import Graph
from causal_dag.limits import require_memory
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.tables.cells import quoted
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.labels import label_key
from causal_dag.tables.segments import segment_table

_COPIES = 12  # Curves, products and interactions, in each of the folds that are fitted at once.


@dataclass(frozen=True)
class _Labels:
    own: tuple[str, ...]  # Those with a column. Any other label is all zeros.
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
        require_memory(
            8 * _COPIES * width * data.rows, f"A model of {width:,} columns", "Use fewer --features."
        )
        columns, start = np.zeros((max(width, 1), data.rows)), 0
        for name in self.names:
            values = data.columns[name]
            if name in self.labels:
                found, table = self._members(data, name)
                keys = np.array([label_key(label) for label in found], object)
                rows = [table[keys == key].any(axis=0) for key in self.labels[name].own]
                values = np.reshape(rows, (len(rows), table.shape[1]))[:, values[0].astype(np.int64)]
            columns[start : (start := start + len(values))] = values
        return columns.T

    def unseen(self, data: Dataset) -> list[str]:
        """A sentence for each node that has labels which the model never saw."""
        notes = []
        for name, labels in self.labels.items():
            found, table = self._members(data, name)
            if new := [at for at, label in enumerate(found) if label_key(label) not in labels.known]:
                rows = int(table[new].any(axis=0)[data.columns[name][0].astype(np.int64)].sum())
                notes.append(
                    f"The model never saw {listing((quoted(found[at]) for at in new), 'or', 5)} in '{name}' "
                    f"({counted(rows, 'row')}), and scores such a label {labels.fallback}."
                )
        return notes

    def _members(self, data: Dataset, name: str) -> tuple[tuple[str, ...], Mask]:
        """The labels, and which of them each distinct cell holds."""
        cells = data.levels[name]
        return segment_table(cells) if name in self._sets else (cells, np.eye(len(cells), dtype=bool))

    def _vocabulary(self, data: Dataset, name: str) -> _Labels:
        found, table = self._members(data, name)
        counts = np.bincount(data.columns[name][0].astype(np.int64), minlength=table.shape[1])
        ranked = np.argsort(-(table @ counts if name in self._sets else counts), kind="stable")
        own, fallback = ranked[:MOST_INDICATORS], "as if it were absent"
        if name not in self._sets and len(found) > MOST_INDICATORS:
            fallback = "like the rare ones"
        elif name not in self._sets:
            own, fallback = ranked[1:], f"like the commonest, {quoted(found[ranked[0]])}"
        keys = [label_key(label) for label in found]
        return _Labels(tuple(keys[at] for at in sorted(own)), frozenset(keys), fallback)
