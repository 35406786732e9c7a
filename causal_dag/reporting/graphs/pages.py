"""What a page adds to `identify` and `check`. Nothing here is loaded for the plain answer."""

from collections.abc import Iterable
from dataclasses import replace

from causal_dag.graph.checking import Check
from causal_dag.graph.each import EachIdentification
from causal_dag.graph.identification import Identification
from causal_dag.reporting.graphs.assumptions import adjustment_assumptions, graph_assumptions
from causal_dag.reporting.graphs.explorer.states import Exploration
from causal_dag.reporting.graphs.figure import fits_a_page
from causal_dag.reporting.graphs.identification import MOST_PATHS, WHY_TITLE, explanation_tables
from causal_dag.reporting.render.report import Report, Table


def identification_page(found: Identification) -> Report:
    plain = found.report()
    explorer = Exploration(found).explorer()
    # The explorer lists these paths itself.
    tables = [table for table in plain.tables if not (explorer and table.title.startswith(WHY_TITLE))]
    if not found.explain and fits_a_page(found.graph):
        tables += explanation_tables(found.roles, (), ())
    if found.recommended is None:
        assumptions = graph_assumptions(found.graph)
    else:
        assumptions = adjustment_assumptions(
            found.graph, found.question, found.graph.terms(found.recommended)
        )
    return replace(_page(plain, tables, assumptions), explorer=explorer)


def each_page(answers: EachIdentification) -> Report:
    plain = answers.report()
    return _page(plain, plain.tables, graph_assumptions(next(iter(answers.each.values())).graph))


def check_page(checked: Check) -> Report:
    plain = checked.report()
    tables = list(plain.tables)
    if not checked.explain and fits_a_page(checked.graph):
        paths = checked.causal_paths(MOST_PATHS + 1), checked.biasing_paths(MOST_PATHS + 1)
        tables += explanation_tables(checked.roles, *paths)
    return _page(plain, tables, adjustment_assumptions(checked.graph, checked.question, checked.terms))


def _page(plain: Report, tables: Iterable[Table], assumptions: Iterable[str]) -> Report:
    """In a notebook the graph is the one figure. On a page it has a section of its own."""
    return replace(
        plain, tables=list(tables), figures=(), graph=plain.figures[0], assumptions=list(assumptions)
    )
