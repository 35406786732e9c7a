"""From a table to a draft graph."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from numbers import Integral, Real
from typing import Any

from threadpoolctl import threadpool_limits

from causal_dag.api.estimation import split_options
from causal_dag.api.inputs import spare_inputs
from causal_dag.api.interchange import convert
from causal_dag.api.keywords import FILE_KEYWORDS, refuse_unknown
from causal_dag.api.sources import GraphSource, as_graph
from causal_dag.core.output import PathLike, file_format, refuse_to_overwrite
from causal_dag.core.words import counted
from causal_dag.discovery.columns import find_name, left_out_text, read_variables
from causal_dag.discovery.comparison import compare_with
from causal_dag.discovery.knowledge import Edges, listed_names, read_knowledge
from causal_dag.discovery.layout import Frame, Layout
from causal_dag.discovery.links import LearntEdge, Tally, learnt_edges, near_misses
from causal_dag.discovery.result import Discovery
from causal_dag.discovery.search import METHODS, search
from causal_dag.errors import LimitError, OptionError, located, spelt_choice
from causal_dag.graph.details import NodeDetails
from causal_dag.graph.graph import Graph, Names
from causal_dag.graph.notation import Term, require_lag_in_limit
from causal_dag.tables.dataset import Dataset

MAX_TERMS = 150


def discover(
    data: object,
    output: PathLike | None = None,
    *,
    method: str = "ges",
    require: Edges = (),
    forbid: Edges = (),
    tiers: Iterable[Names] = (),
    lags: int | None = None,
    columns: Names = (),
    exclude: Names = (),
    compare: GraphSource | None = None,
    treatment: str | None = None,
    outcome: str | None = None,
    alpha: float = 0.01,
    bootstrap: int = 100,
    seed: int = 0,
    **reading: Any,
) -> Discovery:
    """Learn a draft graph from a path, or a pandas or polars frame, and write it to ``output`` if given.

    ``require`` and ``forbid`` are edges as in a graph file. ``tiers`` lists groups of variables, earliest
    first. ``compare`` is a declared graph, whose measured nodes are then the variables. ``treatment`` and
    ``outcome`` become the draft's question, and do not steer the search. The ``reading`` keywords are as for
    ``estimate``: time, unit, missing, encoding, decimal, date_order and sheet.
    """
    refuse_unknown(reading, discover, ("time", "unit", *FILE_KEYWORDS))
    method = spelt_choice("method", method, METHODS)
    _require_settings(alpha, lags=0 if lags is None else lags, bootstrap=bootstrap, seed=seed)
    file = data if isinstance(data, str | os.PathLike) else None
    if output is not None:
        refuse_to_overwrite(output, *filter(None, [file]))
        file_format(output, ("yaml", "yml"))
        if compare is not None:
            spare_inputs(output, compare)
    declared = None if compare is None else as_graph(compare)
    given = declared or Graph()
    with located(file):
        variables = read_variables(
            data, split_options(given, reading)[1], listed_names(columns), listed_names(exclude), declared
        )
        frame = Frame(variables, given)
    dataset = variables.dataset
    resolve = partial(find_name, names=frame.values.keys(), left_out=frame.left_out)
    known = read_knowledge(require, forbid, tiers, resolve)
    question = _question(given, treatment, outcome, resolve, frame)
    lags = _lags(frame, lags, max((edge.lag for edge in known.required), default=0), given.max_lag)
    with located(file):
        layout = frame.lay_out(lags)
    rules = known.rules(layout.terms, layout.may_cause)
    learn = partial(search, method=method, rules=rules, clockwork=layout.clock_nodes, alpha=alpha)
    with threadpool_limits(1):  # The matrices are tiny.
        pattern = learn(layout.evidence())
        tally = Tally(layout, learn, bootstrap, seed)
    last = [layout.terms.index(Term(name)) for name in (question["outcome"], *question["treatment"]) if name]
    edges = learnt_edges(layout, pattern, tally, last)
    draft = _draft(edges, layout, dataset, given, question)
    if output is not None:
        convert(draft, output)
    return Discovery(
        draft,
        edges,
        near_misses(layout, pattern, tally),
        None if declared is None else compare_with(declared, edges, layout, rules, tally, alpha),
        method,
        float(alpha),
        layout.rows,
        lags,
        int(bootstrap),
        int(seed),
        layout.pieces.kind,
        dict(sorted(layout.left_out.items())),
        (*_notes(layout, dataset, bootstrap), *dataset.notes),
    )


def _require_settings(alpha: float, **counts: int) -> None:
    if not (isinstance(alpha, Real) and 0 < float(alpha) < 1):
        raise OptionError(f"--alpha is {alpha!r}, but must lie between 0 and 1.")
    for name, count in counts.items():
        if not isinstance(count, Integral) or count < 0:
            raise OptionError(f"--{name} is {count!r}, but must be a whole number, 0 or more.")


def _question(
    graph: Graph, treatment: str | None, outcome: str | None, resolve: Callable[[str], str], frame: Frame
) -> dict[str, Any]:
    """As asked, or else as much of the declared graph's as was searched."""
    treatments = [resolve(name) for name in listed_names(treatment)]
    effect = resolve(outcome) if outcome else graph.outcome if graph.outcome in frame.values else None
    if outcome and effect in treatments:
        raise OptionError(f"'{effect}' is both the treatment and the outcome.")
    treatments = treatments or [name for name in graph.treatments if name in frame.values and name != effect]
    return {"treatment": treatments, "outcome": None if effect in treatments else effect}


