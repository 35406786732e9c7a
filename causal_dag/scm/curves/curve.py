"""What every curve has: named parameters, each with bounds and a prior that is free of units.

A curve is a frozen dataclass whose fields are its parameters. Each is a number or an array, and broadcasts
against the others and the input. So parameters of shape (draws, 1) and spend of shape (periods,) give a
result of shape (draws, periods).
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

from causal_dag.scm.curves.priors import Prior, Value


@dataclass(frozen=True)
class Parameter:
    """A parameter's bounds and default prior.

    One that is ``in_spend_units`` has its prior on its ratio to the typical spend, which is the median spend
    of the periods that have any. Dollars, thousands and impressions then all give the same prior.
    """

    low: float
    high: float
    prior: Prior
    in_spend_units: bool = False

    def quantile(self, probability: Value, typical_spend: Value) -> Value:
        return self.prior.quantile(probability) * self._unit(typical_spend)

    def log_density(self, value: Value, typical_spend: Value) -> Value:
        import numpy as np

        unit = self._unit(typical_spend)
        return self.prior.log_density(value / unit) - np.log(unit)

    def _unit(self, typical_spend: Value) -> Value:
        return typical_spend if self.in_spend_units else 1.0


class Curve:
    """The base of the curves. The parameters' priors are independent."""

    parameters: ClassVar[Mapping[str, Parameter]]

    @classmethod
    def from_quantiles(cls, probabilities: Value, typical_spend: Value = 1.0) -> Self:
        """The curves at these quantiles of the prior. Uniform probabilities give draws from it.

        ``probabilities`` is an array of shape (..., parameters), and each parameter gets the shape (...).
        """
        if probabilities.shape[-1] != len(cls.parameters):
            raise ValueError(f"{cls.__name__} needs a last axis of length {len(cls.parameters)}.")
        values = {
            name: parameter.quantile(probabilities[..., position], typical_spend)
            for position, (name, parameter) in enumerate(cls.parameters.items())
        }
        return cls(**values)

    def log_prior(self, typical_spend: Value = 1.0) -> Value:
        """The log density of the default prior at this curve's parameters."""
        return sum(
            parameter.log_density(getattr(self, name), typical_spend)
            for name, parameter in self.parameters.items()
        )
