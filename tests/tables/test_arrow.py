"""Arrow's arrays as our columns and as a log's cells, against Arrow's own Python values."""

import subprocess
import sys
from datetime import date
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from causal_dag.tables.sources.arrow import from_arrow, utf8_cells

NUMBERS = [1, None, 0, 1, None, 1, 0, 0, 1, None, 1]
WORDS = ["a", None, "", "télé", "a", None, "bb", "", "a", "ccc", None]


def in_slices(array):
    """Chunks whose offsets fall inside a byte of validity bits, and one that is empty."""
    return pa.chunked_array([array[3:7], array[7:7], array[7:]])


@pytest.mark.parametrize("kind", [pa.int8(), pa.uint64(), pa.bool_(), pa.float32(), pa.float64()])
def test_numbers_keep_their_places_among_nulls(kind):
    found = from_arrow(in_slices(pa.array(NUMBERS).cast(kind)))
    np.testing.assert_array_equal(found, np.array(NUMBERS[3:], float))


@pytest.mark.parametrize("kind", [pa.date32(), pa.timestamp("s"), pa.timestamp("ns", "UTC")])
def test_dates_keep_their_places_among_nulls(kind):
    days = [None if number is None else date(1969, 12, 30 + number) for number in NUMBERS]
    found = from_arrow(in_slices(pa.array(days).cast(kind)))
    np.testing.assert_array_equal(found, np.array(days[3:], "datetime64[us]"))


@pytest.mark.parametrize("kind", [pa.int64(), pa.float64(), pa.timestamp("s"), pa.string()])
def test_a_column_may_have_no_chunks(kind):
    assert len(from_arrow(pa.chunked_array([], kind))) == 0


@pytest.mark.parametrize("words", [WORDS, [None] * 11, [""] * 11])
@pytest.mark.parametrize("is_coded", [False, True])
def test_a_cell_of_a_log_is_its_text(words, is_coded):
    column = pa.array(words, pa.string())
    data, edges, codes = utf8_cells((column.dictionary_encode() if is_coded else column)[3:])
    cells = [data[start:stop].tobytes().decode() for start, stop in pairwise(edges)]
    found = cells if codes is None else [cells[code] for code in codes]
    assert found == [word or "" for word in words[3:]]


def test_reading_parquet_does_not_wait_for_pandas(tmp_path):
    parquet.write_table(pa.table({"x": NUMBERS, "word": WORDS}), tmp_path / "table.parquet")
    program = """
import sys
from causal_dag.tables.logs import open_log
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.reading import open_table
open_table(sys.argv[1], {}, ReadOptions(missing="drop")).dataset(numbers=["x"], categories=["word"])
with open_log(sys.argv[1], []) as log:
    list(next(log.batches([1])).utf8(1))
sys.exit("pandas" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", program, tmp_path / "table.parquet"], check=True)
