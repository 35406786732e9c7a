"""One treatment's effects side by side: for each of its arms, and on each of several outcomes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from causal_dag.core.results import Plottable
from causal_dag.errors import OptionError, suggest
from causal_dag.estimators.result import Estimate

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class Effects(Plottable):
    """The estimates for several arms or outcomes.

    Index it by arm, by outcome, or by both where there are several of each. `plot` draws a forest plot.

    Attributes
    ----------
    each : dict of (str, str) to Estimate
        By arm and outcome. The arm is "" where the treatment is a number.

    Examples
    --------
    >>> import causal_dag as cd
    >>> model = cd.load_model("simulations/tv_search_funnel.yaml")
    >>> effects = cd.estimate(model, model.sample(300, seed=1), "tv", ["brand_search", "sales"])
    >>> effects.summary["outcome"].tolist()
    ['brand_search', 'sales']
    >>> effects["sales"].meaning
    'change in sales per extra unit of tv'
    """

    presented_by = "estimates.effects"

    each: dict[tuple[str, str], Estimate]

    def __getitem__(self, key: str | tuple[str, str]) -> Estimate:
        if isinstance(key, tuple) and key in self.each:
            return self.each[key]
        if key not in self.labelled:
            raise OptionError(f"There is no effect for {key!r}.", suggest(str(key), self.labelled))
        return self.labelled[str(key)]

    @property
    def level(self) -> float:
        """The confidence level of every interval."""
        return next(iter(self.each.values())).level

    @property
    def has_several_arms(self) -> bool:
        return len({arm for arm, _ in self.each}) > 1

    @property
    def has_several_outcomes(self) -> bool:
        return len({outcome for _, outcome in self.each}) > 1

    @property
    def labelled(self) -> dict[str, Estimate]:
        """The estimates by what tells them apart: the arm, the outcome, or ``"arm on outcome"``."""
        if self.has_several_arms and self.has_several_outcomes:
            return {f"{arm} on {outcome}": fit for (arm, outcome), fit in self.each.items()}
        if self.has_several_outcomes:
            return {outcome: fit for (_, outcome), fit in self.each.items()}
        return {arm: fit for (arm, _), fit in self.each.items()}

    @property
    def summary(self) -> "pd.DataFrame":
        """One row for each arm and outcome."""
        import pandas as pd

        rows = [
            (*key, fit.value, fit.std_error, *fit.interval, fit.naive, fit.estimand, fit.n)
            for key, fit in self.each.items()
        ]
        columns = ["arm", "outcome", "value", "std_error", "low", "high", "naive", "estimand", "n"]
        return pd.DataFrame(rows, columns=columns)

    @property
    def weights(self) -> "pd.DataFrame":
        """Every estimate's `Estimate.weights`, with columns for the arm and the outcome."""
        return _stacked({key: fit.weights for key, fit in self.each.items()})

    @property
    def pairs(self) -> "pd.DataFrame":
        """Every estimate's `Estimate.pairs`, with columns for the arm and the outcome."""
        return _stacked({key: fit.pairs for key, fit in self.each.items()})


def _stacked(frames: "dict[tuple[str, str], pd.DataFrame]") -> "pd.DataFrame":
    import pandas as pd

    return pd.concat(frames, names=["arm", "outcome"]).reset_index([0, 1]).reset_index(drop=True)
