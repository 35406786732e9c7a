"""The effects of several treatments side by side, each from a fit with its own controls."""

from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

from causal_dag.core.output import PathLike
from causal_dag.core.results import Result
from causal_dag.core.words import Cell, by_name, listing, number
from causal_dag.estimators.estimates import IntervalEstimate
from causal_dag.estimators.result import Estimate
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term, format_terms, name_list, set_text
from causal_dag.graph.question import Question
from causal_dag.reporting.estimates.assumptions import estimate_assumptions, seed_used
from causal_dag.reporting.estimates.phrases import chance_warning
from causal_dag.reporting.graphs.assumptions import graph_assumptions
from causal_dag.reporting.graphs.figure import graph_figure
from causal_dag.reporting.render.report import Figure, Report, Table

if TYPE_CHECKING:
    import pandas as pd

    from causal_dag.reporting.render.plots import Plot

_FIGURES = ("value", "std_error", "low", "high")


@dataclass(frozen=True)
class ChannelEffect:
    """One treatment. `reason` says why it has no `estimate`, or why that is not split."""

    name: str
    estimate: Estimate | None = None
    direct: IntervalEstimate | None = None
    indirect: IntervalEstimate | None = None
    direct_adjustment: frozenset[str] | None = None  # None where the graph alone settles the split.
    reason: str | None = None
    identified: bool = True

    @property
    def effect(self) -> IntervalEstimate | None:
        fit = self.estimate
        return None if fit is None else IntervalEstimate(fit.value, fit.std_error, fit.interval)

    @property
    def status(self) -> str:
        return "not estimated" if self.identified else "not identified"

    @property
    def split(self) -> dict[str, IntervalEstimate]:
        """The direct and indirect effect, where the data had a say in them."""
        if self.direct is None or self.indirect is None or self.direct_adjustment is None:
            return {}
        return {"direct": self.direct, "indirect": self.indirect}

    @property
    def returns(self) -> dict[str, IntervalEstimate]:
        """Marginal and average ROAS, where the treatment has a fitted curve."""
        roas = self.estimate.roas.get(self.name) if self.estimate else None
        return {"marginal": roas.marginal, "average": roas.average} if roas else {}


