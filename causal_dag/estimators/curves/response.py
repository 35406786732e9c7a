"""What a fit with curves adds to an estimate: each kind of return, the curves' parameters, the response."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from causal_dag.estimators.estimates import IntervalEstimate
from causal_dag.graph.question import Question
from causal_dag.numerics.arrays import Floats


@dataclass(frozen=True)
class Roas:
    """The outcome gained per unit of one treatment's spend, in money where the graph gives its value.

    Attributes
    ----------
    long_run : IntervalEstimate
        Of one more unit in a typical period, over all its lags.
    same_period : IntervalEstimate
        The part of that which comes at once.
    average : IntervalEstimate
        Of all the spend, against none.
    marginal : IntervalEstimate
        Of a slightly larger budget, spread over the periods as the spend was.
    extrapolated : bool
        Whether ``average`` rests on a zero spend that the data never come near.
    """

    long_run: IntervalEstimate
    same_period: IntervalEstimate
    average: IntervalEstimate
    marginal: IntervalEstimate
    extrapolated: bool


@dataclass(frozen=True)
class Curve:
    """One node's fitted curve, in the units of its column and the conventions of graph and model files.

    Attributes
    ----------
    saturation : {'exponential', 'hill', 'logistic'} or None
        The family of the saturation curve: the declared one, or else the more probable.
    max_lag : int
        The last lag of the carry-over.
    parameters : mapping of str to float
        Posterior medians of ``decay``, ``half``, ``slope``, ``scaling`` and ``coefficient``, where they
        apply. A carry-over that peaks late has a ``peak`` and a ``width`` in place of a decay.
    ranges : mapping of str to (float, float)
        Credible intervals for those that were estimated, apart from the coefficient.
    """

    saturation: str | None
    max_lag: int
    parameters: Mapping[str, float]
    ranges: Mapping[str, tuple[float, float]]


@dataclass(frozen=True)
class ResponseCurve:
    """The outcome that each steady level of spend adds in a period, with a pointwise band."""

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
    period: str | None  # As in "week". None where the rows are not in time.
    question: Question  # With all the lags that the long-run effect counts.
    # The direct and the indirect part of that effect, where the fit has an equation for every mediator.
    split: tuple[IntervalEstimate, IntervalEstimate] | None
    level: float  # Of every interval, range and band.
    trace: Callable[[], dict[str, ResponseCurve]] = field(repr=False)  # Works out the bands when called.
