"""How good the plans of `plan` are in the worlds of mmm_worlds.py, and whether `--next-test` picks well.

    python benchmarks/plan_regret.py [WORLD | tuning | held_out ...] [--tables N] [--fits FOLDER]

A plan keeps the total, and moves each channel by at most 30%. Its regret is what the best such plan would
have gained over it, in percent of all media's effect. The truth is the world's own, with every budget fixed.

    never     the regret of today's plan
    mean      that of the plan with the highest expected gain, which is `certainty=0.5`
    plan      that of `plan` with no options
    kept      how often `plan` keeps today's
    covered   how often the gain's interval holds the true gain
    first     the regret after the test that `--next-test` ranks first
    random    the mean regret after each channel's test

A test is run as it was proposed, but a year earlier, where the world knows its true lift. Its result is that
lift plus noise of its standard error, at each of six quantiles. The fit's draws are resampled by the result's
likelihood, which is Bayes' rule for an independent experiment, and the plan is made again.
"""

import argparse
import zlib
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from mmm_worlds import HALVES, WEEKLY_SALES, WORLDS, Market, sample
from scipy.optimize import minimize
from scipy.special import ndtri, softmax

import causal_dag as cd
from causal_dag.media.planning.next_test import TESTED_SHARE
from causal_dag.media.scenarios import read_scenario

DRAWS = 1000
RESAMPLED = 400
ERRORS = ndtri((np.arange(6) + 0.5) / 6)


class Truth:
    """A market's sales under any plan."""

    def __init__(self, name: str, seed: int) -> None:
        self.market = market = Market(WORLDS[name], np.random.default_rng([zlib.crc32(name.encode()), seed]))
        actual = market.run()
        self.today = {channel: actual[channel] for channel in market.plans}
        fixed = tuple(replace(each, follows_queries=False) for each in market.world.channels)
        market.world = replace(market.world, channels=fixed)
        self.spend = np.array([market.total(each) for each in self.today.values()])
        self.actual = self.sales(np.ones(len(self.spend)))
        self.all_media = sum(abs(self.gain(1 - alone)) for alone in np.eye(len(self.spend)))
        self.best = self.most_gain()

    def sales(self, multiples: np.ndarray, periods: slice = slice(None)) -> np.ndarray:
        """In each of the table's periods, where the spend in some of them is multiplied."""
        market = self.market
        market.plans = {channel: each.copy() for channel, each in self.today.items()}
        for plan, multiple in zip(market.plans.values(), multiples, strict=True):
            plan[market.rows][periods] *= multiple
        return WEEKLY_SALES * market.weeks * market.run()["sales"][market.rows] @ market.population

    def gain(self, multiples: np.ndarray) -> float:
        return float((self.sales(multiples) - self.actual).sum())

    def most_gain(self) -> float:
        count = len(self.spend)
        budget = {"type": "eq", "fun": lambda multiples: (multiples - 1) @ self.spend / self.spend.sum()}
        starts = [np.ones(count), *np.random.default_rng(0).uniform(0.7, 1.3, (3, count))]
        found = [
            minimize(
                lambda x: -100 * self.gain(x) / self.all_media,
                start,
                bounds=[(0.7, 1.3)] * count,
                constraints=budget,
            )
            for start in starts
        ]
        return -min(each.fun for each in found if each.success)

    def gain_of(self, plan) -> float:
        return self.gain(np.array([plan.spend[channel] / plan.today[channel] for channel in self.today]))

    def regret(self, plan) -> float:
        return self.best - 100 * self.gain_of(plan) / self.all_media


def regret_after(test, fitted, truth: Truth) -> float:
    model = fitted.model
    year = round(52 / model.grid.weeks_per_period)
    step = truth.market.dates.freq
    ahead = pd.date_range(truth.market.dates[-1], periods=3 * year, freq=step)[1:]
    first, until = (
        ahead.get_loc(each) + model.grid.shape[1] - year for each in (test.start, test.measured_until)
    )
    multiple = {"pause": 0, "double": 2}[test.action]
    during = slice(first, min(first + test.periods, model.grid.shape[1]))
    multiples = [multiple if channel == test.channel else 1 for channel in truth.today]
    lift = TESTED_SHARE * (truth.sales(multiples, during) - truth.actual)[: until + 1].sum()
    scenario = read_scenario(fitted, f"{test.channel}[{during.start}..{during.stop - 1}] *= {multiple}")
    drawn = TESTED_SHARE * model.total_changes([scenario], 1.0 * (model.grid.period <= until)).ravel()
    regrets = []
    for result in lift + test.std_error * ERRORS:
        chances = softmax(-0.5 * ((result - drawn) / test.std_error) ** 2)
        kept = np.searchsorted(chances.cumsum(), (np.arange(RESAMPLED) + 0.5) / RESAMPLED)
        equations = [each.with_draws(kept) for each in model.equations]
        regrets.append(truth.regret(cd.plan(replace(fitted, model=replace(model, equations=equations)))))
    return float(np.mean(regrets))


def score_table(name: str, seed: int, folder: Path, with_tests: bool) -> dict[str, object]:
    path = folder / f"{name}-{seed}.fit"
    if not path.exists():
        drawn = sample(name, seed)
        cd.fit(drawn.graph, drawn.table, seed=seed, draws=DRAWS).save(path)
    fitted = cd.load_fit(path)
    truth = Truth(name, seed)
    plan = cd.plan(fitted)
    low, high = plan.gain.interval
    scores = {
        "world": name,
        "never": truth.best,
        "mean": truth.regret(cd.plan(fitted, certainty=0.5)),
        "plan": truth.regret(plan),
        "kept": plan.keeps_today,
        "covered": low <= truth.gain_of(plan) <= high,
    }
    if with_tests:
        after = [regret_after(test, fitted, truth) for test in cd.plan(fitted, next_test=True).tests]
        scores |= {"first": after[0], "random": np.mean(after)}
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("worlds", nargs="*", metavar="WORLD", help=", ".join([*HALVES, *WORLDS]))
    parser.add_argument("--tables", type=int, default=3, help="tables of each world (default: 3)")
    parser.add_argument("--fits", type=Path, help="a folder that keeps the fits for the next run")
    parser.add_argument("--no-tests", action="store_true", help="leave out `--next-test`, which is slow")
    args = parser.parse_args()
    names = [name for word in args.worlds or HALVES for name in HALVES.get(word, [word])]
    with TemporaryDirectory() as scratch:
        folder = args.fits or Path(scratch)
        folder.mkdir(exist_ok=True)
        rows = pd.DataFrame(
            score_table(name, seed, folder, not args.no_tests)
            for name in names
            for seed in range(args.tables)
        )
    by_world = rows.groupby("world", sort=False).mean()
    by_world.loc["overall"] = by_world.mean()
    print(by_world.round(2).to_string())
    if not args.no_tests:
        lead = rows["random"] - rows["first"]
        print(f"The first test's regret is lower by {lead.mean():.3f} (standard error {lead.sem():.3f}).")


if __name__ == "__main__":
    main()
