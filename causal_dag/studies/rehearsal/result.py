"""A study of the model that was fitted to a table."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.estimators.estimates import IntervalEstimate
from causal_dag.estimators.result import Estimate
from causal_dag.simulation.model import Model
from causal_dag.studies.performance import Performance
from causal_dag.studies.rehearsal.equation_text import rounded
from causal_dag.studies.rehearsal.fitted_model import FittedModel
from causal_dag.studies.rehearsal.predictive_checks import PredictiveChecks
from causal_dag.studies.study import Study

# Judgements. A figure is unlike the model's if it lies in a tail this small and is off by this factor.
_TAIL = 0.01
_NOTABLE_RATIO = 1.25


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Rehearsal(Study):
    """A `Study` of a model that was fitted to your table, with a known effect planted in it.

    Attributes
    ----------
    model : Model
        The fitted model.
    n : int
        The table's rows or, in a panel, the periods of each unit.
    planted : float or None
        The true effect. None where it follows the strength of the latent nodes.
    is_chosen : bool
        Whether you gave that effect, rather than take it from the table.
    identified : bool
        Whether the graph vouches for an estimator.
    estimate : Estimate
        What the main estimator gives on the table itself.

    Examples
    --------
    >>> import causal_dag as cd
    >>> table = cd.simulate("simulations/confounder.yaml", 200, seed=1)
    >>> rehearsal = cd.rehearse("simulations/confounder.yaml", table, plant=0.5, replications=50)
    >>> rehearsal.n, rehearsal.planted, rehearsal.identified
    (200, 0.5, True)
    """

    presented_by = "rehearsals.rehearsal"

    fitted: FittedModel
    estimate: Estimate
    is_chosen: bool
    table_notes: tuple[Note, ...]

    @property
    def model(self) -> Model:
        return self.fitted.model

    @property
    def n(self) -> int:
        return self.fitted.fit.observed.size

    @property
    def planted(self) -> float | None:
        return self.fitted.planted

    @property
    def identified(self) -> bool:
        return self.fitted.candidates.trusted is not None

    @property
    def nearest_size(self) -> int:
        """The position of the size nearest to the table's."""
        sizes = self.setup.sizes
        return min(range(len(sizes)), key=lambda k: abs(sizes[k] - self.n))

    @cached_property
    def predictive_checks(self) -> PredictiveChecks:
        return PredictiveChecks(self.fitted)

    @cached_property
    def main_study(self) -> Study:
        """Where the effect is identified the strengths tell one story, so the first stands for them all."""
        if not self.identified:
            return Study(self.setup, self.truths, self.figures, self.options)
        setup = replace(self.setup, cells=(replace(self.setup.cells[0], values={}),))
        return Study(setup, self.truths[:1], self.figures[:1], self.options)

    @cached_property
    def coded_notes(self) -> tuple[Note, ...]:
        return (*self.cautions, *self.model_notes, *self.main_study.coded_notes)

    @property
    def model_notes(self) -> tuple[Note, ...]:
        """How the model was fitted, and what it lacks."""
        return (*self._settings(), *self.fitted.notes, *self.predictive_checks.notes, *self.table_notes)

    @property
    def cautions(self) -> tuple[Note, ...]:
        """Did the effect take? And, for all that the model omits: does it give the table's own error?"""
        main = self.performances_of(self.fitted.candidates.main)[0]
        at = self.nearest_size
        if self.is_chosen and self.planted and _is_notable(main.rows[at]["truth"] / self.planted):
            return (Note("rehearsals.effect_too_large", planted=self.planted),)
        std_errors = main.figures[at, 1]
        std_errors = std_errors[np.isfinite(std_errors)]
        if self.setup.sizes[at] != self.n or not std_errors.size:
            return ()
        low, median, high = np.quantile(std_errors, [_TAIL, 0.5, 1 - _TAIL])
        own = self.estimate.std_error
        if not low <= own <= high and _is_notable(own / median):
            return (Note("rehearsals.unusual_std_error", ratio=float(own / median)),)
        return ()

    def performances_of(self, name: str) -> list[Performance]:
        """One estimator's, at each strength of the latent nodes."""
        return [each for each in self.performances if each.estimator.name == name]

    def _settings(self) -> Iterator[Note]:
        estimate = self.estimate
        yield Note(
            "rehearsals.own_estimate",
            estimator=self.fitted.candidates.main,
            estimate=IntervalEstimate(estimate.value, estimate.std_error, estimate.interval),
            level=self.level,
            is_planted=self.planted is not None,
            is_replaced=self.is_chosen,
            is_fitted=self.planted != rounded(estimate.value),
        )
        if factors := self.fitted.fit.factors:
            yield Note(
                "rehearsals.latent_strength",
                links=tuple((latent, next(iter(children))) for latent, children in factors.items()),
                strengths=self.fitted.sweep.values,
                identified=self.identified,
            )


def _is_notable(ratio: float) -> bool:
    return not 1 / _NOTABLE_RATIO < ratio < _NOTABLE_RATIO
