"""A marginal structural model, fitted with stabilised weights (Robins, Hernán and Brumback 2000).

A row's weight is the product over the steps of

    P(its treatment | the earlier treatments) / P(its treatment | its whole history)

Among the weighted rows nothing confounds the treatments, so the outcome is regressed on them alone, with
every interaction that the rows can show. The errors allow for the weights having been fitted. Where one row
could carry much of the weight, they also allow for the gap to the g-formula.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.errors import DataError, OptionError
from causal_dag.estimators.estimates import Estimates
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.sequential.g_formula import GFormula
from causal_dag.estimators.sequential.inference import Mean, fit_steps, restoring
from causal_dag.estimators.sequential.regimes import Regime
from causal_dag.estimators.sequential.regression import StepRegression
from causal_dag.estimators.sequential.sample import Sample
from causal_dag.graph.notation import Term
from causal_dag.learning.balance import effective_size
from causal_dag.learning.glm import GlmFit
from causal_dag.learning.propensity import logistic_propensity, short_of_certain
from causal_dag.learning.sieve import Sieve
from causal_dag.numerics.arrays import Floats
from causal_dag.tables.dataset import Dataset

_DEGREE = 2  # A judgement, whose coverage benchmarks/g_methods_coverage.py measures.
_MOST_WEIGHT_OF_A_ROW = 0.1  # Likewise. As a share of the table's rows.


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    return fit_steps(plan, dataset, explain, _MarginalModel, "hc3")


@dataclass(frozen=True)
class _Propensity:
    """A logistic model of one treatment. Arrays have a leading axis of one replication."""

    basis: Floats
    model: GlmFit
    residuals: Floats

    @classmethod
    def of(cls, sample: Sample, treatment: Term, given: Sequence[Term], degree: int) -> "_Propensity":
        treated = sample.values(treatment)
        rarer = min(treated.sum(), sample.size - treated.sum())
        sieve = Sieve(sample.columns(given), [], treated, degree, information=rarer, cluster=sample.cluster)
        basis = sieve.basis()[None]
        model = logistic_propensity(basis, treated[None] == 1, sample.weights[None])
        return cls(basis, model, treated - model.mean)

    @property
    def of_received(self) -> Floats:
        """Each row's probability of the treatment that it got."""
        return short_of_certain(1 - np.abs(self.residuals[0]))

    def scores(self, of_weighted_fit: Floats) -> Floats:
        """What fitting this model adds to those scores, where it is a factor of the weights."""
        gradient = np.matvec(self.basis, of_weighted_fit * self.residuals)
        scores: Floats = (self.model.sensitivity(self.basis, gradient) * self.residuals)[0]
        return scores


class _MarginalModel:
    def __init__(self, sample: Sample, errors: str) -> None:
        self._sample = sample
        self._errors = errors
        self._numerators = []
        self._denominators = []
        degree = sample.plan.options.degree or _DEGREE
        treatments: list[Term] = []
        weights = np.ones(sample.size)
        for step in sample.steps:
            (term,) = step.treatments
            if sample.levels(term) != 2:
                raise DataError(
                    f"The method 'msm' weights by the chance of a 0/1 treatment, which '{term.name}' is not.",
                    f"Use {flag('method', 'g_formula')}.",
                )
            self._numerators.append(_Propensity.of(sample, term, treatments, degree))
            self._denominators.append(_Propensity.of(sample, term, step.history, degree))
            weights *= self._numerators[-1].of_received / self._denominators[-1].of_received
            treatments.append(term)
        self._regression = StepRegression(sample, treatments, (), len(treatments), weights)
        self._coefficients = self._regression.coefficients(sample.outcome)
        self._residuals = sample.outcome - self._coefficients @ self._regression.basis
        self._restoring = restoring(self._regression.leverage, errors)
        leverages = [each.model.information(each.basis).leverage[0] for each in self._denominators]
        self._restoring_weights = restoring(np.max(leverages, axis=0), errors)
        self.description = Note("estimates.msm", terms=self._regression.rank)
        self.notes = [
            Note(
                "estimates.stabilised_weights",
                mean=float(weights.mean()),
                largest=float(weights.max()),
                effective_rows=round(float(effective_size(weights[None])[0])),
            )
        ]

    def reference(self, regimes: Iterable[Regime]) -> GFormula | None:
        if max(map(self._largest_weight, regimes)) < _MOST_WEIGHT_OF_A_ROW * self._sample.size:
            return None
        self.notes.append(Note("estimates.widened_for_weights"))
        return GFormula(self._sample, self._errors)

    def _largest_weight(self, regime: Regime) -> float:
        """The most rows that one would stand for, had it followed the regime for one more step."""
        weights = self._sample.weights
        largest = 0.0
        for setting, propensity in zip(regime.settings, self._denominators, strict=True):
            ((term, share),) = setting.items()
            chance = short_of_certain(propensity.model.mean[0])
            if_treated = weights * share / chance
            if_untreated = weights * (1 - share) / (1 - chance)
            largest = max(largest, if_treated.max(), if_untreated.max())
            weights = np.where(self._sample.values(term), if_treated, if_untreated)
        return largest

    def mean(self, regime: Regime) -> Mean:
        setting = {term: values for each in regime.settings for term, values in each.items()}
        if len(setting) < len(regime.settings) or any(map(np.ptp, setting.values())):
            raise OptionError(
                "The method 'msm' compares scenarios that set every treatment to a fixed value.",
                f"For rules, or for the table as it was, use {flag('method', 'g_formula')}.",
            )
        combination = self._regression.basis_under(setting)[:, 0]
        plain = self._regression.row_weights(combination) * self._residuals
        scores = plain * self._restoring
        for numerator, denominator in zip(self._numerators, self._denominators, strict=True):
            scores += numerator.scores(plain) - denominator.scores(plain)
        return Mean(float(self._coefficients @ combination), scores * self._restoring_weights)
