"""The sizes past which a job is refused at once."""

from causal_dag.errors import LimitError

MAX_FILE_BYTES = 20_000_000
MAX_NODES = 200_000
MAX_LAG = 1_000
MAX_DEPTH = 100


def require_memory(needed_bytes: float, job: str, repair: str) -> None:
    """Refuse a job whose estimated memory exceeds what the machine, a container or ulimit leaves."""
    if needed_bytes < 2**27:  # Small jobs are many, and the look takes a millisecond.
        return
    from causal_dag.core.memory import allowance

    free, cap, setter = allowance()
    if needed_bytes > free:
        raise LimitError(
            f"{job} would need about {needed_bytes / 1e9:,.1f} GB of memory, "
            f"and {free / 1e9:,.1f} GB is left of the {cap / 1e9:,.1f} GB that {setter} allows.",
            repair,
        )
