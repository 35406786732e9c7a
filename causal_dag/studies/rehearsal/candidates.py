"""The estimators that a rehearsal compares, as a model file's study would state them."""

from dataclasses import dataclass, replace
from typing import Any

from causal_dag.core.options.declaration import declared
from causal_dag.errors import GraphError, NotIdentifiedError
from causal_dag.estimators.controls import choose_controls
from causal_dag.estimators.instruments.routes import ROUTES
from causal_dag.estimators.options import EstimateOptions
from causal_dag.graph.checking import check_adjustment
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term
from causal_dag.graph.options import QuestionOptions
from causal_dag.graph.question import Question, ask
from causal_dag.studies.estimator_options import default_estimators, stated_options


@dataclass(frozen=True)
class Candidates:
    question: Question
    estimators: dict[str, EstimateOptions]
    # The estimator that the graph vouches for. None where nothing identifies the effect.
    trusted: str | None

    @property
    def main(self) -> str:
        """The estimator that the answer is about."""
        return self.trusted or list(self.estimators)[-1]

    def stated(self, is_series: bool, is_panel: bool) -> dict[str, dict[str, Any]]:
        # A model's panel always has periods, which clustered rows lack.
        axes = {"time": "none"} if is_panel and not is_series else {}
        # Forbidden pairs name the table's own rows or units, which simulated data do not have.
        return {
            name: stated_options(replace(options, forbid=())) | axes
            for name, options in self.estimators.items()
        }


def choose_candidates(graph: Graph, options: EstimateOptions) -> Candidates:
    for node in graph.column_groups:
        raise GraphError(
            f"A rehearsal fits one equation to a node, and '{node}' has many columns.",
            "Give each column a node of its own.",
        )
    asked = {key: getattr(options, key) for key in declared(QuestionOptions)}
    chosen = replace(options, adjust=None, allow_biased=True)
    naive = EstimateOptions(**asked, method="regression", adjust=(), allow_biased=True, level=options.level)
    question = ask(graph, **asked)
    estimators = {"naive": naive}
    trusted: str | None = "recommended"
    try:
        choose_controls(graph, replace(chosen, allow_biased=False))
        estimators["recommended"] = chosen
    except NotIdentifiedError:
        if options.include or options.exclude or options.method != "auto":
            raise
        routes, _ = default_estimators(graph, options)
        trusted = next((name for name in (*ROUTES, "g_formula") if name in routes), None)
        if trusted:
            estimators[trusted] = replace(chosen, method=trusted)
        elif controls := _were_nothing_hidden(graph, chosen):
            estimators["adjusted"] = replace(chosen, adjust=controls, prefer="precise")
    if options.adjust is not None:
        estimators["yours"] = replace(options, allow_biased=True)
    return Candidates(question, estimators, trusted)


def _were_nothing_hidden(graph: Graph, options: EstimateOptions) -> tuple[Term, ...]:
    """The controls that would do if the latent nodes had no strength, and any proxies for those nodes."""
    question = ask(graph, options.treatment, options.outcome, options.effect, options.horizon)
    edges = [edge for edge in graph.edges if not edge.bidirected and edge.source not in graph.latent]
    plain = graph.replace(edges=edges)
    hidden = graph.latent.intersection(
        name for node in question.treatment_names for name, _ in graph.parents(node)
    )
    ends = {*question.treatment_names, question.outcome, *graph.latent}
    proxies = sorted({edge.target for edge in graph.edges if edge.source in hidden} - ends)
    try:
        asked = replace(options, treatment=question.treatment, horizon=None)
        terms = choose_controls(plain, asked).terms
        for proxy in map(Term, proxies):
            more = tuple({*terms, proxy})
            if check_adjustment(plain, asked, more).valid:
                terms = more
        return tuple(sorted(terms))
    except NotIdentifiedError:
        return ()
