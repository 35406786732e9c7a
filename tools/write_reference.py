"""Write the generated pages of docs/reference, from the commands, docstrings, schema and gallery.

`make docs` runs this, and a test fails while a page is out of date.
"""

import inspect
import re
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import click

import causal_dag as cd
from causal_dag.cli.main import COMMANDS
from causal_dag.files.yaml.keys import GRAPH_KEYS, MODEL_KEYS

FOLDER = Path(__file__).parents[1] / "docs" / "reference"
HEADER = "<!-- Written by tools/write_reference.py. Do not edit it: run `make docs`. -->"
# These take nearly all of the options of `estimate`, which are described only there.
LIKE_ESTIMATE = ("diagnose", "rehearse")
# Each class's methods that are for users, and such properties as its own docstring does not list.
MEMBERS = {
    "Graph": "is_d_separated replace to_dict",
    "Model": "sample do with_parameters counterfactual true_effect",
    "core.results:Result": "to_dict save_report",
    "graph.identification:Identification": "missingness minimal_sets instruments causal_paths biasing_paths",
    "simulation.exact_answers:ModelIdentification": "",
    "graph.each:EachIdentification": "",
    "graph.mediation:MediationIdentification": "",
    "graph.checking:Check": "",
    "simulation.exact_answers:Exact": "",
    "graph.audit:Audit": "",
    "graph.each:EachCheck": "",
    "graph.implications:Implications": "independencies",
    "graph.drawing:Drawing": "save render",
    "estimators.result:Estimate": "method estimand meaning level adjustment biased n parts roas curves "
    "weights pairs to_statsmodels plot",
    "estimators.curves.response:Roas": "",
    "estimators.curves.response:Curve": "",
    "estimators.details:MissingCurve": "",
    "estimators.channels:EachEstimate": "summary plot",
    "estimators.channels:ChannelEffect": "effect",
    "estimators.effects:Effects": "summary plot",
    "media.result:Fit": "returns effect response_curves carry_over contributions predict compare plot save "
    "to_arviz",
    "media.returns:ChannelReturn": "",
    "media.curves:CarryOver": "",
    "media.experiments:ExperimentResult": "",
    "media.holdout:Holdout": "",
    "media.comparison:FitComparison": "",
    "estimators.sequential.result:GraphFit": "effect",
    "media.planning.result:Plan": "schedule by_unit by_budget plot",
    "media.planning.ranking:NextTests": "plot",
    "media.planning.next_test:ProposedTest": "",
    "diagnostics.diagnosis:Diagnosis": "plot",
    "diagnostics.findings:Finding": "",
    "campaigns.lift.result:Lift": "plot",
    "campaigns.lift.result:LiftPlan": "",
    "campaigns.uplift.result:Uplift": "score score_table plot",
    "campaigns.uplift.result:UpliftByArm": "",
    "campaigns.uplift.targeting:Targeting": "",
    "campaigns.exposure.result:Exposure": "plot",
    "simulation.city:City": "true_lift",
    "campaigns.clicks.result:Clicks": "n log_loss normalised_entropy auc calibration relative_change plot",
    "campaigns.clicks.model:ClickModel": "predict save",
    "discovery.result:Discovery": "plot",
    "studies.study:Study": "sample_size crossovers plot",
    "studies.rehearsal.result:Rehearsal": "",
    "interop.mmm.result:Export": "",
    "graph.gallery:Gallery": "",
}
SECTION = re.compile(r"^([A-Z][a-z]+)\n-+\n", re.MULTILINE)
ENTRY = re.compile(r"^(\S.*)\n((?:    .*\n)*)", re.MULTILINE)
CODE = re.compile(r"(`[^`]+`)")


def pages():
    """The text of each page, by its path."""
    blocks = {
        "commands.md": commands_page(),
        "python.md": python_page(),
        "results.md": results_page(),
        "keys.md": keys_page(),
        "gallery.md": gallery_page(),
    }
    return {FOLDER / name: "\n\n".join([*page, HEADER]) + "\n" for name, page in blocks.items()}


