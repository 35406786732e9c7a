"""Plans against worlds whose every effect is known, and against brute force on the fitted model."""

import json
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from media_funnel import WEEKS, carried, concave, flights, funnel, holds
from scipy.stats import norm

import causal_dag as cd
from causal_dag.fitting.model import Scenario
from causal_dag.media.planning.options import PlanOptions
from causal_dag.media.planning.surface import Surface
from causal_dag.scm.interventions import scaled

CHANNELS = ["tv", "social", "search"]
LINE = {"saturation": False, "adstock": False}


def graph_of(channels, edges=(), **keys):
    edges = [f"{', '.join(channels)} -> sales", *edges]
    return cd.Graph(edges, channels=channels, outcome="sales", time="week", **keys)


def sales_from(spend):
    """TV has an S-curve, and the effects multiply."""
    tv = carried(np.asarray(spend["tv"]), 0.6)
    social = concave(carried(np.asarray(spend["social"]), 0.3), 60)
    return 1000 * np.exp(
        0.7 * tv**3 / (tv**3 + 110**3) + 0.2 * social + 0.4 * concave(np.asarray(spend["search"]), 50)
    )


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(3)
    spend = pd.DataFrame({name: flights(rng, 100) for name in CHANNELS})
    spend["sales"] = sales_from(spend) * rng.lognormal(0, 0.01, WEEKS)
    return spend.assign(week=pd.date_range("2022-01-03", periods=WEEKS, freq="7D"))


@pytest.fixture(scope="module")
def three(table):
    return cd.fit(graph_of(CHANNELS, nodes={"sales": {"value": 2}}), table, draws=200)


@pytest.fixture(scope="module")
def geos():
    """Radio returns 3 in the north and 0.5 in the south. TV is national, in points, and returns 2."""
    rng = np.random.default_rng(1)
    points = flights(rng, 10)[:60]
    frames = []
    for geo, roas in {"north": 3, "south": 0.5}.items():
        radio = flights(rng, 100)[:60]
        sales = 1000 + 20 * points + roas * radio + rng.normal(0, 10, 60)
        columns = {"geo": geo, "week": range(60), "heads": 1, "points": points, "tv_cost": 20 * points}
        frames.append(pd.DataFrame(columns | {"radio": radio, "sales": sales}))
    nodes = {"tv": LINE | {"column": "points", "spend": "tv_cost"}, "radio": LINE}
    return cd.fit(
        graph_of(["tv", "radio"], unit="geo", size="heads", nodes=nodes), pd.concat(frames), draws=100
    )


def true_gain(table, plan):
    changed = {name: table[name] * plan.spend[name] / plan.today[name] for name in CHANNELS}
    return 2 * (sales_from(changed) - sales_from(table)).sum()


def test_the_default_plan_keeps_the_budget_and_gains_what_it_says(three, table):
    plan = cd.plan(three)
    assert plan.budget == pytest.approx(table[CHANNELS].to_numpy().sum()) and plan.extra_spend == 0
    assert all(0.7 - 1e-9 <= plan.spend[name] / table[name].sum() <= 1.3 + 1e-9 for name in CHANNELS)
    assert holds(plan.gain, true_gain(table, plan), 0.1) and plan.chance_of_gain > 0.99
    assert str(plan).startswith("Move ") and list(plan.summary.index) == CHANNELS


@pytest.mark.parametrize("budget", [0.35, 1.0])
def test_it_matches_a_grid_on_the_fitted_model(three, budget):
    """With little money, the S-curve is best left out altogether."""
    today = np.array([three.roas[name].spend for name in CHANNELS])
    pairs = np.array(list(product(np.linspace(0, 2, 17), repeat=2)))
    grid = np.column_stack([pairs, (budget * today.sum() - pairs @ today[:2]) / today[2]])
    grid = grid[(grid[:, 2] >= 0) & (grid[:, 2] <= 2)]
    scenarios = [Scenario([*map(lambda name, x: scaled(name, x)[0], CHANNELS, each)]) for each in grid]
    gains = three.model.total_changes(scenarios, three.model.table.value).mean(axis=(1, 2))
    plan = cd.plan(three, budget=budget * today.sum(), max_change=1, certainty=0.5)
    assert plan.gain_draws.mean() >= gains.max() - 1e-4 * np.ptp(gains)
    assert np.array(list(plan.spend.values())) / today == pytest.approx(grid[gains.argmax()], abs=0.13)


