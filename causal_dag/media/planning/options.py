"""What a user may say about a plan."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from causal_dag.core.options.declaration import Options, declared, option
from causal_dag.core.options.kinds import Assignments, Kind, Names, Number, Switch, Whole, refusal
from causal_dag.core.options.level import LevelOption
from causal_dag.core.spelling import flag
from causal_dag.errors import OptionError
from causal_dag.tables.numbers.typed import Share, multiple_in, typed_number

DEFAULT_MAX_CHANGE = 0.3  # As in Meridian. A curve is poorly known far from the spend that it has seen.
DEFAULT_CERTAINTY = 0.85  # A judgement, which benchmarks/plan_regret.py checks.
_AMOUNT_RULE = "an amount such as 250,000 or 1.5m, or a change from today's such as +10% or -10%"
_ONE_BOUND = re.compile(r"(?:^|,)([^=]*=[^=]*|.+)(?=,[^=,]*=|$)")  # An amount may hold commas too.


@dataclass(frozen=True)
class Amount:
    """A sum, or a share by which today's sum changes."""

    number: float
    is_change: bool = False

    def given(self, today: float) -> float:
        return today * (1 + self.number) if self.is_change else self.number


Bounds = Mapping[str, tuple[Amount | None, Amount | None]]


class _Amount(Kind):
    """A percentage needs its sign, since 80% could be a rise or a cut."""

    annotation = "float | str"
    metavar = "AMOUNT"

    def parse(self, name: str, value: Any) -> Amount:
        number, is_percent = typed_number(name, value) or (math.nan, False)
        has_sign = number < 0 or (isinstance(value, str) and "+" in value.lower().replace("e+", ""))
        if math.isfinite(number) and not is_percent and not has_sign:
            return Amount(number)
        if -1 <= number < math.inf and is_percent and (has_sign or number == 0):
            return Amount(number, is_change=True)
        raise refusal(name, value, _AMOUNT_RULE)


class _Bounds(Assignments):
    metavar = "CHANNEL=LOW..HIGH"

    def parse(self, name: str, value: Any) -> dict[str, Any]:
        if not isinstance(value, Mapping):
            value = [
                part for text in Names().parse(name, value) for part in _ONE_BOUND.findall(text) or [text]
            ]
        bounds = {}
        for channel, given in super().parse(name, value).items():
            ends = list(given) if isinstance(given, list | tuple) else str(given).split("..")
            if len(ends) not in (1, 2):
                raise refusal(name, given, f"a low and a high end for '{channel}'")
            low, high = (
                None if end is None or not str(end).strip() else _Amount().parse(name, end)
                for end in (ends[0], ends[-1])
            )
            multiple = multiple_in(str(ends[-1]))
            if (
                low
                and high
                and multiple > 1
                and not low.is_change
                and 0 < low.number * multiple <= high.number
            ):
                raise OptionError(
                    f"The low end of '{given}' could be {low.number:,g} or {low.number * multiple:,.0f}.",
                    "Write both ends alike, as in 50k..80k.",
                )
            bounds[str(channel)] = (low, high)
        return bounds


class _Scenario(Kind):
    """Changes in the language of ``--do``, or one table."""

    is_repeatable = True
    metavar = "CHANGE|FILE"

    def parse(self, name: str, value: Any) -> tuple[Any, ...]:
        return tuple(value) if isinstance(value, list | tuple) else (value,)


@dataclass(frozen=True, kw_only=True)
class HorizonOptions(Options):
    section = "What is planned"

    periods: int | None = option(
        Whole(1, 1100),
        "Plan this many periods after the table's end. Today's plan is then the spend of a year before.",
        default_text="the table's own periods",
    )
    start: Any = option(Kind(), "The first date or period of the table to plan.", metavar="DATE")
    end: Any = option(Kind(), "The last date or period of the table to plan.", metavar="DATE")
    units: tuple[str, ...] | None = option(Names(), "The units to plan.", default_text="all")

    def check(self) -> None:
        super().check()
        if self.periods is not None and (self.start is not None or self.end is not None):
            raise OptionError(
                f"{flag('periods')} plans the future, and {flag('start')} and {flag('end')} a part of "
                "the table.",
                "Give one or the other.",
            )


@dataclass(frozen=True, kw_only=True)
class GoalOptions(Options):
    section = "The goal"

    budget: Amount | None = option(
        _Amount(), "The total to split: an amount, or a change such as +10%.", default_text="today's"
    )
    marginal_roas: float | None = option(
        Number("of 0 or more", lambda roas: roas >= 0),
        "Leave the budget free, and spend as long as the next unit returns this much.",
    )
    target: Amount | None = option(
        _Amount(),
        "Find the least budget with an even chance of this total of the outcome, or of a change such as +2%.",
    )
    bounds: Bounds | None = option(
        _Bounds(),
        "A channel's least and most spend, as in tv=50k..80k or tv=-10%..+50%. One value fixes it, and "
        "an end that is left out follows `max_change`.",
    )
    max_change: float = option(
        Share("from 0 to 10", lambda share: 0 <= share <= 10, "For half, give 0.5 or 50%."),
        "The share by which a channel with no `bounds` may rise or fall.",
        default=DEFAULT_MAX_CHANGE,
        metavar="SHARE",
    )
    by_unit: bool = option(Switch(), "Move money between units too.", default=False)
    certainty: float = option(
        Share("from 0.5 to below 1", lambda chance: 0.5 <= chance < 1),
        "The chance of a gain that it takes to move money. At 0.5, the expected gain is the highest.",
        default=DEFAULT_CERTAINTY,
        metavar="P",
    )

    def check(self) -> None:
        super().check()
        goals = [name for name in ("budget", "marginal_roas", "target") if getattr(self, name) is not None]
        if len(goals) > 1:
            raise OptionError(f"{flag(goals[0])} and {flag(goals[1])} each set the budget.", "Give only one.")


@dataclass(frozen=True, kw_only=True)
class PlanOptions(GoalOptions, HorizonOptions):
    """Every option of a plan, beyond those for reading a table."""

    section = "Other questions"

    scenario: tuple[Any, ...] | None = option(
        _Scenario(),
        "Judge this plan, and seek none: changes such as 'tv *= 1.2', or a table of planned spend.",
        flags=("--try",),
    )
    next_test: bool = option(
        Switch(), "Rank the channels by what an experiment would gain through a better plan.", default=False
    )
    test_periods: int | None = option(
        Whole(1, 400), "The length of that experiment.", default_text="the best of 4, 8 and 13 weeks"
    )
    level: float | None = option(
        declared(LevelOption)["level"].kind,
        "The level of every interval.",
        default_text="the fit's",
        metavar="P",
    )

    def check(self) -> None:
        super().check()
        if self.test_periods is not None and not self.next_test:
            raise OptionError(f"{flag('test_periods')} needs {flag('next_test', True)}.")
        for name in sorted(self.changed().keys() & {"scenario", "target", "by_unit", "level"}):
            if self.next_test:
                raise OptionError(f"{flag(name)} does not apply to {flag('next_test', True)}.")
        if self.scenario is not None:
            for name in sorted(self.changed().keys() & declared(GoalOptions).keys()):
                raise OptionError(f"{flag('scenario')} gives the whole plan, so {flag(name)} does not apply.")
