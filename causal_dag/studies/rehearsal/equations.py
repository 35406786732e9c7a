"""A fit as the text of a model's equations."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from causal_dag.graph.question import Question
from causal_dag.numerics.arrays import Floats, is_binary
from causal_dag.studies.rehearsal.equation_text import StrengthSweep, figure, grouped, spell, times, total
from causal_dag.studies.rehearsal.fitting import EquationFits, LinearEquation, Noise
from causal_dag.studies.rehearsal.heteroskedasticity import noise_scale
from causal_dag.studies.rehearsal.latent_index import LatentIndex, is_flighted
from causal_dag.studies.rehearsal.regressors import columns_of
from causal_dag.studies.rehearsal.unit_effects import UnitEffects
from causal_dag.studies.rehearsal.whittle import MOST_PERSISTENCE

_LEAST_NOISE_IN_AN_INDEX = 0.05  # A judgement: a floor on its share of the variance, so that some is left.


class EquationWriter:
    """All but the outcome's are settled at once: only its coefficients change, to plant an effect."""

    def __init__(
        self, fit: EquationFits, question: Question, sweep: StrengthSweep, extra: Noise | None
    ) -> None:
        """``extra`` is further noise for the outcome."""
        self._extra = (extra,) if extra else ()
        self._fit = fit
        self._observed = fit.observed
        self._sweep = sweep
        self._outcome = question.outcome
        observed = fit.observed
        self._units = UnitEffects(observed, question.outcome) if observed.units > 1 else None
        self._scales = dict.fromkeys(fit.equations, "1")
        if self._units:
            for node in (node for node in observed.nodes if node not in observed.dataset.levels):
                self._units.add_level(node)
            for regressor in (each for own in fit.regressors.values() for each in own):
                for name, values in regressor.unit_constants.items():
                    self._units.add_constant(name, values)
            self._scales = {node: self._units.scale(node, self._residuals(node)) for node in fit.equations}
        self._settled = dict(self._units.equations) if self._units else {}
        for node in observed.graph.order:
            if node in observed.graph.latent:
                self._settled[node] = self._source(fit.factor_persistence.get(node, [0.0]))
            elif node in observed.nodes:
                self._settled[node] = self._measured(node)
        is_bounded = is_binary(observed.column(self._outcome)) or observed.is_log(self._outcome)
        is_plain = self._scales[self._outcome] == "1" and not is_bounded
        self.noise_scale = noise_scale(fit, question, sweep) if is_plain else "1"

    def with_outcome(self, planted: Mapping[int, str], is_homoskedastic: bool = False) -> dict[str, str]:
        """``planted`` replaces coefficients of the outcome, by position."""
        node = self._outcome
        fits = self._fit.equations[self._outcome]
        if is_binary(self._observed.column(node)):
            probability = self._sum(
                node, self._observed.centre(node), [replace(f, own=()) for f in fits], planted
            )
            return self._settled | {node: f"bernoulli(clip({probability}, 0, 1))"}
        noise_factor = "1" if is_homoskedastic else self.noise_scale
        fits = [replace(each, own=each.own + self._extra) for each in fits]
        return self._settled | {
            node: self._sum(node, self._observed.centre(node), fits, planted, noise_factor)
        }

    def _measured(self, node: str) -> str:
        observed = self._observed
        values = self._observed.column(node)
        if node in observed.dataset.levels:
            return self._category(node)
        if node not in self._fit.equations:
            is_trait = self._units and is_binary(values)
            return f"per_unit(bernoulli({observed.mean(node)}))" if is_trait else observed.centre(node)
        fits = self._fit.equations[node]
        if not (is_binary(values) or (is_flighted(values) and fits[0].own)):
            return self._sum(node, observed.centre(node), fits)
        index_model = LatentIndex.of(values, float(observed.within(values).std()))
        centre = figure(index_model.mean)
        if self._units and not index_model.is_binary:
            centre = times(figure(index_model.mean / values.mean()), observed.centre(node))
        index = self._sum(node, centre, [self._as_index(node, each, index_model) for each in fits])
        return f"{index} > 0" if index_model.is_binary else f"max(0, {index})"

    def _as_index(self, node: str, linear: LinearEquation, index_model: LatentIndex) -> LinearEquation:
        values = self._observed.within(self._observed.column(node))
        gain = index_model.gain
        own = sum(each.sd**2 for each in linear.own)
        explained = gain**2 * max(values.var() - own, 0)
        noise = max(index_model.sd**2 - explained, _LEAST_NOISE_IN_AN_INDEX * index_model.sd**2)
        rho = None
        if any(each.rho is not None for each in linear.own):
            # The noise supplies whatever persistence the index needs beyond that of its causes.
            overall = self._observed.autocorrelation(values)
            inherited = overall * values.var() - sum(each.sd**2 * (each.rho or 0) for each in linear.own)
            # Slow noise shows less in a short table than its fit implies. Causes give at most their variance.
            inherited = np.clip(gain**2 * inherited, -explained, explained)
            needed = index_model.persistence(overall) * index_model.sd**2 - inherited
            rho = float(np.clip(needed / noise, -MOST_PERSISTENCE, MOST_PERSISTENCE))
        loadings = {name: gain * loading for name, loading in linear.loadings.items()}
        return LinearEquation(gain * linear.coefficients, (Noise(noise**0.5, rho),), loadings)

    def _category(self, node: str) -> str:
        """Each label's share is a straight line in the node's parents."""
        observed = self._observed
        regressors = self._fit.regressors[node]
        codes = observed.column(node)
        weights = []
        for code in range(len(observed.dataset.levels[node])):
            chosen = 1.0 * (codes == code)
            slopes = observed.regress(chosen, columns_of(regressors), 0.0).coefficients
            parts = [times(figure(slope), each.text) for slope, each in zip(slopes, regressors, strict=True)]
            share = total([figure(chosen.mean()), *parts])
            weights.append(share if share == figure(chosen.mean()) else f"max(0, {share})")
        if len(weights) < 2:
            return "0"
        draw = f"categorical({', '.join(weights)})"
        return f"per_unit({draw})" if self._units and not observed.varies(codes) else draw

    def _sum(
        self,
        node: str,
        centre: str,
        fits: Sequence[LinearEquation],
        planted: Mapping[int, str] | None = None,
        noise_factor: str = "1",
    ) -> str:
        through = self._sweep.through
        parts = []
        for position, regressor in enumerate(self._fit.regressors[node]):
            fitted = through([each.coefficients[position] for each in fits])
            parts.append(times((planted or {}).get(position, fitted), regressor.text))
        noise = [
            times(through([each.loadings[name] for each in fits]), spell(name, self._fit.factors[name][node]))
            for name in fits[0].loadings
        ]
        central = self._observed.central.get(node)
        for kind in zip(*(each.own for each in fits), strict=True):
            source = self._source([each.rho or 0.0 for each in kind], central.df if central else None)
            noise.append(times(through([each.sd for each in kind]), times(noise_factor, source)))
        scale = self._scales[node]
        parts += noise if scale == "1" else [times(scale, grouped(noise))]
        if not self._observed.is_log(node):
            return total([centre, *parts])
        # The centre is an arithmetic mean, and the parts move about a geometric one.
        means = self._observed.by_unit(self._observed.column(node))
        gap = np.mean(self._observed.by_unit(self._observed.on_scale(node)) - np.log(means))
        return f"exp({total([f'log({centre})', figure(float(gap)), *parts])})"

    def _source(self, persistence: Sequence[float], df: float | None = None) -> str:
        """Noise with a variance of one."""
        rho = self._sweep.through(persistence, 3)
        if df is not None:
            return (
                f"student_t({df:g}, 0, {figure((1 - 2 / df) ** 0.5)})"
                if rho == "0"
                else f"ar1({rho}, df={df:g})"
            )
        return "normal()" if rho == "0" else f"ar1{rho}" if rho[0] == "(" else f"ar1({rho})"

    def _residuals(self, node: str) -> Floats:
        return self._observed.regress(
            self._observed.on_scale(node), columns_of(self._fit.regressors[node])
        ).residuals
