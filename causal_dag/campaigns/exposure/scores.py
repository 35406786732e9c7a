"""The two cross-fitted models, of who is exposed and of who would visit anyway, and who can be compared."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import logit

from causal_dag.campaigns.exposure.groups import Nearby
from causal_dag.campaigns.exposure.logs import Sparse
from causal_dag.learning.learners import assign_folds, cross_fit, make_learner
from causal_dag.numerics.arrays import Floats, Mask, reciprocal

FOLDS = 8
_MOST_SEGMENTS = 30
_FEWEST_MEMBERS = 10
_MOST_ODDS = 19  # A chance of 95%.
_BEYOND_THE_LAST_CONTROL = 1.0  # In log odds.
_NEARLY_SURE = 1e-4
_KNOTS = (4, 2)  # Along the first and the second principal component.


def opportunity(nearby: Nearby) -> dict[str, Floats]:
    """How many chances the window gave someone to be exposed, and how long to visit afterwards.

    These and the times of the passes alone come from the window itself. Whoever happens to be out more in it
    is likelier both to have one viewable pass and to visit, and no history can show that.
    """
    return {"passes in the window": np.log(nearby.passes), "days since first pass": nearby.days_left}


def standardised(features: Mapping[str, Floats]) -> Floats:
    """Shape (people, features), without the constant ones."""
    columns = np.column_stack(list(features.values()))
    spread = columns.std(axis=0)
    varies = spread > 1e-9 * np.abs(columns).max(axis=0)
    return np.asarray(((columns - columns.mean(axis=0)) * reciprocal(spread, varies))[:, varies])


def common_segments(names: tuple[str, ...], segments: Sparse) -> dict[str, Floats]:
    """Indicators of the largest segments, for the models. Matching uses them all."""
    sizes = segments.sum(axis=0)
    largest = np.argsort(-sizes, kind="stable")[:_MOST_SEGMENTS]
    largest = largest[sizes[largest] >= _FEWEST_MEMBERS]
    return dict(zip((names[code] for code in largest), segments[:, largest].toarray().T, strict=True))


def bends(nearby: Nearby, habits: Floats) -> dict[str, Floats]:
    """Terms for what acts in no straight line: the `opportunity`, and the main ways in which habits differ.

    People come in kinds, such as commuters, so that a straight line through their habits leaves some of the
    difference between kinds in the estimate.
    """
    passes = np.log(nearby.passes)
    days = np.log(nearby.days_left + 0.25)
    terms = {"one pass": (nearby.passes == 1).astype(float), "passes squared": passes**2, "log days": days}
    directions = np.linalg.eigh(habits.T @ habits)[1][:, ::-1]
    for rank, (knots, position) in enumerate(zip(_KNOTS, (habits @ directions).T, strict=False)):
        for knot, at in enumerate(np.quantile(position, np.arange(1, knots + 1) / (knots + 1))):
            terms[f"habit {rank}, bend {knot}"] = np.abs(position - at)
        terms[f"habit {rank} by passes"] = position * (passes - passes.mean())
        terms[f"habit {rank} by days"] = position * (days - days.mean())
    return terms


def default_learner() -> Any:
    """Logistic regression, with the light penalty that keeps a rare segment from separating the groups."""
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(C=0.3, solver="newton-cholesky")


def chances(
    learner: object, features: Floats, target: Floats, seed: int, among: Mask | bool = True
) -> Floats:
    """Each person's chance of ``target``, from models fitted to the other folds' people in ``among``."""
    taught = np.broadcast_to(among, len(target))
    order = np.random.default_rng(seed).permutation(len(target))
    # Dealt kind by kind, so that every fold has its share of a rare outcome.
    folds = assign_folds(order[np.argsort((target + 2 * taught)[order], kind="stable")], FOLDS)
    if min(target[taught].sum(), (1 - target[taught]).sum()) < 2:
        predicted = np.full(len(target), target[taught].mean())
    else:
        model = default_learner() if learner is None else make_learner(learner, is_binary=True, seed=seed)
        predicted = cross_fit(model, features, target, order, folds, taught)
    return predicted.clip(_NEARLY_SURE, 1 - _NEARLY_SURE)


def comparable(nearby: Nearby, propensity: Floats) -> Mask:
    """Leave out those who were all but sure to be exposed, since hardly anyone like them was not."""
    exposed = nearby.exposed
    score = logit(propensity)
    most_odds = max(_MOST_ODDS, 5 * exposed.sum() / (~exposed).sum())
    # A penalised model is never quite sure, even where the groups do not meet at all.
    highest = min(np.log(most_odds), score[~exposed].max() + _BEYOND_THE_LAST_CONTROL)
    return np.asarray((score <= highest) & (nearby.passes <= nearby.passes[~exposed].max()))
