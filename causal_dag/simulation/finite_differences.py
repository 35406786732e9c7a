"""The finite difference that gives a numeric treatment's average derivative.

    forward               (y(x + h) - y(x)) / h
    central               (y(x + h) - y(x - h)) / 2h
    three-point forward   (-3 y(x) + 4 y(x + h) - y(x + 2h)) / 2h

The last two are exact for a quadratic. The rule and the step h are chosen on a pilot run. The constants are
judgements, which tests/simulation/test_truth.py checks against effects that are known in closed form.
"""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from causal_dag.errors import ModelError
from causal_dag.scm.expression import PythonFunction
from causal_dag.simulation.potential_outcomes import Arm, PotentialOutcomes
from causal_dag.simulation.streams import Array
from causal_dag.simulation.world import World

Stencil = Mapping[int, float]  # Multiples of the step, each with its weight.
_FORWARD = {0: -1.0, 1: 1.0}
_CENTRAL = {-1: -0.5, 1: 0.5}
_THREE_POINT_FORWARD = {0: -1.5, 1: 2.0, 2: -0.5}
# In standard deviations of the treatment. Jumps need a wide step, or too few rows would show one.
_TINY_STEP = 1e-12
_SMALL_STEP = 1e-4
_WIDE_STEP = 0.1
_POINT_MASS = 1e-3  # With a larger share of rows at its minimum, the treatment has a floor.


class FiniteDifference:
    """``values`` are the treatment's with no intervention, which show what kind of variable it is."""

    def __init__(self, outcomes: PotentialOutcomes, pilot: World, treatment: str, values: Array) -> None:
        self._outcomes = outcomes
        self._pilot = pilot
        self._treatment = treatment
        self._is_count = not (values % 1).any()
        self._minimum = float(values.min())
        self._share_at_minimum = float(np.mean(values == self._minimum))
        self._has_floor = self._share_at_minimum > _POINT_MASS
        self._scale = _robust_scale(values)

    def arms(self) -> list[Arm]:
        return self._across_jumps() if self._has_jumps() else self._along_curve()

    def _along_curve(self) -> list[Arm]:
        with suppress(ModelError):
            # On a straight line any step is right, and a long one loses the fewest digits.
            long = self._slopes(_FORWARD, self._scale)
            if np.allclose(long, self._slopes(_FORWARD, _WIDE_STEP * self._scale), rtol=1e-5, atol=0):
                return self._arms(_FORWARD, self._scale)
        step = _SMALL_STEP * self._scale
        stencil = self._stencil(step)
        if stencil is _THREE_POINT_FORWARD:
            near = np.abs(self._slopes(stencil, step))
            far = np.abs(self._slopes(stencil, 10 * step))
            if near.mean() > 1.05 * far.mean():
                raise self._infinite_slope()
        return self._arms(stencil, step)

    def _across_jumps(self) -> list[Arm]:
        if self._is_count:
            return self._arms(_FORWARD, 1.0)
        step = _WIDE_STEP * self._scale
        if self._minimum > 0 and not self._has_floor:
            tapered = self._arms(_CENTRAL, step, taper_below=10 * step)
            if self._is_defined(tapered):
                return tapered
        if self._has_floor:
            # Chance jumps all but never fall within so short a step. A jump at the floor always does.
            near = np.abs(self._slopes(_FORWARD, _TINY_STEP * self._scale))
            far = np.abs(self._slopes(_FORWARD, step))
            if np.mean(near > 10 * far) > self._share_at_minimum / 4:
                raise self._infinite_slope()
        return self._arms(self._stencil(step), step)

    def _stencil(self, step: float) -> Stencil:
        """Central, unless the treatment can only go up, as spend that rests at zero can."""
        is_bounded = self._has_floor or 0 <= self._minimum < 20 * step
        if is_bounded or not self._is_defined(self._arms(_CENTRAL, step)):
            return _THREE_POINT_FORWARD
        return _CENTRAL

    def _has_jumps(self) -> bool:
        equations = self._outcomes.discontinuous_equations()
        if not equations:
            return False
        if not all(isinstance(equation, PythonFunction) for equation in equations):
            return True
        # Python functions cannot be read, only tried. A jump makes a slope depend wildly on the step.
        step = _WIDE_STEP * self._scale
        try:
            near = self._slopes(_FORWARD, step / 20)
            far = self._slopes(_FORWARD, step / 10)
        except ModelError:
            return True
        return bool(np.abs(near - far).max() > 0.25 * np.abs(near).max())

    def _arms(self, stencil: Stencil, step: float, taper_below: float = 0.0) -> list[Arm]:
        return [
            Arm(weight / step, shifted_by={self._treatment: multiple * step}, taper_below=taper_below)
            for multiple, weight in stencil.items()
        ]

    def _slopes(self, stencil: Stencil, step: float) -> Array:
        return self._outcomes.contrast(self._pilot, self._arms(stencil, step))

    def _is_defined(self, arms: list[Arm]) -> bool:
        try:
            self._outcomes.contrast(self._pilot, arms)
        except ModelError:
            return False
        return True

    def _infinite_slope(self) -> ModelError:
        return ModelError(
            f"The effect of one more unit of '{self._treatment}' is infinite: the outcome rises vertically "
            "from its lowest values.",
            "Give the curve a finite slope there: sqrt(x + 1), or hill() with a slope of 1 or more. "
            "For on against off, make the treatment a 0/1 node.",
        )


def _robust_scale(values: Array) -> float:
    """The standard deviation, or the range of the middle 70% where a long tail makes that the smaller."""
    deviation = float(values.std()) or float(np.abs(values).max())
    low, high = np.quantile(values, [0.15, 0.85])
    return min(deviation, float(high - low) or deviation)
