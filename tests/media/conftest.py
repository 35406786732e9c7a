import pytest
from media_funnel import DRAWS, FUNNEL, funnel

import causal_dag as cd


@pytest.fixture(scope="session")
def fitted():
    return cd.fit(FUNNEL, funnel(), draws=DRAWS)
