"""The gauge that shows, for a model, how far each set of controls leaves a regression from the truth."""

from dataclasses import replace

from causal_dag.core.spelling import flag
from causal_dag.core.words import percentage
from causal_dag.errors import CausalDagError
from causal_dag.reporting.render.explorer import Explorer, Gauge
from causal_dag.simulation.exact_answers import ModelIdentification
from causal_dag.simulation.regression_limits import RegressionLimits, regression_limits

_LABELS = ("Regression gives", "True effect", "Bias")


def with_gauge(explorer: Explorer, found: ModelIdentification) -> Explorer:
    """Add the bias of each state, or a note on why there is none."""
    groups = [found.graph.terms(switch.members) for switch in explorer.switches]
    try:
        limits = regression_limits(found.model, found.question, groups, found.n)
    except CausalDagError as error:
        note = (
            f"The size of the bias is not shown. {error.cause} 'study' with {flag('adjust')} finds it for "
            "one set."
        )
        return replace(explorer, notes=[note, *explorer.notes])
    margins = limits.simulation.margins(found.level).tolist() if limits.simulation else None
    gauge = Gauge(_LABELS, limits.values.tolist(), limits.truth, margins)
    return replace(explorer, gauge=gauge, notes=[_source(limits, found), *explorer.notes])


def _source(limits: RegressionLimits, found: ModelIdentification) -> str:
    if simulation := limits.simulation:
        return (
            f"The figures are simulated, because {simulation.reason}: least squares on {simulation.rows:,} "
            f"rows, with ± for the {percentage(found.level)} margin of the simulation. It fits straight "
            "lines and one effect for all, so where the model bends or the effect varies, even a valid set "
            "can leave a bias. 'causal-dag study' tries other methods too."
        )
    note = "The figures are exact for this model: they are where least squares ends up with unlimited data."
    if found.model.full_graph != found.model.graph:
        note += " Its noise persists in a way that the graph leaves out, so a valid set may show a bias."
    return note
