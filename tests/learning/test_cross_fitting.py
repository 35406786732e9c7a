"""Folds, learners and the working models, on plain arrays."""

import pickle

import numpy as np
import pytest
from scipy.special import expit
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.svm import SVC

from causal_dag.errors import DataError
from causal_dag.learning.cross_fitting import content_order, cross_fit, deal_folds
from causal_dag.learning.learners import fit_learner, regressor_for
from causal_dag.learning.overlap import find_overlap, require_overlap
from causal_dag.learning.propensity import fit_propensity
from causal_dag.learning.sample import Control, Sample
from causal_dag.learning.shrinkage import shrunk_regression
from causal_dag.learning.weights import capped_weights, inverse_weights, truncated_propensity
from causal_dag.learning.working_models import WorkingModel


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(3, 1200))
    propensity = expit(columns[0] - 1)
    return columns, rng.random(1200) < propensity, columns[1] + rng.normal(size=1200), propensity


def test_the_shuffle_ignores_the_order_of_rows_their_units_and_their_last_bits(table):
    columns = table[0]
    order = content_order(columns, seed=3)
    moved = np.random.default_rng(1).permutation(1200)
    assert (moved[content_order(columns[:, moved], seed=3)] == order).all()
    assert (content_order(1000 * columns, seed=3) == order).all()
    assert (content_order(np.where(moved % 2, np.nextafter(columns, 9), columns), seed=3) == order).all()
    assert (content_order(columns, seed=4) != order).any()


def test_folds_share_out_strata_and_keep_clusters_whole():
    order = np.random.default_rng(0).permutation(100)
    rare = np.arange(100) < 10
    assert np.bincount(deal_folds(order, 5, rare)[rare]).tolist() == [2] * 5
    assert not np.ptp(deal_folds(order, 5, rare, np.arange(100) // 4).reshape(25, 4), axis=1).any()
    with pytest.raises(DataError, match="cannot fill 101 folds"):
        deal_folds(order, 101)


def test_each_row_is_predicted_from_the_other_folds():
    values = np.array([1.0, 10, 100, 1000])

    def predict(split):
        return np.tile([[values[split.train].sum()], [split.number]], split.test.sum())

    assert cross_fit(predict, np.array([0, 2, 0, 1])).tolist() == [[1010, 1101, 1010, 111], [0, 2, 0, 1]]
    assert cross_fit(predict, np.zeros(4, int))[0].tolist() == [1111] * 4


@pytest.mark.parametrize("learner", ["linear", "boosting", "flexible", "ftrl"])
def test_every_learner_finds_the_propensity_in_any_order_of_rows(table, learner):
    columns, treated, outcome, truth = table
    model = WorkingModel(learner, folds=2)
    found = fit_propensity(Sample.of_table(columns, treated, outcome), model)[0]
    backwards = Sample.of_table(columns[:, ::-1], treated[::-1], outcome[::-1])
    assert np.abs(found - truth).mean() < np.abs(treated.mean() - truth).mean() * 0.7
    assert fit_propensity(backwards, model)[0, ::-1] == pytest.approx(found, abs=1e-9)


def test_a_linear_predictor_survives_pickling_and_a_vast_offset(table):
    columns, _, outcome, _ = table
    features = columns.T + 1e6
    predict = pickle.loads(pickle.dumps(fit_learner("linear", features, outcome, is_binary=False)))
    design = np.column_stack([np.ones(1200), columns.T])
    assert predict(features) == pytest.approx(design @ np.linalg.lstsq(design, outcome)[0], abs=1e-7)


def test_a_classifier_hands_over_by_its_class_and_not_its_name():
    regressor = regressor_for(ExtraTreesClassifier(7, criterion="entropy"))
    assert type(regressor) is ExtraTreesRegressor
    assert (regressor.n_estimators, regressor.criterion) == (7, "squared_error")
    assert regressor_for(SVC()) == "linear"
    assert regressor_for("forest") == "forest"


def test_shrinkage_keeps_a_curve_and_drops_noise(table):
    features = table[0].T
    noise = np.random.default_rng(1).normal(size=1200)
    curve = np.abs(features[:, 0])
    assert np.std(shrunk_regression(features, curve + noise)(features) - curve) < 0.15
    assert np.std(shrunk_regression(features, noise)(features)) < 0.05


def test_the_cap_is_gruber_s_bound_in_groups_of_equal_size():
    treated = np.arange(1000) % 2 == 0
    found = truncated_propensity(np.linspace(0, 1, 1000), treated, among_treated=False)
    bound = 5 / (np.sqrt(1000) * np.log(1000))
    assert (found.min(), found.max()) == pytest.approx((bound, 1 - bound))


@pytest.mark.parametrize("among_treated", [False, True])
def test_capped_weights_are_those_of_the_truncated_propensity(among_treated):
    treated = np.arange(1000) % 5 == 0
    kept = np.ones(1000, bool)
    propensity = np.linspace(1e-6, 1 - 1e-6, 1000)
    weights, is_capped = capped_weights(propensity, treated, kept, among_treated=among_treated)
    truncated = truncated_propensity(propensity, treated, among_treated=among_treated)
    theirs = inverse_weights(truncated, treated, kept, among_treated=among_treated)
    assert is_capped.any()
    assert weights[is_capped] == pytest.approx(theirs[is_capped])


def test_overlap_drops_a_label_that_one_group_lacks(table):
    columns, treated, outcome, propensity = table
    codes = (treated & (columns[2] > 1)).astype(np.int64)
    controls = [Control("age", columns[:1]), Control("city", 1.0 * codes[None], codes, labels=2)]
    overlap = find_overlap(Sample.of_table(controls, treated, outcome, among_treated=True), propensity[None])
    assert (overlap.kept[0] == (codes == 0)).all()
    assert overlap.estimand == "overlap_att"
    assert [(reason.code, reason.facts) for reason in overlap.dropped] == [
        ("groups.absent_value", {"names": ("city",)})
    ]


def test_separated_groups_keep_no_row_or_are_refused(table):
    columns, _, outcome, _ = table
    sample = Sample.of_table(columns, columns[0] > 0, outcome)
    propensity = fit_propensity(sample, WorkingModel())
    assert not find_overlap(sample, propensity).kept.any()
    with pytest.raises(DataError, match="do not overlap"):
        require_overlap(sample, propensity)
