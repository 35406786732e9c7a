"""From the coefficients of `auto`'s equation to the average effect, in the table's own units.

    effect = the mean over rows of factor * slope

The factor undoes the scale. It is the outcome's size over the treatment's where they are per head, times y
where the outcome is logged, and over x where the treatment is. A 0/1 treatment with the log effect d instead
changes a row by y * (exp(d * (1 - x)) - exp(-d * x)).

Least squares on log y is biased for the mean if the treatment changes the noise's size (Santos Silva and
Tenreyro 2006). So each log residual r gives way to exp(r) / mean(exp(r)) - 1, which is one scoring step to
the gamma model with a log link.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from causal_dag.estimators.series.columns import unit_of
from causal_dag.estimators.series.equation import Equation, EquationFit
from causal_dag.estimators.series.per_head import PerHead
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats, run_starts
from causal_dag.numerics.mixed_model import Contrasts

_DOUBLINGS = (1, 2, 4, 8, 16, 32, 64)  # In turn, they add up an autoregression's last 128 innovations.


@dataclass(frozen=True)
class Sums:
    """Weights on the coefficients that give the average effect of each of the treatment's terms."""

    shared: Floats  # (replications, terms, shared columns)
    own: Floats  # (replications, units, terms, own columns)


class Averaging:
    """Over the rows of one equation. ``factors`` has one array of shape (replications, rows) a treatment."""

    def __init__(self, equation: Equation, factors: list[Floats]) -> None:
        self._equation = equation
        self.factors = factors
        design = equation.design
        starts = run_starts(unit_of(design))

        def mean(slopes: Callable[[slice], Floats], factor: Floats) -> Floats:
            totals = [np.matvec(slopes(span), factor[:, span]) for span in equation.spans]
            return np.asarray(np.sum(totals, axis=0) / design.rows)

        self._by_lag = []
        self._by_unit = []
        self._of_products = []
        for effect, factor in zip(equation.effects, factors, strict=True):
            self._by_lag.append(effect.by_lag(mean(effect.slopes, factor), factor.mean(axis=1)))
            unit_shares = np.add.reduceat(factor, starts, axis=1) / design.rows
            self._by_unit.append(unit_shares[..., None] * effect.own_slope)
            self._of_products.append(mean(partial(equation.products.slopes, effect.name), factor))

    def sums(self, fitted: EquationFit) -> Sums:
        treatment = self._equation.design.treatment
        replications, units, own_columns = fitted.mixed.own.shape
        shared = np.zeros((replications, len(treatment), fitted.mixed.shared.shape[1]))
        own = np.zeros((replications, units, len(treatment), own_columns))
        for place, effect in enumerate(self._equation.effects):
            terms = np.array([treatment.index(term) for term in effect.terms])
            shared[:, terms[:, None], fitted.positions[place]] = self._by_lag[place]
            shared[:, terms[0], fitted.of_products] = self._of_products[place]
            if self._equation.has_own_slopes:
                own[:, :, terms, place + 1] = self._by_unit[place] * effect.profile
        return Sums(shared, own)

    def contrasts(self, fitted: EquationFit, contrasts: Floats) -> Contrasts:
        """``contrasts`` are sums of the treatment's terms."""
        sums = self.sums(fitted)
        return fitted.mixed.contrasts(contrasts @ sums.shared, contrasts @ sums.own)

    def deviations(self, fitted: EquationFit) -> Floats:
        """Each row's effect less the average, as far as other rows would have had other effects.

        A series' periods are given, and so is the rise and fall of its factor.
        """
        is_series = self._equation.design.axes.period is not None
        effects = np.zeros(())
        for place, factor in enumerate(self.factors):
            factor = factor.mean(axis=1, keepdims=True) if is_series else factor
            factor = factor * ~self._equation.effects[place].flights.are_rare[:, None]
            effects = effects + factor * row_slopes(self._equation, fitted, place, only_drawn=True)
        shares = 1 if is_series else self._equation.effects[0].flights.shares()
        return np.asarray(effects - shares * effects.mean(axis=1, keepdims=True))


def slope_factors(equation: Equation, heads: PerHead) -> list[Floats]:
    """For each treatment, what turns its slope on the equation's scale into the table's units.

    Each also holds the row's weight in the average.
    """
    design = equation.design
    scale = equation.scale
    factors = []
    for effect in equation.effects:
        factor = effect.flights.shares() * heads.ratio(design, effect.name)
        if scale.is_log.any():
            factor = factor * np.where(scale.is_log[:, None], design.values(heads.table, design.outcome), 1)
        if scale.is_log_log.any():
            factor = factor / np.where(
                scale.is_log_log[:, None], design.values(heads.table, Term(effect.name)), 1
            )
        factors.append(np.broadcast_to(factor, (len(factor), design.rows)))
    return factors


def row_slopes(equation: Equation, fitted: EquationFit, place: int, *, only_drawn: bool = False) -> Floats:
    """One treatment's slope in each row, on the equation's scale, for a same-period effect.

    Over a window, only its differences between rows hold.
    """
    effect = equation.effects[place]
    free, shrunk = np.split(fitted.mixed.shared[:, fitted.positions[place]], [len(effect.free_names)], axis=1)
    slopes = np.empty((len(free), equation.design.rows))
    for span in equation.spans:
        slopes[:, span] = np.vecmat(shrunk, effect.slopes(span, only_drawn=only_drawn))
        of_products = equation.products.slopes(effect.name, span)
        slopes[:, span] += np.vecmat(fitted.mixed.shared[:, fitted.of_products], of_products)
    if equation.has_own_slopes and not only_drawn:
        slopes += (fitted.mixed.own[..., place + 1] * effect.own_slope[:, 0]).take(
            unit_of(equation.design), axis=1
        )
    return np.asarray(slopes + free.sum(axis=1, keepdims=True))


def of_a_switch(equation: Equation, fitted: EquationFit, factor: Floats) -> tuple[Floats, Averaging]:
    """For one 0/1 treatment: its average effect, and the averaging that is tangent to it."""
    is_log = equation.scale.is_log[:, None]
    slopes = row_slopes(equation, fitted, 0)
    is_on = equation.design.values(equation.scale.table, equation.design.treatment[0])
    ratio = np.exp(slopes * (1 - 2 * is_on) * is_log)  # Of the other outcome to the one that was seen.
    changes = factor * np.where(is_log, (ratio - 1) * (1 - 2 * is_on), slopes)
    return changes.mean(axis=1, keepdims=True), Averaging(equation, [factor * ratio])


def for_the_mean(equation: Equation, fitted: EquationFit, found: Contrasts) -> Contrasts:
    """With the scoring step, taken on the unfiltered noise, in the replications whose outcome is logged."""
    is_log = equation.scale.is_log[:, None]
    if not is_log.any():
        return found
    influence = found.influence
    weights = np.ones(1) if equation.scale.weights is None else equation.scale.weights
    unit = unit_of(equation.design)
    rho = fitted.next_rho[:, None]
    noise = influence.residuals / weights * is_log
    for lag in _DOUBLINGS if equation.is_filtered else ():
        noise[:, lag:] += rho**lag * noise[:, :-lag] * (unit[lag:] == unit[:-lag])
    ratios = np.exp(noise)
    step = ratios / ratios.mean(axis=1, keepdims=True) - 1 - noise
    step[:, 1:] -= rho * step[:, :-1] * (unit[1:] == unit[:-1])
    value = found.value + np.matvec(influence.weights, weights * step)
    return replace(
        found, value=value, influence=replace(influence, residuals=influence.residuals + weights * step)
    )
