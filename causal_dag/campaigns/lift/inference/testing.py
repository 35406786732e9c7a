"""One test for each fit, which is inverted for the interval, so that the p-value and the interval agree.

The statistic is the estimate over the standard deviation of the same unit's errors in the history. That
lets a quiet donor stand in for a noisy treated unit, and a single donor for the mean of several. Where no one
test can be trusted, several must all reject: an intersection-union test (Berger 1982), whose p-value is the
largest of theirs and whose interval holds them all.

Which test is used, and so the standard error, does not depend on the confidence level. If the level asks for
more than a rank can give, the lift must rank first and also pass the test of `persistence`.
"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

import numpy as np
from scipy.special import stdtrit

from causal_dag.campaigns.lift.fitting import PanelFit, Specification
from causal_dag.campaigns.lift.inference.clustered import clustered_error
from causal_dag.campaigns.lift.inference.conformal import block_placebos
from causal_dag.campaigns.lift.inference.permutation import (
    placebos_needed,
    rank_among,
    rejecting_ranks,
    rmspe_ratios,
)
from causal_dag.campaigns.lift.inference.persistence import null_distribution
from causal_dag.campaigns.lift.methods.cohort_fit import detrended, root_mean_square
from causal_dag.campaigns.lift.specification_tests import (
    Misspecification,
    check_alignment,
    check_chosen_trend,
    check_trend,
)
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.variances import t_p_value

TestKind = Literal["permutation", "conformal", "persistence", "units", "none"]

CONVENTIONAL_ALPHA = 0.05  # Ranks are the test wherever they can reach this.
_FEWEST_PLACEBOS = placebos_needed(CONVENTIONAL_ALPHA)
# These are judgements, which benchmarks/lift_error_rates.py checks.
_FEWEST_CLUSTERS = 10
_SHORTEST_FOR_A_DESIGN_EFFECT = 10
_LARGE_DESIGN_EFFECT = 1.5
_FEWEST_WINDOWS = 8


@dataclass(frozen=True, kw_only=True)
class Inference:
    kind: TestKind
    level: float
    std_error: float
    low: float
    high: float
    p_value: float
    scales: Floats  # (rows,): each row's noise, in proportion.
    too_few_placebos: int = 0  # Their number, if their ranks could not reach the level.
    misspecifications: tuple[Misspecification, ...] = ()

    @property
    def alpha(self) -> float:
        return significance_level(self.level)

    @property
    def margin(self) -> float:
        return (self.high - self.low) / 2

    def together_with(self, other: "Inference") -> "Inference":
        """Rejecting only what a second test rejects too, and on the same side."""
        is_same_side = (self.low + self.high) * (other.low + other.high) > 0
        return replace(
            self,
            low=min(self.low, other.low),
            high=max(self.high, other.high),
            p_value=max(self.p_value, other.p_value) if is_same_side else 1.0,
            too_few_placebos=max(self.too_few_placebos, other.too_few_placebos),
        )


def significance_level(level: float) -> float:
    """One less the level, in decimals. In floats, 1 - 0.9 would fall short of a rank of 1 in 10."""
    return float(1 - Fraction(str(level)))


def infer(fit: PanelFit, level: float, *, is_trend_chosen: bool = False) -> Inference:
    """The fit's own test, widened to hold the answers of any alternatives that the data call for."""
    misaligned = check_alignment(fit)
    aligned_fit = misaligned.alternative if misaligned else fit
    trending = check_chosen_trend(aligned_fit) if is_trend_chosen else check_trend(aligned_fit)
    inference = _Tests(fit, fit.value, level).best()
    if misaligned and inference.kind != "none":
        aligned = _Tests(misaligned.alternative, fit.value, level).best()
        bias = fit.value - misaligned.alternative.value
        inference = replace(aligned, scales=inference.scales, std_error=math.hypot(aligned.std_error, bias))
    if trending:
        alternative = trending.alternative
        guard = _Tests(alternative, alternative.value, level, trending.margin_share).best()
        if not trending.is_suspected and inference.low <= guard.low and guard.high <= inference.high:
            trending = None  # It leaves the interval as it was, so there is nothing to report.
        inference = inference.together_with(guard)
    return replace(inference, misspecifications=tuple(filter(None, (misaligned, trending))))


