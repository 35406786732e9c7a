"""What the reports of `identify` and `check` share: the question, the roles, the paths and the page."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from causal_dag.core.words import listing
from causal_dag.graph.answer import MOST_PATHS, Answer
from causal_dag.graph.notation import format_terms, name_list, set_apart
from causal_dag.graph.paths import Path
from causal_dag.graph.question import Question
from causal_dag.graph.roles import Verdict
from causal_dag.reporting.render.report import Report, Table

VERDICTS = {
    Verdict.SELECTED: "fixed by selection",
    Verdict.UNMEASURED: "not measured",
    Verdict.REMOVES_EFFECT: "harms: removes part of the effect",
    Verdict.ADDS_BIAS: "harms: adds bias",
    Verdict.OPENS_PATH: "harms: opens a biasing path",
    Verdict.NEEDED: "helps: needed to close a biasing path",
    Verdict.HELPS_PRECISION: "helps precision",
    Verdict.COSTS_PRECISION: "costs precision",
    Verdict.CHANGES_PRECISION: "safe; may add or cost precision",
    Verdict.NEUTRAL: "makes no difference",
    Verdict.CLOSES_PATH: "helps: closes a biasing path",
    Verdict.CLOSES_AND_OPENS: "closes one biasing path, but opens another",
    Verdict.MAY_OPEN_PATH: "harms: may open a biasing path",
    Verdict.AMPLIFIES_BIAS: "harms: amplifies the bias that remains",
    Verdict.MAY_LESSEN_BIAS: "may lessen the bias, but cannot remove it",
    Verdict.HELPS_PRECISION_ONLY: "helps precision, not bias",
    Verdict.LEAVES_BIAS: "does not remove the bias",
}


def path_status(path: Path) -> str:
    if not path.open:
        colliders = [f"the collider {set_apart(name)}" for name in path.closed_colliders]
        return f"blocked by {listing([*map(set_apart, path.blockers), *colliders])}"
    return f"opened at the collider {name_list(path.opened_colliders)}" if path.opened_colliders else "open"


def path_table(title: str, paths: Sequence[Path], most: int) -> Table:
    """With more than ``most`` paths, the title says that some are left out."""
    if len(paths) > most:
        title += f" (the {most} shortest)"
    return Table(title, (), [(path.text, path_status(path)) for path in paths[:most]])


def role_table(answer: Answer) -> Table:
    rows = [(each.node, each.role.value, VERDICTS[each.verdict]) for each in answer.roles]
    return Table("What each node is", ("Node", "Role", "Adjusting for it"), rows)


def explanation_tables(answer: Answer) -> list[Table]:
    return [
        role_table(answer),
        path_table("Causal paths", answer.causal_paths(MOST_PATHS + 1), MOST_PATHS),
        path_table("Biasing paths", answer.biasing_paths(MOST_PATHS + 1), MOST_PATHS),
    ]


def question_fields(question: Question) -> dict[str, Any]:
    return {
        "treatment": format_terms(question.treatment),
        "outcome": question.outcome,
        "effect": question.effect,
    }


def explanation_fields(answer: Answer) -> dict[str, Any]:
    return {
        "roles": [
            {"node": each.node, "role": each.role.value, "adjusting": VERDICTS[each.verdict]}
            for each in answer.roles
        ],
        "causal_paths": list(map(_path_fields, answer.causal_paths())),
        "biasing_paths": list(map(_path_fields, answer.biasing_paths())),
    }


def as_page(report: Report, assumptions: Sequence[str], more_tables: Iterable[Table] = ()) -> Report:
    """In a notebook the graph is the one figure. On a page it has a section of its own."""
    (graph,) = report.figures
    tables = [*report.tables, *more_tables]
    return replace(report, tables=tables, figures=(), graph=graph, assumptions=assumptions)


def _path_fields(path: Path) -> dict[str, Any]:
    blocked_by = [*map(set_apart, path.blockers), *path.closed_colliders]
    return {"path": path.text, "open": path.open, "blocked_by": blocked_by}
