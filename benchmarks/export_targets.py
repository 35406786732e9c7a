"""Whether Meridian and PyMC-Marketing recover a known return from the scripts that `export` writes.

tv carries over slowly, and was on air long before the table starts. A hidden demand drives search, which
has one go-dark test. Each tool runs the export as it is, and again without its warm-up and the test.
"""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import ROOT, note
from scipy.signal import lfilter

import causal_dag as cd

WEEKS = pd.date_range("2023-01-02", periods=104, freq="7D")
DECAY = 0.7
MAX_LAG = 12
ROAS = 2.0
DARK = slice(60, 68)
PYTHONS = {"meridian": ".venv-meridian", "pymc-marketing": ".venv-pymc"}
# Each follows the exported script, and prints the posterior mean ROAS of search and of tv.
FITS = {
    "meridian": """
mmm.sample_posterior(n_chains=1, n_adapt=300, n_burnin=0, n_keep=300, seed=1)
print(*mmm.inference_data.posterior.roi_m.mean(("chain", "draw")).values)
""",
    "pymc-marketing": """
mmm.fit(X, y, chains=1, tune=300, draws=300, random_seed=1, progressbar=False, nuts_sampler="nutpie")
brought = mmm.idata.posterior["channel_contribution"].mean(("chain", "draw")) * y.abs().max()
first = settings["warm_up"]
print(*brought[first:].sum("date").values / X[channels][first:].sum().values)
""",
}


def world():
    rng = np.random.default_rng(1)
    weights = DECAY ** np.arange(MAX_LAG + 1)
    tv = rng.uniform(20, 180, MAX_LAG + len(WEEKS))
    demand = rng.normal(size=len(WEEKS))
    search = 100 + 15 * demand + rng.normal(0, 2, len(WEEKS))
    withheld = search[DARK].sum()
    search[DARK] = 0
    carried = lfilter(weights / weights.sum(), 1, tv)[MAX_LAG:]
    sales = 500 + ROAS * (carried + search) + 15 * demand + rng.normal(0, 5, len(WEEKS))
    test = {"channel": "search", "start": WEEKS[DARK][0], "end": WEEKS[DARK][-1], "std_error": 10}
    test |= {"spend_change": -withheld, "lift": -ROAS * withheld}
    return pd.DataFrame({"week": WEEKS, "tv": tv[MAX_LAG:], "search": search, "sales": sales}), test


def fitted_roas(tool, table, experiments, has_warm_up):
    graph = cd.Graph(
        ["tv, search -> sales", "search <-> sales"],
        channels=["tv", "search"],
        outcome="sales",
        nodes={
            "tv": {"adstock": {"decay": DECAY, "max_lag": MAX_LAG}, "saturation": False},
            "search": {"adstock": False, "saturation": False},
        },
        experiments=experiments,
    )
    with tempfile.TemporaryDirectory() as folder:
        export = cd.export(graph, table, tool, folder)
        if not has_warm_up:
            Path(folder, "settings.json").write_text(json.dumps(export.settings | {"warm_up": 0}))
            table.to_csv(Path(folder, "data.csv"), index=False)
        script = Path(folder, "model.py")
        script.write_text(script.read_text() + FITS[tool])
        python = ROOT / PYTHONS[tool] / "bin" / "python"
        printed = subprocess.run([python, script], capture_output=True, text=True, check=True).stdout
    return map(float, printed.splitlines()[-1].split())


if __name__ == "__main__":
    table, test = world()
    for tool in PYTHONS:
        for name, experiments, has_warm_up in [("as exported", [test], True), ("bare", [], False)]:
            search, tv = fitted_roas(tool, table, experiments, has_warm_up)
            note(f"{tool}, {name}", f"tv {tv:.2f} and search {search:.2f}, for a true {ROAS:g}")
