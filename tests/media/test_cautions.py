"""What a fit says where its figures rest on more than the table, and what it says to bad input."""

import numpy as np
import pandas as pd
import pytest
from media_funnel import WEEKS, carried, flights

import causal_dag as cd
from causal_dag.media.checks import Check
from causal_dag.reporting.media.checks import checks_table
from causal_dag.tables.times.periods import Periods

DATES = pd.date_range("2022-01-03", periods=WEEKS, freq="7D")
LINE = {"saturation": False, "adstock": False}


def graph(**details):
    return cd.Graph("tv -> sales", channels="tv", outcome="sales", time="week", nodes={"tv": details})


def table(change=lambda tv: tv, decay=0.0):
    """Each unit spent brings 2."""
    rng = np.random.default_rng(0)
    tv = change(flights(rng, 100))
    sales = 1000 + 2 * carried(tv, decay) + rng.normal(0, 10, WEEKS)
    return pd.DataFrame({"week": DATES, "tv": tv, "sales": sales})


def codes(fit):
    return {note.code for note in fit.coded_notes}


def test_a_long_tail_and_an_extrapolation_are_named(fitted):
    cautions = {"curves.long_tail", "curves.extrapolated"}
    found = cd.fit(graph(adstock={"max_lag": 3}), table(lambda tv: tv + 200, decay=0.8), draws=100)
    assert cautions <= codes(found) and "lags 0 to 3" in str(found)
    assert not codes(fitted) & {"curves.long_tail", "media.one_step"}


@pytest.mark.parametrize(
    ("end", "last"),
    [
        ("2023", "2023-12-31"),
        (2023, "2023-12-31"),
        ("2023Q1", "2023-03-31"),
        ("Q2 2023", "2023-06-30"),
        ("2023-02", "2023-02-28"),
        ("March 2023", "2023-03-31"),
        ("2023-W02", "2023-01-15"),
        ("2023-03-01", "2023-03-01"),
        ("1 March 2023", "2023-03-01"),
        ("20230301", "2023-03-01"),
        (pd.Period("2023-03"), "2023-03-31"),
        (pd.Timestamp("2023-03-01"), "2023-03-01"),
    ],
)
def test_an_end_covers_all_that_it_names(end, last):
    days = pd.date_range("2022-06-01", "2024-06-01")
    periods = Periods(days.strftime("%Y-%m-%d"), days.to_numpy("datetime64[us]"), "day", None)
    assert periods.labels[periods.count_to(end) - 1] == last


@pytest.mark.usefixtures("short_chains")
@pytest.mark.parametrize(("prior", "way"), [([8, 12], "lower"), ([0.1, 0.3], "higher"), ([1, 5], None)])
def test_a_prior_that_conflicts_with_the_table_is_flagged(prior, way):
    found = cd.fit(graph(**LINE, prior={"roas": prior}), table(), draws=100)
    assert found.checks["prior"].passed == (way is None)
    assert ("conflicts with the declared prior of tv" in found.report().headline) == (way is not None)
    assert way is None or f"{way} for tv" in " ".join(found.notes)


def test_a_single_step_is_named_with_its_date():
    found = cd.fit(graph(), table(lambda tv: 100.0 * (np.arange(WEEKS) >= 90)), draws=100)
    assert f"one step, at {DATES[90]:%Y-%m-%d}" in " ".join(found.notes)


@pytest.mark.parametrize("header", ["tv_impressions", "TV GRPs", "paidClicks"])
def test_exposure_needs_a_spend(header):
    data = table().rename(columns={"tv": header})
    for command in (cd.fit, cd.estimate):
        with pytest.raises(cd.DataError, match=f"spend: {header}"):
            command(graph(column=header), data)
    found = cd.fit(graph(**LINE, column=header, spend=header), data, draws=100)
    assert found.roas["tv"].average.value == pytest.approx(2, rel=0.05)


def test_a_cost_of_clicks_is_money():
    found = cd.fit(
        graph(**LINE, column="click_cost"), table().rename(columns={"tv": "click_cost"}), draws=100
    )
    assert found.roas["tv"].average.value == pytest.approx(2, rel=0.05)


@pytest.mark.parametrize(("slope", "is_clear"), [(0, False), (1, True)])
def test_only_a_clear_lead_is_called_the_most(slope, is_clear):
    data = table()
    radio = data.tv.to_numpy()[::-1]
    # The same rows twice, with the channels swapped, tie them exactly.
    both = pd.DataFrame({"tv": [*data.tv, *radio], "radio": [*radio, *data.tv]})
    noise = np.tile(data.sales - 2 * data.tv, 2)
    both = both.assign(week=range(2 * WEEKS), sales=noise + 2 * both.tv + (2 + slope) * both.radio)
    nodes = {"tv": LINE, "radio": LINE}
    two = cd.Graph("tv, radio -> sales", channels=list(nodes), outcome="sales", time="week", nodes=nodes)
    assert ("the most of" in cd.fit(two, both, draws=100).report().headline) == is_clear


@pytest.mark.usefixtures("short_chains")
def test_the_holdout_names_its_benchmark_and_outlives_a_late_launch(tmp_path):
    short = cd.fit(graph(**LINE), table()[:40], draws=100, holdout=1)
    assert short.holdout.benchmark == "last" and "a year before" not in str(short)
    late = table(lambda tv: tv * (np.arange(WEEKS) >= 108))
    cd.fit(graph(**LINE), late, draws=100, holdout=3).save(tmp_path / "late.fit")
    found = cd.load_fit(tmp_path / "late.fit")
    assert (found.holdout.folds, found.holdout.benchmark) == (1, "seasonal")
    assert "1 of its 3 stretches, since tv had not yet run" in " ".join(found.notes)
    none = cd.fit(graph(**LINE), late, draws=100, holdout=1, horizon=30)
    assert none.holdout is None and "Nothing was held out" in " ".join(none.notes)


@pytest.mark.usefixtures("short_chains")
def test_the_note_on_a_gap_is_true_of_a_fit():
    data = table().drop(50)
    for command in (cd.fit, cd.estimate):
        notes = " ".join(command(graph(), data, draws=100).notes)
        assert "carries over a gap" in notes and "do not cross" not in notes


def test_a_failed_convergence_shows_failing_figures():
    checks = {"convergence": Check({"r_hat": 1.051, "effective_draws": 99.6}, None)}
    table = checks_table(checks, cd.Graph("tv -> sales"))
    assert table.rows[0][2] == "R-hat is at most 1.06, with at least 99 effective draws"


@pytest.mark.usefixtures("short_chains")
@pytest.mark.slow
def test_a_study_takes_draws(tmp_path):
    model = "docs/examples/media_model.yaml"
    study = cd.run_study(model, 30, 1, treatment="tv", draws=100, workers=1, out=tmp_path / "study")
    for each in (study, cd.load_study(tmp_path / "study")):
        assert {one.options.draws for one in each.setup.cells[0].estimators[1:]} == {100}
