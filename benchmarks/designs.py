"""The cost of studying a trial, in CPU seconds.

DeclareDesign and simDAG are the peers for this, and conda-forge builds neither, so there is no ratio.
"""

from harness import ROOT, cpu_seconds, note

import causal_dag as cd

TWO_ARMS = cd.Model({"z": "assign(0.5)", "y": "0.3 * z + normal()"}, treatment="z", outcome="y")
CLUSTERS = cd.Model(
    {"z": "assign(0.5, cluster=school)", "y": "0.3 * z + per(school, normal(0, 0.3)) + normal()"},
    clusters={"school": [10, 20, 30]},
    treatment="z",
    outcome="y",
)


def study(model: object, rows: int) -> object:
    return cd.run_study(model, rows, 1000, estimators=["regression"], workers=1, progress=False).summary


if __name__ == "__main__":
    incomplete = ROOT / "simulations" / "missing_data.yaml"
    jobs = {
        "Two arms, 200 rows, 1,000 replications": lambda: study(TWO_ARMS, 200),
        "30 clusters, 600 rows, 1,000 replications": lambda: study(CLUSTERS, 600),
        "Missing values, 200 rows, 1,000 replications": lambda: study(incomplete, 200),
        "A million rows in clusters": lambda: CLUSTERS.sample(1_000_000, seed=1),
    }
    for name, job in jobs.items():
        note(name, f"{cpu_seconds(job, 3):.3f} CPU s")
