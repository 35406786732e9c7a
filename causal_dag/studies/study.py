"""The result of a simulation study."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from causal_dag.core.notes import HasNotes, Note
from causal_dag.core.output import PathLike
from causal_dag.core.results import Result, presenter, saved
from causal_dag.errors import OptionError, require_choice
from causal_dag.simulation.streams import Array
from causal_dag.studies.estimators import DRAWN
from causal_dag.studies.findings import findings
from causal_dag.studies.options import PLOT_KINDS, SummaryOptions
from causal_dag.studies.performance import Performance, Truths, assess
from causal_dag.studies.sample_size import SampleSize, crossovers, size_for_power, size_for_width
from causal_dag.studies.setup import Cell, Setup

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Study(HasNotes, Result):
    """How each estimator did on many simulated data sets.

    Attributes
    ----------
    summary : DataFrame
        The measures of each estimator, at each size and in each cell of the sweep.
    draws : DataFrame
        Each replication's estimate, standard error and interval.
    figures : ndarray
        The same, of shape (cells, estimators, sizes, 4, replications): value, standard error, low and high.
    level : float
        The confidence level of the intervals.
    seed : int
        The seed of every draw.
    notes : tuple of str
        Remarks on the design, on failures, and on trouble that the graph does not predict.

    Examples
    --------
    >>> import causal_dag as cd
    >>> study = cd.run_study("simulations/paid_search_simple.yaml", [52, 520], 200)
    >>> study.summary[["estimator", "n", "valid"]].tail(2)
      estimator    n  valid
    2  adjusted   52   True
    3  adjusted  520   True
    >>> len(study.draws)
    800
    """

    presented_by = "studies.study"

    setup: Setup
    truths: Truths
    figures: Array
    options: SummaryOptions

    @property
    def seed(self) -> int:
        return self.setup.seed

    @property
    def level(self) -> float:
        return self.setup.level

    @cached_property
    def performances(self) -> tuple[Performance, ...]:
        """By cell, and then by estimator."""
        return assess(self.setup, self.truths, self.figures)

    @cached_property
    def coded_notes(self) -> tuple[Note, ...]:
        return (*self.setup.notes, *findings(self.setup, self.performances))

    @property
    def summary_rows(self) -> list[dict[str, Any]]:
        """The rows of `summary`, with no need for pandas."""
        return [
            {
                "estimator": each.estimator.name,
                "n": n,
                **self._sweep_columns(each.cell),
                **row,
                "valid": each.estimator.valid,
            }
            for each in self.performances
            for n, row in zip(each.sizes, each.rows, strict=True)
        ]

    @property
    def summary(self) -> "pd.DataFrame":
        """A row for each estimator, size and cell of the sweep. ``NAME_mcse`` is a Monte Carlo error."""
        import pandas as pd

        return pd.DataFrame(self.summary_rows)

    @property
    def draws(self) -> "pd.DataFrame":
        """A row for each replication as well. A failure has no value."""
        count = self.setup.replications
        keys = self.summary[["estimator", "n", *self._sweep_columns(self.setup.cells[0]), "truth"]]
        frame = keys.loc[keys.index.repeat(count)].reset_index(drop=True)
        drawn = {name: self.figures[..., k, :].flatten() for k, name in enumerate(DRAWN)}
        truths = [truth for cell in self.truths for by_size in cell for truth in by_size]
        drawn["truth"] = np.concatenate(
            [each.by_replication[:count] or np.full(count, each.value) for each in truths]
        )
        return frame.assign(replication=np.tile(np.arange(count), len(keys)), **drawn)

    def sample_size(self, *, width: float | None = None, power: float | None = None) -> list[SampleSize]:
        """The size that each estimator needs for a goal.

        Parameters
        ----------
        width : float, optional
            The average width of the interval, from low to high.
        power : float, optional
            How often the interval should exclude zero.

        Returns
        -------
        list of SampleSize
            One for each goal, cell of the sweep and estimator.
        """
        if width is None and power is None:
            raise OptionError("A sample size needs a goal.", "Give width= or power=.")
        goals = SummaryOptions.parse({"width": width, "power": power})
        goals.require_power_above_size(self.level)
        return self._sizes_for(goals)

    def sizes_asked_for(self) -> list[SampleSize]:
        """The sizes for the ``width`` and ``power`` with which the study was run or opened."""
        return self._sizes_for(self.options)

    def crossovers(self) -> list[SampleSize]:
        """For each biased estimator, the size past which an unbiased one has the lower RMSE.

        Returns
        -------
        list of SampleSize
        """
        return crossovers(self.performances)

    def plot(
        self,
        kind: str = "convergence",
        path: PathLike | None = None,
        *,
        n: int | None = None,
        at: Mapping[str, float] | None = None,
    ) -> "Figure":
        """Draw the study.

        Parameters
        ----------
        kind : {'convergence', 'rmse', 'coverage', 'zip', 'sweep', 'accumulation'}
            The kind of plot.
        path : str or path, optional
            A ``.png``, ``.svg`` or ``.pdf`` file in which to save the picture too.
        n : int, optional
            The size that the zip and sweep plots show. Default: the largest.
        at : mapping, optional
            Values of swept parameters. The other plots show the first cell that agrees with them.

        Returns
        -------
        matplotlib.figure.Figure
        """
        require_choice("kind of plot", kind, PLOT_KINDS)
        sizes = self.setup.sizes
        n = n or sizes[-1]
        require_choice("size", str(n), map(str, sizes))
        at = dict(at or {})
        shown = [each for each in self.performances if at.items() <= each.cell.values.items()]
        if not shown:
            raise OptionError(f"The sweep has no cell with {at}.")
        return saved(presenter("studies.plots").draw(kind, shown, sizes.index(n), self.seed), path)

    def _sizes_for(self, goals: SummaryOptions) -> list[SampleSize]:
        sizes = []
        if goals.width is not None:
            sizes += [size_for_width(each, goals.width) for each in self.performances]
        if goals.power is not None:
            sizes += [size_for_power(each, goals.power) for each in self.performances]
        return sizes

    def _sweep_columns(self, cell: Cell) -> dict[str, float]:
        """A parameter that is named like a measure, such as ``sd``, becomes ``sweep_sd``."""
        taken = {"estimator", "n", "valid", "replication", *DRAWN, *self.performances[0].rows[0]}
        return {f"sweep_{name}" if name in taken else name: value for name, value in cell.values.items()}
