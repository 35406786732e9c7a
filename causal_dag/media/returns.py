"""Each channel's return on ad spend (ROAS), as contrasts of the fitted model (Jin et al. 2017).

    average ROAS  = sum of value * (outcome - outcome with none of the channel) / its spend
    marginal ROAS = sum of value * (outcome with 1% more of it - outcome) / 1% of its spend

Both sums are over the table's rows. Mediators follow, and other channels' budgets follow only where the graph
has them caused by this one. For a window, only the spend in it changes, and its later effects count too.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import networkx as nx
import numpy as np

from causal_dag.estimators.curves.returns import median_and_interval
from causal_dag.fitting.convergence import r_hat_and_ess
from causal_dag.fitting.model import FittedModel, Scenario
from causal_dag.media.rows import Window
from causal_dag.numerics.arrays import Floats
from causal_dag.scm.interventions import ROAS_SHARES, Intervention, scaled

Status = Literal["identified", "calibrated", "not identified"]

_MARGINAL_STEP = ROAS_SHARES["marginal"]
# A judgement: channels are entangled if their sum varies half as much as it would were they independent. For
# two of one size, that is a posterior correlation of -0.5.
_ENTANGLED = 0.5
_CLEAR_LEAD = 0.9  # A judgement: the chance from which a channel is called the best.
_LINKS = (-0.3, -0.5, -0.7)  # The partial correlations that join such a group, tried from the loosest.


@dataclass(frozen=True)
class PosteriorEstimate:
    """A posterior median, with an equal-tailed credible interval at the level of the result that holds it."""

    value: float
    interval: tuple[float, float]

    @classmethod
    def of(cls, draws: Floats, level: float) -> "PosteriorEstimate":
        median, low, high = median_and_interval(draws.ravel(), level).tolist()
        return cls(median, (low, high))


@dataclass(frozen=True)
class ChannelReturn:
    """What one channel returns for each unit of its spend.

    Attributes
    ----------
    average, marginal : PosteriorEstimate
        The return on all of its spend, and on 1% more.
    direct, indirect : PosteriorEstimate
        The parts of the average that bypass the modelled mediators, and that pass through them.
    status : {"identified", "calibrated", "not identified"}
        A calibrated channel is confounded in the table, and its figures come from its experiments alone.
        The figures of a channel that is not identified are only an association.
    open_path : str or None
        A path that confounds a channel of either kind.
    from_data : float
        From 0, where the table and the experiments add nothing to the prior and the other channels, to 1.
    spend : float
        Over the table's rows.
    r_hat, effective_draws : float
        How well the chains agree on the average, and how many independent draws they are worth.
    """

    average: PosteriorEstimate
    marginal: PosteriorEstimate
    direct: PosteriorEstimate
    indirect: PosteriorEstimate
    status: Status
    open_path: str | None
    from_data: float
    spend: float
    r_hat: float
    effective_draws: float


@dataclass(frozen=True, eq=False)
class ReturnDraws:
    """A `ChannelReturn` before it is summed up. Each array has the shape (draws, chains)."""

    average: Floats
    marginal: Floats
    direct: Floats
    spend: float
    from_data: float
    is_identified: bool = True  # By the graph, or else by an experiment.
    open_path: str | None = None
    is_calibrated: bool = False

    @property
    def status(self) -> Status:
        return (
            "calibrated" if self.is_calibrated else "identified" if self.is_identified else "not identified"
        )

    def summary(self, level: float) -> ChannelReturn:
        is_known = np.isfinite(self.average).all()
        r_hat, effective_draws = r_hat_and_ess(self.average) if is_known else (math.nan, math.nan)
        return ChannelReturn(
            average=PosteriorEstimate.of(self.average, level),
            marginal=PosteriorEstimate.of(self.marginal, level),
            direct=PosteriorEstimate.of(self.direct, level),
            indirect=PosteriorEstimate.of(self.average - self.direct, level),
            status=self.status,
            open_path=self.open_path,
            from_data=self.from_data,
            spend=self.spend,
            r_hat=r_hat,
            effective_draws=effective_draws,
        )

    def unknown(self, spend: float) -> "ReturnDraws":
        nothing = np.full_like(self.average, np.nan)
        return replace(self, average=nothing, marginal=nothing, direct=nothing, spend=spend)


def return_draws(
    model: FittedModel, channels: Sequence[str], window: Window | None = None
) -> tuple[dict[str, ReturnDraws], Floats]:
    """Each channel's, which is NaN with no spend; and without a window, the money that all of them bring."""
    periods = None if window is None else window.periods
    scenarios = {}
    for channel in channels:
        scenarios[channel, "none"] = Scenario(scaled(channel, 0.0, periods))
        scenarios[channel, "more"] = Scenario(scaled(channel, 1 + _MARGINAL_STEP, periods))
        if is_mediated(model, channel):
            scenarios[channel, "direct"] = Scenario(scaled(channel, 0.0, periods), direct=True)
    no_media = Scenario(_none_of(channels, None) if window is None else ())
    *totals, without_media = model.total_changes([*scenarios.values(), no_media], _weights(model, window))
    change = dict(zip(scenarios, totals, strict=True))
    returns = {}
    for channel in channels:
        spend = spend_in(model, channel, window)
        divisor = spend or math.nan
        returns[channel] = ReturnDraws(
            average=-change[channel, "none"] / divisor,
            marginal=change[channel, "more"] / (_MARGINAL_STEP * divisor),
            direct=-change.get((channel, "direct"), change[channel, "none"]) / divisor,
            spend=spend,
            from_data=_from_data(model, channel),
            is_calibrated=channel in model.equations[-1].calibrated_channels,
        )
    return returns, -without_media


