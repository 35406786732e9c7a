"""A JSON Schema for graph and model files, built from the tables that the loader checks them against."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from causal_dag.core.options.declaration import declared
from causal_dag.estimators.options import EstimateOptions
from causal_dag.files.yaml.keys import (
    EXPERIMENT_MEANINGS,
    GRAPH_KEYS,
    MODEL_KEYS,
    NODE_MEANINGS,
    STUDY_KEYS,
    Keys,
)
from causal_dag.graph.details import (
    CURVE_PARAMETERS,
    DETAIL_CHOICES,
    DETAIL_KEYS,
    Adstock,
    Saturation,
)
from causal_dag.graph.experiments import BESIDE_FROM, EXPERIMENT_KEYS
from causal_dag.scm.interventions import ROAS_SHARES
from causal_dag.studies.scoring import ScoringOptions

Shape = dict[str, Any]

# An editor's YAML reads 2024 and true as what they look like. The loader reads them as text.
_SCALARS = ["string", "number", "boolean", "null"]
_IGNORED_AXES = ("time", "unit", "missing")  # A study's estimator may set these, as `estimate` does.


def schema() -> Shape:
    """The JSON Schema of graph and model files, which gives an editor completion and checks.

    Returns
    -------
    dict
        A schema of draft 7.

    Examples
    --------
    >>> import causal_dag as cd
    >>> "edges" in cd.schema()["properties"]
    True
    """
    name = {"$ref": "#/definitions/name"}
    details = {"type": ["object", "null"], "additionalProperties": {"$ref": "#/definitions/details"}}
    experiment = {"$ref": "#/definitions/experiment"}
    method = declared(EstimateOptions)["method"].kind.schema()
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A causal-dag graph or model",
        **_described(GRAPH_KEYS | MODEL_KEYS),
        "definitions": {
            "name": {"type": _SCALARS},
            "names": {"type": ["array", *_SCALARS], "items": name},
            "nodes": {"anyOf": [details, name, {"type": "array", "items": {"anyOf": [details, name]}}]},
            "details": _details(),
            "experiment": _experiment(),
            "experiments": {"anyOf": [experiment, {"type": "array", "items": experiment}]},
            "study": _described(STUDY_KEYS),
            "estimators": {
                "type": ["object", "array", "null"],
                "items": method,
                "additionalProperties": {"anyOf": [method, _estimator()]},
            },
        },
    }


def _closed(properties: dict[str, Shape]) -> Shape:
    return {"type": ["object", "null"], "properties": properties, "additionalProperties": False}


def _described(keys: Keys) -> Shape:
    # Draft 7 ignores what stands beside a $ref.
    return _closed(
        {key: {"description": meaning, "allOf": [shape]} for key, (meaning, shape) in keys.items()}
    )


def _one_of(choices: Iterable[object]) -> Shape:
    return {"enum": list(choices)}


def _details() -> Shape:
    def numbers(kind: type) -> dict[str, Shape]:
        return {field.name: {"type": "number"} for field in fields(kind)}

    curves = _one_of(CURVE_PARAMETERS)
    roas = {"type": "array", "items": {"type": "number", "exclusiveMinimum": 0}, "minItems": 2, "maxItems": 2}
    shapes: dict[str, dict[str, Any]] = {
        "cost": {"type": "number"},
        "position": {"type": ["array", "string"], "items": {"type": "number"}, "minItems": 2, "maxItems": 2},
        "adstock": {"anyOf": [_one_of(["geometric", True, False]), _closed(numbers(Adstock))]},
        "saturation": {"anyOf": [curves, _one_of([False]), _closed(numbers(Saturation) | {"curve": curves})]},
        "columns": {"type": ["array", "string"], "items": {"$ref": "#/definitions/name"}, "minItems": 1},
        "value": {"type": ["number", "string", "null"], "exclusiveMinimum": 0},
        "national": {"type": ["boolean", "null"]},
        "prior": {**_closed({"roas": roas}), "type": "object", "required": ["roas"]},
        **{key: _one_of(choices) for key, choices in DETAIL_CHOICES.items()},
    }
    name = {"$ref": "#/definitions/name"}
    return _described({key: (NODE_MEANINGS[key], shapes.get(key, name)) for key in DETAIL_KEYS})


def _experiment() -> Shape:
    name = {"$ref": "#/definitions/name"}
    shapes: dict[str, Shape] = {
        **{key: {"type": "number"} for key in ("roas", "lift", "spend_change", "observed")},
        "in_table": {"type": ["boolean", "null"]},
        "std_error": {"type": "number", "exclusiveMinimum": 0},
        "units": {"$ref": "#/definitions/names"},
        "later_starts": {"type": "object", "additionalProperties": name},
    }
    forms = (["from"], ["roas", "std_error"], ["lift", "std_error", "spend_change", "start", "end"])
    known = (*EXPERIMENT_KEYS, *BESIDE_FROM)
    return {
        **_described({key: (EXPERIMENT_MEANINGS[key], shapes.get(key, name)) for key in known}),
        "oneOf": [{"type": "null"}, *({"type": "object", "required": ["channel", *keys]} for keys in forms)],
    }


def _estimator() -> Shape:
    shapes: dict[str, Shape] = {key: {} for key in _IGNORED_AXES}
    for name, option in {**declared(EstimateOptions), **declared(ScoringOptions)}.items():
        shapes[name] = {"description": option.help, **option.kind.schema()}
    shapes["roas"] = {"description": "Score this return in place of the effect.", "enum": list(ROAS_SHARES)}
    return _closed(shapes)
