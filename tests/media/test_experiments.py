"""Experiments in a fit, on worlds in plain NumPy whose every effect is known."""

import json

import numpy as np
import pandas as pd
import pytest
from media_funnel import carried, concave, holds
from scipy import stats

import causal_dag as cd
from causal_dag.api.media_table import read_media_table
from causal_dag.fitting.experiments import place_experiments
from causal_dag.fitting.grid import Grid
from causal_dag.fitting.period_axis import period_dates
from causal_dag.media.fitted_graph import with_fitted_lags
from causal_dag.scm.interventions import scaled
from causal_dag.tables.options import ReadOptions

WEEKS = 104
DRAWS = 200
TEST = slice(60, 68)
DATES = pd.date_range("2023-01-02", periods=WEEKS, freq="7D")
WHEN = {"start": DATES[60], "end": DATES[67]}
EDGES = ["tv -> search", "tv, search -> sales", "demand -> search, sales"]
GRAPH = cd.Graph(EDGES, channels=["tv", "search"], outcome="sales", time="week", latent="demand")


def world(tv=1.0, search=1.0, in_test=1.0):
    """The table's slope for search is three times its return. The arguments scale the spend."""
    rng = np.random.default_rng(3)
    demand = rng.normal(size=WEEKS)
    spend = {"tv": tv * 100 * rng.gamma(3, 1 / 3, WEEKS) * (rng.random(WEEKS) < 0.7)}
    spend["search"] = search * (60 + 0.3 * spend["tv"] + 12 * demand + rng.normal(0, 4, WEEKS))
    spend["search"][TEST] *= in_test
    sales = (
        1000
        + 40 * demand
        + 300 * concave(carried(spend["tv"], 0.4), 80)
        + 400 * concave(spend["search"], 150)
    )
    return pd.DataFrame({"week": DATES, **spend, "sales": sales + rng.normal(0, 10, WEEKS)})


def true_roas(channel, **changes):
    table = world(**changes)
    return (table.sales - world(**changes, **{channel: 0}).sales).sum() / table[channel].sum()


def lift_test(in_test):
    change = (world(in_test=in_test)[["search", "sales"]] - world()[["search", "sales"]])[TEST].sum()
    figures = {"spend_change": change.search, "lift": change.sales, "std_error": abs(change.sales) / 20}
    return {"channel": "search", **WHEN, **figures}


def with_experiments(*experiments, graph=GRAPH):
    return graph.replace(experiments=experiments)


@pytest.fixture(scope="module")
def dark():
    return cd.fit(with_experiments(lift_test(0)), world(in_test=0), draws=DRAWS)


@pytest.fixture(scope="module")
def untested():
    return cd.fit(GRAPH, world(in_test=0), draws=DRAWS)


def test_a_test_rescues_a_confounded_channel_and_moves_no_other(dark, untested):
    assert (untested.roas["search"].status, dark.roas["search"].status) == ("not identified", "calibrated")
    assert holds(dark.roas["search"].average, true_roas("search", in_test=0), 0.25)
    assert dark.roas["tv"].average == untested.roas["tv"].average
    assert dark.experiments[0].fitted.value == pytest.approx(lift_test(0)["lift"], rel=0.03)
    assert "search is calibrated by experiment" in " ".join(str(dark).split())


def test_what_the_test_does_not_tell_stays_uncertain(dark):
    def width(estimate):
        return abs(np.diff(estimate.interval)[0] / estimate.value)

    search = dark.roas["search"]
    assert width(dark.experiments[0].fitted) < 0.25 < 0.45 < width(search.average) < width(search.marginal)


def test_the_biased_table_does_not_drag_a_weak_experiment():
    alone = cd.Graph(["search -> sales", EDGES[2]], channels="search", outcome="sales", latent="demand")
    fitted = cd.fit(
        with_experiments({"channel": "search", "roas": 1.5, "std_error": 0.2}, graph=alone),
        world(),
        draws=400,
    )
    assert fitted.roas["search"].average.interval == pytest.approx((1.11, 1.89), abs=0.12)


def test_what_passes_through_the_calibrated_channel_counts_once(dark):
    parts = dark.contributions().sum()
    table = world(in_test=0)
    assert parts.sum() == pytest.approx(table.sales.sum())
    without_tv = world(tv=0, in_test=0).sales - world(tv=0, search=0).sales
    assert parts["search"] / (
        dark.return_draws["search"].average.mean() * table.search.sum()
    ) == pytest.approx(without_tv.sum() / (true_roas("search", in_test=0) * table.search.sum()), abs=0.1)


