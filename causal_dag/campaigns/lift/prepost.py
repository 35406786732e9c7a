"""The gap to the donors' mean as a line with AR(1) errors, by iterated Prais-Winsten GLS."""

import numpy as np

from causal_dag.campaigns.lift.did import gaps_to, pairs
from causal_dag.campaigns.lift.fits import Fit, detrended
from causal_dag.numerics.arrays import Floats, reciprocal

_MOST_ROUNDS = 500
_LARGEST_RHO = 0.999


def fit(target: Floats, donors: Floats, history: int, align: str | None, placebos: bool) -> Fit:
    """The lift is a step, so the campaign's periods help to fit the line."""
    raw = gaps_to(*pairs(target, donors, placebos), history, align)
    design = np.vstack([_line(len(target)), np.arange(len(target)) >= history])
    coefficients, contrasts, rho, errors = _gls(raw, design)
    return Fit(
        raw - coefficients[:, :2] @ design[:2],
        detrended(raw[:, :history], history),
        coefficients[:, 2],
        np.full(len(donors), 1 / len(donors)),
        contrasts[2],
        rho,
        float(errors[2]),
    )


def forecast(target: Floats, donors: Floats, history: int, align: str | None, placebos: bool) -> Fit:
    """The lift has any shape, so only the history fits the line."""
    raw = gaps_to(*pairs(target, donors, placebos), history, align)
    line = _line(len(target))
    length = len(target) - history
    coefficients, contrasts, rho, _ = _gls(raw[:, :history], line[:, :history])
    gaps = raw - coefficients @ line
    return Fit(
        gaps,
        detrended(raw[:, :history], history),
        gaps[:, history:].mean(1),
        np.full(len(donors), 1 / len(donors)),
        np.concatenate([-line[:, history:].mean(1) @ contrasts, np.full(length, 1 / length)]),
        rho,
    )


def _line(periods: int) -> Floats:
    return np.array([np.ones(periods), np.linspace(-1, 1, periods)])


def _gls(raw: Floats, design: Floats) -> tuple[Floats, Floats, float, Floats]:
    """Each row's coefficients. For row 0, how they weigh its periods, its rho, and their standard errors."""
    rho = np.zeros(len(raw))
    # Whitening makes every cross product a quadratic in rho, so the rounds need not whiten anything.
    gram_terms = _products(design, design)
    moment_terms = _products(raw, design)
    for _ in range(_MOST_ROUNDS):
        powers = np.array([np.ones_like(rho), -rho, rho**2])
        gram = np.einsum("pr,pij->rij", powers, gram_terms)
        moments = np.einsum("pr,pri->ri", powers, moment_terms)
        coefficients = np.linalg.solve(gram, moments[..., None])[..., 0]
        residuals = raw - coefficients @ design
        energy = np.square(residuals[:, :-1]).sum(1)
        found = (residuals[:, 1:] * residuals[:, :-1]).sum(1) * reciprocal(energy, energy > 0)
        found = found.clip(-_LARGEST_RHO, _LARGEST_RHO)
        if np.abs(found - rho).max() < 1e-11:
            break
        rho = found
    inverse = np.linalg.inv(gram[0])
    variance = powers[:, 0] @ _products(residuals[:1], residuals[:1])[:, 0, 0] / (raw.shape[1] - len(design))
    contrasts = np.tensordot(powers[:, 0], _precision_terms(inverse @ design), 1)
    return coefficients, contrasts, float(rho[0]), np.sqrt(np.maximum(variance * inverse.diagonal(), 0))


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
