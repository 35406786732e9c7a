"""From a graph, and perhaps a table, to the inputs of a media-mix tool."""

import os
import re
from typing import TYPE_CHECKING

from causal_dag.api.sources import GraphSource, as_graph
from causal_dag.core.notes import Note
from causal_dag.core.options.keywords import public
from causal_dag.core.output import require_writable_folder
from causal_dag.core.spelling import flag
from causal_dag.errors import NotIdentifiedError, OptionError, located
from causal_dag.graph.channels import SIZE, VALUE, spend_key
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term, name_list
from causal_dag.graph.question import Question, ask
from causal_dag.interop.mmm.columns import POPULATION, name_columns
from causal_dag.interop.mmm.joint_model import JointModel, joint_model
from causal_dag.interop.mmm.options import ExportOptions
from causal_dag.interop.mmm.result import Export
from causal_dag.interop.mmm.tools import TOOLS, curve_notes, key_notes
from causal_dag.tables.options import ReadOptions

if TYPE_CHECKING:
    from causal_dag.tables.dataset import Dataset

_MONEY = re.compile("revenue|sales|gmv|profit|income|turnover", re.IGNORECASE)


@public(positional=("to", "output"), without=("effect",))
def export(
    graph: GraphSource, data: object = None, *, options: ExportOptions, reading: ReadOptions
) -> Export:
    """Hand the treatments, as the channels of one joint model, to Meridian, PyMC-Marketing or Robyn.

    The controls are those under which the most channels get their total effect.

    Parameters
    ----------
    graph : Graph, Model or path
        The causal graph, or a graph or model file.
    data : DataFrame or path, optional
        A table to lay out for the tool.

    Returns
    -------
    Export
        The controls, the tool's settings and table, and what each channel's coefficient will mean.

    Raises
    ------
    NotIdentifiedError
        If every channel would be biased, whatever the controls.

    Examples
    --------
    >>> import causal_dag as cd
    >>> graph = cd.Graph(["price -> tv -> search -> sales", "price, tv -> sales"], outcome="sales")
    >>> result = cd.export(graph, to="robyn", treatment=["tv", "search"])
    >>> result.controls
    ('price',)
    >>> {name: verdict.meaning for name, verdict in result.channels.items()}
    {'search': 'total', 'tv': 'direct'}
    """
    from causal_dag.interop.mmm.table import expected_controls, lay_out

    if options.output is not None:
        require_writable_folder(options.output)
    tool = TOOLS[options.to]
    loaded = as_graph(graph).for_outcome(options.outcome)
    reading = reading.with_axes(loaded.time, loaded.unit)
    unit = _named_column(reading.unit)
    if unit and not tool.takes_panels:
        raise OptionError(
            f"{tool.title} fits one series, and this is a panel by '{unit}'.",
            "Add the units up to a national table, or export to meridian or pymc-marketing.",
        )
    needs_population = tool.takes_population and bool(unit)
    question = ask(loaded, options.treatment, options.outcome, horizon=options.horizon)
    model = joint_model(loaded, question, loaded.terms(options.exclude))
    is_revenue = _is_revenue(model, options.kpi)
    dataset = None
    reading_notes: list[Note] = []
    if data is not None:
        model, dataset, reading_notes = _read(model, question, data, options, reading, needs_population)

    channels = {name: model.verdict(name) for name in model.windows}
    if all(verdict.meaning == "biased" for verdict in channels.values()):
        raise NotIdentifiedError(
            f"With any controls, a joint model is biased for {name_list(channels)}.",
            " ".join(f"{name}: {verdict.advice}" for name, verdict in channels.items()),
        )

    notes = [*reading_notes, *curve_notes(model, tool)]
    if dataset is None:
        columns = name_columns(model, _named_column(reading.time), unit, needs_population)
        columns = columns.with_controls(expected_controls(model))
        frame = None
        notes += loaded.coded_notes
    else:
        with located(data if isinstance(data, str | os.PathLike) else None):
            columns, frame, table_notes = lay_out(model, dataset, needs_population)
        notes += [*table_notes, *loaded.coded_notes, *dataset.notes]

    settings = tool.settings(model, columns, is_revenue)
    notes += key_notes(model, tool, columns, settings)
    result = Export(
        tool=options.to,
        model=model,
        channels=channels,
        columns=columns,
        settings=settings,
        data=frame,
        is_revenue=is_revenue,
        coded_notes=tuple(notes),
    )
    if options.output is None:
        return result
    inputs = [source for source in (graph, data) if isinstance(source, str | os.PathLike)]
    return result.stored(options.output, inputs, options.force)


def _is_revenue(model: JointModel, kpi: str | None) -> bool:
    """An outcome with a value is a count, whatever its name."""
    if model.value is None:
        return kpi == "revenue" if kpi else bool(_MONEY.search(model.outcome))
    if kpi == "revenue":
        raise OptionError(
            f"The graph gives '{model.outcome}' a value, so it is not itself revenue.",
            f"Leave out {flag('kpi')}.",
        )
    return False


def _named_column(axis: str | None) -> str | None:
    return None if axis is None or axis.casefold() == "none" else axis


def _read(
    model: JointModel,
    question: Question,
    data: object,
    options: ExportOptions,
    reading: ReadOptions,
    needs_population: bool,
) -> tuple[JointModel, "Dataset", list[Note]]:
    """The model's columns. It does without a control that the table lacks, if no channel is the worse."""
    from causal_dag.api.table_estimation import open_for, read_for
    from causal_dag.estimators.controls import Controls
    from causal_dag.estimators.options import EstimateOptions

    graph = model.graph
    table = open_for(graph, data, reading, EstimateOptions(treatment=options.treatment))
    absent = [node for node in _readable(graph) if not table.has(node) and not table.misspelt_as(node)]
    notes = []
    if lacking := sorted({term.name for term in model.controls}.intersection(absent)):
        without = joint_model(graph, question, (*graph.terms(options.exclude), *map(Term, absent)))
        if without.score() >= model.score():  # Otherwise, reading names the column that is missing.
            model = without
            notes.append(Note("export.spared_controls", names=tuple(lacking)))
    numbers = list(model.windows)
    numbers += [spend_key(name) for name in model.windows if graph.details(name).spend]
    if isinstance(model.value, str):
        numbers.append(VALUE)
    if needs_population and graph.size:
        numbers.append(SIZE)
    elif needs_population and table.has(POPULATION):
        numbers.append(POPULATION)
    names = {model.outcome, *numbers, *(term.name for term in model.controls)} - graph.calendar_nodes
    wanted = Controls(
        question=Question(tuple(map(Term, numbers)), model.outcome),
        terms=model.controls,
        variables=tuple(sorted(names)),
        valid=True,
        notes=(),
    )
    return model, read_for(graph, table, wanted), notes


def _readable(graph: Graph) -> list[str]:
    return sorted(set(graph.nodes) - graph.latent - graph.calendar_nodes)