def test_a_prediction_follows_the_calibrated_channel(dark):
    rows = world(in_test=0)
    change = dark.predict(rows.assign(search=rows.search / 2)).value - dark.predict(rows).value
    assert change.mean() == pytest.approx(dark.effect("search *= 0.5").value, rel=0.25)


def test_estimate_answers_from_the_same_fit_and_other_commands_say_that_they_do_not(dark):
    table = world(in_test=0)
    found = cd.estimate(dark.graph, table, treatment="search", draws=DRAWS)
    assert found.response.roas["search"].average.value == pytest.approx(dark.roas["search"].average.value)
    plain = cd.estimate(dark.graph, table, treatment="tv", method="regression")
    assert any("leaves out the graph's experiments on search" in note for note in plain.notes)
    assert "which fit uses" in " ".join(str(cd.identify(dark.graph)).split())


def test_a_saved_fit_keeps_its_experiments(dark, tmp_path):
    dark.save(tmp_path / "dark.fit")
    loaded = cd.load_fit(tmp_path / "dark.fit")
    assert loaded.to_dict() == dark.to_dict() and loaded.effect("search *= 2") == dark.effect("search *= 2")
    assert json.loads(json.dumps(loaded.to_dict()))["experiments"][0]["table_alone"] is None


@pytest.mark.usefixtures("short_chains")
def test_an_experiment_against_an_identified_channel_puts_the_graph_in_doubt():
    naive = GRAPH.replace(edges=EDGES[:2], latent=(), nodes=())
    fitted = cd.fit(with_experiments(lift_test(0), graph=naive), world(in_test=0), draws=DRAWS)
    (result,) = fitted.experiments
    assert result.rows_left_out == 8 and not result.agrees and not fitted.checks["experiments"].passed
    assert "the table's return is higher for search" in " ".join(fitted.notes)


def test_the_weeks_of_a_test_count_only_through_it():
    """They are all that the table knows, so a useless reading of them must leave the return unknown."""
    tv = 100.0 * ((WHEN["start"] > DATES) | (WHEN["end"] < DATES))
    table = pd.DataFrame(
        {"week": DATES, "tv": tv, "sales": np.random.default_rng(0).normal(1000 + 2 * tv, 10)}
    )
    useless = {"channel": "tv", **WHEN, "spend_change": -800, "lift": -1600, "std_error": 1e6}
    graph = cd.Graph("tv -> sales", channels="tv", outcome="sales", nodes={"tv": {"adstock": False}})
    low, high = cd.fit(graph, table, draws=100).roas["tv"].average.interval
    assert 1.3 < low < 2 < high < 3.5  # Those weeks' return is known, and other weeks' may differ.
    assert (
        np.ptp(cd.fit(with_experiments(useless, graph=graph), table, draws=100).roas["tv"].average.interval)
        > 3
    )


@pytest.mark.parametrize(
    ("in_test", "in_table", "placement"),
    [(0, 0, "shown"), (0, 1, "not shown"), (0.5, 0.5, "shown"), (2, 2, "shown"), (2, 1, "not shown")],
)
def test_a_test_is_laid_on_the_spend_that_it_changed(dark, in_test, in_table, placement):
    table = read(world(in_test=in_table))
    (placed,) = place_experiments(with_experiments(lift_test(in_test)), table, dark.model.grid)
    assert placed.placement == placement and placed.shared_cells.sum() == 8 * (placement == "shown")
    arms = placed.contrast.treated[0], placed.contrast.control[0]
    for arm, truth in zip(arms, (world(in_test=in_test), world()), strict=True):
        assert arm[TEST].sum() == pytest.approx(truth.search[TEST].sum())
        assert np.delete(arm, TEST) == pytest.approx(np.delete(truth.search, TEST))


def read(frame):
    return read_media_table(GRAPH, frame, ReadOptions.parse({}), {"tv", "search", "sales"}, optional=set())


