"""Would this work on data like mine, and how much of it do I need?"""

import os
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from causal_dag.api.inputs import spare_inputs
from causal_dag.api.refit_options import NOT_OFFERED, RefitOptions
from causal_dag.api.sources import GraphSource, as_graph
from causal_dag.api.studies import run_study
from causal_dag.api.table_estimation import available_controls, estimate_table, open_for, read_columns
from causal_dag.core.notes import Note
from causal_dag.core.options.declaration import option
from causal_dag.core.options.keywords import public
from causal_dag.core.output import file_format, refuse_to_overwrite, write_text
from causal_dag.errors import OptionError, located
from causal_dag.estimators.curves.amounts import lacking_amounts, with_usable_priors
from causal_dag.estimators.curves.table import media_table
from causal_dag.graph.graph import Graph
from causal_dag.graph.options import NameList, Terms
from causal_dag.graph.question import unused_experiments
from causal_dag.studies.options import RehearsalOptions, RehearsalSummaryOptions, WorkerOptions
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.reading import OpenTable

if TYPE_CHECKING:
    from causal_dag.studies.rehearsal.candidates import Candidates
    from causal_dag.studies.rehearsal.result import Rehearsal

_USUAL_POWER = 0.8  # The convention.
_MOST_COMBINATIONS = 32  # A limit on the length of an equation, which has a weight for each.


@dataclass(frozen=True, kw_only=True)
class _EstimatorOptions(RefitOptions):
    section = "Controls"

    adjust: NameList | None = option(Terms(), "Also study your own controls.")


@public(positional=("treatment", "outcome"), without=NOT_OFFERED)
def rehearse(
    graph: GraphSource,
    data: object,
    options: RehearsalOptions,
    summary: RehearsalSummaryOptions,
    estimating: _EstimatorOptions,
    reading: ReadOptions,
    running: WorkerOptions,
    *,
    progress: bool = True,
) -> "Rehearsal":
    """Fit a model of the graph to a table, plant a known effect, and study the estimators on it.

    Parameters
    ----------
    graph : Graph, Model or path
        The causal graph, or a graph or model file.
    data : DataFrame or path
        A pandas or polars frame, which is never changed, or a CSV, Excel or Parquet file.
    progress : bool, default True
        Whether to show a progress bar in a terminal.

    Returns
    -------
    Rehearsal
        A study at the table's size and beyond, and the fitted model.

    Examples
    --------
    >>> import causal_dag as cd
    >>> table = cd.simulate("simulations/confounder.yaml", 200, seed=1)
    >>> rehearsal = cd.rehearse("simulations/confounder.yaml", table, plant=0.5, replications=50)
    >>> rehearsal.summary.n.unique().tolist()
    [200, 400, 800]
    >>> round(rehearsal.model.true_effect(), 3)
    0.5
    """
    from causal_dag.files.yaml.writing import format_model
    from causal_dag.reporting.rehearsals.rehearsal import file_comments
    from causal_dag.studies.rehearsal.candidates import choose_candidates
    from causal_dag.studies.rehearsal.design import study_design
    from causal_dag.studies.rehearsal.fitted_model import fit_model
    from causal_dag.studies.rehearsal.result import Rehearsal
    from causal_dag.studies.rehearsal.structure import require_unselected

    source = data if isinstance(data, str | os.PathLike) else None
    if summary.width is None and summary.power is None:
        summary = replace(summary, power=_USUAL_POWER)
    summary.require_power_above_size(estimating.level)
    if options.save is not None:
        file_format(options.save, ("yaml", "yml"))
        spare_inputs(options.save, graph)
        refuse_to_overwrite(options.save, *filter(None, [source]))
    loaded = as_graph(graph).for_outcome(estimating.outcome)
    notes = [*unused_experiments(loaded)]
    loaded = loaded.without_experiments()
    require_unselected(loaded)
    candidates = choose_candidates(loaded, estimating)
    table = open_for(loaded, data, reading.with_axes(loaded.time, loaded.unit), estimating)
    with_amounts = _read(loaded, table, candidates)
    amounts = loaded.amount_headers
    dataset = replace(
        with_amounts, columns={k: v for k, v in with_amounts.columns.items() if k not in amounts}
    )
    absent = _measured(loaded) - {*dataset.columns, dataset.unit_column}
    loaded = loaded.replace(latent=sorted(loaded.latent | absent))
    estimate = estimate_table(loaded, table, candidates.estimators[candidates.main], data, with_amounts)
    priced = with_usable_priors(loaded, lacking_amounts(loaded, with_amounts.columns))
    dated = [] if dataset.period is None else sorted(loaded.calendar_nodes)
    read_table = partial(media_table, priced, with_amounts, dataset.columns.keys(), dated)
    design = study_design(estimate, options)
    with located(source):
        fitted = fit_model(priced, dataset, read_table, candidates, options.plant, estimate.value, design)
    study = run_study(fitted.model, progress=progress, **running.changed())
    if options.save is not None:
        write_text(options.save, format_model(fitted.model, file_comments(fitted)))
    notes += [Note("rehearsals.no_column", nodes=tuple(sorted(absent)))] if absent else []
    return Rehearsal(
        setup=study.setup,
        truths=study.truths,
        figures=study.figures,
        options=summary,
        fitted=fitted,
        estimate=estimate,
        is_chosen=options.plant is not None,
        table_notes=(*notes, *loaded.coded_notes, *dataset.notes),
    )


def _measured(graph: Graph) -> set[str]:
    return set(graph.nodes) - graph.latent - graph.calendar_nodes


def _read(graph: Graph, table: OpenTable, candidates: "Candidates") -> Dataset:
    """Every node and amount that has a column. A node that an estimator needs, or looks misspelt, must."""
    nodes = {node for node in _measured(graph) if table.has(node) or table.misspelt_as(node)}
    for options in candidates.estimators.values():
        nodes.update(available_controls(graph, table, options).variables)
    ends = {*candidates.question.treatment_names, candidates.question.outcome}
    amounts = set(filter(table.has, graph.amount_headers))
    dataset = read_columns(graph, table, nodes | amounts, ends | amounts)
    for node in sorted(node for node in nodes if graph.details(node).type == "set"):
        count = len(dataset.levels[node])
        if count > _MOST_COMBINATIONS:
            raise OptionError(
                f"A rehearsal draws a set as one label, and '{node}' has {count:,} combinations of segments.",
                "Give each segment a 0/1 column and a node of its own.",
            )
    return dataset
