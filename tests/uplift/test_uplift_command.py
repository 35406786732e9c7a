import json

import numpy as np
import pandas as pd
import pytest

import causal_dag as cd

GRAPH = "treatment: t\noutcome: y\nedges:\n  - a, b, t -> y\n"


def test_writes_every_output(run, write, customers, tmp_path):
    graph, data = write("g.yaml", GRAPH), write("d.csv", customers(400).to_csv(index=False))
    new = write("new.csv", "b,a\n0,2\n0,-3\n")
    files = {
        flag: tmp_path / name
        for flag, name in [("--scores", "s.csv"), ("-o", "n.csv"), ("--report", "r.html")]
    }
    flags = [word for pair in files.items() for word in pair]
    found = run("uplift", graph, data, "--method", "x", "--cost", 1, "--score", new, "--json", *flags).json
    assert found["method"] == "x_learner" and len(found["deciles"]) == 10 and len(found["curve"]) == 101
    assert pd.read_csv(files["--scores"])["target"].mean() == found["targeting"]["share"]
    scored = pd.read_csv(files["-o"])
    assert scored["score"].tolist() == pytest.approx([3, -2], abs=0.7)
    assert scored[["segment", "target"]].to_numpy().tolist() == [["persuadable", 1], ["sleeping dog", 0]]
    assert "image/svg" in files["--report"].read_text()
    for refused in (["--scores", data], ["--score", new, "-o", new], ["--score", new]):
        assert run("uplift", graph, data, *refused).status == 2


def test_each_arm_gets_an_analysis(trial, customers):
    data = customers(1500)
    data["t"] = np.select([data["t"] == 0, data.index % 2 == 0], ["none", "mail"], "call")
    data["y"] += 5 * (data["t"] == "call")
    result = cd.uplift(trial, data, method="t", control="none")
    assert result.score(pd.DataFrame({"a": [0], "b": [0]})).iloc[0].to_dict() == pytest.approx(
        {"call": 6, "mail": 1}, abs=0.3
    )
    assert result.scores.groupby("arm").size().to_dict() == {arm: result[arm].n for arm in ("call", "mail")}
    assert "mail: Deciles" in str(result)
    assert [each["arm"] for each in json.loads(json.dumps(result.to_dict()))["effects"]] == ["call", "mail"]
    one = cd.uplift(trial, data, method="t", control="none", treated="Mail")
    assert one.value == result["mail"].value and one.ab_table["arm"].tolist() == ["call", "mail"]
    with pytest.raises(cd.OptionError, match="Did you mean 'mail'"):
        cd.uplift(trial, data, control="none", treated="meil")


TRAPS = [
    "a, b -> y",
    "b, lottery -> t -> opened -> y",
    "t -> tagged",
    "t <-> survey",
    "survey <-> y",
    "age -> y",
]


def test_default_features_are_the_safe_ones(customers):
    graph = cd.Graph(TRAPS, treatment="t", outcome="y")
    result = cd.uplift(graph, customers(300).assign(lottery=1, survey=1, opened=1, tagged=1), method="t")
    assert result.features == ("a", "b")
    for reason in (
        "opened and tagged (settled after",
        "survey (would open",
        "lottery (no bearing",
        "age (no column",
    ):
        assert reason in str(result)


@pytest.mark.parametrize(
    ("feature", "why"),
    [
        ("opened", "descendant of the treatment"),
        ("tagged", "descendant"),
        ("y", "the outcome"),
        ("survey", "biases"),
    ],
)
def test_unsafe_features_are_refused_before_reading(feature, why):
    graph = cd.Graph(TRAPS, treatment="t", outcome="y")
    for option in ("features", "rank_by"):
        with pytest.raises(cd.InvalidAdjustmentError, match=why):
            cd.uplift(graph, "absent.csv", **{option: feature})


