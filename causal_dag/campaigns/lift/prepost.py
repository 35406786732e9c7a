"""A level, a trend and a step in the gap to the donors' mean, by iterated Prais-Winsten GLS."""

import numpy as np

from causal_dag.campaigns.lift.did import gaps_to, pairs
from causal_dag.campaigns.lift.fits import Fit, detrended
from causal_dag.numerics.arrays import Floats, reciprocal

_MOST_ROUNDS = 500
_LARGEST_RHO = 0.999


def fit(target: Floats, donors: Floats, history: int, align: str | None, placebos: bool) -> Fit:
    raw = gaps_to(*pairs(target, donors, placebos), history, align)
    periods = len(target)
    design = np.array([np.ones(periods), np.linspace(-1, 1, periods), np.arange(periods) >= history])
    rho = np.zeros(len(raw))
    # Whitening makes every cross product a quadratic in rho, so the rounds need not whiten anything.
    gram_terms, moment_terms = _products(design, design), _products(raw, design)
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
    step_row = np.linalg.inv(gram[0])[2]
    variance = powers[:, 0] @ _products(residuals[:1], residuals[:1])[:, 0, 0] / (periods - len(design))
    return Fit(
        raw - coefficients[:, :2] @ design[:2],
        detrended(raw[:, :history], history),
        coefficients[:, 2],
        np.full(len(donors), 1 / len(donors)),
        np.tensordot(powers[:, 0], _precision_terms(step_row @ design), 1),
        float(rho[0]),
        float(np.sqrt(max(variance, 0) * step_row[2])),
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
