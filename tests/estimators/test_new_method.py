"""A method needs its own module and an entry in the table of methods, and nothing else."""

import json
import shutil
import subprocess
import sys

import pytest

MODULE = """
from causal_dag.estimators.design import Design
from causal_dag.estimators.regression.linear_fit import linear_estimates, design_errors
from causal_dag.numerics.least_squares import least_squares


def fit(plan, dataset, explain):
    design = Design(plan, dataset)
    matrix = design.matrix(dataset)
    fitted = least_squares(matrix, design.contrasts(explain)[1])
    errors, kind = design_errors(design, fitted.influence)
    return linear_estimates(design, dataset, matrix, fitted, errors.widened(2), explain, kind=kind)
"""
ENTRY = """
    "cautious": Method(
        module="cautious",
        summary="least squares, with doubled errors",
        assumption=Assumption("Doubling is enough.", "It covers what is missed of {outcome}."),
    ),"""
SCRIPT = """
import json, sys
import causal_dag as cd
from causal_dag.cli.main import main

model = cd.load_model(sys.argv[1])
data = model.sample(200, seed=1)
fit = cd.estimate(model, data, method="cautious")
fit.save_report("page.html")
study = cd.study(model, estimators={"new": "cautious"}, sizes=[100], replications=50, seed=1)
found = {
    "fit": fit.to_dict(),
    "plain": cd.estimate(model, data, method="regression").to_dict(),
    "study": study.summary.iloc[0][["estimator", "coverage"]].tolist(),
    "docstring": cd.estimate.__doc__,
}
with open("found.json", "w") as file:
    json.dump(found, file)
main(["estimate", "--help"])
"""


def test_two_files_make_a_method(root, tmp_path):
    estimators = shutil.copytree(root / "causal_dag", tmp_path / "causal_dag") / "estimators"
    (estimators / "cautious.py").write_text(MODULE)
    table = estimators / "methods.py"
    opening = "METHODS: dict[str, Method] = {"
    table.write_text(table.read_text().replace(opening, opening + ENTRY))

    # With -c, the working directory comes first on the path.
    command = [sys.executable, "-c", SCRIPT, root / "simulations/paid_search.yaml"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr

    found = json.loads((tmp_path / "found.json").read_text())
    assert found["fit"]["value"] == pytest.approx(found["plain"]["value"])
    assert found["fit"]["std_error"] == pytest.approx(2 * found["plain"]["std_error"])
    assert found["fit"]["model"] == "least squares, with doubled errors"
    assert found["study"] == ["new", 1]
    assert "'cautious'" in found["docstring"]
    assert "least squares, with doubled errors" in done.stdout
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "Doubling is enough." in page and "missed of sales" in page
