"""A curve between two boxes of a finished layout, bent to keep clear of the others."""

from collections.abc import Collection
from typing import NamedTuple

# As shares of the distance between the ends. None is straight, since a link may already run there.
_BENDS = (0.2, -0.2, 0.35, -0.35, 0.55, -0.55, 0.8, -0.8, 1.1, -1.1)
_STEPS = 30
# In points.
_CLEARANCE = 5
_LEAST_SPAN = 220


class Area(NamedTuple):
    """A rectangle, with points as complex numbers."""

    centre: complex
    width: float
    height: float

    def contains(self, point: complex, margin: float = 0) -> bool:
        offset = point - self.centre
        return abs(offset.real) <= self.width / 2 + margin and abs(offset.imag) <= self.height / 2 + margin


def arc(start: Area, end: Area, boxes: Collection[Area], canvas: Area) -> list[complex]:
    """The four control points of a Bézier curve from the centre of ``start`` to that of ``end``."""
    others = [box for box in boxes if box not in (start, end)]
    span = end.centre - start.centre
    steps = [step / _STEPS for step in range(_STEPS + 1)]

    def control_point(bend: float) -> complex:
        return (start.centre + end.centre) / 2 + 1j * bend * span * max(1, _LEAST_SPAN / abs(span))

    def collisions(middle: complex) -> tuple[int, int]:
        points = [(1 - t) ** 2 * start.centre + 2 * t * (1 - t) * middle + t**2 * end.centre for t in steps]
        outside = sum(not canvas.contains(point) for point in points)
        return outside, sum(box.contains(point, _CLEARANCE) for point in points for box in others)

    middle = min(map(control_point, _BENDS), key=collisions)
    return [start.centre, (start.centre + 2 * middle) / 3, (end.centre + 2 * middle) / 3, end.centre]
