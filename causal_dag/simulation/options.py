"""What a user may say about a simulation."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from causal_dag.core.options.declaration import Options, option
from causal_dag.core.options.kinds import Assignments


@dataclass(frozen=True, kw_only=True)
class ParameterOptions(Options):
    parameters: Mapping[str, Any] | None = option(Assignments(), "Change a parameter.", flags=("--set",))
