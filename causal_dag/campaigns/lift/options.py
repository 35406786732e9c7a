"""What a user may say about a campaign, the method for its lift, and its table."""

from dataclasses import dataclass
from typing import Any

from causal_dag.campaigns.lift.methods.cohort_fit import ALIGNMENTS
from causal_dag.campaigns.lift.methods.registry import METHODS
from causal_dag.core.options.declaration import Options, option
from causal_dag.core.options.kinds import Choice, Kind, Switch, Text, Whole, as_list
from causal_dag.core.options.level import LevelOption
from causal_dag.core.spelling import flag
from causal_dag.errors import OptionError
from causal_dag.tables.numbers.typed import Money
from causal_dag.tables.options import ReadOptions


class Labels(Kind):
    """A tuple of units' names. They stay as they are, to be spelt as the table's own cells are."""

    annotation = "str | int | Iterable[Any]"
    metavar = "A,B"
    is_repeatable = True

    def parse(self, name: str, value: Any) -> tuple[Any, ...]:
        return tuple(as_list(value))


@dataclass(frozen=True)
class Start:
    units: tuple[Any, ...] | None  # None: every treated unit that has no start of its own.
    period: Any


class Starts(Labels):
    """A tuple of `Start`, from a period, from texts such as UNIT=DATE, or from a mapping."""

    annotation = "Any"
    metavar = "[UNIT=]DATE"

    def parse(self, name: str, value: Any) -> tuple[Start, ...]:
        if hasattr(value, "items"):  # A pandas Series is no Mapping.
            return tuple(Start(Labels().parse(name, units), period) for units, period in value.items())
        starts = []
        for item in super().parse(name, value):
            if isinstance(item, str) and "=" in item:
                units, _, period = item.rpartition("=")
                starts.append(Start((units,), period))
            else:
                starts.append(Start(None, item))
        if sum(start.units is None for start in starts) > 1:
            raise OptionError(
                f"There is more than one {flag(name)}, and nothing says whose each is.",
                f"For staggered starts, give {flag(name, 'UNIT=DATE')} for each unit, or a 0/1 column as "
                f"{flag('treated')}.",
            )
        return tuple(starts)


@dataclass(frozen=True, kw_only=True)
class CampaignOptions(Options):
    section = "The campaign"

    outcome: str = option(Text(), "The column that the campaign should raise.", metavar="COLUMN")
    treated: tuple[Any, ...] = option(
        Labels(), "The units that had the campaign, or a 0/1 column that marks it.", default=()
    )
    start: tuple[Start, ...] = option(
        Starts(), "The campaign's first period. For staggered starts, give each unit its own.", default=()
    )
    end: Any = option(
        Kind(),
        "The last period to count. A month, a quarter or a year counts whole.",
        default_text="the table's last",
        metavar="DATE",
    )
    cost: float | None = option(
        Money("other than 0", lambda cost: cost != 0, "Give the whole campaign's cost."),
        "The whole campaign's cost, for ROAS. Spend withheld is negative.",
    )
    duration: int | None = option(
        Whole(1), "In place of `start`: what could a campaign of this many periods detect?"
    )
    choose: int | None = option(
        Whole(1), "In place of `start`: pick this many units for a test, counting any that are `treated`."
    )
    donors: tuple[Any, ...] | None = option(
        Labels(), "The only units to compare with.", default_text="all untreated"
    )
    exclude: tuple[Any, ...] = option(Labels(), "Units to leave out.", default=())

    @property
    def is_planned(self) -> bool:
        return self.duration is not None or self.choose is not None

    def check(self) -> None:
        super().check()
        if self.outcome is None:
            raise _unnamed_columns()
        if self.choose is not None and self.start:
            raise OptionError(
                f"{flag('choose')} picks the units of a campaign that has not run, and {flag('start')} "
                "measures one that has.",
                "Give one of them.",
            )
        if self.duration is not None and self.start:
            raise OptionError(
                f"{flag('duration')} plans a campaign that has not run, and {flag('start')} measures one "
                "that has.",
                f"Give one of them. For a campaign's last period, give {flag('end')}.",
            )


@dataclass(frozen=True, kw_only=True)
class MethodOptions(LevelOption):
    section = "Method"

    method: str = option(Choice(("auto", *METHODS)), "How to predict the treated units.", default="auto")
    align: str | None = option(
        Choice(ALIGNMENTS),
        "Whether each donor is shifted or scaled to the treated units' level in the history.",
        default_text="the method's",
    )
    trend: bool = option(
        Switch(), "Carry the history's trend in the gap through the campaign.", default=False
    )
    drift: str = option(
        Choice(("graded", "pretest")),
        "Widen the interval for a drift by degrees, or only once a test suspects one.",
        default="graded",
    )


@dataclass(frozen=True, kw_only=True)
class PanelOptions(ReadOptions):
    """A table's options, where the rows can never be taken as independent."""

    section = "The table"

    time: str | None = option(
        Text(), "The dates or periods.", default_text="found in the table", metavar="COLUMN"
    )
    unit: str | None = option(Text(), "The stores or regions.", metavar="COLUMN")

    def check(self) -> None:
        super().check()
        if self.unit is None or "none" in (self.unit, self.time):
            raise _unnamed_columns()


def _unnamed_columns() -> OptionError:
    return OptionError(
        "A lift needs a table with a row for each unit and period.",
        f"Name its columns with {flag('unit')}, {flag('time')} and {flag('outcome')}.",
    )
