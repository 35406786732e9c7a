"""Uplift and exposure must not amplify rounding error, which differs from one processor to the next."""

import json
import os
import platform
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import causal_dag as cd
from causal_dag.campaigns.exposure import features, network

ROOT = Path(__file__).parents[2]


def leaves(value):
    if isinstance(value, dict):
        value = list(value.items())
    return [leaf for item in value for leaf in leaves(item)] if isinstance(value, list | tuple) else [value]


def assert_alike(first, second):
    roughly = [pytest.approx(x, rel=1e-7, abs=1e-8) if isinstance(x, float) else x for x in leaves(second)]
    assert leaves(first) == roughly


def jiggled(values):
    """Each value moves by one bit, up or down."""
    return np.nextafter(values, np.random.default_rng(0).choice([-np.inf, np.inf], np.shape(values)))


def simulated_and_analysed():
    model = cd.load_model(ROOT / "simulations" / "coupon_uplift.yaml")
    city = cd.city(people=500, seed=3)
    return [
        cd.uplift(model, model.sample(1000, seed=1), cost=1, margin=12, folds=2).to_dict(),
        cd.exposure(city.people, city.passes, city.visits, start=city.start, store=city.store).to_dict(),
    ]


@pytest.mark.slow
def test_vector_extensions_change_nothing():
    extensions = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])
    plain = {"NPY_DISABLE_CPU_FEATURES": " ".join(extensions)}
    if platform.machine() in ("x86_64", "AMD64"):
        plain["OPENBLAS_CORETYPE"] = "Nehalem"
    printed = subprocess.check_output([sys.executable, __file__], env=os.environ | plain)
    assert_alike(json.loads(printed), simulated_and_analysed())


@pytest.mark.parametrize(
    ("method", "learner"),
    [("auto", None), ("auto", "linear"), ("s", "least_squares"), ("t", "forest"), ("x", "boosting")],
)
def test_the_last_bit_of_the_data_changes_no_uplift(method, learner, confounded, customers):
    data = customers(500, confounding=1)
    moved = data.assign(a=jiggled(data["a"]), b=jiggled(data["b"]), y=jiggled(data["y"]))
    results = [
        cd.uplift(confounded, table, method=method, learner=learner, folds=2, cost=1)
        for table in (data, moved)
    ]
    assert_alike(*(result.to_dict() for result in results))
    pd.testing.assert_frame_equal(*(result.scores for result in results), rtol=1e-7)


def test_a_baseline_of_just_a_half_is_a_sure_thing_however_it_rounds(trial):
    cells = [(a, b, t, y) for a in (0.1, 0.7) for b in (0.3, 1.9) for t in (0, 1) for y in (0, 1)]
    data = pd.DataFrame(cells * 30, columns=["a", "b", "t", "y"])
    result = cd.uplift(trial, data, method="t", learner="least_squares", evaluate_on=data, cost=0)
    assert set(result.scores["segment"]) == {"sure thing"} and result.targeting.share == 0


def test_the_last_bit_of_the_features_changes_no_lift(monkeypatch):
    city = cd.city(people=400, seed=1)
    visits = city.visits[city.visits["person"] % 3 > 0]  # A third have no history, and so tie.

    def lift():
        return cd.exposure(city.people, city.passes, visits, start=city.start, store=city.store).to_dict()

    usual = lift()
    standardise = features.standardise
    diags_array = network.diags_array
    monkeypatch.setattr(
        features, "standardise", lambda columns: (z := standardise(columns)) * jiggled(z * 0 + 1)
    )
    monkeypatch.setattr(network, "diags_array", lambda diagonal: diags_array(jiggled(diagonal)))
    assert_alike(lift(), usual)


def test_a_graph_of_like_pairs_has_no_embedding_for_rounding_to_choose():
    people = np.arange(40)
    assert not network.spectral_embedding(csr_array((np.ones(40), (people, people ^ 1))), 0).any()


if __name__ == "__main__":
    print(json.dumps(simulated_and_analysed()))
