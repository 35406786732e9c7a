"""Run the whole estimate on fake treatments, which have no effect, and count how often it finds one."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import bdtrc

from causal_dag.core.options.level import DEFAULT_LEVEL
from causal_dag.core.words import number
from causal_dag.diagnostics.findings import LEVELS, Finding, judge, not_applicable
from causal_dag.estimators.fitting import fit_batch
from causal_dag.estimators.result import Estimate
from causal_dag.graph.notation import name_list
from causal_dag.numerics.arrays import Floats, Integers, Mask, run_starts
from causal_dag.tables.arms import take_rows
from causal_dag.tables.dataset import Dataset

_NAME = "aa_test"
_MOST_IN_A_ROUND = 40
_FEWEST_IN_A_ROUND = 20
_ROWS_IN_A_ROUND = 20_000
_MOST_ROUNDS = 5
_ROWS_IN_A_BATCH = 500_000
# All fakes meet the same outcome, so even a sound interval's share strays from 5% with the table at hand.
# It strays further for a long-run effect, which rests on a few slow swings.
_TOLERATED = 0.12
_TOLERATED_OVER_A_WINDOW = 0.18
_REFINEMENTS = 8


def check_aa(fit: Estimate, fakes: int | None, seed: int) -> Finding:
    plan = fit.plan
    names = fit.plan.question.treatment_names
    if plan.route:
        return not_applicable(_NAME, "A fake treatment has no instrument and no mediator.")
    if fakes == 0:
        return not_applicable(_NAME, "Left out, by --fakes 0.")
    make, is_confounded = _faker(fit, np.random.default_rng(seed))
    value, is_significant = _fit_fakes(fit, make, fakes)
    count = len(value)
    fitted = int(np.isfinite(value).sum())
    if fitted <= count / 2:
        return not_applicable(_NAME, f"The method could fit only {fitted:,} of {count:,} fake treatments.")
    found = int(is_significant.sum())
    tolerated = _TOLERATED_OVER_A_WINDOW if plan.question.horizon else _TOLERATED
    p_value = float(bdtrc(found - 1, fitted, tolerated)) if found else 1.0
    status = judge(_NAME, p_value)
    mean = float(np.nanmean(value))
    verdict = (
        f"Of {fitted:,} fake versions of {name_list(names)} with no effect, {found:,} ({found / fitted:.0%}) "
        f"came out significant, where about 5% should. Their mean estimate is {number(mean)}."
    )
    if status == "failed" and is_confounded:
        verdict += " This method leaves bias behind here, or its interval is too narrow" + (
            "." if plan.method == "auto" else ": try the default --method, or --bias-correction in matching."
        )
    elif status == "failed":
        is_default = plan.method == "auto" and plan.options.errors is None and plan.options.lags is None
        verdict += " The interval is too narrow for these data" + (
            "." if is_default else ": try the default --method, --errors and --lags."
        )
    elif found > _TOLERATED * fitted and bdtrc(found - 1, fitted, 1 - DEFAULT_LEVEL) < LEVELS[_NAME]:
        status = "caution"
        verdict += " The interval may be too narrow, though one table's chance swings can do this too."
    details = {"fakes": fitted, "significant": found, "mean": mean, "p_value": p_value, "seed": seed}
    limit = "This checks the pipeline, and cannot see confounding."
    if is_confounded:
        limit = (
            "Each fake goes to untreated rows by their propensity, and the whole pipeline is run again. It "
            "cannot see a confounder that is not among the controls."
        )
    return Finding(_NAME, status, verdict, limit, details)


def _faker(fit: Estimate, rng: np.random.Generator) -> tuple[Callable[[int], Dataset], bool]:
    """What makes a batch of fakes, and whether they are as confounded as the real treatment.

    Beside matching or weighting they are: they go to the untreated rows by their propensity, so that a
    pipeline that leaves bias behind shows it.
    """
    data = fit.dataset
    evidence = fit.account.evidence
    names = fit.plan.question.treatment_names
    if evidence is None or data.period is not None or evidence.propensity is None:
        return partial(with_fakes, take_rows(data, _canonical_order(data)), names, rng=rng), False
    design = evidence.groups.design
    chance = np.empty(data.rows)
    real = data.columns[names[0]][0]
    chance[design.positions(slice(0, design.rows))] = evidence.propensity
    order = _canonical_order(data)
    untreated = take_rows(data, rows := order[real[order] == 0])
    # Where whole units were treated, a unit's rows share one draw.
    by_unit = data.unit is not None and not (np.bincount(data.unit, real) % np.bincount(data.unit)).any()
    draws = untreated.unit if by_unit else np.arange(len(rows))

    def make(count: int) -> Dataset:
        fake = rng.random((count, len(rows)))[:, draws] < chance[rows]
        return _with_columns(untreated, {names[0]: fake.astype(float)}, count)

    return make, True


def _fit_fakes(fit: Estimate, make: Callable[[int], Dataset], fakes: int | None) -> tuple[Floats, Mask]:
    """Unless told how many, fit rounds of fakes until they look sound. Stopping early adds no false alarm."""
    data = fit.dataset
    in_a_round = min(max(_ROWS_IN_A_ROUND // data.rows, _FEWEST_IN_A_ROUND), _MOST_IN_A_ROUND)
    step = max(_ROWS_IN_A_BATCH // data.rows, 1)
    values = []
    significant = []
    for size in [fakes] if fakes else [in_a_round] * _MOST_ROUNDS:
        for start in range(0, size, step):
            batch = fit_batch(fit.plan, make(min(step, size - start)))
            values.append(batch.value)
            significant.append((batch.low > 0) | (batch.high < 0))
        if np.concatenate(significant).mean() < _TOLERATED:
            break
    return np.concatenate(values), np.concatenate(significant)


def with_fakes(data: Dataset, names: tuple[str, ...], count: int, rng: np.random.Generator) -> Dataset:
    """``count`` replications, in each of which the named columns hold their own values in another order."""
    real = np.concatenate([data.columns[name] for name in names])
    fake = np.empty((len(names), count, data.rows))
    groups = _rows_of_units(data)
    is_fixed = data.unit is not None and all((real[:, rows] == real[:, rows[:, :1]]).all() for rows in groups)
    if is_fixed:  # Whole units were treated, so whole units swap.
        assert data.unit is not None
        _, first, unit = np.unique(data.unit, return_index=True, return_inverse=True)
        fake[:] = real[:, rng.permuted(np.tile(first, (count, 1)), axis=1)[:, unit]]
    for rows in () if is_fixed else groups:
        if data.period is None:
            fake[:, :, rows] = real[:, rng.permuted(np.tile(rows, (count, 1, 1)), axis=2)]
        else:
            fake[:, :, rows] = _surrogates(real[:, None, rows], count, rng)
    return _with_columns(data, dict(zip(names, fake, strict=True)), count)


def _with_columns(data: Dataset, fakes: dict[str, Floats], count: int) -> Dataset:
    columns = {name: np.broadcast_to(values, (count, data.rows)) for name, values in data.columns.items()}
    return replace(data, columns=columns | fakes)


def _surrogates(series: Floats, count: int, rng: np.random.Generator) -> Floats:
    """The same values and nearly the same spectrum, at random phases (Schreiber and Schmitz 1996).

    From (treatments, 1, units, periods) to (treatments, count, units, periods). Treatments share their
    phases, to keep their correlation. Units do not: each fake would then resemble the real treatment to the
    same degree in every unit, and pick up its effect.
    """
    periods = series.shape[-1]
    spectrum = np.fft.rfft(series - series.mean(axis=-1, keepdims=True))
    ordered = np.sort(series)
    amplitude = np.abs(spectrum)
    waves = spectrum * np.exp(2j * np.pi * rng.random((count, *spectrum.shape[2:])))
    fake = np.empty((len(series), count, *series.shape[2:]))
    for _ in range(_REFINEMENTS):
        np.put_along_axis(fake, np.argsort(np.fft.irfft(waves, periods)), ordered, axis=-1)
        waves = np.fft.rfft(fake)
        # Overshoot the wanted amplitudes, or an on-off series sticks with too little persistence.
        waves *= 2 * amplitude / np.maximum(np.abs(waves), np.finfo(float).tiny ** 0.5) - 1
    return fake


def _rows_of_units(data: Dataset) -> list[Integers]:
    """For each length that a unit has, the rows of those units, of shape (units, length)."""
    starts = np.zeros(1, np.int64) if data.unit is None else run_starts(data.unit)
    lengths = np.diff(starts, append=data.rows)
    return [starts[lengths == length, None] + np.arange(length) for length in np.unique(lengths)]


def _canonical_order(data: Dataset) -> Integers:
    """Rows with no time axis are sorted by their values, so that the table's own order changes no fake."""
    if data.period is not None:
        return np.arange(data.rows)
    keys = [data.columns[name][0] for name in sorted(data.columns)]
    return np.lexsort(keys if data.unit is None else [*keys, data.unit])
