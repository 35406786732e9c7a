"""One answer where many weights fit equally well, as with more donors than periods.

With D the donors less the target, of shape (donors, periods), and v any best weights on the simplex, the
answer minimises |w|² subject to w D = v D, sum(w) = 1 and w >= 0. Its dual is smooth and unconstrained, and
is solved by a damped Newton's method. tests/lift/test_lift_methods.py checks it.
"""

import numpy as np

from causal_dag.numerics.arrays import Floats

# Numerical limits.
_ROUNDING = 1e-10
_NEWTON_STEPS = 100


def min_norm_weights(differences: Floats, weights: Floats) -> Floats:
    """Of all weights that fit as well as these, the ones with the least sum of squares, which are unique."""
    residual = weights @ differences
    lengths = np.linalg.norm(differences, axis=1)
    size = max(float(weights @ lengths), float(min(lengths[lengths > 0], default=1.0)))
    # Only a donor on the face of the hull that is nearest to the target can take weight.
    tied = (weights > 0) | ((differences - residual) @ residual <= _ROUNDING * size * lengths)
    constraints = np.vstack([differences[tied].T / size, np.ones(tied.sum())])
    _, singular, basis = np.linalg.svd(constraints, full_matrices=False)
    basis = basis[singular > 1e-13 * singular[0]]
    if len(basis) == tied.sum():
        return weights
    even = np.zeros_like(weights)
    even[tied] = _min_norm_solution(basis, basis @ weights[tied])
    as_good = np.linalg.norm(even @ differences - residual) <= 100 * _ROUNDING * size
    return even / even.sum() if as_good and abs(even.sum() - 1) < 100 * _ROUNDING else weights


def _min_norm_solution(basis: Floats, goal: Floats) -> Floats:
    """The shortest w >= 0 with basis @ w = goal, by Newton's method on the dual."""

    def loss(multipliers: Floats) -> float:
        return float(np.square(np.maximum(multipliers @ basis, 0)).sum() / 2 - goal @ multipliers)

    multipliers = goal
    for _ in range(_NEWTON_STEPS):
        weights = np.maximum(multipliers @ basis, 0)
        shortfall = goal - basis @ weights
        distance = np.linalg.norm(shortfall)
        if distance < 1e-13:
            break
        active = basis[:, weights > 0]
        step = np.linalg.solve(active @ active.T + (1e-3 * distance + 1e-14) * np.eye(len(goal)), shortfall)
        before = loss(multipliers)
        while loss(multipliers + step) > before + 1e-15:
            step /= 2
        multipliers = multipliers + step
    return np.asarray(weights)
