"""A model whose equations are text, as a file that reads back as the same model."""

import re
from collections.abc import Iterable, Iterator, Mapping

from causal_dag.core.words import printable
from causal_dag.files.graph_writing import format_yaml, yaml_value
from causal_dag.simulation.model import Model

_WIDTH = 100
_PLAIN_EQUATION = re.compile(r"[\w(][\w ()\[\]*/+.,<>=%-]*")
_TOKEN = re.compile(r"`[^`]*`|[()\[\]]| (?=[-+] )")


def format_model(model: Model, remarks: Iterable[str] = ()) -> str:
    """``remarks`` become comments at the top."""
    study = model.study
    lines = [f"# {printable(remark)}" for remark in remarks]
    lines += format_yaml(model.stated_graph).splitlines()
    lines += [f"{name}: {count}" for name, count in model.counts.items()]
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
