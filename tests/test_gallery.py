import numpy as np
import pytest

import causal_dag as cd

# For each example: the true effect, and where each estimator of its study settles. None marks a valid one.
LESSONS = {
    "confounder": (1.5, {"naive": 6.0, "adjusted": None}),
    "mediator": (2.5, {"no_controls": None, "with_visits": 0.5}),
    "collider": (2.0, {"no_controls": None, "with_mentions": -2.8}),
    "m_bias": (2.0, {"no_controls": None, "with_survey": 0.0}),
    "bias_amplification": (2.0, {"naive": 3.0, "with_price": 5.9, "instrumented": None}),
    "noisy_proxy": (1.5, {"naive": 6.0, "with_index": 3.7}),
    "instrument": (2.0, {"naive": 5.0, "instrumented": None}),
    "front_door": (2.0, {"naive": 5.0, "front_door": None}),
    "selection": (2.0, {"naive": -6.0, "adjusted": None}),
    "tv_search_funnel": (1.8, {"tv_alone": None, "one_regression": 0.1}),
    "budget_feedback": (1.5, {"naive": 4.6, "adjusted": None}),
    "multi_channel_search": (2.0, {"naive": 8.0, "queries_only": 5.6, "adjusted": None}),
}


@pytest.mark.parametrize(
    ("name", "estimator"), [(n, e) for n, (_, listed) in LESSONS.items() for e in listed]
)
def test_engine_and_simulation_agree_with_the_lesson(name, estimator, root):
    truth, settles = LESSONS[name]
    model = cd.load_model(root / "simulations" / f"{name}.yaml")
    assert model.graph == cd.load_graph(root / "graphs" / f"{name}.yaml")
    assert model.study.estimators.keys() == settles.keys()
    assert model.true_effect() == pytest.approx(truth)
    options, biased = model.study.estimators[estimator], settles[estimator]
    if "adjust" in options:
        assert cd.check(model, options["adjust"]).valid == (biased is None)
    fit = cd.estimate(model, model.sample(20_000, seed=1), allow_biased="adjust" in options, **options)
    assert fit.value == pytest.approx(truth if biased is None else biased, abs=0.3)


# For each estimator of these studies: its truth, where it settles, and whether its interval can be trusted.
CLASSICS = {
    "simpson": {"pooled": (0.1, -0.2, False), "within_tenure": (0.1, 0.1, True)},
    "lord": {"change_score": (0, 0, True), "ancova": (0, 5, False), "ancova_as_direct": (5, 5, True)},
    "table_two": {
        "app_use": (3, 3, True),
        "income_as_total": (2.5, 0.5, False),
        "income_as_direct": (1, 0.5, False),
    },
    "measurement_error": {
        "metered": (2, 1, False),
        "as_attenuated": (1, 1, True),
        "two_measures": (2, 2, True),
    },
    "missing_data": {"complete_cases": (5, 10.4, False), "with_age": (5, 5, True)},
    "feedback": {
        "no_controls": (5, -2.9, False),
        "with_activity": (5, -1, False),
        "g_formula": (5, 5, True),
        "weighted": (5, 5, True),
    },
    "cluster_trial": {"by_shopper": (3, 3, False), "by_store": (3, 3, True)},
}


@pytest.mark.parametrize("name", CLASSICS)
def test_a_classic_shows_its_lesson(name, root):
    summary = cd.run_study(root / "simulations" / f"{name}.yaml", 1080, 128, seed=2).summary
    assert list(summary.estimator) == list(CLASSICS[name])
    for row in summary.itertuples():
        truth, settles, covers = CLASSICS[name][row.estimator]
        assert row.truth == pytest.approx(truth)
        assert row.mean == pytest.approx(settles, abs=4 * row.mean_mcse)
        assert (row.coverage > 0.88) == covers


