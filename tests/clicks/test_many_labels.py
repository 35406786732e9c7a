"""Estimates that adjust for a category with thousands of labels, against a known effect."""

import numpy as np
import pandas as pd
import pytest

import causal_dag as cd
from causal_dag.estimators.audience import wide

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
    assert "too few look-alikes" in " ".join(fit.notes)
    assert left_over(fit) < 0.06


def test_counts_the_rows_that_others_stand_in_for(monkeypatch):
    log, seen, fit = simulate(600, 6000), [], wide.propensity
    monkeypatch.setattr(wide, "propensity", lambda groups: seen.append(groups) or fit(groups))
    cd.estimate(graph("publisher"), log, method="ipw")
    share = (log.groupby("publisher").exposed.transform("nunique") == 1).mean()
    (note,) = wide.notes(seen[0], np.ones((1, len(log)), bool))
    assert note.startswith(f"{share:.0%} of the rows")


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
