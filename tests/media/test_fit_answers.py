"""What a fit answers beyond its table of returns, against known effects."""

import sys

import numpy as np
import pandas as pd
import pytest
from media_funnel import DRAWS, WEEKS, carried, concave, flights, funnel, holds

import causal_dag as cd
from causal_dag.fitting import model as fitted_model

TV = cd.Graph("tv, price -> sales", channels="tv", outcome="sales", time="week")


def simple(extra=lambda week, price: 0, seed=5):
    rng = np.random.default_rng(seed)
    week = np.arange(WEEKS)
    tv = flights(rng, 100)
    price = rng.normal(size=WEEKS)
    sales = 1000 + 200 * concave(carried(tv, 0.3), 80) - 20 * price + rng.normal(0, 10, WEEKS)
    return pd.DataFrame({"week": week, "tv": tv, "price": price, "sales": sales + extra(week, price)})


def test_the_return_on_some_periods_counts_their_later_effects(fitted):
    data = funnel()
    within = data.week.between(40, 43).to_numpy()
    truth = (data.sales - funnel(tv=1.0 * ~within).sales).sum() / data.tv[within].sum()
    found = fitted.returns(40, 43, level=0.99)
    assert holds(found.roas["tv"].average, truth, 0.3)
    assert found.roas["tv"].spend == pytest.approx(data.tv[within].sum())
    # The same spend as a scenario, whose change is taken over every row.
    lost = fitted.effect("tv[40..43] = 0").value * WEEKS
    assert found.roas["tv"].average.value == pytest.approx(-lost / data.tv[within].sum())
    assert "from 40 to 43" in str(found) and "after the table ends" not in str(found)
    assert "after the table ends" in str(fitted.returns(WEEKS - 3))
    assert fitted.returns().roas == fitted.roas

    idle = int(data.week[data.tv == 0].iloc[0])
    assert "Nothing was spent on tv" in str(fitted.returns(idle, idle))
    assert fitted.returns(idle, idle).to_dict()["roas"]["tv"]["average"]["value"] is None
    for given, words in [
        ({"start": 500}, "0 to 129"),
        ({"end": "May"}, "Cannot read"),
        ({"units": "a"}, "no units"),
    ]:
        with pytest.raises(cd.OptionError, match=words):
            fitted.returns(**given)


def test_the_return_in_some_units():
    rng = np.random.default_rng(6)
    frames = []
    for geo, slope in (("North", 1), ("a, b", 2), ("south", 4)):
        tv = flights(rng, 100)
        weeks = pd.date_range("2022-01-03", periods=WEEKS, freq="7D")
        sales = 1000 + slope * tv + rng.normal(0, 10, WEEKS)
        frames.append(pd.DataFrame({"geo": geo, "week": weeks, "tv": tv, "sales": sales}))
    data = pd.concat(frames)
    nodes = {"tv": {"saturation": False}}
    graph = cd.Graph("tv -> sales", channels="tv", outcome="sales", time="week", unit="geo", nodes=nodes)
    found = cd.fit(graph, data, draws=100)
    for units, truth in [("north", 1), ("a, b", 2), ("north,south", 2.5), (["south"], 4)]:
        assert found.returns(units=units).roas["tv"].average.value == pytest.approx(truth, rel=0.12)
    year = found.returns("2023-01-01", pd.Timestamp("2023-12-31"), units="south")
    assert (year.start, year.end, year.units) == ("2023-01-02", "2023-12-25", ("south",))
    assert year.roas["tv"].spend == pytest.approx(
        data.tv[data.week.dt.year.eq(2023) & data.geo.eq("south")].sum()
    )
    with pytest.raises(cd.OptionError, match="Did you mean 'south'"):
        found.returns(units="suoth")


def test_response_curves_follow_the_truth(fitted):
    curves = fitted.response_curves([1.5, 0.5, 1], level=0.99)
    for multiple, row in curves.loc["tv"].iterrows():
        truth = (funnel(tv=multiple).sales - funnel(tv=0).sales).sum()
        assert row.low < truth < row.high and row.value == pytest.approx(truth, rel=0.15)
        assert row.spend == pytest.approx(multiple * funnel().tv.sum())
    today = curves.loc["tv", 1.0]
    assert today.value / today.spend == pytest.approx(fitted.roas["tv"].average.value)
    (dot,) = (
        line for line in fitted.plot(kind="curves").axes[0].lines if line.get_label() == "Today's spend"
    )
    assert dot.get_xydata()[0] == pytest.approx([today.spend, today.value])
    with pytest.raises(cd.OptionError, match="0 or more"):
        fitted.response_curves([-1])


def test_the_plot_of_contributions_stacks_them(fitted):
    upper, lower = fitted.plot(kind="contributions").axes
    parts = fitted.contributions()
    np.testing.assert_allclose(upper.lines[0].get_ydata(), funnel().sales)
    top = max(area.get_paths()[0].vertices[:, 1].max() for area in lower.collections)
    assert top == pytest.approx((parts.tv + parts.search).max())


