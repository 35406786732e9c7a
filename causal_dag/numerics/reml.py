"""How strongly to penalise each smooth, by restricted maximum likelihood (Wood 2011), for a whole batch.

With a diagonal penalty S = Σ λ[j] S[j], and D the penalised residual sum of squares, it minimises::

    df log D + log det(X'X + S) - log det S

by Newton's method in log λ, and halves any step that does not gain.
"""

import numpy as np

from causal_dag.numerics.arrays import Floats

# Numerical limits, chosen by judgement. tests/estimators/test_reference_values.py compares fits with mgcv's.
_MOST_STEPS = 60
_LONGEST_STEP = 3.0
_TOLERANCE = 1e-3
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
    log_lambdas = np.zeros(roughness.shape[:2])
    criterion, gradient, step = _newton(gram, roughness, df, log_lambdas)
    for _ in range(_MOST_STEPS):
        trial = np.clip(log_lambdas + step, *_LOG_RANGE)
        active = np.flatnonzero((np.abs(gradient * (trial - log_lambdas)) > _TOLERANCE).any(axis=1))
        if not active.size:
            break
        new_criterion, new_gradient, new_step = _newton(
            gram[active], roughness[active], df[active], trial[active]
        )
        better = new_criterion < criterion[active]
        step[active] /= 2
        moved = active[better]
        log_lambdas[moved] = trial[moved]
        criterion[moved] = new_criterion[better]
        gradient[moved] = new_gradient[better]
        step[moved] = new_step[better]
    return np.where(usable[:, None], (roughness * np.exp(log_lambdas)[..., None]).sum(axis=1), np.nan)


def _newton(
    gram: Floats, roughness: Floats, df: Floats, log_lambdas: Floats
) -> tuple[Floats, Floats, Floats]:
    """Minus twice the restricted log likelihood, its gradient in the log penalties, and a step down it."""
    parts = roughness * np.exp(log_lambdas)[..., None]
    penalty = parts.sum(axis=1)
    products = gram[:, -1, :-1]
    penalised = gram[:, :-1, :-1] + penalty[:, None] * np.eye(penalty.shape[1])
    inverse = np.linalg.inv(penalised)
    coefficients = np.vecdot(inverse, products[:, None])
    total = np.abs(gram[:, -1, -1])
    deviance = np.maximum(total - np.vecdot(coefficients, products), 1e-14 * total + 1e-300)
    criterion = df * np.log(deviance) + np.linalg.slogdet(penalised)[1] - np.log(penalty).sum(axis=1)

    penalty_gradients = parts * coefficients[:, None]
    shares = parts / penalty[:, None]
    deviance_gradient = np.vecdot(penalty_gradients, coefficients[:, None]) / deviance[:, None]
    gradient = (
        df[:, None] * deviance_gradient
        + np.vecdot(parts, inverse.diagonal(0, 1, 2)[:, None])
        - shares.sum(axis=2)
    )
    deviance_curvature = (
        2 * penalty_gradients @ inverse @ penalty_gradients.mT / deviance[:, None, None]
        + deviance_gradient[:, :, None] * deviance_gradient[:, None]
    )
    hessian = shares @ shares.mT - parts @ inverse**2 @ parts.mT - df[:, None, None] * deviance_curvature
    eigenvalues, eigenvectors = np.linalg.eigh(hessian + gradient[:, None] * np.eye(gradient.shape[1]))
    # Far from the minimum the surface may curve down, where Newton's own step would climb.
    along = np.vecdot(eigenvectors.mT, gradient[:, None]) / np.maximum(np.abs(eigenvalues), 1e-7)
    step = -np.vecdot(eigenvectors, np.clip(along, -_LONGEST_STEP, _LONGEST_STEP)[:, None])
    return criterion, gradient, step
