import numpy as np
import pandas as pd
import pytest

import causal_dag as cd

RANDOM = cd.Graph(["arm -> spend, visits"], treatment="arm", outcome="spend")
LIFTS = {"A": 0.0, "B": 1.0, "C": 3.0}


@pytest.fixture
def trial():
    rng = np.random.default_rng(1)
    arm = rng.choice(list(LIFTS), 900)
    lift = np.array([LIFTS[each] for each in arm])
    return pd.DataFrame({"arm": arm, "spend": lift + rng.normal(size=900), "visits": rng.poisson(2 + lift)})


def gap(frame, outcome, arm, control):
    means = frame.groupby("arm")[outcome].mean()
    return means[arm] - means[control]


def test_each_arm_meets_the_control_on_each_outcome(trial):
    found = cd.estimate(RANDOM, trial, outcome="spend, visits", control="a")
    assert list(found.each) == [(arm, outcome) for arm in "BC" for outcome in ("spend", "visits")]
    for (arm, outcome), fit in found.each.items():
        assert fit.value == pytest.approx(gap(trial, outcome, arm, "A"))
        assert fit.n == trial.arm.isin([arm, "A"]).sum()
    assert found["C on visits"] is found["C", "visits"]
    assert list(found.summary.value) == [row["value"] for row in found.to_dict()["effects"]]


def test_one_arm_is_a_plain_estimate_whose_weights_join_the_table(trial):
    fit = cd.estimate(RANDOM, trial, control="C", treated="B", method="ipw")
    assert fit.value == pytest.approx(gap(trial, "spend", "B", "C"))
    assert list(trial.arm.iloc[fit.weights.row] == "B") == list(fit.weights.treated == 1)
    assert set(trial.arm.iloc[fit.weights.row]) == {"B", "C"}


@pytest.mark.parametrize(
    ("zero", "one", "options"),
    [
        ("No E-Mail", "Mens E-Mail", {}),
        ("holdout", "coupon", {}),
        ("F", "T", {}),
        (False, True, {}),
        ("no", "yes", {}),
        ("none", "coupon", {"control": "None"}),
        ("standard", "contextual", {"treated": "contextual"}),
        (2, 1, {"control": 2}),
        (2.0, 1.0, {"control": "2"}),
    ],
)
@pytest.mark.parametrize("as_file", [False, True])
def test_spellings_of_two_arms(trial, zero, one, options, as_file, tmp_path):
    two = trial[trial.arm != "B"]
    data = two.assign(arm=two.arm.map({"A": zero, "C": one}))
    if as_file:
        data.to_csv(data := tmp_path / "trial.csv", index=False)
    assert cd.estimate(RANDOM, data, **options).value == pytest.approx(gap(two, "spend", "C", "A"))


def test_arms_that_cannot_be_compared(trial):
    for data, options, message in [
        (trial, {}, "which is the control"),
        (trial, {"control": "D"}, "no such arm"),
        (trial[trial.arm == "A"], {}, "single arm"),
        (trial.replace({"B": "n/a"}), {"control": "A"}, "names no arm"),
        (trial, {"control": "A", "drop_mixed": True}, "unit="),
    ]:
        with pytest.raises(cd.CausalDagError, match=message):
            cd.estimate(RANDOM, data, **options)
    fit = cd.estimate(RANDOM, trial.replace({"B": "n/a"}), control="A", missing="drop")
    assert fit.value == pytest.approx(gap(trial, "spend", "C", "A"))