class _Tests:
    def __init__(self, fit: PanelFit, reported: float, level: float, margin_share: float = 1.0) -> None:
        """The interval reaches as far past the ``reported`` estimate as past this fit's own."""
        self.fit = fit
        self.level = level
        self.margin_share = margin_share
        self.alpha = significance_level(level)
        # A gap that was there before the campaign is no evidence for it.
        offsets = np.abs(fit.offsets)
        allowance = float(offsets[0]) + fit.tolerance
        self.low = min(fit.value, reported) - allowance
        self.high = max(fit.value, reported) + allowance
        self.statistic = max(self.low, -self.high, 0.0) / margin_share

        scales = fit.errors.std(1)
        slow_scales = np.maximum(_moving_averages(fit).std(1), scales / fit.panel.history)
        # A flawless history, as a few zero counts can give, leaves only the campaign to show the noise.
        is_flawless = scales <= fit.tolerance
        campaign_scales = np.maximum(fit.gaps[:, fit.panel.history :].std(1), fit.tolerance)
        self.scales = np.where(is_flawless, campaign_scales, scales)
        slow_scales = np.where(is_flawless, campaign_scales, slow_scales)
        # What each placebo found, had its noise been the treated units'.
        sizes = np.abs(fit.estimates) - offsets
        self.placebos = (np.where(sizes > fit.tolerance, sizes, 0) * (slow_scales[0] / slow_scales))[1:]

    def best(self) -> Inference:
        panel = self.fit.panel
        clusters = min(len(panel.treated), len(panel.donors))
        needed = min(_FEWEST_CLUSTERS, max(panel.history, 2))
        if self.fit.specification.method.clusters_by_unit and clusters >= needed:
            return self._clustered(df=clusters - 1)
        return self._by_placebos()

    def _clustered(self, df: int) -> Inference:
        fit = self.fit
        std_error, design_effect = clustered_error(fit)
        std_error = max(std_error * math.sqrt(max(design_effect, 1.0)), fit.tolerance)
        scales = np.full(len(self.scales), max(float(root_mean_square(fit.estimates[1:])), std_error))
        scales[0] = std_error
        margin = float(-stdtrit(df, self.alpha / 2) * std_error)
        p_value = float(t_p_value(self.statistic / std_error, df))
        inference = replace(self._inference("units", std_error, margin, p_value), scales=scales)
        if design_effect > _LARGE_DESIGN_EFFECT and fit.panel.history >= _SHORTEST_FOR_A_DESIGN_EFFECT:
            return inference.together_with(self._by_placebos())  # Units that move together are nearer to one.
        return inference

    def _by_placebos(self) -> Inference:
        fit = self.fit
        if fit.panel.history < 2:
            unbounded = self._inference("none", math.nan, math.inf, math.nan)
            return replace(unbounded, scales=np.full(len(self.scales), math.nan))
        if len(self.placebos) < _FEWEST_PLACEBOS:
            return self._conformal()
        inference = self._permutation(self.placebos)
        is_staggered = len(fit.cohorts) > 1  # Placebos then share donors, so their rank is not exact.
        plain = Specification("synthetic_control", align=None, drift=fit.specification.drift)
        if not is_staggered and fit.specification == plain:
            inference = self._with_rmspe_test(inference)
        if is_staggered or inference.too_few_placebos:
            inference = inference.together_with(self._persistence())
        return inference

    def _conformal(self) -> Inference:
        """Persistent dates are not exchangeable, and alone their ranks reject too often."""
        model = self._persistence()
        placebos = self.scales[0] * block_placebos(self.fit)
        if len(placebos) < _FEWEST_PLACEBOS:
            return model
        return replace(model.together_with(self._permutation(placebos)), kind="conformal")

    def _permutation(self, placebos: Floats) -> Inference:
        margin, p_value = self._rank_test(self.statistic, placebos)
        inference = self._inference("permutation", float(root_mean_square(placebos)), margin, p_value)
        if rejecting_ranks(len(placebos), self.alpha):
            return inference
        return replace(inference, too_few_placebos=len(placebos))

    def _rank_test(self, statistic: float, placebos: Floats) -> tuple[float, float]:
        """The critical value and the p-value.

        If no rank reaches the level, this only vetoes what does not rank first, and is no test on its own.
        """
        rejecting = rejecting_ranks(len(placebos), self.alpha)
        rank = rank_among(statistic, placebos)
        critical_value = float(np.sort(placebos)[-max(rejecting, 1)])
        if rank == 1 and not rejecting:
            return critical_value, 0.0
        return critical_value, rank / (len(placebos) + 1)

    def _persistence(self) -> Inference:
        fit = self.fit
        is_detrended = fit.specification.is_detrended
        untreated = np.hstack([fit.errors[1:], fit.gaps[1:, fit.panel.history :]])
        if is_detrended:
            untreated = detrended(untreated, fit.panel.periods)
        null = null_distribution(
            fit.contrasts, fit.errors[0], untreated, is_detrended=is_detrended, tolerance=fit.tolerance
        )
        scale = float(self.scales[0])
        if len(self.placebos):  # Where the placebos stray further than the model says, they are believed.
            scale = max(scale, float(root_mean_square(self.placebos)) / null.scale)
        margin = scale * null.critical_value(self.alpha)
        p_value = null.p_value(self.statistic / scale)
        return self._inference("persistence", scale * null.scale, margin, p_value)

    def _with_rmspe_test(self, inference: Inference) -> Inference:
        """Plain synthetic control claims no more than its usual test does, unless perfect fits void that.

        The test is inverted as in Firpo and Possebom (2018), by taking a constant from the campaign's gaps.
        """
        fit = self.fit
        before, ratios = rmspe_ratios(fit)
        if before.min() <= fit.tolerance:
            return inference
        critical_ratio, p_value = self._rank_test(float(ratios[0]), ratios[1:])
        campaign_variance = fit.gaps[0, fit.panel.history :].var()
        margin = math.sqrt(max((critical_ratio * before[0]) ** 2 - campaign_variance, 0.0))
        usual = replace(inference, low=fit.value - margin, high=fit.value + margin, p_value=p_value)
        return inference.together_with(usual)

    def _inference(self, kind: TestKind, std_error: float, margin: float, p_value: float) -> Inference:
        return Inference(
            kind=kind,
            level=self.level,
            std_error=math.hypot(std_error, self.fit.offsets[0]),
            low=self.low - self.margin_share * margin,
            high=self.high + self.margin_share * margin,
            p_value=p_value,
            scales=self.scales,
        )


def _moving_averages(fit: PanelFit) -> Floats:
    """Of the history's errors. Quick noise averages out of a lift, and a season does not."""
    window = max(1, min(fit.panel.duration, fit.panel.history // _FEWEST_WINDOWS))
    sums = np.pad(fit.errors.cumsum(1), [(0, 0), (1, 0)])
    return np.asarray((sums[:, window:] - sums[:, :-window]) / window)
