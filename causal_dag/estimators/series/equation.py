"""`auto`'s equation for the outcome, on its `scale`, as one linear mixed model.

    y[t] = controls + `varying_effect` + `unit_parts` + e[t],     e[t] = rho * e[t-1] + an independent error

The controls, with their `basis_expansion` and `corrections`, are free, since shrinking a confounder would
leave some of its bias.

The model is quasi-differenced by rho, with last period's residual as a regressor, whose coefficient is the
next Gauss-Newton step in rho (Hatanaka 1974). So the errors count the uncertainty of rho. The likelihood is
that of each period given the past, and stays valid where spend follows past sales.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from causal_dag.estimators.design import Design
from causal_dag.estimators.series.columns import filtered, mixed_model, unit_of
from causal_dag.estimators.series.flights import Flights
from causal_dag.estimators.series.interactions import AmountProducts
from causal_dag.estimators.series.modifiers import effect_modifiers
from causal_dag.estimators.series.scale import Scale
from causal_dag.estimators.series.unit_parts import drift, own_slopes
from causal_dag.estimators.series.varying_effect import VaryingEffect
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats, Integers, Mask, spans
from causal_dag.numerics.matrix import Feature, given
from causal_dag.numerics.mixed_model import MixedFit, fit_mixed

# These are judgements. benchmarks/auto_coverage.py checks the coverage that they lead to.
_FEWEST_SPARE_ROWS = 8  # For anything to be shrunk.
_LEAST_EFFECT = 0.2  # In the noise's standard deviations, for one of the treatment's.
_RHOS = (-0.9, 0.98)
_KENDALL_MULTIPLE = 1.2
# A same-period slope does not depend on the filter, as last period's treatment is a control. A window's does.
_SETTLED = 0.15
_SETTLED_OVER_A_WINDOW = 0.04

_ROWS_IN_A_SPAN = 2**13  # For speed alone.


@dataclass(frozen=True)
class EquationFit:
    mixed: MixedFit
    positions: list[Integers]  # Of each treatment's columns among the shared ones: the free, then the shrunk.
    of_products: slice
    rho: Floats  # What the columns were filtered by.
    next_rho: Floats
    previous_residual: Floats | None
    is_unsettled: Mask


class Equation:
    """For one chunk of replications. The shared columns end with the `products`."""

    def __init__(
        self,
        design: Design,
        scale: Scale,
        size: Floats | None,
        extra: Sequence[Feature],
        flights: Mapping[str, Flights],
        is_filtered: bool,
    ) -> None:
        """``extra`` are further controls. Unless ``is_filtered``, the noise has no model of its own."""
        self.design = design
        self.scale = scale
        self.is_filtered = is_filtered
        self.spans = spans(design.rows, _ROWS_IN_A_SPAN)
        table = scale.table
        self._previous = Term(design.outcome.name, 1)
        controls = [term for term in design.controls if not (is_filtered and term == self._previous)]
        self._free = [
            *design.features(table, controls),
            *extra,
        ]
        self._is_window = bool(design.plan.question.horizon)
        self._pilot_rho = np.zeros(table.replications)
        if is_filtered:
            self._pilot_rho = scale.pilot_slopes[self._previous].clip(*_RHOS)

        is_flexible = design.spare_rows >= _FEWEST_SPARE_ROWS
        modifiers = effect_modifiers(design, table, size, is_filtered) if is_flexible else None
        self.effects = [
            VaryingEffect(design, table, name, modifiers, self._usual_effect(name), flights[name])
            for name in design.plan.question.treatment_names
        ]
        self.products = AmountProducts(design, table, [effect.usual * is_flexible for effect in self.effects])
        self.has_own_slopes = is_flexible and bool(unit_of(design)[-1])
        noise = np.sqrt(scale.pilot.variance)
        self._own = [effect.own for effect in self.effects if self.has_own_slopes]
        if is_flexible:
            self._own += own_slopes(design, table, noise, design.depth - is_filtered)
        if is_flexible and is_filtered:
            self._own += drift(design, noise)

    def first_fit(self) -> EquationFit:
        """The pilot's slopes are no guide to a window's lags, so that fit only serves to start the next."""
        residual = None
        if self.is_filtered:
            residual = self._lagged(self.design.outcome)
            for term in () if self._is_window else self.design.treatment:
                residual = residual - self.scale.pilot_slopes[term][:, None] * self._lagged(term)
        return self._fit([], self._pilot_rho, residual, self.is_filtered and self._is_window)

    def refit(self, last: EquationFit, extra: Sequence[Feature], is_open: Mask) -> EquationFit:
        """With further controls, and one more step in rho for the open replications."""
        residual = last.previous_residual
        if residual is not None:
            residual = np.where(is_open[:, None], self._previous_residual(last), residual)
        return self._fit(extra, np.where(is_open, last.next_rho, last.rho), residual, False)

    def _fit(
        self, extra: Sequence[Feature], rho: Floats, residual: Floats | None, is_rough: bool
    ) -> EquationFit:
        free = [*self._free, *extra]
        of_step = sum(len(each.names) for each in free)
        if residual is not None:
            free.append(given("residual[t-1]", residual))
        by = rho if self.is_filtered else None
        free += [filtered(effect.free_names, effect.free_columns, by) for effect in self.effects]
        shrunk = [effect.shrunk for effect in self.effects]
        model = mixed_model(
            self.design,
            self.scale.table,
            free,
            self.scale.weights,
            by,
            [*shrunk, self.products.shrunk],
            self._own,
        )
        mixed = fit_mixed(model)

        sizes = [len(effect.free_names) for effect in self.effects] + [len(each.names) for each in shrunk]
        blocks = np.split(of_step + self.is_filtered + np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
        count = len(self.effects)
        positions = [np.concatenate(pair) for pair in zip(blocks[:count], blocks[count:], strict=True)]
        of_products = slice(of_step + self.is_filtered + sum(sizes), None)
        step = mixed.shared[:, of_step] * self.is_filtered
        if self.is_filtered and self._is_window:
            # Least squares understates persistence: by (1 + 3 rho) / n alone (Kendall 1954), and by more
            # beside persistent regressors. The error of a long-run effect would be understated with it.
            step = step + _KENDALL_MULTIPLE * (1 + 3 * rho) / self.design.rows
        next_rho = (rho + step).clip(*_RHOS)
        is_unsettled = np.abs(next_rho - rho) > (_SETTLED_OVER_A_WINDOW if self._is_window else _SETTLED)
        return EquationFit(mixed, positions, of_products, rho, next_rho, residual, is_unsettled | is_rough)

    def _lagged(self, term: Term) -> Floats:
        return self.design.values(self.scale.table, Term(term.name, term.lag + 1))

    def _previous_residual(self, fitted: EquationFit) -> Floats:
        """Last period's outcome, less the treatments' part of it. The controls' lags are free already."""
        residual = self._lagged(self.design.outcome).copy()
        unit = unit_of(self.design)
        for span in self.spans:
            products = self.products.shrunk.values(span, 1)
            residual[:, span] -= np.vecmat(fitted.mixed.shared[:, fitted.of_products], products)
        for place, (effect, positions) in enumerate(zip(self.effects, fitted.positions, strict=True), 1):
            for span in self.spans:
                columns = np.concatenate(
                    [effect.free_columns(span, 1), effect.shrunk.values(span, 1)], axis=1
                )
                residual[:, span] -= np.vecmat(fitted.mixed.shared[:, positions], columns)
                if self.has_own_slopes:
                    residual[:, span] -= (
                        fitted.mixed.own[:, unit[span], place] * effect.own.values(span, 1)[:, 0]
                    )
        return residual

    def _usual_effect(self, name: str) -> Floats:
        """The size of the pilot's estimate with its error, and some room for an effect that averages zero."""
        pilot = self.scale.pilot
        terms = np.zeros(pilot.shared.shape[1])
        terms[-len(self.design.treatment) :] = [term.name == name for term in self.design.treatment]
        squared = (pilot.shared @ terms) ** 2 + pilot.variance * (terms @ pilot.covariance @ terms)
        if self._is_window:  # Last period's outcome has taken up a share rho of the effect.
            squared /= np.maximum(1 - self._pilot_rho, 0.1) ** 2
        least = _LEAST_EFFECT**2 * pilot.variance / self.scale.table.columns[name].var(axis=1)
        return np.asarray(np.sqrt(squared + least))
