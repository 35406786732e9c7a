"""The estimators that a rehearsal compares, as a model file's study would state them."""

from dataclasses import dataclass, replace
from typing import Any

from causal_dag.errors import NotIdentifiedError
from causal_dag.estimators.controls import choose_controls
from causal_dag.estimators.options import EstimateOptions
from causal_dag.graph.checking import check
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term, format_terms
from causal_dag.graph.question import Question, ask
from causal_dag.studies.study_estimators import default_estimators

_QUESTION_KEYS = ("treatment", "outcome", "effect", "horizon")


@dataclass(frozen=True)
class Lineup:
    question: Question
    estimators: dict[str, EstimateOptions]
    # The estimator that the graph vouches for. None where nothing identifies the effect.
    trusted: str | None

    @property
    def main(self) -> str:
        """The estimator that the answer is about."""
        return self.trusted or list(self.estimators)[-1]

    def stated(self, is_series: bool, is_panel: bool) -> dict[str, dict[str, Any]]:
        usual = vars(EstimateOptions()) | {"allow_biased": True, "method": None}
        # A model's panel always has periods, which clustered rows lack.
        axes = {"time": "none"} if is_panel and not is_series else {}
        return {
            name: {key: _plain(value) for key, value in vars(options).items() if value != usual[key]} | axes
            for name, options in self.estimators.items()
        }


def line_up(graph: Graph, options: EstimateOptions) -> Lineup:
    asked = {key: getattr(options, key) for key in _QUESTION_KEYS}
    question = ask(graph, **asked)
    chosen = replace(options, adjust=None, allow_biased=True)
    naive = EstimateOptions(**asked, method="regression", adjust=(), allow_biased=True)
    estimators = {"naive": naive}
    trusted = None
    try:
        choose_controls(graph, replace(chosen, allow_biased=False))
        estimators[trusted := "recommended"] = chosen
    except NotIdentifiedError:
        if options.include or options.exclude or options.method != "auto":
            raise
        routes = default_estimators(graph, asked)[0]
        if trusted := next((name for name in ("iv", "frontdoor") if name in routes), None):
            estimators[trusted] = replace(chosen, method=trusted)
        elif controls := _were_nothing_hidden(graph, chosen):
            estimators["adjusted"] = replace(chosen, adjust=controls, prefer="precise")
    if options.adjust is not None:
        estimators["yours"] = replace(options, allow_biased=True)
    return Lineup(question, estimators, trusted)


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
            terms = (
                more
                if check(plain, more, question.treatment, question.outcome, question.effect).valid
                else terms
            )
        return tuple(sorted(terms))
    except NotIdentifiedError:
        return ()


def _plain(value: object) -> object:
    if not isinstance(value, tuple):
        return value
    return [
        *(name for name in value if isinstance(name, str)),
        *format_terms(n for n in value if isinstance(n, Term)),
    ]
