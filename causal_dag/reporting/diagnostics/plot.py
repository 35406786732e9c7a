"""The estimate against the strength of a hidden confounder, and against a control's reliability."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from causal_dag.diagnostics.hidden_confounder import HiddenConfounder, Sensitivity
from causal_dag.diagnostics.noisy_control import NoisyControl
from causal_dag.graph.notation import name_list
from causal_dag.numerics.arrays import Floats
from causal_dag.reporting.diagnostics.sensitivity import multiple
from causal_dag.reporting.digits import rounded_by_error
from causal_dag.reporting.render.plots import COLOURS, GUIDE, MARKERS, SMALL_POINTS, Plot, themed_plot

_ZERO = COLOURS[0]
_ESTIMATE = COLOURS[1]
_LARGEST_SHARE = 0.98
_LABEL_ROOM = (0.22, 0.09)  # Across and up, in shares of the axes. It is enough on a phone.


def plot_sensitivity(confounder: HiddenConfounder, noisy: NoisyControl | None) -> Plot:
    with themed_plot(11 if noisy else 6.5, 6) as figure:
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
    shown = rounded_by_error(found.estimate, found.std_error)
    bounds = [bound for bound in found.bounds if math.isfinite(bound.r2dz_x)]
    robust = found.robustness_value
    right = min(1.25 * max(robust, 0.02, *(bound.r2dz_x for bound in bounds)), _LARGEST_SHARE)
    top = min(1.25 * max(robust, 0.02, *(bound.r2yz_dx for bound in bounds)), 1)
    steps = np.linspace(0, 1, 200) ** 2  # Dense by the axes, where the contours bend.
    across, up = np.meshgrid(right * steps, top * steps)
    heights = found.adjusted(across, up)
    # The far corner runs away to huge values, which would otherwise take most of the lines.
    corner = float(found.adjusted(0.85 * right, 0.85 * top))
    levels = MaxNLocator(6).tick_values(*sorted([found.estimate, corner]))
    others = [level for level in levels if abs(level) > 1e-9 * np.ptp(levels)]
    axes.contour(across, up, heights, others, colors="#999999", linewidths=0.8, linestyles="solid")
    axes.contour(across, up, heights, [0], colors=_ZERO, linewidths=1.8, linestyles="dashed")
    axes.plot([], [], "--", color=_ZERO, label="estimate is zero")
    axes.plot(robust, robust, "o", color=_ZERO, label=f"robustness value, {robust:.1%}")
    axes.plot(0, 0, "^", color="black", clip_on=False, label=f"no confounder: {shown.value}")
    for position, name in enumerate(dict.fromkeys(bound.benchmark for bound in bounds)):
        style = position % (len(COLOURS) - 1) + 1
        own = [bound for bound in bounds if bound.benchmark == name]
        places = np.transpose([(bound.r2dz_x, bound.r2yz_dx) for bound in own])
        # The figures go in the legend, since the marks of weak controls lie too close together for labels.
        multiples = ", ".join(map(multiple, own))
        estimates = "; ".join(shown.like(bound.adjusted_estimate) for bound in own)
        label = f"{multiples} as strong as {name}: {estimates}"
        axes.plot(*places, f"{MARKERS[style]}:", color=COLOURS[style], clip_on=False, label=label)
    marks = [(0, 0), (robust, robust), *((bound.r2dz_x, bound.r2yz_dx) for bound in bounds)]
    _label_contours(axes, found, others, np.array([right, top]), marks)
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
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.12), fontsize=SMALL_POINTS)


def _label_contours(
    axes: Axes, found: Sensitivity, levels: list[float], corner: Floats, marks: list[tuple[float, float]]
) -> None:
    """Each contour's label goes where it is furthest from the marks and the other labels, or is left out."""
    along = np.linspace(0.07, 0.93, 200)
    grid = np.stack(np.meshgrid(along, along), axis=-1)  # In shares of the axes.
    heights = found.adjusted(*np.moveaxis(grid * corner, -1, 0))
    taken = list(np.array(marks) / corner)
    for level in levels:
        places = grid[1:][np.diff(heights > level, axis=0)]
        if not len(places):
            continue
        gaps = (np.abs(places[:, None] - taken) / _LABEL_ROOM).max(axis=-1).min(axis=-1)
        if gaps.max() >= 1:
            taken.append(places[gaps.argmax()])
            backing = {"color": "white", "pad": 1}
            style: dict[str, Any] = {"ha": "center", "va": "center", "color": GUIDE, "bbox": backing}
            x, y = taken[-1] * corner
            axes.text(x, y, f"{level:,g}", fontsize=SMALL_POINTS, **style)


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
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.12), fontsize=SMALL_POINTS)
