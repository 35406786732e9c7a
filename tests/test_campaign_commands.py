"""lift, uplift, exposure and discover behave as one product with estimate."""

import html
import re

import numpy as np
import pandas as pd
import pytest

import causal_dag as cd
from causal_dag.reporting.discovery.result import diagram

ODD = "<script>$a$ [red] =1+1"
AS_ESTIMATE = {"value", "std_error", "interval", "method", "estimand", "adjustment", "naive", "n", "notes"}
LOGS = ["people.csv", "passes.csv", "visits.csv"]
PANEL = ["--unit", "store", "--time", "week", "--outcome", "sales", "--start", "15"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("campaigns"), np.random.default_rng(0)
    weeks = pd.DataFrame([(s, w) for s in [ODD, *"abcde"] for w in range(1, 21)], columns=["store", "week"])
    weeks.assign(sales=rng.normal(100, 1, 120)).to_csv(folder / "panel.csv", index=False)
    age, mail = rng.normal(size=300), rng.integers(2, size=300)
    trial = pd.DataFrame({ODD: age, "mail": mail, "spend": age + 2 * mail + rng.normal(size=300)})
    trial.to_csv(folder / "trial.csv", index=False)
    (folder / "graph.yaml").write_text(
        "hypothesis: true\ntreatment: mail\noutcome: spend\nedges: ['mail, age -> spend']\n"
        f"nodes: {{age: {{column: '{ODD}'}}}}"
    )
    cd.city(folder, people=300, effect=0, seed=1)
    return folder


@pytest.fixture(autouse=True)
def in_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)


COMMANDS = {
    "lift": ["panel.csv", *PANEL, "--treated", ODD, "--method", "Synthetic-Control"],
    "uplift": ["graph.yaml", "trial.csv", "--method", "T-Learner"],
    "exposure": [*LOGS, "--start", "2024-02-12", "--store", "store", "--learner", "logistic"],
    "discover": ["trial.csv", "--bootstrap", "2", "--method", "PC"],
}


@pytest.mark.parametrize(
    ("command", "assumption"),
    [
        ("lift", "The campaign does not reach the donors"),
        ("uplift", "marked as a hypothesis"),
        ("exposure", "Seeing the ad is as good as chance"),
        ("discover", "No common cause is hidden"),
    ],
)
@pytest.mark.slow
def test_json_and_page(command, assumption, run, tmp_path):
    page = tmp_path / "page.html"
    done = run(command, *COMMANDS[command], "--json", "--report", page)
    assert done.err == f"Wrote {page}\n"
    assert done.json.keys() >= ({"method", "n", "notes"} if command == "discover" else AS_ESTIMATE)
    text = page.read_text("utf-8")
    assert assumption in html.unescape(text) and "<script>" not in text
    assert ("--seed 0" in html.unescape(text).replace("</code>", "")) == (command != "lift")


@pytest.mark.parametrize("command", COMMANDS)
def test_outputs_are_checked_before_any_is_written(command, run, tmp_path):
    plot = tmp_path / "plot.svg"
    for report, message in [
        (plot, "Two outputs"),
        (tmp_path / "a.txt", ".html"),
        (COMMANDS[command][0], "destroy"),
    ]:
        done = run(command, *COMMANDS[command], "--plot", plot, "--report", report)
        assert done.status == 2 and message in done.err and not plot.exists()


def test_a_misspelt_keyword_gets_a_suggestion():
    for call, meant in [
        (lambda: cd.lift("panel.csv", donor="a"), "donors"),
        (lambda: cd.uplift("graph.yaml", "trial.csv", feature="age"), "features"),
        (lambda: cd.exposure(None, None, None, start="2024-02-12", stores="a"), "store"),
        (lambda: cd.discover("trial.csv", required="a -> b"), "require"),
    ]:
        with pytest.raises(cd.OptionError, match=f"Did you mean '{meant}'"):
            call()
    with pytest.raises(cd.OptionError, match="Unknown option 'control'"):  # It would have no effect.
        cd.lift("panel.csv", control="a")


def test_lift_offers_no_repair_that_it_refuses(run, tmp_path):
    panel = pd.read_csv("panel.csv")
    for table in (pd.concat([panel, panel[:1]]), panel.drop(columns="store"), panel.assign(week="soon")):
        table.to_csv(tmp_path / "bad.csv", index=False)
        done = run("lift", tmp_path / "bad.csv", *PANEL, "--treated", "a")
        assert done.status == 2 and " none" not in done.err
    assert "none" not in run("lift", "--help").out


@pytest.mark.parametrize(("control", "arm"), [("no", "yes"), ("A", "B"), (0, 1), (1, 2), (False, True)])
def test_uplift_takes_the_treated_arm_as_estimate_does(control, arm):
    trial = pd.read_csv("trial.csv")
    means = trial.groupby("mail")["spend"].mean()
    trial["mail"] = trial["mail"].map({0: control, 1: arm})
    result = cd.uplift("graph.yaml", trial, method="t", treated=arm, evaluate_on=trial)
    assert result.naive == pytest.approx(means[1] - means[0])
    assert str(result).startswith("On average, mail = ") and "rests on a hypothesis" in result.notes[0]
    assert result.score(trial[[ODD]]).mean() == pytest.approx(2, abs=0.4)


def test_uplift_leads_with_every_arm_and_says_what_its_profit_counts():
    trial = pd.read_csv("trial.csv")
    trial["mail"] = np.where(trial["mail"], np.where(trial.index % 2, "card", "letter"), "none")
    report = cd.uplift("graph.yaml", trial, method="t", control="none", cost=1).report()
    assert re.match(
        r"On average, mail changes spend by \S+ for card \(.*?\) and \S+ for letter \(", report.headline
    )
    assert "no margin=" in report.notes[1] and "do not add up" in report.notes[2]


def test_lift_notices_one_cohort_that_no_weights_can_match():
    panel = pd.read_csv("panel.csv")
    panel["sales"] += panel["store"].map({"a": 60, "b": -10, "c": 40, "d": -20}).fillna(0)
    fit = cd.lift(panel, unit="store", outcome="sales", start={"a": 15, "b": 17}, method="synthetic_control")
    assert any("outside the donors' range" in note for note in fit.notes)


def test_the_logistic_learner_needs_zeros_and_ones():
    trial = pd.read_csv("trial.csv")
    with pytest.raises(cd.OptionError, match="0s and 1s"):
        cd.uplift("graph.yaml", trial, learner="logistic")
    trial["spend"] = trial["spend"] > 1
    assert "logistic regression" in str(cd.uplift("graph.yaml", trial, method="t", learner="logistic"))


def test_a_drafts_legend_has_only_the_styles_drawn():
    drawn = diagram(cd.discover(pd.read_csv("trial.csv")[:25], bootstrap=20))
    assert set(drawn.legend) == {link.style for link in drawn.links}
