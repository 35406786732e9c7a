"""Several fits or predictions: side by side where that is safe and pays, and else one after another."""

import os
import threading
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

from causal_dag.campaigns.uplift.learning import LINEAR_LEARNERS

Item = TypeVar("Item")
Answer = TypeVar("Answer")
_FEWEST_ROWS_SIDE_BY_SIDE = 10_000
_FEWEST_ROWS_FOR_OWN_THREADS = 200_000
_WORKER = "uplift"


def run_each(
    job: Callable[[Item], Answer], items: Sequence[Item], learners: Sequence[Any], rows: int
) -> list[Answer]:
    others = [learner for learner in learners if learner not in LINEAR_LEARNERS]
    if not others or threading.current_thread().name.startswith(_WORKER):
        return list(map(job, items))
    if len(items) > 1 and rows >= _FEWEST_ROWS_SIDE_BY_SIDE and all(map(_suits_threads, others)):
        return _side_by_side(job, items)
    # On short arrays, a fit's own threads mostly wait for each other.
    with _thread_pools().limit(limits=1 if rows < _FEWEST_ROWS_FOR_OWN_THREADS else None):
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
    """scikit-learn swaps the warning filters as it works, and threads put them back out of turn.

    So the threads get filters to spoil, and what they warn of is said again under the caller's own.
    """
    with _thread_pools().limit(limits=1), warnings.catch_warnings(record=True) as caught:
        warnings.resetwarnings()
        warnings.simplefilter("always")
        pool = ThreadPoolExecutor(os.cpu_count(), _WORKER)
        try:
            answers = list(pool.map(job, items))
        finally:
            pool.shutdown(cancel_futures=True)
    said: dict[Any, Any] = {}
    for each in caught:
        if "sklearn.utils.parallel" not in str(each.message):  # Its complaint about the spoilt filters.
            warnings.warn_explicit(each.message, each.category, each.filename, each.lineno, registry=said)
    return answers


@cache
def _thread_pools() -> Any:
    import sklearn.ensemble  # noqa: F401  Its threads can be limited only once it is loaded.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
