"""From a graph with channels and its table to their returns."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.core.words import listing
from causal_dag.errors import MOST_CHOICES, DataError, NotIdentifiedError
from causal_dag.estimators.curves.cautions import of_the_total, shrunk_lag_notes
from causal_dag.fitting.equation import only_column
from causal_dag.fitting.grid import FEWEST_PERIODS
from causal_dag.fitting.model import FittedModel
from causal_dag.fitting.posterior import fit_model, fit_structure, samplings
from causal_dag.fitting.sampler import Progress
from causal_dag.fitting.structure import absent_nodes, has_curve, measured_causes, structure_for
from causal_dag.graph.graph import Graph
from causal_dag.media.holdout import hold_out, origins
from causal_dag.media.options import FitOptions
from causal_dag.media.record import FitRecord
from causal_dag.media.returns import return_draws
from causal_dag.tables.media import MediaTable


def fit_media(
    graph: Graph, table: MediaTable, options: FitOptions, progress_for: Callable[[int], Progress]
) -> FitRecord:
    """``progress_for`` is told how many equations will be sampled in all."""
    _require_usable(graph, table)
    structure = structure_for(graph, table)
    if not structure.equations:
        paths = [f" {path} is open." for path in structure.open_paths.values() if path][:1]
        lacking = sorted(absent_nodes(graph, table) & measured_causes(graph))
        columns = f" The table has no column for {listing(lacking, most=MOST_CHOICES)}." if lacking else ""
        raise NotIdentifiedError(
            f"No channel's return is identified.{''.join(paths)}{columns}",
            "identify says what to measure. Or add the result of a test under 'experiments'.",
        )
    starts = range(0)
    if options.holdout is not None:
        curved = {node for each in structure.equations for node in each.curves}
        starts, notes = origins(table, curved, options.holdout, options.horizon)
        table = replace(table, dataset=replace(table.dataset, notes=(*table.dataset.notes, *notes)))
    progress = progress_for(
        samplings(graph, structure)
        + len(structure.equations) * len(starts)
        + (structure.association is not None)
    )
    model = fit_structure(graph, structure, table, options.draws, options.seed, progress)
    returns, from_media = return_draws(model, [c for c in graph.channels if c not in structure.unknown])
    for channel, each in returns.items():
        from_data = of_the_total(graph, model, channel, each.average, each.from_data)
        returns[channel] = replace(each, from_data=from_data, open_path=structure.open_paths.get(channel))
    if structure.association is not None:
        other = fit_model(graph, [structure.association], table, options.draws, options.seed, progress)
        for channel, each in return_draws(other, structure.unknown)[0].items():
            returns[channel] = replace(each, is_identified=False, open_path=structure.open_paths[channel])
    return FitRecord(
        graph=graph,
        model=model,
        return_draws={channel: returns[channel] for channel in graph.channels},
        from_media=from_media,
        holdout=hold_out(graph, model, starts, options, progress) if starts else None,
        level=options.level,
        seed=options.seed,
    )


def _require_usable(graph: Graph, table: MediaTable) -> None:
    period = table.dataset.period
    if period is None:
        raise DataError(
            "Spend carries over from period to period, but the table has no time axis.",
            f"Name its column with {flag('time')}, or under 'time' in the graph.",
        )
    if (count := len(np.unique(period))) < FEWEST_PERIODS:
        raise DataError(f"The table has {count} periods, and a fit needs at least {FEWEST_PERIODS}.")
    for node, columns in table.columns.items():
        if not has_curve(graph, node) or node == graph.outcome:
            continue
        if len(columns) != 1:
            raise DataError(f"'{node}' has a curve, and so must be one column of numbers.")
        column = only_column(table, node)
        if column.sum() <= 0 or table.spend.get(node, column).sum() <= 0:
            raise DataError(
                f"'{node}' has a curve, but adds up to zero or less.",
                "If costs are negative, change their sign.",
            )


def structure_notes(graph: Graph, model: FittedModel) -> Iterator[Note]:
    yield from shrunk_lag_notes(model)
    if lacking := sorted(absent_nodes(graph, model.table) & measured_causes(graph)):
        yield Note("media.no_column", nodes=tuple(lacking))
