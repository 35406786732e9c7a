"""From one arm's dataset to a sample: columns, propensities, overlap and folds."""

from dataclasses import dataclass, replace

import numpy as np

from causal_dag.campaigns.uplift import flexible
from causal_dag.campaigns.uplift.encoding import Encoding
from causal_dag.campaigns.uplift.experiment import is_balanced
from causal_dag.campaigns.uplift.features import Roles
from causal_dag.campaigns.uplift.sample import Sample, pick
from causal_dag.core.words import counted, listing
from causal_dag.errors import DataError
from causal_dag.estimators.design import Design
from causal_dag.estimators.groups import nuisance
from causal_dag.estimators.groups.overlap import find_overlap
from causal_dag.estimators.groups.sample import Groups
from causal_dag.estimators.options import EstimateOptions
from causal_dag.estimators.planning import make_plan
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term
from causal_dag.learning.learners import assign_folds, content_order
from causal_dag.numerics.arrays import Floats, Integers, Mask, is_binary
from causal_dag.tables.dataset import Dataset

_FOLDS = 5
_FEWEST_IN_A_GROUP = 20
_MOST_WEIGHT = 50  # Over that of the average row of its group.


@dataclass(frozen=True)
class Prepared:
    data: Dataset
    sample: Sample
    rows: Integers  # Where the dataset holds each of the sample's rows.
    encoding: Encoding  # Of the features.
    is_weighted: bool
    estimand: str
    notes: tuple[str, ...]


def require_two_arms(data: Dataset, roles: Roles) -> None:
    name = roles.treatment
    values = data.columns[roles.treatment][0]
    if not np.ptp(values):
        raise DataError(
            f"The treatment '{name}' has a single arm: it is {values[0]:g} in every row.",
            "Uplift needs both treated and untreated customers.",
        )
    if not is_binary(values):
        raise DataError(
            f"Uplift compares treated rows with untreated ones, but '{name}' is not 0s and 1s.",
            "If its values are arms, name the control with --control. For an amount, use `estimate`.",
        )
    if roles.outcome in data.levels:
        raise DataError(f"The outcome '{roles.outcome}' is a category.", "Code it as 0 and 1, or as amounts.")


def prepare(graph: Graph, roles: Roles, data: Dataset, options: EstimateOptions) -> Prepared:
    treated = data.columns[roles.treatment][0] == 1
    outcome = data.columns[roles.outcome][0]
    encoding = Encoding(graph, data, roles.features)
    covariates = encoding.columns(data)
    feature_count = covariates.shape[1]
    count = options.folds or _FOLDS
    if others := roles.covariates[len(roles.features) :]:
        covariates = np.hstack([covariates, Encoding(graph, data, others).columns(data)])
    _require_enough(roles, treated, outcome, data.unit, count)
    rows = content_order(np.vstack([covariates.T, treated, outcome]), options.seed)
    covariates = covariates.T.take(rows, axis=1).T
    treated = treated[rows]
    outcome = outcome[rows]
    cluster = _clusters(data, rows)
    notes = []
    estimand = "ate"
    is_weighted = not roles.is_random
    if roles.is_random and not is_balanced(covariates, treated, cluster):
        is_weighted = True
        notes.append(
            f"The graph says that {roles.treatment} was random, but the features predict it far beyond "
            "chance. The A/B table is then biased. All else is weighted by propensity; add the missing edges."
        )
    chance = np.full(len(rows), treated.mean())
    if is_weighted:
        groups = _groups(graph, roles, data, options)
        positions = np.arange(data.rows)[groups.design.positions(slice(0, data.rows))]
        if groups.wide or options.propensity_learner is not None:
            chance[positions] = nuisance.propensity(groups)[0]
        else:
            thirds = assign_folds(np.arange(len(rows)), 3, cluster, options.seed)
            chance[rows] = flexible.propensity(covariates, treated, thirds, options.seed)
        overlap = find_overlap(groups, chance[positions][None])
        kept = np.isin(rows, positions[overlap.kept[0]])
        rows = rows[kept]
        covariates = pick(covariates, kept)
        estimand = overlap.estimand or estimand
        treated = treated[kept]
        outcome = outcome[kept]
        cluster = _clusters(data, rows)
        notes += overlap.notes
        if overlap.dropped:
            left_out = listing(
                f"{counted(int(at.sum()), 'row')} that {why}" for why, at in overlap.dropped.items()
            )
            notes.append(
                f"Left out {left_out}. Every figure is about the rest, "
                "and a score for such a customer is a guess."
            )
            _require_enough(roles, treated, outcome, cluster, count)
        share = treated.mean()
        chance = chance[rows].clip(share / _MOST_WEIGHT, 1 - (1 - share) / _MOST_WEIGHT)
    folds = assign_folds(np.argsort(treated, kind="stable"), count, cluster, options.seed)
    sample = Sample(
        covariates, feature_count, treated, outcome, chance, is_binary(outcome), folds, cluster, options.seed
    )
    return Prepared(data, sample, rows, encoding, is_weighted, estimand, tuple(notes))


def _clusters(data: Dataset, rows: Integers) -> Integers | None:
    """None where each unit has one row, and so only names it."""
    if data.unit is None or len(data.unit_labels) == data.rows:
        return None
    return np.unique(data.unit[rows], return_inverse=True)[1]


def _groups(graph: Graph, roles: Roles, data: Dataset, options: EstimateOptions) -> Groups:
    plan = make_plan(graph, options, is_series=False, is_panel=data.unit is not None, is_binary=True)
    plan = replace(plan, controls=tuple(map(Term, roles.covariates)))
    return Groups(Design(plan, data, plan.controls), data)


def _require_enough(roles: Roles, treated: Mask, outcome: Floats, units: Integers | None, folds: int) -> None:
    sizes = [int(arm.sum()) if units is None else len(np.unique(units[arm])) for arm in (treated, ~treated)]
    if min(sizes) < max(_FEWEST_IN_A_GROUP, folds):
        raise DataError(
            f"'{roles.treatment}' has {sizes[0]:,} treated and {sizes[1]:,} untreated "
            f"{'rows' if units is None else 'units'}, and uplift needs at least "
            f"{max(_FEWEST_IN_A_GROUP, folds):,} of each.",
            "Give fewer --folds."
            if folds > _FEWEST_IN_A_GROUP
            else "For the average effect, use `estimate`.",
        )
    if not np.ptp(outcome):
        raise DataError(
            f"The outcome '{roles.outcome}' is {outcome[0]:g} in every row, so nothing can lift it."
        )
