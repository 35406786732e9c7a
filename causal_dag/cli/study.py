from pathlib import Path
from typing import Any

import click

from causal_dag.api.simulation import as_model
from causal_dag.api.studies import load_study, run_study
from causal_dag.cli.flags import Command, flags_of
from causal_dag.cli.outputs import check_outputs
from causal_dag.cli.shared import output_options, show
from causal_dag.cli.study_plot import check_plot_kind, plot_options, write_plot
from causal_dag.core.options.declaration import declared
from causal_dag.core.spelling import flag
from causal_dag.errors import OptionError
from causal_dag.studies.options import SummaryOptions


@click.command("study", cls=Command)
@click.argument("model")
@flags_of(run_study)
@plot_options
@output_options
def command(
    model: str, plot: str | None, plot_kind: str | None, as_json: bool, report: str | None, **given: Any
) -> None:
    """How do estimators behave as data grow?

    MODEL is a model file, or the folder of a study that --out stored.
    """
    loaded = None if Path(model).is_dir() else as_model(model)
    inputs = [model, given["assume"]]
    if loaded:
        inputs += map(str, loaded.origin.other_files)
    folder = given["out"] if loaded else model
    if folder:
        inputs.append(str(Path(folder, "study.json")))
    check_outputs(None, inputs, plot=plot, report=report, folder=folder)
    check_plot_kind(plot, plot_kind)
    if loaded:
        if plot_kind == "sweep" and not (given["sweep"] or loaded.study.sweep):
            raise OptionError("This study has no sweep to plot.", "Add --sweep NAME=A,B.")
        result = run_study(loaded, **given)
    else:
        summary = {name: given.pop(name) for name in declared(SummaryOptions)}
        for name in (name for name, value in given.items() if value is not None):
            raise OptionError(
                f"A stored study is shown as it is, so {flag(name)} does not apply.",
                f"To add to it, name its model, with --out {model}.",
            )
        result = load_study(model, **summary)
    write_plot(result, plot, plot_kind)
    show(result, as_json, report, is_stored=not loaded)
