"""`auto` on tables as marketing makes them, against each table's own true effect."""

import numpy as np
import pandas as pd
import pytest
from marketing_processes import brand
from scipy.signal import lfilter

import causal_dag as cd
from causal_dag.estimators.estimates import replications_of
from causal_dag.files.loading import load_graph

DECAY = tuple(0.5**lag for lag in range(7))
BOTH = "spend: {adstock: {max_lag: 8}, saturation: hill}"


@pytest.mark.parametrize(
    "twists",
    [
        {"peak": 0.5},
        {"paydays": 0.15},
        {"slump": 0.35},
        {"growth": 0.3, "roas_by_time": -0.6},
        {"season": 0.4, "roas_by_season": 0.6},
        {"kernel": DECAY, "feedback": 0.15, "drift": 0.3},
        {"geos": 8, "periods": 60, "largest": 100, "roas_by_size": -0.5},
        pytest.param({"geos": 8, "periods": 104, "largest": 100, "season": 0.3}, marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_auto_holds_the_truth_where_one_slope_does_not(twists):
    tables = brand(60, **twists)
    auto = tables.estimates()
    plain = tables.estimates(method="regression")
    errors = [np.mean((found.value - tables.truth) ** 2) for found in (auto, plain)]
    assert np.mean((auto.low <= tables.truth) & (tables.truth <= auto.high)) >= 0.85
    assert errors[0] < errors[1] / 3


@pytest.mark.parametrize(
    "twists", [{"elasticity": 0.2, "growth": 0.3}, {"switch": True, "season": 0.3}], ids=str
)
def test_an_effect_on_the_log_scale_is_given_in_the_tables_units(twists):
    tables = brand(40, 400, **twists)
    assert tables.estimates().value.mean() == pytest.approx(tables.truth.mean(), rel=0.02)
    assert "log" in cd.estimate(tables.graph, tables.frame()).to_dict()["model"]


def test_the_log_scale_gives_the_effect_on_the_mean_where_spend_widens_the_noise():
    rng = np.random.default_rng(0)
    control, own, noise = rng.standard_normal((3, 20_000))
    spend = 1 + 1 / (1 + np.exp(-control - own))
    spread = 0.2 + 0.3 * (spend - 1)
    mean = np.exp(control + 0.3 * spend)
    frame = pd.DataFrame({"c": control, "x": spend, "y": mean * np.exp(spread * noise - spread**2 / 2)})
    fit = cd.estimate(cd.Graph(["c -> x, y", "x -> y"], treatment="x", outcome="y"), frame)
    assert "log" in fit.to_dict()["model"]
    assert fit.value == pytest.approx(0.3 * mean.mean(), rel=0.12)  # The log's own slope is a third less.


def test_one_short_flight_gets_the_interval_of_generalised_least_squares():
    from statsmodels.api import GLS, add_constant

    tables = brand(200, flight=4)
    assert 0.92 <= tables.coverage() <= 0.99
    frame = tables.frame()
    fit = cd.estimate(tables.graph, frame)
    lags = np.abs(np.subtract.outer(frame.index, frame.index))
    known = GLS(frame.sales, add_constant(frame[["searches", "spend"]]), 0.6**lags).fit()
    assert fit.interval == pytest.approx(known.conf_int().loc["spend"].tolist(), abs=known.bse["spend"])
    assert "averaged over the periods in which spend ran" in fit.report().headline


@pytest.mark.parametrize(
    "twists",
    [{"peak": 0.1, "slump": 0.1, "elasticity": 0.1}, {"geos": 4, "periods": 60, "largest": 9, "season": 0.1}],
    ids=str,
)
def test_a_replications_choices_are_its_own(twists):
    tables = brand(8, **twists)
    together = tables.estimates()
    for row in range(8):
        alone = type(tables)(
            tables.graph, replications_of(tables.dataset, slice(row, row + 1)), None
        ).estimates()
        assert (alone.low[0], alone.high[0]) == pytest.approx((together.low[row], together.high[row]))


@pytest.mark.parametrize(
    "twists",
    [{"elasticity": 0.2, "growth": 0.3}, {"switch": True, "season": 0.3}, {"geos": 3, "largest": 9}],
    ids=str,
)
def test_units_of_measure_change_nothing_and_statsmodels_agrees(twists):
    tables = brand(1, **twists)
    frame = tables.frame()
    fit = cd.estimate(tables.graph, frame)
    assert fit.to_statsmodels().params["spend"] == pytest.approx(fit.value)
    other = cd.estimate(tables.graph, frame.assign(sales=1e6 * frame.sales, searches=1e-3 * frame.searches))
    assert np.divide(other.interval, 1e6) == pytest.approx(fit.interval, rel=1e-5)


def test_a_ragged_panel_with_gaps_is_fitted():
    tables = brand(1, 80, geos=30, largest=20, roas_by_size=0.5)
    frame = tables.frame()
    ragged = frame[frame.index % 80 >= frame.geo].sample(frac=0.95, random_state=0)
    fit = cd.estimate(tables.graph, ragged)
    truth = 1.5 * (1 + 0.5 * np.linspace(-1, 1, 30))[ragged.geo].mean()
    assert fit.value == pytest.approx(truth, abs=0.1)


@pytest.mark.parametrize(
    ("twists", "line"),
    [
        ({"kernel": tuple(3 * np.array(DECAY)), "declared": False}, BOTH),
        ({"half": 20, "swing": 0.8}, BOTH),
    ],
)
def test_a_missing_curve_is_in_the_headline_and_raises_an_alarm(twists, line, write):
    tables = brand(1, 200, **twists)
    frame = tables.frame()
    assert f"Add '{line}' under 'nodes'." in cd.estimate(tables.graph, frame).report().headline
    assert line in cd.estimate(tables.graph, frame, each=True).report().headline
    diagnosis = cd.diagnose(tables.graph, frame, fakes=0)
    assert diagnosis["missing_curves"].status == "failed" and not diagnosis.passed
    text = "treatment: spend\noutcome: sales\nedges: [searches -> spend, searches -> sales, spend -> sales]\n"
    assert load_graph(write("mended.yaml", f"{text}nodes:\n  {line}\n")).curved_nodes


def test_a_sound_graph_and_a_question_about_one_period_get_no_such_headline():
    tables = brand(20, growth=0.2, roas_by_time=-0.4)
    assert not any(
        cd.estimate(tables.graph, tables.frame(row)).to_dict()["missing_curves"] for row in range(20)
    )
    carried = brand(1, kernel=tuple(3 * np.array(DECAY)))
    assert not cd.estimate(carried.graph, carried.frame(), horizon=0).to_dict()["missing_curves"]
    assert cd.diagnose(tables.graph, tables.frame(), fakes=0)["missing_curves"].status == "passed"


@pytest.mark.parametrize(
    ("kernel", "window", "advice"),
    [
        ((0, 2), 0, BOTH),
        ((2, 0, 1.5), 0, BOTH),
        ((2, -1.5), 0, "the edge 'spend[t-8..t] -> sales'"),
        ((3, 2.5, 2, 1.5, 1), 1, "the edge 'spend[t-8..t] -> sales'"),
    ],
)
def test_a_later_effect_is_found_whenever_it_comes_and_whatever_its_sign(kernel, window, advice):
    tables = brand(1, 300, kernel=kernel, declared=False)
    graph = tables.graph.replace(edges=[*tables.graph.written_edges, f"spend[t-{window}..t] -> sales"])
    fit = cd.estimate(graph, tables.frame())
    assert advice in fit.report().headline
    assert fit.to_dict()["missing_curves"][0]["size"] == pytest.approx(
        1.5 * sum(kernel[window + 1 :]), rel=0.35
    )


@pytest.mark.parametrize(
    ("declared", "kind"), [({"adstock": {"max_lag": 6}}, "saturation"), ({"saturation": "hill"}, "adstock")]
)
def test_one_declared_curve_does_not_hide_the_other(declared, kind):
    tables = brand(1, 300, kernel=DECAY, half=40, swing=0.9, declared=False)
    graph = tables.graph.replace(nodes={"spend": declared})
    fit = cd.estimate(graph, tables.frame(), draws=100)
    assert [each["kind"] for each in fit.to_dict()["missing_curves"]] == [kind]


def test_a_price_that_lowers_sales_is_not_said_to_saturate():
    tables = brand(1, elasticity=-1.5, swing=0.3)
    assert not cd.estimate(tables.graph, tables.frame()).to_dict()["missing_curves"]


def slow_noise(rng, shape):
    return lfilter([np.sqrt(1 - 0.7**2)], [1, -0.7], rng.standard_normal(shape))


def panel(spend, sales):
    geos, periods = spend.shape
    frame = pd.DataFrame({"spend": spend.ravel(), "sales": sales.ravel()})
    frame = frame.assign(week=np.tile(np.arange(periods), geos), geo=np.repeat(np.arange(geos), periods))
    graph = cd.Graph(
        ["spend -> sales"], treatment="spend", outcome="sales", time="week", unit="geo" if geos > 1 else None
    )
    return graph, frame


def test_flights_under_percentage_noise_keep_their_straight_effect():
    rng = np.random.default_rng(0)
    spend = (slow_noise(rng, (1, 6000)) > 0.3) * rng.uniform(90, 110, 6000)
    fit = cd.estimate(*panel(spend, (1000 + 5 * spend) * np.exp(0.08 * slow_noise(rng, (1, 6000)))))
    assert fit.interval[0] < 5 < fit.interval[1] and "log" not in fit.to_dict()["model"]


def test_a_treatment_that_only_widens_persistent_noise_has_no_effect_on_the_mean():
    rng = np.random.default_rng(0)
    spend = rng.uniform(1, 2, (1, 30_000))
    spread = 0.4 * spend - 0.1
    fit = cd.estimate(*panel(spend, 100 * np.exp(spread * slow_noise(rng, spend.shape) - spread**2 / 2)))
    assert abs(fit.value) < 5  # The slope of the logarithm would make it -20.


def test_units_whose_spend_swings_most_count_no_more_than_the_rest():
    rng = np.random.default_rng(0)
    rank = np.linspace(-1, 1, 300)[:, None]
    spend = 50 + 4 * np.exp(rank) * slow_noise(rng, (300, 40))
    fit = cd.estimate(*panel(spend, 500 + (2 + rank) * (spend - 50) + 20 * slow_noise(rng, spend.shape)))
    assert fit.value == pytest.approx(2, abs=0.12) and not fit.to_dict()["missing_curves"]


def test_a_short_panel_with_feedback_is_taken_per_head_too():
    tables = brand(20, 20, geos=100, largest=100, roas_by_size=0.5, feedback=0.05)
    assert tables.estimates().value.mean() == pytest.approx(1.5, abs=0.12)


def test_the_order_of_the_units_changes_nothing_where_some_never_advertise():
    rng = np.random.default_rng(0)
    spend = (np.arange(12) < 6)[:, None] * (50 + 10 * slow_noise(rng, (12, 60)))
    sales = 500 + 2 * spend + 20 * slow_noise(rng, spend.shape)
    order = rng.permutation(12)
    assert cd.estimate(*panel(spend[order], sales[order])).interval == pytest.approx(
        cd.estimate(*panel(spend, sales)).interval
    )
