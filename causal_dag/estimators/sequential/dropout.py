"""Censoring weights for a long table, in which those who leave have no empty cell to show it.

If leaving is at random given the history, the rows that remain stand for everyone once each has the weight

    product over its unit's earlier visits of P(stay | period) / P(stay | period, history)

(Robins, Hernán and Brumback 2000). The errors take the weights as known, which tends to be conservative.
"""

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.errors import DataError
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.rows import Rows
from causal_dag.graph.notation import Term, name_list
from causal_dag.learning.glm import LOGISTIC, fit_glm
from causal_dag.learning.propensity import short_of_certain
from causal_dag.learning.sieve import Factors, Sieve
from causal_dag.numerics.arrays import Floats, Integers, Mask
from causal_dag.tables.dataset import Dataset, has_predecessor

# These are judgements.
_FEWEST_LEAVERS = 20  # For a model of leaving.
_DEGREE = 2
_SLIM_CHANCE = 0.01
_MOST_SLIM_SHARE = 0.25  # Of those who leave.


def censoring_weights(plan: Plan, rows: Rows, chunk: Dataset) -> tuple[Floats, list[Note]]:
    """For each of the ``rows``, with a mean of 1. A unit that returns after a gap starts afresh."""
    even = np.ones(rows.rows)
    period = chunk.period
    if chunk.unit is None or period is None or not rows.depth:
        return even, []
    starts = ~has_predecessor(period, chunk.unit)
    stays = np.append(~starts[1:], False)
    first = np.flatnonzero(starts)[np.cumsum(starts) - 1]
    visit = np.arange(chunk.rows) - first
    # Where everyone leaves, the study has ended.
    at_risk = (_share(stays, period) > 0) & (_share(stays, visit) > 0)
    usual = _share(stays[at_risk], period[at_risk])
    at_risk[at_risk] = usual < 1
    usual = usual[usual < 1]
    leavers = int(np.count_nonzero(~stays[at_risk]))
    if leavers < _FEWEST_LEAVERS:
        return even, [Note("estimates.few_dropouts", count=leavers)] if leavers else []
    names = [name for name in plan.variables if name != plan.graph.unit]
    history = _history(plan, chunk, names, visit)[:, at_risk]
    chance = _chance_to_stay(history, stays[at_risk], usual)
    if np.mean(chance[~stays[at_risk]] < _SLIM_CHANCE) > _MOST_SLIM_SHARE:
        raise DataError(
            f"Units with some values of {name_list(names, 'or')} always drop out, so no row shows what would "
            "have become of them.",
            "If an event such as death ends the rows, give each visit nodes and columns of its own, with one "
            "row for each person, and carry the outcome forward.",
        )
    factors = np.zeros(chunk.rows)
    factors[at_risk & stays] = np.log(usual / short_of_certain(chance))[stays[at_risk]]
    before = np.cumsum(factors) - factors
    weights = np.exp(before - before[first])[rows.positions(slice(0, rows.rows))]
    weights /= weights.mean()
    note = Note("estimates.dropout_weights", count=leavers, names=tuple(names), largest=float(weights.max()))
    return weights, [note]


def _share(stays: Mask, group: Integers) -> Floats:
    """For each row, the share of its group that stays."""
    return np.asarray(np.bincount(group, stays)[group] / np.bincount(group)[group])


def _history(plan: Plan, chunk: Dataset, names: list[str], visit: Integers) -> Floats:
    """Each column at this visit and the one before, for which a first visit stands in. (columns, rows)."""
    terms = [Term(name) for name in names]
    every = Rows(plan.graph, chunk, terms, plan.errors, unit_effects=False)
    blocks = [feature.values(slice(0, chunk.rows)) for feature in every.features(chunk, terms)]
    now = np.concatenate([np.reshape(1.0 * block, (-1, chunk.rows)) for block in blocks])
    earlier = now[:, np.arange(chunk.rows) - (visit > 0)]
    return np.concatenate([now, earlier[(earlier != now).any(axis=1)], [visit == 0]])


def _chance_to_stay(history: Floats, stays: Mask, usual: Floats) -> Floats:
    """By a logistic regression, in which the log odds of the period's ``usual`` share are one more column."""
    columns = [Factors(each) for each in (*history, np.log(usual / (1 - usual))) if np.ptp(each)]
    rarer = min(stays.sum(), (~stays).sum())
    target = stays.astype(np.float64)
    basis = Sieve(columns, [], target, _DEGREE, information=rarer).basis()
    return np.asarray(fit_glm(LOGISTIC, basis[None], target[None]).mean[0])
