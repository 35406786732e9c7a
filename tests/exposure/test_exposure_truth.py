"""The estimates against a known lift, and the parts against brute force."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.sparse import csr_array
from scipy.special import stdtridf

import causal_dag as cd
from causal_dag.campaigns.exposure.contrasts import Contrast
from causal_dag.campaigns.exposure.ensemble import disagreement, ensemble_shares
from causal_dag.campaigns.exposure.logs import distinct_visits, row_order
from causal_dag.campaigns.exposure.matching import Matcher
from causal_dag.campaigns.exposure.network import covisit_graph, peer_means, spectral_embedding


@pytest.fixture(scope="module")
def big():
    city = cd.city(people=16_000, effect=0.2, seed=1)
    return city, cd.exposure(city.people, city.passes, city.visits, start=city.start, store=city.store)


def covers(estimate, truth):
    return estimate.interval[0] < truth < estimate.interval[1]


def test_the_raw_gap_is_biased_and_the_estimates_are_not(big):
    city, found = big
    assert found.naive > city.true_lift + 0.07
    assert found.std_error < 0.015
    assert all(covers(each, city.true_lift) for each in [found, *found.estimates.values()])
    assert found.value == pytest.approx(sum(each.share * each.value for each in found.estimates.values()))
    assert found.placebo.passed and found.placebo.naive > 0.07
    assert (found.placebo.start, found.placebo.end) == ("2024-01-29", "2024-02-11")
    assert found.balance["before"].abs().mean() > 3 * found.balance["after"].abs().mean()


def test_lift_by_exposures_is_free_of_how_often_people_pass(big):
    city, found = big
    people = found.people.query("compared").rename(index=int)
    for row, count in zip(found.by_exposures[:2], (1, 2), strict=True):
        members = people.index[people["exposures"] == count]
        truth = city.truth["lift"][members].mean()
        assert row.people == len(members) and covers(row, truth) and not covers(row, row.naive)


def test_lift_fades_with_time_as_the_city_made_it(big):
    first, second, third = big[1].by_time_since
    assert covers(first, 0.2 * (1 - np.exp(-1 / 2)))  # Delays are exponential, with a mean of two days.
    assert first.value > second.value > third.value > 0


def test_the_true_lift_is_the_difference_from_the_same_city_with_no_ad(town):
    def visitors(city):
        first = city.passes[city.passes["time"] >= city.start].groupby("person")["time"].min()
        store = city.visits[city.visits["place"] == city.store]
        return set(store["person"][store["time"] >= first.reindex(store["person"]).to_numpy()])

    without = cd.city(people=500, effect=0, seed=town.seed)
    exposed = town.passes.query("viewable == 1 and time >= @town.start")["person"].nunique()
    assert town.true_lift == pytest.approx(len(visitors(town) - visitors(without)) / exposed)
    assert town.true_lift > 0 == without.true_lift


def test_the_four_groups_count_only_visits_after_the_first_pass(town, usual):
    for groups, start, stop in [
        (usual.groups, "2024-02-12", "2024-02-26"),
        (usual.placebo.groups, "2024-01-29", "2024-02-12"),
    ]:
        counts = dict.fromkeys(groups, 0)
        store = town.visits.query("place == 'store' and time < @stop")
        last_visit = store.groupby("person")["time"].max()
        for person, own in town.passes.query("@start <= time < @stop").groupby("person"):
            visited = person in last_visit and last_visit[person] >= own["time"].min()
            counts[f"{'' if own['viewable'].any() else 'un'}exposed_{'' if visited else 'not_'}visited"] += 1
        assert groups == counts and start < stop


def test_an_unrecorded_cause_fails_the_placebo():
    """A third of the people start to face the ad's site, and to shop, just as the placebo window opens."""
    city = cd.city(people=1_000, effect=0, seed=2)
    passes = city.passes.copy()
    changed = (passes["person"] % 3 == 0) & (passes["time"] >= "2024-01-29")
    passes.loc[changed, "viewable"] = 1
    more = passes[changed].assign(place="store", time=passes["time"] + pd.Timedelta(minutes=20))
    found = cd.exposure(city.people, passes, pd.concat([city.visits, more]), start=city.start, store="store")
    assert not found.placebo.passed
    assert "Treat it with care" in found.report().headline


def test_fixed_routes_still_leave_people_to_compare(town, measure):
    found = measure(passes=town.passes.assign(viewable=town.passes["person"] % 2))
    assert found.exposed > 4 * found.left_out
    assert any("not matched on it" in note for note in found.notes)


