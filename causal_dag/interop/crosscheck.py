"""Second opinions: the controls that DoWhy and pgmpy choose, and their linear regression on them."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import asdict, dataclass
from io import StringIO
from typing import Any

import pandas as pd

from causal_dag.errors import CausalDagError, MissingExtraError, OptionError, import_extra
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import name_list
from causal_dag.graph.question import Question
from causal_dag.interop.libraries import require_plain, to_dowhy, to_pgmpy
from causal_dag.reporting.render.report import Table

# Both libraries list paths or subsets, and take minutes on graphs not much larger.
_MOST_NODES = 20
_MOST_EDGES = 50
_Answer = tuple[list[str], float] | None


@dataclass(frozen=True)
class SecondOpinion:
    library: str
    adjustment: frozenset[str] | None = None
    valid: bool | None = None
    """Whether that set is valid, by our own criterion."""
    value: float | None = None
    reason: str | None = None
    """Why there is no value."""


def crosscheck(graph: Graph, question: Question, frame: pd.DataFrame) -> tuple[SecondOpinion, ...]:
    """``frame`` has a column for each measured node. The libraries take a node with none as latent."""
    return tuple(_opinion(library, graph, question, frame) for library in _LIBRARIES)


def opinions_table(opinions: tuple[SecondOpinion, ...]) -> Table:
    rows = [
        (each.library, None, None, None, each.reason)
        if each.adjustment is None
        else (
            each.library,
            each.value,
            name_list(sorted(each.adjustment)) or "nothing",
            "yes" if each.valid else "NO",
            None,
        )
        for each in opinions
    ]
    shown = 5 if any(each.reason for each in opinions) else 4
    columns = ("Library", "Estimate", "Adjusted for", "Valid set", "No estimate because")
    return Table(
        "Second opinions, by plain linear regression", columns[:shown], [row[:shown] for row in rows]
    )


def opinions_fields(opinions: tuple[SecondOpinion, ...]) -> list[dict[str, Any]]:
    return [asdict(each) for each in opinions]


def _opinion(library: str, graph: Graph, question: Question, frame: pd.DataFrame) -> SecondOpinion:
    try:
        _require_comparable(library, graph, question)
        measured = [node for node in graph.nodes if node in frame and node not in graph.latent]
        asked = graph.replace(
            latent=set(graph.nodes).difference(measured),
            treatment=question.treatment_names,
            outcome=question.outcome,
        )
        with _quiet():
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
    # Its regressor takes only numbers, and reads nothing of a graph but the roles.
    treatment = question.treatment_names[0]
    outcome = question.outcome
    columns = pd.get_dummies(frame[[treatment, *controls]], drop_first=True, dtype=float)
    roles = {"exposures": [treatment], "outcomes": [outcome], "adjustment": list(columns)[1:]}
    star = import_extra("pgmpy.base").DAG([(column, outcome) for column in columns], roles=roles)
    fit = import_extra("pgmpy.prediction").NaiveAdjustmentRegressor(star).fit(columns, frame[outcome])
    return controls, float(fit.estimator_.coef_[0])


_LIBRARIES: dict[str, Callable[[Graph, Question, pd.DataFrame], _Answer]] = {
    "DoWhy": _ask_dowhy,
    "pgmpy": _ask_pgmpy,
}


@contextmanager
def _quiet() -> Iterator[None]:
    level = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            redirect_stdout(StringIO()),
            redirect_stderr(StringIO()),
        ):
            yield
    finally:
        logging.disable(level)
