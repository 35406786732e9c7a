"""`estimate` as a user meets it."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import causal_dag as cd

EDGES = ["queries -> spend -> clicks -> sales", "queries, price -> sales"]
GRAPH = cd.Graph(EDGES, treatment="spend", outcome="sales")
GRAPH_FILE = f"treatment: spend\noutcome: sales\nedges: {EDGES}\n"


def table(rows=120, seed=0):
    queries, price, *noise = np.random.default_rng(seed).standard_normal((5, rows))
    spend = queries + noise[0]
    clicks = 2 * spend + noise[1]
    sales = 0.25 * clicks + queries - price + noise[2]
    return pd.DataFrame(
        {"queries": queries, "price": price, "spend": spend, "clicks": clicks, "sales": sales}
    )


def weekly(rows=120, seed=0):
    return table(rows, seed).assign(week=pd.date_range("2022-01-03", periods=rows, freq="7D"))


def test_the_command_gives_the_fixed_keys(run, write):
    data = table()
    done = run(
        "estimate",
        write("g.yaml", GRAPH_FILE),
        write("d.csv", data.to_csv()),
        "--method",
        "regression",
        "--json",
    )
    expected = smf.ols("sales ~ spend + queries + price", data).fit(cov_type="HC3", use_t=True)
    answer = done.json
    assert [answer["value"], answer["std_error"]] == pytest.approx(
        [expected.params.spend, expected.bse.spend]
    )
    assert answer["interval"] == pytest.approx(expected.conf_int().loc["spend"].tolist())
    assert answer["naive"] == pytest.approx(smf.ols("sales ~ spend", data).fit().params.spend)
    stated = [answer[key] for key in ("method", "estimand", "adjustment", "n", "notes")]
    assert stated == ["regression", "ate", ["price", "queries"], 120, []]


def test_an_invalid_list_is_refused_unless_allowed(run, write):
    command = "estimate", write("g.yaml", GRAPH_FILE), write("d.csv", table().to_csv())
    refused = run(*command, "--adjust", "queries,clicks")
    assert refused.status == 1 and "mediator" in refused.err and "remove clicks" in refused.err
    allowed = run(*command, "--adjust", "", "--allow-biased", "--json").json
    assert allowed["biased"] and allowed["adjustment"] == []
    assert allowed["value"] == pytest.approx(allowed["naive"], rel=0.01)


def test_an_effect_that_no_controls_give_names_the_other_route():
    graph = cd.Graph(["queries -> spend -> sales", "spend <-> sales"], treatment="spend", outcome="sales")
    with pytest.raises(cd.NotIdentifiedError, match=r"stays open.*instrument.*queries"):
        cd.estimate(graph, table())


def test_a_missing_column_is_avoided_only_where_that_is_safe():
    fit = cd.estimate(GRAPH, table().drop(columns="price"))
    assert fit.adjustment == {"queries"} and "no column for price" in fit.notes[0]
    with pytest.raises(cd.DataError, match="Did you mean 'prices'"):
        cd.estimate(GRAPH, table().rename(columns={"price": "prices"}))
    with pytest.raises(cd.DataError, match="no column 'queries'"):
        cd.estimate(GRAPH, table().drop(columns="queries"))


@pytest.mark.parametrize("method", ["auto", "regression", "spline"])
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: data.assign(spend=0.1), "constant"),
        (lambda data: data.assign(spend=3 * data.queries), "fixed by the controls"),
        (lambda data: data.assign(spend=(40 * data.queries + 900).round()), "rounding"),
        (lambda data: data.head(4), "Too few rows"),
        (lambda data: data.assign(spend=np.where(data.spend > 0, "high", "low")), "spend"),
    ],
)
def test_a_table_that_cannot_answer_is_refused(change, cause, method):
    with pytest.raises(cd.DataError, match=cause):
        cd.estimate(GRAPH, change(table()), method=method)


@pytest.mark.parametrize("ratio", [1, 30, 1000])
def test_a_rounded_twin_is_refused_in_geos_of_any_sizes(ratio):
    rng = np.random.default_rng(3)
    size = np.repeat(np.geomspace(1, ratio, 12), 60)
    queries = size * (500 + 80 * rng.standard_normal(len(size)))
    spend = 0.37 * queries
    sales = 2 * spend + size * (3000 + 100 * rng.standard_normal(len(size)))
    data = pd.DataFrame({"queries": queries, "spend": spend, "sales": sales}).round(2)
    data = data.assign(geo=np.repeat(range(12), 60), week=np.tile(range(60), 12))
    edges = ["queries -> spend, sales", "spend -> sales"]
    graph = cd.Graph(edges, treatment="spend", outcome="sales", time="week", unit="geo")
    with pytest.raises(cd.DataError, match="in step with 'queries'"):
        cd.estimate(graph, data)


@pytest.mark.parametrize(
    ("options", "repair"),
    [
        ({"method": "regresion"}, "'regression'"),
        ({"mising": "drop"}, "'missing'"),
        ({"lags": -1}, "whole number"),
        ({"errors": "ewc"}, "time="),
        ({"errors": "cluster"}, "unit="),
        ({"smooth": "tensor"}, "method= to spline"),
        ({"horizon": 2}, "time="),
    ],
)
def test_a_wrong_option_gives_its_repair(options, repair):
    with pytest.raises(cd.CausalDagError, match=repair):
        cd.estimate(GRAPH, table(), **options)


def test_categories_become_indicators_and_redundant_controls_a_note():
    data = table().assign(
        price=lambda d: pd.cut(d.price, 3, labels=["a", "b", "c"]).astype(str), twin=lambda d: -d.queries
    )
    graph = GRAPH.replace(edges=[*EDGES, "twin -> sales"])
    fit = cd.estimate(graph, data, method="regression")
    assert fit.value == pytest.approx(smf.ols("sales ~ spend + queries + price", data).fit().params.spend)
    assert "Left out twin" in fit.notes[0]


def test_several_treatments_add_up():
    fit = cd.estimate(GRAPH, table(), treatment=["spend", "price"], method="regression")
    expected = smf.ols("sales ~ spend + queries + price", table()).fit().params
    assert {name: part.value for name, part in fit.parts.items()} == pytest.approx(
        dict(expected[["spend", "price"]])
    )
    assert fit.value == pytest.approx(expected.spend + expected.price)


def test_lags_cross_no_gap_and_no_unit():
    data = pd.concat([weekly(40, seed).assign(geo=f"g{seed}") for seed in range(3)], ignore_index=True)
    data = data.drop(index=[5, 50, 51])
    fit = cd.estimate(GRAPH, data.sample(frac=1, random_state=0), unit="geo", method="regression", lags=1)
    joined = data.merge(
        data.assign(week=data.week + pd.Timedelta(weeks=1)), on=["geo", "week"], suffixes=("", "_1")
    )
    formula = "sales ~ spend + queries + price + spend_1 + queries_1 + price_1 + sales_1 + geo"
    assert (fit.value, fit.n) == pytest.approx((smf.ols(formula, joined).fit().params.spend, len(joined)))


def test_a_lag_that_would_open_a_path_is_not_added():
    edges = ["a -> queries", "b[t-1] -> sales", "b -> queries", "a[t-1] -> spend -> sales"]
    graph = cd.Graph(edges, latent=["a", "b"], treatment="spend", outcome="sales")
    fit = cd.estimate(graph, weekly(), adjust="queries", lags=1)
    assert fit.to_dict()["added_lags"] == ["sales[t-1]", "spend[t-1]"]
    assert any("Did not add queries[t-1]" in note for note in fit.notes)


@pytest.mark.parametrize("options", [{"method": "regression"}, {}, {"horizon": 8}, {"method": "spline"}])
def test_statsmodels_reproduces_a_long_run_effect(options):
    data = weekly().assign(sales=lambda d: 1e9 + 1e6 * (d.sales + d.queries**2))
    fit = cd.estimate(GRAPH, data, **{"horizon": 2, **options})
    coefficients = fit.to_statsmodels().params
    assert coefficients.iloc[-1 - options.get("horizon", 2) :].sum() == pytest.approx(fit.value)
    assert fit.parts["same period"].value == pytest.approx(5e5, abs=3 * fit.parts["same period"].std_error)


@pytest.mark.parametrize("errors", ["hc3", "ewc"])
def test_a_one_week_event_gives_no_nan(errors):
    data = weekly().assign(price=np.arange(120) == 30)
    fit = cd.estimate(GRAPH, data, method="regression", errors=errors)
    without = cd.estimate(GRAPH, data.drop(index=30), method="regression", errors=errors, adjust="queries")
    assert fit.value == pytest.approx(without.value)
    assert fit.std_error == pytest.approx(without.std_error, rel=0.1)


def test_a_treatment_seen_once_keeps_that_rows_error():
    fit = cd.estimate(GRAPH, table().assign(spend=np.arange(120) == 30), method="regression")
    assert fit.std_error > 1


@pytest.mark.parametrize(
    ("kind", "step", "shape"),
    [
        (
            "yearly",
            "7D",
            lambda dates: np.cos(dates.dt.day_of_year / 58.13) + np.sin(6 * dates.dt.day_of_year / 58.13),
        ),
        ("yearly", "MS", lambda dates: 2.0 * (dates.dt.month == 12)),
        ("weekly", "D", lambda dates: 1.0 * (dates.dt.day_of_week > 4)),
        ("trend", "7D", lambda dates: np.sqrt(dates.rank()) / 5),
    ],
)
def test_calendar_nodes_close_the_back_door(kind, step, shape):
    dates = pd.Series(pd.date_range("2001-01-01", periods=400, freq=step))
    noise = np.random.default_rng(2).standard_normal((2, 400))
    spend = 3 * shape(dates) + noise[0]
    data = pd.DataFrame({"date": dates, "spend": spend, "sales": 0.5 * spend + 3 * shape(dates) + noise[1]})
    edges = ["season -> spend -> sales", "season -> sales"]
    fit = cd.estimate(cd.Graph(edges, nodes={"season": {"calendar": kind}}), data, "spend", "sales")
    assert fit.value == pytest.approx(0.5, abs=0.15) and fit.naive > 1
    assert fit.to_dict()["added_lags"] == ["sales[t-1]", "spend[t-1]"]


def test_textbook_regression_warns_of_persistent_residuals():
    data = weekly().assign(sales=lambda d: d.sales.cumsum())
    fit = cd.estimate(GRAPH, data, method="regression", errors="hc3")
    assert any("autocorrelated" in note for note in fit.notes)


@pytest.mark.parametrize("method", ["auto", "spline"])
def test_row_order_changes_nothing_and_the_input_is_kept(method):
    data = table().assign(sales=lambda d: d.sales + d.queries**2, geo=np.arange(120) % 10)
    shuffled = data.sample(frac=1, random_state=1)
    before = shuffled.copy()
    fit = cd.estimate(GRAPH, shuffled, method=method, unit="geo")
    assert fit.interval == pytest.approx(cd.estimate(GRAPH, data, method=method, unit="geo").interval)
    pd.testing.assert_frame_equal(shuffled, before)
    assert str(pickle.loads(pickle.dumps(fit))) == str(fit)


def test_a_schedule_that_last_week_predicts_is_fitted_without_lags():
    data = weekly().assign(spend=np.arange(120) % 2, sales=lambda d: d.queries + 4 * d.spend + d.clicks / 5)
    fit = cd.estimate(GRAPH, data)
    assert fit.interval[0] < 4 < fit.interval[1]
    assert fit.to_dict()["added_lags"] == [] and "not added" in fit.notes[0]
