"""Bias and coverage of the g-formula, the marginal structural model and the natural effects, in studies.

The sieve's constants and the kinds of error were chosen on the models of `TUNING`, and none on `HELD_OUT`.
"""

from harness import ROOT, note

import causal_dag as cd

SIZES = [1000]
REPLICATIONS = 2000
BOTH = {"g_formula": "g_formula", "msm": "msm"}
G_FORMULA = {"g_formula": "g_formula"}
NATURAL = {name: {"effect": name} for name in ("natural_direct", "natural_indirect")}


def model(latent: str = "", **equations: str) -> cd.Model:
    """The treatments are a, or a0, a1 and so on."""
    treatments = [name for name in equations if name.rstrip("0123456789") == "a"]
    return cd.Model(equations, treatment=treatments, outcome="y", latent=latent.split())


def five_visits() -> cd.Model:
    equations = {"u": "normal()", "l0": "0.5 * u + normal()", "a0": "bernoulli(logistic(0.5 * l0))"}
    for k in range(1, 5):
        equations[f"l{k}"] = f"0.4 * l{k - 1} - 0.5 * a{k - 1} + 0.5 * u + normal()"
        equations[f"a{k}"] = f"bernoulli(logistic(-0.8 + 0.5 * l{k} + 2 * a{k - 1}))"
    doses = " + ".join(f"0.3 * a{k}" for k in range(5))
    return model("u", **equations, y=f"{doses} + 0.5 * a4 * l4 + 0.5 * a3 * a4 + u + normal()")


