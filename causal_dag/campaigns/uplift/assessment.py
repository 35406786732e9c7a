"""What a ranking is worth, measured on rows that had no part in making their own scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from causal_dag.campaigns.uplift.curves import Comparison, Gaps, Ranking, curve_table, heterogeneity
from causal_dag.campaigns.uplift.preparing import Prepared
from causal_dag.campaigns.uplift.sample import CRITICAL, Measure, Outcomes
from causal_dag.campaigns.uplift.segments import SEGMENTS, SegmentRule, segment_rule, share_bounds
from causal_dag.campaigns.uplift.targeting import Targeting, choose_share
from causal_dag.numerics.arrays import Floats

Columns = dict[str, Any]


@dataclass(frozen=True)
class Assessment:
    average: Measure
    slope: Measure
    effects_differ: bool
    areas: dict[str, float]
    curve: Columns
    deciles: Columns
    targeting: Targeting | None
    rule: SegmentRule | None  # None, like `segments`, for scores that need not be effects.
    segments: Columns | None
    bounds: dict[str, tuple[float, float]] | None


def assess(
    prepared: Prepared,
    scores: Floats,
    outcomes: Outcomes,
    baseline: Floats | None,
    prices: tuple[float, float] | None,
    *,
    is_cross_fitted: bool,
) -> Assessment:
    """Scores that come with no ``baseline`` are the user's own, and only their order counts."""
    sample, ranking = prepared.sample, Ranking(scores)
    effects = outcomes.corrected(sample).effect
    comparison = Comparison(sample, outcomes if prepared.is_weighted else None)
    average = sample.mean(effects)
    along = ranking.heights if baseline is None else scores
    slope = heterogeneity(sample, effects, along, is_cross_fitted=is_cross_fitted)
    # With no noise at all, rounding error has a slope too.
    differ = bool(slope.interval[0] > 0 and slope.value * along.std() > 1e-8 * sample.outcome.std())
    curve = curve_table(comparison, ranking.percentiles, is_cross_fitted=is_cross_fitted)
    targeting = None
    if prices is not None:
        targeting = choose_share(sample, effects, ranking.percentiles, *prices, effects_differ=differ)
        curve["profit"] = targeting.profits

    tenths = ranking.cut(10)
    gaps = comparison.gaps(tenths.codes, len(tenths.ends))
    deciles = {
        "decile": np.arange(len(tenths.ends)) + 1,
        "share": tenths.ends / len(scores),
        "rows": gaps.rows.astype(np.int64),
        "score": np.bincount(tenths.codes, scores) / gaps.rows,
        **_effect_columns(gaps),
    }
    rule = segments = None
    if baseline is not None:
        rule = segment_rule(sample, scores, average, effects_differ=differ)
        gaps = comparison.gaps(rule(scores, baseline), len(SEGMENTS))
        sizes = {"share": gaps.rows / len(scores), "rows": gaps.rows.astype(np.int64)}
        segments = {"segment": np.array(SEGMENTS), **sizes, **_effect_columns(gaps)}
    bounds = share_bounds(sample, outcomes, scores, effects_differ=differ) if sample.is_binary else None
    areas = comparison.areas(ranking)
    return Assessment(average, slope, differ, areas, curve, deciles, targeting, rule, segments, bounds)


def _effect_columns(gaps: Gaps) -> Columns:
    effect, margin = gaps.effect, CRITICAL * gaps.std_error
    means = {"treated": gaps.treated, "untreated": gaps.untreated}
    return means | {
        "effect": effect,
        "std_error": gaps.std_error,
        "low": effect - margin,
        "high": effect + margin,
    }
