"""A city whose people pass an out-of-home ad and visit places, so that the ad's true lift is known.

Commuters pass the ad more often, are likelier to face it when they do, and visit the store more, ad or no
ad. So do people who live near the store. Neither trait is in the tables: a segment hints at the first, and
the places that a person visits show both. How much a person goes out also changes from week to week.

The rates and shares here are invented, to give a plausible town. None is fitted to data.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from causal_dag.core.limits import require_memory
from causal_dag.core.results import Result
from causal_dag.core.spelling import flag
from causal_dag.simulation.options import CityOptions, new_seed

Array = NDArray[Any]

STORE = "store"
TABLES = ("people", "passes", "visits")
_MONDAY = np.datetime64("2024-01-01", "s")
_SECOND = np.timedelta64(1, "s")
_HOUR = 3_600
_DAY = 86_400
_WEEK = 604_800
_WEEKS = 8
_WEEKS_BEFORE = 6
_START = _WEEKS_BEFORE * _WEEK
_END = _WEEKS * _WEEK
_PEOPLE_FOR_A_PLACE = 25
_INTERESTS = ("cooking", "family", "fashion", "fitness", "gaming", "travel")
_WEAR_OUT = 0.6  # Each exposure works this well, against the one before.
_MEAN_DELAY = 2 * _DAY
_BYTES_FOR_A_PERSON = 8_000  # A rough allowance, for about 50 events each.


@dataclass(frozen=True, repr=False, eq=False)
class City(Result):
    """A simulated city, with the tables that `exposure` takes and the truth that it should find.

    Attributes
    ----------
    people : pandas.DataFrame
        Each ``person``, with their ``segments``.
    passes : pandas.DataFrame
        Each pass of the ad's site: the ``person``, the ``time``, and whether the ad was ``viewable``.
    visits : pandas.DataFrame
        Each visit: the ``person``, the ``time`` and the ``place``.
    truth : pandas.DataFrame
        By person: ``commuter``, ``exposures``, and ``lift``, which is 1 for those who came only for the ad.
    seed : int
        The seed that gives this city again.
    store : str
        The place that the ad is for.
    start, end : str
        The ad's first and last days.

    Examples
    --------
    >>> import causal_dag as cd
    >>> town = cd.city(people=200, seed=1)
    >>> list(town.passes), town.start
    (['person', 'time', 'viewable'], '2024-02-12')
    """

    presented_by = "simulation.city"

    people: pd.DataFrame
    passes: pd.DataFrame
    visits: pd.DataFrame
    truth: pd.DataFrame
    seed: int
    store: str = STORE
    start: str = str((_MONDAY + _START * _SECOND).astype("datetime64[D]"))
    end: str = str((_MONDAY + (_END - 1) * _SECOND).astype("datetime64[D]"))

    @property
    def true_lift(self) -> float:
        """The share of the exposed who visited after their first pass, and would not have without the ad."""
        return float(self.truth["lift"][self.truth["exposures"] > 0].mean())


class _Visits(NamedTuple):
    person: Array
    place: Array
    time: Array


class _Residents:
    """The hidden traits, and the events that follow from them. Times are seconds from the first Monday."""

    def __init__(self, count: int, confounding: float, rng: np.random.Generator) -> None:
        self.count = count
        self.rng = rng
        self.places = max(20, count // _PEOPLE_FOR_A_PLACE)
        self.commuter = rng.random(count) < 0.35
        self.home = rng.random(count)  # Along a road that ends at the store.
        self.activity = rng.lognormal(-0.06, 0.35, (count, 1)) * rng.gamma(6, 1 / 6, (count, _WEEKS))
        self.pass_rate = 0.5 * np.exp(0.8 * confounding * self.commuter)
        nearness = 2 * self.home - 1
        facing = confounding * (0.6 * self.commuter + 0.4 * nearness)
        self.viewability = expit(-1.1 + facing + rng.normal(0, 0.3, count))
        self.interests = rng.random((count, len(_INTERESTS))) < 0.25
        taste = confounding * (0.8 * self.commuter + 0.4 * nearness) + 0.4 * self.interests[:, 0]
        self.visit_rate = 0.1 * np.exp(taste + rng.normal(0, 0.4, count))

    def events(self, weekly: Array | float, commuting_hour: float | None = None) -> tuple[Array, Array]:
        """Who and when. Commuters keep to weekdays and to the ``commuting_hour``, if there is one."""
        rng = self.rng
        counts = rng.poisson(np.reshape(weekly, (-1, 1)) * self.activity)
        who, week = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), _WEEKS)
        is_commute = self.commuter[who] & (commuting_hour is not None)
        hour = np.where(
            is_commute, rng.normal(commuting_hour or 0, 0.6, len(who)), rng.uniform(8, 22, len(who))
        )
        day = rng.integers(0, np.where(is_commute, 5, 7))
        return who, week * _WEEK + day * _DAY + (hour * _HOUR).astype(np.int64)

    def other_visits(self) -> list[_Visits]:
        """Errands near home, and each commuter's own stop on the way to work."""
        who, when = self.events(np.where(self.commuter, 4.0, 5.6))
        near = np.abs(self.home[who] + self.rng.normal(0, 0.05, len(who)))
        place = (np.minimum(near, 2 - near) * self.places).astype(np.int64) % self.places
        errands = _Visits(who, place, when)
        who, when = self.events(3.0 * self.commuter, commuting_hour=8.5)
        stop = self.rng.integers(0, self.places // 5, self.count) * 5
        return [errands, _Visits(who, stop[who], when)]

    def segments(self) -> list[str]:
        """As a data vendor sells them: `commuter` misses some commuters, and holds some others."""
        labelled = self.rng.random(self.count) < np.where(self.commuter, 0.7, 0.1)
        names = np.array(["commuter", *_INTERESTS])
        kinds, kind = np.unique(np.column_stack([labelled, self.interests]), axis=0, return_inverse=True)
        spelt = ["|".join(names[members]) for members in kinds]
        return [spelt[each] for each in kind.tolist()]


def build_city(options: CityOptions) -> City:
    """The size of the effect changes no other random draw, so two cities with one seed can be compared."""
    people = options.people
    require_memory(_BYTES_FOR_A_PERSON * people, "This city", f"Lower {flag('people')}.")
    seed = new_seed() if options.seed is None else options.seed
    rng = np.random.default_rng(seed)
    residents = _Residents(people, options.confounding, rng)
    passer, passed = residents.events(residents.pass_rate, commuting_hour=17.5)
    order = np.lexsort((passed, passer))
    passer = passer[order]
    passed = passed[order]
    viewable = rng.random(len(passer)) < residents.viewability[passer]

    seen = viewable & (passed >= _START)
    viewer = passer[seen]
    earlier_exposures = np.arange(len(viewer)) - np.searchsorted(viewer, viewer)
    prompted_at = passed[seen] + 60 + rng.exponential(_MEAN_DELAY, len(viewer)).astype(np.int64)
    probability = options.effect * _WEAR_OUT**earlier_exposures
    prompted = (rng.random(len(viewer)) < probability) & (prompted_at < _END)
    shopper, shopped = residents.events(residents.visit_rate)

    first_pass = np.full(people, _END)
    np.minimum.at(first_pass, passer[passed >= _START], passed[passed >= _START])
    lift = np.zeros(people, np.int64)
    lift[viewer[prompted]] = 1
    lift[shopper[shopped >= first_pass[shopper]]] = 0  # They would have come anyway.

    customer = np.append(shopper, viewer[prompted])
    arrived = np.append(shopped, prompted_at[prompted])
    trips = [*residents.other_visits(), _Visits(customer, np.full(len(customer), residents.places), arrived)]
    visitor, place, visited = map(np.concatenate, zip(*trips, strict=True))
    place_names = pd.Index([*(f"place_{code + 1}" for code in range(residents.places)), STORE])
    ids = np.arange(1, people + 1)
    truth = {"commuter": residents.commuter, "exposures": np.bincount(viewer, minlength=people), "lift": lift}
    return City(
        people=pd.DataFrame({"person": ids, "segments": residents.segments()}),
        passes=_log(ids[passer], passed, viewable=viewable.astype(np.int64)),
        visits=_log(ids[visitor], visited, place=pd.Categorical.from_codes(place, place_names)),
        truth=pd.DataFrame(truth, index=pd.Index(ids, name="person")),
        seed=seed,
    )


def _log(person: Array, seconds: Array, **others: Any) -> pd.DataFrame:
    frame = pd.DataFrame({"person": person, "time": _MONDAY + seconds * _SECOND, **others})
    return frame.take(np.argsort(seconds, kind="stable")).reset_index(drop=True)
