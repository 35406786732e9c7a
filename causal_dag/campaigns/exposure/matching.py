"""Each exposed person's 10 nearest unexposed people, and the control that each fold draws from them.

One distance is the gap in the log odds of exposure. The other is the squared Mahalanobis distance in k
features, plus k / 2 times the Jaccard distance between segments, within strata of the propensity (after
Rosenbaum and Rubin 1985).
"""

from dataclasses import dataclass

import numpy as np

from causal_dag.campaigns.exposure.features import largest_segments
from causal_dag.campaigns.exposure.logs import Sparse, row_order
from causal_dag.campaigns.exposure.working_models import FOLDS
from causal_dag.numerics.arrays import Floats, Integers, Mask
from causal_dag.numerics.neighbours.cells import Matches
from causal_dag.numerics.neighbours.search import Rules, nearest
from causal_dag.numerics.neighbours.spaces import Line, Points, Sets, whitened

_FEWEST_BLOCKS = 5  # Five strata remove about nine tenths of a covariate's bias (Cochran 1968).
# The rest are judgements. benchmarks/exposure.py checks their cost, and exposure_coverage.py the intervals.
_NEAREST = 10
_LARGEST_BLOCK = 3_000
_FEWEST_CONTROLS = 5 * _NEAREST
_MOST_SEGMENTS = 500
# Among people who look just the same, a little noise spreads the draws over all of them.
_JITTER = 0.01


@dataclass(frozen=True)
class Draws:
    """Positions in the cohort."""

    exposed: Integers
    controls: Integers  # (folds, exposed)

    def weights(self, controls: Mask) -> Floats:
        """Each control's share of the draws, with shape (folds, controls)."""
        counts = np.array([np.bincount(fold, minlength=len(controls)) for fold in self.controls])
        return counts[:, controls] / max(len(self.exposed), 1)


@dataclass(frozen=True)
class Matcher:
    log_odds: Floats  # Of exposure.
    group: Mask
    controls: Mask
    rng: np.random.Generator

    def by_distance(self, numbers: Floats, segments: Sparse, neighbours: Sparse) -> Draws:
        """By Mahalanobis plus Jaccard distance. A neighbour may have heard of the ad, and is never taken."""
        coordinates = np.vstack([whitened(numbers.T), self._jitter()])
        sets = []
        if segments.shape[1]:
            members = segments[:, largest_segments(segments, _MOST_SEGMENTS)].astype(bool).toarray().T
            # Sharing no segment counts as a quarter of the squared distance between two people at random.
            sets.append(Sets(members, len(coordinates) / 2))
        blocks = self._blocks()
        one, other = neighbours.nonzero()
        could_match = self.group[one] & self.controls[other] & (blocks[one] == blocks[other])
        rules = Rules(blocks, np.column_stack([one, other])[could_match].astype(np.int64))
        return self._draw(nearest(Points(coordinates, sets), self.group, self.controls, _NEAREST, rules))

    def by_propensity(self) -> Draws:
        line = Line(self.log_odds + _JITTER * self._jitter())
        return self._draw(nearest(line, self.group, self.controls, _NEAREST))

    def _jitter(self) -> Floats:
        return self.rng.normal(0, _JITTER, len(self.log_odds))

    def _draw(self, found: Matches) -> Draws:
        """Each fold takes another of a person's matches, in a random order."""
        person, match, _, _ = found.pairs()
        order = row_order(person, match)
        order = order[row_order(person[order], self.rng.permutation(len(order)))]
        exposed, first, counts = np.unique(person[order], return_index=True, return_counts=True)
        return Draws(exposed, match[order][first + np.arange(FOLDS)[:, None] % counts])

    def _blocks(self) -> Integers:
        """Strata of the propensity. Searching within them bounds the work for each person, and the bias."""
        people = np.flatnonzero(self.group | self.controls)
        people = people[np.argsort(self.log_odds[people], kind="stable")]
        size = min(_LARGEST_BLOCK, len(people) // _FEWEST_BLOCKS)
        places = np.flatnonzero(self.controls[people])
        blocks = np.zeros(len(self.log_odds), np.int64)
        stop = len(people)
        while stop:  # From the top, where controls are scarce and a band may have to reach further down.
            below = int(np.searchsorted(places, stop))
            start = min(stop - size, int(places[max(below - _FEWEST_CONTROLS, 0)]))
            if np.searchsorted(places, start) < _FEWEST_CONTROLS:
                start = 0
            blocks[people[start:stop]] = stop
            stop = start
        return blocks