def test_returns_that_differ_by_noise_keep_the_plan():
    rng = np.random.default_rng(2)
    spend = pd.DataFrame({name: flights(rng, 100) for name in CHANNELS})
    noise = rng.normal(0, 150, WEEKS)
    centred = (spend - spend.mean()).to_numpy()
    angle = 2 * np.pi * np.arange(WEEKS) / 52
    of_time = [angle**0, angle, np.sin(angle), np.cos(angle)]
    columns = np.column_stack([*of_time, *(centred * each[:, None] for each in of_time)])
    noise -= columns @ np.linalg.lstsq(columns, noise)[0]
    noise += centred @ [0.05, 0, -0.05]  # Far less than the error.
    data = spend.assign(week=range(WEEKS), sales=2000 + 2 * spend.sum(axis=1) + noise)
    fitted = cd.fit(graph_of(CHANNELS, nodes=dict.fromkeys(CHANNELS, LINE)), data, draws=200)
    plan = cd.plan(fitted)
    assert plan.keeps_today and plan.spend == plan.today and plan.gain.interval == (0, 0)
    assert str(plan).startswith("Keep today's plan.")
    assert not cd.plan(fitted, certainty=0.5).keeps_today
    assert (cd.plan(fitted, budget="+1%").summary.change >= 0).all()


def test_a_free_budget_stops_at_the_marginal_return(three):
    plan = cd.plan(three, marginal_roas=2.5, max_change=2, certainty=0.5)
    assert plan.spend["tv"] == pytest.approx(3 * plan.today["tv"]) and plan.marginal_roas["tv"].value > 2.5
    assert plan.summary.marginal[["social", "search"]].tolist() == pytest.approx([2.5, 2.5], rel=0.06)
    assert plan.chance_of_net_gain > 0.99


def test_a_bound_far_out_of_reach_changes_nothing(three):
    near, far = (cd.plan(three, bounds={"search": (0, most)}, marginal_roas=3) for most in (30_000, 1e12))
    assert far.spend == pytest.approx(near.spend, rel=0.02) and far.spend["search"] < 25_000


def test_the_cheapest_way_to_a_target(three, table):
    target = 1.05 * table.sales.sum()
    plan = cd.plan(three, target=target)
    assert plan.outcome == pytest.approx(target, rel=5e-4)
    assert cd.plan(three, target="+5%").spend == pytest.approx(plan.spend)
    assert cd.plan(three, budget=0.98 * plan.budget).outcome < target
    with pytest.raises(cd.OptionError, match="out of reach"):
        cd.plan(three, target="+50%")


def test_future_periods_take_the_past_carry_over_and_count_later_effects(three, table):
    plan = cd.plan(three, periods=8, budget="+10%")
    schedule = plan.schedule()
    assert list(schedule.index) == list(pd.date_range(table.week.iloc[-1], periods=9, freq="7D")[1:])
    today = pd.concat([table, table.iloc[-52:]], ignore_index=True)[CHANNELS]
    assert plan.today == pytest.approx(today[WEEKS : WEEKS + 8].sum().to_dict())
    planned = today.copy()
    planned.iloc[WEEKS : WEEKS + 8] = schedule.to_numpy()
    assert plan.gain.value == pytest.approx(2 * (sales_from(planned) - sales_from(today)).sum(), rel=0.05)
    assert plan.outcome == pytest.approx(sales_from(planned)[WEEKS : WEEKS + 8].sum(), rel=0.02)
    again = cd.plan(three, scenario=schedule.reset_index())
    assert again.gain.value == pytest.approx(plan.gain.value) and again.spend == pytest.approx(plan.spend)


