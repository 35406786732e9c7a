"""The g-methods and the mediation formula, against brute force and known effects."""

import itertools

import numpy as np
import pandas as pd
import pytest

import causal_dag as cd

FEEDBACK = {
    "u": "normal()",
    "a0": "bernoulli(0.5)",
    "l1": "bernoulli(logistic(1.5 * u - 1.5 * a0 + 0.5))",
    "a1": "bernoulli(0.25 + 0.5 * l1)",
    "y": "a0 + a1 + a0 * a1 + 2 * a1 * l1 + 2 * u + normal()",
}
MEDIATED = {
    "w": "bernoulli(0.5)",
    "x": "bernoulli(0.3 + 0.4 * w)",
    "m": "bernoulli(0.2 + 0.4 * x + 0.2 * w)",
    "y": "x + m + 2 * x * m + w + normal()",
}
ALWAYS = ["a0 = 1", "a1 = 1"]
NEVER = ["a0 = 0", "a1 = 0"]


def feedback(**changed):
    return cd.Model(FEEDBACK | changed, treatment=["a0", "a1"], outcome="y", latent="u")


def mediated(**changed):
    return cd.Model(MEDIATED | changed, treatment="x", outcome="y")


def true_mean(model, **equations):
    changed = cd.Model({**model.equations, **equations}, outcome="y")
    return changed.sample(400_000, seed=9).y.mean()


def assert_near(fit, truth):
    assert fit.value == pytest.approx(truth, abs=3.5 * fit.std_error)


@pytest.fixture(scope="module")
def people():
    return feedback().sample(4000, seed=1)


def by_hand(data, a0, rule):
    l1, a1, y = (data[name].to_numpy()[data.a0.to_numpy() == a0] for name in ("l1", "a1", "y"))
    return sum((l1 == level).mean() * y[(l1 == level) & (a1 == rule(level))].mean() for level in (0, 1))


def test_the_default_is_the_nonparametric_g_formula_with_the_jackknife_error(people):
    def effect(data):
        return by_hand(data, 1, lambda _: 1) - by_hand(data, 0, lambda _: 0)

    fit = cd.estimate(feedback(), people)
    assert fit.method == "g_formula" and fit.adjustment == {"l1"}
    assert fit.value == pytest.approx(effect(people))
    assert_near(fit, feedback().true_effect())
    few = people[:200]
    left_out = np.array([effect(few.drop(row)) for row in few.index])
    jackknife = np.sqrt((len(few) - 1) * left_out.var())
    assert cd.estimate(feedback(), few, errors="hc3").std_error == pytest.approx(jackknife, rel=0.03)


def test_the_weighted_model_is_the_horvitz_thompson_contrast(people):
    chance = people.groupby(["a0", "l1"]).a1.transform("mean")
    weights = 1 / np.where(people.a1, chance, 1 - chance)
    always, never = (
        np.average(people.y, weights=weights * (people.a0 == a) * (people.a1 == a)) for a in (1, 0)
    )
    fit = cd.estimate(feedback(), people, method="msm")
    assert fit.value == pytest.approx(always - never)
    # With saturated models the two methods are one, and so must their errors be.
    assert fit.std_error == pytest.approx(cd.estimate(feedback(), people).std_error, rel=0.01)


def test_a_fit_answers_values_and_rules(people):
    fitted = cd.fit(feedback(), people)
    assert fitted.effect(ALWAYS, against=NEVER).value == pytest.approx(fitted.estimate.value)
    rule = fitted.effect({"a0": 1, "a1": "l1"}, against="a0 = 0, a1 = max(1 - l1, 0)")
    assert rule.value == pytest.approx(
        by_hand(people, 1, lambda l1: l1) - by_hand(people, 0, lambda l1: 1 - l1)
    )
    as_it_was = fitted.effect(NEVER)
    assert as_it_was.value == pytest.approx(by_hand(people, 0, lambda _: 0) - people.y.mean())
    first_alone = fitted.effect("a0 = 1", "a0 = 0")
    assert first_alone.value == pytest.approx(people.groupby("a0").y.mean().diff()[1])
    assert_near(fitted.effect("a1 = 0.3"), true_mean(feedback(), a1="bernoulli(0.3)") - true_mean(feedback()))
    assert "no channels" in str(fitted)


