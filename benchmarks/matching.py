"""Propensity and Mahalanobis matching on 10 covariates, beside MatchIt, Matching, psmpy and DoWhy.

Our time is the whole `estimate` call, with its errors and balance. MatchIt's is `matchit` alone, which only
finds the pairs; psmpy and DoWhy give no errors or balance either. All match for the effect among the treated.
"""

import multiprocessing
import resource
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from harness import compare, note, run_r, seconds, seconds_or_timeout

import causal_dag as cd
from causal_dag.numerics.neighbours.spaces import whitened

NAMES = [f"x{number}" for number in range(10)]
GRAPH = cd.Graph([f"{', '.join(NAMES)} -> t, y", "t -> y"], treatment="t", outcome="y")
PROPENSITY = "propensity_matching"
MAHALANOBIS = "mahalanobis_matching"
PEER_LIMIT = 10.0


def table(rows):
    rng = np.random.default_rng(1)
    columns = rng.normal(size=(10, rows))
    total = columns.sum(axis=0)
    t = 1.0 * (rng.logistic(size=rows) < 0.2 * total - 1.2)
    return pd.DataFrame(
        {**dict(zip(NAMES, columns, strict=True)), "t": t, "y": t + total + rng.normal(size=rows)}
    )


def ours(data, method, bias_correction=False, **options):
    """The peers make no bias correction. None asks for the default one, which searches for curves."""
    options["bias_correction"] = bias_correction
    return seconds(lambda: cd.estimate(GRAPH, data, method=method, estimand="att", **options), budget=3)


def r_seconds(data, library, call, limit=600):
    """The time of a call on the table `d` and the formula `f`, and whether it finished within the limit."""
    with tempfile.TemporaryDirectory() as folder:
        data.to_numpy().T.tofile(path := Path(folder) / "table")
        code = f"""
            library({library})
            d <- as.data.frame(matrix(readBin("{path}", "double", {data.size}), ncol = 12))
            names(d) <- c(paste0("x", 0:9), "t", "y")
            f <- t ~ {" + ".join(NAMES)}
            job <- parallel::mcparallel(system.time({call})[[3]])
            found <- parallel::mccollect(job, wait = FALSE, timeout = {limit})
            if (is.null(found)) tools::pskill(job$pid, tools::SIGKILL)
            cat("[", unlist(found), "]\\n")
        """
        found = run_r(code)
    return (found[0], True) if found else (limit, False)


def psmpy(data):
    from psmpy import PsmPy

    def job():
        model = PsmPy(data.reset_index(), treatment="t", indx="index", exclude=["y"])
        model.logistic_ps(balance=False)
        model.kdtree_matched(matcher="propensity_score", replacement=True)

    return job


def dowhy(data, method):
    from dowhy import CausalModel

    model = CausalModel(data.assign(t=data.t > 0), "t", "y", common_causes=NAMES)
    found = model.identify_effect(proceed_when_unidentifiable=True)
    return lambda: model.estimate_effect(found, f"backdoor.{method}", target_units="att")


def peak_megabytes(replacement):
    cd.estimate(GRAPH, table(10**6), method=PROPENSITY, estimand="att", replacement=replacement)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def main():
    warnings.simplefilter("ignore")
    for replacement in (True, False):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            peak = fresh.submit(peak_megabytes, replacement).result()
        verdict = "ok" if peak < 1000 else "MISS"
        note(f"Peak memory, 1,000,000 rows, replace={replacement}", f"{peak:.0f} MB, target 1,000 {verdict}")
    for rows in (10**5, 10**6):
        data = table(rows)
        for replacement in (True, False):
            job = f"Propensity, {rows:,} rows, replace={replacement}"
            own = ours(data, PROPENSITY, replacement=replacement)
            call = f"matchit(f, d, replace = {str(replacement).upper()})"
            compare(job, "MatchIt", own, r_seconds(data, "MatchIt", call)[0], 5)
    small = table(10**4)
    large = table(10**5)
    for data in (small, large):
        times = [ours(data, PROPENSITY, correction) for correction in (None, True)]
        note(f"Propensity, {len(data):,} rows, corrected", "{:.3f} s, or {:.3f} s if linear".format(*times))
    call = 'matchit(f, d, distance = "mahalanobis", replace = TRUE)'
    for data in (small, large):
        own = ours(data, MAHALANOBIS)
        theirs, finished = r_seconds(data, "MatchIt", call, limit=max(22 * own, PEER_LIMIT))
        compare(f"Mahalanobis, {len(data):,} rows", "MatchIt", own, theirs, 20, finished)
    calls = {
        PROPENSITY: "Match(d$y, d$t, fitted(glm(f, binomial, d)), Var.calc = 1)",
        MAHALANOBIS: "Match(d$y, d$t, d[1:10], Weight = 2, Var.calc = 1)",
    }
    # DoWhy did not pass a covariance on to its search, so it gets columns that are already whitened.
    white = small.assign(**dict(zip(NAMES, whitened(small[NAMES].to_numpy().T), strict=True)))
    peers = {
        PROPENSITY: {"psmpy": psmpy(small), "DoWhy": dowhy(small, "propensity_score_matching")},
        MAHALANOBIS: {"DoWhy": dowhy(white, "distance_matching")},
    }
    for method, call in calls.items():
        job = f"{method.split('_')[0].title()}, 10,000 rows"
        own = ours(small, method)
        theirs, finished = r_seconds(small, "Matching", call, limit=PEER_LIMIT)
        compare(job, "Matching", own, theirs, 2, finished)
        for peer, work in peers[method].items():
            theirs, finished = seconds_or_timeout(work, PEER_LIMIT)
            compare(job, peer, own, theirs, 2, finished)


if __name__ == "__main__":
    main()