def test_bounds_hold_and_impossible_ones_are_named(three):
    plan = cd.plan(three, bounds={"tv": "0%", "social": (None, "-50%"), "search": "..+100%"})
    assert plan.held == {"tv": "fixed"} and plan.spend["social"] == pytest.approx(plan.today["social"] / 2)
    for options, words in [
        ({"bounds": {"tv": (9, 5)}}, "bounds of 'tv' are impossible"),
        ({"bounds": {"tv": "+100%.."}}, "need at least .*: tv .*, social"),
        ({"budget": "+40%"}, "allow at most"),
        ({"bounds": {"tvv": 1}}, "no channel"),
        ({"budget": "80%"}, "a change from today's"),
        ({"budget": 5, "target": 5}, "each set the budget"),
        ({"scenario": "tv *= 2", "budget": 5}, "does not apply"),
        ({"scenario": "tv 2"}, "neither a change nor a file"),
        ({"scenario": "tv[0..3] *= 2", "periods": 4}, "outside the planned periods"),
        ({"by_unit": True}, "no units"),
    ]:
        with pytest.raises(cd.OptionError, match=words):
            cd.plan(three, **options)


def test_a_scenario_lets_a_driven_budget_follow_and_a_plan_fixes_it(fitted):
    tried = cd.plan(fitted, scenario="tv *= 1.2")
    change = funnel(tv=1.2).sum() - funnel().sum()
    assert holds(tried.gain, change.sales, 0.1)
    assert tried.gain.value == pytest.approx(WEEKS * fitted.effect("tv *= 1.2").value)
    assert tried.extra_spend == pytest.approx(change.tv + change.search, rel=0.05)
    fixed = cd.plan(fitted, bounds={"tv": "+20%", "search": "0%"}, marginal_roas=1)
    assert holds(fixed.gain, change.sales - 3 * change.search, 0.1)


def test_a_channel_that_is_not_identified_stays(table):
    graph = graph_of(
        CHANNELS, ["demand -> search, sales"], latent=["demand"], nodes=dict.fromkeys(CHANNELS, LINE)
    )
    fitted = cd.fit(graph, table, draws=100)
    plan = cd.plan(fitted, budget="+10%")
    assert plan.spend["search"] == plan.today["search"] and plan.held == {"search": "not identified"}
    assert "search <- demand -> sales" in " ".join(plan.to_dict()["notes"])
    with pytest.raises(cd.OptionError, match="'search' is not identified"):
        cd.plan(fitted, bounds={"search": "+10%.."})
    assert cd.plan(fitted, next_test=True, test_periods=6).tests[0].channel == "search"
    with pytest.raises(cd.NotIdentifiedError):
        cd.plan(fitted, scenario="search *= 2")
    tried = cd.plan(fitted, scenario=table.assign(search=0, tv=1.1 * table.tv))
    assert "Your change in search cannot be judged" in tried.report().headline


def test_a_calibrated_channel_moves_and_is_held_to_its_plan():
    """The experiment finds that search returns 3, and TV drives it."""
    graph = cd.Graph(
        ["price -> tv, sales", "tv, demand -> search", "tv, search, demand -> sales"],
        channels=["tv", "search"],
        outcome="sales",
        time="week",
        latent=["demand"],
        nodes={"search": LINE},
        experiments=[{"channel": "search", "roas": 3, "std_error": 0.1}],
    )
    fitted = cd.fit(graph, funnel(), draws=200)
    plan = cd.plan(fitted)
    assert plan.spend["search"] == pytest.approx(1.3 * plan.today["search"]) and not plan.held
    multiple = plan.spend["tv"] / plan.today["tv"]
    change = funnel(tv=multiple).sum() - funnel().sum()
    assert holds(plan.gain, change.sales + 3 * (0.3 * plan.today["search"] - change.search), 0.15)
    assert cd.plan(fitted, periods=4).gain.value > 0


