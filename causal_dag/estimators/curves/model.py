"""The regression with curves in it, as a surface for `nonlinear_least_squares` to search.

    y[t] = sum of b x curve(x)[t] + controls + rho x (y[t-1] - sum of b x curve(x)[t-1]) + error

The last term is last period's baseline. It takes up persistent noise and budgets that follow sales, as a
lagged outcome does in a linear fit, without taking up the carry-over as well.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from causal_dag.errors import DataError
from causal_dag.estimators.curves.channel import KINDS, PARAMETERS, Channel, Parameter, of_owners
from causal_dag.estimators.curves.terms import Layout
from causal_dag.estimators.design import Design
from causal_dag.estimators.planning import Plan
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats, Integers, sum_by
from causal_dag.numerics.least_squares import whiten
from causal_dag.numerics.matrix import Feature
from causal_dag.numerics.nonlinear_least_squares import Point, Shapes
from causal_dag.tables.dataset import Dataset

_PERSISTENCE = Parameter(-0.95, 1.0, 0.4, 1.0, (0.4,) * 6)
_NUDGE = 1e-6
_ALIKE = 1e-8
_CELLS_AT_A_TIME = 2**18


class CurveDesign(Design):
    """Rows with the whole history of every curve, but only the linear controls, and one term a treatment."""

    def __init__(self, plan: Plan, dataset: Dataset, layout: Layout) -> None:
        reaching = {*layout.linear, *(term for curve in layout.curves for term in curve.terms)}
        history = [Term(name, lag + layout.persists) for name, lag in reaching]
        super().__init__(plan, dataset, (*layout.controls, *history))
        for curve in (curve for curve in layout.curves if curve.name in dataset.levels):
            raise DataError(
                f"'{curve.name}' is a category, so it cannot have an adstock or a saturation.",
                "Code it as numbers, or remove them from its details.",
            )
        self.layout = layout
        self.controls = tuple(term for term in layout.controls if term in self.controls)
        self.treatment = tuple({term.name: term for term in reversed(self.treatment)}.values())[::-1]

    @cached_property
    def shaped_controls(self) -> tuple[Term, ...]:
        """A channel's added lag only catches the tail of its carry-over, and needs no bend."""
        channels = {curve.name for curve in self.layout.curves}
        shaped = super().shaped_controls
        return tuple(term for term in shaped if term in self.plan.controls or term.name not in channels)

    @cached_property
    def spare_rows(self) -> int:
        layout = self.layout
        shapes = sum(2 + 2 * (curve.saturation is not None) for curve in layout.curves)
        return super().spare_rows + len(self.treatment) - shapes - len(layout.linear) - layout.persists


