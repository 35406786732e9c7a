"""What a user may say about an out-of-home campaign and its tables."""

from dataclasses import dataclass
from typing import Any

from causal_dag.core.options.declaration import Options, option
from causal_dag.core.options.kinds import Choice, Kind, Names, Text, Whole, as_list
from causal_dag.core.options.level import LevelOption
from causal_dag.core.spelling import flag
from causal_dag.errors import OptionError
from causal_dag.learning.options import Learner
from causal_dag.tables.options import ReadOptions


class _Moment(Kind):
    """A date or a time. It is read with the tables, whose order of dates and whose zone it shares."""

    annotation = "str | date"
    metavar = "DATE"


class _Places(Names):
    """Cells of the visits' table, so a number stays one until it is spelt as they are."""

    def parse(self, name: str, value: Any) -> tuple[Any, ...]:
        return tuple(as_list(value))


class _Headers(Names):
    def parse(self, name: str, value: Any) -> tuple[str, ...]:
        parts = (part.strip() for text in super().parse(name, value) for part in text.split(","))
        return tuple(filter(None, parts))


@dataclass(frozen=True, kw_only=True)
class CampaignOptions(Options):
    section = "The campaign"

    start: Any = option(_Moment(), "The campaign's first day.", required=True)
    end: Any = option(_Moment(), "The campaign's last day.", default_text="that of the passes")
    store: tuple[Any, ...] = option(_Places(), "The places that the ad is for.", default=())


@dataclass(frozen=True, kw_only=True)
class ExposureOptions(CampaignOptions, LevelOption):
    section = "Method"

    adjust: tuple[str, ...] | None = option(
        _Headers(), "Columns of the people's table, known before the campaign.", default_text="segments"
    )
    learner: Any = option(
        Learner(("logistic", "forest", "boosting"), aliases={"linear": "logistic"}),
        "The learner for the models of exposure and of visits. In Python, also any scikit-learn classifier.",
        default="logistic",
    )
    seed: int = option(
        Whole(), "The seed for the network of people, the folds and the draws of matches.", default=0
    )


@dataclass(frozen=True, kw_only=True)
class LogOptions(ReadOptions):
    person: str | None = option(
        Text(), "The column of people's IDs, in all three tables.", default_text="person", metavar="COLUMN"
    )
    time: str | None = option(
        Text(), "The column of times, in the passes and the visits.", default_text="time", metavar="COLUMN"
    )
    place: str | None = option(
        Text(), "The column of places, in the visits.", default_text="place", metavar="COLUMN"
    )
    viewable: str | None = option(
        Text(),
        "The column that says whether the ad could be seen on a pass.",
        default_text="viewable",
        metavar="COLUMN",
    )
    timezone: str | None = option(
        Text(), "The time zone of the city, and of times written without one, as in Europe/Paris."
    )
    # Other commands take "zero", so it is let through to be refused with a reason.
    missing: str | None = option(
        Choice(("drop",), aliases={"zero": "zero"}), "What to do with empty cells.", default_text="refuse"
    )

    def check(self) -> None:
        super().check()
        if self.missing == "zero":
            raise OptionError("A pass or a visit can only be dropped.", f"Give {flag('missing', 'drop')}.")
