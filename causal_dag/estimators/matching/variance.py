"""The variance of a matching estimate. docs/matching.md has the formulas.

The estimate is a weighted sum of outcomes. The spread of the matched differences gives its variance, but for
rows that serve more than once. What those add takes each one's own variance, which its neighbours in its own
arm reveal (Abadie and Imbens 2006). Variances here are of the sum, before division by the matched rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from causal_dag.errors import DataError
from causal_dag.estimators.matching.sides import Side
from causal_dag.estimators.matching.task import Task
from causal_dag.numerics.arrays import Floats, Integers, Mask
from causal_dag.numerics.neighbours.cells import Matches
from causal_dag.numerics.neighbours.search import Rules, nearest
from causal_dag.numerics.variances import StandardErrors, from_variance

_FOLDS = 3
_NEIGHBOURS_IN_A_FOLD = 3
_NEGLIGIBLE = 1e-9
_GREATEST_LEVERAGE = 0.75


@dataclass(frozen=True)
class LogisticScore:
    """A propensity's regressors, of shape (columns, rows), and the root of its inverse curvature."""

    basis: Floats
    whitener: Floats

    def influence(self, task: Task, covariances: Floats) -> Floats:
        """How each row moves the estimate through the coefficients (Abadie and Imbens 2016).

        The estimate's slope in them is minus the covariance of regressors and outcome at a given score,
        summed over the matches. That sum is the regressors times ``covariances``.
        """
        slope = self.whitener.T @ (self.whitener @ (self.basis @ covariances))
        return np.asarray((slope @ self.basis) * (task.propensity - task.treated))


def matching_spread(
    task: Task, sides: Sequence[Side], value: float, score: LogisticScore | None
) -> tuple[StandardErrors, str]:
    """The error of the estimate ``value``, and its name."""
    plan = task.groups.plan
    cluster = task.groups.cluster
    matched = sum((side.matches.matched for side in sides[1:]), sides[0].matches.matched)
    rows = float(matched.sum())
    is_paired = not plan.options.replacement
    if plan.errors in ("classical", "hc1") or plan.options.bias_correction:
        score = None  # A correction leaves nothing of the controls in the outcome for the score to balance.
    if cluster is not None and plan.errors in ("cluster", "cr2") and cluster[-1] < len(cluster) - 1:
        variance, df = _clustered(task, [_unshrunk(side, cluster) for side in sides], matched, value, score)
        name = "Abadie-Imbens, clustered by unit"
    elif plan.errors == "classical":
        variance = _classical(sides, matched, value)
        df = rows - 1
        name = "from paired differences" if is_paired else "Abadie-Imbens, homoskedastic"
    else:
        variance = _robust(task, sides, matched, value, score)
        df = min(rows - 1, _effective_count(sum((side.weights for side in sides), matched)))
        name = "from paired differences" if is_paired else "Abadie-Imbens, heteroskedasticity-robust"
        if is_paired and plan.errors == "hc1":
            both = rows + np.count_nonzero(sides[0].usage)
            variance = variance * (both - 1) / (both - 2)
            name = "clustered by pair (HC1)"
    variance *= rows / (rows - 1) if is_paired else 1
    name += ", allowing for the fitted propensity" * (score is not None)
    return from_variance(np.array([variance / rows**2]), df), name


def _unshrunk(side: Side, cluster: Integers) -> Side:
    """A much-used unit pulls the correction towards itself, and its residuals come out too small."""
    if side.leverage is None:
        return side
    leverage = np.bincount(cluster, side.leverage)[cluster] * side.pool
    return replace(side, outcome=side.outcome / np.sqrt(1 - leverage.clip(max=_GREATEST_LEVERAGE)))


def _effective_count(weights: Floats) -> float:
    """Satterthwaite's degrees of freedom for a sum of squared errors with these weights."""
    squares = weights**2
    return float(squares.sum() ** 2 / (squares @ squares))


def _deviations(sides: Sequence[Side], value: float) -> Floats:
    return sum((side.matches.matched * (side.effects - value) for side in sides), np.zeros(()))


def _reuse(side: Side, matched: Floats, weights: Floats) -> Floats:
    """The part of each pool row's squared weight that the squared differences miss."""
    return weights * (weights + 2 * matched) - side.matches.usage(matched**2, 2)


def _classical(sides: Sequence[Side], matched: Floats, value: float) -> float:
    squares = reuse = 0.0
    for side in sides:
        own = side.outcome - side.sign * value
        pairs = own**2 - 2 * own * side.matches.mean(side.outcome) + side.matches.mean(side.outcome**2)
        squares += float(side.matches.matched @ pairs)
        reuse += float(_reuse(side, matched, side.usage).sum())
    deviations = _deviations(sides, value)
    return float(deviations @ deviations + reuse * max(squares, 0) / (2 * matched.sum()))


