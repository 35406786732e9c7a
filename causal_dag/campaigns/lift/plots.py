"""The treated units against their prediction, above the event study."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from causal_dag.campaigns.lift.cohorts import Run
from causal_dag.campaigns.lift.inference import Verdict
from causal_dag.campaigns.lift.paths import event_study, expected_total
from causal_dag.core.output import PathLike
from causal_dag.reporting.render.plots import COLOURS, GUIDE, Plot, save_plot, themed_plot

_MOST_LINES = 40


def plot_lift(run: Run, verdict: Verdict, window: str, path: PathLike | None) -> Plot:
    with themed_plot(8.5, 7) as figure:
        above, below = figure.subplots(2)
        _outcome(above, run, window)
        _event_study(below, run, verdict)
        for axes in (above, below):
            axes.margins(x=0)
            axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=3)
    if path is not None:
        save_plot(figure, path)
    return figure


def _outcome(axes: Axes, run: Run, window: str) -> None:
    panel = run.panel
    axes.plot(panel.treated.sum(0), color=COLOURS[0], label="Observed")
    axes.plot(expected_total(run), color=COLOURS[1], linestyle="--", label="Expected without a campaign")
    axes.axvspan(panel.history - 0.5, panel.periods - 0.5, color=GUIDE, alpha=0.1, linewidth=0, label=window)
    for cohort in run.cohorts[1:]:
        axes.axvline(cohort.start - 0.5, color=GUIDE, linewidth=0.6, linestyle=":")
    stride = -(-panel.periods // 6)
    ticks = range(panel.history % stride, panel.periods, stride)
    axes.set_xticks(ticks, [str(panel.labels[tick]) for tick in ticks])
    axes.set(title=f"The treated units' {panel.outcome} ({run.recipe.method})", ylabel=panel.outcome)


def _event_study(axes: Axes, run: Run, verdict: Verdict) -> None:
    study = event_study(run, verdict)
    step = run.panel.step
    shown = study.placebos[:: max(1, -(-len(study.placebos) // _MOST_LINES))]
    for line in axes.plot(study.offsets, shown.T, color="#BBBBBB", linewidth=0.5)[:1] if len(shown) else []:
        line.set_label("Placebo units, rescaled")
    low = study.gaps - study.margins
    high = study.gaps + study.margins
    if np.isfinite(study.margins).all():
        band = f"Rough 95% band for one {step}"
        axes.fill_between(study.offsets, low, high, color=COLOURS[0], alpha=0.18, linewidth=0, label=band)
    axes.plot(study.offsets, study.gaps, color=COLOURS[0], marker="o", markersize=3, label="Treated")
    axes.axhline(0, color=GUIDE, linewidth=0.8)
    axes.axvline(-0.5, color=GUIDE, linewidth=0.8, linestyle="--")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(
        title="Event study: observed less expected",
        xlabel=f"{step.capitalize()}s since the start",
        ylabel="Gap per treated unit",
    )
