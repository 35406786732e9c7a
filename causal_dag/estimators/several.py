"""One treatment's effects side by side: for each of its arms, and on each of several outcomes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from causal_dag.display.output import PathLike
from causal_dag.display.report import Figure, Report, Result, Table
from causal_dag.display.words import by_name, listing, number
from causal_dag.errors import OptionError, suggest
from causal_dag.estimators.assumptions import estimate_assumptions, seed_used
from causal_dag.estimators.audience.evidence_words import evidence_tables, imbalance_warning
from causal_dag.estimators.options import ESTIMANDS
from causal_dag.estimators.result import Estimate
from causal_dag.graph.notation import format_terms

if TYPE_CHECKING:
    import pandas as pd

    from causal_dag.display.plots import Plot


@dataclass(frozen=True, repr=False, eq=False)
class Effects(Result):
    """``each`` goes by arm and outcome. The arm is "" where the treatment is a number."""

    each: dict[tuple[str, str], Estimate]

    def __getitem__(self, key: str | tuple[str, str]) -> Estimate:
        """By arm, by outcome, or by both where there are several of each."""
        if isinstance(key, tuple) and key in self.each:
            return self.each[key]
        if key not in self.labelled:
            raise OptionError(f"There is no effect for {key!r}.", suggest(str(key), self.labelled))
        return self.labelled[str(key)]

    @property
    def labelled(self) -> dict[str, Estimate]:
        varies = [len(set(names)) > 1 for names in zip(*self.each, strict=True)]
        return {
            " on ".join(name for name, shown in zip(key, varies, strict=True) if shown): fit
            for key, fit in self.each.items()
        }

    @property
    def summary(self) -> "pd.DataFrame":
        import pandas as pd

        rows = [
            (*key, fit.value, fit.std_error, *fit.interval, fit.naive, fit.estimand, fit.n)
            for key, fit in self.each.items()
        ]
        columns = ["arm", "outcome", "value", "std_error", "low", "high", "naive", "estimand", "n"]
        return pd.DataFrame(rows, columns=columns)

    @property
    def weights(self) -> "pd.DataFrame":
        return self._stacked("weights")

    @property
    def pairs(self) -> "pd.DataFrame":
        return self._stacked("pairs")

    def plot(self, path: PathLike | None = None) -> "Plot":
        """A forest plot, also saved if ``path`` is given."""
        from causal_dag.display.plots import save_plot
        from causal_dag.estimators.forest_plot import effects_plot

        figure = effects_plot(self)
        if path is not None:
            save_plot(figure, path)
        return figure

    def report(self) -> Report:
        fits = self.labelled
        question = next(iter(fits.values())).plan.question
        outcomes = {outcome for _, outcome in self.each}
        target = f" on {question.outcome}" if len(outcomes) == 1 else ""
        figures = listing((f"{number(fit.value)} for {label}" for label, fit in fits.items()), most=6)
        headline = (
            f"The {question.effect} effect of {listing(question.treatment_names)}{target} is {figures}."
        )
        if any(fit.biased for fit in fits.values()):
            headline = f"Biased: these controls give {figures}."
        if partial := [label for label, fit in fits.items() if fit.estimand not in ESTIMANDS]:
            headline += f" For {listing(partial, most=3)}, that holds among the rows with look-alikes only."
        warnings = (imbalance_warning(fit.account.evidence) for fit in fits.values() if fit.account.evidence)
        headline += next(filter(None, warnings), "")
        rows = [(label, f.value, f.std_error, *f.interval, f.naive, f.n) for label, f in fits.items()]
        columns = ("", "Estimate", "Std. error", "95% low", "95% high", "Naive", "Rows")
        settings: dict[str, Callable[[Estimate], str]] = {
            "Estimand": lambda fit: fit.meaning.replace(fit.plan.question.outcome, "the outcome", 1),
            "Adjusted for": lambda fit: listing(format_terms(fit.plan.controls), most=40) or "nothing",
            "Method": lambda fit: f"{fit.method}: {fit.account.description}",
        }
        said = [
            (title, "; ".join(by_name({label: [words(fit)] for label, fit in fits.items()})))
            for title, words in settings.items()
        ]
        evidence = self._distinct_evidence()
        titled = "{title} ({label})" if len(evidence) > 1 else "{title}"
        tables = [
            replace(table, title=titled.format(title=table.title or "Details", label=label))
            for label, own in evidence.items()
            for table in own
        ]
        pictures = [
            replace(figure, title=titled.format(title=figure.title, label=label))
            for label in evidence
            for figure in fits[label].account.figures
        ]
        return Report(
            headline,
            [Table("", columns, rows), Table("", (), said), *tables],
            self._notes(),
            [Figure("Effects and 95% intervals", self._svg), *pictures],
        )

    def full_report(self) -> Report:
        fits = list(self.each.values())
        return replace(
            self.report(),
            graph=fits[0].full_report().graph,
            assumptions=estimate_assumptions(fits),
            seed=seed_used(fits),
        )

    def _fields(self) -> dict[str, Any]:
        effects = [{"arm": arm or None, **fit.to_dict()} for (arm, _), fit in self.each.items()]
        return {"effects": effects, "notes": self._notes()}

    def _notes(self) -> list[str]:
        notes = by_name({label: list(fit.notes) for label, fit in self.labelled.items()})
        return [*notes, "Each interval holds for its own effect, with no allowance for how many there are."]

    def _distinct_evidence(self) -> dict[str, list[Table]]:
        """Outcomes with the same controls share their matches, so that their balance is shown once."""
        found: dict[str, list[Table]] = {}
        for label, fit in self.labelled.items():
            account = fit.account
            tables = [*(evidence_tables(account.evidence) if account.evidence else ()), *account.tables]
            if tables not in found.values():
                found[label] = tables
        return found

    def _stacked(self, name: str) -> "pd.DataFrame":
        import pandas as pd

        frames: dict[tuple[str, str], pd.DataFrame] = {
            key: getattr(fit, name) for key, fit in self.each.items()
        }
        return pd.concat(frames, names=["arm", "outcome"]).reset_index([0, 1]).reset_index(drop=True)

    def _svg(self) -> str:
        from causal_dag.display.plots import plot_svg

        return plot_svg(self.plot())
