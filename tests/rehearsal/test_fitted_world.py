"""The model of a rehearsal has the returns that `fit` reports for the table."""

import numpy as np
import pandas as pd
import pytest

import causal_dag as cd

# The estimators are not under test here, and least squares is quick.
QUICK = {"replications": 4, "workers": 1, "sizes": 60, "method": "regression"}
SPEND = {"tv": "max(0, 40 + 50 * ar1(0.4))", "radio": "max(0, 20 + 15 * ar1(0.2))"}
CURVES = "90 * hill(adstock(tv, 0.5, 8), 80, 1) + 30 * hill(radio, 20, 1)"
LATE = "0.1 * tv + 0.3 * tv[t-1] + 0.7 * tv[t-2] + tv[t-3] + 0.7 * tv[t-4] + 0.3 * tv[t-5]"
EDGES = ["tv, radio -> sales"]
WORLDS = {
    "mediated": (
        {
            "queries": "100 + 60 * hill(adstock(tv, 0.6, 8), 90, 1) + normal(0, 4)",
            "sales": f"300 + queries + {CURVES} + 4 * ar1(0.4)",
        },
        [*EDGES, "tv -> queries -> sales"],
    ),
    "late_peak": ({"sales": f"400 + 120 * hill({LATE}, 150, 1) + 0.5 * radio + normal(0, 3)"}, EDGES),
    "multiplied": (
        {"price": "ar1(0.3)", "sales": f"400 * exp(0.005 * ({CURVES}) - 0.4 * price + normal(0, 0.02))"},
        [*EDGES, "price -> sales"],
    ),
    "confounded": (
        {
            "demand": "ar1(0.3)",
            "radio": "max(0, 20 + 10 * demand + normal(0, 8))",
            "sales": f"400 + 8 * demand + {CURVES} + normal(0, 4)",
        },
        [*EDGES, "demand -> radio, sales"],
    ),
    "echoed": (
        {"sales": f"200 + 0.5 * sales[t-1] + {CURVES} + normal(0, 4)"},
        [*EDGES, "sales[t-1] -> sales"],
    ),
    "always_on": ({"tv": "lognormal(3.3, 0.9)", "sales": f"400 + {CURVES} + normal(0, 3)"}, EDGES),
    "panel": (
        {
            "tv": "(1 + geo) * max(0, 40 + 50 * ar1(0.4))",
            "radio": "(1 + geo) * max(0, 20 + 15 * ar1(0.2))",
            "sales": "(1 + geo) * (400 + 90 * hill(adstock(tv, 0.5, 8), 80 * (1 + geo), 1)"
            " + 30 * hill(radio, 20 * (1 + geo), 1) + 8 * ar1(0.3))",
        },
        EDGES,
    ),
}


def world(name, periods=156):
    equations, edges = WORLDS[name]
    axes = {"time": "week", "unit": "geo" if name == "panel" else None}
    latent = ["demand"] if "demand" in equations else []
    model = cd.Model(SPEND | equations, latent=latent, **axes, **({"units": 5} if axes["unit"] else {}))
    graph = cd.Graph(edges, channels=["tv", "radio"], outcome="sales", latent=latent, **axes)
    return graph, model.sample(periods, seed=1)


def true_returns(model, channel):
    """Average and marginal, by brute force on shared noise."""

    def totals(factor):
        changed = model.do(f"{channel} *= {factor}")
        return sum(changed.sample(400, seed=seed)[["sales", channel]].sum() for seed in range(12))

    off, usual, more = map(totals, (0, 1, 1.01))
    return np.array([usual.sales - off.sales, 100 * (more.sales - usual.sales)]) / usual[channel]


@pytest.mark.parametrize(
    "name", [name if name == "multiplied" else pytest.param(name, marks=pytest.mark.slow) for name in WORLDS]
)
@pytest.mark.slow
def test_a_channel_has_the_returns_that_fit_reports(name):
    graph, table = world(name)
    rehearsal = cd.rehearse(graph, table, "tv", **QUICK)
    reported = cd.fit(graph, table, draws=400).roas["tv"]
    average, marginal = true_returns(rehearsal.model, "tv")
    assert average == pytest.approx(reported.average.value, rel=0.12)
    assert marginal == pytest.approx(reported.marginal.value, rel=0.15)
    sales = next(each for each in rehearsal.to_dict()["likeness"] if each["node"] == "sales")
    assert sales["mean"][1] == pytest.approx(sales["mean"][0], rel=0.04)
    assert sales["sd"][1] == pytest.approx(sales["sd"][0], rel=0.15)
    assert any("log scale" in note for note in rehearsal.notes) == (name in ("multiplied", "always_on"))


