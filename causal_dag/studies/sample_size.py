"""How much data it takes: for an interval's width, for power, and for a biased estimator to lose.

Each goal gives a ratio, by size, that must fall to 1: the mean width over the width wanted or, for power,

    (half the width + z(power) * sd) / |effect|

Between the sizes studied, its logarithm is interpolated in log n. Beyond them it is taken to fall as
1/sqrt(n), as a standard error does.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.core.results import presenter
from causal_dag.numerics.intervals import NORMAL, critical_value
from causal_dag.numerics.rounding import comparable
from causal_dag.simulation.streams import Array
from causal_dag.studies.performance import Performance, aim_alike

# On a log-log plot, where a standard error has -0.5. A judgement: flatter is not on its way to zero.
_FLATTEST_SLOPE = -0.2
# Normal theory gives the power unless the measured one is this far from it, beyond 2.5 standard errors.
# A judgement; tests/studies/test_sample_size.py checks a case in which the theory fails.
_POWER_TOLERANCE = 0.02


@dataclass(frozen=True, repr=False)
class SampleSize:
    """The size at which one estimator meets one goal.

    Attributes
    ----------
    estimator : str
        The estimator's name.
    goal : str
        Such as "power 0.8". `coded_goal` holds the same as facts.
    n : int or None
        Rows, or a panel's periods. None where no size will do.
    extrapolated : bool
        Whether `n` lies beyond the sizes studied.
    explanation : str
        Why no size will do, or what to know about `n`. `coded_remarks` holds the same as facts.
    sweep : dict
        The values of the swept parameters.

    Examples
    --------
    >>> import causal_dag as cd
    >>> study = cd.run_study("simulations/paid_search_simple.yaml", [52, 208], 200)
    >>> _, adjusted = study.sample_size(power=0.8)
    >>> adjusted.goal, adjusted.extrapolated, 52 < adjusted.n < 208
    ('power 0.8', False, True)
    """

    estimator: str
    coded_goal: Note
    n: int | None
    extrapolated: bool
    coded_remarks: tuple[Note, ...]
    sweep: dict[str, float]

    @property
    def goal(self) -> str:
        return str(self.coded_goal)

    @property
    def explanation(self) -> str:
        return str(presenter("studies.sample_size").explanation(self))

    def __repr__(self) -> str:
        return str(presenter("studies.sample_size").as_text(self))


def size_for_width(performance: Performance, width: float) -> SampleSize:
    goal = Note("studies.width_goal", width=width)
    last = performance.rows[-1]
    widths = performance["width"]
    if performance.shows_bias and not np.isnan(widths).all():
        error = NormalDist(last["bias"], width / (2 * critical_value(performance.level)))
        if error.cdf(width / 2) - error.cdf(-width / 2) < performance.least_coverage:
            return _answer(performance, goal, None, Note("studies.narrows_elsewhere", mean=last["mean"]))
    if not np.isinf(widths).any():
        return _first_size_within(performance, goal, widths / width)
    drawn = performance.figures[:, 3] - performance.figures[:, 2]
    medians = np.array([math.nan if np.isnan(each).all() else np.nanmedian(each) for each in drawn])
    return _first_size_within(performance, goal, medians / width, Note("studies.by_median_width"))


def size_for_power(performance: Performance, power: float) -> SampleSize:
    goal = Note("studies.power_goal", power=power)
    last = performance.rows[-1]
    if abs(last["truth"]) <= 3 * last["truth_mcse"]:
        return _answer(performance, goal, None, Note("studies.no_effect"))
    effect = last["mean"] if performance.shows_bias else last["truth"]
    if effect * last["truth"] <= 0:
        return _answer(performance, goal, None, Note("studies.wrong_sign"))
    ratios = [
        _power_ratio(row, figures, effect, power, performance.level)
        for row, figures in zip(performance.rows, performance.figures, strict=True)
    ]
    remarks = [Note("studies.detects_own_bias")] if performance.shows_bias else []
    return _first_size_within(performance, goal, np.array(ratios), *remarks)


def _power_ratio(row: dict[str, float], figures: Array, effect: float, power: float, level: float) -> float:
    """The factor by which the SD must shrink. Normal theory is steadier, if the draws bear it out."""
    margin = row["width"] / 2
    wanted = NORMAL.inv_cdf(power)
    # An estimate is significant when it is half an interval from zero.
    in_theory = (margin + wanted * row["sd"]) / abs(effect)
    if math.isnan(margin) or not row["sd"] > 0:
        return in_theory
    bounds = figures[2] if effect > 0 else -figures[3]
    count = np.count_nonzero(~np.isnan(bounds))
    measured = (np.count_nonzero(bounds > 0) + 0.5) / (count + 1)
    expected = NORMAL.cdf((abs(effect) - margin) / row["sd"])
    tolerance = _POWER_TOLERANCE + 2.5 * math.sqrt(measured * (1 - measured) / count)
    if math.isfinite(margin) and abs(measured - expected) < tolerance:
        return in_theory
    if measured <= 1 - level:
        return math.inf
    critical = critical_value(level)
    return (critical + wanted) / (critical + NORMAL.inv_cdf(measured))


def crossovers(performances: Sequence[Performance]) -> list[SampleSize]:
    """For each biased estimator: the size past which the best unbiased one has the lower RMSE."""
    usable = [each for each in performances if np.isfinite(each.rows[-1]["sd"])]
    found = []
    for biased in filter(_is_biased, usable):
        rivals = [
            each
            for each in usable
            if each.cell is biased.cell and aim_alike(each, biased) and not _is_biased(each)
        ]
        if rivals:
            found.append(_crossover(biased, min(rivals, key=_final_rmse)))
    return found


def _is_biased(performance: Performance) -> bool:
    return performance.shows_bias or performance.estimator.valid is False


def _final_rmse(performance: Performance) -> float:
    """Two methods can be one estimator but for rounding, which must not choose between them."""
    return comparable(performance.rows[-1]["rmse"])


def _crossover(biased: Performance, unbiased: Performance) -> SampleSize:
    goal = Note("studies.crossover_goal", rival=unbiased.estimator.name)
    sizes = np.array(biased.sizes)
    # With a fixed bias b and variances v/n, this is b²n plus a constant: a straight line in n.
    gap = sizes * (biased["mse"] - unbiased["mse"])
    sizes = sizes[np.isfinite(gap)]
    gap = gap[np.isfinite(gap)]
    if (gap > 0).all():
        return _answer(biased, goal, sizes[0], Note("studies.always_loses"))
    if gap[-1] > 0:
        last = np.flatnonzero(gap <= 0)[-1]
        return _answer(biased, goal, np.interp(0, gap[last : last + 2], sizes[last : last + 2]))
    if not biased.shows_bias:
        return _answer(biased, goal, None, Note("studies.bias_too_small"))
    return _answer(biased, goal, sizes[-1] - gap[-1] / biased.rows[-1]["bias"] ** 2, extrapolated=True)


def _first_size_within(performance: Performance, goal: Note, ratio: Array, *remarks: Note) -> SampleSize:
    """The size from which ``ratio``, which falls as data grow, stays at or below 1."""
    known = ~np.isnan(ratio)
    if not known.any():
        return _answer(performance, goal, None, Note("studies.no_intervals"))
    if np.isinf(ratio[known][-1]):
        return _answer(performance, goal, None, Note("studies.still_too_wide"))
    final = performance.rows[-1]
    is_too_narrow = final["coverage"] + 2 * final["coverage_mcse"] < performance.least_coverage
    if is_too_narrow and not performance.shows_bias:
        remarks += (Note("studies.too_narrow", coverage=final["coverage"]),)
    log_sizes = np.log(performance.sizes)[known]
    excess = np.log(np.clip(ratio[known], 1e-300, 1e300))
    if (excess <= 0).all():
        return _answer(performance, goal, np.exp(log_sizes[0]), Note("studies.always_met"), *remarks)
    if excess[-1] <= 0:
        last = np.flatnonzero(excess > 0)[-1]
        log_size = np.interp(0, -excess[last : last + 2], log_sizes[last : last + 2])
        return _answer(performance, goal, np.exp(log_size), *remarks)
    halved = np.flatnonzero(log_sizes <= log_sizes[-1] - np.log(1.99))
    if halved.size:
        slope = (excess[-1] - excess[halved[-1]]) / (log_sizes[-1] - log_sizes[halved[-1]])
        if slope > _FLATTEST_SLOPE:
            return _answer(performance, goal, None, Note("studies.stopped_narrowing"))
    size = np.exp(min(log_sizes[-1] + 2 * excess[-1], 700))  # Short of overflow.
    return _answer(performance, goal, size, *remarks, extrapolated=True)


def _answer(
    performance: Performance, goal: Note, size: float | None, *remarks: Note, extrapolated: bool = False
) -> SampleSize:
    return SampleSize(
        estimator=performance.estimator.name,
        coded_goal=goal,
        n=None if size is None else math.ceil(size * (1 - 1e-12)),
        extrapolated=extrapolated,
        coded_remarks=remarks,
        sweep=dict(performance.cell.values),
    )
