"""The batched kernels against statsmodels and against dense formulas."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from causal_dag.numerics import matrix as matrix_module
from causal_dag.numerics.fixed_effects import Intercept, TwoWayEffects, UnitEffects
from causal_dag.numerics.least_squares import least_squares
from causal_dag.numerics.matrix import Matrix, given
from causal_dag.numerics.variances import Axes, standard_errors

LAST = np.ones((1, 1))


def fit(columns, contrasts=LAST, effects=None):
    """``columns`` has shape (columns, replications, rows), with the outcome last."""
    _, replications, rows = np.shape(columns)
    features = [given("", column) for column in columns]
    return least_squares(Matrix(features, replications, rows, effects or Intercept(rows)), contrasts)


def draw(width, rows=60, replications=3):
    return np.random.default_rng(width).standard_normal((width, replications, rows)).cumsum(axis=0)


@pytest.mark.parametrize("width", [2, 3, 4, 5, 31])
@pytest.mark.parametrize(("errors", "theirs"), [("classical", "nonrobust"), ("hc1", "HC1"), ("hc3", "HC3")])
def test_sums_of_coefficients_match_statsmodels(width, errors, theirs):
    columns = draw(width)
    contrasts = np.array([[1.0, 1.0], [0.0, 1.0]]) if width > 2 else LAST
    fitted = fit(columns, contrasts)
    found = standard_errors(errors, fitted.influence, Axes())
    for replication in range(3):
        *regressors, outcome = columns[:, replication]
        results = sm.OLS(outcome, sm.add_constant(np.transpose(regressors))).fit(cov_type=theirs, use_t=True)
        test = results.t_test(np.pad(contrasts, ((0, 0), (width - contrasts.shape[1], 0))))
        assert fitted.value[replication] == pytest.approx(test.effect.ravel())
        assert found.std_error[replication] == pytest.approx(test.sd.ravel())
        assert (fitted.value + found.margin())[replication] == pytest.approx(test.conf_int()[:, 1])


@pytest.mark.parametrize("width", [3, 6])
def test_units_and_offsets_change_nothing(width):
    columns = draw(width)
    moved = columns.copy()
    moved[0] = moved[0] * 1e-6 + 1
    moved[-2:] = moved[-2:] * 1e9 + 1e15
    assert fit(moved).value == pytest.approx(fit(columns).value, 1e-7)


def test_nearly_collinear_controls_keep_their_digits():
    first, second, third, treatment, outcome = draw(5)
    close = fit([first, first + 1e-6 * second, third, treatment, outcome])
    assert close.value == pytest.approx(fit([first, second, third, treatment, outcome]).value, 1e-7)


@pytest.mark.parametrize("width", [3, 6])
@pytest.mark.parametrize("redundant", [lambda first: 0.1 + 0 * first, lambda first: 3 * first - 7])
def test_a_redundant_column_is_left_out_of_its_own_replication_only(width, redundant):
    columns = draw(width + 1)
    columns[1, 0] = redundant(columns[0, 0])
    fitted, without = fit(columns), fit(np.delete(columns, 1, axis=0))
    assert (fitted.own_share[:, 1] > 0).tolist() == [False, True, True]
    assert fitted.value[0] == pytest.approx(without.value[0])
    assert fitted.influence.leverage[0] == pytest.approx(without.influence.leverage[0])
    assert fitted.value[1:] == pytest.approx(fit(columns[:, 1:]).value)


@pytest.mark.parametrize("two_way", [False, True])
@pytest.mark.parametrize("in_blocks", [False, True])
def test_absorbed_effects_equal_dummies_in_an_unbalanced_panel(two_way, in_blocks, monkeypatch):
    if in_blocks:
        for name, value in {"_CELLS_IN_A_BLOCK": 1, "_FEWEST_ROWS_IN_A_BLOCK": 7, "_CELLS_KEPT": 0}.items():
            monkeypatch.setattr(matrix_module, name, value)
    unit, period = np.divmod(np.sort(np.random.default_rng(0).permutation(80)[:60]), 10)
    columns = draw(3, replications=1)
    fitted = fit(columns, effects=TwoWayEffects(unit, period) if two_way else UnitEffects(unit))
    dummies = [np.eye(8)[unit], np.eye(10)[period][:, 1:]][: 1 + two_way]
    results = sm.OLS(columns[2, 0], np.hstack([*dummies, columns[:2, 0].T])).fit(cov_type="HC3")
    assert fitted.value[0, 0] == pytest.approx(results.params[-1])
    assert standard_errors("hc3", fitted.influence, Axes()).std_error[0, 0] == pytest.approx(results.bse[-1])
    assert fitted.influence.residual_df[0] == results.df_resid


@pytest.mark.parametrize("rows", [100, 2_500])
def test_cosine_errors_follow_their_definition(rows):
    influence = fit(draw(3, rows, 1)).influence
    scores = influence.weights[0, 0] * influence.residuals[0] / (1 - influence.leverage[0])
    count, times = int(0.4 * rows ** (2 / 3)), np.arange(1, rows + 1)
    waves = [scores @ (np.sqrt(2) * np.cos(np.pi * j * (times - 0.5) / rows)) for j in range(1, count + 1)]
    expected = np.sqrt(np.mean(np.square(waves))) * stats.t.ppf(0.975, count)
    assert standard_errors("ewc", influence, Axes(times)).margin()[0, 0] == pytest.approx(expected)


def test_newey_west_pairs_rows_by_their_distance_in_time():
    influence = fit(draw(3, 60, 1)).influence
    period, unit = np.tile(np.delete(np.arange(35), [4, 11, 12, 20, 30]), 2), np.repeat([0, 1], 30)
    scores = influence.weights[0, 0] * influence.residuals[0]
    nearness = np.maximum(1 - np.abs(period[:, None] - period) / 4, 0) * (unit[:, None] == unit)
    found = standard_errors("newey-west", influence, Axes(period, unit))
    assert found.std_error[0, 0] ** 2 == pytest.approx(scores @ nearness @ scores)


def test_cluster_intervals_hold_with_few_uneven_units():
    unit = np.repeat(np.arange(8), 20)
    scale = np.array([1, 1, 1, 1, 1.5, 1.5, 2, 3])[unit]
    columns = scale * np.random.default_rng(1).standard_normal((2, 3_000, 160)).cumsum(axis=2)
    fitted = fit(columns, effects=UnitEffects(unit))
    margin = standard_errors("cr2", fitted.influence, Axes(None, unit)).margin()
    assert 0.93 < np.mean(np.abs(fitted.value) < margin) < 0.99
