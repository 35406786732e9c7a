"""Which experiment is worth most: the expected value of sample information (Raiffa and Schlaifer 1961).

    worth = mean over the test's possible results of
            the expected gain, given that result, of the plan that it would lead to over the plan made now

A result is the test's true lift in some draw, plus normal noise. It weighs the draws by their likelihood, and
the plan is sought again on the weighted draws. So a test also informs the channels that are entangled with
its own, and is worth nothing if no result would change the plan.

A test pauses or doubles a channel in half of the market, and compares the halves. If their noise is
independent, its standard error is that of the whole outcome over the measured periods. Whatever moves both
halves cancels, so a real test may do better.

A channel that is not identified has no draws, and no plan moves it until it is tested. It borrows its average
return and its elasticity from the others, and its return is spread further, as the fit's prior has it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import ndtri, softmax

from causal_dag.fitting.equation import only_column
from causal_dag.fitting.model import FittedModel, Scenario
from causal_dag.fitting.returns_prior import CHANCE_OF_NONE, USUAL_SPREAD
from causal_dag.media.curves import carry_over
from causal_dag.media.planning.horizon import ROUNDING, Horizon
from causal_dag.media.planning.levers import find_levers
from causal_dag.media.planning.rule import Rule
from causal_dag.media.planning.search import Search
from causal_dag.media.planning.surface import Surface
from causal_dag.media.planning.tried import draft_of_scenario
from causal_dag.media.prediction import cycle
from causal_dag.media.record import FitRecord
from causal_dag.media.rows import period_label
from causal_dag.numerics.arrays import Floats
from causal_dag.scm.interventions import scaled

Action = Literal["pause", "double"]
TESTED_SHARE = 0.5  # Of the market. Equal halves give the most precise comparison.
_MULTIPLES: dict[Action, float] = {"pause": 0.0, "double": 2.0}
_WEEKS = (4, 8, 13)  # A judgement: the lengths that advertisers will run.
_RESULTS = 20  # The points of the quadrature over a test's results.
_NOISE_DRAWS = 40
_ELASTICITIES = (0.05, 1.5)
# A judgement: a result that would rest on a few draws is blurred to this share of their spread.
_FINEST = 0.15


@dataclass(frozen=True)
class ProposedTest:
    """An experiment on one channel, in half of the market.

    Attributes
    ----------
    channel : str
    worth : float
        What it is expected to gain through a better plan, in money, over the planned periods.
    action : {"pause", "double"}
        What to do with the channel's spend there.
    spend : float
        The money that it withholds or adds.
    periods, start, end
        Its length, and when today's plan spends enough for it.
    measured_until : str
        The last period whose outcome counts, so that most of the carry-over does.
    cost : float
        The expected loss while it runs, net of the change in spend. It is negative where the test pays.
    std_error : float
        That of the lift that it would measure, in money.
    """

    channel: str
    worth: float
    action: Action
    spend: float
    periods: int
    start: str
    end: str
    measured_until: str
    cost: float
    std_error: float


@dataclass(frozen=True, eq=False)
class _Borrowed:
    """Draws of a curve for a channel that has none: gain = roas * spend * (multiple ** elasticity - 1)."""

    roas: Floats
    elasticity: Floats

    @classmethod
    def of(cls, record: FitRecord, count: int, rng: np.random.Generator) -> "_Borrowed":
        known = [each for each in record.return_draws.values() if each.is_identified]
        pairs = np.hstack([[each.average.ravel(), each.marginal.ravel()] for each in known])
        average, marginal = rng.choice(pairs, count, axis=1)
        # Two channels' returns each depart from the pool's, so their ratio has twice the variance.
        factor = rng.lognormal(0, math.sqrt(2) * USUAL_SPREAD, count) * (rng.random(count) > CHANCE_OF_NONE)
        return cls(average * factor, np.clip(marginal / average, *_ELASTICITIES))

    def gains(self, multiples: Floats, spend: float) -> Floats:
        return np.asarray(self.roas * spend * (multiples[..., None] ** self.elasticity - 1))


def proposed_tests(record: FitRecord, search: Search, periods: int | None) -> list[ProposedTest]:
    """For each channel that today's plan runs, the test that is worth most beyond its cost, best first.

    Where none pays for itself, it is the one that is worth most.
    """
    few = search.few.model
    lengths = sorted({periods or max(round(weeks / few.grid.weeks_per_period), 1) for weeks in _WEEKS})
    known = record.model.grid.shape[1]
    ahead = range(known, known + cycle(record.model.grid) + 2 * lengths[-1])
    thinned = replace(record, model=replace(record.model, equations=few.equations))
    future = Horizon.over(thinned, ahead, search.horizon.window.units)
    noise = _noise(record.model, record.model.table.value * np.isin(record.model.grid.unit, future.units))
    rng = np.random.default_rng(record.seed)
    tests = []
    for channel, returns in record.return_draws.items():
        borrowed = None if returns.is_identified else _Borrowed.of(record, few.draws, rng)
        appraisal = _Appraisal.of(record, search, channel, borrowed)
        candidates = [
            test if appraisal is None else replace(test, worth=appraisal.worth(lift, test.std_error))
            for test, lift in _designs(future, channel, borrowed, lengths, noise)
        ]
        if candidates:
            tests.append(
                max(candidates, key=lambda test: (max(test.worth - max(test.cost, 0), 0), test.worth))
            )
    return sorted(tests, key=lambda test: -test.worth)


@dataclass(frozen=True, eq=False)
class _Appraisal:
    rule: Rule
    budget: float | None
    now: Floats  # Each lever's spend in the plan that is made without a test.

    @classmethod
    def of(cls, record: FitRecord, search: Search, channel: str, borrowed: _Borrowed | None) -> Self | None:
        """None where nothing may move. Once it is tested, a channel with ``borrowed`` draws may."""
        levers = find_levers(record, search.horizon, search.options, freed=channel)
        at_knots = np.empty((0, Surface.FEWEST_KNOTS, search.few.model.draws))
        now = np.empty(0)
        if search.levers.channels:
            at_knots = search.surface.at_knots
            now = replace(search.rule(search.surface), is_quick=True).choice(search.fixed_budget)
        if borrowed is not None and channel in levers.channels:
            position = levers.channels.index(channel)
            today = levers.today[position]
            knots = Surface.knots(levers, at_knots.shape[1])[:, position]
            usual = levers.usual[position]
            at_knots = np.insert(at_knots, position, borrowed.gains(knots / usual, usual), axis=0)
            now = np.insert(now, position, today)
        if not levers.channels:
            return None
        return cls(replace(search.rule(Surface(levers, at_knots)), is_quick=True), search.fixed_budget, now)

    def worth(self, lift: Floats, std_error: float) -> float:
        """Of a test that has this ``lift`` in each draw."""
        without = self.rule.net_gains(self.now)
        gains = []
        for chances in _posteriors(lift, std_error):
            spend = replace(self.rule, chances=chances).choice(self.budget)
            gains.append(chances @ (self.rule.net_gains(spend) - without))
        worth = float(np.mean(gains))
        return worth if worth > ROUNDING * np.abs(self.rule.surface.at_knots).max() else 0.0


def _posteriors(lift: Floats, std_error: float) -> Floats:
    """The draws' chances after each of some equally likely results. Shape (results, draws)."""
    error = max(std_error, _FINEST * float(np.subtract(*np.quantile(lift, [0.84, 0.16]))) / 2)
    shares = (np.arange(_RESULTS) + 0.5) / _RESULTS
    results = np.quantile(lift[:, None] + error * ndtri(shares), shares)
    return np.asarray(softmax(-0.5 * ((results[:, None] - lift) / error) ** 2, axis=1))


