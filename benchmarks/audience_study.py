"""Every matching and weighting method on contextual targeting; then a wrong model, and dropout."""

from harness import ROOT

import causal_dag as cd

MODEL = cd.load_model(ROOT / "simulations" / "contextual_targeting.yaml")
MODELLED = {name: {"method": name} for name in ("auto", "standardization", "ipw", "aipw")}
QUICK = {
    "naive": {"method": "regression", "adjust": []},
    **MODELLED,
    **{
        f"{name}{', corrected' if corrected else ''}": {
            "method": f"{name}_matching",
            "bias_correction": None if corrected else False,
        }
        for name in ("propensity", "mahalanobis")
        for corrected in (False, True)
    },
}
SLOW = {
    f"{name}, corrected": {
        "method": f"{name}_matching",
    }
    for name in ("genetic", "forest")
}
KANG_SCHAFER = cd.load_model(ROOT / "docs" / "examples" / "kang_schafer.yaml")
CONTROLS = {"right": "z1, z2, z3, z4", "wrong": "x1, x2, x3, x4"}
ONE_WRONG = {
    f"{method}, propensity {first}, outcome {second}": {
        "method": method,
        "propensity_adjust": CONTROLS[first],
        "outcome_adjust": CONTROLS[second],
    }
    for method in ("auto", "aipw")
    for first in CONTROLS
    for second in CONTROLS
}
DROPOUT = cd.load_model(ROOT / "docs" / "examples" / "dropout.yaml")
CENSORED = {
    "complete cases": {"adjust": "z"},
    **{name: {**options, "censoring_weights": True} for name, options in MODELLED.items()},
}


def show(title, model=MODEL, **design):
    summary = cd.run_study(model, seed=1, progress=False, **design).summary
    columns = ["estimator", "n", "truth", "bias", "sd", "coverage", "failures"]
    print(f"\n{title}\n{summary[columns].round(4).to_string(index=False)}", flush=True)


if __name__ == "__main__":
    show("Both models right", sizes=[500, 2000], replications=1000, estimators=QUICK)
    among_treated = {
        name: {**options, "estimand": "att"} for name, options in QUICK.items() if name != "naive"
    }
    show("Among the treated", sizes=[1000], replications=4000, estimators=among_treated)
    show("The slow methods", sizes=[500], replications=200, estimators=SLOW)
    show("A model wrong", KANG_SCHAFER, sizes=[1000], replications=1000, estimators=ONE_WRONG)
    show("Dropout", DROPOUT, sizes=[1000], replications=1000, estimators=CENSORED)
