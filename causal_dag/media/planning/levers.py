"""What a plan may move, and how far: each channel's spend, as a whole or in each unit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from causal_dag.core.spelling import flag
from causal_dag.core.words import listing, number
from causal_dag.errors import OptionError, suggest
from causal_dag.graph.graph import Graph
from causal_dag.media.planning.horizon import ROUNDING, Horizon, Moves
from causal_dag.media.planning.optimiser import Groups
from causal_dag.media.planning.options import Bounds, GoalOptions
from causal_dag.media.record import FitRecord
from causal_dag.numerics.arrays import Floats
from causal_dag.tables.headers import header_key

Hold = Literal["not identified", "national", "no spend", "fixed"]


@dataclass(frozen=True)
class Limits:
    """A channel's spend today, the least and the most that it may be, and the reason if it cannot move."""

    today: float
    least: float
    most: float
    hold: Hold | None = None


@dataclass(frozen=True, eq=False)
class Levers:
    """Each array has an entry for each lever, and a channel's levers stand together."""

    limits: Mapping[str, Limits]  # Of every channel.
    channels: tuple[str, ...]  # Those that have levers.
    groups: Groups  # One for each of those.
    shares: Floats  # Shape (levers, units): where a lever's money goes.
    today: Floats
    least: Floats
    most: Floats
    usual: Floats  # Today's spend or, where there is none, the table's for as many rows.

    @property
    def rounding(self) -> float:
        return ROUNDING * float(self.usual.sum())

    @property
    def held_spend(self) -> float:
        return sum(each.today for channel, each in self.limits.items() if channel not in self.channels)

    @property
    def budgets(self) -> tuple[float, float]:
        """The least and the most that all channels can spend together."""
        return sum(each.least for each in self.limits.values()), sum(
            each.most for each in self.limits.values()
        )

    @property
    def nearest(self) -> Floats:
        """Today's spend, but for what the bounds force. A channel's units share that in proportion."""
        groups = self.groups
        today, usual = (np.bincount(groups.of_lever, each) for each in (self.today, self.usual))
        forced = (today.clip(groups.least, groups.most) - today) / usual
        return np.asarray(self.today + forced[groups.of_lever] * self.usual).clip(self.least, self.most)

    def moves(self, change: Floats) -> Moves:
        """For the channels that these changes in the levers move."""
        by_channel = {channel: self.groups.of_lever == group for group, channel in enumerate(self.channels)}
        return {
            channel: change[own] @ self.shares[own]
            for channel, own in by_channel.items()
            if change[own].any()
        }

    def require_within_reach(self, budget: float) -> None:
        least, most = self.budgets
        if least * (1 - ROUNDING) <= budget <= most * (1 + ROUNDING):
            return
        today = sum(each.today for each in self.limits.values())
        is_too_low = budget < least
        ends = listing(
            (
                f"{channel} {number(each.least if is_too_low else each.most)}"
                + (f" ({each.hold})" if each.hold else "")
                for channel, each in self.limits.items()
            ),
            most=40,
        )
        need = f"need at least {number(least)}" if is_too_low else f"allow at most {number(most)}"
        raise OptionError(
            f"The budget is {number(budget)}, but the channels' bounds {need}: {ends}.",
            f"Today's plan spends {number(today)} in the planned periods. Widen {flag('bounds')} or "
            f"{flag('max_change')}, or change {flag('budget')}.",
        )


