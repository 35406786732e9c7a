"""Signs in untreated data that a method's estimate is biased. Each names a rival that is not."""

import math
from dataclasses import dataclass, replace

import numpy as np

from causal_dag.campaigns.lift.cohorts import Run, run_recipe
from causal_dag.campaigns.lift.did import gaps_to
from causal_dag.campaigns.lift.fits import ALIGNMENTS, detrended, slope_contrast
from causal_dag.campaigns.lift.panel import Panel
from causal_dag.campaigns.lift.persistence import chance_of
from causal_dag.core.words import number

_SHORTEST_FOR_A_TREND = 6
_HINT = 0.2  # A p-value. Lenient, as a slope that barely shows can already pass for lift.
_LIKE_IN_SIZE = 1.25


@dataclass(frozen=True)
class Doubt:
    sign: str
    repair: str  # The flags that would allow for it.
    rival: Run  # What they give.

    @property
    def value(self) -> float:
        return self.rival.value


def doubt_about_size(run: Run) -> Doubt | None:
    """Donors at the wrong level leave seasons in the gaps, which then say nothing about the noise."""
    if not (sign := _mismatch(run)):
        return None
    align = likely_alignment(run.panel)
    return Doubt(sign, f"--align {align}", run_recipe(run.panel, replace(run.recipe, align=align)))


def doubt_about_trend(run: Run) -> Doubt | None:
    if step_p_value(run) < _HINT:
        return Doubt("The lift may not be a step", "--trend", run.with_trend())
    if pretrend_p_value(run) < _HINT:
        sign = "The treated units may have been drawing apart from the donors before the start"
        return Doubt(sign, "--trend", run.with_trend())
    return None


def step_p_value(run: Run) -> float:
    """A lift that builds up tilts `prepost`'s line, so its step falls short of what the history says."""
    if run.recipe.method != "prepost" or run.recipe.trend or run.panel.history < _SHORTEST_FOR_A_TREND:
        return math.nan
    rival = run_recipe(run.panel, replace(run.recipe, trend=True), placebos=False)
    mixture = chance_of(rival.contrasts - run.contrasts, run.errors[0], run.errors[1:], detrended=True)
    return mixture.p_value(abs(rival.value - run.value) / max(run.errors[0].std(), run.rounding))


def pretrend_p_value(run: Run) -> float:
    """The chance of a slope this steep in the history's gaps, given how persistent they are."""
    history = run.panel.history
    if run.recipe.is_detrended or history < _SHORTEST_FOR_A_TREND:
        return math.nan
    slope = slope_contrast(history)
    flat = detrended(run.errors, history)
    mixture = chance_of(slope[None], flat[0], flat[1:], detrended=True)
    return mixture.p_value(abs(float(run.gaps[0, :history] @ slope)) / max(flat[0].std(), run.rounding))


def _mismatch(run: Run) -> str | None:
    panel = run.panel
    recipe = run.recipe
    treated = panel.treated[:, : panel.history].mean(0)
    donors = panel.donors[:, : panel.history]
    if recipe.align is None:
        # Each cohort is matched apart, so a large one and a small one do not cancel.
        means = np.array([cohort.members[:, : panel.history].mean(0) for cohort in run.cohorts])
        outside = ((means > donors.max(0)) | (means < donors.min(0))).mean(1).max() > 0.75
        return (
            "The treated units lie outside the donors' range, so no weights can match them"
            if outside
            else None
        )
    if recipe.align == "ratio" or not can_scale(panel):
        return None
    control = float(run.pooled([fit.weights for fit in run.fits]) @ donors.mean(1))
    size = treated.mean() / control if control else 1.0
    if 1 / _LIKE_IN_SIZE < size < _LIKE_IN_SIZE or likely_alignment(panel) == "shift":
        return None
    return (
        f"The treated units are {number(size, 2)} times the donors' size, and units rise and fall in "
        "proportion to theirs, so seasons and growth are counted as lift"
    )


def can_scale(panel: Panel) -> bool:
    """Ratios need amounts: nothing negative, and something in the history."""
    groups = [panel.donors, *(cohort.members for cohort in panel.cohorts())]
    before = [rows[:, : panel.history] for rows in groups]
    return all(rows.min() >= 0 and rows.any() for rows in before)


def likely_alignment(panel: Panel) -> str:
    """The likelier account of all untreated cells, with a variance for each unit.

    The donors' campaign periods count too: a peak season may be the first sign that movements scale.
    """
    if not can_scale(panel):
        return "shift"
    control = panel.donors.mean(0, keepdims=True)
    history = panel.history
    floor = (1e-9 * control.mean()) ** 2

    def misfit(align: str) -> float:
        groups = [(panel.treated[:, :history], control[:, :history]), (panel.donors, control)]
        return sum(
            (rows.shape[1] - 1) * np.log(gaps_to(rows, mean, history, align).var(1) + floor).sum()
            for rows, mean in groups
        )

    return min(ALIGNMENTS, key=misfit)
