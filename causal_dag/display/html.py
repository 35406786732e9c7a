"""A report as a self-contained page, or as a fragment for a notebook."""

from base64 import b64encode
from importlib.resources import files

from jinja2 import Environment

from causal_dag.display.report import Report
from causal_dag.display.words import cell


def render_html(report: Report, *, whole_page: bool = True) -> str:
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string(files(__package__).joinpath("report.html").read_text("utf-8"))
    # As images, drawings keep their ids apart and can run no script.
    figures = [(figure.title, b64encode(figure.svg().encode()).decode()) for figure in report.figures]
    return template.render(report=report, figures=figures, cell=cell, whole_page=whole_page)
