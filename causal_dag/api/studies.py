"""Simulation studies."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from causal_dag.api.simulation import ModelSource, as_model
from causal_dag.api.sources import GraphSource, as_graph
from causal_dag.core.output import PathLike
from causal_dag.errors import OptionError
from causal_dag.graph.graph import Names
from causal_dag.studies.running import run_tasks
from causal_dag.studies.sample_size import require_goals
from causal_dag.studies.scores import find_truths
from causal_dag.studies.setup import set_up
from causal_dag.studies.study import Study
from causal_dag.studies.study_estimators import NAIVE


def run_study(
    model: ModelSource,
    sizes: int | Iterable[int] | None = None,
    replications: int | None = None,
    seed: int | None = None,
    *,
    estimators: Mapping[str, Any] | Iterable[Any] | None = None,
    method: str | Iterable[str] = (),
    adjust: Names | None = None,
    sweep: Mapping[str, Iterable[float]] | None = None,
    assume: GraphSource | None = None,
    parameters: Mapping[str, float] | None = None,
    treatment: Names | None = None,
    outcome: str | None = None,
    effect: str | None = None,
    horizon: int | None = None,
    width: float | None = None,
    power: float | None = None,
    all_measures: bool = False,
    workers: int | None = None,
    scheduler: Any = None,
    out: PathLike | None = None,
    progress: bool = True,
) -> Study:
    """Simulate data of each size many times, and score each estimator against its true effect.

    What is left out comes from the model's ``study`` section. ``estimators`` maps names to the options of
    ``estimate``, to a method's name, or to a function of a DataFrame. In their place, ``method`` and
    ``adjust`` compare methods, or your own controls, with naive. ``width`` and ``power`` ask for the sample
    size that gives them. ``scheduler`` is a dask.distributed address or Client. ``out`` is a folder that
    keeps the draws: the same call resumes from it, and `load_study` opens it.
    """
    loaded = as_model(model, parameters)
    require_goals(width, power)
    design = loaded.study
    # A parameter that the caller fixes is no longer swept.
    design = replace(design, sweep={k: v for k, v in design.sweep.items() if k not in (parameters or {})})
    stated: dict[str, Any] = {"sizes": sizes, "replications": replications, "seed": seed, "sweep": sweep}
    if isinstance(sweep, Mapping) and (both := sorted(sweep.keys() & (parameters or {}).keys())):
        raise OptionError(f"'{both[0]}' is both set and swept.", "Do one or the other.")
    if compared := _compared(method, adjust):
        if estimators is not None:
            raise OptionError("'method' and 'adjust' replace 'estimators'.", "Put them in its options.")
        estimators = compared
    if estimators is not None:
        stated |= {"estimators": _by_name(estimators), "lines": {}}
    if assume is not None:
        stated["assume"] = as_graph(assume)
    question = {"treatment": treatment, "outcome": outcome, "effect": effect, "horizon": horizon}
    design = replace(design, **_given(stated))
    setup = set_up(loaded, design, _given(question))
    if out is None:
        truths = find_truths(setup)
        figures = run_tasks(setup, workers, progress, scheduler)
    else:
        from causal_dag.studies.folder import Folder
        from causal_dag.studies.record import definition

        folder = Folder(out)
        truths, so_far = folder.resume(definition(loaded, design.assume, setup), setup)
        with folder.keeping() as keep:
            figures = run_tasks(setup, workers, progress, scheduler, so_far, keep)
    return Study(setup, truths, figures, width, power, all_measures)


study = run_study


def load_study(
    folder: PathLike, *, width: float | None = None, power: float | None = None, all_measures: bool = False
) -> Study:
    """Open a study that ``out=`` stored. It needs neither the model's file nor its Python functions."""
    from causal_dag.studies.folder import Folder

    require_goals(width, power)
    return Study(*Folder(folder).load(), width, power, all_measures)


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def _compared(method: str | Iterable[str], adjust: Names | None) -> dict[str, Any]:
    written = method if isinstance(method, str) else ",".join(method)
    if named := written.replace(",", " ").split():
        return {"naive": NAIVE} | {name: {"method": name, "adjust": adjust} for name in named}
    return {} if adjust is None else {"naive": NAIVE, "recommended": {}, "yours": {"adjust": adjust}}


def _by_name(estimators: Any) -> Mapping[str, Any]:
    """Methods and functions that come without names go by their own."""
    if isinstance(estimators, Mapping):
        return estimators
    listed = (
        list(estimators)
        if isinstance(estimators, Iterable) and not isinstance(estimators, str)
        else [estimators]
    )
    named = {str(getattr(each, "__name__", each)): each for each in listed}
    if len(named) < len(listed):
        raise OptionError("Two estimators have the same name.", "Give a mapping from names to estimators.")
    return named
