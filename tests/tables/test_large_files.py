"""Text files of many blocks, which are made a few kilobytes long."""

import gzip

import pytest

from causal_dag.errors import DataError, FileError, LimitError
from causal_dag.tables.sources import text as text_source
from causal_dag.tables.sources.grid import Grid

ROWS = 1500
X = [n + 0.25 for n in range(ROWS)]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(text_source, "HEAD_BYTES", 12_000)
    monkeypatch.setattr(text_source, "BLOCK_BYTES", 4_000)


@pytest.fixture
def blocks_only(monkeypatch):
    """Only the last block may be read row by row."""
    sifted = Grid._sifted
    monkeypatch.setattr(Grid, "_sifted", lambda *given: sifted(*given) if given[-1] else pytest.fail("slow"))


def text(**changed):
    lines = [f"{1000 + n}-01-01,{x},{n % 7},{'aé'[n % 2]}" for n, x in enumerate(X)]
    for name, line in changed.items():
        lines[int(name.removeprefix("row")) - 3] = line
    return "Title\nday,x,count,z\n" + "\n".join(lines) + "\n"


@pytest.mark.usefixtures("blocks_only")
@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda content: content.replace("\n", "\r\n").encode("cp1252"),
        lambda content: gzip.compress(content.encode("utf-8-sig")),
        lambda content: content.replace(",a\n", ',"a"\n').rstrip().encode(),
        lambda content: f"{content}Source: our own\n".encode(),
        lambda content: f"{content}Total,{sum(X)}\n\n© Our own,2024\n\n".replace("\n", "\r\n").encode(
            "cp1252"
        ),
        lambda content: f"{content}Total,{sum(X)}, --,\n".encode(),
        lambda content: f"{content},{sum(X)},Total,\n".encode(),
        lambda content: content.replace(",z\n", ",z\n,USD,people,\n").encode(),
        lambda content: f"{content}\n,,,\nTotal,{sum(X)},,\n".encode(),
    ],
)
@pytest.mark.parametrize("time", [None, "none"])
def test_ordinary_files_stay_on_the_fast_path(read, save, time):
    data = read(save(text()), controls=["count", "z"], time=time)
    assert data.columns["x"][0].tolist() == X
    assert data.columns["count"][0].tolist() == [n % 7 for n in range(ROWS)]
    assert (data.levels["z"], data.columns["z"][0, :3].tolist()) == (("a", "é"), [0, 1, 0])
    assert data.spacing == (None if time else "year")


@pytest.mark.parametrize(
    "content",
    [
        text().encode("utf-16"),
        text().replace("\n", "\r"),
        text(row1400='2397-01-01,"$1,397.25",1,"two\nlines"'),
    ],
)
def test_other_files_read_the_same(read, content):
    assert read(content).columns["x"][0].tolist() == X


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("2397-01-01,,1,a", "'x' is empty in row 1400"),
        ("2397-01-01,#N/A,1,a", "'#N/A' .* row 1400"),
        ("2397-01-01,1,397.25,1,a", "row 1400 has 5 cells"),
        ('2397-01-01,1,1,"a', "line 1400"),
    ],
)
def test_late_faults_are_placed(read, line, cause):
    with pytest.raises((DataError, FileError), match=cause):
        read(text(row1400=line))


@pytest.mark.usefixtures("blocks_only")
def test_the_end_of_a_file_is_judged_like_any_other_row(read):
    assert (
        str(read(text() + "\nSource: ours\n").notes[0])
        == "Skipped 1 row of remarks, from row 1504 ('Source: ours')."
    )
    with pytest.raises(DataError, match="row 1503 has 2 cells"):
        read(text() + "Total,7\n", time="none")


def test_a_late_thousand_is_not_taken_for_a_fraction(read):
    with pytest.raises(DataError, match="decimal="):
        read("x;z\n" + "980;a\n" * 3000 + "1.250;a\n")


def test_a_file_too_large_for_memory_is_refused(read, monkeypatch):
    monkeypatch.setattr("causal_dag.tables.sources.batches._BYTES_PER_CELL", 1e12)
    with pytest.raises(LimitError, match="GB"):
        read(text().encode("utf-16"))
