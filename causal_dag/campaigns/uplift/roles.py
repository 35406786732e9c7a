"""What the graph says about targeting: which nodes may be features, and whether treatment was random."""

from collections.abc import Callable
from dataclasses import dataclass

from causal_dag.core.notes import HasNotes, Note
from causal_dag.core.spelling import flag
from causal_dag.core.words import listing
from causal_dag.errors import GraphError, InvalidAdjustmentError, OptionError
from causal_dag.estimators.controls import Controls
from causal_dag.graph.checking import check_adjustment
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.graph import Graph, Names
from causal_dag.graph.notation import Term
from causal_dag.graph.options import QuestionOptions


@dataclass(frozen=True)
class Roles(HasNotes):
    treatment: str
    outcome: str
    features: tuple[str, ...]
    controls: tuple[str, ...]
    is_random: bool
    coded_notes: tuple[Note, ...]

    @property
    def covariates(self) -> tuple[str, ...]:
        """A random treatment needs no controls, so there only the features are read."""
        return self.features if self.is_random else tuple(dict.fromkeys((*self.features, *self.controls)))


def assign_roles(graph: Graph, controls: Controls, given: Names | None, has: Callable[[str], bool]) -> Roles:
    """``has`` tells whether the table has a column for a node."""
    question = controls.question
    if len(question.treatment_names) > 1:
        raise OptionError("Uplift is for one treatment at a time.", f"Name it with {flag('treatment')}.")
    names = tuple(term.name for term in controls.terms)
    if graph.max_lag or graph.calendar_nodes.intersection(names):
        raise GraphError(
            "Uplift takes each row as a customer, so it cannot use lags or calendar nodes.",
            "Give earlier values and seasons their own nodes and columns.",
        )
    criterion = Criterion(graph, question)
    rules = _FeatureRules(criterion, names)
    features, notes = rules.safe(has) if given is None else (rules.checked(given), ())
    has_causes = any(criterion.dag.parents[node] for node in criterion.x)
    # Rows that were kept for a consequence of the treatment are no longer a random split.
    is_random = not has_causes and rules.descendants.isdisjoint(graph.selected)
    return Roles(
        treatment=rules.treatment,
        outcome=question.outcome,
        features=features,
        controls=() if is_random else names,
        is_random=is_random,
        coded_notes=notes,
    )


class _FeatureRules:
    def __init__(self, criterion: Criterion, controls: tuple[str, ...]) -> None:
        self.criterion = criterion
        self.graph = criterion.graph
        self.controls = controls
        self.treatment = criterion.question.treatment_names[0]
        self.outcome = criterion.question.outcome
        self.descendants = criterion.window.names(criterion.dag.descendants(criterion.x | criterion.y))

    def checked(self, given: Names) -> tuple[str, ...]:
        graph = self.graph
        features = tuple(sorted(self.graph.names(given, "feature")))
        for name in features:
            if name in self.descendants:
                raise InvalidAdjustmentError(
                    f"'{name}' cannot be a feature: it is {self._relation(name)}, "
                    "so it is not known when customers are chosen, and groups that it defines are not alike.",
                    "Use only what is settled before the treatment.",
                )
            if name in graph.latent | graph.calendar_nodes:
                raise GraphError(f"'{name}' has no column, so it cannot be a feature.", "Leave it out.")
        asked = QuestionOptions(treatment=(self.treatment,), outcome=self.outcome)
        verdict = check_adjustment(graph, asked, {*features, *self.controls})
        if not verdict.valid:
            repair = verdict.repair
            raise InvalidAdjustmentError(
                f"Conditioning on the features {listing(features)}, with the controls, biases the effect. "
                + " ".join(verdict.reasons),
                f"Smallest repair to {flag('features')}: {repair}." if repair else "",
            )
        return features

    def safe(self, has: Callable[[str], bool]) -> tuple[tuple[str, ...], tuple[Note, ...]]:
        """Every node that may be a feature, and a note on the rest."""
        graph = self.graph
        measured = set(graph.nodes) - graph.latent - graph.calendar_nodes - graph.selected
        offered = measured - self.descendants
        present = {name for name in offered if name in self.controls or has(name)}
        valid = self._valid_subset(present)
        kept = self._without_instruments(valid)
        features = tuple(sorted(kept - self.descendants))
        if measured - {self.treatment, self.outcome} <= set(features):
            return features, ()
        note = Note(
            "uplift.not_features",
            descendants=tuple(sorted(measured & self.descendants - {self.treatment, self.outcome})),
            biasing=tuple(sorted(present - valid)),
            instruments=tuple(sorted(valid - kept)),
            absent=tuple(sorted(offered - present)),
        )
        return features, (note,)

    def _valid_subset(self, names: set[str]) -> set[str]:
        """All the names, or else the controls and as many of the others as keep them valid."""
        if self._is_valid(names):
            return names
        kept = set(self.controls)
        for _ in range(2):  # One node may close the path that another would open.
            for name in sorted(names):
                if self._is_valid(kept | {name}):
                    kept.add(name)
        return kept

    def _without_instruments(self, names: set[str]) -> set[str]:
        """Causes that reach the outcome only through the treatment thin the overlap, and predict nothing."""
        ancestors = self.criterion.dag.ancestors(self.criterion.x)
        causes = {name for name in names if self.criterion.window.node(Term(name)) in ancestors}
        for name in sorted(causes.difference(self.controls)):
            rest = names - {name}
            is_instrument = self.graph.is_d_separated([name], [self.outcome], {*rest, self.treatment})
            if is_instrument and self._is_valid(rest):
                names = rest
        return names

    def _is_valid(self, names: set[str]) -> bool:
        return self.criterion.is_valid(self.criterion.window.nodes(map(Term, names)))

    def _relation(self, name: str) -> str:
        if name == self.treatment:
            return "the treatment"
        if name == self.outcome:
            return "the outcome"
        if name in self.criterion.window.names(self.criterion.dag.descendants(self.criterion.x)):
            return f"a descendant of the treatment, {self.treatment}"
        return f"a descendant of the outcome, {self.outcome}"
