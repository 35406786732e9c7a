"""Whether a channel's return moved between two fits by more than their unshared data explain.

Two fits of much the same table err alike, so their intervals overlap even after a real change. With posterior
precisions P and P', of which S comes from what they share, the prior included, the gap between their
estimates has the variance

    1 / P + 1 / P' - 2 S / (P P')

Where one fit has all that the other has, that is the difference of their variances (Hausman 1978). S is taken
as the smaller of each precision times its table's share of shared rows. Returns are skewed, so both sets of
draws are first put on the scale on which the old ones are standard normal.

The test is of the return on the rows that both tables hold, since other rows have another spend. One curve
serves a whole table, so it hardly feels an effect that changed in added periods alone. A second test looks
there: it regresses the new fit's residuals on the channel's contribution, with a straight line and AR(1)
noise (Cochrane and Orcutt 1949). Where both tests apply, each has half of the level (Bonferroni).
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from causal_dag.core.results import Result
from causal_dag.errors import OptionError
from causal_dag.fitting.equation import only_column
from causal_dag.fitting.measurements import Contrast
from causal_dag.fitting.model import Scenario
from causal_dag.media.changes import Changes, changes_between, shared_rows
from causal_dag.media.checks import fitted_outcome
from causal_dag.media.record import FitRecord
from causal_dag.media.returns import ChannelReturn, PosteriorEstimate
from causal_dag.numerics.arrays import Floats, Integers
from causal_dag.numerics.variances import t_p_value
from causal_dag.scm.interventions import scaled

# A judgement, in posterior standard deviations. It allows for the sampler's error, and for priors and a
# baseline that are laid out anew on each table.
_JITTER = 0.15
_FEWEST_PERIODS = 6  # A judgement: of the added ones and of the others, for a test between them.
_DRAWS = 200  # For a mean contribution.


@dataclass(frozen=True)
class ChannelMove:
    """One channel in two fits.

    Attributes
    ----------
    old, new : ChannelReturn or None
        Each fit's own. None where its graph lacks the channel.
    old_shared, new_shared : PosteriorEstimate or None
        The average ROAS over the rows that both tables hold, or over each whole table if they share no spend.
    p_value : float or None
        For the gap between those, or for a change in the added periods. The three are None unless both fits
        identify or calibrate the channel.
    moved : bool
        Whether either is beyond chance, at the comparison's level.
    recent_excess : float or None
        Where the added periods gave that p-value: how far the ROAS in them is above the new fit's.
    """

    old: ChannelReturn | None
    new: ChannelReturn | None
    old_shared: PosteriorEstimate | None = None
    new_shared: PosteriorEstimate | None = None
    p_value: float | None = None
    moved: bool = False
    recent_excess: float | None = None


@dataclass(frozen=True, repr=False, eq=False)
class FitComparison(Result):
    """What moved between an old fit and a new one, and what had changed.

    Attributes
    ----------
    channels : mapping of str to ChannelMove
    moved : tuple of str
        The channels whose average ROAS moved beyond chance.
    changed : tuple of str
        Any of ``data``, ``graph`` and ``experiments``.
    changes : Changes
        The same in detail.
    level : float
        That of the intervals. Each channel is tested at one less this.
    """

    presented_by = "experiments.comparison"

    fit: FitRecord
    channels: Mapping[str, ChannelMove]
    changes: Changes
    level: float

    @property
    def moved(self) -> tuple[str, ...]:
        return tuple(channel for channel, each in self.channels.items() if each.moved)

    @property
    def changed(self) -> tuple[str, ...]:
        return self.changes.kinds


def compare_fits(old: FitRecord, new: FitRecord, level: float) -> FitComparison:
    if old.graph.outcome != new.graph.outcome:
        raise OptionError(
            f"The old fit is of '{old.graph.outcome}' and the new one of '{new.graph.outcome}', so their "
            "returns cannot be compared."
        )
    fits = old, new
    rows = shared_rows(old.model, new.model)
    changes = changes_between(old, new)
    common_noise = _noise_correlation(fits, rows) if changes.rows_revised else 1.0
    shares = [common_noise * len(own) / len(fit.model.grid.unit) for fit, own in zip(fits, rows, strict=True)]
    recent = _in_added_periods(new, rows[1])
    channels = {}
    for channel in dict.fromkeys([*new.graph.channels, *old.graph.channels]):
        returns = [fit.return_draws.get(channel) for fit in fits]
        was, now = (None if each is None else each.summary(level) for each in returns)
        if not all(each and each.is_identified for each in returns):
            channels[channel] = ChannelMove(was, now)
            continue
        before, after = _on_shared_rows(channel, fits, rows)
        is_retested = all(
            any(each.channel == channel for each in experiments)
            for experiments in (changes.experiments_added, changes.experiments_removed)
        )
        p_value = _p_value(before, after, *((0.0, 0.0) if is_retested else shares))
        excess = None
        if channel in recent:
            found, of_recent = recent[channel]
            excess = found if of_recent < p_value else None
            p_value = min(2 * p_value, 2 * of_recent, 1.0)
        estimates = (PosteriorEstimate.of(each, level) for each in (before, after))
        channels[channel] = ChannelMove(
            was, now, next(estimates), next(estimates), p_value, p_value < 1 - level, excess
        )
    return FitComparison(new, channels, changes, level)


def _in_added_periods(fit: FitRecord, shared: Integers) -> dict[str, tuple[float, float]]:
    """By channel, how far its ROAS after the last shared period is above the fitted one, and a p-value.

    A panel's units are summed, since they may share their noise. A calibrated channel is left out, as the
    table confounds it.
    """
    from scipy.signal import detrend

    model = fit.model
    period = model.grid.period
    present = np.unique(period)
    known = int(np.searchsorted(present, period[shared].max(initial=-1), "right"))
    channels = [name for name in fit.graph.channels if name in model.equations[-1].specification.causes]
    if not channels or min(known, len(present) - known) < _FEWEST_PERIODS:
        return {}
    scenarios = [Scenario(scaled(channel, 0.0), direct=True) for channel in channels]
    parts = -model.thinned(_DRAWS).mean_changes(scenarios)
    residuals = only_column(model.table, fit.graph.outcome or "") - fitted_outcome(model)
    totals = np.array([np.bincount(period, each)[present] for each in (residuals, *parts)], float)
    earlier = totals[0, :known]
    persistence = earlier[1:] @ earlier[:-1] / (earlier @ earlier or 1.0)
    innovations = totals[:, 1:] - persistence * totals[:, :-1]
    # The baseline bends towards a changed effect, so the added periods need a line of their own.
    noise, *contributions = detrend(innovations[:, known - 1 :])
    # The added periods may be noisier than the others, but are not taken to be quieter.
    least_variance = float(innovations[0, : known - 1].var())
    is_added = period >= present[known]
    found = {}
    for position, (slope, p_value) in _slopes(noise, contributions, least_variance).items():
        channel = channels[position]
        if (spend := model.table.spend[channel] @ is_added) > 0:
            roas = (parts[position] * model.table.value) @ is_added / spend
            found[channel] = float(slope * roas), p_value
    return found


def _slopes(noise: Floats, columns: list[Floats], least_variance: float) -> dict[int, tuple[float, float]]:
    """With p-values, on detrended series. Channels move together, so the rest adjust for the clearest."""

    def test(*positions: int) -> tuple[float, float]:
        design = np.column_stack([columns[each] for each in positions])
        inverse = np.linalg.pinv(design)
        slopes = inverse @ noise
        df = len(noise) - 2 - len(positions)
        variance = max(np.sum((noise - design @ slopes) ** 2) / df, least_variance)
        score = slopes[0] / math.sqrt(variance * inverse[0] @ inverse[0])
        return float(slopes[0]), float(t_p_value(score, df))

    alone = {position: test(position) for position, own in enumerate(columns) if own.any()}
    clearest = min(alone, key=lambda position: alone[position][1], default=0)
    return {each: alone[each] if each == clearest else test(each, clearest) for each in alone}


def _on_shared_rows(channel: str, fits: tuple[FitRecord, ...], rows: tuple[Integers, ...]) -> list[Floats]:
    """Each fit's draws of the average ROAS."""
    draws = [fit.return_draws[channel].average.ravel() for fit in fits]
    if any(fit.model.table.spend[channel][own].sum() <= 0 for fit, own in zip(fits, rows, strict=True)):
        return draws
    for position, (fit, own) in enumerate(zip(fits, rows, strict=True)):
        model = fit.model
        if len(own) < len(model.grid.unit):
            draws[position] = model.contrast(Contrast.average_roas(channel, model.table, model.grid, own))
    return draws


def _noise_correlation(fits: tuple[FitRecord, ...], rows: tuple[Integers, ...]) -> float:
    """Revised rows are shared only as far as they keep their noise."""
    first, second = (
        (only_column(fit.model.table, fit.graph.outcome or "") - fitted_outcome(fit.model))[own]
        for fit, own in zip(fits, rows, strict=True)
    )
    return max(float(first @ second) / (float(np.linalg.norm(first) * np.linalg.norm(second)) or 1.0), 0.0)


def _p_value(old: Floats, new: Floats, old_share: float, new_share: float) -> float:
    ranked = np.sort(old)
    scores = np.interp(new, ranked, ndtri((np.arange(len(old)) + 0.5) / len(old)))
    # Beyond the old draws, the scale goes on in a straight line.
    scores += (new - new.clip(ranked[0], ranked[-1])) / old.std()
    variance = max(float(scores.var()), np.finfo(float).tiny)
    shared_precision = min(old_share, new_share / variance)
    of_the_gap = 1 + variance - 2 * variance * shared_precision + _JITTER**2
    return float(2 * ndtr(-abs(scores.mean()) / math.sqrt(of_the_gap)))
