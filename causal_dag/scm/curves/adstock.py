"""Carry-over, or adstock: spend goes on acting in later periods.

    adstock(x)[t] = sum over lag = 0, ..., max_lag of decay**lag * x[t - lag]

Graph and model files use this sum, in which lag 0 has weight one. Jin et al. (2017) divide by the sum of the
weights, which keeps the result in units of spend a period; ``normalize`` does that.

`GeometricAdstock.weight` needs no NumPy, since reading a model file calls it.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

from causal_dag.scm.curves.curve import Curve
from causal_dag.scm.curves.priors import Kumaraswamy, LogNormal, Value


@dataclass(frozen=True)
class GeometricAdstock(Curve):
    """Each period keeps the share ``decay`` of the effect in the period before.

    Examples
    --------
    >>> import numpy as np
    >>> GeometricAdstock(decay=0.5)(np.array([8.0, 0.0, 0.0, 0.0]), max_lag=2)
    array([8., 4., 2., 0.])
    """

    decay: Value

    # A judgement: between the defaults of Meridian, Beta(1, 1), and of PyMC-Marketing, Beta(1, 3).
    # Unlike the Beta(3, 3) of Jin et al., it allows a channel with no carry-over. 95% is in 0.01 to 0.88.
    priors: ClassVar = {"decay": Kumaraswamy(1, 1.75)}

    def weight(self, lag: Value) -> Value:
        """The effect after ``lag`` periods, as a share of the effect at once."""
        return self.decay**lag

    def weights(self, max_lag: int, *, normalize: bool = False) -> Value:
        """The weights of lags 0 to ``max_lag``, along a last axis, where ``decay`` has length one or none."""
        import numpy as np

        weights = self.weight(np.arange(max_lag + 1.0))
        return weights / weights.sum(axis=-1, keepdims=True) if normalize else weights

    def __call__(self, spend: Value, max_lag: int, *, normalize: bool = False) -> Value:
        """The carried spend. Periods run along the last axis, and nothing was spent before the first."""
        return _convolve(spend, self.weights(max_lag, normalize=normalize))


@dataclass(frozen=True)
class DelayedAdstock(Curve):
    """An effect that builds up before it fades, and that fades more slowly than it built up.

        weight[lag] = exp(-2 * (peak + 1) * ((sqrt(lag + 1) - sqrt(peak + 1)) / width)**2)

    This is the delayed adstock of Jin et al. (2017) on the square root of the lag, where ``width`` is the
    standard deviation at the peak. The root skews it like a gamma or a Weibull density. A symmetric hump
    would cut off their tails, and understate such a return by about 5%.

    Examples
    --------
    >>> import numpy as np
    >>> DelayedAdstock(peak=2.0, width=0.8).weight(np.arange(9)).argmax().item()
    2
    """

    peak: Value
    width: Value

    # Judgements, in weeks. The peak is 95% likely to be after 1 to 10, and the width is 0.75 to 5.
    priors: ClassVar = {"peak": Kumaraswamy(2, 4, top=13), "width": LogNormal(math.log(2), 0.5)}

    def weight(self, lag: Value) -> Value:
        """The effect after ``lag`` periods, as a share of that at the peak."""
        import numpy as np

        root = np.sqrt(self.peak + 1)
        return np.exp(-2 * (root * (np.sqrt(lag + 1) - root) / self.width) ** 2)


def _convolve(spend: Value, weights: Value) -> Value:
    """Spend of shape (..., periods) and weights of shape (..., lags) give the shape (..., periods)."""
    carried = weights[..., :1] * spend
    for lag in range(1, min(weights.shape[-1], spend.shape[-1])):
        carried[..., lag:] += weights[..., lag, None] * spend[..., :-lag]
    return carried
