"""From a graph with channels and its table to their returns."""

from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.core.words import listing
from causal_dag.errors import DataError, NotIdentifiedError
from causal_dag.fitting.equation import only_column
from causal_dag.fitting.model import FittedModel, fit_model
from causal_dag.fitting.structure import find_structure, measured_causes
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term
from causal_dag.media.options import FitOptions
from causal_dag.media.result import Fit
from causal_dag.media.returns import (
    ChannelReturn,
    channel_return,
    is_mediated,
    joint_returns,
    money_gained,
    scaled,
)
from causal_dag.tables.media import MediaTable

_FEWEST_PERIODS = 12  # A judgement: a year of months.
# Judgements. Past either, another seed moves a median by about a twentieth of its interval.
_WORST_R_HAT = 1.05
_FEWEST_EFFECTIVE_DRAWS = 100
_DOUBTFUL_BASELINE = 0.2  # A judgement: the chance of a negative baseline that is worth a note.


def fit_media(
    graph: Graph, table: MediaTable, options: FitOptions, progress: Callable[[range], Iterable[int]]
) -> Fit:
    _require_usable(graph, table)
    absent = set(graph.nodes) - graph.latent - graph.selected - table.columns.keys()
    grouped = {node for node, columns in table.columns.items() if len(columns) != 1}
    structure = find_structure(graph, absent, grouped)
    if not structure.equations:
        paths = [f" {path} is open." for path in structure.open_paths.values() if path][:1]
        lacking = sorted(absent & measured_causes(graph))
        columns = f" The table has no column for {listing(lacking)}." if lacking else ""
        raise NotIdentifiedError(
            f"No channel's return is identified.{''.join(paths)}{columns}", "identify says what to measure."
        )
    model = fit_model(graph, structure.equations, table, options.draws, options.seed, progress)
    models = dict.fromkeys(graph.channels, model)
    if structure.association is not None:
        other = fit_model(graph, [structure.association], table, options.draws, options.seed, progress)
        models |= dict.fromkeys(structure.open_paths, other)
    gained = {channel: money_gained(models[channel], channel) for channel in graph.channels}
    roas = {
        channel: channel_return(models[channel], channel, draws, options.level, structure.open_paths)
        for channel, draws in gained.items()
    }
    # Effects that pass through each other overlap, and so have no plain sum.
    modelled = {each.outcome for each in structure.equations}
    apart = {name: draws for name, draws in gained.items() if name not in {*structure.open_paths, *modelled}}
    return Fit(
        graph=graph,
        roas=roas,
        joint_roas=joint_returns(apart, {name: each.spend for name, each in roas.items()}, options.level),
        level=options.level,
        draws=model.draws,
        seed=options.seed,
        model=model,
        coded_notes=(*graph.coded_notes, *_notes(graph, model, roas, absent), *table.dataset.notes),
    )


def _require_usable(graph: Graph, table: MediaTable) -> None:
    period = table.dataset.period
    if period is None:
        raise DataError(
            "Spend carries over from period to period, but the table has no time axis.",
            f"Name its column with {flag('time')}, or under 'time' in the graph.",
        )
    if (count := len(np.unique(period))) < _FEWEST_PERIODS:
        raise DataError(f"The table has {count} periods, and a fit needs at least {_FEWEST_PERIODS}.")
    for node, columns in table.columns.items():
        details = graph.details(node)
        if not (details.adstock or details.saturation or node in graph.channels) or node == graph.outcome:
            continue
        if len(columns) != 1:
            raise DataError(f"'{node}' has a curve, and so must be one column of numbers.")
        column = only_column(table, node)
        if column.sum() <= 0 or table.spend.get(node, column).sum() <= 0:
            raise DataError(
                f"'{node}' has a curve, but adds up to zero or less.",
                "If costs are negative, change their sign.",
            )


def _notes(
    graph: Graph, model: FittedModel, roas: Mapping[str, ChannelReturn], absent: set[str]
) -> Iterator[Note]:
    unsettled = [
        channel
        for channel, each in roas.items()
        if each.r_hat > _WORST_R_HAT or each.effective_draws < _FEWEST_EFFECTIVE_DRAWS
    ]
    if unsettled:
        yield Note("media.unsettled", channels=tuple(unsettled))
    outcome = only_column(model.table, graph.outcome or "")
    none = [off for channel in graph.channels if channel in model.causes for off in scaled(channel, 0.0)]
    baseline = outcome.sum() + model.total_change(none, np.ones_like(outcome))
    if outcome.min() >= 0 and (chance := float(np.mean(baseline < 0))) > _DOUBTFUL_BASELINE:
        yield Note("media.negative_baseline", chance=chance)
    for channel in graph.channels:
        if graph.declared_details(channel).prior_roas and is_mediated(model, channel):
            yield Note("media.prior_is_direct", channel=channel)
    for each in model.equations:
        lags = each.specification.lagged_confounders
        if any(c.is_shrunk and Term(c.node, c.lag) in lags for c in each.form.controls):
            names = sorted({term.name for term in lags})
            yield Note("media.shrunk_lags", outcome=each.specification.outcome, controls=tuple(names))
    if lacking := sorted(absent & measured_causes(graph)):
        yield Note("media.no_column", nodes=tuple(lacking))
