"""How strongly to penalise each smooth, by restricted maximum likelihood (Wood 2011), for a whole batch."""

import numpy as np

from causal_dag.numerics.arrays import Floats

_MOST_STEPS = 60
_LONGEST_STEP = 3.0
_FLAT_ENOUGH = 1e-3
_LOG_RANGE = (-14.0, 25.0)  # About the starting point. Beyond it a smooth is free, or is a line.


def reml_penalty(gram: Floats, roughness: Floats, df: Floats) -> Floats:
    """The penalty on each column, of shape (replications, columns). NaN where the data are not finite.

    ``gram`` covers the penalised columns and then the outcome, with all else partialled out, which leaves
    ``df`` degrees of freedom. ``roughness`` is (replications, smooths, columns).
    """
    usable = np.isfinite(gram.sum(axis=(1, 2)))
    gram = np.where(usable[:, None, None], gram, np.eye(gram.shape[1]))
    # Start where a smooth's penalty is about as large as its columns' own sums of squares.
    squares = np.abs(gram.diagonal(0, 1, 2)[:, None, :-1]) + 1e-6
    touched = roughness > 0
    ratios = np.log(squares / np.where(touched, roughness, 1))
    roughness = roughness * np.exp(ratios.mean(axis=2, where=touched, keepdims=True))
    logs = np.zeros(roughness.shape[:2])
    score, slope, step = _newton(gram, roughness, df, logs)
    for _ in range(_MOST_STEPS):
        trial = np.clip(logs + step, *_LOG_RANGE)
        active = np.flatnonzero((np.abs(slope * (trial - logs)) > _FLAT_ENOUGH).any(axis=1))
        if not active.size:
            break
        new_score, new_slope, new_step = _newton(gram[active], roughness[active], df[active], trial[active])
        better = new_score < score[active]
        step[active] /= 2
        moved = active[better]
        logs[moved] = trial[moved]
        score[moved] = new_score[better]
        slope[moved] = new_slope[better]
        step[moved] = new_step[better]
    return np.where(usable[:, None], (roughness * np.exp(logs)[..., None]).sum(axis=1), np.nan)


def _newton(gram: Floats, roughness: Floats, df: Floats, logs: Floats) -> tuple[Floats, Floats, Floats]:
    """Minus twice the restricted log likelihood, its gradient in the log penalties, and a step down it."""
    parts = roughness * np.exp(logs)[..., None]
    penalty = parts.sum(axis=1)
    products = gram[:, -1, :-1]
    penalised = gram[:, :-1, :-1] + penalty[:, None] * np.eye(penalty.shape[1])
    inverse = np.linalg.inv(penalised)
    coefficients = np.vecdot(inverse, products[:, None])
    total = np.abs(gram[:, -1, -1])
    misfit = np.maximum(total - np.vecdot(coefficients, products), 1e-14 * total + 1e-300)
    score = df * np.log(misfit) + np.linalg.slogdet(penalised)[1] - np.log(penalty).sum(axis=1)

    pulls = parts * coefficients[:, None]
    shares = parts / penalty[:, None]
    growth = np.vecdot(pulls, coefficients[:, None]) / misfit[:, None]
    slope = df[:, None] * growth + np.vecdot(parts, inverse.diagonal(0, 1, 2)[:, None]) - shares.sum(axis=2)
    bending = 2 * pulls @ inverse @ pulls.mT / misfit[:, None, None] + growth[:, :, None] * growth[:, None]
    hessian = shares @ shares.mT - parts @ inverse**2 @ parts.mT - df[:, None, None] * bending
    curvatures, axes = np.linalg.eigh(hessian + slope[:, None] * np.eye(slope.shape[1]))
    # Far from the minimum the surface may curve down, where Newton's own step would climb.
    along = np.vecdot(axes.mT, slope[:, None]) / np.maximum(np.abs(curvatures), 1e-7)
    return score, slope, -np.vecdot(axes, np.clip(along, -_LONGEST_STEP, _LONGEST_STEP)[:, None])
