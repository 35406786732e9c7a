"""Whether a graph identifies natural and controlled effects.

A controlled direct effect is the joint effect of setting the treatment and the mediators.

A natural effect compares Y(x, M(x')) for two treatments at once: the edges out of the treatment that lead
through the mediators carry x', and the others carry x. It is identified exactly when the total effect is,
and no node needs both values (a recanting witness; Avin, Shpitser and Pearl 2005), nor does any group of
nodes with hidden common causes (a recanting district; Shpitser 2013). One set W gives it by the mediation
formula where W is valid for the treatment's effect on the mediators, and for the joint effect of both on the
outcome (Shpitser and VanderWeele 2011):

    E[Y(x, M(x'))] = sum over w and m of E[Y | x, m, w] P(m | x', w) P(w)
"""

from collections.abc import Set
from dataclasses import dataclass, replace
from functools import cached_property

from causal_dag.core.notes import HasNotes, Note, in_words
from causal_dag.core.results import Result
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.dag import Dag
from causal_dag.graph.general_id import general_id
from causal_dag.graph.graph import Graph
from causal_dag.graph.identification import Identification
from causal_dag.graph.notation import Term
from causal_dag.graph.question import Question
from causal_dag.graph.separation import is_separated


@dataclass(frozen=True)
class Finding:
    """What the graph says of one kind of effect. It may be identified though no one set gives it."""

    identified: bool
    adjustment: frozenset[str] | None = None
    formula: Note | None = None
    reasons: tuple[Note, ...] = ()


