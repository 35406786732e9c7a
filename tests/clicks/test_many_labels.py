"""Estimates that adjust for a category with thousands of labels, against a known effect."""

import numpy as np
import pandas as pd
import pytest

import causal_dag as cd

EFFECT = 0.5


def graph(*categories):
    return cd.Graph(
        [f"{', '.join(categories)}, age -> exposed, sales", "exposed -> sales"],
        nodes={name: {"type": "category"} for name in categories},
        treatment="exposed",
        outcome="sales",
    )


def simulate(labels=3000, rows=36_000, second=0.0):
    rng = np.random.default_rng(1)
    publisher, placement, age = (
        rng.integers(labels, size=rows),
        rng.integers(300, size=rows),
        rng.normal(size=rows),
    )
    quality = rng.normal(size=labels)[publisher] + second * rng.normal(size=300)[placement]
    exposed = 1 * (rng.random(rows) < 1 / (1 + np.exp(0.7 - quality - 0.4 * np.abs(age))))
    sales = quality + np.abs(age) + EFFECT * exposed + rng.normal(0, 0.3, rows)
    columns = {"publisher": publisher, "placement": placement, "age": age, "exposed": exposed, "sales": sales}
    return pd.DataFrame(columns)


def left_over(fit, truth=EFFECT):
    return abs(fit.value - truth) / abs(fit.to_dict()["naive"] - truth)


@pytest.mark.parametrize(
    ("method", "estimand"), [("auto", "ate"), ("aipw", "att"), ("ipw", "ate"), ("propensity_matching", "att")]
)
def test_removes_the_bias_at_twelve_rows_a_label(method, estimand):
    assert left_over(cd.estimate(graph("publisher"), simulate(), method=method, estimand=estimand)) < 0.06


def test_two_wide_categories():
    assert left_over(cd.estimate(graph("publisher", "placement"), simulate(second=0.7))) < 0.06


def test_row_order_changes_nothing():
    log = simulate(300, 4000)
    fits = [cd.estimate(graph("publisher"), each) for each in (log, log.sample(frac=1, random_state=1))]
    assert fits[0].value == pytest.approx(fits[1].value, rel=1e-9)


def test_thin_labels_narrow_the_estimand_and_stay_unbiased():
    fit = cd.estimate(graph("publisher"), simulate(10_000, 30_000))
    assert fit.estimand == "overlap_ate"
    assert "a value of publisher that the other group lacks" in " ".join(fit.notes)
    assert "look like the rest" not in " ".join(fit.notes)
    assert left_over(fit) < 0.06


def test_counts_the_rows_that_others_stand_in_for():
    log = simulate(600, 6000)
    share = (log.groupby("publisher").exposed.transform("nunique") == 1).mean()
    assert f"{share:.0%} of the rows that the effect" in " ".join(cd.estimate(graph("publisher"), log).notes)


def with_unexposed_publisher(rows):
    log = simulate(1500, 18_000)
    return pd.concat([log, log[:rows].assign(publisher=-1, exposed=0, sales=-3.0)])


@pytest.mark.parametrize("method", ["ipw", "propensity_matching"])
def test_small_labels_with_no_stand_in_are_left_out_beside_a_large_one(method):
    log = with_unexposed_publisher(6000)
    fit = cd.estimate(graph("publisher"), log, method=method)
    mixed = log.groupby("publisher").exposed.transform("nunique") == 2
    assert fit.estimand == "overlap_ate"
    assert f"leaves out {1 - mixed.mean():.1%}" in " ".join(fit.notes)
    assert f"mean outcome of {log.sales[~mixed & (log.exposed == 0)].mean():.2f}" in " ".join(fit.notes)
    assert fit.value == pytest.approx(EFFECT, abs=0.04)


@pytest.mark.parametrize(("rows", "estimand"), [(60, "ate"), (600, "overlap_ate")])
def test_a_few_stray_rows_do_not_rename_the_estimand(rows, estimand):
    fit = cd.estimate(graph("publisher"), with_unexposed_publisher(rows), method="ipw")
    assert fit.estimand == estimand
    assert fit.notes[0].startswith("Dropped")


