"""Regression trees for a noisy, weighted target: one pruned tree, or gradient boosting that stops early.

Both need no tuning, and predict about a constant where there is nothing to find. Features have shape
(rows, columns). Boosting holds out rows by their position, so give them in a `cross_fitting.content_order`.
"""

from functools import partial
from typing import Any

import numpy as np

from causal_dag.learning.learners import Predictor, constant
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.rounding import snapped

# These and the trees' settings are judgements, whose accuracy benchmarks/uplift_accuracy.py measures.
_FEWEST_ROWS_FOR_BOOSTING = 200
_BINS = 64
_GRID_BITS = 20  # Boosting keeps its gradients in 32-bit floats, which hold such a grid exactly.


def pruned_tree(features: Floats, target: Floats, weights: Floats, seed: int) -> Predictor:
    """One tree, with only the splits that noise would hardly give. It finds sharp segments."""
    from sklearn.tree import DecisionTreeRegressor

    rows = len(target)
    bar = (2 * np.log(features.shape[1]) + 9) / rows
    model = DecisionTreeRegressor(
        max_depth=5, min_samples_leaf=max(20, rows // 100), ccp_alpha=bar, random_state=seed
    )
    return _OnRanks(model, features, target, weights, 4 * _BINS)


def boosted_trees(features: Floats, target: Floats, weights: Floats, seed: int, leaves: int = 5) -> Predictor:
    from sklearn.ensemble import HistGradientBoostingRegressor

    if len(target) < _FEWEST_ROWS_FOR_BOOSTING:
        return partial(constant, float(np.average(target, weights=weights)))
    model = HistGradientBoostingRegressor(
        learning_rate=0.12,
        max_iter=200,
        max_leaf_nodes=leaves,
        min_samples_leaf=max(20, len(target) // 200),
        early_stopping=True,
        validation_fraction=0.2,
        n_iter_no_change=6,
        tol=1e-4,
        random_state=seed,
    )
    return _OnRanks(model, features, target, weights, _BINS)


class _OnRanks:
    """Trees on ranks. They hold 32-bit numbers, which lose large values, and bin weighted rows slowly."""

    def __init__(self, model: Any, features: Floats, target: Floats, weights: Floats, bins: int) -> None:
        ordered = np.sort(features.T, axis=1)[:, np.arange(bins) * len(target) // bins]
        self._edges = list(map(np.unique, ordered))
        self._level = float(np.average(target, weights=weights))
        self._scale = float(np.sqrt(np.average((target - self._level) ** 2, weights=weights))) or 1.0
        # On a grid, rounding error cannot choose between two splits that part a node alike.
        standard = snapped((target - self._level) / self._scale, bits=_GRID_BITS)
        relative = snapped(weights / weights.mean(), 1.0, _GRID_BITS) if np.ptp(weights) else None
        self._model = model.fit(self._ranks(features), standard, relative)

    def __call__(self, features: Floats) -> Floats:
        return np.asarray(self._level + self._scale * self._model.predict(self._ranks(features)))

    def _ranks(self, features: Floats) -> Floats:
        return np.column_stack([np.searchsorted(*pair) for pair in zip(self._edges, features.T, strict=True)])
