"""Models of the effect, each fitted to all rows or to all but one fold.

S, T and X follow Künzel, Sekhon, Bickel and Yu (2019), and the doubly robust learner Kennedy (2023). Outcomes
are modelled on the features and the controls together. Where some controls are no features, the resulting
effects are then regressed on the features alone.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, logit

from causal_dag.campaigns.uplift import flexible
from causal_dag.campaigns.uplift.learning import fit_learner
from causal_dag.campaigns.uplift.sample import Outcomes, Sample, pick
from causal_dag.campaigns.uplift.threads import Answer, Item, run_each
from causal_dag.learning.learners import Predictor, assign_folds, constant
from causal_dag.numerics.arrays import Floats, Mask

FLEXIBLE = ("outcome model", "lines", "curves", "tree", "boosting")
# The model of the outcome whose difference is the effect.
_DIRECT = {"outcome model": "flexible", "s_learner": "single", "t_learner": "pair"}
OutcomeModel = Callable[[Floats], Outcomes]


@dataclass
class Fits:
    """A ``fold`` is the one left out, and None leaves out nothing. Outcome models are fitted once."""

    sample: Sample
    learner: Any
    effect_learner: Any
    main: str  # The outcome model that doubly robust effects use: "flexible", "single" or "pair".
    _models: dict[tuple[str, int | None], OutcomeModel] = field(default_factory=dict)
    _outcomes: dict[str, Outcomes] = field(default_factory=dict)

    def outcomes(self, kind: str | None = None) -> Outcomes:
        """Each row's, from the model that did not see it."""
        kind = kind or self.main
        if kind not in self._outcomes:

            def predict(fold: int, rows: Mask) -> Floats:
                found = self.outcome_model(kind, fold)(pick(self.sample.covariates, rows))
                return np.array([found.untreated, found.treated])

            self._outcomes[kind] = Outcomes(*self._by_fold(predict))
        return self._outcomes[kind]

    def cross_fitted(self, name: str, reference: Floats) -> tuple[Floats, Floats]:
        """Each row's effect from the model that did not see it, and that model's mean on ``reference``."""
        is_known = name in _DIRECT and not self.sample.has_other_controls
        # Fitted here, once, and not by each of the folds that run side by side.
        known = self.outcomes(_DIRECT.get(name)).effect

        def predict(fold: int, rows: Mask) -> Floats:
            model = self.effect_model(name, fold)
            effects = known[rows] if is_known else model(pick(self.sample.features, rows))
            return np.array([effects, np.full(len(effects), model(reference).mean())])

        effects, levels = self._by_fold(predict)
        return effects, levels

    def outcome_model(self, kind: str, fold: int | None) -> OutcomeModel:
        if (kind, fold) not in self._models:
            rows = self._rows(fold)
            build = self._single if kind == "single" else self._pair
            is_own = kind == "flexible"
            self._models[kind, fold] = flexible.OutcomeModel(self.sample, rows) if is_own else build(rows)
        return self._models[kind, fold]

    def effect_model(self, name: str, fold: int | None) -> Predictor:
        sample = self.sample
        rows = self._rows(fold)
        if name == "x_learner":
            return self._crossed(fold)
        if name in _DIRECT:
            model = partial(_difference, self.outcome_model(_DIRECT[name], fold))
            if not sample.has_other_controls:
                return model
            return self._regress(pick(sample.features, rows), model(pick(sample.covariates, rows)))
        features = pick(sample.features, rows)
        outcomes = (
            self._outcomes_within(rows) if name == "dr_learner" and fold is not None else self.outcomes()
        )
        target = outcomes.corrected(sample).effect[rows]
        if name == "dr_learner":
            return self._regress(features, target)
        weights = self.precision[rows]
        if name in ("lines", "curves"):
            return flexible.regression(features, target, weights, curved=name == "curves")
        return (flexible.tree if name == "tree" else flexible.boosting)(
            features, target, weights, sample.seed
        )

    @property
    def precision(self) -> Floats:
        """Of each doubly robust effect. Weights that the features do not fix would change whose it is."""
        chance = self.sample.propensity
        return np.ones(len(chance)) if self.sample.has_other_controls else chance * (1 - chance)

    def each(self, job: Callable[[Item], Answer], items: Sequence[Item], rows: int = 0) -> list[Answer]:
        return run_each(job, items, (self.learner, self.effect_learner), rows or len(self.sample.outcome))

    def _rows(self, fold: int | None) -> Mask:
        return np.asarray(self.sample.folds != (-1 if fold is None else fold))

    def _outcomes_within(self, rows: Mask) -> Outcomes:
        """Cross-fitted between halves of these rows, or a learner that memorises would pass on the others."""
        sample = self.sample
        means = np.zeros((2, len(rows)))
        halves = assign_folds(np.lexsort((sample.treated, rows)), 2, sample.cluster, sample.seed + 1)
        for half in (0, 1):
            unseen = rows & (halves == half)
            found = self._pair(rows & ~unseen)(pick(sample.covariates, unseen))
            means[:, unseen] = found.untreated, found.treated
        return Outcomes(*means)

    def _by_fold(self, predict: Callable[[int, Mask], Floats]) -> Floats:
        folds = list(enumerate(self.sample.fold_rows))
        gathered = np.empty((2, len(self.sample.outcome)))
        parts = self.each(lambda fold: predict(*fold), folds)
        for (_, rows), part in zip(folds, parts, strict=True):
            gathered[:, rows] = part
        return gathered

    def _learn(self, columns: Floats, outcome: Floats) -> Predictor:
        return fit_learner(
            self.learner, columns, outcome, is_binary=self.sample.is_binary, seed=self.sample.seed
        )

    def _regress(self, columns: Floats, effects: Floats) -> Predictor:
        if self.effect_learner is None:
            return flexible.regression(columns, effects, np.ones(len(effects)))
        return fit_learner(self.effect_learner, columns, effects, is_binary=False, seed=self.sample.seed)

    def _single(self, rows: Mask) -> OutcomeModel:
        sample = self.sample
        model = self._learn(
            _interacted(pick(sample.covariates, rows), sample.treated[rows]), sample.outcome[rows]
        )
        return partial(_both, partial(_in_arm, model, 0), partial(_in_arm, model, 1))

    def _pair(self, rows: Mask) -> OutcomeModel:
        sample = self.sample
        arms = [rows & ~sample.treated, rows & sample.treated]
        models = self.each(lambda arm: self._learn(pick(sample.covariates, arm), sample.outcome[arm]), arms)
        return partial(_both, models[0], models[1])

    def _crossed(self, fold: int | None) -> Predictor:
        sample = self.sample
        rows = self._rows(fold)
        covariates = pick(sample.covariates, rows)
        treated = sample.treated[rows]
        outcome = sample.outcome[rows]
        means = self.outcome_model("pair", fold)(covariates)
        chance = sample.propensity[rows]
        imputed = np.where(treated, outcome - means.untreated, means.treated - outcome)
        arms = self.each(lambda arm: self._regress(covariates[arm], imputed[arm]), [~treated, treated])
        log_odds: Predictor = partial(constant, float(logit(chance[0])))
        if np.ptp(chance):
            log_odds = flexible.regression(covariates, logit(chance), np.ones(len(chance)))
        model = partial(_mixed, partial(_both, arms[0], arms[1]), log_odds)
        return (
            self._regress(pick(sample.features, rows), model(covariates))
            if sample.has_other_controls
            else model
        )


def _interacted(covariates: Floats, treated: Any) -> Floats:
    return np.column_stack([covariates, treated, covariates * treated[:, None]])


def _in_arm(model: Predictor, arm: int, covariates: Floats) -> Floats:
    return model(_interacted(covariates, np.full(len(covariates), arm)))


def _both(untreated: Predictor, treated: Predictor, covariates: Floats) -> Outcomes:
    return Outcomes(untreated(covariates), treated(covariates))


def _difference(model: OutcomeModel, covariates: Floats) -> Floats:
    return model(covariates).effect


def _mixed(arms: OutcomeModel, log_odds: Predictor, covariates: Floats) -> Floats:
    """Where most are treated, the untreated rows' imputed effects rest on the better outcome model."""
    effects = arms(covariates)
    chance = expit(log_odds(covariates))
    return np.asarray(chance * effects.untreated + (1 - chance) * effects.treated)
