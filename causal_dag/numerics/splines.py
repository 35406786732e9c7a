"""Natural cubic splines, in a form whose penalty on curvature is diagonal (Green and Silverman 1994)."""

import numpy as np

from causal_dag.numerics.arrays import Floats


class Spline:
    """A basis for each replication of one variable: a constant, a line, and then ever rougher curves.

    The columns are orthonormal across the knots, as the margins of mgcv's tensor products are.
    """

    def __init__(self, values: Floats, size: int) -> None:
        knots = np.array([_knots(row, size) for row in values])
        self._low = knots[:, :1]
        self._range = knots[:, -1:] - knots[:, :1]
        self._knots = knots = (knots - self._low) / self._range
        gaps = np.diff(knots)
        inner = np.arange(size - 2)
        differences = np.zeros((len(knots), size - 2, size))
        differences[:, inner, inner] = 1 / gaps[:, :-1]
        differences[:, inner, inner + 2] = 1 / gaps[:, 1:]
        differences[:, inner, inner + 1] = -differences.sum(axis=2)
        overlap = np.zeros((len(knots), size - 2, size - 2))
        overlap[:, inner, inner] = (gaps[:, :-1] + gaps[:, 1:]) / 3
        overlap[:, inner[1:], inner[:-1]] = overlap[:, inner[:-1], inner[1:]] = gaps[:, 1:-1] / 6
        root = np.linalg.solve(np.linalg.cholesky(overlap), differences)
        _, singular, curves = np.linalg.svd(root, full_matrices=False)
        # Shape (replications, size): each column's integrated squared second derivative.
        self.roughness: Floats = np.pad(singular[:, ::-1] ** 2, ((0, 0), (2, 0)))
        line = knots - knots.mean(axis=1, keepdims=True)
        flat = np.stack([np.ones_like(line), line], axis=1)
        at_knots = np.concatenate(
            [flat / np.linalg.norm(flat, axis=2, keepdims=True), curves[:, ::-1]], axis=1
        )
        self._differences = differences
        self._rotation = at_knots @ np.linalg.inv(self._unrotated(knots))

    def __call__(self, values: Floats) -> Floats:
        """From (replications, rows) to (replications, size, rows)."""
        basis: Floats = self._rotation @ self._unrotated((values - self._low) / self._range)
        return basis

    def _unrotated(self, places: Floats) -> Floats:
        distance = np.abs(places[:, None] - self._knots[:, :, None])
        cubics = self._differences @ (distance * distance * distance)
        return np.concatenate([np.ones_like(places)[:, None], places[:, None], cubics], axis=1)


def _knots(values: Floats, size: int) -> Floats:
    """Evenly through the distinct values. A replication with no spread gets any knots, and fails later."""
    distinct = np.unique(values)
    knots: Floats = np.interp(np.linspace(0, len(distinct) - 1, size), np.arange(len(distinct)), distinct)
    return knots if np.isfinite(knots).all() and (np.diff(knots) > 0).all() else np.arange(float(size))
