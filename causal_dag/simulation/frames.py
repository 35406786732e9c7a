"""Simulated data as DataFrames that ``estimate`` reads unchanged."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from causal_dag.errors import OptionError
from causal_dag.graph.graph import Graph
from causal_dag.scm.expression import Call, Cluster, Expression, Noise
from causal_dag.scm.vocabulary import COMPARISONS, DISCRETE, ROUNDINGS
from causal_dag.simulation.arguments import whole_number
from causal_dag.simulation.cluster_layout import cluster_layout
from causal_dag.simulation.options import new_seed
from causal_dag.simulation.samples import Sample, measured_nodes, simulate_sample
from causal_dag.simulation.streams import Streams
from causal_dag.simulation.structural_model import StructuralModel

# A judgement: up to here, copying the columns into one block costs less than having pandas look at each.
_FEW_ROWS = 10_000


def sample_frame(model: StructuralModel, n: int, seed: int | None, latent: bool) -> pd.DataFrame:
    n = whole_number(n, "The number of rows", 1)
    seed = new_seed() if seed is None else whole_number(seed, "The seed", 0)
    frame = to_frame(_single_sample(model, n, seed, latent), 0, n)
    frame.attrs = {"seed": seed, "n": n}
    return frame


def counterfactual_frame(
    model: StructuralModel, changed: StructuralModel, rows: pd.DataFrame
) -> pd.DataFrame:
    """The sample's seed gives back its noise, and the rows' index says which rows are meant."""
    refusal = OptionError(
        "These are not rows of this model's sample().", "Pass that frame, or some of its rows, unchanged."
    )
    if not isinstance(rows, pd.DataFrame) or not {"n", "seed"} <= rows.attrs.keys():
        raise refusal
    n = rows.attrs["n"]
    seed = rows.attrs["seed"]
    factual = _single_sample(model, n, seed, latent=True)
    original = to_frame(factual, 0, n)
    shared = [column for column in rows.columns if column in original.columns]
    if not shared or not rows.index.isin(original.index).all():
        raise refusal
    if not original.loc[rows.index, shared].equals(rows[shared]):
        raise refusal
    counterfactual = _single_sample(changed, n, seed, latent=True, kept=factual.kept)
    return to_frame(counterfactual, 0, n).loc[rows.index, shared]


def _single_sample(model: StructuralModel, n: int, seed: int, latent: bool, kept: Any = None) -> Sample:
    for change in model.interventions:
        if change.periods and change.periods.start >= n and not model.graph.selected:
            raise OptionError(f"The intervention '{change}' starts after the last period, {n - 1}.")
    nodes = list(model.schedule.expressions) if latent else measured_nodes(model)
    return simulate_sample(model, Streams(seed, block=1), n, nodes, kept)


def to_frame(sample: Sample, replication: int, n: int, nodes: Iterable[str] | None = None) -> pd.DataFrame:
    """The first ``n`` periods of one replication, by unit and then by period."""
    model = sample.model
    columns = _axis_columns(sample, replication, n)
    # A whole sample of independent rows is used once, so each of its arrays can be given to one column.
    may_share = nodes is None and not model.is_series
    shared = set()
    for node in sample.columns if nodes is None else nodes:
        if node == model.graph.unit:
            continue
        values = sample.columns[node][replication, :, :n].ravel()
        if not (may_share and values.flags.writeable) or id(values.base) in shared:
            values = values.copy()
        shared.add(id(values.base))
        first, *others = simulated_headers(model.graph, node)
        columns[first] = _typed(model, node, values)
        columns |= {header: columns[first].copy() for header in others}
    if n <= _FEW_ROWS and columns and all(each.dtype.kind == "f" for each in columns.values()):
        block = np.array(list(columns.values()))
        return pd.DataFrame(block.T, columns=_header(tuple(columns)).copy(), copy=False)
    return pd.DataFrame(columns, copy=False)


def simulated_headers(graph: Graph, node: str) -> list[str]:
    """A node has one equation, so all its columns are alike. A pattern gives one, with 1 for a wildcard."""
    details = graph.details(node)
    return [re.sub(r"[*?]", "1", text) for text in details.patterns] or [details.column or node]


def _axis_columns(sample: Sample, replication: int, n: int) -> dict[str, Any]:
    """The time and the unit of each row, where the model has them."""
    model = sample.model
    columns: dict[str, Any] = {}
    if model.is_series:
        clock = model.schedule.clock
        periods = np.tile(np.arange(n) if sample.kept is None else sample.kept[replication, :n], model.units)
        dates = clock.dates(periods)
        columns[clock.column] = periods if dates is None else dates.astype("datetime64[s]")
    for level in model.clusters:
        columns[model.graph.details(level).column or level] = cluster_layout(model.untouched, n)[level] + 1
    if model.is_panel and (unit := model.graph.unit):
        columns[model.graph.details(unit).column or unit] = np.repeat(sample.unit_labels, n)
    return columns


def _typed(model: StructuralModel, node: str, values: Any) -> Any:
    """Labels as categories, and counts as integers unless an intervention has made them fractions."""
    if node in model.labels:
        return pd.Categorical.from_codes(
            np.nan_to_num(values, nan=-1).astype(np.int64), pd.Index(model.labels[node])
        )
    if _is_count(model.schedule.expressions[node]) and not (values % 1).any() and abs(values).max() < 2**62:
        return values.astype(np.int64)
    return values


@lru_cache(maxsize=16)
def _header(names: tuple[str, ...]) -> "pd.Index[str]":
    return pd.Index(names)


def _is_count(expression: Expression) -> bool:
    if isinstance(expression, Noise):
        return expression.distribution in DISCRETE
    if isinstance(expression, Call) and expression.function == "per":
        return _is_count(expression.arguments[1])
    if isinstance(expression, Call):
        return expression.function in COMPARISONS | ROUNDINGS
    return isinstance(expression, Cluster)
