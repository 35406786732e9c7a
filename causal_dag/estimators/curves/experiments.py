"""Whether a fit agrees with its experiments, and what it assumed of them. `estimate` and `fit` both say so.

An experiment and the table are independent, since the rows that they share are left out. So if the graph is
right, the result is a draw from the table's own prediction of it, which gives a p-value (Box 1980):

    p = 2 * min(P, 1 - P),   P = mean over draws of Phi((result - contrast) / std_error)

The table predicts nothing of a calibrated channel. There the draws are the fit's, and a small p means that no
one curve suits its experiments and its prior.
"""

from collections.abc import Collection, Iterator

import networkx as nx
import numpy as np
from scipy.special import ndtr

from causal_dag.core.notes import Note
from causal_dag.fitting.feedback import without_feedback
from causal_dag.fitting.model import FittedExperiment, FittedModel
from causal_dag.fitting.period_axis import PeriodAxis
from causal_dag.graph.graph import Graph
from causal_dag.graph.summary_graph import summary_graph
from causal_dag.numerics.arrays import Floats

SIGNIFICANCE = 0.01  # A judgement, for all of a fit's checks.
# Judgements: the share of its effect that a test should count, the chance of less, and the share to aim at.
_ENOUGH_SEEN = 0.6
_UNLUCKY = 0.05
_ADVISED = 0.9


def p_value(experiment: FittedExperiment) -> float:
    contrasts = experiment.fitted if experiment.table_alone is None else experiment.table_alone
    scores = (experiment.value - contrasts) / experiment.std_error
    return float(2 * min(ndtr(scores).mean(), ndtr(-scores).mean()))


def conflict_note(graph: Graph, model: FittedModel) -> Note | None:
    """Of all experiments, since one channel's bias can move the others."""
    against_the_table = {}
    irreconcilable = []
    for stated, each in zip(graph.experiments, model.experiments, strict=True):
        if p_value(each) >= SIGNIFICANCE:
            continue
        if each.table_alone is None:
            irreconcilable.append(each.channel)
        else:
            excess = (np.median(each.table_alone) - each.value) * (stated.spend_change or 1)
            against_the_table[each.channel] = "higher" if excess > 0 else "lower"
    if not (against_the_table or irreconcilable):
        return None
    others = tuple(dict.fromkeys(irreconcilable))
    return Note("experiments.conflict", directions=against_the_table, irreconcilable=others)


def experiment_notes(graph: Graph, model: FittedModel, channels: Collection[str]) -> Iterator[Note]:
    for each in model.experiments:
        if each.channel in channels and each.placement == "outside":
            yield Note("experiments.outside", channel=each.channel, start=each.start, end=each.end)
    for stated, each in zip(graph.experiments, model.experiments, strict=True):
        if each.channel in channels and each.placement == "not shown" and stated.in_table is None:
            yield Note("experiments.not_shown", channel=each.channel, start=each.start, end=each.end)
    for channel in model.equations[-1].calibrated_channels:
        if channel not in channels:
            continue
        is_of_a_part = all(each.placement != "whole" for each in model.experiments if each.channel == channel)
        yield Note("experiments.calibrated", channel=channel, is_of_a_part=is_of_a_part)
        yield from _unseen_carry_over(graph, model, channel)
        downstream = nx.descendants(summary_graph(without_feedback(graph)), channel)
        if driven := sorted((downstream & model.causes.keys()) - model.driven_by(channel)):
            yield Note("experiments.overlap", channel=channel, driven=tuple(driven))


def _unseen_carry_over(graph: Graph, model: FittedModel, channel: str) -> Iterator[Note]:
    """A short test cannot tell a small, quick effect from the start of a large, slow one."""
    last = model.equations[-1]
    curve = last.calibrated[last.calibrated_channels.index(channel)]
    max_lag = curve.form.responses[0].max_lag
    so_far = curve.draws.shapes[:, 0].weights(max_lag).cumsum(axis=1)
    axis = PeriodAxis(model.table.dataset, model.grid, f"the experiment on '{channel}'")

    def seen(periods: int, more: int) -> float:
        """A low quantile of the share of its effect that a test counts, with ``more`` periods after it."""
        shares: Floats = so_far[:, np.minimum(np.arange(periods) + more, max_lag)].mean(axis=1)
        return float(np.quantile(shares, _UNLUCKY))

    designs = []
    for each in (each for each in graph.experiments if each.channel == channel):
        span = axis.span(each.start, each.end)
        designs.append((len(span), axis.stop(each.measured_until) - span.stop if each.measured_until else 0))
    periods, more = max(designs, key=lambda design: seen(*design))
    if (share := seen(periods, more)) < _ENOUGH_SEEN:
        needed = next(later for later in range(max_lag + 1) if seen(periods, later) >= _ADVISED)
        yield Note(
            "experiments.short", channel=channel, counted_periods=periods + more, share=share, needed=needed
        )