def test_the_hour_of_a_pass_creates_no_lift():
    """Evening passes mostly face the ad, and often end in the store whether they do or not."""
    city, rng = cd.city(people=3_000, effect=0, confounding=0, seed=4), np.random.default_rng(0)
    is_late = city.passes["time"].dt.hour >= 15
    passes = city.passes.assign(viewable=rng.random(len(is_late)) < np.where(is_late, 0.65, 0.15))
    more = passes[is_late & (rng.random(len(passes)) < 0.5)]
    more = more.assign(place="store", time=more["time"] + pd.Timedelta(minutes=20))
    found = cd.exposure(city.people, passes, pd.concat([city.visits, more]), start=city.start, store="store")
    assert covers(found, 0) and found.naive > 0.2 and found.placebo.passed


def test_an_ad_at_set_hours_still_leaves_people_to_compare(town, measure):
    found = measure(passes=town.passes.assign(viewable=town.passes["time"].dt.hour >= 15))
    assert found.exposed > 90  # Compared on the hour too, under 20 would be left.
    assert any("The time of a pass" in note for note in found.notes)


def test_with_dates_alone_a_visit_on_the_day_of_the_pass_counts(town, measure):
    visits = town.visits.assign(time=town.visits["time"].dt.floor("D"))
    first = town.passes.query("time >= @town.start").groupby("person")["time"].min().dt.floor("D")
    last = visits.query("place == 'store'").groupby("person")["time"].max().reindex(first.index)
    assert (last == first).any()
    assert measure(visits=visits).people["visited"].sum() == (last >= first).sum()


def test_nothing_from_the_campaigns_visits_is_a_feature(town, usual, measure):
    visits = town.visits
    other = measure(visits=visits[(visits["time"] < town.start) | (visits["person"] % 2 == 0)])
    assert np.array_equal(other.campaign.exposure_model.design, usual.campaign.exposure_model.design)
    assert other.matches.equals(usual.matches) and other.placebo == usual.placebo


def test_those_sure_to_be_exposed_are_left_out_by_name(town, measure):
    times = pd.date_range(town.start, periods=30, freq="9h")
    often = pd.DataFrame([(p, t, 1) for p in range(1, 41) for t in times], columns=town.passes.columns)
    found = measure(passes=pd.concat([town.passes, often]))
    assert not found.people["compared"][[str(p) for p in range(1, 41)]].any()
    assert found.estimand == "overlap_att" and "with look-alikes" in found.report().headline


def test_each_fold_draws_another_unexposed_person_who_is_no_neighbour(usual):
    matches, links, people = usual.matches, usual.neighbours, usual.people
    assert (matches.groupby("person")["control"].nunique() == 8).all()
    assert matches["person"].nunique() == usual.exposed
    assert not people["exposures"][matches["control"]].any()
    linked = {frozenset(pair) for pair in zip(links["person"], links["neighbour"], strict=True)}
    assert len(linked) > 2_000
    assert linked.isdisjoint(map(frozenset, zip(matches["person"], matches["control"], strict=True)))


def test_the_weights_give_the_value(usual):
    people = usual.people
    signed = people["weight"] * np.where(people["exposures"] > 0, 1, -1)
    assert signed.sum() == pytest.approx(0, abs=1e-9)
    assert signed @ (people["visited"] - people["predicted"]) == pytest.approx(usual.value)


def test_draws_come_from_the_ten_nearest():
    rng = np.random.default_rng(0)
    numbers, members, score = rng.normal(size=(120, 3)), rng.random((120, 6)) < 0.5, rng.normal(size=120)
    members[:, 0] = True
    group, linked = np.arange(120) < 50, rng.random((120, 120)) < 0.2
    matcher = Matcher(score, group, ~group, rng)
    gaps = numbers[:50, None] - numbers
    jaccard = 1 - (members[:50, None] & members).sum(axis=2) / (members[:50, None] | members).sum(axis=2)
    mixed = np.einsum("abi,ij,abj->ab", gaps, np.linalg.inv(np.cov(numbers.T)), gaps) + 2 * jaccard
    mixed[linked[:50]] = np.inf
    for draws, distances in [
        (matcher.by_distance(numbers, csr_array(members * 1.0), csr_array(linked)), mixed),
        (matcher.by_propensity(), np.abs(score[:50, None] - score)),
    ]:
        tenth = np.sort(distances[:, 50:], axis=1)[:, 9]
        assert (distances[draws.exposed, draws.controls] <= tenth + 0.005).all()


