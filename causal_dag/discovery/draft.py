"""From a table and what the user knows to a draft graph."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from causal_dag.core.spelling import flag
from causal_dag.discovery.columns import find_name, read_variables
from causal_dag.discovery.comparison import compare_with
from causal_dag.discovery.edges import EdgeFrequencies, LearntEdge, learnt_edges, near_misses
from causal_dag.discovery.knowledge import listed_names, read_knowledge
from causal_dag.discovery.layout import Frame, Layout
from causal_dag.discovery.options import DiscoveryOptions
from causal_dag.discovery.result import Discovery
from causal_dag.discovery.search import search
from causal_dag.errors import LimitError, OptionError, located
from causal_dag.graph.details import NodeDetails
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term, require_lag_in_limit
from causal_dag.graph.question import several_channels
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.options import ReadOptions

MAX_TERMS = 150


def learn_draft(
    data: object,
    options: DiscoveryOptions,
    reading: ReadOptions,
    declared: Graph | None,
    progress: Callable[[range], Iterable[int]],
) -> Discovery:
    """``declared`` is the graph to compare with. ``progress`` passes on the numbers of the resamples."""
    file = data if isinstance(data, str | os.PathLike) else None
    given = declared or Graph()
    with located(file):
        columns = listed_names(options.columns)
        variables = read_variables(data, reading, columns, listed_names(options.exclude), declared)
        frame = Frame(variables, given)
    resolve = partial(find_name, names=frame.values.keys(), left_out=frame.left_out)
    known = read_knowledge(options.require, options.forbid, options.tiers, resolve)
    question = _question(given, options, resolve, frame)
    required_lag = max((edge.lag for edge in known.required), default=0)
    lags = _lags(frame, options.lags, required_lag, given.max_lag)
    with located(file):
        layout = frame.lay_out(lags)
    constraints = known.constraints(layout.terms, layout.may_cause)
    learn = partial(
        search,
        method=options.method,
        constraints=constraints,
        deterministic=layout.deterministic_nodes,
        alpha=options.alpha,
    )
    with threadpool_limits(1):  # The matrices are tiny.
        pattern = learn(layout.statistics())
        frequencies = EdgeFrequencies(
            learn(layout.statistics(np.random.default_rng([options.seed, draw])))
            for draw in progress(range(options.bootstrap))
        )
    last = [layout.terms.index(Term(name)) for name in (question["outcome"], *question["treatment"]) if name]
    edges = learnt_edges(layout, pattern, frequencies, last)
    comparison = None
    if declared is not None:
        comparison = compare_with(declared, edges, layout, constraints, frequencies, options.alpha)
    return Discovery(
        graph=_draft(edges, layout, variables.dataset, given, question),
        edges=edges,
        near_misses=near_misses(layout, pattern, frequencies),
        comparison=comparison,
        method=options.method,
        alpha=options.alpha,
        n=layout.rows,
        lags=lags,
        bootstrap=options.bootstrap,
        seed=options.seed,
        resampling=layout.blocks.resampling,
        left_out={name: str(why) for name, why in sorted(layout.left_out.items())},
        is_short_panel=layout.is_short_panel,
        table_notes=variables.dataset.notes,
    )


def _question(
    graph: Graph, options: DiscoveryOptions, resolve: Callable[[str], str], frame: Frame
) -> dict[str, Any]:
    """As asked, or else as much of the declared graph's as was searched."""
    treatments = [resolve(name) for name in listed_names(options.treatment)]
    effect = graph.outcome if graph.outcome in frame.values else None
    if options.outcome:
        effect = resolve(options.outcome)
        if effect in treatments:
            raise OptionError(f"'{effect}' is both the treatment and the outcome.")
    if not (treatments or several_channels(graph, None)):  # As treatments, channels would be added up.
        treatments = [name for name in graph.treatments if name in frame.values and name != effect]
    return {"treatment": treatments, "outcome": None if effect in treatments else effect}


def _lags(frame: Frame, asked: int | None, required: int, declared: int) -> int:
    if frame.dataset.period is None and (asked or required):
        raise OptionError(
            "Lags need a time axis, and the table has none.", f"Name its column with {flag('time')}."
        )
    if asked is not None and asked < required:
        raise OptionError(
            f"A required edge has lag {required}, which {flag('lags', asked)} does not reach.", "Raise it."
        )
    lags = max(frame.needed_lags(declared), required) if asked is None else asked
    require_lag_in_limit(lags)
    if (terms := len(frame.values) * (lags + 1)) > MAX_TERMS:
        raise LimitError(
            f"This search has {terms:,} variables, counting each lag; the limit is {MAX_TERMS}.",
            f"Choose some with {flag('columns')}" + (f", or lower {flag('lags')}." if lags else "."),
        )
    return lags


def _draft(
    edges: tuple[LearntEdge, ...], layout: Layout, dataset: Dataset, given: Graph, question: dict[str, Any]
) -> Graph:
    used = {*(name for each in edges for name in each.edge[:2]), *question["treatment"], question["outcome"]}
    plain = given.for_question(None, None)
    nodes = {}
    for name in {term.name for term in layout.terms}:
        if name not in layout.calendar:
            # A declared curve would stretch an edge over lags that the search did not find.
            nodes[name] = replace(plain.details(name), adstock=None, saturation=None)
        elif name in used:
            nodes[name] = NodeDetails(calendar=layout.calendar[name], country=given.details(name).country)
    return Graph(
        [each.edge for each in edges],
        nodes=nodes,
        time=dataset.time_column,
        unit=dataset.unit_column,
        hypothesis=True,
        undecided=[each.edge for each in edges if not each.is_settled],
        **question,
    )
