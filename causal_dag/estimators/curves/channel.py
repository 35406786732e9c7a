"""One node's carry-over and saturation, as a column and as weights for each kind of return.

Inside, the weights of the lags add up to one, so carried spend is in units of spend a period, and the
half-way point does not move with the decay. In a graph or a model, lag 0 has weight one.
"""

from typing import NamedTuple

import numpy as np

from causal_dag.core.limits import require_memory
from causal_dag.errors import DataError
from causal_dag.estimators.curves.terms import Declared
from causal_dag.estimators.design import Design
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats, Integers, sum_by
from causal_dag.scm.curves.adstock import GeometricAdstock
from causal_dag.scm.curves.saturation import SATURATIONS, Hill, SaturationCurve
from causal_dag.tables.dataset import Dataset

KINDS = ("long_run", "same_period", "average", "marginal")
# Judgements. The floors are shares of typical spend, and the last is a share of the rows.
_FLOOR = 0.005
_FLOOR_WHEN_STEEP = 0.2
_MOST_NEGATIVE = 0.25


class Parameter(NamedTuple):
    low: float
    high: float
    centre: float
    width: float
    starts: tuple[float, ...]


# `half` is the logarithm of a multiple of the typical spend, and `slope` a logarithm. A unit's curve is
# stretched both ways by its size to the power `scaling`. The search box, the penalty and the starts are
# judgements, which tests/estimators/test_curves.py checks for coverage.
PARAMETERS = {
    "decay": Parameter(0.0, 0.99, 0.45, 0.6, (0.15, 0.5, 0.8, 0.15, 0.5, 0.8)),
    "half": Parameter(-6.0, 7.0, 0.0, 2.0, (0.5, -1.0, 0.0, 0.0, 0.6, -0.7)),
    "slope": Parameter(-1.4, 2.5, 0.2, 0.9, (0.0, 0.0, 0.0, 1.2, 1.2, 1.2)),
    "scaling": Parameter(-1.0, 2.0, 0.5, 1.0, (1.0, 0.0, 1.0, 0.0, 1.0, 0.0)),
}


