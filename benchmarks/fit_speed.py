"""The time and memory of `fit`, beside PyMC-Marketing with nutpie and Meridian, and as tables grow.

    peers      The whole command against each peer's, and the fit against PyMC's sampling alone
    geos       Our time and memory as geos grow
    channels   The same as channels grow
    estimate   `estimate` with one channel's curve, against `smf.ols`
    study      A study of a four-channel model, against ten PyMC-Marketing commands

Times are for an effective sample size (ESS) of 400 for each channel's average ROAS. One estimator of bulk ESS
serves every tool. Where the least ESS of a run is more or less than 400, its sampling time after the warm-up
is scaled to match, and the rest of its time stays as measured.

A peer runs two chains, since each one more would need its own warm-up. PyMC-Marketing first does a short run
that is not timed, which fills its cache of compiled code. A peer that is stopped at the limit gives a lower
bound, marked `>`, for which each of its draws counts as an independent one.

`make .venv-pymc/ready .venv-meridian/ready` installs the peers, whose scripts are in peers/.
"""

# A process inherits its parent's peak memory, so all that is heavy is imported and run in children.
import argparse
import json
import math
import time
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import cycle, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from harness import PEERS, PROGRAM, ROOT, SHARED, compare, in_child, note, run_process, seconds
from peers.job import Job

ESS = 400
FEWEST_TO_SCALE = 100  # A smaller ESS is itself poorly known, and the chains may not have settled.
WORLDS = SHARED / "mmm_worlds"
TABLES = {"national": "clean", "medium_business": "medium_business", "large_business": "large_business"}
FOUR_CHANNELS = PEERS / "four_channels.yaml"
PEER_CHAINS = 2
WEEKS = 156


@dataclass(frozen=True)
class Peer:
    name: str
    environment: str
    script: str
    target: float  # For the whole command.
    caches_code: bool


PYMC = Peer("PyMC-Marketing", ".venv-pymc", "pymc_marketing_fit.py", 10, caches_code=True)
MERIDIAN = Peer("Meridian", ".venv-meridian", "meridian_fit.py", 25, caches_code=False)
RIVALS = {"pymc": PYMC, "meridian": MERIDIAN}


@dataclass(frozen=True)
class Run:
    """Seconds as they were measured. ``fit`` is our function's, or a peer's sampling with its warm-up."""

    command: float
    fit: float
    after_warm_up: float
    ess: float  # The least over channels. For a run that was stopped, the draws that it was asked for.
    megabytes: float
    finished: bool = True

    def at_target(self, measured: float) -> float:
        factor = ESS / self.ess
        return measured + self.after_warm_up * ((factor if self.finished else min(factor, 1)) - 1)

    def __str__(self) -> str:
        spent = f"{self.command:.1f} s and {self.megabytes:,.0f} MB"
        if not self.finished:
            stage = (
                f"{self.after_warm_up:.1f} s after its warm-up" if self.after_warm_up else "not yet warmed up"
            )
            return f"stopped at {spent}, {stage}"
        scaling = f"the {self.after_warm_up:.1f} s after warm-up are scaled by {ESS / self.ess:.2f}"
        if self.ess < FEWEST_TO_SCALE:
            scaling += " (ROUGH: run it with more draws)"
        return f"{spent}; fit {self.fit:.1f} s; least ESS {self.ess:.0f}, so {scaling}"


def write_shared_table(world: str, folder: Path) -> tuple[Path, Path]:
    """The graph's file, and that of the world's first table."""
    import pandas as pd

    tables = pd.read_csv(WORLDS / f"{world}.csv.gz")
    first = tables[tables["draw"] == tables["draw"].min()]
    first.drop(columns="draw").to_csv(folder / "table.csv", index=False)
    return WORLDS / f"{world}.yaml", folder / "table.csv"


def write_grown_table(geos: int, channels: int, folder: Path) -> tuple[Path, Path]:
    """A world of mmm_worlds.py, whose kinds of channel repeat with spend of their own."""
    import numpy as np
    from mmm_worlds import WORLDS, Market, graph_of

    world = WORLDS["packaged_goods"]
    kinds = zip(range(channels), cycle(world.channels))
    repeated = tuple(replace(kind, name=f"{kind.name}_{k}") for k, kind in kinds)
    world = replace(world, media_share=0.25, channels=repeated, geos=geos, periods=WEEKS)
    Market(world, np.random.default_rng(1)).table().to_csv(folder / "table.csv", index=False)
    (folder / "graph.yaml").write_text(json.dumps(graph_of(world).to_dict()))
    return folder / "graph.yaml", folder / "table.csv"


def write_simulated_table(folder: Path) -> Path:
    import pandas as pd

    import causal_dag as cd

    table = cd.simulate(FOUR_CHANNELS, WEEKS, 1).drop(columns="season", errors="ignore")
    table["week"] = pd.date_range("2022-01-03", periods=WEEKS, freq="7D")
    table.to_csv(folder / "table.csv", index=False)
    return folder / "table.csv"


