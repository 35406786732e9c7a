import pytest

import causal_dag as cd


@pytest.fixture(scope="session")
def town():
    return cd.city(people=500, seed=3)


@pytest.fixture(scope="session")
def measure(town):
    """`exposure` on the town, with some of its tables or options replaced."""

    def measure_town(**changes):
        usual = {"people": town.people, "passes": town.passes, "visits": town.visits}
        return cd.exposure(**(usual | {"start": town.start, "store": town.store} | changes))

    return measure_town


@pytest.fixture(scope="session")
def usual(measure):
    return measure()
