"""Each measured node's linear equation, at each strength of the latent nodes.

The effects that the Bayesian fit has settled are held, and the rest of their equations is fitted given them.

A latent node's strength is its correlation with its first measured child, once that child's other causes
are held fixed. All else is fitted to the data, so the measured covariances move as little as they can.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from causal_dag.numerics.arrays import Floats
from causal_dag.studies.rehearsal.observed import FrequencyBands, ObservedData
from causal_dag.studies.rehearsal.regressors import Regressor, columns_of, free_of, regressors_of, remainder
from causal_dag.studies.rehearsal.structure import Factors
from causal_dag.studies.rehearsal.whittle import NoiseSource, Penalty, solve

# Judgements, checked together by benchmarks/rehearse_accuracy.py.
_STRENGTHS = (0.0, *(step / 20 for step in range(4, 20)), 0.98)
_USUAL_RANGE = (0.3, 0.7)
# A strength is ruled out if it adds this much deviance a row: a partial correlation missed by 0.03.
_TOLERANCE = 0.001
_HELD = 100.0
_TIE_BREAK = 0.02
# The deviance that persistence, and then a second kind of noise, must save.
_AR1_PENALTY = 3.0
_MIXTURE_PENALTY = 5.0
_MOST_OWN_CARRY = 0.98


class Noise(NamedTuple):
    sd: float
    rho: float | None


@dataclass(frozen=True)
class LinearEquation:
    """One node at one strength."""

    coefficients: Floats
    own: tuple[Noise, ...]
    loadings: Mapping[str, float]  # On latent nodes.

    @property
    def variance(self) -> float:
        return sum(each.sd**2 for each in self.own) + sum(each**2 for each in self.loadings.values())


@dataclass(frozen=True)
class EquationFits:
    observed: ObservedData
    factors: Factors
    strengths: tuple[float, ...]
    regressors: Mapping[str, list[Regressor]]
    # Each of these holds one item for each strength.
    equations: Mapping[str, list[LinearEquation]]
    factor_persistence: Mapping[str, list[float]]


def fit_equations(observed: ObservedData, factors: Factors, is_identified: bool) -> EquationFits:
    regressors = {node: regressors_of(node, observed) for node in observed.nodes}
    numeric = [
        n for n in observed.nodes if n not in observed.dataset.levels and observed.varies(observed.column(n))
    ]
    alone = {node: _fit_alone(observed, node, regressors[node]) for node in numeric}
    noisy = {
        node
        for node in numeric
        if alone[node].variance > 1e-8 * observed.within(observed.on_scale(node)).var()
    }
    factors = {name: {n: lag for n, lag in own.items() if n in noisy} for name, own in factors.items()}
    factors = {name: children for name, children in factors.items() if len(children) > 1}
    if not factors:
        return EquationFits(
            observed, {}, (0.0,), regressors, {node: [own] for node, own in alone.items()}, {}
        )
    block = _ConfoundedEquations(observed, regressors, alone, factors, is_identified)
    strengths = block.plausible_strengths()
    joint, persistence = zip(*map(block.at, strengths), strict=True)
    equations = {node: [each.get(node, own) for each in joint] for node, own in alone.items()}
    return EquationFits(
        observed, factors, strengths, regressors, equations, {n: [p[n] for p in persistence] for n in factors}
    )


class _ScaledColumns:
    """Some equations' columns, in the units that `solve` wants."""

    def __init__(
        self, observed: ObservedData, regressors: Mapping[str, list[Regressor]], sds: Mapping[str, float]
    ):
        self._regressors = regressors
        self.sds = sds
        free = {node: columns_of(free_of(regressors[node])) for node in sds}
        self._regressor_sds = {n: np.array([observed.within(each).std() for each in free[n]]) for n in sds}
        right = [each / sd for n in sds for each, sd in zip(free[n], self._regressor_sds[n], strict=True)]
        left = [remainder(node, regressors[node], observed) / sd for node, sd in sds.items()]
        self.bands = observed.bands([*right, *left])
        self.widths = [len(free[node]) for node in sds]

    def linear(
        self, node: str, slopes: Floats, own: Sequence[NoiseSource], shared: Mapping[str, NoiseSource]
    ) -> LinearEquation:
        row = list(self.sds).index(node)
        sd = self.sds[node]
        coefficients = _with_held(slopes * sd / self._regressor_sds[node], self._regressors[node])
        # A series that carries over all of itself would grow without bound.
        itself = np.array([each.node == node for each in self._regressors[node]], bool)
        coefficients[itself] /= max(coefficients[itself].sum() / _MOST_OWN_CARRY, 1)
        return LinearEquation(
            coefficients,
            tuple(Noise(abs(each.loadings[row]) * sd, each.rho) for each in own if row in each.loadings),
            {name: each.loadings[row] * sd for name, each in shared.items() if row in each.loadings},
        )


def _with_held(free: Floats, regressors: list[Regressor]) -> Floats:
    coefficients = np.array([each.held or 0.0 for each in regressors])
    coefficients[np.array([each.held is None for each in regressors], bool)] = free
    return coefficients


