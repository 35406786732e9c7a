"""What a study's estimators are scored against."""

import json

import numpy as np
import pytest

import causal_dag as cd

NOISY = """
treatment: seen
outcome: y
parameters: {slope: 2, noise: 1}
latent: [x]
equations:
  x: normal()
  seen: x + normal(0, noise)
  y: slope * x + normal()
study:
  estimators:
    attenuated: {method: regression, adjust: [], truth: slope / (1 + noise**2)}
"""
MEDIATED = {"x": "bernoulli(0.5)", "m": "2 + x + normal()", "y": "x + 0.5 * m + x * m + normal()"}
COMPLIERS = {
    "u": "uniform()",
    "z": "bernoulli(0.5)",
    "x": "(u < 0.2) or (z and u < 0.6)",
    "y": "x * where(u < 0.6, 1, 4) + 2 * u + normal()",
}


def model(equations, **settings):
    return cd.Model(equations, treatment="x", outcome="y", **settings)


def mean(data):
    return data.y.mean(), data.y.sem()


def lognormal_mean(model):
    return np.exp(model.parameters["sd"] ** 2 / 2)


def test_an_expression_follows_the_sweep(write):
    summary = cd.run_study(write("m.yaml", NOISY), 400, 200, sweep={"noise": [1, 2]}).summary
    assert summary.truth.tolist() == [1, 0.4]
    assert summary.coverage.between(0.9, 0.99).all()


@pytest.mark.parametrize("truth", ["slop / 2", "x", "normal()", "[1, 2]"])
def test_a_truth_that_is_no_constant_is_refused_at_its_line(truth, write, run):
    refused = run("study", write("m.yaml", NOISY.replace("slope / (1 + noise**2)", truth)))
    assert refused.status == 2 and "truth" in refused.err and "12" in refused.err


def test_stated_truths_need_no_question_and_are_stored(tmp_path):
    skewed = cd.Model({"y": "lognormal(0, sd)"}, {"sd": 0.5})
    truths = {"function": lognormal_mean, "text": "exp(sd**2 / 2)", "number": 1.133}
    estimators = {name: {"function": mean, "truth": truth} for name, truth in truths.items()}
    made = cd.run_study(skewed, 200, 64, estimators=estimators, out=tmp_path)
    assert made.summary.truth.tolist() == pytest.approx([1.1331] * 3, abs=2e-4)
    opened = cd.load_study(tmp_path)
    assert opened.summary.equals(made.summary) and str(opened) == str(made)
    made.save_report(tmp_path / "page.html")
    assert len(cd.run_study(skewed, 200, 96, estimators=estimators, out=tmp_path).draws) == 3 * 96
    estimators["function"]["truth"] = lambda model: 2.0
    with pytest.raises(cd.CausalDagError, match="the estimator 'function' changed"):
        cd.run_study(skewed, 200, 96, estimators=estimators, out=tmp_path)


def test_mediation_effects_are_scored_and_stored(tmp_path):
    def through_m(data):
        treated = data[data.x == 1]
        return np.polyfit(treated.m, treated.y, 1)[0] * data.groupby("x").m.mean().diff()[1]

    estimators = {
        "mine": {"function": through_m, "effect": "natural_indirect"},
        "held": {"method": "regression", "effect": "controlled_direct", "at": {"m": 0}},
    }
    made = cd.run_study(model(MEDIATED), 500, 64, estimators=estimators, out=tmp_path)
    assert made.summary.truth.tolist() == [1.5, 1]
    assert made.summary["mean"].tolist() == pytest.approx([1.5, 3.5], abs=0.1)
    assert "is not made for the controlled direct effect of x on y at m = 0" in str(made)
    assert str(cd.load_study(tmp_path)) == str(made)
    assert cd.run_study(model(MEDIATED), 100, 4, effect="direct", at="m=2").summary.truth.tolist() == [3, 3]
    with pytest.raises(cd.OptionError, match="Only the g-formula estimates the natural indirect"):
        cd.run_study(model(MEDIATED), 100, 10, effect="natural_indirect", method="regression")


