"""Campaigns that were aimed by cut-offs, at which the outcome steps too."""

import numpy as np
import pandas as pd
import pytest

import causal_dag as cd
from causal_dag.learning.steps import find_steps


@pytest.mark.slow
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


SCORED = cd.Graph(["a, b, c, d -> t, y", "t -> y"], treatment="t", outcome="y")


def aimed_by_a_score(seed, below=0.25, above=0.75):
    rng = np.random.default_rng(seed)
    a, b, c, d = rng.normal(size=(4, 2000))
    aimed = a - 2 * b + c > 0.5
    treated = rng.random(2000) < np.where(aimed, above, below)
    y = 3 * aimed + d + 0.5 * treated + rng.normal(size=2000)
    return pd.DataFrame({"a": 40 + 12 * a, "b": b / 1000, "c": c, "d": d, "t": treated, "y": y})


@pytest.mark.parametrize(
    ("command", "options"),
    [(cd.uplift, {"rank_by": "d"}), (cd.estimate, {}), (cd.estimate, {"method": "mahalanobis_matching"})],
)
def test_a_cut_off_on_a_score_leaves_no_bias(command, options):
    """Without its step, each of these is off by four standard errors or more."""
    results = [command(SCORED, aimed_by_a_score(seed), **options) for seed in range(5)]
    assert abs(np.mean([(each.value - 0.5) / each.std_error for each in results])) < 1


def test_a_score_that_rules_out_treatment_is_in_the_headline_or_refused():
    result = cd.uplift(SCORED, aimed_by_a_score(0, below=0), rank_by="d")
    assert result.interval[0] < 0.5 < result.interval[1]
    assert "customers who have look-alikes" in result.report().headline
    with pytest.raises(cd.DataError, match="look-alikes"):
        cd.uplift(SCORED, aimed_by_a_score(0, below=0, above=1), rank_by="d")


def test_the_search_survives_twins_constants_and_the_last_bit():
    frame = aimed_by_a_score(0)
    features = np.column_stack([frame[["a", "b", "c", "a"]], np.ones(2000), frame.d > 0])
    steps = find_steps(features, frame.y.to_numpy())
    other = features.copy()
    other[::3, :4] *= 1 + 2.0**-52
    again = find_steps(other, frame.y.to_numpy())
    assert np.array_equal(steps.block(features).columns, again.block(other).columns)
    aimed = (frame.a - 40) / 12 - 2000 * frame.b + frame.c > 0.5
    assert abs(np.corrcoef(steps.block(features).columns[:, 0], aimed)[0, 1]) > 0.97
