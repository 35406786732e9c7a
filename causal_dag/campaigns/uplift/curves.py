"""What treating the top of a ranking adds: the Qini and uplift curves, their areas, and effects by group.

Among the top N rows, the uplift curve is N times the gap between the groups' mean outcomes, and the Qini
curve is the same gap times the number treated. Equal scores enter together. On observational data the means
are weighted by inverse propensity and taken of what the outcome models leave, which is doubly robust.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causal_dag.campaigns.uplift.sample import CRITICAL, Measure, Outcomes, Sample
from causal_dag.numerics.arrays import Floats, Integers, reciprocal, sum_by

_POINTS = 100


class Ranking:
    """Groups of equal score, from the highest down."""

    def __init__(self, scores: Floats) -> None:
        lowered, self.group, sizes = np.unique(-scores, return_inverse=True, return_counts=True)
        self.values, self.ends = 0.0 - lowered, sizes.cumsum()

    def cut(self, parts: int) -> "Slices":
        """Slices as near to equal as the ties allow."""
        wanted = np.arange(1, parts + 1) * self.ends[-1] / parts
        last = np.unique(np.searchsorted((self.ends[1:] + self.ends[:-1]) / 2, wanted))
        of_group = np.repeat(np.arange(len(last)), np.diff(last, prepend=-1))
        return Slices(of_group[self.group], self.ends[last], self.values[last])

    @cached_property
    def percentiles(self) -> "Slices":
        return self.cut(_POINTS)

    @property
    def heights(self) -> Floats:
        """The share of rows below each row, counting half of its ties."""
        middles = self.ends - np.diff(self.ends, prepend=0) / 2
        return np.asarray(1 - middles / self.ends[-1])[self.group]


@dataclass(frozen=True)
class Slices:
    codes: Integers  # For each row.
    ends: Integers  # For each slice, the rows in it and above it.
    lowest: Floats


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

    def measure(self, position: int) -> Measure:
        return Measure(float(self.effect[position]), float(self.std_error[position]))


class Comparison:
    """The gap between treated and untreated rows, in any set of them."""

    def __init__(self, sample: Sample, outcomes: Outcomes | None) -> None:
        """Without ``outcomes``, the means are plain ones."""
        self._sample = sample
        treated, chance, share = sample.treated, sample.propensity, sample.treated.mean()
        self._weights = np.array([~treated * (1 - share) / (1 - chance), treated * share / chance])
        self._level = float(sample.outcome.mean())
        self._means = np.full((2, 1), self._level)
        if outcomes is not None:
            self._means = np.array([outcomes.untreated, outcomes.treated])
        self._is_modelled = outcomes is not None
        # For each group a row's weight, its weighted residual and its modelled mean; and then 1.
        terms = np.ones((7, len(treated)))
        terms[:2], terms[4:6] = self._weights, self._means - self._level
        np.multiply(self._weights, sample.outcome - self._means, out=terms[2:4])
        self._terms = np.ascontiguousarray(terms.T)

    def gaps(self, codes: Integers, count: int, *, cumulative: bool = False) -> Gaps:
        """For each code, or for each code with those before it. NaN where a group has under two rows."""
        cluster, order = self._sample.cluster, np.argsort(codes.astype(np.uint8), kind="stable")
        terms, ends = self._terms.take(order, axis=0).T, np.bincount(codes, minlength=count).cumsum()
        sums, grams = np.zeros((count, 7)), np.zeros((count, 7, 7))
        members = np.bincount(2 * codes + self._sample.treated, minlength=2 * count).reshape(count, 2)
        totals = np.zeros((7, 0 if cluster is None else cluster.max() + 1))
        for code, span in enumerate(map(slice, [0, *ends[:-1]], ends)):
            part = terms[:, span]
            grams[code] = part @ part.T
            sums[code] = grams[code, -1]
            if cluster is not None and part.size:
                totals = cumulative * totals + sum_by(part, cluster[order[span]], totals.shape[1])
                grams[code] = totals @ totals.T
        if cumulative:
            sums, members = sums.cumsum(axis=0), members.cumsum(axis=0)
            grams = grams.cumsum(axis=0) if cluster is None else grams
        rows, has_both = sums[:, 6], (members >= 2).all(axis=1, keepdims=True)
        per_weight, per_row = 1 / np.where(has_both, sums[:, :2], np.nan), reciprocal(rows, rows > 0)[:, None]
        left, modelled = sums[:, 2:4] * per_weight, sums[:, 4:6] * per_row
        # Each row's pull on the gap is this combination of its terms.
        signs = np.array([-1, 1])
        pull = signs * per_weight * np.sqrt(members / (members - 1).clip(1))
        slopes = np.hstack([-pull * left, pull, signs * per_row, -(modelled @ signs)[:, None] * per_row])
        variance = np.einsum("ki,kij,kj->k", slopes, grams, slopes)
        untreated, treated = (self._level + left + modelled).T
        return Gaps(rows, sums[:, 1], untreated, treated, np.sqrt(variance.clip(0)))

    def areas(self, ranking: Ranking) -> dict[str, float]:
        """Above the diagonal, as shares of a perfect ranking's, and for Qini also over the rows squared."""
        sample = self._sample
        outcome, treated = sample.outcome, sample.treated
        qini, uplift = self._areas(ranking.group, self._is_modelled)
        best_qini = best_uplift = 0.0
        if sample.is_binary:
            hits = outcome.astype(np.int64)
            best_qini = self._areas(1 - np.where(treated, hits, -hits), False)[0]
            # scikit-uplift's order, which puts the commoner kind of contrary row first.
            tie_break = hits if (hits * ~treated).sum() > ((1 - hits) * treated).sum() else treated
            best_uplift = self._areas(3 - 2 * (hits == treated) - tie_break, False)[1]
        elif outcome.min() >= 0:
            best_qini = self._areas(Ranking(np.where(treated, outcome, -outcome)).group, False)[0]
        return {
            "qini_auc": qini / best_qini if best_qini > 0 else np.nan,
            "uplift_auc": uplift / best_uplift if best_uplift > 0 else np.nan,
            "qini_area": qini / len(outcome) ** 2,
        }

    def _areas(self, group: Integers, is_modelled: bool) -> tuple[float, float]:
        """With one point for each group. A mean of no rows counts as 0."""

        def running(values: Floats | None) -> Floats:
            return np.concatenate([[0.0], np.bincount(group, values).cumsum()])

        rows, means = running(None), self._means if is_modelled else np.zeros(2)
        totals = [running(weights) for weights in self._weights]
        untreated, treated = (
            running(weights * (self._sample.outcome - mean)) * reciprocal(total, total > 0)
            for weights, mean, total in zip(self._weights, means, totals, strict=True)
        )
        gap = treated - untreated
        if is_modelled:
            gap += running(means[1] - means[0]) * reciprocal(rows, rows > 0)
        qini, uplift = (np.trapezoid(c, rows) - c[-1] * rows[-1] / 2 for c in (gap * totals[1], gap * rows))
        return float(qini), float(uplift)


def curve_table(comparison: Comparison, slices: Slices, *, is_cross_fitted: bool) -> dict[str, Floats]:
    """Both curves at each slice's end, from the origin, with 95% bands that hold point by point."""
    gaps = comparison.gaps(slices.codes, len(slices.ends), cumulative=True)
    share, variance = slices.ends / slices.ends[-1], gaps.std_error**2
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
    per_unit, effects = centred / (centred**2).mean(), effects - effects.mean()
    slope = float((per_unit * effects).mean())
    error = sample.mean(per_unit * (effects - slope * centred)).std_error
    return Measure(slope, error * (2**0.5 if is_cross_fitted else 1))
