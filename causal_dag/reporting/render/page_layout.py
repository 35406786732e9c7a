"""What the campaigns' pages have in common."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from causal_dag.reporting.render.report import Figure, Report, Table


def plot_figure(title: str, plot: Callable[[], Any], caption: str) -> Figure:
    def svg() -> str:
        from causal_dag.reporting.render.plots import plot_svg

        return plot_svg(plot())

    return Figure(title, svg, caption)


def titled_tables(report: Report, *titles: str) -> list[Table]:
    """The tables that need no title in a terminal take ``titles`` in turn."""
    unused = iter(titles)
    return [replace(table, title=table.title or next(unused, "")) for table in report.tables]