def test_users_who_saw_both_can_be_left_out(trial):
    log = trial[trial.arm != "B"].assign(user=lambda frame: np.arange(len(frame)) // 2, day="2026-01-05")
    log.loc[::2, "day"], log.loc[::5, "day"] = "2026-01-06", "2026-01-07"
    pure = log[log.groupby("user").arm.transform("nunique") == 1]
    fit = cd.estimate(RANDOM, log, control="A", unit="user", drop_mixed=True, method="ipw")
    assert (fit.value, fit.n) == (pytest.approx(gap(pure, "spend", "C", "A")), len(pure))


def test_sets_of_segments_are_indicators_however_they_are_typed(write):
    rng = np.random.default_rng(2)
    has = rng.random((400, 3)) < 0.4
    names = np.array(["sports", "travel", "fine dining"])
    seen = (rng.random(400) < 0.3 + 0.3 * has[:, 0]) * 1
    frame = pd.DataFrame({"seen": seen, "bought": seen + has @ [1, 2, 3] + rng.normal(size=400)})
    graph = cd.Graph(
        ["segments -> seen -> bought", "segments -> bought"], nodes={"segments": {"type": "set"}}
    )
    truth = np.linalg.lstsq(np.column_stack([seen, np.ones(400), has]), frame.bought)[0][0]
    for spell in ("|".join, lambda own: "; ".join(own[::-1]).title(), str):
        frame["segments"] = [spell(names[row].tolist()) for row in has]
        fit = cd.estimate(graph, frame, "seen", "bought", method="regression")
        assert fit.value == pytest.approx(truth)
    frame["segments"] = ["|".join(["all", *names[row]][row.any() * 1 :]) for row in has]
    undeclared = cd.Graph(["segments -> seen -> bought", "segments -> bought"])
    assert any("type: set" in note for note in cd.estimate(undeclared, frame, "seen", "bought").notes)
    frame["segments"] = ["|".join(rng.choice(list("abcdefghij"), 3)) for _ in has]
    with pytest.raises(cd.OptionError, match="combinations of segments"):
        cd.rehearse(graph, frame, "seen", "bought")


def test_a_second_outcome_flag_never_replaces_the_first(run, root, tmp_path):
    model, data = root / "simulations" / "loyalty.yaml", tmp_path / "customers.csv"
    cd.load_model(model).sample(200, seed=1).to_csv(data, index=False)
    twice = "--outcome", "spend_q1", "--outcome", "spend_q2"
    effects = run("estimate", model, data, *twice, "--json").json["effects"]
    assert [effect["outcome"] for effect in effects] == ["spend_q1", "spend_q2"]
    refused = run("identify", model, *twice)
    assert refused.status == 2 and "Exactly one outcome" in refused.err


def test_command_writes_weights_pairs_and_plot_and_spares_its_inputs(run, root, tmp_path):
    model, data = root / "simulations" / "loyalty.yaml", tmp_path / "customers.csv"
    cd.load_model(model).sample(600, seed=1).to_csv(data, index=False)
    flags = "--method", "mahalanobis_matching", "--estimand", "att", "--outcome", "spend_q1,spend_q2"
    files = [tmp_path / name for name in ("w.csv", "p.csv", "lift.png")]
    done = run(
        "estimate",
        model,
        data,
        *flags,
        "--no-bias-correction",
        "--json",
        "--weights",
        files[0],
        "--pairs",
        files[1],
        "--plot",
        files[2],
    )
    pairs, spend = pd.read_csv(files[1]).query("outcome == 'spend_q2'"), pd.read_csv(data).spend_q2.to_numpy()
    by_hand = np.average(spend[pairs.row] - spend[pairs.match], weights=pairs.share)
    assert done.json["effects"][1]["value"] == pytest.approx(by_hand)
    assert files[0].exists() and files[2].exists()
    assert run("estimate", model, data, *flags, "--weights", data).status == 2


@pytest.mark.parametrize("by_unit", [False, True])
def test_forbidden_pairs_are_never_matched(root, tmp_path, by_unit):
    model = cd.load_model(root / "simulations" / "loyalty.yaml")
    data = model.sample(200, seed=1).assign(id=[f"{number:04}" for number in range(200, 0, -1)])
    options = {"method": "mahalanobis_matching", "estimand": "att", "unit": "id" if by_unit else None}
    sides = ["unit", "match_unit"] if by_unit else ["row", "match"]
    before = cd.estimate(model, data, **options).pairs[sides]
    before.set_axis(["second", "first"], axis=1).to_csv(tmp_path / "apart.csv", index=False)
    after = cd.estimate(model, data, forbid=tmp_path / "apart.csv", **options).pairs[sides]
    assert len(after) >= len(before) and before.merge(after).empty
    with pytest.raises(cd.DataError, match="nobody"):
        cd.estimate(model, data, forbid=[("nobody", "else")], **options)
