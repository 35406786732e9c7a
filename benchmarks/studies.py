"""Studies against a plain statsmodels loop, and simulation against pgmpy."""

import resource
import tracemalloc
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import statsmodels.api as sm
from harness import PROGRAM, ROOT, command_seconds, compare, cpu_seconds, note, seconds

import causal_dag as cd

SIMPLE = ROOT / "simulations" / "paid_search_simple.yaml"
SHORT = [52, 104, 156, 260, 520]
LONG = [52, 156, 520, 1560, 5200]
REPLICATIONS = 1000
SEARCH = {"queries": "50 + ar1(0.7, 2)", "spend": "0.5 * queries + normal(0, 1)"}
OTHER_STUDIES = {
    "lagged": ({"sales": "queries + 0.3 * adstock(spend, 0.6, 8) + normal(0, 1)"}, "regression"),
    "feedback": (
        {
            "spend": "0.5 * queries + 0.3 * sales[t-1] + normal(0, 1)",
            "sales": "queries + 0.3 * spend + normal(0, 1)",
        },
        "regression",
    ),
    "spline": ({"sales": "0.2 * (queries - 50)**2 + 0.3 * spend + normal(0, 1)"}, "spline"),
    "auto": ({"sales": "queries + 0.3 * spend + ar1(0.7, 1)"}, "auto"),
}


def statsmodels_loop(sizes: list[int]) -> float:
    """The same work: one draw of the largest size, and both regressions with HC3 intervals at each."""
    rng = np.random.default_rng(1)
    covered = 0
    for _ in range(REPLICATIONS):
        n = sizes[-1]
        queries = 0.3 * rng.normal(100, 5, n) + rng.normal(size=n)
        organic = 0.6 * queries + rng.normal(size=n)
        paid = 0.1 * queries + rng.normal(size=n)
        sales = 75 + 0.2 * organic + 0.3 * paid + rng.normal(size=n)
        columns = np.column_stack([np.ones(n), paid, queries])
        for size in sizes:
            for width in (2, 3):
                low, high = sm.OLS(sales[:size], columns[:size, :width]).fit(cov_type="HC3").conf_int()[1]
                covered += low <= 0.3 <= high
    return covered


def only_draw(rows: int) -> None:
    rng = np.random.Generator(np.random.SFC64(1))
    buffer = np.empty((5, rows))
    for _ in range(REPLICATIONS):
        rng.standard_normal(out=buffer)


def summary(model: cd.Model, sizes: list[int], **options: object) -> object:
    return cd.run_study(model, sizes, REPLICATIONS, progress=False, **options).summary


def studies() -> None:
    model = cd.load_model(SIMPLE)
    for sizes, target in ((SHORT, 100), (LONG, 15)):
        job = f"study, sizes {sizes[0]}-{sizes[-1]:,}"
        loop = cpu_seconds(partial(statsmodels_loop, sizes), 2)
        alone = cpu_seconds(partial(summary, model, sizes, workers=1), 7)
        compare(f"{job}, one core", "statsmodels loop", alone, loop, target)
        note(
            f"{job}, one core",
            f"{alone / cpu_seconds(partial(only_draw, sizes[-1]), 5):.1f}x the draws alone",
        )
    with TemporaryDirectory() as scratch:
        folders = (Path(scratch, str(k)) for k in count())
        stored = seconds(lambda: summary(model, LONG, out=next(folders)), 3)
    note(
        "study stored with out=",
        f"{stored / seconds(partial(summary, model, LONG), 3):.2f}x the time without",
    )
    note("study command, whole process", f"{command_seconds(PROGRAM, 'study', SIMPLE):.2f} s")
    for name, (equations, method) in OTHER_STUDIES.items():
        other = cd.Model(SEARCH | equations, treatment="spend", outcome="sales")
        taken = seconds(partial(summary, other, SHORT, estimators=[method]))
        note(f"{name} study, {len(SHORT) * REPLICATIONS:,} fits", f"{taken:.3f} s")


def simulation() -> None:
    from pgmpy.factors.continuous import LinearGaussianCPD
    from pgmpy.models import LinearGaussianBayesianNetwork

    cpds = [
        LinearGaussianCPD("demand", [100], 5),
        LinearGaussianCPD("queries", [0, 0.3], 1, ["demand"]),
        LinearGaussianCPD("organic", [0, 0.6], 1, ["queries"]),
        LinearGaussianCPD("paid", [0, 0.1], 1, ["queries"]),
        LinearGaussianCPD("sales", [75, 0.2, 0.3], 1, ["organic", "paid"]),
    ]
    network = LinearGaussianBayesianNetwork(
        [(parent, cpd.variable) for cpd in cpds for parent in cpd.evidence]
    )
    network.add_cpds(*cpds)
    model = cd.load_model(SIMPLE)
    for n in (156, 1_000_000):
        ours = seconds(partial(model.sample, n, 1, latent=True))
        compare(f"simulate, {n:,} rows", "pgmpy", ours, seconds(partial(network.simulate, n, seed=1)), 2)


def page_faults() -> None:
    """Run this first: large arrays that other work has freed would make the allocator keep more."""
    job = partial(summary, cd.load_model(SIMPLE), LONG, workers=1)
    job()
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    job()
    faults = resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before
    note("study run a second time", f"{faults:,} page faults")


def memory() -> None:
    model = cd.load_model(SIMPLE)
    for replications in (1_000, 100_000):
        tracemalloc.start()
        study = cd.run_study(model, SHORT, replications, progress=False)
        study.to_dict()
        peak = tracemalloc.get_traced_memory()[1]
        table = study.figures.nbytes
        tracemalloc.stop()
        note(
            f"memory, {replications:,} replications",
            f"{(peak - table) / 1e6:.0f} MB, and {table / 1e6:.1f} MB of draws",
        )


if __name__ == "__main__":
    page_faults()
    studies()
    simulation()
    memory()
