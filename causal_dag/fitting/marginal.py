"""The likelihood of one chain's candidate columns, with the baseline's coefficients integrated out.

With the noise's precision Q, the baseline's columns X and their prior precisions D, the rest of the outcome
has the precision P = Q - Q X (X'QX + D)^-1 X'Q (Woodbury). So a'Pb = a'Qb - s(a)'s(b), where s(a) = L^-1 X'Qa
and L is the Cholesky factor of X'QX + D. The columns of each unit's own are eliminated first, a few units at
a time, so the work grows in line with the number of units.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import get_blas_funcs, get_lapack_funcs

from causal_dag.fitting.autoregression import Whitener
from causal_dag.fitting.baseline import Baseline
from causal_dag.fitting.extra_rows import ExtraRows
from causal_dag.numerics.arrays import Floats

# On matrices this small, SciPy's checks of its input would take as long as the work.
_cholesky: Any = get_lapack_funcs("potrf", dtype=np.float64)
_solve_triangular: Any = get_blas_funcs("trsm", dtype=np.float64)


@dataclass(frozen=True, eq=False)
class Products:
    """Inner products under Q, less what the units' own columns explain."""

    of_baseline: Floats  # X'QX
    cross: Floats  # A'QX, for the candidate columns A.
    of_columns: Floats  # A'QA

    @classmethod
    def of(
        cls,
        blocks: Iterable[tuple[slice, list[Floats]]],
        baseline: Baseline,
        noise: Whitener,
        unit_sds: Floats,
        extra: ExtraRows | None = None,
    ) -> "Products":
        """``blocks`` gives some units in turn, with A there, in parts of shape (columns, units, periods)."""
        if len(unit_sds):
            return cls._of_a_panel(blocks, baseline, noise, unit_sds, extra)
        ((_, columns),) = blocks
        whitened = noise(np.concatenate([baseline.shared[:, None], baseline.controls, *columns]))[:, 0]
        gram = whitened @ whitened.T
        count = len(baseline.group)
        products = cls(gram[:count, :count], gram[count:, :count], gram[count:, count:])
        return products if extra is None else products._with_rows(extra.of_baseline, extra.of_columns)

    @classmethod
    def _of_a_panel(
        cls,
        blocks: Iterable[tuple[slice, list[Floats]]],
        baseline: Baseline,
        noise: Whitener,
        unit_sds: Floats,
        extra: ExtraRows | None,
    ) -> "Products":
        """The columns that all units share meet sums over the units, and are never repeated for each."""
        shared = baseline.shared
        count = len(baseline.controls)
        # Each control joins the candidates, so that its products come with theirs.
        gram: Any = 0.0
        by_period: Any = 0.0
        own_scores = []
        own_scores_of_time = []
        inverse_roots = []
        for units, columns in blocks:
            whitener = noise[units]
            whitened = whitener(np.concatenate([baseline.controls[:, units], *columns]))
            flat = whitened.reshape(len(whitened), -1)
            gram += flat @ flat.T
            by_period += whitener.summed_transpose(whitened)
            inverse_root, scorer, scorer_of_time = _own_scorers(baseline.by_unit[units], whitener, unit_sds)
            own_scores.append(scorer @ whitened.transpose(1, 2, 0))
            own_scores_of_time.append(scorer_of_time)
            inverse_roots.append(inverse_root)
        own = np.concatenate(own_scores).reshape(-1, len(gram))
        own_of_time = np.concatenate(own_scores_of_time).reshape(len(own), -1) @ shared.T
        gram -= own.T @ own
        cross = by_period @ shared.T - own.T @ own_of_time
        of_time = noise.summed_precision(shared) @ shared.T - own_of_time.T @ own_of_time
        of_baseline = np.empty((len(shared) + count,) * 2)
        with_baseline = np.concatenate([cross, gram[:, :count]], axis=1)
        of_baseline[: len(shared), : len(shared)] = of_time
        of_baseline[len(shared) :] = with_baseline[:count]
        of_baseline[:, len(shared) :] = with_baseline[:count].T
        products = cls(of_baseline, with_baseline[count:], gram[count:, count:])
        if extra is None:
            return products
        # The units' own columns are eliminated from these rows too, which makes them less sure.
        scores = np.matvec(np.concatenate(inverse_roots), extra.of_units).reshape(len(extra.of_units), -1)
        rows = np.hstack([extra.of_baseline, extra.of_columns]) - scores @ np.hstack([own_of_time, own])
        rows = np.linalg.solve(np.linalg.cholesky(np.eye(len(rows)) + scores @ scores.T), rows)
        return products._with_rows(rows[:, : len(of_baseline)], rows[:, len(of_baseline) :])

    def _with_rows(self, of_baseline: Floats, of_columns: Floats) -> "Products":
        return Products(
            self.of_baseline + of_baseline.T @ of_baseline,
            self.cross + of_columns.T @ of_baseline,
            self.of_columns + of_columns.T @ of_columns,
        )

    def scaled(self, factors: Floats) -> "Products":
        """For the candidate columns times ``factors``."""
        return Products(
            self.of_baseline, self.cross * factors[:, None], self.of_columns * np.outer(factors, factors)
        )


def _own_scorers(own: Floats, whitener: Whitener, sds: Floats) -> tuple[Floats, Floats, Floats]:
    """For each unit, the matrices that give s for its own columns: from X'Qa, from Ra, and from a itself."""
    by_unit = whitener[:, None]
    whitened = by_unit(own)
    root = np.linalg.cholesky(whitened @ whitened.mT + np.diag(1 / sds**2))
    inverse_root = np.asarray(np.linalg.inv(root), float)
    scorer = inverse_root @ whitened
    return inverse_root, scorer, by_unit.transpose(scorer)


class Marginal:
    """A combination is a weight for each candidate column: 1 for the outcome, and less each coefficient."""

    def __init__(self, products: Products, precisions: Floats) -> None:
        self._products = products
        self._precisions = precisions
        matrix = products.of_baseline.copy().T  # LAPACK then works in place.
        matrix.flat[:: len(matrix) + 1] += precisions
        self._root, failed = _cholesky(matrix, lower=1, clean=0, overwrite_a=1)
        if failed:
            raise np.linalg.LinAlgError("The baseline's columns are collinear beyond the reach of rounding.")

    def log_evidence(self, combination: Floats) -> float:
        """The log likelihood of the prior precisions, up to a constant."""
        scores = self._scores(combination)
        return float((scores @ scores + np.log(self._precisions / self._root.diagonal() ** 2).sum()) / 2)

    def gram(self) -> Floats:
        """Every a'Pb."""
        scores = _solve_triangular(1.0, self._root, self._products.cross.T, lower=1)
        return np.asarray(self._products.of_columns - scores.T @ scores)

    def draw_coefficients(self, combination: Floats, normals: Floats) -> Floats:
        """The baseline's, from as many standard normal draws."""
        shifted = (self._scores(combination) + normals)[:, None]
        return np.asarray(_solve_triangular(1.0, self._root, shifted, lower=1, trans_a=1)[:, 0])

    def _scores(self, combination: Floats) -> Floats:
        product = (combination @ self._products.cross)[:, None]
        return np.asarray(_solve_triangular(1.0, self._root, product, lower=1)[:, 0])
