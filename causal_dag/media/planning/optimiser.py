"""The best amounts for levers whose values add up, whatever the shape of each one's curve.

    maximise  sum of value[j](spend[j]) - price * sum of spend[j]

Each curve is piecewise linear. The total may be fixed, and each group of levers has limits of its own. Where
the curves are concave, it is best to buy their segments from the steepest down (Federgruen and Groenevelt
1986). An S-shaped curve is replaced by its concave envelope, which bounds its value from above. If the answer
then rests on the envelope and not on the curve, that lever's range is split there, and both halves are
solved: branch and bound, as in Udell and Boyd (2013).
"""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import isotonic_regression

from causal_dag.numerics.arrays import Floats, Integers

_TOLERANCE = 1e-6  # The value that may be missed, as a share of all that the levers can change.
_MOST_SEGMENTS = 2_000_000  # In all branches together. Only a plan with very many levers is cut short.
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Curve:
    """A lever's value at rising amounts, from its least to its most."""

    spend: Floats
    value: Floats

    def __call__(self, spend: float) -> float:
        return float(np.interp(spend, self.spend, self.value))

    def within(self, least: float, most: float) -> "Curve":
        spend = np.unique(self.spend.clip(least, most))
        return Curve(spend, np.interp(spend, self.spend, self.value))

    def envelope(self) -> "Curve":
        """The least concave curve above it, whose slopes are the isotonic regression of its own."""
        if len(self.spend) < 3:
            return self
        widths = np.diff(self.spend)
        slopes = isotonic_regression(np.diff(self.value) / widths, weights=widths, increasing=False).x
        return Curve(self.spend, self.value[0] + np.cumulative_sum(slopes * widths, include_initial=True))


@dataclass(frozen=True, eq=False)
class Groups:
    """Each lever's group, and the least and the most that each group may spend in all."""

    of_lever: Integers
    least: Floats
    most: Floats


@dataclass(order=True)
class _Branch:
    loss_bound: float  # No plan in the branch has a lower loss, which is the value with its sign changed.
    spend: Floats = field(compare=False)
    envelopes: list[Curve] = field(compare=False)


def best_spend(
    curves: Sequence[Curve],
    groups: Groups,
    total: float | None = None,
    price: float = 0.0,
    *,
    quickly: bool = False,
) -> Floats | None:
    """None if the limits allow no plan. With no ``total``, money is spent while it returns its ``price``.

    ``quickly`` stops at the envelopes' answer, which may leave a lever short of its S-curve's best.
    """
    tolerance = _TOLERANCE * sum(np.ptp(each.value) for each in curves)
    root = _relaxed([each.envelope() for each in curves], groups, total, price)
    if root is None:
        return None
    if quickly:
        return root.spend
    branches = [root]
    best = root.spend
    least_loss = np.inf
    for _ in range(max(_MOST_SEGMENTS // sum(len(each.spend) for each in curves), 1)):
        if not branches or branches[0].loss_bound >= least_loss - tolerance:
            break
        branch = heapq.heappop(branches)
        gaps = [
            above(at) - curve(at)
            for above, curve, at in zip(branch.envelopes, curves, branch.spend, strict=True)
        ]
        if (loss := branch.loss_bound + sum(gaps)) < least_loss:
            least_loss = loss
            best = branch.spend
        if sum(gaps) <= tolerance:
            continue
        lever = int(np.argmax(gaps))
        least, most = branch.envelopes[lever].spend[[0, -1]]
        for ends in ((least, branch.spend[lever]), (branch.spend[lever], most)):
            envelopes = branch.envelopes.copy()
            envelopes[lever] = curves[lever].within(*ends).envelope()
            if (half := _relaxed(envelopes, groups, total, price)) is not None:
                heapq.heappush(branches, half)
    return best


def _relaxed(envelopes: list[Curve], groups: Groups, total: float | None, price: float) -> _Branch | None:
    """The best plan on concave curves, or None if the limits allow none."""
    floors = np.array([each.spend[0] for each in envelopes])
    lever = np.repeat(np.arange(len(envelopes)), [len(each.spend) for each in envelopes])
    is_segment = np.diff(lever) == 0
    widths = np.diff(np.concatenate([each.spend for each in envelopes]))[is_segment]
    slopes = np.diff(np.concatenate([each.value for each in envelopes]))[is_segment] / widths
    order = np.argsort(-slopes, kind="stable")
    lever = lever[1:][is_segment][order]
    widths = widths[order]
    slopes = slopes[order]
    rounding = _ROUNDING * (floors.sum() + widths.sum())

    forced = np.zeros_like(widths)
    allowed = np.zeros_like(widths)
    group_of_segment = groups.of_lever[lever]
    for group, floor in enumerate(np.bincount(groups.of_lever, floors)):
        own = group_of_segment == group
        if (
            floor > groups.most[group] + rounding
            or floor + widths[own].sum() < groups.least[group] - rounding
        ):
            return None
        forced[own] = _first(widths[own], groups.least[group] - floor)
        allowed[own] = _first(widths[own], groups.most[group] - floor)
    free = allowed - forced
    if total is None:
        bought = forced + free * (slopes > price)
    else:
        left = total - floors.sum() - forced.sum()
        if not -rounding <= left <= free.sum() + rounding:
            return None
        bought = forced + _first(free, left)
    spend = floors + np.bincount(lever, bought, len(envelopes))
    value = sum(each.value[0] for each in envelopes) + slopes @ bought
    return _Branch(price * spend.sum() - value, spend, envelopes)


def _first(widths: Floats, amount: float) -> Floats:
    """How much of each segment an amount buys, in their order."""
    return np.asarray(np.clip(amount - (widths.cumsum() - widths), 0, widths))
