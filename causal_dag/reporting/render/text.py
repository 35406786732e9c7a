"""A report as terminal text."""

import re
import shutil
import sys
import textwrap
from collections.abc import Iterable
from io import StringIO

from causal_dag.core.words import cell, printable
from causal_dag.reporting.render.report import Report, Table
from causal_dag.reporting.render.stand_ins import with_stand_ins

_PIPED_WIDTH = 110
_NUMERIC = re.compile(r"(?:over |under )?[-+]?[\d.]|n/a|$")


def is_numeric(texts: Iterable[str]) -> bool:
    """Whether a column holds numbers, and so lines up on the right."""
    return all(map(_NUMERIC.match, texts))


def render_text(report: Report) -> str:
    width = max(shutil.get_terminal_size((_PIPED_WIDTH, 0)).columns, 40)
    blocks = [_wrap(report.headline, width)]
    blocks += [_render_table(table, width) for table in report.tables if table.rows]
    if report.notes:
        blocks.append("\n".join(_wrap(note, width, bullet="- ") for note in report.notes))
    return with_stand_ins("\n\n".join(blocks), sys.stdout)


def _wrap(text: str, width: int, bullet: str = "") -> str:
    return textwrap.fill(
        printable(text),
        width,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _render_table(table: Table, width: int) -> str:
    from rich import box
    from rich.console import Console
    from rich.table import Table as Grid
    from rich.text import Text

    rows = [[printable(cell(value)) for value in row] for row in table.rows]
    grid = Grid(box=box.SIMPLE_HEAD, show_header=bool(table.columns), show_edge=False, padding=(0, 0, 0, 1))
    for position, column in enumerate(zip(*rows, strict=True)):
        numeric = bool(table.columns) and is_numeric(column)
        heading = Text(printable(table.columns[position]) if table.columns else "")
        grid.add_column(heading, justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        grid.add_row(*map(Text, row))
    buffer = StringIO()
    Console(file=buffer, width=width, color_system=None, force_jupyter=False).print(grid)
    title = [_wrap(table.title, width)] if table.title else []
    return "\n".join(title + [line.rstrip() for line in buffer.getvalue().splitlines()])
