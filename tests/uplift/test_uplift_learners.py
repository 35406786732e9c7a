import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor

import causal_dag as cd
from causal_dag.campaigns.uplift import preparation, threads

NAMED = ["s_learner", "t_learner", "x_learner", "dr_learner"]


def error(scores, truth):
    return np.sqrt(np.mean((np.asarray(scores) - np.asarray(truth)) ** 2))


@pytest.mark.parametrize("method", [*NAMED, "auto"])
def test_each_method_recovers_confounded_effects(method, confounded, customers):
    data, new = customers(confounding=1), customers(seed=1)
    result = cd.uplift(confounded, data, method=method, learner="linear")
    assert error(result.scores["score"], data["effect"][result.scores["row"]]) < 0.15
    assert error(result.score(new), new["effect"]) < 0.15
    assert result.effects_differ and result.adjustment == {"a", "b"} and result.ab_table.empty


@pytest.mark.parametrize("method", NAMED)
def test_controls_that_are_no_features_are_averaged_over(method, confounded, customers):
    data = customers(4000, lambda a, b: a + b, confounding=1)
    result = cd.uplift(confounded, data, method=method, features="a")
    assert result.score(pd.DataFrame({"a": [-1, 0, 1]})).tolist() == pytest.approx([-1, 0, 1], abs=0.15)


def test_the_default_finds_a_step_and_says_how(confounded, customers):
    data, new = (customers(1500, lambda a, b: 2 * (a > 0.5), 0.7, seed=seed) for seed in (0, 1))
    stepped = pickle.loads(pickle.dumps(cd.uplift(confounded, data)))
    result = pickle.loads(pickle.dumps(cd.uplift(confounded, data, steps=False)))
    errors = [error(each.score(new), new["effect"]) for each in (stepped, result)]
    assert errors[0] < errors[1] < 0.3  # The best line leaves 0.6.
    assert max(result.weights, key=result.weights.get) in ("tree", "boosting")
    assert sum(result.weights.values()) == pytest.approx(1) and "% tree" in str(result)


def test_the_default_does_not_sell_noise(trial, customers):
    result = cd.uplift(trial, customers(effect=lambda a, b: 1), cost=0.5)
    assert not result.effects_differ and "no evidence that the effect differs" in str(result)
    assert result.targeting.share == 1 and set(result.scores["segment"]) == {"persuadable"}
    assert result.scores["score"].std() < 0.06


def test_the_example_has_its_sleeping_dogs(root):
    model = cd.load_model(root / "simulations" / "coupon_uplift.yaml")
    data = model.sample(10_000, seed=1)
    idle = data["months_idle"]
    truth = 0.25 / (1 + np.exp(16 - 2 * idle)) - 0.15 * data["subscriber"] * (idle < 6)
    result = cd.uplift(model, data, cost=1, margin=12)
    scores = result.scores
    assert model.true_effect() == pytest.approx(truth.mean(), abs=0.005)
    assert error(scores["score"], truth) < 0.055
    assert truth[scores["segment"] == "sleeping dog"].mean() < -0.08
    assert ((12 * truth - 1) * scores["target"]).mean() > 0.9 * (12 * truth - 1).clip(0).mean()
    assert "opened" not in result.features


def test_t_learner_is_two_regressions(trial, customers):
    data, new = customers(300), customers(20, seed=1)
    fits = [LinearRegression().fit(arm[["a", "b"]], arm["y"]) for _, arm in data.groupby("t")]
    expected = fits[1].predict(new[["a", "b"]]) - fits[0].predict(new[["a", "b"]])
    for options in ({"method": "t"}, {"method": "s"}, {"method": "t", "learner": LinearRegression()}):
        assert cd.uplift(trial, data, **options).score(new).to_numpy() == pytest.approx(expected, abs=1e-8)


def test_a_learner_that_memorises_gains_nothing(trial, customers):
    data = customers(effect=lambda a, b: 0).assign(y=lambda frame: frame["y"] - 2 * frame["b"])
    result = cd.uplift(trial, data, method="t", learner=KNeighborsRegressor(1))
    assert abs(np.corrcoef(result.scores["score"], data["y"] * (2 * data["t"] - 1))[0, 1]) < 0.08
    assert not result.effects_differ


@pytest.mark.parametrize("method", NAMED)
def test_no_fit_behind_a_score_saw_its_row(method, trial, customers, monkeypatch):
    monkeypatch.setattr(preparation, "content_order", lambda columns, seed: np.arange(len(columns[0])))
    data = customers(200)
    changed = data.assign(y=data["y"].mask(data.index == 0, data["y"].max()))
    results = [cd.uplift(trial, each, method=method, learner=LinearRegression()) for each in (data, changed)]
    folds = results[0].analysis.judged.sample.folds
    moved = (results[1].scores["score"] - results[0].scores["score"])[folds == folds[0]]
    assert np.ptp(moved) < 1e-8  # Only the level, which all folds share.