@dataclass(frozen=True, repr=False, eq=False)
class EachEstimate(Result):
    graph: Graph
    outcome: str
    effect: str
    each: dict[str, ChannelEffect]

    def __getitem__(self, treatment: str) -> ChannelEffect:
        return self.each[treatment]

    @property
    def complete(self) -> bool:
        """Whether every treatment has an estimate."""
        return all(channel.estimate for channel in self.each.values())

    @property
    def summary(self) -> "pd.DataFrame":
        """One row for each treatment and kind of effect."""
        import pandas as pd

        rows = [
            (name, kind, *_figures(part), None if part else channel.reason)
            for name, channel in self.each.items()
            for kind, part in {self.effect: channel.effect, **channel.split, **channel.returns}.items()
        ]
        frame = pd.DataFrame(rows, columns=["treatment", "effect", *_FIGURES, "reason"])
        return frame.astype(dict.fromkeys(_FIGURES, float))

    def plot(self, path: PathLike | None = None) -> "Plot":
        """A forest plot, also saved if ``path`` is given."""
        from causal_dag.reporting.estimates.forest_plot import channels_plot
        from causal_dag.reporting.render.plots import save_plot

        figure = channels_plot(self)
        if path is not None:
            save_plot(figure, path)
        return figure

    def report(self) -> Report:
        headline = f"The {self.effect} effect of each treatment on {self.outcome}, with its own controls."
        headline += self._lacking()
        columns = ("", "Estimate", "Std. error", "95% low", "95% high", "Naive", "Adjusted for")
        rows = [row for channel in self.each.values() for row in _rows(channel)]
        tables = [Table("", columns, rows), *self._returns(), Table("", (), self._settings())]
        return Report(headline, tables, self._notes(), [Figure("Effects and 95% intervals", self._svg)])

    def full_report(self) -> Report:
        fits = [channel.estimate for channel in self.each.values() if channel.estimate]
        plain = self.report()
        found = [f"{number(c.estimate.value)} for {name}" for name, c in self.each.items() if c.estimate]
        opening = f"The {self.effect} effect on {self.outcome} is {listing(found, most=6)}."
        unsure = chance_warning({name: c.estimate for name, c in self.each.items() if c.estimate})
        own = f"{opening} Each treatment has its own controls.{unsure}"
        return replace(
            plain,
            headline=f"{own}{self._lacking()}" if found else self._lacking().strip(),
            graph=graph_figure(self.graph, None, Question(tuple(map(Term, self.each)), self.outcome)),
            assumptions=estimate_assumptions(fits) if fits else list(graph_assumptions(self.graph)),
            seed=seed_used(fits),
        )

    def _fields(self) -> dict[str, Any]:
        return {
            "outcome": self.outcome,
            "effect": self.effect,
            "identified": all(channel.identified for channel in self.each.values()),
            "each": {name: _channel_fields(channel) for name, channel in self.each.items()},
            "notes": self._notes(),
        }

    def _lacking(self) -> str:
        lacking = [name for name, channel in self.each.items() if not channel.estimate]
        return f" There is no estimate for {name_list(lacking)}." if lacking else ""

    def _svg(self) -> str:
        from causal_dag.reporting.render.plots import plot_svg

        return plot_svg(self.plot())

    def _returns(self) -> list[Table]:
        """With a curve, the return on one more unit is not the return on a budget."""
        rows = [
            (name if kind == "marginal" else "", kind, part.value, *part.interval)
            for name, channel in self.each.items()
            for kind, part in channel.returns.items()
        ]
        return [Table("", ("", "ROAS", "Estimate", "95% low", "95% high"), rows)] if rows else []

    def _settings(self) -> list[tuple[str, str]]:
        fits = {name: channel.estimate for name, channel in self.each.items() if channel.estimate}
        labels = {"Method": "method", "Errors": "errors", "Rows": "rows"}
        values = {
            name: {"method": fit.method, "errors": fit.account.errors, "rows": f"{fit.n:,}"}
            for name, fit in fits.items()
        }
        return [
            (label, "; ".join(by_name({name: [own[key]] for name, own in values.items()})))
            for label, key in labels.items()
            if fits
        ]

    def _notes(self) -> list[str]:
        fitted = {name: channel for name, channel in self.each.items() if channel.estimate}
        notes = {
            name: [*filter(None, [channel.reason]), *channel.estimate.notes]
            for name, channel in fitted.items()
            if channel.estimate
        }
        overlapping = [
            f"Part of the total of {name} passes through {listing(later)}, so do not add their totals up."
            for name, channel in fitted.items()
            if (later := self._passes_through(channel))
        ]
        # An estimate carries the graph's notes. With none, the verdicts still rest on that graph.
        return [*overlapping, *by_name(notes)] if fitted else list(self.graph.notes)

    def _passes_through(self, channel: ChannelEffect) -> list[str]:
        assert channel.estimate is not None
        criterion = Criterion(self.graph, channel.estimate.plan.question)
        between = {criterion.window.term(node).name for node in criterion.carriers}
        return [name for name in self.each if name in between and name != channel.name]


def _figures(part: IntervalEstimate | None) -> tuple[float | None, ...]:
    return (None,) * len(_FIGURES) if part is None else (part.value, part.std_error, *part.interval)


def _rows(channel: ChannelEffect) -> list[tuple[Cell, ...]]:
    if (fit := channel.estimate) is None:
        return [(channel.name, *_figures(None), None, f"{channel.status.capitalize()}. {channel.reason}")]
    label = ", ".join(format_terms(fit.plan.question.treatment))
    controls = {"direct": set_text(channel.direct_adjustment or frozenset())}
    return [
        (label, *_figures(channel.effect), fit.naive, set_text(fit.adjustment)),
        *((f"  {kind}", *_figures(part), None, controls.get(kind)) for kind, part in channel.split.items()),
    ]


def _channel_fields(channel: ChannelEffect) -> dict[str, Any]:
    unknown = dict.fromkeys(("value", "std_error", "interval", "adjustment", "naive", "n"))
    return {
        **(channel.estimate.to_dict() if channel.estimate else unknown),
        "identified": channel.identified,
        "reason": channel.reason,
        "direct": channel.direct and {**asdict(channel.direct), "adjustment": channel.direct_adjustment},
        "indirect": channel.indirect and asdict(channel.indirect),
    }
