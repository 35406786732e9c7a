"""Feature hashing: each label of a row, and each cross of labels, as a 32-bit key."""

from itertools import islice

import numpy as np

from causal_dag.campaigns.clicks.options import Settings
from causal_dag.learning import ftrl
from causal_dag.tables.cells import Array
from causal_dag.tables.headers import header_key
from causal_dag.tables.logs import Batch, Log

_INTERCEPT = 0


class FeatureHasher:
    def __init__(self, settings: Settings, log: Log) -> None:
        parts = [*settings.features, *(name for cross in settings.crosses for name in cross)]
        self.positions = [log.position(name) for name in parts]
        self._seeds = np.array([ftrl.name_seed(header_key(name)) for name in parts])
        self._settings = settings

    def keys(self, batch: Batch) -> Array:
        """Shape (rows, fields): the features, the crosses and the intercept."""
        columns = (
            _label_keys(batch, position, seed)
            for position, seed in zip(self.positions, self._seeds, strict=True)
        )
        fields = list(islice(columns, len(self._settings.features)))
        for cross in self._settings.crosses:
            joined = np.zeros(len(batch), np.uint32)
            for part in islice(columns, len(cross)):
                joined = ftrl.number_keys(joined.astype(np.uint64) << 32 | part, np.uint64(1))
            fields.append(joined)
        return np.stack([*fields, np.full(len(batch), _INTERCEPT, np.uint32)]).T.copy()


def _label_keys(batch: Batch, position: int, seed: np.uint64) -> Array:
    pieces = []
    for data, edges, codes in batch.utf8(position):
        keys = ftrl.label_keys(data, edges, seed)
        pieces.append(keys if codes is None else keys[codes])
    return np.concatenate(pieces)