def test_an_instrument_is_scored_against_the_local_effect_unless_told_otherwise(tmp_path):
    estimators = {"iv": "iv", "average": {"method": "iv", "estimand": "ate"}}
    made = cd.run_study(model(COMPLIERS, latent="u"), 2000, 200, estimators=estimators, out=tmp_path)
    assert made.summary.truth.tolist() == pytest.approx([1, 2.2], abs=0.01)
    assert 0.92 < made.summary.coverage[0] < 0.98
    assert "local effect of x on y among those moved by z" in str(made)
    assert str(cd.load_study(tmp_path)) == str(made)


def test_a_function_that_returns_a_local_effect_must_say_so():
    world = model(COMPLIERS, latent="u")

    def wald(data):
        return cd.estimate(world, data, method="iv")

    with pytest.raises(cd.OptionError, match="local effect"):
        cd.run_study(world, 500, 2, estimators=[wald])
    study = cd.run_study(world, 500, 2, estimators={"wald": {"function": wald, "estimand": "late"}})
    assert study.summary.truth[0] == 1


def test_the_truth_is_the_populations_unless_the_selected_rows_are_asked_for():
    equations = {
        "z": "normal()",
        "x": "bernoulli(0.5)",
        "y": "x + z + x * z + normal()",
        "r": "bernoulli(logistic(2 * z))",
    }
    everyone, selected = (
        cd.run_study(
            model(equations, selected="r"), 500, 64, estimators=["regression"], population=population
        )
        for population in ("all", "selected")
    )
    assert everyone.summary.truth[0] == pytest.approx(1, abs=0.005) and "whole population" in str(everyone)
    assert selected.summary.truth[0] == pytest.approx(1.606, abs=0.005) and "selected rows" in str(selected)
    assert (everyone.summary.valid[0], selected.summary.valid[0]) == (False, True)
    assert everyone.summary.coverage[0] < 0.1 < 0.85 < selected.summary.coverage[0]


def test_a_bad_control_runs_where_no_set_is_valid():
    equations = {
        "u": "normal()",
        "v": "normal()",
        "z": "u + v + normal()",
        "x": "u + normal()",
        "y": "v + x + z + normal()",
    }
    butterfly = model(equations, latent="u, v")
    for asked in ({"adjust": "z"}, {"estimators": {"yours": {"method": "regression", "include": "z"}}}):
        yours = cd.run_study(butterfly, 500, 64, **asked).summary.set_index("estimator").loc["yours"]
        assert not yours.valid and yours["mean"] == pytest.approx(0.8, abs=0.03)


def test_a_dozen_estimators_name_their_worst_and_stay_apart():
    def shifted(by, noise):
        return {"function": lambda data: (data.y.mean() * noise + by, data.y.sem() * noise), "truth": 0}

    estimators = {f"e{k}": shifted(0, 1 + k) for k in range(11)} | {"off": shifted(1, 1)}
    study = cd.run_study(cd.Model({"y": "normal()"}), [50, 100], 64, estimators=estimators)
    report = study.report()
    assert "The worst is off: it averages" in report.headline
    table = report.tables[1]
    own = [float(row[list(table.columns).index("+/-")]) for row in table.rows[:-1]]
    assert own == pytest.approx(study.summary.bias_mcse.tolist(), abs=0.005)
    lines = study.plot("rmse").axes[0].lines[:12]
    for look in ("get_color", "get_marker"):
        assert len({getattr(line, look)() for line in lines}) == 12
    assert len({line.get_xdata()[0] for line in lines}) == 12


def test_a_folder_of_format_1_still_names_the_truth_that_it_holds(tmp_path):
    world = model({**COMPLIERS, "kept": "bernoulli(0.5)"}, latent="u", selected="kept")
    as_then = {"iv": {"method": "iv", "estimand": "ate", "population": "selected"}}
    made = cd.run_study(world, 200, 8, estimators=as_then, out=tmp_path)
    record = json.loads((tmp_path / "study.json").read_text())
    record["format"] = 1
    record["study"]["estimators"] = {"iv": {"method": "iv"}}
    (tmp_path / "study.json").write_text(json.dumps(record))
    headline = cd.load_study(tmp_path).report().headline
    assert headline == made.report().headline and "total effect of x on y in the selected rows" in headline
