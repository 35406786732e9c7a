"""Draws from one equation's posterior: `Chains` run until their draws are worth enough independent ones.

The first fifth of the sweeps is always the warm-up. At each check, the proposals are fitted anew to the rest.
Checks grow ever rarer and tuning ever weaker, so the draws converge to the posterior (Roberts and Rosenthal
2007).

On a small table most of a sweep's cost is NumPy's overhead, which more chains share. So several sets of four
may run at once. They are then put end to end, and the result has four chains.
"""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from causal_dag.fitting.chains import Chains, Mapper, State
from causal_dag.fitting.convergence import r_hat_and_ess
from causal_dag.fitting.equation import Equation
from causal_dag.fitting.extra_rows import Evidence
from causal_dag.fitting.form import Draws
from causal_dag.numerics.arrays import Floats, Integers

CHAINS = 4  # As Vehtari et al. (2021) advise for R-hat.
EFFECTIVE_SHARE = 0.4  # The draws should be worth this many independent ones each.
# Past these sweeps for each draw, the result says that the chains have not settled. A large table gets fewer.
_MOST_SWEEPS = 6
_MOST_SWEEPS_IF_LARGE = 2
_LARGE_TABLE = 100_000  # In cells, over all curves.
# The rest only affect the speed.
_FIRST_CHECK = 10
_GROWTH = 1.3
_LEAST_GROWTH = 1.1
_WARM_UP_SHARE = 0.2
_SHORTEST_WARM_UP = 20
_DRAWS_FOR_A_SET = 300
_MOST_SETS = 4
_FEWEST_CELLS_FOR_THREADS = 4_000  # Over all curves.

Progress = Callable[[range], Iterable[int]]


@dataclass(frozen=True, eq=False)
class Posterior:
    draws: Draws
    from_data: Floats  # For each curve, from 0, where its effect is all prior, to 1.
    partners: Integers  # For each draw, as in `Evidence`.


def sample(
    equation: Equation,
    draws: int,
    rng: np.random.Generator,
    progress: Progress = iter,
    evidence: Evidence | None = None,
) -> Posterior:
    """``draws`` is the number to keep, over all chains."""
    with ExitStack() as stack:
        mapper: Mapper = map
        sets = min(max(draws // _DRAWS_FOR_A_SET, 1), _MOST_SETS)
        cells = equation.grid.observed.size * len(equation.form.responses)
        if cells >= _FEWEST_CELLS_FOR_THREADS:
            mapper = stack.enter_context(ThreadPoolExecutor(min(os.cpu_count() or 1, CHAINS))).map
            sets = 1
        run = _Run(Chains(equation, sets * CHAINS, rng, mapper, evidence), sets, -(-draws // CHAINS))
        done = 0.0
        steps = run.steps(_MOST_SWEEPS if cells < _LARGE_TABLE else _MOST_SWEEPS_IF_LARGE)
        for percent in progress(range(100)):
            while done < (percent + 1) / 100:
                done = next(steps, 1.0)
    kept = run.kept()
    from_data = equation.returns_prior.share_from_data(kept.coefficients, kept.pool)
    return Posterior(run.chains.draws(kept), from_data, kept.partners)


class _Run:
    def __init__(self, chains: Chains, sets: int, length: int) -> None:
        self.chains = chains
        self._sets = sets
        self._length = length  # Of each chain, once it is thinned.
        self._sweeps = 0
        self._states: list[State] = []  # Since the warm-up.

    def steps(self, most_per_draw: int) -> Iterator[float]:
        """Sweep, and say each time about what share of the work is done."""
        fewest = math.ceil(self._length / self._sets)
        fewest += max(_SHORTEST_WARM_UP, math.ceil(fewest * _WARM_UP_SHARE / (1 - _WARM_UP_SHARE)))
        most = fewest * most_per_draw
        needed = fewest
        check = _FIRST_CHECK
        while True:
            while self._sweeps < check:
                self._states.append(self.chains.sweep(tuning_rate=(1 + self._sweeps / 10) ** -0.6))
                self._sweeps += 1
                yield min(self._sweeps / needed, 0.99)
            warm_up = max(
                int(self._sweeps * _WARM_UP_SHARE), min(self._sweeps - _FIRST_CHECK // 2, _SHORTEST_WARM_UP)
            )
            del self._states[: len(self._states) - (self._sweeps - warm_up)]
            kept = self.kept()
            if self._sweeps >= fewest:
                by_curve = kept.totals.T.reshape(-1, len(kept.totals) // CHAINS, CHAINS)
                least = min((r_hat_and_ess(each)[1] for each in by_curve), default=math.inf)
                shortfall = EFFECTIVE_SHARE * CHAINS * self._length / least
                if shortfall <= 1 or self._sweeps >= most:
                    return
                needed = min(math.ceil(self._sweeps * shortfall), most)
            self.chains.fit_proposals(kept)
            check = min(math.ceil(check * _GROWTH), max(needed, math.ceil(check * _LEAST_GROWTH)), most)
            check = min(check, fewest) if self._sweeps < fewest else check

    def kept(self) -> State:
        """Evenly spaced states, with one axis for both draws and chains."""
        available = self._sets * len(self._states)
        positions = np.linspace(0, available - 1, min(available, self._length)).round().astype(int)
        sets, sweeps = np.divmod(positions, len(self._states))
        picks = [
            (sweep, slice(CHAINS * each, CHAINS * (each + 1)))
            for each, sweep in zip(sets, sweeps, strict=True)
        ]
        return State(
            *(
                np.concatenate([part[sweep][chains] for sweep, chains in picks])
                for part in zip(*self._states, strict=True)
            )
        )
