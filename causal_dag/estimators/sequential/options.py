"""What a user may say about the g-formula and the marginal structural model."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from causal_dag.core.options.declaration import Options, option
from causal_dag.core.options.kinds import Names, Whole

_PIECE = re.compile(r"`[^`]*`|\"[^\"]*\"|'[^']*'|.", re.DOTALL)


class Changes(Names):
    """Interventions, as texts such as ``"a0 = 1, a1 = l1"`` or as mappings of nodes to values."""

    annotation = "str | Mapping[str, Any] | Iterable[str | Mapping[str, Any]]"
    metavar = "CHANGE"

    def parse(self, name: str, value: Any) -> tuple[str, ...]:
        if isinstance(value, Mapping):
            return tuple(f"{node} = {level}" for node, level in value.items())
        if isinstance(value, Iterable) and not isinstance(value, str):
            return tuple(change for each in value for change in self.parse(name, each))
        changes = [""]
        depth = 0
        for piece in _PIECE.findall(str(value)):
            depth += (piece in "([") - (piece in ")]")
            if piece == "," and not depth:
                changes.append("")
            else:
                changes[-1] += piece
        return tuple(change.strip() for change in changes if change.strip())


@dataclass(frozen=True, kw_only=True)
class ScenarioOptions(Options):
    section = "Treatments that follow one another"

    scenario: tuple[str, ...] = option(
        Changes(), 'What to set the treatments to: values or rules, as in "a0 = 1, a1 = l1".', default=()
    )
    against: tuple[str, ...] = option(
        Changes(), "The scenario to compare with.", default=(), default_text="the table as it was"
    )


@dataclass(frozen=True, kw_only=True)
class SequenceOptions(ScenarioOptions):
    section = ScenarioOptions.section

    degree: int | None = option(
        Whole(1, 8),
        "The highest degree of the curves and products in g_formula and msm; 1 for straight lines.",
        default_text="4 for g_formula and 2 for msm, as far as the rows allow",
    )
