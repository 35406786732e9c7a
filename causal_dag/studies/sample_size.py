"""How much data it takes: for an interval's width, for power, and for a biased estimator to lose.

Between the sizes studied, answers are interpolated. Beyond them, spread is taken to fall as 1/sqrt(n).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from statistics import NormalDist

import numpy as np

from causal_dag.core.words import number
from causal_dag.errors import OptionError
from causal_dag.simulation.streams import Array
from causal_dag.studies.scores import Score

_NORMAL = NormalDist()
_MARGIN = _NORMAL.inv_cdf(0.975)
_LEAST_COVERAGE = 0.9
# On a log-log plot. Anything flatter is not on its way to zero.
_FLATTEST_SLOPE = -0.2


@dataclass(frozen=True)
class SampleSize:
    """``n`` is None where no size will do, and ``explanation`` then says why."""

    estimator: str
    goal: str
    n: int | None
    extrapolated: bool
    explanation: str
    sweep: dict[str, float]


def require_goals(width: object, power: object) -> None:
    if width is not None and not (isinstance(width, Real) and 0 < float(width) < math.inf):
        raise OptionError(f"The width is {width!r}, but must be a number above 0.", "It is high minus low.")
    if power is not None and not (isinstance(power, Real) and 0.05 < float(power) < 1):
        raise OptionError(f"The power is {power!r}, but must lie between 0.05 and 1.", "Write 80% as 0.8.")


def size_for_width(score: Score, width: float) -> SampleSize:
    goal = f"width {width:g}"
    if score.shows_bias and not np.isnan(score["width"]).all():
        off = NormalDist(score.rows[-1]["bias"], width / (2 * _MARGIN))
        if off.cdf(width / 2) - off.cdf(-width / 2) < _LEAST_COVERAGE:
            return _never(
                score, goal, f"its intervals narrow around {number(score.rows[-1]['mean'])}, not the truth"
            )
    if not np.isinf(score["width"]).any():
        return _first_size_within(score, goal, score["width"] / width)
    widths = score.figures[:, 3] - score.figures[:, 2]
    medians = np.array([math.nan if np.isnan(each).all() else np.nanmedian(each) for each in widths])
    return _first_size_within(score, goal, medians / width, "; by median width, as some are unbounded")


def size_for_power(score: Score, power: float) -> SampleSize:
    goal = f"power {power:g}"
    last = score.rows[-1]
    if abs(last["truth"]) <= 3 * last["truth_mcse"]:
        return _never(score, goal, "the true effect is zero, so there is nothing to detect")
    effect = last["mean"] if score.shows_bias else last["truth"]
    if effect * last["truth"] <= 0:
        return _never(score, goal, "its bias gives the effect the wrong sign")
    ratios = [_shortfall(*at_size, effect, power) for at_size in zip(score.rows, score.figures, strict=True)]
    remark = "; what it detects is partly its own bias" if score.shows_bias else ""
    return _first_size_within(score, goal, np.array(ratios), remark)


def _shortfall(row: dict[str, float], figures: Array, effect: float, power: float) -> float:
    """The factor by which the spread must shrink. Normal theory is steadier, if the draws bear it out."""
    half = row["width"] / 2
    wanted = _NORMAL.inv_cdf(power)
    # An estimate is significant when it is half an interval from zero.
    in_theory = (half + wanted * row["sd"]) / abs(effect)
    if math.isnan(half) or not row["sd"] > 0:
        return in_theory
    bounds = figures[2] if effect > 0 else -figures[3]
    count = np.count_nonzero(~np.isnan(bounds))
    seen = (np.count_nonzero(bounds > 0) + 0.5) / (count + 1)
    expected = _NORMAL.cdf((abs(effect) - half) / row["sd"])
    if math.isfinite(half) and abs(seen - expected) < 0.02 + 2.5 * math.sqrt(seen * (1 - seen) / count):
        return in_theory
    return (_MARGIN + wanted) / (_MARGIN + _NORMAL.inv_cdf(seen)) if seen > 0.05 else math.inf


def crossovers(scores: Sequence[Score]) -> list[SampleSize]:
    """For each biased estimator: the size past which the best unbiased one has the lower RMSE."""
    found = []
    for score in scores:
        rivals = [
            other
            for other in scores
            if other.cell is score.cell
            and (other.entrant.question, other.entrant.estimand)
            == (score.entrant.question, score.entrant.estimand)
            and not _is_biased(other)
            and np.isfinite(other.rows[-1]["sd"])
        ]
        if _is_biased(score) and rivals and np.isfinite(score.rows[-1]["sd"]):
            found.append(_crossover(score, min(rivals, key=lambda other: other.rows[-1]["rmse"])))
    return found


def _is_biased(score: Score) -> bool:
    return score.shows_bias or score.entrant.valid is False


def _crossover(biased: Score, unbiased: Score) -> SampleSize:
    goal = f"RMSE loses to {unbiased.entrant.name}"
    sizes = np.array(biased.sizes)
    # With a fixed bias b and variances v/n, this is b²n plus a constant: a straight line in n.
    gap = sizes * (biased["mse"] - unbiased["mse"])
    sizes = sizes[np.isfinite(gap)]
    gap = gap[np.isfinite(gap)]
    if (gap > 0).all():
        return _answer(biased, goal, sizes[0], False, "or fewer: it loses at every size studied")
    if gap[-1] > 0:
        last = np.flatnonzero(gap <= 0)[-1]
        return _answer(biased, goal, np.interp(0, gap[last : last + 2], sizes[last : last + 2]), False)
    if not biased.shows_bias:
        why = "Its bias, if any, is too small for this study to see."
        return SampleSize(biased.entrant.name, goal, None, False, why, dict(biased.cell.values))
    return _answer(biased, goal, sizes[-1] - gap[-1] / biased.rows[-1]["bias"] ** 2, True)


def _first_size_within(score: Score, goal: str, ratio: Array, remark: str = "") -> SampleSize:
    """The size from which ``ratio``, which falls as data grow, stays at or below 1."""
    known = ~np.isnan(ratio)
    final = score.rows[-1]
    if not known.any():
        return _never(score, goal, "it gave no intervals")
    if np.isinf(ratio[known][-1]):
        why = "Its intervals are still too wide to tell: study larger sizes."
        return SampleSize(score.entrant.name, goal, None, False, why, dict(score.cell.values))
    if not score.shows_bias and final["coverage"] + 2 * final["coverage_mcse"] < _LEAST_COVERAGE:
        remark += f"; its intervals are too narrow, and hold the truth {final['coverage']:.0%} of the time"
    sizes = np.log(score.sizes)[known]
    excess = np.log(np.clip(ratio[known], 1e-300, 1e300))
    if (excess <= 0).all():
        return _answer(score, goal, np.exp(sizes[0]), False, f"or fewer: met at every size studied{remark}")
    if excess[-1] <= 0:
        last = np.flatnonzero(excess > 0)[-1]
        size = np.interp(0, -excess[last : last + 2], sizes[last : last + 2])
        return _answer(score, goal, np.exp(size), False, remark.lstrip("; "))
    halved = np.flatnonzero(sizes <= sizes[-1] - np.log(1.99))
    if halved.size and (excess[-1] - excess[halved[-1]]) / (sizes[-1] - sizes[halved[-1]]) > _FLATTEST_SLOPE:
        return _never(score, goal, "its intervals have all but stopped narrowing")
    return _answer(score, goal, np.exp(min(sizes[-1] + 2 * excess[-1], 700)), True, remark)


def _answer(score: Score, goal: str, size: float, extrapolated: bool, remark: str = "") -> SampleSize:
    explanation = f"extrapolated beyond the sizes studied{remark}" if extrapolated else remark
    n = math.ceil(size * (1 - 1e-12))
    return SampleSize(score.entrant.name, goal, n, extrapolated, explanation, dict(score.cell.values))


def _never(score: Score, goal: str, why: str) -> SampleSize:
    return SampleSize(score.entrant.name, goal, None, False, f"No n will do: {why}.", dict(score.cell.values))
