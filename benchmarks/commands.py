"""Time and peak memory of every command and its Python function, on a usual input and on ten times that.

A command's figures are those of its whole process, beside `python -c "import pandas"`. A function's are those
of a second call, so they leave out imports, and its memory is what the call adds to the process. Name
commands as arguments to measure only those. On a busy machine, --cpu gives processor time.
"""

import json
import os
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from harness import PROGRAM, ROOT, in_child, run_process

MODELS = ROOT / "simulations"
SEARCH, COUPON = MODELS / "paid_search.yaml", MODELS / "coupon_uplift.yaml"
NATIONAL = ROOT / "docs" / "examples" / "national_model.yaml"
MEDIA = ROOT / "docs" / "examples" / "media_model.yaml"
SCALES = (1, 10)
ON_CPU = "--cpu" in sys.argv


@dataclass(frozen=True)
class Job:
    """A command, its function's arguments, and its flags as keywords."""

    size: str
    arguments: tuple
    keywords: dict

    def words(self) -> list[str]:
        flags = (("-n" if key == "n" else f"--{key}", value) for key, value in self.keywords.items())
        return [str(word) for word in (*self.arguments, *(part for flag in flags for part in flag))]


def job(size: str, *arguments: object, **keywords: object) -> Job:
    return Job(size, arguments, keywords)


def jobs(scale: int) -> dict[str, Job]:
    """In the order of `causal-dag --help`. The files are those that `write_inputs` leaves in the folder."""
    graph, weeks = f"{2 * channels(scale) + 2} nodes", f"{156 * scale:,} weeks"
    controls = ",".join(f"queries_{k}" for k in range(channels(scale)))
    return {
        "identify": job(graph, "graph.yaml"),
        "check": job(graph, "graph.yaml", adjust=controls),
        "implications": job(graph, "graph.yaml"),
        "draw": job(graph, "graph.yaml", output="graph.svg"),
        "estimate": job(weeks, NATIONAL, "national.csv", treatment="tv"),
        "fit": job(weeks, MEDIA.with_stem("media_graph"), "media.csv"),
        "plan": job(weeks, "media.fit"),
        "diagnose": job(weeks, NATIONAL, "national.csv", treatment="tv"),
        "rehearse": job(weeks, SEARCH, "search.csv", replications=200),
        "lift": job(
            f"{30 * scale} regions",
            "geos.csv", unit="geo", time="week", outcome="sales", treated="campaign",
        ),
        "uplift": job(f"{5_000 * scale:,} rows", COUPON, "customers.csv"),
        "exposure": job(
            f"{1_000 * scale:,} people",
            "city/people.csv", "city/passes.csv", "city/visits.csv", start="2024-02-12", store="store",
        ),
        "clicks": job(f"{50_000 * scale:,} rows", "log.csv", label="click", features="publisher,device"),
        "discover": job(weeks, "search.csv", bootstrap=20),
        "simulate": job(weeks, NATIONAL, n=156 * scale, seed=1),
        "city": job(f"{1_000 * scale:,} people", "new", people=1_000 * scale, seed=1),
        "study": job(f"{200 * scale:,} samples", SEARCH, replications=200 * scale),
        "export": job(weeks, NATIONAL, "national.csv", to="robyn", output="robyn"),
        "convert": job(graph, "graph.yaml", to="dot"),
        **({"examples": job("no input"), "schema": job("no input")} if scale == 1 else {}),
    }  # fmt: skip


def channels(scale: int) -> int:
    return 5 * scale


def write_inputs(scale: int) -> None:
    import causal_dag as cd

    edges = [f"demand -> queries_{k} -> spend_{k} -> sales" for k in range(channels(scale))]
    stated = {"treatment": "spend_0", "outcome": "sales", "latent": ["demand"]}
    Path("graph.yaml").write_text(json.dumps(stated | {"edges": [*edges, "demand -> sales"]}))
    tables = {
        "national": (NATIONAL, 156 * scale, None),
        "media": (MEDIA, 156 * scale, None),
        "search": (SEARCH, 156 * scale, None),
        "customers": (COUPON, 5_000 * scale, None),
        "geos": (MODELS / "geo_campaign.yaml", 112, {"units": 30 * scale}),
        "log": (MODELS / "ad_log.yaml", 50_000 * scale, None),
    }
    for name, (model, n, parameters) in tables.items():
        cd.simulate(model, n, 1, parameters=parameters).to_csv(f"{name}.csv", index=False)
    cd.fit(*jobs(scale)["fit"].arguments).save("media.fit")
    cd.city("city", people=1_000 * scale, seed=1)


def process_cost(*words: str) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    process = run_process(*words, statuses=(0, 1))
    return process.cpu_seconds if ON_CPU else process.seconds, process.megabytes


def function_costs(name: str, folders: dict[int, Path]) -> list[tuple[float, float]]:
    """Seconds and added megabytes at each scale. The first call pays for imports, and is not counted."""
    import psutil

    import causal_dag as cd

    function, process = getattr(cd, name), psutil.Process()
    clock = time.process_time if ON_CPU else time.perf_counter

    def cost(scale: int, attempt: int) -> tuple[float, float]:
        os.chdir(folders[scale])
        task, sizes, done = jobs(scale)[name], [process.memory_info().rss], threading.Event()
        arguments = [f"new_{attempt}"] if name == "city" else task.arguments  # It never writes over a city.

        def watch() -> None:
            while not done.wait(0.01):
                sizes.append(process.memory_info().rss)

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        start = clock()
        str(function(*arguments, **task.keywords))  # Some results do their work when they are shown.
        taken = clock() - start
        done.set()
        watcher.join()
        return taken, (max(*sizes, process.memory_info().rss) - sizes[0]) / 1e6

    cost(1, 0)
    return [cost(scale, 1) for scale in SCALES if name in jobs(scale)]


def pair(figures: list[float], unit: str, digits: int) -> str:
    """The usual figure, the large one, and their ratio."""
    usual, *large = figures
    rest = f"{large[0]:8.{digits}f} {large[0] / usual:5.1f}x" if large else ""
    return f"{usual:7.{digits}f} {rest:15} {unit}"


def main(names: list[str], folders: dict[int, Path]) -> None:
    for scale, folder in folders.items():
        folder.mkdir()
        os.chdir(folder)
        in_child(write_inputs, scale)
    floor, floor_memory = min(process_cost(sys.executable, "-c", "import pandas") for _ in range(3))
    print(
        f"import pandas: {floor:.2f} s, {floor_memory:.0f} MB. Columns: usual, ten times that, their ratio."
    )
    for name in names:
        costs = []
        for scale in (scale for scale in SCALES if name in jobs(scale)):
            os.chdir(folders[scale])
            costs.append(process_cost(PROGRAM, name, *jobs(scale)[name].words()))
        times, peaks = map(list, zip(*costs, strict=True))
        calls, added = map(list, zip(*in_child(function_costs, name, folders), strict=True))
        against = (
            f"{times[0] / floor:.1f}x the time of import pandas, {peaks[0] / floor_memory:.1f}x its memory"
        )
        print(f"{name} ({jobs(1)[name].size}): {against}")
        print(f"  command  {pair(times, 's', 3)}  {pair(peaks, 'MB', 0)}")
        print(
            f"  function {pair(calls, 's', 3)}  {' '.join(f'{size:+7.0f} ' for size in added):23} MB",
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        named = [word for word in sys.argv[1:] if word != "--cpu"]
        main(named or list(jobs(1)), {scale: Path(scratch, str(scale)) for scale in SCALES})
