"""Reading channels, spend, value, size, nodes with many columns, and holidays."""

import numpy as np
import pandas as pd
import pytest

import causal_dag as cd
from causal_dag.api.media_table import read_media_table
from causal_dag.tables.options import ReadOptions

NODES = {
    "tv": {"column": "views", "spend": "cost"},
    "orders": {"value": "price"},
    "promo": {"columns": "promo_*"},
}
GRAPH = cd.Graph(
    "tv, radio, promo, store -> orders",
    channels="tv, radio",
    outcome="orders",
    time="week",
    size="people",
    nodes=NODES,
)


@pytest.fixture
def table():
    """Newest first, so that a column left in the table's order would show."""
    numbers = np.arange(6.0, 0, -1)
    return pd.DataFrame(
        {
            "week": pd.date_range("2024-01-01", periods=6, freq="7D")[::-1],
            "orders": 10 * numbers,
            "views": 100 * numbers,
            "cost": 2 * numbers,
            "radio": 3 * numbers,
            "price": 4 * numbers,
            "people": 5 * numbers,
            "promo_b": numbers % 2,
            "Promo a": ["none", "coupon"] * 3,
            "promoter": numbers,
            "store": ["east", "north", "west"] * 2,
        }
    )


def read(graph, table, **keywords):
    return read_media_table(graph, table, ReadOptions(), set(graph.nodes), **keywords)


def test_columns_and_money(table):
    media = read(GRAPH, table)
    rising = np.arange(1.0, 7)
    assert list(media.columns["promo"]) == ["promo[Promo a][none]", "promo[promo_b]"]
    assert list(media.columns["store"]) == ["store[north]", "store[west]"]
    found = [media.columns["tv"]["tv"], media.spend["tv"], media.spend["radio"], media.value, media.size]
    assert np.array_equal(found, np.outer([100, 2, 3, 4, 5], rising))


def test_names_do_not_depend_on_the_order_of_columns(table):
    assert list(read(GRAPH, table.iloc[:, ::-1]).columns["promo"]) == list(
        read(GRAPH, table).columns["promo"]
    )


def test_new_rows_give_every_label_and_may_be_idle(table):
    media = read(GRAPH, table.iloc[1:3].assign(radio=0), new_rows=True)
    assert list(media.columns["store"]) == ["store[north]", "store[west]"]


def test_an_optional_node_may_be_absent(table):
    nodes = {"tv", "orders"}
    media = read_media_table(
        GRAPH, table.drop(columns="store"), ReadOptions(), nodes, optional={"store", "radio"}
    )
    assert set(media.columns) == {"tv", "orders", "radio"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda table: table.drop(columns=["promo_b", "Promo a"]),
            "pattern 'promo_\\*' of 'promo' matches no",
        ),
        (lambda table: table.assign(radio=0), "'radio' is zero in every row"),
        (lambda table: table.assign(cost=0), "exposure in 6 rows, but its spend, 'cost', is zero"),
        (lambda table: table.assign(cost=[1, 2, None, 4, 5, 6]), "'cost'"),
        (lambda table: table.drop(columns="cost"), "no column 'cost' for the spend of 'tv'"),
        (lambda table: table.drop(columns="people"), "no column 'people' for the units' size"),
        (lambda table: table.assign(people=0), "must be above 0"),
    ],
)
def test_faults_in_the_table(table, change, message):
    with pytest.raises(cd.DataError, match=message):
        read(GRAPH, change(table))


@pytest.mark.parametrize(("pattern", "owner"), [("co*", "'tv'"), ("ra?io", "'radio'"), ("we*", "the time")])
def test_a_pattern_takes_no_other_column(table, pattern, owner):
    with pytest.raises(cd.DataError, match=f"claimed by both {owner} and 'promo'"):
        read(GRAPH.replace(nodes=NODES | {"promo": {"columns": pattern}}), table)


def periods_with(holiday, dates, header="date", country="US"):
    graph = cd.Graph("days -> y", time=header, nodes={"days": {"calendar": "holidays", "country": country}})
    media = read(graph, pd.DataFrame({header: dates, "y": np.arange(len(dates)) % 3}))
    return [
        str(day)
        for day in media.dataset.dates[media.columns["days"][f"days[{holiday}]"] == 1].astype("M8[D]")
    ]


@pytest.mark.parametrize(
    ("holiday", "frequency", "header", "expected"),
    [
        ("Black Friday", "D", "date", "2023-11-24"),
        ("Cyber Monday", "D", "date", "2023-11-27"),
        ("Christmas Eve", "W-MON", "week", "2023-12-18"),
        ("Christmas Day", "W-MON", "week", "2023-12-25"),
        ("Christmas Eve", "W-SUN", "Week ending", "2023-12-24"),
        ("Christmas Day", "W-SUN", "week_end", "2023-12-31"),
        ("Christmas Day", "W-SUN", "spend_week", "2023-12-24"),
        ("Independence Day", "MS", "month", "2023-07-01"),
        ("Independence Day", "ME", "month", "2023-07-31"),
        ("Thanksgiving Day", "QS", "quarter", "2023-10-01"),
        ("Independence Day", "QE", "quarter", "2023-09-30"),
    ],
)
def test_a_period_holds_a_holiday_if_any_of_its_days_does(holiday, frequency, header, expected):
    dates = pd.date_range("2023-01-01", "2023-12-31", freq=frequency)
    assert periods_with(holiday, dates, header) == [expected]


def test_a_gap_lends_its_holidays_to_no_neighbour():
    dates = pd.date_range("2022-01-03", "2023-12-31", freq="7D").drop(pd.Timestamp("2022-07-04"))
    assert periods_with("Independence Day", dates) == ["2023-07-03"]


def test_holidays_are_named_in_english():
    assert periods_with("German Unity Day", pd.date_range("2023-09-01", periods=60), country="de") == [
        "2023-10-03"
    ]


def test_holidays_need_dates():
    with pytest.raises(cd.DataError, match="need dates"):
        periods_with("Christmas Day", np.arange(1, 30), "week")
