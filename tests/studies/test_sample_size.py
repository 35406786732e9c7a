"""Sample sizes where the intervals do not follow normal theory."""

import pytest

import causal_dag as cd


def test_a_few_unbounded_intervals_do_not_rule_out_every_size():
    equations = {"u": "normal()", "z": "normal()", "x": "0.25 * z + u + normal()", "y": "x + u + normal()"}
    model = cd.Model(equations, latent=["u"], treatment="x", outcome="y")
    study = cd.run_study(model, [150, 400, 1000], 500, seed=1, estimators={"iv": "iv"})
    # The test of no effect is that of y on z, whose slope is 0.25 and whose noise has variance 6.
    assert study.sample_size(power=0.8)[0].n == pytest.approx(6 * (2.8 / 0.25) ** 2, rel=0.15)
    # Wald intervals would need 32 * 3.92**2 rows, and those that allow for a weak instrument are wider.
    assert study.sample_size(width=1)[0].n in range(492, 900)


def test_a_size_reached_by_overconfident_intervals_says_so():
    model = cd.Model({"x": "normal()", "y": "x + normal()"}, treatment="x", outcome="y")

    def bold(data):
        return data.x.cov(data.y) / data.x.var(), 0.3 / len(data) ** 0.5

    study = cd.run_study(model, [50, 200], 60, seed=1, estimators={"bold": bold})
    assert "too narrow" in study.sample_size(width=0.1)[0].explanation
