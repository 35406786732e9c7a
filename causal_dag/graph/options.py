"""What a user may say about a causal question, and about the controls for it."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from causal_dag.core.options.declaration import Options, declared, option
from causal_dag.core.options.kinds import Assignments, Choice, Names, OneName, Switch, Whole
from causal_dag.core.options.level import DEFAULT_LEVEL, LevelOption
from causal_dag.core.spelling import flag
from causal_dag.errors import OptionError
from causal_dag.graph.notation import Term, require_lag_in_limit

ESTIMANDS = ("ate", "att")
ADJUSTED_EFFECTS = ("total", "direct")  # Those that one set of controls can give.
INDIRECT_EFFECTS = ("natural_indirect", "pure_natural_indirect")
MEDIATION_EFFECTS = ("natural_direct", "total_natural_direct", *INDIRECT_EFFECTS, "controlled_direct")
EFFECTS = (*ADJUSTED_EFFECTS, *MEDIATION_EFFECTS)
PREFERENCES = ("precise", "smallest", "cheapest")
DEFAULT_ROWS = 156  # Three years of weeks, the usual length of a media-mix table.

NameList = tuple[str | Term, ...]
Levels = tuple[tuple[str, float | str], ...]  # Mediators, each with its number or label.


class Terms(Names):
    """Nodes, perhaps with lags, as in ``tv[t-8..t], price``."""

    item_type = Term


class Periods(Whole):
    """A count of periods, within the limit on lags."""

    def parse(self, name: str, value: Any) -> int:
        periods = super().parse(name, value)
        require_lag_in_limit(periods)
        return periods


class AdjustedEffect(Choice):
    """The effects of a command that works with one set of controls."""

    def __init__(self) -> None:
        super().__init__(ADJUSTED_EFFECTS, {effect: effect for effect in MEDIATION_EFFECTS})

    def parse(self, name: str, value: Any) -> Any:
        effect = super().parse(name, value)
        if effect in MEDIATION_EFFECTS:
            raise OptionError(
                f"The {effect.replace('_', ' ')} effect cannot be judged here: it takes more "
                "than one adjusted regression.",
                "'identify' says whether the graph identifies it, 'estimate' gives it, and 'study' scores "
                f"against it. Where nothing interacts, all direct effects are {flag(name, 'direct')}.",
            )
        return effect


class MediatorLevels(Assignments):
    def parse(self, name: str, value: Any) -> Any:
        is_parsed = isinstance(value, tuple) and all(isinstance(pair, tuple) for pair in value)
        levels = super().parse(name, dict(value) if is_parsed else value)
        for node, level in levels.items():
            levels[node] = str(level)
            with suppress(TypeError, ValueError):
                levels[node] = float(level)
        return tuple(sorted(levels.items()))


@dataclass(frozen=True, kw_only=True)
class QuestionOptions(Options):
    section = "The question"

    treatment: NameList | None = option(Terms(), "The cause, or several.", default_text="the graph's")
    outcome: str | None = option(
        OneName(), "The node on which the effect is measured.", default_text="the graph's"
    )
    effect: str = option(AdjustedEffect(), "Which effect.", default="total")
    horizon: int | None = option(
        Periods(),
        "How many periods after the treatment its effect is counted for.",
        default_text="the longest declared delay",
    )


@dataclass(frozen=True, kw_only=True)
class EffectOptions(QuestionOptions):
    """A question that may also be about mediation."""

    effect: str = option(Choice(EFFECTS), "Which effect.", default="total")
    mediator: NameList = option(
        Terms(), "The mediators of a natural or controlled effect.", default=(), default_text="all"
    )
    at: Levels | None = option(MediatorLevels(), "Where a controlled direct effect holds a mediator.")

    @property
    def is_mediation(self) -> bool:
        return self.effect in MEDIATION_EFFECTS or bool(self.mediator or self.at)


@dataclass(frozen=True, kw_only=True)
class SetOptions(Options):
    """How to choose among the valid adjustment sets."""

    section = "Controls"

    include: NameList = option(Terms(), "Controls that the set must hold.", default=())
    exclude: NameList = option(
        Terms(),
        "Controls that the set must not hold. A bare name excludes every period of a series.",
        default=(),
    )
    prefer: str = option(
        Choice(PREFERENCES),
        "Which valid set to use: the most precise, the one with the fewest nodes, or the one whose nodes "
        "cost least.",
        default="precise",
    )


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


@dataclass(frozen=True, kw_only=True)
class EachQuestionOptions(EffectOptions):
    each: bool = option(Switch(), "Give each treatment its own set.", default=False)


@dataclass(frozen=True, kw_only=True)
class DisplayOptions(Options):
    """How much of an identification to show. The answer does not depend on these."""

    section = "Output"

    explain: bool = option(Switch(), "Show every node's role, the paths and the other routes.", default=False)
    max_sets: int | None = option(Whole(1), "How many minimal sets to list.")


@dataclass(frozen=True, kw_only=True)
class ModelOptions(LevelOption):
    """For the figures that a model's equations add to the graph's answer."""

    section = "For a model with equations"

    n: int | None = option(
        Whole(1),
        "The rows behind a standard error, in a linear model.",
        default_text=str(DEFAULT_ROWS),
        flags=("-n", "--rows"),
    )
    level: float = option(
        declared(LevelOption)["level"].kind,
        "The confidence level of the simulated bias, on the page of a model that is not linear.",
        default=DEFAULT_LEVEL,
        metavar="P",
    )


@dataclass(frozen=True, kw_only=True)
class CheckOptions(QuestionOptions):
    section = "What to judge"

    adjust: NameList | None = option(Terms(), "Your controls.", default_text="none")
    regression: NameList | None = option(
        Terms(), "All regressors of one model: say what each coefficient means."
    )
    explain: bool = option(Switch(), "Show every node's role and the paths.", default=False)


@dataclass(frozen=True, kw_only=True)
class ImplicationOptions(Options):
    most: int = option(Whole(1), "How many independences to list.", default=50)


@dataclass(frozen=True, kw_only=True)
class DrawOptions(Options):
    section = "Controls"

    adjust: NameList | None = option(Terms(), "Show what these controls block and open.")
    recommended: bool = option(Switch(), "Show what the recommended controls block.", default=False)

    def check(self) -> None:
        super().check()
        if self.recommended and self.adjust is not None:
            raise OptionError(
                f"{flag('recommended', True)} chooses the controls, so it takes no {flag('adjust')}.",
                "Give one or the other.",
            )
