"""What treating the top of a ranking adds: the Qini and uplift curves, their areas, and effects by group.

Let d(N) be the treated rows' mean outcome less the untreated rows', among the top N. Then

    uplift(N) = N d(N)    and    Qini(N) = (treated rows among the top N) d(N)

(Radcliffe 2007; Gutierrez and Gérardy 2017). Equal scores enter together. On observational data each mean is
the outcome model's, plus an inverse propensity weighted mean of its residuals, which is doubly robust. Every
figure is a function of the sums of seven terms, of shape (7, rows), so the delta method gives its error.
"""

from dataclasses import dataclass

import numpy as np

from causal_dag.campaigns.uplift.ranking import QuantileGroups, Ranking
from causal_dag.campaigns.uplift.sample import (
    PotentialOutcomes,
    UpliftSample,
    normal_interval,
)
from causal_dag.estimators.estimates import IntervalEstimate
from causal_dag.numerics.arrays import Floats, Integers, Mask, reciprocal, sum_by
from causal_dag.numerics.intervals import critical_value

_POINTS_AT_A_TIME = 2**13  # Their sums stay in the cache; benchmarks/uplift.py times it.
# A row's terms. Each pair is for the untreated and then the treated, and the last term is 1.
_WEIGHTS = slice(0, 2)
_RESIDUALS = slice(2, 4)  # Weighted.
_FITTED = slice(4, 6)
_TERMS = 7


@dataclass(frozen=True)
class GroupEffects:
    """Each array has an entry for each of several sets of rows."""

    rows: Floats
    treated_rows: Floats  # Weighted.
    untreated: Floats
    treated: Floats
    std_error: Floats

    @property
    def effect(self) -> Floats:
        return self.treated - self.untreated


@dataclass(frozen=True)
class Areas:
    """Between each curve and its diagonal. NaN where the outcome has no perfect ranking."""

    qini_auc: float  # As a share of a perfect ranking's.
    uplift_auc: float  # Likewise.
    qini_area: float  # Over the rows squared.


class OrderedSample:
    """Compares treated with untreated rows, in stretches of the rows as ``order`` lists them."""

    def __init__(self, sample: UpliftSample, outcomes: PotentialOutcomes | None, order: Integers) -> None:
        """Without ``outcomes``, the means are plain ones."""
        self._treated = sample.treated[order]
        self._outcome = sample.outcome[order]
        self._cluster = None if sample.cluster is None else sample.cluster[order]
        self._centre = float(sample.outcome.mean())
        self._is_binary = sample.is_binary
        self._is_modelled = outcomes is not None
        terms = np.zeros((_TERMS, len(order)))
        terms[_WEIGHTS] = ~self._treated, self._treated
        terms[-1] = 1
        residuals = self._outcome - self._centre
        if outcomes is not None:
            propensity = sample.propensity[order]
            share = sample.treated.mean()
            terms[_WEIGHTS] *= (1 - share) / (1 - propensity), share / propensity
            terms[_FITTED] = outcomes.untreated[order] - self._centre, outcomes.treated[order] - self._centre
            residuals = residuals - terms[_FITTED]
        np.multiply(terms[_WEIGHTS], residuals, out=terms[_RESIDUALS])
        self._terms = terms

    def effects(self, ends: Integers, *, cumulative: bool = False) -> GroupEffects:
        """For each stretch, or for each with those before it. NaN where a group has under two rows."""
        sums, grams, sizes = self._moments(ends, cumulative)
        rows = sums[:, -1]
        has_both = (sizes >= 2).all(axis=1, keepdims=True)
        per_weight = 1 / np.where(has_both, sums[:, _WEIGHTS], np.nan)
        per_row = reciprocal(rows, rows > 0)[:, None]
        residual = sums[:, _RESIDUALS] * per_weight
        fitted = sums[:, _FITTED] * per_row
        # A row's influence on the effect is this combination of its terms.
        signs = np.array([-1, 1])
        scale = signs * per_weight * np.sqrt(sizes / (sizes - 1).clip(1))
        gradient = np.hstack(
            [-scale * residual, scale, signs * per_row, -(fitted @ signs)[:, None] * per_row]
        )
        variance = np.einsum("ki,kij,kj->k", gradient, grams, gradient)
        untreated, treated = (self._centre + residual + fitted).T
        return GroupEffects(rows, sums[:, 1], untreated, treated, np.sqrt(variance.clip(0)))

    def areas(self, ends: Integers) -> Areas:
        used = _FITTED if self._is_modelled else _RESIDUALS
        qini, uplift = _areas(self._terms[: used.stop], ends, self._centre)
        best_qini, best_uplift = self._perfect_areas()
        return Areas(
            qini_auc=qini / best_qini if best_qini > 0 else np.nan,
            uplift_auc=uplift / best_uplift if best_uplift > 0 else np.nan,
            qini_area=qini / len(self._outcome) ** 2,
        )

    def _moments(self, ends: Integers, cumulative: bool) -> tuple[Floats, Floats, Floats]:
        """By stretch: the terms' sums, their cross products by row or cluster, and the two groups' sizes."""
        cluster = self._cluster
        sums = np.zeros((len(ends), _TERMS))
        grams = np.zeros((len(ends), _TERMS, _TERMS))
        sizes = np.zeros((len(ends), 2))
        totals = np.zeros((_TERMS, 0 if cluster is None else cluster.max() + 1))
        for code, span in enumerate(map(slice, [0, *ends[:-1]], ends)):
            part = self._terms[:, span]
            treated = np.count_nonzero(self._treated[span])
            grams[code] = part @ part.T
            sums[code] = grams[code, -1]
            sizes[code] = part.shape[1] - treated, treated
            if cluster is not None and part.size:
                own = sum_by(part, cluster[span], totals.shape[1])
                totals = totals + own if cumulative else own
                grams[code] = totals @ totals.T
        if not cumulative:
            return sums, grams, sizes
        return sums.cumsum(axis=0), grams.cumsum(axis=0) if cluster is None else grams, sizes.cumsum(axis=0)

    def _perfect_areas(self) -> tuple[float, float]:
        """Of the Qini and the uplift curve, for rankings that know the outcomes. 0 where there is none."""
        outcome = self._outcome
        treated = self._treated
        weights = self._terms[_WEIGHTS].sum(axis=0) if self._is_modelled else None
        if not self._is_binary:
            if outcome.min() < 0:
                return 0.0, 0.0
            return _areas_of_scores(np.where(treated, outcome, -outcome), treated, outcome, weights)[0], 0.0
        # Four kinds of row stand for all.
        kinds = 2 * treated.view(np.uint8) + (outcome > 0)
        counts = np.bincount(kinds, minlength=4)
        weights = np.asarray(counts if weights is None else np.bincount(kinds, weights, 4), float)
        treated = np.array([False, False, True, True])
        outcome = np.array([0.0, 1, 0, 1])
        for_qini = np.where(treated, outcome, -outcome)
        # scikit-uplift's order, which puts the commoner kind of contrary row first.
        for_uplift = 2.0 * (outcome == treated) + (outcome if counts[1] > counts[2] else treated)
        return (
            _areas_of_scores(for_qini, treated, outcome, weights, counts)[0],
            _areas_of_scores(for_uplift, treated, outcome, weights, counts)[1],
        )


