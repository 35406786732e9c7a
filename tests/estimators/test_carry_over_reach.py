"""An adstock with no stated length reaches as far as its fitted decay needs."""

import pytest

import causal_dag as cd


def slow_decay(adstock):
    equations = {"x": "10 + ar1(0.5, 2)", "y": "0.5 * adstock(x, 0.85, 60) + normal(0, 0.3)"}
    graph = cd.Graph(["x -> y"], nodes={"x": {"adstock": adstock}}, treatment="x", outcome="y")
    return graph, cd.Model(equations, time="week").sample(260, seed=1)


def test_a_slow_decay_lengthens_the_default_window():
    graph, data = slow_decay("geometric")
    fit = cd.estimate(graph, data)
    assert fit.value == pytest.approx(0.5 / 0.15, rel=0.05)
    assert "outlasts the default 8 periods" in " ".join(fit.notes)
    assert cd.estimate(graph, data, each=True)["x"].effect.value == pytest.approx(fit.value)


def test_a_stated_window_is_kept():
    assert cd.estimate(*slow_decay({"max_lag": 8})).plan.question.horizon == 8
