import pytest

from causal_dag.tables.options import ReadOptions
from causal_dag.tables.reading import open_table


@pytest.fixture
def read(write):
    """Read a frame, a path, or the content of a file. By default only `x` is needed."""

    def read_table(source, numbers=("x",), controls=(), categories=(), **options):
        if isinstance(source, str | bytes):
            source = write("table.csv", source)
        headers = {node: node for node in (*numbers, *controls, *categories)}
        table = open_table(source, headers, ReadOptions.parse(options))
        return table.dataset(numbers=numbers, controls=controls, categories=categories)

    return read_table
