"""Predictions and hold-out error, against rows that the fit never saw."""

import numpy as np
import pandas as pd
import pytest
from media_funnel import DRAWS, FUNNEL, WEEKS, flights, funnel

import causal_dag as cd

KNOWN = 104


def counted(frame):
    """The table's own week numbers need not start at 0."""
    return frame.assign(week=frame.week + 301)


@pytest.fixture(scope="module")
def earlier():
    return cd.fit(FUNNEL, counted(funnel())[:KNOWN], draws=DRAWS)


def coverage(predicted, outcome):
    return np.mean((predicted.low.to_numpy() < outcome) & (outcome < predicted.high.to_numpy()))


@pytest.mark.slow
def test_the_fitted_rows_are_predicted_with_their_noise(earlier):
    data = counted(funnel())[:KNOWN]
    predicted = earlier.predict()
    assert predicted.index.tolist() == data.week.tolist() == earlier.contributions().index.tolist()
    assert np.std(predicted.value.to_numpy() - data.sales) == pytest.approx(12, rel=0.25)
    assert (predicted.high - predicted.low).mean() == pytest.approx(2 * 1.96 * 12, rel=0.3)
    np.testing.assert_allclose(earlier.predict(data[::-1]), predicted[::-1])


def test_future_rows_get_the_carry_over_of_the_past(earlier):
    data = counted(funnel())
    predicted = earlier.predict(data[KNOWN:].drop(columns="sales"))
    assert np.abs(predicted.value.to_numpy() - data.sales[KNOWN:]).mean() < 20
    assert coverage(predicted, data.sales[KNOWN:]) > 0.85
    # With TV off, only what the last fitted weeks left can sell.
    dark = counted(funnel(tv=np.arange(WEEKS) < KNOWN))
    never = counted(funnel(tv=np.arange(WEEKS) < KNOWN - 15))
    left = dark.sales[KNOWN] - never.sales[KNOWN]
    assert left > 50
    assert earlier.predict(dark[KNOWN:][:1]).value.item() == pytest.approx(dark.sales[KNOWN], abs=left / 2)
    assert earlier.predict(never[KNOWN - 15 : KNOWN + 1]).value.iloc[-1] == pytest.approx(
        never.sales[KNOWN], abs=left / 2
    )


def test_a_mediator_that_is_not_given_follows_with_its_noise():
    rng = np.random.default_rng(3)
    tv = flights(rng, 100)
    visits = 500 + 2 * tv + rng.normal(0, 20, WEEKS)
    sales = 1000 + tv + 3 * visits + 2 * np.append(700, visits[:-1]) + rng.normal(0, 10, WEEKS)
    data = pd.DataFrame({"week": range(WEEKS), "tv": tv, "visits": visits, "sales": sales})
    nodes = {"tv": {"saturation": False, "adstock": False}}
    edges = ["tv -> visits", "tv, visits, visits[t-1] -> sales"]
    found = cd.fit(cd.Graph(edges, channels="tv", outcome="sales", nodes=nodes), data[:KNOWN], draws=DRAWS)
    plan = data[KNOWN:]
    more = plan.assign(tv=plan.tv + 50)
    held = found.predict(plan)
    followed = found.predict(plan.drop(columns="visits"))
    assert (found.predict(more).value - held.value).mean() == pytest.approx(50, rel=0.3)
    gain = found.predict(more.drop(columns="visits")).value - followed.value
    assert gain.iloc[0] == pytest.approx(50 * (1 + 2 * 3), rel=0.15)
    assert gain.iloc[1:].mean() == pytest.approx(50 * (1 + 2 * 5), rel=0.15)
    # Inside the table, where the baseline is well known.
    deviation = found.predict(data[:KNOWN].drop(columns="visits")).eval("high - low").mean() / (2 * 1.96)
    assert deviation == pytest.approx(np.linalg.norm([3 * 20, 2 * 20, 10]), rel=0.3)
    assert coverage(followed, plan.sales) > 0.8


