import numpy as np
import pandas as pd
import pytest

import causal_dag as cd

GRAPH = cd.Graph(["age -> ad -> done", "age -> done"], treatment="ad", outcome="done")


def table(users, days, seed=1, pull=0.5):
    rng = np.random.default_rng(seed)
    age = rng.normal(size=len(users))
    ad = rng.binomial(1, 1 / (1 + np.exp(-pull * age)))
    date = pd.Timestamp("2026-03-01") + pd.to_timedelta(days, unit="D")
    done = ad + age + rng.normal(size=len(users))
    return pd.DataFrame({"user": users, "date": date, "age": age, "ad": ad, "done": done})


@pytest.mark.parametrize("method", ["auto", "ipw"])
@pytest.mark.parametrize(("users", "days", "repeats"), [(100, 30, True), (40, 5, True), (200, 30, False)])
def test_the_dates_of_an_impression_log_change_nothing(method, users, days, repeats):
    rng = np.random.default_rng(2)
    log = table(rng.integers(users, size=800), rng.integers(days, size=800))
    log = log if repeats else log.drop_duplicates(["user", "date"])
    dated, plain = (
        cd.estimate(GRAPH, data, unit="user", method=method, estimand="att")
        for data in (log, log.drop(columns="date"))
    )
    assert dated.interval == pytest.approx(plain.interval)


def test_a_panel_is_not_taken_for_a_log():
    panel = table(*np.divmod(np.arange(400), 10))
    assert cd.estimate(GRAPH, panel, unit="user").dataset.period is not None
    for repeated in (panel.head(1), panel):
        with pytest.raises(cd.DataError, match="repeated dates"):
            cd.estimate(GRAPH, pd.concat([panel, repeated]), unit="user")


@pytest.mark.parametrize("rows_a_user", [1, 10])
def test_chance_gaps_seldom_reach_the_headline(rows_a_user):
    names = [f"x{k}" for k in range(6)]
    graph = cd.Graph([f"{', '.join(names)} -> ad, done", "ad -> done"], treatment="ad", outcome="done")
    uneven = warned = 0
    for rng in map(np.random.default_rng, range(20)):
        users = pd.DataFrame(rng.normal(size=(80, 7)), columns=[*names, "done"])
        log = users.assign(ad=rng.integers(2, size=80), user=range(80)).loc[users.index.repeat(rows_a_user)]
        fit = cd.estimate(graph, log, method="propensity_matching", estimand="att", unit="user")
        uneven += not fit.to_dict()["balanced"]
        warned += "still differ" in fit.report().headline
    assert uneven >= 15 and warned <= 2


def test_too_many_tied_pairs_are_counted_and_not_listed():
    data = table(np.arange(3000), 0).assign(age=1)
    fit = cd.estimate(GRAPH, data.drop(columns="date"), method="mahalanobis_matching")
    assert fit.to_dict()["n_links"] == 2 * data.ad.sum() * (1 - data.ad).sum()
    with pytest.raises(cd.OptionError, match="too many pairs"):
        fit.pairs  # noqa: B018


def test_any_matching_takes_a_caliper_on_the_logit():
    data = table(np.arange(300), 0, pull=2).drop(columns="date")
    fit = cd.estimate(
        GRAPH, data, method="mahalanobis_matching", caliper=0.05, scale="logit", errors="robust"
    )
    gaps = np.abs(data.age.to_numpy()[fit.pairs.row] - data.age.to_numpy()[fit.pairs.match])
    assert 0.04 < gaps.max() / data.age.std() <= 0.05  # The logit is a line in the one control.


def test_a_flag_for_another_method_is_named_as_typed(run, root):
    done = run("estimate", root / "graphs" / "loyalty.yaml", "unread.csv", "--no-replacement")
    assert done.status == 2 and "--no-replacement is not for the method 'auto'" in done.err


def test_the_sensitivity_of_a_log_absorbs_no_users():
    users = table(np.arange(200), 0).drop(columns="date")
    log = users.loc[users.index.repeat(4)]
    by_user, by_row = cd.diagnose(GRAPH, users, fakes=0), cd.diagnose(GRAPH, log, unit="user", fakes=0)
    assert by_row.robustness_value == pytest.approx(by_user.robustness_value)
    needed = [found["hidden_confounder"].details["robustness_value_alpha"] for found in (by_row, by_user)]
    assert needed[0] == pytest.approx(needed[1], abs=0.02)


def test_a_study_with_a_learner_is_stored_resumed_and_opened(root, tmp_path):
    from sklearn.linear_model import LogisticRegression

    def study(penalty, workers):
        estimators = {"own": {"method": "ipw", "learner": LogisticRegression(C=penalty, max_iter=500)}}
        return cd.run_study(
            root / "simulations" / "loyalty.yaml",
            sizes=[200],
            replications=3,
            estimators=estimators,
            out=tmp_path / "study",
            workers=workers,
            progress=False,
        )

    first = study(1, 2).summary
    assert first.failures.sum() == 0
    assert first.equals(study(1, 1).summary) and first.equals(cd.load_study(tmp_path / "study").summary)
    with pytest.raises(cd.CausalDagError, match="'own' changed"):
        study(2, 1)
