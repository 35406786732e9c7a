"""Which units to test in: those in which the smallest lift, in percent, could be detected.

A group's gap to the other units is the mean of its members' gaps to all, over the others' share. So a search
needs only the covariance of those gaps. The best group is then planned in full.

A lift is judged against the slow noise in its history. A search on that noise would find units that had been
quiet by luck, and chance would later pass for a lift (the winner's curse). So the covariance is that of the
changes from period to period, which are nearly independent of the slow noise. The slow noise can only count
against a unit, where it is greater than chance explains. Picking among even three full plans would bring the
curse back.
"""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from causal_dag.campaigns.lift.analysis import plan_lift, require_history_to_plan
from causal_dag.campaigns.lift.earlier_tests import episodes
from causal_dag.campaigns.lift.methods.did import gaps_to
from causal_dag.campaigns.lift.options import MethodOptions
from causal_dag.campaigns.lift.panel import Panel
from causal_dag.campaigns.lift.result import LiftChoice
from causal_dag.campaigns.lift.specification_tests import likelier_alignment
from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.core.words import counted
from causal_dag.errors import DataError, OptionError
from causal_dag.numerics.arrays import Floats, Mask

USUAL_DURATION = 8
# Judgements, which benchmarks/lift_choice.py checks.
_SHORTEST_HISTORY = 12
_FEWEST_WINDOWS = 8
_EXCESS_SCORE = 2.5  # In standard errors of the logarithm of a slow variance.
_MOST_STARTS = 20  # A limit on time.
_DIGITS = 10  # Beyond these, a score is rounding.

Group = tuple[int, ...]


def choose_units(
    pool: Panel, options: MethodOptions, count: int, duration: int | None, cost: float | None
) -> LiftChoice:
    """The ``pool``'s treated units must be in the test. Any reserved ones are the only donors."""
    if pool.periods < _SHORTEST_HISTORY:
        raise DataError(f"{flag('choose')} needs {_SHORTEST_HISTORY} periods of history, not {pool.periods}.")
    duration = duration or min(USUAL_DURATION, pool.periods // 4)
    require_history_to_plan(pool, duration)
    values = np.vstack([pool.treated, pool.donors])
    names = (*pool.treated_names, *pool.donor_names)
    required = tuple(range(len(pool.treated)))
    # A unit that stands still may be closed, and would look perfectly quiet.
    is_free = np.asarray(np.ptp(values[:, -_SHORTEST_HISTORY:], axis=1) > 0)
    is_free &= [name not in (*pool.treated_names, *pool.reserved) for name in names]
    _require_a_choice(count, len(required), int(is_free.sum()), len(names))

    def panel_of(group: Group) -> Panel:
        treated = sorted(group, key=names.__getitem__)
        donors = [k for k, name in enumerate(names) if k not in group and name in (pool.reserved or names)]
        return replace(
            pool,
            treated=values[treated],
            starts=np.full(len(group), pool.periods),
            donors=values[donors],
            treated_names=tuple(names[unit] for unit in treated),
            donor_names=tuple(names[unit] for unit in donors),
        )

    first = panel_of((int(is_free.argmax()),)).backdated(pool.periods - duration, duration)
    align = options.align or likelier_alignment(first)
    group = _Search(values, align, duration).best(count, required, is_free)
    plan = plan_lift(panel_of(group), options, duration, cost)
    notes = (_on_the_history(pool, values, names, align), *plan.coded_notes)
    return LiftChoice(plan.fit, plan.inference, cost, notes)


def _on_the_history(pool: Panel, values: Floats, names: tuple[str, ...], align: str) -> Note:
    found = episodes(values, align)
    if not found:
        return Note("lift.chosen_on", start=pool.labels[0], end=pool.labels[-1])
    periods = found[0].periods
    return Note(
        "lift.earlier_test",
        names=tuple(sorted(names[each.unit] for each in found)),
        clearest=names[found[0].unit],
        start=pool.labels[periods[0]],
        end=pool.labels[periods[-1]],
    )


def _require_a_choice(count: int, required: int, free: int, units: int) -> None:
    if count < required:
        raise OptionError(
            f"{flag('choose', count)} is fewer than the {required} units of {flag('treated')}.",
            "Count those too.",
        )
    if count >= units or count > required + free:
        most = min(units - 1, required + free)
        raise DataError(
            f"{flag('choose', count)} is too many: at most {counted(most, 'unit')} can be tested.",
            "A test needs untreated units as donors, and its own units' outcome must vary.",
        )


class _Search:
    def __init__(self, values: Floats, align: str, duration: int) -> None:
        levels = values.mean(axis=1)
        self._sizes = levels if values.min() >= 0 else np.ones_like(levels)
        self._shares = levels / levels.sum() if align == "ratio" else np.full(len(levels), 1 / len(levels))
        gaps = gaps_to(values, values.mean(axis=0, keepdims=True), values.shape[1], align)
        self._covariance = _covariance(gaps, duration)

    def best(self, count: int, required: Group, is_free: Mask) -> Group:
        """From each of the best single units, add the best one in turn, and then swap while that helps."""
        if count == len(required):
            return required
        scores: dict[Group, float] = {}
        for start in self._additions(required, is_free)[0][:_MOST_STARTS]:
            picked: Group = (start,)
            while len(required + picked) < count:
                picked += (self._additions(required + picked, is_free)[0][0],)
            while True:
                swaps = {}
                for member in picked:
                    rest = tuple(unit for unit in picked if unit != member)
                    units, own = self._additions(required + rest, is_free)
                    swaps[tuple(sorted((*rest, units[0])))] = own[0]
                picked = min(swaps, key=swaps.__getitem__)
                if picked in scores:
                    break
                scores[picked] = swaps[picked]
        return required + min(scores, key=scores.__getitem__)

    def _additions(self, group: Group, is_free: Mask) -> tuple[list[int], list[float]]:
        """The units that may join, from the best, and the log variance of the lift in percent with each."""
        members = list(group)
        units = np.setdiff1d(np.flatnonzero(is_free), members)
        with_members = self._covariance[members].sum(axis=0)
        variances = with_members[members].sum() + 2 * with_members[units] + self._covariance[units, units]
        size = self._sizes[members].sum() + self._sizes[units]
        others = 1 - self._shares[members].sum() - self._shares[units]
        tiny = np.finfo(float).tiny
        scores = (np.log(variances.clip(tiny)) - 2 * np.log((size * others).clip(tiny))).round(_DIGITS)
        order = np.argsort(scores, kind="stable")
        return units[order].tolist(), scores[order].tolist()


def _covariance(gaps: Floats, duration: int) -> Floats:
    """Of the units' gaps, up to a factor. Their correlations are shrunk (Ledoit and Wolf 2004)."""
    from sklearn.covariance import ledoit_wolf

    changes = np.diff(gaps)
    deviations = changes.std(axis=1).clip(np.finfo(float).tiny ** 0.25)
    correlations, _ = ledoit_wolf((changes / deviations[:, None]).T)
    window = max(1, min(duration, gaps.shape[1] // _FEWEST_WINDOWS))
    slow = sliding_window_view(gaps, window, axis=1).mean(axis=-1).std(axis=1)
    ratios = 2 * np.log((slow / deviations).clip(np.finfo(float).eps))
    by_chance = _EXCESS_SCORE * np.sqrt(2 * window / gaps.shape[1])
    deviations = deviations * np.exp((ratios - np.median(ratios) - by_chance).clip(0) / 2)
    return np.asarray(correlations * np.outer(deviations, deviations))
