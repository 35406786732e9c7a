"""What treating the top of a ranking adds: the Qini and uplift curves, their areas, and effects by group.

Among the top N rows, the uplift curve is N times the gap between the groups' mean outcomes, and the Qini
curve is the same gap times the number treated. Equal scores enter together. On observational data the means
are weighted by inverse propensity and taken of what the outcome models leave, which is doubly robust.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causal_dag.campaigns.uplift.sample import CRITICAL, Measure, Outcomes, Sample
from causal_dag.numerics.arrays import Floats, Integers, Mask, reciprocal, sum_by

_POINTS = 100
_POINTS_AT_A_TIME = 2**13  # Their sums stay in the cache.


class Ranking:
    """The rows from the highest score down, and where each run of equal scores ends."""

    def __init__(self, scores: Floats) -> None:
        self.order = np.argsort(scores)[::-1].copy()
        self.scores = scores[self.order]
        self.ends = np.flatnonzero(np.append(self.scores[1:] != self.scores[:-1], True)) + 1

    def cut(self, parts: int) -> "Slices":
        """Slices as near to equal as the ties allow."""
        wanted = np.arange(1, parts + 1) * self.ends[-1] / parts
        after = np.searchsorted(self.ends, np.ceil(wanted).astype(np.int64))
        before = self.ends[(after - 1).clip(0)]
        after = self.ends[after]
        ends = np.unique(np.where(wanted - before <= after - wanted, before, after))
        return Slices(self.order, ends, self.scores[ends - 1] + 0.0)

    @cached_property
    def percentiles(self) -> "Slices":
        return self.cut(_POINTS)

    @property
    def heights(self) -> Floats:
        """The share of rows below each row, counting half of its ties."""
        sizes = np.diff(self.ends, prepend=0)
        heights = np.empty(len(self.order))
        heights[self.order] = np.repeat(1 - (self.ends - sizes / 2) / self.ends[-1], sizes)
        return heights


@dataclass(frozen=True)
class Slices:
    order: Integers
    ends: Integers  # For each slice, the rows in it and above it.
    lowest: Floats

    @property
    def codes(self) -> Integers:
        """Each row's slice."""
        codes = np.empty_like(self.order)
        codes[self.order] = np.repeat(np.arange(len(self.ends)), np.diff(self.ends, prepend=0))
        return codes


@dataclass(frozen=True)
class Gaps:
    """For each of several sets of rows."""

    rows: Floats
    treated_rows: Floats  # Weighted.
    untreated: Floats
    treated: Floats
    std_error: Floats

    @property
    def effect(self) -> Floats:
        return self.treated - self.untreated


class RankingComparison:
    """The gap between treated and untreated rows, in stretches of the rows as ``order`` lists them."""

    def __init__(self, sample: Sample, outcomes: Outcomes | None, order: Integers) -> None:
        """Without ``outcomes``, the means are plain ones."""
        self._treated = sample.treated[order]
        self._outcome = sample.outcome[order]
        self._cluster = None if sample.cluster is None else sample.cluster[order]
        self._level = float(sample.outcome.mean())
        self._is_binary = sample.is_binary
        # For each group a row's weight, its weighted residual and its modelled mean; and then 1.
        terms = self._terms = np.zeros((7, len(order)))
        terms[0] = ~self._treated
        terms[1] = self._treated
        terms[6] = 1
        left = self._outcome - self._level
        if outcomes is not None:
            chance = sample.propensity[order]
            share = sample.treated.mean()
            terms[:2] *= (1 - share) / (1 - chance), share / chance
            terms[4:6] = outcomes.untreated[order] - self._level, outcomes.treated[order] - self._level
            left = left - terms[4:6]
        np.multiply(terms[:2], left, out=terms[2:4])
        self._is_modelled = outcomes is not None

    def gaps(self, ends: Integers, *, cumulative: bool = False) -> Gaps:
        """For each stretch, or for each with those before it. NaN where a group has under two rows."""
        cluster = self._cluster
        count = len(ends)
        sums = np.zeros((count, 7))
        grams = np.zeros((count, 7, 7))
        members = np.zeros((count, 2))
        totals = np.zeros((7, 0 if cluster is None else cluster.max() + 1))
        for code, span in enumerate(map(slice, [0, *ends[:-1]], ends)):
            part = self._terms[:, span]
            treated = np.count_nonzero(self._treated[span])
            grams[code] = part @ part.T
            sums[code] = grams[code, -1]
            members[code] = (part.shape[1] - treated, treated)
            if cluster is not None and part.size:
                totals = cumulative * totals + sum_by(part, cluster[span], totals.shape[1])
                grams[code] = totals @ totals.T
        if cumulative:
            sums = sums.cumsum(axis=0)
            members = members.cumsum(axis=0)
            grams = grams.cumsum(axis=0) if cluster is None else grams
        rows = sums[:, 6]
        has_both = (members >= 2).all(axis=1, keepdims=True)
        per_weight = 1 / np.where(has_both, sums[:, :2], np.nan)
        per_row = reciprocal(rows, rows > 0)[:, None]
        left = sums[:, 2:4] * per_weight
        modelled = sums[:, 4:6] * per_row
        # Each row's pull on the gap is this combination of its terms.
        signs = np.array([-1, 1])
        pull = signs * per_weight * np.sqrt(members / (members - 1).clip(1))
        slopes = np.hstack([-pull * left, pull, signs * per_row, -(modelled @ signs)[:, None] * per_row])
        variance = np.einsum("ki,kij,kj->k", slopes, grams, slopes)
        untreated, treated = (self._level + left + modelled).T
        return Gaps(rows, sums[:, 1], untreated, treated, np.sqrt(variance.clip(0)))

    def areas(self, ends: Integers) -> dict[str, float]:
        """Above the diagonal, as shares of a perfect ranking's, and for Qini also over the rows squared."""
        outcome = self._outcome
        treated = self._treated
        qini, uplift = _areas(self._terms[: 6 if self._is_modelled else 4], ends, self._level)
        best_qini = best_uplift = 0.0
        weights = self._terms[0] + self._terms[1] if self._is_modelled else None
        if self._is_binary:  # Four kinds of row stand for all.
            kinds = 2 * treated.view(np.uint8) + (outcome > 0)
            treated = np.array([False, False, True, True])
            outcome = np.array([0.0, 1, 0, 1])
            counts = np.bincount(kinds, minlength=4)
            weights = np.asarray(counts if weights is None else np.bincount(kinds, weights, 4), float)
            best_qini = _best_areas(np.where(treated, outcome, -outcome), treated, outcome, weights, counts)[
                0
            ]
            # scikit-uplift's order, which puts the commoner kind of contrary row first.
            scores = 2.0 * (outcome == treated) + (outcome if counts[1] > counts[2] else treated)
            best_uplift = _best_areas(scores, treated, outcome, weights, counts)[1]
        elif outcome.min() >= 0:
            best_qini = _best_areas(np.where(treated, outcome, -outcome), treated, outcome, weights)[0]
        return {
            "qini_auc": qini / best_qini if best_qini > 0 else np.nan,
            "uplift_auc": uplift / best_uplift if best_uplift > 0 else np.nan,
            "qini_area": qini / len(self._outcome) ** 2,
        }


