"""Equations written as Python functions of their parents and ``rng``."""

from collections.abc import Callable, Sequence
from functools import partial
from math import prod
from typing import Any

import numpy as np

from causal_dag.errors import CausalDagError, ModelError
from causal_dag.scm.expression import PythonFunction
from causal_dag.scm.operations import Value
from causal_dag.scm.vocabulary import SIGNATURES, broken_rule
from causal_dag.simulation.distributions import sample
from causal_dag.simulation.streams import Array, Draw

# The noise of the function's k-th random call, from one of the periods in hand to before another.
NoiseSource = Callable[[int, int, int, Draw], Array]


class RowGenerator:
    """Stands in for ``numpy.random.Generator``: each call gives one draw a row, from a stream of its own."""

    def __init__(self, noise: NoiseSource, periods: int, rows: int) -> None:
        self._noise = noise
        self._periods = periods
        self._rows = rows
        self._calls = 0

    def normal(self, loc: Value = 0.0, scale: Value = 1.0, size: Any = None) -> Value:
        return self._sample("normal", size, loc, scale)

    def lognormal(self, mean: Value = 0.0, sigma: Value = 1.0, size: Any = None) -> Value:
        return self._sample("lognormal", size, mean, sigma)

    def uniform(self, low: Value = 0.0, high: Value = 1.0, size: Any = None) -> Value:
        return self._sample("uniform", size, low, high)

    def gamma(self, shape: Value, scale: Value = 1.0, size: Any = None) -> Value:
        return self._sample("gamma", size, shape, scale)

    def exponential(self, scale: Value = 1.0, size: Any = None) -> Value:
        return self._sample("gamma", size, 1.0, scale)

    def poisson(self, lam: Value = 1.0, size: Any = None) -> Value:
        return self._sample("poisson", size, lam)

    def binomial(self, n: Value, p: Value, size: Any = None) -> Value:
        if np.isscalar(n) and n == 1:
            return self._sample("bernoulli", size, p)
        return self._sample("binomial", size, n, p)

    def negative_binomial(self, n: Value, p: Value, size: Any = None) -> Value:
        return self._sample("negative_binomial", size, n * (1 - p) / p, n)

    def random(self, size: Any = None) -> Value:
        return self.uniform(size=size)

    def standard_normal(self, size: Any = None) -> Value:
        return self.normal(size=size)

    def __getattr__(self, method: str) -> Callable[..., Value]:
        """NumPy's other methods work where their arguments are the same in every row."""
        unbound = getattr(np.random.Generator, method)

        def draw(*arguments: Any, size: Any = None, **keywords: Any) -> Value:
            if method != "choice" and any(map(np.ndim, [*arguments, *keywords.values()])):
                raise ValueError(f"the arguments of rng.{method} must be the same in every row")
            return self._next(size)(lambda rng, shape: unbound(rng, *arguments, size=shape, **keywords))

        return draw

    def _next(self, size: Any) -> Callable[[Draw], Array]:
        if size is not None and np.atleast_1d(size).tolist() != [self._rows]:
            raise ValueError("rng gives one draw a row, so leave out size")
        self._calls += 1
        fetch = partial(self._noise, self._calls, 0, self._periods)
        return lambda draw: fetch(draw).flatten()

    def _sample(self, distribution: str, size: Any, *arguments: Value) -> Value:
        for rule in SIGNATURES[distribution].rules:
            holds = np.atleast_1d(rule.holds(*arguments))
            if not holds.all():
                value = np.broadcast_to(arguments[rule.positions[0]], holds.shape)[np.argmin(holds)]
                raise ValueError(broken_rule(distribution, rule, value))
        return sample(distribution, self._next(size), arguments, [np.ndim(each) == 0 for each in arguments])


def call_function(
    node: str,
    equation: PythonFunction,
    values: Sequence[Value],
    noise: NoiseSource,
    shape: tuple[int, int, int],
) -> Array:
    """Call the function on flat arrays, and make sure that it treats each row on its own."""

    def call(periods: int) -> Array:
        rows = periods * prod(shape[1:])
        extras = {"rng": RowGenerator(noise, periods, rows), "n": rows, "size": rows}
        given = {name: extras[name] for name in equation.extras}
        for name, value in zip(equation.keywords, values, strict=True):
            given[name] = np.broadcast_to(value, shape)[:periods].flatten() if np.ndim(value) else value
        try:
            result = np.asarray(equation.function(**given), np.float64)
            return np.broadcast_to(result, rows).reshape(periods, *shape[1:])
        except CausalDagError:
            raise
        except Exception as error:
            raise ModelError(
                f"The function of '{node}' failed with {type(error).__name__}: {error}.",
                "It takes arrays, and must return one number a row.",
            ) from error

    result = call(shape[0])
    # A function that works row by row gives the same first rows when it sees only those.
    few = min(shape[0] // 2, 8)
    if few and not np.allclose(call(few), result[:few], rtol=1e-9, atol=0, equal_nan=True):
        raise ModelError(
            f"The function of '{node}' mixes rows, or draws its own random numbers.",
            'Work row by row and draw from rng. For a lag, take an argument such as last="x[t-1]".',
        )
    return result
