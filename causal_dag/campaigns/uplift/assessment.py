"""What a ranking is worth, measured on rows that had no part in making their own scores."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from causal_dag.campaigns.uplift.curves import Gaps, Ranking, RankingComparison, curve_table, heterogeneity
from causal_dag.campaigns.uplift.sample import CRITICAL, Measure, Outcomes, Sample
from causal_dag.campaigns.uplift.segments import SEGMENTS, SegmentRule, segment_rule, share_bounds
from causal_dag.campaigns.uplift.targeting import Targeting, choose_share
from causal_dag.numerics.arrays import Floats, Integers

Columns = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Assessment:
    """Each part is worked out when it is first asked for."""

    sample: Sample
    scores: Floats
    fit_outcomes: Callable[[], Outcomes]
    prices: tuple[float, float] | None
    is_weighted: bool
    is_cross_fitted: bool
    are_effects: bool  # Of the user's own scores, only the order counts.

    @cached_property
    def average(self) -> Measure:
        return self.sample.mean(self._effects)

    @cached_property
    def slope(self) -> Measure:
        return heterogeneity(self.sample, self._effects, self._along, is_cross_fitted=self.is_cross_fitted)

    @cached_property
    def effects_differ(self) -> bool:
        # With no noise at all, rounding error has a slope too.
        is_sizeable = self.slope.value * self._along.std() > 1e-8 * self.sample.outcome.std()
        return bool(self.slope.interval[0] > 0 and is_sizeable)

    @cached_property
    def areas(self) -> dict[str, float]:
        return self._ranked.areas(self._ranking.ends)

    @cached_property
    def curve(self) -> Columns:
        curve = curve_table(self._ranked, self._ranking.percentiles, is_cross_fitted=self.is_cross_fitted)
        return curve if self.targeting is None else curve | {"profit": self.targeting.profits}

    @cached_property
    def deciles(self) -> Columns:
        ends = self._ranking.cut(10).ends
        gaps = self._ranked.gaps(ends)
        return {
            "decile": np.arange(len(ends)) + 1,
            "share": ends / ends[-1],
            "rows": gaps.rows.astype(np.int64),
            "score": np.add.reduceat(self._ranking.scores, [0, *ends[:-1]]) / gaps.rows,
            **_effect_columns(gaps),
        }

    @cached_property
    def targeting(self) -> Targeting | None:
        if self.prices is None:
            return None
        slices = self._ranking.percentiles
        differ = self.effects_differ
        return choose_share(self.sample, self._effects, slices, *self.prices, effects_differ=differ)

    @property
    def baseline(self) -> Floats | None:
        return self._outcomes.untreated if self.are_effects else None

    @cached_property
    def rule(self) -> SegmentRule | None:
        if not self.are_effects:
            return None
        return segment_rule(self.sample, self.scores, self.average, effects_differ=self.effects_differ)

    @cached_property
    def segments(self) -> Columns | None:
        if self.rule is None:
            return None
        codes = self.rule(self.scores, self._outcomes.untreated).astype(np.uint8)
        rows = np.bincount(codes, minlength=len(SEGMENTS))
        gaps = self._compare(np.argsort(codes, kind="stable")).gaps(rows.cumsum())
        return {
            "segment": np.array(SEGMENTS),
            "share": rows / len(codes),
            "rows": rows,
            **_effect_columns(gaps),
        }

    @cached_property
    def bounds(self) -> dict[str, tuple[float, float]] | None:
        if not self.sample.is_binary:
            return None
        return share_bounds(self.sample, self._outcomes, self.scores, effects_differ=self.effects_differ)

    @cached_property
    def _outcomes(self) -> Outcomes:
        return self.fit_outcomes()

    @cached_property
    def _effects(self) -> Floats:
        return self._outcomes.corrected(self.sample).effect

    @cached_property
    def _ranking(self) -> Ranking:
        return Ranking(self.scores)

    @cached_property
    def _along(self) -> Floats:
        return self.scores if self.are_effects else self._ranking.heights

    @cached_property
    def _ranked(self) -> RankingComparison:
        return self._compare(self._ranking.order)

    def _compare(self, order: Integers) -> RankingComparison:
        return RankingComparison(self.sample, self._outcomes if self.is_weighted else None, order)


def _effect_columns(gaps: Gaps) -> Columns:
    effect = gaps.effect
    margin = CRITICAL * gaps.std_error
    means = {"treated": gaps.treated, "untreated": gaps.untreated}
    return means | {
        "effect": effect,
        "std_error": gaps.std_error,
        "low": effect - margin,
        "high": effect + margin,
    }
