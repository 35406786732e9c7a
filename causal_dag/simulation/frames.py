"""Simulated data as DataFrames that ``estimate`` reads unchanged."""

import secrets
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from causal_dag.errors import OptionError
from causal_dag.scm.expression import Call, Expression, Noise
from causal_dag.scm.vocabulary import COMPARISONS, DISCRETE
from causal_dag.simulation.model import Model, whole_number
from causal_dag.simulation.samples import Sample, measured_nodes, simulate_sample
from causal_dag.simulation.streams import Streams

# Up to here, copying the columns into one block costs less than having pandas look at each.
_FEW_ROWS = 10_000


def sample_frame(model: Model, n: int, seed: int | None, latent: bool) -> pd.DataFrame:
    n = whole_number(n, "The number of rows", 1)
    seed = secrets.randbelow(10**9) if seed is None else whole_number(seed, "The seed", 0)
    frame = to_frame(_lone_sample(model, n, seed, latent), 0, n)
    frame.attrs = {"seed": seed, "n": n}
    return frame


def counterfactual_frame(model: Model, changed: Model, rows: pd.DataFrame) -> pd.DataFrame:
    """The sample's seed gives back its noise, and the rows' index says which rows are meant."""
    attributes = rows.attrs if isinstance(rows, pd.DataFrame) else {}
    if "seed" in attributes and "n" in attributes:
        n = attributes["n"]
        seed = attributes["seed"]
        factual = _lone_sample(model, n, seed, latent=True)
        original = to_frame(factual, 0, n)
        shared = [column for column in rows.columns if column in original.columns]
        if (
            shared
            and rows.index.isin(original.index).all()
            and original.loc[rows.index, shared].equals(rows[shared])
        ):
            return to_frame(_lone_sample(changed, n, seed, True, factual.kept), 0, n).loc[rows.index, shared]
    raise OptionError(
        "These are not rows of this model's sample().", "Pass that frame, or some of its rows, unchanged."
    )


def _lone_sample(model: Model, n: int, seed: int, latent: bool, kept: Any = None) -> Sample:
    for change in model.interventions:
        if change.periods and change.periods.start >= n and not model.graph.selected:
            raise OptionError(f"The intervention '{change}' starts after the last period, {n - 1}.")
    nodes = list(model.schedule.expressions) if latent else measured_nodes(model)
    return simulate_sample(model, Streams(seed, block=1), n, nodes, kept)


def to_frame(sample: Sample, replication: int, n: int, nodes: Iterable[str] | None = None) -> pd.DataFrame:
    """The first ``n`` periods of one replication, by unit and then by period."""
    model = sample.model
    graph = model.graph
    schedule = model.schedule
    columns: dict[str, Any] = {}
    lone = nodes is None and not model.is_series
    given_away = set()
    if model.is_series:
        periods = np.tile(np.arange(n) if sample.kept is None else sample.kept[replication, :n], model.units)
        dates = schedule.clock.dates(periods)
        columns[schedule.clock.column] = periods if dates is None else dates.astype("datetime64[s]")
    if graph.unit is not None:
        columns[graph.details(graph.unit).column or graph.unit] = np.repeat(sample.unit_labels, n)
    for node in sample.columns if nodes is None else nodes:
        if node == graph.unit:
            continue
        column: Any = sample.columns[node][replication, :, :n].ravel()
        # A lone sample is used once, so its arrays can be given away, but each to one column only.
        if not (lone and column.flags.writeable) or id(column.base) in given_away:
            column = column.copy()
        given_away.add(id(column.base))
        if node in model.labels:
            column = pd.Categorical.from_codes(column.astype(np.int64), pd.Index(model.labels[node]))
        elif _is_count(schedule.expressions[node]) and not (column % 1).any() and abs(column).max() < 2**62:
            column = column.astype(np.int64)
        columns[graph.details(node).column or node] = column
    if n <= _FEW_ROWS and columns and all(each.dtype.kind == "f" for each in columns.values()):
        block = np.array(list(columns.values()))
        return pd.DataFrame(block.T, columns=_header(tuple(columns)).copy(), copy=False)
    return pd.DataFrame(columns, copy=False)


@lru_cache(maxsize=16)
def _header(names: tuple[str, ...]) -> "pd.Index[str]":
    return pd.Index(names)


def _is_count(expression: Expression) -> bool:
    if isinstance(expression, Noise):
        return expression.distribution in DISCRETE
    return isinstance(expression, Call) and expression.function in COMPARISONS
