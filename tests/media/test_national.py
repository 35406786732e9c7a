"""A national total that is repeated on each unit's row counts once, in every command."""

import numpy as np
import pandas as pd
import pytest
from media_funnel import flights

import causal_dag as cd

SIZES = {"north": 1, "south": 3, "west": 6}
LINE = {"saturation": False, "adstock": False}


def graph(**details):
    nodes = {"tv": LINE | details}
    return cd.Graph(
        "tv -> sales", channels="tv", outcome="sales", time="week", unit="geo", size="heads", nodes=nodes
    )


def panel():
    """Each unit spent nationally brings 2 in all, shared by size."""
    rng = np.random.default_rng(1)
    tv = flights(rng, 1000)[:60]
    frames = []
    for geo, size in SIZES.items():
        sales = size * (1000 + 0.2 * tv + rng.normal(0, 10, len(tv)))
        frames.append(pd.DataFrame({"geo": geo, "week": range(60), "heads": size, "tv": tv, "sales": sales}))
    return pd.concat(frames, ignore_index=True)


def test_fit_and_estimate_count_it_once():
    data = panel()
    total = data.tv.sum() / len(SIZES)
    found = cd.fit(graph(), data, draws=100)
    assert found.roas["tv"].spend == pytest.approx(total) and "counts once" in str(found)
    assert found.roas["tv"].average.value == pytest.approx(2, rel=0.05)
    south = found.returns(units="south").roas["tv"]
    assert south.spend == pytest.approx(0.3 * total) and south.average.value == pytest.approx(2, rel=0.05)
    estimate = cd.estimate(graph(), data, draws=100)
    roas = estimate.response.roas["tv"]
    assert [roas.average.value, roas.long_run.value] == pytest.approx([2, 2], rel=0.05)
    assert "counts once" in " ".join(estimate.notes)


def test_the_key_overrules_or_is_checked():
    data = panel()
    local = cd.fit(graph(national=False), data, draws=100)
    assert local.roas["tv"].average.value == pytest.approx(2 / 3, rel=0.1)
    assert "counts once" not in str(local)
    with pytest.raises(cd.DataError, match="differs between units"):
        cd.fit(graph(national=True), data.assign(tv=data.tv * data.heads))
    with pytest.raises(cd.GraphError, match="not a channel"):
        cd.Graph("tv -> sales", nodes={"tv": {"national": False}})
    for form in ("yaml", "dot"):
        assert cd.parse_graph(cd.convert(graph(national=False), to=form)).details("tv").national is False


@pytest.mark.parametrize(("key", "truth"), [("", 2), (", national: false", 0.5)])
def test_a_study_scores_against_the_same_return(write, key, truth):
    model = f"""
channels: [tv]
outcome: sales
unit: geo
time: week
units: 4
edges: [tv -> sales]
nodes:
  tv: {{adstock: false, saturation: false{key}}}
equations:
  tv: 100 + 80 * sin(t)
  sales: 500 + 0.5 * tv + normal(0, 3)
"""
    estimators = {"roas": {"roas": "average", "draws": 100}}
    study = cd.run_study(write("model.yaml", model), 30, 2, estimators=estimators)
    assert study.summary.truth.item() == pytest.approx(truth)
    assert study.draws.value.mean() == pytest.approx(truth, rel=0.05)


@pytest.mark.usefixtures("short_chains")
@pytest.mark.slow
def test_a_rehearsal_runs_and_says_what_its_model_lacks():
    found = cd.rehearse(graph(national=True), panel(), draws=100, replications=2, sizes=60, workers=1)
    assert found.planted == pytest.approx(2 / len(SIZES), rel=0.1)
    assert "the same in all units" in " ".join(found.notes)
