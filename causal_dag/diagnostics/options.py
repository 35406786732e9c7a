"""What a user may say about a diagnosis, beyond the options of the estimate."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

from causal_dag.core.options.declaration import Options, option
from causal_dag.core.options.kinds import Choice, Kind, Number, OneName, Whole
from causal_dag.core.spelling import flag
from causal_dag.errors import OptionError
from causal_dag.graph.graph import Graph
from causal_dag.graph.options import Terms
from causal_dag.scm.interventions import ROAS_SHARES

_MOST_FAKES = 100_000  # A limit on time.


class Numbers(Kind):
    """A tuple of finite numbers, from one, a collection, or a list with commas."""

    annotation = "float | str | Iterable[float | str]"
    metavar = "K,K"

    def parse(self, name: str, value: Any) -> tuple[float, ...]:
        items = value.split(",") if isinstance(value, str) else value
        try:
            numbers = tuple(map(float, items if isinstance(items, Iterable) else [items]))
        except (TypeError, ValueError):
            numbers = ()
        if not (numbers and all(map(math.isfinite, numbers))):
            raise OptionError(f"Cannot read {flag(name, value)} as finite numbers.")
        return numbers


@dataclass(frozen=True, kw_only=True)
class CheckOptions(Options):
    section = "Checks"

    negative_control: tuple[str, ...] = option(
        Terms(), "Outcomes that the treatment cannot move.", default=(), default_text="the graph's"
    )
    benchmark: tuple[str, ...] = option(
        Terms(), "Controls to compare a confounder with.", default=(), default_text="the strongest"
    )
    multiples: tuple[float, ...] = option(
        Numbers(),
        "How many times as strong as the `benchmark` a hidden confounder might be.",
        default=(1.0, 2.0, 3.0),
        default_text="1,2,3",
    )
    outcome_multiples: tuple[float, ...] | None = option(
        Numbers(), "Other `multiples` for the confounder's link to the outcome."
    )
    noisy_control: str | None = option(
        OneName(), "A control that may be noisy.", default_text="the strongest"
    )
    reliability: float | None = option(
        Number("above 0 and at most 1", lambda share: 0 < share <= 1),
        "The share of the noisy control's variance that is signal.",
        metavar="P",
    )
    lift: float | None = option(
        Number("that is finite"), "An experiment's result, in the estimate's units.", metavar="EFFECT"
    )
    lift_se: float | None = option(
        Number("of 0 or more", lambda std_error: std_error >= 0),
        "The standard error of the `lift`.",
        metavar="SE",
    )
    lift_interval: tuple[float, ...] | None = option(
        Numbers(),
        "The interval of the `lift` at the `level`, in place of its standard error.",
        metavar="LOW,HIGH",
    )
    lift_roas: str | None = option(
        Choice(ROAS_SHARES),
        "The experiment's result is this ROAS. It needs a graph with curves.",
        default_text="neither, but the effect",
    )
    fakes: int | None = option(
        Whole(0, _MOST_FAKES),
        "How many fake treatments the A/A test fits. 0 skips the test, which is slow for some methods.",
        default_text="20 to 200, as needed",
    )
    seed: int = option(Whole(), "The seed for the fake treatments.", default=1)

    @property
    def has_experiment(self) -> bool:
        return any(each is not None for each in (self.lift, self.lift_se, self.lift_interval, self.lift_roas))

    @property
    def needs_question(self) -> bool:
        return bool(self.negative_control or self.benchmark or self.noisy_control or self.has_experiment)

    def resolved(self, graph: Graph) -> Self:
        """These options, with their lists split into names of the graph's nodes."""
        noisy = None if self.noisy_control is None else graph.one_name(self.noisy_control, "noisy control")
        return replace(
            self,
            negative_control=graph.names(self.negative_control, "negative control"),
            benchmark=graph.names(self.benchmark, "benchmark"),
            noisy_control=noisy,
        )

    def check(self) -> None:
        super().check()
        of_outcome = self.outcome_multiples or self.multiples
        if len(self.multiples) != len(of_outcome) or min(*self.multiples, *of_outcome) < 0:
            raise OptionError(
                f"{flag('multiples')} must be 0 or more, with as many {flag('outcome_multiples')} if those "
                "are given.",
                f"Write them like {flag('multiples', [1, 2, 3])}.",
            )
        if self.reliability is not None and self.noisy_control is None:
            raise OptionError(
                f"{flag('reliability')} belongs to one control.", f"Name it with {flag('noisy_control')}."
            )
        if self.has_experiment:
            self._check_experiment()

    def _check_experiment(self) -> None:
        interval = self.lift_interval
        if (self.lift_se is None) == (interval is None) or (self.lift is None and interval is None):
            raise OptionError(
                "A lift test needs its result and one measure of its precision.",
                f"Give {flag('lift')} with {flag('lift_se')}, or {flag('lift_interval')}.",
            )
        if interval is None:
            return
        inside = interval[0] if self.lift is None else self.lift
        if len(interval) != 2 or not interval[0] <= inside <= interval[1]:
            raise OptionError(
                f"{flag('lift_interval')} must be LOW,HIGH: an interval that holds any {flag('lift')} given."
            )