def test_by_unit_moves_money_to_where_it_works(geos):
    plan = cd.plan(geos, by_unit=True, bounds={"radio": "0%"})
    change = plan.by_unit().eval("spend - today")
    assert (
        change["north", "radio"] == pytest.approx(-change["south", "radio"]) and change["north", "radio"] > 0
    )
    assert plan.gain.value == pytest.approx(2.5 * change["north", "radio"], rel=0.1)
    booked = replace(geos, model=replace(geos.model, table=replace(geos.model.table, national=())))
    assert cd.plan(booked, units="south").held == {"tv": "national"}  # The points are the same everywhere.
    assert cd.plan(geos, units="south", marginal_roas=1).held == {"tv": "national"}


def test_a_table_of_spend_buys_exposure_at_todays_price(geos):
    rows = cd.plan(geos, max_change=0).schedule().reset_index()
    plan = cd.plan(geos, scenario=rows.assign(tv_cost=1.5 * rows.tv_cost).drop(columns="radio"))
    assert plan.extra_spend == pytest.approx(rows.tv_cost.sum() / 4)
    assert plan.gain.value == pytest.approx(2 * plan.extra_spend, rel=0.05)
    assert "no column for radio" in plan.notes[-1]
    with pytest.raises(cd.DataError, match="'tv_cost' differs from today's plan, but 'points' does not"):
        cd.plan(geos, scenario=rows.assign(points=(rows.tv_cost / 20).round(2), tv_cost=1.5 * rows.tv_cost))
    with pytest.raises(cd.DataError, match="negative at 0 in north"):
        cd.plan(geos, scenario=rows.assign(radio=-1))


def with_label(fitted, channel, label):
    nodes = {"sales": {"value": 2}, channel: {"label": label}}
    return replace(fitted, graph=graph_of(CHANNELS, nodes=nodes))


def test_a_table_of_spend_may_go_by_the_labels(three, table):
    rows = table.assign(social=0.8 * table.social)
    labelled = with_label(three, "social", "Meta ads")
    plan = cd.plan(labelled, scenario=rows.rename(columns={"social": "Meta ads"}))
    assert plan.extra_spend == pytest.approx(-0.2 * table.social.sum())
    without = cd.plan(labelled, scenario=rows.drop(columns="social"))
    assert "Your table lacks Meta ads" in without.report().headline
    assert "no column for Meta ads" in without.report().notes[-1]


def test_a_table_of_spend_has_the_fits_axes(three, geos):
    rows = cd.plan(three, periods=4).schedule().reset_index()
    with pytest.raises(cd.DataError, match="dates each week by its Monday"):
        cd.plan(three, scenario=rows.assign(week=pd.to_datetime(rows.week) + pd.Timedelta(days=6)))
    with pytest.raises(cd.DataError, match="Give it one row for each 'week' and 'geo'"):
        cd.plan(geos, scenario=pd.DataFrame({"week": range(4), "radio": 50}))
    with pytest.raises(cd.OptionError, match="neither a change nor a file"):
        cd.plan(three, scenario="")


def test_a_free_budget_says_where_the_bounds_stop_it(three):
    assert "stop tv, social and search short" in cd.plan(three, marginal_roas=1000).report().notes[0]


def test_only_a_test_that_pays_is_recommended(three):
    ranking = cd.plan(three, next_test=True, test_periods=4)
    first, second, _ = ranking.tests
    dear = replace(first, worth=50, cost=900)
    alone = replace(ranking, tests=(dear,)).report().headline
    assert alone.startswith("No test is expected to pay") and "half of the market" not in alone
    both = replace(ranking, tests=(dear, replace(second, worth=40, cost=10))).report().headline
    assert both.startswith(f"Test {second.channel} next.")


