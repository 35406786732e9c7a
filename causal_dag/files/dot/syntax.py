"""The pieces of DOT text."""

from collections.abc import Iterable, Mapping


def quoted(text: str) -> str:
    """DOT's only escape is the one for a quote, so the text must not end in an unpaired backslash."""
    return '"' + text.replace('"', '\\"') + '"'


def label_text(lines: Iterable[str]) -> str:
    """Lines as a label in which nothing reads as an escape or an entity."""
    return "\\n".join(line.replace("\\", "\\\\").replace("&", "&amp;") for line in lines)


def statement(subject: str, attributes: Mapping[str, str]) -> str:
    listed = ", ".join(f"{key}={quoted(value)}" for key, value in attributes.items())
    return f"  {subject} [{listed}];" if listed else f"  {subject};"


def arrow(source: str, target: str) -> str:
    return f"{quoted(source)} -> {quoted(target)}"


def digraph(statements: Iterable[str]) -> str:
    return "\n".join(["digraph {", *statements, "}", ""])
