"""The exported table's columns, under names that every tool accepts."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, count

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
    organic: dict[str, str]
    population: str | None
    sources: dict[str, str]
    spend: dict[str, str]  # By channel, in the same order. Its own column, where it has no other.
    value: str | None
    own_time: str | None  # The table's own dates, where the tool gets others.
    controls: tuple[str, ...]

    @property
    def curved(self) -> dict[str, str]:
        return _in_order(self.channels | self.organic)


def name_columns(
    model: JointModel,
    reserved: re.Pattern[str],
    *,
    time: str | None,
    unit: str | None,
    controls: Iterable[ControlColumn],
    has_population: bool,
    has_own_time: bool = False,
) -> Columns:
    """``reserved`` are the names that one tool keeps for itself."""
    sources: dict[str, str] = {}

    def add(source: str, wanted: str | None = None, own_name: str | None = None) -> str:
        """Enter the source under a new name that is an identifier in Python and R, and return that name."""
        stem = re.sub(r"\W+", "_", wanted or source).strip("_")
        is_taken = _RESERVED.fullmatch(stem) or (reserved.fullmatch(stem) and stem != own_name)
        if is_taken or not stem[:1].isalpha():
            stem = f"x_{stem}"
        candidates = chain([stem], (f"{stem}_{number}" for number in count(2)))
        name = next(name for name in candidates if name not in sources)
        sources[name] = source
        return name

    time_name = add(time or "date", own_name="date")
    unit_name = add(unit, own_name="geo") if unit else None
    outcome = add(model.outcome)
    channels = _in_order({channel: add(channel) for channel in model.windows})
    spend = dict(channels)
    for channel in channels:
        if model.graph.details(channel).spend:
            spend[channel] = add(spend_key(channel), f"{channel}_spend")
    return Columns(
        time=time_name,
        unit=unit_name,
        outcome=outcome,
        channels=channels,
        spend=spend,
        organic=_in_order({node: add(node) for node in model.organic}),
        value=None if model.value is None else add(VALUE, f"{model.outcome}_value"),
        population=add(model.graph.size or POPULATION) if has_population else None,
        own_time=add(time or "date", f"own_{time_name}") if has_own_time else None,
        controls=tuple(add(*_control_names(*column)) for column in controls),
        sources=sources,
    )


def _control_names(term: Term, ending: str) -> tuple[str, str]:
    """In the graph's words, and as a column should read."""
    lag = f" lag{term.lag}" if term.lag else ""
    return format_terms([term])[0] + ending, f"{term.name}{lag}{ending}"


def _in_order(names: dict[str, str]) -> dict[str, str]:
    """A tool may sort its channels, and the lists of settings must still line up with them."""
    return dict(sorted(names.items(), key=lambda item: item[1]))
