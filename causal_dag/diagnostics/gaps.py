"""Whether a gap between two estimates is more than noise."""

from scipy.special import ndtri, stdtr, stdtridf

from causal_dag.core.options.level import DEFAULT_LEVEL

NORMAL_QUANTILE = float(ndtri((1 + DEFAULT_LEVEL) / 2))
_ENDLESS = 1e6


def gap_p_value(gap: float, std_error: float, margin: float) -> float:
    """Two-sided, on the t distribution that makes ``margin`` half of a 95% interval."""
    if not (gap > 0 and std_error > 0 and margin > 0):
        return 1.0
    quantile = margin / std_error
    df = float(stdtridf((1 + DEFAULT_LEVEL) / 2, quantile)) if quantile > NORMAL_QUANTILE + 1e-5 else _ENDLESS
    return float(2 * stdtr(df, -gap / std_error))
