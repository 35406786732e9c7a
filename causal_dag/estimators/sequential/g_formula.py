"""The g-formula (Robins 1986), by iterated conditional expectations (Bang and Robins 2005).

With A_k the treatment of step k, H_k its history and d_k the value that the regime gives it, the mean outcome
under the regime is the mean of Z_1, where

    Z_(K+1) = Y        Q_k(h, a) = E[Z_(k+1) | H_k = h, A_k = a]        Z_k = Q_k(H_k, d_k)

Pearl's (2001) mediation formula is the case of two steps. No confounder or mediator needs a model of its own,
so each may be an amount, a count, a category or 0/1, and nothing is simulated.

Each Q_k is fitted by least squares on a sieve. Small fixed models cannot all be right under feedback, and
then find an effect where there is none (the g-null paradox; Robins and Wasserman 1997). A sieve's bias is the
product of what it misses of Q_k and of the inverse probability weights, and it shrinks as the rows grow.
"""

from collections.abc import Iterable

from causal_dag.core.notes import Note
from causal_dag.estimators.estimates import Estimates
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.sequential.inference import Mean, fit_steps, restoring
from causal_dag.estimators.sequential.regimes import SMALL_SHIFT, Regime
from causal_dag.estimators.sequential.regression import StepRegression
from causal_dag.estimators.sequential.sample import Sample
from causal_dag.numerics.arrays import Floats
from causal_dag.tables.dataset import Dataset

_DEGREE = 4  # A judgement, whose coverage benchmarks/g_methods_coverage.py measures.


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    return fit_steps(plan, dataset, explain, GFormula, "hc2")


class GFormula:
    def __init__(self, sample: Sample, errors: str) -> None:
        self._sample = sample
        degree = sample.plan.options.degree or _DEGREE
        self._regressions = [
            StepRegression(sample, step.treatments, step.predictors, degree) for step in sample.steps
        ]
        self._restoring = [restoring(each.leverage, errors) for each in self._regressions]
        self.notes: list[Note] = []
        self.description = Note("estimates.g_formula", terms=tuple(each.rank for each in self._regressions))

    def reference(self, regimes: Iterable[Regime]) -> None:
        """Its errors need no check by another method."""

    def mean(self, regime: Regime) -> Mean:
        """The predictions go back from the outcome, and each row's weight in them forward from the start."""
        sample = self._sample
        settings = regime.settings
        if regime.is_at_once:
            merged = {term: values for setting in settings for term, values in setting.items()}
            settings = (*({} for _ in settings[1:]), merged)
        centre = float(sample.outcome.mean())  # Against rounding, where the outcome is far from zero.
        target = sample.outcome - centre
        fits: list[tuple[Floats, Floats]] = []
        for regression, setting in zip(self._regressions[::-1], settings[::-1], strict=True):
            coefficients = regression.coefficients(target)
            fits.insert(0, (coefficients, target - coefficients @ regression.basis))
            target = coefficients @ regression.basis_under(setting)
        shares = sample.weights / sample.size
        value = float(shares @ target)
        scores = shares * (target - value)
        weights = shares
        for position, (coefficients, residuals) in enumerate(fits):
            regression = self._regressions[position]
            setting = settings[position]
            under = regression.basis_under(setting)
            for term in regime.at_mean.intersection(setting):
                seen = sample.values(term)
                shift = SMALL_SHIFT * seen.std()
                moved = regression.basis_under({**setting, term: setting[term] + shift})
                slope = coefficients @ (moved - under) @ weights / shift
                scores += slope * shares * (seen - shares @ seen)
            weights = regression.row_weights(under @ weights)
            scores += weights * residuals * self._restoring[position]
        return Mean(centre + value, scores)
