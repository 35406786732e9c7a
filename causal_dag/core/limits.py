"""The sizes past which a job is refused at once."""

from causal_dag.errors import LimitError

MAX_FILE_BYTES = 20_000_000
MAX_NODES = 200_000
MAX_LAG = 1_000
MAX_DEPTH = 100


def require_memory(needed_bytes: float, job: str, repair: str) -> None:
    """Refuse a job whose estimated memory exceeds the machine's."""
    if needed_bytes < 2**28:  # Any machine has this much, so small jobs skip the import.
        return
    import psutil

    total = psutil.virtual_memory().total
    if needed_bytes > total:
        raise LimitError(
            f"{job} would need about {needed_bytes / 1e9:,.1f} GB of memory, "
            f"and this machine has {total / 1e9:,.1f} GB.",
            repair,
        )
