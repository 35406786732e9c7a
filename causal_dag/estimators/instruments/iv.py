"""Two-stage least squares, with an interval that stays right when the instruments are weak."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from causal_dag.core.words import number
from causal_dag.errors import DataError
from causal_dag.estimators.estimates import Estimates, FitSummary, by_chunks
from causal_dag.estimators.instruments.anderson_rubin import ConfidenceSet, anderson_rubin
from causal_dag.estimators.instruments.design import RouteDesign
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.regression.default_errors import lasting_spread, persistence_allowance, widened
from causal_dag.estimators.regression.linear_fit import conclude, fixed_treatment
from causal_dag.graph.notation import format_terms, name_list
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.least_squares import Influence, least_squares, whiten
from causal_dag.numerics.variances import StandardErrors, either, standard_errors
from causal_dag.reporting.render.report import Table
from causal_dag.tables.dataset import Dataset

_WEAK = 10
# Below this first-stage F the usual interval can be too short (Lee, McCrary, Moreira and Porter 2022).
_STRONG = 104.7


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    design = RouteDesign(plan, dataset)
    return by_chunks(dataset, lambda chunk: _fit_chunk(design, chunk, explain))


def _fit_chunk(design: RouteDesign, chunk: Dataset, explain: bool) -> Estimates:
    plan = design.plan
    matrix = design.stage(chunk, *design.treatment, design.outcome)
    plain = least_squares(matrix, np.ones((1, 1)))
    first = _first_stage(design, chunk)
    if explain and not first.weights.any() and not fixed_treatment(design, chunk, plain).any():
        raise _idle_instrument(design)
    # Treatment and outcome with the controls taken out are by-products of the plain regression.
    dual = plain.influence.weights[:, 0]
    treatment = dual / np.vecdot(dual, dual)[:, None]
    outcome = plain.influence.residuals + plain.value * treatment
    pull = np.matvec(first.weights, treatment)
    strength = np.vecdot(pull, pull)
    predicted = np.vecmat(pull, first.weights)
    weights = predicted / strength[:, None]
    value = np.vecdot(weights, outcome)
    misfit = outcome - value[:, None] * treatment
    leverage = plain.influence.leverage - dual * treatment + weights * predicted
    influence = Influence(weights[:, None], misfit, leverage, plain.influence.residual_df)
    fitted = replace(plain, value=value[:, None], influence=influence)
    chosen, errors = lasting_spread(design, influence)
    usual = conclude(design, chunk, matrix, fitted, chosen, explain, "two-stage least squares", errors)
    measure = _same_errors(design, influence, chosen, errors)
    # With several instruments and robust errors, this is the effective F of Montiel Olea and Pflueger.
    f = strength / np.nansum(measure(first).std_error ** 2, axis=1)
    doubtful = (f < _STRONG) & np.isfinite(usual.value)
    if not (explain or doubtful.any()):
        return usual
    robust = anderson_rubin(measure, plan.errors == "classical", first, value, treatment, misfit)
    low, high = np.where(robust.bounded, [robust.low, robust.high], [[-np.inf], [np.inf]])
    # Going straight from one interval to the other, by the same data's F, would add up their misses.
    spans_both = (f >= _WEAK) & robust.bounded
    if first.weights.shape[1] > 1:  # The set shrinks as instruments disagree, which is not precision.
        spans_both |= ~(high - low >= usual.high - usual.low)
    low, high = np.where(spans_both, [np.fmin(low, usual.low), np.fmax(high, usual.high)], [low, high])
    low, high = np.where(doubtful, [low, high], [usual.low, usual.high])
    kind = "wald" if not doubtful[0] else "both" if spans_both[0] else "anderson-rubin"
    account = _account(plan, usual, robust, float(f[0]), kind) if explain else None
    return replace(usual, low=low, high=high, account=account)


def _first_stage(design: RouteDesign, chunk: Dataset) -> Influence:
    """The treatment on controls and instruments. The weights are the instruments, made orthonormal."""
    route = design.plan.route
    count = sum(len(feature.names) for feature in design.features(chunk, route))
    if not count:
        raise _idle_instrument(design)
    influence = least_squares(design.stage(chunk, *route, *design.treatment), np.eye(count)).influence
    weights: Floats = influence.weights
    return replace(influence, weights=whiten(weights @ weights.mT)[0] @ weights)


def _idle_instrument(design: RouteDesign) -> DataError:
    return DataError(
        f"The instrument ({name_list(format_terms(design.plan.route))}) is constant, or fixed by the controls"
        + ("." if design.axes.unit is None else " and the unit effects."),
        "It takes data in which the instrument varies for reasons of its own.",
    )


def _same_errors(
    design: RouteDesign, influence: Influence, chosen: StandardErrors, errors: str
) -> Callable[[Influence], StandardErrors]:
    """The kind of errors that each replication's estimate got. In a panel in time, its data decide."""
    axes = design.axes
    if design.plan.errors != "cr2" or axes.period is None:
        factor = persistence_allowance(design, influence)
        return lambda other: widened(standard_errors(errors, other, axes), factor)
    clustered = chosen.margin() == standard_errors("cr2", influence, axes).margin()
    return lambda other: either(
        clustered[:, 0], standard_errors("cr2", other, axes), standard_errors("ewc", other, axes)
    )


def _account(plan: Plan, usual: Estimates, robust: ConfidenceSet, f: float, kind: str) -> FitSummary:
    assert usual.account is not None
    instruments = format_terms(plan.route)
    interval = usual.first().interval
    treatment = plan.question.treatment_names[0]
    outcome = plan.question.outcome
    rows = [
        ("Instruments" if len(instruments) > 1 else "Instrument", name_list(instruments, most=40)),
        ("First-stage F", number(f, 5) if f < 1e12 else "infinite: the treatment follows it exactly"),
        ("Anderson-Rubin 95%", str(robust)),
        ("Usual (Wald) 95%", " to ".join(map(number, interval))),
    ]
    assumption = (
        f"This assumes that {name_list(instruments)} can move {outcome} only through {treatment}, and moves "
        f"{treatment} in the same direction for everyone. It is the average effect for all rows only if the "
        "effect is the same among those moved as among the rest."
    ) + " The controls are taken to act in straight lines." * bool(plan.controls)
    return replace(
        usual.account,
        estimand="late",
        scope=f"among those whose {treatment} is moved by {name_list(instruments)} (a local average effect)",
        interval_text=str(robust) if f < _STRONG and not robust.bounded[0] else None,
        notes=[*_strength_notes(robust, f), assumption, *usual.account.notes],
        tables=[Table("", (), rows)],
        fields={
            "instruments": instruments,
            "first_stage_f": f,
            "weak": f < _WEAK,
            "interval_method": kind,
            "anderson_rubin": robust.pieces(),
            "wald_interval": interval,
        },
        statsmodels=None,
    )


def _strength_notes(robust: ConfidenceSet, f: float) -> Iterator[str]:
    if f < _WEAK:
        yield (
            f"The instrument is weak (first-stage F {number(f, 3)}, below {_WEAK}), so the estimate and its "
            "standard error are unreliable. Go by the interval, which allows for that."
        )
    elif f < _STRONG:
        yield f"With a first-stage F below {_STRONG}, the interval spans both Anderson-Rubin's and the usual."
    if not robust.bounded[0]:
        yield "The interval is unbounded: these data cannot rule out an effect of any size, of either sign."
    if not robust.pieces() and f < 1e12:
        yield (
            "The instruments disagree: no one effect fits them all, so the usual interval is shown. One is "
            "invalid, or they move groups whose effects differ. Compare them one by one with --instrument."
        )