TUNING = {
    "The gallery's feedback": (cd.load_model(ROOT / "simulations" / "feedback.yaml"), BOTH),
    "Interactions and a square": (
        model(
            "u",
            u="normal()",
            l0="normal()",
            a0="bernoulli(logistic(0.5 * l0))",
            l1="0.5 * l0 - a0 + 0.7 * u + normal()",
            a1="bernoulli(logistic(0.6 * l1 + 0.5 * a0))",
            y="a0 + a1 + a0 * a1 + 0.7 * a1 * l1 + 0.3 * l1**2 + l0 + u + normal()",
        ),
        BOTH,
    ),
    "No effect, and a curved hidden cause": (
        model(
            "u",
            u="normal()",
            a0="bernoulli(0.5)",
            l1="u + 1.0 * a0 + normal(0, 0.7)",
            a1="bernoulli(logistic(0.8 * l1 - 0.5))",
            y="exp(0.6 * u) + 2 * (u > 0.5) + 0 * a0 + 0 * a1 + normal()",
        ),
        BOTH,
    ),
    "A 0/1 outcome and a count": (
        model(
            "u",
            u="normal()",
            w="normal()",
            a0="bernoulli(logistic(0.5 * w))",
            l1="poisson(exp(0.7 - 0.5 * a0 + 0.4 * u))",
            a1="bernoulli(logistic(-1 + 0.4 * l1 + 0.5 * a0))",
            y="bernoulli(logistic(-1.5 + u + 0.5 * w + 0.3 * l1 - 0.5 * a0 - 0.3 * a1 * l1))",
        ),
        BOTH,
    ),
    "Five visits": (five_visits(), BOTH),
    "Amounts": (
        model(
            "u",
            u="normal()",
            a0="normal(1, 1)",
            l1="0.5 * a0 + u + normal()",
            a1="0.5 * l1 + normal(1, 1)",
            y="a0 + a1 + 0.5 * a0 * a1 + 0.5 * l1 + u + normal()",
        ),
        G_FORMULA,
    ),
    "A mediator that interacts": (
        model(
            w="normal()",
            a="bernoulli(logistic(0.5 * w))",
            m="1 + a + 0.5 * w + normal()",
            y="a + 0.5 * m + a * m + w + 0.3 * m * w + normal()",
        ),
        {**NATURAL, "controlled_direct": {"effect": "controlled_direct", "at": {"m": 1}}},
    ),
    "A 0/1 mediator and outcome": (
        model(
            w="normal()",
            a="bernoulli(logistic(0.5 * w))",
            m="bernoulli(logistic(-1 + 1.5 * a + 0.5 * w))",
            y="bernoulli(logistic(-1.5 + 0.5 * a + m + 0.7 * a * m + 0.7 * w))",
        ),
        NATURAL,
    ),
    "A count mediator with a curve": (
        model(
            w="bernoulli(0.4)",
            z="normal()",
            a="bernoulli(0.3 + 0.3 * w)",
            m="poisson(exp(0.5 + 0.4 * a + 0.3 * z))",
            y="2 * sqrt(m) * (1 + a) + a * w + z + normal()",
        ),
        NATURAL,
    ),
}
HELD_OUT = {
    "Three visits, 0/1 confounders": (
        model(
            "u",
            u="normal()",
            l0="bernoulli(logistic(u))",
            a0="bernoulli(0.3 + 0.3 * l0)",
            l1="bernoulli(logistic(u - a0 + l0))",
            a1="bernoulli(0.2 + 0.3 * l1 + 0.3 * a0)",
            l2="bernoulli(logistic(u - a1 + l1))",
            a2="bernoulli(0.2 + 0.3 * l2 + 0.3 * a1)",
            y="a0 + a1 * a2 + 2 * a2 * l2 - a0 * l1 + 2 * u + normal()",
        ),
        BOTH,
    ),
    "A category, and a count outcome": (
        model(
            "u",
            u="normal()",
            a0="bernoulli(0.4)",
            l1="categorical(mild=1 + 2 * a0, fair=1.5, severe=exp(0.7 * u))",
            a1='bernoulli(0.3 + 0.2 * (l1 == "fair") + 0.45 * (l1 == "severe"))',
            y='poisson(exp(1 + 0.4 * u - 0.3 * a0 + (l1 == "severe") * (0.6 - 0.5 * a1)))',
        ),
        BOTH,
    ),
    "A skewed confounder, and saturation": (
        model(
            "u",
            u="normal()",
            w="uniform(-1, 1)",
            a0="bernoulli(0.5 + 0.2 * w)",
            l1="lognormal(0.4 * a0 + 0.4 * u, 0.4)",
            a1="bernoulli(logistic(log(l1) - 0.3 + 0.5 * w))",
            y="3 * hill(l1, 1.5, 2) * (1 + a1) + a0 * w + sin(2 * w) + u + student_t(5)",
        ),
        BOTH,
    ),
    "Six controls, and a rare outcome": (
        model(
            "u",
            u="normal()",
            **{f"w{k}": "normal()" if k < 4 else "bernoulli(0.4)" for k in range(6)},
            a0="bernoulli(logistic(0.4 * (w0 + w1 - w4)))",
            l1="0.5 * w2 - 0.7 * a0 + 0.6 * u + normal()",
            a1="bernoulli(logistic(0.6 * l1 + 0.4 * w3 + 0.8 * a0 - 0.5 * w5))",
            y="bernoulli(logistic(-2.3 + 0.3 * (w0 + w1 + w3 + w4) + 0.6 * u + 0.4 * l1 - 0.6 * a0 * a1))",
        ),
        BOTH,
    ),
    "An overdispersed mediator": (
        model(
            w="normal()",
            a="bernoulli(logistic(0.4 * w))",
            m="negative_binomial(exp(0.6 + 0.5 * a + 0.2 * w), 2)",
            y="a + log(1 + m) * (2 + a) + 0.5 * w**2 + normal()",
        ),
        NATURAL,
    ),
    "Two mediators": (
        model(
            w="normal()",
            a="bernoulli(logistic(0.6 * w))",
            m="0.7 * a + 0.4 * w + normal()",
            k="bernoulli(logistic(-0.5 + 0.6 * a + 0.5 * m))",
            y="a + m * k + 0.5 * a * m + 0.3 * m**2 + w + normal()",
        ),
        NATURAL,
    ),
    "An amount through a mediator": (
        model(
            w="normal()",
            a="normal(2 + 0.5 * w, 1)",
            m="0.6 * a + 0.3 * w + normal()",
            y="0.5 * a + m + 0.4 * a * m + w + normal()",
        ),
        NATURAL,
    ),
}


def report(models: dict, sizes: list[int], replications: int, seed: int) -> None:
    for name, (studied, estimators) in models.items():
        study = cd.run_study(
            studied, sizes, replications, estimators=estimators, seed=seed, workers=1, progress=False
        )
        for row in study.summary.itertuples():
            note(
                f"{name[:28]}, {row.estimator}, {row.n}",
                f"bias {row.bias / row.sd:+.2f} sd, sd {row.sd:.3g}, coverage {row.coverage:.1%}, "
                f"{row.failures} failed",
            )


if __name__ == "__main__":
    report(TUNING | HELD_OUT, SIZES, REPLICATIONS, seed=7)
