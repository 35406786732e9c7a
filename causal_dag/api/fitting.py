"""From a graph and a table to a fitted model, and back from its file."""

import os
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from causal_dag.api.sources import GraphSource, as_graph
from causal_dag.core.options.declaration import declared
from causal_dag.core.options.keywords import public
from causal_dag.core.options.kinds import File
from causal_dag.core.options.level import LevelOption
from causal_dag.core.output import PathLike
from causal_dag.core.spelling import flag
from causal_dag.errors import GraphError, OptionError, located
from causal_dag.media.options import FitOptions
from causal_dag.reporting.render.progress import with_progress
from causal_dag.tables.options import ArmOptions, ReadOptions

if TYPE_CHECKING:
    from causal_dag.estimators.sequential.result import GraphFit
    from causal_dag.fitting.sampler import Progress
    from causal_dag.media.record import FitRecord
    from causal_dag.media.result import Fit


@public(without=declared(ArmOptions))
def fit(graph: GraphSource, data: object, options: FitOptions, reading: ReadOptions) -> "Fit | GraphFit":
    """Fit a graph's equations to a table, and give each channel's return or any intervention's effect.

    Parameters
    ----------
    graph : Graph, Model or path
        A causal graph with an ``outcome``, or its file.
    data : DataFrame or path
        A row for each period, or for each unit and period. With no channels, a row for each person.

    Returns
    -------
    Fit
        Or, where the graph has no ``channels``, a `GraphFit`, whose ``effect`` is by the g-formula.

    Examples
    --------
    >>> import causal_dag as cd
    >>> model = cd.load_model("docs/examples/media_model.yaml")
    >>> fitted = cd.fit(model, model.sample(104, seed=1), draws=200)
    >>> fitted.roas["tv"].status
    'identified'
    >>> fitted.roas["tv"].indirect.value > 0
    True
    """
    from causal_dag.api.media_table import read_media_table
    from causal_dag.fitting.structure import measured_causes
    from causal_dag.media.analysis import fit_media

    loaded = as_graph(graph)
    if loaded.outcome is not None and not (loaded.channels or loaded.max_lag or loaded.curved_nodes):
        from causal_dag.api.graph_fit import fit_graph

        if options.holdout is not None:
            raise OptionError(f"{flag('holdout')} is for a graph with channels.", "Leave it out.")
        return fit_graph(loaded, data, reading, options.level)
    if not loaded.channels or loaded.outcome is None:
        raise GraphError(
            "A fit needs the graph's channels and its outcome.",
            "List the treatments that cost money under 'channels', and name the 'outcome'. For other "
            "treatments in a graph with lags or curves, use 'estimate'.",
        )
    needed = {loaded.outcome, *loaded.channels}
    table = read_media_table(loaded, data, reading, needed, optional=measured_causes(loaded) - needed)
    with located(data if isinstance(data, str | os.PathLike) else None):
        return _as_result(fit_media(loaded, table, options, _progress))


def load_fit(path: PathLike, *, level: float | None = None) -> "Fit":
    """Open a saved fit, which gives the same answers as before.

    Parameters
    ----------
    path : str or path
        A file that ``save`` or the command wrote.
    level : float, optional
        That of the intervals. By default, the one that it was fitted with.

    Returns
    -------
    Fit

    Examples
    --------
    >>> import causal_dag as cd
    >>> from tempfile import TemporaryDirectory
    >>> model = cd.load_model("docs/examples/media_model.yaml")
    >>> fitted = cd.fit(model, model.sample(52, seed=1), draws=100)
    >>> with TemporaryDirectory() as folder:
    ...     fitted.save(f"{folder}/q3.fit")
    ...     cd.load_fit(f"{folder}/q3.fit").roas == fitted.roas
    True
    """
    from causal_dag.media.fit_file import read_fit

    record = read_fit(File().parse("path", path))
    if level is not None:
        record = replace(record, level=LevelOption.parse({"level": level}).level)
    return _as_result(record)


def _as_result(record: "FitRecord") -> "Fit":
    from causal_dag.api.media_table import read_rows_to_predict
    from causal_dag.media.result import Fit

    return Fit(**vars(record), read_rows=partial(read_rows_to_predict, record.graph))


def _progress(equations: int) -> "Progress":
    """A bar for each equation in turn."""
    titles = (f"Sampling, {number} of {equations}" for number in range(1, equations + 1))
    return lambda steps: with_progress(steps, next(titles) if equations > 1 else "Sampling")
