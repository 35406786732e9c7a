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
from causal_dag.fitting.feedback import series_of, without_feedback
from causal_dag.fitting.model import FittedExperiment, FittedModel
from causal_dag.graph.graph import Graph

SIGNIFICANCE = 0.01  # As for a fit's other checks.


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
        downstream = nx.descendants(series_of(without_feedback(graph)), channel)
        if driven := sorted((downstream & model.causes.keys()) - model.driven_by(channel)):
            yield Note("experiments.overlap", channel=channel, driven=tuple(driven))
