"""What a ranking is worth, measured on rows that had no part in making their own scores."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from causal_dag.campaigns.uplift.curves import (
    Areas,
    GroupEffects,
    OrderedSample,
    calibration_slope,
    curve_table,
)
from causal_dag.campaigns.uplift.options import Prices
from causal_dag.campaigns.uplift.ranking import Ranking
from causal_dag.campaigns.uplift.sample import PotentialOutcomes, UpliftSample
from causal_dag.campaigns.uplift.segments import SEGMENTS, SegmentRule, segment_rule, share_bounds
from causal_dag.campaigns.uplift.targeting import Targeting, choose_share
from causal_dag.estimators.estimates import IntervalEstimate
from causal_dag.numerics.arrays import Floats, Integers
from causal_dag.numerics.intervals import critical_value

Columns = dict[str, Any]
_ROUNDING_ERROR = 1e-8  # In standard deviations of the outcome.


@dataclass(frozen=True, eq=False, kw_only=True)
class Evaluation:
    """Each part is worked out when it is first asked for."""

    sample: UpliftSample
    scores: Floats
    fit_outcomes: Callable[[], PotentialOutcomes]
    prices: Prices | None
    level: float
    is_weighted: bool
    is_cross_fitted: bool = False
    scores_are_effects: bool = True  # Of the user's own scores, only the order counts.

    @cached_property
    def average(self) -> IntervalEstimate:
        return self.sample.mean(self._effects, self.level)

    @cached_property
    def slope(self) -> IntervalEstimate:
        return calibration_slope(
            self.sample, self._effects, self._regressor, self.level, is_cross_fitted=self.is_cross_fitted
        )

    @cached_property
    def effects_differ(self) -> bool:
        """Tested at a fixed level, since the share to treat and its profit depend on it."""
        slope = self.slope
        # With no noise at all, rounding error has a slope too.
        is_sizeable = slope.value * self._regressor.std() > _ROUNDING_ERROR * self.sample.outcome.std()
        return bool(slope.value > critical_value() * slope.std_error and is_sizeable)

    @property
    def is_worse_than_chance(self) -> bool:
        return self.slope.value < -critical_value() * self.slope.std_error

    @cached_property
    def areas(self) -> Areas:
        return self._ranked.areas(self._ranking.ends)

    @cached_property
    def curve(self) -> Columns:
        curve = curve_table(
            self._ranked, self._ranking.percentiles, self.level, is_cross_fitted=self.is_cross_fitted
        )
        return curve if self.targeting is None else curve | {"profit": self.targeting.profits}

    @cached_property
    def deciles(self) -> Columns:
        ends = self._ranking.cut(10).ends
        groups = self._ranked.effects(ends)
        return {
            "decile": np.arange(len(ends)) + 1,
            "share": ends / ends[-1],
            "rows": groups.rows.astype(np.int64),
            "score": np.add.reduceat(self._ranking.scores, [0, *ends[:-1]]) / groups.rows,
            **self._effect_columns(groups),
        }

    @cached_property
    def targeting(self) -> Targeting | None:
        if self.prices is None:
            return None
        groups = self._ranking.percentiles
        return choose_share(
            self.sample, self._effects, groups, self.prices, self.level, effects_differ=self.effects_differ
        )

    @property
    def baseline(self) -> Floats | None:
        return self._outcomes.untreated if self.scores_are_effects else None

    @cached_property
    def segment_rule(self) -> SegmentRule | None:
        if not self.scores_are_effects:
            return None
        return segment_rule(self.sample, self.scores, self.average, effects_differ=self.effects_differ)

    @cached_property
    def segments(self) -> Columns | None:
        if self.segment_rule is None:
            return None
        codes = self.segment_rule(self.scores, self._outcomes.untreated).astype(np.uint8)
        rows = np.bincount(codes, minlength=len(SEGMENTS))
        groups = self._in_order(np.argsort(codes, kind="stable")).effects(rows.cumsum())
        return {
            "segment": np.array(SEGMENTS),
            "share": rows / len(codes),
            "rows": rows,
            **self._effect_columns(groups),
        }

    @cached_property
    def bounds(self) -> dict[str, tuple[float, float]] | None:
        if not self.sample.is_binary:
            return None
        return share_bounds(self.sample, self._outcomes, self.scores, effects_differ=self.effects_differ)

    @cached_property
    def _outcomes(self) -> PotentialOutcomes:
        return self.fit_outcomes()

    @cached_property
    def _effects(self) -> Floats:
        return self._outcomes.doubly_robust(self.sample).effect

    @cached_property
    def _ranking(self) -> Ranking:
        return Ranking(self.scores)

    @cached_property
    def _regressor(self) -> Floats:
        return self.scores if self.scores_are_effects else self._ranking.midranks

    @cached_property
    def _ranked(self) -> OrderedSample:
        return self._in_order(self._ranking.order)

    def _in_order(self, order: Integers) -> OrderedSample:
        return OrderedSample(self.sample, self._outcomes if self.is_weighted else None, order)

    def _effect_columns(self, groups: GroupEffects) -> Columns:
        margin = critical_value(self.level) * groups.std_error
        return {
            "treated": groups.treated,
            "untreated": groups.untreated,
            "effect": groups.effect,
            "std_error": groups.std_error,
            "low": groups.effect - margin,
            "high": groups.effect + margin,
        }
