"""What only some estimates have: a GLM's coefficient, an instrument's strength, other libraries' answers."""

from dataclasses import dataclass
from typing import Literal

# The rule of thumb of Staiger and Stock (1997), for the first-stage F.
WEAK_F = 10
# Below this first-stage F the Wald 95% interval can be too short (Lee, McCrary, Moreira and Porter 2022).
STRONG_F = 104.7
# A judgement: beyond this, all that the instruments leave of the treatment is rounding error.
EXACT_F = 1e12

Interval = tuple[float, float]


@dataclass(frozen=True)
class GlmDetails:
    """The sum of the treatment's coefficients, which is the log of an odds ratio or of a rate ratio."""

    coefficient: float
    ratio: Literal["odds", "rate"]


@dataclass(frozen=True)
class InstrumentDetails:
    """The strength of the instruments, and the two intervals from which the reported one is made."""

    first_stage_f: float
    wald_interval: Interval
    anderson_rubin: tuple[Interval, ...]  # Nothing, an interval, two rays or the whole line.
    interval_method: Literal["wald", "anderson-rubin", "both"]


@dataclass(frozen=True)
class SecondOpinion:
    """Another library's controls, and its linear regression on them."""

    library: str
    adjustment: frozenset[str] | None = None
    valid: bool | None = None  # Whether that set is valid, by our own criterion.
    value: float | None = None
    reason: str | None = None  # The error that left it with no value.


MISSING_CURVES_RATE = 0.002  # The chance of a false alarm, over all the tests of one fit. A judgement.


@dataclass(frozen=True)
class MissingCurve:
    """Carry-over or saturation that the table shows, and the graph leaves out.

    Attributes
    ----------
    kind : {"adstock", "saturation"}
    treatment : str
    size : float
        The later effect that is not counted, or the slope at high amounts over that at low ones.
    p_value : float
    undeclared : tuple of str
        Which of the two keys the node could still take.
    horizon : int
        The last lag that the graph counts.
    """

    kind: str
    treatment: str
    size: float
    p_value: float
    undeclared: tuple[str, ...]
    horizon: int