def test_a_graph_with_no_features_gives_the_ab_test(customers):
    result = cd.uplift(cd.Graph(["t -> y"], treatment="t", outcome="y"), customers(150))
    assert result.scores["score"].nunique() == len(result.ab_table) == 1 and "no features" in str(result)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"t": 1}, {}, "single arm"),
        ({"t": "mail"}, {}, "single arm"),
        ({"t": np.arange(100) % 3}, {}, "control="),
        ({"t": np.arange(100) < 5}, {}, "5 treated and 95 untreated"),
        ({"y": 0}, {}, "0 in every row"),
        ({}, {"method": "t_lerner"}, "Did you mean 't_learner'"),
        ({}, {"learner": "ftrl"}, "Unknown value 'ftrl' for learner="),
        ({}, {"features": "aa"}, "not in the graph"),
        ({}, {"cost": -1}, "0 or more"),
        ({}, {"cost": "nan"}, "must be a number"),
        ({}, {"margin": 0}, "above 0"),
        ({}, {"folds": 1}, "folds=2 or more"),
        ({}, {"costs": 1}, "Did you mean 'cost'"),
        ({}, {"rank_by": [1, 2]}, "100 rows"),
        ({}, {"rank_by": "efect"}, "Did you mean 'effect'"),
        ({}, {"rank_by": "a", "method": "t"}, "no model is fitted"),
    ],
)
def test_bad_input(columns, options, message, trial, customers):
    with pytest.raises(cd.CausalDagError, match=message):
        cd.uplift(trial, customers(100).assign(**columns), **options)


@pytest.mark.reference
def test_hillstrom(shared):
    folder = shared / "audiences"
    reference = json.loads((folder / "reference.json").read_text())["hillstrom"]
    data = pd.read_csv(folder / "hillstrom.csv.gz")
    edges = ["segment, recency, history, mens, womens, newbie, zip_code, channel -> visit, conversion, spend"]
    graph, arm = cd.Graph(edges, treatment="segment", outcome="visit"), {"treated": "Womens E-Mail"}
    for outcome in ("visit", "conversion", "spend"):
        for row in cd.uplift(graph, data, outcome=outcome, rank_by="history", **arm).ab_table.itertuples():
            expected = reference["experiment"][f"{row.arm}:{outcome}"]
            assert (row.effect, row.std_error) == pytest.approx(
                (expected["estimate"], expected["se"]), abs=1e-9
            )
    train, test = data[::2], data[1::2]
    results = {
        "t_learner_logit": cd.uplift(graph, train, evaluate_on=test, method="t_learner", **arm),
        "t_learner_ols": cd.uplift(
            graph, train, evaluate_on=test, method="t", learner="least_squares", **arm
        ),
        "rule_womens_minus_mens": cd.uplift(graph, test, rank_by=test["womens"] - test["mens"], **arm),
    }
    for name, result in results.items():
        found = result.qini_auc, result.uplift_auc, result.qini_area, result.mean_score
        assert found == pytest.approx(list(reference["uplift"]["models"][name].values())[:4], abs=1e-8)


def test_messages_name_options_as_they_were_typed(run, write, customers):
    graph, data = write("g.yaml", GRAPH), write("d.csv", customers(100).to_csv(index=False))
    assert "With no --margin" in run("uplift", graph, data, "--method", "t", "--cost", 1).out
    assert "Give --folds 2 or more" in run("uplift", graph, data, "--folds", 1).err
    assert "With no margin=" in cd.uplift(graph, data, method="t", cost=1).notes[0]


def test_only_a_graph_that_does_not_call_the_arms_random_warns_of_comparing_them(
    trial, confounded, customers
):
    data = customers(450)
    data["t"] = np.select([data["t"] == 0, data.index % 2 == 0], ["none", "mail"], "call")
    for graph in (trial, confounded):
        result = cd.uplift(graph, data, method="t", control="none", treated="mail")
        assert any("assigned at random" in note for note in result.notes) == (graph is confounded)


@pytest.mark.parametrize(
    ("graph", "flags", "advice"),
    [
        ("edges:\n  - a -> t, y\n  - t -> y\n", ["--adjust", ""], "add a"),
        ("latent: [u]\nedges:\n  - a, u -> t\n  - u, t -> y\n", [], "Measuring u"),
    ],
)
def test_refusals_advise_only_what_uplift_has(run, write, customers, graph, flags, advice):
    graph = write("g.yaml", f"treatment: t\noutcome: y\n{graph}")
    data = write("d.csv", customers(400).to_csv(index=False))
    refusal = run("uplift", graph, data, *flags).err
    assert advice in refusal
    assert "--allow-biased" not in refusal and "--method" not in refusal
