"""What a fit's residuals show it to have missed, as further controls.

Three things escape smooth curves and one lag: a sharp jump in a control, slow drift, and an effect that
differs between rows. Each is looked for without another regression, so a sound fit costs little more.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.estimators.design import Design
from causal_dag.estimators.interactions import treatment_products
from causal_dag.estimators.series.heterogeneous_effects import effect_modification
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.numerics.least_squares import Influence, LinearFit
from causal_dag.numerics.matrix import Feature, Matrix
from causal_dag.numerics.scans import drifts, sharpest_jump
from causal_dag.numerics.variances import cosine_count
from causal_dag.tables.dataset import Dataset

# These are judgements. tests/estimators/test_coverage.py checks the coverage that they lead to.
_MOST_ROUNDS = 4
_MOST_COSINES = 40
_FEWEST_SPARE_ROWS = 20
# A correction that leaves less than this of the treatment's own variation is the treatment in disguise.
_LEAST_KEPT = 0.01


@dataclass(frozen=True)
class Correction:
    """Further controls for one fault."""

    note: Note  # Names the fault, in the first replication.
    needed: Mask  # By replication.
    feature: Feature
    slopes: Feature | None = None  # Each column's change per unit of the treatment, where it has any.

    def only(self, where: Mask) -> "Correction":
        """The same, with columns of zeros in every other replication."""
        needed = self.needed & where
        masked = Feature(self.feature.names, lambda span: self.feature.values(span) * needed[:, None, None])
        return replace(self, needed=needed, feature=masked)


def fit_with_corrections(
    design: Design,
    chunk: Dataset,
    regress: Callable[[list[Feature]], tuple[Matrix, LinearFit]],
    only_jumps: bool = False,
) -> tuple[Matrix, LinearFit, list[Correction]]:
    """``regress`` fits with further controls, which it puts just before the treatment."""
    corrections: list[Correction] = []
    matrix, fitted = regress([])
    least = _LEAST_KEPT * fitted.own_share[:, -1]
    is_open = np.isfinite(fitted.value[:, 0]) & (least > 0)
    for _ in range(_MOST_ROUNDS):
        is_open &= fitted.influence.residual_df >= _FEWEST_SPARE_ROWS
        called_for = _called_for(design, chunk, fitted.influence, corrections, only_jumps)
        found = [each.only(is_open) for each in called_for if (each.needed & is_open).any()]
        if not found:
            break
        del matrix, fitted  # A long table has no room for two fits.
        matrix, fitted = regress([each.feature for each in (*corrections, *found)])
        spoilt = is_open & (fitted.own_share[:, -1] < least)
        if spoilt.any():
            is_open &= ~spoilt
            found = [each.only(is_open) for each in found if (each.needed & is_open).any()]
            matrix, fitted = regress([each.feature for each in (*corrections, *found)])
        corrections += found
    return matrix, fitted, corrections


def corrections_note(corrections: list[Correction]) -> Note:
    """The clause that names them, to end the description of a fit."""
    return Note("estimates.corrections", found=tuple(each.note for each in corrections))


def _called_for(
    design: Design, chunk: Dataset, influence: Influence, made: list[Correction], only_jumps: bool
) -> Iterator[Correction]:
    # With one treatment term, the weights are what the controls leave of it.
    is_single = len(design.treatment) == 1
    residuals = (influence.residuals, influence.weights[:, 0]) if is_single else (influence.residuals,)
    yield from _jumps(design, chunk, residuals)
    # A long-run effect is read from slow movements, and clustered errors allow for them.
    if design.axes.unit is None and design.depth and not design.plan.question.horizon:
        drift = Note("estimates.drift")
        done = np.any([each.needed for each in made if each.note.code == drift.code], axis=0)
        yield Correction(
            drift, np.any([drifts(each) for each in residuals], axis=0) & ~done, _cosines(design.rows)
        )
    if is_single and not only_jumps and (modified := effect_modification(design, chunk, influence)):
        yield Correction(*modified)
    if not (made or only_jumps) and (products := treatment_products(design, chunk)):
        yield Correction(*products)


def _jumps(design: Design, chunk: Dataset, residuals: tuple[Floats, ...]) -> Iterator[Correction]:
    scanned = [term for term in design.curved_controls if term in design.plan.controls]
    if not scanned:
        return
    thresholds = sharpest_jump([design.values(chunk, term) for term in scanned], *residuals)
    for term, threshold in zip(scanned, thresholds, strict=True):
        needed = ~np.isnan(threshold)
        if needed.any():
            lags = [lag for lag in design.curved_controls if lag.name == term.name]
            indicators = _above(design.stack(chunk, design.features(chunk, lags)), threshold)
            yield Correction(Note("estimates.jump", control=term.name), needed, indicators)


def _above(lags: Matrix, threshold: Floats) -> Feature:
    names = [f"{name} > {threshold[0]:.6g}" for name in lags.names]
    return Feature(names, lambda span: (lags.raw(span) > threshold[:, None, None]).astype(float))


def _cosines(rows: int) -> Feature:
    """Every slow cosine. Keeping only those that fit best would hide part of the error."""
    orders = np.arange(1, min(cosine_count(rows), _MOST_COSINES) + 1)
    return Feature(
        [f"drift[cos {order}]" for order in orders],
        lambda span: np.cos(np.outer(orders * np.pi / rows, np.arange(span.start, span.stop) + 0.5)),
    )
