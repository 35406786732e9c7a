"""What a study asks of the process that it runs in."""

import ctypes
import os
import platform
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from causal_dag.simulation.world import LARGEST_REUSED_BYTES

_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_LOCK = threading.Lock()
_LIMIT = ExitStack()
_holders = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """A threaded BLAS adds up in an order that depends on its thread count, and would fight our own threads.

    The limit is the whole process's, so the last thread to leave lifts it.
    """
    global _holders
    with _LOCK:
        if not _holders:
            _LIMIT.enter_context(_blas().limit(limits=1))
        _holders += 1
    try:
        yield
    finally:
        with _LOCK:
            _holders -= 1
            if not _holders:
                _LIMIT.close()


@cache
def reuse_memory_on_worker() -> None:
    """Dask tells glibc to give back every freed array at once, and the page faults triple a task's time."""
    if "MALLOC_TRIM_THRESHOLD_" in os.environ and platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, LARGEST_REUSED_BYTES)
        mallopt(_M_TRIM_THRESHOLD, 2 * LARGEST_REUSED_BYTES)


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
