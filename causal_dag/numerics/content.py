"""An order of a table's rows that depends on their values, and not on how the table happens to be sorted."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causal_dag.numerics.arrays import Floats


def content_keys(columns: Iterable[NDArray[Any]], rows: int) -> Floats:
    """A fixed mixture of the columns, by which to sort. Equal rows get equal keys, and others hardly ever.

    A hash would change with the last bit of any value, and so with the processor that computed it. The order
    of these keys does not, and neither does it change with a column's unit.
    """
    mixture = np.random.default_rng(0)
    keys = np.zeros(rows)
    for column in columns:
        size = max(float(column.max()), -float(column.min())) or 1.0
        keys += column / size * mixture.uniform(1, 2)
    return keys
