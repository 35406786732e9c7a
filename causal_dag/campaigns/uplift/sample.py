"""One arm against the control group, as plain arrays, and each row's doubly robust effect.

With propensity e and outcome models m0 and m1, the augmented inverse propensity (AIPW) pseudo-outcomes are

    Y1 = m1 + T (Y - m1) / e    and    Y0 = m0 + (1 - T) (Y - m0) / (1 - e)

(Robins, Rotnitzky and Zhao 1994). Y1 - Y0 averages to the effect in any group that the covariates define, if
either the propensity or the outcome models are right. Arrays have shape (rows,) unless they say otherwise.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causal_dag.core.options.level import DEFAULT_LEVEL
from causal_dag.estimators.estimates import IntervalEstimate
from causal_dag.learning.cross_fitting import deal_folds
from causal_dag.numerics.arrays import Floats, Integers, Mask
from causal_dag.numerics.intervals import critical_value


def normal_interval(value: float, std_error: float, level: float) -> IntervalEstimate:
    margin = critical_value(level) * std_error
    return IntervalEstimate(value, std_error, (value - margin, value + margin))


@dataclass(frozen=True)
class UpliftSample:
    """Rows come in an order that depends on their values alone, so no fit depends on the table's."""

    covariates: Floats  # (rows, columns): the features, and then any other controls.
    feature_count: int
    treated: Mask
    outcome: Floats
    propensity: Floats
    is_binary: bool
    fold_count: int
    cluster: Integers | None
    seed: int
    finds_steps: bool = False  # Whether the default outcome model looks for sharp steps.

    @property
    def features(self) -> Floats:
        return self.covariates[:, : self.feature_count]

    @property
    def has_other_controls(self) -> bool:
        return bool(self.feature_count < self.covariates.shape[1])

    @cached_property
    def folds(self) -> Integers:
        """Each row's fold. A fit that is judged on another table may need none."""
        order = np.arange(len(self.treated))
        return deal_folds(order, self.fold_count, self.treated, self.cluster, self.seed)

    def mean(self, values: Floats, level: float = DEFAULT_LEVEL) -> IntervalEstimate:
        """The average over rows, with a cluster-robust standard error."""
        average = float(values.mean())
        sums = values - average if self.cluster is None else np.bincount(self.cluster, values - average)
        std_error = float(np.sqrt(sums @ sums * len(sums) / (len(sums) - 1))) / len(values)
        return normal_interval(average, std_error, level)


@dataclass(frozen=True)
class PotentialOutcomes:
    """Each row's expected outcome without treatment and with it."""

    untreated: Floats
    treated: Floats

    def doubly_robust(self, sample: UpliftSample) -> "PotentialOutcomes":
        """The AIPW pseudo-outcomes."""
        outcome = sample.outcome
        return PotentialOutcomes(
            self.untreated + ~sample.treated * (outcome - self.untreated) / (1 - sample.propensity),
            self.treated + sample.treated * (outcome - self.treated) / sample.propensity,
        )

    @property
    def effect(self) -> Floats:
        return self.treated - self.untreated


def take_rows(columns: Floats, rows: Mask) -> Floats:
    """Some rows, with each column still in one piece, which makes sums over rows several times faster."""
    return columns.T.compress(rows, axis=1).T
