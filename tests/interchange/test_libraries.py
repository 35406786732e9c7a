import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import causal_dag as cd
from causal_dag.graph.question import ask
from causal_dag.interop.crosscheck import crosscheck

GRAPH = cd.Graph(
    ["u -> z -> x -> y", "u -> y", "region -> x, y", "w -> y"], latent="u", treatment="x", outcome="y"
)


@pytest.fixture(scope="module")
def frame():
    u, w, *noise = np.random.default_rng(1).normal(size=(5, 400))
    region = np.arange(400) % 3
    z = u + noise[0]
    x = z + (region == 1) + noise[1]
    y = 2 * x + 3 * u + 2 * (region == 1) + w + noise[2]
    return pd.DataFrame(
        {"x": x, "y": y, "z": z, "w": w, "region": pd.Categorical(np.array(list("nsw"))[region])}
    )


def slope(frame, controls):
    design = pd.get_dummies(frame[["x", *sorted(controls)]], drop_first=True, dtype=float).assign(one=1)
    return np.linalg.lstsq(design, frame["y"])[0][0]


def test_networkx_sees_a_hidden_common_cause():
    network = cd.to_networkx(cd.Graph(["x <-> y", "x -> U_x_y"]))
    assert not nx.is_d_separator(network, "x", "y", {"U_x_y"})
    assert not nx.has_path(network, "x", "y")


def test_from_networkx():
    network = nx.DiGraph([(1, 2), (2, "a, b")])
    assert cd.from_networkx(network, latent="1") == cd.Graph([("1", "2"), ("2", "a, b")], latent="1")
    for bad, named in [
        (nx.Graph([(1, 2)]), "direction"),
        (nx.DiGraph([(1, 2), (2, 1)]), "cycle"),
        (nx.DiGraph([(1, "1")]), "both be '1'"),
        ([(1, 2)], "got a list"),
    ]:
        with pytest.raises(cd.CausalDagError, match=named):
            cd.from_networkx(bad)


def test_pgmpy():
    base = pytest.importorskip("pgmpy.base")
    graph = GRAPH.replace(edges=[*GRAPH.edges, "w <-> z"], nodes={"alone": {"cost": 2}}, name="Test")
    dag = cd.to_pgmpy(graph)
    assert (dag.latents, dag.exposures, dag.outcomes) == ({"u", "U_w_z"}, {"x"}, {"y"})
    assert cd.from_pgmpy(dag) == graph
    mixed = base.ADMG(directed_ebunch=[("x", "y")], bidirected_ebunch=[("x", "y")])
    assert cd.from_pgmpy(mixed) == cd.Graph(["x -> y", "x <-> y"])
    with pytest.raises(cd.GraphError, match="PDAG is not supported"):
        cd.from_pgmpy(base.PDAG(undirected_ebunch=[("x", "y")]))
    with pytest.raises(cd.GraphError, match="lags"):
        cd.to_pgmpy(cd.Graph("x[t-1] -> y"))


@pytest.mark.filterwarnings("ignore")
def test_dowhy_never_gets_a_latent_column(frame):
    pytest.importorskip("dowhy")
    model = cd.to_dowhy(GRAPH, frame.rename(columns={"z": "Z"}).assign(u=frame["w"]))
    assert set(model.identify_effect().get_backdoor_variables()) - {"w"} == {"z", "region"}
    with pytest.raises(cd.DataError, match="no column 'z'"):
        cd.to_dowhy(GRAPH, frame.drop(columns="z"))
    bow = cd.to_dowhy(cd.Graph(["x -> y", "x <-> y"]), frame, "x", "y")
    assert bow.identify_effect().estimands["backdoor"] is None


def test_second_opinions_are_quiet_and_equal_least_squares(frame, capfd):
    pytest.importorskip("dowhy"), pytest.importorskip("pgmpy")
    before = frame.copy()
    opinions = crosscheck(GRAPH, ask(GRAPH), frame)
    assert [(each.library, each.reason) for each in opinions] == [("DoWhy", None), ("pgmpy", None)]
    for each in opinions:
        assert each.valid
        assert each.value == pytest.approx(slope(frame, each.adjustment))
    assert capfd.readouterr() == ("", "")
    pd.testing.assert_frame_equal(frame, before)


def test_says_why_there_is_no_opinion(frame, monkeypatch):
    lagged = GRAPH.replace(edges=[*GRAPH.edges, "y[t-1] -> x"])
    assert all("lags" in each.reason for each in crosscheck(lagged, ask(lagged), frame))
    for module in ("dowhy", "pgmpy.identification"):
        monkeypatch.setitem(sys.modules, module, None)
    assert all("not installed" in each.reason for each in crosscheck(GRAPH, ask(GRAPH), frame))


def test_estimate_sets_them_beside_ours(frame, run, write):
    pytest.importorskip("dowhy"), pytest.importorskip("pgmpy")
    files = write("g.yaml", cd.convert(GRAPH)), write("d.csv", frame.to_csv(index=False))
    rows = run("estimate", *files, "--crosscheck", "--json").json["crosscheck"]
    assert [row["value"] for row in rows] == [pytest.approx(slope(frame, row["adjustment"])) for row in rows]
    assert "DoWhy" in str(cd.estimate(GRAPH, frame, crosscheck=True))
    assert "crosscheck" not in cd.estimate(GRAPH, frame).to_dict()
