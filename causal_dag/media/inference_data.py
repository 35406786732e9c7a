"""A fit's draws, for ArviZ."""

from dataclasses import fields
from typing import Any

import numpy as np

from causal_dag.errors import import_extra
from causal_dag.fitting.sampler import CHAINS
from causal_dag.media.record import FitRecord
from causal_dag.numerics.arrays import Floats


def inference_data(record: FitRecord) -> Any:
    arviz = import_extra("arviz")
    posterior: dict[str, Floats] = {}
    dims: dict[str, list[str]] = {}

    def add(name: str, draws: Floats, *axes: str) -> None:
        posterior[name] = draws.reshape(-1, CHAINS, *draws.shape[1:]).swapaxes(0, 1).copy()
        dims[name] = list(axes)

    identified = {channel: each for channel, each in record.return_draws.items() if each.is_identified}
    units = list(record.model.table.dataset.unit_labels) or ["all"]
    coords: dict[str, list[Any]] = {"channel": list(identified), "unit": units}
    for kind in ("average", "marginal", "direct"):
        add(
            f"{kind}_roas",
            np.stack([getattr(each, kind).ravel() for each in identified.values()], 1),
            "channel",
        )
    for equation in record.model.equations:
        draws = equation.draws
        # A slash would make a group of a name.
        prefix = "" if equation is record.model.equations[-1] else f"{equation.specification.outcome}_"
        prefix = prefix.replace("/", "_")
        curve = f"{prefix}curve"
        coords[curve] = [each.node for each in equation.form.responses]
        for name in ("power", "df"):
            add(prefix + name, getattr(draws, name))
        coords[f"{prefix}lag"] = list(range(1, draws.rho.shape[1] + 1))
        add(f"{prefix}rho", draws.rho, f"{prefix}lag")
        add(f"{prefix}innovation_scale", draws.innovation_scale, "unit")
        if coords[curve]:
            add(f"{prefix}effect", draws.effects, curve, "unit")
            coords["modifier"] = ["level", "trend", "sine", "cosine"][: draws.variation.shape[-1]]
            add(f"{prefix}variation", draws.variation, curve, "modifier")
            for each in fields(draws.shapes):
                add(prefix + each.name, getattr(draws.shapes, each.name), curve)
    if arviz.__version__.startswith("0."):
        return arviz.from_dict(posterior=posterior, coords=coords, dims=dims)
    return arviz.from_dict({"posterior": posterior}, coords=coords, dims=dims)