def test_labels_counts_and_shifts():
    model = feedback(
        l1="categorical(low=1 + a0, mid=1, high=exp(u))",
        a1='poisson(1 + (l1 == "high"))',
        y='poisson(exp(0.5 + 0.3 * u + 0.2 * a0 + 0.15 * a1 * (l1 == "high")))',
    )
    fitted = cd.fit(model, model.sample(8000, seed=1))
    usual = true_mean(model)
    assert_near(fitted.effect("a1 += 1"), true_mean(model, a1='1 + poisson(1 + (l1 == "high"))') - usual)
    by_label = fitted.effect(["a0 = 1", 'a1 = 2 * (l1 == "high")'])
    assert_near(by_label, true_mean(model, a0="1", a1='2 * (l1 == "high")') - usual)

    arms = cd.Model(
        {
            "w": "normal()",
            "plan": "categorical(a=1, b=exp(w), c=1)",
            "y": 'w + (plan == "b") * (2 + w) + (plan == "c") + normal()',
        },
        outcome="y",
    )
    assert_near(cd.fit(arms, arms.sample(3000, seed=1)).effect("plan = b", "plan = c"), 1)


def test_no_effect_is_found_where_straight_lines_find_one():
    model = feedback(
        l1="u + a0 + normal(0, 0.5)",
        a1="bernoulli(logistic(l1 - 2))",
        y="u**2 + 0 * a0 + 0 * a1 + normal()",
    )
    data = model.sample(20_000, seed=1)
    assert_near(cd.estimate(model, data), 0)
    lines = cd.estimate(model, data, method="g_formula", degree=1)
    assert abs(lines.value) > 6 * lines.std_error


def test_random_graphs_give_the_true_effect_or_none():
    rng = np.random.default_rng(3)
    names = ["u", "v", "w", "a0", "l", "k", "a1", "y"]
    drawn = {("a0", "l"), ("l", "a1"), ("a1", "y")}
    answered = 0
    for _ in range(40):
        equations = {}
        for position, name in enumerate(names):
            chance = 0.2 if name.startswith("a") else 0.6
            causes = [each for each in names[:position] if rng.random() < chance or (each, name) in drawn]
            terms = [f"{rng.choice([-1, 1]) * rng.uniform(0.5, 1):.2f} * {each}" for each in causes]
            equations[name] = " + ".join([*terms, "normal()"])
        model = cd.Model(equations, treatment=["a0", "a1"], outcome="y", latent=["u", "v"])
        try:
            fit = cd.estimate(model, model.sample(5000, seed=1), method="g_formula", degree=1)
        except cd.NotIdentifiedError:
            assert not cd.identify(model).identified
            continue
        assert_near(fit, model.true_effect())
        answered += not cd.identify(model).identified
    assert answered >= 4


def test_a_rule_needs_more_of_the_graph_than_a_value():
    graph = cd.Graph(["a0 -> a1 -> y", "u -> a0, l1", "a0 -> l1 -> a1"], latent="u", outcome="y")
    rng = np.random.default_rng(1)
    data = pd.DataFrame(rng.integers(0, 2, (300, 4)), columns=["a0", "l1", "a1", "y"])
    assert cd.estimate(graph, data, scenario=ALWAYS, against=NEVER).n == 300
    with pytest.raises(cd.NotIdentifiedError):
        cd.estimate(graph, data, scenario="a0 = 1, a1 = l1", against=NEVER)


def test_the_mediation_formula():
    data = mediated().sample(4000, seed=1)
    means = data.groupby(["w", "x", "m"]).y.mean()
    chances = data.groupby(["w", "x"]).m.value_counts(normalize=True)

    def mean(x, other):
        cells = itertools.product((0, 1), repeat=2)
        return sum((data.w == w).mean() * chances[w, other, m] * means[w, x, m] for w, m in cells)

    expected = {
        "natural_direct": mean(1, 0) - mean(0, 0),
        "natural_indirect": mean(1, 1) - mean(1, 0),
        "total_natural_direct": mean(1, 1) - mean(0, 1),
        "pure_natural_indirect": mean(0, 1) - mean(0, 0),
    }
    for effect, value in expected.items():
        fit = cd.estimate(mediated(), data, effect=effect)
        assert fit.value == pytest.approx(value) and fit.adjustment == {"w"}
        assert fit.parts["total"].value == pytest.approx(mean(1, 1) - mean(0, 0))
    for method in ("auto", "msm"):
        assert_near(cd.estimate(mediated(), data, effect="controlled_direct", at={"m": 1}, method=method), 3)


