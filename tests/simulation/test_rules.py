"""Interventions that read other nodes, and the true effect of a scenario."""

import pytest

import causal_dag as cd

EQUATIONS = {
    "a": "bernoulli(0.5)",
    "z": "bernoulli(0.25)",
    "dose": "gamma(2, 2)",
    "site": "categorical(north=1, south=1)",
    "y": "4 * a * z + dose + 3 * (site == 'south') + normal()",
}
MODEL = cd.Model(EQUATIONS, treatment="a", outcome="y")


def test_a_rule_changes_its_node_and_keeps_all_noise():
    before = MODEL.sample(200, seed=1)
    ruled = MODEL.do("a = z", dose="min(dose, 3)")
    after = ruled.sample(200, seed=1)
    assert after.a.tolist() == before.z.tolist()
    assert after.dose.tolist() == before.dose.clip(upper=3).tolist()
    change = 4 * (1 - before.a) * before.z + after.dose - before.dose
    assert (after.y - before.y).tolist() == pytest.approx(change.tolist())
    assert not ruled.graph.is_d_separated("a", "z")
    assert ruled.true_effect("z", "y") == pytest.approx(4)


def test_a_rule_can_close_a_loop_over_time():
    model = cd.Model({"low": "bernoulli(0.7 - 0.5 * art[t-1])", "art": "bernoulli(0.5)", "other": "ar1(0.5)"})
    after = model.do("art = low").sample(2000, seed=1)
    assert after.art.tolist() == after.low.tolist()
    assert after.low.mean() == pytest.approx(0.7 / 1.5, abs=0.03)
    assert after.other.tolist() == model.sample(2000, seed=1).other.tolist()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (["a = y > 0"], "cycle"),
        (["a = z[t-1]"], "same period"),
        (["a[1..2] = z"], "every row"),
        (["a = 1", "a = z"], "already changed"),
        (["a = z + w"], "'w' is unknown"),
    ],
)
def test_bad_rules(changes, message):
    with pytest.raises(cd.CausalDagError, match=message):
        MODEL.do(*changes)


@pytest.mark.parametrize(
    ("scenario", "against", "truth"),
    [
        ("a = z", "a = 0", 1),
        ("a = 0.3", "a = no", 0.3),
        ("a = 1", (), 0.5),
        ("dose *= 1.5", (), 2),
        ("site = south", "site = north", 3),
    ],
)
@pytest.mark.slow
def test_a_study_works_out_a_scenario_s_truth(scenario, against, truth):
    study = cd.run_study(MODEL, 400, 2, estimators={"e": {"scenario": scenario, "against": against}})
    assert study.summary.truth[0] == pytest.approx(truth, rel=0.01)


def test_a_stored_study_keeps_its_model_s_rule(tmp_path):
    study = cd.run_study(MODEL.do("z = dose > 4"), 100, 2, estimators=["regression"], out=tmp_path)
    assert str(cd.load_study(tmp_path)) == str(study)


def test_yes_and_no_are_set_as_the_table_spells_them():
    data = MODEL.sample(500, seed=1)
    fitted = cd.fit(MODEL, data.assign(a=data.a.map({0: "No", 1: "Yes"})))
    assert fitted.effect("a = Yes", "a = No").value == cd.fit(MODEL, data).effect("a = 1", "a = 0").value
