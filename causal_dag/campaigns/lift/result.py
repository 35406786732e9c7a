"""A campaign's lift, and the smallest lift that a planned campaign could show."""

from dataclasses import dataclass
from functools import cached_property

from causal_dag.campaigns.lift.event_study import Period, by_period, percent_lift
from causal_dag.campaigns.lift.fitting import PanelFit
from causal_dag.campaigns.lift.inference.permutation import PlaceboRank, placebo_rank
from causal_dag.campaigns.lift.inference.testing import Inference
from causal_dag.campaigns.lift.power import (
    PlaceboDate,
    in_time_placebos,
    minimum_detectable_lift,
    planned_detectable_lift,
)
from causal_dag.core.notes import HasNotes, Note
from causal_dag.core.results import Plottable

Interval = tuple[float, float]
_WEIGHT_DIGITS = 12  # Beyond these, a weight is rounding.
# A judgement, which benchmarks/lift_choice.py checks. Units that were picked had been a little quiet by luck.
_WINNERS_CURSE = 1.05


@dataclass(frozen=True, repr=False, eq=False)
class LiftAnalysis(Plottable, HasNotes):
    """What a measured lift and a planned one both know."""

    fit: PanelFit
    inference: Inference
    cost: float | None
    coded_notes: tuple[Note, ...]

    @property
    def level(self) -> float:
        return self.inference.level

    @property
    def method(self) -> str:
        return self.fit.specification.name

    @property
    def treated(self) -> tuple[str, ...]:
        return self.fit.panel.treated_names

    @property
    def weights(self) -> dict[str, float]:
        """Each donor that takes part, from the heaviest down. Cohorts' weights are averaged."""
        named = zip(self.fit.panel.donor_names, self.fit.weights.tolist(), strict=True)
        used = [(name, weight) for name, weight in named if weight > 10.0**-_WEIGHT_DIGITS]
        return dict(sorted(used, key=lambda pair: (-round(pair[1], _WEIGHT_DIGITS), pair[0])))

    @property
    def observed(self) -> float:
        """The outcome's mean over the treated unit-periods."""
        return float(self.fit.pooled([each.members[:, each.start :].mean() for each in self.fit.cohorts]))

    @cached_property
    def placebo_dates(self) -> tuple[PlaceboDate, ...]:
        return in_time_placebos(self.fit)

    @property
    def detectable_lift(self) -> float:
        return minimum_detectable_lift(self.inference, self.placebo_dates)


@dataclass(frozen=True, repr=False, eq=False)
class Lift(LiftAnalysis):
    """What a campaign added, as `causal_dag.lift` measures it.

    Attributes
    ----------
    value : float
        The mean lift per treated unit and period.
    interval : tuple of float
        The constant lifts that the test behind `p_value` does not reject at 1 - `level`.
    p_value, level : float
        The p-value for no lift, and the confidence level of every interval.
    std_error : float
        For ``prepost`` with one start it is the GLS fit's own, which the interval does not trust.
    total, total_interval
        The lift over all treated units and periods.
    percent, percent_interval
        The lift as a percentage of what the treated units would have done without the campaign.
    roas, roas_interval
        The total over the campaign's `cost`, or None if no cost is given.
    naive : float
        The treated units' mean after the start less their mean before it.
    method, estimand : str
        The method that was used, and ``"att"``.
    weights : dict of str to float
        Each donor that takes part, from the heaviest down. `adjustment` is the set of their names.
    rho : float or None
        The AR(1) coefficient of ``prepost``, with one start.
    periods : tuple of Period
        The observed and expected totals, and the lift, in each period of the campaign.
    placebo : PlaceboRank
        A second test, by the error after the start over that before it. `placebo_rank` is its rank.
    placebo_dates : tuple of PlaceboDate
        What the method finds at earlier starts.
    detectable_lift, detectable_percent : float
        The smallest lift that the test finds with 80% power.
    n : int
        The rows used.
    notes : tuple of str
        What to know before acting.

    Examples
    --------
    >>> import causal_dag as cd
    >>> geos = cd.load_model("simulations/geo_campaign.yaml").sample(112, seed=1)  # The true lift is 5%.
    >>> fit = cd.lift(geos, unit="geo", outcome="sales", treated="campaign")
    >>> fit.method, fit.placebo_rank, len(fit.periods)
    ('did', 1, 8)
    >>> fit.percent_interval[0] < 5 < fit.percent_interval[1]
    True
    """

    presented_by = "lift.result"
    estimand = "att"

    @property
    def value(self) -> float:
        return self.fit.value

    @property
    def std_error(self) -> float:
        own = self.fit.parts[0].std_error if len(self.fit.parts) == 1 else None
        return self.inference.std_error if own is None else own

    @property
    def interval(self) -> Interval:
        return self.inference.low, self.inference.high

    @property
    def p_value(self) -> float:
        return self.inference.p_value

    @property
    def rho(self) -> float | None:
        return self.fit.parts[0].rho if len(self.fit.parts) == 1 else None

    @property
    def adjustment(self) -> frozenset[str]:
        return frozenset(self.weights)

    @property
    def naive(self) -> float:
        before = self.fit.pooled([cohort.members[:, : cohort.start].mean() for cohort in self.fit.cohorts])
        return self.observed - float(before)

    @property
    def n(self) -> int:
        return int(self.fit.panel.treated.size + self.fit.panel.donors.size)

    @property
    def total(self) -> float:
        return self.value * self.fit.panel.treated_cells

    @property
    def total_interval(self) -> Interval:
        low, high = self.interval
        return low * self.fit.panel.treated_cells, high * self.fit.panel.treated_cells

    @property
    def percent(self) -> float:
        return percent_lift(self.value, self.observed)

    @property
    def percent_interval(self) -> Interval:
        low, high = self.interval
        return percent_lift(low, self.observed), percent_lift(high, self.observed)

    @property
    def detectable_percent(self) -> float:
        return percent_lift(self.detectable_lift, self.observed - self.value + self.detectable_lift)

    @property
    def roas(self) -> float | None:
        return None if self.cost is None else self.total / self.cost

    @property
    def roas_interval(self) -> Interval | None:
        if self.cost is None:
            return None
        low, high = sorted(end / self.cost for end in self.total_interval)  # A negative cost swaps the ends.
        return low, high

    @cached_property
    def periods(self) -> tuple[Period, ...]:
        return by_period(self.fit)

    @cached_property
    def placebo(self) -> PlaceboRank:
        return placebo_rank(self.fit)

    @property
    def placebo_rank(self) -> int:
        return self.placebo.rank


