"""``estimate --each``: every treatment's own effect, from one reading of the table."""

from dataclasses import dataclass, replace
from functools import partial

from causal_dag.api.carry_over import with_fitted_reach
from causal_dag.api.estimation import available_controls, estimate_table, open_for, read_for
from causal_dag.errors import DataError, InvalidAdjustmentError, NotIdentifiedError, OptionError
from causal_dag.estimators.channels import ChannelEffect, EachEstimate
from causal_dag.estimators.controls import Controls
from causal_dag.estimators.estimates import IntervalEstimate
from causal_dag.estimators.indirect_effect import indirect_effect
from causal_dag.estimators.options import EstimateOptions
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.each import each_treatment
from causal_dag.graph.graph import Graph
from causal_dag.graph.question import Question, ask
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.reading import OpenTable, ReadOptions

_NOTHING = IntervalEstimate(0.0, 0.0, (0.0, 0.0))


@dataclass(frozen=True)
class _Job:
    options: EstimateOptions
    controls: Controls


def estimate_each(graph: Graph, data: object, options: EstimateOptions, reading: ReadOptions) -> EachEstimate:
    if options.adjust is not None:
        raise OptionError(
            "--each gives every treatment its own controls, so it takes no --adjust.",
            "Steer the choice with --include and --exclude, or judge one list with 'check --regression'.",
        )
    graph = graph.for_outcome(options.outcome)
    outcome = ask(graph, options.treatment, options.outcome, options.effect, options.horizon).outcome
    table = open_for(graph, data, reading)
    treatments = each_treatment(graph, options.treatment)
    graph, _ = with_fitted_reach(graph, options, partial(estimate_table, table=table, data=None))
    each = {}
    totals = {}
    directs = {}
    for name, terms in treatments.items():
        own = replace(options, treatment=tuple(terms))
        try:
            totals[name] = job = _Job(own, available_controls(graph, table, own))
        except (NotIdentifiedError, InvalidAdjustmentError) as error:
            each[name] = ChannelEffect(name, reason=str(error), identified=False)
        else:
            directs[name] = _direct_job(graph, table, job)
    if jobs := [job for job in (*totals.values(), *directs.values()) if isinstance(job, _Job)]:
        dataset = read_for(graph, table, *(job.controls for job in jobs))
        each |= {name: _channel(graph, table, dataset, name, totals[name], directs[name]) for name in totals}
    return EachEstimate(graph, outcome, options.effect, {name: each[name] for name in treatments})


def _share_that_is_direct(graph: Graph, question: Question) -> bool | None:
    """True or False where the graph says that all or none of the effect is direct, and None otherwise."""
    total, direct = (Criterion(graph, replace(question, effect=effect)) for effect in ("total", "direct"))
    return True if total.causal <= total.y else None if direct.carriers else False


def _direct_job(graph: Graph, table: OpenTable, total: _Job) -> _Job | str | None:
    """The fit that splits a total effect, or why there is none. None where no fit is called for."""
    question = total.controls.question
    if question.effect == "direct" or _share_that_is_direct(graph, question) is not None:
        return None
    horizon = None if question.horizon else 0
    options = replace(total.options, treatment=question.treatment, horizon=horizon, effect="direct")
    try:
        controls = available_controls(graph, table, options)
    except (NotIdentifiedError, InvalidAdjustmentError):
        return "The direct effect is not identified; 'identify --effect direct' shows why."
    if lacking := [node for node in controls.variables if not table.has(node)]:
        return f"The direct effect needs a column for '{lacking[0]}'."
    return _Job(options, controls)


def _channel(
    graph: Graph, table: OpenTable, dataset: Dataset, name: str, total: _Job, direct: _Job | str | None
) -> ChannelEffect:
    try:
        channel = ChannelEffect(name, fit := estimate_table(graph, table, total.options, None, dataset))
    except DataError as error:
        return ChannelEffect(name, reason=str(error))
    if direct is None and total.options.effect == "direct":
        return channel
    if direct is None and _share_that_is_direct(graph, fit.plan.question):
        return replace(channel, direct=channel.effect, indirect=_NOTHING)
    if direct is None:
        return replace(channel, direct=_NOTHING, indirect=channel.effect)
    if isinstance(direct, str):
        return replace(channel, reason=direct)
    try:
        held = estimate_table(graph, table, direct.options, None, dataset)
    except DataError as error:
        return replace(channel, reason=f"The direct effect cannot be estimated. {error.cause}")
    part = IntervalEstimate(held.value, held.std_error, held.interval)
    return replace(
        channel, direct=part, indirect=indirect_effect(fit, held), direct_adjustment=held.adjustment
    )
