"""Data from a model."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from causal_dag.core.notes import Note
from causal_dag.core.options.keywords import public
from causal_dag.core.output import PathLike
from causal_dag.errors import OptionError
from causal_dag.simulation.model import Model
from causal_dag.simulation.options import SampleOptions

if TYPE_CHECKING:
    import pandas as pd

ModelSource = Model | PathLike


def as_model(source: ModelSource, parameters: Mapping[str, float] | None = None) -> Model:
    if isinstance(source, str | os.PathLike):
        from causal_dag.files.yaml.model import load_model

        source = load_model(source)
    if not isinstance(source, Model):
        raise OptionError(
            f"Expected a model or its path, but got a {type(source).__name__}.",
            "A model is a graph with equations: Model(equations, graph=graph).",
        )
    return source.with_parameters(parameters) if parameters else source


@public(positional=("n", "seed"))
def simulate(model: ModelSource, options: SampleOptions) -> "pd.DataFrame":
    """Simulate a table from a model, perhaps under interventions.

    Parameters
    ----------
    model : Model or path
        The model, or a model file.

    Returns
    -------
    pandas.DataFrame
        A column for each node, after any time and unit columns. The seed is in ``.attrs["seed"]``.

    Examples
    --------
    >>> import causal_dag as cd
    >>> data = cd.simulate("simulations/paid_search_simple.yaml", 3, seed=1, do="paid_search = 5")
    >>> data["paid_search"].tolist()
    [5.0, 5.0, 5.0]
    """
    from causal_dag.api.amounts import node_columns
    from causal_dag.files.dot.attributes import note

    changed = as_model(model, options.parameters).do(*options.do)
    table = changed.sample(options.n, options.seed, latent=options.latent)
    named = node_columns(changed.graph).amounts.values()
    if lacking := tuple(header for header in named if header not in table):
        note(str(Note("graphs.columns_not_simulated", columns=lacking)))
    return table