def prose(text):
    """Help text as one line of Markdown, with flags as code and no accidental markup."""
    text = " ".join(text.replace("``", "`").split())
    pieces = CODE.split(text)
    for position in range(0, len(pieces), 2):
        escaped = re.sub(r"([*|\[\]])", r"\\\1", pieces[position]).replace("<", "&lt;")
        pieces[position] = re.sub(r"(?<![\w-])--[a-z][\w-]*", r"`\g<0>`", escaped)
    return "".join(pieces)


def table(headers, rows):
    lines = [headers, ["---"] * len(headers), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def command_named(name):
    return import_module(f"causal_dag.cli.{name}").command


def flags(name):
    return [each for each in command_named(name).params if isinstance(each, click.Option)]


def flag_row(flag):
    words = ", ".join([*flag.opts, *flag.secondary_opts])
    value = flag.metavar or ""
    meaning = re.sub(r" \[default: (.*)\]$", r" Default: \1.", flag.help)
    if "|" in value:
        meaning += f" Choices: {', '.join(f'`{choice}`' for choice in value.strip('[]').split('|'))}."
        value = ""
    if flag.required:
        meaning += " Required."
    return f"`{words} {value}".strip() + "`", prose(meaning)


def commands_page():
    yield "# Commands and options"
    yield ("`causal-dag COMMAND --help` prints the same. See also [what all commands share](conventions.md).")
    summaries = {name: command_named(name).help.partition("\n")[0] for name in COMMANDS}
    yield table(
        ["Command", "Purpose"], [(f"[`{name}`](#{name})", prose(summaries[name])) for name in COMMANDS]
    )
    for name in COMMANDS:
        yield from command_section(name)


def command_section(name):
    command = command_named(name)
    usage = " ".join(command.collect_usage_pieces(click.Context(command)))
    yield f"## {name}"
    yield f"`causal-dag {name} {usage}`"
    yield from map(prose, inspect.cleandoc(command.help).split("\n\n"))
    shared = set(map(flag_row, flags("estimate"))) if name in LIKE_ESTIMATE else set()
    groups = {}
    borrowed = []
    for flag in flags(name):
        if flag_row(flag) in shared:
            borrowed.append(f"`{flag.opts[-1]}`")
        else:
            groups.setdefault(getattr(flag, "section", "Output") or "Options", []).append(flag_row(flag))
    for title, rows in groups.items():
        yield table([title, "Meaning"], rows)
    if borrowed:
        yield f"It also takes these options of [`estimate`](#estimate): {', '.join(borrowed)}."


def docstring_blocks(value, leave_out=()):
    """A numpydoc docstring as Markdown, without the parameters in `leave_out`."""
    summary, *sections = SECTION.split(inspect.getdoc(value) + "\n")
    yield from map(prose, summary.strip().split("\n\n"))
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title == "Examples":
            yield f"```pycon\n{body.strip()}\n```"
        elif title == "Notes":
            yield prose(body)
        else:
            entries = [(*head.partition(" : ")[::2], text) for head, text in ENTRY.findall(body)]
            items = [list_item(*entry) for entry in entries if entry[0] not in leave_out]
            if items:
                yield f"**{title}**"
                yield "\n".join(items)


def list_item(names, kind, text):
    item = f"- `{names}`"
    if kind:
        item += f" ({prose(kind)})"
    return f"{item}: {prose(text)}" if text else item


def call_text(name, function, leave_out=()):
    """The signature with no annotations, which the docstring gives in words."""
    parameters = inspect.signature(function).parameters.values()
    plain = [
        each.replace(annotation=each.empty) for each in parameters if each.name not in {"self", *leave_out}
    ]
    if leave_out:
        plain.append(inspect.Parameter("options", inspect.Parameter.VAR_KEYWORD))
    return f"`{name}{inspect.Signature(plain)}`"


def class_section(path):
    kind = resolve_name(f"causal_dag.{path}")
    yield f"## {kind.__name__}"
    yield from docstring_blocks(kind)
    members = {name: getattr(kind, name) for name in MEMBERS[path].split()}
    methods = {name: member for name, member in members.items() if callable(member)}
    properties = [list_item(name, "", each.__doc__) for name, each in members.items() if name not in methods]
    if properties:
        yield "**Properties**"
        yield "\n".join(properties)
    for name, method in methods.items():
        yield f"### {kind.__name__}.{name}"
        yield call_text(name, method)
        yield from docstring_blocks(method)


def function_section(name):
    function = getattr(cd, name)
    yield f"## {name}"
    if function.__name__ != name and function is getattr(cd, function.__name__, None):
        yield f"Another name for [`{function.__name__}`](#{function.__name__})."
        return
    command = next((each for each in COMMANDS if getattr(cd, each) is function), None)
    parameters = inspect.signature(function).parameters
    options = [
        flag.name
        for flag in (flags(command) if command else ())
        if flag.name in parameters
        and parameters[flag.name].kind is inspect.Parameter.KEYWORD_ONLY
        and f"--{flag.name.replace('_', '-')}" in flag.opts
    ]
    yield call_text(f"cd.{name}", function, options)
    yield from docstring_blocks(function, options)
    if options:
        keywords = ", ".join(f"`{each}`" for each in options)
        yield f"The `options` are [those of the command](commands.md#{command}): {keywords}."


def python_page():
    yield "# Python functions"
    yield (
        "These are all the public names of `causal_dag`, which is imported as `cd`. "
        "[Results](results.md) describes what the functions return."
    )
    errors = []
    for name in sorted(cd.__all__, key=str.lower):
        value = getattr(cd, name)
        if name in MEMBERS:
            yield from class_section(name)
        elif inspect.isclass(value):
            errors.append((f"`{name}`", prose(inspect.getdoc(value))))
        else:
            yield from function_section(name)
    yield "## Errors"
    yield table(["Error", "Meaning"], errors)


def results_page():
    yield "# Results"
    yield (
        "The [functions](python.md) return these objects. A result cannot be changed, prints as its "
        "command does, and shows in a notebook. Its [JSON](outputs.md#json) uses mostly the same names."
    )
    for path in MEMBERS:
        if path not in cd.__all__:
            yield from class_section(path)


def key_table(shapes):
    """The schema's descriptions are plain text, in which code stands in single quotes."""
    quoted = re.compile(r"(?<!\w)'([^']+)'(?!\w)")
    rows = [(f"`{key}`", prose(quoted.sub(r"`\1`", shape["description"]))) for key, shape in shapes.items()]
    return table(["Key", "Meaning"], rows)


def keys_page():
    schema = cd.schema()
    definitions = schema["definitions"]
    estimator = definitions["estimators"]["additionalProperties"]["anyOf"][1]["properties"]
    scoring = ("treatment", "outcome", "effect", "horizon", "mediator", "at", "estimand", "population")
    yield "# Keys of graph and model files"
    yield "The files are YAML, and an unknown key is an error. [The guide](../guides/graph.md) has examples."
    yield "## A graph"
    yield key_table({key: schema["properties"][key] for key in GRAPH_KEYS})
    yield "## A node"
    yield "These stand under a node's name, in `nodes`."
    yield key_table(definitions["details"]["properties"])
    yield "## An experiment"
    yield "Each item of `experiments` takes one of [three forms](../guides/experiments.md#state-the-result)."
    yield key_table(definitions["experiment"]["properties"])
    yield "## A model"
    yield "A model file takes the keys of a graph, and these. See also [Equations](equations.md)."
    yield key_table({key: schema["properties"][key] for key in MODEL_KEYS})
    yield "## A study"
    yield key_table(definitions["study"]["properties"])
    yield "## An estimator"
    yield (
        "Each of a study's `estimators` takes [the options of `estimate`](commands.md#estimate), under "
        "their Python names. These keys decide the truth against which it is scored."
    )
    yield key_table({key: estimator[key] for key in (*scoring, "truth", "roas")})


def gallery_page():
    yield "# Gallery of examples"
    yield (
        "`causal-dag examples DIR` copies these into a folder. Each graph in `graphs/` has a model of the "
        "same name in `simulations/`, and `causal-dag study` on that model shows its lesson."
    )
    rows = [(f"`{each.name}`", prose(each.lesson)) for each in cd.examples().examples]
    yield table(["Example", "Lesson"], rows)


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
