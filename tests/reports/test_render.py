"""The pieces that every subject's report is made of."""

import pytest

from causal_dag.estimators.methods import Assumption
from causal_dag.reporting.graphs.assumptions import paragraphs
from causal_dag.reporting.render.diagram.image import render_image
from causal_dag.reporting.render.diagram.shapes import Box, BoxStyle, Diagram, LinkStyle
from causal_dag.reporting.render.html.page import render_fragment, render_page
from causal_dag.reporting.render.report import Report, Table
from causal_dag.reporting.render.text import render_text


@pytest.mark.parametrize("kind", ["svg", "png"])
def test_a_blank_legend_entry_or_caption_is_left_out(kind):
    plain = BoxStyle("")
    boxes = [Box("x", "x", plain, plain)]
    blank = Diagram(boxes, [], legend=[plain, LinkStyle(" ")], caption=[""])
    assert render_image(blank, kind) == render_image(Diagram(boxes, []), kind)


def test_a_page_title_shows_on_pages_only():
    report = Report("Found.", [Table("", (), [("Rows", 3)], page_title="The settings")])
    assert "The settings" in render_page(report)
    assert "The settings" not in render_text(report) + render_fragment(report)


def test_claims_merge_whole_even_with_a_full_stop_inside():
    claim = "Rows were kept on St. Ives alone."
    said = [Assumption(claim, "One."), Assumption(claim, "Two."), Assumption(claim, "One.")]
    assert paragraphs(said) == [f"{claim} One. Two."]
