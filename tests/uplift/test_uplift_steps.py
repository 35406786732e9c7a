"""Campaigns that were aimed by cut-offs, at which the outcome steps too."""

import numpy as np
import pandas as pd
import pytest

import causal_dag as cd
from causal_dag.learning.steps import find_steps


def test_the_average_effect_has_no_bias_where_both_step_at_a_corner():
    graph = cd.Graph(["a, b, c -> t, y", "t -> y"], treatment="t", outcome="y")
    errors = {True: [], False: []}
    for seed in range(8):
        rng = np.random.default_rng(seed)
        a, b, c = rng.normal(size=(3, 2000))
        aimed = (a > 0) & (b > -0.5)
        treated = rng.random(2000) < 0.2 + 0.6 * aimed
        y = 3 * aimed + c + 0.5 * treated + rng.normal(size=2000)
        frame = pd.DataFrame({"a": a, "b": b, "c": c, "t": treated, "y": y})
        for steps, found in errors.items():
            result = cd.uplift(graph, frame, rank_by="c", steps=steps)
            found.append((result.value - 0.5) / result.std_error)
    assert abs(np.mean(errors[True])) < 0.7
    assert np.mean(errors[False]) > 1


def test_steps_hold_a_region_of_new_rows():
    rng = np.random.default_rng(0)
    features, new = rng.normal(size=(2, 3000, 4))

    def inside(rows):
        return (rows[:, 1] > 0.3) & (rows[:, 2] < 0.5)

    steps = find_steps(features, features[:, 0] + 3 * inside(features) + rng.normal(size=3000))
    columns = np.column_stack([np.ones(3000), steps.block(new).columns])
    fitted = columns @ np.linalg.lstsq(columns, inside(new))[0]
    assert np.mean(np.abs(fitted - inside(new)) > 0.1) < 0.005


@pytest.mark.parametrize("noise", [0, 1])
def test_lines_have_no_steps(noise):
    rng = np.random.default_rng(1)
    features = np.column_stack([rng.normal(size=(1000, 3)), np.ones(1000)])
    assert not find_steps(features, features.sum(axis=1) + noise * rng.normal(size=1000)).regions
