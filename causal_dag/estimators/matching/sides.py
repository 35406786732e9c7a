"""One direction of a matching, such as treated rows to untreated ones, with its bias correction."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causal_dag.core.words import counted
from causal_dag.errors import DataError
from causal_dag.estimators.groups.nuisance import outcome_means, working_columns
from causal_dag.estimators.matching.task import Task
from causal_dag.learning.weighted_glm import LINEAR, fit_weighted, standardised
from causal_dag.numerics.arrays import Floats, Mask, sum_by
from causal_dag.numerics.neighbours.cells import Matches
from causal_dag.numerics.neighbours.spaces import Line, Space


@dataclass(frozen=True)
class Side:
    """Arrays have an entry for every row, and the weights are zero for rows of the other arm."""

    space: Space
    matches: Matches
    pool: Mask
    sign: int  # 1 where treated rows seek untreated ones, else -1.
    usage: Floats  # How often each pool row serves, with shares added up.
    outcome: Floats  # Less any fitted correction.
    weights: Floats  # The usage, plus the pull of a row's outcome through a regression.
    leverage: Floats | None = None  # In the regression that corrects the outcome.

    @cached_property
    def effects(self) -> Floats:
        """Each matched row's outcome against that of its matches, as treated less untreated."""
        return self.sign * (self.outcome - self.matches.mean(self.outcome))


def match_side(task: Task, space: Space, pool: int, *, learns_from_outcome: bool) -> Side:
    groups = task.groups
    options = task.groups.plan.options
    matches = task.find(space, pool)
    usage = weights = matches.usage(matches.matched)
    outcome = groups.outcome[0] - groups.outcome[0].mean()  # Sums of squares lose fewer digits.
    leverage = None
    if usage.any() and (options.bias_correction or learns_from_outcome):
        basis = standardised(working_columns(groups))
        is_within = any(t in groups.wide for t in task.exact)
        if is_within:
            basis[0, 1:] -= _stratum_means(task, basis[0, 1:], task.arms[pool])
        # Small strata hold too few matches to show a slope, so there the whole pool teaches.
        teachers = usage if options.bias_correction and not is_within else task.arms[pool]
        fit = fit_weighted(LINEAR, basis, outcome[None], teachers)
        weights = usage + fit.pull(basis, np.matvec(basis, matches.matched - usage))[0]
        if options.bias_correction and uses_learner(task):
            outcome = outcome - outcome_means(groups, task.overlap.kept)[pool][0]
        elif options.bias_correction:
            _require_spare_rows(int(np.count_nonzero(teachers)), int(fit.rank[0]))
            outcome = outcome - fit.mean[0]
            leverage = fit.leverage(basis)[0]
    return Side(space, matches, task.arms[pool], 1 - 2 * pool, usage, outcome, weights, leverage)


def bias_of(task: Task, side: Side) -> float:
    """What the gaps between rows and their matches add to the sum of effects, by least squares.

    On a line only the gaps along it count. Those in the controls are noise, which the errors hold.
    """
    used = np.flatnonzero(side.usage + side.matches.matched > 0)
    columns = side.space.score[None, None] if isinstance(side.space, Line) else working_columns(task.groups)
    basis = standardised(columns.take(used, axis=2))
    usage = side.usage[used]
    fit = fit_weighted(LINEAR, basis, side.outcome[None, used], usage)
    return side.sign * float((side.matches.matched[used] - usage) @ fit.mean[0])


def uses_learner(task: Task) -> bool:
    """Whether the correction is a learner's, and not least squares among the matches."""
    options = task.groups.plan.options
    learner = options.learner if options.outcome_learner is None else options.outcome_learner
    return learner not in (None, "linear")


def _stratum_means(task: Task, columns: Floats, among: Mask) -> Floats:
    """A category with too many labels for columns would otherwise confound the correction's slopes."""
    assert task.rules.strata is not None
    labels, codes = np.unique(task.rules.strata, return_inverse=True)
    sizes = np.bincount(codes, among).clip(1)
    return np.asarray(sum_by(columns * among, codes, len(labels)) / sizes)[:, codes]


def _require_spare_rows(rows: int, coefficients: int) -> None:
    if rows <= coefficients:
        raise DataError(
            f"The bias correction would fit its {counted(rows, 'matched row')} exactly, leaving no error.",
            "Give more --matches or fewer controls, or leave out --bias-correction.",
        )
