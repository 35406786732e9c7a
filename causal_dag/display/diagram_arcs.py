"""A curve between two boxes of a finished layout, bent to keep clear of the others."""

from collections.abc import Collection
from typing import NamedTuple

# As shares of the distance between the ends. None is straight, since a link may already run there.
_BENDS = (0.2, -0.2, 0.35, -0.35, 0.55, -0.55, 0.8, -0.8, 1.1, -1.1)
_STEPS = 60
_CLEARANCE = 5


class Area(NamedTuple):
    """A rectangle, with points as complex numbers."""

    centre: complex
    width: float
    height: float

    def holds(self, point: complex, margin: float = 0) -> bool:
        offset = point - self.centre
        return abs(offset.real) <= self.width / 2 + margin and abs(offset.imag) <= self.height / 2 + margin


def arc(start: Area, end: Area, boxes: Collection[Area], canvas: Area) -> list[complex]:
    """The four control points of a Bézier curve from the edge of ``start`` to the edge of ``end``."""
    others = [box for box in boxes if box not in (start, end)]
    steps = [step / _STEPS for step in range(_STEPS + 1)]

    def blend(bend: float, s: float, t: float) -> complex:
        """The polar form of a parabola: a point on it where s = t, and else a control point of that part."""
        peak = (start.centre + end.centre) / 2 + 1j * bend * (end.centre - start.centre)
        return (1 - s) * (1 - t) * start.centre + (s + t - 2 * s * t) * peak + s * t * end.centre

    def faults(bend: float) -> tuple[int, int]:
        points = [blend(bend, t, t) for t in steps]
        outside = sum(not canvas.holds(point) for point in points)
        return outside, sum(box.holds(point, _CLEARANCE) for point in points[::2] for box in others)

    bend = min(_BENDS, key=faults)
    free = [t for t in steps if not (start.holds(blend(bend, t, t)) or end.holds(blend(bend, t, t)))]
    s, t = free[0], free[-1]
    first, middle, last = blend(bend, s, s), blend(bend, s, t), blend(bend, t, t)
    return [first, (first + 2 * middle) / 3, (last + 2 * middle) / 3, last]
