"""A fit's graph with the lags that the fit allowed."""

from causal_dag.graph.carry_over_windows import with_windows
from causal_dag.graph.graph import Graph
from causal_dag.media.record import FitRecord


def with_fitted_lags(record: FitRecord) -> Graph:
    windows = {
        (response.node, equation.specification.outcome): response.max_lag
        for equation in record.model.with_calibrated
        for response in equation.form.responses
    }
    return with_windows(record.graph, windows)