def test_persistent_noise_goes_on_from_the_last_residual():
    rng = np.random.default_rng(1)
    noise = np.zeros(WEEKS)
    for week in range(1, WEEKS):
        noise[week] = 0.8 * noise[week - 1] + rng.normal(0, 10) + 70 * (week == KNOWN - 1)
    tv = flights(rng, 100) * (np.abs(np.arange(WEEKS) - KNOWN) > 4)  # Or it could take a share of the shock.
    data = pd.DataFrame({"week": range(WEEKS), "tv": tv, "sales": 1000 + 2 * tv + noise})
    found = cd.fit(cd.Graph("tv -> sales", channels="tv", outcome="sales"), data[:KNOWN], draws=DRAWS)
    predicted = found.predict(data[KNOWN:])
    above = predicted.value.to_numpy() - 1000 - 2 * tv[KNOWN:]
    assert above[0] == pytest.approx(0.8 * noise[KNOWN - 1], rel=0.4)
    assert abs(above[-1]) < above[0] / 2
    width = (predicted.high - predicted.low).to_numpy()
    assert width[-5:].mean() > 1.2 * width[0]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda rows: rows[1:], "no row for the period before 406"),
        (lambda rows: rows.drop(index=KNOWN + 5), "before 411"),
        (lambda rows: rows.assign(week=rows.week - 300), "before the fitted table, which starts at 301"),
        (lambda rows: rows[["week"]], "which the prediction needs"),
        (lambda rows: rows.drop(columns="price"), "no column 'price'"),
        (lambda rows: rows.assign(week=pd.date_range("2024-01-01", periods=len(rows))), "same kind"),
    ],
)
def test_rows_that_cannot_be_placed_are_refused(earlier, change, words):
    with pytest.raises(cd.DataError, match=words):
        earlier.predict(change(counted(funnel())[KNOWN:]))


def test_a_panel_with_labels_and_a_moving_holiday():
    rng = np.random.default_rng(2)
    weeks = pd.date_range("2021-01-04", periods=WEEKS + 26, freq="7D")
    is_black_friday = weeks.isin(pd.to_datetime(["2021-11-22", "2022-11-21", "2023-11-20"]))
    frames = []
    for geo, size in (("north", 1), ("south", 5)):
        views = rng.gamma(3, 300, len(weeks))
        offer = rng.choice(["gift", "none", "sale"], len(weeks))
        sales = 1000 + 0.1 * views + 80 * (offer == "sale") + 300 * is_black_friday
        sales = size * (sales + rng.normal(0, 8, len(weeks)))
        columns = {"views": size * views, "cost": size * views / 9, "offer": offer, "sales": sales}
        frames.append(pd.DataFrame({"geo": geo, "week": weeks, **columns}))
    data = pd.concat(frames, ignore_index=True)
    nodes = {"tv": {"column": "views", "spend": "cost"}, "days": {"calendar": "holidays", "country": "US"}}
    graph = cd.Graph("tv, offer, days -> sales", channels="tv", outcome="sales", unit="geo", nodes=nodes)
    found = cd.fit(graph, data[data.week < weeks[WEEKS]], draws=100)
    later = data[data.week >= weeks[WEEKS]].drop(columns="cost").sample(frac=1, random_state=1)
    predicted = found.predict(later)
    assert predicted.index.tolist() == list(zip(later.geo, later.week, strict=True))
    np.testing.assert_allclose(predicted.value, later.sales, rtol=0.04)

    one = later[later.geo.eq("south") & later.week.eq(weeks[WEEKS])]
    gain = found.predict(one.assign(offer="sale")).value - found.predict(one.assign(offer="gift")).value
    assert gain.item() == pytest.approx(5 * 80, rel=0.1)
    for change, words in [
        ({"offer": "free"}, "never saw the label 'free'"),
        ({"geo": "west"}, "no unit 'west'"),
        ({"week": weeks[WEEKS] - pd.Timedelta(days=3)}, "dates each week by its Monday"),
    ]:
        with pytest.raises(cd.DataError, match=words):
            found.predict(one.assign(**change))


@pytest.mark.slow
def test_the_holdout_refits_and_is_set_beside_last_year():
    data = funnel()
    holdout = cd.fit(FUNNEL, data, draws=100, holdout=2).holdout
    held = data.sales[-26:].to_numpy()
    naive = data.sales[-26 - 52 : -52].to_numpy()
    assert holdout.naive_error == pytest.approx(np.abs(held - naive).sum() / held.sum())
    assert 0.5 < holdout.error / (12 * np.sqrt(2 / np.pi) / held.mean()) < 2 and holdout.coverage > 0.8
    assert holdout.predictions.index.tolist() == data.week[-26:].tolist()

    # What is held out cannot reach its own prediction.
    shifted = data.assign(sales=data.sales + 500 * (data.week >= WEEKS - 13))
    other = cd.fit(FUNNEL, shifted, draws=100, holdout=1).holdout
    np.testing.assert_allclose(other.value, holdout.value[-13:])
    assert other.coverage == 0
