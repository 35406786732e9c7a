"""Distributions, tables, start values, clusters, assignment and missing values, against known laws."""

import numpy as np
import pytest
from scipy import stats

import causal_dag as cd

SCHOOLS = {
    "quality": "per(school, normal())",
    "teacher": "per(class, quality + normal())",
    "pupils": "cluster_size(school)",
    "score": "teacher + normal()",
}


@pytest.mark.parametrize(
    ("equation", "law"),
    [
        ("exponential(2)", stats.expon(scale=2)),
        ("exponential(rate=4 * one)", stats.expon(scale=0.25)),
        ("weibull(1.5, 3)", stats.weibull_min(1.5, scale=3)),
        ("beta(2, 5)", stats.beta(2, 5)),
        ("beta(2 * one, 5)", stats.beta(2, 5)),
        ("normal_cdf(normal(3, 2), 3, 2)", stats.uniform()),
    ],
)
def test_a_distribution_follows_its_law(equation, law):
    values = cd.Model({"one": "1", "x": equation}).sample(4000, seed=1)["x"]
    assert stats.kstest(values, law.cdf).pvalue > 0.01


def test_rounding():
    rounded = {
        "r": "round(x)",
        "d": "round(x, 1)",
        "f": "floor(x)",
        "c": "ceil(x)",
        "tens": "round(10 * x, -1)",
    }
    data = cd.Model({"x": "1.25 * t - 2.5", **rounded}).sample(4, seed=1)
    assert data[list(rounded)].T.to_numpy().tolist() == [
        [-2, -1, 0, 1],
        [-2.5, -1.2, 0, 1.2],
        [-3, -2, 0, 1],
        [-2, -1, 0, 2],
        [-20, -10, 0, 10],
    ]
    steps = cd.Model({"x": "uniform(0, 50)", "y": "floor(x)"})
    assert steps.true_effect("x", "y") == pytest.approx(1, rel=0.02)


def test_a_probability_table_gives_each_cell_its_share():
    model = cd.Model(
        {
            "a": "bernoulli(0.5)",
            "b": "categorical(1, 1, 1)",
            "y": "bernoulli(table(a, b, [[0.1, 0.2, 0.3], [0.5, 0.7, 0.9]]))",
            "side": "categorical(west=1, east=1)",
            "value": "table(side, west=table(a, [1, 2]), east=7)",
        }
    )
    data = model.sample(30_000, seed=1)
    assert data.groupby(["a", "b"]).y.mean().tolist() == pytest.approx(
        [0.1, 0.2, 0.3, 0.5, 0.7, 0.9], abs=0.02
    )
    assert (data.value == np.where(data.side == "east", 7, 1 + data.a)).all()
    assert model.true_effect("a", "y") == pytest.approx(0.5, rel=0.005)


def test_states_that_are_never_left_and_counters_start_fresh():
    equations = {
        "dead": "dead[t-1] or bernoulli(0.1)",
        "alive": "alive[t-1] * bernoulli(0.9)",
        "ever": "max(ever[t-1], bernoulli(0.1))",
        "quit": "bernoulli(where(quit[t-1], 1, 0.1))",
        "visits": "visits[t-1] + 1",
        "steady": "0.5 * steady[t-1] + 5",
    }
    means = (
        cd.Model(equations, unit="id", units=4000).sample(3, seed=1).groupby("period")[list(equations)].mean()
    )
    for state in (means.dead, 1 - means.alive, means.ever, means.quit):
        assert state.tolist() == pytest.approx([0.1, 0.19, 0.271], abs=0.02)
    assert means.visits.tolist() == [1, 2, 3]
    assert means.steady.tolist() == pytest.approx([10] * 3)


def test_a_state_that_comes_and_goes_starts_at_zero_only_with_no_burn_in():
    def first_share(**settings):
        chain = cd.Model({"on": "bernoulli(0.1 + 0.8 * on[t-1])"}, unit="id", units=2000, **settings)
        return chain.sample(1, seed=1).on.mean()

    assert (first_share(burn_in=0), first_share()) == pytest.approx((0.1, 0.5), abs=0.03)


def test_start_values(write):
    text = """
        unit: id
        units: 2000
        parameters: {first: 100}
        start: {stock: first, weight: "normal(70, 10)", order: 7}
        equations:
          order: 1
          stock: 0.5 * stock[t-1] + order[t-1]
          weight: weight[t-1]
    """
    model = cd.load_model(write("m.yaml", text))
    data = model.with_parameters(first=200).sample(2, seed=1)
    assert data.stock[:2].tolist() == [107, 54.5]
    assert (data.weight.mean(), data.weight.std()) == pytest.approx((70, 10), abs=0.6)
    assert data.groupby("id").weight.nunique().max() == 1


