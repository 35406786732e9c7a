"""One window, from the logs to the ensemble. The campaign and the placebo both go through here.

The lift among the exposed is estimated three ways: by matching on features, by weighting on the odds of
exposure, and by matching on the propensity. Each is a set of weights w on the unexposed, applied to what a
cross-fitted model m of visits leaves:

    lift = mean over the exposed of (Y - m)  -  sum over the unexposed of w (Y - m)

With the odds as weights, this is the doubly robust (AIPW) estimator of the effect on the treated.
Arrays have an entry for each person of the cohort.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from causal_dag.campaigns.exposure.cohort import FEWEST_IN_A_GROUP, Cohort
from causal_dag.campaigns.exposure.contrasts import Contrast, difference_in_means
from causal_dag.campaigns.exposure.ensemble import Disagreement, Member, disagreement, ensemble_shares
from causal_dag.campaigns.exposure.features import Columns, build_features, design_matrix, without
from causal_dag.campaigns.exposure.logs import Logs, Sparse
from causal_dag.campaigns.exposure.matching import Draws, Matcher
from causal_dag.campaigns.exposure.options import ExposureOptions
from causal_dag.campaigns.exposure.windows import Window
from causal_dag.campaigns.exposure.working_models import (
    FOLDS,
    ExposureModel,
    fit_exposure,
    odds_weights,
    predict_visits,
)
from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.errors import DataError
from causal_dag.estimators.estimates import IntervalEstimate
from causal_dag.numerics.arrays import Floats, Mask

METHODS = ("matching", "prediction", "propensity_matching")
# When to add a note. These are conventions, and change no figure.
_DISAGREEMENT_P_VALUE = 0.01
_FEW_VISITORS = 10
_MANY_UNTRACKED = 0.1


@dataclass(frozen=True, kw_only=True)
class Analysis:
    window: Window
    cohort: Cohort
    graph: Sparse  # Among all people.
    features: Columns
    exposure_model: ExposureModel
    predicted: Floats
    weights: Floats  # The ensemble's. They add up to 1 in each group.
    matches: Draws
    lift: IntervalEstimate
    naive: IntervalEstimate
    members: dict[str, Member]
    folds: tuple[float, ...]
    disagreement: Disagreement


def analyse(logs: Logs, cohort: Cohort, window: Window, options: ExposureOptions) -> Analysis:
    rng = np.random.default_rng(options.seed)
    features = build_features(logs, cohort, window.start, rng, options.seed)
    model = fit_exposure(features, cohort, options)
    _require_overlap(cohort, model.kept, window)
    predicted = predict_visits(model.design, cohort, options)

    group = model.kept & cohort.exposed
    controls = model.kept & ~cohort.exposed
    numbers = without(features.numbers, model.ignored)
    matcher = Matcher(logit(model.propensity), group, controls, rng)
    matches = matcher.by_distance(
        design_matrix(numbers),
        logs.people.segments[cohort.person],
        features.graph[cohort.person][:, cohort.person],
    )
    plain_weights = np.stack(  # (methods, folds, controls)
        [
            matches.weights(controls),
            np.tile(odds_weights(model.propensity, group, controls), (FOLDS, 1)),
            matcher.by_propensity().weights(controls),
        ]
    )

    # The prediction is taken off as it is. Given a slope of its own, its noise between folds, which runs
    # against each fold's outcomes, would turn that slope negative and bias the lift.
    residuals = cohort.visited - predicted
    contrast = Contrast(model.design, residuals, group, controls)
    uncorrected = cohort.visited[group].mean() - plain_weights.mean(axis=1) @ cohort.visited[controls]
    uncorrected[METHODS.index("prediction")] = residuals[group].mean()
    by_fold = contrast.bias_corrected(plain_weights)
    by_method = by_fold.mean(axis=1)
    fold_values = contrast.values(by_fold)
    shares = ensemble_shares(by_method, (predicted * (1 - predicted))[controls])
    heterogeneity = disagreement(contrast.values(by_method), contrast.covariance(by_method))

    members = {}
    for index, name in enumerate(METHODS):
        estimate = contrast.estimate(by_method[index], options.level)
        members[name] = Member(
            value=estimate.value,
            std_error=estimate.std_error,
            interval=estimate.interval,
            uncorrected=float(uncorrected[index]),
            share=float(shares[index]),
            folds=() if name == "prediction" else tuple(fold_values[index].tolist()),
        )
    weights = group / group.sum()
    weights[controls] = shares @ by_method
    return Analysis(
        window=window,
        cohort=cohort,
        graph=features.graph,
        features=numbers | features.indicators,
        exposure_model=model,
        predicted=predicted,
        weights=weights,
        matches=matches,
        lift=contrast.estimate(weights[controls], options.level, heterogeneity.added_std_error**2),
        naive=difference_in_means(cohort.visited, cohort.exposed, options.level),
        members=members,
        folds=tuple((shares @ fold_values).tolist()),
        disagreement=heterogeneity,
    )


def cautions(analysis: Analysis) -> list[Note]:
    cohort = analysis.cohort
    model = analysis.exposure_model
    notes = []
    if left_out := int((cohort.exposed & ~model.kept).sum()):
        notes.append(Note("exposure.left_out", people=left_out, exposed=int(cohort.exposed.sum())))
    if model.ignores_facing:
        notes.append(Note("exposure.ignored_facing"))
    if model.ignores_timing:
        notes.append(Note("exposure.ignored_timing"))
    if analysis.disagreement.p_value < _DISAGREEMENT_P_VALUE:
        notes.append(Note("exposure.estimates_disagree"))
    visitors = min(
        int(cohort.visited[model.kept & group].sum()) for group in (cohort.exposed, ~cohort.exposed)
    )
    if visitors < _FEW_VISITORS:
        notes.append(Note("exposure.few_visitors", visitors=visitors))
    untracked = float((analysis.features["visits"] == 0).mean())
    if untracked > _MANY_UNTRACKED:
        notes.append(Note("exposure.no_history", share=untracked))
    return notes


def _require_overlap(cohort: Cohort, kept: Mask, window: Window) -> None:
    exposed = int((kept & cohort.exposed).sum())
    unexposed = int((kept & ~cohort.exposed).sum())
    if min(exposed, unexposed) < FEWEST_IN_A_GROUP or np.ptp(cohort.visited[kept]) == 0:
        raise DataError(
            f"From {window}, the exposed and the unexposed are too unlike to compare: only {exposed:,} of "
            f"the {int(cohort.exposed.sum()):,} exposed had a real chance of not seeing the ad.",
            f"Try a shorter window with {flag('end')}, and check that no column in {flag('adjust')} decides "
            "who saw the ad.",
        )
