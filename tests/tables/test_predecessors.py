import numpy as np

from causal_dag.tables.dataset import has_predecessor


def test_neither_a_gap_nor_another_unit_is_a_predecessor():
    period = np.array([0, 1, 3, 4, 5, 6])
    unit = np.array([0, 0, 0, 0, 1, 1])  # The second starts just after the first ends.
    assert has_predecessor(period, unit).tolist() == [False, True, False, True, False, True]
    assert has_predecessor(period, None).tolist() == [False, True, False, True, True, True]
