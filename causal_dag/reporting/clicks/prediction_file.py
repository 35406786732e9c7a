"""What the command says once it has written a model's predictions."""

from dataclasses import asdict
from typing import Any

from causal_dag.campaigns.clicks.result import PredictionFile
from causal_dag.core.words import counted, number
from causal_dag.reporting.render.report import Report


def report(result: PredictionFile) -> Report:
    mean = number(result.mean_prediction)
    return Report(f"Wrote {counted(result.n, 'prediction')} to '{result.file}'. Their mean is {mean}.")


def fields(result: PredictionFile) -> dict[str, Any]:
    return asdict(result)