def test_carry_over_in_plain_figures(fitted):
    """With a decay of a half, a half acts at once, the mean lag is 1, and four periods hold 15/16."""
    tv = fitted.carry_over(level=0.99)["tv"]["sales"]
    assert holds(tv.at_once, 0.5, 0.15) and holds(tv.mean_lag, 1, 0.3) and tv.duration.value == 4
    assert fitted.carry_over()["search"]["sales"].at_once.interval == (1, 1)


def test_the_data_choose_the_scale(fitted):
    assert fitted.scale.name == "level"
    data = simple()
    found = cd.fit(TV, data.assign(sales=np.exp(data.sales / 80 - 10)), draws=100)
    assert found.scale.name == "log" and "effects multiply" in str(found)


def test_every_interval_takes_a_level(fitted):
    for width in (
        lambda level: np.ptp(fitted.effect("tv *= 2", level=level).interval),
        lambda level: np.ptp(fitted.returns(10, 60, level=level).roas["tv"].marginal.interval),
        lambda level: np.ptp(fitted.carry_over(level=level)["tv"]["sales"].mean_lag.interval),
        lambda level: fitted.response_curves(level=level).eval("high - low").sum(),
        lambda level: fitted.predict(level=level).eval("high - low").sum(),
    ):
        assert width(0.5) / width(None) == pytest.approx(0.674 / 1.96, rel=0.3)
        with pytest.raises(cd.OptionError, match="level"):
            width(95)


def test_chunks_and_threads_change_no_number(fitted, monkeypatch):
    whole = fitted.returns(5, 100).summary
    monkeypatch.setattr(fitted_model, "_CELLS_IN_A_CHUNK", 7 * WEEKS)
    pd.testing.assert_frame_equal(fitted.returns(5, 100).summary, whole, rtol=1e-10)


@pytest.mark.slow
def test_four_channels_that_move_as_one_get_one_return():
    rng = np.random.default_rng(7)
    budget = flights(rng, 100)
    data = pd.DataFrame({name: budget * rng.normal(1, 0.005, WEEKS) for name in "abcd"})
    data = data.assign(week=range(WEEKS), sales=2000 + 8 * budget + rng.normal(0, 20, WEEKS))
    nodes = {name: {"saturation": False, "adstock": False} for name in "abcd"}
    graph = cd.Graph("a, b, c, d -> sales", channels=[*"abcd"], outcome="sales", time="week", nodes=nodes)
    found = cd.fit(graph, data, draws=DRAWS)
    assert found.joint_roas["a", "b", "c", "d"].value == pytest.approx(2, rel=0.03)
    assert "a, b, c and d apart" in found.report().headline


def failed(fit):
    return {name for name, check in fit.checks.items() if not check.passed} - {"convergence"}


def test_a_right_model_passes_its_checks(fitted):
    assert not failed(fitted)
    share = funnel(tv=0, search=0).sales.sum() / funnel().sales.sum()
    assert fitted.checks["baseline"].figures["share"] == pytest.approx(share, abs=0.03)


@pytest.mark.parametrize(
    ("extra", "check", "words"),
    [
        (lambda week, price: 25 * (week % 3 == 0), "persistence", "A cycle or a control"),
        (lambda week, price: 150 * (week == 70), "outliers", "in 1 row: 70."),
        (lambda week, price: 25 * np.abs(price), "misfit", "curve with price"),
    ],
)
def test_a_planted_fault_fails_its_own_check(extra, check, words):
    found = cd.fit(TV, simple(extra), draws=100)
    assert failed(found) == {check} and words in " ".join(found.notes)


def test_a_negative_baseline_is_named():
    rng = np.random.default_rng(8)
    tv = rng.uniform(80, 120, WEEKS)
    data = pd.DataFrame({"week": range(WEEKS), "tv": tv, "sales": 5 * tv - 200 + rng.normal(0, 5, WEEKS)})
    nodes = {"tv": {"saturation": False}}
    found = cd.fit(cd.Graph("tv -> sales", channels="tv", outcome="sales", nodes=nodes), data, draws=100)
    assert "baseline" in failed(found) and "more than the whole outcome" in " ".join(found.notes)


def test_arviz_gets_the_draws_by_chain(fitted):
    arviz = pytest.importorskip("arviz")
    data = fitted.to_arviz()
    tv = data.posterior["average_roas"].sel(channel="tv")
    assert tv.shape == (4, DRAWS // 4) and float(tv.median()) == pytest.approx(
        fitted.roas["tv"].average.value
    )
    effective = float(arviz.ess(data, var_names=["average_roas"])["average_roas"].sel(channel="tv"))
    assert effective == pytest.approx(fitted.roas["tv"].effective_draws, rel=0.1)
    np.testing.assert_array_equal(data.posterior["rho"][1], fitted.model.equations[-1].draws.rho[1::4])


def test_without_arviz_the_error_says_how_to_get_it(fitted, monkeypatch):
    monkeypatch.setitem(sys.modules, "arviz", None)
    with pytest.raises(cd.MissingExtraError, match="pip install"):
        fitted.to_arviz()
