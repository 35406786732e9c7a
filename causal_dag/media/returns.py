"""Each channel's return on ad spend (ROAS), as contrasts of the fitted model (Jin et al. 2017).

    average ROAS  = sum of value * (outcome - outcome with none of the channel) / its spend
    marginal ROAS = sum of value * (outcome with 1% more of it - outcome) / 1% of its spend

Both sums are over the table's rows. Mediators follow, and other channels' budgets follow only where the graph
has them caused by this one.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import networkx as nx
import numpy as np

from causal_dag.fitting.convergence import r_hat_and_ess
from causal_dag.fitting.model import FittedModel
from causal_dag.numerics.arrays import Floats
from causal_dag.scm.interventions import Intervention

_MARGINAL_STEP = 0.01
_ENTANGLED = (
    -0.5
)  # A judgement: at this posterior correlation, a pair's sum varies half as much as its parts.


@dataclass(frozen=True)
class PosteriorEstimate:
    """A posterior median, with an equal-tailed credible interval at the level of the result that holds it."""

    value: float
    interval: tuple[float, float]

    @classmethod
    def of(cls, draws: Floats, level: float) -> "PosteriorEstimate":
        low, median, high = np.quantile(draws, [(1 - level) / 2, 0.5, (1 + level) / 2]).tolist()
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
    status : {"identified", "not identified"}
        The figures of a channel that is not identified are only an association.
    open_path : str or None
        A path that confounds such a channel.
    from_data : float
        From 0, where the table adds nothing to the prior and the other channels, to 1.
    spend : float
        Over the table's rows.
    r_hat, effective_draws : float
        How well the chains agree on the average, and how many independent draws they are worth.
    """

    average: PosteriorEstimate
    marginal: PosteriorEstimate
    direct: PosteriorEstimate
    indirect: PosteriorEstimate
    status: Literal["identified", "not identified"]
    open_path: str | None
    from_data: float
    spend: float
    r_hat: float
    effective_draws: float


def scaled(channel: str, factor: float) -> list[Intervention]:
    return [Intervention(channel, "*=", factor)]


def money_gained(model: FittedModel, channel: str, *, direct: bool = False) -> Floats:
    """By all of the channel's spend. Shape (draws, chains)."""
    return -model.total_change(scaled(channel, 0.0), model.table.value, direct=direct)


def channel_return(
    model: FittedModel, channel: str, gained: Floats, level: float, open_paths: Mapping[str, str | None]
) -> ChannelReturn:
    spend = float(model.table.spend[channel].sum())
    extra = model.total_change(scaled(channel, 1 + _MARGINAL_STEP), model.table.value)
    direct = money_gained(model, channel, direct=True) if is_mediated(model, channel) else gained
    r_hat, effective_draws = r_hat_and_ess(gained)
    return ChannelReturn(
        average=PosteriorEstimate.of(gained / spend, level),
        marginal=PosteriorEstimate.of(extra / (_MARGINAL_STEP * spend), level),
        direct=PosteriorEstimate.of(direct / spend, level),
        indirect=PosteriorEstimate.of((gained - direct) / spend, level),
        status="not identified" if channel in open_paths else "identified",
        open_path=open_paths.get(channel),
        from_data=_from_data(model, channel),
        spend=spend,
        r_hat=r_hat,
        effective_draws=effective_draws,
    )


def is_mediated(model: FittedModel, channel: str) -> bool:
    return any(channel in each.specification.causes for each in model.equations[:-1])


def joint_returns(
    gained: Mapping[str, Floats], spend: Mapping[str, float], level: float
) -> dict[tuple[str, ...], PosteriorEstimate]:
    """The average return of each group of channels whose effects the table can hardly tell apart."""
    channels = list(gained)
    if len(channels) < 2:
        return {}
    correlations = np.corrcoef([gained[channel].ravel() for channel in channels])
    joint = {}
    for members in nx.connected_components(nx.from_numpy_array(np.asarray(correlations < _ENTANGLED))):
        group = tuple(channels[position] for position in sorted(members))
        if len(group) > 1:
            total = np.sum([gained[channel] for channel in group], axis=0)
            joint[group] = PosteriorEstimate.of(total / sum(spend[channel] for channel in group), level)
    return joint


def _from_data(model: FittedModel, channel: str) -> float:
    """The least among the equations that have the channel's curve."""
    shares = []
    for each in model.equations:
        if channel in each.specification.causes:
            shares.append(float(each.from_data[list(each.specification.curves).index(channel)]))
    return min(shares)
