"""`check` and `identify` on a model: the graph's verdict, and what linear equations add to it."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from itertools import combinations, islice
from typing import TYPE_CHECKING, Any, TypeVar

from causal_dag.core.words import number
from causal_dag.graph.checking import Check
from causal_dag.graph.identification import Identification
from causal_dag.graph.notation import Term, set_text
from causal_dag.reporting.render.report import Report, Table
from causal_dag.simulation.linear_form import NotLinear, linear_forms
from causal_dag.simulation.model import Model, whole_number

if TYPE_CHECKING:
    from causal_dag.simulation.bias_shares import PathBias

Answer = TypeVar("Answer", Check, Identification)
DEFAULT_ROWS = 156
_ROUNDING = 1e-7
_MINIMAL_SETS_RANKED = 20
_ALL_SETS_UP_TO = 6
_ROWS_PRINTED = 10


@dataclass(frozen=True)
class Exact:
    """Where a plain regression on the controls ends up, and its standard error with ``n`` rows."""

    limit: float
    truth: float
    bias: float
    std_error: float
    n: int
    paths: "tuple[PathBias, ...]"


@dataclass(frozen=True)
class RankedSet:
    adjustment: frozenset[str]
    std_error: float


@dataclass(frozen=True, repr=False)
class ModelCheck(Check):
    model: Model = field(kw_only=True)
    n: int = field(default=DEFAULT_ROWS, kw_only=True)

    @property
    def exact(self) -> Exact | None:
        """None where the model is not linear."""
        return self._solved if isinstance(self._solved, Exact) else None

    def report(self) -> Report:
        report = super().report()
        exact = self._solved
        if isinstance(exact, str):
            return replace(report, notes=[*report.notes, _no_exact_answer(exact)])
        figures = [
            ("Converges to", number(exact.limit, 5)),
            ("True effect", number(exact.truth, 5)),
            ("Bias", number(exact.bias)),
            (f"Standard error at n = {exact.n:,}", number(exact.std_error)),
        ]
        shares = [(each.path, each.bias, f"{each.share:.0%}") for each in exact.paths[:_ROWS_PRINTED]]
        tables = [
            Table("This regression, exactly", (), figures),
            Table("Where the bias comes from", ("Path", "Bias", "Share"), shares),
        ]
        notes = list(report.notes)
        if exact.bias and self.valid:
            notes.append("The equations hold a dependence that the graph leaves out, such as ar1 noise.")
        elif exact.bias and not exact.paths:
            notes.append("The bias has no split by path here: lags or controls make the paths interact.")
        return replace(report, tables=[*report.tables, *tables], notes=notes)

    def _fields(self) -> dict[str, Any]:
        return {**super()._fields(), "exact": self.exact and asdict(self.exact)}

    @cached_property
    def _solved(self) -> Exact | str:
        from causal_dag.simulation.bias_shares import bias_shares
        from causal_dag.simulation.exact import LinearModel
        from causal_dag.simulation.truth import true_effects

        question = self.question
        ends = (Term(self.question.outcome), *self.question.treatment)
        if not set(ends).isdisjoint(self.terms):
            return "a control is the treatment or the outcome"
        try:
            used = [term.name for term in (*ends, *self.terms)]
            _require_numbers(self.model, used)
            linear = LinearModel(self.model, used)
            limit = linear.limit(question, self.terms)
        except NotLinear as reason:
            return str(reason)
        truth = true_effects(self.model, question, "ate", [DEFAULT_ROWS])[0].value
        scale = _ROUNDING * (abs(truth) + min(limit.variance**0.5, abs(limit.value) + 1))
        value = truth if abs(limit.value - truth) <= scale else limit.value
        paths = bias_shares(self.model, linear, question, self.terms, value - truth)
        return Exact(value, truth, value - truth, limit.std_error(self.n), self.n, paths)


@dataclass(frozen=True, repr=False)
class ModelIdentification(Identification):
    model: Model = field(kw_only=True)
    n: int = field(default=DEFAULT_ROWS, kw_only=True)

    @property
    def ranked_sets(self) -> tuple[RankedSet, ...]:
        """Valid sets, the most precise first. Empty where the model is not linear."""
        return () if isinstance(self._ranking, str) else self._ranking

    def report(self) -> Report:
        report = super().report()
        if isinstance(self._ranking, str):
            return replace(report, notes=[*report.notes, _no_exact_answer(self._ranking)])
        rows = [(set_text(each.adjustment), each.std_error) for each in self._ranking[:_ROWS_PRINTED]]
        table = Table(
            "By precision, in this model", ("Adjust for", f"Standard error at n = {self.n:,}"), rows
        )
        return replace(report, tables=[*report.tables, table])

    def full_report(self) -> Report:
        from causal_dag.reporting.graphs.explorer.bias_gauge import with_gauge

        page = super().full_report()
        gauged = page.explorer and with_gauge(page.explorer, self.model, self.question, self.n)
        return replace(page, explorer=gauged)

    def _fields(self) -> dict[str, Any]:
        return {**super()._fields(), "ranked_sets": list(map(asdict, self.ranked_sets)), "n": self.n}

    @cached_property
    def _ranking(self) -> tuple[RankedSet, ...] | str:
        sets = {names: self.graph.terms(names) for names in self._valid_sets()}
        used = {*self.question.treatment_names, self.question.outcome}
        used.update(term.name for terms in sets.values() for term in terms)
        try:
            _require_numbers(self.model, used)
            linear_forms(self.model, used)  # Asking first spares other models the import of NumPy.
            from causal_dag.simulation.exact import LinearModel

            linear = LinearModel(self.model, used)
            limits = {names: linear.limit(self.question, sorted(terms)) for names, terms in sets.items()}
        except NotLinear as reason:
            return str(reason) if sets else ()
        ranked = [RankedSet(names, limit.std_error(self.n)) for names, limit in limits.items()]
        return tuple(
            sorted(ranked, key=lambda each: (float(f"{each.std_error:.9g}"), sorted(each.adjustment)))
        )

    def _valid_sets(self) -> set[frozenset[str]]:
        """The named sets and, where few nodes matter, every valid set of them."""
        if self.recommended is None or self.canonical_set is None:
            return set()
        sets = {self.recommended, self.canonical_set, *islice(self.minimal_sets(), _MINIMAL_SETS_RANKED)}
        window = self.criterion.window
        kept = window.nodes(self.include)
        pool = sorted(window.nodes(self.graph.terms(self.recommended | self.canonical_set)) - kept)
        for size in range(len(pool)) if len(pool) <= _ALL_SETS_UP_TO else ():
            options = (kept.union(nodes) for nodes in combinations(pool, size))
            sets.update(window.names(nodes) for nodes in options if self.criterion.is_valid(nodes))
        return sets


def with_model(answer: Answer, model: Model, n: int | None) -> Answer:
    kind: Any = ModelCheck if isinstance(answer, Check) else ModelIdentification
    stated = {each.name: getattr(answer, each.name) for each in fields(answer)}
    rows = DEFAULT_ROWS if n is None else whole_number(n, "The number of rows", 1)
    extended: Answer = kind(**stated, model=model, n=rows)
    return extended


def _require_numbers(model: Model, names: Iterable[str]) -> None:
    for name in sorted(names):
        if model.graph.details(name).type == "category":
            raise NotLinear(f"{name} is a category, which a regression fits level by level")


def _no_exact_answer(reason: str) -> str:
    return f"There are no exact figures, because {reason}. 'study' finds them by simulation."
