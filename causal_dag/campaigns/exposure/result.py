"""The lift from an out-of-home ad."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import triu

from causal_dag.campaigns.exposure.analysis import Analysis
from causal_dag.campaigns.exposure.breakdowns import Stratum, by_exposures, by_time_since
from causal_dag.campaigns.exposure.ensemble import Member
from causal_dag.campaigns.exposure.logs import People
from causal_dag.campaigns.exposure.placebo import Placebo
from causal_dag.core.notes import HasNotes, Note
from causal_dag.core.results import Plottable
from causal_dag.learning.balance import Covariate, measure_balance
from causal_dag.numerics.arrays import Mask


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Exposure(HasNotes, Plottable):
    """The lift in the chance of a store visit: 0.02 is two more visitors for every 100 exposed people.

    Attributes
    ----------
    value, std_error : float
        The ensemble's lift among the exposed, and its standard error.
    interval : tuple of float
        Its confidence interval.
    level : float
        The confidence level of every interval.
    naive : float
        The raw gap between the shares of the exposed and of the unexposed who visited.
    estimand : str
        ``"att"``, or ``"overlap_att"`` where some of the exposed were left out.
    n, exposed, left_out : int
        The people compared, the exposed among them, and the exposed who have no look-alikes.
    adjustment : frozenset of str
        The features and segments that people are compared on.
    baseline : float
        The share of the exposed who would have visited without the ad.
    relative_lift : float
        The lift over the baseline.
    extra_visitors, extra_visitors_interval
        The lift and its interval, times the exposed.
    groups : dict of str to int
        The exposed and the unexposed who did and did not visit.
    estimates : dict of str to Member
        The ensemble's three estimates.
    placebo : Placebo or None
        The same analysis of a window before the ad, if there is one.
    by_exposures, by_time_since : tuple of Stratum
        The lift by number of exposures, and the daily lift by days since the first.
    people, matches, neighbours, balance : DataFrame
        Everyone who passed, the drawn controls, the graph's links, and the balance of the features.
    notes : tuple of str
        What a reader should know.

    Examples
    --------
    >>> import causal_dag as cd
    >>> city = cd.city(people=500, seed=3)
    >>> lift = cd.exposure(city.people, city.passes, city.visits, start=city.start, store=city.store)
    >>> list(lift.estimates)
    ['matching', 'prediction', 'propensity_matching']
    >>> lift.placebo.start, lift.placebo.end
    ('2024-01-29', '2024-02-11')
    """

    presented_by = "exposure.result"

    campaign: Analysis
    placebo: Placebo | None
    coded_notes: tuple[Note, ...]
    population: People
    level: float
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
        return frozenset((*self.campaign.features, *self.population.segment_names))

    @property
    def naive(self) -> float:
        return self.campaign.naive.value

    @property
    def n(self) -> int:
        return int(self.campaign.exposure_model.kept.sum())

    @property
    def exposed(self) -> int:
        return int(self._group.sum())

    @property
    def left_out(self) -> int:
        return int(self.campaign.cohort.exposed.sum()) - self.exposed

    @property
    def estimand(self) -> str:
        return "overlap_att" if self.left_out else "att"

    @property
    def baseline(self) -> float:
        return float(self.campaign.cohort.visited[self._group].mean()) - self.value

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
        return self.campaign.cohort.four_groups()

    @property
    def estimates(self) -> dict[str, Member]:
        return dict(self.campaign.members)

    @cached_property
    def by_exposures(self) -> tuple[Stratum, ...]:
        return by_exposures(self.campaign, self.level)

    @cached_property
    def by_time_since(self) -> tuple[Stratum, ...]:
        return by_time_since(self.campaign, self.level)

    @property
    def people(self) -> pd.DataFrame:
        """Everyone who passed in the campaign, with their scores, weight and features."""
        campaign = self.campaign
        cohort = campaign.cohort
        columns = {
            "passes": cohort.passes,
            "exposures": cohort.exposures,
            "visited": cohort.visited == 1,
            "compared": campaign.exposure_model.kept,
            "propensity": campaign.exposure_model.propensity,
            "predicted": campaign.predicted,
            "weight": campaign.weights,
        }
        return pd.DataFrame(columns | campaign.features, pd.Index(self._ids(cohort.person), name="person"))

    @property
    def matches(self) -> pd.DataFrame:
        """The control that each fold drew for each exposed person, by Jaccard and Mahalanobis distance."""
        draws = self.campaign.matches
        names = self._ids(self.campaign.cohort.person)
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
            {"person": self._ids(links.row), "neighbour": self._ids(links.col), "weight": links.data}
        )

    @property
    def balance(self) -> pd.DataFrame:
        """Standardised differences before and after matching, with no correction. The widest come first."""
        campaign = self.campaign
        exposed = campaign.cohort.exposed
        weights = np.where(exposed, campaign.exposure_model.kept, 0.0)
        weights[~exposed] = campaign.matches.weights(~exposed).mean(axis=0)
        covariates = [Covariate(name, values) for name, values in campaign.features.items()]
        balance = measure_balance(covariates, exposed, weights, among_treated=True)
        before, after = balance.differences
        table = pd.DataFrame({"feature": balance.names, "before": before, "after": after})
        return table.take(balance.ranked(after=False)).reset_index(drop=True)

    @property
    def _group(self) -> Mask:
        return self.campaign.exposure_model.kept & self.campaign.cohort.exposed

    def _ids(self, people: Any) -> Any:
        return np.array(self.population.ids, object)[people]
