"""How well an estimator did, with Monte Carlo errors (Morris, White and Crowther 2019, table 6).

Each measure is a mean, a share or an SD over R replications, or a smooth function of those. Their errors are
sd / sqrt(R), sqrt(p (1 - p) / R) and sd / sqrt(2 (R - 1)), and the delta method gives the rest.
Failed replications are counted, and left out of every other measure.
"""

import numpy as np

from causal_dag.simulation.streams import Array

# Those that have a Monte Carlo error, which is under the key NAME_mcse.
MEASURES = (
    "mean",
    "bias",
    "relative_bias",
    "sd",
    "mse",
    "rmse",
    "relative_precision",
    "model_se",
    "model_se_relative_error",
    "coverage",
    "bias_eliminated_coverage",
    "width",
    "power",
)
_NOTHING = np.float64(np.nan)


def measure(
    figures: Array, truth: float, reference: Array, as_drawn: Array | None = None
) -> dict[str, float]:
    """``figures`` has shape (4, replications). Relative precision is against the ``reference`` estimates.

    Where the figures were recentred, power is that of the intervals ``as_drawn``.
    """
    worked = np.isfinite(figures[0])
    value, std_error, low, high = figures if worked.all() else figures[:, worked]
    stated = ~(np.isnan(low) | np.isnan(high))
    if not stated.all():
        std_error = std_error[stated]
        low = low[stated]
        high = high[stated]
    drawn = figures if as_drawn is None else as_drawn
    excludes_zero = ((drawn[2] > 0) | (drawn[3] < 0))[worked][stated]
    count = np.float64(len(value))
    with np.errstate(all="ignore"):
        mean, mean_error = _average(value)
        sd = mean_error * np.sqrt(count)
        mse, mse_error = _average((value - truth) ** 2)
        variance, variance_error = _average(std_error**2)
        model_se = np.sqrt(variance)
        model_se_error = variance_error / (2 * model_se)
        sd_error = sd / np.sqrt(2 * (count - 1))
        scale = np.float64(truth or np.nan)
        pairs = {
            "mean": (mean, mean_error),
            "bias": (mean - truth, mean_error),
            "relative_bias": ((mean - truth) / scale, mean_error / abs(scale)),
            "sd": (sd, sd_error),
            "mse": (mse, mse_error),
            "rmse": (np.sqrt(mse), mse_error / (2 * np.sqrt(mse))),
            "relative_precision": _relative_precision(figures[0], reference),
            "model_se": (model_se, model_se_error),
            "model_se_relative_error": (
                model_se / sd - 1,
                model_se / sd * np.hypot(model_se_error / model_se, sd_error / sd),
            ),
            "coverage": _share((low <= truth) & (truth <= high)),
            "bias_eliminated_coverage": _share((low <= mean) & (mean <= high)),
            "width": _average(high - low),
            "power": _share(excludes_zero),
        }
    row = {name: float(pair[0]) for name, pair in pairs.items()}
    row |= {"failures": len(worked) - len(value), "replications": len(worked)}
    row |= {f"{name}_mcse": float(pair[1]) for name, pair in pairs.items()}
    row |= zip(("quantile_05", "median", "quantile_95"), _quantiles(value, [0.05, 0.5, 0.95]), strict=True)
    return row | {"mean_variance": float(variance), "median_variance": _quantiles(std_error**2, [0.5])[0]}


def _average(values: Array) -> tuple[np.float64, np.float64]:
    count = np.float64(len(values))
    mean = values.sum() / count
    return mean, np.sqrt(((values - mean) ** 2).sum() / (count * (count - 1)))


def _share(events: np.typing.NDArray[np.bool_]) -> tuple[np.float64, np.float64]:
    count = np.float64(len(events))
    share = np.count_nonzero(events) / count
    return share, np.sqrt(share * (1 - share) / count)


def _quantiles(values: Array, probabilities: list[float]) -> list[float]:
    if not len(values):
        return [np.nan] * len(probabilities)
    places = np.multiply(probabilities, len(values) - 1)
    return list(map(float, np.interp(places, np.arange(len(values)), np.sort(values))))


def _relative_precision(values: Array, reference: Array) -> tuple[np.float64, np.float64]:
    both = np.isfinite(values + reference)
    count = np.count_nonzero(both)
    if count < 2:
        return _NOTHING, _NOTHING
    own = values[both] - values[both].mean()
    other = reference[both] - reference[both].mean()
    squares = (own * own).sum()
    other_squares = (other * other).sum()
    ratio = other_squares / squares
    r_squared = (own * other).sum() ** 2 / (squares * other_squares)
    return ratio - 1, 2 * ratio * np.sqrt(np.maximum(1 - r_squared, 0) / (count - 1))
