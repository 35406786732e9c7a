"""Learn a click model from an ad log, continue a saved one, or score new rows with it."""

import os
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from causal_dag.campaigns.clicks.options import ModelFiles, ScoreOptions, StatedSettings
from causal_dag.core.locks import locked
from causal_dag.core.options.declaration import declared
from causal_dag.core.options.keywords import public
from causal_dag.core.output import PathLike, file_format, is_stream, refuse_to_overwrite, whole_file
from causal_dag.errors import OptionError
from causal_dag.tables.options import ReadOptions

if TYPE_CHECKING:
    from causal_dag.campaigns.clicks.model import ClickModel
    from causal_dag.campaigns.clicks.result import Clicks, PredictionFile

_NOT_FOR_LOGS = declared(ReadOptions).keys() - {"time", "encoding", "date_order"}


@public(positional=("label",), without=_NOT_FOR_LOGS)
def clicks(
    log: object, stated: StatedSettings, scoring: ScoreOptions, files: ModelFiles, reading: ReadOptions
) -> "Clicks":
    """Learn to predict clicks from an ad log in one pass, and score the predictions.

    Each row is predicted by FTRL-Proximal, scored, and only then learnt. A model that is continued is itself
    left as it was.

    Parameters
    ----------
    log : DataFrame or path
        Rows in time order: a pandas or polars frame, or a CSV, Parquet or Feather file.

    Returns
    -------
    Clicks
        The scores, and the ``model`` that was learnt.

    Examples
    --------
    >>> import causal_dag as cd
    >>> log = cd.load_model("simulations/ad_log.yaml").sample(2000, seed=1)
    >>> first = cd.clicks(log[:1500], "click", features=["publisher", "device"], bits=16)
    >>> later = cd.clicks(log[1500:], model=first.model)
    >>> later.n, later.model.progress.rows
    (500, 2000)
    """
    from causal_dag.campaigns.clicks.model import ClickModel
    from causal_dag.campaigns.clicks.validation import validate

    if isinstance(log, str | os.PathLike):
        refuse_to_overwrite(files.save, log)
    with _reserved(files.save):
        given = files.model
        if given is None:
            model = ClickModel.blank(stated.for_new_model())
        else:
            model = given.copy() if isinstance(given, ClickModel) else load_click_model(given)
            stated.require_same(model.settings)
        result = validate(log, model, scoring, reading)
        if files.save is not None:
            result.model.save(files.save)
    return result


def _reserved(save: PathLike | None) -> AbstractContextManager[None]:
    """Of two runs that continued one saved model at once, the later would undo what the other learnt."""
    from causal_dag.campaigns.clicks.model_file import MODEL_FORMAT

    if save is None:
        return nullcontext()
    MODEL_FORMAT.require_room(save)
    return locked(save) if Path(save).expanduser().is_file() and not is_stream(save) else nullcontext()


def load_click_model(path: PathLike) -> "ClickModel":
    """Open a model that `clicks` saved, to continue it or to predict with it.

    Parameters
    ----------
    path : str or path
        The file.

    Returns
    -------
    ClickModel

    Examples
    --------
    >>> import tempfile
    >>> import causal_dag as cd
    >>> log = cd.load_model("simulations/ad_log.yaml").sample(2000, seed=1)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     result = cd.clicks(log, "click", features="device", bits=10, save=f"{folder}/clicks.npz")
    ...     cd.load_click_model(f"{folder}/clicks.npz")
    <ClickModel of 'click', learnt from 2,000 rows>
    """
    from causal_dag.campaigns.clicks.model import ClickModel
    from causal_dag.campaigns.clicks.model_file import read_model

    if not isinstance(path, str | os.PathLike):
        raise OptionError(
            f"Expected a click model or its path, but got a {type(path).__name__}.",
            "For a result of clicks, give its .model.",
        )
    return ClickModel(*read_model(path))


def write_predictions(
    log: PathLike, model: PathLike, output: PathLike, encoding: str | None
) -> "PredictionFile":
    """One prediction a line, in the order of the log."""
    import pyarrow as pa
    from pyarrow import csv

    from causal_dag.campaigns.clicks.result import PredictionFile

    file_format(output, ["csv"])
    refuse_to_overwrite(output, log, model)
    rows = 0
    total = 0.0
    batches = load_click_model(model).predictions(log, encoding)
    with whole_file(output) as scratch, scratch.open("wb") as file:
        file.write(b"prediction\n")
        for batch in batches:
            csv.write_csv(pa.table({"prediction": batch}), file, csv.WriteOptions(include_header=False))
            rows += len(batch)
            total += float(batch.sum())
    return PredictionFile(n=rows, mean_prediction=total / rows, file=os.fspath(output))
