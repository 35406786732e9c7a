"""`estimate --each`."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import causal_dag as cd
from causal_dag.tables.reading import OpenTable

EDGES = ["price -> tv, sales", "tv -> search -> sales", "tv, social -> sales"]
GRAPH = cd.Graph(EDGES, treatment=["tv", "search", "social"], outcome="sales")


def draw(seed=0, n=150):
    price, social, *noise = np.random.default_rng(seed).normal(size=(5, n))
    tv = price + noise[0]
    search = 0.2 * tv + noise[1]
    sales = tv + search + 3 * social - price + 2 * noise[2]
    return pd.DataFrame({"price": price, "tv": tv, "search": search, "social": social, "sales": sales})


def test_each_row_is_that_channels_own_estimate_from_one_reading(monkeypatch):
    readings, read = [], OpenTable.dataset
    monkeypatch.setattr(OpenTable, "dataset", lambda *a, **k: readings.append(1) or read(*a, **k))
    result = cd.estimate(GRAPH, draw(), "tv,search,social", each=True)
    assert list(result.each) == ["tv", "search", "social"] and len(readings) == 1
    for name, channel in result.each.items():
        assert channel.estimate.to_dict() == cd.estimate(GRAPH, draw(), name).to_dict()
    assert result["tv"].direct.value == cd.estimate(GRAPH, draw(), "tv", effect="direct").value
    assert (result["social"].direct, result["social"].indirect.value) == (result["social"].effect, 0)
    assert list(result.summary.effect) == ["total", "direct", "indirect", "total", "total"]
    assert "do not add their totals" in str(result)


def test_the_indirect_error_counts_the_covariance():
    data = draw()
    tv = cd.estimate(GRAPH, data, "tv", each=True, method="regression", errors="classical")["tv"]
    first = smf.ols("search ~ tv + price + social", data).fit()
    second = smf.ols("sales ~ search + tv + price + social", data).fit()
    a, b = first.params["tv"], second.params["search"]
    assert tv.indirect.value == pytest.approx(a * b)
    assert tv.indirect.std_error == pytest.approx(
        np.hypot(a * second.bse["search"], b * first.bse["tv"]), 0.03
    )
    assert tv.indirect.std_error < 0.5 * np.hypot(tv.effect.std_error, tv.direct.std_error)


@pytest.mark.slow
def test_the_indirect_interval_covers_when_the_fits_have_different_rows():
    graph = cd.Graph([*EDGES, "price[t-3] -> search"], treatment="tv", outcome="sales", time="week")
    fits = [cd.estimate(graph, draw(seed).assign(week=range(150)), each=True)["tv"] for seed in range(150)]
    assert (
        0.9 < np.mean([low <= 0.2 <= high for low, high in (fit.indirect.interval for fit in fits)]) < 0.995
    )


def test_a_failing_channel_stops_nothing(run, write, tmp_path):
    edges = [*EDGES, "radio -> sales", "radio <-> sales", "print -> sales"]
    graph = write("g.yaml", json.dumps({"outcome": "sales", "edges": edges}))
    draw().assign(radio=np.arange(150) % 7, print=5).to_csv(data := tmp_path / "d.csv", index=False)
    command = ("estimate", graph, data, "--each", "--treatment", "radio,tv,print")
    outcome = run(*command, "--json", "--plot", tmp_path / "f.svg", "--report", tmp_path / "r.html")
    each = outcome.json["each"]
    assert outcome.status == 1 and not outcome.json["identified"] and each["tv"]["indirect"]["value"] > 0
    assert each["radio"]["value"] is None and "radio <-> sales" in each["radio"]["reason"]
    assert each["print"]["identified"] and "constant" in each["print"]["reason"]
    assert "Not identified. No set" in run(*command).out
    assert "not identified" in (tmp_path / "f.svg").read_text()
    assert "Effects and 95% intervals" in (tmp_path / "r.html").read_text()


def test_a_split_that_cannot_be_made_says_why():
    tangled = GRAPH.replace(edges=[*GRAPH.edges, "search <-> sales"])
    for graph, data, words in [
        (tangled, draw(), "not identified"),
        (GRAPH, draw().drop(columns="search"), "column"),
    ]:
        result = cd.estimate(graph, data, "tv", each=True)
        assert result.complete and result["tv"].direct is None and words in result["tv"].reason


def test_the_plot_shows_labels_as_text_and_unbounded_intervals():
    nodes = {"tv": {"label": "$5 to $9 spots"}}
    graph = cd.Graph(["social -> tv -> sales", "tv <-> sales"], nodes=nodes, treatment="tv", outcome="sales")
    figure = cd.estimate(graph, draw(), each=True, method="iv").plot()
    assert figure.axes[0].get_yticklabels()[0].get_text() == "$5 to $9 spots"
    assert any("unbounded" in text.get_text() for text in figure.axes[0].texts)


def test_one_list_of_controls_is_refused():
    with pytest.raises(cd.OptionError, match="include="):
        cd.estimate(GRAPH, draw(), each=True, adjust="price")


def test_a_channel_with_a_curve_shows_its_marginal_and_average_return():
    model = cd.Model(
        {
            "tv": "uniform(0, 40)",
            "radio": "normal(9, 2)",
            "sales": "60 * hill(tv, 10, 1) + radio + normal(0, 0.2)",
        },
        nodes={"tv": {"saturation": "hill"}},
        outcome="sales",
    )
    data = model.sample(300, seed=1)
    result = cd.estimate(model, data, "tv,radio", each=True, draws=100)
    values = result.summary.set_index(["treatment", "effect"]).value
    assert values["tv", "average"] == pytest.approx(
        (60 * data.tv / (data.tv + 10)).sum() / data.tv.sum(), rel=0.03
    )
    assert values["tv", "marginal"] == pytest.approx(
        (600 * data.tv / (data.tv + 10) ** 2).sum() / data.tv.sum(), rel=0.03
    )
    assert values["radio"].index.tolist() == ["total"]
    assert "marginal" in str(result)
