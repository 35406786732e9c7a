"""The files that a command writes: checked before the work starts, and announced once written."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from causal_dag.core.output import file_format, refuse_to_overwrite, require_page_name
from causal_dag.core.words import printable
from causal_dag.errors import OptionError

Paths = Iterable[str | None]


def check_outputs(
    graph: str | None,
    inputs: Paths = (),
    *,
    plot: str | None = None,
    report: str | None = None,
    tables: Paths = (),
    others: Paths = (),
) -> None:
    """Refuse an output that would replace an input or another output, or whose name gives no format."""
    from causal_dag.api.inputs import spare_inputs

    tables = list(filter(None, tables))
    inputs = list(filter(None, inputs))
    outputs = list(filter(None, (plot, report, *tables, *others)))
    files = [Path(name).expanduser().resolve() for name in outputs]
    for output, file in zip(outputs, files, strict=True):
        refuse_to_overwrite(output, *map(str, inputs))
        if graph is not None:
            spare_inputs(output, graph)
        if files.count(file) > 1:
            raise OptionError(f"Two outputs would be written to '{file.name}'.", "Give each its own name.")
    if report is not None:
        require_page_name(report)
    if plot is not None:
        from causal_dag.reporting.render.plots import PLOT_FORMATS

        file_format(plot, PLOT_FORMATS)
    for table in tables:
        from causal_dag.tables.writing import FORMATS

        file_format(str(table), FORMATS)


def wrote(path: str | None, contents: str = "") -> None:
    """Announce an output, if it was asked for."""
    if path is not None:
        click.echo(f"Wrote {printable(path)}{contents and f': {contents}.'}", err=True)


def save_plot(result: Any, path: str | None) -> None:
    if path is not None:
        result.plot(path)
        wrote(path)


def save_table(frame: Any, path: str, contents: str = "") -> None:
    from causal_dag.tables.writing import write_table

    write_table(frame, path)
    wrote(path, contents)