def test_a_tests_worth_is_that_of_the_normal_formula(monkeypatch):
    """Two straight lines, of which one is well known. The worth is then the normal loss integral's."""
    monkeypatch.setattr("causal_dag.fitting.varying_effects.SLOPE_SCALE", 1e-4)  # It takes constant effects.
    rng = np.random.default_rng(4)
    spend = pd.DataFrame({"known": flights(rng, 3000), "vague": rng.normal(400, 12, WEEKS)})
    data = spend.assign(week=range(WEEKS), sales=9000 + 2 * spend.sum(axis=1) + rng.normal(0, 100, WEEKS))
    fitted = cd.fit(graph_of([*spend], nodes=dict.fromkeys(spend, LINE)), data, draws=800)
    best, other = cd.plan(fitted, next_test=True, test_periods=4, certainty=0.5).tests
    assert (best.channel, best.periods) == ("vague", 4) and other.worth < best.worth / 10
    assert best.spend == pytest.approx(4 * 400 / 2, rel=0.05)
    assert best.std_error == pytest.approx(100 * np.sqrt(4), rel=0.25)
    lead = (fitted.return_draws["vague"].average - fitted.return_draws["known"].average).ravel()
    learnt = lead.var() / np.hypot(lead.std(), best.std_error / best.spend)
    z = abs(lead.mean()) / learnt
    at_stake = 0.6 * spend.vague.sum()
    assert best.worth == pytest.approx(at_stake * learnt * (norm.pdf(z) - z * norm.sf(z)), rel=0.2)


def test_the_command(three, run, tmp_path):
    three.save(saved := tmp_path / "q3.fit")
    spend = tmp_path / "spend.csv"
    found = json.loads(
        run("plan", saved, "--periods", 4, "--bounds", "tv=-5%..+5%", "-o", spend, "--json").out
    )
    assert found["spend"] == cd.plan(three, periods=4, bounds={"tv": ("-5%", "+5%")}).spend
    tried = json.loads(run("plan", saved, "--try", spend, "--json").out)
    assert tried["gain"]["value"] == pytest.approx(found["gain"]["value"], rel=1e-4)
    ranked = json.loads(run("plan", saved, "--next-test", "--test-periods", 4, "--json").out)["tests"]
    assert {each["channel"] for each in ranked} == {*CHANNELS} and ranked[0]["worth"] >= ranked[-1][
        "worth"
    ] >= 0
    assert run("plan", saved, "--try", spend, "-o", spend).status == 2


def test_a_dropped_channel_keeps_todays_timing_in_the_search_and_spends_exactly_nothing(three):
    plan = cd.plan(three, budget="-65%", max_change=1, certainty=0.5)
    assert plan.spend["tv"] == pytest.approx(0, abs=1e-6) and not plan.schedule().tv.any()
    assert list(plan.marginal_roas) == ["social", "search"]
    search = plan.search
    around = np.array([plan.spend[name] for name in search.levers.channels])
    surface = Surface.of(search.horizon, search.levers, search.horizon.money, around)
    others = {name: plan.spend[name] / plan.today[name] for name in CHANNELS[1:]}
    with_tv = cd.plan(three, scenario=[f"{name} *= {share}" for name, share in others.items()])
    assert surface.gains(around)[0] == pytest.approx(plan.gain_draws - with_tv.gain_draws, rel=0.02)


def test_a_tried_plan_scales_a_cost_that_is_billed_every_fourth_week(geos):
    """The best plan and the ROAS take the cost to be in proportion, and so must any other plan."""
    table = geos.model.table
    billed = (table.spend["tv"].reshape(-1, 4).sum(axis=1, keepdims=True) * [0, 0, 0, 1]).ravel()
    table = replace(table, spend={**table.spend, "tv": billed})
    late = replace(geos, model=replace(geos.model, table=table))
    plan = cd.plan(late, bounds={"tv": "+20%", "radio": "0%"}, marginal_roas=1)
    rows = plan.schedule().reset_index()
    points = rows[["geo", "week"]].assign(points=1.2 * late.model.causes["tv"].ravel())
    for scenario in ("tv *= 1.2", rows, points):
        tried = cd.plan(late, scenario=scenario)
        assert [tried.gain.value, tried.extra_spend] == pytest.approx([plan.gain.value, 0.2 * billed.sum()])
    assert not cd.plan(late, scenario="tv = 0").schedule().tv_cost.any()


