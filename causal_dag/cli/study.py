from pathlib import Path
from typing import Any

import click

from causal_dag.api.simulation import as_model
from causal_dag.cli.shared import names_option, output_options, question_options, show
from causal_dag.cli.simulate import assignments, set_option
from causal_dag.cli.study_options import check_outputs, read_sizes, showing_options, write_plot
from causal_dag.display.output import refuse_to_overwrite
from causal_dag.errors import OptionError

_SHOWING = ("width", "power", "all_measures")


@click.command("study")
@click.argument("model")
@click.option("--sizes", multiple=True, metavar="N,N", callback=read_sizes, help="[default: the model's]")
@click.option("-r", "--replications", type=int, help="[default: the model's, or 1000]")
@click.option("--seed", type=int, help="[default: the model's, or 1]")
@names_option("--method", default=(), help="Compare these methods with naive, not the model's estimators.")
@names_option("--adjust", help="Compare your own controls with naive and recommended.")
@question_options
@click.option("--sweep", multiple=True, metavar="NAME=A,B", callback=assignments, help="Values to cross.")
@set_option
@click.option("--assume", metavar="GRAPH", help="The analyst's graph, where it is not the model's.")
@click.option("--width", type=float, help="Find the n that gives intervals this wide.")
@click.option("--power", type=float, help="Find the n that gives this power, such as 0.8.")
@showing_options
@click.option("--workers", type=int, help="Threads to use. [default: one a core]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this dask.distributed cluster.")
@click.option("--out", metavar="DIR", help="Store the draws here, or resume from them.")
@output_options
def command(
    model: str, plot: str | None, plot_kind: str | None, as_json: bool, report: str | None, **options: Any
) -> None:
    """How do estimators behave as data grow?

    MODEL is a model file, or the folder of a study that --out stored.
    """
    from causal_dag.api.studies import load_study, run_study

    loaded = None if Path(model).is_dir() else as_model(model)
    inputs = [
        model,
        *map(str, loaded.origin.other_files if loaded else ()),
        *filter(None, [options["assume"]]),
    ]
    if folder := options["out"] if loaded else model:
        inputs.append(str(Path(folder, "study.json")))
    sweep = {name: values.split(",") for name, values in options.pop("sweep").items()}
    check_outputs(plot, plot_kind, report)
    for output in (plot, report):
        refuse_to_overwrite(output, *inputs)
    if loaded:
        if plot_kind == "sweep" and not (sweep or loaded.study.sweep):
            raise OptionError("This study has no sweep to plot.", "Add --sweep NAME=A,B.")
        result = run_study(loaded, sweep=sweep or None, **options)
    else:
        _refuse_changes(model)
        result = load_study(model, **{name: options[name] for name in _SHOWING})
    write_plot(result, plot, plot_kind)
    show(result, as_json, report, *inputs)


def _refuse_changes(folder: str) -> None:
    context = click.get_current_context()
    for option in context.command.params:
        is_given = context.get_parameter_source(option.name or "") is click.core.ParameterSource.COMMANDLINE
        if is_given and option.name not in (*_SHOWING, "model", "plot", "plot_kind", "as_json", "report"):
            raise OptionError(
                f"A stored study is shown as it is, so {option.opts[-1]} does not apply.",
                f"To add to it, name its model, with --out {folder}.",
            )
