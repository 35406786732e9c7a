"""From a method to scores: cross-fitted for the rows at hand, and from a fit to all of them for new ones."""

from functools import cached_property

import numpy as np

from causal_dag.campaigns.uplift import flexible
from causal_dag.campaigns.uplift.learning import learner_words, regressor_like
from causal_dag.campaigns.uplift.metalearners import FLEXIBLE, Fits
from causal_dag.campaigns.uplift.options import METHODS, UpliftOptions
from causal_dag.campaigns.uplift.sample import Sample, pick
from causal_dag.core.words import listing
from causal_dag.learning.learners import Predictor
from causal_dag.numerics.arrays import Floats, Mask

_REFERENCE_ROWS = 500
_ROWS_AT_A_TIME = 2**14
_OWN_LOSS = 0.4  # How much each candidate's own loss counts, beside the blend's (Lecué and Rigollet 2014).
_BEYOND_CHANCE = 3  # What a candidate must gain on the constant, in variances of the average effect.
_LEAST_WEIGHT = 0.02


class Scorer:
    """A named method, or for ``auto`` a blend of candidates and of one effect for all."""

    def __init__(self, sample: Sample, options: UpliftOptions) -> None:
        self.sample = sample
        self.method = options.method
        is_given = options.learner is not None or options.effect_learner is not None
        if self.method == "auto" and not is_given:
            self._names: tuple[str, ...] = FLEXIBLE
            self.fits = Fits(sample, None, None, "flexible")
        else:
            learner = "linear" if options.learner is None else options.learner
            second = regressor_like(learner) if options.effect_learner is None else options.effect_learner
            self._names = tuple(METHODS) if self.method == "auto" else (self.method,)
            self.fits = Fits(sample, learner, second, "single" if self.method == "s_learner" else "pair")
        self._reference = sample.features[:_REFERENCE_ROWS]

    def cross_fitted(self) -> Floats:
        """Each fold's model has a level of its own, which is low just where that fold's own effect is high.

        Ranking by it would be worse than chance, so all folds are moved to one level.
        """
        shapes, levels = self._shapes
        if self.method != "auto":
            return self._rounded(shapes[:, 0] + levels.mean())
        scores = np.empty(len(shapes))
        for rows in self.sample.fold_rows:
            scores[rows] = shapes[rows] @ self._weigh(~rows)
        return self._rounded(scores + self._level(scores))

    def predict(self, features: Floats) -> Floats:
        models, level = self._final

        def blend(part: Floats) -> Floats:
            return sum((weight * model(part) for weight, model in models), np.full(len(part), level))

        parts = np.array_split(features, len(features) // _ROWS_AT_A_TIME + 1)
        return self._rounded(np.concatenate(self.fits.each(blend, parts, len(features))))

    @cached_property
    def baseline(self) -> Predictor:
        """The outcome without treatment, from the features alone."""
        sample = self.sample
        untreated = ~sample.treated
        weights = 1 / (1 - sample.propensity[untreated])
        return flexible.regression(pick(sample.features, untreated), sample.outcome[untreated], weights)

    @cached_property
    def weights(self) -> dict[str, float]:
        """The share of each candidate in the model that scores new customers."""
        if self.method != "auto":
            return {self.method: 1.0}
        found = self._weigh(np.ones(len(self.sample.outcome), bool))
        shares = {**dict(zip(self._names, found.tolist(), strict=True)), "constant": 1 - float(found.sum())}
        return dict(sorted((pair for pair in shares.items() if pair[1] > 1e-6), key=lambda pair: -pair[1]))

    @property
    def description(self) -> str:
        fits = self.fits
        learners = ""
        if fits.learner is not None:
            first = learner_words(fits.learner, is_binary=self.sample.is_binary)
            second = learner_words(fits.effect_learner)
            is_used = self.method not in ("s_learner", "t_learner") or self.sample.has_other_controls
            learners = f", by {first}" + (f" and then {second}" if is_used and second != first else "")
        if self.method != "auto":
            return METHODS[self.method] + learners
        shares = listing(f"{share:.0%} {name}" for name, share in self.weights.items())
        return f"{shares}{learners}, weighted by held-out doubly robust loss"

    @cached_property
    def _shapes(self) -> tuple[Floats, Floats]:
        """Shape (rows, candidates): cross-fitted effects less their model's level, and those levels."""
        effects, levels = np.transpose(
            [self.fits.cross_fitted(n, self._reference) for n in self._names], (1, 2, 0)
        )
        return effects - levels, levels

    @cached_property
    def _target(self) -> Floats:
        return self.fits.outcomes().corrected(self.sample).effect

    @cached_property
    def _final(self) -> tuple[list[tuple[float, Predictor]], float]:
        if self.method != "auto":
            return [(1.0, self.fits.effect_model(self.method, None))], 0.0
        weights = np.array([self.weights.get(name, 0.0) for name in self._names])
        names = [name for name in self._names if name in self.weights]
        fitted = self.fits.each(lambda name: self.fits.effect_model(name, None), names)
        models = [(self.weights[name], model) for name, model in zip(names, fitted, strict=True)]
        own_levels = sum(weight * float(model(self._reference).mean()) for weight, model in models)
        return models, self._level(self._shapes[0] @ weights) - own_levels

    def _level(self, shape: Floats) -> float:
        return float(np.average(self._target - shape, weights=self.fits.precision))

    def _weigh(self, rows: Mask) -> Floats:
        """Weights of 0 or more that add up to 1 at most. The rest goes to one effect for all."""
        from scipy.optimize import nnls

        share = self.fits.precision[rows] / self.fits.precision[rows].sum()
        shapes = np.pad(self._shapes[0][rows], ((0, 0), (0, 1)))
        target = self._target[rows]
        shapes = shapes - share @ shapes
        target = target - share @ target
        gram = shapes.T @ (shapes * share[:, None])
        noise = share**2 @ target**2
        if not noise:
            return np.zeros(len(self._names))
        pull = (share * target) @ shapes - _OWN_LOSS * gram.diagonal() / 2
        pull[:-1] -= _BEYOND_CHANCE * noise
        curvature = (1 - _OWN_LOSS) * gram + noise * np.eye(len(gram))
        to_sum_to_one = 1e4 * np.trace(curvature)
        root = np.linalg.cholesky(curvature + to_sum_to_one)
        weights = nnls(root.T, np.linalg.solve(root, pull + to_sum_to_one))[0]
        weights[weights < _LEAST_WEIGHT] = 0
        return np.asarray(weights / weights.sum())[:-1]

    def _rounded(self, scores: Floats) -> Floats:
        """A matrix product may round equal rows differently, which must not break their tie."""
        step = 2.0 ** (np.floor(np.log2(np.ptp(self.sample.outcome))) - 36)
        return np.asarray(np.round(scores / step) * step)