def _lags(frame: Frame, asked: int | None, required: int, declared: int) -> int:
    if frame.dataset.period is None and (asked or required):
        raise OptionError("Lags need a time axis, and the table has none.", "Name its column with --time.")
    if asked is not None and asked < required:
        raise OptionError(f"A required edge has lag {required}, but --lags is {asked}.", "Raise --lags.")
    lags = max(frame.needed_lags(declared), required) if asked is None else int(asked)
    require_lag_in_limit(lags)
    if (terms := len(frame.values) * (lags + 1)) > MAX_TERMS:
        raise LimitError(
            f"This search has {terms:,} variables, counting each lag; the limit is {MAX_TERMS}.",
            "Choose some with --columns" + (", or use fewer --lags." if lags else "."),
        )
    return lags


def _draft(
    edges: tuple[LearntEdge, ...], layout: Layout, dataset: Dataset, given: Graph, question: dict[str, Any]
) -> Graph:
    used = {*(name for each in edges for name in each.edge[:2]), *question["treatment"], question["outcome"]}
    nodes = {}
    for name in {term.name for term in layout.terms}:
        if name not in layout.calendar:
            # A declared curve would stretch an edge over lags that the search did not find.
            nodes[name] = replace(given.details(name), adstock=None, saturation=None)
        elif name in used:
            nodes[name] = NodeDetails(calendar=layout.calendar[name])
    return Graph(
        [each.edge for each in edges],
        nodes=nodes,
        time=dataset.time_column,
        unit=dataset.unit_column,
        hypothesis=True,
        undecided=[each.edge for each in edges if not each.is_settled],
        **question,
    )


def _notes(layout: Layout, dataset: Dataset, bootstrap: int) -> Iterator[str]:
    yield (
        "The search assumes straight-line effects and no hidden common cause. An edge may stand for such a "
        "cause, and a missing edge may only be weak."
    )
    if layout.left_out:
        yield left_out_text(layout.left_out)
    if dataset.period is not None:
        past = f"{counted(layout.lags, 'earlier period')} and " if layout.lags else ""
        yield f"Allowed for {past}the calendar as causes."
        if not layout.lags:
            yield "With no lags, series that merely persist can seem linked."
    if dataset.unit is not None:
        yield "Compared each unit only with itself, so lasting differences between units make no edges."
    if layout.is_short_panel:
        yield "With so few periods for each unit, only strong edges can show. --lags 0 finds weaker ones."
    if bootstrap and layout.pieces.kind != "rows":
        yield f"Resampled {layout.pieces.kind}."
