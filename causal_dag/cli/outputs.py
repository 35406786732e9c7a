"""The files that a command writes: checked before the work starts, and announced once written."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from causal_dag.core.output import file_format, is_stream, refuse_to_overwrite, require_page_name
from causal_dag.core.words import printable
from causal_dag.errors import OptionError
from causal_dag.reporting.render.progress import progress_cleared

Paths = Iterable[str | None]


def check_outputs(
    graph: str | None,
    inputs: Paths = (),
    *,
    plot: str | None = None,
    report: str | None = None,
    tables: Paths = (),
    others: Paths = (),
    folder: str | None = None,
) -> None:
    """Refuse an output that cannot be written, or that would replace an input or another output.

    ``folder`` is one that the command fills, and checks, itself.
    """
    from causal_dag.api.inputs import spare_inputs

    tables = [name for name in tables if name is not None]
    sources = [name for name in inputs if name is not None]
    outputs = [name for name in (plot, report, *tables, *others) if name is not None]
    for output in outputs:
        refuse_to_overwrite(output, *sources)
        spare_inputs(output, graph)
    _require_apart([name for name in outputs if not is_stream(name)], folder)
    if report is not None:
        require_page_name(report)
    if plot is not None:
        from causal_dag.reporting.render.plots import PLOT_FORMATS

        file_format(plot, PLOT_FORMATS)
    for table in tables:
        from causal_dag.tables.writing import FORMATS

        file_format(table, FORMATS)


def _require_apart(files: list[str], folder: str | None) -> None:
    """No file may be another output, a folder that holds one, or where the printed answer goes."""
    places = [_place(name) for name in (*files, *filter(None, [folder]))]
    for name, place in zip(files, places, strict=False):
        if sum(other.is_relative_to(place) for other in places) > 1:
            raise OptionError(f"Two outputs would be written to '{name}'.", "Give each its own name.")
        with suppress(OSError):  # The file is new, or standard output is closed.
            if os.path.samestat(Path(name).expanduser().stat(), os.fstat(1)):
                raise OptionError(
                    f"Standard output also goes to '{name}'.", "Redirect it to another file, or to none."
                )


def _place(name: str) -> Path:
    """macOS and Windows take names that differ only in case for one file."""
    return Path(os.path.realpath(Path(name).expanduser()).casefold())


def tell(message: str) -> None:
    """Say something beside the answer, on standard error."""
    with progress_cleared():
        click.echo(printable(message), err=True)


def wrote(path: str | None, contents: str = "") -> None:
    """Announce an output, if it was asked for."""
    if path is not None:
        tell(f"Wrote {path}{contents and f': {contents}.'}")


def save_plot(result: Any, path: str | None) -> None:
    if path is not None:
        result.plot(path)
        wrote(path)


def save_table(frame: Any, path: str, contents: str = "") -> None:
    from causal_dag.tables.writing import write_table

    write_table(frame, path)
    wrote(path, contents)
