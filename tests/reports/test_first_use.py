"""What a new user types and reads: amounts in a tried plan, the help's options, and a page's own figures."""

import re

import matplotlib.dates
import numpy as np
import pandas as pd
import pytest

import causal_dag as cd
from causal_dag.reporting.render.narrow_plots import narrowed
from causal_dag.reporting.render.plots import themed_plot


@pytest.mark.parametrize("amount", ["10,000", "10k", "10 000", "0.01m", "10000"])
def test_a_tried_amount_is_typed_as_a_budget_is(media_fit, amount):
    assert cd.plan(media_fit, scenario=f"radio += {amount}").extra_spend == pytest.approx(60 * 10_000)


def test_an_effect_takes_a_typed_amount_too(media_fit):
    assert media_fit.effect("radio += 10k").value == media_fit.effect("radio += 10000").value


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