@pytest.mark.slow
@pytest.mark.usefixtures("short_chains")
def test_a_saved_model_of_channels_runs_to_the_same_numbers(tmp_path):
    graph, table = world("mediated")
    saved = tmp_path / "fitted.yaml"
    rehearsal = cd.rehearse(graph, table, "tv", plant=1.5, save=saved, **QUICK)
    assert any("tv[t-26..t] -> queries" in note for note in rehearsal.notes)
    assert rehearsal.summary.truth.to_numpy() == pytest.approx(1.5, rel=0.01)
    pd.testing.assert_frame_equal(cd.study(saved, workers=1).summary, rehearsal.summary)
    assert cd.load_graph(saved).channels == ("tv", "radio")


@pytest.mark.slow
def test_a_peak_week_and_heavy_tails_are_kept():
    sales = f"400 + {CURVES} + 150 * (t % 52 == 20) + 5 * ar1(0.5, df=3)"
    table = cd.Model(SPEND | {"sales": sales}, time="week").sample(208, seed=1)
    graph = cd.Graph(EDGES, channels=["tv", "radio"], outcome="sales", time="week")
    model = cd.rehearse(graph, table, "tv", **QUICK).model
    rest = model.do(tv=0, radio=0).sample(5200, seed=1).sales
    is_peak = rest.index % 52 == 20
    assert rest[is_peak].mean() - rest[~is_peak].mean() == pytest.approx(150, abs=15)
    assert rest[~is_peak].kurt() > 1


@pytest.mark.slow
def test_a_stated_prior_and_its_money_reach_the_model():
    graph, table = world("late_peak")
    nodes = {"tv": {"spend": "cost", "prior": {"roas": [19.9, 20.1]}}, "sales": {"value": 2}}
    model = cd.rehearse(graph.replace(nodes=nodes), table.assign(cost=table.tv / 5), "tv", **QUICK).model
    # A unit of tv costs 0.2, and so returns 4 in money, or 2 in sales.
    assert true_returns(model, "tv")[0] == pytest.approx(2, rel=0.3)


@pytest.mark.parametrize(("weights", "fades"), [([1, 0.6, 0.36, 0.216], True), ([0, 1, 0, 1], False)])
def test_listed_lags_become_a_carry_over_only_if_they_fade(weights, fades):
    lags = " + ".join(f"{weight} * x[t-{lag}]" for lag, weight in enumerate(weights))
    table = cd.Model({"x": "normal()", "y": f"{lags} + normal(0, 0.5)"}, time="week").sample(200, seed=1)
    graph = cd.Graph("x[t-3..t] -> y", treatment="x", outcome="y", time="week")
    model = cd.rehearse(graph, table, **QUICK).model
    pulse = model.do("x[5..5] += 1").sample(9, seed=1).y - model.sample(9, seed=1).y
    assert pulse[5:].to_numpy() == pytest.approx(weights, abs=0.12)
    assert ("adstock" in model.equations["y"]) == fades


@pytest.mark.slow
def test_the_default_method_is_rehearsed_on_a_channel():
    table = cd.Model(SPEND | {"sales": f"400 + {CURVES} + normal(0, 4)"}, time="week").sample(80, seed=1)
    graph = cd.Graph(EDGES, channels=["tv", "radio"], outcome="sales", time="week")
    rehearsal = cd.rehearse(graph, table, "tv", sizes=80, replications=8, draws=100, workers=1)
    assert rehearsal.planted == pytest.approx(rehearsal.estimate.value, rel=0.2)
    found = rehearsal.summary.set_index("estimator").loc["recommended"]
    assert found["mean"] == pytest.approx(found.truth, rel=0.25)
