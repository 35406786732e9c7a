"""One direction of a matching, such as treated rows to untreated ones, with its bias correction.

The correction takes from every outcome its prediction by a regression among the matches, weighted by how
often each serves (Abadie and Imbens 2011). Where the data call for curves in the controls, that regression
has them too, and is fitted to all the rows of the matches' group.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causal_dag.core.spelling import flag
from causal_dag.core.words import counted
from causal_dag.errors import DataError
from causal_dag.estimators.matching.problem import Distance, Problem
from causal_dag.learning.basis import standardise, with_intercept
from causal_dag.learning.glm import LINEAR, fit_glm
from causal_dag.learning.outcome import fit_outcomes
from causal_dag.numerics.arrays import Floats, Mask, sum_by
from causal_dag.numerics.neighbours.cells import Matches
from causal_dag.numerics.neighbours.spaces import Line, Space

_ROUNDING = 1e-9  # What it leaves of a mean difference of 0 in a standardised control.
# These are judgements, whose coverage benchmarks/matching_coverage.py measures.
_RIDGE_OF_A_CURVE = 0.1  # In rows, for a standardised column.
_FEWEST_SPARE_ROWS = 5


@dataclass(frozen=True)
class Direction:
    """Arrays have an entry for every row, and the weights are zero for rows of the other arm."""

    space: Space
    matches: Matches
    pool: Mask
    sign: int  # 1 where treated rows seek untreated ones, else -1.
    usage: Floats  # How often each pool row serves, with shares added up.
    outcome: Floats  # Less any fitted correction.
    weights: Floats  # The usage, plus the influence of a row's outcome through a regression.
    leverage: Floats | None = None  # In the regression that corrects the outcome.
    has_curves: bool = False  # Whether that regression has any.

    @cached_property
    def effects(self) -> Floats:
        """Each matched row's outcome against that of its matches, as treated less untreated."""
        return self.sign * (self.outcome - self.matches.mean(self.outcome))


def match_direction(problem: Problem, distance: Distance, pool: int) -> Direction:
    """Match the other arm's rows to those of ``problem.arms[pool]``."""
    groups = problem.groups
    is_corrected = problem.options.corrects_bias
    space = distance.treated_space if pool and distance.treated_space else distance.space
    matches = problem.find(space, pool)
    usage = matches.usage(matches.matched)
    weights = usage
    outcome = groups.outcome[0] - groups.outcome[0].mean()  # Sums of squares lose fewer digits.
    leverage = None
    has_curves = False
    if usage.any() and (is_corrected or distance.learns_from_outcome):
        basis, ridge = _correction_basis(problem, pool)
        has_curves = bool(ridge.any())
        is_within = any(term in groups.high_cardinality for term in problem.exact)
        if is_within:
            basis[0, 1:] -= _stratum_means(problem, basis[0, 1:], problem.arms[pool])
        # The matches alone are too few to show a curve, or a slope within small strata.
        fitted = usage if is_corrected and not (is_within or has_curves) else problem.arms[pool]
        fit = fit_glm(LINEAR, basis, outcome[None], weights=fitted, ridge=ridge)
        imbalance = np.matvec(basis, matches.matched - usage)
        weights = usage + fit.sensitivity(basis, imbalance)[0]
        if is_corrected and uses_learner(problem):
            outcome = outcome - fit_outcomes(groups.sample, groups.outcome_model, problem.kept[None])[pool][0]
        elif is_corrected and np.count_nonzero(fitted) > fit.rank[0]:
            outcome = outcome - fit.mean[0]
            leverage = fit.information(basis).leverage[0]
        elif is_corrected and np.abs(imbalance).max() > _ROUNDING * usage.sum():
            raise _no_spare_rows(int(np.count_nonzero(fitted)))  # Exact matches, as of pairs, need none.
    return Direction(
        space=space,
        matches=matches,
        pool=problem.arms[pool],
        sign=-1 if pool else 1,
        usage=usage,
        outcome=outcome,
        weights=weights,
        leverage=leverage,
        has_curves=has_curves,
    )


def matched_rows(directions: Sequence[Direction]) -> Floats:
    """1 for a row that found a match in either direction, or a fraction where equal rows had too few."""
    return sum((each.matches.matched for each in directions[1:]), directions[0].matches.matched)


def matching_bias(problem: Problem, direction: Direction) -> float:
    """What the gaps between rows and their matches add to the sum of effects, by least squares.

    On a line only the gaps along it count. Those in the controls are noise, which the errors hold.
    """
    matched = direction.matches.matched
    space = direction.space
    used = np.flatnonzero(direction.usage + matched > 0)
    columns = space.score[None, None] if isinstance(space, Line) else problem.groups.working_columns
    usage = direction.usage[used]
    fit = fit_glm(
        LINEAR, with_intercept(columns.take(used, axis=2)), direction.outcome[None, used], weights=usage
    )
    return direction.sign * float((matched[used] - usage) @ fit.mean[0])


def uses_learner(problem: Problem) -> bool:
    """Whether the correction is a learner's, and not least squares among the matches."""
    options = problem.options
    learner = options.learner if options.outcome_learner is None else options.outcome_learner
    return learner not in (None, "linear")


def _correction_basis(problem: Problem, pool: int) -> tuple[Floats, Floats]:
    """The lines and any curves, and each one's ridge penalty, which keeps a curve from running wild."""
    lines = with_intercept(problem.groups.working_columns)
    width = lines.shape[1]
    curves = () if uses_learner(problem) else problem.curves
    if not 0 < len(curves) <= np.count_nonzero(problem.arms[pool]) - width - _FEWEST_SPARE_ROWS:
        return lines, np.zeros(width)
    basis = np.concatenate([lines, standardise(np.asarray(curves))[None]], axis=1)
    return basis, np.repeat([0.0, _RIDGE_OF_A_CURVE], [width, len(curves)])


def _stratum_means(problem: Problem, columns: Floats, among: Mask) -> Floats:
    """A category with too many labels for columns would otherwise confound the correction's slopes."""
    assert problem.rules.strata is not None
    labels, codes = np.unique(problem.rules.strata, return_inverse=True)
    sizes = np.bincount(codes, among).clip(1)
    return np.asarray(sum_by(columns * among, codes, len(labels)) / sizes)[:, codes]


def _no_spare_rows(rows: int) -> DataError:
    return DataError(
        f"The bias correction would fit its {counted(rows, 'matched row')} exactly, leaving no error.",
        f"Give more {flag('matches')} or fewer controls, or {flag('bias_correction', False)}.",
    )