def _areas_of_scores(
    scores: Floats, treated: Mask, outcome: Floats, weights: Floats | None, counts: Integers | None = None
) -> tuple[float, float]:
    """A row may stand for ``counts`` rows."""
    ranking = Ranking(scores)
    order = ranking.order
    arms = np.array([~treated[order], treated[order]]) * (1.0 if weights is None else weights[order])
    rows = None if counts is None else counts[order].cumsum()[ranking.ends - 1]
    return _areas(np.vstack([arms, arms * outcome[order]]), ranking.ends, 0.0, rows)


def _areas(terms: Floats, ends: Integers, centre: float, rows: Integers | None = None) -> tuple[float, float]:
    """Of both curves, from terms that may lack the fitted means. A plain mean of no rows counts as 0."""
    rows = np.pad(ends if rows is None else rows, 1, "edge")
    rows[0] = 0
    carried = np.zeros((len(terms), 1))
    areas = np.zeros(2)
    start = 0
    for first in range(0, len(ends), _POINTS_AT_A_TIME):
        stops = ends[first : first + _POINTS_AT_A_TIME]
        around = rows[first : first + _POINTS_AT_A_TIME + 2]
        sums = terms[:, start : stops[-1]].cumsum(axis=1)
        if sums.shape[1] > len(stops):
            sums = sums.take(stops - start - 1, axis=1)
        sums += carried
        carried = sums[:, -1:]
        start = stops[-1]
        so_far = around[1:-1]
        means = sums[_RESIDUALS] / sums[_WEIGHTS].clip(1e-300)
        if len(sums) == _FITTED.stop:
            means += sums[_FITTED] / so_far.clip(1)
        else:
            means += centre * (sums[_WEIGHTS] > 0)
        curves = (means[1] - means[0]) * np.array([sums[1], so_far])
        areas += curves @ (around[2:] - around[:-2]) / 2  # The trapezoid rule, point by point.
    qini, uplift = areas - curves[:, -1] * rows[-1] / 2
    return float(qini), float(uplift)


def curve_table(
    ranked: OrderedSample, groups: QuantileGroups, level: float, *, is_cross_fitted: bool
) -> dict[str, Floats]:
    """Both curves at each group's end, from the origin, with bands that hold point by point."""
    top = ranked.effects(groups.ends, cumulative=True)
    share = groups.ends / groups.ends[-1]
    variance = top.std_error**2
    if is_cross_fitted:  # The part above the diagonal counts twice; see `calibration_slope`.
        variance = variance * (2 - share)
    table = {"share": share, "rows": top.rows, "score": groups.lowest}
    margin = critical_value(level) * np.sqrt(variance)
    for name, scale in (("qini", top.treated_rows), ("uplift", top.rows)):
        table[name] = scale * top.effect
        table[f"{name}_low"] = scale * (top.effect - margin)
        table[f"{name}_high"] = scale * (top.effect + margin)
    return {name: np.insert(values, 0, np.nan if name == "score" else 0) for name, values in table.items()}


def calibration_slope(
    sample: UpliftSample, effects: Floats, scores: Floats, level: float, *, is_cross_fitted: bool
) -> IntervalEstimate:
    """The slope of doubly robust effects on the scores, which is their best linear predictor.

    It follows Chernozhukov, Demirer, Duflo and Fernández-Val (2018). With cross-fitting, a chance pattern
    that two folds share is counted once from each side. That doubles the variance where there is nothing to
    find, and the error allows for it; benchmarks/uplift_error_rates.py checks this.
    """
    if not np.ptp(scores):
        return normal_interval(np.nan, np.nan, level)
    centred = scores - scores.mean()
    weights = centred / (centred**2).mean()
    effects = effects - effects.mean()
    slope = float((weights * effects).mean())
    std_error = sample.mean(weights * (effects - slope * centred)).std_error
    return normal_interval(slope, std_error * (2**0.5 if is_cross_fitted else 1), level)