def test_an_amount_through_a_mediator():
    model = mediated(x="normal(1 + w, 1)", m="0.5 * x + normal()")
    data = model.sample(4000, seed=1)
    for asked in (
        {"effect": "natural_direct"},
        {"effect": "natural_indirect"},
        {"effect": "direct", "at": "m=1"},
    ):
        assert_near(cd.estimate(model, data, **asked), model.true_effect(**asked))


def test_a_confounder_that_the_treatment_affects_leaves_only_the_controlled_effect():
    model = mediated(l="x + normal()", m="bernoulli(logistic(l - x))", y="x + x * m + 2 * l + w + normal()")
    data = model.sample(4000, seed=1)
    with pytest.raises(cd.NotIdentifiedError, match="controlled direct effect is"):
        cd.estimate(model, data, effect="natural_direct", mediator="m")
    assert_near(cd.estimate(model, data, effect="controlled_direct", at={"m": 1}), 4)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "asked"),
    [
        (
            feedback(l1="u - a0 + normal()", a1="bernoulli(logistic(0.6 * l1))"),
            {"estimators": ["auto", "msm"]},
        ),
        (mediated(m="x + w + normal()"), {"effect": "natural_indirect"}),
    ],
)
def test_studies_show_no_bias_and_honest_intervals(model, asked, tmp_path):
    study = cd.run_study(model, 400, 100, out=tmp_path, **asked)
    summary = study.summary
    assert summary.valid.all() and (summary.bias.abs() < 3 * summary.bias_mcse).all()
    assert summary.coverage.between(0.89, 0.99).all()
    assert str(cd.load_study(tmp_path)) == str(study)


def test_a_study_of_a_rule_and_of_bad_controls(tmp_path):
    rule = {"scenario": "a0 = 1, a1 = l1", "against": NEVER}
    truth = true_mean(feedback(), a0="1", a1="l1") - true_mean(feedback(), a0="0", a1="0")
    estimators = {"rule": rule, "blind": {"method": "g_formula", "adjust": []}}
    study = cd.run_study(feedback(), 1000, 30, estimators=estimators, out=tmp_path)
    of_rule, blind = study.summary.itertuples()
    assert of_rule.truth == pytest.approx(truth, abs=0.02) and of_rule.valid
    assert abs(of_rule.bias) < 3 * of_rule.bias_mcse and blind.bias > 1 and not blind.valid
    assert str(cd.load_study(tmp_path)) == str(study)


def test_clusters_widen_the_interval():
    model = cd.Model(
        FEEDBACK | {"y": FEEDBACK["y"] + " + a0 * per(site, normal(0, 2))"},
        clusters={"site": 40},
        treatment=["a0", "a1"],
        outcome="y",
        latent="u",
    )
    summary = cd.run_study(model, 1200, 100, estimators=["g_formula"]).summary
    assert summary.coverage[0] > 0.88


def test_a_panel_with_lags():
    equations = {
        "u": "normal()",
        "l": "u - a[t-1] + normal()",
        "a": "bernoulli(logistic(0.7 * l))",
        "y": "a + a * a[t-1] + l + u + normal()",
    }
    model = cd.Model(equations, treatment="a", outcome="y", latent="u", units=500, unit="person")
    assert_near(cd.estimate(model, model.sample(12, seed=1), method="g_formula"), model.true_effect())


