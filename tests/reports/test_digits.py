"""An estimate has no more digits than its interval supports, and an error's list holds the answer."""

import math

import numpy as np
import pytest

from causal_dag.errors import suggest
from causal_dag.reporting.digits import Rounded


@pytest.mark.parametrize(
    ("value", "interval", "text"),
    [
        (2.0402, (1.3314, 2.749), "2.04 (1.33 to 2.75)"),
        (3.537, (2.481, 4.593), "3.5 (2.5 to 4.6)"),
        (12402.3, (7449.9, 15127.0), "12,400 (7,400 to 15,100)"),
        (1234567.8, (1234557.1, 1234578.5), "1,234,568 (1,234,557 to 1,234,578)"),
        (-0.00007, (-0.03792, 0.03778), "0.000 (-0.038 to 0.038)"),
        (1.2, (0.0031, 2.4), "1.2 (0.003 to 2.4)"),
        (0.52, (0.11, 300.0), "0.5 (0.1 to 300.0)"),
        (2.0, (2 - 1e-13, 2 + 1e-13), "2.00000 (2.00000 to 2.00000)"),
        (3.21e-12, (1.09e-12, 5.33e-12), "3.2e-12 (1.1e-12 to 5.3e-12)"),
        (2.0, (2.0, 2.0), "2.000 (2.000 to 2.000)"),
        (2.0, (-math.inf, math.inf), "2.000 (-inf to inf)"),
        (math.nan, (math.nan, math.nan), "n/a (n/a to n/a)"),
    ],
)
def test_the_margin_keeps_two_digits(value, interval, text):
    assert str(Rounded(value, interval)) == text


def test_rounding_never_moves_a_figure_by_much_of_its_margin_or_hides_a_sign():
    rng = np.random.default_rng(1)
    for margin, distance in zip(10 ** rng.uniform(-12, 18, 2000), rng.normal(0, 3, 2000), strict=True):
        figures = margin * (distance + np.array([0, -1, 1]))
        read = np.array([float(text.replace(",", "")) for text in Rounded(figures[0], figures[1:]).cells])
        assert np.abs(read - figures).max() <= 0.051 * margin
        assert (np.sign(read[1:]) == np.sign(figures[1:])).all()


@pytest.mark.parametrize("others", [45, 5000])
def test_a_long_list_of_choices_holds_the_one_that_was_meant(others):
    choices = [*(f"column_{number}" for number in range(others)), "weekly_tv_spend_in_dollars"]
    assert "weekly_tv_spend_in_dollars" in suggest("tv", choices) and len(suggest("tv", choices)) < 1000
