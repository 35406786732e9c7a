"""What a measured lift and a planned one both know, and say in the same way."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

from causal_dag.campaigns.lift.assumptions import lift_assumptions
from causal_dag.campaigns.lift.cohorts import Run
from causal_dag.campaigns.lift.history import PlaceboDate, earlier_starts, smallest_detectable
from causal_dag.campaigns.lift.inference import Verdict
from causal_dag.core.output import PathLike
from causal_dag.core.results import Result
from causal_dag.core.words import counted, listing
from causal_dag.reporting.render.page_layout import plot_figure, titled_tables
from causal_dag.reporting.render.report import Figure, Report, Table

_MOST_WEIGHTS = 10
_READING = (
    "Before the start, the two upper lines should agree and the gap should lie near 0. After it, the gap is "
    "the lift. Grey lines are untreated units put through the same analysis: they show what chance can do."
)
_TESTS = {
    "permutation": "permutation over placebo units",
    "conformal": "permutation over units and dates, with a model of the gaps' persistence",
    "persistence": "from the persistence of the gaps",
    "units": "from the spread between units",
    "none": "none",
}


@dataclass(frozen=True, repr=False, eq=False)
class Findings(Result):
    run: Run
    verdict: Verdict
    cost: float | None
    notes: tuple[str, ...]

    @cached_property
    def placebo_dates(self) -> tuple[PlaceboDate, ...]:
        return earlier_starts(self.run)

    @property
    def detectable_lift(self) -> float:
        """Per treated unit and period, with 80% power at the 5% level."""
        return smallest_detectable(self.verdict, self.placebo_dates)

    @property
    def method(self) -> str:
        return self.run.recipe.method

    @property
    def weights(self) -> dict[str, float]:
        """Each donor that takes part, from the heaviest down. Cohorts' weights are averaged."""
        pooled = self.run.pooled([fit.weights for fit in self.run.fits]).tolist()
        named = zip(self.run.panel.donor_names, pooled, strict=True)
        return dict(sorted(((n, w) for n, w in named if w > 1e-12), key=lambda pair: (-pair[1], pair[0])))

    @property
    def observed(self) -> float:
        """The outcome's mean over the treated unit-periods."""
        return float(
            self.run.pooled([cohort.members[:, cohort.start :].mean() for cohort in self.run.cohorts])
        )

    def plot(self, path: PathLike | None = None) -> Any:
        """The outcome against its prediction, and the event study, also saved if ``path`` is given."""
        from causal_dag.campaigns.lift.plots import plot_lift

        return plot_lift(self.run, self.verdict, self._window, path)

    @property
    def _window(self) -> str:
        return "Campaign"

    def _figures(self) -> list[Figure]:
        return [plot_figure("The treated units against their prediction", self.plot, _READING)]

    def _page(self, *titles: str) -> Report:
        plain: Report = self.report()
        tables = titled_tables(plain, *titles, "The donors' weights", "How it was estimated")
        return replace(plain, tables=tables, assumptions=list(lift_assumptions(self.run, self.verdict)))

    def _weights_table(self) -> Table:
        rows = list(self.weights.items()) if self.method == "synthetic_control" else []
        if len(rows) > _MOST_WEIGHTS + 1:
            rest = rows[_MOST_WEIGHTS:]
            rows[_MOST_WEIGHTS:] = [(f"{len(rest):,} more", sum(weight for _, weight in rest))]
        return Table("", ("Donor", "Weight"), [(name, f"{weight:.3f}") for name, weight in rows])

    def _settings(self) -> list[tuple[str, str]]:
        panel = self.run.panel
        return [
            ("Treated", listing(panel.treated_names, most=6)),
            ("Donors", counted(len(panel.donors), "unit")),
            ("Method", f"{self.method}: {self.run.recipe}"),
            ("Test", _TESTS[self.verdict.kind]),
        ]

    def _shared_fields(self) -> dict[str, Any]:
        run = self.run
        return {
            "outcome": run.panel.outcome,
            "method": self.method,
            "align": run.recipe.align,
            "trend": run.recipe.is_detrended,
            "inference": self.verdict.kind,
            "treated": run.panel.treated_names,
            "donors": sorted(run.panel.donor_names),
            "weights": self.weights,
            "placebo_dates": [asdict(date) for date in self.placebo_dates],
            "detectable_lift": self.detectable_lift,
            "cost": self.cost,
            "notes": self.notes,
        }