def test_units_and_the_order_of_rows_change_nothing():
    model = feedback(l1="u - a0 + normal()", a1="bernoulli(logistic(l1))")
    data = model.sample(1000, seed=1)
    fit = cd.estimate(model, data)
    other = cd.estimate(model, data.assign(l1=1e9 + 1e6 * data.l1, y=1e-6 * data.y).sort_values("l1"))
    assert np.multiply(other.interval, 1e6) == pytest.approx(fit.interval)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"scenario": "a0 = l1"}, "comes after it"),
        ({"scenario": "a1 = y > 0"}, "comes after it"),
        ({"scenario": "a1 = u > 0"}, "not measured"),
        ({"scenario": "a1 = l2"}, "'l2' is unknown"),
        ({"scenario": "a2 = 1"}, "no node"),
        ({"scenario": "a1 = 2"}, "is 0 or 1"),
        ({"scenario": "a1 = 1, a1 = 0"}, "twice"),
        ({"scenario": "a1 = bernoulli(0.5)"}, "at random"),
        ({"scenario": "a1 = 1 / l1"}, "no finite number"),
        ({"scenario": "a1[2..3] = 1"}, "names periods"),
        ({"scenario": "a1 = l1", "against": "a1 = 0", "method": "msm"}, "fixed value"),
        ({"scenario": "a1 = 1", "method": "regression"}, "does not give"),
        ({"scenario": "a1 = 1", "treatment": "a0"}, "its own treatments"),
        ({"against": "a1 = 1"}, "needs a scenario"),
        ({"estimand": "att"}, "not the effect among the treated"),
        ({"row_weights": "l1"}, "not for the method 'g_formula'"),
        ({"errors": "classical"}, "not for the method 'g_formula'"),
        ({"crosscheck": True}, "one adjusted regression"),
        ({"method": "g_formula", "adjust": []}, "step by step for nothing"),
        ({"method": "regression"}, "The g-formula gives it"),
        ({"exclude": "l1"}, "does not give"),
    ],
)
def test_refusals(asked, message, people):
    with pytest.raises(cd.CausalDagError, match=message):
        cd.estimate(feedback(), people, **asked)


def test_a_regime_that_some_rows_never_follow_is_refused():
    model = feedback(a1="bernoulli(0.4 + 0.6 * l1)")
    fitted = cd.fit(model, model.sample(2000, seed=1))
    with pytest.raises(cd.DataError, match=r"a1 = 0.*Positivity fails"):
        fitted.effect(ALWAYS, NEVER)
    truth = true_mean(model, a0="1", a1="1") - true_mean(model, a0="0", a1="l1")
    assert_near(fitted.effect(ALWAYS, "a0 = 0, a1 = l1"), truth)


def test_a_treatment_that_is_never_stopped():
    model = feedback(a1="max(a0, bernoulli(0.25 + 0.5 * l1))")
    assert_near(cd.estimate(model, model.sample(4000, seed=1)), model.true_effect())


def test_the_commands(run, root, tmp_path):
    model = root / "simulations" / "feedback.yaml"
    table = tmp_path / "offers.csv"
    run("simulate", model, "-n", 2000, "--seed", 1, "-o", table)
    assert run("identify", model, "--json").json["g_formula"]
    found = run("estimate", model, table, "--json", "--report", tmp_path / "page.html").json
    assert found["steps"][1] == {"treatment": ["second_offer"], "given": ["first_offer", "inactive"]}
    assert found["means"][0]["value"] - found["means"][1]["value"] == pytest.approx(found["value"])
    assert "sequential exchangeability" in (tmp_path / "page.html").read_text()
    assert run("fit", model, table, "--json").json["value"] == pytest.approx(found["value"])
    assert run("fit", model, table, "-o", tmp_path / "a.fit").status == 2
    rule = run(
        "estimate", model, table, "--scenario", "second_offer = inactive", "--report", tmp_path / "b.html"
    )
    assert "of second_offer = inactive against the table as it was" in rule.out


def test_treatments_in_words(people):
    words = people.assign(**{name: np.where(people[name], "drug", "placebo") for name in ("a0", "a1")})
    plain = cd.fit(feedback(), people)
    fitted = cd.fit(feedback(), words)
    assert fitted.estimate.value == pytest.approx(plain.estimate.value)
    rule = fitted.effect("a0 = drug, a1 = l1", "a0 = 0, a1 = placebo")
    assert rule.value == pytest.approx(plain.effect("a0 = 1, a1 = l1", NEVER).value)


def test_pages_of_mediation(tmp_path):
    page = tmp_path / "page.html"
    cd.estimate(mediated(), mediated().sample(300, seed=1), effect="natural_indirect").save_report(page)
    assert "no experiment can test" in page.read_text()
    cd.run_study(mediated(), 200, 4, effect="natural_direct").save_report(page)
    assert "g_formula" in page.read_text()


def test_a_channel_is_left_to_the_fit_of_its_curves(root):
    model = cd.load_model(root / "docs" / "examples" / "media_model.yaml")
    with pytest.raises(cd.OptionError, match="direct and indirect returns"):
        cd.estimate(model, model.sample(60, seed=1), "tv", effect="natural_indirect")


