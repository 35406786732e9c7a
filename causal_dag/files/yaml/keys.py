"""The keys of graph and model files. The loader accepts these and no others, and the schema shows them.

Each has its meaning and its shape in JSON Schema. A ``$ref`` is filled in by `schema`.
"""

from typing import Any

Keys = dict[str, tuple[str, dict[str, Any]]]


def _ref(name: str) -> dict[str, Any]:
    return {"$ref": f"#/definitions/{name}"}


def _each(shape: dict[str, Any]) -> dict[str, Any]:
    return {"type": ["object", "null"], "additionalProperties": shape}


_NAME = _ref("name")
_NAMES = _ref("names")
_TEXT = {"type": "string"}
_EDGES = {"type": ["array", "string", "null"], "items": _TEXT}
_NUMBERS = {"type": ["array", "number", "string"], "items": {"type": "number"}}

GRAPH_KEYS: Keys = {
    "name": ("A title for drawings and reports.", _NAME),
    "treatment": ("The cause in the default question, or several.", _NAMES),
    "channels": ("In place of 'treatment': treatments that cost money, each with its own return.", _NAMES),
    "outcome": ("The effect's target in the default question.", _NAMES),
    "time": ("The column of dates or periods.", _NAME),
    "unit": ("The column of regions or users.", _NAME),
    "size": ("The column of each unit's size, such as its population.", _NAME),
    "latent": ("Nodes that are not measured.", _NAMES),
    "selected": ("Nodes that decide which rows are in the data.", _NAMES),
    "edges": ("Chains such as 'a -> b -> c', 'a, b -> c', 'a <-> b' and 'tv[t-8..t] -> sales'.", _EDGES),
    "nodes": ("Details of nodes, or a list of names.", _ref("nodes")),
    "experiments": ("Measured effects of channels, which calibrate a fit.", _ref("experiments")),
    "hypothesis": ("Whether the graph was learnt from data, and is a draft.", {"type": "boolean"}),
    "undecided": ("Edges whose direction the data could not tell.", _EDGES),
}
MODEL_KEYS: Keys = {
    "graph": ("The path of a graph file, relative to this file.", _TEXT),
    "units": ("How many units a panel has.", {"type": "integer"}),
    "burn_in": ("Periods to simulate before the first row.", {"type": "integer"}),
    "clusters": (
        "Levels of clusters, from the outermost, each with how many of the next level or rows one holds.",
        _each(_NAMES),
    ),
    "start": ("What nodes are before the first row.", _each(_NAME)),
    "parameters": ("Named numbers that equations use.", _each({"type": "number"})),
    "equations": ("An expression for each node, such as '0.3 * spend + normal(0, 1)'.", _each(_NAME)),
    "study": ("What 'causal-dag study' runs.", _ref("study")),
}
STUDY_KEYS: Keys = {
    "sizes": ("Rows, or periods of each unit, in each sample.", _NUMBERS),
    "replications": ("Samples of each size.", {"type": "integer"}),
    "seed": ("Fixes every draw.", {"type": "integer"}),
    "level": ("The confidence level of every interval.", {"type": "number"}),
    "estimators": ("By name, a method or the options of 'estimate'.", _ref("estimators")),
    "sweep": ("Values of parameters to cross.", _each(_NUMBERS)),
    "assume": ("The path of the analyst's graph, where it differs from the truth.", _TEXT),
}
