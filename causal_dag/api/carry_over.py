"""How far back an adstock reaches, where the graph leaves that to the data."""

from collections.abc import Callable
from dataclasses import replace

from causal_dag.core.notes import Note
from causal_dag.errors import DataError, InvalidAdjustmentError, NotIdentifiedError
from causal_dag.estimators.options import EstimateOptions
from causal_dag.estimators.result import Estimate
from causal_dag.graph.details import DEFAULT_CARRY_OVER, Adstock, lags_until
from causal_dag.graph.each import each_treatment
from causal_dag.graph.graph import Graph
from causal_dag.scm.curves.adstock import GeometricAdstock

# These four are judgements, which tests/estimators/test_carry_over_reach.py checks on a slow decay.
# A window that leaves out more of the effect than the first share is lengthened to leave out the second.
_TAIL_TOO_LARGE = 0.05
_TAIL_AIMED_AT = 0.015
# Each lag costs a row, and a coefficient for every lagged control.
_PERIODS_PER_LAG = 6
_LONGEST = 90

Fitter = Callable[..., Estimate]


def with_fitted_reach(graph: Graph, options: EstimateOptions, fit: Fitter) -> tuple[Graph, list[Note]]:
    """Lengthen each treatment's default window until its fitted decay fades within it, and say so."""
    notes = []
    is_free = graph.open_ended and options.horizon is None and options.method == "auto"
    treatments = each_treatment(graph, options.treatment) if is_free else {}
    for name, terms in treatments.items():
        if name not in graph.open_ended or any(term.lag for term in terms):
            continue
        own = replace(options, treatment=tuple(terms)) if len(treatments) > 1 else options
        graph, reach = _lengthened(graph, name, own, fit)
        if reach > DEFAULT_CARRY_OVER:
            notes.append(
                Note("curves.window_lengthened", name=name, default=DEFAULT_CARRY_OVER, max_lag=reach)
            )
    return graph, notes


def _lengthened(graph: Graph, name: str, options: EstimateOptions, fit: Fitter) -> tuple[Graph, int]:
    trial = (graph, DEFAULT_CARRY_OVER)
    best = trial
    while True:
        try:
            pilot = fit(trial[0], options=options)
        except (DataError, InvalidAdjustmentError, NotIdentifiedError):
            return best
        best = trial
        reach = trial[1]
        decay = pilot.curves[name].parameters.get("decay", 0) if name in pilot.curves else 0
        periods = pilot.n // max(len(pilot.dataset.unit_labels), 1) + reach
        if GeometricAdstock(decay).weight(reach + 1) <= _TAIL_TOO_LARGE:
            return best
        needed = lags_until(min(decay, 0.999), _TAIL_AIMED_AT)
        longer = min(needed, 3 * reach, periods // _PERIODS_PER_LAG, _LONGEST)
        if longer <= reach:
            return best
        nodes = {node: graph.declared_details(node) for node in graph.nodes}
        nodes[name] = replace(nodes[name], adstock=Adstock(max_lag=longer))
        trial = graph.replace(nodes=nodes), longer
