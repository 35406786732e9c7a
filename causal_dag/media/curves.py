"""What a fit has learnt of each channel's response, its carry-over, and the scale on which effects add up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from causal_dag.estimators.curves.returns import median_and_interval
from causal_dag.fitting.fitted_equation import FittedEquation, echoed
from causal_dag.fitting.model import FittedModel, Scenario
from causal_dag.fitting.outcome_scale import LOG
from causal_dag.media.returns import PosteriorEstimate
from causal_dag.media.rows import Window
from causal_dag.numerics.arrays import Floats
from causal_dag.scm.interventions import scaled

MULTIPLES = (0.0, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0, 1.25, 1.5, 1.75, 2.0)
NEARLY_ALL = 0.9
# A large table's curves come from fewer draws, which bounds their cost.
_MOST_CELLS = 50_000_000
_FEWEST_DRAWS = 200


@dataclass(frozen=True)
class CarryOver:
    """How a channel's direct effect on one node is spread over time, with any echo of that node's past.

    Attributes
    ----------
    at_once : PosteriorEstimate
        The share of the carried spend that acts in its own period.
    mean_lag : PosteriorEstimate
        In periods.
    duration : PosteriorEstimate
        The periods, counting its own, in which 90% of it has acted.
    max_lag : int
        The window: the last lag at which the spend itself may act.
    """

    at_once: PosteriorEstimate
    mean_lag: PosteriorEstimate
    duration: PosteriorEstimate
    max_lag: int


@dataclass(frozen=True)
class ScaleChoice:
    """The scale on which effects add up.

    Attributes
    ----------
    name : {"level", "log", "between"}
        The likeliest. On the log scale, effects multiply.
    chances : dict of str to float
        The posterior chance of each.
    power : PosteriorEstimate
        That of the Box-Cox transformation: 1 for the level, and 0 for the logarithm.
    """

    name: Literal["level", "log", "between"]
    chances: dict[Literal["level", "log", "between"], float]
    power: PosteriorEstimate

    @classmethod
    def of(cls, equation: FittedEquation, level: float) -> "ScaleChoice":
        power = np.where(equation.draws.power > LOG, equation.draws.power, 0.0)
        chances: dict[Literal["level", "log", "between"], float] = {
            "level": float(np.mean(power == 1)),
            "log": float(np.mean(power == 0)),
            "between": float(np.mean((power > 0) & (power < 1))),
        }
        return cls(max(chances, key=chances.__getitem__), chances, PosteriorEstimate.of(power, level))


def response_curves(
    model: FittedModel, channels: Sequence[str], multiples: Sequence[float], level: float, window: Window
) -> Floats:
    """The money that each channel brings at multiples of its spend in the window, against none of it.

    Shape (3, channels, multiples): the median, and the interval's ends.
    """
    factors = sorted({0.0, *multiples})
    scenarios = [
        Scenario(scaled(channel, factor, window.periods)) for channel in channels for factor in factors
    ]
    cells = len(scenarios) * model.grid.observed.size
    few = model.thinned(max(_MOST_CELLS // cells, _FEWEST_DRAWS))
    totals = few.total_changes(scenarios, model.table.value * window.of_units).reshape(
        len(channels), len(factors), -1
    )
    gained = totals[:, np.searchsorted(factors, multiples)] - totals[:, :1]
    return median_and_interval(np.moveaxis(gained, -1, 0), level)


def carry_over(model: FittedModel, channel: str, level: float) -> dict[str, CarryOver]:
    """By the node that the channel acts on."""
    found = {}
    for node, max_lag, weights in _lag_weights(model, channel):
        durations = 1.0 + (weights.cumsum(axis=1) < NEARLY_ALL).sum(axis=1)
        found[node] = CarryOver(
            at_once=PosteriorEstimate.of(weights[:, 0], level),
            mean_lag=PosteriorEstimate.of(weights @ np.arange(weights.shape[1]), level),
            duration=PosteriorEstimate.of(durations, level),
            max_lag=max_lag,
        )
    return found


def share_after_the_end(model: FittedModel, channel: str, window: Window) -> float:
    """Of a window's spend, the share that is carried past the table's last period, by its slowest curve."""
    spend = np.abs(model.table.spend[channel][window.rows])
    periods_left = model.grid.shape[1] - 1 - model.grid.period[window.rows]
    shares = [0.0]
    for *_, weights in _lag_weights(model, channel) if spend.any() else ():
        late = 1 - weights.mean(axis=0).cumsum()
        shares.append(float(np.average(late.take(periods_left, mode="clip"), weights=spend)))
    return max(shares)


def _lag_weights(model: FittedModel, channel: str) -> Iterator[tuple[str, int, Floats]]:
    """Each node that it acts on, the outcome first, with the window and weights of shape (draws, lags)."""
    for equation in reversed(model.with_calibrated):
        for position, response in enumerate(equation.form.responses):
            if response.node != channel or channel not in equation.specification.causes:
                continue
            weights = equation.draws.shapes[:, position].weights(response.max_lag)
            if echoes := equation.echoes(equation.draws):
                longer = np.pad(weights, ((0, 0), (0, model.grid.shape[1])))
                weights = echoed(longer, {lag: echo.mean(axis=1) for lag, echo in echoes.items()})
                weights /= weights.sum(axis=1, keepdims=True)
            yield equation.specification.outcome, int(response.max_lag), weights
