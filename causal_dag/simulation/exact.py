"""What least squares converges to in a linear model, and how fast, with no simulation.

Every variable is a weighted sum of independent unit shocks, past and present. Covariances are then dot
products of those weights, and a regression among the variables is a least-squares fit among the weights.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter

import numpy as np

from causal_dag.graph.notation import Term
from causal_dag.graph.question import Question
from causal_dag.numerics.arrays import Floats
from causal_dag.simulation.linear_form import NotLinear, linear_forms
from causal_dag.simulation.model import Model

_FORGOTTEN = 1e-9
_LONGEST_MEMORY = 20_000
_MOST_WEIGHTS = 20_000_000
_COLLINEAR = 1e-9


@dataclass(frozen=True)
class Limit:
    """A regression's coefficient on the treatment, summed over its terms, as the data grow."""

    value: float
    # n times the variance, in large samples.
    variance: float
    # Rows that the regressors, the intercept and the lags use up.
    rows_spent: int

    def std_error(self, n: int) -> float:
        """Exact for independent normal rows, and otherwise right in large samples."""
        left = n - self.rows_spent - 1
        return float(np.sqrt(self.variance / left)) if left > 0 else float("inf")


class LinearModel:
    """The named nodes of a model, in their steady state. Raises NotLinear where there is none."""

    def __init__(self, model: Model, names: Iterable[str]) -> None:
        self.names = sorted(set(names))
        self.forms = linear_forms(model, self.names)
        self.shocks = list(dict.fromkeys(shock for form in self.forms.values() for shock, _ in form.shocks))

    @property
    def is_normal(self) -> bool:
        return not any(shock.excess_kurtosis for shock in self.shocks)

    @property
    def is_static(self) -> bool:
        return bool(self._responses.shape[2] == 1)

    def limit(self, question: Question, controls: Sequence[Term]) -> Limit:
        count = len(question.treatment)
        terms = [Term(question.outcome), *question.treatment, *controls]
        weights = self.weights(terms)
        flat = weights.reshape(len(terms), -1)
        left, rank = _residuals(flat[: count + 1], flat[count + 1 :])
        outcome = left[0]
        treatment = left[1:]
        sizes = np.linalg.norm(flat[1 : count + 1], axis=1, keepdims=True)
        if not sizes.all() or np.linalg.matrix_rank(treatment / sizes, tol=_COLLINEAR) < count:
            raise NotLinear("the treatment does not vary once the controls are fixed")
        solver = np.linalg.pinv(treatment / sizes).T / sizes
        coefficients = solver @ outcome
        # The estimate's error is the mean over rows of influence times residual.
        influence = solver.sum(axis=0).reshape(weights.shape[1:])
        residual = (outcome - coefficients @ treatment).reshape(weights.shape[1:])
        spent = count + rank + 1 + max(term.lag for term in terms)
        return Limit(float(coefficients.sum()), self._long_run_variance(influence, residual), spent)

    def variances(self, terms: Sequence[Term], given: Sequence[Term]) -> Floats:
        """What is left of each term's variance after regression on ``given``."""
        flat = self.weights([*terms, *given]).reshape(len(terms) + len(given), -1)
        left: Floats = (_residuals(flat[: len(terms)], flat[len(terms) :])[0] ** 2).sum(axis=1)
        return left

    def weights(self, terms: Sequence[Term]) -> Floats:
        """Shape (terms, shocks, periods back)."""
        _, shocks, memory = self._responses.shape
        periods = memory + max(term.lag for term in terms)
        _require_small(len(terms) * shocks * periods)
        weights = np.zeros((len(terms), shocks, periods))
        for row, (name, lag) in zip(weights, terms, strict=True):
            row[:, lag : lag + memory] = self._responses[self.names.index(name)]
        return weights

    @cached_property
    def _responses(self) -> Floats:
        """Shape (names, shocks, periods): each named node's path after one unit of each shock."""
        forms = self.forms
        count = len(self.shocks)
        same_period = {node: [t.name for t in form.weights if not t.lag] for node, form in forms.items()}
        order = list(TopologicalSorter(same_period).static_order())
        lags = [lag for form in forms.values() for _, lag in (*form.weights, *form.shocks)]
        reach = max(lags, default=0)
        position = {shock: k for k, shock in enumerate(self.shocks)}
        lasts = reach or any(shock.rho for shock in self.shocks)
        paths: dict[str, list[Floats]] = {node: [] for node in order}
        peaks = {node: np.zeros(count) for node in order}
        quiet = 0
        for period in range(_LONGEST_MEMORY):
            _require_small(len(order) * count * (period + 1))
            quiet += 1
            for node in order:
                now = np.zeros(count)
                for (name, lag), weight in forms[node].weights.items():
                    if lag <= period:
                        now += weight * paths[name][period - lag]
                for (shock, lag), weight in forms[node].shocks.items():
                    if lag <= period:
                        innovation = np.sqrt(shock.variance * (1 - shock.rho**2))
                        now[position[shock]] += weight * innovation * shock.rho ** (period - lag)
                paths[node].append(now)
                np.maximum(peaks[node], np.abs(now), out=peaks[node])
                if (np.abs(now) > _FORGOTTEN * peaks[node]).any():
                    quiet = 0
            if not lasts or quiet > reach:
                return np.array([paths[name] for name in self.names]).transpose(0, 2, 1)
            if max(peak.max(initial=0) for peak in peaks.values()) > 1e100:
                break
        raise NotLinear("the model never settles to a steady state")

    def _long_run_variance(self, influence: Floats, residual: Floats) -> float:
        """The sum over all lags of the autocovariance of their product (Isserlis, plus a kurtosis term)."""
        a, b = (np.fft.fft(each, 2 * each.shape[1]) for each in (influence, residual))
        spectra = (np.abs(a) ** 2).sum(axis=0) * (np.abs(b) ** 2).sum(axis=0) + (a * b.conj()).sum(
            axis=0
        ) ** 2
        shared = (influence * residual).sum(axis=1) ** 2
        floor = 1e-20 * (influence**2).sum() * (residual**2).sum()
        tails = [
            s.excess_kurtosis * part for s, part in zip(self.shocks, shared, strict=True) if part > floor
        ]
        return max(float(spectra.real.mean() + sum(tails)), 0.0)


def _residuals(rows: Floats, controls: Floats) -> tuple[Floats, int]:
    """``rows`` less their projection on ``controls``, and how many independent controls there are."""
    sizes = np.linalg.norm(controls, axis=1, keepdims=True)
    if not (scaled := (controls / np.where(sizes, sizes, 1))[sizes[:, 0] > 0]).size:
        return rows, 0
    fit, _, rank, _ = np.linalg.lstsq(scaled.T, rows.T, rcond=_COLLINEAR)
    return rows - fit.T @ scaled, int(rank)


def _require_small(weights: int) -> None:
    if weights > _MOST_WEIGHTS:
        raise NotLinear("the model is too large to solve")
