"""From a graph with channels and a table to a fitted model."""

import os
from functools import partial
from typing import TYPE_CHECKING

from causal_dag.api.sources import GraphSource, as_graph
from causal_dag.core.options.declaration import declared
from causal_dag.core.options.keywords import public
from causal_dag.errors import GraphError, located
from causal_dag.media.options import FitOptions
from causal_dag.reporting.render.progress import with_progress
from causal_dag.tables.options import ArmOptions, ReadOptions

if TYPE_CHECKING:
    from causal_dag.media.result import Fit


@public(without=declared(ArmOptions))
def fit(graph: GraphSource, data: object, options: FitOptions, reading: ReadOptions) -> "Fit":
    """Fit a graph's equations to a table, and give each channel's return.

    Parameters
    ----------
    graph : Graph, Model or path
        A causal graph with ``channels`` and an ``outcome``, or its file.
    data : DataFrame or path
        A row for each period, or for each unit and period.

    Returns
    -------
    Fit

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
    if not loaded.channels or loaded.outcome is None:
        raise GraphError(
            "A fit needs the graph's channels and its outcome.",
            "List the treatments that cost money under 'channels', and name the 'outcome'.",
        )
    needed = {loaded.outcome, *loaded.channels}
    table = read_media_table(loaded, data, reading, needed, optional=measured_causes(loaded) - needed)
    with located(data if isinstance(data, str | os.PathLike) else None):
        return fit_media(loaded, table, options, partial(with_progress, description="Sampling"))
