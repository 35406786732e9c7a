"""The pieces that `auto` builds its mixed model from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from causal_dag.estimators.design import Design
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import CONSTANT, Floats, Integers, reciprocal
from causal_dag.numerics.matrix import Feature
from causal_dag.numerics.mixed_model import FREE, MixedModel
from causal_dag.tables.dataset import Dataset

# Columns for a span of rows, as they were so many periods earlier.
Lagged = Callable[[slice, int], Floats]


@dataclass(frozen=True)
class Shrunk:
    """Columns that are scaled so that a coefficient of about one is plausible.

    Those with the same entry in ``groups`` share one variance.
    """

    names: Sequence[str]
    values: Lagged
    groups: Sequence[int]
    is_filtered: bool = True  # Whether it is quasi-differenced with the outcome.


def unit_of(design: Design) -> Integers:
    """Each row's unit. A table with none is one unit, whose codes take no memory."""
    return np.broadcast_to(np.int64(0), design.rows) if design.axes.unit is None else design.axes.unit


def mixed_model(
    design: Design,
    table: Dataset,
    free: Sequence[Feature],
    weights: Floats | None,
    rho: Floats | None = None,
    shared: Sequence[Shrunk] = (),
    own: Sequence[Shrunk] = (),
) -> MixedModel:
    """Of the design's outcome, less ``rho`` times last period's. Every unit has a level of its own."""

    def features(parts: Sequence[Shrunk]) -> list[Feature]:
        return [filtered(each.names, each.values, rho if each.is_filtered else None) for each in parts]

    name = design.outcome.name
    outcome = filtered([name], lambda span, lag: design.values(table, Term(name, lag), span)[:, None], rho)
    level = Feature(["const"], lambda span: np.ones(1))
    return MixedModel(
        shared=design.stack(table, [*free, *features(shared), outcome]),
        shared_groups=_groups(sum(len(each.names) for each in free), shared),
        own=design.stack(table, [level, *features(own)]),
        own_groups=_groups(1, own),
        unit=unit_of(design),
        weights=weights,
    )


def filtered(names: Sequence[str], values: Lagged, rho: Floats | None) -> Feature:
    """The columns less ``rho`` times last period's."""
    if rho is None:
        return Feature(names, lambda span: values(span, 0))
    return Feature(names, lambda span: values(span, 0) - rho[:, None, None] * values(span, 1))


def standardised(design: Design, table: Dataset, term: Term, deviation: Floats | float = 1.0) -> Lagged:
    """A control's columns, with a mean of zero and this standard deviation."""
    features = [design.feature(table, Term(term.name, term.lag + lag)) for lag in (0, 1)]
    whole = features[0].values(slice(0, design.rows))
    centre = whole.mean(axis=-1, keepdims=True)
    spread = whole.std(axis=-1, keepdims=True)
    factor = deviation * reciprocal(spread, spread > CONSTANT * np.abs(centre))
    return lambda span, lag: (features[lag].values(span) - centre) * factor


def _groups(free: int, parts: Sequence[Shrunk]) -> Integers:
    groups = [FREE] * free
    for part in parts:
        first = max(groups, default=FREE) + 1
        groups += [first + group for group in part.groups]
    return np.array(groups, np.int64)