def test_a_tests_cost_counts_the_spend_that_follows_it(fitted):
    (test,) = (each for each in cd.plan(fitted, next_test=True, test_periods=4).tests if each.channel == "tv")
    change = f"tv[{test.start}..{test.end}] *= {0 if test.action == 'pause' else 2}"
    everywhere = cd.plan(fitted, scenario=change, periods=60)
    assert 2 * test.cost == pytest.approx(
        everywhere.extra_spend - everywhere.gain_draws.mean(), abs=0.02 * test.spend
    )


@pytest.mark.parametrize(
    ("typed", "budget"),
    [
        *((text, 2e6) for text in ("2,000,000", "$2m", "2 million", "2.000.000 €", "2 000 000", "2_000_000")),
        *((text, 2500) for text in ("2,500", "2.5k", "2,5K", "2.500,00", "2.5e+3", 2500)),
        (250.125, 250.125),
        ("−12,5 %", 87.5),
        ("+10%", 110),
    ],
)
def test_amounts_are_read_as_people_type_them(typed, budget):
    assert PlanOptions.parse({"budget": typed}).budget.given(100) == pytest.approx(budget)


def test_an_ambiguous_amount_is_refused():
    for options, words in [
        ({"budget": "250.000"}, "could be 250 or 250000"),
        ({"bounds": "tv=50..80k"}, "could be 50 or 50,000"),
        ({"budget": "+50k"}, "a change from today's"),
        ({"budget": "2,00,0"}, "must be an amount"),
    ]:
        with pytest.raises(cd.OptionError, match=words):
            PlanOptions.parse(options)
    typed = PlanOptions.parse({"bounds": "tv=50,000..80k", "max_change": "20%", "certainty": "90%"})
    assert [end.number for end in typed.bounds["tv"]] == [50_000, 80_000]
    assert (typed.max_change, typed.certainty) == (0.2, 0.9)


def test_a_table_of_spend_may_hold_nothing_that_the_gain_would_omit(three, table):
    rows = table[["week", *CHANNELS]].assign(tv=1.1 * table.tv)
    gain = cd.plan(three, scenario=rows).gain
    harmless = rows.assign(note="Q3", Total=rows[CHANNELS].sum(axis=1), sales=0)
    assert cd.plan(three, scenario=harmless).gain == gain
    with pytest.raises(cd.DataError, match=r"no channel 'Meta'\. If you mean 'social'"):
        cd.plan(three, scenario=rows.rename(columns={"social": "Meta"}))
    with pytest.raises(cd.DataError, match="no channel 'radio'"):
        cd.plan(three, scenario=rows.assign(radio=50))
    long = rows.assign(radio=50).melt("week", var_name="channel", value_name="spend")
    with pytest.raises(cd.DataError, match="no channel 'radio"):
        cd.plan(three, scenario=long)
    assert "No change in rain is counted" in cd.plan(three, scenario=table.assign(rain=1)).report().headline


def test_a_table_of_spend_cannot_change_a_control_or_a_mediator(fitted):
    rows = funnel()
    assert cd.plan(fitted, scenario=rows).keeps_today
    others = fitted.model.table.columns.keys() - {*fitted.graph.channels, "sales"}
    assert "price" in others
    for node in others:
        with pytest.raises(cd.DataError, match=f"'{node}' differs from today's plan"):
            cd.plan(fitted, scenario=rows.assign(**{node: 0.9 * rows[node]}))


