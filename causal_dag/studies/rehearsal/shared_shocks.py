"""Shocks that a panel's units share. A model's units are independent, so extra noise stands in for them."""

from typing import NamedTuple

import numpy as np

from causal_dag.estimators.planning import Plan
from causal_dag.numerics.arrays import Floats, sum_by
from causal_dag.studies.rehearsal.fitting import EquationFits, Noise
from causal_dag.studies.rehearsal.observed import ObservedData
from causal_dag.studies.rehearsal.regressors import columns_of, remainder

_WORTH_KEEPING = 1.1  # A judgement: a smaller design effect moves an SD by under 5%.


class SharedShocks(NamedTuple):
    # The variance of an estimate, over what it would be with independent units.
    design_effect: float
    extra: Noise


def shared_shocks(fit: EquationFits, plan: Plan) -> SharedShocks | None:
    """Moulton's factor, from what the controls leave of the treatment and of the outcome."""
    observed = fit.observed
    question = plan.question
    if observed.units < 2 or not observed.is_series:
        return None
    treatments = [observed.column(node) for node in question.treatment_names]
    controls = [observed.column(name) for name, lag in plan.controls if name in fit.equations and not lag]
    others = [
        r
        for r in fit.regressors[question.outcome]
        if r.node in observed.graph.calendar_nodes.intersection(plan.adjustment)
    ]
    controls += columns_of(others)
    cause = observed.regress(sum(treatments[1:], treatments[0]), controls).residuals
    outcome = remainder(question.outcome, fit.regressors[question.outcome], observed)
    effect = observed.regress(outcome, [*controls, *treatments])
    of_cause, cause_sds = _between_units(observed, observed.innovations(cause, effect.rho))
    of_effect, effect_sds = _between_units(observed, observed.innovations(effect.residuals, effect.rho))
    if plan.options.period_effects:
        factor = (1 - of_effect) / max(1 - of_cause, 0.01)
    else:
        weights = cause_sds * effect_sds
        factor = 1 + of_cause * of_effect * (weights.sum() ** 2 / (weights @ weights) - 1)
    if not factor > _WORTH_KEEPING:
        return None
    return SharedShocks(factor, Noise(float(effect.residuals.std() * np.sqrt(factor - 1)), effect.rho))


def _between_units(observed: ObservedData, shocks: Floats) -> tuple[float, Floats]:
    """The average correlation of two units in one period, and each unit's SD."""
    sds = np.sqrt(observed.by_unit(shocks**2))
    period = observed.period.astype(np.int64)
    scaled = shocks / np.where(sds > 0, sds, 1)[observed.unit]
    counts = np.bincount(period)
    products = (sum_by(scaled, period, len(counts)) ** 2).sum() - scaled @ scaled
    return max(float(products / max(counts @ (counts - 1), 1)), 0.0), sds
