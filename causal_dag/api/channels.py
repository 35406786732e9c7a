"""Every treatment's own effect, from one reading of the table."""

from dataclasses import dataclass, replace

from causal_dag.api.table_estimation import available_controls, estimate_table, open_for, read_for
from causal_dag.core.notes import Note
from causal_dag.core.progress import tracked
from causal_dag.core.spelling import flag
from causal_dag.errors import DataError, InvalidAdjustmentError, NotIdentifiedError, OptionError
from causal_dag.estimators.channels import ChannelEffect, EachEstimate
from causal_dag.estimators.controls import Controls
from causal_dag.estimators.estimates import IntervalEstimate
from causal_dag.estimators.indirect_effect import indirect_effect
from causal_dag.estimators.options import EstimateOptions
from causal_dag.estimators.planning import SharedFits
from causal_dag.estimators.result import Estimate
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.each import each_treatment
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import format_terms
from causal_dag.graph.question import Question, ask
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.reading import OpenTable

_NO_EFFECT = IntervalEstimate(0.0, 0.0, (0.0, 0.0))


@dataclass(frozen=True)
class _Job:
    options: EstimateOptions
    controls: Controls


def estimate_each(graph: Graph, data: object, options: EstimateOptions, reading: ReadOptions) -> EachEstimate:
    """A treatment that cannot be estimated gets a reason, and stops no other."""
    _refuse_other_options(options, reading)
    graph = graph.for_outcome(options.outcome)
    outcome = ask(graph, options.treatment, options.outcome, options.effect, options.horizon).outcome
    table = open_for(graph, data, reading, row_weights=options.row_weights)
    treatments = each_treatment(graph, options.treatment)
    channels = {}
    totals = {}
    for name, terms in treatments.items():
        own = replace(options, treatment=tuple(terms))
        try:
            totals[name] = _Job(own, available_controls(graph, table, own))
        except (NotIdentifiedError, InvalidAdjustmentError) as error:
            reason = Note("estimates.refused", message=str(error))
            channels[name] = ChannelEffect(name, coded_reason=reason, identified=False)
    directs = {name: _direct_job(graph, table, job) for name, job in totals.items()}
    if totals:
        jobs = [job for job in (*totals.values(), *directs.values()) if isinstance(job, _Job)]
        dataset = read_for(graph, table, *(job.controls for job in jobs))
        shared: SharedFits = {}
        for name, job in tracked(totals.items(), "Estimating each channel"):
            channels[name] = _channel(graph, table, dataset, name, job, directs[name], shared)
    in_order = {name: channels[name] for name in treatments}
    return EachEstimate(graph, outcome, options.effect, in_order, options.level)


def _refuse_other_options(options: EstimateOptions, reading: ReadOptions) -> None:
    if reading.control or reading.treated or reading.drop_mixed:
        raise OptionError(
            f"{flag('each')} is for numeric treatments, and takes no {flag('control')}, {flag('treated')} or "
            f"{flag('drop_mixed')}.",
            f"Leave out {flag('each')}, and name one {flag('treatment')}: each of its arms gets an effect.",
        )
    if options.adjust is not None:
        raise OptionError(
            f"{flag('each')} gives every treatment its own controls, so it takes no {flag('adjust')}.",
            f"Steer the choice with {flag('include')} and {flag('exclude')}, or judge one list with 'check' "
            f"and {flag('regression')}.",
        )


def _is_all_direct(graph: Graph, question: Question) -> bool:
    total = Criterion(graph, question)
    return total.causal <= total.y


def _direct_job(graph: Graph, table: OpenTable, total: _Job) -> _Job | Note | None:
    """The fit that splits a total effect, or why there is none. None where no fit is called for."""
    question = total.controls.question
    if question.effect == "direct" or _is_all_direct(graph, question):
        return None
    if not Criterion(graph, replace(question, effect="direct")).carriers:
        return None
    horizon = None if question.horizon else 0
    options = replace(total.options, treatment=question.treatment, horizon=horizon, effect="direct")
    if question.treatment_names[0] in graph.open_ended:  # Its window is that of the fitted carry-over.
        options = replace(total.options, effect="direct")
    try:
        controls = available_controls(graph, table, options)
    except (NotIdentifiedError, InvalidAdjustmentError):
        return Note("estimates.direct_effect_not_identified")
    if lacking := [node for node in controls.variables if not table.has(node)]:
        return Note("estimates.direct_effect_lacks_column", name=lacking[0])
    return _Job(options, controls)


def _channel(
    graph: Graph,
    table: OpenTable,
    dataset: Dataset,
    name: str,
    total: _Job,
    direct: _Job | Note | None,
    shared: SharedFits,
) -> ChannelEffect:
    try:
        fit = estimate_table(graph, table, total.options, None, dataset, shared)
    except DataError as error:
        return ChannelEffect(name, coded_reason=Note("estimates.refused", message=str(error)))
    if total.options.effect == "direct":
        return ChannelEffect(name, fit)
    is_all_direct = not fit.plan.carriers if fit.plan.is_joint else _is_all_direct(graph, fit.plan.question)
    if is_all_direct:
        return ChannelEffect(name, fit, direct=fit.effect, indirect=_NO_EFFECT)
    if direct is None:
        return ChannelEffect(name, fit, direct=_NO_EFFECT, indirect=fit.effect)
    if fit.plan.is_joint:
        return _split_by_joint_model(name, fit, direct)
    if isinstance(direct, Note):
        return ChannelEffect(name, fit, coded_reason=direct)
    try:
        held = estimate_table(graph, table, direct.options, None, dataset)
    except DataError as error:
        return ChannelEffect(
            name, fit, coded_reason=Note("estimates.direct_effect_failed", cause=error.cause)
        )
    return ChannelEffect(
        name, fit, direct=held.effect, indirect=indirect_effect(fit, held), direct_adjustment=held.adjustment
    )


def _split_by_joint_model(name: str, fit: Estimate, job: _Job | Note) -> ChannelEffect:
    """Both parts come from the same draws."""
    if fit.response is None or fit.response.split is None:
        reason = job if isinstance(job, Note) else Note("estimates.direct_effect_not_identified")
        return ChannelEffect(name, fit, coded_reason=reason)
    direct, indirect = fit.response.split
    plan = fit.plan
    mediators = [term for term in plan.graph.parents(plan.question.outcome) if term.name in plan.carriers]
    held = frozenset(format_terms({*plan.held, *mediators}))
    return ChannelEffect(name, fit, direct=direct, indirect=indirect, direct_adjustment=held)
