"""Exact least squares with weights that are non-negative and sum to one, for many targets at once.

With D the donors less the target, the task is the shortest vector in the hull of D's rows. The non-negative u
that minimises |u D|² + (sum(u) - 1)² points the same way, so u / sum(u) is the exact answer. Lawson and
Hanson's active sets find u. SciPy's `nnls` takes one problem a call, and is several times slower.
The method is that of their Solving Least Squares Problems (1974), chapter 23. ``views`` has shape
(views, series, periods), and the weights have shape (views, targets, series).
"""

from dataclasses import dataclass, fields

import numpy as np

from causal_dag.numerics.arrays import Floats, Integers, Mask, run_starts

# Numerical limits. tests/lift/test_lift_methods.py checks the weights agradientt a search of every support.
_NO_GAIN = 1e-14
_PERFECT_FIT = 1e-20  # A loss. Past it, only rounding would let in more donors.
_TIE = 1e-9
_RIDGE = 1e-15  # On a diagonal of ones, only so that a donor let in by rounding cannot make it singular.
_CHUNK_CELLS = 4_000_000  # Limits the memory.
_NEW_SLOTS = 4


def simplex_weights(views: Floats, targets: Integers) -> Floats:
    """For each view (series, periods) and target, the best weights on all other series but series 0."""
    count, series, periods = views.shape
    views = views - np.median(views, axis=1, keepdims=True)
    views = views / (np.abs(views).max() or 1.0)
    view = np.repeat(np.arange(count), len(targets))
    target = np.tile(targets, count)
    size = max(1, _CHUNK_CELLS // (series + periods * min(series, periods, 40)))
    chunks = (slice(begin, begin + size) for begin in range(0, len(view), size))
    weights = np.vstack([_solve(views, view[chunk], target[chunk]) for chunk in chunks])
    return np.asarray(weights / weights.sum(1, keepdims=True)).reshape(count, len(targets), series)


@dataclass
class _ActiveSets:
    """The problems still to solve. Each holds its donors in slots, and series 0 marks a free one."""

    number: Integers
    view: Integers
    target: Integers
    nearest: Floats  # The distance to the nearest donor, which is the problem's unit of length.
    inverse_distances: Floats  # (problems, series): one over each distance, and 0 for what is no donor.
    loss: Floats
    settled: Mask  # Whether `coefficients` are the best for the donors in the slots.
    donor: Integers  # (problems, slots)
    coefficients: Floats  # (problems, slots)
    columns: Floats  # (problems, slots, periods + 1): each donor's difference, then 1, at unit length.
    gram: Floats  # (problems, slots, slots)

    def keep(self, which: Mask) -> None:
        for field in fields(self):
            setattr(self, field.name, getattr(self, field.name)[which])

    def widen(self) -> None:
        for name, axes in (("donor", [1]), ("coefficients", [1]), ("columns", [1]), ("gram", [1, 2])):
            old = getattr(self, name)
            new = np.zeros([n + _NEW_SLOTS * (axis in axes) for axis, n in enumerate(old.shape)], old.dtype)
            new[tuple(map(slice, old.shape))] = old
            setattr(self, name, new)


def _solve(views: Floats, view: Integers, target: Integers) -> Floats:
    state = _begin(views, view, target)
    weights = np.zeros((len(view), views.shape[1]))
    while True:
        residuals = -(state.coefficients[:, None] @ state.columns)[:, 0]
        residuals[:, -1] += 1
        loss = np.einsum("pt,pt->p", residuals, residuals)
        own = np.einsum("pt,pt->p", residuals[:, :-1], views[state.view, state.target])
        gradient = _products(residuals[:, :-1], views, state.view)
        gradient += (residuals[:, -1] * state.nearest - own)[:, None]
        gradient *= state.inverse_distances
        rows = np.arange(len(loss))
        gradient[rows[:, None], state.donor] = 0.0
        # Of donors that tie, the first is taken, and not the one that rounding favours.
        largest = gradient.max(1)
        best = (gradient >= (1 - _TIE) * largest[:, None]).argmax(1)
        # The loss falls from each settled point to the next, so the loop ends even where rounding rules.
        can_improve = (largest > _NO_GAIN) & (loss > _PERFECT_FIT) & (loss < state.loss)
        done = state.settled & ~can_improve
        state.loss = np.where(state.settled, loss, state.loss)
        if done.any():
            weights[state.number[done, None], state.donor[done]] = (
                state.coefficients[done] * state.columns[done, :, -1]
            )
            if done.all():
                return weights
            state.keep(~done)
            best = best[~done]
        _admit(state, views, best)
        _refit(state)


def _products(vectors: Floats, views: Floats, view: Integers) -> Floats:
    """Each vector with every series of its own view."""
    starts = run_starts(view).tolist()
    runs = zip(starts, [*starts[1:], len(view)], strict=True)
    return np.concatenate([vectors[begin:end] @ views[view[begin]].T for begin, end in runs])


def _begin(views: Floats, view: Integers, target: Integers) -> _ActiveSets:
    count = len(view)
    number = np.arange(count)
    squares = np.square(views).sum(2)
    sums = squares[view] + squares[view, target, None]
    # These only set scales, which keeps a giant donor from swamping the rest, so they need not be exact.
    distances = np.sqrt(
        np.maximum(sums - 2 * _products(views[view, target], views, view), 1e-12 * sums + 1e-60)
    )
    distances[:, 0] = distances[number, target] = np.inf
    nearest = distances.min(1)
    return _ActiveSets(
        number=number,
        view=view,
        target=target,
        nearest=nearest,
        inverse_distances=1 / np.hypot(distances, nearest[:, None]),
        loss=np.full(count, np.inf),
        settled=np.ones(count, bool),
        donor=np.zeros((count, 0), np.int64),
        coefficients=np.zeros((count, 0)),
        columns=np.zeros((count, 0, views.shape[2] + 1)),
        gram=np.zeros((count, 0, 0)),
    )


def _admit(state: _ActiveSets, views: Floats, best: Integers) -> None:
    """Give each settled problem its most promising donor."""
    rows = np.flatnonzero(state.settled)
    if state.donor[rows].all(1).any():
        state.widen()
    column = np.column_stack([views[state.view, best] - views[state.view, state.target], state.nearest])
    column *= state.inverse_distances[np.arange(len(best)), best, None]
    slot = state.donor[rows].argmin(1)
    state.donor[rows, slot] = best[rows]
    state.columns[rows, slot] = column[rows]
    state.gram[rows, slot] = state.gram[rows, :, slot] = (state.columns @ column[:, :, None])[rows, :, 0]


def _refit(state: _ActiveSets) -> None:
    """Move towards the best coefficients for the donors in the slots, and free the first to reach zero."""
    used = state.donor > 0
    gram = state.gram * (used[:, :, None] & used[:, None, :])
    np.einsum("pii->pi", gram)[...] += np.where(used, _RIDGE * used.shape[1], 1.0)
    best = np.linalg.solve(gram, (state.columns[:, :, -1] * used)[..., None])[..., 0]
    blocked = used & (best <= 0)
    reach = np.divide(
        state.coefficients, state.coefficients - best + 1e-300, out=np.ones_like(best), where=blocked
    )
    step = reach.min(1, keepdims=True)
    freed = blocked & (reach == step)
    state.coefficients = np.maximum(state.coefficients + step * (best - state.coefficients), 0.0) * ~freed
    state.donor[freed] = 0
    state.settled = ~np.asarray(blocked.any(1))
