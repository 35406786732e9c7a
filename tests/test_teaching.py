"""Small models on which a teacher once got a wrong answer, each with the right one."""

import pytest

import causal_dag as cd

pytestmark = pytest.mark.reference


@pytest.fixture
def load(shared):
    return lambda name: cd.load_model(shared / "faults" / "teaching" / f"{name}.yaml")


def row(study, name):
    return study.summary.set_index("estimator").loc[name]


def test_two_treatments_that_interact(load):
    recommended = row(cd.run_study(load("joint"), 2000, 100), "recommended")
    assert recommended["mean"] == pytest.approx(10, abs=0.03) and recommended.coverage > 0.88


def test_a_cluster_trial(load):
    model = load("cluster_rct")
    assert not cd.identify(model).needs_adjustment
    summary = cd.run_study(model, 20, 400).summary
    assert not summary.failures.any() and summary.coverage.between(0.92, 0.98).all()
    assert summary["mean"].tolist() == pytest.approx([0.3, 0.3], abs=0.02)


def test_an_instrument(load):
    iv = row(cd.run_study(load("late"), 2000, 100, method="iv"), "iv")
    assert iv.truth == 1 and iv.coverage > 0.88


def test_complete_cases(load):
    recommended = row(cd.run_study(load("mar"), 500, 40), "recommended")
    assert (recommended.truth, recommended.bias) == pytest.approx((1, 0.607), abs=0.04)
    assert not recommended.valid


def test_direct_effects(load):
    truth = load("direct").true_effect
    effects = [truth(effect=name) for name in ("direct", "natural_direct", "total_natural_direct")]
    assert effects == pytest.approx([3, 3, 4], abs=0.01)
    assert truth(effect="controlled_direct", at={"m": 0}) == 1


def test_treatment_confounder_feedback(load):
    model = load("feedback")
    data = model.sample(50_000, seed=1)
    assert cd.estimate(model, data).value == pytest.approx(0, abs=0.7)
    stratified = cd.estimate(model, data, "a0", method="regression", adjust="a1, l1", allow_biased=True)
    assert stratified.value == pytest.approx(-8, abs=0.3)
    g_formula = row(cd.run_study(model, 1000, 100, seed=2), "g_formula")
    assert (
        g_formula.truth == 0 and abs(g_formula.bias) < 3 * g_formula.bias_mcse and g_formula.coverage > 0.88
    )


def test_an_absorbing_state(load):
    first = load("absorbing").with_parameters(units=2000).sample(1, seed=1)
    assert first.dead.mean() == pytest.approx(0.05, abs=0.015) and not first.doses.any()


def test_advice_on_a_collider_that_is_also_a_confounder(load):
    checked = cd.check(load("m_bias_variation"), "z")
    (z,) = (each for each in checked.roles if each.node == "z")
    assert not checked.valid and z.adjusting == "closes one biasing path, but opens another"


def test_a_default_study_of_an_unclear_direct_effect_recommends_the_mediation_formula():
    equations = {"a": "bernoulli(0.5)", "m": "2 + a + normal()", "y": "a + 0.5 * m + a * m + normal()"}
    study = cd.run_study(cd.Model(equations, treatment="a", outcome="y"), 500, 20, effect="direct")
    recommended = study.summary.set_index("estimator").loc["recommended"]
    assert recommended["mean"] == pytest.approx(3, abs=0.15)


def test_refusals_name_the_way_out():
    equations = {"z": "normal()", "x": "bernoulli(0.5)", "y": "x + z", "r": "bernoulli(logistic(z))"}
    model = cd.Model(equations, treatment="x", outcome="y", nodes={"y": {"missing_if": "r"}})
    assert "censoring_weights" in str(cd.identify(model))
    with pytest.raises(cd.OptionError, match="Did you mean 'natural_indirect'"):
        cd.identify(model, effect="indirect")
    with pytest.raises(cd.OptionError, match="must take one argument"):
        cd.run_study(model, 50, 2, estimators={"e": {"truth": lambda: 1}})
    with pytest.raises(cd.OptionError, match="takes the g-formula"):
        cd.estimate(model, model.sample(50, seed=1), scenario="x = 1", estimand="att")
