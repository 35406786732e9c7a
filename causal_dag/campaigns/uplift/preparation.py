"""From one arm's dataset to a sample: columns, propensities, overlap and folds."""

from dataclasses import dataclass, replace

import numpy as np

from causal_dag.campaigns.uplift.ab_test import is_balanced
from causal_dag.campaigns.uplift.encoding import Encoding
from causal_dag.campaigns.uplift.options import MetalearnerOptions
from causal_dag.campaigns.uplift.roles import Roles
from causal_dag.campaigns.uplift.sample import UpliftSample, take_rows
from causal_dag.campaigns.uplift.threads import Runner
from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.errors import DataError, OptionError
from causal_dag.graph.graph import Graph
from causal_dag.learning.cross_fitting import content_order
from causal_dag.learning.overlap import require_overlap
from causal_dag.learning.propensity import fit_propensity
from causal_dag.learning.sample import Sample
from causal_dag.learning.weights import truncated_propensity
from causal_dag.learning.working_models import USUAL_FOLDS, choose_model
from causal_dag.numerics.arrays import Floats, Integers, Mask, is_binary
from causal_dag.tables.dataset import Dataset

_FEWEST_IN_A_GROUP = 20  # A judgement: it gives the average decile two rows of each group.


@dataclass(frozen=True, kw_only=True)
class Prepared:
    data: Dataset
    sample: UpliftSample
    rows: Integers  # Where the dataset holds each of the sample's rows.
    encoding: Encoding  # Of the features.
    is_weighted: bool
    estimand: str
    notes: tuple[Note, ...]


def require_two_arms(data: Dataset, roles: Roles) -> None:
    name = roles.treatment
    values = data.columns[name][0]
    if not np.ptp(values):
        raise DataError(
            f"The treatment '{name}' has a single arm: it is {values[0]:g} in every row.",
            "Uplift needs both treated and untreated customers.",
        )
    if not is_binary(values):
        raise DataError(
            f"Uplift compares treated rows with untreated ones, but '{name}' is not 0s and 1s.",
            f"If its values are arms, name the control with {flag('control')}. "
            "For an amount, use `estimate`.",
        )
    if roles.outcome in data.levels:
        raise DataError(f"The outcome '{roles.outcome}' is a category.", "Code it as 0 and 1, or as amounts.")


def prepare(graph: Graph, roles: Roles, data: Dataset, options: MetalearnerOptions) -> Prepared:
    treated = data.columns[roles.treatment][0] == 1
    outcome = data.columns[roles.outcome][0]
    fold_count = options.folds or USUAL_FOLDS
    encoding = Encoding(graph, data, roles.features)
    covariates = encoding.columns(data)
    feature_count = covariates.shape[1]
    if others := roles.covariates[len(roles.features) :]:
        covariates = np.hstack([covariates, Encoding(graph, data, others).columns(data)])
    _require_enough(roles, treated, outcome, data.unit, fold_count)
    if options.learner == "logistic" and not is_binary(outcome):
        raise OptionError(
            f"{flag('learner', 'logistic')} needs an outcome of 0s and 1s, and '{roles.outcome}' is not one.",
            f"Give {flag('learner', 'linear')}.",
        )
    rows = content_order([*covariates.T, treated, outcome], options.seed)
    covariates = covariates.T.take(rows, axis=1).T
    cluster = _clusters(data, rows)
    propensity = np.full(len(rows), treated.mean())
    estimand = "ate"
    notes = []
    is_weighted = not (roles.is_random and is_balanced(covariates, treated[rows], cluster))
    if is_weighted and roles.is_random:
        notes.append(Note("uplift.not_random", treatment=roles.treatment))
    if is_weighted:
        observed = Sample.of_table(
            Encoding(graph, data, roles.covariates).controls(data, rows),
            treated[rows],
            outcome[rows],
            cluster=cluster,
            treatment_name=roles.treatment,
            trim=options.trim,
            is_ordered=True,
        )
        propensity = _propensity(observed, options)
        overlap = require_overlap(observed, propensity[None])
        kept = overlap.kept[0]
        rows = rows[kept]
        covariates = take_rows(covariates, kept)
        cluster = _clusters(data, rows)
        estimand = overlap.estimand or estimand
        notes += overlap.notes
        if overlap.dropped:
            counts = tuple((reason, int(dropped.sum())) for reason, dropped in overlap.dropped.items())
            notes.append(Note("uplift.left_out", counts=counts))
            _require_enough(
                roles,
                treated[rows],
                outcome[rows],
                cluster,
                fold_count,
                " with look-alikes in the other group",
            )
        propensity = truncated_propensity(propensity[kept], treated[rows], among_treated=False)
    treated = treated[rows]
    outcome = outcome[rows]
    sample = UpliftSample(
        covariates=covariates,
        feature_count=feature_count,
        treated=treated,
        outcome=outcome,
        propensity=propensity,
        is_binary=is_binary(outcome),
        fold_count=fold_count,
        cluster=cluster,
        seed=options.seed,
        finds_steps=is_weighted and options.steps,  # In an experiment, a missed step biases nothing.
    )
    return Prepared(
        data=data,
        sample=sample,
        rows=rows,
        encoding=encoding,
        is_weighted=is_weighted,
        estimand=estimand,
        notes=tuple(notes),
    )


def _propensity(sample: Sample, options: MetalearnerOptions) -> Floats:
    # `learner` is for the outcome alone here, so the propensity must not fall back on it.
    model = choose_model(replace(options, learner=None), "propensity", sample, default="flexible")
    if model.learner == "flexible":
        model = replace(model, mapper=Runner((None,), sample.treated.size), finds_steps=options.steps)
    return np.asarray(fit_propensity(sample, model)[0])


def _clusters(data: Dataset, rows: Integers) -> Integers | None:
    """None where each unit has one row, and so only names it."""
    if data.unit is None or len(data.unit_labels) == data.rows:
        return None
    return np.unique(data.unit[rows], return_inverse=True)[1]


def _require_enough(
    roles: Roles, treated: Mask, outcome: Floats, units: Integers | None, folds: int, which: str = ""
) -> None:
    sizes = [int(arm.sum()) if units is None else len(np.unique(units[arm])) for arm in (treated, ~treated)]
    needed = max(_FEWEST_IN_A_GROUP, folds)
    if min(sizes) < needed:
        noun = "rows" if units is None else "units"
        has_many_folds = folds > _FEWEST_IN_A_GROUP
        raise DataError(
            f"'{roles.treatment}' has {sizes[0]:,} treated and {sizes[1]:,} untreated {noun}{which}, and "
            f"uplift needs at least {needed:,} of each.",
            f"Give fewer {flag('folds')}." if has_many_folds else "For the average effect, use `estimate`.",
        )
    if not np.ptp(outcome):
        raise DataError(
            f"The outcome '{roles.outcome}' is {outcome[0]:g} in every row, so nothing can lift it."
        )
