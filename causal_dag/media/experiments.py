"""Each experiment beside what the fit makes of the same contrast."""

from dataclasses import dataclass
from typing import Literal

from causal_dag.estimators.curves.experiments import SIGNIFICANCE, conflict_note, p_value
from causal_dag.fitting.measurements import Placement
from causal_dag.media.checks import Check
from causal_dag.media.record import FitRecord
from causal_dag.media.returns import PosteriorEstimate


@dataclass(frozen=True)
class ExperimentResult:
    """One of the graph's experiments, as a fit used it.

    Attributes
    ----------
    channel : str
    measure : {"roas", "lift"}
        What the figures are. A lift is in the outcome's units.
    value, std_error : float
        The experiment's own.
    fitted : PosteriorEstimate
        The same contrast in the fit.
    table_alone : PosteriorEstimate or None
        The same in a fit with no experiment. A calibrated channel has none.
    p_value : float
        For the hypothesis that the two measure one thing. `agrees` is whether it is at least 0.01.
    start, end : str
        The first and the last period of the change, as the table names them.
    spend, control_spend : float
        What the fit took to be spent in those periods and units, with the test and without it.
    placement : {"whole", "shown", "not shown", "outside"}
        Whether it is of the whole table, is held in the table's spend, is not, or has periods that the table
        lacks.
    rows_left_out : int
        The rows whose outcome counts through the experiment, and so not through the table.
    """

    channel: str
    measure: Literal["roas", "lift"]
    value: float
    std_error: float
    fitted: PosteriorEstimate
    table_alone: PosteriorEstimate | None
    p_value: float
    start: str
    end: str
    spend: float
    control_spend: float
    placement: Placement
    rows_left_out: int

    @property
    def agrees(self) -> bool:
        return self.p_value >= SIGNIFICANCE


def experiment_results(record: FitRecord) -> tuple[ExperimentResult, ...]:
    level = record.level
    return tuple(
        ExperimentResult(
            channel=each.channel,
            measure="lift" if stated.roas is None else "roas",
            value=each.value,
            std_error=stated.std_error,
            fitted=PosteriorEstimate.of(each.fitted, level),
            table_alone=None if each.table_alone is None else PosteriorEstimate.of(each.table_alone, level),
            p_value=p_value(each),
            start=each.start,
            end=each.end,
            spend=each.spend,
            control_spend=each.control_spend,
            placement=each.placement,
            rows_left_out=each.rows_left_out,
        )
        for stated, each in zip(record.graph.experiments, record.model.experiments, strict=True)
    )


def experiment_checks(record: FitRecord) -> dict[str, Check]:
    """None where there is no experiment."""
    experiments = record.model.experiments
    if not experiments:
        return {}
    worst = min(experiments, key=p_value)
    figures = {"channel": worst.channel, "p_value": p_value(worst)}
    return {"experiments": Check(figures, conflict_note(record.graph, record.model))}
