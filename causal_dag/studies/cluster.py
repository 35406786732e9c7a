"""Run a study's tasks on a dask.distributed cluster."""

import asyncio
import pickle
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import cache
from importlib.metadata import version
from queue import Empty, SimpleQueue
from typing import Any

from causal_dag.core.spelling import flag
from causal_dag.errors import CausalDagError, OptionError, import_extra
from causal_dag.numerics.blas import one_blas_thread
from causal_dag.simulation.buffers import Buffers
from causal_dag.simulation.streams import Array
from causal_dag.studies.tasks import Task

# These waits are judgements, and docs/guides/studies.md states them.
_SECONDS_TO_CONNECT = 5.0
# An adaptive cluster starts workers only once it has tasks.
_SECONDS_WITHOUT_WORKERS = 60.0
_SECONDS_BETWEEN_COUNTS = 1.0
_PARCELS_A_THREAD = 3  # One that runs, and enough in hand that the thread never waits for the network.
# A parcel's tasks share their buffers. A judgement: more would save little, and lose more to an interruption.
_MOST_TASKS_A_PARCEL = 8
_SAME_INSTALL = "Install the same causal-dag, and the modules that your functions use, on every worker."
_USERS_CODE = threading.Lock()


def cluster_results(tasks: Iterator[Task], scheduler: Any) -> Generator[tuple[Task, Array]]:
    """Results as they come. Only a few parcels a thread are out, and Dask repeats a lost worker's."""
    distributed = import_extra("distributed")
    waiting = deque(tasks)
    pending: dict[Any, list[Task]] = {}
    finished: SimpleQueue[Any] = SimpleQueue()
    with _connected(scheduler, distributed) as client:
        address = client.scheduler.address
        counted = 0.0
        staffed = time.monotonic()
        try:
            while True:
                now = time.monotonic()
                if now > counted + _SECONDS_BETWEEN_COUNTS:
                    threads = sum(client.nthreads().values())
                    counted = now
                    if threads:
                        staffed = now
                if now > staffed + _SECONDS_WITHOUT_WORKERS:
                    raise OptionError(
                        f"The scheduler at {address} has no workers.", f"Start one: dask worker {address}"
                    )
                parcels = _PARCELS_A_THREAD * max(threads, 1)
                while waiting and len(pending) < parcels:
                    batch = _next_batch(waiting, parcels)
                    future = client.submit(pickle.loads, pickle.dumps(_Parcel(batch)), pure=False)
                    pending[future] = batch
                    future.add_done_callback(finished.put)
                if not pending:
                    return
                try:
                    future = finished.get(timeout=_SECONDS_BETWEEN_COUNTS)
                except Empty:
                    continue
                yield from zip(pending.pop(future), _result(future, distributed), strict=True)
        except (OSError, CancelledError, distributed.client.ClosedClientError) as error:
            raise OptionError(
                f"Lost the scheduler at {address}.", f"Run the study again; with {flag('out')}, it resumes."
            ) from error
        finally:
            for future in pending:
                future.release()


def _next_batch(waiting: deque[Task], parcels: int) -> list[Task]:
    """Batches shrink towards the end, so that no thread idles. Users' functions share no buffers."""
    most = 1 if waiting[0].cell.functions else _MOST_TASKS_A_PARCEL
    size = min(max(len(waiting) // parcels, 1), most)
    return [waiting.popleft() for _ in range(size)]


@contextmanager
def _connected(scheduler: Any, distributed: Any) -> Iterator[Any]:
    """A client of the caller's own stays open."""
    if isinstance(scheduler, distributed.Client):
        if scheduler.status != "running" or scheduler.asynchronous:
            raise OptionError("This Dask client is closed, or asynchronous.", "Give its scheduler's address.")
        yield scheduler
        return
    address = getattr(scheduler, "scheduler_address", scheduler)
    example = "Give the address that 'dask scheduler' prints, such as tcp://HOST:8786."
    if not isinstance(address, str) or not address.rpartition(":")[2].isdecimal() or ":" not in address:
        raise OptionError(f"Cannot read '{address}' as a scheduler's address.", example)
    try:
        with ThreadPoolExecutor(1) as pool:  # In a notebook, this thread already runs an event loop.
            pool.submit(asyncio.run, _greet(address, distributed)).result()
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except Exception as error:
        cause = "" if isinstance(error, OSError) else f" ({type(error).__name__}: {error})"
        raise OptionError(f"No Dask scheduler answers at '{address}'{cause}.", example) from error
    with client:
        yield client


async def _greet(address: str, distributed: Any) -> None:
    """A Client's own timeout leaves out the handshake, so it would wait for ever on a silent port."""
    secured = distributed.Security().get_connection_args("client")
    greeting = distributed.comm.connect(address, timeout=_SECONDS_TO_CONNECT, **secured)
    await (await asyncio.wait_for(greeting, _SECONDS_TO_CONNECT)).close()


def _result(future: Any, distributed: Any) -> list[Array]:
    try:
        figures: list[Array] = future.result()
    except distributed.KilledWorker as error:
        raise OptionError(
            "Several workers died on one task of this study.", "Give them more memory, or read their logs."
        ) from error
    except Exception as error:
        if isinstance(error, CausalDagError) or future.status != "error":
            raise
        raise OptionError(
            f"A worker cannot run this study ({type(error).__name__}: {error}).", _SAME_INSTALL
        ) from error
    return figures


class _Parcel:
    """Unpickling this runs the tasks.

    So the scheduler sees only bytes and needs none of our modules, and a worker that lacks one says which.
    """

    def __init__(self, tasks: list[Task]) -> None:
        try:
            self._packed: bytes = import_extra("cloudpickle").dumps(tasks)
        except Exception as error:
            raise OptionError(
                f"A Python function of this study cannot be sent to the workers ({error}).",
                "Open its files, locks and connections inside the function.",
            ) from error

    def __reduce__(self) -> tuple[Callable[..., list[Array]], tuple[bytes, str]]:
        return _run_on_worker, (self._packed, _release())


def _run_on_worker(packed: bytes, release: str) -> list[Array]:
    if release != _release():
        raise OptionError(f"A worker has causal-dag {_release()}, and this is {release}.", _SAME_INSTALL)
    tasks: list[Task] = pickle.loads(packed)
    buffers = Buffers()
    with _USERS_CODE if tasks[0].cell.functions else nullcontext(), one_blas_thread():
        return [task.run(buffers) for task in tasks]


@cache
def _release() -> str:
    return version("causal-dag")
