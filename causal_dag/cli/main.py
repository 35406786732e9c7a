"""The ``causal-dag`` program: finds the command, and turns errors into messages and exit statuses."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from causal_dag.cli.failures import CLOSED_PIPE, drop_unwritten, ending_tidily, report_failure
from causal_dag.core.spelling import as_flag, spelt
from causal_dag.errors import suggest

COMMANDS = (
    "identify",
    "check",
    "implications",
    "draw",
    "estimate",
    "fit",
    "plan",
    "diagnose",
    "rehearse",
    "lift",
    "uplift",
    "exposure",
    "clicks",
    "discover",
    "simulate",
    "city",
    "study",
    "export",
    "convert",
    "examples",
    "schema",
)


@contextmanager
def _quiet_on_a_closed_pipe() -> Iterator[None]:
    """Click itself would exit with 1."""
    try:
        yield
    except BrokenPipeError:
        raise click.exceptions.Exit(CLOSED_PIPE) from None


class _LazyCommands(click.Group):
    """Imports only the command that is run."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _quiet_on_a_closed_pipe():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _quiet_on_a_closed_pipe():
            return super().invoke(ctx)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in COMMANDS:
            raise click.UsageError(f"No such command '{cmd_name}'. {suggest(cmd_name, COMMANDS)}", ctx)
        command: click.Command = import_module(f"causal_dag.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Each summary whole. Click cuts one off at its first full stop, or where the line ends."""
        summaries = [(name, (self.get_command(ctx, name).help or "").partition("\n")[0]) for name in COMMANDS]
        with formatter.section("Commands"):
            formatter.write_dl(summaries)


@click.group(
    cls=_LazyCommands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="causal-dag")
def program() -> None:
    """Declare a causal graph; get the right controls, effects, media returns and simulations.

    Exit status: 0 answered; 1 the answer is no; 2 bad input, or no memory or disk left.
    """


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        with spelt(as_flag), ending_tidily():
            return int(program.main(arguments, "causal-dag", standalone_mode=False) or 0)
    except Exception as error:
        return report_failure(error)
    finally:
        drop_unwritten()
