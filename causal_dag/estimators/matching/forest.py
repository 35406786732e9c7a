"""Matching on a random forest's leaf proximity. The forest predicts the treatment, or one arm's outcome."""

from collections.abc import Iterator

import numpy as np
from scipy.special import logit

from causal_dag.estimators.estimates import Estimates
from causal_dag.estimators.groups.nuisance import working_columns
from causal_dag.estimators.matching.curved_terms import with_curves
from causal_dag.estimators.matching.forest_proximity import TREES, Proximity
from causal_dag.estimators.matching.pipeline import Search, fit_matching
from causal_dag.estimators.matching.task import Task
from causal_dag.estimators.planning import Plan
from causal_dag.learning.weighted_glm import standardised
from causal_dag.numerics.arrays import Floats, Integers, Mask, reciprocal
from causal_dag.numerics.neighbours.cells import Cells, kinds_of
from causal_dag.tables.dataset import Dataset

_SMALLEST_LEAF = 3
# A tree learns from no more than the larger.
_TRAINING_ROWS = 5_000
_TRAINING_SHARE = 0.05
_PENALTIES = np.array([1e6, 1, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001, 1e-4])
_NUDGE = 0.01
_TIE_BREAK = 1e-5


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    return fit_matching(plan, dataset, explain, _search)


def _search(task: Task) -> Search:
    forest = _Forest(task)
    options = task.groups.plan.options
    words = f"leaf proximity in an honest forest of {TREES} trees (seed {options.seed}), fitted to "
    if options.fit_to == "treatment":
        return Search(forest.grow(task.treated.astype(float), task.overlap.kept[0]), words + "the treatment")
    # A forest of everyone's outcome would learn the effect too, and match it away.
    spaces = [forest.grow(task.groups.outcome[0], task.arms[pool]) for pool in task.pools]
    words += "the outcome of the untreated" if len(spaces) == 1 else "each group's outcome apart"
    return Search(spaces[0], words, spaces[-1], learns_from_outcome=True)


class _Forest:
    """Its arrays have an entry for each kind of row, in an order that depends on their values alone."""

    def __init__(self, task: Task) -> None:
        columns = working_columns(task.groups)[0]
        cluster = task.groups.cluster
        ranks = (np.unique(column, return_inverse=True)[1] for column in columns)  # The same in any unit.
        self._kinds = kinds_of(ranks, len(task.treated))
        cells = Cells.of(self._kinds.order, self._kinds.codes)
        self._kind = cells.on_rows(np.arange(len(cells), dtype=float), len(task.treated)).astype(np.int64)
        self._basis = standardised(columns[None][..., cells.leaders])[0]
        self._terms = with_curves(self._basis)
        self._index = np.zeros(len(cells))
        if not task.groups.wide:  # With them, rows of one kind differ in their propensity.
            self._index = standardised(logit(task.propensity)[None, None, cells.leaders])[0, 1].round(5)
        # A user's rows share their luck, so they are held out together.
        self._owner = np.arange(len(cells))
        if cluster is not None:
            self._owner = np.minimum.reduceat(cluster[cells.rows], cells.starts)
        self._seed = task.groups.plan.options.seed

    def grow(self, target: Floats, among: Mask) -> Proximity:
        from sklearn.tree import DecisionTreeRegressor

        counts, means = self._by_kind(target, among)
        rng = np.random.default_rng(self._seed)
        tree = DecisionTreeRegressor(
            min_samples_leaf=_SMALLEST_LEAF,
            random_state=np.random.RandomState(self._seed),
        )
        features = self._basis.T.astype(np.float32, order="C")  # The intercept's place is for the trend.
        leaves = np.empty((TREES, len(means)), np.int32)
        totals = np.zeros(len(means))
        nodes = 0
        for own, (train, is_held_out) in zip(leaves, self._splits(counts > 0, rng), strict=True):
            found = np.zeros(len(means), np.int64)
            count = 1
            if len(train):
                features[:, 0] = self._trend(train, counts[train], means[train])
                tree.fit(features[train], means[train], counts[train], check_input=False)
                found = tree.apply(features, check_input=False)
                count = tree.tree_.node_count
                totals += tree.tree_.value.ravel()[found] * is_held_out
            own[:] = np.where(is_held_out, nodes + found, -1)
            nodes = nodes + count
        score = totals / (leaves >= 0).sum(axis=0) + _NUDGE * self._index
        return Proximity(self._kinds, leaves.T[self._kind].copy(), _TIE_BREAK * score[self._kind])

    def _by_kind(self, target: Floats, among: Mask) -> tuple[Floats, Floats]:
        rows = np.flatnonzero(among)
        rows = rows[np.argsort(target[rows])]  # Sums then round alike in any order of the rows.
        values = standardised(target[None, None, rows])[0, 1]
        size = len(self._owner)
        counts = np.bincount(self._kind[rows], minlength=size).astype(float)
        means = np.bincount(self._kind[rows], values, size) * reciprocal(counts, counts > 0)
        # The nudge keeps a tree splitting where a 0/1 target no longer varies, so that no leaf is vast.
        return counts, means + _NUDGE * self._index

    def _splits(self, can_teach: Mask, rng: np.random.Generator) -> Iterator[tuple[Integers, Mask]]:
        """What each tree learns from, and what it holds out. Two trees in turn swap their halves."""
        most = max(_TRAINING_ROWS, int(_TRAINING_SHARE * len(can_teach)))
        teaches = np.bincount(self._owner, can_teach) > 0
        for _ in range(TREES // 2):
            coin = rng.random(len(teaches)) < 0.5
            for half in (coin, ~coin):
                is_seen = (half & teaches)[self._owner]
                train = np.flatnonzero(is_seen & can_teach)
                yield train if len(train) <= most else rng.choice(train, most, replace=False), ~is_seen

    def _trend(self, train: Integers, counts: Floats, means: Floats) -> Floats:
        """A smooth regression on the tree's own half. Splits on it cut across the controls, as boxes cannot.

        Its curves are shrunk as far as generalised cross-validation asks.
        """
        root = np.sqrt(counts)
        straight = len(self._basis)
        data = np.vstack([self._terms.take(train, axis=1), means]) * root
        gram = data @ data.T
        lines = np.linalg.solve(gram[:straight, :straight] + np.eye(straight), gram[:straight, straight:])
        rest = gram[straight:, straight:] - gram[straight:, :straight] @ lines
        sizes, directions = np.linalg.eigh(rest[:-1, :-1])
        pulls = rest[-1, :-1] @ directions
        damped = sizes + counts.sum() * _PENALTIES[:, None]
        left = rest[-1, -1] - ((2 - sizes / damped) / damped) @ pulls**2
        spare = len(train) - straight - (sizes / damped).sum(axis=1)
        best = np.argmin(np.where(spare > 1, left / np.maximum(spare, 1) ** 2, np.inf))
        curves = directions @ (pulls / damped[best])
        return np.asarray(np.concatenate([lines[:, -1] - lines[:, :-1] @ curves, curves]) @ self._terms)
