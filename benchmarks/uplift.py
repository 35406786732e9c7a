"""Uplift scoring and curves against causalml, with the same learner on each side.

Each side goes from a frame to scores, both curves and both areas. Ours also checks the table, and its curves
have bands. Where both sides fit the same scikit-learn object, that fit is most of the time, and all that we
can gain is the other cores.
"""

import warnings

import numpy as np
import pandas as pd
from causalml.inference.meta import BaseTClassifier, BaseTRegressor, BaseXRegressor
from causalml.metrics import auuc_score, get_cumgain, get_qini, qini_score
from harness import ROOT, compare, note, seconds
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import KFold

import causal_dag as cd

MODEL = cd.load_model(ROOT / "simulations" / "coupon_uplift.yaml")
FEATURES = ["months_idle", "subscriber", "past_spend", "region"]
FOREST = RandomForestClassifier(30, min_samples_leaf=100, random_state=0)
LOGISTIC = LogisticRegression(C=np.inf, max_iter=1000)
# Our method and learner, and causalml's.
PAIRS = {
    "T, logistic": ("t_learner", "linear", lambda: BaseTClassifier(LOGISTIC)),
    "T, the same LogisticRegression": ("t_learner", LOGISTIC, lambda: BaseTClassifier(LOGISTIC)),
    "T, least squares": ("t_learner", "least_squares", lambda: BaseTRegressor(LinearRegression())),
    "X, least squares": ("x_learner", "least_squares", lambda: BaseXRegressor(LinearRegression())),
    "T, the same forest": ("t_learner", FOREST, lambda: BaseTClassifier(FOREST)),
}


def columns(frame):
    return pd.get_dummies(frame[FEATURES], drop_first=True).to_numpy(float)


def halves(frame):
    """The known propensity, which spares causalml a slow search for it."""
    return np.full(len(frame), 0.5)


def our_curves(frame, **options):
    """A result works out each part when it is asked for."""
    result = cd.uplift(MODEL, frame, **options)
    return result.curve, result.qini_auc, result.uplift_auc


def their_curves(frame, scores):
    table = pd.DataFrame({"y": frame["purchase"], "w": frame["coupon"], "model": scores})
    return get_qini(table), get_cumgain(table), qini_score(table), auuc_score(table)


def their_fit(make, frame):
    model = make()
    model.fit(columns(frame), frame["coupon"].to_numpy(), frame["purchase"].to_numpy(), p=halves(frame))
    return model


def their_scores(model, frame):
    return model.predict(columns(frame), p=halves(frame)).ravel()


def their_cross_fit(make, frame):
    scores = np.empty(len(frame))
    for train, test in KFold(5, shuffle=True, random_state=0).split(frame):
        scores[test] = their_scores(their_fit(make, frame.iloc[train]), frame.iloc[test])
    return their_curves(frame, scores)


def race(job, ours, theirs):
    compare(job, "causalml", seconds(ours, 0.5), seconds(theirs, 0.5), target=2)


def race_pair(name, train, test):
    method, learner, make = PAIRS[name]
    options = {"method": method, "learner": learner}
    race(
        f"{name}: held out",
        lambda: our_curves(train, evaluate_on=test, **options),
        lambda: their_curves(test, their_scores(their_fit(make, train), test)),
    )
    race(
        f"{name}: cross-fitted",
        lambda: our_curves(train, **options),
        lambda: their_cross_fit(make, train),
    )
    ours = cd.uplift(MODEL, train, evaluate_on=test[:1000], **options)
    theirs = their_fit(make, train)
    race(f"{name}: new customers", lambda: ours.score(test), lambda: their_scores(theirs, test))


def race_curves(rows):
    frame = MODEL.sample(rows, seed=3)
    scores = frame["months_idle"].to_numpy()
    race(
        f"Curves of given scores, {rows:,} rows",
        lambda: our_curves(frame, rank_by=scores),
        lambda: their_curves(frame, scores),
    )
    whole = seconds(lambda: cd.uplift(MODEL, frame, rank_by=scores).to_dict(), 0.5)
    note("  with deciles, verdict, bounds and A/B table", f"{whole * 1e3:.1f} ms")


def main():
    warnings.simplefilter("ignore")
    for rows in (10_000, 100_000, 1_000_000):
        race_curves(rows)
    print("50,000 rows to fit, and 50,000 to score")
    for name in PAIRS:
        race_pair(name, MODEL.sample(50_000, seed=1), MODEL.sample(50_000, seed=2))


if __name__ == "__main__":
    main()
