"""The same logs written in other ways, bad input, and the commands."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.tree import DecisionTreeClassifier

import causal_dag as cd


def test_row_order_and_repeats_change_nothing_and_inputs_are_kept(town, measure, usual):
    tables = {name: getattr(town, name) for name in ("people", "passes", "visits")}
    tables = {
        name: pd.concat([rows, rows[:99]]).sample(frac=1, random_state=1) for name, rows in tables.items()
    }
    copies = {name: table.copy() for name, table in tables.items()}
    assert measure(**tables).to_dict() | {"notes": 0} == usual.to_dict() | {"notes": 0}
    assert all(tables[name].equals(copy) for name, copy in copies.items())


def test_features_come_from_before_each_window(town, measure, usual):
    def without_errands_from(date):
        return measure(visits=town.visits[(town.visits["place"] == "store") | (town.visits["time"] < date)])

    in_campaign = without_errands_from(town.start)
    assert in_campaign.people.equals(usual.people) and in_campaign.interval == usual.interval
    in_placebo = without_errands_from(usual.placebo.start)
    assert in_placebo.placebo == usual.placebo and in_placebo.value != usual.value


def in_zone(table, zone):
    return table.assign(time=table["time"].dt.tz_localize("Asia/Tokyo").dt.tz_convert(zone))


def test_zones_are_put_on_the_local_clock(town, measure, usual):
    passes, visits = in_zone(town.passes, "UTC"), in_zone(town.visits, "Asia/Tokyo")
    assert measure(passes=passes, visits=visits, start="2024-02-11T15:00Z").value == usual.value
    assert measure(passes=pl.from_pandas(passes), timezone="Asia/Tokyo").value == usual.value
    with pytest.raises(cd.DataError, match=r"passes have a time zone.*timezone="):
        measure(passes=passes)


def test_other_headers_and_a_row_for_each_segment(town, measure, usual):
    people = town.people.assign(segments=town.people["segments"].str.split("|")).explode("segments")
    found = measure(
        people=people.rename(columns={"person": "ID", "segments": "Segment"}),
        passes=town.passes.assign(viewable=town.passes["viewable"] == 1).rename(
            columns={"viewable": "facing"}
        ),
        visits=town.visits.rename(columns={"person": "User ID", "time": "timestamp"}),
        viewable="facing",
        store=["Store"],
    )
    assert found.value == usual.value


def test_strangers_and_unused_columns_are_named(town, measure):
    people = town.people[10:].assign(age=np.arange(490) % 50, area=["north", "south"] * 245)
    notes = " ".join(measure(people=people).notes)
    assert (
        "Left out the visits of 10 of 500 IDs" in notes
        and "Did not use the people's 'age' and 'area'" in notes
    )
    features = set(measure(people=people, adjust="age, area").balance["feature"])
    assert {"people: age", "area: north"} <= features and "segments: commuter" not in features


def test_the_placebo_makes_do_with_what_history_there_is(town, measure):
    campaign_only = measure(passes=town.passes.query("time >= @town.start"))
    assert campaign_only.placebo.wound_back_passes
    exposed = (
        campaign_only.placebo.groups["exposed_visited"] + campaign_only.placebo.groups["exposed_not_visited"]
    )
    assert exposed == campaign_only.exposed + campaign_only.left_out
    shorter = measure(visits=town.visits.query("time >= '2024-01-29'")).placebo
    assert (shorter.start, shorter.end) == ("2024-02-05", "2024-02-11")
    none = measure(visits=town.visits.query("time >= '2024-02-03'"))
    assert none.to_dict()["placebo"] is None and "no placebo window" in str(none) and none.plot().axes


def test_the_window_ends_with_the_shorter_log_whatever_stray_dates_say(town, measure):
    stray = town.visits[:1].assign(time=pd.Timestamp("2031-01-01"))
    found = measure(visits=pd.concat([town.visits.query("time < '2024-02-22'"), stray]))
    assert found.to_dict()["end"] == "2024-02-21" and "visits end on 2024-02-21" in found.notes[0]
    assert found.groups == measure(end="2024-02-21").groups


def test_any_classifier_is_a_learner(measure, usual):
    found = measure(learner=DecisionTreeClassifier(max_depth=1))
    assert found.people["propensity"].nunique() <= 16 and found.groups == usual.groups


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: {"passes": t.passes.assign(viewable=1)}, "0 passed without being able"),
        (lambda t: {"passes": t.passes.assign(viewable=0)}, "0 people could see the ad"),
        (lambda t: {"passes": t.passes.assign(viewable=0.4)}, "'0.4'.*neither yes nor no"),
        (lambda t: {"passes": t.passes.drop(columns="viewable")}, "passes table.*no column 'viewable'"),
        (lambda t: {"passes": t.passes.assign(person=t.passes["person"] + 900)}, "No person here is in"),
        (lambda t: {"passes": t.passes[:0]}, "no rows"),
        (lambda t: {"visits": t.visits.query("place != 'store' or time < '2024-02'")}, "nobody who passed"),
        (
            lambda t: {"people": pd.concat([t.people.assign(a=1), t.people.assign(a=2)]), "adjust": "a"},
            "differ",
        ),
        (lambda t: {"start": "2024-01-04"}, "less than a week before the start"),
        (lambda t: {"start": "2025-02-12"}, "no passes in the campaign"),
        (lambda t: {"start": "soon"}, "'soon', which is not a date"),
        (lambda t: {"start": "02/12/2024"}, "start= can.*date_order="),
        (lambda t: {"start": "2024-02-12T00:00Z"}, "the tables have none"),
        (lambda t: {"end": "2024-02-01"}, "not after start="),
        (lambda t: {"store": "stor"}, "Did you mean 'store'"),
        (lambda t: {"store": None}, "Say which the ad is for with store="),
        (lambda t: {"adjust": "segmnts"}, "Did you mean 'segments'"),
        (lambda t: {"timezone": "Europe/Pariss"}, "Did you mean 'Europe/Paris'"),
        (lambda t: {"missing": "zero"}, "only be dropped"),
        (lambda t: {"learner": "forrest"}, "Did you mean 'forest'"),
    ],
)
def test_bad_input(town, measure, change, message):
    with pytest.raises(cd.CausalDagError, match=message):
        measure(**change(town))


def test_a_column_that_decides_exposure_is_refused(town, measure):
    people = town.people.assign(saw=(town.truth["exposures"] > 0).to_numpy() * 1)
    with pytest.raises(cd.DataError, match="too unlike to compare"):
        measure(people=people, adjust="saw")


def test_the_commands(run, tmp_path, town, usual):
    made = run("city", tmp_path, "--people", 500, "--seed", 3, "--json").json
    assert made["true_lift"] == town.true_lift
    assert "there already" in run("city", tmp_path).err
    tables = [tmp_path / f"{name}.csv" for name in ("people", "passes", "visits")]
    question = "exposure", *tables, "--start", made["start"], "--store", made["store"]
    page, plot = tmp_path / "lift.html", tmp_path / "lift.svg"
    assert run(*question, "--json", "--report", page, "--plot", plot).json == usual.to_dict()
    assert "image/svg" in page.read_text() and "Placebo window" in plot.read_text()
    refused = run(*question, "--report", tables[2])
    assert refused.status == 2 and "would destroy an input" in refused.err


@pytest.mark.parametrize("option", [{"people": 5}, {"effect": 2}, {"confounding": np.nan}, {"seed": -1}])
def test_a_city_refuses_impossible_settings(option):
    with pytest.raises(cd.OptionError, match=next(iter(option))):
        cd.city(**option)
