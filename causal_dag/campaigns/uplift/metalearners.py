"""Models of the conditional average treatment effect, each fitted to all rows or to all but one fold.

With outcome models m0 and m1, and propensity e:

- the S- and T-learners give m1(x) - m0(x), from one model or from two;
- the X-learner regresses Y - m0 among the treated and m1 - Y among the untreated, and mixes the two fits
  with weights 1 - e(x) and e(x) (all from Künzel, Sekhon, Bickel and Yu 2019);
- the DR-learner regresses each row's doubly robust effect on the features (Kennedy 2023).

The default's candidates are DR-learners with rows weighted by e (1 - e), and the contrast of its own outcome
model. Outcomes are modelled on the features and the controls together. Where some controls are no features,
the resulting effects are then regressed on the features alone. Features have shape (rows, columns).
"""

from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import numpy as np
from scipy.special import expit, logit

from causal_dag.campaigns.uplift.outcome_models import (
    FlexibleModel,
    OutcomeModel,
    SeparateModels,
    SingleModel,
    with_interactions,
)
from causal_dag.campaigns.uplift.sample import PotentialOutcomes, UpliftSample, take_rows
from causal_dag.campaigns.uplift.threads import Runner
from causal_dag.learning.cross_fitting import Split, cross_fit, deal_folds
from causal_dag.learning.learners import Predictor, constant, fit_learner
from causal_dag.learning.shrinkage import shrunk_regression
from causal_dag.learning.trees import boosted_trees, pruned_tree
from causal_dag.numerics.arrays import Floats, Mask

OutcomeKind = Literal["flexible", "single", "separate"]
DEFAULT_CANDIDATES = ("outcome model", "lines", "curves", "tree", "boosting")
# The candidates whose effect is the contrast of an outcome model, and that model.
PLUG_INS: dict[str, OutcomeKind] = {
    "outcome model": "flexible",
    "s_learner": "single",
    "t_learner": "separate",
}


