"""What a user may say about a causal question, and about the controls for it."""

from dataclasses import dataclass
from typing import Any

from causal_dag.core.options.declaration import Options, option
from causal_dag.core.options.kinds import Choice, Names, OneName, Whole
from causal_dag.core.spelling import flag
from causal_dag.errors import OptionError
from causal_dag.graph.notation import Term, require_lag_in_limit

EFFECTS = ("total", "direct")
PREFERENCES = ("precise", "smallest", "cheapest")

NameList = tuple[str | Term, ...]


class Terms(Names):
    """Nodes, perhaps with lags, as in ``tv[t-8..t], price``."""

    item_type = Term


class Periods(Whole):
    """A count of periods, within the limit on lags."""

    def parse(self, name: str, value: Any) -> int:
        periods = super().parse(name, value)
        require_lag_in_limit(periods)
        return periods


@dataclass(frozen=True, kw_only=True)
class QuestionOptions(Options):
    section = "The question"

    treatment: NameList | None = option(Terms(), "The cause, or several.", default_text="the graph's")
    outcome: str | None = option(OneName(), "The effect's target.", default_text="the graph's")
    effect: str = option(Choice(EFFECTS), "Which effect.", default="total")
    horizon: int | None = option(
        Periods(), "Later periods to count.", default_text="the longest declared delay"
    )


@dataclass(frozen=True, kw_only=True)
class SetOptions(Options):
    """How to choose among the valid adjustment sets."""

    section = "Controls"

    include: NameList = option(Terms(), "Controls that the set must hold.", default=())
    exclude: NameList = option(Terms(), "Controls that it must not hold.", default=())
    prefer: str = option(Choice(PREFERENCES), "Which valid set to use.", default="precise")


@dataclass(frozen=True, kw_only=True)
class ControlOptions(SetOptions):
    """The user's own controls, or else how to choose them."""

    adjust: NameList | None = option(
        Terms(), 'Your own controls; "" for none.', default_text="the recommended set"
    )

    def check(self) -> None:
        super().check()
        if self.adjust is not None and (self.include or self.exclude or self.prefer != "precise"):
            raise OptionError(
                f"{flag('adjust')} fixes the controls, so {flag('include')}, {flag('exclude')} and "
                f"{flag('prefer')} have nothing to choose.",
                "Give one or the other.",
            )
