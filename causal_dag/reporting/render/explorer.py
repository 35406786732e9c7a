"""A picture with switches, and what every setting of them shows. A page only looks the answers up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from causal_dag.reporting.render.diagram.shapes import Diagram

ByState = Sequence[str]
"""One text for each state. Bit ``k`` of a state's number says whether switch ``k`` is on."""


@dataclass(frozen=True)
class Switch:
    label: str
    hint: str
    box: str | None
    """The box that works it too."""
    members: Sequence[str]
    """All that it turns on, which the label may cut short."""


@dataclass(frozen=True)
class Line:
    """A fixed text, with a status that changes. The mood is ``good`` or ``bad``."""

    text: str
    status: ByState
    mood: ByState


@dataclass(frozen=True)
class Gauge:
    """A value that moves along a scale, beside a fixed target. A value is NaN where there is none."""

    labels: tuple[str, str, str]
    """For the value, the target and the gap between them."""
    values: Sequence[float]
    target: float
    margins: Sequence[float] | None = None
    """How far each gap may be off, where the values are not exact."""


@dataclass(frozen=True)
class Explorer:
    switches: Sequence[Switch]
    presets: Mapping[str, int]
    """States by the label of their button. The page opens in the first."""
    verdict: ByState
    mood: ByState
    reasons: ByState
    lists: Mapping[str, Sequence[Line]]
    diagram: Diagram | None
    """A part of it with ``looks`` shows the one that ``looks[part.key]`` names."""
    looks: Mapping[str, ByState]
    fixed_boxes: Mapping[str, str]
    """Why each of the other boxes is no switch."""
    notes: Sequence[str] = ()
    gauge: Gauge | None = None