def test_a_later_test_in_a_part_of_the_market_is_a_smaller_copy_of_the_last_periods(dark):
    table = dark.model.table
    tenth = {"observed": world().sales[-4:].sum() / 10, "units": ["north"], "spend_change": -20}
    test = lift_test(0) | tenth | {"start": "2025-03-03", "end": "2025-03-30"}
    (placed,) = place_experiments(with_experiments(test), table, dark.model.grid)
    assert (placed.placement, placed.start, placed.end) == ("outside", "2025-03-03", "2025-03-24")
    assert placed.contrast.weights[0, -5:] == pytest.approx([0, 0.1, 0.1, 0.1, 0.1])
    assert (placed.contrast.treated - placed.contrast.control).sum() == pytest.approx(-200)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ([{"units": ["north"]}], "Add 'observed'"),
        ([{"start": "soon"}], "which period 'soon' is"),
        ([{"end": "2023-01-01"}], "No period lies between"),
        ([{"start": DATES[1], "end": DATES[-1]}], "Under 12 periods"),
        ([{"spend_change": 500, "in_table": True}], "the table has only 0"),
        ([{"spend_change": 700}], "the table's spend falls"),
        ([{}, {"end": DATES[63]}], "count the same periods"),
        ([{"start": "2025-03-03", "end": end} for end in ("2025-03-17", "2025-03-31")], "the same periods"),
    ],
)
def test_an_experiment_that_does_not_suit_the_table_is_refused(changes, message):
    with pytest.raises(cd.DataError, match=message):
        cd.fit(with_experiments(*(lift_test(0) | each for each in changes)), world(in_test=0))


@pytest.mark.parametrize("dated", ["MS", "ME"])
def test_a_test_holds_every_month_that_it_touches(dated):
    table = read(world()[:36].assign(week=pd.date_range("2023-01-01", periods=36, freq=dated)))
    test = lift_test(2) | {"start": "2023-03-06", "end": "2023-04-16", "in_table": False}
    (placed,) = place_experiments(with_experiments(test), table, Grid.of(table.dataset))
    assert np.flatnonzero(placed.contrast.weights).tolist() == [2, 3]


FISCAL_MONTHS = pd.Timestamp("2024-01-01") + pd.to_timedelta(7 * np.cumsum([0, *[4, 4, 5] * 16]), "D")


@pytest.mark.parametrize(
    "step", ["7D", "14D", "D", "h", "B", "MS", "ME", "2MS", "QS", "QE", pd.DateOffset(months=1)]
)
def test_dates_go_on_to_either_side_as_the_table_has_them(step):
    dates = pd.date_range("2020-01-15", periods=60, freq=step)
    table = read(world()[:40].assign(week=dates[10:50]).drop(index=7))
    assert period_dates(table.dataset, np.arange(-10, 50)).tolist() == dates.tolist()


def test_a_test_is_placed_on_the_fiscal_months_that_it_names():
    table = read(world()[:49].assign(week=FISCAL_MONTHS))
    test = lift_test(2) | {"start": FISCAL_MONTHS[1], "end": FISCAL_MONTHS[2], "in_table": False}
    (placed,) = place_experiments(with_experiments(test), table, Grid.of(table.dataset))
    assert np.flatnonzero(placed.contrast.weights).tolist() == [1, 2]


@pytest.mark.parametrize("driven", ["search", "visits"])
def test_what_a_calibrated_channel_does_through_another_node_counts_once(driven):
    """TV returns 1 by itself, and 1.5 through a channel or a mediator that returns 3."""
    rng = np.random.default_rng(6)
    demand = rng.normal(size=WEEKS)
    tv = rng.gamma(3, 30, WEEKS) * np.exp(0.3 * demand)
    other = rng.uniform(20, 60, WEEKS) + 0.5 * tv
    sales = 1000 + 8 * demand + tv + 3 * other + rng.normal(0, 5, WEEKS)
    line = {"saturation": False, "adstock": False}
    edges = [f"tv -> {driven}", f"tv, {driven} -> sales", "demand -> tv, sales"]
    table = pd.DataFrame({"week": DATES, "tv": tv, driven: other, "sales": sales})
    second = "search"
    if driven == "visits":  # A mediator has an equation only if an identified channel drives it.
        second = "radio"
        table["radio"] = rng.gamma(3, 10, WEEKS)
        table = table.assign(visits=other + table.radio, sales=sales + 3 * table.radio)
        edges.append("radio -> visits")
    graph = cd.Graph(
        edges,
        channels=["tv", second],
        outcome="sales",
        time="week",
        latent="demand",
        nodes={"tv": line | {"prior": {"roas": [0.5, 8]}}, second: line},
        experiments=[{"channel": "tv", "roas": 2.5, "std_error": 0.05}],
    )
    fitted = cd.fit(graph, table, draws=DRAWS)
    assert holds(fitted.roas["tv"].average, 2.5, 0.02) and holds(fitted.roas["tv"].direct, 1, 0.25)
    held = WEEKS * fitted.effect(["tv = 0", f"{driven} = 0"]).value
    assert held == pytest.approx(-(tv + 3 * table[driven]).sum(), rel=0.06)
    if driven == "search":
        parts = fitted.contributions().sum()
        assert [parts.tv, parts.search] == pytest.approx([2.5 * tv.sum(), (3 * other - 1.5 * tv).sum()], 0.1)
        fixed = cd.plan(fitted, bounds={"tv": "+20%", "search": "0%"}, marginal_roas=1)
        assert holds(fixed.gain, 0.2 * tv.sum(), 0.25)
        assert cd.plan(fitted, scenario="tv *= 1.2").extra_spend == pytest.approx(0.3 * tv.sum(), rel=0.05)


