"""What fit_speed.py or plan_speed.py asks of a peer's script, and how the script answers.

The script's one argument is a folder that holds job.json. There it leaves roas.npy, of shape (draws, chains,
channels), and a file in marks/ for each stage that it reaches, which outlast a run that is stopped. A
script that plans leaves only seconds.json.
"""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Job:
    folder: str
    table: str
    time: str
    unit: str | None
    outcome: str
    channels: list[str]
    controls: list[str]
    chains: int
    warm_up: int | None  # None leaves it to the script.
    draws: int  # Kept in each chain.

    @classmethod
    def read(cls) -> "Job":
        return cls(**json.loads(Path(sys.argv[1], "job.json").read_text()))

    @property
    def roas_file(self) -> Path:
        return Path(self.folder, "roas.npy")

    @property
    def seconds_file(self) -> Path:
        return Path(self.folder, "seconds.json")

    def time_twice(self, work: Callable[[], object]) -> None:
        """Record the CPU seconds of a first call, which may compile, and of a second."""
        seconds = []
        for _ in range(2):
            start = time.process_time()
            work()
            seconds.append(time.process_time() - start)
        self.seconds_file.write_text(json.dumps(seconds))

    def mark(self, stage: str) -> None:
        """Record the first time that a stage is reached: "sampling", "warm" or "sampled"."""
        path = Path(self.folder, "marks", stage)
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            path.write_text(repr(time.time()))

    def marks(self) -> dict[str, float]:
        return {path.name: float(path.read_text()) for path in Path(self.folder).glob("marks/*")}