def test_other_routes(root):
    def found(name):
        return cd.identify(root / "graphs" / f"{name}.yaml")

    for name, instrument in [("instrument", "bid_multiplier"), ("bias_amplification", "ad_price")]:
        assert not found(name).identified
        assert [str(each) for each in found(name).instruments()] == [instrument]
    assert "catalogues_delivered" in str(found("front_door").frontdoor)
    assert found("noisy_proxy").latent_to_measure == ({"demand"},)
    funnel = cd.identify(root / "graphs" / "tv_search_funnel.yaml", "tv, brand_search", each=True)
    assert funnel["tv"].recommended == set()
    assert {"brand_queries"} in list(funnel["brand_search"].minimal_sets())


def test_geo_campaign_needs_donors_scaled_to_size(root):
    data = cd.load_model(root / "simulations" / "geo_campaign.yaml").sample(112, seed=1)
    asked = {"unit": "geo", "outcome": "sales", "treated": "campaign"}
    fit, plain = cd.lift(data, **asked), cd.lift(data, method="did", **asked)
    truth = data.loc[data["campaign"] == 1, "sales"].mean() * 0.05 / 1.05
    assert fit.interval[0] < truth < fit.interval[1] < fit.naive
    assert abs(fit.value - truth) < abs(plain.value - truth)


def test_coupon_pays_only_if_targeted(root):
    model = cd.load_model(root / "simulations" / "coupon_uplift.yaml")
    data = model.sample(8000, seed=1)
    idle = data["months_idle"]
    effects = 0.25 / (1 + np.exp(16 - 2 * idle)) - 0.15 * data["subscriber"] * (idle < 6)
    profits = 12 * effects - 1
    assert profits.mean() < 0 and (profits > 0).mean() == pytest.approx(1 / 3, abs=0.05)
    result = cd.uplift(model, data, method="t_learner", cost=1, margin=12)
    assert result.interval[0] < effects.mean() < result.interval[1]
    assert (profits * result.scores["target"]).mean() > 0.75 * profits.clip(lower=0).mean()


@pytest.mark.parametrize(
    ("name", "rows", "options", "truth", "naive"),
    [
        ("loyalty", 8000, {"outcome": "spend_q1"}, 40, 80),
        ("contextual_targeting", 20_000, {}, 0.075, 0.21),
    ],
)
def test_audience_examples_have_the_figures_in_their_lessons(name, rows, options, truth, naive, root):
    model = cd.load_model(root / "simulations" / f"{name}.yaml")
    fit = cd.estimate(model, model.sample(rows, seed=1), **options)
    assert (fit.value, fit.naive) == pytest.approx((truth, naive), rel=0.2)


def test_ad_log_adds_a_fraction_of_the_plain_gap(root):
    model = cd.load_model(root / "simulations" / "ad_log.yaml")
    rates = model.sample(200_000, seed=1).groupby("exposed")["conversion"].mean()
    assert model.true_effect() == pytest.approx(0.003, abs=0.001) and rates[1] - rates[0] > 0.01


def test_lists_every_lesson(run):
    listed = {each["name"]: each for each in run("examples", "--json").json["examples"]}
    assert listed.keys() >= {*LESSONS, "paid_search"}
    assert all(listed[name]["lesson"].endswith(".") and listed[name]["model"] for name in LESSONS)


def test_copies_work_and_never_replace_a_changed_file(run, tmp_path):
    assert run("examples", tmp_path).status == 0
    assert cd.load_model(tmp_path / "simulations" / "collider.yaml").graph.treatment == "radio"
    changed = tmp_path / "graphs" / "collider.yaml"
    changed.write_text("edges: [a -> b]")
    (tmp_path / "graphs" / "mediator.yaml").unlink()
    again = cd.examples(tmp_path)
    assert (again.copied, again.kept) == (("graphs/mediator.yaml",), ("graphs/collider.yaml",))
    assert changed.read_text() == "edges: [a -> b]"
    assert run("examples", changed).status == 2


@pytest.mark.parametrize("name", LESSONS)
def test_every_study_runs(name, root):
    summary = cd.run_study(root / "simulations" / f"{name}.yaml", sizes=[156], replications=20).summary
    assert set(summary["estimator"]) == LESSONS[name][1].keys()
    assert not summary["failures"].any()
