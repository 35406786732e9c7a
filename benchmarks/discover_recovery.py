"""How much of a known graph `discover` finds, and how often it links what is not linked.

The data come from plain NumPy, and the true classes from pgmpy's `DAG.to_pdag`.

    python benchmarks/discover_recovery.py [--runs 40]
"""

import argparse
from collections import defaultdict
from itertools import product

import numpy as np
import pandas as pd
from harness import note
from pgmpy.base import DAG
from pgmpy.causal_discovery import PC
from scipy.signal import lfilter

import causal_dag as cd

METHODS = ("ges", "pc")


def random_model(rng: np.random.Generator, nodes: int, rows: int) -> tuple[pd.DataFrame, DAG]:
    """Linear and Gaussian, with 2.5 neighbours a node and slopes of 0.4 to 1 in size."""
    names = [f"v{number:02}" for number in rng.permutation(nodes)]
    values, graph = rng.normal(size=(nodes, rows)), DAG()
    graph.add_nodes_from(names)
    for effect in range(nodes):
        for cause in np.flatnonzero(rng.random(effect) < 2.5 / (nodes - 1)):
            values[effect] += rng.choice([-1, 1]) * rng.uniform(0.4, 1) * values[cause]
            graph.add_edge(names[cause], names[effect])
    return pd.DataFrame(dict(zip(names, values, strict=True))), graph


def arrows(found) -> set[tuple[str, str]]:
    """An undecided edge counts both ways, as in pgmpy."""
    loose = {(each.target, each.source) for each in found.edges if each.direction == "undecided"}
    return {(each.source, each.target) for each in found.edges} | loose


def recovery(runs: int) -> None:
    learners = {
        **{m: lambda data, m=m: arrows(cd.discover(data, method=m, bootstrap=0)) for m in METHODS},
        "pgmpy's PC": lambda data: set(
            PC(variant="stable", show_progress=False).fit(data).causal_graph_.edges
        ),
    }
    for rows, (name, learn) in product((200, 1_000, 10_000), learners.items()):
        if name not in METHODS and rows != 1_000:
            continue
        counts = np.zeros(5)
        for run in range(runs):
            data, graph = random_model(np.random.default_rng(run), 8, rows)
            true, found = set(graph.to_pdag().edges), learn(data)
            links, seen = ({tuple(sorted(pair)) for pair in pairs} for pairs in (true, found))
            wrong = {tuple(sorted(pair)) for pair in true ^ found}
            counts += len(links), len(seen), len(links & seen), len(links - wrong), true == found
        links, seen, shared, right, exact = counts
        note(
            f"8 variables, {rows:,} rows, {name}",
            f"links found {shared / links:.0%}, true among found {shared / seen:.0%}, "
            f"found with the class's direction {right / links:.0%}, whole class exact {exact / runs:.0%}",
        )


def calibration(runs: int) -> None:
    """Whether what the bootstrap calls firm is right more often."""
    right: dict[str, list[bool]] = defaultdict(list)
    for run in range(runs):
        data, graph = random_model(np.random.default_rng(run), 8, 500)
        for each in cd.discover(data, bootstrap=20).edges:
            forward, backward = (graph.has_edge(*each.edge[:2][::step]) for step in (1, -1))
            right[f"links of stability {'80% or more' if each.stability >= 0.8 else 'under 80%'}"] += [
                forward or backward
            ]
            if each.direction != "undecided":
                right[f"directions labelled '{each.direction}'"] += [forward]
    for kind, verdicts in sorted(right.items()):
        note(f"500 rows, ges, {kind}", f"true {np.mean(verdicts):.0%} of {len(verdicts)}")


def persistent(rng: np.random.Generator, keep: float, units: int, periods: int) -> np.ndarray:
    return lfilter([1], [1, -keep], rng.normal(size=(4, units, periods + 50)))[..., 50:]


def false_links(runs: int) -> None:
    """Four unrelated series. With lags, each of the 6 pairs has three ways to be linked."""
    weeks = np.arange(156)
    tables = {
        "AR(1) 0.9": lambda rng: persistent(rng, 0.9, 1, 156),
        "random walks": lambda rng: persistent(rng, 1, 1, 156),
        "shared trend and season": lambda rng: (
            persistent(rng, 0.5, 1, 156) + weeks / 30 + 2 * np.sin(2 * np.pi * weeks / 52)
        ),
        "100 stores of unlike size, 12 weeks": lambda rng: (
            persistent(rng, 0.5, 100, 12) + rng.normal(0, 3, (100, 1))
        ),
    }
    for (title, make), method in product(tables.items(), METHODS):
        linked = np.zeros(2)
        for run in range(runs):
            values = make(np.random.default_rng(run))
            data = pd.DataFrame(dict(zip("abcd", values.reshape(4, -1), strict=True)))
            store, week = np.indices(values.shape[1:]).reshape(2, -1)
            dated = data.assign(store=store, week=week), {"unit": "store"} if store.any() else {}
            for column, (table, options) in enumerate([dated, (data, {})]):
                found = cd.discover(table, method=method, bootstrap=0, **options)
                pairs = {frozenset((e.source, e.target)) for e in found.edges if e.source in data}
                linked[column] += sum(len(pair) == 2 for pair in pairs) / (6 * runs)
        note(
            f"{title}, {method}", f"pairs falsely linked {linked[0]:.1%}; as independent rows {linked[1]:.1%}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--runs", type=int, default=40)
    runs = parser.parse_args().runs
    recovery(runs)
    calibration(runs)
    false_links(runs)
