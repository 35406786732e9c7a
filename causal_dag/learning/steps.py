"""Sharp steps in a regression, such as "over 40", "over 40 and lapsed" or "score over 3", as indicators.

Curves round a step off, and boosted trees shrink it and place it only to the nearest bin. Where the treatment
and the outcome step at the same place, what both models miss there is confounding.

The search is forward selection, as in Friedman's (1991) MARS with steps for hinges. It starts from a line in
each feature. A candidate is a cut, among all rows or on one side of an earlier step. The cut of one feature
whose sides differ most in their mean residual is a candidate. So are cuts of weighted sums of features, which
`planes.tilted` finds from that cut and from the fitted lines. The best enters if, by least squares,

    fall in the residual sum of squares / residual variance > 2 log(rows * features) + (k - 1) log(rows),

for a new sum of k features. The first term is about the most that noise gives among so many candidates
(Foster and George 1994), and the second is Schwarz's. Features have shape (rows, columns).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from causal_dag.learning.basis import Block, scaled_with_intercept
from causal_dag.learning.planes import tilted
from causal_dag.numerics.arrays import Floats, Integers, Mask
from causal_dag.numerics.rounding import snapped, stable_order

# These are judgements, whose coverage benchmarks/uplift_error_rates.py measures.
_MOST_STEPS = 12
_MOST_CUTS_IN_A_STEP = 3
_FEWEST_ON_A_SIDE = 20
_ROUNDING = 1e-12  # Of a sum of squares.

Score = tuple[tuple[int, float], ...]  # A weighted sum of features: each one's column and weight.


class Cut(NamedTuple):
    score: Score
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


def find_steps(
    features: Floats, target: Floats, given: Floats | None = None, *, hint: Floats | None = None
) -> Steps:
    """``given`` is one more column to allow for, which is never cut. ``hint`` may step where the target does.

    Examples
    --------
    >>> age = np.arange(100.0)[:, None]
    >>> find_steps(age, 0.1 * age[:, 0] + (age[:, 0] > 40)).regions
    ((Cut(score=((0, 1.0),), threshold=40.5, is_above=True),),)
    """
    rows = len(target)
    sums = _Sums(features, [target] if hint is None else [target, hint])
    lines = sums.basis if given is None else np.vstack([sums.basis, given])
    variances, directions = np.linalg.eigh(lines @ lines.T)
    is_real = variances > _ROUNDING * variances.max()
    orthonormal = (directions[:, is_real] / np.sqrt(variances[is_real])).T @ lines
    centred = target - target.mean()
    residuals = centred - orthonormal @ centred @ orthonormal
    least_variance = _ROUNDING * centred.var()
    bar = 2 * np.log(features.size)
    scores: list[Score] = [((column, 1.0),) for column in range(features.shape[1])]
    searches = [_Search.of(scores, features)]
    regions: list[Region] = []
    while len(regions) < _MOST_STEPS and residuals.var() > least_variance:
        # On a grid, rounding error cannot choose between two cuts that part the rows alike.
        standard = snapped(residuals / residuals.std(), 1.0)
        gain, region = max((search.best(standard) for search in searches), key=lambda found: found[0])
        if gain == 0:
            break
        step = _new_part(region, features, orthonormal)
        gain = float(step @ standard) ** 2
        for other in sums.candidates(region, standard, orthonormal, bar / 2):
            other_step = _new_part(other, features, orthonormal)
            other_gain = float(other_step @ standard) ** 2 - (len(other[-1].score) - 1) * np.log(rows)
            if other_gain > gain * (1 + _ROUNDING):
                gain = other_gain
                region = other
                step = other_step
        if gain < bar:
            break
        regions.append(region)
        residuals -= (step @ residuals) * step
        orthonormal = np.vstack([orthonormal, step])
        if region[-1].score not in scores:
            scores.append(region[-1].score)
            whole = _Search.of(scores, features)
            searches = [whole.within(search.region, features) for search in searches]
        if len(region) < _MOST_CUTS_IN_A_STEP:
            other_side = (*region[:-1], region[-1]._replace(is_above=not region[-1].is_above))
            searches += [searches[0].within(side, features) for side in (region, other_side)]
    return Steps(tuple(regions))


def _values(score: Score, features: Floats) -> Floats:
    """Column by column, since a matrix product may round equal rows differently."""
    return sum((weight * features[:, column] for column, weight in score), np.zeros(len(features)))


def _inside(region: Region, features: Floats) -> Mask:
    inside = np.ones(len(features), bool)
    for cut in region:
        inside &= (_values(cut.score, features) > cut.threshold) == cut.is_above
    return inside


def _new_part(region: Region, features: Floats, orthonormal: Floats) -> Floats:
    """The region's indicator less what is already fitted, with length 1, or else zeros."""
    step = _inside(region, features).astype(float)
    step -= orthonormal @ step @ orthonormal
    return step / np.linalg.norm(step) if step @ step >= _ROUNDING * len(step) else np.zeros(len(step))


