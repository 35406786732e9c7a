"""A study's measures as text, with the same digits in its findings as in its tables."""

import math

from causal_dag.core.words import number
from causal_dag.studies.study import Study

_SHARES = ("coverage", "power")
_MOST_DECIMALS = 8


def shared_decimals(study: Study) -> int:
    """One number of decimals, enough for two digits of the least SD, keeps the columns comparable."""
    rows = [row for each in study.performances for row in each.rows]
    sds = [row["sd"] for row in rows if row["sd"] > 1e-9 * abs(row["truth"])]
    if not sds:
        return 4
    # One more where the replications are so many that a Monte Carlo error would round to nothing.
    least = min(min(sds) / 10, 2 * min(sds) / math.sqrt(study.setup.replications))
    return max(-math.floor(math.log10(least)), 0)


def measure_text(name: str, value: float, decimals: int) -> str:
    if math.isnan(value):
        return "n/a"
    if name in _SHARES:
        return f"{value:.1%}"
    return f"{value:z,.{decimals}f}" if decimals <= _MOST_DECIMALS else number(value)
