"""`check` and `identify` on a model: the graph's verdict, and what linear equations add to it.

The limits and standard errors come from `causal_dag.simulation.exact`. It needs NumPy, and so is loaded only
for a model that is linear.
"""

from collections.abc import Collection
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import combinations, islice
from typing import TYPE_CHECKING, Any, TypeVar, cast

from causal_dag.core.notes import Note
from causal_dag.graph.answer import Answer
from causal_dag.graph.checking import Check
from causal_dag.graph.identification import Identification
from causal_dag.graph.notation import Term
from causal_dag.graph.options import DEFAULT_ROWS, ModelOptions
from causal_dag.simulation.bias_shares import PathBias, bias_shares, significant
from causal_dag.simulation.linear_form import NotLinearError, linear_forms
from causal_dag.simulation.model import Model
from causal_dag.simulation.target import Target

if TYPE_CHECKING:
    from causal_dag.simulation.exact import LinearModel

AnyAnswer = TypeVar("AnyAnswer", bound=Answer)
# A relative bias under this is rounding, or the tail that a steady state cuts off at a billionth.
# tests/simulation/test_exact.py checks that valid sets then have a bias of exactly zero.
ROUNDING = 1e-7
# Both are judgements: each set costs a regression, and six nodes have 64 subsets.
_MINIMAL_SETS_RANKED = 20
_ALL_SETS_UP_TO = 6


@dataclass(frozen=True)
class Exact:
    """Where a plain regression on the controls ends up, and how fast.

    Attributes
    ----------
    limit, truth, bias : float
        What the estimate converges to, the true effect, and their difference.
    std_error : float
        The estimate's sampling standard deviation with ``n`` rows.
    paths : tuple of PathBias
        The bias by path, largest first. Empty where the parts would not add up.
    """

    limit: float
    truth: float
    bias: float
    std_error: float
    n: int
    paths: tuple[PathBias, ...]


@dataclass(frozen=True)
class RankedSet:
    """A valid set, and the standard error of a regression that adjusts for it."""

    adjustment: frozenset[str]
    std_error: float


@dataclass(frozen=True, repr=False, kw_only=True)
class ModelCheck(Check):
    """A `Check` on a model.

    Attributes
    ----------
    exact : Exact or None
        The regression's limit, bias and standard error. None where the model is not linear.
    n : int
        The rows behind the standard error.

    Examples
    --------
    >>> import causal_dag as cd
    >>> model = cd.Model({"z": "normal(0, 1)", "x": "z + normal(0, 1)", "y": "2 * x + z"})
    >>> round(cd.check(model, treatment="x", outcome="y").exact.bias, 6)
    0.5
    """

    presented_by = "graphs.model_check"

    model: Model
    n: int

    @property
    def exact(self) -> Exact | None:
        """The regression's limit, bias and standard error. None where the model is not linear."""
        return None if isinstance(self._solved, Note) else self._solved

    @property
    def why_not_exact(self) -> Note | None:
        return self._solved if isinstance(self._solved, Note) else None

    @cached_property
    def _solved(self) -> Exact | Note:
        question = self.question
        ends = (Term(question.outcome), *question.treatment)
        try:
            if not set(ends).isdisjoint(self.terms):
                raise NotLinearError("a control is the treatment or the outcome")
            linear = _linear_model(self.model, [term.name for term in (*ends, *self.terms)])
            limit = linear.limit(question, self.terms)
        except NotLinearError as reason:
            return Note("graphs.not_exact", reason=str(reason))
        from causal_dag.simulation.truth import true_effects

        truth = true_effects(self.model, Target(question), [DEFAULT_ROWS])[0].value
        tolerance = ROUNDING * (abs(truth) + min(limit.variance**0.5, abs(limit.value) + 1))
        value = truth if abs(limit.value - truth) <= tolerance else limit.value
        bias = value - truth
        return Exact(
            limit=value,
            truth=truth,
            bias=bias,
            std_error=limit.std_error(self.n),
            n=self.n,
            paths=bias_shares(self.model, linear, question, self.terms, bias),
        )


@dataclass(frozen=True, repr=False, kw_only=True)
class ModelIdentification(Identification):
    """An `Identification` on a model.

    Attributes
    ----------
    ranked_sets : tuple of RankedSet
        Valid sets, the most precise first. Empty where the model is not linear.
    n : int
        The rows behind their standard errors.
    level : float
        The confidence level of the simulated bias on the page, where the model is not linear.

    Examples
    --------
    >>> import causal_dag as cd
    >>> found = cd.identify("simulations/paid_search.yaml", n=500)
    >>> found.ranked_sets[0].adjustment == found.recommended
    True
    """

    presented_by = "graphs.model_identification"

    model: Model
    n: int
    level: float

    @property
    def ranked_sets(self) -> tuple[RankedSet, ...]:
        """Valid sets, the most precise first. Empty where the model is not linear."""
        return () if isinstance(self._ranking, Note) else self._ranking

    @property
    def why_not_exact(self) -> Note | None:
        return self._ranking if isinstance(self._ranking, Note) else None

    @cached_property
    def _ranking(self) -> tuple[RankedSet, ...] | Note:
        sets = {names: sorted(self.graph.terms(names)) for names in self._valid_sets()}
        if not sets:
            return ()
        used = {*self.question.treatment_names, self.question.outcome}
        used.update(term.name for terms in sets.values() for term in terms)
        try:
            linear = _linear_model(self.model, used)
            limits = {names: linear.limit(self.question, terms) for names, terms in sets.items()}
        except NotLinearError as reason:
            return Note("graphs.not_exact", reason=str(reason))
        ranked = [RankedSet(names, limit.std_error(self.n)) for names, limit in limits.items()]
        return tuple(sorted(ranked, key=lambda each: (significant(each.std_error), sorted(each.adjustment))))

    def _valid_sets(self) -> set[frozenset[str]]:
        """The named sets and, where few nodes matter, every valid set of them."""
        if self.recommended is None or self.canonical_set is None:
            return set()
        sets = {self.recommended, self.canonical_set, *islice(self.minimal_sets(), _MINIMAL_SETS_RANKED)}
        window = self.criterion.window
        kept = window.nodes(self.include)
        pool = sorted(window.nodes(self.graph.terms(self.recommended | self.canonical_set)) - kept)
        if len(pool) <= _ALL_SETS_UP_TO:
            subsets = (kept.union(nodes) for size in range(len(pool)) for nodes in combinations(pool, size))
            sets.update(window.names(nodes) for nodes in subsets if self.criterion.is_valid(nodes))
        return sets


def with_model(answer: AnyAnswer, model: Model, options: ModelOptions) -> AnyAnswer:
    """The same answer, with the figures that the model's equations add."""
    stated: dict[str, Any] = {each.name: getattr(answer, each.name) for each in fields(answer)}
    n = options.n or DEFAULT_ROWS
    if isinstance(answer, Identification):
        return cast(AnyAnswer, ModelIdentification(**stated, model=model, n=n, level=options.level))
    return cast(AnyAnswer, ModelCheck(**stated, model=model, n=n))


def _linear_model(model: Model, names: Collection[str]) -> "LinearModel":
    for name in sorted(names):
        if model.graph.details(name).type == "category":
            raise NotLinearError(f"{name} is a category, which a regression fits level by level")
    linear_forms(model, names)  # Asking first spares other models the import of NumPy.
    from causal_dag.simulation.exact import LinearModel

    return LinearModel(model, names)
