"""The keys of a model file, as a Model whose errors know their lines."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from causal_dag.core.options.level import LevelOption
from causal_dag.core.output import PathLike
from causal_dag.core.spelling import as_key, spelt
from causal_dag.errors import FileError, GraphError, OptionError, located
from causal_dag.files.formats import parse_document, top_level
from causal_dag.files.text import read_text
from causal_dag.files.yaml.document import Entry
from causal_dag.files.yaml.graph import graph_arguments, located_graph
from causal_dag.files.yaml.keys import STUDY_KEYS
from causal_dag.graph.graph import Graph
from causal_dag.simulation.arguments import LEAST_COUNTS, whole_number
from causal_dag.simulation.equations import Origin, node_of
from causal_dag.simulation.model import Model
from causal_dag.simulation.start_values import start_key
from causal_dag.simulation.study_design import StudyDesign


def load_model(path: PathLike) -> Model:
    """Read a structural causal model from a file.

    Parameters
    ----------
    path : str or path
        A YAML file with ``equations``. A graph file that it names is found relative to it.

    Returns
    -------
    Model

    Examples
    --------
    >>> import causal_dag as cd
    >>> len(cd.load_model("simulations/paid_search.yaml").sample(52, seed=1))
    52
    """
    with located(path):
        text = read_text(path)
        return model_from_entries(top_level(text), text, path)


def model_from_entries(entries: Mapping[str, Entry], text: str, path: PathLike) -> Model:
    """``entries`` are the top-level keys of the file at ``path``, and ``text`` is that file."""
    if "equations" not in entries or entries["equations"].is_empty:
        raise FileError(
            "This file has no equations, so it is not a model.",
            "List them under 'equations:', such as 'sales: 0.3 * spend + normal(0, 1)'.",
        )
    if not isinstance(entries["equations"].value, dict):
        raise FileError(
            "'equations' must be 'node: expression' lines.",
            "Write 'sales: 0.3 * spend', with a colon and a space, no '=' and no dash before it.",
            line=entries["equations"].line,
        )
    written = entries["equations"].mapping("'equations'")
    equations = {node: _equation(node, entry) for node, entry in written.items()}
    parameters = {
        name: entry.number(f"The parameter '{name}'")
        for name, entry in _section(entries, "parameters").items()
    }
    study = _section(entries, "study", tuple(STUDY_KEYS))
    linked = [entry for entry in (entries.get("graph"), study.get("assume")) if entry is not None]
    lines = {node_of(node): entry.line for node, entry in written.items()}
    clusters = _section(entries, "clusters")
    start = _section(entries, "start")
    places = {level: entry.line for level, entry in clusters.items()}
    places |= {start_key(node): entry.line for node, entry in start.items()}
    other_files = tuple(_linked_path(entry, path) for entry in linked)
    origin = Origin(path, places | lines, other_files, other_files[0] if "graph" in entries else None)
    settings = graph_arguments(entries, text, path)
    if "graph" in entries:
        settings = {"graph": _overridden(_linked_graph(entries["graph"], path), settings, entries)}
    elif settings.get("edges"):
        settings = {"graph": located_graph(settings, entries)}
    counts: dict[str, Any] = {
        key: _whole(entries[key], f"'{key}'", least) for key, least in LEAST_COUNTS.items() if key in entries
    }
    settings_of_model: dict[str, Any] = {
        "clusters": {
            level: [item.text("A size") for item in entry.items()] for level, entry in clusters.items()
        },
        "start": {node: entry.text(f"The start of '{node}'") for node, entry in start.items()},
        **counts,
    }
    try:
        model = Model(
            equations, parameters, study=_study(study, path), origin=origin, **settings, **settings_of_model
        )
    except GraphError as error:
        if error.file is None:
            _locate(error, settings, lines, entries)
        raise
    for name, entry in _section(study, "sweep").items():
        with located(path, entry.line):
            model.require_parameter(name)
    return model


def _locate(
    error: GraphError, settings: dict[str, Any], lines: dict[str, int], entries: Mapping[str, Entry]
) -> None:
    """A cycle is placed at its last equation. For other faults, the graph reader knows the line."""
    if edges := getattr(error, "edges", ()):
        error.line = max(lines[edge.target] for edge in edges)
    elif "graph" not in settings:
        located_graph({**settings, "nodes": dict.fromkeys(lines) | settings.get("nodes", {})}, entries)


def _section(entries: Mapping[str, Entry], key: str, keys: tuple[str, ...] | None = None) -> dict[str, Entry]:
    return entries[key].mapping(f"'{key}'", keys) if key in entries else {}


def _equation(node: str, entry: Entry) -> str:
    if entry.is_empty and node.count(")") > node.count("("):
        repair = "Put each equation on a line of its own, with no braces."
        raise FileError(f"A comma cuts the equation off before '{node}'.", repair, line=entry.line)
    if entry.is_empty:
        raise FileError(f"The equation of '{node}' is empty.", "Write it like normal(0, 1).", line=entry.line)
    return entry.text(f"The equation of '{node}'")


def _linked_path(entry: Entry, path: PathLike) -> Path:
    return Path(path).expanduser().parent / Path(entry.text("A graph's path")).expanduser()


def _linked_graph(entry: Entry, path: PathLike) -> Graph:
    target = _linked_path(entry, path)
    if not target.is_file():
        raise FileError(
            f"There is no file '{target}'.", "The path is relative to this model's file.", line=entry.line
        )
    with located(target):
        graph = parse_document(read_text(target), target)
    if not isinstance(graph, Graph):  # Files that link onward could link in a circle.
        raise FileError(f"'{target}' is a model.", "Name a graph file, with no equations.", line=entry.line)
    return graph


def _overridden(graph: Graph, settings: dict[str, Any], entries: Mapping[str, Entry]) -> Graph:
    if "edges" in settings:
        raise FileError(
            "The model has both 'graph' and 'edges'.",
            "Put the edges in the graph's file.",
            line=entries["edges"].line,
        )
    if not settings:
        return graph
    nodes = {node: graph.declared_details(node) for node in graph.nodes} | settings.get("nodes", {})
    return located_graph({**graph.to_dict(), **settings, "nodes": nodes}, entries)


def _whole(entry: Entry, what: str, least: int) -> int:
    try:
        return whole_number(entry.integer(what), what, least)
    except OptionError as error:
        error.line = entry.line
        raise


def _study(entries: Mapping[str, Entry], path: PathLike) -> StudyDesign:
    stated: dict[str, Any] = {}
    if "sizes" in entries:
        stated["sizes"] = tuple(_whole(item, "A size", 1) for item in _numbers(entries["sizes"]))
        if not stated["sizes"]:
            raise FileError("'sizes' is empty.", "Write it like [52, 156].", line=entries["sizes"].line)
    if "replications" in entries:
        stated["replications"] = _whole(entries["replications"], "The number of replications", 1)
    if "seed" in entries:
        stated["seed"] = _whole(entries["seed"], "The seed", 0)
    if "level" in entries:
        with located(path, entries["level"].line), spelt(as_key):
            stated["level"] = LevelOption.parse({"level": entries["level"].number("The level")}).level
    if "assume" in entries:
        stated["assume"] = _linked_graph(entries["assume"], path)
    estimators = _estimators(entries)
    return StudyDesign(
        **stated,
        estimators={name: _options(name, entry) for name, entry in estimators.items()},
        lines={name: entry.line for name, entry in estimators.items()},
        sweep={
            name: tuple(item.number(f"A value of '{name}'") for item in _numbers(entry))
            for name, entry in _section(entries, "sweep").items()
        },
    )


def _numbers(entry: Entry) -> list[Entry]:
    """A list, with or without its brackets."""
    items = entry.items()
    if items and isinstance(entry.value, str):
        items = [Entry(word, entry.line) for word in entry.value.split(", ")]
    for item in items:
        if isinstance(item.value, str) and re.match(r"0[0-9]{2}|[0-9]+,[0-9]{3}$", item.value):
            raise FileError("A comma splits a number here.", "Use no thousands separator.", line=item.line)
    return items


def _estimators(study: Mapping[str, Entry]) -> dict[str, Entry]:
    """Methods that are only listed go by their own names."""
    if "estimators" in study and isinstance(study["estimators"].value, list):
        listed = study["estimators"].items()
        if all(isinstance(item.value, str) for item in listed):
            return {item.text("A method"): item for item in listed}
        repair = "Remove the dashes, as in 'naive: {method: regression, adjust: []}'."
        raise FileError("Estimators with options are no list.", repair, line=study["estimators"].line)
    return _section(study, "estimators")


def _options(name: str, entry: Entry) -> dict[str, Any]:
    if isinstance(entry.value, str) and not entry.is_empty:
        return {"method": entry.value}
    return {key: option.plain() for key, option in entry.mapping(f"The estimator '{name}'").items()}