@pytest.mark.parametrize(("cause", "is_identified"), [("w", True), ("a0 + u", False)])
def test_complete_cases_serve_unless_the_treatment_affects_who_is_missing(cause, is_identified):
    equations = FEEDBACK | {"w": "normal()", "r": f"bernoulli(logistic({cause} - 1))"}
    model = cd.Model(
        equations, treatment=["a0", "a1"], outcome="y", latent="u", nodes={"l1": {"missing_if": "r"}}
    )
    data = model.sample(3000, seed=1)
    if is_identified:
        assert_near(cd.estimate(model, data, missing="drop"), model.true_effect())
    else:
        with pytest.raises(cd.NotIdentifiedError):
            cd.estimate(model, data, missing="drop")


def test_a_curve_is_followed_where_a_count_has_its_rows():
    model = mediated(m="negative_binomial(exp(0.5 * x), 1)", y="x + 4 * sqrt(m) + normal(0, 0.5)")
    assert_near(cd.estimate(model, model.sample(40_000, seed=1), effect="natural_direct"), 1)


@pytest.mark.parametrize(
    "changed",
    [
        {"a1": "bernoulli(0.5 * (1 - a0 * l1))"},
        {"l1": "u - a0 + normal()", "a1": "max(l1 > 1, bernoulli(0.4))"},
        {"l1": "u - a0 + normal()", "a1": "(abs(l1) > 0.3) * bernoulli(0.5)"},
        {"w": "bernoulli(0.5)", "a1": "bernoulli(0.5 * (1 - w * l1))", "y": "a0 + a1 + w + l1 + u"},
    ],
)
def test_a_protocol_that_no_straight_line_shows_is_refused(changed):
    model = feedback(**changed)
    with pytest.raises(cd.DataError, match="Positivity fails"):
        cd.estimate(model, model.sample(3000, seed=1))


def test_many_labels_do_not_crowd_out_the_interaction():
    labels = ", ".join(f"region{number}=1" for number in range(30))
    model = mediated(
        w=f"categorical({labels})",
        x="bernoulli(0.5)",
        m="1 + 2 * x + normal()",
        y='x + x * m + (w == "region1") + normal()',
    )
    assert_near(cd.estimate(model, model.sample(600, seed=1), effect="natural_direct"), 2)


@pytest.mark.parametrize("method", ["g_formula", "msm"])
def test_a_course_that_works_only_if_it_is_completed(method):
    equations = {"u": "normal()", "a0": "bernoulli(0.5)", "y": "5 * a0 * a1 * a2 * a3 + u + normal(0, 0.1)"}
    for k in (1, 2, 3):
        equations[f"l{k}"] = f"0.3 * u - a{k - 1} + normal()"
        equations[f"a{k}"] = f"bernoulli(logistic(0.2 * l{k} + 4 * a{k - 1} - 2))"
    model = cd.Model(equations, treatment=["a0", "a1", "a2", "a3"], outcome="y", latent="u")
    assert_near(cd.estimate(model, model.sample(600, seed=1), method=method), 5)


def test_few_clusters_are_not_fitted_exactly():
    equations = MEDIATED | {
        "w": "per(site, normal())",
        "x": "assign(0.5, cluster=site)",
        "m": "1 + x + w + normal()",
        "y": "x + m + x * m + w + per(site, normal()) + normal()",
    }
    model = cd.Model(equations, clusters={"site": 100}, treatment="x", outcome="y")
    summary = cd.run_study(model, 1400, 30, effect="natural_direct", estimators=["g_formula"]).summary
    assert summary.rmse[0] < 1


@pytest.mark.slow
def test_very_uneven_weights_keep_their_coverage():
    model = feedback(l1="u - a0 + normal()", a1="bernoulli(logistic(1.5 * l1))")
    assert cd.run_study(model, 500, 100, estimators=["msm"]).summary.coverage[0] > 0.92


@pytest.mark.parametrize(
    ("changed", "truth"),
    [
        ({"m": "2 + x + w + normal()", "y": "x + 0.5 * m + x * m + normal()"}, 3.5),
        ({"m": "categorical(a=1, b=1 + 6 * x, c=1)", "y": 'x + 3 * x * (m == "b") + w + normal()'}, 2),
    ],
)
def test_the_direct_effect_is_the_natural_one_where_there_is_an_interaction(changed, truth):
    model = mediated(**changed)
    for adjust in (None, ["m", "w"]):
        fit = cd.estimate(model, model.sample(4000, seed=1), effect="direct", adjust=adjust)
        assert fit.question.effect == "natural_direct"
        assert_near(fit, truth)


