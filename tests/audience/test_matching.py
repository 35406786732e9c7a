"""Propensity and Mahalanobis matching against brute force, and against simulations with a known effect."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.special import expit
from sklearn.naive_bayes import GaussianNB

import causal_dag as cd
from causal_dag.errors import DataError, OptionError
from causal_dag.estimators.fitting import fit_batch
from causal_dag.tables.dataset import Dataset

GRAPH = cd.Graph(["a, b, region -> t, y", "t -> y", "t -> later"], treatment="t", outcome="y")
PROPENSITY, MAHALANOBIS = {"method": "propensity_matching"}, {"method": "mahalanobis_matching"}
BOTH = [PROPENSITY, MAHALANOBIS]
ATT = {"estimand": "att"}
TEXTBOOK = {"bias_correction": False}


def table(rows=300, seed=0, *, coarse=False, regions=3):
    """The effect is 1."""
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, rows)).round(0 if coarse else 9)
    region = rng.integers(0, regions, rows)
    t = rng.random(rows) < expit(-0.9 + 0.5 * a - 0.4 * b + 0.4 * (region % 2))
    y = t + a - b + region % 2 + rng.normal(size=rows) / 2
    return pd.DataFrame({"a": a, "b": b, "region": [f"r{code}" for code in region], "t": t * 1, "y": y})


def estimate(data, graph=GRAPH, **options):
    return cd.estimate(graph, data, **options)


def nearest_mean(distances, data):
    """The effect among the treated, from a full matrix of distances."""
    t, y = data.t.to_numpy() == 1, data.y.to_numpy()
    near = distances[t][:, ~t]
    chosen = near <= near.min(axis=1, keepdims=True) + 1e-9
    return np.mean(y[t] - chosen @ y[~t] / chosen.sum(axis=1))


def mahalanobis(columns):
    columns = np.asarray(columns, float)
    return cdist(columns, columns, "mahalanobis", VI=np.linalg.pinv(np.cov(columns.T)))


def indicators(data):
    return pd.get_dummies(data[["a", "b", "region"]])


@pytest.mark.parametrize("coarse", [False, True])
def test_mahalanobis_is_brute_force(coarse):
    data = table(coarse=coarse)
    expected = nearest_mean(mahalanobis(indicators(data)), data)
    assert estimate(data, **MAHALANOBIS, **ATT, **TEXTBOOK).value == pytest.approx(expected)


def test_a_controls_unit_changes_no_distance():
    fits = [estimate(table().assign(a=table().a * each), **MAHALANOBIS) for each in (1, 1e-100)]
    assert fits[1].value == pytest.approx(fits[0].value)


def test_a_singular_covariance_changes_nothing():
    data = table()
    graph = cd.Graph(["a, b, region, sum, flat -> t, y", "t -> y"], treatment="t", outcome="y")
    padded = estimate(data.assign(sum=data.a + data.b, flat=0.1), graph, **MAHALANOBIS)
    plain = estimate(data, **MAHALANOBIS)
    assert (padded.value, padded.std_error) == pytest.approx((plain.value, plain.std_error))


def test_a_set_is_matched_by_jaccard(write):
    data, members = table(), np.random.default_rng(1).random((300, 5)) < 0.4
    members[:, 0] |= ~members.any(axis=1)
    data["likes"] = ["|".join(np.array(list("vwxyz"))[row]) for row in members]
    graph = write("g.yaml", "edges: ['a, b, region, likes -> t, y', t -> y]\nnodes: {likes: {type: set}}")
    shares, differ = members.mean(axis=0), data.region.to_numpy()[:, None] != data.region.to_numpy()
    weight = (shares @ (2 - shares)) / (shares @ (1 - shares))
    squares = mahalanobis(data[["a", "b"]]) ** 2 + weight * cdist(members, members, "jaccard")
    fit = estimate(data, graph, treatment="t", outcome="y", **MAHALANOBIS, **ATT, **TEXTBOOK)
    assert fit.value == pytest.approx(nearest_mean(squares + 2 * differ / differ.mean(), data))


def test_a_prognostic_score_learns_from_the_untreated_alone():
    data = table()
    columns = indicators(data).to_numpy(float)
    score = columns @ np.linalg.lstsq(columns[data.t == 0], data.y[data.t == 0])[0]
    expected = nearest_mean(np.abs(score[:, None] - score), data)
    assert estimate(data, **PROPENSITY, **ATT, **TEXTBOOK, fit_to="outcome").value == pytest.approx(expected)


def test_any_classifier_gives_the_score():
    data = table()
    fit = estimate(data, **PROPENSITY, **ATT, **TEXTBOOK, learner=GaussianNB(), trim=0)
    score = fit.weights.propensity.to_numpy()
    assert fit.value == pytest.approx(nearest_mean(np.abs(score[:, None] - score), data))
    assert "GaussianNB" in str(fit.fit_summary.description)


@pytest.mark.parametrize("method", BOTH)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"matches": 3, "bias_correction": True, "caliper": 0.1},
        {"replacement": False, **ATT},
        {"replacement": False, "matches": 2, "exact": ["a", "region"], **ATT},
        {"unit": "user"},
    ],
)
def test_row_order_decides_nothing_and_the_weights_give_the_estimate(method, options):
    data = table(coarse=True).assign(user=[f"u{row // 3}" for row in range(300)])
    options = TEXTBOOK | options
    fit, shuffled = (estimate(d, **method, **options) for d in (data, data.sample(frac=1, random_state=1)))
    assert (shuffled.value, *shuffled.interval) == pytest.approx((fit.value, *fit.interval), rel=1e-9)
    if not options["bias_correction"]:
        weights = fit.weights.weight
        means = (weights * data.y).groupby(data.t).sum() / weights.groupby(data.t).sum()
        assert means[1] - means[0] == pytest.approx(fit.value)


@pytest.mark.parametrize("method", BOTH)
def test_without_replacement_the_errors_are_those_of_pairs(method):
    data = table()
    fit = estimate(data, **method, **ATT, **TEXTBOOK, replacement=False, errors="classical")
    gaps = data.y.to_numpy()[fit.pairs.row] - data.y.to_numpy()[fit.pairs.match]
    assert fit.pairs.match.is_unique
    assert (fit.value, fit.std_error) == pytest.approx((gaps.mean(), gaps.std(ddof=1) / np.sqrt(len(gaps))))


@pytest.mark.parametrize("method", BOTH)
@pytest.mark.parametrize("replacement", [True, False])
def test_the_rules_hold_and_dropped_rows_rename_the_estimand(method, replacement):
    data, options = table(), {**method, **ATT, "replacement": replacement, "exact": "region", "caliper": 0.05}
    barred = list(estimate(data, **options).pairs[["match", "row"]].itertuples(index=False, name=None))
    fit = estimate(data, **options, forbid=barred)
    pairs, score, region = fit.pairs, fit.weights.propensity.to_numpy(), data.region.to_numpy()
    assert not set(barred) & set(zip(pairs.match, pairs.row, strict=True))
    assert (region[pairs.row] == region[pairs.match]).all()
    assert np.abs(score[pairs.row] - score[pairs.match]).max() <= 0.05 * score.std(ddof=1)
    assert fit.estimand == "matched_att"
    assert f"the {pairs.row.nunique()} of {data.t.sum()} treated rows that were matched" in fit.meaning


@pytest.mark.parametrize(
    "options", [MAHALANOBIS, MAHALANOBIS | {"exact": "region"}, PROPENSITY | {"exact": "region"}]
)
def test_matches_agree_on_a_wide_category(options):
    data = table(1500, regions=200)
    level = data.region.str[1:].astype(int) % 7  # It drives both a control and the outcome.
    data = data.assign(a=data.a + level, y=data.y - 3 * level)
    fit, region = estimate(data, **options, **ATT), data.region.to_numpy()
    assert (region[fit.pairs.row] == region[fit.pairs.match]).all()
    assert abs(fit.value - 1) < 3 * fit.std_error < 0.3


@pytest.mark.parametrize("method", BOTH)
def test_heavy_ties_give_the_stratified_difference(method):
    data = table(40_000)
    means = data.groupby(["region", "t"]).y.mean().unstack()
    expected = (means[1] - means[0]) @ data.region.value_counts(normalize=True)
    fit = estimate(data, cd.Graph(["region -> t, y", "t -> y"]), treatment="t", outcome="y", **method)
    assert fit.value == pytest.approx(expected)
    assert fit.to_dict()["n_links"] > 10**8


@pytest.mark.parametrize("method", BOTH)
def test_with_no_controls_it_is_the_difference_of_means(method):
    fit = estimate(table(), cd.Graph(["t -> y"]), treatment="t", outcome="y", **method)
    assert (fit.value, fit.std_error) == pytest.approx((fit.naive, fit.naive_std_error), rel=0.01)


def test_equal_rows_share_too_few_matches():
    data = pd.DataFrame({"region": list("ppppppqqqqqq"), "t": [1, 1, 1, 1, 0, 0, 1, 1, 0, 0, 0, 0]})
    data["y"] = data.t * np.where(data.region == "p", 10.0, 2.0)
    graph = cd.Graph(["region -> t, y", "t -> y"], treatment="t", outcome="y")
    fit = estimate(data, graph, **MAHALANOBIS, **ATT, replacement=False, exact="region")
    assert (fit.value, fit.estimand) == (pytest.approx(6), "matched_att")
    assert "4 of 6 treated rows" in fit.meaning


def test_a_note_gives_the_bias_of_inexact_matches():
    data = table().assign(y=lambda d: d.t + 9 * d.a - 9 * d.b)
    fit = estimate(data, **MAHALANOBIS, **TEXTBOOK)
    assert any(f"by about {fit.value - 1:.2g}" in note for note in fit.notes)


@pytest.mark.parametrize("method", ["propensity", "mahalanobis", "genetic", "forest"])
@pytest.mark.parametrize("replacement", [True, False])
def test_every_matching_removes_that_bias_by_default(method, replacement):
    data = table().assign(y=lambda d: d.t + 9 * d.a - 9 * d.b)
    fit = estimate(data, method=f"{method}_matching", **ATT, replacement=replacement)
    assert fit.value == pytest.approx(1)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"replacement": False}, OptionError, 'estimand="att"'),
        ({"exact": "later"}, OptionError, "include="),
        ({"matches": 1000}, DataError, "more than the"),
        ({"caliper": 1e-9}, DataError, "Widen caliper="),
        ({"outcome_learner": "forest", **TEXTBOOK}, OptionError, "no model to fit"),
        ({"unit": "half"}, DataError, "3 units or more"),
    ],
)
def test_refusals(options, error, words):
    with pytest.raises(error, match=words):
        estimate(table().assign(half=["x", "y"] * 150), **PROPENSITY, **options)


def test_too_few_untreated_rows_for_no_replacement_are_refused():
    with pytest.raises(DataError, match="cannot serve"):
        estimate(table().assign(t=lambda d: 1 - d.t), **PROPENSITY, **ATT, replacement=False)


def test_the_command(run, write):
    graph = write("g.yaml", "treatment: t\noutcome: y\nedges: ['a, b, region -> t, y', t -> y]")
    flags = "--method mahalanobis_matching --matches 2 --no-bias-correction --exact region --json"
    found = run("estimate", graph, write("d.csv", table().to_csv(index=False)), *flags.split()).json
    fit = estimate(table(), **MAHALANOBIS, **TEXTBOOK, matches=2, exact="region")
    assert (found["value"], found["n_links"]) == (pytest.approx(fit.value), 600)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "per_user"),
    [
        (PROPENSITY, 1),
        (PROPENSITY | TEXTBOOK, 1),
        (PROPENSITY | TEXTBOOK | ATT, 1),
        (PROPENSITY | TEXTBOOK | ATT | {"fit_to": "outcome"}, 1),
        (MAHALANOBIS, 1),
        (MAHALANOBIS | ATT | {"unit": "user"}, 4),
    ],
)
def test_the_errors_are_the_spread_of_the_estimates(options, per_user):
    """Treating the score as known, or the rows as independent, would be off by a third or more."""
    rng, shape = np.random.default_rng(3), (250, 480)

    def by_user(draw):
        return np.repeat(draw(size=(250, 480 // per_user)), per_user, axis=1)

    a, b = by_user(rng.normal), rng.normal(size=shape)
    t = (by_user(rng.random) < expit(0.6 * a - 0.5)) * 1.0
    columns = {
        "a": a,
        "b": b,
        "t": t,
        "y": t + a + b + 0.7 * by_user(rng.normal) + 0.2 * rng.normal(size=shape),
    }
    first = pd.DataFrame({name: v[0] for name, v in columns.items()}).assign(user=np.arange(480) // per_user)
    alone = estimate(first, cd.Graph(["a, b -> t, y", "t -> y"]), treatment="t", outcome="y", **options)
    users = {"unit": first.user.to_numpy(), "unit_labels": tuple(map(str, first.user.unique()))}
    fits = fit_batch(alone.plan, Dataset(columns, **users if per_user > 1 else {}))
    assert fits.value[0] == pytest.approx(alone.value)
    assert np.sqrt(np.mean(fits.std_error**2)) == pytest.approx(fits.value.std(), rel=0.15)
    assert 0.91 < np.mean((fits.low < 1) & (fits.high > 1)) < 0.99


@pytest.mark.parametrize(
    "method",
    [
        "mahalanobis_matching",
        pytest.param("propensity_matching", marks=pytest.mark.slow),
    ],
)
def test_the_default_correction_follows_a_curved_outcome(method):
    rng = np.random.default_rng(0)
    a, b, c, noise = rng.normal(size=(4, 60, 600))
    t = 1.0 * (rng.random(a.shape) < expit(0.4 * a**2 + 0.5 * b * c - 1))
    columns = {"a": a, "b": b, "c": c, "t": t, "y": t + 2 * a**2 + 3 * b * c + noise}
    graph = cd.Graph(["a, b, c -> t, y", "t -> y"], treatment="t", outcome="y")
    first = pd.DataFrame({name: values[0] for name, values in columns.items()})
    fit = cd.estimate(graph, first, method=method, estimand="att")
    assert "curves in a and b × c" in " ".join(str(fit).split())
    fits = fit_batch(fit.plan, Dataset(columns))
    assert fits.value[0] == pytest.approx(fit.value)
    assert np.mean((fits.low < 1) & (fits.high > 1)) > 0.88
    assert fits.value.mean() == pytest.approx(1, abs=0.05)
    linear = cd.estimate(graph, first, method=method, estimand="att", bias_correction=True)
    assert linear.interval[0] > 1
