import numpy as np
import pytest

from causal_dag.numerics.rounding import snapped, stable_order

RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    "keys",
    [
        *(RNG.integers(top, size=300, dtype=np.uint64) for top in (1, 8, 2**12, 2**64)),
        RNG.integers(-(2**63), 2**63, size=300),
        np.append(RNG.integers(8, size=300), 2**62),
        np.append(RNG.normal(size=300), [0.0, -0.0, np.inf, -np.inf]),
        np.append(1 + 1e-15 * RNG.integers(8, size=300), -1e300),
        np.zeros(0),
    ],
)
def test_the_fast_sort_is_stable_even_if_only_low_bits_differ(keys):
    keys = np.tile(keys, 2)
    assert stable_order(keys).tolist() == np.argsort(keys, kind="stable").tolist()
    batch = np.array([[keys, keys[::-1]]])
    assert stable_order(batch).tolist() == np.argsort(batch, kind="stable").tolist()


def test_snapped_values_ignore_the_last_bit_and_add_up_in_any_order():
    values = RNG.normal(size=(1000, 2)) * [1e-200, 1e200]
    found = snapped(values)
    assert np.array_equal(found, snapped(np.nextafter(values, np.inf)))
    assert np.array_equal(found.sum(axis=0), found[::-1].sum(axis=0))
    assert (np.abs(found - values) < 1e-9 * np.ptp(values, axis=0)).all()
