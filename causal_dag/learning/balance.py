"""How alike two groups are, before and after weighting. Works on plain arrays with one entry for each row.

A standardised difference is the gap in means over a deviation taken before weighting, so that only the gap
can change it: the treated's deviation for the effect among the treated, else the root of the two groups' mean
variance. A 0/1 column has the variance p(1 - p). These are MatchIt's definitions (Ho et al. 2011).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from causal_dag.numerics.arrays import Floats, Integers, Mask, is_binary, reciprocal, sum_by
from causal_dag.numerics.intervals import NORMAL
from causal_dag.numerics.rounding import largest_first, stable_order

TOLERABLE_DIFFERENCE = 0.1  # The field's convention, and a guide in MatchIt's plots.
TOLERABLE_VARIANCE_RATIO = 2.0  # Rubin (2001).
MOST_LABELS = 100  # Of a category with more, a reader is shown only the worst.
_WORST_LABELS = 10
_ROWS_IN_A_BIN = 32  # For speed alone.
_ROUNDING = 1e-10
_FAMILYWISE_ERROR = 0.05  # The conventional size of a test, whatever the level of the interval.


@dataclass(frozen=True)
class Covariate:
    """Numbers; or, with ``labels``, a category as positions in them."""

    name: str
    values: Floats
    labels: Sequence[str] = ()


@dataclass(frozen=True)
class Balance:
    """One entry on the last axis for each number or label. Build one with `measure_balance`."""

    names: list[str]
    means: Floats  # Shape (2, 2, entries): before and after, by treated and untreated.
    differences: Floats  # Shape (2, entries), like the rest: standardised, before and after.
    variance_ratios: Floats  # Treated over untreated. NaN for a 0/1 column, whose mean says it all.
    _numbers: dict[int, Floats]  # The entries with more than two values.
    _sources: list[tuple[Covariate, int]]  # Each entry's covariate, and its position among any labels.
    _treated: Mask
    _weights: Floats

    @cached_property
    def ks(self) -> Floats:
        """The widest gap between the groups' cumulative distributions. Lazy, as it costs the most."""
        distances: Floats = np.abs(self.means[:, 0] - self.means[:, 1])
        shares = _shares(self._treated, self._weights)
        for position, values in self._numbers.items():
            distances[:, position] = _widest_gaps(values, shares)
        return np.where(distances > _ROUNDING, distances, 0)

    def ranked(self, *, after: bool) -> Integers:
        """The entries from the least to the most alike."""
        return largest_first(np.abs(self.differences[int(after)]))

    def least_alike(self, count: int) -> list[int]:
        """So many entries, taken in turn from the worst after and before, and sorted by the latter."""
        before = self.ranked(after=False)
        turns = np.column_stack([self.ranked(after=True), before]).ravel()
        chosen = set(list(dict.fromkeys(turns))[:count])
        return [i for i in before if i in chosen]

    def uneven_means(self) -> list[int]:
        """The entries that still differ on average, worst first."""
        is_uneven = np.abs(self.differences[1]) > TOLERABLE_DIFFERENCE + _ROUNDING
        return [i for i in self.ranked(after=True) if is_uneven[i]]

    def significant_gaps(self, cluster: Integers | None) -> list[int]:
        """The `uneven_means` that random groups with these weights would seldom show, in any entry."""
        uneven = self.uneven_means()
        if not uneven:
            return []
        shares = np.subtract(*_shares(self._treated, self._weights)[2:])
        critical = NORMAL.inv_cdf(1 - _FAMILYWISE_ERROR / 2 / len(self.names))

        def stands_out(entry: int) -> bool:
            covariate, label = self._sources[entry]
            values = covariate.values == label if covariate.labels else covariate.values
            parts = shares * (values - self.means[1, :, entry].mean())
            parts = parts if cluster is None else np.bincount(cluster, parts)
            return bool(abs(parts.sum()) > critical * np.linalg.norm(parts))

        return list(filter(stands_out, uneven))

    def uneven_variances(self) -> list[int]:
        ratios = self.variance_ratios[1]
        uneven = (ratios > TOLERABLE_VARIANCE_RATIO) | (ratios < 1 / TOLERABLE_VARIANCE_RATIO)
        return list(np.flatnonzero(uneven))

    def columns(self) -> dict[str, Any]:
        """Everything, as the columns of a table."""
        measures = {
            "smd": self.differences,
            "variance_ratio": self.variance_ratios,
            "ks": self.ks,
            "treated_mean": self.means[:, 0],
            "control_mean": self.means[:, 1],
        }
        return {"covariate": self.names} | {
            f"{name}_{when}": values
            for name, both in measures.items()
            for when, values in zip(("before", "after"), both, strict=True)
        }


