"""Formulas of a model's parameters alone."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from causal_dag.errors import ModelError
from causal_dag.scm.expression import Call, Number, parts
from causal_dag.scm.parsing import Namespace, Parser
from causal_dag.scm.source_text import SourceText
from causal_dag.simulation.evaluation import evaluate


def constant(name: str, text: str, parameters: Mapping[str, float]) -> float:
    """``name`` is what errors call the formula."""
    source = SourceText(name, text)
    expression = Parser(source, Namespace((), parameters, {})).read(source.tree(parameters))
    if not all(isinstance(part, Number | Call) for part in parts(expression)):
        raise ModelError(f"'{text}' changes from row to row.", "Use only numbers and parameters.")
    no_scope: Any = None
    with np.errstate(all="ignore"):
        value = float(evaluate(expression, name, no_scope, 0, 1))
    if not math.isfinite(value):
        raise ModelError(f"'{text}' is no finite number.")
    return value
