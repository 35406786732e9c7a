"""What a user may say about a fit."""

from dataclasses import dataclass

from causal_dag.core.options.declaration import Options, option
from causal_dag.core.options.kinds import Whole
from causal_dag.core.options.level import LevelOption


@dataclass(frozen=True, kw_only=True)
class _SamplerOptions(Options):
    section = "Method"

    draws: int = option(Whole(100, 100_000), "Draws from the posterior, over all chains.", default=2000)
    seed: int = option(Whole(), "Fixes every draw.", default=0)


@dataclass(frozen=True, kw_only=True)
class FitOptions(_SamplerOptions, LevelOption):
    """Every option of a fit, beyond those for reading the table."""