def test_the_direct_effect_stays_a_coefficient_elsewhere():
    additive = mediated(y="x + m + w + normal()")
    confounded = mediated(u="normal()", m="x + u + normal()", x="bernoulli(logistic(u))").graph
    plain = cd.estimate(additive, additive.sample(2000, seed=1), effect="direct")
    blend = cd.estimate(
        confounded.replace(latent=frozenset("u")), mediated().sample(2000, seed=1), effect="direct"
    )
    assert plain.method == blend.method == "auto"
    assert_near(plain, 1)
    assert "a blend" in str(blend.notes) and "a blend" not in str(plain.notes)


VISITS = {
    "l": "0.5 * l[t-1] - a[t-1] + normal()",
    "a": "bernoulli(logistic(0.5 * l))",
    "y": "a + a * l + a[t-1] + l + 0.5 * y[t-1] + normal()",
}


def with_dropout(leaves):
    """The model, the rows that remain, and the effect of treating in two periods."""
    model = cd.Model(VISITS, treatment="a", outcome="y", units=4000, unit="person", time="visit")
    data = model.sample(6, seed=1)
    left = leaves(data, np.random.default_rng(1).logistic(size=len(data)))
    return model, data[left.groupby(data.person).cumsum() == left], 0.5 + data.l.mean()


@pytest.mark.parametrize("method", ["g_formula", "msm"])
def test_dropout_that_follows_treatment_and_outcome(method):
    model, data, truth = with_dropout(lambda data, noise: 0.6 * data.y * data.a - 2 > noise)
    assert_near(cd.estimate(model, data, method=method), truth)


def test_dropout_that_is_certain_is_refused():
    model, data, _ = with_dropout(lambda data, _: data.y > 3)
    with pytest.raises(cd.DataError, match="always drop out"):
        cd.estimate(model, data, method="g_formula")


AMOUNTS = {"u": "normal()", "a0": "normal()", "l1": "u + a0 + normal()", "y": "a0 * a1**2 + u + normal()"}


@pytest.mark.parametrize(
    ("a1", "truth"),
    [
        ("1 + 0.5 * l1 + normal()", 1 + 1),  # E[a1]**2 + E[2 * a0 * a1], under feedback.
        ("1 + 0.5 * a0 + normal()", 2.25 + 1),  # E[a1**2] + E[2 * a0 * a1].
    ],
)
def test_several_amounts_have_one_estimand(a1, truth):
    model = feedback(**AMOUNTS, a1=a1)
    summary = cd.run_study(model, 1000, 20, estimators=["g_formula"]).summary
    assert [model.true_effect(), summary.truth[0]] == pytest.approx([truth, truth], abs=0.02)
    assert abs(summary.bias[0]) < 3 * summary.bias_mcse[0]


def test_a_study_holds_a_later_switch_as_the_g_formula_does():
    model = feedback(
        a0="normal()", l1="a0 + normal()", a1="bernoulli(logistic(a0))", y="a1 * (a0 + 1)**2 + l1 + normal()"
    )
    summary = cd.run_study(model, 1000, 20, estimators=["g_formula"]).summary
    assert summary.truth[0] == pytest.approx(0.5 * 2 + 1 + 2, abs=0.02)
    assert abs(summary.bias[0]) < 3 * summary.bias_mcse[0]


def test_the_mean_at_one_dose_follows_a_strong_curve():
    equations = {"a": "bernoulli(0.5)", "b": "gamma(2, 1)", "y": "a * b**2 + normal(0, 0.5)"}
    model = cd.Model(equations, treatment=["a", "b"], outcome="y")
    fitted = cd.fit(model, model.sample(5000, seed=1))
    for dose in (0.5, 1.5, 3):
        assert_near(fitted.effect({"a": 1, "b": dose}, {"a": 0, "b": dose}), dose**2)


@pytest.mark.parametrize("name", ["predict", "save", "summary"])
def test_a_fit_says_what_needs_channels(name, people):
    fitted = cd.fit(feedback(), people)
    assert not hasattr(fitted, name)
    with pytest.raises(cd.OptionError, match="with channels"):
        getattr(fitted, name)


def test_a_continuous_block_is_refused():
    def sample(block):
        return cd.Model({"age": "normal(40, 9)", "a": f"assign(0.5, block={block})"}).sample(200, seed=1)

    with pytest.raises(cd.ModelError, match="continuous"):
        sample("age")
    assert sample("0.5 * (age > 40)").a.sum() == pytest.approx(100, abs=1)
