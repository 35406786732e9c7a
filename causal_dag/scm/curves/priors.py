"""Prior distributions for a curve's parameters. Each turns standard normal scores into draws, elementwise.

NumPy and SciPy load on first use, since reading a model file imports this module.
"""

from dataclasses import dataclass
from typing import Any, Protocol

Value = Any  # A number or an array.


class Prior(Protocol):
    def at_score(self, score: Value) -> Value:
        """The quantile at which a standard normal variable has the value ``score``."""


@dataclass(frozen=True)
class Kumaraswamy:
    """The distribution on [0, 1] with ``P(X > x) = (1 - x**a)**b``, stretched to end at ``top``.

    It is close to Beta(a, b), and equal to it where either is 1, but its quantiles have a closed form.
    """

    a: float
    b: float
    top: float = 1.0

    def at_score(self, score: Value) -> Value:
        from scipy.special import ndtr

        return self.top * (1 - ndtr(-score) ** (1 / self.b)) ** (1 / self.a)


@dataclass(frozen=True)
class LogNormal:
    """A positive number whose logarithm is normal, with mean ``mu`` and standard deviation ``sigma``."""

    mu: float
    sigma: float

    def at_score(self, score: Value) -> Value:
        import numpy as np

        return np.exp(self.mu + self.sigma * score)
