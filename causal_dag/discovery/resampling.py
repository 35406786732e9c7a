"""The block bootstrap (Carlstein 1986), on sums of products.

A table is cut into blocks that are about independent, and each is summed up once. A resample's scatter
matrix is then a weighted sum over the blocks. Blocks of time are n^(1/3) periods long (Hall,
Horowitz and Jing 1995).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from causal_dag.core.limits import require_memory
from causal_dag.numerics.arrays import Floats, Integers, run_starts, sum_by
from causal_dag.tables.dataset import Dataset

# More blocks than this are pooled at random, which leaves the variance of their sum as it was.
_MOST_BLOCKS = 1_000
_FEWEST_UNITS = 8  # A judgement: fewer units give too few distinct resamples.


@dataclass(frozen=True)
class Resampling:
    """What the bootstrap draws: whole units, or blocks of so many periods, or else rows."""

    by_unit: bool = False
    periods: int = 0


@dataclass(frozen=True)
class Blocks:
    resampling: Resampling
    counts: Floats  # Shape (blocks,).
    sums: Floats  # Shape (blocks, columns).
    products: Floats  # Shape (blocks, columns, columns).
    efficiency: float  # The share of the rows that a test may count.

    def scatter(self, rng: np.random.Generator | None = None) -> Floats:
        """The centred sums of products of all blocks, or of as many drawn with replacement."""
        size = len(self.counts)
        weights = np.ones(size) if rng is None else np.bincount(rng.integers(size, size=size), None, size)
        sums = weights @ self.sums
        return np.tensordot(weights, self.products, 1) - np.outer(sums, sums) / (weights @ self.counts)


def rows_in_standard_order(dataset: Dataset, names: Sequence[str]) -> Integers | slice:
    """An order that depends only on what the rows hold, so that a shuffled table gives the same draws."""
    if dataset.period is not None:
        return slice(None)
    key = np.zeros(dataset.rows)
    for name, weight in zip(names, np.random.default_rng(0).uniform(1, 2, len(names)), strict=True):
        values = dataset.columns[name][0]
        key += weight * (values / np.abs(values).max())
    if dataset.unit is None:
        return np.argsort(key, kind="stable")
    # The columns of `dataset` stay as they are, so rows may only move within their unit's places.
    order = np.empty(dataset.rows, np.int64)
    order[np.argsort(dataset.unit, kind="stable")] = np.lexsort((key, dataset.unit))
    return order


def split_into_blocks(
    columns: Floats, unit: Integers | None, period: Integers | None, lags: int, by_period: bool
) -> Blocks:
    """Whole units if there are enough, or else blocks of periods, or else rows. Each row holds its lags."""
    width, rows = columns.shape
    if unit is not None and unit.max() + 1 >= _FEWEST_UNITS and not by_period:
        resampling = Resampling(by_unit=True)
        block = unit
    elif period is not None:
        ranks = np.unique(period, return_inverse=True)[1]
        length = math.ceil((ranks.max() + 1) ** (1 / 3))
        resampling = Resampling(periods=length)
        block = ranks // length
    else:
        resampling = Resampling()
        block = np.arange(rows)
    if block.max() >= _MOST_BLOCKS:
        block = np.random.default_rng(0).permutation(block.max() + 1)[block] % _MOST_BLOCKS
    counts = np.bincount(block)
    require_memory(8 * len(counts) * width**2, "This search", "Use fewer columns or lags.")
    groups = np.split(np.argsort(block, kind="stable"), counts.cumsum()[:-1])
    products = np.array([(part := columns[:, members]) @ part.T for members in groups])
    efficiency = 1.0
    if lags and unit is not None:
        drift = _drift_within_units(columns, unit)
        share = float((drift**2).sum(1).max()) / rows
        efficiency = (1 + share) / (1 + 3 * share)  # What counts twice adds its noise four times.
        if resampling.by_unit:
            owner = block[run_starts(unit)]
            products += [(part := drift[:, owner == each]) @ part.T for each in range(len(counts))]
        else:
            products += drift @ drift.T / len(counts)
    return Blocks(
        resampling, counts.astype(float), sum_by(columns, block, len(counts)).T, products, efficiency
    )


def _drift_within_units(columns: Floats, unit: Integers) -> Floats:
    """For each unit, the scaled gap between the means of its two halves.

    Taking out a unit's mean also takes out some true variation, and so links each period to its neighbours
    (Nickell 1981). Counting these gaps twice puts it back, as in Dhaene and Jochmans' (2015) jackknife.
    """
    sizes = np.bincount(unit)
    late = 2 * (np.arange(len(unit)) - run_starts(unit)[unit]) >= sizes[unit]
    halves = sizes // 2
    scale = np.sqrt(sizes / np.maximum(halves * (sizes - halves), 1))
    gaps = sum_by(columns[:, late], unit[late], len(sizes)) * scale  # The columns sum to zero in each unit.
    centred: Floats = gaps - gaps.mean(1, keepdims=True)  # What all units share is no such loss.
    return centred
