"""Second opinions: the controls that DoWhy and pgmpy choose, and their linear regression on them.

Whatever they log or warn of is left to the settings of the user's process.
"""

from collections.abc import Callable
from itertools import product

import pandas as pd

from causal_dag.errors import CausalDagError, MissingExtraError, OptionError, import_extra
from causal_dag.estimators.details import SecondOpinion
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.graph import Graph
from causal_dag.graph.question import Question
from causal_dag.interop.libraries import require_plain, require_single_columns, to_dowhy, to_pgmpy

# Both libraries list paths or subsets, and take minutes on graphs not much larger.
_MOST_NODES = 20
_MOST_EDGES = 50
_Answer = tuple[list[str], float] | None


def crosscheck(graph: Graph, question: Question, frame: pd.DataFrame) -> tuple[SecondOpinion, ...]:
    """``frame`` has a column for each measured node. The libraries take a node with none as latent."""
    return tuple(_opinion(library, graph, question, frame) for library in _LIBRARIES)


def _opinion(library: str, graph: Graph, question: Question, frame: pd.DataFrame) -> SecondOpinion:
    try:
        _require_comparable(library, graph, question)
        measured = [node for node in graph.nodes if node in frame and node not in graph.latent]
        asked = graph.for_question(question.treatment_names, question.outcome)
        asked = asked.replace(latent=set(graph.nodes).difference(measured))
        answer = _LIBRARIES[library](asked, question, frame[measured].copy())
    except MissingExtraError as error:
        return SecondOpinion(library, reason=f"{library} is not installed. {error.repair}")
    except CausalDagError as error:
        return SecondOpinion(library, reason=error.cause)
    except Exception as error:  # Another library's failure must not cost the user our own answer.
        return SecondOpinion(library, reason=f"{library} failed: {type(error).__name__}: {error}"[:300])
    if answer is None:
        return SecondOpinion(library, reason=f"{library} found no adjustment set.")
    controls, value = answer
    criterion = Criterion(graph, question)
    valid = criterion.is_valid(criterion.window.nodes(graph.terms(controls)))
    return SecondOpinion(library, frozenset(controls), valid, value)


def _require_comparable(library: str, graph: Graph, question: Question) -> None:
    require_plain(graph, library)
    require_single_columns(graph, library)
    if len(question.treatment) > 1 or question.horizon or question.effect != "total":
        raise OptionError("Only the same-period total effect of one treatment is compared.")
    if len(graph.nodes) > _MOST_NODES or len(graph.edges) > _MOST_EDGES:
        raise OptionError(f"{library} can take minutes past {_MOST_NODES} nodes or {_MOST_EDGES} edges.")


def _ask_dowhy(graph: Graph, question: Question, frame: pd.DataFrame) -> _Answer:
    model = to_dowhy(graph, question, frame)
    estimand = model.identify_effect(proceed_when_unidentifiable=True)
    if estimand.no_directed_path:
        raise OptionError("DoWhy finds no causal path, and so takes the effect as 0.")
    if estimand.estimands.get("backdoor") is None:
        return None
    fit = model.estimate_effect(estimand, method_name="backdoor.linear_regression", effect_modifiers=[])
    return list(estimand.get_backdoor_variables()), float(fit.value)


def _ask_pgmpy(graph: Graph, question: Question, frame: pd.DataFrame) -> _Answer:
    found, identified = import_extra("pgmpy.identification").Adjustment().identify(to_pgmpy(graph))
    if not identified:
        return None
    controls = list(found.get_role("adjustment"))
    treatment = question.treatment_names[0]
    outcome = question.outcome
    # Its regressor takes only numbers, so it gets the graph of the regression, with each indicator a node.
    columns = pd.get_dummies(frame[[treatment, *controls]], drop_first=True, dtype=float)
    confounders = list(columns)[1:]
    edges = [(treatment, outcome), *product(confounders, (treatment, outcome))]
    roles = {"exposures": [treatment], "outcomes": [outcome], "adjustment": confounders}
    dag = import_extra("pgmpy.base").DAG(edges, roles=roles)
    fit = import_extra("pgmpy.prediction").NaiveAdjustmentRegressor(dag).fit(columns, frame[outcome])
    return controls, float(fit.estimator_.coef_[0])


_LIBRARIES: dict[str, Callable[[Graph, Question, pd.DataFrame], _Answer]] = {
    "DoWhy": _ask_dowhy,
    "pgmpy": _ask_pgmpy,
}