def test_study_and_rehearse_say_that_they_leave_experiments_out():
    test = {"channel": "tv", "roas": 2, "std_error": 0.1}
    graph = cd.Graph("tv -> sales", channels="tv", outcome="sales", experiments=[test])
    rehearsal = cd.rehearse(graph, world(), time="week", method="regression", replications=4, workers=1)
    study = cd.study(
        rehearsal.model, sizes=[30], assume=graph, estimators=["regression"], replications=4, workers=1
    )
    for result in (rehearsal, study):
        assert sum("leaves out the graph's experiments on tv" in note for note in result.notes) == 1


def mediated(geos, periods):
    rng = np.random.default_rng(5)
    tv = rng.gamma(1, 100, (geos, periods))
    visits = 500 + 200 * concave(tv, 100) + rng.normal(0, 40, tv.shape)
    sales = (
        1000
        + rng.uniform(0.7, 1.3, (geos, 1)) * visits
        + 100 * concave(tv, 150)
        + rng.normal(0, 90, tv.shape)
    )
    geo, week = np.indices(tv.shape)
    columns = {"geo": geo, "week": week, "tv": tv, "visits": visits, "sales": sales}
    graph = cd.Graph(["tv -> visits -> sales", "tv -> sales"], channels="tv", outcome="sales", time="week")
    nodes = {"tv": {"adstock": {"max_lag": 2}}}
    frame = pd.DataFrame({name: cells.ravel() for name, cells in columns.items()})
    return graph.replace(nodes=nodes, unit="geo" if geos > 1 else None), frame


@pytest.mark.parametrize("geos", [1, pytest.param(3, marks=pytest.mark.slow)])
@pytest.mark.slow
def test_the_sampler_agrees_with_draws_that_are_weighted_by_the_experiment(geos):
    graph, table = mediated(geos, 30)
    alone = cd.fit(graph, table, draws=800)
    grid = alone.model.grid
    counted = (grid.unit == 0) & (grid.period >= 10) & (grid.period < 16)
    lifts = alone.model.total_change(scaled("tv", 0, range(10, 14)), 1.0 * counted).ravel()
    result = {"lift": np.quantile(lifts, 0.15), "std_error": lifts.std() / 2, "in_table": False}
    test = {
        "channel": "tv",
        "start": 10,
        "end": 13,
        "measured_until": 15,
        "spend_change": -table.tv[10:14].sum(),
    }
    test |= result | ({"units": [0]} if geos > 1 else {})
    fitted = cd.fit(with_experiments(test, graph=graph), table, draws=280)
    weights = stats.norm.pdf(lifts, result["lift"], result["std_error"])
    pairs = [(lifts, fitted.model.experiments[0].fitted)]
    pairs += [
        (getattr(alone.return_draws["tv"], k), getattr(fitted.return_draws["tv"], k))
        for k in ("average", "direct")
    ]
    for weighted, drawn in pairs:  # Between them, the two samples err by about 0.06.
        quartiles = np.quantile(weighted.ravel(), [0.25, 0.5, 0.75], weights=weights, method="inverted_cdf")
        assert np.mean(drawn.ravel() < quartiles[:, None], axis=1) == pytest.approx(
            [0.25, 0.5, 0.75], abs=0.15
        )


def test_a_prior_is_on_the_total_return_of_a_channel_with_a_mediator():
    graph, table = mediated(1, 30)
    graph = graph.replace(nodes={"tv": {"prior": {"roas": [1.3, 1.4]}}})
    tv = cd.fit(graph, table, draws=200).roas["tv"]
    assert tv.average.interval == pytest.approx((1.3, 1.4), abs=0.02) and tv.indirect.value > 0.3
    assert tv.from_data < 0.2


