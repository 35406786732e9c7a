"""The lift from an out-of-home ad, and how it describes itself."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import triu

from causal_dag.campaigns.exposure.analysis import Analysis, Member
from causal_dag.campaigns.exposure.breakdowns import Slice, by_exposures, by_time_since
from causal_dag.campaigns.exposure.logs import People
from causal_dag.core.output import PathLike
from causal_dag.core.results import Result
from causal_dag.learning.balance import Covariate, measure_balance
from causal_dag.reporting.render.report import Report


@dataclass(frozen=True)
class Placebo:
    """The same analysis of a window before the ad, where the true lift is 0."""

    start: str
    end: str
    value: float
    std_error: float
    interval: tuple[float, float]
    naive: float
    naive_interval: tuple[float, float]
    groups: dict[str, int]
    wound_back_passes: bool  # Whether the campaign's passes stood in for the window's own.

    @property
    def passed(self) -> bool:
        return self.interval[0] <= 0 <= self.interval[1]


@dataclass(frozen=True, repr=False, eq=False)
class Exposure(Result):
    """Lifts are differences in the chance of a visit: 0.02 is two more visitors for every 100 exposed."""

    campaign: Analysis
    placebo: Placebo | None
    notes: tuple[str, ...]
    known: People
    seed: int

    method = "ensemble"

    @property
    def value(self) -> float:
        return self.campaign.lift.value

    @property
    def std_error(self) -> float:
        return self.campaign.lift.std_error

    @property
    def interval(self) -> tuple[float, float]:
        return self.campaign.lift.interval

    @property
    def adjustment(self) -> frozenset[str]:
        """The features and segments that people are compared on."""
        return frozenset((*self.campaign.features, *self.known.segment_names))

    @property
    def naive(self) -> float:
        """The raw gap between the shares of the exposed and of the unexposed who visited."""
        return self.campaign.naive.value

    @property
    def n(self) -> int:
        """The people compared."""
        return int(self.campaign.kept.sum())

    @property
    def exposed(self) -> int:
        """The exposed people whose lift this is."""
        return int(self._group.sum())

    @property
    def left_out(self) -> int:
        """The exposed people with no look-alikes."""
        return int(self.campaign.nearby.exposed.sum()) - self.exposed

    @property
    def estimand(self) -> str:
        return "overlap_att" if self.left_out else "att"

    @property
    def baseline(self) -> float:
        """The share of the exposed who would have visited without the ad."""
        return float(self.campaign.nearby.visited[self._group].mean()) - self.value

    @property
    def relative_lift(self) -> float:
        return self.value / self.baseline if self.baseline > 0 else np.nan

    @property
    def extra_visitors(self) -> float:
        return self.value * self.exposed

    @property
    def extra_visitors_interval(self) -> tuple[float, float]:
        low, high = self.interval
        return low * self.exposed, high * self.exposed

    @property
    def groups(self) -> dict[str, int]:
        return self.campaign.nearby.four_groups()

    @property
    def estimates(self) -> dict[str, Member]:
        return dict(self.campaign.members)

    @cached_property
    def by_exposures(self) -> tuple[Slice, ...]:
        return tuple(by_exposures(self.campaign.nearby, self.campaign.design, self.campaign.kept))

    @cached_property
    def by_time_since(self) -> tuple[Slice, ...]:
        return tuple(by_time_since(self.campaign.nearby, self.campaign.design, self.campaign.kept))

    @property
    def people(self) -> pd.DataFrame:
        """Everyone who passed in the campaign, with their scores, weight and features."""
        found = self.campaign
        nearby = self.campaign.nearby
        columns = {
            "passes": nearby.passes,
            "exposures": nearby.exposures,
            "visited": nearby.visited == 1,
            "compared": found.kept,
            "propensity": found.propensity,
            "predicted": found.predicted,
            "weight": found.weights,
        }
        return pd.DataFrame(columns | found.features, pd.Index(self._named(nearby.person), name="person"))

    @property
    def matches(self) -> pd.DataFrame:
        """The control that each fold drew for each exposed person, by Jaccard and Mahalanobis distance."""
        draws = self.campaign.matches
        names = self._named(self.campaign.nearby.person)
        fold, entry = np.indices(draws.controls.shape).reshape(2, -1)
        return pd.DataFrame(
            {
                "person": names[draws.exposed[entry]],
                "fold": fold + 1,
                "control": names[draws.controls.ravel()],
            }
        )

    @property
    def neighbours(self) -> pd.DataFrame:
        """The graph's links, each once."""
        links = triu(self.campaign.graph, format="coo")
        return pd.DataFrame(
            {"person": self._named(links.row), "neighbour": self._named(links.col), "weight": links.data}
        )

    @property
    def balance(self) -> pd.DataFrame:
        """Standardised differences before and after matching, with no correction. The widest come first."""
        found = self.campaign
        exposed = self.campaign.nearby.exposed
        weights = np.where(exposed, found.kept, 0.0)
        weights[~exposed] = found.matches.weights(~exposed).mean(axis=0)
        covariates = [Covariate(name, values) for name, values in found.features.items()]
        balance = measure_balance(covariates, exposed, weights, among_treated=True)
        before, after = balance.differences
        table = pd.DataFrame({"feature": balance.names, "before": before, "after": after})
        return table.take(balance.ranked(after=False)).reset_index(drop=True)

    def plot(self, path: PathLike | None = None) -> Any:
        """The estimates and both breakdowns as a matplotlib figure, also saved if ``path`` is given."""
        from causal_dag.campaigns.exposure.plot import plot_exposure
        from causal_dag.reporting.render.plots import save_plot

        figure = plot_exposure(self)
        if path is not None:
            save_plot(figure, path)
        return figure

    def report(self) -> Report:
        from causal_dag.campaigns.exposure.summary import describe

        return describe(self)

    def full_report(self) -> Report:
        from causal_dag.campaigns.exposure.summary import page

        return page(self)

    @property
    def _group(self) -> Any:
        return self.campaign.kept & self.campaign.nearby.exposed

    def _named(self, people: Any) -> Any:
        return np.array(self.known.ids, object)[people]

    def _fields(self) -> dict[str, Any]:
        found = self.campaign
        placebo = self.placebo
        own = (
            "value std_error interval method estimand adjustment naive n notes exposed left_out baseline "
            "relative_lift extra_visitors extra_visitors_interval groups seed"
        )
        start, end = found.window.dates
        return {
            **{key: getattr(self, key) for key in own.split()},
            "naive_interval": found.naive.interval,
            "start": start,
            "end": end,
            "estimates": {name: asdict(member) for name, member in found.members.items()},
            "disagreement": asdict(found.disagreement),
            "folds": found.folds,
            "placebo": placebo and asdict(placebo) | {"passed": placebo.passed},
            "by_exposures": [asdict(each) for each in self.by_exposures],
            "by_time_since": [asdict(each) for each in self.by_time_since],
            "balance": self.balance.to_dict("records"),
        }
