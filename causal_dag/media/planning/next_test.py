"""Which experiment is worth most: the expected value of sample information (Raiffa and Schlaifer 1961).

    worth = mean over the test's possible results of
            the expected gain, given that result, of the plan that it would lead to over the plan made now

A result is the test's true lift in some draw, plus normal noise. It weighs the draws by their likelihood, and
the plan is sought again on the weighted draws. So a test also informs the channels that are entangled with its
own, and is worth nothing if no result would change the plan.

A test pauses or doubles a channel in half of the market, and compares the halves. If their noise is
independent, its standard error is that of the whole outcome over the measured periods. Whatever moves both
halves cancels, so a real test may do better.

A channel that is not identified has no draws, and no plan moves it until it is tested. It borrows its average
return and its elasticity from the others, and its return is spread further, as the fit's prior has it.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import ndtri, softmax

from causal_dag.fitting.equation import only_column
from causal_dag.fitting.model import FittedModel, Scenario
from causal_dag.fitting.returns_prior import CHANCE_OF_NONE, USUAL_SPREAD
from causal_dag.media.curves import carry_over
from causal_dag.media.planning.future import cycle
from causal_dag.media.planning.horizon import Horizon
from causal_dag.media.planning.levers import find_levers
from causal_dag.media.planning.search import Search
from causal_dag.media.planning.surface import Surface
from causal_dag.media.record import FitRecord
from causal_dag.media.rows import row_label
from causal_dag.numerics.arrays import Floats
from causal_dag.scm.interventions import scaled

Action = Literal["pause", "double"]
TESTED_SHARE = 0.5  # Of the market. Equal halves give the most precise comparison.
_MULTIPLES: dict[Action, float] = {"pause": 0.0, "double": 2.0}
_WEEKS = (4, 8, 13)  # A judgement: the lengths that advertisers will run.
_RESULTS = 24  # The points of the quadrature over a test's results.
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
        The expected loss while it runs, net of the change in spend. It is negative where the test itself pays.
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
    """For each channel that today's plan runs, the test that is worth most beyond its cost. The best is first."""
    few = search.few.model
    lengths = sorted({periods or max(round(weeks / few.grid.weeks_per_period), 1) for weeks in _WEEKS})
    known = record.model.grid.shape[1]
    ahead = range(known, known + cycle(record.model.grid) + 2 * lengths[-1])
    thinned = replace(record, model=replace(record.model, equations=few.equations))
    future = Horizon.over(thinned, ahead, search.horizon.window.units)
    noise = _noise(record.model, record.model.table.value * np.isin(record.model.grid.unit, future.units))
    rng = np.random.default_rng(record.seed)
    levers = search.levers
    search.require_possible()
    now = search.split(search.surface.cautious_curves(search.caution), search.fixed_budget) if levers.channels else levers.today
    tests = []
    for channel, returns in record.return_draws.items():
        borrowed = None if returns.is_identified else _Borrowed.of(record, few.draws, rng)
        worth_of = _appraiser(record, search, now, channel, borrowed)
        candidates = [
            replace(test, worth=worth_of(lift, test.std_error))
            for test, lift in _designs(future, channel, borrowed, lengths, noise)
        ]
        if candidates:
            tests.append(max(candidates, key=lambda test: test.worth - max(test.cost, 0)))
    return sorted(tests, key=lambda test: -test.worth)


def _appraiser(
    record: FitRecord, search: Search, now: Floats, channel: str, borrowed: _Borrowed | None
) -> Callable[[Floats, float], float]:
    """From a test's lift in each draw, and its standard error, to its worth. ``now`` is the plan without it."""
    if borrowed is not None and search.levers.limits[channel].today > 0:
        search, surface, now = _with_lever(record, search, now, channel, borrowed)
    elif search.levers.channels:
        surface = search.surface
    else:
        return lambda lift, std_error: 0.0
    price = search.options.marginal_roas or 0.0

    def net_gains(spend: Floats) -> Floats:
        return np.asarray(surface.gains(spend).sum(axis=0) - price * spend.sum())

    without = net_gains(now)

    def worth(lift: Floats, std_error: float) -> float:
        gains = []
        for chances in _posteriors(lift, std_error):
            curves = surface.cautious_curves(search.caution, chances)
            gains.append(chances @ (net_gains(search.split(curves, search.fixed_budget, quickly=True)) - without))
        return max(float(np.mean(gains)), 0.0)

    return worth


def _with_lever(
    record: FitRecord, search: Search, now: Floats, channel: str, borrowed: _Borrowed
) -> tuple[Search, Surface, Floats]:
    """The search, its surface and the present plan, once a channel that is not identified may move too."""
    levers = find_levers(record, search.horizon, search.options, freed=channel)
    old = dict(zip(search.levers.channels, now, strict=True))
    today = levers.limits[channel].today
    of_others = search.surface.at_knots if old else np.empty((0, Surface.FEWEST_KNOTS, len(borrowed.roas)))
    if channel in levers.channels:
        position = levers.channels.index(channel)
        knots = Surface.knots(levers, of_others.shape[1])[:, position]
        of_others = np.insert(of_others, position, borrowed.gains(knots / today, today), axis=0)
    spend = np.array([old.get(each, today) for each in levers.channels])
    return replace(search, levers=levers), Surface(levers, of_others), spend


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
    lasts = [] if borrowed else [each.duration.value for each in carry_over(model, channel, 0.5).values()]
    for length in lengths:
        totals = sliding_window_view(by_period[first : future.window.periods.stop - length], length).sum(axis=1)
        if totals.max() <= 0:
            continue
        wait = int(np.argmax(totals >= totals.mean() * (1 - 1e-9)))  # For a stretch of at least usual spend.
        during = range(first + wait, first + wait + length)
        measured = length + min(round(max(lasts, default=1)) - 1, length)
        spend = TESTED_SHARE * float(totals[wait])
        if borrowed:
            lifts = in_all = borrowed.gains(np.array([*_MULTIPLES.values()]), spend)
        else:
            scenarios = [Scenario(scaled(channel, each, during)) for each in _MULTIPLES.values()]
            lifts, in_all = (
                TESTED_SHARE * model.unit_totals(scenarios, weights).sum(axis=-1)
                for weights in (future.money * (period < during.start + measured), future.money)
            )
        start, end, until = (
            row_label(model.table.dataset, int(np.argmax(period == each)))[0]
            for each in (during[0], during[-1], during.start + measured - 1)
        )
        std_error = _deviation_of_sums(noise, measured)
        for (action, multiple), lift, whole in zip(_MULTIPLES.items(), lifts, in_all, strict=True):
            cost = (multiple - 1) * spend - float(whole.mean())
            yield ProposedTest(channel, 0.0, action, spend, length, start, end, until, cost, std_error), lift


def _noise(model: FittedModel, value: Floats) -> Floats:
    """The outcome's residuals in money, summed over units. Shape (draws, periods)."""
    equation = model.thinned(_NOISE_DRAWS).equations[-1]
    outcome = model.grid.cells(only_column(model.table, equation.specification.outcome))
    residuals = equation.residuals(model.table, model.grid, equation.draws)
    noise = -equation.form.scale.change(outcome, -residuals, equation.draws.power)
    return np.asarray((noise * model.grid.cells(value)).sum(axis=1))


def _deviation_of_sums(noise: Floats, periods: int) -> float:
    """Over this many periods in a row. Long sums of residuals are too small, so those are scaled from short ones."""
    length = min(periods, max(noise.shape[1] // 8, 1))
    sums = sliding_window_view(noise, length, axis=1).sum(axis=-1)
    return math.sqrt(np.mean(sums**2) * periods / length)