@dataclass(frozen=True)
class _Search:
    """Every cut of some scores, within one region."""

    region: Region
    scores: tuple[Score, ...]
    values: Floats  # (scores, all rows)
    orders: Integers  # (scores, rows inside): those rows, in the order of each score.
    can_cut: Mask  # (scores, rows inside - 1): whether a cut may follow each.

    @classmethod
    def of(cls, scores: Sequence[Score], features: Floats, region: Region = ()) -> "_Search":
        values = np.array([_values(score, features) for score in scores])
        return cls((), tuple(scores), values, stable_order(values), np.zeros(0, bool)).within(
            region, features
        )

    def within(self, region: Region, features: Floats) -> "_Search":
        """For a region inside its own."""
        orders = self.orders[_inside(region, features)[self.orders]].reshape(len(self.orders), -1)
        can_cut = np.diff(np.take_along_axis(self.values, orders, axis=1), axis=1) > 0
        can_cut[:, : _FEWEST_ON_A_SIDE - 1] = False
        can_cut[:, 1 - _FEWEST_ON_A_SIDE :] = False
        return _Search(region, self.scores, self.values, orders, can_cut)

    def best(self, residuals: Floats) -> tuple[float, Region]:
        """The largest sum of squares between the sides of a cut, and the region above that cut."""
        rows = self.orders.shape[1]
        sums = residuals[self.orders].cumsum(axis=1)
        below = np.arange(1, rows)
        gains = (sums[:, :-1] - sums[0, -1] * below / rows) ** 2 * (rows / (below * (rows - below)))
        gains *= self.can_cut
        which, position = np.unravel_index(gains.argmax(), gains.shape)
        threshold = self.values[which, self.orders[which, position : position + 2]].mean()
        return float(gains[which, position]), (*self.region, Cut(self.scores[which], float(threshold)))


class _Sums:
    """The search for cuts of weighted sums. A step shows in the line fitted to it, so those are starts."""

    def __init__(self, features: Floats, targets: Sequence[Floats]) -> None:
        self._features = features
        self.basis, scaler = scaled_with_intercept(features.T)
        self._centre = scaler.centre[:, 0]
        self._scale = scaler.scale[:, 0]
        planes = np.linalg.lstsq(self.basis @ self.basis.T, self.basis @ np.transpose(targets), _ROUNDING)[0]
        scores = [self._score(snapped(plane)) for plane in planes.T]
        self._starts = [_Search.of([score], features) for score in scores if len(score) > 1]

    def candidates(
        self, best: Region, residuals: Floats, fitted: Floats, least_gain: float
    ) -> Iterator[Region]:
        """Regions whose last cut is tilted from that of the ``best`` so far, or from a fitted line's."""
        if not self._starts:
            return
        for region in (best, *(start.best(residuals)[1] for start in self._starts)):
            among = _inside(region[:-1], self._features)
            plane = tilted(self.basis, self._plane(region[-1]), among, residuals, fitted, least_gain)
            if plane is not None:
                gain, found = _Search.of([self._score(plane)], self._features, region[:-1]).best(residuals)
                if gain > 0:
                    yield found

    def _score(self, plane: Floats) -> Score:
        weights = plane[1:] * self._scale
        return tuple((int(column), float(weights[column])) for column in np.flatnonzero(weights))

    def _plane(self, cut: Cut) -> Floats:
        plane = np.zeros(len(self.basis))
        plane[0] = -cut.threshold
        for column, weight in cut.score:
            plane[0] += weight * self._centre[column]
            plane[1 + column] = weight / self._scale[column]
        return plane
