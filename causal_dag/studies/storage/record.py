"""A study's model and settings as plain data: what `study.json` holds, and the way back from it."""

import inspect
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from causal_dag.core.notes import Note
from causal_dag.core.options.level import DEFAULT_LEVEL
from causal_dag.graph.graph import Graph
from causal_dag.scm.expression import PythonFunction
from causal_dag.scm.interventions import Intervention, RuleIntervention
from causal_dag.simulation.model import Model
from causal_dag.simulation.study_design import StudyDesign
from causal_dag.simulation.target import PopulationOptions
from causal_dag.simulation.truth import Truth
from causal_dag.studies.estimator_options import stated_options, stated_scoring
from causal_dag.studies.estimators import FunctionEstimator, MethodEstimator, StudyEstimator
from causal_dag.studies.performance import Truths
from causal_dag.studies.placeholders import MissingFunction, MissingLearner
from causal_dag.studies.setup import Setup, set_up
from causal_dag.studies.storage.digests import digest

FORMAT = 2
Record = dict[str, Any]
_LONGEST_VALUE_SHOWN = 70
_MODEL_SETTINGS = ("units", "burn_in", "clusters", "start")
_LOOKS = ("label", "position")  # They change no number.
_BY_REPLICATION = "truth_by_replication"


def definition(model: Model, assume: Graph | None, setup: Setup, version: str | None) -> Record:
    """All that decides the numbers of any one replication. A ``version`` takes the place of all digests."""
    swept = setup.cells[0].values
    graph = _stored(model.stated_graph)
    if not model.declares_edges:
        graph.pop("edges", None)
    stated = {
        "model": {
            "graph": graph,
            "derived_edges": not model.declares_edges,
            **model.counts,
            **({"clusters": model.clusters} if model.clusters else {}),
            **({"start": {node: str(value) for node, value in model.start.items()}} if model.start else {}),
            "parameters": model.parameters,
            "equations": {node: _equation(model, node, version) for node in model.equations},
            "do": [_intervention(model, change) for change in model.interventions],
        },
        "study": {
            "sizes": setup.sizes,
            "seed": setup.seed,
            "level": setup.level,
            "version": version,
            "sweep": [[name, list(dict.fromkeys(c.values[name] for c in setup.cells))] for name in swept],
            "assume": None if assume is None else _stored(assume),
            "estimators": {each.name: _estimator(each, version) for each in setup.cells[0].estimators},
        },
    }
    plain: Record = json.loads(json.dumps(stated))
    return plain


def _stored(graph: Graph) -> Record:
    """Off a channel, ``adstock: false`` changes nothing, and records have never held it."""
    nodes = {node: graph.declared_details(node) for node in graph.nodes}
    for node in nodes.keys() - graph.channels:
        nodes[node] = replace(nodes[node], no_adstock=False, no_saturation=False)
    return graph.replace(nodes=nodes).to_dict()


def upgrade(record: Record) -> None:
    """Bring a record of an earlier format to `FORMAT`."""
    if record["format"] == 1:
        record["format"] = 2
        record["study"] |= {"level": DEFAULT_LEVEL, "version": None}
        # Its digests were of bytecode, and cannot be compared with those of source.
        for _, code in _python_code(record):
            code["digest"] = None
        for options in record["study"]["estimators"].values():
            # Its truths were of the selected rows, and never local.
            if record["model"]["graph"].get("selected"):
                options["population"] = "selected"
            if options.get("method") == "iv":
                options["estimand"] = "ate"
            if "forbid" in options:
                options["forbid"] = _pairs(options["forbid"])
            # A record holds only what differs from the defaults, and matching was then uncorrected.
            if options.get("method", "").endswith("_matching"):
                options.setdefault("bias_correction", False)


def outcomes(setup: Setup, truths: Truths) -> list[Record]:
    """What was worked out before the first replication, and a later release might work out differently."""
    return [
        {
            estimator.name: {
                "controls": _controls(estimator),
                "truth": [truth.value for truth in by_size],
                "truth_mcse": [truth.monte_carlo_error for truth in by_size],
                **({_BY_REPLICATION: [truth.by_replication for truth in by_size]} if estimator.roas else {}),
            }
            for estimator, by_size in zip(cell.estimators, cell_truths, strict=True)
        }
        for cell, cell_truths in zip(setup.cells, truths, strict=True)
    ]


def stored_truths(record: Record, setup: Setup) -> Truths:
    return [[_truths(cell[name]) for name in setup.names] for cell in record["cells"]]


def _truths(stored: Record) -> list[Truth]:
    own = stored.get(_BY_REPLICATION, [()] * len(stored["truth"]))
    return [Truth(*each) for each in zip(stored["truth"], stored["truth_mcse"], map(tuple, own), strict=True)]


def restored_setup(record: Record) -> Setup:
    study = record["study"]
    design = StudyDesign(
        sizes=study["sizes"],
        replications=record["replications"],
        seed=study["seed"],
        estimators={name: _restored_estimator(options) for name, options in study["estimators"].items()},
        sweep=dict(study["sweep"]),
        assume=None if study["assume"] is None else Graph(**study["assume"]),
    )
    setup = set_up(_restored_model(record["model"]), design, PopulationOptions(), study["level"])
    notes = [Note("studies.stored", text=text) for text in record["notes"]]
    for cell, stored in zip(setup.cells, record["cells"], strict=True):
        for each in cell.estimators:
            used = stored[each.name]["controls"]
            if used != _controls(each):
                notes.append(Note("studies.other_controls", estimator=each.name, controls=tuple(used)))
    return replace(setup, notes=tuple(dict.fromkeys(notes)))