class Channel:
    """For one chunk of replications. ``at`` holds the free parameters, of shape (trials, variants, free)."""

    def __init__(self, declared: Declared, design: Design, chunk: Dataset) -> None:
        self.declared = declared
        self.name = declared.name
        self._design = design
        spend = chunk.columns[self.name]
        lags = np.array(declared.lags)
        saturation = declared.saturation
        require_memory(8 * spend.size * len(lags), f"The carry-over of '{self.name}'", "Lower its max_lag.")
        # Rows whose history crosses a gap or a unit get a wrong value here, and the design never reads them.
        self._history = np.zeros((len(spend), len(lags), chunk.rows))
        for position, lag in enumerate(declared.lags):
            self._history[:, position, lag:] = spend[:, : chunk.rows - lag]
        self._ages = lags - lags[0]
        self._rows = design.positions(slice(0, design.rows))
        treatment = design.plan.question.treatment
        counted = np.array([Term(self.name, lag) in treatment for lag in declared.lags], float)
        self._raised = np.array([counted, counted * (lags == 0)])  # For the long run, and the same period.
        self.is_negative = (spend < 0).mean(axis=1) * (saturation is not None)
        free = {"decay": declared.decay is None and len(lags) > 1}
        self.log_sizes = None
        if saturation is not None:
            free["half"] = saturation.half is None
            free["slope"] = saturation.curve == "hill" and saturation.slope is None
            if free["half"] and chunk.unit is not None and not design.plan.is_binary:
                free["scaling"] = True
                self.log_sizes = _log_sizes(chunk.unit, chunk.columns[design.outcome.name], spend)
                spend = spend / np.exp(self.log_sizes)
        self.typical: Floats = np.where(spend.any(axis=1), np.sqrt(np.mean(spend**2, axis=1)), 1.0)
        # A logistic curve that is flat before the lowest spend could have any height, so it is ruled out.
        is_logistic = saturation is not None and saturation.curve == "logistic"
        self._least_half = np.maximum(np.quantile(spend, 0.1, axis=1), 0) / 4 * is_logistic
        self.free = tuple(name for name, is_free in free.items() if is_free)

    def failures(self, explain: bool) -> Floats:
        """NaN for the replications whose column cannot be spend, and zero for the rest."""
        failed = self.is_negative > _MOST_NEGATIVE
        if explain and failed[0]:
            raise DataError(
                f"'{self.name}' saturates, but is negative in {self.is_negative[0]:.0%} of the rows.",
                "A saturation curve starts at zero. Give raw spend, not centred or differenced values.",
            )
        return np.where(failed, np.nan, 0.0)

    def natural(self, at: Floats, owner: Integers) -> dict[str, Floats]:
        """All parameters, each of shape (trials, variants, 1), and the weights of the lags with their sum."""
        declared = self.declared
        ones = np.ones((*at.shape[:2], 1))
        values = {name: at[..., position, None] for position, name in enumerate(self.free)}
        values.setdefault("decay", ones * (declared.decay or 0.0))
        weights = GeometricAdstock(values["decay"]).weight(self._ages)
        total = weights.sum(axis=2, keepdims=True)
        if (saturation := declared.saturation) is not None:
            if saturation.half is None:
                least = self._least_half[owner, None, None]
                typical = self.typical[owner, None, None]
                values["half"] = least + typical * np.exp(values["half"])
            else:
                values["half"] = saturation.half / total
            values["slope"] = np.exp(values["slope"]) if "slope" in values else ones * (saturation.slope or 1)
        return {**values, "weights": weights / total, "total": total}

    def carried(self, values: dict[str, Floats], owner: Integers) -> tuple[Floats, Floats | None]:
        """Carried spend on every row, as if in a unit of typical size; and each row's size, if any."""
        carried = values["weights"] @ of_owners(self._history, owner)
        if self.log_sizes is None:
            return carried, None
        sizes = np.exp(values["scaling"] * of_owners(self.log_sizes, owner)[:, None])
        return carried / sizes, sizes

    def evaluate(self, at: Floats, owner: Integers, levels: Floats) -> tuple[Floats, Floats]:
        """The curve on every row; and what a coefficient of one adds to each of the `KINDS` of return, and
        then to the outcome at each steady level of spend."""
        values = self.natural(at, owner)
        carried, sizes = self.carried(values, owner)
        height = self._saturate(carried, values)
        curve = height if sizes is None else height * sizes
        loadings = np.ones((*at.shape[:2], len(KINDS) + len(levels)))
        if not self._raised.any():
            return curve, 0 * loadings
        loadings[..., :2] = values["weights"] @ self._raised.T
        if self.declared.saturation is not None:
            spend, height, added = (each[..., self._rows] for each in (carried, height, curve))
            slopes = self._steepness(spend, height, values, owner)
            # Steepness times spend is finite even at zero, so the marginal return needs no floor.
            gains = self._curve(values).semi_elasticity(spend, height)
            if sizes is not None:
                spend = spend * sizes[..., self._rows]
                gains *= sizes[..., self._rows]
            loadings[..., :2] *= slopes.mean(axis=2, keepdims=True)
            loadings[..., 2] = added.sum(axis=2)
            loadings[..., 3] = gains.sum(axis=2)
            loadings[..., 2:4] /= spend.sum(axis=2, keepdims=True)
        if self._design.plan.is_binary:
            loadings[..., :2] = self.by_row(at, owner).mean(axis=3)
        if len(levels):
            loadings[..., len(KINDS) :] = self._saturate(levels, values)
        return curve, loadings

    def by_row(self, at: Floats, owner: Integers) -> Floats:
        """What the long-run and same-period loadings are averages of: (trials, variants, 2, rows)."""
        values = self.natural(at, owner)
        spend = self.carried(values, owner)[0][..., self._rows]
        effects = []
        for weights in values["weights"] * self._raised[:, None, None]:
            share = weights.sum(axis=2, keepdims=True)
            if self._design.plan.is_binary:
                off = ((values["weights"] - weights) @ of_owners(self._history, owner))[..., self._rows]
                effects.append(self._saturate(off + share, values) - self._saturate(off, values))
            else:
                effects.append(share * self._steepness(spend, self._saturate(spend, values), values, owner))
        return np.stack(effects, axis=2)

    @staticmethod
    def floor(slope: Floats, typical: Floats) -> Floats:
        """The least spend at which a Hill curve's steepness is read. At zero, a slope below 1 makes it
        infinite, and the first cent spent in an idle period would outweigh all other periods."""
        return typical * (_FLOOR + _FLOOR_WHEN_STEEP * np.maximum(1 - slope, 0))

    def _curve(self, values: dict[str, Floats]) -> SaturationCurve:
        assert self.declared.saturation is not None
        family = SATURATIONS[self.declared.saturation.curve]
        return family(**{name: values[name] for name in family.priors})

    def _saturate(self, spend: Floats, values: dict[str, Floats]) -> Floats:
        return spend if self.declared.saturation is None else self._curve(values)(spend)

    def _steepness(self, spend: Floats, height: Floats, values: dict[str, Floats], owner: Integers) -> Floats:
        if self.declared.saturation is None:
            return np.ones_like(spend)
        curve = self._curve(values)
        if isinstance(curve, Hill):
            floor = self.floor(curve.slope, self.typical[owner, None, None])
            if (spend < floor).any():
                height = np.where(spend < floor, curve(floor) * (spend >= 0), height)
                spend = np.maximum(spend, floor)
        slopes: Floats = curve.derivative(spend, height)
        return slopes


def of_owners(values: Floats, owner: Integers) -> Floats:
    """Each trial's replication. A lone replication is left to broadcast, which saves the copy."""
    return values if len(values) == 1 else values[owner]


def _log_sizes(unit: Integers, outcome: Floats, spend: Floats) -> Floats:
    """Each row's unit against the typical one, by mean outcome if that is positive, or else by mean spend."""
    rows = np.bincount(unit)
    sold, spent = (
        sum_by(values, unit, len(rows))[:, rows > 0] / rows[rows > 0] for values in (outcome, spend)
    )
    spent = np.where(spent > 0, spent, np.abs(spent).mean(axis=1, keepdims=True))
    logs = np.log(np.where((sold > 0).all(axis=1, keepdims=True), sold, spent))
    centred: Floats = logs - logs.mean(axis=1, keepdims=True)
    return centred[:, np.cumsum(rows > 0)[unit] - 1]
