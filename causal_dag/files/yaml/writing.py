"""A graph, or a model whose equations are text, as YAML that reads back as the same."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from causal_dag.core.words import printable
from causal_dag.errors import CausalDagError, GraphError
from causal_dag.files.dot.syntax import quoted
from causal_dag.files.formats import top_level
from causal_dag.files.yaml.graph import graph_from_entries
from causal_dag.graph.graph import Graph

if TYPE_CHECKING:
    from causal_dag.simulation.model import Model

_SIMPLE = re.compile(r"[^\W\d]\w*(?: \w+)*")
_SIMPLE_EDGE = re.compile(r"\w[\w .\[\]-]* <?-> [\w .]+")
# Our own reader takes these as text, but others do not.
_YAML_WORDS = ("null", "true", "false", "yes", "no", "on", "off")
_WIDTH = 100
_PLAIN_EQUATION = re.compile(r"[\w(][\w ()\[\]*/+.,<>=%-]*")
_TOKEN = re.compile(r"`[^`]*`|[()\[\]]| (?=[-+] )")


def format_yaml(graph: Graph) -> str:
    lines = []
    for key, value in graph.to_dict().items():
        if key in ("edges", "undecided"):
            lines += [f"{key}:", *(f"  - {yaml_value(edge, _SIMPLE_EDGE)}" for edge in value)]
        elif key == "experiments":
            lines += ["experiments:", *(f"  - {yaml_value(entry)}" for entry in value)]
        elif key == "hypothesis":
            lines.append("hypothesis: true")
        elif key == "nodes":
            lines += [
                "nodes:",
                *(f"  {yaml_value(node)}: {yaml_value(details)}" for node, details in value.items()),
            ]
        else:
            lines.append(f"{key}: {yaml_value(value)}")
    text = "\n".join([*lines, ""])
    if not all(_SIMPLE.fullmatch(node) and len(node) < 1000 for node in graph.nodes):
        _require_same(graph, text)
    return text


def yaml_value(value: Any, plain: re.Pattern[str] = _SIMPLE) -> str:
    """A value on one line. ruamel.yaml's writer takes many times longer than all the rest of a conversion."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{yaml_value(key)}: {yaml_value(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(yaml_value, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str) or (plain.fullmatch(value) and value.lower() not in _YAML_WORDS):
        return str(value)
    return quoted(
        "".join(c if c.isprintable() and c != "\\" else c.encode("unicode_escape").decode() for c in value)
    )


def _require_same(graph: Graph, text: str) -> None:
    """A few names, such as one of a thousand letters, have no spelling in a graph file."""
    try:
        if graph_from_entries(top_level(text), text) == graph:
            return
    except CausalDagError:
        pass
    odd = max(graph.nodes, key=lambda node: (not node.isprintable(), len(node)))
    raise GraphError(f"A YAML graph file cannot hold the name {odd[:80]!r}.", "Rename it, or convert to DOT.")


def format_model(model: "Model", remarks: Iterable[str] = ()) -> str:
    """``remarks`` become comments at the top."""
    study = model.study
    lines = [f"# {' '.join(printable(remark).split())}" for remark in remarks]
    lines += format_yaml(model.stated_graph).splitlines()
    lines += [f"{name}: {count}" for name, count in model.counts.items()]
    lines += _section("clusters", model.clusters)
    lines += _section("start", model.start)
    lines += _section("parameters", model.parameters)
    lines.append("equations:")
    for node, equation in model.equations.items():
        lines += _equation(yaml_value(node), str(equation))
    lines += ["study:", f"  sizes: {yaml_value(list(study.sizes))}", f"  replications: {study.replications}"]
    lines.append(f"  seed: {study.seed}")
    lines.append(f"  level: {study.level}")
    sweep = {name: list(values) for name, values in study.sweep.items()}
    lines += [f"  {line}" for line in (*_section("estimators", study.estimators), *_section("sweep", sweep))]
    return "\n".join([*lines, ""])


def _section(key: str, values: Mapping[str, object]) -> list[str]:
    return (
        [f"{key}:", *(f"  {yaml_value(name)}: {yaml_value(value)}" for name, value in values.items())]
        if values
        else []
    )


def _equation(key: str, text: str) -> list[str]:
    """A long one gets a line for each term."""
    if len(key) + len(text) < _WIDTH or not text.isprintable():
        return [f"  {key}: {yaml_value(text, _PLAIN_EQUATION)}"]
    return [f"  {key}: >-", *(f"    {term}" for term in _terms(text))]


def _terms(text: str) -> Iterator[str]:
    # The sum inside max(0, ...) is split too.
    depth = -1 if text.startswith("max(") else 0
    start = 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in "([") - (token[0] in ")]")
        if token[0] == " " and not depth:
            yield text[start : token.start()]
            start = token.end()
    yield text[start:]
