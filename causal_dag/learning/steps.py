"""Sharp steps in a regression, such as "over 40" or "over 40 and lapsed", as indicator columns.

Curves round a step off, and boosted trees shrink it and place it only to the nearest bin. Where the treatment
and the outcome step at the same place, what both models miss there is confounding.

The search is forward selection, as in Friedman's (1991) MARS with steps for hinges. It starts from a line in
each feature. A candidate is a cut of one feature, among all rows or on one side of an earlier step. The one
whose sides differ most in their mean residual enters if, by least squares,

    fall in the residual sum of squares / residual variance > 2 log(rows * features),

which is about the most that noise gives among so many candidates (Foster and George 1994).
Features have shape (rows, columns).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from causal_dag.learning.basis import Block, with_intercept
from causal_dag.numerics.arrays import Floats, Integers, Mask
from causal_dag.numerics.rounding import snapped

# These are judgements, whose coverage benchmarks/uplift_error_rates.py measures.
_MOST_STEPS = 12
_MOST_CUTS_IN_A_STEP = 3
_FEWEST_ON_A_SIDE = 20
_ROUNDING = 1e-12  # Of a sum of squares.


class Cut(NamedTuple):
    column: int
    threshold: float
    is_above: bool = True


Region = tuple[Cut, ...]  # The rows that meet every cut.


@dataclass(frozen=True)
class Steps:
    """They are learnt from some rows, and can be applied to others."""

    regions: tuple[Region, ...] = ()

    def block(self, features: Floats) -> Block:
        indicators = [_inside(region, features) for region in self.regions]
        columns = np.array(indicators, float).reshape(len(indicators), len(features))
        return Block(columns.T, np.arange(len(indicators)))


def find_steps(features: Floats, target: Floats, given: Floats | None = None) -> Steps:
    """``given`` is one more column to allow for, which is never cut.

    Examples
    --------
    >>> age = np.arange(100.0)[:, None]
    >>> find_steps(age, 0.1 * age[:, 0] + (age[:, 0] > 40)).regions
    ((Cut(column=0, threshold=40.5, is_above=True),),)
    """
    rows = len(target)
    lines = with_intercept(features.T if given is None else np.vstack([features.T, given]))
    variances, directions = np.linalg.eigh(lines @ lines.T)
    is_real = variances > _ROUNDING * variances.max()
    orthonormal = (directions[:, is_real] / np.sqrt(variances[is_real])).T @ lines
    centred = target - target.mean()
    residuals = centred - orthonormal @ centred @ orthonormal
    least_variance = _ROUNDING * centred.var()
    orders = np.argsort(features.T, axis=1, kind="stable")
    searches = [_Search.of((), features, orders)]
    regions: list[Region] = []
    while len(regions) < _MOST_STEPS and residuals.var() > least_variance:
        # On a grid, rounding error cannot choose between two cuts that part the rows alike.
        standard = snapped(residuals / residuals.std(), 1.0)
        gain, region = max((search.best(standard) for search in searches), key=lambda found: found[0])
        step = _inside(region, features).astype(float)
        step -= orthonormal @ step @ orthonormal
        if gain == 0 or step @ step < _ROUNDING * rows:
            break
        step /= np.linalg.norm(step)
        coefficient = step @ residuals
        if coefficient**2 < 2 * np.log(features.size) * residuals.var():
            break
        regions.append(region)
        residuals -= coefficient * step
        orthonormal = np.vstack([orthonormal, step])
        if len(region) < _MOST_CUTS_IN_A_STEP:
            other_side = (*region[:-1], region[-1]._replace(is_above=not region[-1].is_above))
            searches += [_Search.of(side, features, orders) for side in (region, other_side)]
    return Steps(tuple(regions))


def _inside(region: Region, features: Floats) -> Mask:
    inside = np.ones(len(features), bool)
    for cut in region:
        inside &= (features[:, cut.column] > cut.threshold) == cut.is_above
    return inside


@dataclass(frozen=True)
class _Search:
    """Every cut within one region."""

    region: Region
    features: Floats
    orders: Integers  # (columns, rows inside): those rows, in the order of each feature.
    can_cut: Mask  # (columns, rows inside - 1): whether a cut may follow each.

    @classmethod
    def of(cls, region: Region, features: Floats, orders: Integers) -> "_Search":
        orders = orders[_inside(region, features)[orders]].reshape(len(orders), -1)
        can_cut = np.diff(np.take_along_axis(features.T, orders, axis=1), axis=1) > 0
        can_cut[:, : _FEWEST_ON_A_SIDE - 1] = False
        can_cut[:, 1 - _FEWEST_ON_A_SIDE :] = False
        return cls(region, features, orders, can_cut)

    def best(self, residuals: Floats) -> tuple[float, Region]:
        """The largest sum of squares between the sides of a cut, and the region above that cut."""
        rows = self.orders.shape[1]
        sums = residuals[self.orders].cumsum(axis=1)
        below = np.arange(1, rows)
        gains = (sums[:, :-1] - sums[0, -1] * below / rows) ** 2 * (rows / (below * (rows - below)))
        gains *= self.can_cut
        column, position = np.unravel_index(gains.argmax(), gains.shape)
        threshold = self.features[self.orders[column, position : position + 2], column].mean()
        return float(gains[column, position]), (*self.region, Cut(int(column), float(threshold)))