@dataclass(frozen=True, repr=False)
class MediationIdentification(HasNotes, Result):
    """Which of the total, natural and controlled effects the graph identifies.

    Attributes
    ----------
    identified : bool
        Whether any formula in the measured nodes gives the effect that was asked for.
    recommended : frozenset of str or None
        The controls for it, beside the mediators. None where no one set will do.
    reasons : tuple of str
        Why it is not identified.
    mediators : frozenset of str
        Those that were named, or else all.
    witnesses : frozenset of str
        The recanting witnesses: effects of the treatment that act both through the mediators and past them.
    total, natural, controlled : Finding
        For each kind of effect, ``identified`` and any ``adjustment``. The natural effects stand or fall
        together.

    Examples
    --------
    >>> import causal_dag as cd
    >>> graph = cd.Graph(["x -> l -> m -> y", "x, l -> y"], treatment="x", outcome="y")
    >>> found = cd.identify(graph, effect="natural_indirect", mediator="m")
    >>> found.identified, sorted(found.witnesses), found.controlled.identified
    (False, ['l'], True)
    """

    presented_by = "graphs.mediation"

    graph: Graph
    question: Question
    explain: bool = False
    mentioned: tuple[Term, ...] = ()  # Controls that the user names.

    @property
    def finding(self) -> Finding:
        """That of the effect which was asked for."""
        return self.controlled if self.question.effect == "controlled_direct" else self.natural

    @property
    def identified(self) -> bool:
        """Whether any formula in the measured nodes gives the effect."""
        return self.finding.identified

    @property
    def recommended(self) -> frozenset[str] | None:
        """The controls for the effect, beside the mediators."""
        return self.finding.adjustment

    @property
    def reasons(self) -> tuple[str, ...]:
        """Why the effect is not identified; empty where it is."""
        return in_words(self.finding.reasons)

    @property
    def coded_notes(self) -> tuple[Note, ...]:
        return self.of_total.coded_notes

    @property
    def mediators(self) -> frozenset[str]:
        """Those that were named, or else all."""
        return self.criterion.window.names(self.mediator_nodes)

    @property
    def witnesses(self) -> frozenset[str]:
        """Effects of the treatment that act both through the mediators and past them."""
        through, past = self._first_steps
        return self.criterion.window.names(through & past)

    @cached_property
    def of_total(self) -> Identification:
        """The answer for the total effect."""
        return Identification(self.graph, replace(self.question, effect="total", mediators=(), at=()))

    @cached_property
    def total(self) -> Finding:
        """Whether the total effect is identified."""
        return _by_any_formula(self.of_total)

    @cached_property
    def controlled(self) -> Finding:
        """Whether the controlled direct effect is identified."""
        return _by_any_formula(Identification(self.graph, self.joint))

    @property
    def joint(self) -> Question:
        """The effect of setting the treatment and the mediators together."""
        total = self.of_total.question
        terms = {*total.treatment, *map(self.criterion.window.term, self.mediator_nodes)}
        return replace(total, treatment=tuple(sorted(terms)))

    @cached_property
    def natural(self) -> Finding:
        """Whether the natural direct and indirect effects are identified."""
        if self.witnesses:
            note = Note("graphs.recanting_witness", names=self.witnesses, outcome=self.question.outcome)
            return Finding(False, reasons=(note,))
        if district := self._recanting_district():
            return Finding(False, reasons=(district,))
        if not self.total.identified:
            return self.total
        adjustment = self._mediation_formula_set()
        if adjustment is None and self.criterion.selected:
            return Finding(
                False, reasons=(Note("graphs.no_mediation_set"), Note("graphs.formula_not_sought"))
            )
        return Finding(True, adjustment)

    @cached_property
    def criterion(self) -> Criterion:
        """For the total effect, in the cases that are complete in all the outcome's causes."""
        plain = self.of_total.criterion
        causes = plain.dag.ancestors(plain.y) & plain.window.periods_of(self.graph.indicators)
        incomplete = {Term(plain.window.term(node).name) for node in causes}
        return Criterion(self.graph, plain.question, {*incomplete, *self.mentioned})

    @cached_property
    def mediator_nodes(self) -> set[int]:
        """The mediators, as nodes of the criterion's graph."""
        criterion = self.criterion
        between = criterion.causal - criterion.y
        named = self.question.mediators
        return between & criterion.window.periods_of(named) if named else between

    @cached_property
    def _first_steps(self) -> tuple[set[int], set[int]]:
        """The treatment's children that lead through the mediators, and those that lead past them."""
        criterion = self.criterion
        dag = criterion.dag
        children = {child for node in criterion.x for child in dag.children[node]} & criterion.causal
        through = dag.ancestors(self.mediator_nodes, avoiding=criterion.x)
        past = dag.ancestors(criterion.y, avoiding=criterion.x | self.mediator_nodes)
        return children & through, children & past

    def _recanting_district(self) -> Note | None:
        criterion = self.criterion
        dag = criterion.dag
        window = criterion.window
        leading = dag.ancestors(criterion.y, avoiding=criterion.x)
        links: list[list[int]] = [[] for _ in range(len(dag))]
        for hidden in leading & window.unmeasured - criterion.selected:
            for child in leading.intersection(dag.children[hidden]):
                links[hidden].append(child)
                links[child].append(hidden)
        through, past = self._first_steps
        linked = Dag(list(links))  # Every link runs both ways, so a node's ancestors are its district.
        for node in sorted(through):
            if shared := linked.ancestors([node]) & past:
                return Note(
                    "graphs.recanting_district", through=window.label(node), past=window.label(min(shared))
                )
        return None

    @cached_property
    def allowed_controls(self) -> set[int]:
        """The measured ancestors of treatment and outcome that the effect does not reach."""
        criterion = self.criterion
        ancestors = criterion.dag.ancestors(criterion.x | criterion.y | criterion.selected)
        return ancestors - criterion.banned - criterion.selected

    def gives_natural_effects(self, nodes: Set[int]) -> bool:
        """Say whether the mediation formula holds with these controls.

        Parameters
        ----------
        nodes : set of int
            Nodes of the criterion's graph.

        Returns
        -------
        bool
        """
        criterion = self.criterion
        mediators = self.mediator_nodes
        if criterion.is_hopeless or mediators & criterion.window.unmeasured or nodes & criterion.banned:
            return False
        given = criterion.selected | nodes
        return is_separated(criterion.backdoor, criterion.x, mediators | criterion.y, given) and (
            is_separated(self._without_mediation, mediators, criterion.y, given | criterion.x)
        )

    @cached_property
    def _without_mediation(self) -> Dag:
        return self.criterion.dag.without_edges(self.mediator_nodes, into=self.criterion.causal)

    def _mediation_formula_set(self) -> frozenset[str] | None:
        """Every allowed ancestor, less those that can be dropped, the farthest from the outcome first."""
        chosen = set(self.allowed_controls)
        if not self.gives_natural_effects(chosen):
            return None
        for node in self.criterion.dag.order:
            if node in chosen and self.gives_natural_effects(chosen - {node}):
                chosen.remove(node)
        return self.criterion.window.names(chosen)


def _by_any_formula(found: Identification) -> Finding:
    if found.identified:
        return Finding(True, found.recommended)
    formula = general_id(found.graph, found.question)
    if formula is None:
        return Finding(False, reasons=(*found.coded_reasons, Note("graphs.formula_not_sought")))
    if formula.code == "graphs.no_formula":
        return Finding(False, reasons=(*found.coded_reasons, formula))
    return Finding(True, formula=formula)
