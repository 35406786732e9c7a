"""Saturation: diminishing returns to spend.

    Exponential    1 - 2**(-x / half)                 The modified exponential of Hanssens et al. (2001)
    Hill           1 / (1 + (half / x)**slope)        Jin et al. (2017)
    Logistic       tanh(log(3) / 2 * x / half)        As in PyMC-Marketing, whose lam is log(3) / half

Each rises from 0 at no spend towards 1, and is one half at ``x = half``. Negative spend counts as none.
Everything is elementwise, and NaN stays NaN.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from causal_dag.scm.curves.curve import Curve
from causal_dag.scm.curves.priors import LogNormal, Value

# In units of a typical spend. Meridian's TruncatedNormal(0.8, 0.8, 0.1, 10) has 95% in 0.16 to 2.4. Here
# it is in 0.28 to 4.4, so that a channel may be far from saturated.
_HALF = LogNormal(0.1, 0.7)
# A judgement, between Meridian, which fixes the slope at 1, and the Gamma(3, 1) of Jin et al., whose median
# is 2.7. Here it is 1.5, and 95% is in 0.57 to 4.1, so concave and S-shaped curves are both likely.
_SLOPE = LogNormal(0.42, 0.5)


@dataclass(frozen=True)
class SaturationCurve(Curve, ABC):
    """A function of ``x / half``."""

    half: Value

    @abstractmethod
    def __call__(self, x: Value) -> Value:
        """The share of the greatest possible effect that spend ``x`` has."""


@dataclass(frozen=True)
class Exponential(SaturationCurve):
    """Concave. It bends sooner than a logistic curve, and levels off sooner than a Hill curve of slope 1.

    Examples
    --------
    >>> import numpy as np
    >>> Exponential(half=100.0)(np.array([0.0, 100.0, 200.0]))
    array([0.  , 0.5 , 0.75])
    """

    priors: ClassVar = {"half": _HALF}

    def __call__(self, x: Value) -> Value:
        return -np.expm1(-math.log(2) / self.half * np.maximum(x, 0.0))


@dataclass(frozen=True)
class Hill(SaturationCurve):
    """Concave where ``slope`` is at most 1, and otherwise S-shaped.

    Examples
    --------
    >>> import numpy as np
    >>> Hill(half=100.0, slope=2.0)(np.array([0.0, 50.0, 100.0]))
    array([0. , 0.2, 0.5])
    >>> scores = np.random.default_rng(1).standard_normal((2, 256, 1))
    >>> Hill.from_scores(*scores)(np.linspace(0, 3, 52)).shape
    (256, 52)
    """

    slope: Value = 1.0

    priors: ClassVar = {"half": _HALF, "slope": _SLOPE}

    def __call__(self, x: Value) -> Value:
        with np.errstate(divide="ignore", over="ignore"):
            return 1 / (1 + np.exp(self.slope * (np.log(self.half) - np.log(np.maximum(x, 0)))))


@dataclass(frozen=True)
class Logistic(SaturationCurve):
    """The upper half of a logistic function: ``2 * logistic(rate * x) - 1``.

    Examples
    --------
    >>> import numpy as np
    >>> Logistic(half=100.0)(np.array([0.0, 100.0, 200.0]))
    array([0. , 0.5, 0.8])
    """

    priors: ClassVar = {"half": _HALF}

    @property
    def rate(self) -> Value:
        return math.log(3) / self.half

    def __call__(self, x: Value) -> Value:
        return np.tanh(self.rate / 2 * np.maximum(x, 0))
