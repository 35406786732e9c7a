"""The A/A test: run the whole estimate on fake treatments, and count how often it finds an effect.

It is an exact binomial test (Clopper and Pearson 1934) of whether the share of significant fakes exceeds a
tolerated one: p = P(Binomial(fakes, tolerated) >= significant). Estimates have shape (fakes,).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import bdtrc

from causal_dag.core.notes import Note
from causal_dag.core.progress import tracked
from causal_dag.diagnostics.fake_treatments import fake_sampler
from causal_dag.diagnostics.findings import Finding, NotApplicable, status_of
from causal_dag.diagnostics.options import CheckOptions
from causal_dag.estimators.fitting import fit_batch
from causal_dag.estimators.result import Estimate
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.numerics.intervals import equivalent_coverage
from causal_dag.tables.dataset import Dataset

_NAME = "aa_test"
# Limits on time and memory.
_MOST_IN_A_ROUND = 40
_FEWEST_IN_A_ROUND = 20
_ROWS_IN_A_ROUND = 20_000
_MOST_ROUNDS = 5
_ROWS_IN_A_BATCH = 500_000
# Shares for a 95% interval. All fakes meet the same outcome, so even a sound interval's share strays from 5%
# with the table at hand. It strays further for a long-run effect, which rests on a few slow swings.
# benchmarks/diagnose_error_rates.py checks both, the second on its carry-over processes.
_TOLERATED = 0.12
_TOLERATED_OVER_A_WINDOW = 0.18


@dataclass(frozen=True, kw_only=True)
class AATest(Finding):
    name: str = _NAME
    treatments: tuple[str, ...]
    fakes: int  # Those that the method could fit.
    significant: int
    level: float
    mean: float
    p_value: float
    seed: int
    is_confounded: bool  # Whether the fakes were drawn by the propensity score.
    has_default_method: bool
    has_default_errors: bool  # Neither the errors nor the lags were set.
    ignores_curves: bool  # Whether the fakes were fitted by least squares, where the estimate has curves.


def check_aa(fit: Estimate, options: CheckOptions) -> Finding:
    plan = fit.plan
    if plan.route:
        return NotApplicable(name=_NAME, reason=Note("diagnostics.fakes_have_no_route"))
    if options.fakes == 0:
        return NotApplicable(name=_NAME, reason=Note("diagnostics.no_fakes"))
    sample, is_confounded = fake_sampler(fit, np.random.default_rng(options.seed))
    usual = _at_level(_TOLERATED, fit.level)
    values, is_significant = _fit_fakes(fit, sample, options.fakes, usual)
    fitted = int(np.isfinite(values).sum())
    if fitted <= len(values) / 2:
        return NotApplicable(
            name=_NAME, reason=Note("diagnostics.fakes_failed", fitted=fitted, of=len(values))
        )
    significant = int(is_significant.sum())

    def p_value(share: float) -> float:
        return float(bdtrc(significant - 1, fitted, share)) if significant else 1.0

    tolerated = _at_level(_TOLERATED_OVER_A_WINDOW, fit.level) if plan.question.horizon else usual
    status = status_of(_NAME, p_value(tolerated))
    exceeds_nominal = status_of(_NAME, p_value(1 - fit.level)) == "failed"
    if status == "passed" and significant > usual * fitted and exceeds_nominal:
        status = "caution"
    return AATest(
        status=status,
        treatments=plan.question.treatment_names,
        fakes=fitted,
        significant=significant,
        level=fit.level,
        mean=float(np.nanmean(values)),
        p_value=p_value(tolerated),
        seed=options.seed,
        is_confounded=is_confounded,
        has_default_method=plan.method == "auto",
        has_default_errors=plan.options.errors is None and plan.options.lags is None,
        ignores_curves=fit.response is not None,
    )


def _at_level(share: float, level: float) -> float:
    """The share of significant fakes at ``level``, where errors are so narrow that it is ``share`` at 95%."""
    return round(1 - equivalent_coverage(1 - share, level), 12)


def _fit_fakes(
    fit: Estimate, sample: Callable[[int], Dataset], fakes: int | None, tolerated: float
) -> tuple[Floats, Mask]:
    """Unless told how many, fit rounds of fakes until they look sound. Stopping early adds no false alarm."""
    rows = fit.dataset.rows
    in_a_round = min(max(_ROWS_IN_A_ROUND // rows, _FEWEST_IN_A_ROUND), _MOST_IN_A_ROUND)
    in_a_batch = max(_ROWS_IN_A_BATCH // rows, 1)
    rounds = [fakes] if fakes else [in_a_round] * _MOST_ROUNDS
    # A prior that expects spend to work would find effects in fakes, which is no fault of the controls.
    plan = replace(fit.plan, ignores_curves=True)
    values = []
    significant = []
    for size in rounds:
        for start in tracked(range(0, size, in_a_batch), "Fitting fake treatments"):
            batch = fit_batch(plan, sample(min(in_a_batch, size - start)))
            values.append(batch.value)
            significant.append((batch.low > 0) | (batch.high < 0))
        if np.concatenate(significant).mean() < tolerated:
            break
    return np.concatenate(values), np.concatenate(significant)
