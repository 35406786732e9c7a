"""The first sentence of a study's page: a verdict on each estimator, no stronger than its evidence."""

import math
from collections.abc import Sequence

from causal_dag.core.words import listing
from causal_dag.studies.scores import Score

_LOW_COVERAGE = 0.92
_LEAST_COVERAGE_ON_TARGET = 0.9
_MOST_FAILURES = 0.05
_HARMLESS_BIAS = 0.5  # In SDs. It takes a 95% interval's coverage to 92%.
_SDS_IN_MIDDLE_90 = 3.29
# For one estimator and for several, worst first. In a sweep, an estimator gets its worst.
_VERDICTS = {
    "lost": ("fails{}", "fail{}"),
    "biased": ("is biased{}", "are biased{}"),
    "narrow": ("has intervals that miss too often{}", "have intervals that miss too often{}"),
    "failing": ("often fails{}", "often fail{}"),
    "unsure": ("cannot be judged from these replications{}",) * 2,
    "doubted": ("shows no bias, though the graph allows one", "show no bias, though the graph allows one"),
    "sound": ("is on target", "are on target"),
}


def lesson(scores: Sequence[Score]) -> str:
    """Its reader may not know that the data, and so the truth, are made up."""
    found: dict[str, set[str]] = {}
    for each in scores:
        found.setdefault(each.entrant.name, set()).add(_verdict(each))
    worst = {name: min(verdicts, key=list(_VERDICTS).index) for name, verdicts in found.items()}
    somewhere = " in some setting" * (len(scores) > len(found))
    clauses = []
    for verdict, (one, many) in reversed(_VERDICTS.items()):
        if names := [f"‘{name}’" for name in worst if worst[name] == verdict]:
            noun, words = ("estimator", one) if len(names) == 1 else ("estimators", many)
            clauses.append(f"the {noun} {listing(names, most=4)} {words.format(somewhere)}")
    return f"On simulated data at n = {scores[0].sizes[-1]:,}, {listing(clauses)}."


def under_covers(score: Score) -> bool:
    return score.rows[-1]["coverage"] + 3 * score.rows[-1]["coverage_mcse"] < _LOW_COVERAGE


def _verdict(score: Score) -> str:
    last = score.rows[-1]
    holds = {
        "lost": math.isnan(last["mean"]),
        "biased": score.shows_bias,
        "narrow": under_covers(score) and _is_centred(last),
        "failing": last["failures"] > _MOST_FAILURES * last["replications"],
        "unsure": not _is_centred(last) or last["coverage"] < _LEAST_COVERAGE_ON_TARGET,
        "doubted": score.entrant.valid is False,
    }
    return next((verdict for verdict, is_so in holds.items() if is_so), "sound")


def _is_centred(row: dict[str, float]) -> bool:
    """Whether a harmful bias is ruled out, which takes more than that none shows."""
    # A few wild estimates inflate the SD, until any bias looks small beside it.
    spread = min(row["sd"], (row["quantile_95"] - row["quantile_05"]) / _SDS_IN_MIDDLE_90)
    largest = abs(row["bias"]) + 2 * math.hypot(row["bias_mcse"], row["truth_mcse"])
    return largest <= _HARMLESS_BIAS * spread + 1e-8 * abs(row["truth"])