def our_draws() -> int:
    from causal_dag.fitting.sampler import EFFECTIVE_SHARE

    return round(ESS / EFFECTIVE_SHARE)


def time_our_fit(graph: Path, table: Path, draws: int) -> tuple[float, float, float]:
    """The seconds of `fit` without imports, those of its sampling after the warm-up, and the least ESS."""
    import causal_dag as cd
    from causal_dag.fitting import posterior, sampler

    sampling = []

    def timed(*arguments, **keywords):
        start = time.perf_counter()
        drawn = sampler.sample(*arguments, **keywords)
        sampling.append(time.perf_counter() - start)
        return drawn

    cd.fit(FOUR_CHANNELS, cd.simulate(FOUR_CHANNELS, 26, 1), draws=100)
    with patch.object(posterior, "sample", timed):
        start = time.perf_counter()
        fitted = cd.fit(graph, table, draws=draws)
        taken = time.perf_counter() - start
    least = min(each.effective_draws for each in fitted.roas.values())
    return taken, sum(sampling) * (1 - sampler._WARM_UP_SHARE), least


def run_ours(graph: Path, table: Path, args: argparse.Namespace) -> Run:
    """The command and the function have the same seed, and so the same draws."""
    draws = args.draws or in_child(our_draws)
    process = run_process(PROGRAM, "fit", graph, table, "--draws", draws)
    return Run(process.seconds, *in_child(time_our_fit, graph, table, draws), process.megabytes)


def peer_job(graph_file: Path, table: Path, folder: str, args: argparse.Namespace) -> Job:
    """Every other column of the table is a control."""
    import pandas as pd

    import causal_dag as cd

    graph = cd.load_graph(graph_file).to_dict()
    named = {key: graph.get(key) for key in ("time", "unit", "outcome")}
    channels = list(graph["channels"])
    controls = [name for name in pd.read_csv(table, nrows=0) if name not in {*channels, *named.values()}]
    settings = {"chains": PEER_CHAINS, "warm_up": args.peer_warm_up, "draws": args.peer_draws}
    return Job(folder, str(table), channels=channels, controls=controls, **named, **settings)


def least_ess(roas_file: Path) -> float:
    import numpy as np

    from causal_dag.fitting.convergence import r_hat_and_ess

    return min(r_hat_and_ess(draws)[1] for draws in np.moveaxis(np.load(roas_file), -1, 0))


def run_job(peer: Peer, job: Job, args: argparse.Namespace) -> Run:
    Path(job.folder, "job.json").write_text(json.dumps(asdict(job)))
    python = args.environments / peer.environment / "bin" / "python"
    start = time.time()
    process = run_process(python, PEERS / peer.script, job.folder, limit=args.limit)
    marks = dict.fromkeys(("sampling", "warm", "sampled"), start + process.seconds) | job.marks()
    return Run(
        command=process.seconds,
        fit=marks["sampled"] - marks["sampling"],
        after_warm_up=marks["sampled"] - marks["warm"],
        ess=in_child(least_ess, job.roas_file) if process.finished else job.chains * job.draws,
        megabytes=process.megabytes,
        finished=process.finished,
    )


def run_peer(peer: Peer, graph: Path, table: Path, label: str, args: argparse.Namespace) -> Run | None:
    """None if the peer fails, as it may for want of memory. That stops no other measurement."""
    with TemporaryDirectory() as folder, TemporaryDirectory() as other:
        job = in_child(peer_job, graph, table, folder, args)
        try:
            if peer.caches_code:
                run_job(peer, replace(job, folder=other, warm_up=5, draws=10), args)
            run = run_job(peer, job, args)
        except RuntimeError as error:
            note(f"{label}, {peer.name}", f"FAILED: {error}")
            return None
    note(f"{label}, {peer.name}", str(run))
    return run


def peers(folder: Path, args: argparse.Namespace) -> None:
    for name in args.tables:
        graph, table = in_child(write_shared_table, TABLES[name], folder)
        ours = run_ours(graph, table, args)
        note(f"{name}, ours", str(ours))
        for peer in (RIVALS[each] for each in args.peers):
            theirs = run_peer(peer, graph, table, name, args)
            if theirs is None:
                continue
            times = (run.at_target(run.command) for run in (ours, theirs))
            compare(f"{name}, command at ESS {ESS}", peer.name, *times, peer.target, theirs.finished)
            if peer is PYMC:
                times = (run.at_target(run.fit) for run in (ours, theirs))
                compare(f"{name}, fit at ESS {ESS}", "nutpie's sampling", *times, 5, theirs.finished)
            ratio = f"{'' if theirs.finished else '>'}{theirs.megabytes / ours.megabytes:.1f}x"
            note(f"{name}, peak memory", f"{peer.name} takes {ratio} ours")