@dataclass
class Metalearners:
    """A ``fold`` is the one left out, and None leaves out nothing. Outcome models are fitted once."""

    sample: UpliftSample
    outcome_kind: OutcomeKind = "flexible"  # The outcome model that doubly robust effects use.
    learner: Any = None  # None, like `effect_learner`, for the default's own models.
    effect_learner: Any = None
    _models: dict[tuple[OutcomeKind, int | None], OutcomeModel] = field(default_factory=dict)
    _outcomes: dict[OutcomeKind, PotentialOutcomes] = field(default_factory=dict)

    @property
    def runner(self) -> Runner:
        return Runner((self.learner, self.effect_learner), len(self.sample.outcome))

    @property
    def precision(self) -> Floats:
        """Of each doubly robust effect. Weights that the features do not fix would change whose it is."""
        propensity = self.sample.propensity
        return np.ones(len(propensity)) if self.sample.has_other_controls else propensity * (1 - propensity)

    def outcomes(self, kind: OutcomeKind | None = None) -> PotentialOutcomes:
        """Each row's, from the model that did not see it."""
        kind = kind or self.outcome_kind

        def predict(split: Split) -> Floats:
            return self._predict(self._outcome_model(kind, split.number), split.test)

        if kind not in self._outcomes:
            self._outcomes[kind] = PotentialOutcomes(*cross_fit(predict, self.sample.folds, self.runner))
        return self._outcomes[kind]

    def cross_fitted(self, name: str, reference: Floats) -> tuple[Floats, Floats]:
        """Each row's effect from the model that did not see it, and that model's mean on ``reference``."""
        # Fitted here, once, and not by each of the folds that run side by side.
        contrast = self.outcomes(PLUG_INS.get(name)).effect
        is_contrast = name in PLUG_INS and not self.sample.has_other_controls

        def predict(split: Split) -> Floats:
            model = self.effect_model(name, split.number)
            effects = (
                contrast[split.test] if is_contrast else model(take_rows(self.sample.features, split.test))
            )
            return np.array([effects, np.full(len(effects), model(reference).mean())])

        effects, offsets = cross_fit(predict, self.sample.folds, self.runner)
        return effects, offsets

    def effect_model(self, name: str, fold: int | None) -> Predictor:
        if name in PLUG_INS:
            return self._of_features(partial(_contrast, self._outcome_model(PLUG_INS[name], fold)), fold)
        if name == "x_learner":
            return self._of_features(self._x_learner(fold), fold)
        sample = self.sample
        rows = self._training_rows(fold)
        features = take_rows(sample.features, rows)
        if name == "dr_learner":
            outcomes = self.outcomes() if fold is None else self._nested_outcomes(rows)
            return self._second_stage(features, outcomes.doubly_robust(sample).effect[rows])
        effects = self.outcomes().doubly_robust(sample).effect[rows]
        weights = self.precision[rows]
        if name in ("lines", "curves"):
            return shrunk_regression(features, effects, weights, curved=name == "curves")
        fit_trees = pruned_tree if name == "tree" else boosted_trees
        return fit_trees(features, effects, weights, sample.seed)

    def _training_rows(self, fold: int | None) -> Mask:
        return np.ones_like(self.sample.treated) if fold is None else np.asarray(self.sample.folds != fold)

    def _outcome_model(self, kind: OutcomeKind, fold: int | None) -> OutcomeModel:
        if (kind, fold) not in self._models:
            self._models[kind, fold] = self._fit_outcomes(kind, self._training_rows(fold))
        return self._models[kind, fold]

    def _fit_outcomes(self, kind: OutcomeKind, rows: Mask) -> OutcomeModel:
        sample = self.sample
        learn = partial(fit_learner, self.learner, is_binary=sample.is_binary, seed=sample.seed)
        if kind == "separate":
            arms = [rows & ~sample.treated, rows & sample.treated]
            models = self.runner(
                lambda arm: learn(take_rows(sample.covariates, arm), sample.outcome.compress(arm)), arms
            )
            return SeparateModels(*models)
        covariates = take_rows(sample.covariates, rows)
        treated = sample.treated[rows]
        outcome = sample.outcome[rows]
        if kind == "single":
            return SingleModel(learn(with_interactions(covariates, treated), outcome))
        return FlexibleModel(
            covariates,
            treated,
            outcome,
            is_binary=sample.is_binary,
            seed=sample.seed,
            finds_steps=sample.finds_steps,
        )

    def _predict(self, model: OutcomeModel, rows: Mask) -> Floats:
        outcomes = model(take_rows(self.sample.covariates, rows))
        return np.array([outcomes.untreated, outcomes.treated])

    def _nested_outcomes(self, rows: Mask) -> PotentialOutcomes:
        """Cross-fitted between halves of these rows, or a learner that memorises would pass on the others."""
        sample = self.sample

        def predict(split: Split) -> Floats:
            return self._predict(self._fit_outcomes("separate", rows & split.train), split.test)

        strata = 2 * rows + sample.treated
        halves = deal_folds(np.arange(len(rows)), 2, strata, sample.cluster, sample.seed + 1)
        return PotentialOutcomes(*cross_fit(predict, halves))

    def _x_learner(self, fold: int | None) -> Predictor:
        sample = self.sample
        rows = self._training_rows(fold)
        covariates = take_rows(sample.covariates, rows)
        treated = sample.treated[rows]
        outcome = sample.outcome[rows]
        means = self._outcome_model("separate", fold)(covariates)
        imputed = np.where(treated, outcome - means.untreated, means.treated - outcome)
        arms = self.runner(
            lambda arm: self._second_stage(take_rows(covariates, arm), imputed.compress(arm)),
            [~treated, treated],
        )
        propensity = sample.propensity[rows]
        if np.ptp(propensity):
            return partial(_mixture, SeparateModels(*arms), shrunk_regression(covariates, logit(propensity)))
        return partial(_mixture, SeparateModels(*arms), partial(constant, float(logit(propensity[0]))))

    def _of_features(self, model: Predictor, fold: int | None) -> Predictor:
        """A model of all the covariates, averaged over those that are no features."""
        if not self.sample.has_other_controls:
            return model
        rows = self._training_rows(fold)
        effects = model(take_rows(self.sample.covariates, rows))
        return self._second_stage(take_rows(self.sample.features, rows), effects)

    def _second_stage(self, columns: Floats, effects: Floats) -> Predictor:
        if self.effect_learner is None:
            return shrunk_regression(columns, effects)
        return fit_learner(self.effect_learner, columns, effects, is_binary=False, seed=self.sample.seed)


def _contrast(model: OutcomeModel, covariates: Floats) -> Floats:
    return model(covariates).effect


def _mixture(arms: SeparateModels, log_odds: Predictor, covariates: Floats) -> Floats:
    """Where most are treated, the untreated rows' imputed effects rest on the better outcome model."""
    propensity = expit(log_odds(covariates))
    return np.asarray(propensity * arms.untreated(covariates) + (1 - propensity) * arms.treated(covariates))
