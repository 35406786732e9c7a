"""The variance of a matching estimate.

    N**2 variance = sum((effect - estimate)**2) + sum(noise * (K**2 + 2 matched K - KK))

over N matched rows, where K adds up a row's shares in others' matches, and KK their squares. The scatter of
the matched differences gives the variance, but for rows that serve more than once. What those add takes each
one's own noise, which its neighbours in its own arm reveal (Abadie and Imbens 2006). Arrays have shape
(rows,). Variances here are of the sum, before division by N**2.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.errors import DataError
from causal_dag.estimators.matching.directions import Direction, matched_rows
from causal_dag.estimators.matching.problem import LogisticScore, Problem
from causal_dag.estimators.options import CLUSTERED_ERRORS
from causal_dag.learning.balance import effective_size
from causal_dag.learning.cross_fitting import deal_folds
from causal_dag.numerics.arrays import Floats, Integers, Mask
from causal_dag.numerics.neighbours.cells import Matches
from causal_dag.numerics.neighbours.search import Rules, nearest
from causal_dag.numerics.variances import StandardErrors, from_variance

_FOLDS = 3  # The fewest that give every unit two other folds.
_NEGLIGIBLE = 1e-9  # What rounding leaves of a weight of 0.
# These are judgements, whose coverage benchmarks/matching_coverage.py measures.
_NEIGHBOURS_IN_A_FOLD = 3
_GREATEST_LEVERAGE = 0.75


def matching_errors(
    problem: Problem, directions: Sequence[Direction], value: float, score: LogisticScore | None
) -> tuple[StandardErrors, Note]:
    """The error of the estimate ``value``, and its name."""
    errors = problem.groups.plan.errors
    cluster = problem.groups.cluster
    matched = matched_rows(directions)
    rows = float(matched.sum())
    is_paired = not problem.options.replacement
    if errors in ("classical", "hc1") or problem.options.corrects_bias:
        score = None  # A correction leaves nothing of the controls in the outcome for the score to balance.
    if cluster is not None and errors in CLUSTERED_ERRORS and cluster[-1] < len(cluster) - 1:
        kind = "by_unit"
        inflated = [_inflated_for_leverage(each, cluster) for each in directions]
        variance, df = _clustered(problem, inflated, matched, value, score)
    elif errors == "classical":
        kind = "paired" if is_paired else "homoskedastic"
        variance = _classical(directions, matched, value)
        df = rows - 1
    else:
        kind = "paired" if is_paired else "robust"
        variance = _robust(problem, directions, matched, value, score)
        weights = sum((each.weights for each in directions), matched)
        df = min(rows - 1, float(effective_size(weights**2)))
        if is_paired and errors == "hc1":
            kind = "by_pair"
            both = rows + np.count_nonzero(directions[0].usage)
            variance *= float((both - 1) / (both - 2))
    if is_paired:
        variance *= rows / (rows - 1)
    name = Note("groups.matching_errors", kind=kind, allows_for_propensity=score is not None)
    return from_variance(np.array([variance / rows**2]), df), name


def _score_influence(problem: Problem, score: LogisticScore, covariances: Floats) -> Floats:
    """How each row moves the estimate through the propensity's coefficients (Abadie and Imbens 2016).

    The estimate's slope in them is minus the covariance of regressors and outcome at a given score, summed
    over the matches. That sum is the regressors times ``covariances``.
    """
    slope = score.whitener.T @ (score.whitener @ (score.basis @ covariances))
    return np.asarray((slope @ score.basis) * (problem.propensity - problem.treated))


def _inflated_for_leverage(direction: Direction, cluster: Integers) -> Direction:
    """A much-used unit draws the correction towards itself, and its residuals come out too small."""
    if direction.leverage is None:
        return direction
    leverage = np.bincount(cluster, direction.leverage)[cluster] * direction.pool
    return replace(direction, outcome=direction.outcome / np.sqrt(1 - leverage.clip(max=_GREATEST_LEVERAGE)))


def _deviations(directions: Sequence[Direction], value: float) -> Floats:
    return sum(
        (direction.matches.matched * (direction.effects - value) for direction in directions), np.zeros(())
    )


def _reuse(direction: Direction, matched: Floats, weights: Floats) -> Floats:
    """The part of each pool row's squared weight that the squared differences miss."""
    return weights * (weights + 2 * matched) - direction.matches.usage(matched**2, 2)


def _classical(directions: Sequence[Direction], matched: Floats, value: float) -> float:
    squares = 0.0
    reuse = 0.0
    for direction in directions:
        own = direction.outcome - direction.sign * value
        pairs = (
            own**2
            - 2 * own * direction.matches.mean(direction.outcome)
            + direction.matches.mean(direction.outcome**2)
        )
        squares += float(direction.matches.matched @ pairs)
        reuse += float(_reuse(direction, matched, direction.usage).sum())
    deviations = _deviations(directions, value)
    return float(deviations @ deviations + reuse * max(squares, 0) / (2 * matched.sum()))


