"""What a user may say about the sampler."""

from dataclasses import dataclass
from typing import Any

from causal_dag.core.options.declaration import Options, option
from causal_dag.core.options.kinds import Whole


def draws_option(default: int, help: str = "Draws from the posterior, over all chains.") -> Any:
    return option(Whole(100, 100_000), help, default=default)


@dataclass(frozen=True, kw_only=True)
class SamplerOptions(Options):
    section = "Method"

    draws: int = draws_option(2000)
    seed: int = option(Whole(), "Fixes every random draw.", default=0)
