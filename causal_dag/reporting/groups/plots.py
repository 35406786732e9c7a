"""The love plot of balance, and the two groups' propensities back to back."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from causal_dag.core.words import printable
from causal_dag.estimators.groups.evidence import Evidence
from causal_dag.learning.balance import TOLERABLE_DIFFERENCE, Balance
from causal_dag.reporting.render.plots import COLOURS, GUIDE, Plot, themed_plot, zero_line

_MOST_ROWS = 60
_LONGEST_NAME = 44
_INCHES_A_ROW = 0.21
_OVERLAP_INCHES = 3.4
_BINS = 40
_TREATED, _UNTREATED = COLOURS[:2]


def draw_evidence(evidence: Evidence, panels: Sequence[str]) -> Plot:
    """``panels`` holds "balance", "overlap" or both."""
    rows = min(len(evidence.balance.names), _MOST_ROWS)
    inches = {"balance": 1.4 + _INCHES_A_ROW * max(rows, 4), "overlap": _OVERLAP_INCHES}
    heights = [inches[panel] for panel in panels]
    with themed_plot(8, sum(heights)) as figure:
        parts = figure.subfigures(len(panels), squeeze=False, height_ratios=heights)[:, 0]
        for panel, part in zip(panels, parts, strict=True):
            axes = part.subplots()
            if panel == "balance":
                draw_balance(axes, evidence.balance)
            else:
                _draw_overlap(axes, evidence)
            if axes.get_legend_handles_labels()[0]:
                part.legend(loc="outside lower center", ncols=5, fontsize=9, columnspacing=1.2)
    return figure


def draw_balance(axes: Axes, balance: Balance) -> None:
    shown = balance.least_alike(_MOST_ROWS)
    before, after = np.abs(balance.differences[:, shown])
    rows = np.arange(len(shown))
    axes.hlines(rows, before, after, color="#BBBBBB", linewidth=1)
    axes.plot(before, rows, "o", color=GUIDE, markerfacecolor="white", clip_on=False, label="Before")
    axes.plot(after, rows, "o", color=_UNTREATED, markersize=5, clip_on=False, label="After")
    for guide, style in ((TOLERABLE_DIFFERENCE / 2, ":"), (TOLERABLE_DIFFERENCE, "--")):
        axes.axvline(guide, color=GUIDE, linestyle=style, linewidth=1, label=f"{guide:g}", zorder=1)
    axes.set_yticks(rows, [_shortened(balance.names[i]) for i in shown], fontsize=9)
    axes.set_ylim(max(len(shown), 1) - 0.4, -0.6)
    axes.set_xlim(0, 1.05 * np.max([*before, *after, 1.5 * TOLERABLE_DIFFERENCE]))
    axes.set_xlabel("Absolute standardised difference")
    if not shown:
        axes.set_title("Balance: there are no covariates")
    elif len(shown) < len(balance.names):
        axes.set_title(f"Balance: the {len(shown)} least alike of {len(balance.names):,}")
    else:
        axes.set_title("Balance")


def _draw_overlap(axes: Axes, evidence: Evidence) -> None:
    axes.set_title("Overlap")
    propensity = evidence.propensity
    # A rare treatment has all its propensities near zero, and the axis follows them.
    edges = np.linspace(0, min(1.0, 1.1 * propensity.max()), _BINS + 1)

    def shares(weights: np.ndarray, total: float) -> np.ndarray:
        return np.histogram(propensity, _BINS, (0, edges[-1]), weights=weights / total)[0]

    groups = (("Treated", evidence.treated, 1, _TREATED), ("Untreated", ~evidence.treated, -1, _UNTREATED))
    for name, rows, side, colour in groups:
        weights = evidence.comparison.weights * rows
        total = side * rows.sum()
        axes.stairs(shares(rows, total), edges, fill=True, color=colour, alpha=0.35, label=f"{name}, before")
        after = shares(weights, side * weights.sum())
        axes.stairs(after, edges, color=colour, linewidth=1.6, label=f"{name}, after")
    for name, rows, side, _ in groups if evidence.comparison.dropped else ():
        label = "Dropped" if name == "Treated" else None
        lost = shares(evidence.dropped & rows, side * rows.sum())
        axes.stairs(lost, edges, fill=True, facecolor="none", edgecolor=GUIDE, hatch="/////", label=label)
    zero_line(axes)
    axes.set_xlim(0, edges[-1])
    axes.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * abs(share):.3g}%"))
    axes.set_xlabel("Propensity: the fitted chance of treatment")
    axes.set_ylabel("Share of the group\n(untreated below, treated above)", fontsize=9)


def _shortened(name: str) -> str:
    """Both ends stay, since labels of one category differ only at the end."""
    name = " ".join(printable(name).split())
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"
