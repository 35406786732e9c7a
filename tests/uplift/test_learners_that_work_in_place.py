"""A learner may overwrite the rows that it is given, and no other model may see that."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import causal_dag as cd


@pytest.mark.parametrize("method", ["t_learner", "x_learner", "dr_learner"])
def test_scaling_in_place_gives_the_scores_of_least_squares(method, trial, customers):
    data = customers(600).eval("a = 50 + 10 * a")
    new = customers(50, seed=1).eval("a = 50 + 10 * a")
    in_place = make_pipeline(StandardScaler(copy=False), LinearRegression())
    found = cd.uplift(trial, data, method=method, learner=in_place)
    expected = cd.uplift(trial, data, method=method, learner="least_squares")
    np.testing.assert_allclose(found.scores["score"], expected.scores["score"], atol=1e-6)
    np.testing.assert_allclose(found.score(new), expected.score(new), atol=1e-6)
