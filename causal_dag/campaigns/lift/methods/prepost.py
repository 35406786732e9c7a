"""An interrupted time series of the gap to the donors' mean, by iterated GLS (Prais and Winsten 1954).

    gap[t] = a + b t + lift * (t >= history) + e[t],    e[t] = rho e[t-1] + white noise

The gaps have shape (rows, periods), and each row has its own rho. A design has shape (terms, periods).
"""

from dataclasses import dataclass

import numpy as np

from causal_dag.campaigns.lift.methods import did
from causal_dag.campaigns.lift.methods.cohort_fit import CohortFit, detrended, rounding_tolerance
from causal_dag.numerics.arrays import Floats, reciprocal

# Numerical limits. tests/lift/test_lift_methods.py checks the fixed point against statsmodels' GLS.
_MOST_ITERATIONS = 500
_CONVERGED = 1e-11
_LARGEST_RHO = 0.999  # At 1 the level is not identified.


def fit_step(target: Floats, donors: Floats, history: int, align: str | None, placebos: bool) -> CohortFit:
    """The lift is a step, so the campaign's periods help to fit the line."""
    plain = did.fit(target, donors, history, align, placebos)
    line = _line(len(target))
    step = np.arange(len(target)) >= history
    gls = _prais_winsten(plain.gaps, np.vstack([line, step]), rounding_tolerance(target[:history]))
    return CohortFit(
        gaps=plain.gaps - gls.coefficients[:, :2] @ line,
        errors=detrended(plain.errors, history),
        estimates=gls.coefficients[:, 2],
        weights=plain.weights,
        contrast=gls.contrasts[2],
        rho=gls.rho,
        std_error=float(gls.std_errors[2]),
    )


def forecast(target: Floats, donors: Floats, history: int, align: str | None, placebos: bool) -> CohortFit:
    """The lift has any shape, so only the history fits the line."""
    plain = did.fit(target, donors, history, align, placebos)
    line = _line(len(target))
    gls = _prais_winsten(plain.errors, line[:, :history], rounding_tolerance(target[:history]))
    gaps = plain.gaps - gls.coefficients @ line
    return CohortFit(
        gaps=gaps,
        errors=detrended(plain.errors, history),
        estimates=gaps[:, history:].mean(1),
        weights=plain.weights,
        contrast=np.concatenate([-line[:, history:].mean(1) @ gls.contrasts, plain.contrast[history:]]),
        rho=gls.rho,
    )


def _line(periods: int) -> Floats:
    return np.array([np.ones(periods), np.linspace(-1, 1, periods)])


@dataclass(frozen=True)
class _Gls:
    coefficients: Floats  # (rows, terms). The rest is for row 0 alone.
    contrasts: Floats  # (terms, periods): how each coefficient weighs the periods.
    std_errors: Floats
    rho: float


def _prais_winsten(series: Floats, design: Floats, tolerance: float) -> _Gls:
    """Residuals within ``tolerance`` are rounding, and are given no autocorrelation."""
    rho = np.zeros(len(series))
    # Whitening makes every cross product a quadratic in rho, so the iterations need not whiten anything.
    gram_terms = _products(design, design)
    moment_terms = _products(series, design)
    for _ in range(_MOST_ITERATIONS):
        powers = np.array([np.ones_like(rho), -rho, rho**2])
        gram = np.einsum("pr,pij->rij", powers, gram_terms)
        moments = np.einsum("pr,pri->ri", powers, moment_terms)
        coefficients = np.linalg.solve(gram, moments[..., None])[..., 0]
        residuals = series - coefficients @ design
        squares = np.square(residuals[:, :-1]).sum(1)
        updated = (residuals[:, 1:] * residuals[:, :-1]).sum(1) * reciprocal(squares, squares > tolerance**2)
        updated = updated.clip(-_LARGEST_RHO, _LARGEST_RHO)
        if np.abs(updated - rho).max() < _CONVERGED:
            break
        rho = updated
    inverse = np.linalg.inv(gram[0])
    df = series.shape[1] - len(design)
    variance = powers[:, 0] @ _products(residuals[:1], residuals[:1])[:, 0, 0] / df
    return _Gls(
        coefficients=coefficients,
        contrasts=np.tensordot(powers[:, 0], _precision_terms(inverse @ design), 1),
        std_errors=np.sqrt(np.maximum(variance * inverse.diagonal(), 0)),
        rho=float(rho[0]),
    )


def _precision_terms(series: Floats) -> Floats:
    """The AR(1) precision matrix times each series, as the terms in 1, -rho and rho²."""
    terms = np.zeros((3, *series.shape))
    terms[0] = series
    terms[1, ..., 1:] += series[..., :-1]
    terms[1, ..., :-1] += series[..., 1:]
    terms[2, ..., 1:-1] = series[..., 1:-1]
    return terms


def _products(left: Floats, right: Floats) -> Floats:
    return left @ _precision_terms(right).transpose(0, 2, 1)
