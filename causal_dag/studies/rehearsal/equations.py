"""A fit as the text of a model's equations."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from causal_dag.graph.question import Question
from causal_dag.numerics.arrays import Floats, is_binary
from causal_dag.studies.rehearsal.fitting import Fit, Linear, Noise
from causal_dag.studies.rehearsal.likelihood import MOST_PERSISTENCE
from causal_dag.studies.rehearsal.margins import Threshold, is_flighted
from causal_dag.studies.rehearsal.panels import Units
from causal_dag.studies.rehearsal.regressors import columns_of
from causal_dag.studies.rehearsal.spelling import Sweep, figure, grouped, spell, times, total
from causal_dag.studies.rehearsal.uneven import uneven_noise

_LEAST_NOISE_IN_AN_INDEX = 0.05


class Equations:
    """All but the outcome's are settled at once: only its coefficients change, to plant an effect."""

    def __init__(self, fit: Fit, question: Question, sweep: Sweep, extra: Noise | None) -> None:
        """``extra`` is further noise for the outcome."""
        self._extra = (extra,) if extra else ()
        self._fit = fit
        self._seen = fit.seen
        self._sweep = sweep
        self._outcome = question.outcome
        seen = fit.seen
        self._units = Units(seen, question.outcome) if seen.units > 1 else None
        self._scales = dict.fromkeys(fit.equations, "1")
        if self._units:
            for node in (node for node in seen.nodes if node not in seen.dataset.levels):
                self._units.add_level(node)
            self._scales = {node: self._units.scale(node, self._residuals(node)) for node in fit.equations}
        self._settled = dict(self._units.equations) if self._units else {}
        for node in seen.graph.order:
            if node in seen.graph.latent:
                self._settled[node] = self._source(fit.factor_persistence.get(node, [0.0]))
            elif node in seen.nodes:
                self._settled[node] = self._measured(node)
        is_plain = self._scales[self._outcome] == "1" and not is_binary(seen.column(self._outcome))
        self.unevenness = uneven_noise(fit, question, sweep) if is_plain else "1"

    def with_outcome(self, planted: Mapping[int, str], is_even: bool = False) -> dict[str, str]:
        """``planted`` replaces coefficients of the outcome, by position."""
        node = self._outcome
        fits = self._fit.equations[self._outcome]
        if is_binary(self._seen.column(node)):
            chance = self._sum(node, self._seen.centre(node), [replace(f, own=()) for f in fits], planted)
            return self._settled | {node: f"bernoulli(clip({chance}, 0, 1))"}
        uneven = "1" if is_even else self.unevenness
        fits = [replace(each, own=each.own + self._extra) for each in fits]
        return self._settled | {node: self._sum(node, self._seen.centre(node), fits, planted, uneven)}

    def _measured(self, node: str) -> str:
        seen = self._seen
        values = self._seen.column(node)
        if node in seen.dataset.levels:
            return self._category(node)
        if node not in self._fit.equations:
            is_trait = self._units and is_binary(values)
            return f"per_unit(bernoulli({seen.mean(node)}))" if is_trait else seen.centre(node)
        fits = self._fit.equations[node]
        if not (is_binary(values) or (is_flighted(values) and fits[0].own)):
            return self._sum(node, seen.centre(node), fits)
        threshold = Threshold.of(values, float(seen.within(values).std()))
        centre = figure(threshold.mean)
        if self._units and not threshold.is_binary:
            centre = times(figure(threshold.mean / values.mean()), seen.centre(node))
        index = self._sum(node, centre, [self._as_index(node, each, threshold) for each in fits])
        return f"{index} > 0" if threshold.is_binary else f"max(0, {index})"

    def _as_index(self, node: str, linear: Linear, threshold: Threshold) -> Linear:
        values = self._seen.within(self._seen.column(node))
        gain = threshold.gain
        own = sum(each.sd**2 for each in linear.own)
        explained = gain**2 * max(values.var() - own, 0)
        noise = max(threshold.sd**2 - explained, _LEAST_NOISE_IN_AN_INDEX * threshold.sd**2)
        rho = None
        if any(each.rho is not None for each in linear.own):
            # The noise supplies whatever persistence the index needs beyond that of its causes.
            overall = self._seen.persistence(values)
            inherited = overall * values.var() - sum(each.sd**2 * (each.rho or 0) for each in linear.own)
            needed = threshold.persistence(overall) * threshold.sd**2 - gain**2 * inherited
            rho = float(np.clip(needed / noise, -MOST_PERSISTENCE, MOST_PERSISTENCE))
        loadings = {name: gain * loading for name, loading in linear.loadings.items()}
        return Linear(gain * linear.coefficients, (Noise(noise**0.5, rho),), loadings)

    def _category(self, node: str) -> str:
        """Each label's share is a straight line in the node's parents."""
        seen = self._seen
        regressors = self._fit.regressors[node]
        codes = seen.column(node)
        weights = []
        for code in range(len(seen.dataset.levels[node])):
            chosen = 1.0 * (codes == code)
            slopes = seen.regress(chosen, columns_of(regressors), 0.0).coefficients
            parts = [times(figure(slope), each.text) for slope, each in zip(slopes, regressors, strict=True)]
            share = total([figure(chosen.mean()), *parts])
            weights.append(share if share == figure(chosen.mean()) else f"max(0, {share})")
        if len(weights) < 2:
            return "0"
        draw = f"categorical({', '.join(weights)})"
        return f"per_unit({draw})" if self._units and not seen.varies(codes) else draw

    def _sum(
        self,
        node: str,
        centre: str,
        fits: Sequence[Linear],
        planted: Mapping[int, str] | None = None,
        uneven: str = "1",
    ) -> str:
        through = self._sweep.through
        parts = [centre]
        for position, regressor in enumerate(self._fit.regressors[node]):
            fitted = through([each.coefficients[position] for each in fits])
            parts.append(times((planted or {}).get(position, fitted), regressor.text))
        noise = [
            times(through([each.loadings[name] for each in fits]), spell(name, self._fit.factors[name][node]))
            for name in fits[0].loadings
        ]
        for kind in zip(*(each.own for each in fits), strict=True):
            source = self._source([each.rho or 0.0 for each in kind])
            noise.append(times(through([each.sd for each in kind]), times(uneven, source)))
        scale = self._scales[node]
        return total([*parts, *(noise if scale == "1" else [times(scale, grouped(noise))])])

    def _source(self, persistence: Sequence[float]) -> str:
        rho = self._sweep.through(persistence, 3)
        return "normal()" if rho == "0" else f"ar1{rho}" if rho[0] == "(" else f"ar1({rho})"

    def _residuals(self, node: str) -> Floats:
        return self._seen.regress(self._seen.column(node), columns_of(self._fit.regressors[node])).residuals
