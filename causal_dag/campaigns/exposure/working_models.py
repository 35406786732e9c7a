"""The two cross-fitted models, of who is exposed and of who would visit anyway, and who can be compared."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from causal_dag.campaigns.exposure.cohort import Cohort
from causal_dag.campaigns.exposure.features import Features, design_matrix, without
from causal_dag.campaigns.exposure.habits import FACING
from causal_dag.campaigns.exposure.options import ExposureOptions
from causal_dag.learning.outcome import fit_outcome
from causal_dag.learning.overlap import find_overlap
from causal_dag.learning.propensity import fit_propensity
from causal_dag.learning.sample import Sample
from causal_dag.learning.weights import capped_weights
from causal_dag.learning.working_models import WorkingModel
from causal_dag.numerics.arrays import Floats, Mask

# These are judgements, and benchmarks/exposure_coverage.py checks the intervals that they give.
FOLDS = 8
_RIDGE = 1 / 0.3  # A light penalty, which keeps a rare segment from separating the groups.
_LEAST_KEPT = 0.5  # With a smaller share of the exposed, features are ignored to keep more.
_WORTHWHILE_GAIN = 0.25  # What ignoring them must add to that share.
_BEYOND_THE_LAST_CONTROL = 1.0  # In log odds.
_NEARLY_SURE = 1e-4  # Keeps every predicted variance above 0.


@dataclass(frozen=True)
class ExposureModel:
    design: Floats  # (people, features), as the models take them.
    propensity: Floats
    kept: Mask  # Who can be compared.
    ignored: set[str]  # The features that would have left too few.
    ignores_timing: bool

    @property
    def ignores_facing(self) -> bool:
        return FACING in self.ignored


def fit_exposure(features: Features, cohort: Cohort, options: ExposureOptions) -> ExposureModel:
    """On all the features, unless some all but decide who saw the ad, as set hours or a fixed route would."""
    columns = features.numbers | features.indicators | features.basis_expansion | features.timing
    timing = set(features.timing)
    best = -np.inf
    for ignored in (set(), timing, {FACING}, timing | {FACING}):
        design = design_matrix(without(columns, ignored))
        sample = _sample(design, cohort.exposed)
        propensity = fit_propensity(sample, _working_model(options))
        kept = find_overlap(sample, propensity).kept[0] & _within_reach(cohort, propensity[0])
        share = kept[cohort.exposed].mean()
        if share > best + _WORTHWHILE_GAIN:
            best = share
            chosen = ExposureModel(design, propensity[0], kept, ignored, ignores_timing=timing <= ignored)
        if best >= _LEAST_KEPT:
            break
    return chosen


def predict_visits(design: Floats, cohort: Cohort, options: ExposureOptions) -> Floats:
    """Each person's chance of a visit without the ad."""
    sample = _sample(design, cohort.exposed, cohort.visited)
    predicted = fit_outcome(sample, _working_model(options), among=~sample.treated)[0]
    return np.asarray(predicted.clip(_NEARLY_SURE, 1 - _NEARLY_SURE))


def group_propensity(design: Floats, group: Mask, controls: Mask) -> Floats:
    """Each person's chance of being in the group and not among the controls, by one logistic regression."""
    sample = _sample(design, group)
    return np.asarray(fit_propensity(sample, WorkingModel(ridge=_RIDGE), among=(group | controls)[None])[0])


def odds_weights(propensity: Floats, group: Mask, controls: Mask) -> Floats:
    """For the controls, to resemble the group. They add up to 1."""
    odds = capped_weights(propensity, group, group | controls, among_treated=True)[0][controls]
    return np.asarray(odds / odds.sum())


def _within_reach(cohort: Cohort, propensity: Floats) -> Mask:
    """What the rule on overlap cannot see, since a penalised model is never sure even where the groups part.

    Nobody stands in for one who passed more often than all the unexposed, or whose odds are far above theirs.
    """
    unexposed = ~cohort.exposed
    log_odds = logit(propensity)
    is_near = log_odds <= log_odds[unexposed].max() + _BEYOND_THE_LAST_CONTROL
    return np.asarray(is_near & (cohort.passes <= cohort.passes[unexposed].max()))


def _sample(design: Floats, group: Mask, outcome: Floats | None = None) -> Sample:
    """Folds share out a 0/1 outcome evenly, so a model that must not depend on the visits is given none."""
    outcome = np.zeros(len(group)) if outcome is None else outcome
    return Sample.of_table(design.T, group, outcome, among_treated=True, is_ordered=True)


def _working_model(options: ExposureOptions) -> WorkingModel:
    learner = "linear" if options.learner == "logistic" else options.learner
    return WorkingModel(learner, FOLDS, options.seed, ridge=_RIDGE)
