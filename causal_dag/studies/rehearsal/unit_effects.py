"""How a panel's units differ: in each node's level, in the size of its noise, and in its curves.

The model's units are numbered from the smallest outcome to the largest, and all follow that number.
"""

import numpy as np

from causal_dag.numerics.arrays import Floats
from causal_dag.studies.rehearsal.equation_text import figure, spell, times, total
from causal_dag.studies.rehearsal.observed import ObservedData

# Judgements, checked together by benchmarks/rehearse_accuracy.py.
_UNITS_A_COEFFICIENT = 2
_MOST_COEFFICIENTS = 5
_ALIKE = 0.1


class UnitEffects:
    def __init__(self, observed: ObservedData, outcome: str) -> None:
        self._observed = observed
        self._outcome = outcome
        self._order = np.argsort(observed.by_unit(observed.column(outcome)), kind="stable")
        count = observed.units
        unit = str(observed.graph.unit)
        self._rank = observed.helper(unit, "rank")
        width = int(np.clip(count // _UNITS_A_COEFFICIENT, 2, _MOST_COEFFICIENTS))
        self._powers = np.vander(np.linspace(-1, 1, count), width, increasing=True)
        self.equations = {self._rank: f"2 * {spell(unit)} / {count - 1} - 1"}

    def add_level(self, node: str) -> None:
        observed = self._observed
        if observed.has_unit_levels(node):
            self.equations[observed.helper(node, "level")] = self._scattered(
                observed.by_unit(observed.column(node))
            )

    def add_constant(self, name: str, values: Floats) -> None:
        """One that grows with the unit is a multiple of the outcome's level, so that the two stay in step."""
        observed = self._observed
        sizes = observed.by_unit(observed.column(self._outcome))
        if min(values.min(), sizes.min()) > 0 and np.log(values / sizes).std() < np.log(values).std():
            self.equations[name] = times(self._scattered(values / sizes), observed.centre(self._outcome))
        else:
            self.equations[name] = self._scattered(values)

    def scale(self, node: str, residuals: Floats) -> str:
        """A factor for the node's noise, whose mean square is 1."""
        variances = self._observed.by_unit(residuals**2)[self._order]
        weights, _ = self._curve(np.log(variances + 0.01 * variances.mean() + 1e-300) / 2)
        logs = self._powers @ weights
        # Short series differ this much by chance.
        if logs.std() < max(_ALIKE, 2 * np.sqrt(len(weights) / self._observed.rows)):
            return "1"
        weights[0] -= np.log(np.exp(2 * logs).mean()) / 2
        name = self._observed.helper(node, "scale")
        self.equations[name] = f"exp({self._text(weights)})"
        return spell(name)

    def _scattered(self, values: Floats) -> str:
        """A curve in the unit's rank, and noise for what that leaves."""
        levels = values[self._order]
        is_positive = bool(levels.min() > 0)
        weights, rest = self._curve(np.log(levels) if is_positive else levels)
        scatter = f"per_unit(normal(0, {figure(rest, 3)}))" if rest > 1e-9 * np.abs(weights).max() else "0"
        text = total([self._text(weights), scatter])
        return f"exp({text})" if is_positive else text

    def _curve(self, values: Floats) -> tuple[Floats, float]:
        weights = np.linalg.lstsq(self._powers, values)[0].astype(np.float64)
        return weights, float((values - self._powers @ weights).std())

    def _text(self, weights: Floats) -> str:
        weights = np.where(np.abs(weights) > 1e-9 * np.abs(weights).max(), weights, 0)  # Rounding error.
        rank = spell(self._rank)
        powers = [rank if k == 1 else f"{rank}**{k}" for k in range(1, len(weights))]
        return total([figure(weights[0], 6), *map(times, map(figure, weights[1:]), powers)])
