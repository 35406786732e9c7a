"""`export` against what each tool's source asks for. benchmarks/export_targets.py runs the tools."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from scipy.stats import lognorm, truncnorm

import causal_dag as cd

TOOLS = ("meridian", "pymc-marketing", "robyn")
WEEKS = pd.date_range("2023-01-02", periods=80, freq="7D")
LINEAR = {"adstock": False, "saturation": False}


def graph(*edges, role="channels", **keys):
    return cd.Graph(["tv, radio -> sales", *edges], **{role: ["tv", "radio"]}, outcome="sales", **keys)


def series(seed=0, **columns):
    drawn = np.random.default_rng(seed).uniform(50, 150, (3, len(WEEKS)))
    return pd.DataFrame({"week": WEEKS, "tv": drawn[0], "radio": drawn[1], "sales": 9 * drawn[2]}).assign(
        **columns
    )


def panel(**columns):
    """South is three times the size of north."""
    north = series(1, geo="north", people=100)
    south = series(2, geo="south", people=300)
    south[["tv", "radio", "sales"]] *= 3
    return pd.concat([north, south], ignore_index=True).assign(**columns)


def carried(values, decay, max_lag):
    return lfilter(decay ** np.arange(max_lag + 1), 1, values)


def notes(export):
    return " ".join(export.notes)


def test_each_tool_fits_only_rows_whose_adstock_is_whole():
    spend = np.random.default_rng(0).uniform(90, 110, 100)
    rows = series(tv=spend[20:], sales=(100 + 2 * carried(spend, 0.7, 12))[20:])
    model = graph(nodes={"tv": {"adstock": {"decay": 0.7, "max_lag": 12}}})
    meridian, pymc, robyn = (cd.export(model, rows, tool) for tool in TOOLS)
    for export, is_fitted in [
        (meridian, meridian.data.sales.notna()),
        (pymc, pymc.data.index >= pymc.settings["warm_up"]),
        (robyn, robyn.data.week >= robyn.settings["window_start"]),
    ]:
        stock = carried(export.data.tv, 0.7, 12)
        assert is_fitted.sum() == 68
        assert np.polyfit(stock[is_fitted], export.data.sales[is_fitted], 1)[0] == pytest.approx(2)
    assert np.polyfit(stock, rows.sales, 1)[0] < 1 and meridian.settings["warm_up"] == 12
    assert "date of row 13" in notes(cd.export(model, to="robyn"))
    with pytest.raises(cd.DataError, match="Too few rows"):
        cd.export(model, rows[:14], "robyn")


def test_lagged_controls_that_outlast_the_adstock_cost_only_their_own_rows():
    model = graph("price[t-5] -> tv, sales", "tv[t-2] -> sales", role="treatment")
    export = cd.export(model, series(price=np.arange(80.0) ** 2), "robyn")
    deepest = max(int(name.rpartition("lag")[2]) for name in export.controls)
    assert export.settings["window_start"] == str(WEEKS[deepest].date())
    assert export.data.week[0] == WEEKS[deepest - 2] and export.data.notna().all(axis=None)
    np.testing.assert_array_equal(export.data[f"price_lag{deepest}"][2:], np.arange(80.0 - deepest) ** 2)


@pytest.mark.parametrize(
    ("declared", "slopes"),
    [({"curve": "hill", "slope": 2.5}, [1, 2.5]), ("hill", [1, None]), ("logistic", None), (False, None)],
)
def test_meridian_gets_the_declared_slope(declared, slopes):
    export = cd.export(graph(nodes={"tv": {"saturation": declared}}), to="meridian")
    assert export.settings["PriorDistribution"].get("slope_m") == slopes
    assert ("unknown_slope" in export.settings) == (declared == "hill")
    assert ("in place of the declared logistic" in notes(export)) == (declared == "logistic")
    assert export.settings["ModelSpec"].get("saturation_spec") == (None if declared else {"tv": "none"})


def test_the_other_tools_get_slopes_and_straight_lines():
    model = graph(nodes={"tv": {"saturation": {"slope": 2.5}}})
    assert cd.export(model, to="pymc-marketing").settings["slope"] == [None, 2.5]
    assert cd.export(model, to="robyn").settings["hyperparameters"]["tv_alphas"] == [2.5]
    straight = graph(nodes={"tv": LINEAR, "radio": LINEAR})
    assert cd.export(straight, to="pymc-marketing").settings["saturation"] == "NoSaturation"
    assert "fit a saturation to every channel" in notes(cd.export(straight, to="robyn"))


@pytest.mark.parametrize(
    ("step", "refused_by"),
    [("h", "meridian robyn"), ("14D", "robyn"), ("QS", "robyn"), ("D", ""), ("MS", ""), ("ME", "")],
)
def test_a_step_that_a_tool_lacks_is_refused_by_name(step, refused_by):
    rows = series(week=pd.date_range("2000-01-01 09:30", periods=80, freq=step))
    for tool in TOOLS:
        if tool in refused_by:
            with pytest.raises(cd.DataError, match=r"a row every (hour|2 weeks|quarter)\..*pymc-marketing"):
                cd.export(graph(time="week"), rows, tool)
        elif tool != "pymc-marketing":
            assert (
                cd.export(graph(time="week"), rows, tool).data.week.tolist()
                == rows.week.dt.normalize().tolist()
            )
        else:
            assert len(cd.export(graph(time="week"), rows, tool).data) == 80


@pytest.mark.parametrize("tool", ["meridian", "robyn"])
def test_working_days_become_days_in_a_row(tool):
    export = cd.export(graph(time="week"), series(week=pd.bdate_range("2023-01-06", periods=80)), tool)
    assert (export.data.week.diff()[1:] == pd.Timedelta(days=1)).all() and export.data.own_week[1].day == 9


def test_uneven_dates_are_made_even_and_the_real_ones_kept():
    quarters = pd.date_range("2000-01-31", periods=80, freq="3ME")  # From January to April is 89 days.
    export = cd.export(graph(time="week"), series(week=quarters), "meridian")
    assert export.data.week.diff().nunique() == 1 and "evenly spaced" in notes(export)
    assert export.data.own_week.tolist() == quarters.tolist()


@pytest.mark.parametrize(("tool", "name"), [*zip(TOOLS, ("geo", "date", "trend"), strict=True)])
def test_a_name_that_a_tool_keeps_for_itself_is_changed(tool, name):
    rows = series(**{name: np.random.default_rng(1).normal(size=80)})
    export = cd.export(
        graph(f"{name} -> tv, sales", time="week", nodes={"tv": LINEAR}), rows, tool, unit="none"
    )
    assert name not in export.data and export.columns.sources[f"x_{name}"] == name


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize(
    ("radio", "cause"),
    [(0, "zero in every row"), (5, "constant over time"), (np.arange(80) < 2, "zero in every row after")],
)
def test_a_channel_that_says_nothing_is_refused_and_the_advice_works(tool, radio, cause):
    model = graph("tv[t-3] -> sales", role="treatment")
    with pytest.raises(cd.DataError, match=rf"'radio' is {cause}.*treatment=\[\"tv\"\]"):
        cd.export(model, series(radio=1.0 * radio), tool)
    assert list(cd.export(model, series(radio=1.0 * radio), tool, treatment=["tv"]).channels) == ["tv"]


def test_other_amounts_that_a_tool_refuses():
    with pytest.raises(cd.DataError, match="'radio' is constant over time in each unit"):
        cd.export(graph(unit="geo"), panel(radio=lambda rows: rows.people), "meridian")
    with pytest.raises(cd.DataError, match="'tv' is negative"):
        cd.export(graph(), series(tv=lambda rows: rows.tv - 55), "robyn")
    losses = series(sales=lambda rows: rows.sales - 600)
    with pytest.raises(cd.DataError, match="'sales' is negative"):
        cd.export(graph(), losses, "meridian")
    assert cd.export(graph(), losses, "robyn").data.sales.min() < 0
    with pytest.raises(cd.DataError, match="never positive"):  # Robyn would turn its sign.
        cd.export(graph(), series(sales=lambda rows: -rows.sales), "robyn")
    with pytest.raises(cd.DataError, match="spend of 'tv' is constant"):
        cd.export(graph(nodes={"tv": {"spend": "cost"}}), series(cost=7), "robyn")


@pytest.mark.reference
@pytest.mark.parametrize(
    ("file", "tool", "cause"),
    [
        ("zero", "meridian", "'radio' is zero"),
        ("negative", "meridian", "negative"),
        ("quarterly", "robyn", "quarter"),
    ],
)
def test_the_known_unusable_tables(run, shared, file, tool, cause):
    folder = shared / "faults/export_unusable"
    done = run("export", folder / "graph.yaml", folder / f"{file}.csv", "--to", tool)
    assert done.status == 2 and cause in done.err


@pytest.mark.parametrize("tool", TOOLS[:2])
def test_a_national_spend_counts_once_and_exposure_is_per_head(tool):
    total = np.tile(series().tv, 2)
    grps = np.random.default_rng(3).uniform(1, 2, 160)
    rows = panel(tv=total, radio=grps, cost=lambda rows: rows.radio * rows.people)
    export = cd.export(graph(unit="geo", size="people", nodes={"radio": {"spend": "cost"}}), rows, tool)
    np.testing.assert_allclose(export.data.tv, total * rows.people / 400)
    np.testing.assert_allclose(export.data.radio, grps * rows.people / 400)
    np.testing.assert_allclose(export.data.radio_spend, rows.cost)
    assert "counts once" in notes(export) and "divides exposure by size" in notes(export)
    if tool == "pymc-marketing":
        assert (export.settings["size"], export.settings["spend"]) == ("people", {"radio": "radio_spend"})


def test_meridian_scales_counts_by_a_size_that_is_read_off_the_outcome():
    noise = np.random.default_rng(3).uniform(1, 2, (2, 160))
    rows = panel(price=noise[0], queries=lambda rows: noise[1] * rows.people)
    model = graph("price, queries -> tv, sales", unit="geo", nodes={"tv": LINEAR, "radio": LINEAR})
    export = cd.export(model, rows, "meridian")
    assert export.settings["ModelSpec"]["population_scaled_controls"] == ["queries"]
    np.testing.assert_allclose(export.data.population, rows.groupby("geo").sales.transform("mean"))


@pytest.mark.parametrize("effect", [3, -3])
def test_a_control_with_curves_is_organic_media_unless_it_lowers_the_outcome(effect):
    model = graph("email -> sales", nodes={"email": {"adstock": {"decay": 0.5, "max_lag": 2}}})
    rows = series(email=np.random.default_rng(5).uniform(0, 100, 80))
    rows["sales"] = 2000 + rows.sales / 20 + effect * carried(rows.email, 0.5, 2)
    meridian, pymc, robyn = (cd.export(model, rows, tool) for tool in TOOLS)
    if effect < 0:
        assert robyn.controls == ("email", "email_lag1", "email_lag2") and not robyn.settings["organic_vars"]
        return
    assert (
        meridian.settings["with_organic_media"]["organic_media_cols"] == ["email"] and not meridian.controls
    )
    assert meridian.settings["PriorDistribution"]["alpha_om"] == [0.5] and meridian.data.email.notna().all()
    assert (
        pymc.settings["MMM"]["channel_columns"] == ["email", "radio", "tv"]
        and pymc.settings["alpha"][0] == 0.5
    )
    assert robyn.settings["organic_vars"] == ["email"] and robyn.settings["hyperparameters"][
        "email_thetas"
    ] == [0.5]
    assert "give horizon=2" in notes(cd.export(model, to="robyn", horizon=1))


def roi_prior(export):
    mu, sigma = export.settings["PriorDistribution"]["roi_m"][1]
    return lognorm(sigma, scale=math.exp(mu))


def roas(value, std_error):
    return {"channel": "tv", "roas": value, "std_error": std_error}


@pytest.mark.parametrize("rows", [None, series()])
@pytest.mark.parametrize(
    ("results", "mean", "sd"),
    [
        ([roas(2.1, 0.3)], 2.1, 0.3),
        ([roas(2, 0.3), roas(3, 0.4)], 2.36, 0.24),
        (
            [roas(-0.2, 0.4)],
            *(getattr(truncnorm(0.5, np.inf, -0.2, 0.4), name)() for name in ("mean", "std")),
        ),
    ],
)
def test_a_roas_becomes_meridians_prior(rows, results, mean, sd):
    export = cd.export(graph(experiments=results), rows, "meridian")
    assert (roi_prior(export).mean(), roi_prior(export).std()) == pytest.approx((mean, sd), rel=0.003)
    assert export.settings["PriorDistribution"]["roi_m"][0] == [0.2, 0.9]


def test_a_prior_and_an_experiment_are_both_used():
    model = graph(experiments=[roas(3, 1)], nodes={"tv": {"prior": {"roas": [0.5, 2]}}})
    draws = np.random.default_rng(0).lognormal(0, math.log(4) / 3.92, 200_000)
    expected = np.average(draws, weights=np.exp(-((draws - 3) ** 2) / 2))
    assert roi_prior(cd.export(model, to="meridian")).mean() == pytest.approx(expected, rel=0.01)
    rows = cd.export(model, series(), "pymc-marketing").settings["roas"]
    assert [(row["roas"], round(row["sigma"], 2)) for row in rows] == [(3, 1), (1.25, 0.38)]


def test_a_count_with_no_value_keeps_meridians_own_default_for_other_channels():
    model = graph(experiments=[roas(2, 0.3)])
    rows = series()
    mu, sigma = cd.export(model, rows, "meridian", kpi="conversions").settings["PriorDistribution"]["roi_m"][
        0
    ]
    assert math.exp(mu + sigma**2 / 2) == pytest.approx(
        0.4 * rows.sales[8:].sum() / (rows.tv + rows.radio)[8:].sum()
    )
    assert "Give a table" in notes(cd.export(model, to="meridian", kpi="conversions"))


def with_test(factor, response, declared, rows, **keys):
    """Weeks 40 to 47 ran at `factor` times the usual spend, and the lift is exact."""
    usual = rows.tv.copy()
    is_tested = rows.week.between(WEEKS[40], WEEKS[47])
    rows.loc[is_tested, "tv"] *= factor
    lift = float((response(rows.tv) - response(usual))[is_tested].sum())
    change = float((rows.tv - usual).sum())
    dates = {"start": WEEKS[40], "end": WEEKS[47]}
    test = {"channel": "tv", "spend_change": change, "lift": lift, "std_error": abs(lift) / 50, **dates}
    return graph(experiments=[test], nodes={"tv": declared, "sales": {"value": 10}}, **keys), rows


def test_a_dark_test_of_a_straight_line_gives_every_tool_the_true_return():
    def response(spend):
        return 0.3 * carried(spend, 0.6, 8) / carried(np.ones(9), 0.6, 8)[-1]

    model, rows = with_test(
        0, response, {"adstock": {"decay": 0.6, "max_lag": 8}, "saturation": False}, series()
    )
    meridian, pymc, robyn = (cd.export(model, rows, tool) for tool in TOOLS)
    brought = response(rows.tv)[8:].sum()
    assert roi_prior(meridian).mean() == pytest.approx(10 * brought / rows.tv[8:].sum(), rel=0.02)
    (lift,) = pymc.settings["lift_tests"]
    assert lift["delta_y"] / lift["delta_x"] == pytest.approx(0.3, rel=0.02)
    assert lift["x"] + lift["delta_x"] == pytest.approx(0, abs=1e-9)
    (row,) = robyn.settings["calibration_input"]
    assert (row["liftStartDate"], row["liftEndDate"]) == (
        robyn.settings["window_start"],
        str(WEEKS[-1].date()),
    )
    assert (row["liftAbs"], row["spend"]) == pytest.approx((brought, rows.tv[8:].sum()), rel=0.02)


def test_a_heavy_up_is_not_taken_for_the_average_return():
    def response(spend):
        return 100 * spend / (spend + 110)

    model, rows = with_test(2.5, response, {"adstock": False}, series())
    (test,) = model.experiments
    average = 10 * response(rows.tv).sum() / rows.tv.sum()
    prior = roi_prior(cd.export(model, rows, "meridian"))
    assert 10 * test.lift / test.spend_change < prior.ppf(0.025) < average < prior.ppf(0.975)
    assert prior.median() == pytest.approx(average, rel=0.15)


def test_robyn_gets_a_test_of_all_the_spend_as_it_was_measured():
    model = graph(
        experiments=[roas(2, 0.5) | {"start": "2023-05-01", "end": "2023-05-28"}], nodes={"tv": LINEAR}
    )
    spend = series().set_index("week").tv["2023-05"][:4].sum()
    assert cd.export(model, series(), "robyn").settings["calibration_input"] == [
        {
            "channel": "tv",
            "liftStartDate": "2023-05-01",
            "liftEndDate": "2023-05-22",
            "liftAbs": pytest.approx(2 * spend, rel=1e-3),
            "spend": pytest.approx(spend),
            "confidence": pytest.approx(0.99994, abs=1e-5),
            "metric": "sales",
            "calibration_scope": "total",
        }
    ]
    assert all("Give a table" in notes(cd.export(model, to=tool)) for tool in TOOLS)


def test_a_panels_lift_is_shared_out_so_that_it_and_its_error_add_up():
    model, rows = with_test(0, lambda spend: 0.3 * spend, LINEAR, panel(), unit="geo")
    (test,) = model.experiments
    lifts = pd.DataFrame(cd.export(model, rows, "pymc-marketing").settings["lift_tests"])
    assert lifts.geo.tolist() == ["north", "south"] and 8 * lifts.delta_y.sum() == pytest.approx(test.lift)
    assert 8 * math.hypot(*lifts.sigma) == pytest.approx(test.std_error, rel=1e-3)
    np.testing.assert_allclose(lifts.delta_y / lifts.delta_x, 0.3)


def test_an_experiment_rescues_a_confounded_channel_but_is_kept_from_a_direct_effect():
    confounded = graph("tv <-> sales", "radio <-> sales", experiments=[roas(2, 0.3)])
    assert roi_prior(cd.export(confounded, to="meridian")).mean() == pytest.approx(2, rel=0.01)
    assert "some bias stays" in cd.export(confounded, to="meridian").channels["tv"].advice
    funnel = cd.export(graph("tv -> radio", experiments=[roas(2, 0.3)]), to="meridian")
    assert "roi_m" not in funnel.settings["PriorDistribution"] and "not passed on" in notes(funnel)
