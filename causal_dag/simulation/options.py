"""What a user may say about a simulation."""

import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from causal_dag.core.options.declaration import Options, option
from causal_dag.core.options.kinds import Assignments, Choice, Kind, Number, Switch, Whole, refusal
from causal_dag.scm.interventions import Change
from causal_dag.tables.writing import FORMATS


class Changes(Kind):
    """One intervention or several, which only the model can read."""

    annotation = "str | Mapping[str, Any] | Iterable[str | Mapping[str, Any]]"
    metavar = "CHANGE"
    is_repeatable = True

    def parse(self, name: str, value: Any) -> tuple[Change, ...]:
        if isinstance(value, str | Mapping):
            return (value,)
        if not isinstance(value, Iterable):
            raise refusal(name, value, "a change such as x=1, or a list of them")
        return tuple(value)


@dataclass(frozen=True, kw_only=True)
class ParameterOptions(Options):
    parameters: Mapping[str, Any] | None = option(Assignments(), "Change a parameter.", flags=("--set",))


@dataclass(frozen=True, kw_only=True)
class SeedOption(Options):
    seed: int | None = option(Whole(), "Fixes every draw.", default_text="a new one, which is reported")


@dataclass(frozen=True, kw_only=True)
class SampleOptions(SeedOption, ParameterOptions):
    n: int = option(Whole(1), "Rows, or a panel's periods.", default=156, flags=("-n", "--rows"))
    do: tuple[Change, ...] = option(
        Changes(),
        "An intervention: x=1, x+=1, x*=1.1, x[10..20]*=1.1 in a window, or a rule such as x=z>0.",
        default=(),
    )
    latent: bool = option(Switch(), "Also give the latent nodes.", default=False)


@dataclass(frozen=True, kw_only=True)
class CityOptions(SeedOption):
    people: int = option(Whole(100), "How many live there.", default=5_000)
    effect: float = option(
        Number("from 0 to 1", lambda effect: 0 <= effect <= 1),
        "The chance that a first exposure prompts a visit.",
        default=0.1,
    )
    confounding: float = option(
        Number("from 0 to 3", lambda confounding: 0 <= confounding <= 3),
        "How much commuting and living near the store raise both exposure and visits, from 0 to 3.",
        default=1.0,
    )
    format: str = option(Choice(FORMATS), "The format of the files.", default="csv")


def new_seed() -> int:
    """A seed that is short enough to type again."""
    return secrets.randbelow(10**9)
