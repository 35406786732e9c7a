"""In-time placebos (Abadie, Diamond and Hainmueller 2015), and the minimum detectable effect.

    minimum detectable lift = the test's margin + z(power) * the standard deviation of the estimate

as in Bloom (1995), with the standard deviation taken from placebo campaigns in the history. A test that
has yet to run will have another margin than its plan. Each rests on the history's k windows of the campaign's
length, and so errs by about 1 / sqrt(2 k) of itself. For a plan, therefore,

    minimum detectable lift = margin + t(power, k) * sqrt(the estimate's variance + margin^2 / k)
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from causal_dag.campaigns.lift.fitting import PanelFit, fit_panel
from causal_dag.campaigns.lift.inference.testing import Inference
from causal_dag.core.progress import tracked

_MOST_DATES = 6  # A limit on time, as each is a fit. benchmarks/lift_error_rates.py checks the power.
_POWER = 0.8  # The conventional one.


@dataclass(frozen=True)
class PlaceboDate:
    """What the method finds in a stretch of the history, where the true lift is zero."""

    start: str | int
    periods: int
    lift: float


def in_time_placebos(fit: PanelFit) -> tuple[PlaceboDate, ...]:
    """The same method at earlier starts, with a campaign as long as the real one where the history allows."""
    panel = fit.panel
    earliest = max(panel.history // 2, fit.specification.shortest_history)
    duration = min(panel.duration, max(panel.history // 3, 1), panel.history - earliest)
    if duration < 1:
        return ()
    starts = np.unique(np.linspace(earliest, panel.history - duration, _MOST_DATES).round().astype(int))
    dates = []
    for start in tracked(starts.tolist(), "Trying earlier starts"):
        placebo = fit_panel(panel.backdated(start, duration), fit.specification, placebos=False)
        dates.append(PlaceboDate(start=panel.labels[start], periods=duration, lift=placebo.value))
    return tuple(dates)


def minimum_detectable_lift(inference: Inference, dates: tuple[PlaceboDate, ...]) -> float:
    """Of a test that has run, whose margin is known."""
    return inference.margin + float(ndtri(_POWER)) * _error(inference, dates)


def planned_detectable_lift(inference: Inference, dates: tuple[PlaceboDate, ...], windows: float) -> float:
    deviation = math.hypot(_error(inference, dates), inference.margin / math.sqrt(windows))
    return inference.margin + float(stdtrit(windows, _POWER)) * deviation


def _error(inference: Inference, dates: tuple[PlaceboDate, ...]) -> float:
    """Overlapping dates can all be quiet by luck, so they never count as quieter than the standard error."""
    placebo_error = math.sqrt(sum(date.lift**2 for date in dates) / max(len(dates), 1))
    return max(placebo_error, inference.std_error)
