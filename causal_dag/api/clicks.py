"""Learn a click model from an ad log, continue a saved one, or score new rows with it."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from causal_dag.campaigns.clicks import settings as given_as
from causal_dag.campaigns.clicks.settings import Names, Settings
from causal_dag.core.output import PathLike, file_format, refuse_to_overwrite, whole_file
from causal_dag.errors import OptionError
from causal_dag.tables.options import ReadOptions

if TYPE_CHECKING:
    from causal_dag.campaigns.clicks.model import ClickModel
    from causal_dag.campaigns.clicks.result import Clicks, Scores


def clicks(
    log: Any,
    label: str | None = None,
    *,
    features: Names | None = None,
    crosses: Iterable[Names] | None = None,
    time: str | None = None,
    alpha: float | None = None,
    beta: float | None = None,
    l1: float | None = None,
    l2: float | None = None,
    bits: int | None = None,
    keep_negatives: float | None = None,
    by: Names | None = None,
    baseline: str | None = None,
    model: "ClickModel | PathLike | None" = None,
    save: PathLike | None = None,
    encoding: str | None = None,
    date_order: str | None = None,
) -> "Clicks":
    """Predict each row of ``log`` (a path or a frame) with FTRL-Proximal, and then learn from it.

    ``model`` is one to continue, which brings its settings and is itself left as it was.
    ``save`` is written only once the whole log has been read without fault, and may be ``model``'s file.
    """
    from causal_dag.campaigns.clicks.model import ClickModel
    from causal_dag.campaigns.clicks.validation import validate
    from causal_dag.tables.logs.stream import open_log

    ReadOptions.parse({"date_order": date_order})
    refuse_to_overwrite(save, *_paths(log))
    given: dict[str, Any] = {
        "label": None if label is None else str(label),
        "features": None if features is None else given_as.names(features),
        "crosses": None if crosses is None else given_as.crosses(crosses),
        "time": None if str(time).casefold() == "none" else str(time),
        "alpha": alpha,
        "beta": beta,
        "l1": l1,
        "l2": l2,
        "bits": bits,
        "keep_negatives": keep_negatives,
    }
    given = {name: value for name, value in given.items() if value is not None}
    if given.get("features") == ():
        raise OptionError("--features names no column.", "Leave it out to have them chosen.")
    if model is not None:
        learner = model.copy() if isinstance(model, ClickModel) else load_click_model(model)
        learner.settings.require_same(given)
    elif label is None:
        raise OptionError("No label is given.", "Name the column of 0s and 1s with --label.")
    else:
        learner = ClickModel.blank(Settings(**given))
    settings = learner.settings
    segments = given_as.names(by)
    wanted = [name for name in (settings.label, settings.time, baseline, *settings.inputs, *segments) if name]
    with open_log(log, wanted, encoding) as opened:
        result = validate(opened, learner, segments, baseline, date_order)
    if save is not None:
        result.model.save(save)
    return result


def load_click_model(path: PathLike) -> "ClickModel":
    """Open a model that `clicks` saved, to continue it or to ``predict`` with it."""
    from causal_dag.campaigns.clicks.model_file import read_model

    if not _paths(path):
        raise OptionError(
            f"Expected a click model or its path, but got a {type(path).__name__}.",
            "For a result of clicks, give its .model.",
        )
    return read_model(path)


def write_scores(log: PathLike, model: PathLike, output: PathLike, encoding: str | None) -> "Scores":
    """One prediction a line, in the order of the log."""
    import pyarrow as pa
    from pyarrow import csv

    from causal_dag.campaigns.clicks.result import Scores

    file_format(output, ["csv"])
    refuse_to_overwrite(output, log, model)
    rows = 0
    total = 0.0
    batches = load_click_model(model).predictions(log, encoding)
    with whole_file(output) as scratch, scratch.open("wb") as file:
        file.write(b"prediction\n")
        for chances in batches:
            csv.write_csv(pa.table({"prediction": chances}), file, csv.WriteOptions(include_header=False))
            rows = rows + len(chances)
            total = total + float(chances.sum())
    return Scores(rows, total / rows, os.fspath(output))


def _paths(*sources: Any) -> list[PathLike]:
    return [source for source in sources if isinstance(source, str | os.PathLike)]
