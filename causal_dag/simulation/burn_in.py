"""How long feedback takes to forget its starting values, found by coupling.

Runs that share their noise but start from different values are simulated for longer and longer, until
they end alike.
"""

from collections.abc import Mapping

import numpy as np

from causal_dag.errors import ModelError
from causal_dag.scm.operations import Value
from causal_dag.simulation.streams import Array, Streams
from causal_dag.simulation.structural_model import StructuralModel
from causal_dag.simulation.world import World

# Judgements. The longest run is enough for feedback of 0.995, and the tolerances are far below the sampling
# error of any table.
_LENGTHS = (25, 50, 100, 200, 400, 800, 1600, 3200)
_TOLERANCE = 1e-6
_RELATIVE_TOLERANCE = 1e-4
_REPLICATIONS = 4


def settling_time(model: StructuralModel) -> int | None:
    """In periods. None where the start is never forgotten, as in a random walk."""
    loops = [node for node in model.schedule.looped if node not in model.schedule.starts]
    if not loops:
        return 0
    try:
        return next((length for length in _LENGTHS if _has_coupled(model, loops, length)), None)
    except ModelError:
        return None


def _has_coupled(model: StructuralModel, loops: list[str], length: int) -> bool:
    streams = Streams("burn-in", range(_REPLICATIONS), _REPLICATIONS)

    def ending(initial: Mapping[str, Value]) -> Array:
        """Shape (nodes, periods, units, replications)."""
        world = World(model, streams, length + model.schedule.longest_lag, 0, initial)
        return np.array([world.read(node, length, world.periods) for node in loops])

    from_one = ending({})
    from_half = ending(dict.fromkeys(loops, 0.5))
    if np.abs(from_half - from_one).max() > _TOLERANCE:
        return False
    # A floor or a count merges two near starts long before the series has climbed to its level.
    from_end = ending(dict(zip(loops, from_one[:, -1], strict=True)))
    climbed = np.abs(from_one - 1).max(axis=(1, 2, 3), keepdims=True)
    return bool((np.abs(from_end - from_one) <= _TOLERANCE + _RELATIVE_TOLERANCE * climbed).all())