def _best_areas(
    scores: Floats, treated: Mask, outcome: Floats, weights: Floats | None, counts: Integers | None = None
) -> tuple[float, float]:
    """For a ranking that knows the outcomes. A row may stand for ``counts`` rows."""
    ranking = Ranking(scores)
    order = ranking.order
    ends = ranking.ends
    arms = np.array([~treated[order], treated[order]]) * (1.0 if weights is None else weights[order])
    rows = None if counts is None else counts[order].cumsum()[ends - 1]
    return _areas(np.vstack([arms, arms * outcome[order]]), ends, 0.0, rows)


def _areas(terms: Floats, ends: Integers, level: float, rows: Integers | None = None) -> tuple[float, float]:
    """Of both curves, from the first terms of a `RankingComparison`. A plain mean of no rows counts as 0."""
    rows = np.pad(ends if rows is None else rows, 1, "edge")
    rows[0] = 0
    carried = np.zeros((len(terms), 1))
    areas = np.zeros(2)
    start = 0
    for first in range(0, len(ends), _POINTS_AT_A_TIME):
        stops = ends[first : first + _POINTS_AT_A_TIME]
        around = rows[first : first + _POINTS_AT_A_TIME + 2]
        sums = terms[:, start : stops[-1]].cumsum(axis=1)
        sums = sums if sums.shape[1] == len(stops) else sums.take(stops - start - 1, axis=1)
        sums += carried
        carried = sums[:, -1:]
        start = stops[-1]
        so_far = around[1:-1]
        means = sums[2:4] / sums[:2].clip(1e-300)
        means += level * (sums[:2] > 0) if len(sums) == 4 else sums[4:] / so_far.clip(1)
        curves = (means[1] - means[0]) * np.array([sums[1], so_far])
        areas += curves @ (around[2:] - around[:-2]) / 2  # The trapezoid rule, point by point.
    qini, uplift = areas - curves[:, -1] * rows[-1] / 2
    return float(qini), float(uplift)


def curve_table(comparison: RankingComparison, slices: Slices, *, is_cross_fitted: bool) -> dict[str, Floats]:
    """Both curves at each slice's end, from the origin, with 95% bands that hold point by point."""
    gaps = comparison.gaps(slices.ends, cumulative=True)
    share = slices.ends / slices.ends[-1]
    variance = gaps.std_error**2
    if is_cross_fitted:  # The part above the diagonal counts twice; see `heterogeneity`.
        variance = variance * (2 - share)
    table = {"share": share, "rows": gaps.rows, "score": slices.lowest}
    margin = CRITICAL * np.sqrt(variance)
    for name, scale in (("qini", gaps.treated_rows), ("uplift", gaps.rows)):
        for suffix, shift in (("", 0.0), ("_low", -margin), ("_high", margin)):
            table[name + suffix] = scale * (gaps.effect + shift)
    return {name: np.insert(values, 0, np.nan if name == "score" else 0) for name, values in table.items()}


def heterogeneity(sample: Sample, effects: Floats, scores: Floats, *, is_cross_fitted: bool) -> Measure:
    """The slope of doubly robust effects on the scores (Chernozhukov, Demirer, Duflo and Fernández-Val 2018).

    With cross-fitting, a chance pattern that two folds share is counted once from each side. That doubles
    the variance where there is nothing to find, and the error allows for it.
    """
    if not np.ptp(scores):
        return Measure(np.nan, np.nan)
    centred = scores - scores.mean()
    per_unit = centred / (centred**2).mean()
    effects = effects - effects.mean()
    slope = float((per_unit * effects).mean())
    error = sample.mean(per_unit * (effects - slope * centred)).std_error
    return Measure(slope, error * (2**0.5 if is_cross_fitted else 1))
