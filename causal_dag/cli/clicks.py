from typing import Any

import click

from causal_dag.api.clicks import clicks, write_predictions
from causal_dag.cli.flags import Command, flags_of
from causal_dag.cli.outputs import check_outputs, wrote
from causal_dag.cli.shared import output_options, show
from causal_dag.core.spelling import flag
from causal_dag.errors import OptionError


@click.command("clicks", cls=Command)
@click.argument("log")
@flags_of(clicks)
@click.option("--score", metavar="FILE.csv", help="Write the predictions of --model, and learn nothing.")
@output_options
def command(log: str, as_json: bool, report: str | None, score: str | None, **given: Any) -> None:
    """How well can clicks be predicted from an ad log?"""
    model = given["model"]
    save = given["save"]
    check_outputs(None, [log, model], report=report, others=[score])
    check_outputs(None, [log], others=[report, save, score])  # --save may replace --model.
    if score is None:
        # The items of a list are never split at commas, so a repeated flag's values go as one text.
        given |= {name: ",".join(value) for name, value in given.items() if isinstance(value, tuple)}
        result = clicks(log, **given)
        wrote(save)
        show(result, as_json, report)
        return
    if model is None:
        raise OptionError("--score needs a saved model.", "Give it with --model.")
    for name, value in given.items():
        if value is not None and name not in ("model", "encoding"):
            raise OptionError(f"--score learns nothing, so {flag(name)} has no use with it.")
    show(write_predictions(log, model, score, given["encoding"]), as_json, report)
