"""The average of an effect that differs between rows.

One slope favours the rows in which the treatment varies most. A further control f(x, c) - x mean(df/dx)
lets the effect differ, and has no slope on average, so the treatment's coefficient is then the plain
average. The candidates f are the treatment times a control or its square, and hinges in the treatment.
"""

from collections.abc import Sequence

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.estimators.design import Design
from causal_dag.graph.notation import Term
from causal_dag.learning.basis import rounded_hinge
from causal_dag.numerics.arrays import Floats, Mask, spans
from causal_dag.numerics.least_squares import Influence, whiten
from causal_dag.numerics.matrix import Feature, Matrix
from causal_dag.tables.dataset import Dataset

_CELLS_IN_A_BLOCK = 2**16  # For speed alone.
# The rest are judgements. tests/estimators/test_coverage.py checks the coverage that they lead to.
_KNOTS = np.array([-1.0, 0.0, 1.0])[:, None]  # In standard deviations, as is the width.
_WIDTH = 0.5
# A candidate must be this significant, and move the estimate by this many standard errors.
_LEAST_Z = 3.0
_LEAST_MOVE = 0.4
_ROWS_FOR_A_CANDIDATE = 5


class _Candidates:
    """Each f and its slope, with the treatment and the controls in standard units."""

    def __init__(self, design: Design, chunk: Dataset) -> None:
        self._design = design
        self._chunk = chunk
        # The rest of a window only blocks paths into the past, and a calendar's columns cannot be lagged.
        given = [t for t in design.shaped_controls if t in design.plan.controls]
        self.terms = [
            design.treatment[0],
            *(t for t in given if t.name not in design.plan.graph.calendar_nodes),
        ]
        sources = self._stack(0)
        self._sources = sources
        self.owners = [t.name for t, f in zip(self.terms, sources.features, strict=True) for _ in f.names]
        curved = {term.name for term in design.curved_controls}
        self._squared = [position for position, name in enumerate(self.owners) if name in curved]
        self._knots = _KNOTS[:0] if design.plan.is_binary else _KNOTS
        self.is_line = np.repeat(
            [False, True, False], [len(self._knots), len(self.owners) - 1, len(self._squared)]
        )
        self.owners = [
            *self.owners[:1] * len(self._knots),
            *self.owners[1:],
            *(self.owners[i] for i in self._squared),
        ]
        step = max(_CELLS_IN_A_BLOCK // max(len(self.owners), 1), 1024)
        self.spans = spans(design.rows, step)
        origin = sources.raw(slice(0, 1))
        sums = np.zeros(())
        squares = np.zeros(())
        for span in self.spans:
            block = sources.raw(span) - origin
            sums = sums + block.sum(axis=2)
            squares = squares + np.vecdot(block, block)
        mean = sums[..., None] / design.rows
        self._centre = origin + mean
        self.scale = np.sqrt(squares[..., None] / design.rows - mean**2) + 1e-150

    def at(self, span: slice, lag: int = 0) -> tuple[Floats, Floats, Floats]:
        """The treatment, each f and each slope."""
        standard = (self._stack(lag) if lag else self._sources).raw(span)
        standard -= self._centre
        standard /= self.scale
        x = standard[:, :1]
        knots = len(self._knots)
        slopes = np.concatenate([x - self._knots, standard[:, 1:], standard[:, self._squared] ** 2], axis=1)
        columns = slopes * x
        rounded_hinge(slopes[:, :knots], np.array(_WIDTH), out=columns[:, :knots])
        return x, columns, slopes

    def _stack(self, lag: int) -> Matrix:
        terms = (Term(name, own + lag) for name, own in self.terms)
        return self._design.stack(self._chunk, self._design.features(self._chunk, terms))


def effect_modification(
    design: Design, chunk: Dataset, influence: Influence
) -> tuple[Note, Mask, Feature, Feature] | None:
    """The candidates that would move the estimate: a note, who needs any, their columns and slopes."""
    candidates = _Candidates(design, chunk)
    if not candidates.owners:
        return None
    sums = np.zeros(())
    squares = np.zeros(())
    implied = np.zeros(
        ()
    )  # The slope of each candidate that one plain coefficient would take for its average.
    for span in candidates.spans:
        _, columns, slopes = candidates.at(span)
        weights = influence.weights[:, 0, span] * candidates.scale[:, 0]
        scores = weights * influence.residuals[:, span]
        by = np.stack([scores**2, weights**2, scores, np.ones_like(scores)], axis=1)
        slopes = np.concatenate([slopes, by[:, 3:]], axis=1)  # The ones give each total.
        sums = sums + by @ slopes.mT
        squares = squares + by[:, :2] @ (slopes**2).mT
        implied = implied + np.vecdot(columns, weights[:, None])
    totals = sums[..., -1:]
    sums = sums[..., :-1]
    squares = squares[..., :-1]
    average = sums[:, 3] / design.rows
    weighted = sums[:, 1] / totals[:, 1]
    # A score test, robust to uneven noise, of whether rows with a steeper slope have a larger effect.
    z = np.abs(sums[:, 2]) / np.sqrt(squares[:, 0] - 2 * weighted * sums[:, 0] + weighted**2 * totals[:, 0])
    variance = squares[:, 1] / totals[:, 1] - weighted**2
    if design.plan.is_binary:  # Its weights follow the controls so closely that no test may excuse a line.
        z += _LEAST_Z * candidates.is_line
    move = z * np.abs(implied - average) / np.sqrt(variance)
    priority = np.where((z > _LEAST_Z) & (move > _LEAST_MOVE) & (variance > 1e-6), move, 0)
    if not priority.any():
        return None
    shares = influence.weights[:, 0] ** 2
    effective_rows = shares.sum(axis=1) ** 2 / np.vecdot(shares, shares)
    rank = (-priority).argsort(axis=1, kind="stable").argsort(axis=1, kind="stable")
    chosen = (priority > 0) & (rank + 1 <= effective_rows[:, None] / _ROWS_FOR_A_CANDIDATE)
    picks = np.flatnonzero(chosen.any(axis=0))
    used = chosen[:, picks, None]
    mean = average[:, picks, None]
    # Last period's outcome carries last period's effect.
    has_lags = all(Term(name, lag + 1) in design.controls for name, lag in candidates.terms)
    lags = (0, 1) if has_lags else (0,)

    def values(span: slice) -> Floats:
        shapes = (candidates.at(span, lag) for lag in lags)
        return np.concatenate([used * (columns[:, picks] - mean * x) for x, columns, _ in shapes], axis=1)

    def chosen_slopes(span: slice) -> Floats:
        own: Floats = used * (candidates.at(span)[2][:, picks] - mean) / candidates.scale[:, :1]
        return own

    suffixes = ["[t-1]" if lag else "" for lag in lags]
    names = [f"effect by {candidates.owners[pick]}.{pick}{suffix}" for suffix in suffixes for pick in picks]
    note = Note(
        "estimates.effect_modifiers", names=tuple(sorted({candidates.owners[pick] for pick in picks}))
    )
    return note, chosen.any(axis=1), Feature(names, values), Feature(names[: len(picks)], chosen_slopes)


def effect_deviations(matrix: Matrix, slopes: Sequence[tuple[Feature, Feature]]) -> Floats:
    """Each row's effect less the average. ``slopes`` pairs features of the matrix with their slopes."""
    whitener, _ = whiten(matrix.gram[:, :-1, :-1], matrix.noise[:, :-1])
    coefficients = (whitener.mT @ whitener @ matrix.gram[:, :-1, -1:]).mT
    deviations = np.zeros((matrix.replications, 1, matrix.rows))
    for feature, slope in slopes:
        start = matrix.columns_of(feature).start
        for span in matrix.spans:
            deviations[..., span] += coefficients[..., start : start + len(slope.names)] @ slope.values(span)
    return deviations[:, 0]
