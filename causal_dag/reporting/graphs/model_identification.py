"""An identification in a model, with the valid sets ranked by their precision."""

from dataclasses import asdict, replace
from typing import Any

from causal_dag.core.words import listing
from causal_dag.graph.notation import set_text
from causal_dag.reporting.graphs import identification
from causal_dag.reporting.render.report import Report, Table
from causal_dag.simulation.exact_answers import ModelIdentification

_SETS_PRINTED = 10


def report(found: ModelIdentification) -> Report:
    return _with_ranking(identification.report(found), found)


def page(found: ModelIdentification) -> Report:
    from causal_dag.reporting.graphs.explorer.bias_gauge import with_gauge
    from causal_dag.reporting.graphs.explorer.states import explore

    explorer = explore(found)
    printed = _with_ranking(identification.report(found, lists_paths=explorer is None), found)
    whole = identification.page_around(found, printed, explorer and with_gauge(explorer, found))
    return replace(whole, lesson=[*whole.lesson, *_parameters_in_lesson(found)])


def fields(found: ModelIdentification) -> dict[str, Any]:
    ranked_sets = list(map(asdict, found.ranked_sets))
    return {**identification.fields(found), "ranked_sets": ranked_sets, "n": found.n, "level": found.level}


def _parameters_in_lesson(found: ModelIdentification) -> list[str]:
    """A lesson may name a parameter in backticks, but the page's reader does not see the file."""
    named = [
        f"`{name}` is {value:g}"
        for name, value in found.model.parameters.items()
        if any(f"`{name}`" in paragraph for paragraph in found.lesson)
    ]
    return [f"In this model, {listing(named)}."] if named else []


def _with_ranking(plain: Report, found: ModelIdentification) -> Report:
    if found.why_not_exact is not None:
        return replace(plain, notes=[*plain.notes, str(found.why_not_exact)])
    rows = [(set_text(each.adjustment), each.std_error) for each in found.ranked_sets[:_SETS_PRINTED]]
    table = Table("By precision, in this model", ("Adjust for", f"Standard error at n = {found.n:,}"), rows)
    return replace(plain, tables=[*plain.tables, table])
