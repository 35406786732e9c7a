"""The hidden file in which an output is written before it takes its name, and those of killed runs."""

import os
import platform
import re
import time
import zlib
from contextlib import suppress
from pathlib import Path

_PREFIX = ".causal-dag-partial"
_NAME = re.compile(rf"{re.escape(_PREFIX)}-(?P<machine>[0-9a-f]{{8}})-(?P<process>\d{{1,9}})-[0-9a-f]{{8}}-")
# Of the output's name: enough for its ending, and short enough for any file system.
_LETTERS_KEPT = 40
# Another machine's processes cannot be seen from here. No run pauses this long within one file.
_SECONDS_TO_ABANDON = 24 * 3600


def partial_path(target: Path) -> Path:
    """A new name beside the target, with the same ending, that says which process writes it."""
    writer = f"{_machine()}-{os.getpid()}-{os.urandom(4).hex()}"
    return target.with_name(f"{_PREFIX}-{writer}-{target.name[-_LETTERS_KEPT:]}")


def remove_abandoned(folder: Path) -> None:
    """Delete the partial files whose writer is gone. One that cannot be deleted stops nothing."""
    for path in folder.glob(f"{_PREFIX}-*"):
        with suppress(OSError):
            if _is_abandoned(path):
                path.unlink()


def _is_abandoned(path: Path) -> bool:
    import psutil

    writer = _NAME.match(path.name)
    if writer is None:
        return False
    if writer["machine"] == _machine() and not psutil.pid_exists(int(writer["process"])):
        return True
    return time.time() - path.stat().st_mtime > _SECONDS_TO_ABANDON


def _machine() -> str:
    return f"{zlib.crc32(os.fsencode(platform.node())):08x}"
