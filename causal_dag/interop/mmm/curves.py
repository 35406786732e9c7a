"""The graph's curves, as far as a tool can be told them."""

from collections.abc import Iterator

from causal_dag.core.notes import Note
from causal_dag.interop.mmm.handover import Tool
from causal_dag.interop.mmm.joint_model import JointModel
from causal_dag.scm.curves.adstock import GeometricAdstock
from causal_dag.scm.curves.priors import LogNormal
from causal_dag.scm.curves.saturation import Hill


def unknown_slope() -> list[float]:
    """The mean and standard deviation of the log of a Hill slope, as `fit` has them."""
    prior = Hill.priors["slope"]
    assert isinstance(prior, LogNormal)
    return [prior.mu, prior.sigma]


def curve_notes(model: JointModel, tool: Tool) -> Iterator[Note]:
    """What of the graph's curves no tool is told."""
    if not model.max_lag:
        yield Note("export.no_adstock")
    for node in model.curved:
        curve = model.graph.details(node).saturation
        decay = model.decay(node)
        if curve is None or not curve.half:
            continue
        half = None
        if decay is not None and tool.is_normalised:
            half = curve.half / float(GeometricAdstock(decay).weights(model.max_lag).sum())
        yield Note("export.half_refitted", tool=tool.title, channel=node, normalised_half=half)
    if model.organic:
        yield Note("export.organic", tool=tool.title, nodes=model.organic)
    if too_long := {node: lag for node, lag in model.curved_controls().items() if lag > model.max_lag}:
        yield Note("export.organic_outlasts", nodes=tuple(too_long), horizon=max(too_long.values()))


def forced_curves(model: JointModel, tool: str, is_hill: bool, can_be_linear: bool) -> Iterator[Note]:
    """Where a tool's curve is of another family than the declared one."""
    details = {node: model.graph.details(node) for node in model.curved}
    if not can_be_linear and (linear := tuple(node for node, each in details.items() if each.no_saturation)):
        yield Note("export.saturated_anyway", tool=tool, channels=linear)
    curves = {node: each.saturation for node, each in details.items() if each.saturation}
    if is_hill and (logistic := tuple(node for node, each in curves.items() if each.curve == "logistic")):
        yield Note("export.hill_for_logistic", tool=tool, channels=logistic)
