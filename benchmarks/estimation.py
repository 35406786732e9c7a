"""`estimate` against statsmodels, mgcv and pyfixest, and on a million rows."""

import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pyfixest
import statsmodels.formula.api as smf
from harness import compare, note, run_r, seconds
from scipy.signal import lfilter

import causal_dag as cd

RNG = np.random.default_rng(1)
QUERIES = ("target", "competitors", "general")


def graph_of(*controls: str) -> cd.Graph:
    edges = ["spend -> sales", f"{', '.join(controls)} -> spend, sales"]
    return cd.Graph(edges, treatment="spend", outcome="sales")


def table(rows: int, *controls: str, persistence: float = 0.0) -> pd.DataFrame:
    """Spend and sales both curve in every control."""

    def noise() -> np.ndarray:
        return lfilter([1], [1, -persistence], RNG.standard_normal(rows))

    columns = {name: noise() for name in controls}
    demand = sum(np.logaddexp(0, values) for values in columns.values())
    spend = demand + noise()
    return pd.DataFrame({**columns, "spend": spend, "sales": 0.3 * spend + 2 * demand + noise()})


def weekly() -> None:
    for controls in (["queries"], [f"driver_{number}" for number in range(8)]):
        data = table(156, *controls, persistence=0.7)
        data["week"] = pd.date_range("2022-01-03", periods=156, freq="7D")
        graph = graph_of(*controls)
        formula = f"sales ~ spend + {' + '.join(controls)}"
        ours = seconds(lambda graph=graph, data=data: cd.estimate(graph, data, time="week"))
        theirs = seconds(lambda formula=formula, data=data: smf.ols(formula, data).fit())
        compare(f"auto, 156 weeks, {len(controls)} curved controls", "one smf.ols fit", ours, theirs, 0.1)


def splines(folder: Path) -> None:
    for rows, controls, smooth, terms in [
        (156, ["queries"], "additive", "s(queries)"),
        (2_000, QUERIES, "additive", "s(target) + s(competitors) + s(general)"),
        (2_000, QUERIES, "tensor", "te(target, competitors, general)"),
    ]:
        data = table(rows, *controls)
        graph = graph_of(*controls)
        data.to_csv(folder / "gam.csv", index=False)
        theirs = run_r(f"""
            suppressMessages(library(mgcv)); data <- read.csv("{folder / "gam.csv"}")
            time <- function() {{
                start <- Sys.time(); gam(sales ~ spend + {terms}, data = data, method = "REML")
                as.numeric(Sys.time() - start, units = "secs")
            }}
            cat(min(replicate(5, time())))""")
        ours = seconds(lambda g=graph, d=data, s=smooth: cd.estimate(g, d, method="spline", smooth=s))
        compare(f"spline, {rows:,} rows, {len(controls)} controls, {smooth}", "mgcv REML", ours, theirs, 2)


def geo_panel(geos: int = 200, days: int = 1_000) -> None:
    data = table(geos * days, "queries", persistence=0.7)
    graph = graph_of("queries")
    data["geo"] = np.repeat([f"geo {number:03}" for number in range(geos)], days)
    data["day"] = np.tile(pd.date_range("2022-01-01", periods=days), geos)
    multiplicative = data.assign(sales=np.exp(data["sales"] / 8))
    for label, frame, effects, options in [
        ("regression", data, "geo", {"method": "regression", "errors": "cluster"}),
        ("two-way", data, "geo + day", {"method": "regression", "errors": "cluster", "period_effects": True}),
        ("auto", data, "geo", {}),
        ("auto, on the log scale", multiplicative, "geo", {}),
    ]:
        formula = f"sales ~ spend + queries | {effects}"
        theirs = seconds(lambda f=formula, d=frame: pyfixest.feols(f, d, vcov={"CRV1": "geo"}), 5)
        ours = seconds(lambda o=options, d=frame: cd.estimate(graph, d, time="day", unit="geo", **o), 5)
        target = 1 if options else 1 / 3
        compare(f"{geos} geos x {days:,} days, {label}", "pyfixest", ours, theirs, target)


def million_rows() -> None:
    data = table(1_000_000, *QUERIES)
    graph = graph_of(*QUERIES)
    for method in ("regression", "auto", "spline"):
        time = seconds(lambda method=method: cd.estimate(graph, data, method=method))
        tracemalloc.start()
        cd.estimate(graph, data, method=method)
        share = tracemalloc.get_traced_memory()[1] / data.memory_usage().sum()
        tracemalloc.stop()
        note(
            f"a million rows, {method}", f"{time:.2f} s, and {share:.2f} times the table's memory (target 3)"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        weekly()
        splines(Path(scratch))
        geo_panel()
        million_rows()
