"""Studies stored with --out."""

import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import causal_dag as cd

HERE = Path(__file__).parent
GRAPH = "treatment: x\noutcome: y\nedges: [z -> x -> y, z -> y]\n"
MODEL = """# A comment.
graph: graph.yaml
parameters: {b: 1}
equations:
  z: normal()
  x: z + normal()
  y: b * x + z + normal()
study: {sizes: [20, 40], replications: 40, seed: 1, estimators: {mine: {method: regression, adjust: [z]}}}
"""
SIMPLE = cd.Model({"x": "normal()", "y": "x + normal()"}, treatment="x", outcome="y")


@pytest.fixture
def stored(write, tmp_path):
    write("graph.yaml", GRAPH)
    model = write("model.yaml", MODEL)
    folder = tmp_path / "runs"
    cd.run_study(model, out=folder)
    return model, folder


def contents(folder):
    return {
        path: (path.stat().st_mtime_ns, path.read_bytes()) for path in folder.rglob("*") if path.is_file()
    }


def test_a_folder_opens_without_its_model(stored, run, tmp_path):
    model, folder = stored
    fresh = cd.run_study(model)
    model.unlink()
    (tmp_path / "graph.yaml").unlink()
    moved = folder.rename(tmp_path / "moved")
    assert_frame_equal(cd.load_study(moved).draws, fresh.draws, check_exact=True)
    assert run("study", moved, "--json").json == json.loads(json.dumps(fresh.to_dict()))
    assert "--seed does not apply" in run("study", moved, "--seed", 0).err
    columns = ["estimator", "n", "replication", "value", "std_error", "low", "high"]
    assert_frame_equal(pd.read_parquet(moved / "draws")[columns], fresh.draws[columns], check_exact=True)


def test_models_of_every_kind_come_back(tmp_path):
    equations = {
        "size": "per_unit(normal())",
        "kind": "categorical(a=1, b=1)",
        "x": "size + 0.01 * t + ar1(0.5)",
        "y": "size + b * x + x[t-1] + 0.01 * t + (kind == 'a') + normal()",
    }
    panel = cd.Model(equations, {"b": 1}, treatment="x", outcome="y", unit="geo", latent={"size"}, burn_in=9)
    coded = cd.Model(
        {"x": "normal()", "y": lambda x, rng, last="x[t-1]": x + last + rng.normal()},
        treatment="x",
        outcome="y",
    )
    studies = [
        (panel.do("kind[0..4]=b", "x*=1.23456789"), {"sweep": {"units": [3, 4], "b": [0, 2]}}),
        (panel, {"estimators": {"pooled": {"unit": "none", "adjust": []}}, "horizon": 0}),
        (
            SIMPLE,
            {"assume": cd.Graph(["x -> y"]), "estimators": {"own": lambda data: 1 / int(data.x[0] > 0)}},
        ),
        (coded, {}),
    ]
    for k, (model, options) in enumerate(studies):
        made = cd.run_study(model, 30, 8, out=tmp_path / str(k), **options)
        opened = cd.load_study(tmp_path / str(k))
        assert_frame_equal(opened.summary, made.summary, check_exact=True)
        assert opened.to_dict()["estimators"] == made.to_dict()["estimators"] and repr(opened)
        for one, other in zip(opened.setup.cells, made.setup.cells, strict=True):
            assert (one.model.graph, one.model.interventions) == (
                other.model.graph,
                other.model.interventions,
            )
    with pytest.raises(cd.OptionError, match="keeps no code"):
        opened.plot("accumulation")


def test_only_what_is_missing_is_run(tmp_path):
    calls = []

    def mean(data):
        calls.append(1)
        return data.y.mean()

    study = partial(cd.run_study, SIMPLE, 20, estimators=[mean])
    whole = study(replications=100).figures
    for replications, new in [(50, 50), (50, 0), (100, 50), (10, 0)]:
        before = len(calls)
        figures = study(replications=replications, out=tmp_path).figures
        assert np.array_equal(figures, whole[..., :replications], equal_nan=True)
        assert len(calls) - before == new
    assert len(pd.read_parquet(tmp_path / "draws")) == len(cd.load_study(tmp_path).draws) == 100


def test_an_interrupt_keeps_what_was_done(tmp_path):
    calls = []

    def mean(data):
        calls.append(1)
        if len(calls) == 70:
            raise KeyboardInterrupt
        return data.y.mean()

    with pytest.raises(KeyboardInterrupt):
        cd.run_study(SIMPLE, 20, 100, estimators=[mean], out=tmp_path)
    assert "unfinished: 64 of 100" in cd.load_study(tmp_path).notes[0]


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("x: z +", "x: 2 * z +", "the equation of 'x' changed"),
        ("b: 1", "b: 2", "the parameter 'b' changed from 1.0 to 2.0"),
        ("seed: 1", "seed: 0", "the seed changed from 1 to 0"),
        ("20, 40", "20", "the sizes changed"),
        ("adjust: [z]", "adjust: []", "the estimator 'mine' changed"),
        ("mine", "yours", "the estimator 'yours' was added"),
        ("seed: 1", "sweep: {b: [1, 2]}", "the sweep changed"),
        ("z -> y]", "z -> y]\nlatent: z", "the graph's 'latent' was added"),
        ("z -> y]", "z -> y, 'z[t-1] -> y']", "the graph's edge"),
    ],
)
def test_a_change_is_refused_by_name(stored, write, run, old, new, named):
    model, folder = stored
    before = contents(folder)
    write("graph.yaml", GRAPH.replace(old, new))
    write("model.yaml", MODEL.replace(old, new))
    done = run("study", model, "--out", folder)
    assert done.status == 2 and named in done.err and contents(folder) == before


