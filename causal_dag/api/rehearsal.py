"""Would this work on data like mine, and how much of it do I need?"""

import math
import os
from collections.abc import Iterable
from numbers import Real
from typing import Any

from causal_dag.api.estimation import (
    available_controls,
    estimate_table,
    open_for,
    read_columns,
    split_options,
)
from causal_dag.api.inputs import spare_inputs
from causal_dag.api.sources import GraphSource, as_graph
from causal_dag.api.studies import run_study
from causal_dag.core.output import PathLike, file_format, refuse_to_overwrite, write_text
from causal_dag.core.words import listing
from causal_dag.errors import OptionError, located
from causal_dag.estimators.curves.terms import fits_curves
from causal_dag.estimators.result import Estimate
from causal_dag.files.model_writing import format_model
from causal_dag.graph.graph import Graph, Names
from causal_dag.graph.notation import name_list
from causal_dag.simulation.design import StudyDesign
from causal_dag.simulation.model import whole_number
from causal_dag.studies.rehearsal.building import Fitted, fit_model
from causal_dag.studies.rehearsal.lineup import Lineup, line_up
from causal_dag.studies.rehearsal.result import Rehearsal
from causal_dag.studies.rehearsal.spelling import rounded
from causal_dag.studies.rehearsal.structure import require_unselected
from causal_dag.studies.sample_size import require_goals
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.reading import OpenTable

_USUAL_POWER = 0.8
_MOST_COMBINATIONS = 32
# Large tables get fewer replications and sizes, so that the default stays quick.
_CELLS_TO_DRAW = 400_000
_FEWEST_REPLICATIONS = 200
_MOST_REPLICATIONS = 500
_LARGE_TABLE = 1_500
_COST_OF_A_CURVE = 3


def rehearse(
    graph: GraphSource,
    data: object,
    treatment: Names | None = None,
    outcome: str | None = None,
    *,
    plant: float | None = None,
    sizes: int | Iterable[int] | None = None,
    replications: int | None = None,
    seed: int | None = None,
    width: float | None = None,
    power: float | None = None,
    save: PathLike | None = None,
    all_measures: bool = False,
    workers: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Rehearsal:
    """Fit a model of the graph to a table, plant a known effect, and study the estimators on it.

    ``plant`` is that effect; by default, the adjusted estimate. ``adjust`` adds your own controls to the
    study, and ``save`` writes the model as a file. The rest is as in ``estimate`` and ``run_study``.
    """
    source = data if isinstance(data, str | os.PathLike) else None
    require_goals(width, power)
    if plant is not None and not (isinstance(plant, Real) and math.isfinite(plant)):
        raise OptionError(f"The effect to plant is {plant!r}, but must be a finite number.")
    if save is not None:
        file_format(save, ("yaml", "yml"))
        spare_inputs(save, graph)
        refuse_to_overwrite(save, *filter(None, [source]))
    loaded = as_graph(graph)
    chosen, reading = split_options(loaded, {**options, "treatment": treatment, "outcome": outcome})
    loaded = loaded.for_outcome(chosen.outcome)
    require_unselected(loaded)
    lineup = line_up(loaded, chosen)
    table = open_for(loaded, data, reading, chosen)
    dataset = _read(loaded, table, lineup)
    absent = (
        set(loaded.nodes) - loaded.latent - loaded.calendar_nodes - {*dataset.columns, dataset.unit_column}
    )
    loaded = loaded.replace(latent=sorted(loaded.latent | absent))
    estimate = estimate_table(loaded, table, lineup.estimators[lineup.main], data, dataset)
    planted = rounded(estimate.value) if plant is None and lineup.trusted else plant
    with located(source):
        fitted = fit_model(loaded, dataset, lineup, planted, _design(estimate, sizes, replications, seed))
    study = run_study(
        fitted.model,
        width=width,
        power=_USUAL_POWER if width is None and power is None else power,
        all_measures=all_measures,
        workers=workers,
        progress=progress,
    )
    if save is not None:
        write_text(save, format_model(fitted.model, _remarks(fitted)))
    lacking = [f"The table has no column for {name_list(sorted(absent))}, so the model has it as latent."]
    notes = (*(lacking if absent else ()), *loaded.notes, *dataset.notes)
    return Rehearsal(
        **vars(study), fitted=fitted, estimate=estimate, is_chosen=plant is not None, table_notes=notes
    )


def _read(graph: Graph, table: OpenTable, lineup: Lineup) -> Dataset:
    """Every node that has a column. One that an estimator needs, or that looks misspelt, must have one."""
    measured = set(graph.nodes) - graph.latent - graph.calendar_nodes
    nodes = {node for node in measured if table.has(node) or table.misspelt_as(node)}
    for options in lineup.estimators.values():
        nodes.update(available_controls(graph, table, options).variables)
    ends = {*lineup.question.treatment_names, lineup.question.outcome}
    dataset = read_columns(graph, table, nodes, ends)
    for node in sorted(node for node in nodes if graph.details(node).type == "set"):
        if (count := len(dataset.levels[node])) > _MOST_COMBINATIONS:
            raise OptionError(
                f"A rehearsal draws a set as one label, and '{node}' has {count:,} combinations of segments.",
                "Give each segment a 0/1 column and a node of its own.",
            )
    return dataset


def _design(estimate: Estimate, sizes: Any, replications: int | None, seed: int | None) -> StudyDesign:
    dataset = estimate.dataset
    plan = estimate.plan
    n = round(dataset.rows / max(len(dataset.unit_labels), 1))
    has_curves = fits_curves(plan)
    if sizes is None:
        sizes = (n, 2 * n) if has_curves or dataset.rows > _LARGE_TABLE else (n, 2 * n, 4 * n)
    if replications is None:
        columns = len((*plan.question.treatment, *plan.controls, *plan.added_lags))
        cells = dataset.rows * columns * (_COST_OF_A_CURVE if has_curves else 1)
        replications = min(max(round(_CELLS_TO_DRAW // cells, -2), _FEWEST_REPLICATIONS), _MOST_REPLICATIONS)
    listed = sizes if isinstance(sizes, Iterable) and not isinstance(sizes, str) else [sizes]
    return StudyDesign(
        tuple(whole_number(size, "A size", 1) for size in listed),
        whole_number(replications, "The number of replications", 1),
        whole_number(StudyDesign.seed if seed is None else seed, "The seed", 0),
    )


def _remarks(fitted: Fitted) -> list[str]:
    data = fitted.fit.seen.dataset
    remarks = [f"Fitted to {data.rows:,} rows by 'causal-dag rehearse'. Run it with 'causal-dag study'."]
    if len(fitted.sweep.values) > 1:
        remarks.append(f"Numbers that depend on '{fitted.sweep.name}' were fitted at the swept values only.")
    for node, labels in sorted(data.levels.items()):
        remarks.append(f"{node}: " + listing((f"{k} is {label}" for k, label in enumerate(labels)), most=60))
    return remarks
