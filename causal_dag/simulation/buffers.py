"""Memory that one run of a model hands on to the next, which spares it the page faults of fresh memory."""

import math
import threading

import numpy as np

from causal_dag.simulation.streams import Array


class Buffers(threading.local):
    """Named blocks of memory. Each thread has its own, and all are freed with this object."""

    def __init__(self) -> None:
        self._blocks: dict[str, Array] = {}

    def array(self, name: str, shape: tuple[int, ...]) -> Array:
        """An array of arbitrary values. It overwrites the last one that was given under this name."""
        size = math.prod(shape)
        if name not in self._blocks or self._blocks[name].size < size:
            self._blocks[name] = np.empty(size)
        return self._blocks[name][:size].reshape(shape)
