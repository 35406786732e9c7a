"""What a user may say about a fit."""

from dataclasses import dataclass
from typing import Any

from causal_dag.core.options.declaration import Options, option
from causal_dag.core.options.kinds import Kind, Names, Whole
from causal_dag.core.options.level import LevelOption
from causal_dag.core.spelling import flag
from causal_dag.errors import OptionError
from causal_dag.fitting.options import SamplerOptions

PLOT_KINDS = ("returns", "curves", "contributions", "shares", "fitted", "holdout")


@dataclass(frozen=True, kw_only=True)
class FitOptions(SamplerOptions, LevelOption):
    """Every option of a fit, beyond those for reading the table."""

    section = "Method"

    holdout: int | None = option(
        Whole(1, 100),
        "Also predict this many last stretches of the table, each from a fit to what came before.",
    )
    horizon: int | None = option(
        Whole(1), "The periods in each stretch of `holdout`.", default_text="a quarter of a year"
    )

    def check(self) -> None:
        super().check()
        if self.horizon is not None and self.holdout is None:
            raise OptionError(f"{flag('horizon')} needs a hold-out.", f"Add {flag('holdout', 3)}.")


@dataclass(frozen=True, kw_only=True)
class WindowOptions(Options):
    section = "The return on a part of the spend"

    start: Any = option(Kind(), "The first date or period of the spend.", metavar="DATE")
    end: Any = option(Kind(), "The last date or period of the spend.", metavar="DATE")
    units: tuple[str, ...] | None = option(Names(), "The units in which it was spent.")


def require_holdout_for(plot_kind: str | None, has_holdout: bool, has_window: bool) -> None:
    if plot_kind == "holdout" and not has_holdout:
        raise OptionError("This fit has no hold-out to plot.", f"Fit with {flag('holdout', 3)}.")
    if plot_kind == "holdout" and has_window:
        raise OptionError(
            "The plot of the hold-out has its own periods, in all units.",
            f"Leave out {flag('start')}, {flag('end')} and {flag('units')}.",
        )
