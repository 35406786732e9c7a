"""Prior distributions for a curve's parameters. Each method works elementwise on a number or an array.

NumPy and SciPy load on first use, since reading a model file imports this module.
"""

import math
from dataclasses import dataclass
from typing import Any, Protocol

Value = Any  # A number or an array.


class Prior(Protocol):
    def quantile(self, probability: Value) -> Value:
        """The inverse of the distribution function, which turns uniform or Sobol points into draws."""

    def log_density(self, value: Value) -> Value:
        """The normalised log density, which is minus infinity outside the support."""


@dataclass(frozen=True)
class Beta:
    """The density on [0, 1] that is proportional to ``x**(a - 1) * (1 - x)**(b - 1)``."""

    a: float
    b: float

    def quantile(self, probability: Value) -> Value:
        from scipy.special import betaincinv

        return betaincinv(self.a, self.b, probability)

    def log_density(self, value: Value) -> Value:
        import numpy as np
        from scipy.special import betaln, xlog1py, xlogy

        inside = xlogy(self.a - 1, value) + xlog1py(self.b - 1, -value) - betaln(self.a, self.b)
        return np.where((value < 0) | (value > 1), -np.inf, inside)


@dataclass(frozen=True)
class LogNormal:
    """A positive number whose logarithm is normal, with mean ``mu`` and standard deviation ``sigma``."""

    mu: float
    sigma: float

    def quantile(self, probability: Value) -> Value:
        import numpy as np
        from scipy.special import ndtri

        return np.exp(self.mu + self.sigma * ndtri(probability))

    def log_density(self, value: Value) -> Value:
        import numpy as np

        logarithm = np.log(np.where(value <= 0, 1.0, value))
        z = (logarithm - self.mu) / self.sigma
        inside = -(z**2) / 2 - logarithm - math.log(self.sigma * math.sqrt(2 * math.pi))
        return np.where(value <= 0, -np.inf, inside)
