"""The channels' average and marginal returns, ranked."""

from causal_dag.core.words import percentage, printable
from causal_dag.media.result import Fit
from causal_dag.reporting.render.plots import COLOURS, GUIDE, MARKERS, Plot, themed_plot, zero_line


def plot_returns(fit: Fit) -> Plot:
    known = {name: each for name, each in fit.roas.items() if each.status == "identified"}
    ranked = sorted(known, key=lambda name: known[name].average.value)
    with themed_plot(8, 1.6 + 0.5 * len(ranked)) as figure:
        axes = figure.subplots()
        for style, (kind, offset) in enumerate((("average", 0.14), ("marginal", -0.14))):
            estimates = [getattr(known[name], kind) for name in ranked]
            heights = [position + offset for position in range(len(ranked))]
            colour = COLOURS[1 - style]
            axes.hlines(heights, *zip(*(each.interval for each in estimates), strict=True), color=colour)
            medians = [each.value for each in estimates]
            axes.plot(medians, heights, MARKERS[style], color=colour, label=f"{kind.capitalize()} ROAS")
        zero_line(axes, vertical=True)
        if (
            fit.graph.details(fit.graph.outcome or "").value is not None
        ):  # Otherwise the outcome may not be money.
            axes.axvline(1, color=GUIDE, linestyle="--", label="Break-even")
        axes.set_yticks(range(len(ranked)), [printable(fit.graph.label(name)) for name in ranked])
        axes.set_ylim(-0.6, len(ranked) - 0.4)
        axes.grid(axis="y", visible=False)
        axes.set_title(f"Return per unit spent, with {percentage(fit.level)} intervals")
        figure.legend(loc="outside lower center", ncols=3)
    return figure