def _robust(
    problem: Problem,
    directions: Sequence[Direction],
    matched: Floats,
    value: float,
    score: LogisticScore | None,
) -> float:
    influence = _deviations(directions, value)
    of_differences = float(influence @ influence)
    variance = of_differences
    covariances = np.zeros(len(matched))
    for direction in directions:
        reuse = _reuse(direction, matched, direction.weights)
        needed = np.abs(direction.weights if score else reuse) > _NEGLIGIBLE
        # A row finds itself, so the nearest two are the row and its neighbour, or all its equals.
        for near in _neighbours(problem, direction, needed, direction.pool, 2):
            mean = near.mean(direction.outcome)
            variance += float(reuse @ (near.unbiasing * (near.mean(direction.outcome**2) - mean**2)))
            if score:
                weighted = direction.weights * near.unbiasing * (direction.outcome - mean)
                influence = influence - direction.sign * weighted
                covariances += weighted - near.usage(weighted)
    variance = max(variance, of_differences / 2)
    if score is None:
        return variance
    shift = _score_influence(problem, score, covariances)
    return max(variance + float(shift @ (2 * influence + shift)), variance * _least_share(problem))


def _clustered(
    problem: Problem,
    directions: Sequence[Direction],
    matched: Floats,
    value: float,
    score: LogisticScore | None,
) -> tuple[float, float]:
    """The variance and its degrees of freedom.

    Each unit's total influence is worked out twice, against neighbours from two other folds of the units.
    The neighbours' own errors are independent between the two, and so drop out of the product.
    """
    cluster = problem.groups.cluster
    assert cluster is not None
    folds = _deal_units(problem, cluster)
    covariances = np.zeros(len(cluster))
    influence = np.tile(-value * matched, (2, 1))
    weights = np.zeros(len(cluster))
    for direction in directions:
        own_weights = direction.sign * (direction.matches.matched - direction.weights)
        residuals = np.tile(direction.outcome, (2, 1))
        searches = []
        for fold in range(_FOLDS):
            is_first = folds == (fold + 1) % _FOLDS
            asking = (own_weights != 0) & (folds != fold)
            pool = direction.pool & (folds == fold)
            for near in _neighbours(problem, direction, asking, pool, _NEIGHBOURS_IN_A_FOLD):
                residuals -= near.mean(direction.outcome) * np.array([is_first, ~is_first])
                searches.append((near, is_first))
        influence += own_weights * residuals
        weights += own_weights
        if score:
            weighted = direction.weights * residuals[1]
            covariances += weighted - sum(near.usage(weighted * is_first) for near, is_first in searches)

    def product(by_row: Floats) -> float:
        first, second = (np.bincount(cluster, each) for each in by_row)
        return float(max(first @ second, ((first + second) ** 2).sum() / 16))

    variance = product(influence)
    if score:
        variance = max(
            product(influence + _score_influence(problem, score, covariances)),
            variance * _least_share(problem),
        )
    units = float(effective_size(np.bincount(cluster, np.abs(weights)).astype(float) ** 2))
    return variance * units / max(units - 1, 1), max(units - 1, 1)


def _deal_units(problem: Problem, cluster: Integers) -> Integers:
    """Each row's fold. Units with only untreated rows are dealt first, then mixed ones, then the treated."""
    untreated, treated = (np.bincount(cluster, arm) > 0 for arm in problem.arms)
    fewest = min(untreated.sum(), treated.sum())
    if fewest < _FOLDS:
        raise DataError(
            f"Errors clustered by unit need {_FOLDS} units or more in each group, and one has {fewest}.",
            f"Give {flag('unit', 'none')} if the rows are independent.",
        )
    strata = np.select([untreated & ~treated, untreated, treated], [0, 1, 2], 3)
    return deal_folds(np.arange(len(strata)), _FOLDS, strata)[cluster]


def _neighbours(
    problem: Problem, direction: Direction, asking: Mask, pool: Mask, count: int
) -> list[Matches]:
    """Within a row's stratum where that has two rows of the pool or more, and else anywhere."""
    strata = problem.rules.strata
    searches = []
    if strata is not None:
        codes, sizes = np.unique(strata[pool], return_counts=True)
        inside = asking & np.isin(strata, codes[sizes > 1])
        searches.append((inside, Rules(strata)))
        asking = asking & ~inside
    searches.append((asking, Rules()))
    return [nearest(direction.space, rows, pool, count, rules) for rows, rules in searches if rows.any()]


def _least_share(problem: Problem) -> float:
    """Fitting the score cannot take away the variance that comes from which rows happen to be matches."""
    return 1 / (2 * problem.options.matches + 1)