def test_diagnose_compares_a_lift_test_with_the_average_roas():
    graph = cd.Graph("tv -> sales", channels="tv", outcome="sales")
    truth = true_roas("tv")
    options = {"lift_se": 0.05, "lift_roas": "average", "fakes": 0, "draws": 100}
    found = cd.diagnose(graph, world(), lift=truth, **options)
    assert found["lift_test"].details["estimate"] == found.estimate.response.roas["tv"].average.value
    assert found["lift_test"].passed
    with pytest.raises(cd.OptionError, match="this estimate has none"):
        cd.diagnose(graph, world(), lift=truth, method="regression", lift_se=1, lift_roas="average")


def test_a_comparison_names_what_changed(dark, untested, tmp_path, run):
    rescued = dark.compare(untested)
    assert (rescued.changed, rescued.moved, rescued.channels["search"].p_value) == (
        ("experiments",),
        (),
        None,
    )
    untested.save(tmp_path / "old.fit")
    dark.save(tmp_path / "new.fit")
    shown = run(
        "fit", tmp_path / "new.fit", "--compare", tmp_path / "old.fit", "--report", tmp_path / "a.html"
    )
    assert "now calibrated" in shown.out and dark.compare(dark).changed == ()


def test_a_move_is_judged_against_the_data_that_the_fits_do_not_share():
    graph = cd.Graph("tv -> sales", channels="tv", outcome="sales")
    table = world()
    old = cd.fit(graph, table[:96], draws=DRAWS)
    longer = cd.fit(graph, table, draws=DRAWS).compare(old)
    assert (longer.changed, longer.changes.rows_added, longer.moved) == (("data",), 8, ())
    restated = cd.fit(graph, table[:96].assign(tv=table.tv / 1.15), draws=DRAWS).compare(old)
    move = restated.channels["tv"]
    assert restated.changes.columns_revised == ("tv",) and restated.moved == ("tv",)
    assert move.new.average.interval[0] < move.old.average.interval[1]  # Overlap would have hidden it.


@pytest.mark.slow
def test_an_effect_that_changed_in_the_added_weeks_alone_is_found():
    graph = cd.Graph("tv, search -> sales", channels=["tv", "search"], outcome="sales")
    table = world()
    of_tv = 300 * concave(carried(table.tv.to_numpy(), 0.4), 80)
    table["sales"] = 1000 + of_tv + 2 * table.search + np.random.default_rng(0).normal(0, 10, WEEKS)
    old = cd.fit(graph, table[:91], draws=DRAWS)
    doubled = table.assign(sales=table.sales + of_tv * (table.index >= 91))
    refreshed = cd.fit(graph, doubled, draws=DRAWS)
    comparison = refreshed.compare(old)
    assert comparison.moved == ("tv",)
    fitted_lately = refreshed.contributions()["tv"].iloc[91:].sum()
    excess = (2 * of_tv[91:].sum() - fitted_lately) / table.tv[91:].sum()
    assert comparison.channels["tv"].recent_excess == pytest.approx(excess, rel=0.4)
    assert "tv (up in the added periods)" in comparison.report().headline


def test_a_short_test_says_why_its_interval_is_wide_and_its_advice_narrows_it(dark):
    (note,) = (each for each in dark.coded_notes if each.code == "experiments.short")
    assert note.facts["counted_periods"] == 8 and "measured_until" in str(note)
    longer = with_experiments(lift_test(0) | {"measured_until": DATES[67 + note.facts["needed"]]})
    known = with_experiments(lift_test(0)).replace(nodes={"search": {"adstock": {"decay": 0.1}}})
    for graph in (longer, known):
        fitted = cd.fit(graph, world(in_test=0), draws=DRAWS)
        assert "experiments.short" not in {each.code for each in fitted.coded_notes}
        assert fitted.roas["search"].average.interval[1] < 0.85 * dark.roas["search"].average.interval[1]


def test_the_page_draws_the_lags_that_the_fit_allowed(dark):
    edges = with_fitted_lags(dark).edges
    for channel in ("tv", "search"):
        assert [each.lag for each in edges if each[:2] == (channel, "sales")] == [*range(27)]
    assert [each.lag for each in edges if each[:2] == ("demand", "sales")] == [0]
