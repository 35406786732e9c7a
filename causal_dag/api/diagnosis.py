"""From a graph and a table to a diagnosis."""

import os
from typing import Any

import numpy as np

from causal_dag.api.estimation import estimate_table, open_for, read_columns, split_options
from causal_dag.api.sources import GraphSource, as_graph
from causal_dag.diagnostics.diagnosis import Diagnosis, run_checks
from causal_dag.diagnostics.observed import Observed
from causal_dag.diagnostics.placebos import require_unaffected
from causal_dag.diagnostics.settings import Numbers, Settings, read_lift, read_multiples, read_number
from causal_dag.errors import DataError, NotIdentifiedError, located
from causal_dag.estimators.options import EstimateOptions
from causal_dag.graph.graph import Graph, Names
from causal_dag.graph.notation import name_list
from causal_dag.graph.question import Question, ask
from causal_dag.tables.reading import OpenTable


def diagnose(
    graph: GraphSource,
    data: object,
    treatment: Names | None = None,
    outcome: str | None = None,
    *,
    negative_control: Names | None = None,
    benchmark: Names | None = None,
    multiples: Numbers = (1, 2, 3),
    outcome_multiples: Numbers | None = None,
    noisy_control: str | None = None,
    reliability: float | None = None,
    lift: float | None = None,
    lift_se: float | None = None,
    lift_interval: Numbers | None = None,
    fakes: int | None = None,
    seed: int = 1,
    **options: Any,
) -> Diagnosis:
    """Test a graph against a path or a frame, and say how fragile its estimate is.

    The keywords are the flags of ``causal-dag diagnose``, which include those of `estimate`.
    """
    loaded = as_graph(graph)
    chosen, reading = split_options(loaded, {**options, "treatment": treatment, "outcome": outcome})
    settings = Settings(
        loaded.names(negative_control, "negative control"),
        loaded.names(benchmark, "benchmark"),
        read_multiples(multiples, outcome_multiples),
        None if noisy_control is None else loaded.one_name(noisy_control, "noisy control"),
        read_number("--reliability", reliability),
        read_lift(lift, lift_se, lift_interval),
        fakes,
        seed,
    )
    question = _question(loaded, chosen, settings)
    table = open_for(loaded, data, reading, chosen)
    fit = None
    notes = []
    if question is not None:
        require_unaffected(loaded, question, settings.negative_controls)
        try:
            fit = estimate_table(loaded, table, chosen, data)
        except NotIdentifiedError as error:
            notes.append(f"{error.cause} {error.repair}".strip())
    asked = () if question is None else (*question.treatment_names, question.outcome)
    with located(data if isinstance(data, str | os.PathLike) else None):
        numeric = set() if fit is None else {*asked} - fit.dataset.levels.keys()
        observed = _observe(loaded, table, chosen, {*asked, *settings.negative_controls}, numeric)
        whole = observed
        if fit is not None and (reading.treated or reading.drop_mixed):
            # Choosing rows by their treatment would link its causes, against the graph.
            whole = _observe(loaded, table, chosen, {*asked}, numeric - {table.treatment})
    if absent := sorted(observed.graph.latent - loaded.latent):
        notes.append(f"No column or dates give {name_list(absent)}, so nothing that needs it is tested.")
    with np.errstate(all="ignore"):  # A test that overflows has no verdict, and is left out.
        return run_checks(observed, whole, question, fit, settings, notes)


def _question(graph: Graph, options: EstimateOptions, settings: Settings) -> Question | None:
    """None where the graph names no question and no option calls for one."""
    named = settings.negative_controls, settings.benchmarks, settings.noisy_control, settings.lift
    is_wanted = any(named) or options != EstimateOptions(period_effects=options.period_effects)
    if not is_wanted and not (graph.treatments and graph.outcome):
        return None
    return ask(graph, options.treatment, options.outcome, options.effect, options.horizon)


def _observe(
    graph: Graph, table: OpenTable, options: EstimateOptions, needed: set[str], numeric: set[str]
) -> Observed:
    """Every measured node. One with no column counts as latent, unless its column looks misspelt."""
    measured = set(graph.nodes) - graph.latent - graph.selected - graph.calendar_nodes
    absent = {node for node in measured - needed if not (table.has(node) or table.misspelt_as(node))}
    if len(measured - absent) < 2:
        absent = set()  # Reading then names a column that is missing.
    if not measured:
        raise DataError("The graph has no measured node to test.", "Take some out of `latent:`.")
    dataset = read_columns(graph, table, measured - absent, numeric)
    if dataset.period is None:
        if graph.max_lag:
            raise DataError(
                "The graph has lags, but the table has no time axis.", "Name its column with --time."
            )
        absent |= graph.calendar_nodes
    seen = graph.replace(latent=graph.latent | absent) if absent else graph
    return Observed(seen, dataset, options.period_effects)