def test_even_weights_corrected_are_regression_imputation():
    rng = np.random.default_rng(1)
    features, group = 1_000 * rng.normal(size=(300, 3)), np.arange(300) < 100
    features[group] += 500
    outcome = features @ [0.001, 0.002, 0] + rng.normal(size=300)
    contrast = Contrast(features, outcome, group, ~group, visit=0)
    found = contrast.estimate(contrast.bias_corrected(np.full(200, 1 / 200)), 0.95)
    design = sm.add_constant(features)
    fit = sm.OLS(outcome[~group], design[~group]).fit(cov_type="HC3")
    gaps, centre = outcome[group] - fit.predict(design[group]), design[group].mean(axis=0)
    assert found.value == pytest.approx(gaps.mean())
    assert found.std_error**2 == pytest.approx(gaps.var(ddof=1) / 100 + centre @ fit.cov_params() @ centre)


def test_a_group_with_no_visitor_is_not_known_exactly():
    group = np.arange(1_050) < 1_000
    outcome = (np.arange(1_050) < 20).astype(float)
    low, high = (
        Contrast(np.zeros((1_050, 1)), outcome, group, ~group).estimate(np.full(50, 1 / 50), 0.95).interval
    )
    assert low < 0 < high  # At the exposed's rate of 2%, 50 people have no visitor one time in three.


def test_the_ensemble_allows_for_covariance_and_disagreement():
    twins_and_another = np.array([[1.0, 0], [1, 0], [0, 1]])
    assert ensemble_shares(twins_and_another, np.ones(2))[2] == pytest.approx((1 / 2 + 1 / 3) / 2)
    apart = disagreement(np.array([-3.0, 0, 3]), np.eye(3) + 5)  # Shared error sets none of them apart.
    assert (apart.spread, apart.p_value, apart.added_std_error**2) == pytest.approx((6, np.exp(-9), 8))
    assert disagreement(np.array([0, 0.1, 0]), np.eye(3)).added_std_error == 0


def test_the_graph_links_the_same_place_at_similar_times():
    week, noon = 604_800, 43_200
    rows = [(0, 0, noon), (1, 0, noon + 60), (2, 0, noon + week + 600), (3, 0, noon + 3_600), (4, 1, noon)]
    graph = covisit_graph(distinct_visits(*np.array(rows).T), 5, np.random.default_rng(0)).toarray()
    assert (graph == graph.T).all()
    assert graph[0, 1] > graph[0, 2] == graph[1, 2] > 0
    assert not graph[3:].any()


def test_a_crowd_stays_sparse_and_districts_are_told_apart():
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(600), 30)
    visits = distinct_visits(
        person, person % 2 * 5 + rng.integers(0, 5, 18_000), rng.integers(0, 9_000, 18_000)
    )
    graph, district = covisit_graph(visits, 601, rng), np.arange(601) % 2
    assert graph.nnz < 40 * 600
    embedding = spectral_embedding(graph, 0)
    assert not embedding[600].any()
    assert sm.OLS(district[:600], sm.add_constant(embedding[:600])).fit().rsquared > 0.9
    noisy_habit = district + rng.normal(size=601)
    assert np.corrcoef(peer_means(visits, noisy_habit[:, None])[:600, 0], district[:600])[0, 1] > 0.99


@pytest.mark.parametrize("largest", [5, 2**40])
def test_rows_sort_as_tuples_do(largest):
    keys = np.random.default_rng(0).integers(-2, 3, (3, 200)) * largest
    assert keys.T[row_order(*keys)].tolist() == sorted(keys.T.tolist())


def test_the_estimator_knows_nothing_of_the_city(root):
    for path in (root / "causal_dag/campaigns/exposure").glob("*.py"):
        assert "causal_dag.simulation" not in path.read_text()


def test_the_level_sets_every_interval_and_no_estimate(measure, usual):
    narrow = measure(level=0.8)

    def figures(result):
        parts = [*result.estimates.values(), *result.by_exposures, *result.by_time_since]
        return [result, result.placebo, *parts]

    for wide, thin in zip(figures(usual), figures(narrow), strict=True):
        assert (thin.value, thin.std_error) == (wide.value, wide.std_error)
        df = stdtridf(0.975, (wide.interval[1] - wide.value) / wide.std_error)
        assert thin.interval == pytest.approx(stats.t.interval(0.8, df, thin.value, thin.std_error))
    people = narrow.people
    exposed, unexposed = (
        people["visited"][side] for side in (people["exposures"] > 0, people["exposures"] == 0)
    )
    std_error = np.hypot(exposed.sem(), unexposed.sem())
    raw = stats.t.interval(0.8, min(len(exposed), len(unexposed)) - 1, narrow.naive, std_error)
    assert narrow.to_dict()["naive_interval"] == pytest.approx(raw) and narrow.to_dict()["level"] == 0.8
    assert "80% low" in str(narrow) and "95% " not in str(narrow)
    assert "80% interval" in narrow.plot().legends[0].get_texts()[0].get_text()


def test_the_logistic_learner_is_the_default(measure, usual):
    assert measure(learner="logistic").value == usual.value
