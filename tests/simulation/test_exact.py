"""Exact limits and standard errors, against hand calculation and simulation."""

import random
from itertools import combinations

import numpy as np
import pytest

import causal_dag as cd

NOISES = ["normal(0, 1)", "uniform(-2, 2)", "gamma(2, 0.7)", "poisson(2)", "2 * bernoulli(0.3)"]


def model_of(**equations):
    return cd.Model(equations, treatment="x", outcome="y")


def random_model(seed, lagged):
    rng = random.Random(seed)
    names = ["a", "b", "x", "c", "y", "d"]
    parts = {name: [rng.choice(NOISES + ["ar1(0.6)"] * 2 * lagged)] for name in names}
    for cause, effect in combinations(names, 2):
        if rng.random() < 0.55:
            parts[effect].append(f"{rng.uniform(-1, 1):.2f} * {cause}")
    for name in names if lagged else ():
        parts[name].append(f"{rng.uniform(-0.25, 0.25):.2f} * {rng.choice(names)}[t-{rng.randint(1, 2)}]")
    adjust = [name for name in "abcd" if rng.random() < 0.4] + ["y[t-1]"] * (lagged and seed % 2)
    return model_of(**{name: " + ".join(terms) for name, terms in parts.items()}), adjust


def test_the_naive_limit_of_paid_search(run, root):
    exact = run("check", root / "simulations/paid_search_simple.yaml", "--json").json["exact"]
    # Queries have variance 0.09 * 25 + 1; the rest is one open path.
    assert exact["limit"] == pytest.approx(0.3 + 0.1 * 3.25 * 0.6 * 0.2 / (0.01 * 3.25 + 1))
    assert round(exact["limit"], 5) == 0.33777
    assert [(each["path"], each["share"]) for each in exact["paths"]] == [
        ("paid_search <- search_queries -> organic_search -> sales", 1)
    ]


@pytest.mark.parametrize("lagged", [False, True])
@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 8))])
def test_limits_and_errors_agree_with_simulation(seed, lagged):
    model, adjust = random_model(seed, lagged)
    horizon = int(lagged)
    n = 1500
    replications = 600
    exact = cd.check(model, adjust, horizon=horizon, n=n).exact
    estimator = {"method": "regression", "adjust": adjust, "horizon": horizon}
    study = cd.run_study(
        model, sizes=[n], replications=replications, seed=seed, estimators={"own": estimator}
    )
    row = study.summary.iloc[0]
    assert row["mean"] == pytest.approx(exact.limit, abs=4.5 * exact.std_error / np.sqrt(replications))
    assert row["sd"] == pytest.approx(exact.std_error, rel=0.1)
    assert row["limit"] == pytest.approx(exact.limit, abs=1e-6)


def test_the_error_is_exact_in_small_normal_samples():
    model = model_of(z="normal()", x="z + normal(0, 2)", y="x + z + normal(0, 3)")
    assert cd.check(model, "z", n=12).exact.std_error == pytest.approx(1.5 / np.sqrt(12 - 4))


def test_heavy_tails_widen_the_error_of_a_biased_regression():
    model = model_of(u="gamma(0.5, 1.4)", x="u + normal()", y="u + normal(0, 0.2)")
    naive = {"naive": {"method": "regression", "adjust": []}}
    study = cd.run_study(model, sizes=[3000], replications=600, seed=1, estimators=naive)
    assert cd.check(model, n=3000).exact.std_error == pytest.approx(study.summary["sd"][0], rel=0.1)


def test_each_path_gets_its_share():
    model = model_of(
        a="normal()", b="normal(0, 2)", x="a + b + normal()", m="x + normal()", y="3*a - b + 2*m"
    )
    assert cd.check(model, "m").exact.limit == pytest.approx((3 - 4) / 6)
    shares = {each.path: each.bias for each in cd.check(model).exact.paths}
    assert shares == pytest.approx({"x <- a -> y": 3 / 6, "x <- b -> y": -4 / 6})


def test_a_blocked_mediator_and_a_collider_are_each_the_whole_bias():
    mediated = cd.check(model_of(x="normal()", m="x + normal()", y="x + 2 * m + normal()"), "m").exact
    assert [(each.path, each.bias) for each in mediated.paths] == [("x -> m -> y", pytest.approx(-2))]
    collided = cd.check(model_of(x="normal()", y="normal()", c="x + y + normal()"), "c").exact
    assert [(each.path, each.bias) for each in collided.paths] == [("x -> c <- y", pytest.approx(-0.5))]


def test_valid_sets_are_ranked_by_precision():
    model = model_of(
        i="normal()", z="normal()", p="normal()", x="i + z + normal()", y="x + z + 2*p + normal()"
    )
    ranked = cd.identify(model, n=105).ranked_sets
    assert ["".join(sorted(each.adjustment)) for each in ranked] == ["pz", "ipz", "z", "iz"]
    assert ranked[0].std_error == pytest.approx(np.sqrt(0.5 / 100))


@pytest.mark.parametrize(
    ("y", "reason"),
    [
        ("x ** 2 + normal()", "not linear"),
        ("x + normal(0, abs(x))", "depends on other nodes"),
        ("x + y[t-1] + normal()", "never settles"),
        ("x + student_t(2)", "no finite variance"),
    ],
)
def test_other_models_get_the_verdict_and_a_reason(y, reason):
    checked = cd.check(model_of(x="normal()", y=y))
    assert checked.valid and checked.exact is None
    assert reason in " ".join(checked.report().notes)


def test_paths_whose_biases_tie_keep_the_order_of_the_graph():
    # In floating point 0.1 * 3 is just above 0.3, which must not put b first.
    equations = {
        "a": "normal(0, 1)",
        "b": "normal(0, 1)",
        "x": "0.3 * a + 0.1 * b + normal(0, 1)",
        "y": "x + a + 3 * b + normal(0, 1)",
    }
    paths = cd.check(cd.Model(equations, treatment="x", outcome="y"), n=1e3).exact.paths
    assert [each.path for each in paths] == ["x <- a -> y", "x <- b -> y"]
