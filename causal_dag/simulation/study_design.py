"""A model's ``study`` section: what to run when the caller does not say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from causal_dag.core.options.level import DEFAULT_LEVEL
from causal_dag.graph.graph import Graph


@dataclass(frozen=True)
class StudyDesign:
    sizes: Sequence[int] = (52, 104, 156, 260, 520)
    replications: int = 1000
    seed: int = 1
    # By name: the options of `estimate`, or a function of a DataFrame. Empty: naive against recommended.
    estimators: Mapping[str, Any] = field(default_factory=dict)
    # Parameter values to cross.
    sweep: Mapping[str, Sequence[float]] = field(default_factory=dict)
    # The analyst's graph, where it is not the model's.
    assume: Graph | None = None
    # For errors: the line of each estimator in the model's file.
    lines: Mapping[str, int] = field(default_factory=dict)
    level: float = DEFAULT_LEVEL
