"""The CPU time of `plan`, beside the optimisers of PyMC-Marketing and Meridian.

Each splits the budget of a national table of 156 weeks, with each channel within 30%, on 1,000 draws. Ours
includes the gain's interval. No fit is timed. The peers' draws come from their priors, which spares their
sampling and gives their optimisers arrays of the same size.

A tool's time is that of the first call in a new process, which is what a user waits for, and of a second.
PyMC-Marketing first does a run that is not timed, which fills its cache of compiled code.

`make .venv-pymc/ready .venv-meridian/ready` installs the peers, whose scripts are in peers/.
"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from fit_speed import PEER_CHAINS, RIVALS, peer_job, write_grown_table
from harness import PEERS, ROOT, compare, in_child, note, run_process

DRAWS = 1000
TARGET = 10


def save_fit(graph: Path, table: Path, path: Path) -> None:
    import causal_dag as cd

    cd.fit(graph, table, draws=DRAWS).save(path)


def time_ours(path: Path, job) -> None:
    import causal_dag as cd

    fitted = cd.load_fit(path)
    job.time_twice(lambda: cd.plan(fitted).gain)


def race(channels: int, folder: Path, args: argparse.Namespace) -> None:
    graph, table = in_child(write_grown_table, 1, channels, folder)
    settings = argparse.Namespace(peer_warm_up=None, peer_draws=DRAWS // PEER_CHAINS)
    job = in_child(peer_job, graph, table, str(folder), settings)
    (folder / "job.json").write_text(json.dumps(asdict(job)))
    in_child(save_fit, graph, table, folder / "saved.fit")
    in_child(time_ours, folder / "saved.fit", job)
    ours = json.loads(job.seconds_file.read_text())
    note(f"{channels} channels, ours", "{:.2f} s, and then {:.2f} s".format(*ours))
    for peer in (RIVALS[name] for name in args.peers):
        python = args.environments / peer.environment / "bin" / "python"
        for _ in range(1 + peer.caches_code):
            run_process(python, PEERS / peer.script.replace("_fit", "_plan"), folder)
        theirs = json.loads(job.seconds_file.read_text())
        for call, *times in zip(("first", "second"), ours, theirs, strict=True):
            compare(f"{channels} channels, {call} call", peer.name, *times, TARGET)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    option = parser.add_argument
    option("--channels", nargs="+", type=int, default=[10, 30], help="(default: %(default)s)")
    option("--peers", nargs="*", choices=RIVALS, default=list(RIVALS), help="with no name, ours runs alone")
    option("--environments", type=Path, default=ROOT, help="the folder with .venv-pymc and .venv-meridian")
    args = parser.parse_args()
    for channels in args.channels:
        with TemporaryDirectory() as folder:
            race(channels, Path(folder), args)


if __name__ == "__main__":
    main()
