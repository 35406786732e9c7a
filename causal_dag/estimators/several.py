"""One treatment's effects side by side: for each of its arms, and on each of several outcomes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from causal_dag.core.output import PathLike
from causal_dag.core.results import Result
from causal_dag.core.words import by_name, listing, number
from causal_dag.errors import OptionError, suggest
from causal_dag.estimators.options import ESTIMANDS
from causal_dag.estimators.result import Estimate
from causal_dag.graph.notation import format_terms, name_list
from causal_dag.reporting.estimates.assumptions import estimate_assumptions, seed_used
from causal_dag.reporting.estimates.phrases import FOREST_CAPTION, METHOD_TITLE, chance_warning
from causal_dag.reporting.groups.evidence import evidence_tables, imbalance_warning
from causal_dag.reporting.render.report import Figure, Report, Table
from causal_dag.tables.cells import quoted

if TYPE_CHECKING:
    import pandas as pd

    from causal_dag.reporting.render.plots import Plot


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
        from causal_dag.reporting.estimates.forest_plot import effects_plot
        from causal_dag.reporting.render.plots import save_plot

        figure = effects_plot(self)
        if path is not None:
            save_plot(figure, path)
        return figure

    def report(self) -> Report:
        fits = self.labelled
        has_arms, has_outcomes = (len(set(names)) > 1 for names in zip(*self.each, strict=True))
        rows = [(label, f.value, f.std_error, *f.interval, f.naive, f.n) for label, f in fits.items()]
        columns = ("", "Estimate", "Std. error", "95% low", "95% high", "Naive", "Rows")
        settings: dict[str, Callable[[Estimate], str]] = {
            "Estimand": lambda fit: fit.meaning_for(
                "each outcome" if has_outcomes else fit.plan.question.outcome, "an arm" if has_arms else None
            ),
            "Adjusted for": lambda fit: name_list(format_terms(fit.plan.controls), most=40) or "nothing",
            "Method": lambda fit: f"{fit.method}: {fit.account.description}",
        }
        said = [
            (title, "; ".join(by_name({label: [words(fit)] for label, fit in fits.items()})))
            for title, words in settings.items()
        ]
        evidence = self._distinct_evidence()

        def titled(title: str, label: str) -> str:
            return title if len(evidence) == 1 else f"{title}, for {label}" if title else f"For {label}"

        tables = [
            replace(table, title=titled(table.title, label))
            for label, own in evidence.items()
            for table in own
        ]
        pictures = [
            replace(figure, title=titled(figure.title, label))
            for label in evidence
            for figure in fits[label].report().figures
        ]
        return Report(
            self._headline(),
            [Table("", columns, rows), Table("", (), said), *tables],
            self._notes(),
            [Figure("Effects and 95% intervals", self._svg, FOREST_CAPTION), *pictures],
        )

    def full_report(self) -> Report:
        fits = list(self.each.values())
        plain = self.report()
        figures, method, *evidence = plain.tables
        return replace(
            plain,
            headline=plain.headline + chance_warning(self.labelled),
            tables=[replace(figures, title="In figures"), *evidence, replace(method, title=METHOD_TITLE)],
            graph=fits[0].full_report().graph,
            assumptions=estimate_assumptions(fits),
            seed=seed_used(fits),
        )

    def _fields(self) -> dict[str, Any]:
        effects = [{"arm": arm or None, **fit.to_dict()} for (arm, _), fit in self.each.items()]
        return {"effects": effects, "notes": self._notes()}

    def _headline(self) -> str:
        fits = self.labelled
        first = next(iter(fits.values()))
        question = first.plan.question
        arms = first.dataset.arms
        target = f" on {question.outcome}" if len({outcome for _, outcome in self.each}) == 1 else ""
        target += f", against {quoted(arms[1])}," if arms else ""
        subject = f"{question.effect} effect of {listing(question.treatment_names)}{target}"
        said = {label: f"{number(fit.value)} for {label}" for label, fit in fits.items()}
        sentences = []
        if biased := [said[label] for label, fit in fits.items() if fit.biased]:
            sentences.append(f"Biased: these controls give {listing(biased, most=6)}.")
        if sound := [said[label] for label, fit in fits.items() if not fit.biased]:
            sentences.append(f"The {subject} is {listing(sound, most=6)}.")
        compared = {label: fit for label, fit in fits.items() if fit.account.evidence}
        if partial := [label for label, fit in compared.items() if fit.estimand not in ESTIMANDS]:
            sentences.append(
                f"For {listing(partial, most=3)}, that holds among the rows with look-alikes only."
            )
        if first.plan.estimand == "att":
            sentences.append("Each is averaged over the treated.")
        warnings = (imbalance_warning(fit.account.evidence) for fit in fits.values() if fit.account.evidence)
        return " ".join(sentences) + next(filter(None, warnings), "")

    def _notes(self) -> list[str]:
        notes = by_name({label: list(fit.notes) for label, fit in self.labelled.items()})
        return [*notes, "Each interval holds for its own effect, with no allowance for how many there are."]

    def _distinct_evidence(self) -> dict[str, list[Table]]:
        """Outcomes with the same controls share their matches, so that their balance is shown once."""
        found: dict[str, list[Table]] = {}
        for label, fit in self.labelled.items():
            tables = list(fit.account.tables)
            if fit.account.evidence:
                balance, sizes = evidence_tables(fit.account.evidence)
                tables = [balance, replace(sizes, title="Group sizes"), *tables]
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
        from causal_dag.reporting.render.plots import plot_svg

        return plot_svg(self.plot())
