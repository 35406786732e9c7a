"""What least squares converges to in a linear model, and how fast, with no simulation.

Every variable has a moving-average form, as a weighted sum of independent unit shocks, past and present:

    x[t] = sum over shocks s and lags k of weights[s, k] * shock[s, t - k]

The weights are impulse responses, of shape (shocks, periods) for each variable. Covariances are their dot
products, so a regression among the variables is a least-squares fit among the weights. The coefficient's
variance is the long-run variance of influence times residual, from Isserlis's (1918) theorem on fourth
moments and a term for each shock's excess kurtosis.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter

import numpy as np

from causal_dag.graph.notation import Term
from causal_dag.graph.question import Question
from causal_dag.numerics.arrays import Floats
from causal_dag.simulation.linear_form import LinearForm, NotLinearError, linear_forms
from causal_dag.simulation.structural_model import StructuralModel

# Numerical tolerances and limits on work, all judgements.
_NEGLIGIBLE_RESPONSE = 1e-9  # Of a response's peak.
_COLLINEAR = 1e-9
_LONGEST_MEMORY = 20_000
_MOST_WEIGHTS = 20_000_000  # 160 MB.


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
        df = n - self.rows_spent - 1
        return float(np.sqrt(self.variance / df)) if df > 0 else float("inf")


class LinearModel:
    """The named nodes of a model, in their steady state. Raises NotLinearError where there is none."""

    def __init__(self, model: StructuralModel, names: Iterable[str]) -> None:
        self.names = sorted(set(names))
        self.forms = linear_forms(model, self.names)
        self.shocks = list(dict.fromkeys(shock for form in self.forms.values() for shock, _ in form.shocks))
        self._positions = {shock: position for position, shock in enumerate(self.shocks)}

    @property
    def is_normal(self) -> bool:
        return not any(shock.excess_kurtosis for shock in self.shocks)

    @property
    def is_static(self) -> bool:
        return bool(self._impulse_responses.shape[2] == 1)

    def limit(self, question: Question, controls: Sequence[Term]) -> Limit:
        count = len(question.treatment)
        terms = [Term(question.outcome), *question.treatment, *controls]
        weights = self.weights(terms)
        flat = weights.reshape(len(terms), -1)
        partialled, rank = _residuals(flat[: count + 1], flat[count + 1 :])
        outcome = partialled[0]
        treatment = partialled[1:]
        norms = np.linalg.norm(flat[1 : count + 1], axis=1, keepdims=True)
        if not norms.all() or np.linalg.matrix_rank(treatment / norms, tol=_COLLINEAR) < count:
            raise NotLinearError("the treatment does not vary once the controls are fixed")
        projection = np.linalg.pinv(treatment / norms).T / norms
        coefficients = projection @ outcome
        # The estimate's error is the mean over rows of influence times residual.
        influence = projection.sum(axis=0).reshape(weights.shape[1:])
        residual = (outcome - coefficients @ treatment).reshape(weights.shape[1:])
        spent = count + rank + 1 + max(term.lag for term in terms)
        variance = self._long_run_variance(influence, residual)
        return Limit(value=float(coefficients.sum()), variance=variance, rows_spent=spent)

    def variances(self, terms: Sequence[Term], given: Sequence[Term]) -> Floats:
        """What is left of each term's variance after regression on ``given``."""
        flat = self.weights([*terms, *given]).reshape(len(terms) + len(given), -1)
        residuals, _ = _residuals(flat[: len(terms)], flat[len(terms) :])
        variances: Floats = (residuals**2).sum(axis=1)
        return variances

    def weights(self, terms: Sequence[Term]) -> Floats:
        """Shape (terms, shocks, periods back)."""
        _, shocks, memory = self._impulse_responses.shape
        periods = memory + max(term.lag for term in terms)
        _require_small(len(terms) * shocks * periods)
        weights = np.zeros((len(terms), shocks, periods))
        for row, (name, lag) in zip(weights, terms, strict=True):
            row[:, lag : lag + memory] = self._impulse_responses[self.names.index(name)]
        return weights

    @cached_property
    def _impulse_responses(self) -> Floats:
        """Shape (names, shocks, periods): each named node's path after one unit of each shock."""
        forms = self.forms
        count = len(self.shocks)
        same_period = {node: [t.name for t in form.weights if not t.lag] for node, form in forms.items()}
        order = list(TopologicalSorter(same_period).static_order())
        lags = [lag for form in forms.values() for _, lag in (*form.weights, *form.shocks)]
        longest_lag = max(lags, default=0)
        has_memory = longest_lag or any(shock.rho for shock in self.shocks)
        paths: dict[str, list[Floats]] = {node: [] for node in order}
        peaks = {node: np.zeros(count) for node in order}
        quiet_periods = 0
        for period in range(_LONGEST_MEMORY):
            _require_small(len(order) * count * (period + 1))
            quiet_periods += 1
            for node in order:
                now = self._response(forms[node], paths, period)
                paths[node].append(now)
                np.maximum(peaks[node], np.abs(now), out=peaks[node])
                if (np.abs(now) > _NEGLIGIBLE_RESPONSE * peaks[node]).any():
                    quiet_periods = 0
            if not has_memory or quiet_periods > longest_lag:
                return np.array([paths[name] for name in self.names]).transpose(0, 2, 1)
            if max(peak.max(initial=0) for peak in peaks.values()) > 1e100:
                break
        raise NotLinearError("the model never settles to a steady state")

    def _response(self, form: LinearForm, paths: Mapping[str, list[Floats]], period: int) -> Floats:
        """One node's response to each shock after ``period`` periods, given the ``paths`` so far."""
        response = np.zeros(len(self.shocks))
        for (name, lag), weight in form.weights.items():
            if lag <= period:
                response += weight * paths[name][period - lag]
        for (shock, lag), weight in form.shocks.items():
            if lag <= period:
                innovation = np.sqrt(shock.variance * (1 - shock.rho**2))
                response[self._positions[shock]] += weight * innovation * shock.rho ** (period - lag)
        return response

    def _long_run_variance(self, influence: Floats, residual: Floats) -> float:
        """The sum over all lags of the autocovariance of their product (Isserlis, plus a kurtosis term)."""
        length = 2 * influence.shape[1]
        a = np.fft.fft(influence, length)
        b = np.fft.fft(residual, length)
        spectra = (np.abs(a) ** 2).sum(axis=0) * (np.abs(b) ** 2).sum(axis=0)
        cross_spectrum = (a * b.conj()).sum(axis=0)
        gaussian = (spectra + cross_spectrum**2).real.mean()
        shared = (influence * residual).sum(axis=1) ** 2
        # An infinite kurtosis must not count where the shock is shared only by rounding error.
        is_shared = shared > 1e-20 * (influence**2).sum() * (residual**2).sum()
        kurtosis = np.array([shock.excess_kurtosis for shock in self.shocks])
        return max(float(gaussian + kurtosis[is_shared] @ shared[is_shared]), 0.0)


def _residuals(rows: Floats, controls: Floats) -> tuple[Floats, int]:
    """``rows`` less their projection on ``controls``, and how many independent controls there are."""
    norms = np.linalg.norm(controls, axis=1)
    scaled = controls[norms > 0] / norms[norms > 0, None]
    if not scaled.size:
        return rows, 0
    fit, _, rank, _ = np.linalg.lstsq(scaled.T, rows.T, rcond=_COLLINEAR)
    return rows - fit.T @ scaled, int(rank)


def _require_small(weights: int) -> None:
    if weights > _MOST_WEIGHTS:
        raise NotLinearError("the model is too large to solve")
