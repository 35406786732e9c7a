import pytest

import causal_dag as cd


@pytest.fixture
def files(write, processes, weeks):
    edges = "".join(f"  - {edge}\n" for edge in processes.FUNNEL)
    graph = write("g.yaml", f"treatment: spend\noutcome: sales\nlatent: [demand]\nedges:\n{edges}")
    return graph, write("d.csv", weeks.to_csv(index=False))


def statuses(result):
    return {check.name: check.status for check in result.checks if check.status != "not_applicable"}


def test_a_sound_graph_reads_as_sound(run, files):
    done = run("diagnose", *files, "--json")
    assert done.status == 0 and done.json["passed"]
    assert all(check["passed"] is True and check["explanation"] for check in done.json["checks"])
    assert {check["status"] for check in done.json["checks"]} == {"passed", "informative", "not_applicable"}
    assert done.json["estimate"] == run("estimate", *files, "--json").json


def test_an_alarm_exits_with_one_and_still_draws(run, files, tmp_path):
    plot, page = tmp_path / "p.png", tmp_path / "r.html"
    done = run("diagnose", *files, "--lift", 5, "--lift-se", 0.1, "--plot", plot, "--report", page)
    assert done.status == 1 and done.out.startswith("1 check failed: lift test.")
    assert plot.read_bytes().startswith(b"\x89PNG") and "image/svg" in page.read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--lift 1", "--lift-se"),
        ("--lift 1 --lift-se -1", "0 or more"),
        ("--lift nan --lift-se 1", "finite"),
        ("--lift-interval 2,1", "LOW,HIGH"),
        ("--multiples 1,x", "Cannot read"),
        ("--multiples 1,2 --outcome-multiples 1", "as many"),
        ("--benchmark queris", "Did you mean 'queries'"),
        ("--benchmark budget", "not among the estimate's controls"),
        ("--noisy-control queries --reliability 80", "at most 1"),
        ("--reliability 0.8", "--noisy-control"),
        ("--negative-control demand", "measured"),
        ("--fakes -1", "whole number"),
        ("--seed -1", "whole number"),
        ("--plot p.gif", "format"),
    ],
)
def test_bad_options(run, files, flags, message):
    done = run("diagnose", *files, *flags.split())
    assert (done.status, done.out) == (2, "") and message in done.err


def test_inputs_are_not_overwritten(run, files):
    assert "destroy" in run("diagnose", *files, "--report", files[1]).err


def test_without_a_question_the_graph_is_still_tested(graph, weeks):
    found = cd.diagnose(graph.replace(treatment=None, outcome=None), weeks)
    assert statuses(found) == {"independencies": "passed"}
    with pytest.raises(cd.OptionError, match="no sensitivity"):
        found.plot()


def test_without_identification_what_applies_is_run(graph, weeks):
    found = cd.diagnose(graph.replace(edges=[*graph.edges, "spend <-> sales"]), weeks)
    assert statuses(found) == {"independencies": "passed", "negative_control": "passed"}
    assert found.estimate is None and found.notes[0].startswith("No set of controls")


def test_a_latent_treatment_leaves_the_independencies(graph, weeks):
    assert statuses(cd.diagnose(graph.replace(latent=["demand", "spend"]), weeks)) == {
        "independencies": "passed"
    }


def test_an_absent_column_is_noted_and_a_misspelt_one_refused(graph, weeks):
    found = cd.diagnose(graph, weeks.drop(columns="budget"))
    assert found.passed and any("budget" in note for note in found.notes)
    with pytest.raises(cd.DataError, match="budgte"):
        cd.diagnose(graph, weeks.rename(columns={"budget": "budgte"}))


def test_an_exact_fit_has_no_sensitivity(graph, weeks):
    found = cd.diagnose(graph, weeks.assign(sales=2 * weeks.spend), fakes=0)
    assert found.robustness_value is None and found.passed
