from pathlib import Path
from typing import Any

import click

from causal_dag.api.simulation import as_model
from causal_dag.cli.model_options import assignments, set_option
from causal_dag.cli.outputs import check_outputs
from causal_dag.cli.sections import SectionedCommand, section
from causal_dag.cli.shared import names_option, output_options, question_options, show
from causal_dag.cli.study_options import (
    check_plot_kind,
    showing_options,
    size_options,
    width_option,
    workers_option,
    write_plot,
)
from causal_dag.errors import OptionError

_SHOWING = ("width", "power", "all_measures")


@click.command("study", cls=SectionedCommand)
@click.argument("model")
@section(
    "The study",
    size_options("the model's", "the model's, or 1000", "the model's, or 1"),
    names_option(
        "--method", default=(), help="Compare these methods with naive, not the model's estimators."
    ),
    names_option("--adjust", help="Compare your own controls with naive and recommended."),
    click.option("--sweep", multiple=True, metavar="NAME=A,B", callback=assignments, help="Values to cross."),
    set_option,
    click.option("--assume", metavar="GRAPH", help="The analyst's graph, where it is not the model's."),
    width_option,
    click.option("--power", type=float, metavar="P", help="Find the n that gives this power, such as 0.8."),
)
@section("The question", question_options)
@section(
    "Running",
    workers_option,
    click.option("--scheduler", metavar="ADDRESS", help="Run on this dask.distributed cluster."),
    click.option("--out", metavar="DIR", help="Store the draws here, or resume from them."),
)
@showing_options
@output_options
def command(
    model: str, plot: str | None, plot_kind: str | None, as_json: bool, report: str | None, **options: Any
) -> None:
    """How do estimators behave as data grow?

    MODEL is a model file, or the folder of a study that --out stored.
    """
    from causal_dag.api.studies import load_study, run_study

    loaded = None if Path(model).is_dir() else as_model(model)
    inputs = [model, *map(str, loaded.origin.other_files if loaded else ()), options["assume"]]
    if folder := options["out"] if loaded else model:
        inputs.append(str(Path(folder, "study.json")))
    sweep = {name: values.split(",") for name, values in options.pop("sweep").items()}
    check_outputs(None, inputs, plot=plot, report=report)
    check_plot_kind(plot, plot_kind)
    if loaded:
        if plot_kind == "sweep" and not (sweep or loaded.study.sweep):
            raise OptionError("This study has no sweep to plot.", "Add --sweep NAME=A,B.")
        result = run_study(loaded, sweep=sweep or None, **options)
    else:
        _refuse_changes(model)
        result = load_study(model, **{name: options[name] for name in _SHOWING})
    write_plot(result, plot, plot_kind)
    show(result, as_json, report, is_stored=not loaded)


def _refuse_changes(folder: str) -> None:
    context = click.get_current_context()
    for option in context.command.params:
        is_given = context.get_parameter_source(option.name or "") is click.core.ParameterSource.COMMANDLINE
        if is_given and option.name not in (*_SHOWING, "model", "plot", "plot_kind", "as_json", "report"):
            raise OptionError(
                f"A stored study is shown as it is, so {option.opts[-1]} does not apply.",
                f"To add to it, name its model, with --out {folder}.",
            )
