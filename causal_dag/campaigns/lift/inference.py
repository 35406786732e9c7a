"""One test for each run, which gives both the p-value and the interval, so that the two always agree.

The statistic is the estimate over the standard deviation of the same unit's errors in the history. That
lets a quiet donor stand in for a noisy treated unit, and a single donor for the mean of several.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr, stdtrit

from causal_dag.campaigns.lift.cohorts import Run
from causal_dag.campaigns.lift.dates import at_other_dates
from causal_dag.campaigns.lift.fits import Recipe, detrended, root_mean_square
from causal_dag.campaigns.lift.persistence import chance_of
from causal_dag.campaigns.lift.ranking import error_ratios
from causal_dag.campaigns.lift.specification_tests import Doubt, doubt_about_size, doubt_about_trend
from causal_dag.campaigns.lift.spread import between_units
from causal_dag.numerics.arrays import Floats

LEVEL = 0.05
FEWEST_PLACEBOS = 19  # With the treated units that makes 20, whose first rank is 5%.
_MANY_UNITS = 10
_FEWEST_WINDOWS = 8
_MOVING_TOGETHER = 1.5


@dataclass(frozen=True)
class Verdict:
    kind: str  # permutation, conformal, persistence, units or none.
    std_error: float
    low: float  # These two are the 95% interval.
    high: float
    p_value: float
    scales: Floats  # Each row's noise, in proportion.
    doubts: tuple[Doubt, ...] = ()

    @property
    def margin(self) -> float:
        return (self.high - self.low) / 2

    def together_with(self, other: "Verdict") -> "Verdict":
        """Rejecting only what a second test rejects too, and on the same side."""
        agree = (self.low + self.high) * (other.low + other.high) > 0
        p_value = max(self.p_value, other.p_value) if agree else 1.0
        return replace(self, low=min(self.low, other.low), high=max(self.high, other.high), p_value=p_value)


def judge(run: Run) -> Verdict:
    size = doubt_about_size(run)
    trend = doubt_about_trend(size.rival if size else run)
    verdict = _Test(run, run.value).verdict()
    if verdict.kind != "none" and size:
        scales = verdict.scales
        verdict = _Test(size.rival, run.value).verdict()
        verdict = replace(
            verdict, scales=scales, std_error=math.hypot(verdict.std_error, size.value - run.value)
        )
    if trend:
        verdict = verdict.together_with(_Test(trend.rival, trend.value).verdict())
    return replace(verdict, doubts=tuple(filter(None, (size, trend))))


class _Test:
    def __init__(self, run: Run, reported: float) -> None:
        """The interval reaches as far past the ``reported`` estimate as past this run's own."""
        # A gap that was there before the campaign is no evidence for it.
        allowance = abs(float(run.offsets[0])) + run.rounding
        self.run = run
        self.low = min(run.value, reported) - allowance
        self.high = max(run.value, reported) + allowance
        self.excess = max(self.low, -self.high, 0.0)
        scales = run.errors.std(1)
        slow = np.maximum(_slow_errors(run).std(1), scales / run.panel.history)
        # A flawless history, as a few zero counts can give, leaves only the campaign to show the noise.
        flawless = scales <= run.rounding
        later = np.maximum(run.gaps[:, run.panel.history :].std(1), run.rounding)
        self.scales, slow = np.where(flawless, later, [scales, slow])
        # What each placebo found, had its noise been the treated units'.
        self.placebos = (np.maximum(np.abs(run.estimates) - np.abs(run.offsets), 0) * (slow[0] / slow))[1:]

    def verdict(self) -> Verdict:
        panel = self.run.panel
        fewer = min(len(panel.treated), len(panel.donors))
        if self.run.recipe.method == "did" and fewer >= min(_MANY_UNITS, max(panel.history, 2)):
            return self._by_spread(fewer - 1)
        return self._by_placebos()

    def _by_spread(self, df: int) -> Verdict:
        run = self.run
        error, restlessness = between_units(run)
        error = max(error * math.sqrt(max(restlessness, 1.0)), run.rounding)
        scales = np.full(len(self.scales), max(float(root_mean_square(run.estimates[1:])), error))
        scales[0] = error
        critical = -stdtrit(df, LEVEL / 2) * error
        p_value = 2 * stdtr(df, -self.excess / error)
        verdict = replace(self._verdict("units", error, float(critical), float(p_value)), scales=scales)
        if restlessness > _MOVING_TOGETHER and run.panel.history >= _MANY_UNITS:
            return verdict.together_with(self._by_placebos())  # Units that move together are nearer to one.
        return verdict

    def _by_placebos(self) -> Verdict:
        run = self.run
        if run.panel.history < 2:
            unknown = np.full(len(self.scales), math.nan)
            return Verdict("none", math.nan, -math.inf, math.inf, math.nan, unknown)
        if len(self.placebos) < FEWEST_PLACEBOS:
            # Persistent dates are not exchangeable, and alone their ranks reject too often.
            model = self._by_persistence()
            placebos = self.scales[0] * at_other_dates(run)
            if len(placebos) < FEWEST_PLACEBOS:
                return model
            return replace(model.together_with(self._by_rank(placebos)), kind="conformal")
        verdict = self._by_rank(self.placebos)
        if len(run.cohorts) > 1:  # Staggered placebos share donors, so their rank is not exact.
            return verdict.together_with(self._by_persistence())
        return (
            self._with_textbook_rank(verdict) if run.recipe == Recipe("synthetic_control", None) else verdict
        )

    def _by_rank(self, placebos: Floats) -> Verdict:
        error = float(root_mean_square(placebos))
        return self._verdict("permutation", error, *_permutation(self.excess, placebos))

    def _by_persistence(self) -> Verdict:
        run = self.run
        scale = float(self.scales[0])
        untreated = np.hstack([run.errors[1:], run.gaps[1:, run.panel.history :]])
        if run.recipe.is_detrended:
            untreated = detrended(untreated, run.panel.periods)
        mixture = chance_of(run.contrasts, run.errors[0], untreated, run.recipe.is_detrended)
        if len(self.placebos):  # Where the placebos stray further than the model says, they are believed.
            scale = max(scale, float(root_mean_square(self.placebos)) / mixture.width)
        p_value = mixture.p_value(self.excess / scale)
        return self._verdict("persistence", scale * mixture.width, scale * mixture.critical(LEVEL), p_value)

    def _with_textbook_rank(self, verdict: Verdict) -> Verdict:
        """Plain synthetic control claims no more than its usual test does, unless perfect fits void that.

        The test becomes an interval as in Firpo and Possebom: take a constant from the campaign's gaps.
        """
        run = self.run
        before, ratios = error_ratios(run)
        if before.min() <= run.rounding:
            return verdict
        critical, p_value = _permutation(float(ratios[0]), ratios[1:])
        reach = math.sqrt(max((critical * before[0]) ** 2 - run.gaps[0, run.panel.history :].var(), 0.0))
        textbook = replace(verdict, low=run.value - reach, high=run.value + reach, p_value=p_value)
        return verdict.together_with(textbook)

    def _verdict(self, kind: str, error: float, critical: float, p_value: float) -> Verdict:
        error = math.hypot(error, self.run.offsets[0])
        return Verdict(kind, error, self.low - critical, self.high + critical, p_value, self.scales)


def _slow_errors(run: Run) -> Floats:
    """Moving averages of the history's errors. Quick noise averages out of a lift, and a season does not."""
    window = max(1, min(run.panel.length, run.panel.history // _FEWEST_WINDOWS))
    sums = np.pad(run.errors.cumsum(1), [(0, 0), (1, 0)])
    return np.asarray((sums[:, window:] - sums[:, :-window]) / window)


def _permutation(statistic: float, placebos: Floats) -> tuple[float, float]:
    """The value that a statistic must pass to rank in the top 5%, and this one's rank as a share."""
    count = len(placebos) + 1
    critical = np.sort(placebos)[-(count // (FEWEST_PLACEBOS + 1))]
    return float(critical), (1 + int(np.count_nonzero(placebos >= statistic))) / count
