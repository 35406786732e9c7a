"""Difference in differences: the treated units against the donors' plain mean."""

import numpy as np

from causal_dag.campaigns.lift.fits import Fit, aligned, before_and_after
from causal_dag.numerics.arrays import Floats


def pairs(target: Floats, donors: Floats, placebos: bool) -> tuple[Floats, Floats]:
    """The target and each placebo, and the mean of the donors that each is compared with."""
    total = donors.sum(0)
    count = len(donors)
    if not placebos or count < 2:
        return target[None], total[None] / count
    return np.vstack([target, donors]), np.vstack([total / count, (total - donors) / (count - 1)])


def gaps_to(series: Floats, controls: Floats, history: int, align: str | None) -> Floats:
    """Each series less its control, once that is brought to the series' level in the history."""
    levels = series[:, :history].mean(1, keepdims=True)
    moves = aligned(controls, controls[:, :history].mean(1), align)
    return np.asarray(series - levels * moves if align == "ratio" else series - levels - moves)


def fit(target: Floats, donors: Floats, history: int, align: str | None, placebos: bool) -> Fit:
    gaps = gaps_to(*pairs(target, donors, placebos), history, align)
    weights = np.full(len(donors), 1 / len(donors))
    contrast = before_and_after(history, len(target))
    return Fit(gaps, gaps[:, :history], gaps[:, history:].mean(1), weights, contrast)
