"""Simulation studies."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from causal_dag.api.simulation import ModelSource, as_model
from causal_dag.api.sources import as_graph
from causal_dag.core.notes import Note
from causal_dag.core.options.keywords import public
from causal_dag.core.options.kinds import as_list
from causal_dag.core.output import PathLike
from causal_dag.core.spelling import flag
from causal_dag.errors import OptionError
from causal_dag.simulation.study_design import StudyDesign
from causal_dag.simulation.target import PopulationOptions
from causal_dag.studies.options import RunOptions, StudyOptions, SummaryOptions

if TYPE_CHECKING:
    from causal_dag.simulation.streams import Array
    from causal_dag.studies.running import DrawTable, Listener
    from causal_dag.studies.setup import Setup
    from causal_dag.studies.study import Study


@public(positional=("sizes", "replications", "seed"))
def run_study(
    model: ModelSource,
    options: StudyOptions,
    question: PopulationOptions,
    running: RunOptions,
    summary: SummaryOptions,
    *,
    estimators: Mapping[str, Any] | Iterable[Any] | None = None,
    version: str | int | None = None,
    progress: bool = True,
) -> "Study":
    """Simulate data of each size many times, and score each estimator against its true effect.

    What is left out comes from the model's ``study`` section.

    Parameters
    ----------
    model : Model or path
        The model that makes the data, or its file.
    estimators : mapping or iterable, optional
        By name: the options of `estimate`, a method's name, or a function of a DataFrame. A function
        returns a number, ``(value, std_error)``, ``(value, low, high)`` or the result of `estimate`.
        Beside its options, or beside ``"function"``, the key ``"truth"`` says what to score it against: a
        number, an expression of the parameters, or a function of the model.
    version : str or int, optional
        With `out`: your own mark for the study's Python functions and learners, in place of a digest of
        their source. A folder resumes only with the same one, so change it whenever they change.
    progress : bool, default True
        Whether to show a progress bar in a terminal.

    Returns
    -------
    Study
        Each estimator's bias, spread, coverage and power, at each size.

    Examples
    --------
    >>> import causal_dag as cd
    >>> study = cd.run_study("simulations/paid_search_simple.yaml", sizes=2000, replications=200)
    >>> naive, adjusted = study.summary.coverage
    >>> naive < 0.8 < 0.9 < adjusted
    True
    """
    from causal_dag.studies.performance import find_truths
    from causal_dag.studies.running import empty_table
    from causal_dag.studies.setup import set_up
    from causal_dag.studies.study import Study

    loaded = as_model(model, options.parameters)
    design = _design(loaded.study, options, estimators)
    level = options.level or design.level
    summary.require_power_above_size(level)
    setup = set_up(loaded, design, question, level, options.draws)
    if running.out is None:
        truths = find_truths(setup)
        return Study(setup, truths, _run(setup, empty_table(setup), running, progress), summary)

    from causal_dag.studies.storage import record
    from causal_dag.studies.storage.folder import Folder

    folder = Folder(running.out)
    definition = record.definition(loaded, design.assume, setup, None if version is None else str(version))
    with folder.resumed(definition, setup) as (truths, table), folder.keeping() as keep:
        if names := record.unverifiable(definition):
            setup = replace(setup, notes=(*setup.notes, Note("studies.not_resumable", names=tuple(names))))
        figures = _run(setup, table, running, progress, keep)
    return Study(setup, truths, figures, summary)


study = run_study


@public()
def load_study(folder: PathLike, summary: SummaryOptions) -> "Study":
    """Open a stored study. It needs neither the model's file nor its Python functions.

    Parameters
    ----------
    folder : path
        What was given to `run_study` as ``out``.

    Returns
    -------
    Study
        If it is unfinished, the replications that all its cells have.

    Examples
    --------
    >>> import tempfile
    >>> import causal_dag as cd
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     made = cd.run_study("simulations/paid_search_simple.yaml", 52, 100, out=folder)
    ...     opened = cd.load_study(folder)
    >>> opened.draws.equals(made.draws)
    True
    """
    from causal_dag.studies.storage.folder import Folder
    from causal_dag.studies.study import Study

    setup, truths, figures = Folder(folder).load()
    summary.require_power_above_size(setup.level)
    return Study(setup, truths, figures, summary)


def _run(
    setup: "Setup", table: "DrawTable", running: RunOptions, progress: bool, *listeners: "Listener"
) -> "Array":
    from causal_dag.reporting.studies.progress import progress_bar
    from causal_dag.studies.running import run_tasks

    if not progress:
        return run_tasks(setup, table, running, listeners)
    with progress_bar(table) as advance:
        return run_tasks(setup, table, running, [*listeners, advance])


def _design(written: StudyDesign, options: StudyOptions, estimators: Any) -> StudyDesign:
    """The model's own design, with what the caller states in its place."""
    stated: dict[str, Any] = {
        # A parameter that the caller fixes is no longer swept.
        "sweep": {
            name: values for name, values in written.sweep.items() if name not in (options.parameters or {})
        }
    }
    given = options.changed()
    stated |= {key: given[key] for key in ("sizes", "replications", "seed", "sweep") if key in given}
    if options.assume is not None:
        stated["assume"] = as_graph(options.assume)
    if compared := _compared(options):
        if estimators is not None:
            raise OptionError(
                f"{flag('method')} and {flag('adjust')} replace {flag('estimators')}.",
                "Put them in its options.",
            )
        estimators = compared
    if estimators is not None:
        stated |= {"estimators": _by_name(estimators), "lines": {}}
    return replace(written, **stated)


def _compared(options: StudyOptions) -> dict[str, Any]:
    from causal_dag.studies.estimator_options import NAIVE, RECOMMENDED

    adjust = options.adjust
    if methods := " ".join(options.method).replace(",", " ").split():
        return {"naive": NAIVE} | {name: {"method": name, "adjust": adjust} for name in methods}
    return {} if adjust is None else {"naive": NAIVE, "recommended": RECOMMENDED, "yours": {"adjust": adjust}}


def _by_name(estimators: Any) -> Mapping[str, Any]:
    """Methods and functions that come without names go by their own."""
    if isinstance(estimators, Mapping):
        return estimators
    listed = as_list(estimators)
    named = {str(getattr(each, "__name__", each)): each for each in listed}
    if len(named) < len(listed):
        raise OptionError("Two estimators have the same name.", "Give a mapping from names to estimators.")
    return named
