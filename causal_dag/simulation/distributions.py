"""Each distribution as plain noise, and a rule that turns that noise and the arguments into a value.

Where an argument can change, the noise does not depend on it. An intervention that moves a Poisson mean
then moves each count by as little as it can, and disturbs no other row. This is inverse
transform sampling with common random numbers: value = F^-1(uniform), for the distribution function F.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from causal_dag.scm.operations import Value
from causal_dag.simulation.streams import Array, Draw

# Fetches this draw's noise for the rows in hand, drawing it with the given function on first use.
Fetch = Callable[[Draw], Array]


def sample(distribution: str, fetch: Fetch, arguments: Sequence[Value], fixed: Sequence[bool]) -> Value:
    """``fixed`` says which arguments are the same in every row of every possible world."""
    call: list[Any] = [distribution, *arguments]
    match call:
        case "normal", mean, sd:
            return _scaled(fetch(_normal), mean, sd)
        case "lognormal", mean, sd:
            return np.exp(_scaled(fetch(_normal), mean, sd))
        case "uniform", low, high:
            return _scaled(fetch(_uniform), low, high - low)
        case "exponential", scale:
            return fetch(_exponential) * scale
        case "weibull", shape, scale:
            return fetch(_exponential) ** (1 / shape) * scale
        case "beta", a, b if all(fixed):
            return fetch(lambda rng, shape: rng.beta(a, b, shape))
        case "ar1", rho, sd, df:
            return _scaled(fetch(lambda rng, shape: _autoregression(_shocks(rng, shape, df), rho)), 0.0, sd)
        case "bernoulli", p:
            return (fetch(_uniform) < p).astype(np.float64)
        case "categorical", *weights:
            *edges, total = accumulate(weights)
            position = fetch(_uniform) * total
            return sum((position >= edge).astype(np.float64) for edge in edges)
        case "student_t", df, mean, scale if fixed[0]:
            return _scaled(fetch(lambda rng, shape: rng.standard_t(df, shape)), mean, scale)
        case "gamma", k, scale if fixed[0]:
            return fetch(lambda rng, shape: rng.standard_gamma(k, shape)) * scale
        case "poisson", mean if fixed[0]:
            return fetch(lambda rng, shape: rng.poisson(mean, shape).astype(np.float64))
        case "binomial", n, p if all(fixed):
            return fetch(lambda rng, shape: rng.binomial(int(n), p, shape).astype(np.float64))
    return _quantile(distribution, fetch(_open_uniform), arguments)


def _normal(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    return rng.standard_normal(shape)


def _exponential(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    return rng.standard_exponential(shape)


def _shocks(rng: np.random.Generator, shape: tuple[int, ...], df: float) -> Array:
    """Student's t, scaled to a variance of one."""
    return _normal(rng, shape) if np.isinf(df) else rng.standard_t(df, shape) * np.sqrt(1 - 2 / df)


def _uniform(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    return rng.random(shape)


def _open_uniform(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    return np.maximum(rng.random(shape), 2.0**-54)


def _scaled(noise: Array, centre: Value, scale: Value) -> Value:
    if not (isinstance(scale, float) and scale == 1):
        return noise * scale + centre
    return noise if isinstance(centre, float) and centre == 0 else noise + centre


def _autoregression(shocks: Array, rho: float) -> Array:
    """Unit variance from the first period on. Doubling the reach each pass avoids a loop over periods."""
    shocks[1:] *= np.sqrt(1 - rho**2)
    reach = 1
    weight = rho
    while reach < len(shocks) and abs(weight) > 1e-12:
        shocks[reach:] += weight * shocks[:-reach]
        reach = 2 * reach
        weight = weight**2
    return shocks


def _quantile(distribution: str, probability: Array, arguments: Sequence[Value]) -> Value:
    from scipy import special

    call: list[Any] = [distribution, *arguments]
    match call:
        case "student_t", df, mean, scale:
            return mean + scale * special.stdtrit(df, probability)
        case "gamma", k, scale:
            return scale * special.gammaincinv(k, probability)
        case "beta", a, b:
            return special.betaincinv(a, b, probability)
        case "poisson", mean:
            return _count(probability, mean, mean, 1, special.pdtr, mean)
        case "binomial", n, p:

            def at_most(k: Array, n: Array, p: Array) -> Value:
                return np.where(k >= n, 1.0, special.betainc(np.maximum(n - k, 1), k + 1, 1 - p))

            return _count(probability, n * p, n * p * (1 - p), 1 - 2 * p, at_most, n, p)
    mean, size = arguments
    success = size / (size + mean)
    return _count(
        probability,
        mean,
        mean / success,
        2 / success - 1,
        lambda k, r, p: special.betainc(r, k + 1, p),
        size,
        success,
    )


def _count(
    probability: Array, mean: Value, variance: Value, skew: Value, cdf: Any, *arguments: Value
) -> Array:
    """The least count whose ``cdf`` reaches ``probability``. ``skew`` is third moment over variance.

    The search starts at the Cornish-Fisher guess, strides away from it, and then bisects.
    """
    from scipy.special import ndtri

    z = ndtri(probability)
    guess = np.maximum(np.rint(mean + np.sqrt(variance) * z + skew * (z * z - 1) / 6), 0)
    wanted, *given = (np.broadcast_to(each, guess.shape).ravel() for each in (probability, *arguments))
    probe = guess.ravel()
    too_few = np.full(probe.size, -1.0)
    enough = np.full(probe.size, np.inf)
    rows = np.arange(probe.size)
    stride = 1.0
    while rows.size:
        reached = ~(cdf(probe, *(each[rows] for each in given)) < wanted[rows])
        high = np.where(reached, probe, enough[rows])
        low = np.where(reached, too_few[rows], probe)
        enough[rows] = high
        too_few[rows] = low
        middle = np.floor((low + high) / 2)
        probe = np.where(reached, np.maximum(high - stride, middle), np.minimum(low + stride, middle))
        unsettled = (low < middle) & ((middle < high) | np.isinf(high)) & np.isfinite(low)
        rows = rows[unsettled]
        probe = probe[unsettled]
        stride = 2 * stride
    return enough.reshape(guess.shape)
