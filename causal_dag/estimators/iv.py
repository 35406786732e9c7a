"""Two-stage least squares, with an interval that stays right when the instruments are weak."""

from collections.abc import Callable, Iterator
from dataclasses import astuple, replace

import numpy as np

from causal_dag.display.report import Table
from causal_dag.display.words import listing, number
from causal_dag.errors import DataError
from causal_dag.estimators.design import Design
from causal_dag.estimators.estimates import Account, Estimates, by_chunks
from causal_dag.estimators.iv_intervals import ConfidenceSet, anderson_rubin
from causal_dag.estimators.linear import conclude, fixed_treatment, spread_of
from causal_dag.estimators.planning import Plan
from causal_dag.graph.notation import format_terms
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.least_squares import Influence, least_squares, whiten
from causal_dag.numerics.variances import Spread, spread
from causal_dag.tables.dataset import Dataset

_WEAK = 10
# Below this first-stage F the usual interval can be too short (Lee, McCrary, Moreira and Porter 2022).
_STRONG = 104.7


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    design = Design(plan, dataset, (*plan.controls, *plan.added_lags, *plan.route))
    design.require_enough_rows()
    return by_chunks(dataset, lambda chunk: _fit_chunk(design, chunk, explain))


def _fit_chunk(design: Design, chunk: Dataset, explain: bool) -> Estimates:
    plan = design.plan
    controls = [term for term in design.controls if term not in plan.route]
    matrix = design.stack(chunk, design.features(chunk, (*controls, *design.treatment, design.outcome)))
    plain = least_squares(matrix, np.ones((1, 1)))
    first = _first_stage(design, chunk)
    if explain and not first.weights.any() and not fixed_treatment(design, chunk, plain).any():
        raise DataError(
            f"The instrument ({listing(format_terms(plan.route))}) is constant, or fixed by the controls"
            + ("." if design.axes.unit is None else " and the unit effects."),
            "It takes data in which the instrument varies for reasons of its own.",
        )
    # Treatment and outcome with the controls taken out are by-products of the plain regression.
    dual = plain.influence.weights[:, 0]
    treatment = dual / np.vecdot(dual, dual)[:, None]
    outcome = plain.influence.residuals + plain.value * treatment
    pull = np.matvec(first.weights, treatment)
    strength, predicted = np.vecdot(pull, pull), np.vecmat(pull, first.weights)
    weights = predicted / strength[:, None]
    value = np.vecdot(weights, outcome)
    misfit = outcome - value[:, None] * treatment
    leverage = plain.influence.leverage - dual * treatment + weights * predicted
    influence = Influence(weights[:, None], misfit, leverage, plain.influence.residual_df)
    fitted = replace(plain, value=value[:, None], influence=influence)
    chosen, errors = spread_of(design, influence)
    usual = conclude(design, chunk, matrix, fitted, chosen, explain, "two-stage least squares", errors)
    measure = _same_errors(design, influence, chosen)
    # With several instruments and robust errors, this is the effective F of Montiel Olea and Pflueger.
    f = strength / np.nansum(measure(first).std_error ** 2, axis=1)
    doubtful = (f < _STRONG) & np.isfinite(usual.value)
    if not (explain or doubtful.any()):
        return usual
    robust = anderson_rubin(measure, plan.errors == "classical", first, value, treatment, misfit)
    low, high = np.where(robust.bounded, [robust.low, robust.high], [[-np.inf], [np.inf]])
    if first.weights.shape[1] > 1:
        # The set shrinks to nothing as instruments disagree, which must not pass for precision.
        shrunk = ~(high - low >= usual.high - usual.low)
        low, high = np.where(shrunk, [np.fmin(low, usual.low), np.fmax(high, usual.high)], [low, high])
    low, high = np.where(doubtful, [low, high], [usual.low, usual.high])
    account = _account(plan, usual, robust, float(f[0])) if explain else None
    return replace(usual, low=low, high=high, account=account)


def _first_stage(design: Design, chunk: Dataset) -> Influence:
    """The treatment on controls and instruments. The weights are the instruments, made orthonormal."""
    route = design.plan.route
    instruments = design.features(chunk, route)
    controls = design.features(chunk, (term for term in design.controls if term not in route))
    matrix = design.stack(chunk, [*controls, *instruments, *design.features(chunk, design.treatment)])
    count = max(sum(len(feature.names) for feature in instruments), 1)
    influence = least_squares(matrix, np.eye(count)).influence
    weights: Floats = influence.weights
    return replace(influence, weights=whiten(weights @ weights.mT)[0] @ weights)


def _same_errors(design: Design, influence: Influence, chosen: Spread) -> Callable[[Influence], Spread]:
    """The kind of errors that each replication's estimate got, which in a panel depends on its data."""
    errors, axes = design.plan.errors, design.axes
    if errors != "cr2" or (clustered := chosen.margin == spread(errors, influence, axes).margin).all():
        return lambda other: spread(errors, other, axes)

    def measure(other: Influence) -> Spread:
        by_unit, by_period = (
            spread(errors, other, axes),
            spread("ewc" if axes.period is not None else errors, other, axes),
        )
        return Spread(*np.where(clustered, astuple(by_unit), astuple(by_period)))

    return measure


def _account(plan: Plan, usual: Estimates, robust: ConfidenceSet, f: float) -> Account:
    assert usual.account is not None
    instruments, interval = format_terms(plan.route), usual.first().interval
    treatment, outcome = plan.question.treatment_names[0], plan.question.outcome
    rows = [
        ("Instruments" if len(instruments) > 1 else "Instrument", listing(instruments, most=40)),
        ("First-stage F", number(f, 5) if f < 1e12 else "infinite: the treatment follows it exactly"),
        ("Anderson-Rubin 95%", str(robust)),
        ("Usual (Wald) 95%", " to ".join(map(number, interval))),
    ]
    assumption = (
        f"This assumes that {listing(instruments)} can move {outcome} only through {treatment}, and moves "
        f"{treatment} in the same direction for everyone. It is the average effect for all rows only if the "
        "effect is the same among those moved as among the rest."
    )
    return replace(
        usual.account,
        estimand="late",
        scope=f"among those whose {treatment} is moved by {listing(instruments)} (a local average effect)",
        interval_text=str(robust) if f < _STRONG and not robust.bounded[0] else None,
        notes=[*_strength_notes(robust, f), assumption, *usual.account.notes],
        tables=[Table("", (), rows)],
        fields={
            "instruments": instruments,
            "first_stage_f": f,
            "weak": f < _WEAK,
            "interval_method": "anderson-rubin" if f < _STRONG else "wald",
            "anderson_rubin": robust.pieces(),
            "wald_interval": interval,
        },
        statsmodels=None,
    )


def _strength_notes(robust: ConfidenceSet, f: float) -> Iterator[str]:
    if f < _WEAK:
        yield (
            f"The instrument is weak (first-stage F {number(f, 3)}, below {_WEAK}), so the estimate and its "
            "standard error are unreliable. Go by the interval, which is Anderson and Rubin's."
        )
    elif f < _STRONG:
        yield f"The interval is Anderson and Rubin's, as the usual one needs a first-stage F above {_STRONG}."
    if not robust.bounded[0]:
        yield "The interval is unbounded: these data cannot rule out an effect of any size, of either sign."
    if not robust.pieces() and f < 1e12:
        yield (
            "The instruments disagree: no one effect fits them all, so the usual interval is shown. One is "
            "invalid, or they move groups whose effects differ. Compare them one by one with --instrument."
        )
