"""What a fit's residuals show it to have missed, as further controls.

Three things escape smooth curves and one lag: a sharp jump in a control, slow drift, and an effect that
differs between rows. Each is looked for without another regression, so a sound fit costs little more.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from causal_dag.estimators.design import Design
from causal_dag.estimators.series.heterogeneous_effects import uneven_effect
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.numerics.least_squares import Influence, LinearFit
from causal_dag.numerics.matrix import Feature, Matrix
from causal_dag.numerics.scans import drifts, sharpest_jump
from causal_dag.numerics.variances import cosine_count
from causal_dag.tables.dataset import Dataset

_MOST_ROUNDS = 4
_MOST_COSINES = 40
_FEWEST_SPARE_ROWS = 20
# A repair that leaves less than this of the treatment's own variation is the treatment in disguise.
_LEAST_KEPT = 0.01
_DRIFT = "slow drift"


@dataclass(frozen=True)
class Repair:
    words: str  # For the first replication.
    needed: Mask  # By replication.
    feature: Feature
    slopes: Feature | None = None  # Each column's change per unit of the treatment, where it has any.

    def only(self, where: Mask) -> "Repair":
        """The same, with columns of zeros in every other replication."""
        needed = self.needed & where
        (names, values) = vars(self.feature).values()
        masked = Feature(names, lambda span: values(span) * needed[:, None, None])
        return replace(self, needed=needed, feature=masked)


def fit_with_repairs(
    design: Design,
    chunk: Dataset,
    regress: Callable[[list[Feature]], tuple[Matrix, LinearFit]],
    only_jumps: bool = False,
) -> tuple[Matrix, LinearFit, list[Repair]]:
    """``regress`` fits with further controls, which it puts just before the treatment."""
    repairs: list[Repair] = []
    matrix, fitted = regress([])
    least = _LEAST_KEPT * fitted.own_share[:, -1]
    is_open = np.isfinite(fitted.value[:, 0]) & (least > 0)
    for _ in range(_MOST_ROUNDS):
        is_open &= fitted.influence.residual_df >= _FEWEST_SPARE_ROWS
        called_for = _called_for(design, chunk, fitted.influence, repairs, only_jumps)
        found = [each.only(is_open) for each in called_for if (each.needed & is_open).any()]
        if not found:
            break
        del matrix, fitted  # A long table has no room for two fits.
        matrix, fitted = regress([each.feature for each in (*repairs, *found)])
        if (spoilt := is_open & (fitted.own_share[:, -1] < least)).any():
            is_open &= ~spoilt
            found = [each.only(is_open) for each in found if (each.needed & is_open).any()]
            matrix, fitted = regress([each.feature for each in (*repairs, *found)])
        repairs += found
    return matrix, fitted, repairs


def _called_for(
    design: Design, chunk: Dataset, influence: Influence, made: list[Repair], only_jumps: bool
) -> Iterator[Repair]:
    # With one treatment term, the weights are what the controls leave of it.
    is_single = len(design.treatment) == 1
    left = (influence.residuals, influence.weights[:, 0]) if is_single else (influence.residuals,)
    yield from _jumps(design, chunk, left)
    # A long-run effect is read from slow movements, and clustered errors allow for them.
    if design.axes.unit is None and design.depth and not design.plan.question.horizon:
        done = np.any([each.needed for each in made if each.words == _DRIFT], axis=0)
        yield Repair(_DRIFT, np.any([drifts(each) for each in left], axis=0) & ~done, _cosines(design.rows))
    if is_single and not only_jumps and (uneven := uneven_effect(design, chunk, influence)):
        yield Repair(*uneven)


def _jumps(design: Design, chunk: Dataset, left: tuple[Floats, ...]) -> Iterator[Repair]:
    scanned = [term for term in design.curved_controls if term in design.plan.controls]
    places = sharpest_jump([design.values(chunk, term) for term in scanned], *left) if scanned else ()
    for name, place in zip((term.name for term in scanned), places, strict=True):
        if (needed := ~np.isnan(place)).any():
            lags = design.stack(
                chunk, design.features(chunk, (t for t in design.curved_controls if t.name == name))
            )
            yield Repair(f"a jump in {name}", needed, _above(lags, place))


def _above(lags: Matrix, place: Floats) -> Feature:
    names = [f"{feature.names[0]} > {place[0]:.6g}" for feature in lags.features]
    return Feature(names, lambda span: (lags.raw(span) > place[:, None, None]).astype(float))


def _cosines(rows: int) -> Feature:
    """Every slow cosine. Keeping only those that fit best would hide part of the error."""
    orders = np.arange(1, min(cosine_count(rows), _MOST_COSINES) + 1)
    return Feature(
        [f"drift[cos {order}]" for order in orders],
        lambda span: np.cos(np.outer(orders * np.pi / rows, np.arange(span.start, span.stop) + 0.5)),
    )
