"""Each estimator's truth, measures and verdict, in each cell of the sweep."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache, partial

import numpy as np

from causal_dag.numerics.intervals import equivalent_coverage
from causal_dag.simulation.exact import LinearModel
from causal_dag.simulation.linear_form import NotLinearError
from causal_dag.simulation.model import Model
from causal_dag.simulation.streams import Array, Streams
from causal_dag.simulation.true_roas import true_roas
from causal_dag.simulation.truth import Truth, true_effects
from causal_dag.studies.estimators import DRAWN, MethodEstimator, StudyEstimator
from causal_dag.studies.measures import measure
from causal_dag.studies.scoring import stated_value
from causal_dag.studies.setup import Cell, Setup

Truths = list[list[list[Truth]]]  # By cell, estimator and size.

# These thresholds are judgements. A bias counts when it is this many Monte Carlo errors from zero, which
# chance gives once in 2,000 studies...
_BIAS_Z = 3.5
# ...and, unless the graph predicts it, this many SDs. Less is the small-sample bias of many sound methods.
_MATERIAL_BIAS = 0.25
_HARMLESS_BIAS = 0.5  # In SDs. It takes a 95% interval's coverage to 92%.
_LOW_COVERAGE = 0.92  # Of 95% intervals: what the largest harmless bias leaves.
_LEAST_COVERAGE = 0.9  # Of 95% intervals: twice the misses that they promise.
_MOST_FAILURES = 0.05  # As many as a 95% interval may miss.
_SDS_IN_MIDDLE_90 = 3.29  # Of a normal distribution.
_ROUNDING = 1e-8  # As a share of the truth.


class Verdict(IntEnum):
    """What a study shows of an estimator at its largest size, from best to worst."""

    ON_TARGET = 0
    NO_BIAS_SEEN = 1  # Though the graph allows one.
    INCONCLUSIVE = 2
    OFTEN_FAILS = 3
    UNDER_COVERS = 4
    BIASED = 5
    ALWAYS_FAILS = 6


@dataclass(frozen=True)
class Performance:
    """One estimator in one cell, at every size."""

    cell: Cell
    estimator: StudyEstimator
    sizes: tuple[int, ...]
    figures: Array  # Shape (sizes, 4, replications). Recentred, where each table has its own truth.
    rows: tuple[dict[str, float], ...]  # The measures, by size.

    def __getitem__(self, name: str) -> Array:
        """One measure, by size."""
        return np.array([row[name] for row in self.rows])

    @property
    def level(self) -> float:
        return self.estimator.options.level

    @property
    def least_coverage(self) -> float:
        """The coverage below which intervals are not to be relied on."""
        return equivalent_coverage(_LEAST_COVERAGE, self.level)

    @property
    def always_fails(self) -> bool:
        return math.isnan(self.rows[-1]["mean"])

    @property
    def shows_bias(self) -> bool:
        """Whether the estimates are still off the truth at the largest size."""
        last = self.rows[-1]
        bias = abs(last["bias"]) - _ROUNDING * abs(last["truth"])
        # Few replications give an unsure Monte Carlo error, so the quantile is Student's t (Wallace 1959).
        df = max(last["replications"] - last["failures"] - 1, 1)
        quantile = np.sqrt(df * np.expm1((_BIAS_Z * (8 * df + 3) / (8 * df + 1)) ** 2 / df))
        is_significant = bias > np.hypot(quantile * last["bias_mcse"], _BIAS_Z * last["truth_mcse"])
        is_material = self.estimator.valid is False or bias > _MATERIAL_BIAS * last["sd"]
        return bool(is_significant and is_material)

    @property
    def under_covers(self) -> bool:
        last = self.rows[-1]
        return last["coverage"] + 3 * last["coverage_mcse"] < equivalent_coverage(_LOW_COVERAGE, self.level)

    @property
    def verdict(self) -> Verdict:
        """The worst that the evidence supports."""
        last = self.rows[-1]
        holds = {
            Verdict.ALWAYS_FAILS: self.always_fails,
            Verdict.BIASED: self.shows_bias,
            Verdict.UNDER_COVERS: self.under_covers and self._is_centred,
            Verdict.OFTEN_FAILS: last["failures"] > _MOST_FAILURES * last["replications"],
            Verdict.INCONCLUSIVE: not self._is_centred or last["coverage"] < self.least_coverage,
            Verdict.NO_BIAS_SEEN: self.estimator.valid is False,
        }
        return max((verdict for verdict in holds if holds[verdict]), default=Verdict.ON_TARGET)

    @property
    def badness(self) -> tuple[int, float]:
        """Orders estimators from best to worst: by verdict, and then by the measure that it rests on."""
        last = self.rows[-1]
        verdict = self.verdict
        if verdict < Verdict.OFTEN_FAILS:  # Nothing is shown to be wrong.
            return 0, last["rmse"]
        measures = {
            Verdict.BIASED: abs(last["bias"]),
            Verdict.UNDER_COVERS: -last["coverage"],
        }
        return verdict, measures.get(verdict, last["failures"])

    @property
    def _is_centred(self) -> bool:
        """Whether a harmful bias is ruled out, which takes more than that none shows."""
        last = self.rows[-1]
        # A few wild estimates inflate the SD, until any bias looks small beside it.
        robust_sd = min(last["sd"], (last["quantile_95"] - last["quantile_05"]) / _SDS_IN_MIDDLE_90)
        largest = abs(last["bias"]) + 2 * math.hypot(last["bias_mcse"], last["truth_mcse"])
        return largest <= _HARMLESS_BIAS * robust_sd + _ROUNDING * abs(last["truth"])


def aim_alike(first: Performance, second: Performance) -> bool:
    """Whether two estimators share a truth. A local effect that is the average effect counts as that."""
    if first.estimator.scored_against == second.estimator.scored_against:
        return True
    targets = {
        target
        and replace(
            target, estimand=target.estimand.replace("late", "ate"), instruments=(), controls=(), sequence=()
        )
        for target in (first.estimator.target, second.estimator.target)
    }
    is_plain = all(
        each.estimator.scoring.truth is None and not each.estimator.roas for each in (first, second)
    )
    return is_plain and len(targets) == 1 and first.rows[-1]["truth"] == second.rows[-1]["truth"]


def find_truths(setup: Setup) -> Truths:
    found = []
    tables = Streams(setup.seed, range(setup.replications))
    for cell in setup.cells:
        effect_of = cache(partial(true_effects, cell.model, sizes=setup.sizes))
        roas_of = cache(partial(true_roas, cell.model, sizes=setup.sizes, tables=tables))
        truths = []
        for each in cell.estimators:
            if each.scoring.truth is not None:
                value = stated_value(each.scoring.truth, cell.model, each.name)
                truths.append([Truth(value, 0.0)] * len(setup.sizes))
            elif isinstance(each, MethodEstimator) and each.roas:
                truths.append(roas_of(each.plan.graph, *each.plan.question.treatment_names, each.roas))
            else:
                truths.append(effect_of(each.target))
        found.append(truths)
    return found


def assess(setup: Setup, truths: Truths, figures: Array) -> tuple[Performance, ...]:
    """``figures`` has shape (cells, estimators, sizes, 4, replications)."""
    found = []
    for cell, cell_truths, cell_figures in zip(setup.cells, truths, figures, strict=True):
        for estimator, by_size, own in zip(cell.estimators, cell_truths, cell_figures, strict=True):
            limit = _probability_limit(cell.model, estimator)
            scored = _recentred(own, by_size)
            rows = tuple(
                {
                    "truth": truth.value,
                    **measure(scored[k], truth.value, cell_figures[0, k, 0], as_drawn=own[k]),
                    "truth_mcse": truth.monte_carlo_error,
                    "limit": limit,
                }
                for k, truth in enumerate(by_size)
            )
            found.append(Performance(cell, estimator, setup.sizes, scored, rows))
    return tuple(found)


def _recentred(figures: Array, truths: Sequence[Truth]) -> Array:
    """Each table's own truth is moved to the overall one, and its estimate and interval move with it."""
    if not truths[0].by_replication:
        return figures
    gaps = np.array([np.subtract(each.by_replication[: figures.shape[-1]], each.value) for each in truths])
    return np.asarray(figures - gaps[:, None] * np.not_equal(DRAWN, "std_error")[:, None])


def _probability_limit(model: Model, estimator: StudyEstimator) -> float:
    """The value that it converges to, where the model's equations give that exactly, and otherwise NaN."""
    if not isinstance(estimator, MethodEstimator):
        return math.nan
    plan = estimator.plan
    details = [plan.graph.details(name) for name in plan.variables]
    if plan.method not in ("regression", "auto", "spline"):
        return math.nan
    if any(each.type == "category" or each.calendar for each in details):
        return math.nan
    try:
        linear = LinearModel(model, plan.variables)
        # With normal noise every regression is straight, so flexible methods share the linear limit.
        is_straight = linear.is_normal and not any(each.adstock or each.saturation for each in details)
        if plan.method == "regression" or (is_straight and not model.is_series):
            return linear.limit(plan.question, sorted({*plan.controls, *plan.added_lags})).value
    except NotLinearError:
        pass
    return math.nan
