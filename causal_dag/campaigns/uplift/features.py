"""What the graph says about targeting: which nodes may be features, and whether treatment was random."""

from collections.abc import Callable
from dataclasses import dataclass

from causal_dag.core.words import listing
from causal_dag.errors import GraphError, InvalidAdjustmentError, OptionError
from causal_dag.estimators.controls import Controls
from causal_dag.graph.checking import check
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.graph import Graph, Names
from causal_dag.graph.notation import Term


@dataclass(frozen=True)
class Roles:
    treatment: str
    outcome: str
    features: tuple[str, ...]
    controls: tuple[str, ...]
    is_random: bool
    notes: tuple[str, ...]

    @property
    def covariates(self) -> tuple[str, ...]:
        """A random treatment needs no controls, so there only the features are read."""
        return self.features if self.is_random else tuple(dict.fromkeys((*self.features, *self.controls)))


def assign_roles(graph: Graph, controls: Controls, given: Names | None, has: Callable[[str], bool]) -> Roles:
    """``has`` tells whether the table has a column for a node."""
    question = controls.question
    if len(question.treatment_names) > 1:
        raise OptionError("Uplift is for one treatment at a time.", "Name it with --treatment.")
    names = tuple(term.name for term in controls.terms)
    if graph.max_lag or graph.calendar_nodes.intersection(names):
        raise GraphError(
            "Uplift takes each row as a customer, so it cannot use lags or calendar nodes.",
            "Give earlier values and seasons their own nodes and columns.",
        )
    rules = _Rules(Criterion(graph, question), names)
    features, notes = rules.safe(has) if given is None else (rules.checked(given), ())
    treatment = question.treatment_names[0]
    criterion = rules.criterion
    # Rows that were kept for a consequence of the treatment are no longer a random split.
    is_random = not any(criterion.dag.parents[node] for node in criterion.x) and rules.after.isdisjoint(
        graph.selected
    )
    return Roles(treatment, question.outcome, features, () if is_random else names, is_random, notes)


class _Rules:
    def __init__(self, criterion: Criterion, controls: tuple[str, ...]) -> None:
        self.criterion = criterion
        self.graph = criterion.graph
        self.controls = controls
        self.treatment = criterion.question.treatment_names[0]
        self.outcome = criterion.question.outcome
        self.after = criterion.window.names(criterion.dag.descendants(criterion.x | criterion.y))

    def checked(self, given: Names) -> tuple[str, ...]:
        graph = self.graph
        features = tuple(sorted(self.graph.names(given, "feature")))
        for name in features:
            if name in self.after:
                role = {self.treatment: "the treatment", self.outcome: "the outcome"}.get(name)
                raise InvalidAdjustmentError(
                    f"'{name}' cannot be a feature: it is {role or self._descent(name)}, "
                    "so it is not known when customers are chosen, and groups that it defines are not alike.",
                    "Use only what is settled before the treatment.",
                )
            if name in graph.latent | graph.calendar_nodes:
                raise GraphError(f"'{name}' has no column, so it cannot be a feature.", "Leave it out.")
        verdict = check(graph, {*features, *self.controls}, self.treatment, self.outcome)
        if not verdict.valid:
            repair = verdict.repair
            raise InvalidAdjustmentError(
                f"Conditioning on the features {listing(features)}, with the controls, biases the effect. "
                + " ".join(verdict.reasons),
                f"Smallest repair to --features: {repair}." if repair else "",
            )
        return features

    def safe(self, has: Callable[[str], bool]) -> tuple[tuple[str, ...], tuple[str, ...]]:
        graph = self.graph
        measured = set(graph.nodes) - graph.latent - graph.calendar_nodes - graph.selected
        offered = sorted(measured - self.after)
        present = [name for name in offered if name in self.controls or has(name)]
        kept = set(present)
        if not self._is_valid(kept):
            kept = set(self.controls)
            for _ in range(2):  # One node may close the path that another would open.
                for name in present:
                    kept |= {name} if self._is_valid(kept | {name}) else set()
        opening = sorted(set(present) - kept)
        window = self.criterion.window
        causes = self.criterion.dag.ancestors(self.criterion.x)
        idle: list[str] = []
        for name in sorted(n for n in kept.difference(self.controls) if window.node(Term(n)) in causes):
            rest = kept - {name}
            if graph.is_d_separated([name], [self.outcome], {*rest, self.treatment}) and self._is_valid(rest):
                kept = rest
                idle = [*idle, name]
        reasons = {
            "settled after the treatment": sorted(measured & self.after - {self.treatment, self.outcome}),
            "would open a biasing path": opening,
            "no bearing on the outcome but through the treatment": idle,
            "no column in the table": sorted(set(offered) - set(present)),
        }
        left_out = [f"{listing(names)} ({why})" for why, names in reasons.items() if names]
        return tuple(sorted(kept - self.after)), (f"Not features: {'; '.join(left_out)}.",) * bool(left_out)

    def _is_valid(self, names: set[str]) -> bool:
        return self.criterion.is_valid(self.criterion.window.nodes(map(Term, names)))

    def _descent(self, name: str) -> str:
        criterion = self.criterion
        follows = name in criterion.window.names(criterion.dag.descendants(criterion.x))
        cause = f"the treatment, {self.treatment}" if follows else f"the outcome, {self.outcome}"
        return f"a descendant of {cause}"
