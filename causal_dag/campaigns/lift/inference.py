"""One test for each run, which gives both the p-value and the interval, so that the two always agree.

The statistic is the estimate over the standard deviation of the same unit's errors in the history. That
lets a quiet donor stand in for a noisy treated unit, and a single donor for the mean of several.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr, stdtrit

from causal_dag.campaigns.lift.cohorts import Run
from causal_dag.campaigns.lift.doubts import Doubt, doubts_about
from causal_dag.campaigns.lift.fits import Recipe, detrended, root_mean_square
from causal_dag.campaigns.lift.persistence import chance_of
from causal_dag.campaigns.lift.ranking import error_ratios
from causal_dag.campaigns.lift.spread import between_units
from causal_dag.numerics.arrays import Floats

LEVEL = 0.05
FEWEST_PLACEBOS = 19  # With the treated units that makes 20, whose first rank is 5%.
_MANY_UNITS = 10
_FEWEST_WINDOWS = 8
_MOVING_TOGETHER = 1.5


@dataclass(frozen=True)
class Verdict:
    kind: str  # permutation, persistence, units or none.
    std_error: float
    margin: float  # Half of the 95% interval.
    p_value: float
    scales: Floats  # Each row's noise, in proportion.
    doubts: tuple[Doubt, ...] = ()

    def at_least(self, margin: float, p_value: float) -> "Verdict":
        """Rejecting only what a second test rejects too."""
        return replace(self, margin=max(self.margin, margin), p_value=max(self.p_value, p_value))


def judge(run: Run) -> Verdict:
    doubts = doubts_about(run)
    # A gap that was there before the campaign is no evidence for it, and nor is one that a doubt explains.
    allowance = max(abs(float(run.offsets[0])), *(abs(doubt.value - run.value) for doubt in doubts), 0.0)
    test = _Test(run, allowance + run.rounding)
    panel = run.panel
    fewer = min(len(panel.treated), len(panel.donors))
    if run.recipe.method == "did" and fewer >= min(_MANY_UNITS, max(panel.history, 2)):
        verdict = test.by_spread(fewer - 1)
    else:
        verdict = test.by_placebos()
    if verdict.kind == "permutation" and run.recipe == Recipe("synthetic_control", None):
        verdict = _with_textbook_rank(run, verdict)
    return replace(verdict, doubts=tuple(doubts))


class _Test:
    def __init__(self, run: Run, allowance: float) -> None:
        self.run, self.allowance = run, allowance
        self.excess = max(abs(run.value) - allowance, 0.0)
        scales = run.errors.std(1)
        slow = np.maximum(_slow_errors(run).std(1), scales / run.panel.history)
        # A flawless history, as a few zero counts can give, leaves only the campaign to show the noise.
        flawless = scales <= run.rounding
        later = np.maximum(run.gaps[:, run.panel.history :].std(1), run.rounding)
        self.scales, slow = np.where(flawless, later, [scales, slow])
        # What each placebo found, had its noise been the treated units'.
        self.placebos = (np.maximum(np.abs(run.estimates) - np.abs(run.offsets), 0) * (slow[0] / slow))[1:]

    def by_spread(self, df: int) -> Verdict:
        run = self.run
        error, restlessness = between_units(run)
        error = max(error * math.sqrt(max(restlessness, 1.0)), run.rounding)
        scales = np.full(len(self.scales), max(float(root_mean_square(run.estimates[1:])), error))
        scales[0] = error
        margin = self.allowance - float(stdtrit(df, LEVEL / 2)) * error
        verdict = Verdict("units", error, margin, float(2 * stdtr(df, -self.excess / error)), scales)
        if restlessness > _MOVING_TOGETHER and run.panel.history >= _MANY_UNITS:
            as_one = self.by_placebos()  # Units that move together are nearer to being one.
            return verdict.at_least(as_one.margin, as_one.p_value)
        return verdict

    def by_placebos(self) -> Verdict:
        if self.run.panel.history < 2:
            return Verdict("none", math.nan, math.inf, math.nan, np.full(len(self.scales), math.nan))
        if len(self.placebos) < FEWEST_PLACEBOS:
            return self._by_persistence()
        if len(self.run.cohorts) == 1:
            return self._by_rank()
        # Staggered placebos share donors, so they are worth fewer than their number, and a rank is not exact.
        model = self._by_persistence()
        return self._by_rank().at_least(model.margin, model.p_value)

    def _by_rank(self) -> Verdict:
        error = float(root_mean_square(self.placebos))
        return self._verdict("permutation", error, *_permutation(self.excess, self.placebos))

    def _by_persistence(self) -> Verdict:
        run, scale = self.run, float(self.scales[0])
        untreated = np.hstack([run.errors[1:], run.gaps[1:, run.panel.history :]])
        if run.recipe.is_detrended:
            untreated = detrended(untreated, run.panel.periods)
        mixture = chance_of(run.contrasts, run.errors[0], untreated, run.recipe.is_detrended)
        if len(self.placebos):  # Where the placebos stray further than the model says, they are believed.
            scale = max(scale, float(root_mean_square(self.placebos)) / mixture.width)
        p_value = mixture.p_value(self.excess / scale)
        return self._verdict("persistence", scale * mixture.width, scale * mixture.critical(LEVEL), p_value)

    def _verdict(self, kind: str, error: float, critical: float, p_value: float) -> Verdict:
        error = math.hypot(error, self.run.offsets[0])
        return Verdict(kind, error, self.allowance + critical, p_value, self.scales)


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


def _with_textbook_rank(run: Run, verdict: Verdict) -> Verdict:
    """Plain synthetic control claims no more than its usual test does, unless perfect fits make that void.

    The test is turned into an interval as Firpo and Possebom do: take a constant from the campaign's gaps.
    """
    before, ratios = error_ratios(run)
    if len(run.fits) > 1 or before.min() <= run.rounding:
        return verdict
    critical, p_value = _permutation(float(ratios[0]), ratios[1:])
    room = (critical * before[0]) ** 2 - run.gaps[0, run.panel.history :].var()
    return verdict.at_least(math.sqrt(max(room, 0.0)), p_value)
