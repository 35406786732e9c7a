"""The evidence that comes with every comparison of two groups."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import ks_2samp

import causal_dag as cd
from causal_dag.learning.balance import Covariate, effective_size, measure_balance

GRAPH = cd.Graph(["age, region -> ad, sales", "ad -> sales"], treatment="ad", outcome="sales")


def audience(rows=400, pull=0.8):
    rng = np.random.default_rng(1)
    age, region = rng.normal(size=rows), rng.choice(["east", "north", "$a$ <b>"], rows)
    ad = (rng.random(rows) < expit(pull * age + 0.5 * (region == "east") - 0.7)).astype(int)
    sales = age + ad + rng.normal(size=rows)
    return pd.DataFrame({"age": 40 + 10 * age, "region": region, "ad": ad, "sales": sales})


@pytest.mark.parametrize("among_treated", [True, False])
@pytest.mark.parametrize("blur", [0, 0.1, 5])
def test_whole_weights_balance_like_repeated_rows(among_treated, blur):
    rng = np.random.default_rng(0)
    treated, weights = rng.random(300) < 0.4, rng.integers(0, 4, 300)
    values = 1e6 + rng.poisson(4 + 2 * treated) + blur * rng.normal(size=300)
    found = measure_balance([Covariate("x", values)], treated, weights * 1.0, among_treated=among_treated)
    before = [values[rows] for rows in (treated, ~treated)]
    after = [np.repeat(values[rows], weights[rows]) for rows in (treated, ~treated)]
    variances = [each.var(ddof=1) for each in before]
    scale = np.sqrt(variances[0] if among_treated else np.mean(variances))
    for when, (first, second) in enumerate((before, after)):
        assert found.differences[when, 0] == pytest.approx((first.mean() - second.mean()) / scale)
        assert found.ks[when, 0] == pytest.approx(ks_2samp(first, second, method="asymp").statistic)
    weighted = [np.cov(values[rows], aweights=weights[rows]) for rows in (treated, ~treated)]
    assert found.variance_ratios[:, 0] == pytest.approx([np.divide(*variances), np.divide(*weighted)])


def test_columns_that_do_not_vary_in_a_group_have_finite_differences():
    treated = np.arange(8) < 4
    columns = {"flat": np.full(8, 0.1), "absent": np.arange(8) > 5, "apart": 3.3 + treated}
    covariates = [Covariate(name, values * 1.0) for name, values in columns.items()]
    found = measure_balance(covariates, treated, np.ones(8), among_treated=True)
    assert found.differences[0] == pytest.approx([0, -0.5 / np.sqrt(0.25 / 2), 2])


def test_a_vast_category_keeps_its_worst_labels():
    rng = np.random.default_rng(0)
    treated, codes = rng.random(20_000) < 0.5, rng.integers(0, 500, 20_000) * 1.0
    codes[np.flatnonzero(treated)[:500]] = 321
    covariate = Covariate("site", codes, [str(label) for label in range(500)])
    found = measure_balance([covariate], treated, np.ones(20_000), among_treated=False)
    assert len(found.names) <= 20
    assert [found.names[i] for i in found.uneven_means()] == ["site[321]"]


def test_a_short_list_has_the_worst_of_before_and_of_after():
    treated, weights = np.arange(6) < 3, np.array([1.0, 1, 1, 1, 0, 0])
    columns = {"even": [1, 2, 3, 2, 1, 3], "spoilt": [1, 2, 3, 0, 3, 3], "mended": [1, 2, 3, 2, 9, 9]}
    covariates = [Covariate(name, np.array(values, float)) for name, values in columns.items()]
    assert measure_balance(covariates, treated, weights, among_treated=True).least_alike(2) == [2, 1]


def test_effective_size():
    assert effective_size(np.array([2.0, 2, 2, 0])) == pytest.approx(3)
    assert effective_size(np.array([3.0, 1])) == pytest.approx(1.6)


@pytest.mark.reference
def test_lalonde_agrees_with_matchit(shared):
    reference = json.loads((shared / "audiences/reference.json").read_text())["lalonde"]
    graph = cd.Graph(["age, educ, race, married, nodegree, re74, re75 -> treat, re78", "treat -> re78"])
    fit = cd.estimate(
        graph, shared / "audiences/lalonde.csv", "treat", "re78", method="propensity_matching", estimand="att"
    )
    balance = fit.balance.rename(index={"race[black]": "black", "race[hispan]": "hispan"})
    assert "race[white]" in balance.index
    balance = balance.drop("race[white]")
    assert dict(balance.smd_before) == pytest.approx(reference["propensity"]["smd_before"], rel=1e-6)
    assert dict(balance.smd_after) == pytest.approx(reference["psm_replace"]["smd_after"], rel=1e-6)
    assert fit.naive == pytest.approx(reference["propensity"]["naive_difference"])


@pytest.mark.parametrize("estimand", ["att", "ate"])
def test_exports_join_to_the_table_and_give_the_estimate(estimand):
    data = audience().assign(user=[f"u{i % 97}" for i in range(400)])
    data.loc[5, "age"] = np.nan
    options = {"method": "mahalanobis_matching", "matches": 2, "bias_correction": False}
    fit = cd.estimate(GRAPH, data, estimand=estimand, unit="user", missing="drop", **options)
    weights, pairs = fit.weights, fit.pairs
    rows = data.iloc[weights.row].reset_index()
    assert 5 not in set(weights.row)
    assert list(rows.user) == list(weights.unit)
    assert list(data.user[pairs.match]) == list(pairs.match_unit)
    means = [np.average(rows.sales, weights=weights.weight * (weights.treated == arm)) for arm in (1, 0)]
    assert means[0] - means[1] == pytest.approx(fit.value)
    gaps = (data.sales.values[pairs.row] - data.sales.values[pairs.match]) * (2 * pairs.treated - 1)
    assert np.average(gaps, weights=pairs.share) == pytest.approx(fit.value)
    assert fit.to_dict()["n_links"] == len(pairs)


def test_units_are_clusters_and_the_naive_row_compares_plain_means():
    once = audience(200).assign(user=[f"u{i}" for i in range(200)])
    single = cd.estimate(GRAPH, once, method="ipw")
    fit = cd.estimate(GRAPH, pd.concat([once] * 4), method="ipw", unit="user")
    assert fit.naive == pytest.approx(once.groupby("ad").sales.mean().diff()[1])
    assert fit.naive_std_error == pytest.approx(single.naive_std_error, rel=0.03)
    assert "Clusters" in repr(fit)
    assert "Unit effects" not in repr(fit)


def test_dropped_rows_are_counted_described_and_in_the_headline():
    data = audience(pull=1.2)
    fit = cd.estimate(GRAPH, data, method="propensity_matching", estimand="att", caliper=0.01)
    lost, fields = fit.weights.query("dropped != ''").row, fit.to_dict()
    assert fields["n_dropped"] == len(lost) == data.ad.sum() - fields["n_treated"] > 0
    assert f"{fields['n_treated']} of {data.ad.sum()} treated rows" in fit.report().headline
    assert any(f"age (mean {data.age[lost].mean():.1f} against" in note for note in fit.notes)
    assert fields["dropped_smd"]["age"] > 0.1


def test_the_headline_warns_only_where_imbalance_remains():
    data, options = audience(8000, pull=1.2), {"method": "propensity_matching", "estimand": "att"}
    poor, good = (cd.estimate(GRAPH, data, replacement=each, **options) for each in (False, True))
    assert "still differ in age" in poor.report().headline
    assert "still differ" not in good.report().headline
    assert [fit.to_dict()["balanced"] for fit in (poor, good)] == [False, True]


def test_the_love_plot_is_sorted_and_names_stay_text(tmp_path):
    fit = cd.estimate(GRAPH, audience(), method="mahalanobis_matching")
    love, overlap = fit.plot(tmp_path / "balance.svg").axes
    expected = fit.balance.smd_before.abs().sort_values(ascending=False)
    assert [label.get_text() for label in love.get_yticklabels()] == list(expected.index)
    assert love.lines[0].get_xdata() == pytest.approx(expected.values)
    assert [patch.get_data().values.sum() for patch in overlap.patches] == pytest.approx([1, 1, -1, -1])
    assert "$a$ &lt;b&gt;" in (tmp_path / "balance.svg").read_text()
    assert fit._repr_html_().count("<img") == 2


def test_evidence_that_a_method_lacks_is_refused():
    with pytest.raises(cd.CausalDagError, match="does not pair"):
        _ = cd.estimate(GRAPH, audience(), method="ipw").pairs
    with pytest.raises(cd.CausalDagError, match="no balance table"):
        _ = cd.estimate(GRAPH, audience(), method="regression").balance