def _restored_model(written: Record) -> Model:
    equations = {
        node: MissingFunction(equation) if isinstance(equation, dict) else equation
        for node, equation in written["equations"].items()
    }
    settings = written["graph"] if written["derived_edges"] else {"graph": Graph(**written["graph"])}
    counts = {key: written.get(key) for key in _MODEL_SETTINGS}
    return Model(equations, written["parameters"], **settings, **counts).do(*written["do"])


def _restored_estimator(stored: Record) -> Record:
    options = {key: MissingLearner(each) if isinstance(each, dict) else each for key, each in stored.items()}
    if "function" in stored:
        del options["digest"]
        options["function"] = MissingFunction(stored)
    return options


def unverifiable(record: Record) -> list[str]:
    """The names of the functions and learners that have neither a digest nor a version."""
    if record["study"]["version"] is not None:
        return []
    return list(dict.fromkeys(name for name, code in _python_code(record) if code["digest"] is None))


def _python_code(record: Record) -> Iterator[tuple[str, Record]]:
    """The entry of each function and learner, with the name of its node or estimator."""
    entries = list(record["model"]["equations"].items())
    for name, options in record["study"]["estimators"].items():
        entries += [(name, each) for each in (options, *options.values())]
    return ((name, entry) for name, entry in entries if isinstance(entry, dict) and "digest" in entry)


def changes(stored: Record, asked: Record) -> list[str]:
    """Each difference between two definitions, for an error's message."""
    before = dict(_named_parts(stored))
    after = dict(_named_parts(asked))
    found = []
    for name in {**after, **before}:
        old = before.get(name)
        new = after.get(name)
        if _without_spaces(old) == _without_spaces(new):
            continue
        is_short = max(len(str(old)), len(str(new))) <= _LONGEST_VALUE_SHOWN
        is_function = any(isinstance(each, dict) and "digest" in each for each in (old, new))
        if old is None:
            found.append(f"{name} was added")
        elif new is None:
            found.append(f"{name} was removed")
        elif is_short and not is_function:
            found.append(f"{name} changed from {old} to {new}")
        else:
            found.append(f"{name} changed")
    return found


def _named_parts(record: Record) -> Iterator[tuple[str, Any]]:
    model = record["model"]
    study = record["study"]
    yield from ((f"the equation of '{node}'", each) for node, each in model["equations"].items())
    yield from ((f"the parameter '{name}'", value) for name, value in model["parameters"].items())
    yield from ((f"'{key}'", model.get(key)) for key in _MODEL_SETTINGS)
    yield "the order of the clusters' levels", list(model.get("clusters", ()))
    yield "the list of interventions", model["do"]
    yield from _graph_parts("the graph", model["graph"])
    yield from _graph_parts("the assumed graph", study["assume"] or {})
    yield from ((f"the {key}", study[key]) for key in ("sizes", "seed", "level", "sweep"))
    yield "the version", study["version"]
    yield from ((f"the estimator '{name}'", each) for name, each in study["estimators"].items())


def _graph_parts(whose: str, stated: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in stated.items():
        if key == "edges":
            yield from ((f"{whose}'s edge '{edge}'", True) for edge in value)
        elif key == "nodes":
            for node, details in value.items():
                yield from (
                    (f"the {k} of '{node}' in {whose}", v) for k, v in details.items() if k not in _LOOKS
                )
        elif key != "name":
            yield f"{whose}'s '{key}'", value


def _without_spaces(value: Any) -> Any:
    return "".join(value.split()) if isinstance(value, str) else value


def _controls(estimator: StudyEstimator) -> list[str]:
    return sorted(estimator.plan.adjustment) if isinstance(estimator, MethodEstimator) else []


def _described(code: Any, version: str | None) -> Record:
    """A function or a learner, by its name and a digest. What a learner has been fitted to does not count."""
    name = getattr(code, "__name__", type(code).__name__)
    if version is not None:
        return {"function": name, "digest": None}
    return {"function": name, "digest": digest(code if callable(code) else (type(code), code.get_params()))}


def _estimator(estimator: StudyEstimator, version: str | None) -> Record:
    options = stated_options(estimator.options) | stated_scoring(estimator)
    for key, value in options.items():
        if key == "forbid":
            options[key] = _pairs(value)
        elif isinstance(value, list):
            options[key] = sorted(value)
        elif hasattr(value, "get_params") or (key == "truth" and callable(value)):
            options[key] = _described(value, version)
    if isinstance(estimator, FunctionEstimator):
        del options["method"]
        options |= _described(estimator.function, version)
    if isinstance(estimator, MethodEstimator):
        options |= estimator.reading
    if estimator.roas:
        options["roas"] = estimator.roas
    return options


def _pairs(pairs: Iterable[Any]) -> list[list[str]]:
    return sorted([str(side) for side in pair] for pair in pairs)


def _equation(model: Model, node: str, version: str | None) -> str | Record:
    expression = model.expressions[node]
    if not isinstance(expression, PythonFunction):
        return str(model.equations[node])
    # The arguments are what the graph follows from.
    arguments = dict.fromkeys((*expression.keywords, *expression.extras))
    for name in expression.keywords:
        default = inspect.signature(expression.function).parameters[name].default
        arguments[name] = default if isinstance(default, str) else None
    return {**_described(expression.function, version), "arguments": arguments}


def _intervention(model: Model, change: Intervention) -> str:
    """Unlike its printed form, this keeps every digit."""
    if isinstance(change, RuleIntervention):
        return f"`{change.node}`={change.formula}"
    labels = model.labels.get(change.node)
    window = "" if change.periods is None else f"[{change.periods[0]}..{change.periods[-1]}]"
    return f"`{change.node}`{window}{change.operation}{labels[int(change.value)] if labels else change.value}"
