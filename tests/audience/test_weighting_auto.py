"""`auto` for a 0/1 treatment, on simulated batches with a known effect."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import ttest_ind

import causal_dag as cd
from causal_dag.estimators.fitting import fit_batch
from causal_dag.estimators.options import EstimateOptions
from causal_dag.estimators.planning import make_plan
from causal_dag.tables.dataset import Dataset

GRAPH = cd.Graph(["a, b, c -> t, y", "t -> y"], treatment="t", outcome="y")


def batch(logit, mean, shape, is_binary=False):
    rng = np.random.default_rng(4)
    a, b, c = rng.uniform(-2, 2, (3, *shape))
    t = 1.0 * (rng.random(shape) < expit(logit(a, b, c)))
    y = 1.0 * (rng.random(shape) < mean(a, b, c, t)) if is_binary else rng.normal(mean(a, b, c, t))
    return Dataset({"a": a, "b": b, "c": c, "t": t, "y": y}), mean(a, b, c, 1) - mean(a, b, c, 0)


def fit(data, **options):
    plan = make_plan(GRAPH, EstimateOptions.parse(options), is_series=False, is_panel=False, is_binary=True)
    return fit_batch(plan, data)


def straight(a, b, c):
    return 0.5 * (a + b + c) - 0.5


@pytest.mark.parametrize("estimand", ["ate", "att"])
@pytest.mark.parametrize(
    ("logit", "mean", "is_binary"),
    [
        # No curve or product of two controls can follow these steps in a sum of three.
        pytest.param(straight, lambda a, b, c, t: t + 3 * (a + b + c > 1), False, marks=pytest.mark.slow),
        pytest.param(
            lambda a, b, c: 2.0 * (a + b + c > 1) - 1,
            lambda a, b, c, t: a + b + c + t * (1 + a),
            False,
            marks=pytest.mark.slow,
        ),
        pytest.param(
            lambda a, b, c: 0.6 * a**2 - 1, lambda a, b, c, t: 2 * a**2 + t, False, marks=pytest.mark.slow
        ),
        (lambda a, b, c: 0.4 * a - 2, lambda a, b, c, t: expit(0.4 * a - 3 + 0.5 * t), True),
    ],
    ids=["outcome model wrong", "treatment model wrong", "both curved", "rare treatment and outcome"],
)
def test_unbiased_and_covers(logit, mean, is_binary, estimand):
    data, effects = batch(logit, mean, (200, 300), is_binary)
    truth = effects.mean() if estimand == "ate" else effects[data.columns["t"] == 1].mean()
    found = fit(data, estimand=estimand)
    assert abs(found.value.mean() - truth) < 0.25 * found.value.std()
    assert 0.915 <= np.mean((found.low <= truth) & (truth <= found.high)) <= 0.99


@pytest.mark.parametrize("method", ["auto", "standardization", "ipw", "aipw"])
def test_replications_do_not_touch_each_other(method):
    data, _ = batch(straight, lambda a, b, c, t: t + a**2, (5, 150))
    columns = data.columns
    columns["t"][1], columns["t"][2], columns["y"][3] = 0, columns["a"][2] > 0, columns["y"][3] > 1
    together = fit(data, method=method)
    alone = [
        fit(replace(data, columns={k: v[[i]] for k, v in columns.items()}), method=method) for i in range(5)
    ]
    assert list(np.isnan(together.value)) == [False, True, True, False, False]
    assert together.high == pytest.approx([each.high[0] for each in alone], nan_ok=True)


def frame(rows):
    data, _ = batch(straight, lambda a, b, c, t: t + a, (1, rows))
    return pd.DataFrame({name: values[0] for name, values in data.columns.items()})


def test_with_no_controls_it_is_the_difference_of_means():
    data = frame(50)
    found = cd.estimate(cd.Graph(["t -> y"]), data, "t", "y")
    assert found.value == pytest.approx(data.y[data.t == 1].mean() - data.y[data.t == 0].mean())


def test_classical_errors_give_students_test():
    data = frame(50)
    found = cd.estimate(cd.Graph(["t -> y"]), data, "t", "y", errors="classical")
    assert found.interval == pytest.approx(
        ttest_ind(data.y[data.t == 1], data.y[data.t == 0]).confidence_interval()
    )


def test_a_group_with_no_events_is_not_taken_as_certain():
    data = pd.DataFrame({"t": np.arange(530) < 30, "y": np.arange(530) >= 505})
    # No event in 30 rows happens one time in five at the other group's rate of 5%.
    assert cd.estimate(cd.Graph(["t -> y"]), data, "t", "y").interval[1] > 0


def test_the_logistic_function_itself_calls_for_no_curve():
    data, _ = batch(lambda *x: 1.5 * straight(*x), lambda a, b, c, t: expit(a + b + t - 1), (1, 20_000), True)
    table = pd.DataFrame({name: values[0] for name, values in data.columns.items()})
    assert "no curve" in cd.estimate(GRAPH, table).to_dict()["model"]


def test_skew_from_a_few_misfitted_rows_does_not_tilt_the_interval():
    """Kang and Schafer's distorted controls, with the treatment logistic in them."""
    rng = np.random.default_rng(2)
    z = rng.normal(size=(3, 300, 250))
    a, b, c = np.exp(z[0] / 2), z[1] / (1 + np.exp(z[0])), (z[0] * z[2] / 25 + 0.6) ** 3
    t = 1.0 * (rng.random(a.shape) < expit(1.9 - 1.7 * a + b))
    y = rng.normal(27.4 * z[0] + 13.7 * (z[1] + z[2]))
    found = fit(Dataset({"a": a, "b": b, "c": c, "t": t, "y": y}), estimand="att")
    assert np.mean((found.low <= 0) & (found.high >= 0)) > 0.92


