"""How far down the ranking to go, for a cost per customer treated and a margin per unit of the outcome."""

from dataclasses import dataclass, field

import numpy as np

from causal_dag.campaigns.uplift.curves import Slices
from causal_dag.campaigns.uplift.sample import Measure, Sample
from causal_dag.numerics.arrays import Floats


@dataclass(frozen=True)
class Targeting:
    """Profits are per customer in the table, treated or not, and against treating nobody."""

    cost: float
    margin: float
    share: float
    threshold: float  # Treat from this score up. Infinite where the answer is everyone or nobody.
    profit: Measure
    profit_of_everyone: Measure
    profits: Floats = field(repr=False)  # At each point of the curves. Its peak is flattered.

    def to_dict(self) -> dict[str, object]:
        plain = {key: getattr(self, key) for key in ("cost", "margin", "share", "threshold")}
        return plain | {key: getattr(self, key).to_dict() for key in ("profit", "profit_of_everyone")}


def choose_share(
    sample: Sample, effects: Floats, slices: Slices, cost: float, margin: float, *, effects_differ: bool
) -> Targeting:
    """The share is chosen on all rows. Its profit is measured fold by fold, at the other folds' choice."""
    gains = margin * effects - cost
    count = len(slices.ends) + 1
    folds = sample.folds.max() + 1
    cells = sample.folds * count + slices.codes + 1
    by_fold = np.bincount(cells, gains, folds * count).reshape(folds, count).cumsum(axis=1)
    total = by_fold.sum(axis=0)
    allowed = np.arange(count) if effects_differ else np.array([0, count - 1])
    best = int(allowed[total[allowed].argmax()])
    for_fold = allowed[(total - by_fold)[:, allowed].argmax(axis=1)]
    profit = sample.mean(gains * (slices.codes < for_fold[sample.folds])) if best else Measure(0.0, 0.0)
    share = float(slices.ends[best - 1] / len(gains)) if best else 0.0
    threshold = float(np.array([np.inf, *slices.lowest[:-1], -np.inf])[best])
    return Targeting(cost, margin, share, threshold, profit, sample.mean(gains), total / len(gains))
