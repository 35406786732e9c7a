"""Data from a model."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from causal_dag.core.output import PathLike
from causal_dag.errors import OptionError
from causal_dag.scm.interventions import Change
from causal_dag.simulation.model import Model

if TYPE_CHECKING:
    import pandas as pd

ModelSource = Model | PathLike


def as_model(source: ModelSource, parameters: Mapping[str, float] | None = None) -> Model:
    if isinstance(source, str | os.PathLike):
        from causal_dag.files.model_file import load_model

        source = load_model(source)
    if not isinstance(source, Model):
        raise OptionError(
            f"Expected a model or its path, but got a {type(source).__name__}.",
            "A model is a graph with equations: Model(equations, graph=graph).",
        )
    return source.with_parameters(parameters) if parameters else source


def simulate(
    model: ModelSource,
    n: int = 156,
    seed: int | None = None,
    *,
    do: Change | Iterable[Change] = (),
    parameters: Mapping[str, float] | None = None,
    latent: bool = False,
) -> "pd.DataFrame":
    """``n`` rows, or ``n`` periods of each unit. ``do`` holds interventions such as ``x=1`` or ``x*=1.1``."""
    changes = [do] if isinstance(do, str | Mapping) else list(do)
    return as_model(model, parameters).do(*changes).sample(n, seed, latent=latent)
