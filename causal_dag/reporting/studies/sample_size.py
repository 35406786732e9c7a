"""A sample size in words."""

from typing import Any

from causal_dag.core.notes import in_words
from causal_dag.reporting.render.json_values import attributes
from causal_dag.studies.sample_size import SampleSize


def explanation(size: SampleSize) -> str:
    clauses = ["extrapolated beyond the sizes studied"] if size.extrapolated else []
    return "; ".join([*clauses, *in_words(size.coded_remarks)])


def fields(size: SampleSize) -> dict[str, Any]:
    return attributes(size, "estimator", "goal", "n", "extrapolated", "explanation", "sweep")


def as_text(size: SampleSize) -> str:
    return f"SampleSize({', '.join(f'{name}={value!r}' for name, value in fields(size).items())})"
