"""Curves, contributions, scenarios and plots for a part of the table, in labelled units."""

import warnings

import numpy as np
import pandas as pd
import pytest
from media_funnel import flights

import causal_dag as cd

SLOPES = {"north": 1, "south": 3}
WEEKS = pd.date_range("2022-01-03", periods=80, freq="7D")
WINDOW = {"start": "2023", "end": "2023Q1", "units": "south"}


def rows():
    """An order is worth 10 and a view costs 2. Mail shares a hidden cause with the orders."""
    rng = np.random.default_rng(0)
    frames = []
    for geo, slope in SLOPES.items():
        views, mail = (flights(rng, 100)[:80] for _ in range(2))
        orders = 1000 + slope * views + rng.normal(0, 10, 80)
        columns = {"heads": 5.0, "views": views, "cost": 2 * views, "mail": mail, "orders": orders}
        frames.append(pd.DataFrame({"geo": geo, "week": WEEKS, **columns}))
    return pd.concat(frames, ignore_index=True)


def in_window():
    return rows().query("geo == 'south' and '2023-01-01' <= week <= '2023-03-31'")


@pytest.fixture(scope="module")
def panel():
    tv = {"column": "views", "spend": "cost", "adstock": False, "saturation": False}
    graph = cd.Graph(
        ["tv, mail -> orders", "mail <-> orders"],
        channels=["tv", "mail"],
        outcome="orders",
        time="week",
        unit="geo",
        size="heads",
        nodes={"tv": tv, "orders": {"value": 10}},
    )
    return cd.fit(graph, rows(), draws=100)


@pytest.mark.slow
def test_curves_and_contributions_keep_to_the_window(panel):
    part = in_window()
    curves = panel.response_curves([2], **WINDOW)
    assert curves.spend.item() == pytest.approx(2 * part.cost.sum()) and curves.columns.name == "money"
    assert curves.value.item() == pytest.approx(2 * 10 * 3 * part.views.sum(), rel=0.05)
    parts = panel.contributions(**WINDOW)
    assert list(parts) == ["baseline + mail", "tv"] and parts.columns.name == "orders"
    np.testing.assert_allclose(parts.tv, 3 * part.views, rtol=0.05)
    np.testing.assert_allclose(parts.sum(axis=1), part.orders)
    returns = panel.returns(**WINDOW)
    assert "From data" not in str(returns) and returns.summary.from_data.isna().all()


def test_the_plots_keep_to_the_window_and_show_the_caveats(panel):
    part = in_window()
    upper, _ = panel.plot(kind="contributions", **WINDOW).axes
    actual, baseline = upper.lines
    np.testing.assert_allclose(actual.get_ydata(), part.orders)
    assert baseline.get_ydata().std() < 4 and "mail" in baseline.get_label()  # The noise has 10.
    upper, lower = panel.plot(kind="fitted", **WINDOW).axes
    np.testing.assert_allclose(upper.lines[1].get_ydata(), 1000 + 3 * part.views, atol=10)
    np.testing.assert_allclose(lower.lines[0].get_ydata(), part.orders - upper.lines[1].get_ydata())
    (axes,) = panel.plot(**WINDOW).axes
    assert [each.get_text() for each in axes.get_yticklabels()] == ["mail\n(not identified)", "tv"]
    assert "in south from 2023-01-02 to 2023-03-27" in axes.get_xlabel()


def test_the_returns_plot_marks_the_prior_and_break_even():
    data = rows().query("geo == 'north'").assign(mail=lambda frame: frame.mail / 1e4)
    nodes = {"mail": {"prior": {"roas": [1, 3]}}}
    graph = cd.Graph("mail -> orders", channels="mail", outcome="orders", time="week", nodes=nodes)
    (axes,) = cd.fit(graph, data, draws=200).plot().axes
    assert axes.get_yticklabels()[0].get_text() == "mail\n(mostly prior)"
    assert [line.get_xdata()[0] for line in axes.lines if "Break-even" in line.get_label()] == [1]


def test_a_scenario_takes_dates_and_no_negative_spend(panel):
    data = rows()
    lost = (data.views * data.geo.map(SLOPES))[data.week.between("2023-01-01", "2023-03-31")].sum()
    for span in ("2023-01-02..2023-03-27", "2023Q1", "2023-01 .. 2023-03"):
        effect = panel.effect(f"tv[{span}] = 0")
        assert effect.value == pytest.approx(-lost / len(data), rel=0.05) and effect.measured_in == "orders"
    for scenario, words in [
        ("tv[2031-01..2031-02] = 0", "runs from"),
        ("tv -= 50", "negative"),
        ("tv = -1", "negative"),
    ]:
        with pytest.raises(cd.OptionError, match=words):
            panel.effect(scenario)


def test_a_prediction_names_what_it_does_not_use(panel):
    part = in_window()
    later = part.assign(week=pd.date_range(WEEKS[-1], periods=len(part) + 1, freq="7D")[1:])
    for each in (part, later):
        with warnings.catch_warnings(action="error"):
            panel.predict(each.assign(cost=2 * each.cost, views=2 * each.views))
            panel.predict(each.assign(cost=np.nan))
        with pytest.warns(UserWarning, match="follows only 'views'"):
            panel.predict(each.assign(cost=2 * each.cost))
        with pytest.warns(UserWarning, match="change 'heads'"):
            panel.predict(each.assign(heads=10))
        with pytest.raises(cd.DataError, match="'tv' is negative at 2023"):
            panel.predict(each.assign(views=-1))
