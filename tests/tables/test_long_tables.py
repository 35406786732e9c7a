"""A row for each date and channel gives what the same numbers give with a column for each channel."""

import numpy as np
import pandas as pd
import pytest

import causal_dag as cd

CHANNELS = ["search", "social", "Paid Video"]
TOTAL = cd.Graph(["queries -> spend, sales", "spend -> sales"], treatment="spend", outcome="sales")


@pytest.fixture(scope="module")
def wide():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(100, 300, (40, 4)).round(2), columns=[*CHANNELS, "queries"])
    frame["spend"] = frame[CHANNELS].sum(axis=1)
    frame["sales"] = (2 * frame.spend + frame.queries + rng.normal(0, 30, 40)).round(2)
    return frame.assign(week=pd.date_range("2023-01-02", periods=40, freq="7D"))


@pytest.fixture(scope="module")
def long(wide):
    return wide.drop(columns="spend").melt(["week", "queries", "sales"], None, "channel", "spend")


def value(graph, table, **options):
    return pytest.approx(cd.estimate(graph, table, method="regression", **options).value, rel=1e-9)


def of_search(**details):
    edges = ["search, social, queries -> sales", "social, queries -> search"]
    return cd.Graph(edges, nodes=details, treatment="search", outcome="sales")


def with_total(long):
    total = long.groupby(["week", "queries", "sales"], as_index=False).spend.sum()
    return pd.concat([long, total.assign(channel="Total")])


SHAPES = {
    "by channel": lambda long: long,
    "shuffled": lambda long: long.sample(frac=1, random_state=0),
    "any header": lambda long: long.rename(columns={"channel": "kind"}),
    "sales once": lambda long: long.assign(sales=long.sales.where(long.channel == "social")),
    "sales once, or 0": lambda long: long.assign(sales=long.sales.where(long.channel == "social", 0)),
    "campaign IDs": lambda long: pd.concat(
        [long.assign(campaign_id=n, spend=long.spend / 2) for n in (71, 72)]
    ),
    "week numbers": lambda long: long.assign(week=long.week.factorize()[0] + 1),
    "campaigns": lambda long: pd.concat([long.assign(campaign=name, spend=long.spend / 2) for name in "ab"]),
    "more amounts": lambda long: long.assign(
        clicks=np.arange(len(long)), cost_per_click=np.arange(len(long)) / 7
    ),
    "currency": lambda long: long.assign(spend=long.spend.map("${:,.2f}".format)),
    "a total channel": with_total,
    "a total row": lambda long: pd.concat([long, pd.DataFrame({"channel": ["Total"], "spend": [9e4]})]),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_sum_and_each_channel_can_be_nodes(wide, long, shape, write):
    table = SHAPES[shape](long)
    for given in (table, write("long.csv", table.to_csv(index=False))):
        assert cd.estimate(TOTAL, given, method="regression").value == value(TOTAL, wide)
        assert cd.estimate(of_search(), given, method="regression").value == value(of_search(), wide)


@pytest.mark.parametrize("column", ["Paid Video", "paid_video_spend", "spend[Paid Video]"])
def test_column_names_a_channel(wide, long, column):
    found = cd.estimate(of_search(search={"column": column}), long, method="regression")
    assert found.value == value(of_search(search={"column": "Paid Video"}), wide)
    assert "a row for each date and 'channel'" in " ".join(found.notes)


def test_a_pattern_takes_the_channels(wide, long):
    def graph(columns):
        return cd.Graph(
            ["media -> queries, sales", "queries -> sales"], nodes={"media": {"columns": columns}}
        )

    question = {"treatment": "queries", "outcome": "sales"}
    found = cd.estimate(graph("*_spend"), long, method="regression", **question)
    assert found.value == value(graph(CHANNELS), wide, **question)


def test_a_melted_table_and_attributed_sales(wide, long):
    for table in (
        wide.melt("week"),
        long.assign(sales=long.sales * long.channel.map(dict(zip(CHANNELS, (0.5, 0.3, 0.2), strict=True)))),
    ):
        assert cd.estimate(of_search(), table, method="regression").value == value(of_search(), wide)


def test_a_channel_with_no_row_spent_nothing_but_an_empty_cell_is_missing(wide, long):
    dark = wide.assign(search=wide.search.mask(wide.index == 5, 0))
    found = cd.estimate(of_search(), long.drop(5), method="regression")
    assert found.value == value(of_search(), dark)
    assert "as 0 for 'search' in 1 period" in " ".join(found.notes)
    holed = long.assign(spend=long.spend.mask(long.index == 5))
    with pytest.raises(cd.DataError, match="'spend' is empty in the row with index 5"):
        cd.estimate(TOTAL, holed)
    for missing, same in (("zero", dark.assign(spend=dark[CHANNELS].sum(axis=1))), ("drop", wide.drop(5))):
        assert cd.estimate(TOTAL, holed, method="regression", missing=missing).value == value(TOTAL, same)


def test_a_long_panel_asks_for_its_unit(wide, long):
    def two_geos(table):
        return pd.concat([table.assign(geo="n"), table.assign(geo="s", sales=table.sales.to_numpy() * 1.5)])

    for graph in (TOTAL, of_search()):
        found = cd.estimate(graph, two_geos(long), method="regression", unit="geo")
        assert found.value == value(graph, two_geos(wide), unit="geo")
        with pytest.raises(cd.DataError, match=r"unit= \('geo' does\)"):
            cd.estimate(graph, two_geos(long))


def test_what_would_be_counted_wrongly_is_refused(long):
    with pytest.raises(cd.DataError, match="the same of both"):
        cd.estimate(TOTAL, pd.concat([long, long[:2]]))
    with pytest.raises(cd.DataError, match="as a rate it cannot be added up"):
        cd.estimate(TOTAL.replace(nodes={"spend": {"column": "CPC"}}), long.rename(columns={"spend": "CPC"}))
    with pytest.raises(cd.DataError, match=r"no separate series.*unit=\"none\""):
        cd.estimate(TOTAL, long, unit="channel")
    with pytest.raises(cd.DataError, match="Keep one row for each period, or give time"):
        cd.estimate(TOTAL.replace(edges=["channel -> spend, sales", "spend -> sales"]), long)
    assert cd.estimate(TOTAL, long, unit="none").n == 39


def test_discover_sees_a_column_for_each_channel(long):
    nodes = cd.discover(long).graph.nodes
    assert set(nodes) == {"queries", "sales", "search_spend", "social_spend", "Paid Video_spend"}
