"""What fitted curves add to an estimate's tables, figures and JSON."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any

from causal_dag.core.words import Cell
from causal_dag.errors import OptionError
from causal_dag.estimators.curves.response import Curve, Response
from causal_dag.reporting.digits import Rounded, rounded, significant
from causal_dag.reporting.phrases import interval_columns
from causal_dag.reporting.render.page_layout import plot_figure
from causal_dag.reporting.render.report import Figure, Table

if TYPE_CHECKING:
    from causal_dag.reporting.render.plots import Plot

_RETURNS = {
    "same_period": ("Same period", "one more unit, at once"),
    "long_run": ("Long run", "one more unit, over all its lags"),
    "marginal": ("Marginal", "a 1% larger budget, spread as it was"),
    "average": ("Average", "all that was spent, against none"),
}
_CURVE_CAPTION = (
    "Decay is the share of a period's effect that is left in the next. Half is the spend that brings half of "
    "the most that is possible, and a slope above 1 makes the curve S-shaped."
)


def response_tables(response: Response) -> list[Table]:
    return [*(_roas_table(response, name) for name in response.roas), _curve_table(response.curves)]


def response_figures(response: Response) -> list[Figure]:
    return [plot_figure("Response curve", partial(response_plot, response))] if response.roas else []


def response_fields(response: Response) -> dict[str, Any]:
    return {
        "roas": {name: asdict(roas) for name, roas in response.roas.items()},
        "curves": {name: asdict(curve) for name, curve in response.curves.items()},
    }


def response_plot(response: Response | None) -> "Plot":
    """Takes None too, so that an estimate with no curves gets the same advice as one with no returns."""
    if response is None or not response.roas:
        raise OptionError(
            "This estimate has no response curve to plot.",
            "It takes a numeric treatment with an adstock or a saturation, the default method, and a horizon "
            "that covers the carry-over.",
        )
    from causal_dag.reporting.curves.plot import draw_response

    return draw_response(response)


def _roas_table(response: Response, name: str) -> Table:
    roas = response.roas[name]
    rows: list[tuple[Cell, ...]] = []
    for kind, (label, meaning) in _RETURNS.items():
        part = getattr(roas, kind)
        rows.append((label, *rounded(part).cells, meaning))
    columns = (f"ROAS of {name}", "Estimate", *interval_columns(response.level), "The return on")
    return Table("", columns, rows, page_title=f"Returns on {name}")


def _curve_table(curves: Mapping[str, Curve]) -> Table:
    rows: list[tuple[Cell, ...]] = []
    for name, curve in curves.items():
        form = [f"lags to {curve.max_lag}" if curve.max_lag else "", curve.saturation or ""]
        label = f"{name} ({', '.join(filter(None, form))})" if any(form) else name
        for key, value in curve.parameters.items():
            if key in curve.ranges:
                shown = Rounded(value, curve.ranges[key])
                rows.append((label, key, shown.value, shown.span))
            elif key in ("coefficient", "scaling"):
                rows.append((label, key, significant(value, 3), ""))
            else:
                rows.append((label, key, value, "given"))
            label = ""
    return Table("", ("Curve", "Parameter", "Value", "Interval"), rows, _CURVE_CAPTION, "The fitted curves")
