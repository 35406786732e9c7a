"""Nodes as columns of numbers, with labels fixed by the table that a model learnt from."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from causal_dag.core.limits import require_memory
from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.graph.graph import Graph
from causal_dag.learning.sample import MOST_INDICATORS, Control
from causal_dag.numerics.arrays import Floats, Integers
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.labels import label_key
from causal_dag.tables.segments import segment_table

# A generous count of the copies in memory: curves, products and interactions, in each fold fitted at once.
_COPIES = 12


@dataclass(frozen=True)
class _Vocabulary:
    positions: Mapping[str, int]  # Of the labels that have an indicator. Any other label is all zeros.
    known: frozenset[str]
    reference: str | None  # The label that all zeros stands for, if it is a single one.


class Encoding:
    """One-hot encoding of categories and sets. Numbers pass through."""

    def __init__(self, graph: Graph, data: Dataset, names: Sequence[str]) -> None:
        self.names = tuple(key for name in names for key in data.keys_of(name))
        self._sets = {
            key for name in names if graph.details(name).type == "set" for key in data.keys_of(name)
        }
        self.labels: Mapping[str, _Vocabulary] = {
            name: self._vocabulary(data, name) for name in self.names if name in data.levels
        }

    def columns(self, data: Dataset) -> Floats:
        """Shape (rows, columns). With no nodes there is one column of zeros, which learners accept."""
        width = sum(len(self.labels[name].positions) if name in self.labels else 1 for name in self.names)
        job = f"A model of {width:,} columns"
        require_memory(8 * _COPIES * width * data.rows, job, f"Name fewer in {flag('features')}.")
        columns = np.zeros((max(width, 1), data.rows))
        start = 0
        for name in self.names:
            block = self._block(data, name)
            columns[start : start + len(block)] = block
            start += len(block)
        return columns.T

    def controls(self, data: Dataset, rows: Integers) -> list[Control]:
        """These rows, node by node, for the propensity model and the rule on overlap."""
        controls = []
        for name in self.names:
            control = Control(name, self._block(data, name).take(rows, axis=1), is_set=name in self._sets)
            if name in self.labels and not control.is_set:
                control = replace(control, codes=_cells(data, name)[rows], labels=len(data.levels[name]))
            controls.append(control)
        return controls

    def unseen(self, data: Dataset) -> list[Note]:
        """A note for each node that has labels which the model never saw."""
        notes = []
        for name, vocabulary in self.labels.items():
            new = [pair for pair in self._members(data, name) if label_key(pair[1]) not in vocabulary.known]
            if new:
                cells, labels = zip(*new, strict=True)
                note = Note(
                    "uplift.unseen_labels",
                    node=name,
                    labels=tuple(sorted(set(labels))),
                    rows=int(np.isin(_cells(data, name), cells).sum()),
                    is_set=name in self._sets,
                    reference=vocabulary.reference,
                )
                notes.append(note)
        return notes

    def _block(self, data: Dataset, name: str) -> Floats:
        """One node's columns, with shape (columns, rows)."""
        if name not in self.labels:
            return data.columns[name]
        positions = self.labels[name].positions
        table = np.zeros((len(positions), len(data.levels[name])))
        for cell, label in self._members(data, name):
            if (key := label_key(label)) in positions:
                table[positions[key], cell] = 1
        return table.take(_cells(data, name), axis=1)

    def _members(self, data: Dataset, name: str) -> list[tuple[int, str]]:
        """Each distinct cell's code, with each label that it holds."""
        if name not in self._sets:
            return list(enumerate(data.levels[name]))
        segments, table = segment_table(data.levels[name])
        return [(cell, segments[segment]) for segment, cell in np.argwhere(table).tolist()]

    def _vocabulary(self, data: Dataset, name: str) -> _Vocabulary:
        rows = np.bincount(_cells(data, name)).tolist()
        counts = Counter[str]()
        for cell, label in self._members(data, name):
            counts[label] += rows[cell]
        ranked = [label for label, _ in counts.most_common()]
        reference = None if name in self._sets or len(ranked) > MOST_INDICATORS else ranked[0]
        indicated = [label for label in ranked[:MOST_INDICATORS] if label != reference]
        positions = {label_key(label): position for position, label in enumerate(sorted(indicated))}
        return _Vocabulary(positions, frozenset(map(label_key, ranked)), reference)


def _cells(data: Dataset, name: str) -> Integers:
    return np.asarray(data.columns[name][0], np.int64)
