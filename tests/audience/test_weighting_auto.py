"""`auto` for a 0/1 treatment, on simulated batches with a known effect."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import causal_dag as cd
from causal_dag.estimators.fitting import fit_batch
from causal_dag.estimators.options import estimate_options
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
    plan = make_plan(GRAPH, estimate_options(options), is_series=False, is_panel=False, is_binary=True)
    return fit_batch(plan, data)


def straight(a, b, c):
    return 0.5 * (a + b + c) - 0.5


@pytest.mark.parametrize("estimand", ["ate", "att"])
@pytest.mark.parametrize(
    ("logit", "mean", "is_binary"),
    [
        # No curve or product of two controls can follow these steps in a sum of three.
        (straight, lambda a, b, c, t: t + 3 * (a + b + c > 1), False),
        (lambda a, b, c: 2.0 * (a + b + c > 1) - 1, lambda a, b, c, t: a + b + c + t * (1 + a), False),
        (lambda a, b, c: 0.6 * a**2 - 1, lambda a, b, c, t: 2 * a**2 + t, False),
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
        with pytest.raises(cd.CausalDagError, match="cannot honour --estimand att"):
            cd.estimate(GRAPH, data, estimand="att", **axes)
