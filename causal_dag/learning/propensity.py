"""The propensity score: each row's probability of treatment given its controls (Rosenbaum and Rubin 1983).

Call `fit_propensity`, for any learner. An estimator whose error allows for the fit itself calls
`logistic_propensity`. Results and masks have shape (replications, rows).
"""

import numpy as np

from causal_dag.learning.basis import CosineBasis
from causal_dag.learning.cross_fitting import Split, cross_fit
from causal_dag.learning.glm import LOGISTIC, GlmFit, fit_glm, slope_ridge
from causal_dag.learning.sample import Sample
from causal_dag.learning.shrinkage import fit_shrunk
from causal_dag.learning.steps import find_steps
from causal_dag.learning.trees import boosted_trees
from causal_dag.learning.working_models import WorkingModel, cross_fit_batch, cross_fit_learner, features_of
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.numerics.rounding import snapped

_NEAREST_TO_CERTAIN = 1e-15  # Keeps the logit and the weights finite.
# For the flexible learner. These are judgements, whose accuracy benchmarks/uplift_accuracy.py measures.
_FOLDS_FOR_STEPS = 3
_LEAVES = 8
_BORNE_OUT = 3  # In standard errors.
_MOST_CUT = 3  # Trees may overshoot, so they cut either group's probability by no more than this factor.


def fit_propensity(
    sample: Sample, model: WorkingModel, among: Mask | None = None, *, for_matching: bool = False
) -> Floats:
    """Each row's probability of treatment. Under separation it comes within rounding of 0 or 1.

    ``among`` limits the rows that it learns from, but for "ftrl" and "flexible". ``for_matching`` says that
    rows will be matched on the score, which matters where a category has very many labels.

    Examples
    --------
    >>> age = np.array([[20.0, 20, 20, 20, 60, 60, 60, 60]])
    >>> treated = np.array([1, 0, 0, 0, 1, 1, 1, 0], bool)
    >>> sample = Sample.of_table(age, treated, np.zeros(8))
    >>> fit_propensity(sample, WorkingModel("linear"))[0, [0, -1]].round(3).tolist()
    [0.25, 0.75]
    """
    rows = np.ones_like(sample.treated) if among is None else among
    if model.learner == "ftrl":
        from causal_dag.learning.high_cardinality.propensity import ftrl_propensity  # It loads numba.

        propensity = ftrl_propensity(sample, model, for_matching=for_matching)
    elif model.learner == "flexible":
        propensity = np.array([_flexible(sample, model, each) for each in range(len(rows))])
    elif model.learner == "linear":
        basis = sample.basis

        def fit(train: Mask) -> Floats:
            return logistic_propensity(basis, sample.treated, rows & train, model.ridge).mean

        propensity = cross_fit_batch(sample, model, fit)
    else:
        propensity = cross_fit_learner(sample, model, sample.treated.astype(float), rows)
    return short_of_certain(propensity)


def logistic_propensity(
    basis: Floats, treated: Mask, among: Floats | Mask | None = None, ridge: Floats | float = 0.0
) -> GlmFit:
    """``basis`` begins with the intercept. ``ridge`` is the other columns' precision, by replication.

    ``among`` says which rows it learns from, or gives their weights.
    """
    precisions = slope_ridge(ridge, basis.shape[1])
    weights = 1.0 if among is None else among
    return fit_glm(LOGISTIC, basis, treated.astype(float), weights=weights, ridge=precisions)


def short_of_certain(propensity: Floats) -> Floats:
    return propensity.clip(_NEAREST_TO_CERTAIN, 1 - _NEAREST_TO_CERTAIN)


def _flexible(sample: Sample, model: WorkingModel, replication: int) -> Floats:
    """A shrunk logistic regression with curves, products and steps, and cross-fitted trees for the rest.

    Campaigns are often aimed by cut-offs, which curves round off. The trees count if held-out rows agree.
    """
    order, folds = sample.deal(_FOLDS_FOR_STEPS, model.seed, replication)
    features = features_of(sample, replication).T.take(order, axis=1).T
    target = sample.treated[replication, order].astype(float)
    blocks = CosineBasis(features, target).blocks(features)
    if model.finds_steps:
        outcome = sample.outcome[replication, order]
        blocks.append(find_steps(features, target, hint=outcome).block(features))
    smooth = fit_shrunk(blocks, target, is_logistic=True).predict(blocks)
    columns = np.column_stack([features, snapped(smooth, 1.0)])
    residuals = target - smooth

    def predict(split: Split) -> Floats:
        weights = np.ones(np.count_nonzero(split.train))
        trees = boosted_trees(columns[split.train], residuals[split.train], weights, model.seed, _LEAVES)
        return trees(columns[split.test])

    steps = cross_fit(predict, folds[order], model.mapper)
    if steps @ residuals > _BORNE_OUT * np.linalg.norm(steps * residuals):
        smooth = (smooth + steps).clip(smooth / _MOST_CUT, 1 - (1 - smooth) / _MOST_CUT)
    propensity = np.empty(len(order))
    propensity[order] = smooth
    return propensity
