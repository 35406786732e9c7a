"""A small media-mix world in plain NumPy, whose every effect is known."""

import numpy as np
import pandas as pd
import pytest

import causal_dag as cd

WEEKS = 130
DRAWS = 300


def carried(spend, decay):
    return np.convolve(spend, decay ** np.arange(20))[: len(spend)] * (1 - decay)


def concave(amount, half):
    return 1 - 0.5 ** (amount / half)


def flights(rng, size):
    return size * rng.gamma(3, 1 / 3, WEEKS) * (rng.random(WEEKS) < 0.7)


def holds(estimate, truth, within):
    low, high = estimate.interval
    return low < truth < high and estimate.value == pytest.approx(truth, rel=within)


def funnel(tv=1.0, search=1.0):
    """TV sells, and drives the budget of search, which sells too. The arguments scale each."""
    rng = np.random.default_rng(1)
    price = rng.normal(size=WEEKS)
    spend = {"tv": tv * flights(rng, 100) * np.exp(0.3 * price)}
    spend["search"] = search * (flights(rng, 40) + 30 + 0.2 * spend["tv"])
    sales = 1000 - 40 * price + 300 * concave(carried(spend["tv"], 0.5), 80) + 3 * spend["search"]
    return pd.DataFrame(
        {"week": range(WEEKS), **spend, "price": price, "sales": sales + rng.normal(0, 12, WEEKS)}
    )


FUNNEL = cd.Graph(
    ["price -> tv, sales", "tv -> search", "tv, search -> sales"],
    channels=["tv", "search"],
    outcome="sales",
    time="week",
    nodes={"search": {"saturation": False, "adstock": False}},
)
