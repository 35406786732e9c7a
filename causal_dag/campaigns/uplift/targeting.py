"""How far down the ranking to go, for a cost per customer treated and a margin per unit of the outcome.

A row's gain is ``margin * effect - cost``, with its doubly robust effect. The chosen share maximises the sum
of the gains above it. That maximum is biased upwards, so the profit is cross-validated: each fold is treated
at the share that the other folds would choose.
"""

from dataclasses import dataclass, field

import numpy as np

from causal_dag.campaigns.uplift.options import Prices
from causal_dag.campaigns.uplift.ranking import QuantileGroups
from causal_dag.campaigns.uplift.sample import UpliftSample, normal_interval
from causal_dag.estimators.estimates import IntervalEstimate
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.rounding import snapped


@dataclass(frozen=True)
class Targeting:
    """Whom to treat. Profits are per customer in the table, treated or not, and against treating nobody.

    Attributes
    ----------
    cost, margin : float
        Of treating one customer, and on one unit of the outcome.
    share : float
        The share of customers to treat, from the highest score down.
    threshold : float
        Treat from this score up. It is infinite where the answer is everyone or nobody.
    profit, profit_of_everyone : IntervalEstimate
        Of treating that share, judged on rows that did not choose it, and of treating all.
    profits : ndarray
        The profit at each point of the curves. Its peak is too high, since the same rows choose it.
    """

    cost: float
    margin: float
    share: float
    threshold: float
    profit: IntervalEstimate
    profit_of_everyone: IntervalEstimate
    profits: Floats = field(repr=False)


def choose_share(
    sample: UpliftSample,
    effects: Floats,
    groups: QuantileGroups,
    prices: Prices,
    level: float,
    *,
    effects_differ: bool,
) -> Targeting:
    """Unless ``effects_differ``, the choice is between everyone and nobody."""
    gains = prices.margin * effects - prices.cost
    points = len(groups.ends) + 1
    codes = groups.codes
    cells = np.bincount(sample.folds * points + codes + 1, gains, sample.fold_count * points)
    by_fold = cells.reshape(-1, points).cumsum(axis=1)
    total = by_fold.sum(axis=0)
    allowed = np.arange(points) if effects_differ else np.array([0, points - 1])
    # Of shares that tie, the smallest wins.
    scale = float(np.abs(gains).sum()) + prices.cost
    best = int(allowed[snapped(total[allowed], scale).argmax()])
    for_fold = allowed[snapped((total - by_fold)[:, allowed], scale).argmax(axis=1)]
    if best:
        share = float(groups.ends[best - 1] / len(gains))
        profit = sample.mean(gains * (codes < for_fold[sample.folds]), level)
    else:
        share = 0.0
        profit = normal_interval(0.0, 0.0, level)
    return Targeting(
        cost=prices.cost,
        margin=prices.margin,
        share=share,
        threshold=float(np.array([np.inf, *groups.lowest[:-1], -np.inf])[best]),
        profit=profit,
        profit_of_everyone=sample.mean(gains, level),
        profits=total / len(gains),
    )