def find_levers(
    record: FitRecord, horizon: Horizon, options: GoalOptions, freed: str | None = None
) -> Levers:
    """The channel that is ``freed`` counts as identified."""
    channels = record.graph.channels
    options = replace(options, bounds=_by_channel(options.bounds or {}, record.graph))
    if options.by_unit and horizon.model.table.dataset.unit is None:
        raise OptionError(f"The table has no units, so {flag('by_unit')} does not apply.")
    known = {freed, *(channel for channel, each in record.return_draws.items() if each.is_identified)}
    national = horizon.national
    holds: dict[str, Hold] = {} if horizon.window.of_units.all() else dict.fromkeys(national, "national")
    holds |= dict.fromkeys({*channels} - known, "not identified")
    limits = {channel: _limits(horizon, channel, holds.get(channel), options) for channel in channels}
    splits = {
        channel: _split(horizon, channel, each, options, channel in national)
        for channel, each in limits.items()
    }
    movable = tuple(channel for channel, (shares, _) in splits.items() if len(shares))
    groups = Groups(
        of_lever=np.repeat(np.arange(len(movable)), [len(splits[channel][0]) for channel in movable]),
        least=np.array([limits[channel].least for channel in movable]),
        most=np.array([limits[channel].most for channel in movable]),
    )
    shares, amounts = (np.concatenate(each) for each in zip(*splits.values(), strict=True))
    return Levers(limits, movable, groups, shares, *amounts.T)


def _by_channel(bounds: Bounds, graph: Graph) -> Bounds:
    """A channel may go by its label, which is what a report shows, or by the header of its spend."""
    found = {}
    for name, ends in bounds.items():
        meant = [
            channel
            for channel in graph.channels
            if header_key(name)
            in map(header_key, (channel, graph.label(channel), graph.details(channel).spend or channel))
        ]
        if name not in graph.channels and len(meant) != 1:
            raise OptionError(
                f"{flag('bounds')} names '{name}', which is no channel.", suggest(name, graph.channels)
            )
        channel = name if name in graph.channels else meant[0]
        if channel in found:
            raise OptionError(
                f"{flag('bounds')} names '{channel}' twice.", "Give it one low and one high end."
            )
        found[channel] = ends
    return found


def _split(
    horizon: Horizon, channel: str, limits: Limits, options: GoalOptions, is_national: bool
) -> tuple[Floats, Floats]:
    """A row for each of a channel's levers: its units' shares; and its spend today, least, most and usual."""
    shares = horizon.shares(channel)
    usual = (
        limits.today
        if limits.today > 0
        else horizon.model.table.spend[channel].mean() * horizon.window.rows.sum()
    )
    if options.by_unit and not is_national and limits.hold in (None, "fixed"):
        # A unit may move by `max_change`, or further if its channel's bounds do.
        least = min(limits.least, limits.today * max(1 - options.max_change, 0))
        most = max(limits.most, limits.today * (1 + options.max_change))
        return np.eye(len(shares))[shares > 0], np.outer(
            shares[shares > 0], [limits.today, least, most, usual]
        )
    count = int(limits.hold is None)
    return np.tile(shares, (count, 1)), np.tile([limits.today, limits.least, limits.most, usual], (count, 1))


def _limits(horizon: Horizon, channel: str, hold: Hold | None, options: GoalOptions) -> Limits:
    today = float(horizon.today[channel].sum())
    stated = (options.bounds or {}).get(channel, (None, None))
    low, high = (None if end is None else end.given(max(today, 0)) for end in stated)
    if low is not None and high is not None and low > high:
        raise OptionError(
            f"The bounds of '{channel}' are impossible: its least, {number(low)}, is above "
            f"its most, {number(high)}."
        )
    if hold is not None:
        if (low or 0) > max(today, 0) * (1 + ROUNDING) or (
            high is not None and high < today * (1 - ROUNDING)
        ):
            raise OptionError(
                f"'{channel}' is {hold}, and so stays at {number(today)}, which its bounds rule out.",
                "Leave its bounds out.",
            )
        return Limits(today, today, today, hold)
    # An end that is left out gives way to the one that is stated.
    least = today * max(1 - options.max_change, 0) if low is None else low
    most = today * (1 + options.max_change) if high is None else high
    least, most = (min(least, most), most) if low is None else (least, max(least, most))
    if today <= 0 and most <= 0:
        return Limits(today, today, today, "no spend")
    is_fixed = most - least <= ROUNDING * most and abs(most - today) <= ROUNDING * most
    if is_fixed:
        return Limits(today, today, today, "fixed")
    return Limits(today, max(least, 0), most)
