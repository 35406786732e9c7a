"""One run at a time in a folder, or on a file, that a run reads and then writes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from causal_dag.core.output import PathLike, write_errors
from causal_dag.errors import FileError


@contextmanager
def locked(path: PathLike) -> Iterator[None]:
    """Hold a file, or else a folder, which is made if need be. A second run is refused at once.

    The operating system frees the lock when its process ends, so a killed run blocks nobody.
    """
    from filelock import FileLock, Timeout

    target = Path(path).expanduser().resolve()
    is_file = target.is_file()
    marker = target.with_name(f".{target.name}.lock") if is_file else target / ".causal-dag.lock"
    lock = FileLock(marker, blocking=False)
    with write_errors(path):
        try:
            lock.acquire()
        except Timeout:
            raise FileError(
                f"Another run is writing to this {'file' if is_file else 'folder'}.",
                "Wait for it to end, or choose another.",
                file=path,
            ) from None
    try:
        yield
    finally:
        # While it is held, since filelock makes a run that has just opened it try a new one.
        with suppress(OSError):
            marker.unlink()
        lock.release()
