"""`auto`'s steps for one chunk of replications, from the table to an average effect with its errors."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.estimators.collinearity import fixed_treatment, may_be_fixed
from causal_dag.estimators.design import Design
from causal_dag.estimators.estimates import Estimates
from causal_dag.estimators.regression.linear_fit import linear_estimates
from causal_dag.estimators.regression.to_statsmodels import mixed_results
from causal_dag.estimators.series import corrections
from causal_dag.estimators.series.average_effect import Averaging, for_the_mean, of_a_switch, slope_factors
from causal_dag.estimators.series.basis_expansion import select_basis
from causal_dag.estimators.series.equation import Equation, EquationFit
from causal_dag.estimators.series.flights import Flights
from causal_dag.estimators.series.interactions import switch_products
from causal_dag.estimators.series.intervals import effect_errors
from causal_dag.estimators.series.missing_curves import FinishedFit, missing_curves
from causal_dag.estimators.series.per_head import PerHead, per_head
from causal_dag.estimators.series.scale import choose_scale
from causal_dag.estimators.series.short_panel import with_instruments
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.numerics.least_squares import Influence, LinearFit, least_squares
from causal_dag.numerics.matrix import Feature, Matrix
from causal_dag.numerics.mixed_model import Contrasts
from causal_dag.tables.dataset import Dataset

_EVIDENT = 3.0  # The z from which the description names what an effect varies with. It changes no figure.


@dataclass(frozen=True)
class _Round:
    """One fit of the equation, with the design's contrasts."""

    fitted: EquationFit
    found: Contrasts

    @property
    def influence(self) -> Influence:
        return self.found.influence

    @property
    def own_share(self) -> Floats:
        return self.fitted.mixed.own_share


def fit_chunk(
    design: Design, peaks: corrections.CalendarPeaks, is_filtered: bool, explain: bool, chunk: Dataset
) -> Estimates:
    """Unless ``is_filtered``, the graph or the options allow no model of the noise."""
    contrasts = design.contrasts(explain)[1]
    previous = Term(design.outcome.name, 1)
    also = [previous] if is_filtered and previous not in design.controls else []
    heads = per_head(design, chunk)
    matrix, plain, in_time = _plain_fit(design, heads.table, also, peaks, is_filtered, contrasts)
    extra = [each.feature for each in in_time]
    basis, basis_note = select_basis(design, heads.table, [*design.features(heads.table, also), *extra])
    scale = choose_scale(design, heads.table, also, extra, basis, plain.influence.residuals)
    squares = plain.squares
    own_share = plain.own_share.copy()
    may_be_rounding = heads.size is not None and may_be_fixed(design, plain)
    del plain  # Its influence is as large as three columns of the table.
    if scale.is_log.any():
        basis, basis_note = select_basis(design, scale.table, [*design.features(scale.table, also), *extra])
    products, product_notes = switch_products(design, scale.table)
    extra += [*basis, *products]
    flights = {name: Flights.of(design, chunk, name) for name in design.plan.question.treatment_names}
    equation = Equation(design, scale, heads.size, extra, flights, is_filtered)
    averaging = Averaging(equation, slope_factors(equation, heads))

    def with_contrasts(fitted: EquationFit) -> _Round:
        return _Round(fitted, averaging.contrasts(fitted, contrasts))

    last, jumps = corrections.fit_with_corrections(
        with_contrasts(equation.first_fit()),
        lambda last, further, is_open: with_contrasts(equation.refit(last.fitted, further, is_open)),
        lambda last: corrections.jumps(design, scale.table, last.influence.residuals, last.found.last_free),
        lambda last: last.fitted.is_unsettled,
    )
    further = [each.feature for each in jumps]
    fitted = last.fitted
    linear = last.found
    if design.plan.is_binary and scale.is_log.any():
        value, averaging = of_a_switch(equation, fitted, averaging.factors[0])
        linear = replace(averaging.contrasts(fitted, contrasts), value=value)
    found = for_the_mean(equation, fitted, linear)
    doubt = np.asarray(sum(each.doubt for each in in_time), float)
    errors, kind = effect_errors(equation, found, matrix, averaging.deviations(fitted), doubt)

    # A treatment that the curves fix is refused like one that the controls do.
    own_share[:, -1] = np.minimum(own_share[:, -1], last.own_share[:, -1])
    if may_be_rounding:  # Rounding shows only in the table's own units.
        raw = least_squares(design.matrix(chunk), contrasts)
        own_share[:, -len(design.treatment) :] *= ~fixed_treatment(design, chunk, raw)
    result = LinearFit(found.value, found.influence, squares, own_share)
    result, errors, is_instrumented = with_instruments(
        design, heads, [*extra, *further], contrasts, result, errors
    )
    estimates = linear_estimates(design, heads.table, matrix, result, errors, explain, None, kind)
    if estimates.fit_summary is None:
        return estimates
    allowed = [*(each.note for each in (*in_time, *jumps)), *product_notes]
    if is_instrumented[0]:
        description = Note(
            "estimates.dynamic_panel", basis=basis_note, corrections=corrections.as_clause(allowed)
        )
        summary = replace(estimates.fit_summary, description=description, errors="cr2", statsmodels=None)
        return replace(estimates, fit_summary=summary)
    sums = averaging.sums(fitted)
    rare = tuple(name for name, each in flights.items() if each.are_rare[0])
    summary = replace(
        estimates.fit_summary,
        description=_description(equation, fitted, heads, basis_note, allowed),
        scope=Note("estimates.where_it_ran", names=rare) if rare else None,
        has_autoregressive_errors=is_filtered,
        missing_curves=missing_curves(
            FinishedFit(equation, averaging, fitted, last.found, heads.table, extra, further)
        ),
        statsmodels=partial(mixed_results, design, fitted.mixed, sums.shared[0], sums.own[0], found),
    )
    return replace(estimates, fit_summary=summary)


