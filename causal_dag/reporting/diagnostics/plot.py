"""The estimate against the strength of a hidden confounder, and against a control's reliability."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from causal_dag.core.words import number
from causal_dag.diagnostics.hidden_confounder import HiddenConfounder
from causal_dag.diagnostics.noisy_control import NoisyControl
from causal_dag.graph.notation import name_list
from causal_dag.reporting.diagnostics.sensitivity import multiple
from causal_dag.reporting.render.plots import COLOURS, GUIDE, MARKERS, Plot, themed_plot

_ZERO = COLOURS[0]
_ESTIMATE = COLOURS[1]
_LARGEST_SHARE = 0.98


def plot_sensitivity(confounder: HiddenConfounder, noisy: NoisyControl | None) -> Plot:
    with themed_plot(11 if noisy else 6.5, 5.6) as figure:
        panels = figure.subplots(1, 2 if noisy else 1, squeeze=False)[0]
        _contours(panels[0], confounder)
        if noisy:
            _reliability(panels[1], noisy)
    return figure


def _percent(share: float, _: float) -> str:
    return f"{round(100 * share, 8):g}%"


def _contours(axes: Axes, confounder: HiddenConfounder) -> None:
    found = confounder.sensitivity
    question = confounder.question
    bounds = [bound for bound in found.bounds if math.isfinite(bound.r2dz_x)]
    robust = found.robustness_value
    right = min(1.25 * max(robust, 0.02, *(bound.r2dz_x for bound in bounds)), _LARGEST_SHARE)
    top = min(1.25 * max(robust, 0.02, *(bound.r2yz_dx for bound in bounds)), 1)
    steps = np.linspace(0, 1, 200) ** 2  # Dense by the axes, where the contours bend.
    across, up = np.meshgrid(right * steps, top * steps)
    heights = found.adjusted(across, up)
    # The far corner runs away to huge values, which would otherwise take most of the lines.
    corner = float(found.adjusted(0.85 * right, 0.85 * top))
    levels = MaxNLocator(8).tick_values(*sorted([found.estimate, corner]))
    others = [level for level in levels if abs(level) > 1e-9 * np.ptp(levels)]
    lines = axes.contour(across, up, heights, others, colors="#999999", linewidths=0.8, linestyles="solid")
    axes.clabel(lines, fmt="%g", fontsize=8, colors=GUIDE)
    axes.contour(across, up, heights, [0], colors=_ZERO, linewidths=1.8, linestyles="dashed")
    axes.plot([], [], "--", color=_ZERO, label="estimate is zero")
    axes.plot(robust, robust, "o", color=_ZERO, label=f"robustness value, {robust:.1%}")
    axes.plot(0, 0, "^", color="black", clip_on=False, label=f"no confounder: {number(found.estimate, 3)}")
    for position, name in enumerate(dict.fromkeys(bound.benchmark for bound in bounds)):
        style = position % (len(COLOURS) - 1) + 1
        own = [bound for bound in bounds if bound.benchmark == name]
        places = [(bound.r2dz_x, bound.r2yz_dx) for bound in own]
        axes.plot(*np.transpose(places), MARKERS[style], color=COLOURS[style], label=f"as strong as {name}")
        for bound, place in zip(own, places, strict=True):
            axes.annotate(
                f"{multiple(bound)}: {number(bound.adjusted_estimate, 3)}",
                place,
                (7, 0),
                va="center",
                textcoords="offset points",
                zorder=9,
                fontsize=9,
                bbox={"color": "white", "alpha": 0.85, "pad": 1},
            )
    axes.set(
        title="The estimate, if a confounder is hidden",
        xlim=(0, right),
        ylim=(0, 1.03 * top),
        xlabel=f"Its partial R² with {name_list(question.treatment_names)}",
        ylabel=f"Its partial R² with {question.outcome}",
    )
    axes.xaxis.set_major_formatter(_percent)
    axes.yaxis.set_major_formatter(_percent)
    axes.grid(False)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.12), ncols=2, fontsize=9)


def _reliability(axes: Axes, noisy: NoisyControl) -> None:
    reliabilities, values = noisy.curve()
    axes.plot(reliabilities, values, color=_ESTIMATE)
    axes.plot(1, values[0], "^", color="black")
    axes.axhline(0, color=_ZERO, linestyle="--")
    left = max(noisy.lowest_reliability - 0.15 * (1 - noisy.lowest_reliability), 0)
    axes.axvspan(left, noisy.lowest_reliability, color="#DDDDDD", label="ruled out by the data")
    axes.set(
        title=f"The estimate, if {noisy.control} is noisy",
        xlim=(left, 1 + 0.03 * (1 - left)),
        xlabel="Reliability: the share of its variance that is signal",
        ylabel="Estimate",
    )
    axes.xaxis.set_major_formatter(_percent)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.12), fontsize=9)
