"""What a user may say about how a table is to be read. None leaves a choice to the reader."""

from dataclasses import dataclass, replace
from typing import Self

from causal_dag.core.options.declaration import Options, option
from causal_dag.core.options.kinds import Choice, Switch, Text


@dataclass(frozen=True, kw_only=True)
class ArmOptions(Options):
    """Which labels of the treatment to compare."""

    section = "The question"

    control: str | None = option(Text(), "The treatment's control arm, where it has labels.", metavar="LABEL")
    treated: str | None = option(Text(), "The one arm to compare with the control.", metavar="LABEL")
    drop_mixed: bool = option(Switch(), "Leave out units that had both kinds of treatment.", default=False)


@dataclass(frozen=True, kw_only=True)
class ReadOptions(ArmOptions):
    section = "The table"

    time: str | None = option(
        Text(),
        'The column of dates or periods, or "none" to take rows as independent.',
        default_text="found in the table",
        metavar="COLUMN|none",
    )
    unit: str | None = option(
        Text(), "The column of a panel's regions, or of a log's users.", metavar="COLUMN|none"
    )
    missing: str | None = option(
        Choice(("drop", "zero")), "What to do with empty cells.", default_text="refuse"
    )
    encoding: str | None = option(Text(), "The file's text encoding.")
    decimal: str | None = option(Choice((".", ",")), "The decimal mark, where the file leaves it open.")
    date_order: str | None = option(
        Choice(("dmy", "mdy", "ymd")), "The order of day, month and year, where the dates leave it open."
    )
    sheet: str | None = option(Text(), "The sheet of a workbook.")

    def with_axes(self, time: str | None, unit: str | None) -> Self:
        """These options, with a graph's time and unit columns where the user named none."""
        return replace(
            self,
            time=time if self.time is None else self.time,
            unit=unit if self.unit is None else self.unit,
        )
