"""The keys of graph and model files. The loader accepts these and no others, and the schema shows them.

Each has its meaning and its shape in JSON Schema. A ``$ref`` is filled in by `schema`. The keys of a node and
of an experiment belong to `graph`, and have only their meanings here.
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
    "outcome": ("The node on which the default question measures the effect.", _NAMES),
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
    "units": ("How many units a panel has. The default is 10.", {"type": "integer"}),
    "burn_in": ("Periods to simulate before the first row.", {"type": "integer"}),
    "clusters": (
        "Levels of clusters, from the outermost, each with how many of the next level or rows one holds.",
        _each(_NAMES),
    ),
    "start": ("The values of nodes before the first row, as in '{stock: 100}'.", _each(_NAME)),
    "parameters": ("Named numbers that equations use.", _each({"type": "number"})),
    "equations": ("An expression for each node, such as '0.3 * spend + normal(0, 1)'.", _each(_NAME)),
    "study": ("What 'causal-dag study' runs.", _ref("study")),
}
NODE_MEANINGS = {
    "label": "Its name in drawings and reports.",
    "column": "The header of its column, where that is not the node's name.",
    "columns": "For a control with many columns: a list of headers, or a pattern such as 'promo_*', in which "
    "'*' is any text and '?' any one character. Such a node gets no curves.",
    "spend": "For a channel whose own column is exposure, such as impressions: the column of what it cost.",
    "national": "For a channel in a panel: whether its spend is one total for all units, repeated on each "
    "row. By default it is, if it is the same in all units.",
    "value": "For the outcome: money per unit, as a number or a column.",
    "cost": "What it costs to measure the node, for choosing the cheapest controls. The default is 1.",
    "type": "'category' for numbers that name groups, 'set' for cells that list labels, or 'number'.",
    "calendar": "Builds the node from the dates: 'yearly', 'weekly' (days of the week), 'trend' or "
    "'holidays'. Such a node has no causes.",
    "country": "Whose holidays a calendar node holds, as an ISO 3166 code such as 'US'.",
    "adstock": "Carry-over: 'geometric', 'false' for none, or '{decay: 0.6, max_lag: 8}'. What is left out "
    "is estimated. With a decay and no length, it covers 99% of the effect. A lagged edge states "
    "the window instead.",
    "saturation": "Diminishing returns: 'hill', 'logistic', 'false' for none, or "
    "'{curve: hill, half: 5000, slope: 2}'. What is left out is estimated.",
    "prior": "For a channel: a 95% range for its average return, as in '{roas: [0.5, 6]}'. Both ends are "
    "above 0.",
    "missing_if": "The 0/1 node that is 1 where this node's value is missing.",
    "position": "Where to draw it, as '[across, down]' in any unit. It is used if every node has one.",
}
EXPERIMENT_MEANINGS = {
    "channel": "The channel that was tested.",
    "roas": "The measured average return, in money. It is for the whole table, unless dates or units narrow "
    "it.",
    "lift": "In place of 'roas': the total change in the outcome, in the outcome's units.",
    "spend_change": "The total change in spend that caused the 'lift'. It is negative if spend was withheld.",
    "std_error": "The standard error of the 'roas' or of the 'lift'.",
    "start": "The first period of the change in spend.",
    "end": "The last period of the change in spend.",
    "measured_until": "The last period whose outcome was counted. The default is the 'end'.",
    "units": "The units that were tested. The default is all.",
    "later_starts": "Units that started later, as in '{south: 2024-03-18}'.",
    "observed": "The tested units' total outcome in the counted periods. A table with no units needs it, to "
    "know their share.",
    "in_table": "Whether the table's spend includes the change. By default, that is judged from the periods "
    "around the test.",
    "from": "A file with the JSON of 'lift', relative to the graph's file, or in Python that command's "
    "result. It gives the other keys, but a 'spend_change' or an earlier 'end' may stand beside it.",
    "outcome": "Beside 'from': the graph's outcome, if the test's column had another name.",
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
