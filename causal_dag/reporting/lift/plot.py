"""The treated units against their prediction, above the event study."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from causal_dag.campaigns.lift.event_study import event_study, expected_total
from causal_dag.campaigns.lift.fitting import PanelFit
from causal_dag.campaigns.lift.inference.testing import Inference
from causal_dag.campaigns.lift.result import LiftAnalysis, LiftPlan
from causal_dag.core.words import percentage
from causal_dag.reporting.render.plots import COLOURS, GUIDE, Plot, band, themed_plot, zero_line

_MOST_LINES = 40


def plot_lift(result: LiftAnalysis) -> Plot:
    window = "Placebo campaign" if isinstance(result, LiftPlan) else "Campaign"
    with themed_plot(8.5, 7) as figure:
        above, below = figure.subplots(2)
        _outcome(above, result.fit, window)
        _event_study(below, result.fit, result.inference)
        for axes in (above, below):
            axes.margins(x=0)
            axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=3)
    return figure


def _outcome(axes: Axes, fit: PanelFit, window: str) -> None:
    panel = fit.panel
    axes.plot(panel.treated.sum(0), color=COLOURS[0], label="Observed")
    axes.plot(expected_total(fit), color=COLOURS[1], linestyle="--", label="Expected without a campaign")
    axes.axvspan(panel.history - 0.5, panel.periods - 0.5, color=GUIDE, alpha=0.1, linewidth=0, label=window)
    for cohort in fit.cohorts[1:]:
        axes.axvline(cohort.start - 0.5, color=GUIDE, linewidth=0.6, linestyle=":")
    stride = math.ceil(panel.periods / 6)
    ticks = range(panel.history % stride, panel.periods, stride)
    axes.set_xticks(ticks, [str(panel.labels[tick]) for tick in ticks])
    axes.set(title=f"The treated units' {panel.outcome} ({fit.specification.name})", ylabel=panel.outcome)


def _event_study(axes: Axes, fit: PanelFit, inference: Inference) -> None:
    study = event_study(fit, inference)
    step = fit.panel.step
    if len(study.placebos):
        shown = study.placebos[:: math.ceil(len(study.placebos) / _MOST_LINES)]
        lines = axes.plot(study.offsets, shown.T, color="#BBBBBB", linewidth=0.5)
        lines[0].set_label("Placebo units, rescaled")
    low = study.gaps - study.margins
    high = study.gaps + study.margins
    if np.isfinite(study.margins).all():
        label = f"Rough {percentage(inference.level)} band for one {step}"
        band(axes, study.offsets, low, high, COLOURS[0], label)
    axes.plot(study.offsets, study.gaps, color=COLOURS[0], marker="o", markersize=3, label="Treated")
    zero_line(axes)
    axes.axvline(-0.5, color=GUIDE, linewidth=0.8, linestyle="--")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(
        title="Event study: observed less expected",
        xlabel=f"{step.capitalize()}s since the start",
        ylabel="Gap per treated unit",
    )