@pytest.mark.parametrize("method", ["auto", "regression", "propensity_matching"])
@pytest.mark.parametrize("name", ["a", "y"])
def test_numbers_too_small_to_square_are_refused(method, name):
    data = frame(100)
    with pytest.raises(cd.CausalDagError, match=f"'{name}' are too small"):
        cd.estimate(GRAPH, data.assign(**{name: data[name] * 1e-200}), method=method)


@pytest.mark.parametrize("is_separated", [False, True])
def test_a_long_tables_pilot_fit_leaves_no_trace_of_row_order(is_separated):
    data = frame(52_000)
    if is_separated:
        data["c"] = 1.0 * ((data.c > 1.9) & (data.t == 0))
    tables = data, data.sort_values("y")
    first, second = (
        cd.estimate(GRAPH, each, method="propensity_matching", estimand="att") for each in tables
    )
    assert first.interval == pytest.approx(second.interval, rel=1e-7)
    slopes = [each.to_dict()["propensity_coefficients"] for each in (first, second)]
    assert slopes[0] == pytest.approx(slopes[1], rel=1e-6)
    assert slopes[0]["a"] == pytest.approx(0.5, abs=0.05)


def test_a_tiny_table_gets_a_wide_interval():
    low, high = cd.estimate(GRAPH, frame(10)).interval
    assert low < 0 < 1 < high


@pytest.mark.parametrize(
    ("axes", "is_doubly_robust"),
    [({}, True), ({"unit": "user"}, True), ({"unit": "geo"}, False), ({"time": "week"}, False)],
)
def test_says_what_it_picked(axes, is_doubly_robust):
    columns = {"user": np.arange(300) % 100, "geo": np.arange(300) % 6, "week": np.arange(300)}
    data = frame(300).assign(**{name: columns[name] for name in axes.values()})
    assert ("doubly robust" in cd.estimate(GRAPH, data, **axes).to_dict()["model"]) == is_doubly_robust
    if not is_doubly_robust:
        with pytest.raises(cd.CausalDagError, match='cannot honour estimand="att"'):
            cd.estimate(GRAPH, data, estimand="att", **axes)


def test_one_treated_row_far_from_the_rest_leaves_the_interval_usable():
    rng = np.random.default_rng(1)
    a, b, c, noise = rng.normal(size=(4, 2000))
    t = 1.0 * (np.arange(2000) < 200)
    c *= 1e-4
    c[0] = 1  # The fit passes almost exactly through this row.
    table = pd.DataFrame({"a": a, "b": b, "c": c, "t": t, "y": t + a + noise})
    found = cd.estimate(GRAPH, table, estimand="att")
    assert found.std_error == pytest.approx(np.sqrt(1 / 200 + 1 / 1800), rel=0.3)


@pytest.mark.slow
def test_a_few_dozen_events_miss_on_neither_side():
    """The treated rows with the most weight are those with the least risk."""
    graph = cd.Graph(["a, b -> x, y", "x -> y"], treatment="x", outcome="y")
    sides = []
    for rng in map(np.random.default_rng, range(120)):
        a, b = rng.standard_normal((2, 4000))
        x = rng.binomial(1, expit(a - 1.4))
        off, on = (expit(-5.1 + 0.9 * a + 0.3 * b + lift) for lift in (0, 0.3))
        y = rng.binomial(1, np.where(x, on, off))
        low, high = cd.estimate(graph, pd.DataFrame({"a": a, "b": b, "x": x, "y": y})).interval
        sides.append([np.mean(on - off) < low, np.mean(on - off) > high])
    assert np.mean(sides, axis=0).max() <= 0.05