def test_comments_spacing_and_order_are_no_change(stored, write, run):
    model, folder = stored
    before = contents(folder)
    write(
        "graph.yaml", "# New.\nname: Named\n" + GRAPH.replace("z -> x -> y, z -> y", "z -> y, x -> y, z -> x")
    )
    write("model.yaml", MODEL.replace("A comment", "Another").replace("b * x", "b*x"))
    assert run("study", model, "--out", folder).status == 0 and contents(folder) == before


@pytest.mark.parametrize(
    ("name", "status"), [("notes.txt", 0), ("study.json", 2), ("draws/a.csv", 2), ("draws", 2)]
)
def test_other_files_are_left_alone(stored, run, tmp_path, name, status):
    (theirs := tmp_path / "theirs" / name).parent.mkdir(parents=True)
    theirs.write_text('{"mine": 1}')
    assert run("study", stored[0], "--out", tmp_path / "theirs").status == status
    assert run("study", stored[0], "--out", theirs).status == 2
    assert theirs.read_text() == '{"mine": 1}'


def test_damaged_and_foreign_parts_are_named(stored, tmp_path):
    model, folder = stored
    (part,) = folder.glob("draws/*")
    cd.run_study(model, seed=2, out=tmp_path / "other")
    for wrong in (part.read_bytes()[:-20], (tmp_path / "other/draws" / part.name).read_bytes()):
        part.write_bytes(wrong)
        with pytest.raises(cd.FileError, match=f"{part.name}.*Delete this file"):
            cd.run_study(model, out=folder)
    part.unlink()
    assert cd.run_study(model, out=folder).draws.equals(cd.run_study(model).draws)


def test_other_releases(stored):
    model, folder = stored
    record = json.loads((file := folder / "study.json").read_text())
    file.write_text(json.dumps(record | {"release": "0.0.1"}))
    assert len(cd.run_study(model, out=folder).draws) == 80
    with pytest.raises(cd.OptionError, match=r"came from causal-dag 0\.0\.1"):
        cd.run_study(model, replications=50, out=folder)
    file.write_text(json.dumps(record | {"format": 3}))
    with pytest.raises(cd.FileError, match=r"format 3, newer.*Upgrade"):
        cd.load_study(folder)


def test_another_level_is_refused(stored, run):
    model, folder = stored
    assert "the level changed from 0.95 to 0.9" in run("study", model, "--out", folder, "--level", 0.9).err
    assert "--level does not apply" in run("study", folder, "--level", 0.9).err


@pytest.mark.parametrize(("name", "level"), [("format_1", 0.95), ("format_2", 0.9)])
def test_every_format_still_opens(tmp_path, name, level):
    """Users have folders like these. Never write them again: make the reader cope."""
    study = cd.load_study(shutil.copytree(HERE / name, tmp_path / "copy"))
    draws = pd.read_parquet(HERE / name / "draws")
    means = draws.groupby(["cell", "estimator", "n"], sort=False).value.mean()
    assert study.summary["mean"].tolist() == pytest.approx(means.tolist())
    assert study.summary.truth.tolist() == [0] * 6 + [2] * 6
    assert [each["adjustment"] for each in study.to_dict()["estimators"]] == [[], ["z"], None]
    assert study.seed == 7 and "3 replications" in repr(study)
    assert study.level == level


@pytest.mark.parametrize("was_corrected", [False, True])
def test_format_1_keeps_the_default_that_its_matching_had(tmp_path, was_corrected):
    equations = {"z": "normal()", "x": "bernoulli(logistic(z))", "y": "x + z + normal()"}
    model = cd.Model(equations, treatment="x", outcome="y")
    matching = {"method": "mahalanobis_matching"}

    def run(**options):
        return cd.run_study(model, 60, 3, estimators={"m": matching | options}, out=tmp_path)

    drawn = run(bias_correction=was_corrected)
    stored = json.loads((tmp_path / "study.json").read_text())
    stored["study"]["estimators"]["m"] = matching | ({"bias_correction": True} if was_corrected else {})
    (tmp_path / "study.json").write_text(json.dumps(stored | {"format": 1, "release": "0.1.0"}))
    np.testing.assert_array_equal(run(bias_correction=was_corrected).figures, drawn.figures)
    with pytest.raises(cd.OptionError, match="the estimator 'm' changed"):
        run(bias_correction=not was_corrected)


def test_format_1_keeps_its_notes_and_takes_no_more_draws(tmp_path):
    folder = shutil.copytree(HERE / "format_1_notes", tmp_path / "copy")
    before = contents(folder)
    opened = cd.load_study(folder)
    assert "naive is studied alone" in opened.notes[0]
    equations = {"u": "normal()", "x": "u + normal()", "y": "x + u + normal()"}
    model = cd.Model(equations, treatment="x", outcome="y", latent="u")
    np.testing.assert_allclose(opened.figures, cd.run_study(model, 60, 3).figures)
    with pytest.raises(cd.OptionError, match=r"came from causal-dag 0\.1\.0"):
        cd.run_study(model, 60, 5, out=folder)
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("name", "code"), [("format_1_python", "'y' and 'ratio'"), ("format_1_learner", "'aipw'")]
)
@pytest.mark.parametrize("key", [None, 1])
def test_format_1_with_python_code_opens_but_takes_no_draws(tmp_path, name, code, key):
    folder = shutil.copytree(HERE / name, tmp_path / "copy")
    before = contents(folder)
    opened = cd.load_study(folder)
    assert opened.draws.value.tolist() == pd.read_parquet(folder / "draws").value.tolist()
    assert "3 replications" in repr(opened)
    with pytest.raises(cd.OptionError, match=f"{code} has changed.*load_study"):
        cd.run_study(SIMPLE, 60, 5, out=folder, version=key)
    assert contents(folder) == before
