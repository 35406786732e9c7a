"""Matching on a random forest's leaf proximity. The forest predicts the treatment, or one arm's outcome.

    distance = 1 - (trees in which two rows share a leaf) / (trees that held both out)

Each tree learns from half of the rows and places only the others (Wager and Athey 2018). Beside the controls,
it may split on a ridge regression's prediction.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import logit

from causal_dag.core.notes import Note
from causal_dag.core.progress import tracked
from causal_dag.estimators.estimates import Estimates
from causal_dag.estimators.matching.pipeline import fit_matching
from causal_dag.estimators.matching.problem import Distance, Problem
from causal_dag.estimators.matching.proximity import TREES, Proximity
from causal_dag.estimators.planning import Plan
from causal_dag.learning.basis import standardise, with_hinges_and_products, with_intercept
from causal_dag.numerics.arrays import Floats, Integers, Mask, reciprocal
from causal_dag.numerics.neighbours.cells import Cells, kinds_of
from causal_dag.numerics.rounding import snapped
from causal_dag.tables.dataset import Dataset

# These are judgements, whose bias and error benchmarks/forest_accuracy.py measures.
_SMALLEST_LEAF = 3
_TRAINING_ROWS = 5_000  # A tree learns from no more than this or the next, whichever is larger.
_TRAINING_SHARE = 0.05
_PENALTIES = np.array([1e6, 1, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001, 1e-4])
_NUDGE = 0.01
_TIE_BREAK = 1e-5
_GRID_BITS = 24  # Of a deviation of the target.


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    return fit_matching(plan, dataset, explain, _distance)


def _distance(problem: Problem) -> Distance:
    forest = _Forest(problem)
    of_treatment = problem.options.fit_to == "treatment"
    description = Note(
        "groups.forest_distance",
        trees=TREES,
        seed=problem.options.seed,
        of_treatment=of_treatment,
        among_treated=problem.groups.among_treated,
    )
    if of_treatment:
        return Distance(forest.grow(problem.treated.astype(float), problem.kept), description)
    # A forest of everyone's outcome would learn the effect too, and match it away.
    spaces = [forest.grow(problem.groups.outcome[0], problem.arms[pool]) for pool in problem.pools]
    return Distance(spaces[0], description, treated_space=spaces[-1], learns_from_outcome=True)


class _Forest:
    """Its arrays have an entry for each kind of row, in an order that depends on their values alone."""

    def __init__(self, problem: Problem) -> None:
        columns = problem.groups.working_columns[0]
        cluster = problem.groups.cluster
        ranks = (np.unique(column, return_inverse=True)[1] for column in columns)  # The same from any origin.
        self._kinds = kinds_of(ranks, len(problem.treated))
        self._kind = self._kinds.codes
        cells = Cells.of(self._kinds.order, self._kind)
        self._basis = with_intercept(columns[:, cells.leaders])
        self._terms = with_hinges_and_products(self._basis)
        self._index = np.zeros(len(cells))
        # With very many labels, rows of a kind differ in their propensity.
        if not problem.groups.high_cardinality:
            self._index = standardise(logit(problem.propensity[cells.leaders])).round(5)
        # A unit's rows share their luck, so they are held out together.
        self._owner = np.arange(len(cells))
        if cluster is not None:
            self._owner = np.minimum.reduceat(cluster[cells.rows], cells.starts)
        self._seed = problem.options.seed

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
        splits = tracked(self._splits(counts > 0, rng), "Growing trees", TREES)
        for own, (train, is_held_out) in zip(leaves, splits, strict=True):
            found = np.zeros(len(means), np.int64)
            count = 1
            if len(train):
                features[:, 0] = self._trend(train, counts[train], means[train])
                tree.fit(features[train], means[train], counts[train], check_input=False)
                found = tree.apply(features, check_input=False)
                count = tree.tree_.node_count
                totals += tree.tree_.value.ravel()[found] * is_held_out
            own[:] = np.where(is_held_out, nodes + found, -1)
            nodes += count
        score = totals / (leaves >= 0).sum(axis=0) + _NUDGE * self._index
        return Proximity(self._kinds, leaves.T[self._kind].copy(), _TIE_BREAK * score[self._kind])

    def _by_kind(self, target: Floats, among: Mask) -> tuple[Floats, Floats]:
        rows = np.flatnonzero(among)
        values = standardise(target[rows])
        size = len(self._owner)
        counts = np.bincount(self._kind[rows], minlength=size).astype(float)
        means = np.bincount(self._kind[rows], values, size) * reciprocal(counts, counts > 0)
        # The nudge keeps a tree splitting where a 0/1 target no longer varies, so that no leaf is vast.
        means += _NUDGE * self._index
        # On a grid sums are exact, so rounding cannot choose between two splits that part a node alike.
        return counts, snapped(means, 1.0, _GRID_BITS)

    def _splits(self, is_fitted: Mask, rng: np.random.Generator) -> Iterator[tuple[Integers, Mask]]:
        """What each tree learns from, and what it holds out. Two trees in turn swap their halves."""
        most = max(_TRAINING_ROWS, int(_TRAINING_SHARE * len(is_fitted)))
        has_fitted = np.bincount(self._owner, is_fitted) > 0
        for _ in range(TREES // 2):
            coin = rng.random(len(has_fitted)) < 0.5
            for half in (coin, ~coin):
                is_seen = (half & has_fitted)[self._owner]
                train = np.flatnonzero(is_seen & is_fitted)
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
        eigenvalues, eigenvectors = np.linalg.eigh(rest[:-1, :-1])
        cross = rest[-1, :-1] @ eigenvectors
        damped = eigenvalues + counts.sum() * _PENALTIES[:, None]
        squares = rest[-1, -1] - ((2 - eigenvalues / damped) / damped) @ cross**2
        spare = len(train) - straight - (eigenvalues / damped).sum(axis=1)
        best = np.argmin(np.where(spare > 1, squares / np.maximum(spare, 1) ** 2, np.inf))
        coefficients = eigenvectors @ (cross / damped[best])
        return np.asarray(
            np.concatenate([lines[:, -1] - lines[:, :-1] @ coefficients, coefficients]) @ self._terms
        )
