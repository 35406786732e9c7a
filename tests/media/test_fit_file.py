"""A saved fit opens whole, in this release and in later ones."""

import json
import os
import runpy
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from media_funnel import FUNNEL, funnel

import causal_dag as cd

FORMAT_1 = Path(__file__).with_name("format_1")
STORED = FORMAT_1 / "panel.fit"
SCRIPT = runpy.run_path(str(FORMAT_1 / "write.py"))


def assert_same(first, second):
    if is_dataclass(first):
        assert type(first) is type(second)
        for each in fields(first):
            assert_same(getattr(first, each.name), getattr(second, each.name))
    elif isinstance(first, Mapping):
        assert_same(list(first.items()), list(second.items()))
    elif isinstance(first, list | tuple):
        for pair in zip(first, second, strict=True):
            assert_same(*pair)
    else:
        np.testing.assert_array_equal(first, second, strict=True)


def test_every_field_and_every_answer_comes_back(tmp_path):
    """Daily rows, with a gap, have the one part of a baseline that the stored file lacks."""
    days = pd.date_range("2024-01-01", periods=130)
    data = funnel().assign(week=days).drop(index=7)
    fitted = cd.fit(FUNNEL, data[:50], draws=100, level=0.8)
    fitted.save(tmp_path / "q3.fit")
    loaded = cd.load_fit(tmp_path / "q3.fit")
    assert_same(fitted.model.equations, loaded.model.equations)
    assert_same(fitted.model.grid, loaded.model.grid)
    assert_same(fitted.return_draws, loaded.return_draws)
    assert loaded.graph == FUNNEL and loaded.to_dict() == fitted.to_dict() and str(loaded) == str(fitted)
    assert any("gap" in note for note in loaded.notes)
    for question in (
        lambda fit: fit.predict(data[50:60].drop(columns="search")),
        lambda fit: fit.contributions(),
        lambda fit: fit.response_curves(),
        lambda fit: fit.returns(end="2024-01-31").summary,
    ):
        pd.testing.assert_frame_equal(question(loaded), question(fitted), check_exact=True)
    assert cd.load_fit(tmp_path / "q3.fit", level=0.5).roas == fitted.returns(level=0.5).roas


def test_a_format_1_file_gives_the_answers_that_it_gave():
    """Before a release, format_1/write.py may write it anew."""
    loaded = cd.load_fit(STORED)
    expected = json.loads((FORMAT_1 / "answers.json").read_text("utf-8"))
    for name, found in SCRIPT["answers"](loaded).items():
        assert found == pytest.approx(expected[name], rel=1e-8), name
    assert loaded.graph == SCRIPT["GRAPH"] and loaded.level == 0.9
    assert loaded.roas["search"].status == "not identified" and "demand" in loaded.roas["search"].open_path
    later = SCRIPT["table"](slice(SCRIPT["MONTHS"], None))
    predicted = loaded.predict(later[["geo", "month", "views", "search", "offer"]])
    assert predicted.value.to_numpy() == pytest.approx(later.orders.to_numpy(), rel=0.1)


def rewritten(path, change=lambda header: None, **arrays):
    with np.load(STORED) as archive:
        members = dict(archive)
    header = json.loads(members.pop("header").tobytes())
    change(header)
    with path.open("wb") as file:
        np.savez(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **members | arrays)
    return path


def test_a_damaged_foreign_or_newer_file_is_refused(write, tmp_path, root):
    content = STORED.read_bytes()
    middle = len(content) // 2
    flipped = (
        content[:middle]
        + bytes(byte ^ 1 for byte in content[middle : middle + 400])
        + content[middle + 400 :]
    )
    clicks = (root / "tests/clicks/version_1.npz").read_bytes()
    for damaged in (b"", b"week,sales\n", content[:-100], flipped, clicks):
        with pytest.raises(cd.FileError, match="no fit, or it is damaged"):
            cd.load_fit(write("bad.fit", damaged))
    path = tmp_path / "other.fit"
    assert cd.load_fit(rewritten(path, lambda header: header.update(remark="unknown"))).draws == 100
    with pytest.raises(cd.FileError, match="damaged"):
        cd.load_fit(rewritten(path, lambda header: header["equations"][0]["time_parts"].pop()))
    with pytest.raises(cd.FileError, match="damaged"):
        cd.load_fit(rewritten(path, **{"equations.0.draws.rho": np.zeros(3)}))
    with pytest.raises(cd.FileError, match=r"format version 2.*Upgrade"):
        cd.load_fit(rewritten(path, lambda header: header.update(version=2)))
    with pytest.raises(cd.FileError, match="Cannot read this fit"):
        cd.load_fit(tmp_path / "absent.fit")


