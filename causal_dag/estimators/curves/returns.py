"""Draws of an estimate's figures, each a contrast of the fitted model. They have the shape (draws,).

effect of a window = mean over rows of the outcome's change, per unit that every term of the window rises
average ROAS       = sum of value * (outcome - outcome with none of the treatment) / its spend
marginal ROAS      = sum of value * (outcome with 1% more of it - outcome) / 1% of its spend
"""

from collections.abc import Sequence

import numpy as np

from causal_dag.core.options.level import DEFAULT_LEVEL
from causal_dag.estimators.curves.window_effect import WindowChange, window_effects
from causal_dag.estimators.estimates import IntervalEstimate
from causal_dag.estimators.planning import Plan
from causal_dag.fitting.equation import only_column
from causal_dag.fitting.model import FittedModel
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.intervals import critical_value
from causal_dag.scm.interventions import ROAS_SHARES, scaled

# A judgement, as a share of the root-mean-square spend. At zero, a Hill curve may be infinitely steep.
_STEP = 0.01
MOST_NEGATIVE = 0.25  # A judgement: a column that is negative in more of its rows is no spend.


def median_and_interval(draws: Floats, level: float) -> Floats:
    """The first axis, of draws, becomes one of the median and the ends of an equal-tailed interval."""
    return np.asarray(np.quantile(draws, [0.5, (1 - level) / 2, (1 + level) / 2], axis=0))


def summarised(draws: Floats, level: float) -> IntervalEstimate:
    """The median and an equal-tailed interval. The error restates the 95% one, so no wild draw sways it."""
    median, low, high = median_and_interval(draws.ravel(), level).tolist()
    _, least, most = median_and_interval(draws.ravel(), DEFAULT_LEVEL).tolist()
    return IntervalEstimate(median, (most - least) / (2 * critical_value()), (low, high))


def counted_window(plan: Plan, model: FittedModel, name: str) -> tuple[Term, ...]:
    """One treatment's terms. Where nothing states a carry-over's length, they span all of the fitted one.

    A study keeps the question's own window, for which it knows the truth.
    """
    graph = plan.graph
    terms = tuple(term for term in plan.question.treatment if term.name == name)
    is_stated = plan.options.horizon is not None or any(
        t.lag for t in graph.terms(plan.options.treatment or ())
    )
    adstock = graph.details(name).adstock
    if plan.is_simulated or is_stated or adstock is None or name not in graph.open_ended or len(terms) == 1:
        return terms
    fitted = [r.max_lag for each in model.with_calibrated for r in each.form.responses if r.node == name]
    further = max(fitted, default=0) - adstock.reach
    return (*terms, *(Term(name, terms[-1].lag + step) for step in range(1, further + 1)))


def effect_draws(
    plan: Plan, model: FittedModel, windows: Sequence[Sequence[Term]], direct: Sequence[bool] = ()
) -> Floats:
    """Shape (windows, draws), for one treatment. A switch is on against off, and an amount rises by one."""
    name = windows[0][0].name
    pairs = list(zip(windows, direct or [False] * len(windows), strict=True))
    rng = np.random.default_rng(plan.options.seed)
    if plan.is_binary:
        observed = model.causes[name]
        changes = [WindowChange(terms, state - observed, held) for state in (1, 0) for terms, held in pairs]
        on, off = np.split(window_effects(model, changes, rng).sum(axis=-1), 2)
        return np.asarray(on - off)
    size = np.sqrt(model.grid.unit_means(only_column(model.table, name) ** 2))
    step = _STEP * np.where(size > 0, size, size.mean())
    changes = [WindowChange(terms, step[:, None], held) for terms, held in pairs]
    return window_effects(model, changes, rng) @ (1 / step)


def roas_draws(plan: Plan, model: FittedModel, name: str, kind: str) -> Floats:
    """``kind`` is "average" or "marginal"."""
    if plan.graph.details(name).saturation is None and is_centred(model, name):
        # Its sum may be near zero, but on a straight line every return is the same.
        effects = effect_draws(plan, model, [counted_window(plan, model, name)])
        return money_per_unit(model, name) * effects.ravel()
    share = ROAS_SHARES[kind]
    change = model.total_change(scaled(name, 1 + share), model.table.value).ravel()
    return change / (share * float(_spend(model, name).sum()))


def money_per_unit(model: FittedModel, name: str) -> float:
    """What turns an effect, in the columns' own units, into a ROAS."""
    exposure = np.abs(only_column(model.table, name)).sum()
    return float(model.table.value.mean() * exposure / np.abs(_spend(model, name)).sum())


def is_centred(model: FittedModel, name: str) -> bool:
    """Whether the column is negative too often to be an amount with a few refunds."""
    return bool(np.mean(only_column(model.table, name) < 0) > MOST_NEGATIVE)


def _spend(model: FittedModel, name: str) -> Floats:
    return model.table.spend.get(name, only_column(model.table, name))