def _robust(
    task: Task, sides: Sequence[Side], matched: Floats, value: float, score: LogisticScore | None
) -> float:
    influence = _deviations(sides, value)
    variance = spread_alone = float(influence @ influence)
    covariances = np.zeros(len(matched))
    for side in sides:
        reuse = _reuse(side, matched, side.weights)
        needed = np.abs(side.weights if score else reuse) > _NEGLIGIBLE
        # A row finds itself, so the nearest two are the row and its neighbour, or all its equals.
        for near in _neighbours(task, side, needed, side.pool, 2):
            mean = near.mean(side.outcome)
            variance += float(reuse @ (near.unbiasing * (near.mean(side.outcome**2) - mean**2)))
            if score:
                weighted = side.weights * near.unbiasing * (side.outcome - mean)
                influence = influence - side.sign * weighted
                covariances += weighted - near.usage(weighted)
    variance = max(variance, spread_alone / 2)
    if score is None:
        return variance
    shift = score.influence(task, covariances)
    return max(variance + float(shift @ (2 * influence + shift)), variance * _least_share(task))


def _clustered(
    task: Task, sides: Sequence[Side], matched: Floats, value: float, score: LogisticScore | None
) -> tuple[float, float]:
    """The variance and its degrees of freedom.

    Each unit's total influence is worked out twice, against neighbours from two other folds of the units.
    The neighbours' own errors are independent between the two, and so drop out of the product.
    """
    cluster = task.groups.cluster
    assert cluster is not None
    folds = _deal_units(task, cluster)
    covariances = np.zeros(len(cluster))
    influence = np.tile(-value * matched, (2, 1))
    weights = np.zeros(len(cluster))
    for side in sides:
        pull = side.sign * (side.matches.matched - side.weights)
        residuals = np.tile(side.outcome, (2, 1))
        searches = []
        for fold in range(_FOLDS):
            is_first = folds == (fold + 1) % _FOLDS
            asking = (pull != 0) & (folds != fold)
            pool = side.pool & (folds == fold)
            for near in _neighbours(task, side, asking, pool, _NEIGHBOURS_IN_A_FOLD):
                residuals -= near.mean(side.outcome) * np.array([is_first, ~is_first])
                searches.append((near, is_first))
        influence += pull * residuals
        weights += pull
        if score:
            weighted = side.weights * residuals[1]
            covariances += weighted - sum(near.usage(weighted * is_first) for near, is_first in searches)

    def product(by_row: Floats) -> float:
        first, second = (np.bincount(cluster, each) for each in by_row)
        return float(max(first @ second, ((first + second) ** 2).sum() / 16))

    variance = product(influence)
    if score:
        variance = max(product(influence + score.influence(task, covariances)), variance * _least_share(task))
    units = _effective_count(np.bincount(cluster, np.abs(weights)).astype(float))
    return variance * units / max(units - 1, 1), max(units - 1, 1)


def _deal_units(task: Task, cluster: Integers) -> Integers:
    """Each row's fold. Units with only untreated rows are dealt first, then mixed ones, then the treated."""
    untreated, treated = (np.bincount(cluster, arm) > 0 for arm in task.arms)
    if (fewest := min(untreated.sum(), treated.sum())) < _FOLDS:
        raise DataError(
            f"Errors clustered by unit need {_FOLDS} units or more in each group, and one has {fewest}.",
            "Give --unit none if the rows are independent.",
        )
    order = np.argsort(np.where(treated, 2 - untreated, 3 * ~untreated), kind="stable")
    return (np.argsort(order) % _FOLDS)[cluster]


def _neighbours(task: Task, side: Side, asking: Mask, pool: Mask, count: int) -> list[Matches]:
    """Within a row's stratum where that has two rows of the pool or more, and else anywhere."""
    strata = task.rules.strata
    searches = []
    if strata is not None:
        codes, sizes = np.unique(strata[pool], return_counts=True)
        inside = asking & np.isin(strata, codes[sizes > 1])
        searches.append((inside, Rules(strata)))
        asking = asking & ~inside
    searches.append((asking, Rules()))
    return [nearest(side.space, rows, pool, count, rules) for rows, rules in searches if rows.any()]


def _least_share(task: Task) -> float:
    """Fitting the score cannot take away the variance that comes from which rows happen to be matches."""
    return 1 / (2 * task.groups.plan.options.matches + 1)
