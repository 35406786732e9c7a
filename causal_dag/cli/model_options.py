"""What `simulate` and `study` share: values for a model's parameters."""

import click

from causal_dag.errors import OptionError


def assignments(__: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    """Repeated NAME=VALUE flags, as a mapping."""
    found: dict[str, str] = {}
    for text in given:
        name, _, value = map(str.strip, text.partition("="))
        if not (name and value):
            raise OptionError(f"Cannot read {option.opts[0]} '{text}'.", f"Write {option.metavar}.")
        if name in found:
            raise OptionError(f"{option.opts[0]} names '{name}' twice.", f"Give one {option.metavar} for it.")
        found[name] = value
    return found


set_option = click.option(
    "--set",
    "parameters",
    multiple=True,
    metavar="NAME=VALUE",
    callback=assignments,
    help="Change a parameter.",
)
