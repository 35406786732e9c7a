"""A study's model and settings as plain data: what `study.json` holds, and the way back from it."""

import inspect
import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from causal_dag.core.words import listing
from causal_dag.graph.graph import Graph
from causal_dag.scm.expression import PythonFunction
from causal_dag.scm.interventions import Intervention
from causal_dag.simulation.design import StudyDesign
from causal_dag.simulation.model import Model
from causal_dag.simulation.truth import Truth
from causal_dag.studies.functions import Absent, AbsentLearner, describe
from causal_dag.studies.scores import Truths
from causal_dag.studies.setup import Setup, set_up
from causal_dag.studies.study_estimators import Entrant

Record = dict[str, Any]
_LONGEST_VALUE_SHOWN = 70


def definition(model: Model, assume: Graph | None, setup: Setup) -> Record:
    """All that decides the numbers of any one replication."""
    swept = setup.cells[0].values
    graph = model.stated_graph.to_dict()
    if not model.declares_edges:
        graph.pop("edges", None)
    stated = {
        "model": {
            "graph": graph,
            "derived_edges": not model.declares_edges,
            **model.counts,
            "parameters": model.parameters,
            "equations": {node: _equation(model, node) for node in model.equations},
            "do": [_intervention(model, change) for change in model.interventions],
        },
        "study": {
            "sizes": setup.sizes,
            "seed": setup.seed,
            "sweep": [[name, list(dict.fromkeys(c.values[name] for c in setup.cells))] for name in swept],
            "assume": None if assume is None else assume.to_dict(),
            "estimators": {
                each.name: {**each.options, **(describe(each.function) if each.function else {})}
                for each in setup.cells[0].entrants
            },
        },
    }
    plain: Record = json.loads(json.dumps(stated, default=_learner))
    return plain


def outcomes(setup: Setup, truths: Truths) -> list[Record]:
    """What was worked out before the first replication, and a later release might work out differently."""
    return [
        {
            entrant.name: {
                "controls": _controls(entrant),
                "truth": [truth.value for truth in by_size],
                "truth_mcse": [truth.monte_carlo_error for truth in by_size],
            }
            for entrant, by_size in zip(cell.entrants, cell_truths, strict=True)
        }
        for cell, cell_truths in zip(setup.cells, truths, strict=True)
    ]


def stored_truths(record: Record, setup: Setup) -> Truths:
    return [
        [
            [Truth(*pair) for pair in zip(cell[name]["truth"], cell[name]["truth_mcse"], strict=True)]
            for name in setup.names
        ]
        for cell in record["cells"]
    ]


def restored_setup(record: Record) -> Setup:
    written = record["model"]
    study = record["study"]
    equations = {node: Absent(e) if isinstance(e, dict) else e for node, e in written["equations"].items()}
    settings = written["graph"] if written["derived_edges"] else {"graph": Graph(**written["graph"])}
    counts = {"units": written.get("units"), "burn_in": written.get("burn_in")}
    model = Model(equations, written["parameters"], **settings, **counts).do(*written["do"])
    estimators = {}
    for name, options in study["estimators"].items():
        estimators[name] = {key: value for key, value in options.items() if key != "digest"}
        for key, value in options.items():
            if isinstance(value, dict):
                estimators[name][key] = AbsentLearner(value)
        if "function" in options:
            estimators[name]["function"] = Absent(options)
    assume = None if study["assume"] is None else Graph(**study["assume"])
    design = StudyDesign(
        study["sizes"], record["replications"], study["seed"], estimators, dict(study["sweep"]), assume
    )
    setup = set_up(model, design, {})
    notes = [
        f"The draws of '{each.name}' controlled for {listing(used) or 'nothing'}, where this release would "
        "choose otherwise."
        for cell, stored in zip(setup.cells, record["cells"], strict=True)
        for each in cell.entrants
        if (used := stored[each.name]["controls"]) != _controls(each)
    ]
    return replace(setup, notes=(*record["notes"], *dict.fromkeys(notes)))


def changes(stored: Record, asked: Record) -> list[str]:
    """Each difference between two definitions, in words."""
    before, after = (dict(_named_parts(each)) for each in (stored, asked))
    found = []
    for name in {**after, **before}:
        old = before.get(name)
        new = after.get(name)
        if old is None or new is None:
            found += [] if old == new else [f"{name} was {'added' if old is None else 'removed'}"]
        elif _essence(old) != _essence(new):
            is_short = max(len(str(old)), len(str(new))) <= _LONGEST_VALUE_SHOWN
            is_function = any(isinstance(each, dict) and "digest" in each for each in (old, new))
            found.append(
                f"{name} changed" + (f" from {old} to {new}" if is_short and not is_function else "")
            )
    return found


def _named_parts(record: Record) -> Iterator[tuple[str, Any]]:
    model = record["model"]
    study = record["study"]
    yield from ((f"the equation of '{node}'", each) for node, each in model["equations"].items())
    yield from ((f"the parameter '{name}'", value) for name, value in model["parameters"].items())
    yield from ((f"'{key}'", model.get(key)) for key in ("units", "burn_in"))
    yield "the list of interventions", model["do"]
    yield from _graph_parts("the graph", model["graph"])
    yield from _graph_parts("the assumed graph", study["assume"] or {})
    yield from {"the sizes": study["sizes"], "the seed": study["seed"], "the sweep": study["sweep"]}.items()
    yield from ((f"the estimator '{name}'", each) for name, each in study["estimators"].items())


def _graph_parts(whose: str, stated: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in stated.items():
        if key == "edges":
            yield from ((f"{whose}'s edge '{edge}'", True) for edge in value)
        elif key == "nodes":
            for node, details in value.items():
                yield from (
                    (f"the {k} of '{node}' in {whose}", v) for k, v in details.items() if k != "label"
                )
        elif key != "name":
            yield f"{whose}'s '{key}'", value


def _essence(value: Any) -> Any:
    return "".join(value.split()) if isinstance(value, str) else value


def _learner(learner: Any) -> Record:
    """A scikit-learn estimator's own repr leaves out the middle of long settings."""
    settings = describe(learner.get_params())["digest"]
    return {"function": type(learner).__name__, "digest": settings}


def _controls(entrant: Entrant) -> list[str]:
    return sorted(entrant.plan.adjustment) if entrant.plan else []


def _equation(model: Model, node: str) -> str | Record:
    expression = model.expressions[node]
    if not isinstance(expression, PythonFunction):
        return str(model.equations[node])
    # The arguments are what the graph follows from.
    arguments = dict.fromkeys((*expression.keywords, *expression.extras))
    for name in expression.keywords:
        default = inspect.signature(expression.function).parameters[name].default
        arguments[name] = default if isinstance(default, str) else None
    return {**describe(expression.function), "arguments": arguments}


def _intervention(model: Model, change: Intervention) -> str:
    """Unlike its printed form, this keeps every digit."""
    labels = model.labels.get(change.node)
    window = "" if change.periods is None else f"[{change.periods[0]}..{change.periods[-1]}]"
    return f"`{change.node}`{window}{change.operation}{labels[int(change.value)] if labels else change.value}"
