"""Several fits or predictions: side by side where that is safe and pays, and else one after another."""

import os
import threading
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from causal_dag.learning.learners import LINEAR_LEARNERS

Item = TypeVar("Item")
Answer = TypeVar("Answer")
# Judgements of where threads begin to pay. benchmarks/uplift.py times the first.
_FEWEST_ROWS_SIDE_BY_SIDE = 10_000
_FEWEST_ROWS_FOR_OPENMP = 200_000
_IS_WORKER = ContextVar("is_worker", default=False)
_ONE_POOL_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Runner:
    """Like `map`, for jobs that use these learners on so many rows. None stands for the default models."""

    learners: tuple[Any, ...]
    rows: int

    def __call__(self, job: Callable[[Item], Answer], items: Sequence[Item]) -> list[Answer]:
        heavy = [learner for learner in self.learners if learner not in LINEAR_LEARNERS]
        if not heavy or _IS_WORKER.get():
            return list(map(job, items))
        if len(items) > 1 and self.rows >= _FEWEST_ROWS_SIDE_BY_SIDE and all(map(_suits_threads, heavy)):
            return _side_by_side(job, items)
        # On short arrays, boosting's threads mostly wait for each other. The limit binds only this thread.
        with _thread_pools().limit(
            limits=1 if self.rows < _FEWEST_ROWS_FOR_OPENMP else None, user_api="openmp"
        ):
            return list(map(job, items))


def _suits_threads(learner: Any) -> bool:
    """Those that release the GIL and share no state. liblinear and libsvm share one random generator."""
    from sklearn import ensemble, linear_model

    forests = (
        ensemble.RandomForestClassifier,
        ensemble.RandomForestRegressor,
        ensemble.ExtraTreesClassifier,
        ensemble.ExtraTreesRegressor,
    )
    if type(learner) is linear_model.LogisticRegression:
        return bool(learner.solver == "lbfgs")
    return learner == "forest" or (type(learner) in forests and learner.n_jobs in (None, 1))


def _side_by_side(job: Callable[[Item], Answer], items: Sequence[Item]) -> list[Answer]:
    """scikit-learn swaps the warning filters as it works, and its threads put them back out of turn.

    So it gets a copy of them to spoil, and what it warns of is said again under the caller's own.
    """
    from sklearn.utils import parallel

    context = copy_context()  # So that an error still spells options as the caller does.
    context.run(_IS_WORKER.set, True)
    with (
        _ONE_POOL_AT_A_TIME,
        _thread_pools().limit(limits=1),  # Each job has a core, so threads of its own would only compete.
        warnings.catch_warnings(record=True, action="always") as caught,
    ):
        pool = ThreadPoolExecutor(os.cpu_count())
        try:
            answers = list(pool.map(lambda item: context.copy().run(job, item), items))
        finally:
            pool.shutdown(cancel_futures=True)
    said: dict[Any, Any] = {}
    for each in caught:
        if each.filename != parallel.__file__:  # That module complains only of the spoilt copy.
            warnings.warn_explicit(each.message, each.category, each.filename, each.lineno, registry=said)
    return answers


@cache
def _thread_pools() -> Any:
    import sklearn.ensemble  # noqa: F401  Its threads can be limited only once it is loaded.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
