"""Make the items of a stream in other threads, only a little ahead of their use."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from itertools import count
from typing import TypeVar

_Given = TypeVar("_Given")
_Item = TypeVar("_Item")


def in_parallel(
    make: Callable[[_Given], _Item], inputs: Iterable[_Given], threads: int
) -> Generator[_Item, None, None]:
    """As `map`. `Executor.map` would take in all the inputs at once."""
    pending: deque[Future[_Item]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for given in inputs:
            # The context makes an error spell an option as this thread would.
            pending.append(pool.submit(copy_context().run, make, given))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def ahead(work: Iterator[_Item]) -> Generator[_Item, None, None]:
    """The same items, each made while the one before is used."""
    with closing(in_parallel(lambda _: next(work, None), count(), 1)) as items:
        while (item := next(items)) is not None:
            yield item
