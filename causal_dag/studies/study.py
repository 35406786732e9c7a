"""The result of a simulation study."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from causal_dag.core.output import PathLike
from causal_dag.core.results import Result
from causal_dag.errors import OptionError, require_choice
from causal_dag.reporting.render.report import Report
from causal_dag.simulation.streams import Array
from causal_dag.studies import study_report
from causal_dag.studies.assumptions import study_assumptions
from causal_dag.studies.lesson import lesson
from causal_dag.studies.sample_size import (
    SampleSize,
    crossovers,
    require_goals,
    size_for_power,
    size_for_width,
)
from causal_dag.studies.scores import Score, Truths, score
from causal_dag.studies.setup import Cell, Setup
from causal_dag.studies.tasks import DRAWN

if TYPE_CHECKING:
    import pandas as pd

    from causal_dag.reporting.render.plots import Plot

PLOT_KINDS = ("convergence", "rmse", "coverage", "zip", "sweep", "accumulation")


@dataclass(frozen=True, repr=False, eq=False)
class Study(Result):
    setup: Setup
    truths: Truths
    # Shape (cells, estimators, sizes, 4, replications): value, standard error, low and high.
    figures: Array
    # These only change what is shown.
    width: float | None = None
    power: float | None = None
    all_measures: bool = False

    @property
    def seed(self) -> int:
        return self.setup.seed

    @cached_property
    def scores(self) -> tuple[Score, ...]:
        return score(self.setup, self.truths, self.figures)

    @property
    def summary(self) -> "pd.DataFrame":
        """A row for each estimator, size and cell of the sweep. ``NAME_mcse`` is a Monte Carlo error."""
        import pandas as pd

        return pd.DataFrame(self._summary_rows())

    @property
    def draws(self) -> "pd.DataFrame":
        """A row for each replication as well. A failure has no value."""
        import pandas as pd

        count = self.setup.replications
        rows = self._summary_rows()
        keys = ["estimator", "n", *self._swept(self.setup.cells[0]), "truth"]
        frame = pd.DataFrame(rows)[keys].loc[np.arange(len(rows)).repeat(count)].reset_index(drop=True)
        drawn = {name: self.figures[..., k, :].flatten() for k, name in enumerate(DRAWN)}
        return frame.assign(replication=np.tile(np.arange(count), len(rows)), **drawn)

    @cached_property
    def notes(self) -> tuple[str, ...]:
        return (*self.setup.notes, *study_report.findings(self))

    def sample_size(self, *, width: float | None = None, power: float | None = None) -> list[SampleSize]:
        """For each estimator, the size that gives intervals this wide on average, or this power."""
        require_goals(width, power)
        if width is None and power is None:
            raise OptionError("A sample size needs a goal.", "Give width= or power=.")
        goals = (size_for_width, width), (size_for_power, power)
        return [size_for(each, goal) for size_for, goal in goals if goal is not None for each in self.scores]

    def crossovers(self) -> list[SampleSize]:
        """For each biased estimator, the size past which an unbiased one has the lower RMSE."""
        return crossovers(self.scores)

    def sizes_asked_for(self) -> list[SampleSize]:
        return self.sample_size(width=self.width, power=self.power) if self.width or self.power else []

    def plot(
        self,
        kind: str = "convergence",
        path: PathLike | None = None,
        *,
        n: int | None = None,
        at: Mapping[str, float] | None = None,
    ) -> "Plot":
        """A matplotlib figure, also saved if ``path`` is given.

        The zip and sweep plots show one size, ``n``: by default the largest. In a sweep, the other plots
        show the first cell whose parameters agree with ``at``.
        """
        from causal_dag.reporting.render.plots import save_plot
        from causal_dag.studies.plots import draw

        require_choice("kind of plot", kind, PLOT_KINDS)
        sizes = self.setup.sizes
        require_choice("size", str(n or sizes[-1]), map(str, sizes))
        cells = [cell for cell in self.setup.cells if (at or {}).items() <= cell.values.items()]
        if not cells:
            raise OptionError(f"The sweep has no cell with {dict(at or {})}.")
        figure = draw(self, kind, cells, sizes.index(n or sizes[-1]))
        if path is not None:
            save_plot(figure, path)
        return figure

    def report(self) -> Report:
        return study_report.report(self)

    def full_report(self) -> Report:
        page = study_report.page(self.report(), self.setup, study_assumptions(self.setup))
        return replace(page, headline=f"{lesson(self.scores)} {page.headline}")

    def _fields(self) -> dict[str, Any]:
        return {
            "summary": self._summary_rows(),
            "estimators": [
                {
                    "name": each.name,
                    "method": each.plan.method if each.plan else "function",
                    "adjustment": each.plan.adjustment if each.plan else None,
                    "valid": each.valid,
                    "effect": str(each.question),
                    "estimand": each.estimand,
                }
                for each in self.setup.cells[0].entrants
            ],
            "sizes": self.setup.sizes,
            "replications": self.setup.replications,
            "seed": self.seed,
            "sample_sizes": list(map(asdict, self.sizes_asked_for())),
            "crossovers": list(map(asdict, self.crossovers())),
            "notes": self.notes,
        }

    def _swept(self, cell: Cell) -> dict[str, float]:
        """A parameter that is named like a measure, such as ``sd``, becomes ``sweep_sd``."""
        taken = {"estimator", "n", "valid", "replication", *DRAWN, *self.scores[0].rows[0]}
        return {f"sweep_{name}" if name in taken else name: value for name, value in cell.values.items()}

    def _summary_rows(self) -> list[dict[str, Any]]:
        return [
            {
                "estimator": each.entrant.name,
                "n": n,
                **self._swept(each.cell),
                **row,
                "valid": each.entrant.valid,
            }
            for each in self.scores
            for n, row in zip(each.sizes, each.rows, strict=True)
        ]
