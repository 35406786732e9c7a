"""From a graph, and perhaps a table, to the inputs of a media-mix tool."""

import os
import re
from dataclasses import fields, replace
from typing import Any

from causal_dag.api.estimation import open_for, read_for, split_options
from causal_dag.api.sources import GraphSource, as_graph
from causal_dag.core.output import PathLike
from causal_dag.core.words import listing
from causal_dag.errors import NotIdentifiedError, OptionError, located, require_choice, suggest
from causal_dag.estimators.controls import Controls
from causal_dag.graph.graph import Graph, Names
from causal_dag.graph.notation import Term, name_list
from causal_dag.graph.question import Question
from causal_dag.interop.mmm.export import Export
from causal_dag.interop.mmm.model import JointModel, joint_model
from causal_dag.interop.mmm.table import POPULATION, lay_out
from causal_dag.interop.mmm.tools import TOOLS, curve_notes
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.reading import OpenTable, ReadOptions

_KEYS = {"horizon", "exclude", *(field.name for field in fields(ReadOptions))}
_MONEY = re.compile("revenue|sales|gmv|profit|income|turnover", re.IGNORECASE)


def export(
    graph: GraphSource,
    data: object = None,
    to: str | None = None,
    output: PathLike | None = None,
    *,
    treatment: Names | None = None,
    outcome: str | None = None,
    kpi: str | None = None,
    **options: Any,
) -> Export:
    """Hand the treatments, as the channels of one joint model, to meridian, pymc-marketing or robyn.

    ``output`` is a directory for the files; without it nothing is written. ``kpi`` is ``revenue`` or
    ``conversions``. The other keywords are horizon, exclude, and those with which ``estimate`` reads a table.
    """
    if to is None:
        raise OptionError("No tool is named.", f"Give --to {listing(TOOLS, 'or')}.")
    require_choice("tool", to := str(to).lower().replace("_", "-"), TOOLS)
    require_choice("kpi", kpi or "revenue", ("revenue", "conversions"))
    for key in sorted(options.keys() - _KEYS):
        raise OptionError(f"Unknown option '{key}'.", suggest(key, _KEYS))
    loaded = as_graph(graph).for_outcome(outcome)
    chosen, reading = split_options(loaded, {**options, "treatment": treatment, "outcome": outcome})
    time, unit = (None if str(axis).casefold() == "none" else axis for axis in (reading.time, reading.unit))
    if to == "robyn" and unit:
        raise OptionError(
            f"Robyn fits one series, and this is a panel by '{unit}'.",
            "Add the units up to a national table, or export to meridian or pymc-marketing.",
        )
    asked = (loaded, chosen.treatment, chosen.outcome, chosen.horizon)
    excluded = loaded.terms(chosen.exclude)
    model = joint_model(*asked, excluded)
    dataset = None
    notes = []
    needs_sizes = to == "meridian" and bool(unit)
    if data is not None:
        table = open_for(loaded, data, reading, chosen)
        if absent := _absent(loaded, table).intersection(term.name for term in model.controls):
            without = joint_model(*asked, (*excluded, *map(Term, sorted(_absent(loaded, table)))))
            if without.score() >= model.score():  # Otherwise, reading names the column that is missing.
                model = without
                notes.append(f"The table has no column for {name_list(sorted(absent))}, which can be spared.")
        dataset = _read(model, table, needs_sizes)
    channels = {name: model.verdict(name) for name in model.windows}
    if all(verdict.meaning == "biased" for verdict in channels.values()):
        raise NotIdentifiedError(
            f"With any controls, a joint model is biased for {name_list(channels)}.",
            " ".join(f"{name}: {verdict.advice}" for name, verdict in channels.items()),
        )
    inputs = [source for source in (graph, data) if isinstance(source, str | os.PathLike)]
    with located(data if isinstance(data, str | os.PathLike) else None):
        columns = lay_out(model, dataset, time, unit, needs_sizes)
    is_revenue = kpi == "revenue" if kpi else bool(_MONEY.search(model.outcome))
    notes += [
        *curve_notes(model, TOOLS[to]),
        *columns.notes,
        *loaded.notes,
        *(dataset.notes if dataset else ()),
    ]
    settings = TOOLS[to].settings(model, columns, is_revenue)
    result = Export(to, model, channels, columns, settings, is_revenue, tuple(notes))
    return result if output is None else replace(result, files=result.write(output, *inputs))


def _absent(graph: Graph, table: OpenTable) -> set[str]:
    readable = set(graph.nodes) - graph.latent - graph.calendar_nodes
    return {node for node in readable if not table.has(node) and not table.misspelt_as(node)}


def _read(model: JointModel, table: OpenTable, needs_sizes: bool) -> Dataset:
    numbers = [*model.windows, *([POPULATION] if needs_sizes and table.has(POPULATION) else [])]
    names = {model.outcome, *numbers, *(term.name for term in model.controls)} - model.graph.calendar_nodes
    question = Question(tuple(map(Term, numbers)), model.outcome)
    return read_for(model.graph, table, Controls(question, model.controls, tuple(sorted(names)), True, ()))
