"""Bends and products of columns, for the flexible scores that guide genetic and forest matching."""

from itertools import combinations

import numpy as np

from causal_dag.core.limits import require_memory
from causal_dag.numerics.arrays import Floats

_MOST_CURVES = 200
_KNOTS = (0.05, 0.25, 0.5, 0.75, 0.95)
_PRODUCT_SCALE = 0.4  # So that one penalty suits bends and products.


def with_curves(basis: Floats) -> Floats:
    """The `standardised` columns; then bends in the numbers, and products, unless those are very many."""
    columns = basis[1:]
    numbers = [column for column in columns if len(np.unique(column)) > 2]
    numbers = numbers if len(numbers) * len(_KNOTS) <= _MOST_CURVES else []
    bends = len(numbers) * len(_KNOTS)
    products = len(columns) * (len(columns) - 1) // 2
    products = products if bends + products <= _MOST_CURVES else 0
    size = 16 * (len(basis) + bends + products) * basis.shape[1]
    require_memory(size, "This method's table of curves", "Use --method propensity_matching.")
    curves = [np.abs(column - knot) for column in numbers for knot in np.quantile(column, _KNOTS)]
    curves += [_PRODUCT_SCALE * a * b for a, b in combinations(columns, 2)] if products else []
    return np.vstack([basis, *curves])
