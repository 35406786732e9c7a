"""Normal theory at a confidence level."""

from statistics import NormalDist

from causal_dag.core.options.level import DEFAULT_LEVEL

NORMAL = NormalDist()


def critical_value(level: float = DEFAULT_LEVEL) -> float:
    """Half the width of an interval, in standard errors. Decisions are made at the default level."""
    return NORMAL.inv_cdf((1 + level) / 2)


def equivalent_coverage(coverage: float, level: float) -> float:
    """Carry a threshold on the coverage of 95% intervals to another level.

    Intervals that are too narrow by one factor have both coverages.
    """
    narrowing = critical_value(coverage) / critical_value(DEFAULT_LEVEL)
    return round(2 * NORMAL.cdf(narrowing * critical_value(level)) - 1, 12)
