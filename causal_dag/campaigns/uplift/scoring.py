"""From a method to scores: cross-fitted for the rows at hand, and from a fit to all of them for new ones.

``auto`` stacks its candidates by Q-aggregation (Lecué and Rigollet 2014). With L the weighted squared error
against the doubly robust effects, and f the candidates' cross-fitted effects, of shape (rows, candidates),
the weights w >= 0 add up to 1 and minimise

    (1 - v) L(f w) + v sum_j w_j L(f_j).

One effect for all is a candidate too, and the others pay a penalty, so that it wins where there is no signal.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from causal_dag.campaigns.uplift.metalearners import DEFAULT_CANDIDATES, PLUG_INS, Metalearners
from causal_dag.campaigns.uplift.options import METALEARNERS, MetalearnerOptions
from causal_dag.campaigns.uplift.sample import UpliftSample, take_rows
from causal_dag.learning.cross_fitting import cross_fit
from causal_dag.learning.learners import Predictor, regressor_for
from causal_dag.learning.shrinkage import shrunk_regression
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.numerics.rounding import snapped

_ROWS_AT_A_TIME = 2**14  # Their columns stay in the cache; benchmarks/uplift.py times it.
_SCORE_BITS = 36  # Of the outcome's range: far finer than any effect, and far coarser than rounding error.
# These are judgements, whose accuracy benchmarks/uplift_accuracy.py measures.
_REFERENCE_ROWS = 500  # On which a model's average effect is read off.
_OWN_LOSS = 0.4  # The v above.
_PENALTY = 3  # What a candidate must gain on the constant, in variances of the average effect.
_LEAST_WEIGHT = 0.02


class Scorer:
    """A named method, or for ``auto`` a blend of candidates and of one effect for all."""

    def __init__(self, sample: UpliftSample, options: MetalearnerOptions) -> None:
        self.sample = sample
        self.method = options.method
        self._reference = sample.features[:_REFERENCE_ROWS]
        if self.method == "auto" and options.learner is None and options.effect_learner is None:
            self._candidates: tuple[str, ...] = DEFAULT_CANDIDATES
            self.models = Metalearners(sample)
            return
        learner = "linear" if options.learner in (None, "logistic") else options.learner
        self._candidates = METALEARNERS if self.method == "auto" else (self.method,)
        self.models = Metalearners(
            sample,
            outcome_kind="single" if self.method == "s_learner" else "separate",
            learner=learner,
            effect_learner=regressor_for(learner)
            if options.effect_learner is None
            else options.effect_learner,
        )

    @property
    def has_second_stage(self) -> bool:
        return self.method not in PLUG_INS or self.sample.has_other_controls

    def cross_fitted(self) -> Floats:
        """Each fold's model has an offset of its own, which is low just where that fold's effect is high.

        Ranking by it would be worse than chance, so all folds are given one offset.
        """
        centred, offsets = self._centred_effects
        if self.method != "auto":
            return self._with_ties(centred[:, 0] + offsets.mean())
        blend = cross_fit(lambda split: centred[split.test] @ self._stack(split.train), self.sample.folds)
        return self._with_ties(blend + self._offset(blend))

    def predict(self, features: Floats) -> Floats:
        models, offset = self._final_models

        def blend(part: Floats) -> Floats:
            return sum((weight * model(part) for weight, model in models), np.full(len(part), offset))

        parts = np.array_split(features, len(features) // _ROWS_AT_A_TIME + 1)
        runner = replace(self.models.runner, rows=len(features))
        return self._with_ties(np.concatenate(runner(blend, parts)))

    @cached_property
    def baseline(self) -> Predictor:
        """The outcome without treatment, from the features alone."""
        sample = self.sample
        untreated = ~sample.treated
        weights = 1 / (1 - sample.propensity[untreated])
        return shrunk_regression(take_rows(sample.features, untreated), sample.outcome[untreated], weights)

    @cached_property
    def weights(self) -> dict[str, float]:
        """The share of each candidate in the model that scores new customers, from the largest down."""
        if self.method != "auto":
            return {self.method: 1.0}
        weights = self._stack(np.ones(len(self.sample.outcome), bool)).tolist()
        shares = dict(zip((*self._candidates, "constant"), (*weights, 1 - sum(weights)), strict=True))
        # With a linear learner, the S- and T-learners are one model, and tie.
        names = sorted(shares, key=lambda name: -round(shares[name], 6))
        return {name: float(shares[name]) for name in names if shares[name] > 1e-6}

    @cached_property
    def _centred_effects(self) -> tuple[Floats, Floats]:
        """Shape (rows, candidates): cross-fitted effects less their model's offset, and those offsets."""
        fitted = [self.models.cross_fitted(name, self._reference) for name in self._candidates]
        effects, offsets = np.transpose(fitted, (1, 2, 0))
        return effects - offsets, offsets

    @cached_property
    def _robust_effects(self) -> Floats:
        return self.models.outcomes().doubly_robust(self.sample).effect

    @cached_property
    def _final_models(self) -> tuple[list[tuple[float, Predictor]], float]:
        """Each with its weight, and the offset to add to their blend."""
        if self.method != "auto":
            return [(1.0, self.models.effect_model(self.method, None))], 0.0
        weights = np.array([self.weights.get(name, 0.0) for name in self._candidates])
        names = [name for name in self._candidates if name in self.weights]
        fitted = self.models.runner(lambda name: self.models.effect_model(name, None), names)
        models = [(self.weights[name], model) for name, model in zip(names, fitted, strict=True)]
        own_offset = sum(weight * float(model(self._reference).mean()) for weight, model in models)
        return models, self._offset(self._centred_effects[0] @ weights) - own_offset

    def _offset(self, centred: Floats) -> float:
        return float(np.average(self._robust_effects - centred, weights=self.models.precision))

    def _stack(self, rows: Mask) -> Floats:
        """The candidates' weights, from these rows. What they leave of 1 goes to one effect for all."""
        from scipy.optimize import nnls

        precision = self.models.precision[rows]
        share = precision / precision.sum()
        candidates = np.pad(self._centred_effects[0][rows], ((0, 0), (0, 1)))
        candidates -= share @ candidates
        target = self._robust_effects[rows]
        target = target - share @ target
        variance = share**2 @ target**2  # Of the average effect.
        if not np.ptp(self._with_ties(target)):
            return np.zeros(len(self._candidates))
        gram = candidates.T @ (candidates * share[:, None])
        linear = (share * target) @ candidates - _OWN_LOSS * gram.diagonal() / 2
        linear[:-1] -= _PENALTY * variance
        quadratic = (1 - _OWN_LOSS) * gram + variance * np.eye(len(gram))
        to_sum_to_one = 1e4 * np.trace(quadratic)
        root = np.linalg.cholesky(quadratic + to_sum_to_one)
        weights = nnls(root.T, np.linalg.solve(root, linear + to_sum_to_one))[0]
        weights[weights < _LEAST_WEIGHT] = 0
        return np.asarray(weights / weights.sum())[:-1]

    def _with_ties(self, scores: Floats) -> Floats:
        """A matrix product may round equal rows differently, which must not break their tie."""
        return snapped(scores, float(np.ptp(self.sample.outcome)), _SCORE_BITS)