class CurveModel:
    """One chunk's surface. Its figures are the whole effect, then each treatment's `KINDS` and `levels`."""

    def __init__(self, design: CurveDesign, chunk: Dataset, extra: Sequence[Feature] = ()) -> None:
        self.design = design
        self.chunk = chunk
        layout = design.layout
        self.channels = [Channel(curve, design, chunk) for curve in layout.curves]
        self.names = [*(channel.name for channel in self.channels), *(term.name for term in layout.linear)]
        self.treatments = design.plan.question.treatment_names
        self.levels: dict[str, Floats] = dict.fromkeys(self.treatments, np.empty(0))
        ends = np.cumsum([len(channel.free) for channel in self.channels])
        self.slots = [slice(end - len(c.free), end) for c, end in zip(self.channels, ends, strict=True)]
        # Each channel gets the starts in another order, so that they do not all set out alike.
        tables = [(PARAMETERS[name], turn) for turn, c in enumerate(self.channels) for name in c.free]
        tables += [(_PERSISTENCE, 0)] * layout.persists
        self.shapes = Shapes(*np.array([table[:4] for table, _ in tables]).reshape(-1, 4).T)
        starts = np.array([np.roll(table.starts, turn) for table, turn in tables]).reshape(len(tables), 6).T
        self.starts: Floats = np.unique(starts, axis=0) if tables else starts[:1]
        self.derivatives = self._derivatives()
        self._rows = design.positions(slice(0, design.rows))
        self._all = slice(0, design.rows)
        self._before = design.positions(self._all, int(layout.persists))
        ends_of_row = (*layout.linear, design.outcome)
        self._fixed = np.array(
            [
                [design.values(chunk, Term(name, lag + step)) for name, lag in ends_of_row]
                for step in range(1 + layout.persists)
            ]
        ).transpose(2, 0, 1, 3)
        self.weights = self._unit_weights()
        self.basis = self._orthonormal([*design.features(chunk, design.controls), *extra])

    def __call__(self, at: Floats, owner: Integers) -> Point:
        step = max(_CELLS_AT_A_TIME // (self.chunk.rows * self.derivatives.shape[2]), 1)
        parts = []
        for start in range(0, len(owner), step):
            columns, *rest = self.columns(at[start : start + step], owner[start : start + step])
            parts.append((columns @ columns.mT, *rest))
        return Point(at.copy(), *map(np.concatenate, zip(*parts, strict=True)))

    def columns(self, at: Floats, owner: Integers) -> tuple[Floats, Floats, Floats]:
        """The columns of a `Point` with the controls taken out, its loadings, and their slopes."""
        count = len(self.names)
        curves = len(self.channels)
        persists = self.design.layout.persists
        columns = np.empty((len(at), self.derivatives.shape[2], self.design.rows))
        first_figure, each = self.figure_layout()
        loadings = np.zeros((len(at), 1 + at.shape[1], 1 + each * len(self.treatments), count))
        rho = at[:, -1, None, None] if persists else 0.0
        for position, (channel, slot) in enumerate(zip(self.channels, self.slots, strict=True)):
            nudges = _NUDGE * np.eye(len(channel.free) + 1)[:, 1:]
            levels = self.levels.get(channel.name, np.empty(0))
            curve, loading = channel.evaluate(at[:, None, slot] + nudges, owner, levels)
            for values in (curve, loading):
                values[:, 1:] -= values[:, :1]
                values[:, 1:] /= _NUDGE
            now = curve[..., self._rows]
            if persists:
                columns[:, position - count - 1] = curve[:, 0, self._before]
                now = now - rho * curve[..., self._before]
            columns[:, position] = now[:, 0]
            columns[:, count + 1 + slot.start : count + 1 + slot.stop] = now[:, 1:]
            if (first := first_figure.get(channel.name)) is not None:
                variants = [0, *range(1 + slot.start, 1 + slot.stop)]
                loadings[..., position][:, variants, first : first + each] = loading
        fixed = of_owners(self._fixed, owner)
        columns[:, curves : count + 1] = fixed[:, 0] - rho * fixed[:, -1]
        if persists:
            columns[:, curves - count - 1 :] = fixed[:, 1]
        for position, (name, lag) in enumerate(self.design.layout.linear, curves):
            first = first_figure[name]
            loadings[:, 0, first : first + each, position] = [1, lag == 0, 1, 1, *self.levels[name]]
        loadings[:, :, 0] = loadings[:, :, 1::each].sum(axis=2)
        effects = self.design.effects
        basis = of_owners(self.basis, owner)
        effects.subtract(columns, self._all, effects.solve(effects.sums(columns, self._all)))
        if self.weights is not None:
            columns *= of_owners(self.weights, owner)[:, None]
        columns -= columns @ basis.mT @ basis
        return columns, loadings[:, 0], loadings[:, 1:].transpose(0, 2, 1, 3)

    def figure_layout(self) -> tuple[dict[str, int], int]:
        """Where each treatment's figures begin, and how many each has."""
        each = len(KINDS) + len(self.levels[self.treatments[0]])
        return {name: 1 + each * position for position, name in enumerate(self.treatments)}, each

    def row_effects(self, at: Floats, coefficients: Floats, wanted: Integers) -> Floats:
        """For figures that average an effect over the rows, the part of it that differs from row to row."""
        effects = np.zeros((len(at), len(wanted), self.design.rows))
        first = self.figure_layout()[0]
        for channel, slot, coefficient in zip(self.channels, self.slots, coefficients.T, strict=False):
            if channel.name in first:
                rows = (
                    channel.by_row(at[:, None, slot], np.arange(len(at)))[:, 0] * coefficient[:, None, None]
                )
                effects[:, (wanted == 0) | (wanted == first[channel.name])] += rows[:, :1]
                effects[:, wanted == first[channel.name] + 1] += rows[:, 1:]
        return effects

    def _derivatives(self) -> Floats:
        """After regressors and outcome come each curve's derivatives, then last period's values."""
        count = len(self.names) + 1
        persists = self.design.layout.persists
        owners = [position for position, channel in enumerate(self.channels) for _ in channel.free]
        table = np.zeros((len(owners) + persists, count, count + len(owners) + persists * count))
        for shape, position in enumerate(owners):
            table[shape, position, count + shape] = 1
        if persists:
            table[-1, :, -count:] = -np.eye(count)
        return table

    def _unit_weights(self) -> Floats | None:
        """One over each row's scale, which is its unit's size to the power that the outcome's swings follow.

        Unweighted, the few largest units would settle the curve for all. Period effects allow no weights.
        """
        sizes = next((each.log_sizes for each in self.channels if each.log_sizes is not None), None)
        if sizes is None or (unit := self.design.axes.unit) is None or self.design.axes.has_period_effects:
            return None
        sizes = sizes[:, self._rows] - sizes[:, self._rows].mean(axis=1, keepdims=True)
        swings = self.design.stack(self.chunk, [self.design.feature(self.chunk, self.design.outcome)]).whole()
        rows = np.bincount(unit)
        logs = np.log(sum_by(swings[:, 0] ** 2, unit, len(rows)) / rows)[:, unit] / 2
        logs = np.where(np.isfinite(logs), logs, np.nan)  # A unit whose outcome never moves has no say.
        power = np.nansum(sizes * (logs - np.nanmean(logs, axis=1, keepdims=True)), axis=1)
        power = np.nan_to_num(power / np.vecdot(sizes, sizes)).clip(0, 1)
        weights: Floats = np.exp(-power[:, None] * sizes)
        return weights

    def _orthonormal(self, features: list[Feature]) -> Floats:
        """The controls as orthonormal rows. A redundant one becomes zeros."""
        if not any(feature.names for feature in features):
            return np.zeros((self.chunk.replications, 0, self.design.rows))
        matrix = self.design.stack(self.chunk, features)
        basis = whiten(matrix.gram, matrix.noise)[0] @ matrix.whole()
        basis = whiten(basis @ basis.mT, 0.1)[0] @ basis  # A second round wins back the digits lost.
        if self.weights is None:
            return basis
        # A control's effect may be the same in every unit, as a count's is, or grow with it, as a season's.
        basis = np.hstack([basis * self.weights[:, None], basis])
        basis = whiten(basis @ basis.mT, _ALIKE)[0] @ basis
        return whiten(basis @ basis.mT, 0.1)[0] @ basis
