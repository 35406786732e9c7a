"""The exported table's columns, under names that every tool accepts."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import Self

from causal_dag.graph.channels import VALUE, spend_key
from causal_dag.graph.notation import Term, format_terms
from causal_dag.interop.mmm.joint_model import JointModel

POPULATION = "population"
# R's reserved words, and names that the tools give to columns or dimensions of their own.
_RESERVED = re.compile(
    "if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN|NA"
    "|ds|dep_var|auto|intercept|channel|control"
)
# A control's term, and the ending that tells apart its columns, such as a category's levels.
ControlColumn = tuple[Term, str]


@dataclass(frozen=True)
class Columns:
    """Names in the exported table. ``sources`` says what each column holds, in the graph's own words."""

    time: str
    unit: str | None
    outcome: str
    channels: dict[str, str]
    population: str | None
    sources: dict[str, str]
    spend: dict[str, str]  # By channel, in the same order. Its own column, where it has no other.
    value: str | None
    controls: tuple[str, ...] = ()

    def with_controls(self, controls: Iterable[ControlColumn]) -> Self:
        sources = dict(self.sources)
        names = []
        for term, ending in controls:
            lag = f" lag{term.lag}" if term.lag else ""
            names.append(_add(sources, format_terms([term])[0] + ending, f"{term.name}{lag}{ending}"))
        return replace(self, sources=sources, controls=tuple(names))


def name_columns(model: JointModel, time: str | None, unit: str | None, needs_population: bool) -> Columns:
    """All but the controls, which may depend on the data."""
    sources: dict[str, str] = {}
    time = _add(sources, time or "date")
    unit = _add(sources, unit) if unit else None
    outcome = _add(sources, model.outcome)
    channels = {channel: _add(sources, channel) for channel in model.windows}
    # A tool may sort its channels, and the lists of settings must still line up with them.
    channels = dict(sorted(channels.items(), key=lambda item: item[1]))
    spend = dict(channels)
    for channel in channels:
        if model.graph.details(channel).spend:
            spend[channel] = _add(sources, spend_key(channel), f"{channel}_spend")
    return Columns(
        time=time,
        unit=unit,
        outcome=outcome,
        channels=channels,
        spend=spend,
        value=None if model.value is None else _add(sources, VALUE, f"{model.outcome}_value"),
        population=_add(sources, model.graph.size or POPULATION) if needs_population and unit else None,
        sources=sources,
    )


def _add(sources: dict[str, str], source: str, wanted: str | None = None) -> str:
    """Enter the source under a new name that is an identifier in Python and R, and return that name."""
    stem = re.sub(r"\W+", "_", wanted or source).strip("_")
    if not stem[:1].isalpha() or _RESERVED.fullmatch(stem):
        stem = f"x_{stem}"
    candidates = chain([stem], (f"{stem}_{number}" for number in count(2)))
    name = next(name for name in candidates if name not in sources)
    sources[name] = source
    return name
