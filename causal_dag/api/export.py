"""From a graph, and perhaps a table, to the inputs of a media-mix tool."""

import os
import re
from dataclasses import replace
from typing import TYPE_CHECKING

from causal_dag.api.sources import GraphSource, as_graph
from causal_dag.core.notes import Note
from causal_dag.core.options.keywords import public
from causal_dag.core.output import require_writable_folder
from causal_dag.core.spelling import flag
from causal_dag.errors import NotIdentifiedError, OptionError, located
from causal_dag.graph.channels import SIZE, VALUE, spend_key
from causal_dag.graph.experiments import Experiment
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term, name_list
from causal_dag.graph.question import Question, ask
from causal_dag.interop.mmm.columns import POPULATION, name_columns
from causal_dag.interop.mmm.curves import curve_notes
from causal_dag.interop.mmm.handover import Handover
from causal_dag.interop.mmm.joint_model import JointModel, joint_model
from causal_dag.interop.mmm.options import ExportOptions
from causal_dag.interop.mmm.result import Export
from causal_dag.interop.mmm.tools import TOOLS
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
        If every channel would be biased, whatever the controls, and none has an experiment.
    DataError
        If the tool would refuse the table.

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
    from causal_dag.interop.mmm.table import expected_controls, exported_frame, lay_out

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
    has_population = bool(unit) and bool(tool.needs_population or loaded.size or loaded.channels)
    question = ask(loaded, options.treatment, options.outcome, horizon=options.horizon)
    model = joint_model(loaded, question, loaded.terms(options.exclude))
    is_revenue = _is_revenue(model, options.kpi)
    dataset = None
    notes: list[Note] = []
    if data is not None:
        model, dataset, notes = _read(model, question, data, options, reading, has_population)
    model = model.with_organic()
    channels = {name: model.verdict(name) for name in model.windows}
    experiments = _usable_experiments(model, notes)
    for name in {each.channel for each in experiments if channels[each.channel].meaning == "biased"}:
        channels[name] = replace(channels[name], coded_advice=Note("export.rests_on_experiments"))
    if not experiments and all(verdict.meaning == "biased" for verdict in channels.values()):
        raise NotIdentifiedError(
            f"With any controls, a joint model is biased for {name_list(channels)}.",
            " ".join(f"{name}: {verdict.advice}" for name, verdict in channels.items()),
        )

    with located(data if isinstance(data, str | os.PathLike) else None):
        if dataset is None:
            columns = name_columns(
                model,
                tool.reserved,
                time=_named_column(reading.time),
                unit=unit,
                controls=expected_controls(model),
                has_population=has_population,
            )
            table = None
            table_notes = list(loaded.coded_notes)
        else:
            model, columns, table, table_notes = lay_out(model, dataset, tool, has_population)
            table_notes += [*loaded.coded_notes, *dataset.notes]
        settings, tool_notes = tool.set_up(Handover(model, columns, is_revenue, experiments, table))
    notes += [*curve_notes(model, tool), *table_notes, *tool_notes]
    if loaded.size and not has_population:
        notes.append(Note("graphs.size_unused", column=loaded.size))
    result = Export(
        tool=options.to,
        model=model,
        channels=channels,
        columns=columns,
        settings=settings,
        data=None if table is None else exported_frame(model, columns, table, tool),
        is_revenue=is_revenue,
        coded_notes=tuple(notes),
    )
    if options.output is None:
        return result
    inputs = [source for source in (graph, data) if isinstance(source, str | os.PathLike)]
    return result.stored(options.output, inputs, options.force)


def _usable_experiments(model: JointModel, notes: list[Note]) -> tuple[Experiment, ...]:
    """An experiment measures a total effect. A model that holds a mediator fixed does not give that."""
    tested = sorted(model.windows.keys() & {each.channel for each in model.graph.experiments})
    if direct := tuple(filter(model.holds_a_mediator, tested)):
        notes.append(Note("export.experiments_are_totals", channels=direct))
    return tuple(each for each in model.graph.experiments if each.channel in {*tested} - {*direct})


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
    has_population: bool,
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
    if has_population and graph.size:
        numbers.append(SIZE)
    elif has_population and table.has(POPULATION):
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
