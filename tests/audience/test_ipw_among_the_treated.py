import pytest

import causal_dag as cd


def test_the_error_is_not_understated_where_the_effect_varies_with_a_confounder():
    equations = {
        "z": "bernoulli(0.5)",
        "x": "bernoulli(logistic(-1 - 2 * z))",
        "y": "-x - 1.5 * z + 1.5 * x * z + normal(0, 0.5)",
    }
    default = {"method": "ipw", "estimand": "att"}
    estimators = {"default": default, "known": default | {"errors": "hc1"}}
    model = cd.Model(equations, treatment="x", outcome="y")
    study = cd.run_study(model, 1000, 1000, estimators=estimators, seed=1, workers=1)
    summary = study.summary.set_index("estimator")
    assert summary.model_se["default"] == pytest.approx(summary.sd["default"], rel=0.06)
    assert summary.model_se["known"] < 0.85 * summary.sd["known"]
