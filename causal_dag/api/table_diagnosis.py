"""The steps from a table to a diagnosis."""

import numpy as np

from causal_dag.api.table_estimation import estimate_table, open_for, read_columns
from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.diagnostics.diagnosis import Diagnosis, run_checks
from causal_dag.diagnostics.observed import ObservedData
from causal_dag.diagnostics.options import CheckOptions
from causal_dag.diagnostics.placebos import require_unaffected
from causal_dag.errors import DataError, NotIdentifiedError, located
from causal_dag.estimators.options import EstimateOptions
from causal_dag.graph.carry_over_windows import with_carry_over_on_every_edge
from causal_dag.graph.graph import Graph
from causal_dag.graph.question import Question, ask, unused_experiments
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.reading import OpenTable


def diagnose_table(
    graph: Graph, data: object, checks: CheckOptions, options: EstimateOptions, reading: ReadOptions
) -> Diagnosis:
    checks = checks.resolved(graph)
    question = _question(graph, options, checks)
    table = open_for(graph, data, reading.with_axes(graph.time, graph.unit), options)
    fit = None
    # The checks refit on altered tables, to which no experiment applies.
    notes = [*unused_experiments(graph)]
    graph = graph.without_experiments()
    if question is not None:
        require_unaffected(graph, question, checks.negative_control)
        try:
            fit = estimate_table(graph, table, options, data)
        except NotIdentifiedError as error:
            notes.append(Note("estimates.refused", message=f"{error.cause} {error.repair}".strip()))
    asked = set() if question is None else {*question.treatment_names, question.outcome}
    with located(table.file):
        numeric = set() if fit is None else asked - fit.dataset.levels.keys()
        observed = _observe(graph, table, options, asked.union(checks.negative_control), numeric)
        whole = observed
        if fit is not None and (reading.treated or reading.drop_mixed):
            # Choosing rows by their treatment would link its causes, against the graph.
            whole = _observe(graph, table, options, asked, numeric - {table.treatment})
    if graph.channels and (fit is None or fit.plan.is_joint):
        # An edge that the model of all channels fits anyway is not missing.
        as_fitted = with_carry_over_on_every_edge(whole.graph)
        whole = ObservedData(as_fitted, whole.dataset, options.period_effects)
    if absent := observed.graph.latent - graph.latent:
        notes.append(Note("diagnostics.absent_columns", names=tuple(sorted(absent))))
    notes += fit.coded_notes if fit else observed.graph.coded_notes
    notes += observed.dataset.notes
    with np.errstate(all="ignore"):  # A test that overflows has no verdict, and is left out.
        findings = run_checks(observed, whole, question, fit, checks)
    return Diagnosis(
        checks=findings,
        estimate=fit,
        level=options.level,
        seed=checks.seed,
        graph=observed.graph,
        coded_notes=tuple(dict.fromkeys(notes)),
    )


def _question(graph: Graph, options: EstimateOptions, checks: CheckOptions) -> Question | None:
    """None where the graph names no question and no option calls for one."""
    is_wanted = checks.needs_question or options.changed().keys() - {"period_effects", "level"}
    if not is_wanted and not (graph.treatments and graph.outcome):
        return None
    return ask(graph, options.treatment, options.outcome, options.effect, options.horizon)


def _observe(
    graph: Graph, table: OpenTable, options: EstimateOptions, needed: set[str], numeric: set[str]
) -> ObservedData:
    """Every measured node. One with no column counts as latent, unless its column looks misspelt."""
    measured = set(graph.nodes) - graph.latent - graph.selected - graph.calendar_nodes
    absent = {
        node
        for node in measured - needed - {*graph.channels}
        if not (table.has(node) or table.misspelt_as(node))
    }
    if len(measured - absent) < 2:
        absent = set()  # Reading then names a column that is missing.
    if not measured:
        raise DataError("The graph has no measured node to test.", "Take some out of `latent:`.")
    dataset = read_columns(graph, table, measured - absent, numeric)
    if dataset.period is None:
        if graph.max_lag:
            raise DataError(
                "The graph has lags, but the table has no time axis.", f"Name its column with {flag('time')}."
            )
        absent |= graph.calendar_nodes
    seen = graph.replace(latent=graph.latent | absent) if absent else graph
    if dataset.dropped_rows and graph.indicators:  # The complete cases are selected on the indicators.
        indicators = {graph.indicators[node] for node in graph.indicators.keys() - absent}
        hidden = graph.latent | absent - indicators
        seen = graph.replace(latent=hidden, selected=graph.selected | indicators)
    return ObservedData(seen, dataset, options.period_effects)
