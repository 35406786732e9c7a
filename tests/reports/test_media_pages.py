"""What the pages of a fit and a plan tell a marketing director."""

import pytest

import causal_dag as cd

RADIO = "Radio <b>$1 & $2</b>"


@pytest.mark.slow
def test_a_plans_page_says_what_pays_and_what_to_do(media_fit, page_of):
    page = page_of(cd.plan(media_fit))
    opening = page.root.one("header").text
    assert f"from print to {RADIO}." in opening and not page.root.all("b")
    assert "The spend on print probably does not pay for itself, if sales is counted in money." in opening
    assert "The data cannot show the effect of search." in opening
    rows = page.root.one("section", id="returns").one("tbody").all("tr")
    verdicts = [(row.one("th").text, row.all("td")[1].text, row.all("td")[2].text.split()[0]) for row in rows]
    assert verdicts == [(RADIO, "Yes", "Up"), ("print", "No", "Down"), ("search", "Unknown", "No")]
    assert "Not identified." in page.section("trust")


def test_a_tried_plans_gain_is_in_a_table(media_fit):
    tried = cd.plan(media_fit, scenario="radio *= 1.2")
    ((_, gain, *_),) = tried.full_report().sections[0].exhibits[-1].rows
    assert float(gain.replace(",", "")) == pytest.approx(tried.gain.value, rel=0.02)
    assert f"That adds about {gain} " in tried.report().headline


def test_the_next_tests_page_leads_with_the_channel_that_is_not_identified(media_fit, page_of):
    page = page_of(cd.plan(media_fit, next_test=True, test_periods=4))
    assert page.root.one("h1").text == "Test search next." and page.root.all("img")
