"""Random numbers keyed by seed, node, draw and replication block.

A block's numbers are drawn period by period, so fewer periods are a prefix of more. Which replications
are asked for together, and by which worker, changes nothing.
"""

from collections.abc import Callable
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISeedSequence
from numpy.typing import NDArray

Array = NDArray[np.float64]
Draw = Callable[[np.random.Generator, tuple[int, ...]], Any]
# Replications that share a generator. It is part of every seed, so another value would change all draws.
BLOCK = 32


class _Key(ISeedSequence):
    """A hash as a seed: as well mixed as a SeedSequence, and far quicker to make."""

    def __init__(self, *parts: object) -> None:
        self._text = ascii(parts).encode()

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        return np.frombuffer(blake2b(self._text).digest(), dtype, n_words)


@dataclass(frozen=True)
class Streams:
    seed: int | str
    replications: range = range(1)
    # A lone sample has blocks of one, so that it draws nothing in vain.
    block: int = BLOCK

    def draw(
        self,
        node: str,
        site: object,
        draw: Draw,
        periods: int,
        units: int,
        allocate: Callable[[tuple[int, ...]], Array] = np.empty,
    ) -> NDArray[Any]:
        """Shape (periods, units, replications). ``allocate`` gives the array in which blocks are joined."""
        first = self.replications.start
        stop = self.replications.stop
        block = self.block
        pieces = []
        for start in range(first - first % block, stop, block):
            key: Any = _Key(self.seed, node, site, start // block)
            numbers = draw(np.random.Generator(np.random.SFC64(key)), (periods, units, block))
            pieces.append(numbers[..., max(first - start, 0) : stop - start])
        if len(pieces) == 1:
            return np.ascontiguousarray(pieces[0])
        is_float = pieces[0].dtype == np.float64
        joined = allocate((periods, units, stop - first)) if is_float else None
        return np.concatenate(pieces, axis=2, out=joined)