@pytest.mark.usefixtures("short_chains")
@pytest.mark.slow
def test_the_command_saves_a_fit_and_asks_it_more(run, write, tmp_path):
    graph = write("graph.yaml", cd.convert(FUNNEL))
    data = write("rows.csv", funnel()[:60].to_csv(index=False))
    later = write("later.csv", funnel()[60:64].to_csv(index=False))
    saved = tmp_path / "q3.fit"
    first = run("fit", graph, data, "--draws", 100, "--holdout", 1, "--horizon", 4, "-o", saved, "--json")
    assert first.status == 0 and first.err == f"Wrote {saved}\n"  # No progress bar goes into a pipe.
    assert run("fit", saved, "--json").json == first.json
    assert first.json["checks"]["holdout"]["horizon"] == 4

    tables = ["--curves", tmp_path / "c.csv", "--predict", later, "--predictions", tmp_path / "p.csv"]
    part = run("fit", saved, "--start", 10, "--end", 20, "--level", 0.8, "--json", *tables)
    loaded = cd.load_fit(saved, level=0.8)
    assert part.json["roas"] == loaded.returns(10, 20).to_dict()["roas"] and part.json["end"] == "20"
    np.testing.assert_allclose(pd.read_csv(tmp_path / "p.csv", index_col="week"), loaded.predict(later))
    np.testing.assert_allclose(
        pd.read_csv(tmp_path / "c.csv").high, loaded.response_curves(start=10, end=20).high
    )
    assert set(pd.read_csv(tmp_path / "c.csv").measured_in) == {"sales"}
    assert run("fit", saved, "--report", tmp_path / "page.html").status == 0
    page = (tmp_path / "page.html").read_text("utf-8")
    assert all(title in page for title in ("more or less spend", "Over time", "has not seen"))

    for words, message in [
        ([saved, "--draws", 200], "--draws does not apply"),
        ([saved, "-o", saved], "destroy an input"),
        ([graph, data, "-o", data], "destroy an input"),
        ([graph], "name its table too"),
        ([saved, data], "holds its own table"),
        ([saved, "--predict", later], "Add --predictions"),
        ([graph, data, "--plot", tmp_path / "h.png", "--plot-kind", "holdout"], "Fit with --holdout 3"),
        ([graph, data, "--holdout", 4], "leaves under 12"),
    ]:
        refused = run("fit", *words)
        assert refused.status == 2 and message in refused.err, refused.err


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a pseudo-terminal")
def test_a_terminal_gets_a_bar_for_each_equation_and_no_heavy_library_loads(write):
    graph = write("graph.yaml", cd.convert(FUNNEL))
    data = write("rows.csv", funnel()[:30].to_csv(index=False))
    program = "import sys; from causal_dag.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    terminal, of_child = os.openpty()
    with subprocess.Popen(
        [sys.executable, "-c", program, "fit", graph, data, "--draws", "100"],
        stdout=subprocess.PIPE,
        stderr=of_child,
        env=os.environ | {"TERM": "xterm", "COLUMNS": "100"},
    ) as child:
        os.close(of_child)
        shown = b""
        with suppress(OSError):  # Linux ends a terminal's output with an error.
            while more := os.read(terminal, 65536):
                shown += more
        printed = child.communicate()[0]
    os.close(terminal)
    assert b"Sampling, 1 of 2" in shown and b"Sampling, 2 of 2" in shown and b"Sampling" not in printed
    loaded = set(printed.splitlines()[-1].decode().split())
    assert "numpy" in loaded and not loaded & {
        "pandas",
        "matplotlib",
        "statsmodels",
        "sklearn",
        "scipy.stats",
    }
