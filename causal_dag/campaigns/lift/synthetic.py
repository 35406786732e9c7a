"""Synthetic control: the mix of donors that follows the treated units most closely in the history."""

import numpy as np

from causal_dag.campaigns.lift.fits import MOST_PLACEBOS, Fit, aligned, before_and_after
from causal_dag.campaigns.lift.simplex import most_even, simplex_weights
from causal_dag.numerics.arrays import Floats, Integers

_FOLDS = 3
_CHUNK_CELLS = 200_000


def fit(target: Floats, donors: Floats, history: int, align: str | None, placebos: bool) -> Fit:
    # Copies count once, or each would predict its twin perfectly and pass for a placebo with no error.
    first = np.concatenate([[True], (donors[1:] != donors[:-1]).any(1)])
    copy_of = first.cumsum() - 1
    series = np.vstack([target, donors[first]])
    count = len(series) - 1
    stand_ins = min(count, MOST_PLACEBOS) if placebos and count > 1 else 0
    rows = np.concatenate([[0], np.linspace(1, count, stand_ins).round()]).astype(np.int64)

    levels = series[:, :history].mean(1)
    comparable = aligned(series, levels, align)
    sizes = levels[rows, None] if align == "ratio" else 1.0
    weights = _weights(comparable[:, :history], rows)
    weights[0] = most_even(comparable[1:, :history] - comparable[0, :history], weights[0])
    gaps = sizes * (comparable[rows] - weights @ comparable[1:])

    # The fit to the history flatters: with enough donors it is perfect.
    errors = gaps[:, :history].copy()
    if history > 1:
        for held_out in np.array_split(np.arange(history), min(_FOLDS, history)):
            rest = np.delete(series[:, :history], held_out, axis=1)
            blind = _weights(aligned(rest, rest.mean(1), align), rows)
            unseen = comparable[:, held_out]
            errors[:, held_out] = sizes * (unseen[rows] - blind @ unseen[1:])
    shares = (weights[0] / np.bincount(copy_of))[copy_of]
    return Fit(gaps, errors, gaps[:, history:].mean(1), shares, before_and_after(history, len(target)))


def _weights(series: Floats, rows: Integers) -> Floats:
    """Weights on the donors, which are series 1 onwards, for each of ``rows``. None may use itself."""
    donors = series[1:]
    weights = np.zeros((len(rows), len(donors)))
    weights[0] = simplex_weights((donors - series[0])[None])[0]
    slots = np.arange(len(donors) - 1)
    size = max(1, _CHUNK_CELLS // donors.size)
    for begin in range(1, len(rows), size):
        chunk = rows[begin : begin + size, None]
        others = slots + (slots >= chunk - 1)
        found = simplex_weights(donors[others] - series[chunk])
        np.put_along_axis(weights[begin : begin + size], others, found, axis=1)
    return weights
