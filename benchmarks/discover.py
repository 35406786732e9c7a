"""The bootstrap of `discover` against a loop over pgmpy's defaults, on the same table.

Ours is the whole call, with 100 resamples. The peer is timed on a few and scaled to as many fits.
"""

import numpy as np
from discover_recovery import random_model
from harness import compare, note, seconds
from pgmpy.causal_discovery import GES, PC

import causal_dag as cd

FITS = 101
PEERS = {"pc": lambda: PC(show_progress=False), "ges": GES}


def against_pgmpy(method: str, nodes: int, rows: int, resamples: int) -> None:
    data, _ = random_model(np.random.default_rng(1), nodes, rows)
    ours = seconds(lambda: cd.discover(data, method=method))

    def loop() -> None:
        for seed in range(resamples):
            PEERS[method]().fit(data.sample(frac=1, replace=True, random_state=seed, ignore_index=True))

    theirs = seconds(loop) * FITS / resamples
    compare(f"{method} with bootstrap, {nodes} variables, {rows:,} rows", "pgmpy", ours, theirs, 2)


if __name__ == "__main__":
    for method in PEERS:
        against_pgmpy(method, 6, 200, 5)
        against_pgmpy(method, 12, 2_000, 2)
    large, _ = random_model(np.random.default_rng(1), 10, 1_000_000)
    note("ges with bootstrap, 10 variables, 1,000,000 rows", f"{seconds(lambda: cd.discover(large)):.1f} s")