@dataclass(frozen=True, repr=False, eq=False)
class LiftPlan(LiftAnalysis):
    """The smallest lift that a campaign could show, as `causal_dag.lift` gives it for a ``duration``.

    Attributes
    ----------
    detectable_lift : float
        Per treated unit and period, with 80% power for a test at 1 - `level`.
    detectable_total, detectable_percent : float
        The same in total, and as a percentage of the treated units' latest periods.
    detectable_roas : float or None
        The total over the campaign's `cost`, or None if no cost is given.
    duration : int
        The campaign's periods.
    level : float
        The confidence level.
    placebo_dates : tuple of PlaceboDate
        What the method finds in the history. The last is the table's latest periods.
    method, weights, notes
        As for a `Lift`.

    Examples
    --------
    >>> import causal_dag as cd
    >>> geos = cd.load_model("simulations/geo_campaign.yaml").sample(104, seed=1)
    >>> plan = cd.lift(geos, unit="geo", outcome="sales", treated=["geo_10", "geo_11"], duration=8)
    >>> plan.duration, plan.detectable_percent < 10
    (8, True)
    """

    presented_by = "lift.plan"

    @cached_property
    def placebo_dates(self) -> tuple[PlaceboDate, ...]:
        panel = self.fit.panel
        latest = PlaceboDate(start=panel.labels[panel.history], periods=self.duration, lift=self.fit.value)
        return (*in_time_placebos(self.fit), latest)

    @property
    def duration(self) -> int:
        return self.fit.panel.duration

    @property
    def detectable_lift(self) -> float:
        windows = self.fit.panel.periods / self.duration
        return planned_detectable_lift(self.inference, self.placebo_dates, windows)

    @property
    def detectable_total(self) -> float:
        return self.detectable_lift * self.fit.panel.treated_cells

    @property
    def detectable_percent(self) -> float:
        return percent_lift(self.detectable_lift, self.observed + self.detectable_lift)

    @property
    def detectable_roas(self) -> float | None:
        return None if self.cost is None else self.detectable_total / abs(self.cost)


@dataclass(frozen=True, repr=False, eq=False)
class LiftChoice(LiftPlan):
    """The plan of a test in the units that `causal_dag.lift` picked, as it gives it for ``choose``.

    Attributes
    ----------
    treated : tuple of str
        The units to test in.

    Examples
    --------
    >>> import causal_dag as cd
    >>> geos = cd.load_model("simulations/geo_campaign.yaml").sample(104, seed=1)
    >>> choice = cd.lift(geos, unit="geo", outcome="sales", choose=3, duration=8)
    >>> len(choice.treated), choice.detectable_percent < 5
    (3, True)
    """

    presented_by = "lift.choice"

    @property
    def detectable_lift(self) -> float:
        return _WINNERS_CURSE * super().detectable_lift
