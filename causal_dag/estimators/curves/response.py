"""What a fit with curves adds to an estimate: each kind of return, the curves' parameters, the response."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from causal_dag.core.output import PathLike
from causal_dag.errors import OptionError
from causal_dag.estimators.estimates import IntervalEstimate
from causal_dag.numerics.arrays import Floats

if TYPE_CHECKING:
    from causal_dag.reporting.render.plots import Plot


@dataclass(frozen=True)
class Roas:
    """Outcome per unit of one treatment's spend."""

    long_run: IntervalEstimate  # One more unit in any period, over all its lags.
    same_period: IntervalEstimate  # The part of that which comes at once.
    average: IntervalEstimate  # All the spend, against none.
    marginal: IntervalEstimate  # A slightly larger budget, spread over the periods as the spend was.
    extrapolated: bool  # Whether `average` rests on a zero spend that the data never come near.

    @property
    def average_is_known(self) -> bool:
        """Far from zero spend, very different averages fit alike, and the best of them means little."""
        low, high = self.average.interval
        return not self.extrapolated or high - low < abs(self.average.value)


@dataclass(frozen=True)
class Curve:
    """One node's fitted curve, in the units of its column and the conventions of graph and model files."""

    saturation: str | None
    max_lag: int
    # decay, half, slope, scaling and coefficient, where they apply.
    parameters: Mapping[str, float]
    # Rough 95% ranges for those that were estimated, apart from the coefficient.
    ranges: Mapping[str, tuple[float, float]]


@dataclass(frozen=True)
class ResponseCurve:
    """The outcome that each steady level of spend adds in a period, with a pointwise 95% band."""

    spend: Floats
    value: Floats
    low: Floats
    high: Floats
    observed: Floats  # Each row's spend, averaged over its carry-over, which is what the curve acts on.


@dataclass(frozen=True)
class Response:
    roas: Mapping[str, Roas]  # By treatment.
    curves: Mapping[str, Curve]  # By node, controls included.
    labels: Mapping[str, str]
    outcome: str
    period: str  # As in "a week".
    trace: Callable[[], dict[str, ResponseCurve]] = field(repr=False)  # Works out the bands when called.

    def fields(self) -> dict[str, Any]:
        return {
            "roas": {name: asdict(roas) for name, roas in self.roas.items()},
            "curves": {name: asdict(curve) for name, curve in self.curves.items()},
        }

    def svg(self) -> str:
        from causal_dag.reporting.render.plots import plot_svg

        return plot_svg(plot_response(self))


def plot_response(response: Response | None, path: PathLike | None = None) -> "Plot":
    from causal_dag.reporting.curves.plot import draw_response
    from causal_dag.reporting.render.plots import save_plot

    if response is None or not response.roas:
        raise OptionError(
            "This estimate has no response curve to plot.",
            "It takes a numeric treatment with an adstock or a saturation, the default method, and a horizon "
            "that covers the carry-over.",
        )
    figure = draw_response(response)
    if path is not None:
        save_plot(figure, path)
    return figure
