"""A report as a self-contained page, or as a fragment for a notebook."""

import platform
import re
import tomllib
from base64 import b64encode
from contextlib import suppress
from dataclasses import replace
from functools import cache
from hashlib import sha256
from html import unescape
from importlib import metadata
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup, escape

from causal_dag.core.output import PathLike, require_page_name, write_text
from causal_dag.core.words import printable
from causal_dag.reporting.render.html.explorer import explorer_view
from causal_dag.reporting.render.html.parts import (
    FigureView,
    TableView,
    figure_view,
    page_text,
    table_view,
    unbroken,
    with_arrows,
)
from causal_dag.reporting.render.report import Figure, Report, Slider, Table

_LIBRARIES = ("causal-dag", "numpy", "scipy", "pandas", "scikit-learn", "statsmodels")
_SENTENCE_END = re.compile(r"(?<=\S\.) (?=\S)")
_TAG = re.compile(r"<[^>]*>")


def save_page(report: Report, path: PathLike, command: str | None = None) -> None:
    """``command`` is the line that makes the page again."""
    require_page_name(path)
    # A file's name in the command may hold bytes that are no text at all.
    write_text(path, render_page(report, command).encode(errors="backslashreplace").decode())


def render_page(report: Report, command: str | None = None) -> str:
    explorer = report.explorer and explorer_view(report.explorer)
    has_drawing = bool(explorer and explorer.drawings)
    graph = None if report.graph is None or has_drawing else figure_view(report.graph)
    figures = list(map(figure_view, report.figures))
    tables = [replace(table, title=table.title or table.page_title) for table in report.tables]
    sections = [(section, list(map(_exhibit_view, section.exhibits))) for section in report.sections]
    exhibits = [view for _, views in sections for view in views]
    body = _render(
        "body.html",
        report=report,
        sections=sections,
        explorer=explorer,
        graph=graph,
        figures=figures,
        tables=[table_view(table) for table in tables if table.rows],
    )
    prose = [
        report.headline,
        unescape(_TAG.sub(" ", body)),
        *(view.words for view in (graph, *figures, *exhibits) if isinstance(view, FigureView)),
    ]
    widgets = ["explorer"] * bool(explorer) + ["slider"] * any(isinstance(view, Slider) for view in exhibits)
    script = "".join(_asset(f"{name}.js") for name in widgets)
    return _render(
        "page.html",
        report=report,
        body=Markup(body),
        style=Markup("".join(_asset(f"{name}.css") for name in ("page", *widgets))),
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        terms=_terms_used(" ".join(prose)),
        command=command and escape(printable(command)),  # Escaped here, so that it is never cut short.
        versions=_versions(),
    )


def render_fragment(report: Report) -> str:
    return _render(
        "fragment.html",
        report=report,
        figures=[figure_view(figure, narrow_too=False) for figure in report.figures],
        tables=[table_view(table) for table in report.tables if table.rows],
    )


def _exhibit_view(exhibit: Table | Figure | Slider) -> TableView | FigureView | Slider:
    if isinstance(exhibit, Table):
        return table_view(exhibit)
    return figure_view(exhibit) if isinstance(exhibit, Figure) else exhibit


def _render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FunctionLoader(_asset),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
        finalize=lambda value: page_text(value) if type(value) is str else value,
    )
    environment.filters["opening_and_rest"] = _opening_and_rest
    environment.filters["unbroken"] = unbroken
    environment.filters["with_arrows"] = with_arrows
    return environment


def _opening_and_rest(text: str) -> tuple[str, str]:
    """The first sentence, which a page sets apart, and what follows it."""
    opening, *rest = _SENTENCE_END.split(text, maxsplit=1)
    return opening, "".join(rest)


def _asset(name: str) -> str:
    return files(__package__).joinpath("templates", name).read_text("utf-8")


def _terms_used(prose: str) -> dict[str, str]:
    """The entries of the glossary that this page needs."""

    def is_used(pattern: str) -> bool:
        return bool(re.search(rf"\b(?:{pattern})\b", prose, re.IGNORECASE))

    return {
        term: entry["means"]
        for term, entry in tomllib.loads(_asset("glossary.toml")).items()
        if is_used(entry["match"]) and not ("unless" in entry and is_used(entry["unless"]))
    }


def _versions() -> list[str]:
    found = []
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found.append(f"{name} {metadata.version(name)}")
    return [*found[:1], f"Python {platform.python_version()}", *found[1:]]
