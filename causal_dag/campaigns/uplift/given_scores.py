"""A user's own scores, as one more node of the graph and one more column of the data."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from causal_dag.core.spelling import flag
from causal_dag.errors import OptionError
from causal_dag.graph.graph import Graph
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.headers import header_key

UNNAMED_SCORES = "your scores"  # The node of scores that come as numbers, and not as a column.


def score_node(graph: Graph, rank_by: object) -> str:
    """The node that a column is, or else a name for a new one."""
    name = rank_by if isinstance(rank_by, str) else UNNAMED_SCORES
    if name in graph.nodes:
        return name
    spellings = {
        header_key(text): node for node in graph.nodes for text in (graph.details(node).column or node, node)
    }
    return spellings.get(header_key(name), name)


def with_scores(arms: Mapping[str, Dataset], given: Any, source: Any) -> dict[str, Dataset]:
    """``given`` has a number for each row of the frame ``source``, from which the arms were read."""
    if isinstance(given, pd.Series) and isinstance(source, pd.DataFrame):
        given = _aligned(given, source.index)
    try:
        scores = np.asarray(given, float)
    except (TypeError, ValueError):
        raise OptionError(f"{flag('rank_by')} must be the name of a column, or numbers.") from None
    if not hasattr(source, "columns"):
        raise OptionError(
            "Scores that are given as numbers need the table as a frame.", "Or name a column of the file."
        )
    if scores.shape != (len(source),) or not np.isfinite(scores).all():
        raise OptionError(
            f"{flag('rank_by')} needs one finite number for each of the table's {len(source):,} rows."
        )
    scored = {}
    for arm, data in arms.items():
        own = scores if data.source_rows is None else scores[data.source_rows]
        scored[arm] = replace(data, columns={**data.columns, UNNAMED_SCORES: own[None]})
    return scored


def _aligned(scores: "pd.Series[Any]", index: "pd.Index[Any]") -> "pd.Series[Any]":
    if scores.index.equals(index):
        return scores
    if not (scores.index.is_unique and index.isin(scores.index).all()):
        raise OptionError(
            f"The index of {flag('rank_by')} is not the table's.", "Give an array, in the order of the rows."
        )
    return scores.reindex(index)
