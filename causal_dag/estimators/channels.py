"""The effects of several treatments side by side, each from a fit with its own controls."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from causal_dag.core.notes import Note
from causal_dag.core.results import Plottable
from causal_dag.errors import OptionError
from causal_dag.estimators.estimates import IntervalEstimate
from causal_dag.estimators.result import Estimate
from causal_dag.graph.graph import Graph

if TYPE_CHECKING:
    import pandas as pd

_FIGURES = ("value", "std_error", "low", "high")


@dataclass(frozen=True)
class ChannelEffect:
    """One treatment of an `EachEstimate`.

    Attributes
    ----------
    name : str
    estimate : Estimate or None
        The fit, if there is one.
    direct, indirect : IntervalEstimate or None
        The two parts of a total effect.
    direct_adjustment : frozenset of str or None
        The controls for the direct effect. None where the graph alone settles the split.
    reason : str or None
        Why there is no estimate, or why it is not split. `coded_reason` has the same as a code and facts.
    identified : bool
        Whether the graph allows an estimate. The data may still not.
    """

    name: str
    estimate: Estimate | None = None
    direct: IntervalEstimate | None = None
    indirect: IntervalEstimate | None = None
    direct_adjustment: frozenset[str] | None = None
    coded_reason: Note | None = None
    identified: bool = True

    @property
    def reason(self) -> str | None:
        return None if self.coded_reason is None else str(self.coded_reason)

    @property
    def effect(self) -> IntervalEstimate | None:
        """The estimate's value, standard error and interval."""
        return self.estimate.effect if self.estimate else None

    @property
    def split(self) -> dict[str, IntervalEstimate]:
        """The direct and indirect effect, where the data had a say in them."""
        if self.direct is None or self.indirect is None or self.direct_adjustment is None:
            return {}
        return {"direct": self.direct, "indirect": self.indirect}

    @property
    def returns(self) -> dict[str, IntervalEstimate]:
        """Marginal and average ROAS, where the treatment has a fitted curve."""
        roas = self.estimate.roas.get(self.name) if self.estimate else None
        return {"marginal": roas.marginal, "average": roas.average} if roas else {}


@dataclass(frozen=True, repr=False, eq=False)
class EachEstimate(Plottable):
    """The effect of each of several treatments on one outcome.

    Index it by a treatment's name for its `ChannelEffect`. `plot` draws a forest plot.

    Attributes
    ----------
    graph : Graph
    outcome : str
    effect : {"total", "direct"}
    each : dict of str to ChannelEffect
    level : float
        The confidence level of every interval.

    Examples
    --------
    >>> import causal_dag as cd
    >>> model = cd.load_model("simulations/tv_search_funnel.yaml")
    >>> channels = cd.estimate(model, model.sample(300, seed=1), ["tv", "brand_search"], each=True)
    >>> channels.complete
    True
    >>> channels.mediating_treatments
    {'tv': ['brand_search'], 'brand_search': []}
    """

    presented_by = "estimates.channels"

    graph: Graph
    outcome: str
    effect: str
    each: dict[str, ChannelEffect]
    level: float

    def __getitem__(self, treatment: str) -> ChannelEffect:
        return self.each[treatment]

    @property
    def estimates(self) -> dict[str, Estimate]:
        """The fits of the treatments that have one."""
        return {name: channel.estimate for name, channel in self.each.items() if channel.estimate}

    @property
    def complete(self) -> bool:
        """Whether every treatment has an estimate."""
        return len(self.estimates) == len(self.each)

    @property
    def mediating_treatments(self) -> dict[str, list[str]]:
        """For each estimate, the other treatments through which part of it passes."""
        fits = self.estimates.items()
        return {name: [other for other in self.each if other in fit.plan.carriers] for name, fit in fits}

    @property
    def summary(self) -> "pd.DataFrame":
        """One row for each treatment and kind of effect."""
        import pandas as pd

        rows = [
            (name, kind, *figures(part), None if part else channel.reason)
            for name, channel in self.each.items()
            for kind, part in {self.effect: channel.effect, **channel.split, **channel.returns}.items()
        ]
        frame = pd.DataFrame(rows, columns=["treatment", "effect", *_FIGURES, "reason"])
        return frame.astype(dict.fromkeys(_FIGURES, float))

    @property
    def weights(self) -> "pd.DataFrame":
        """Every estimate's `Estimate.weights`, with a column for the treatment."""
        return _stacked({name: fit.weights for name, fit in self.estimates.items()})

    @property
    def pairs(self) -> "pd.DataFrame":
        """Every estimate's `Estimate.pairs`, with a column for the treatment."""
        return _stacked({name: fit.pairs for name, fit in self.estimates.items()})


def _stacked(frames: "dict[str, pd.DataFrame]") -> "pd.DataFrame":
    import pandas as pd

    if not frames:
        raise OptionError("No treatment has an estimate, so there are no weights or pairs.")
    return pd.concat(frames, names=["treatment"]).reset_index(0).reset_index(drop=True)


def figures(part: IntervalEstimate | None) -> tuple[float | None, ...]:
    """The value, the standard error and the interval's ends, as the cells of a row."""
    return (None,) * len(_FIGURES) if part is None else (part.value, part.std_error, *part.interval)