def test_clusters_nest_and_share_their_draws():
    model = cd.Model(SCHOOLS, clusters={"school": [2, 3], "class": "5 + poisson(4)"})
    data = model.sample(20_000, seed=1)
    schools = data.groupby("school")
    assert list(data) == ["school", "class", *SCHOOLS]
    assert schools["class"].nunique().iloc[:4].tolist() == [2, 3, 2, 3]
    assert (schools.size() == schools.pupils.first()).iloc[:-1].all()
    assert data.groupby("class").size().var() == pytest.approx(4, rel=0.15)
    assert schools.quality.nunique().max() == data.groupby("class").teacher.nunique().max() == 1
    assert data[["quality", "teacher", "score"]].var().tolist() == pytest.approx([1, 2, 3], rel=0.12)
    assert model.sample(100, seed=1).equals(data[:100])


def test_assignment_treats_exactly_the_share():
    equations = {
        "kind": "categorical(old=1, new=2)",
        "complete": "assign(0.25)",
        "blocked": "assign(block=kind)",
        "within": "assign(0.5, block=school)",
        "whole": "assign(0.5, cluster=school)",
        "both": "assign(0.5, block=school, cluster=class)",
    }
    data = cd.Model(equations, clusters={"school": 2, "class": [3, 5]}).sample(80, seed=1)
    assert data.complete.sum() == 20
    assert (data.groupby("kind", observed=True).blocked.agg(lambda z: abs(z.sum() - len(z) / 2)) <= 0.5).all()
    assert (data.groupby("school").within.sum() == 4).all()
    assert sorted(data.groupby("school").whole.mean()) == [0] * 5 + [1] * 5
    assert (
        (data.groupby(["school", "class"]).both.mean().groupby("school").agg(["min", "max"]) == [0, 1])
        .all()
        .all()
    )
    panel = cd.Model({"z": "assign(0.3, cluster=geo)"}, unit="geo").sample(4, seed=1)
    assert sorted(panel.groupby("geo").z.mean()) == [0] * 7 + [1] * 3


def test_each_size_of_a_study_is_assigned_by_itself_and_odd_rows_get_a_fair_chance():
    treated = {"treated": {"function": lambda data: data.z.sum(), "truth": 0}}
    draws = cd.run_study(cd.Model({"z": "assign(0.3)"}), [5, 10], 400, estimators=treated).draws
    assert set(draws.value[draws.n == 10]) == {3} and set(draws.value[draws.n == 5]) == {1, 2}
    assert draws.value[draws.n == 5].mean() == pytest.approx(1.5, abs=0.08)


def test_missing_values_are_blank_and_the_equations_still_see_them():
    model = cd.Model(
        {"x": "poisson(3)", "kind": "categorical(a=1, b=1)", "y": "2 * x", "lost": "x > 3"},
        nodes={"x": {"missing_if": "lost"}, "kind": {"missing_if": "lost"}},
    )
    data = model.sample(200, seed=1)
    assert (data.x.isna() == (data.y > 6)).all() and (data.kind.isna() == (data.lost == 1)).all()
    assert (model.do(lost=0).sample(200, seed=1).x == data.y / 2).all()


@pytest.mark.parametrize(
    ("equations", "settings", "message"),
    [
        ({"x": "normal()^2"}, {}, r"with \*\*"),
        ({"x": "poisson(3)", "y": "table(x, [1, 2])"}, {}, "no value for"),
        ({"x": "bernoulli(0.5)", "y": "table(x, [[1, 2], [3, 4]])"}, {}, "one level of lists"),
        ({"x": "categorical(a=1, b=1)", "y": "table(x, [1, 2])"}, {}, "holds labels"),
        ({"x": "exponential(1, rate=2)"}, {}, "cannot take 'rate'"),
        ({"x": "normal()"}, {"start": {"x": 0}}, "reads its past"),
        ({"x": "per(school, normal())"}, {}, "no level of clusters"),
        ({"x": "normal()", "y": "per(s, x)"}, {"clusters": {"s": 5}}, "varies within a s"),
        ({"x": "normal()", "z": "assign(block=x, cluster=s)"}, {"clusters": {"s": 5}}, "varies within"),
        ({"x": "normal()"}, {"clusters": {"s": "poisson(0.1)"}}, "1 or more"),
        ({"x": "x[t-1]"}, {"clusters": {"s": 5}}, "have no time"),
        ({"x": "2 * cluster_size(s)"}, {"clusters": {"s": 5}}, "whole equation"),
        ({"z": "assign(block=z[t-1])"}, {}, "feedback loop"),
        ({"x": "1", "r": "normal()"}, {"nodes": {"x": {"missing_if": "r"}}}, "must be 0 or 1"),
        ({"x": "1"}, {"nodes": {"x": {"missing_if": "r"}}}, "is no node"),
    ],
)
def test_slips_are_refused(equations, settings, message):
    with pytest.raises(cd.CausalDagError, match=message):
        cd.Model(equations, **settings).sample(50, seed=1)