def _plain_fit(
    design: Design,
    table: Dataset,
    also: list[Term],
    peaks: corrections.CalendarPeaks,
    is_filtered: bool,
    contrasts: Floats,
) -> tuple[Matrix, LinearFit, list[corrections.Correction]]:
    """Least squares with straight lines, and the peaks and breaks that it shows.

    They come first, since a logarithm or a curve in the treatment would otherwise bend to fit them.
    """
    further = design.features(table, also)
    matrix = design.matrix(table, further)
    plain = least_squares(matrix, contrasts)

    def refit(last: LinearFit, extra: list[Feature], is_open: Mask) -> LinearFit:
        return least_squares(design.matrix(table, [*further, *extra]), contrasts)

    def called_for(fitted: LinearFit) -> list[corrections.Correction]:
        influence = fitted.influence
        of_calendar = peaks.found(influence, is_filtered, is_first=fitted is plain)
        return [*of_calendar, *corrections.breaks(design, influence, is_filtered)]

    corrected, found = corrections.fit_with_corrections(plain, refit, called_for)
    return matrix, replace(plain, influence=corrected.influence), found


def _description(
    equation: Equation, fitted: EquationFit, heads: PerHead, basis: Note, allowed: list[Note]
) -> Note:
    varies_with = [
        note
        for effect, positions in zip(equation.effects, fitted.positions, strict=True)
        for note in effect.evident_modifiers(fitted.mixed.z[0, positions[len(effect.free_names) :]], _EVIDENT)
    ]
    if varies_with:
        allowed = [*allowed, Note("estimates.effect_modifiers", modifiers=tuple(varies_with))]
    if (np.abs(fitted.mixed.z[0, fitted.of_products]) > _EVIDENT).any():
        allowed = [
            *allowed,
            Note("estimates.interactions", names=equation.design.plan.question.treatment_names),
        ]
    return Note(
        "estimates.mixed_model",
        is_log=bool(equation.scale.is_log[0]),
        is_log_log=bool(equation.scale.is_log_log[0]),
        is_per_head=heads.size is not None,
        is_filtered=equation.is_filtered,
        basis=basis,
        corrections=corrections.as_clause(allowed),
    )
