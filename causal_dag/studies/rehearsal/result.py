"""A study of the model that was fitted to a table, and how it describes itself."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from causal_dag.core.words import Cell, listing, number
from causal_dag.estimators.result import Estimate
from causal_dag.reporting.render.report import Report, Table
from causal_dag.simulation.model import Model
from causal_dag.studies import study_report
from causal_dag.studies.assumptions import rehearsal_assumptions
from causal_dag.studies.rehearsal.building import Fitted
from causal_dag.studies.rehearsal.predictive_checks import Likeness
from causal_dag.studies.sample_size import SampleSize
from causal_dag.studies.scores import Score
from causal_dag.studies.study import Study

_RARE = 0.01
_NOTABLE = 1.25


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Rehearsal(Study):
    fitted: Fitted
    # What the main estimator gives on the table itself.
    estimate: Estimate
    # Whether the user chose the planted effect.
    is_chosen: bool
    table_notes: tuple[str, ...]

    @property
    def model(self) -> Model:
        return self.fitted.model

    @property
    def n(self) -> int:
        """The table's rows or, in a panel, the periods of each unit."""
        return self.fitted.fit.seen.size

    @property
    def planted(self) -> float | None:
        return self.fitted.planted

    @property
    def identified(self) -> bool:
        return self.fitted.lineup.trusted is not None

    @cached_property
    def notes(self) -> tuple[str, ...]:
        return (*self._caution(), *self._own_notes, *self._shown.notes)

    def report(self) -> Report:
        shown = self._shown.report()
        tables = [*shown.tables, self._strengths(), self._comparisons()]
        return Report(self._headline(), tables, [*self._own_notes, *shown.notes], shown.figures)

    def full_report(self) -> Report:
        return study_report.page(self.report(), self.setup, rehearsal_assumptions(self))

    def _fields(self) -> dict[str, Any]:
        fit = self.estimate
        return super()._fields() | {
            "n": self.n,
            "identified": self.identified,
            "planted": self.planted,
            "estimate": {"value": fit.value, "std_error": fit.std_error, "interval": fit.interval},
            "strengths": self.fitted.sweep.values if self.fitted.fit.factors else (),
            "likeness": list(map(asdict, self._likeness.comparisons)),
        }

    @cached_property
    def _likeness(self) -> Likeness:
        return Likeness(self.fitted)

    @cached_property
    def _shown(self) -> Study:
        """Where the effect is identified the strengths tell one story, so the first stands for them all."""
        setup = self.setup
        count = 1 if self.identified else None
        cells = (replace(setup.cells[0], values={}),) if self.identified else setup.cells
        kept = replace(setup, cells=cells), self.truths[:count], self.figures[:count]
        return Study(*kept, self.width, self.power, self.all_measures)

    @cached_property
    def _own_notes(self) -> tuple[str, ...]:
        return (
            *self._planting(),
            *self._latent(),
            *self.fitted.notes,
            *self._likeness.notes,
            *self.table_notes,
        )

    @property
    def _size(self) -> int:
        """The position of the size nearest to the table's."""
        sizes = self.setup.sizes
        return min(range(len(sizes)), key=lambda k: abs(sizes[k] - self.n))

    def _count(self, n: int) -> str:
        seen = self.fitted.fit.seen
        named = seen.dataset.spacing in ("day", "week", "month", "quarter", "year")
        noun = seen.dataset.spacing if named else "period" if seen.is_series else "row"
        return f"{n:,} {noun}s" + (f" of each {seen.graph.unit}" if seen.graph.unit else "")

    def _scores_of(self, name: str) -> list[Score]:
        return [each for each in self.scores if each.entrant.name == name]

    def _headline(self) -> str:
        lineup = self.fitted.lineup
        at = self._size
        rows = [each.rows[at] for each in self._scores_of(lineup.main)]
        size = self._count(self.setup.sizes[at])
        if not self.identified and not self.fitted.fit.factors:
            return (
                f"No set of controls gives the {lineup.question}. In the fitted model it is "
                f"{_span(rows, 'truth')}, while {lineup.main} averages {_span(rows, 'mean')} at {size}."
            )
        if not self.identified:
            return (
                f"The {lineup.question} is not identified, and more data will not change that. Over the "
                f"strengths of hidden confounding tried, the true effect is {_span(rows, 'truth')}, while "
                f"{lineup.main} averages {_span(rows, 'mean')} at {size}."
            )
        row = rows[0]
        others = [self._scores_of(name)[0] for name in lineup.estimators if name != lineup.main]
        sentences = [
            f"With data like yours, {size} and a true effect of {number(row['truth'], 3)}, {lineup.main} "
            f"averages {number(row['mean'], 3)} with an SD of {number(row['sd'], 3)}, and its interval "
            f"excludes zero {row['power']:.0%} of the time"
            + "".join(f"; {each.label} averages {number(each.rows[at]['mean'], 3)}" for each in others)
            + "."
        ]
        sentences += [
            self._needs(each) for each in self._shown.sizes_asked_for() if each.estimator == lineup.main
        ]
        return " ".join([*sentences, *self._caution()])

    def _caution(self) -> Iterator[str]:
        """Did the effect take? And, for all that the model omits: does it give the table's own error?"""
        truth = self._scores_of(self.fitted.lineup.main)[0].rows[self._size]["truth"]
        if self.is_chosen and self.planted and not 1 / _NOTABLE < truth / self.planted < _NOTABLE:
            yield f"The model cannot hold an effect of {self.planted:g}: plant a smaller one."
            return
        errors = self._scores_of(self.fitted.lineup.main)[0].figures[self._size, 1]
        errors = errors[np.isfinite(errors)]
        own = self.estimate.std_error
        if self.setup.sizes[self._size] != self.n or not errors.size:
            return
        ratio = own / np.median(errors)
        is_rare = not np.quantile(errors, _RARE) <= own <= np.quantile(errors, 1 - _RARE)
        if is_rare and not 1 / _NOTABLE < ratio < _NOTABLE:
            yield (
                f"The table's own standard error is {ratio:.2g} times the model's usual one, so these "
                f"figures may be too {'hopeful' if ratio > 1 else 'gloomy'}."
            )

    def _needs(self, size: SampleSize) -> str:
        if size.n is None:
            return f"For {size.goal}, {size.explanation[0].lower()}{size.explanation[1:]}"
        if size.n <= self.setup.sizes[0]:
            return f"For {size.goal}, {self._count(size.n)} are enough."
        return f"For {size.goal}, {size.estimator} needs about {self._count(round(float(f'{size.n:.2g}')))}."

    def _planting(self) -> Iterator[str]:
        fit = self.estimate
        low, high = (number(end, 3) for end in fit.interval)
        found = (
            f"On the table itself, '{self.fitted.lineup.main}' gives {number(fit.value)} "
            f"(standard error {number(fit.std_error, 3)}, 95% interval {low} to {high})."
        )
        if self.planted is None:
            yield found
        elif self.is_chosen:
            yield f"{found} Planting another effect can move the outcome's SD away from the table's."
        else:
            yield (
                f"{found} That is the effect planted here, and power rests on it. To plan for the smallest "
                "effect that matters to you, give --plant."
            )

    def _latent(self) -> Iterator[str]:
        factors = self.fitted.fit.factors
        strengths = self.fitted.sweep.values
        if not factors:
            return
        links = listing(f"{name} with {next(iter(children))}" for name, children in factors.items())
        text = (
            "The data cannot tell how strong a latent node is, so its strength was set to "
            f"{listing(f'{each:g}' for each in strengths)}, and the rest refitted to keep the measured "
            f"covariances as close as the graph allows. Strength is the correlation of {links}, with other "
            "causes held fixed."
        )
        if not self.identified:
            text += (
                " Where the data say nothing of its other links, they are taken to be as strong, and to "
                "account for the association. Stronger confounding, or confounding that masks an effect, "
                "would put the truth outside this range."
            )
        elif len(strengths) > 1:
            text += f" The main table is for {strengths[0]:g}."
        yield text

    def _strengths(self) -> Table:
        at = self._size
        is_wanted = self.identified and len(self.setup.cells) > 1
        rows: list[list[Cell]] = [
            [name, f"{strength:g}", *(number(each.rows[at][key], 3) for key in ("bias", "sd"))]
            for name in self.setup.names
            for strength, each in zip(self.fitted.sweep.values, self._scores_of(name), strict=True)
        ]
        title = f"Other strengths of the latent nodes, at n = {self.setup.sizes[at]:,}"
        return Table(title, ["estimator", "strength", "bias", "sd"], rows if is_wanted else [])

    def _comparisons(self) -> Table:
        columns = ["node", "mean", "model", "sd", "model"]
        rows: list[list[Cell]] = [
            [each.node, *each.mean, *each.sd, *(f"{rho:z.2f}" for rho in each.autocorrelation or ())]
            for each in self._likeness.comparisons
        ]
        lagged = ["autocorrelation", "model"] if self.fitted.fit.seen.is_series else []
        return Table("Your table, and the model's data", columns + lagged, rows)


def _span(rows: list[dict[str, float]], key: str) -> str:
    low, high = (number(end(row[key] for row in rows), 3) for end in (min, max))
    return low if low == high else f"{low} to {high}"
