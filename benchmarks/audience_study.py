"""Every matching and weighting method on the contextual-targeting model, and `auto` with one model wrong."""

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
            "bias_correction": corrected,
        }
        for name in ("propensity", "mahalanobis")
        for corrected in (False, True)
    },
}
SLOW = {
    f"{name}, corrected": {"method": f"{name}_matching", "bias_correction": True}
    for name in ("genetic", "forest")
}


def show(title, **design):
    summary = cd.run_study(MODEL, seed=1, progress=False, **design).summary
    kept = [name for name in ("odd_targeting", "odd_viewing") if name in summary]
    columns = ["estimator", *kept, "n", "truth", "bias", "sd", "coverage", "failures"]
    print(f"\n{title}\n{summary[columns].round(4).to_string(index=False)}", flush=True)


if __name__ == "__main__":
    show("Both models right", sizes=[500, 2000], replications=1000, estimators=QUICK)
    among_treated = {
        name: {**options, "estimand": "att"} for name, options in QUICK.items() if name != "naive"
    }
    show("Among the treated", sizes=[1000], replications=4000, estimators=among_treated)
    show("The slow methods", sizes=[500], replications=200, estimators=SLOW)
    odd = {"odd_targeting": [0, 1.5], "odd_viewing": [0, 4]}
    show("A model wrong", sizes=[4000], replications=1200, estimators=MODELLED, sweep=odd)
