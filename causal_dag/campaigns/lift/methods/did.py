"""Difference in differences: the treated units against the donors' plain mean.

With y the treated units' mean, c the donors' and bars for means over the history, the gap in period t is
(y[t] - ȳ) - (c[t] - c̄), or y[t] - c[t] ȳ / c̄ when aligned by ratio. The lift is the campaign's mean gap.
With one start and a shift, it equals two-way fixed effects (Angrist and Pischke 2009, section 5.2).
``target`` has shape (periods,) and ``donors`` (donors, periods).
"""

import numpy as np

from causal_dag.campaigns.lift.methods.cohort_fit import CohortFit, aligned, difference_contrast
from causal_dag.numerics.arrays import Floats


def fit(target: Floats, donors: Floats, history: int, align: str | None, placebos: bool) -> CohortFit:
    series = target[None]
    total = donors.sum(0)
    count = len(donors)
    controls = total[None] / count
    if placebos and count > 1:
        series = np.vstack([series, donors])
        controls = np.vstack([controls, (total - donors) / (count - 1)])
    gaps = gaps_to(series, controls, history, align)
    return CohortFit(
        gaps=gaps,
        errors=gaps[:, :history],
        estimates=gaps[:, history:].mean(1),
        weights=np.full(count, 1 / count),
        contrast=difference_contrast(history, len(target)),
    )


def gaps_to(series: Floats, controls: Floats, history: int, align: str | None) -> Floats:
    """Each series less its control, once that is brought to the series' level in the history."""
    levels = series[:, :history].mean(1, keepdims=True)
    moves = aligned(controls, controls[:, :history].mean(1), align)
    return np.asarray(series - levels * moves if align == "ratio" else series - levels - moves)
