"""What a new user types and reads: amounts in a tried plan, the help's options, and a page's own figures."""

import re

import matplotlib.dates
import numpy as np
import pandas as pd
import pytest

import causal_dag as cd
from causal_dag.media.checks import Check
from causal_dag.reporting.media.checks import checks_table
from causal_dag.reporting.render.narrow_plots import narrowed
from causal_dag.reporting.render.plots import themed_plot


@pytest.mark.parametrize("amount", ["10,000", "10k", "10 000", "0.01m", "10000"])
def test_a_tried_amount_is_typed_as_a_budget_is(media_fit, amount):
    assert cd.plan(media_fit, scenario=f"radio += {amount}").extra_spend == pytest.approx(60 * 10_000)


def test_an_effect_takes_a_typed_amount_too(media_fit):
    assert media_fit.effect("radio += 10k").value == media_fit.effect("radio += 10000").value


def test_a_mapping_takes_a_typed_amount_too(media_fit):
    assert cd.plan(media_fit, scenario={"radio": "10k"}).spend["radio"] == pytest.approx(60 * 10_000)


def test_a_typed_amount_keeps_its_window_and_its_operation(media_fit):
    assert cd.plan(media_fit, scenario="radio[3..4] -= -1,500").extra_spend == pytest.approx(3_000)
    assert cd.plan(media_fit, scenario="radio = 1,500").spend["radio"] == pytest.approx(60 * 1_500)


@pytest.mark.parametrize("change", ["+= 10%", "*= 1,125", "+= $500", "+= 500 USD", "+= lots", "+= 1,2,3"])
def test_an_unreadable_amount_is_refused_with_the_way_to_write_it(media_fit, change):
    with pytest.raises(cd.CausalDagError, match=r"'radio \+= 10,000'.*'radio \*= 1.1'"):
        cd.plan(media_fit, scenario=f"radio {change}")


@pytest.mark.parametrize("command", ["diagnose", "rehearse"])
def test_the_help_lists_nothing_that_is_always_refused(run, command):
    offered = run(command, "--help").out
    for word in ("--row-weights", "--censoring-weights", "--outcome-adjust", "g_formula", "msm"):
        assert word in run("estimate", "--help").out and word not in offered
    assert "is for 'estimate' and 'study'" in run(command, "g.yaml", "d.csv", "--method", "msm").err


@pytest.mark.slow
def test_a_plans_gain_and_its_interval_are_in_a_table_and_the_past_has_its_dates(media_fit, tmp_path):
    cd.plan(media_fit, periods=8).save_report(tmp_path / "plan.html")
    page = (tmp_path / "plan.html").read_text("utf-8")
    gain, span = re.search(r"adds about ([\d,]+) in sales \(95% interval ([^)]+)\)", page).groups()
    assert {gain, span} <= set(re.findall(r"<td[^>]*>([^<]*)</td>", page))
    assert "Totals from 0 to 59." in page and "Totals from 60 to 67." in page


@pytest.mark.parametrize("weeks", [9, 52, 104, 156, 520])
def test_a_narrow_axis_of_dates_skips_no_year(weeks):
    dates = pd.date_range("2020-01-06", periods=weeks, freq="7D")
    with themed_plot(8, 3) as figure:
        axes = figure.subplots()
        axes.plot(dates, np.arange(weeks))
        axes.margins(x=0)
        locator = matplotlib.dates.AutoDateLocator()
        axes.xaxis.set(major_locator=locator, major_formatter=matplotlib.dates.ConciseDateFormatter(locator))
    narrowed(figure)
    ticks = matplotlib.dates.num2date(axes.get_xticks())
    labels = [label.get_text() for label in axes.get_xticklabels()]
    assert len(ticks) >= 2
    for before, tick, label in zip(ticks, ticks[1:], labels[1:], strict=False):
        assert tick.year == before.year or label == str(tick.year)


def test_a_lesson_gives_the_parameter_that_it_names(root, tmp_path):
    cd.identify(root / "simulations/paid_search.yaml").save_report(tmp_path / "page.html")
    assert "In this model, `roas` is 2." in (tmp_path / "page.html").read_text("utf-8")


def test_a_fits_checks_call_a_channel_by_its_label(media_fit):
    checks = {
        "prior": Check({"shifts": {"radio": 3.0, "print": 0.5}}, None),
        "experiments": Check({"channel": "radio", "p_value": 0.5}, None),
        "misfit": Check({"against": "radio", "share": 0.01, "p_value": 0.5}, None),
    }
    rows = checks_table(checks, media_fit.graph).rows
    assert ["Radio <b>$1 & $2</b>" in words for *_, words in rows] == [True] * 3


def two_channels():
    rng = np.random.default_rng(3)
    rows = pd.DataFrame(rng.gamma(2, 500, (104, 2)), columns=["tv", "radio"])
    return rows.assign(week=range(104), sales=20_000 + rows @ [3, 1] + rng.normal(0, 200, 104))


@pytest.mark.parametrize("hidden", [[], ["radio <-> sales"]], ids=["both identified", "one is not"])
def test_the_page_of_all_channels_draws_the_windows_that_its_rows_count(tmp_path, hidden):
    graph = cd.Graph(["tv, radio -> sales", *hidden], channels=["tv", "radio"], outcome="sales", time="week")
    found = cd.estimate(graph, two_channels(), draws=100)
    window = max(term.lag for term in found["tv"].estimate.question.treatment)
    assert window != graph.max_lag
    found.save_report(tmp_path / "each.html")
    drawn = re.findall(r"to sales \(t-(\d+)\.\.t\)", (tmp_path / "each.html").read_text())
    assert set(drawn) == {str(window)}


@pytest.mark.parametrize("treatment", [None, "tv"])
def test_another_channel_is_adjusted_for_over_its_fitted_window(treatment):
    graph = cd.Graph(["tv, radio -> sales"], channels=["tv", "radio"], outcome="sales", time="week")
    found = cd.estimate(graph, two_channels(), treatment, draws=100)
    window = (found if treatment else found["tv"].estimate).curves["radio"].max_lag
    assert window != graph.max_lag
    assert set(re.findall(r"radio\[t-(\d+)\.\.t\]", str(found))) == {str(window)}


@pytest.mark.parametrize("name", ["visits, paid", "visits[all]", "a -> b"])
def test_the_controls_of_a_direct_effect_keep_their_names(name):
    graph = cd.Graph([("x", name), (name, "y"), ("x", "y"), ("z", "y")], outcome="y")
    rows = pd.DataFrame(np.random.default_rng(1).normal(size=(50, 4)), columns=["x", name, "y", "z"])
    assert name in str(cd.estimate(graph, rows, ["x", "z"], each=True))
