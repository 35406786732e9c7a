"""The Qini and uplift curves with their bands, the deciles, and profit against the share treated."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from causal_dag.campaigns.uplift.evaluation import Columns, Evaluation
from causal_dag.campaigns.uplift.result import Uplift
from causal_dag.campaigns.uplift.targeting import Targeting
from causal_dag.core.words import percentage
from causal_dag.reporting.render.plots import COLOURS, GUIDE, Plot, band, themed_plot, zero_line

_MEASURED = COLOURS[1]
_ACCENT = COLOURS[0]
_LEGEND_ROOM = 0.25  # Above the profit's peak, as a share of the axis.


def draw_uplift(arms: Sequence[tuple[str, Uplift]]) -> Plot:
    """Each arm comes with its name."""
    with themed_plot(10, 7.2 * len(arms)) as figure:
        panels = figure.subfigures(len(arms), squeeze=False)[:, 0]
        for panel, (arm, result) in zip(panels, arms, strict=True):
            evaluation = result.analysis.evaluation
            outcome = result.roles.outcome
            axes = panel.subplot_mosaic("qu;dp" if evaluation.targeting else "qu;dd")
            verdict = "" if evaluation.effects_differ else ": the ranking is no better than chance"
            panel.suptitle(f"Effect of {arm} on {outcome}{verdict}")
            _draw_curve(axes["q"], evaluation, "qini", f"Extra {outcome} among the treated")
            _draw_curve(axes["u"], evaluation, "uplift", f"Extra {outcome} if all were treated")
            _draw_deciles(axes["d"], evaluation, outcome)
            if evaluation.targeting:
                _draw_profit(axes["p"], evaluation.curve, evaluation.targeting)
            for each in axes.values():
                each.xaxis.set_major_formatter(PercentFormatter(1))
                each.set(xlabel="Customers, from the highest score down", xlim=(0, 1))
                each.legend(fontsize=9)
    return figure


def _draw_curve(axes: Axes, evaluation: Evaluation, name: str, label: str) -> None:
    curve = evaluation.curve
    known = np.isfinite(curve[name])
    share = curve["share"][known]
    value = curve[name][known]
    low = curve[f"{name}_low"][known]
    high = curve[f"{name}_high"][known]
    axes.plot(share, value, color=_MEASURED, linewidth=2, label="By score")
    band(axes, share, low, high, _MEASURED, f"{percentage(evaluation.level)} band")
    axes.plot([0, 1], [0, value[-1]], color=GUIDE, linestyle="--", linewidth=1, label="At random")
    axes.set(title=f"{name.capitalize()} curve", ylabel=label)


def _draw_deciles(axes: Axes, evaluation: Evaluation, outcome: str) -> None:
    deciles = evaluation.deciles
    middles = deciles["share"] - np.diff(deciles["share"], prepend=0) / 2
    margins = deciles["high"] - deciles["effect"]
    zero_line(axes)
    label = f"Measured, with {percentage(evaluation.level)} interval"
    axes.errorbar(middles, deciles["effect"], margins, fmt="o", color=_MEASURED, label=label)
    if evaluation.scores_are_effects:
        axes.plot(
            middles, deciles["score"], "s--", color=_ACCENT, markersize=4, linewidth=1, label="Predicted"
        )
    axes.set(title="Deciles", ylabel=f"Effect on {outcome}")


def _draw_profit(axes: Axes, curve: Columns, targeting: Targeting) -> None:
    profit = targeting.profit
    zero_line(axes)
    axes.plot(curve["share"], curve["profit"], color=_MEASURED, linewidth=2, label="On these rows")
    axes.errorbar(
        targeting.share,
        profit.value,
        profit.interval[1] - profit.value,
        fmt="o",
        color=_ACCENT,
        clip_on=False,
        label="Chosen share, judged on other rows",
    )
    low, high = axes.get_ylim()
    axes.set(title="Profit", ylabel="Profit per customer", ylim=(low, high + _LEGEND_ROOM * (high - low)))
