"""The default method: which fit answers, and whether last period's values can join it.

Two groups with no time axis go to `weighting.doubly_robust`. Where whole units are treated, with an amount or
over time, it is least squares between the units. All else goes to the mixed model of `mixed_fit`.
"""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.core.words import listing
from causal_dag.errors import DataError, OptionError
from causal_dag.estimators.design import Design, compares_units
from causal_dag.estimators.estimates import Estimates, by_chunks
from causal_dag.estimators.groups.sample import unit_controls
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.regression import ols
from causal_dag.estimators.series.corrections import CalendarPeaks
from causal_dag.estimators.series.mixed_fit import fit_chunk
from causal_dag.graph.notation import Term
from causal_dag.tables.dataset import Dataset

# These are judgements. benchmarks/auto_coverage.py checks the coverage that they lead to.
_SPARE_ROWS_FOR_LAGS = 8
_SHARE_KEPT_BY_LAGS = 0.6
_FEWEST_USERS = 30

_CELLS_IN_A_CHUNK = 50_000  # For speed alone.


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    if _treats_whole_units(plan, dataset):
        refuse_options_of_groups(plan, "whole units are treated")
        if plan.options.lags is None:  # Last period's treatment is this period's.
            plan = replace(plan, added_lags=())
        return ols.fit(plan, dataset, explain)
    reason = _why_a_regression(plan, dataset)
    if reason is None:
        from causal_dag.estimators.weighting import doubly_robust

        return doubly_robust.fit(plan, dataset, explain)
    refuse_options_of_groups(plan, reason)
    design = Design(plan, dataset)
    if plan.options.lags is not None or not plan.added_lags:
        return _fit(design, plan.may_whiten, explain)
    if _can_afford_lags(design):
        # A schedule such as one week on, one week off leaves nothing once last week is known.
        with suppress(DataError):
            estimates = _fit(design, plan.may_whiten, explain)
            if not np.isnan(estimates.value).all():
                return estimates
    estimates = _fit(Design(plan, dataset, plan.controls), False, explain)
    return estimates.noting(Note("estimates.lags_left_out"))


def refuse_options_of_groups(plan: Plan, reason: str, fitted: str = "a regression") -> None:
    """``reason`` completes the error's "it fits a regression, since"."""
    given = [flag("estimand", "att")] if plan.estimand == "att" else []
    # A seed is harmless, and a study hands one to every estimator.
    names = [name for name in plan.traits.options if name not in ("seed", "draws", "row_weights")]
    given += [flag(name) for name in names if name in plan.options.changed()]
    if given:
        aipw = f"{flag('method', 'aipw')}, which takes units only as clusters"
        other = aipw if plan.is_binary else f"another {flag('method')}"
        raise OptionError(
            f"The method 'auto' cannot honour {listing(given)} here: it fits {fitted}, since {reason}.",
            f"Leave that out, or use {other}.",
        )


def _treats_whole_units(plan: Plan, dataset: Dataset) -> bool:
    """The mixed model's unit effects would absorb such a treatment. Two plain groups need no such effects."""
    if dataset.unit is None:
        return False
    has_two_groups = plan.is_binary and dataset.period is None and not unit_controls(plan, dataset)
    return not has_two_groups and compares_units(plan, dataset)


def _why_a_regression(plan: Plan, dataset: Dataset) -> str | None:
    """For the error above. None where two groups are to be compared."""
    if not plan.is_binary or len(plan.question.treatment) > 1:
        return "the question is not about one 0/1 treatment"
    if dataset.period is not None:
        return "the table has a time axis"
    if dataset.unit is None:
        return None
    if unit_controls(plan, dataset):
        return "the unit is among the controls"
    if len(dataset.unit_labels) >= _FEWEST_USERS:
        return None
    treated = np.bincount(dataset.unit, dataset.columns[plan.question.treatment[0].name][0])
    # Unit effects would absorb a treatment that whole units get.
    return "the units are few" if ((treated > 0) & (treated < np.bincount(dataset.unit))).any() else None


def _fit(design: Design, may_whiten: bool, explain: bool) -> Estimates:
    design.require_enough_rows()
    present = {*design.controls, *design.treatment}
    has_lags = all(Term(name, lag + 1) in present for name, lag in design.treatment)
    has_previous = Term(design.outcome.name, 1) in present
    is_filtered = has_lags and (has_previous or (may_whiten and design.spare_rows > _SPARE_ROWS_FOR_LAGS))
    of_chunk = partial(fit_chunk, design, CalendarPeaks(design), is_filtered, explain)
    return by_chunks(design.dataset, of_chunk, rows=_CELLS_IN_A_CHUNK // (design.width + 1))


def _can_afford_lags(design: Design) -> bool:
    """Added lags must not use up a short or broken series."""
    if design.spare_rows < _SPARE_ROWS_FOR_LAGS:
        return False
    if design.rows >= _SHARE_KEPT_BY_LAGS * design.dataset.rows:
        return True
    return design.rows >= _SHARE_KEPT_BY_LAGS * Design(design.plan, design.dataset, design.plan.controls).rows
