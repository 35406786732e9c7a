"""Feature hashing: each label of a row, and each cross of labels, as a 32-bit key."""

import numpy as np

from causal_dag.campaigns.clicks.options import Settings
from causal_dag.learning import ftrl
from causal_dag.tables.cells import Array
from causal_dag.tables.headers import header_key
from causal_dag.tables.logs.stream import Batch, Log

_INTERCEPT = 0


class FeatureHasher:
    def __init__(self, settings: Settings, log: Log) -> None:
        parts = [*settings.features, *(name for cross in settings.crosses for name in cross)]
        self.positions = [log.position(name) for name in parts]
        self._seeds = np.array([ftrl.name_seed(header_key(name)) for name in parts])
        self._settings = settings

    def keys(self, batch: Batch) -> Array:
        """Shape (rows, fields): the features, the crosses and the intercept."""
        keys = np.empty((len(batch), len(self.positions) + 1), np.uint32)
        start = 0
        for piece in batch.pieces:
            piece.hash(ftrl.label_keys, self.positions, self._seeds, keys[start:])
            start += len(piece)
        field = len(self._settings.features)
        part = field
        for cross in self._settings.crosses:  # Each takes the place of its parts.
            joined = np.zeros(len(keys), np.uint32)
            for _ in cross:
                joined = ftrl.number_keys(joined.astype(np.uint64) << 32 | keys[:, part], np.uint64(1))
                part += 1
            keys[:, field] = joined
            field += 1
        keys[:, field] = _INTERCEPT
        return np.ascontiguousarray(keys[:, : field + 1])