def test_a_line_does_not_judge_itself_where_a_rule_chose_the_treated(confounded, customers):
    data = customers(3000, lambda a, b: 1)
    chance = np.where(data["a"] * data["b"] > 0.3, 0.8, 0.3)
    treated = np.random.default_rng(1).uniform(size=3000) < chance
    data = data.assign(t=treated, y=data["y"] - data["t"] + treated + 4 * chance)
    named, given = (
        cd.uplift(confounded, data, method="t", learner=k) for k in ("linear", LinearRegression())
    )
    assert given.value == named.value == pytest.approx(1, abs=0.15)


def test_threads_change_no_score_and_keep_warnings(trial, customers, monkeypatch):
    data = customers(400).assign(y=lambda frame: frame["y"] > 0)
    options = {"method": "x", "learner": RandomForestClassifier(3, max_depth=2)}
    alone, filters = cd.uplift(trial, data, **options).scores, list(warnings.filters)
    monkeypatch.setattr(threads, "_FEWEST_ROWS_SIDE_BY_SIDE", 0)
    pd.testing.assert_frame_equal(cd.uplift(trial, data, **options).scores, alone)
    assert warnings.filters == filters
    with pytest.warns(ConvergenceWarning):
        cd.uplift(trial, data, method="t", learner=LogisticRegression(max_iter=1))


@pytest.mark.parametrize(
    ("learner", "second"),
    [(RandomForestClassifier(4, max_depth=2), "RandomForestRegressor"), (LogisticRegression(), "regression")],
)
def test_a_classifier_hands_effects_to_a_regressor(learner, second, trial, customers):
    data = customers(800, lambda a, b: 4 * a)
    result = cd.uplift(trial, data.assign(y=data["y"] > 0), method="dr", learner=learner)
    assert result.effects_differ and f"and then {second}" in str(result)
    with pytest.raises(cd.OptionError, match="classifier"):
        cd.uplift(trial, data, method="t", learner=learner)


def test_row_order_changes_nothing(confounded, customers):
    data = customers(180, confounding=1)
    before = data.copy()
    first, second = (cd.uplift(confounded, table, cost=1) for table in (data, data[::-1]))
    assert first.to_dict() == second.to_dict()
    assert first.scores["score"].tolist() == second.scores["score"].tolist()[::-1]
    pd.testing.assert_frame_equal(data, before)


def test_new_customers_keep_their_index_and_labels(trial, customers):
    data = customers(effect=lambda a, b: 3 * (a > 1) - 3 * (a < -1), noise=0.1)
    data["a"] = np.select([data["a"] > 1, data["a"] < -1], ["high", "low"], "mid")
    result = cd.uplift(trial, data, method="t", missing="drop")
    new = pd.DataFrame({"a": ["LOW", "mars", "high", "high"], "b": [0, 0, 0, None]}, index=[9, 3, 3, 1])
    with pytest.warns(UserWarning, match="never saw 'mars' in 'a' .1 row.*commonest, 'mid'"):
        scores = result.score(new)
    assert scores.index.tolist() == [9, 3, 3, 1]
    assert scores.tolist() == pytest.approx([-3, 0, 3, np.nan], abs=0.1, nan_ok=True)
    with pytest.raises(cd.DataError, match="no column 'b'"):
        result.score(new[["a"]])


def test_sets_and_many_labels_are_features(customers):
    data = customers(effect=lambda a, b: 2 * (a > 0), noise=0.1)
    data["a"] = np.where(data["a"] > 0, "golf|news", "news")
    data["town"] = [f"town {row % 130}" for row in range(len(data))]
    graph = cd.Graph(["a, b, town, t -> y"], nodes={"a": {"type": "set"}}, treatment="t", outcome="y")
    new = pd.DataFrame({"a": ["news; golf", "news|chess"], "b": 0, "town": ["town 1", "Atlantis"]})
    table = cd.uplift(graph, data, method="t").score_table(new)
    assert table["score"].tolist() == pytest.approx([2, 0], abs=0.2)
    assert "'chess'" in table.attrs["notes"][0] and "rare ones" in table.attrs["notes"][1]


def test_a_confounder_of_many_labels_is_adjusted_for(customers):
    data = customers(3000, lambda a, b: 1, confounding=0.5)
    data["town"] = [f"town {row % 130}" for row in range(len(data))]
    graph = cd.Graph(["b, town -> t, y", "a, t -> y"], treatment="t", outcome="y")
    result = cd.uplift(graph, data, rank_by="a", folds=2)
    assert result.value == pytest.approx(1, abs=0.15) and result.naive > 1.7
