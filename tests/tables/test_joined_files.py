"""A header that comes again in the middle of a long file is no row, whatever its names look like."""

import pytest

from causal_dag.tables.sources import text as text_source

ROWS = 3000
X = [n + 0.25 for n in range(ROWS)]


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("name", ["x", "e5", "été", "2024", "1e3", "nan", "Inf", "infinity", "inflation"])
@pytest.mark.parametrize("as_labels", [False, True])
def test_a_repeated_header_is_skipped(read, monkeypatch, name, mark, as_labels):
    monkeypatch.setattr(text_source, "HEAD_BYTES", 12_000)
    monkeypatch.setattr(text_source, "BLOCK_BYTES", 4_000)
    lines = [f"{'ab'[n % 2]},{x},{n % 7}" for n, x in enumerate(X)]
    header = f"z,{name},count"
    content = "\n".join([header, *lines[:2000], mark + header, *lines[2000:], ""])
    data = read(content, numbers=() if as_labels else [name], categories=["z"])
    assert data.levels["z"] == ("a", "b")
    assert data.rows == ROWS
    assert as_labels or data.columns[name][0].tolist() == X
