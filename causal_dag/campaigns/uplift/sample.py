"""One arm against the control group, as plain arrays."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from causal_dag.numerics.arrays import Floats, Integers, Mask

CRITICAL = float(ndtri(0.975))


class Measure(NamedTuple):
    value: float
    std_error: float

    @property
    def interval(self) -> tuple[float, float]:
        return self.value - CRITICAL * self.std_error, self.value + CRITICAL * self.std_error

    def to_dict(self) -> dict[str, object]:
        return {"value": self.value, "std_error": self.std_error, "interval": self.interval}


@dataclass(frozen=True)
class Sample:
    """Rows come in an order that depends on their values alone, so no fit depends on the table's."""

    covariates: Floats  # (rows, columns): the features, and then any other controls.
    feature_count: int
    treated: Mask
    outcome: Floats
    propensity: Floats
    is_binary: bool
    folds: Integers
    cluster: Integers | None = None
    seed: int = 0

    @property
    def features(self) -> Floats:
        return self.covariates[:, : self.feature_count]

    @property
    def has_other_controls(self) -> bool:
        return bool(self.feature_count < self.covariates.shape[1])

    @property
    def fold_rows(self) -> list[Mask]:
        return [self.folds == fold for fold in range(self.folds.max() + 1)]

    def mean(self, values: Floats) -> Measure:
        """The average over rows, with an error that allows for clusters."""
        average = float(values.mean())
        sums = values - average if self.cluster is None else np.bincount(self.cluster, values - average)
        return Measure(average, float(np.sqrt(sums @ sums * len(sums) / (len(sums) - 1))) / len(values))


@dataclass(frozen=True)
class Outcomes:
    """Each row's expected outcome without treatment and with it."""

    untreated: Floats
    treated: Floats

    def corrected(self, sample: Sample) -> "Outcomes":
        """Doubly robust: right on average in any group, if either these or the propensities are."""
        outcome = sample.outcome
        chance = sample.propensity
        return Outcomes(
            self.untreated + ~sample.treated * (outcome - self.untreated) / (1 - chance),
            self.treated + sample.treated * (outcome - self.treated) / chance,
        )

    @property
    def effect(self) -> Floats:
        return self.treated - self.untreated


def pick(columns: Floats, rows: Mask) -> Floats:
    """Some rows, with each column still in one piece, which makes sums over rows several times faster."""
    return columns.T.compress(rows, axis=1).T