def test_one_row_labels_do_not_all_lean_on_the_same_matches():
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(1, 8001)
    publisher = rng.choice(8000, 80_000, p=shares / shares.sum())
    exposed = 1 * (rng.logistic(size=80_000) < rng.normal(size=8000)[publisher] - 1)
    log = pd.DataFrame(
        {"publisher": publisher, "age": 0, "exposed": exposed, "sales": rng.normal(size=80_000)}
    )
    matched, weighted = (
        cd.estimate(graph("publisher"), log, method=method, estimand="att")
        for method in ("propensity_matching", "ipw")
    )
    assert matched.std_error < 1.3 * weighted.std_error


def zipf_log(seed, labels=8000, rows=80_000):
    """A log, and each row's effect. The level is convex in a label's quality, which one row cannot show."""
    rng = np.random.default_rng(seed)
    shares = 1 / np.arange(1, labels + 1)
    publisher = rng.choice(labels, rows, p=shares / shares.sum())
    quality = rng.normal(size=labels)[publisher]
    exposed = 1 * (rng.logistic(size=rows) < quality - 1)
    effect = EFFECT + 0.05 * quality
    sales = np.exp(0.7 * quality) + effect * exposed + rng.normal(0, 0.3, rows)
    return pd.DataFrame({"publisher": publisher, "age": 0, "exposed": exposed, "sales": sales}), effect


@pytest.mark.parametrize(
    ("method", "estimand"),
    [
        ("auto", "ate"),
        pytest.param("auto", "att", marks=pytest.mark.slow),
        pytest.param("ipw", "ate", marks=pytest.mark.slow),
    ],
)
def test_labels_of_zipf_sizes_leave_no_confounding(method, estimand):
    errors = {"outcomes": [], None: []}
    for seed in range(5):
        log, effect = zipf_log(seed)
        truth = effect[log.exposed == 1].mean() if estimand == "att" else effect.mean()
        for borrow, found in errors.items():
            fit = cd.estimate(graph("publisher"), log, method=method, estimand=estimand, borrow=borrow)
            assert fit.estimand == estimand
            found.append(fit.value - truth)
    assert abs(np.mean(errors[None])) < 0.007 < np.mean(errors["outcomes"])  # Chance gives about 0.002.
    assert "the effect that is found within similar labels" in " ".join(fit.notes)


def test_another_learner_is_refused():
    with pytest.raises(cd.OptionError, match="only the learner 'ftrl'"):
        cd.estimate(graph("publisher"), simulate(300, 4000), method="aipw", learner="forest")


def test_a_regression_names_the_way_that_works():
    log = simulate(10_000, 40_000)
    with pytest.raises(cd.CausalDagError, match='unit="publisher"'):
        cd.estimate(graph("publisher"), log, method="regression")
    log["exposed"] += log.placement / 1000
    with pytest.raises(cd.CausalDagError, match='unit="publisher"'):
        cd.estimate(graph("publisher"), log)
    log["sales"] += EFFECT * log.placement / 1000
    assert cd.estimate(graph("publisher"), log, unit="publisher").value == pytest.approx(EFFECT, abs=0.03)


def test_labels_that_fix_the_treatment_are_refused():
    log = simulate(300, 4000)
    with pytest.raises(cd.DataError, match="No label of 'publisher' has both"):
        cd.estimate(graph("publisher"), log.assign(exposed=log.publisher % 2))


def test_the_learner_can_be_named_where_no_category_is_wide():
    assert (
        left_over(cd.estimate(graph("publisher"), simulate(20, 8000), method="aipw", learner="ftrl")) < 0.06
    )


def test_the_example_model(root):
    model = cd.load_model(root / "simulations/ad_log.yaml").with_parameters(publishers=10_000)
    log, truth = model.sample(200_000, seed=1), model.true_effect()
    fit = cd.estimate(model, log)
    assert fit.interval[0] < truth < fit.interval[1]
    assert left_over(fit, truth) < 0.1


def test_a_trait_belongs_to_its_label_and_is_standard_normal():
    model = cd.Model({"site": "(5000 * uniform()) // 1", "a": "trait(site)", "b": "trait(site, 2)"})
    sites = pd.concat([model.sample(10_000, seed=seed) for seed in (1, 2)]).drop_duplicates()
    assert sites.site.is_unique
    assert np.cov(sites.a, sites.b) == pytest.approx(np.eye(2), abs=0.06)
    assert abs(sites.a.mean()) < 0.05
    assert abs(sites.a.corr(sites.site)) < 0.05
