"""Telling a log of users' impressions from a panel, where both have a column of units and one of dates."""

import numpy as np

from causal_dag.tables.cells import Array

# These limits are judgements. They lean towards a panel, whose repeated dates are refused and so seen.
_FEWEST_USERS = 30
_LEAST_FOLLOWING = 1 / 3  # In a panel of just two periods, half of the rows follow another.
_LEAST_ALIKE = 0.9


def is_log(dates: Array, units: Array) -> bool:
    """Both hold codes, negative where a cell is empty, and those of dates are in order.

    A panel's units are seen period after period, and equally often in each. That still holds with a row
    entered twice, or a row for each product, which must be refused and not taken for a log.
    """
    known = (dates >= 0) & (units >= 0)
    if np.count_nonzero(np.bincount(units[known])) < _FEWEST_USERS:
        return False
    cells, rows = np.unique((units * (int(dates.max()) + 2) + dates)[known], return_counts=True)
    following = np.count_nonzero(np.diff(cells) == 1)
    alike = np.bincount(rows).max()
    return bool(following < _LEAST_FOLLOWING * len(cells) or alike < _LEAST_ALIKE * len(cells))
