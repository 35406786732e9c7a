"""A fit's experiments, in its headline, its tables and its JSON."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from causal_dag.core.words import counted, listing, number, percentage
from causal_dag.media.experiments import ExperimentResult
from causal_dag.media.result import Fit
from causal_dag.media.returns import PosteriorEstimate
from causal_dag.media.window_returns import Returns
from causal_dag.numerics.intervals import critical_value
from causal_dag.reporting.digits import rounded
from causal_dag.reporting.render.report import Table


def headline(result: Fit | Returns) -> Iterator[str]:
    label = result.graph.label
    if calibrated := [label(name) for name, each in result.roas.items() if each.status == "calibrated"]:
        yield f"The return of {listing(calibrated)} is calibrated by experiment."
    for note in result.coded_notes:
        if note.code == "experiments.conflict" and (torn := note.facts["directions"]):
            names = listing(map(label, torn))
            yield f"The table and an experiment disagree on {names}, so the graph is in doubt."


def table(fit: Fit) -> Table:
    rows = []
    for each in fit.experiments:
        margin = critical_value(fit.level) * each.std_error
        measured = PosteriorEstimate(each.value, (each.value - margin, each.value + margin))
        figures = map(_cell, (measured, each.table_alone, each.fitted))
        measure = "ROAS" if each.measure == "roas" else "lift"
        rows.append((f"{fit.graph.label(each.channel)}, {measure}", *figures, _design(each)))
    caption = f"Each figure is for the experiment's own change, with its {percentage(fit.level)} interval."
    return Table("Experiments", ("", "Measured", "Table alone", "Fitted", "Test"), rows, caption)


def fields(fit: Fit) -> list[dict[str, Any]]:
    return [{**asdict(each), "agrees": each.agrees} for each in fit.experiments]


def _cell(estimate: PosteriorEstimate | None) -> str:
    return "confounded" if estimate is None else str(rounded(estimate))


def _design(result: ExperimentResult) -> str:
    periods = "all periods" if result.placement == "whole" else f"{result.start} to {result.end}"
    spend = f"spend {number(result.spend, 3)} against {number(result.control_spend, 3)}"
    rows = f", in place of {counted(result.rows_left_out, 'row')}" if result.rows_left_out else ""
    return f"{periods}, {spend}{rows}"
