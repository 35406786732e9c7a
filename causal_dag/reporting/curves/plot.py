"""Each treatment's response curve, over a histogram of the spend that it was learnt from."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from causal_dag.core.words import percentage
from causal_dag.estimators.curves.response import Response, ResponseCurve, Roas
from causal_dag.reporting.digits import rounded
from causal_dag.reporting.render.plots import COLOURS, GUIDE, Plot, band, themed_plot

_COLOUR = COLOURS[1]
_ROOM_FOR_THE_BAND = 2


def draw_response(response: Response) -> Plot:
    traces = response.trace()
    period = f"a {response.period or 'row'}"
    if any("scaling" in curve.parameters for curve in response.curves.values()):
        period += ", in a unit of typical size"
    with themed_plot(7.5, 5.2 * len(traces)) as figure:
        panels = figure.subfigures(len(traces), squeeze=False)[:, 0]
        for panel, (name, trace) in zip(panels, traces.items(), strict=True):
            above, below = panel.subplots(2, sharex=True, height_ratios=(5, 1))
            _draw_curve(above, trace, response.roas[name], response.level)
            above.set_title(f"Response of {response.outcome} to {response.labels[name]}")
            above.set_ylabel(f"Extra {response.outcome} {period}")
            below.hist(
                trace.observed, bins=np.linspace(trace.spend[0], trace.spend[-1], 45), color=GUIDE, rwidth=0.9
            )
            below.set_xlabel(f"{response.labels[name]} {period}, averaged over its carry-over")
            below.set_ylabel("Rows")
            panel.legend(loc="outside lower center", ncols=2, fontsize=9)
            for axis in (above.yaxis, below.xaxis):
                axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    return figure


def _draw_curve(axes: Axes, trace: ResponseCurve, roas: Roas, level: float) -> None:
    seen = np.linspace(trace.observed.min(), trace.observed.max(), 200)
    axes.plot(seen, np.interp(seen, trace.spend, trace.value), color=_COLOUR, linewidth=2.2, label="Fitted")
    axes.plot(trace.spend, trace.value, color=_COLOUR, linewidth=1, linestyle="--", label="Beyond the data")
    band(axes, trace.spend, trace.low, trace.high, _COLOUR, f"{percentage(level)} band")
    typical = trace.observed.mean()
    average = rounded(roas.average).value
    marginal = rounded(roas.marginal).value
    label = f"Mean spend (ROAS: average {average}, marginal {marginal})"
    axes.plot(typical, np.interp(typical, trace.spend, trace.value), "o", color=COLOURS[0], label=label)
    axes.margins(x=0)
    # A spend that was never kept up for long can have a vast band, which must not flatten the rest.
    usual = trace.spend <= np.quantile(trace.observed, 0.9)
    room = _ROOM_FOR_THE_BAND * np.nanmax(np.abs([*trace.value, *trace.low[usual], *trace.high[usual]]))
    low, high = axes.get_ylim()
    if np.isfinite(room) and room > 0:
        axes.set_ylim(max(low, -room), min(high, room))
