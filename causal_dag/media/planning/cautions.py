"""Where a plan rests on more than the table shows."""

from collections.abc import Iterator

import networkx as nx

from causal_dag.core.notes import Note
from causal_dag.estimators.curves.cautions import MOSTLY_PRIOR
from causal_dag.estimators.curves.experiments import experiment_notes
from causal_dag.fitting.equation import only_column
from causal_dag.fitting.feedback import without_feedback
from causal_dag.graph.summary_graph import summary_graph
from causal_dag.media.planning.horizon import Draft, Horizon
from causal_dag.media.prediction import cycle
from causal_dag.media.result import Fit

# A judgement: the share of a channel's planned exposure that may lie above the most in its unit's history.
_BEYOND = 0.1


def plan_notes(fit: Fit, horizon: Horizon, draft: Draft, fixes_every_budget: bool) -> Iterator[Note]:
    grid = fit.model.grid
    if horizon.is_future:
        yield Note(
            "media.plan_future", periods=cycle(grid), is_a_year=cycle(grid) > 0.98 * grid.periods_per_year
        )
    moved = [channel for channel in fit.graph.channels if channel in draft.exposure]
    if vague := [channel for channel in moved if fit.return_draws[channel].from_data < MOSTLY_PRIOR]:
        yield Note("media.plan_on_prior", channels=tuple(vague))
    if far := [channel for channel in moved if _is_beyond_the_table(fit, horizon, draft, channel)]:
        yield Note("media.plan_extrapolates", channels=tuple(far))
    series = summary_graph(without_feedback(fit.graph))
    for channel, returns in fit.return_draws.items():
        drivers = tuple(each for each in moved if each in nx.ancestors(series, channel))
        if drivers and (fixes_every_budget or not returns.is_identified):
            is_held = all(channel in fit.model.driven_by(each) for each in drivers)
            yield Note("media.plan_driven", channel=channel, drivers=drivers, is_held=is_held)
    yield from experiment_notes(fit.graph, fit.model, moved)
    yield from (check.warning for check in fit.checks.values() if check.warning)


def _is_beyond_the_table(fit: Fit, horizon: Horizon, draft: Draft, channel: str) -> bool:
    most = fit.model.grid.cells(only_column(fit.model.table, channel)).max(axis=1)
    planned = draft.exposure[channel] * horizon.window.rows
    return bool((planned - most[horizon.model.grid.unit]).clip(min=0).sum() > _BEYOND * planned.sum())