def is_clearly_best(channel: str, returns: Mapping[str, ReturnDraws]) -> bool:
    """Whether its average return is the highest of these in nearly all draws."""
    highest = np.max([each.average for each in returns.values()], axis=0)
    return bool(np.mean(returns[channel].average == highest) >= _CLEAR_LEAD)


def spend_in(model: FittedModel, channel: str, window: Window | None) -> float:
    spend = model.table.spend[channel]
    return float((spend if window is None else spend[window.rows]).sum())


def is_mediated(model: FittedModel, channel: str) -> bool:
    return any(channel in each.specification.causes for each in model.equations[:-1])


def joint_returns(
    model: FittedModel, returns: Mapping[str, ReturnDraws], level: float, window: Window | None = None
) -> dict[tuple[str, ...], PosteriorEstimate]:
    """The average return of each group of channels whose effects the table can hardly tell apart.

    Partial correlations link them, since among k that move as one, the plain ones are only -1 / (k - 1).
    """
    # Effects that pass through each other overlap, and so have no plain sum.
    modelled = {each.specification.outcome for each in model.equations}
    gained = {
        channel: each.average.ravel() * each.spend
        for channel, each in returns.items()
        if each.is_identified and channel not in modelled and each.average.std() > 0
    }
    channels = list(gained)
    if len(channels) < 2:
        return {}
    precision = np.linalg.pinv(np.corrcoef(list(gained.values())), hermitian=True)
    partial = -precision / np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
    joint: dict[tuple[str, ...], PosteriorEstimate] = {}
    for link in _LINKS:
        for members in nx.connected_components(nx.from_numpy_array(np.asarray(partial < link))):
            group = tuple(channels[position] for position in sorted(members))
            parts = np.array([gained[channel] for channel in group])
            is_new = not any(group[0] in other for other in joint)
            if is_new and parts.sum(axis=0).var() < _ENTANGLED * parts.var(axis=1).sum():
                spend = sum(returns[channel].spend for channel in group)
                change = model.total_change(_none_of(group, window), _weights(model, window))
                joint[group] = PosteriorEstimate.of(-change / spend, level)
    return joint


def _none_of(channels: Sequence[str], window: Window | None) -> list[Intervention]:
    periods = None if window is None else window.periods
    return [off for channel in channels for off in scaled(channel, 0.0, periods)]


def _weights(model: FittedModel, window: Window | None) -> Floats:
    """No unit acts on another, so changing all and counting some is the same as changing those alone."""
    return model.table.value if window is None else model.table.value * window.of_units


def _from_data(model: FittedModel, channel: str) -> float:
    """The least among the equations that have the channel's curve. A calibrated one holds all its return."""
    last = model.equations[-1]
    shares = []
    for each in last.calibrated if channel in last.calibrated_channels else model.equations:
        if channel in each.specification.causes:
            shares.append(float(each.from_data[list(each.specification.curves).index(channel)]))
    return min(shares)