def measure_balance(
    covariates: Sequence[Covariate], treated: Mask, weights: Floats, *, among_treated: bool
) -> Balance:
    """``weights`` may have any scale within a group. Of a vast category, only the worst labels are kept."""
    shares = _shares(treated, weights)
    unbiasing = 1 - np.vecdot(shares, shares)  # Dividing by it makes a weighted variance unbiased.
    names: list[str] = []
    sources: list[tuple[Covariate, int]] = []
    numbers = {}
    blocks = [np.empty((4, 2, 0))]
    for covariate in covariates:
        values = covariate.values
        own_names = [covariate.name]
        is_number = not (covariate.labels or is_binary(values))
        if is_number:
            numbers[len(names)] = values
            means, variances = _moments(values, shares, unbiasing)
        else:
            count = len(covariate.labels)
            means = sum_by(shares, values.astype(np.int64), count) if count else (shares @ values)[:, None]
            means = np.where(np.abs(1 - means) > _ROUNDING, means, 1)
            variances = means * (1 - means)
            own_names = [f"{covariate.name}[{label}]" for label in covariate.labels] or own_names
        differences = _standardised(means, variances, among_treated)
        with np.errstate(all="ignore"):
            ratios = variances[::2] / variances[1::2] if is_number else np.full_like(differences, np.nan)
        shown = np.flatnonzero(means[:2].any(axis=0)) if covariate.labels else np.zeros(1, np.int64)
        if len(shown) > MOST_LABELS:
            worst = largest_first(np.abs(differences[:, shown]))[:, :_WORST_LABELS]
            shown = shown[np.unique(worst)]
        names += [own_names[position] for position in shown]
        sources += [(covariate, position) for position in shown.tolist()]
        blocks.append(np.array([means[::2], means[1::2], differences, ratios])[..., shown])
    whole = np.concatenate(blocks, axis=-1)
    return Balance(names, whole[:2].swapaxes(0, 1), whole[2], whole[3], numbers, sources, treated, weights)


def effective_size(weights: Floats) -> Floats:
    """How many equally weighted rows would give a mean as precise (Kish), along the last axis.

    Of the expected terms of a sum of squares, it is Satterthwaite's degrees of freedom.
    """
    squares = np.vecdot(weights, weights)
    return np.asarray(weights.sum(axis=-1) ** 2 / np.where(squares == 0, 1, squares))


def _shares(treated: Mask, weights: Floats) -> Floats:
    """Four weightings that each add up to 1: the treated and the untreated before, then both after."""
    shares = np.empty((4, len(treated)))
    shares[0] = treated
    shares[1] = ~treated
    np.multiply(shares[:2], weights, out=shares[2:])
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def _widest_gaps(values: Floats, shares: Floats) -> Floats:
    """Before and after. Only the bins in which positive weights could hide the widest gap are sorted."""
    count = len(values) // _ROWS_IN_A_BIN + 1
    bins = ((values - values.min()) / (np.ptp(values) or 1) * (count - 1)).astype(np.int64)
    mass = sum_by(shares, bins, count)
    net = mass[::2] - mass[1::2]
    ends = net.cumsum(axis=1)
    widest = np.abs(ends).max(axis=1)
    is_open = (np.maximum(ends + mass[1::2], mass[::2] - ends) > widest[:, None]).any(axis=0)
    rows = np.flatnonzero(is_open[bins])
    rows = rows[stable_order(values[rows])]
    own = shares.take(rows, axis=1)
    gaps = (own[::2] - own[1::2]).cumsum(axis=1) + (net * ~is_open).cumsum(axis=1)[:, bins[rows]]
    is_last_of_its_value = np.diff(values[rows], append=np.inf) > 0
    return np.asarray(np.maximum(widest, np.abs(gaps).max(axis=1, where=is_last_of_its_value, initial=0)))


def _moments(values: Floats, shares: Floats, unbiasing: Floats) -> tuple[Floats, Floats]:
    """Means and variances, each of shape (4, 1)."""
    centre = values.mean() if np.ptp(values) else values[0]
    centred = values - centre
    means = shares @ centred
    squares = shares @ np.square(centred, out=centred)
    variances = np.where(squares - means**2 > _ROUNDING * squares, squares - means**2, 0)
    return (means + centre)[:, None], (variances * reciprocal(unbiasing, unbiasing > _ROUNDING))[:, None]


def _standardised(means: Floats, variances: Floats, among_treated: bool) -> Floats:
    gaps = means[::2] - means[1::2]
    variance = variances[:2].mean(axis=0)
    if among_treated:
        variance = np.where(variances[0] > 0, variances[0], variance)
    # A column that is constant within each group has only the gap between them for a scale.
    variance = np.where(variance > 0, variance, gaps[0] ** 2 / 4)
    differences = gaps * reciprocal(np.sqrt(variance), variance > 0)
    return np.where(np.abs(differences) > _ROUNDING, differences, 0)
