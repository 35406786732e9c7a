"""The confidence level, which every function that gives an interval takes."""

from dataclasses import dataclass

from causal_dag.core.options.declaration import Options, option
from causal_dag.core.options.kinds import Number

DEFAULT_LEVEL = 0.95


@dataclass(frozen=True, kw_only=True)
class LevelOption(Options):
    section = "Method"

    # Under a half, the likeliest intent is a significance level, and 0.05 would give a 5% interval.
    level: float = option(
        Number("from 0.5 to below 1", lambda level: 0.5 <= level < 1, "For a 90% interval, give 0.9."),
        "The confidence level of every interval.",
        default=DEFAULT_LEVEL,
        metavar="P",
    )
