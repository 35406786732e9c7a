"""Every check on one graph and table, and how the whole describes itself."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from causal_dag.core.output import PathLike
from causal_dag.core.results import Result
from causal_dag.core.words import counted, listing
from causal_dag.diagnostics.aa_test import check_aa
from causal_dag.diagnostics.findings import Finding, not_applicable
from causal_dag.diagnostics.fragility import Fragility, examine, unexamined
from causal_dag.diagnostics.independencies import check_independencies
from causal_dag.diagnostics.lift_test import check_lift_test
from causal_dag.diagnostics.observed import Observed
from causal_dag.diagnostics.placebos import check_future_treatment, check_negative_control
from causal_dag.diagnostics.settings import Settings
from causal_dag.diagnostics.valid_sets import check_valid_sets
from causal_dag.errors import OptionError, suggest
from causal_dag.estimators.result import Estimate
from causal_dag.graph.graph import Graph
from causal_dag.graph.question import Question
from causal_dag.reporting.graphs.figure import graph_figure
from causal_dag.reporting.render.report import Figure, Report, Table

if TYPE_CHECKING:
    from causal_dag.reporting.render.plots import Plot

_WORDS = {"failed": "FAILED", "informative": "for information", "not_applicable": "not run"}
_READING_SENSITIVITY = (
    "Each contour is what the estimate would become if a hidden cause explained that much of the treatment "
    "and of the outcome. The further the zero contour lies from the corner, the sturdier the finding."
)
_LIMIT_OF_CHECKS = (
    "The checks could have seen a fault. A weak one, or a table with few rows, can pass them all, and a "
    "hidden cause of just the treatment and the outcome leaves no trace in most."
)


@dataclass(frozen=True, repr=False, eq=False)
class Diagnosis(Result):
    checks: tuple[Finding, ...]
    estimate: Estimate | None
    fragility: Fragility
    notes: tuple[str, ...]
    graph: Graph
    seed: int

    @property
    def passed(self) -> bool:
        """Whether no check raised an alarm."""
        return all(check.passed for check in self.checks)

    @property
    def robustness_value(self) -> float | None:
        found = self.fragility.sensitivity
        return None if found is None else found.robustness_value

    def __getitem__(self, name: str) -> Finding:
        checks = {check.name: check for check in self.checks}
        if name not in checks:
            raise OptionError(f"There is no check '{name}'.", suggest(str(name), checks))
        return checks[name]

    def plot(self, path: PathLike | None = None) -> "Plot":
        """The sensitivity contours and the noisy control's curve, also saved if ``path`` is given."""
        found = self.fragility.sensitivity
        if found is None or self.estimate is None:
            raise OptionError("There is no sensitivity to plot.", self["hidden_confounder"].verdict)
        from causal_dag.diagnostics.plots import draw
        from causal_dag.reporting.render.plots import save_plot

        figure = draw(found, self.fragility.noisy, self.estimate.plan.question)
        if path is not None:
            save_plot(figure, path)
        return figure

    def report(self) -> Report:
        rows = [(_words(c.name), _WORDS.get(c.status, c.status), c.explanation) for c in self.checks]
        tables = [Table("", ("Check", "Verdict", "Why"), rows), *(c.table for c in self.checks if c.table)]
        figures = (
            [Figure("Sensitivity", self._svg, _READING_SENSITIVITY)] if self.fragility.sensitivity else []
        )
        effect = "" if self.estimate is None else f" {self.estimate.report().headline}"
        return Report(self._headline() + effect, tables, self.notes, figures)

    def full_report(self) -> Report:
        fitted = self.estimate and self.estimate.full_report()
        plain = self.report()
        return replace(
            plain,
            tables=[replace(plain.tables[0], title="The checks"), *plain.tables[1:]],
            graph=fitted.graph if fitted else graph_figure(self.graph),
            assumptions=[_LIMIT_OF_CHECKS, *(fitted.assumptions if fitted else ())],
            seed=self.seed,
        )

    def _headline(self) -> str:
        def named(status: str) -> list[str]:
            return [_words(check.name) for check in self.checks if check.status == status]

        failed = named("failed")
        passed = named("passed")
        cautions = named("caution")
        caution = f" See the caution on {listing(cautions)}." if cautions else ""
        if failed:
            return f"{counted(len(failed), 'check')} failed: {listing(failed)}.{caution}"
        if not passed:
            return f"No alarm, but no test speaks for the graph either.{caution}"
        return f"No alarm: {counted(len(passed), 'test')} passed, which does not prove the graph.{caution}"

    def _svg(self) -> str:
        from causal_dag.reporting.render.plots import plot_svg

        return plot_svg(self.plot())

    def _fields(self) -> dict[str, Any]:
        keys = ("name", "passed", "status", "explanation", "details")
        return {
            "passed": self.passed,
            "checks": [{key: getattr(check, key) for key in keys} for check in self.checks],
            "robustness_value": self.robustness_value,
            "estimate": None if self.estimate is None else self.estimate.to_dict(),
            "notes": self.notes,
        }


def run_checks(
    observed: Observed,
    whole: Observed,
    question: Question | None,
    fit: Estimate | None,
    settings: Settings,
    notes: list[str],
) -> Diagnosis:
    """``question`` is None where none is named, and ``fit`` also where the effect is not identified.

    ``whole`` also has the rows that the question leaves out, such as those of other arms.
    """
    why = "No treatment and outcome are named." if question is None else "The effect is not identified."
    fragility = unexamined(why) if fit is None else examine(fit, settings)
    focus = frozenset(() if question is None else (*question.treatment_names, question.outcome))
    found = [check_independencies(whole, focus), *fragility.findings]
    adjusted = fit.plan if fit is not None and not fit.plan.route else None
    if question is not None:
        controls = () if adjusted is None else adjusted.controls
        found.append(check_negative_control(observed, question, controls, settings.negative_controls))
    if fit is not None:
        found += [check_aa(fit, settings.fakes, settings.seed), check_lift_test(fit, settings.lift)]
        why = f"This is for adjustment, and the method is {fit.method}."
    if adjusted is not None:
        found.append(check_valid_sets(observed, adjusted))
        why = "The graph says that these controls are not valid."
        if adjusted.valid:
            found.append(check_future_treatment(observed, adjusted.question, adjusted.controls))
    by_name = {finding.name: finding for finding in found}
    order = ("independencies", "valid_sets", "aa_test", "negative_control", "future_treatment")
    names = (*order, *(finding.name for finding in fragility.findings), "lift_test")
    checks = tuple(by_name.get(name) or not_applicable(name, why) for name in names)
    said = (*notes, *(fit.notes if fit else observed.graph.notes), *observed.dataset.notes)
    return Diagnosis(checks, fit, fragility, tuple(dict.fromkeys(said)), observed.graph, settings.seed)


def _words(name: str) -> str:
    return "A/A test" if name == "aa_test" else name.replace("_", " ")
