"""Holidays that act in a later period confound a channel, unless the fit has their lagged columns."""

import pytest

import causal_dag as cd

ROAS = 0.8
SPIKE = 6000
SETTINGS = {
    "channels": ["tv"],
    "outcome": "sales",
    "time": "week",
    "nodes": {"holidays": {"calendar": "holidays", "country": "US"}},
}
DIRECT = cd.Graph(["holidays[t-1] -> tv, sales", "tv -> sales"], **SETTINGS)
# The holidays block every back door here, as they alone drive tv.
BEHIND_A_LATENT_NODE = cd.Graph(
    ["holidays -> mood, plans", "plans[t-1] -> tv", "mood[t-1] -> sales", "tv -> sales"],
    latent=["mood", "plans"],
    **SETTINGS,
)


@pytest.fixture(scope="module")
def table():
    equations = {
        "tv": "max(0, 3000 + 4000 * holidays[t-1] + normal(0, 1500))",
        "sales": f"60000 + {SPIKE} * holidays[t-1] + {ROAS} * tv + normal(0, 900)",
    }
    drawn = cd.Model(equations, **SETTINGS).sample(208, seed=2)
    return drawn[["week", "tv", "sales"]].assign(follows_a_holiday=drawn.holidays.shift() == 1)


@pytest.mark.parametrize("graph", [DIRECT, BEHIND_A_LATENT_NODE], ids=["direct", "behind a latent node"])
def test_the_return_is_recovered(table, graph):
    assert cd.fit(graph, table, draws=200).roas["tv"].marginal.value == pytest.approx(ROAS, abs=0.2)
    linear = cd.estimate(graph, table, "tv", method="regression", horizon=0)
    assert linear.value == pytest.approx(ROAS, abs=0.2)


def test_new_rows_get_the_holidays_of_the_period_before(table):
    predicted = cd.fit(DIRECT, table[:156], draws=200).predict(table[156:])
    errors = predicted.value.to_numpy() - table.sales[156:]
    # The median, as one week joins holidays that the fitted years never had together.
    assert errors[table.follows_a_holiday[156:]].abs().median() < SPIKE / 4
