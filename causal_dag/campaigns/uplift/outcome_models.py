"""Models of the outcome in both arms. Each takes covariates of shape (rows, columns)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from causal_dag.campaigns.uplift.sample import PotentialOutcomes
from causal_dag.learning.basis import Block, CosineBasis
from causal_dag.learning.learners import Predictor
from causal_dag.learning.shrinkage import fit_shrunk
from causal_dag.learning.steps import Steps, find_steps
from causal_dag.learning.trees import boosted_trees
from causal_dag.numerics.arrays import Floats, Mask

OutcomeModel = Callable[[Floats], PotentialOutcomes]
# These are judgements, whose accuracy benchmarks/uplift_accuracy.py measures.
_LEAVES = 12
_AVERAGE_EFFECT_SCALE = 30  # It widens that effect's prior, since nothing suggests that it is small.


@dataclass(frozen=True)
class SeparateModels:
    """The T-learner's: a model for each arm."""

    untreated: Predictor
    treated: Predictor

    def __call__(self, covariates: Floats) -> PotentialOutcomes:
        return PotentialOutcomes(self.untreated(covariates), self.treated(covariates))


@dataclass(frozen=True)
class SingleModel:
    """The S-learner's: one model, fitted to columns that come from `with_interactions`."""

    model: Predictor

    def __call__(self, covariates: Floats) -> PotentialOutcomes:
        rows = len(covariates)
        return PotentialOutcomes(
            self.model(with_interactions(covariates, np.zeros(rows, bool))),
            self.model(with_interactions(covariates, np.ones(rows, bool))),
        )


def with_interactions(covariates: Floats, treated: Mask) -> Floats:
    return np.column_stack([covariates, treated, covariates * treated[:, None]])


class FlexibleModel:
    """The default: a shrunk regression with treatment interactions, and boosted trees for what it leaves."""

    def __init__(
        self,
        covariates: Floats,
        treated: Mask,
        outcome: Floats,
        *,
        is_binary: bool,
        seed: int,
        finds_steps: bool,
    ) -> None:
        self._is_binary = is_binary
        self._share = float(treated.mean())
        self._basis = CosineBasis(covariates, outcome)
        arm = treated.astype(float)
        self._steps = find_steps(covariates, outcome, arm, hint=arm) if finds_steps else Steps()
        blocks = self._interacted(self._blocks(covariates), treated)
        self._regression = fit_shrunk(blocks, outcome, is_logistic=is_binary)
        residuals = outcome - self._regression.predict(blocks)
        columns = np.column_stack([covariates, treated])
        self._trees = boosted_trees(columns, residuals, np.ones(len(outcome)), seed, _LEAVES)

    def __call__(self, covariates: Floats) -> PotentialOutcomes:
        blocks = self._blocks(covariates)
        means = []
        for arm in (np.zeros(len(covariates)), np.ones(len(covariates))):
            smooth = self._regression.predict(self._interacted(blocks, arm))
            mean = smooth + self._trees(np.column_stack([covariates, arm]))
            means.append(mean.clip(0, 1) if self._is_binary else mean)
        return PotentialOutcomes(*means)

    def _blocks(self, covariates: Floats) -> list[Block]:
        return [*self._basis.blocks(covariates), self._steps.block(covariates)]

    def _interacted(self, blocks: list[Block], treated: Any) -> list[Block]:
        contrast = treated - self._share
        average = Block(_AVERAGE_EFFECT_SCALE * contrast[:, None], np.zeros(1, int))
        return [*blocks, average, *(block.times(contrast) for block in blocks)]
