"""Each row's outcome, split among the channels.

A channel's part is the posterior mean of what is lost without it, once the channels that drive it are gone.
So what passes from one channel through another counts once, for the first.
"""

from collections.abc import Sequence

from causal_dag.fitting.model import FittedModel, Scenario
from causal_dag.numerics.arrays import Floats
from causal_dag.scm.interventions import scaled

# A large table's means come from fewer draws, which bounds their cost.
_MOST_CELLS = 50_000_000
_FEWEST_DRAWS = 400


def channel_parts(model: FittedModel, channels: Sequence[str]) -> dict[str, Floats]:
    """In the units of the outcome, each of shape (rows,)."""
    drivers = {
        channel: frozenset(other for other in channels if channel in model.driven_by(other))
        for channel in channels
    }
    removed = {gone for channel in channels for gone in (drivers[channel], drivers[channel] | {channel})}
    scenarios = [Scenario([off for channel in gone for off in scaled(channel, 0.0)]) for gone in removed]
    few = model.thinned(max(_MOST_CELLS // (len(scenarios) * model.grid.observed.size), _FEWEST_DRAWS))
    change = dict(zip(removed, few.mean_changes(scenarios), strict=True))
    return {channel: change[drivers[channel]] - change[drivers[channel] | {channel}] for channel in channels}