def growth(kind: str, target: str, folder: Path, args: argparse.Namespace) -> None:
    """A cost that grows as size**exponent has an exponent of 1 if it is linear, and of 2 if quadratic."""
    runs = {}
    for size in sorted(set(getattr(args, kind))):
        shape = {"geos": 1, "channels": 4} | {kind: size}
        runs[size] = run_ours(*in_child(write_grown_table, shape["geos"], shape["channels"], folder), args)
        note(f"{shape['geos']} x {WEEKS} geo-weeks, {shape['channels']} channels", str(runs[size]))
    for (small, first), (large, second) in pairwise(runs.items()):
        of_time = math.log(second.at_target(second.fit) / first.at_target(first.fit), large / small)
        of_memory = math.log(second.megabytes / first.megabytes, large / small)
        figures = f"fit at ESS {ESS} {of_time:.2f}, peak memory {of_memory:.2f}  target {target}"
        note(f"exponents from {small} to {large} {kind}", figures)


def time_estimate() -> tuple[float, float]:
    import statsmodels.formula.api as smf

    import causal_dag as cd

    equations = {
        "demand": "normal(0, 1)",
        "tv": "max(0, 10 + 3 * demand + 9 * ar1(0.6))",
        "sales": "200 + 4 * demand + 60 * hill(adstock(tv, 0.5, 8), 20, 2) + 3 * ar1(0.5)",
    }
    table = cd.Model(equations, treatment="tv", outcome="sales", time="week").sample(WEEKS, seed=1)
    nodes = {"tv": {"adstock": {"max_lag": 8}, "saturation": "hill"}}
    graph = cd.Graph(
        ["demand -> tv, sales", "tv -> sales"], nodes=nodes, treatment="tv", outcome="sales", time="week"
    )

    def ours() -> object:
        return cd.estimate(graph, table).roas["tv"].average.interval

    ours()  # Its imports are not counted.
    return seconds(ours, 3), seconds(lambda: smf.ols("sales ~ tv + demand", table).fit())


def estimate(folder: Path, args: argparse.Namespace) -> None:
    ours, one_fit = in_child(time_estimate)
    compare(
        f"estimate with a curve ({ours / one_fit:.0f} smf.ols fits)", "40 smf.ols fits", ours, 40 * one_fit, 1
    )


def study(folder: Path, args: argparse.Namespace) -> None:
    label = f"study of four channels, {args.replications} replications"
    ours = run_process(PROGRAM, "study", FOUR_CHANNELS, "--replications", args.replications)
    note(label, f"{ours.seconds:.1f} s and {ours.megabytes:,.0f} MB")
    if "pymc" in args.peers:
        theirs = run_peer(PYMC, FOUR_CHANNELS, in_child(write_simulated_table, folder), "one sample", args)
        if theirs is not None:
            ten = 10 * theirs.at_target(theirs.command)
            compare(label, "10 x PyMC-Marketing", ours.seconds, ten, 1, theirs.finished)


SECTIONS = {
    "peers": peers,
    "geos": partial(growth, "geos", "about 1 or less"),
    "channels": partial(growth, "channels", "at most 2"),
    "estimate": estimate,
    "study": study,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    option = parser.add_argument
    option("--sections", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    option("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    option("--peers", nargs="*", choices=RIVALS, default=list(RIVALS), help="with no name, ours runs alone")
    option(
        "--limit", type=float, default=1200, help="seconds before a peer is stopped (default: %(default)s)"
    )
    option("--geos", nargs="+", type=int, default=[5, 10, 20, 40, 80], help="(default: %(default)s)")
    option("--channels", nargs="+", type=int, default=[4, 8, 16, 32], help="(default: %(default)s)")
    option("--replications", type=int, default=200, help="of the study (default: %(default)s)")
    option("--draws", type=int, help=f"ours (default: those that give an ESS of {ESS})")
    option("--peer-draws", type=int, default=500, help="kept in each chain (default: %(default)s)")
    option("--peer-warm-up", type=int, help="of each chain (default: as the peer's script says)")
    option("--environments", type=Path, default=ROOT, help="the folder with .venv-pymc and .venv-meridian")
    args = parser.parse_args()
    needed = [
        name
        for name in args.peers
        if "peers" in args.sections or (name == "pymc" and "study" in args.sections)
    ]
    for environment in (RIVALS[name].environment for name in needed):
        if not (args.environments / environment / "bin" / "python").exists():
            parser.error(f"{args.environments} has no {environment}. Run `make {environment}/ready`.")
    for name in args.sections:
        with TemporaryDirectory() as folder:
            SECTIONS[name](Path(folder), args)


if __name__ == "__main__":
    main()