def _designs(
    future: Horizon, channel: str, borrowed: _Borrowed | None, lengths: list[int], noise: Floats
) -> Iterator[tuple[ProposedTest, Floats]]:
    """Each test, as yet with no worth, and its true lift in each draw."""
    model = future.model
    period = model.grid.period
    first = future.window.periods.start
    by_period = np.bincount(period, model.table.spend[channel] * future.window.of_units)
    like = model.causes.keys() & model.table.spend.keys() if borrowed else [channel]
    lasts = [max(each.duration.value for each in carry_over(model, one, 0.5).values()) for one in like]
    follow_up = round(float(np.median(lasts))) - 1
    for length in lengths:
        totals = sliding_window_view(by_period[first : future.window.periods.stop - length], length).sum(
            axis=1
        )
        if totals.max() <= 0:
            continue
        wait = int(np.argmax(totals >= totals.mean() * (1 - 1e-9)))  # For a stretch of at least usual spend.
        during = range(first + wait, first + wait + length)
        measured = length + min(follow_up, length)
        spend = TESTED_SHARE * float(totals[wait])
        if borrowed:
            lifts = in_all = borrowed.gains(np.array([*_MULTIPLES.values()]), spend)
            extra = [(each - 1) * spend for each in _MULTIPLES.values()]
        else:
            scenarios = [Scenario(scaled(channel, each, during)) for each in _MULTIPLES.values()]
            lifts, in_all = (
                TESTED_SHARE * model.unit_totals(scenarios, weights).sum(axis=-1)
                for weights in (future.money * (period < during.start + measured), future.money)
            )
            extra = [TESTED_SHARE * _extra_spend(future, each) for each in scenarios]
        start, end, until = (
            period_label(model.table.dataset, each)
            for each in (during[0], during[-1], during.start + measured - 1)
        )
        std_error = _deviation_of_sums(noise, measured)
        for action, paid, lift, whole in zip(_MULTIPLES, extra, lifts, in_all, strict=True):
            cost = paid - float(whole.mean())
            yield ProposedTest(channel, 0.0, action, spend, length, start, end, until, cost, std_error), lift


def _extra_spend(future: Horizon, scenario: Scenario) -> float:
    """With that of any channel which follows, since the lift has its effect."""
    today = future.model.table.spend
    planned = draft_of_scenario(future, scenario).spend
    return sum(float((spend - today[channel]).sum()) for channel, spend in sorted(planned.items()))


def _noise(model: FittedModel, value: Floats) -> Floats:
    """The outcome's residuals in money, summed over units. Shape (draws, periods)."""
    equation = model.thinned(_NOISE_DRAWS).equations[-1]
    outcome = model.grid.cells(only_column(model.table, equation.specification.outcome))
    residuals = equation.residuals(model.table, model.grid, equation.draws)
    noise = -equation.form.scale.change(outcome, -residuals, equation.draws.power)
    return np.asarray((noise * model.grid.cells(value)).sum(axis=1))


def _deviation_of_sums(noise: Floats, periods: int) -> float:
    """Over consecutive periods. Long sums of residuals are too small, so they are scaled from short ones."""
    length = min(periods, max(noise.shape[1] // 8, 1))
    sums = sliding_window_view(noise, length, axis=1).sum(axis=-1)
    return math.sqrt(np.mean(sums**2) * periods / length)
