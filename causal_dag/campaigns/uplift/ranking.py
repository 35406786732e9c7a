"""Rows in order of score, cut into quantile groups. Equal scores are never parted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causal_dag.numerics.arrays import Floats, Integers
from causal_dag.numerics.rounding import stable_order


@dataclass(frozen=True)
class QuantileGroups:
    order: Integers
    ends: Integers  # For each group, the rows in it and above it.
    lowest: Floats  # Each group's lowest score.

    @property
    def codes(self) -> Integers:
        """Each row's group."""
        codes = np.empty_like(self.order)
        codes[self.order] = np.repeat(np.arange(len(self.ends)), np.diff(self.ends, prepend=0))
        return codes


class Ranking:
    """The rows from the highest score down, and where each run of equal scores ends."""

    def __init__(self, scores: Floats) -> None:
        self.order = stable_order(-scores)
        self.scores = scores[self.order]
        self.ends = np.flatnonzero(np.append(self.scores[1:] != self.scores[:-1], True)) + 1

    def cut(self, parts: int) -> QuantileGroups:
        """Groups as near to equal as the ties allow."""
        wanted = np.arange(1, parts + 1) * self.ends[-1] / parts
        position = np.searchsorted(self.ends, np.ceil(wanted).astype(np.int64))
        before = self.ends[(position - 1).clip(0)]
        after = self.ends[position]
        ends = np.unique(np.where(wanted - before <= after - wanted, before, after))
        return QuantileGroups(self.order, ends, self.scores[ends - 1] + 0.0)

    @cached_property
    def percentiles(self) -> QuantileGroups:
        return self.cut(100)

    @property
    def midranks(self) -> Floats:
        """The share of rows below each row, counting half of its ties."""
        sizes = np.diff(self.ends, prepend=0)
        midranks = np.empty(len(self.order))
        midranks[self.order] = np.repeat(1 - (self.ends - sizes / 2) / self.ends[-1], sizes)
        return midranks
