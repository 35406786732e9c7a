"""A limit on the threads of the linear algebra library, for as long as a study or a fit runs."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

_LOCK = threading.Lock()
_LIMIT = ExitStack()
_holders = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """A threaded BLAS adds up in an order that depends on its thread count, and would fight our own threads.

    The limit is the whole process's, so the last thread to leave restores what the first one found.
    """
    global _holders
    with _LOCK:
        if not _holders:
            _LIMIT.enter_context(_thread_pools().limit(limits=1))
        _holders += 1
    try:
        yield
    finally:
        with _LOCK:
            _holders -= 1
            if not _holders:
                _LIMIT.close()


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  It has a BLAS of its own, and only loaded ones are found.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