def test_a_national_cost_that_one_geo_bears_buys_exposure_in_all(geos):
    table = geos.model.table
    booked = 2 * table.spend["tv"] * (geos.model.grid.unit == 0)
    table = replace(table, spend={**table.spend, "tv": booked}, national=())
    north_pays = replace(geos, model=replace(geos.model, table=table))
    goal = {"bounds": {"tv": "+20%", "radio": "0%"}, "marginal_roas": 1}
    plan = cd.plan(north_pays, **goal)
    assert plan.gain.value == pytest.approx(2 * 0.2 * booked.sum(), rel=0.05)
    assert plan.marginal_roas["tv"].value == pytest.approx(2, rel=0.05)
    assert cd.plan(north_pays, marginal_roas=1.5).spend["tv"] == pytest.approx(1.3 * booked.sum())
    rows = plan.schedule().reset_index()
    points = rows[["geo", "week"]].assign(points=1.2 * geos.model.causes["tv"].ravel())
    for scenario in ("tv *= 1.2", rows, rows[rows.geo == "north"], points):
        tried = cd.plan(north_pays, scenario=scenario)
        assert [tried.gain.value, tried.extra_spend] == pytest.approx([plan.gain.value, 0.2 * booked.sum()])
    assert cd.plan(north_pays, scenario="tv += 1").extra_spend == pytest.approx(60 * 20)
    in_total = cd.plan(geos, **goal).schedule().reset_index()
    for fit, partial in ((north_pays, points), (geos, in_total)):
        with pytest.raises(cd.DataError, match="cannot change in some units alone"):
            cd.plan(fit, scenario=partial[partial.geo == "south"])


def test_a_move_that_the_bounds_force_takes_no_unsure_one_along():
    """Radio returns the same in both geos, so nothing speaks for another split between them."""
    rng = np.random.default_rng(5)
    spend = pd.DataFrame({"geo": np.repeat(["north", "south"], 60), "week": np.tile(range(60), 2)})
    spend["radio"] = rng.uniform(0, 200, 120)
    data = spend.assign(sales=1000 + 2 * spend.radio + rng.normal(0, 60, 120))
    fitted = cd.fit(graph_of(["radio"], unit="geo", nodes={"radio": LINE}), data, draws=200)
    goal = {"by_unit": True, "bounds": {"radio": "+10%"}, "budget": "+10%"}
    bold = cd.plan(fitted, certainty=0.5, **goal).by_unit().eval("spend / today")
    assert np.ptp(bold) > 0.2
    for more in ({}, {"budget": None, "marginal_roas": 1}):
        careful = cd.plan(fitted, **goal | more).by_unit().eval("spend / today")
        assert careful.tolist() == pytest.approx([1.1, 1.1])


def test_a_target_is_met_by_the_gain_that_is_reported(table):
    noisy = table.assign(sales=table.sales * np.random.default_rng(0).lognormal(0, 0.25, WEEKS))
    plan = cd.plan(cd.fit(graph_of(CHANNELS), noisy, draws=100), target="+2%", max_change=1)
    assert plan.gain.value == pytest.approx(0.02 * noisy.sales.sum(), rel=0.002)
    assert plan.outcome == pytest.approx(noisy.sales.sum() + plan.gain.value)
    assert plan.gain_draws.mean() != pytest.approx(plan.gain.value, rel=0.005)


def test_bounds_go_by_a_channels_other_names_and_may_share_a_text(three, geos):
    plan = cd.plan(
        with_label(three, "social", "Meta ads"), bounds="TV=0%, meta ads=1,000..5,000,search=..+99%"
    )
    assert plan.held == {"tv": "fixed"} and plan.spend["social"] <= 5000
    assert "Your bounds force a change in Meta ads." in plan.report().headline
    assert cd.plan(geos, bounds={"tv_cost": "0%"}).held == {"tv": "fixed"}
    with pytest.raises(cd.OptionError, match="twice"):
        cd.plan(geos, bounds={"tv_cost": "0%", "tv": "+5%"})
    with pytest.raises(cd.OptionError, match="is what 'tv' costs"):
        cd.plan(geos, scenario="tv_cost *= 1.2")