def _fit_alone(observed: ObservedData, node: str, regressors: list[Regressor]) -> LinearEquation:
    """With the simplest noise that the data allow: fresh, persistent, or a sum of the two."""
    values = remainder(node, regressors, observed)
    rough = observed.regress(values, columns_of(free_of(regressors)))
    if rough.residuals.std() < 1e-6 * observed.within(values).std():
        return LinearEquation(_with_held(rough.coefficients, regressors), (), {})
    scaled = _ScaledColumns(observed, {node: regressors}, {node: float(rough.residuals.std())})
    forms = [(0.0, [NoiseSource({0: 1})])]
    if observed.is_series:
        mixture = [NoiseSource({0: 0.7}, (1 + abs(rough.rho)) / 2), NoiseSource({0: 0.7})]
        forms += [(_AR1_PENALTY, [NoiseSource({0: 1}, rough.rho)])]
        forms += [(_AR1_PENALTY + _MIXTURE_PENALTY, mixture)]
    tried = [(price, solve(scaled.bands, scaled.widths, start)) for price, start in forms]
    _, best = min(tried, key=lambda each: each[0] + each[1].deviance)
    return scaled.linear(node, best.coefficients[0], best.sources, {})


class _ConfoundedEquations:
    """The children of latent nodes, fitted together."""

    def __init__(
        self,
        observed: ObservedData,
        regressors: Mapping[str, list[Regressor]],
        alone: Mapping[str, LinearEquation],
        factors: Factors,
        is_identified: bool,
    ) -> None:
        self._observed = observed
        self._regressors = regressors
        self._fit_alone = alone
        self._factors = factors
        self._is_identified = is_identified
        self._nodes = [node for node in observed.nodes if any(node in own for own in factors.values())]
        self._scaled = _ScaledColumns(
            observed, regressors, {node: alone[node].variance ** 0.5 for node in self._nodes}
        )

    def plausible_strengths(self) -> tuple[float, ...]:
        """A spread of those that leave the measured covariances as they are."""
        bands = self._scaled.bands
        pooled = self._scaled.bands.pooled()
        slack = _TOLERANCE * pooled.counts[0]
        allowed = self._near_the_best(_STRENGTHS[self._is_identified :], pooled, slack)
        # Persistence hints at a strength too. That is good enough to mimic data, but not to settle an effect.
        if self._is_identified and len(bands.counts) > 1:
            allowed = self._near_the_best(allowed, bands, slack + _AR1_PENALTY)
        usual = [strength for strength in allowed if _USUAL_RANGE[0] <= strength <= _USUAL_RANGE[1]]
        # Where the data rule out both ends, what lies between is short enough to show whole.
        is_bounded = allowed[0] > _USUAL_RANGE[0] and allowed[-1] < _STRENGTHS[-1]
        spread = usual if len(usual) > 4 and not is_bounded else [each for each in allowed if each] or allowed
        # Each strength costs a whole study. Where it hardly matters, the two ends are enough to show that.
        more = () if self._is_identified else (allowed[0], spread[len(spread) // 2])
        return tuple(sorted({spread[0], spread[-1], *more}))

    def _near_the_best(self, strengths: Sequence[float], bands: FrequencyBands, slack: float) -> list[float]:
        deviance = {
            each: solve(bands, self._scaled.widths, self._start(each, bands)).deviance for each in strengths
        }
        return [each for each in strengths if deviance[each] <= min(deviance.values()) + slack]

    def at(self, strength: float) -> tuple[dict[str, LinearEquation], dict[str, float]]:
        scaled = self._scaled
        count = len(self._factors)
        found = solve(scaled.bands, scaled.widths, self._start(strength, scaled.bands))
        shared = dict(zip(self._factors, found.sources, strict=False))
        equations = {
            node: scaled.linear(node, slopes, found.sources[count:], shared)
            for node, slopes in zip(self._nodes, found.coefficients, strict=True)
        }
        return equations, {name: each.rho or 0.0 for name, each in shared.items()}

    def _start(self, strength: float, bands: FrequencyBands) -> list[NoiseSource]:
        rest = np.sqrt(1 - strength**2)
        sources = [self._shared(children, strength) for children in self._factors.values()]
        for row, node in enumerate(self._nodes):
            sd = self._scaled.sds[node]
            sources += [
                NoiseSource({row: rest * each.sd / sd}, each.rho) for each in self._fit_alone[node].own
            ]
        return sources if len(bands.counts) > 1 else [replace(each, rho=None, lags={}) for each in sources]

    def _shared(self, children: Mapping[str, int], strength: float) -> NoiseSource:
        penalties = {}
        names = list(children)
        for position, node in enumerate(names):
            parents = {each.node for each in self._regressors[node] if not each.lag}
            # Edges from all the earlier children can make up for any link, so the data say nothing of it.
            is_free = parents.issuperset(names[:position])
            weight = _HELD if not position or (is_free and not self._is_identified) else _TIE_BREAK * is_free
            penalties[self._nodes.index(node)] = Penalty(strength * self._direction(names[0], node), weight)
        lasting = [each.rho for node in names for each in self._fit_alone[node].own if each.rho is not None]
        return NoiseSource(
            {row: penalty.target for row, penalty in penalties.items()},
            float(np.mean(lasting)) if lasting else None,
            {self._nodes.index(node): lag for node, lag in children.items()},
            penalties,
        )

    def _direction(self, first: str, node: str) -> float:
        """A latent node is taken to account for an association, rather than to mask one."""
        others = [each.values for each in self._regressors[node] if each.node != first]
        if node == first or not any(each.node == first for each in self._regressors[node]):
            others = []
        slope = self._observed.regress(
            self._observed.column(node), [*others, self._observed.column(first)]
        ).coefficients[-1]
        return 1.0 if slope >= 0 else -1.0
