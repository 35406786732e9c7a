"""Fake treatments: columns that resemble the real treatment, and can have no effect.

Independent rows are permuted. A series gets an iterated amplitude-adjusted Fourier surrogate (Schreiber and
Schmitz 1996), which has its values and nearly its spectrum. Beside matching or weighting, fakes are drawn by
the propensity score. A batch is a `Dataset` whose columns have shape (fakes, rows).
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from causal_dag.estimators.result import Estimate
from causal_dag.numerics.arrays import Floats, Integers, reciprocal, run_starts
from causal_dag.numerics.rounding import stable_order
from causal_dag.tables.arms import take_rows
from causal_dag.tables.dataset import Dataset

_ITERATIONS = 8  # A judgement. tests/diagnostics/test_checks.py checks that on-off series keep their memory.
_RESOLUTION = 2.0**-32  # Of a series' range. A finer difference is rounding.


def fake_sampler(fit: Estimate, rng: np.random.Generator) -> tuple[Callable[[int], Dataset], bool]:
    """What makes a batch of fakes, and whether they are as confounded as the real treatment.

    Beside matching or weighting they are: they go to the untreated rows by their propensity, so that a
    pipeline that leaves bias behind shows it.
    """
    data = fit.dataset
    evidence = fit.evidence
    names = fit.plan.question.treatment_names
    order = _canonical_order(data)
    if evidence is None or data.period is not None or evidence.propensity is None:
        return partial(with_fakes, take_rows(data, order), names, rng=rng), False
    design = evidence.groups.design
    propensity = np.empty(data.rows)
    propensity[design.positions(slice(0, design.rows))] = evidence.propensity
    real = data.columns[names[0]][0]
    rows = order[real[order] == 0]
    untreated = take_rows(data, rows)
    # Where whole units were treated, a unit's rows share one draw.
    by_unit = data.unit is not None and not (np.bincount(data.unit, real) % np.bincount(data.unit)).any()
    draws = untreated.unit if by_unit else np.arange(len(rows))

    def sample(count: int) -> Dataset:
        fake = rng.random((count, len(rows)))[:, draws] < propensity[rows]
        return _with_columns(untreated, {names[0]: fake.astype(float)}, count)

    return sample, True


def with_fakes(data: Dataset, names: tuple[str, ...], count: int, rng: np.random.Generator) -> Dataset:
    """``count`` replications, in each of which the named columns hold their own values in another order."""
    real = np.concatenate([data.columns[name] for name in names])
    fake = np.empty((len(names), count, data.rows))
    groups = _rows_of_units(data)
    if data.unit is not None and all((real[:, rows] == real[:, rows[:, :1]]).all() for rows in groups):
        # Whole units were treated, so whole units swap.
        _, first, unit = np.unique(data.unit, return_index=True, return_inverse=True)
        fake[:] = real[:, rng.permuted(np.tile(first, (count, 1)), axis=1)[:, unit]]
    elif data.period is None:
        for rows in groups:
            fake[:, :, rows] = real[:, rng.permuted(np.tile(rows, (count, 1, 1)), axis=2)]
    else:
        for rows in groups:
            fake[:, :, rows] = _surrogates(real[:, None, rows], count, rng)
    return _with_columns(data, dict(zip(names, fake, strict=True)), count)


def _with_columns(data: Dataset, fakes: dict[str, Floats], count: int) -> Dataset:
    columns = {name: np.broadcast_to(values, (count, data.rows)) for name, values in data.columns.items()}
    return replace(data, columns=columns | fakes)


def _surrogates(series: Floats, count: int, rng: np.random.Generator) -> Floats:
    """From (treatments, 1, units, periods) to (treatments, count, units, periods).

    Treatments share their random phases, to keep their correlation. Units do not: each fake would then
    resemble the real treatment to the same degree in every unit, and pick up its effect.
    """
    periods = series.shape[-1]
    spectrum = np.fft.rfft(series - series.mean(axis=-1, keepdims=True))
    ordered = np.sort(series)
    wanted = np.abs(spectrum)
    negligible = _RESOLUTION * wanted.max(axis=-1, keepdims=True)
    waves = spectrum * np.exp(2j * np.pi * rng.random((count, *spectrum.shape[2:])))
    fake = np.empty((len(series), count, *series.shape[2:]))
    for _ in range(_ITERATIONS):
        np.put_along_axis(fake, _order_within_rows(np.fft.irfft(waves, periods)), ordered, axis=-1)
        waves = np.fft.rfft(fake)
        waves[..., 0] = 0.0  # A level orders nothing, and would cost precision.
        amplitude = np.abs(waves)
        # Overshoot the wanted amplitudes, or an on-off series sticks with too little persistence.
        waves *= 2 * wanted * reciprocal(amplitude, amplitude > negligible) - 1
    return fake


def _order_within_rows(series: Floats) -> Integers:
    """An ``argsort`` in which values that differ by rounding tie, and ties keep their order."""
    step = _RESOLUTION * np.abs(series).max(axis=-1, keepdims=True)
    return stable_order(np.rint(series * reciprocal(step, step > 0)).astype(np.int64))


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
