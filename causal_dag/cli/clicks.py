import gc
import sys
from importlib import import_module
from typing import Any

import click

from causal_dag.cli.outputs import check_outputs, wrote
from causal_dag.cli.shared import names_option, output_options, show
from causal_dag.errors import OptionError

_BLAS = "scipy.linalg.cython_blas"


@click.command("clicks")
@click.argument("log")
@click.option("--label", metavar="COLUMN", help="The column of 0s and 1s to predict.")
@names_option("--features", help="Columns of labels. [default: all but times, IDs, amounts and leaks]")
@names_option("--crosses", help="Combinations of columns, each as in publisher:device.")
@click.option("--time", metavar="COLUMN", help="The times, whose order is checked. [default: row order]")
@click.option("--alpha", type=float, help="The learning rate. [default: 0.1]")
@click.option("--beta", type=float, help="Damps a weight's first steps. [default: 1]")
@click.option("--l1", type=float, help="Holds rare labels' weights at zero. [default: 1]")
@click.option("--l2", type=float, help="Shrinks all weights. [default: 1]")
@click.option("--bits", type=int, help="The table has 2**bits weights. [default: 22]")
@click.option("--keep-negatives", type=float, metavar="SHARE", help="Learn from this share. [default: 1]")
@names_option("--by", help="Columns to break the scores down by.")
@click.option("--baseline", metavar="COLUMN", help="Another model's predictions. [default: the running rate]")
@click.option("--model", metavar="FILE", help="A saved model to continue, or to --score with.")
@click.option("--save", metavar="FILE", help="Save the model. It may replace --model.")
@click.option("--score", metavar="FILE.csv", help="Write the predictions of --model, and learn nothing.")
@click.option("--encoding", metavar="NAME", help="The file's text encoding.")
@click.option("--date-order", metavar="dmy|mdy|ymd", help="The order in dates, where it is open.")
@output_options
def command(log: str, as_json: bool, report: str | None, score: str | None, **given: Any) -> None:
    """How well can clicks be predicted from an ad log?"""
    from causal_dag.api.clicks import clicks, write_scores

    model = given["model"]
    save = given["save"]
    check_outputs(None, [log], others=[report, save, score])
    check_outputs(None, [model], others=[report, score])
    if score is None:
        given |= {name: ",".join(given[name]) for name in ("features", "crosses", "by") if given[name]}
        _load_learner()
        result = clicks(log, **given)
        if save is not None:
            wrote(save)
        show(result, as_json, report)
        return
    if model is None:
        raise OptionError("--score needs a saved model.", "Give it with --model.")
    for name, value in given.items():
        if value is not None and name not in ("model", "encoding"):
            raise OptionError(f"--score learns nothing, so --{name.replace('_', '-')} has no use with it.")
    _load_learner()
    show(write_scores(log, model, score, given["encoding"]), as_json, report)


def _load_learner() -> None:
    """Start numba sooner, in two ways that suit our own process but not a user's Python program.

    The collector would search numba's many lasting objects again and again, and once more at exit.
    And numba would import SciPy's linear algebra, only to learn whether it is there.
    """
    if "numba" in sys.modules or _BLAS in sys.modules:
        return
    gc.disable()
    sys.modules[_BLAS] = None  # type: ignore[assignment]
    try:
        import_module("causal_dag.campaigns.clicks.validation")
        import numpy as np

        from causal_dag.learning import ftrl

        ftrl.number_keys(np.arange(1), np.uint64(0))  # The first call loads the rest of numba.
    finally:
        del sys.modules[_BLAS]
        gc.freeze()
        gc.enable()
