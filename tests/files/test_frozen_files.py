"""Files written for an earlier release still load whole. The files are never edited."""

from pathlib import Path

import numpy as np
import pytest
from ruamel.yaml import YAML

import causal_dag as cd
from causal_dag.files.yaml.keys import GRAPH_KEYS, MODEL_KEYS, STUDY_KEYS
from causal_dag.graph.details import DETAIL_KEYS

FOLDER = Path(__file__).parent / "format_1"


def test_every_key_is_frozen_somewhere():
    files = [YAML().load(path) for path in FOLDER.parent.glob("format_*/*.yaml")]
    details = [node or {} for file in files for node in file.get("nodes", {}).values()]
    assert set().union(*files) == {*GRAPH_KEYS, *MODEL_KEYS}
    assert set().union(*(file.get("study", ()) for file in files)) == set(STUDY_KEYS)
    assert set().union(*details) == set(DETAIL_KEYS)


def test_graph():
    assert cd.load_graph(FOLDER / "graph.yaml").to_dict() == {
        "name": "Every key", "treatment": ["search", "tv"], "outcome": "sales", "time": "week", "unit": "geo",
        "latent": ["demand"], "selected": ["tracked"], "hypothesis": True, "undecided": ["queries -> search"],
        "edges": [
            "channel -> sales", "channel -> tracked", "demand[t-1] -> demand", "demand -> queries",
            "demand -> sales", "interests -> sales", "`price, net` <-> sales", "queries -> search",
            "radio[t-2..t] -> sales", "search -> sales", "season -> sales", "trend -> sales",
            "tv[t-1..t] -> sales", "weekday -> sales",
        ],
        "nodes": {
            "queries": {"label": "Search queries", "column": "Query volume", "cost": 2.5, "type": "number"},
            "tv": {
                "adstock": {"decay": 0.5, "max_lag": 1},
                "saturation": {"curve": "hill", "half": 5000, "slope": 2},
            },
            "radio": {"adstock": {}, "saturation": {"curve": "logistic"}},
            "channel": {"type": "category"}, "interests": {"type": "set"}, "season": {"calendar": "yearly"},
            "weekday": {"calendar": "weekly"}, "trend": {"calendar": "trend"}, "spare": {},
        },
    }  # fmt: skip


def test_model():
    model = cd.load_model(FOLDER / "model.yaml")
    truth = cd.Graph(["demand -> spend, sales", "spend[t-1..t] -> sales"])
    assert model.graph == truth.replace(
        name="Every key", treatment="spend", outcome="sales", time="week", unit="geo"
    )
    study = model.study
    assert (study.sizes, study.replications, study.seed, study.assume) == ((20, 40), 7, 3, truth)
    assert study.sweep == {"roas": (0, 2)}
    assert study.estimators == {
        "naive": {"method": "regression", "adjust": []},
        "plain": {"method": "regression"},
    }
    assert model.counts == {"units": 3, "burn_in": 5} and model.true_effect() == pytest.approx(3)
    rows = model.sample(4, seed=1)
    assert rows.groupby("geo", observed=True).size().tolist() == [4, 4, 4]
    earlier = rows.groupby("geo", observed=True).spend.shift()
    assert np.allclose((rows.sales - 3 * rows.demand - 2 * rows.spend - earlier).dropna(), 0)


def test_the_level_of_a_study():
    assert cd.load_model(FOLDER / "model.yaml").study.level == 0.95
    assert cd.load_model(FOLDER.parent / "format_2/study_level.yaml").study.level == 0.9


def test_national_spend():
    graph = cd.load_graph(FOLDER.parent / "format_2/national.yaml")
    assert [graph.details(node).national for node in ("tv", "radio", "search")] == [True, False, None]


def test_experiments():
    search, tv = cd.load_graph(FOLDER.parent / "format_2/experiments.yaml").experiments
    assert (search.channel, search.roas, search.std_error) == ("search", 2.1, 0.3)
    assert (tv.start, tv.end, tv.measured_until) == ("2024-03-04", "2024-04-28", "2024-05-26")
    assert (tv.units, tv.later_starts) == (("north", "south"), (("south", "2024-03-18"),))
    assert (tv.spend_change, tv.lift, tv.std_error) == (-80000, -5200, 900)


def test_clusters_missing_values_and_start_values():
    model = cd.load_model(FOLDER.parent / "format_2" / "clusters.yaml")
    assert model.sample(20, seed=1).groupby("school").size().tolist() == [8, 12]
    assert (model.graph.indicators, model.graph.details("score").position) == ({"score": "absent"}, (1, 0))
    assert cd.simulate(FOLDER.parent / "format_2" / "start.yaml", 2, seed=1).stock.tolist() == [50, 25]
