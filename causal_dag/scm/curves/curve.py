"""What every curve has: named parameters, each with a prior that is free of units.

A curve is a frozen dataclass whose fields are its parameters. Each is a number or an array, and broadcasts
against the others and the input. So parameters of shape (draws, 1) and spend of shape (periods,) give a
result of shape (draws, periods).
"""

from collections.abc import Mapping
from typing import ClassVar, Self

from causal_dag.scm.curves.priors import Prior, Value


class Curve:
    """The base of the curves. The parameters' priors are independent."""

    priors: ClassVar[Mapping[str, Prior]]

    @classmethod
    def from_scores(cls, *scores: Value) -> Self:
        """The curves at these normal scores, one for each parameter. Standard normal ones give the prior."""
        pairs = zip(cls.priors.items(), scores, strict=True)
        return cls(**{name: prior.at_score(score) for (name, prior), score in pairs})
