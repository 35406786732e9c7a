"""An option needs its declaration and the code that reads it, and nothing else."""

import json
import shutil
import subprocess
import sys

DECLARATION = """
    most_reuses: int | None = option(Whole(1), "How often one row may serve as a match.")
"""
SCRIPT = """
import json
import causal_dag as cd
from causal_dag.cli.main import main

model = cd.load_model("model.yaml")
model.sample(200, seed=1).to_csv("rows.csv", index=False)
fit = cd.estimate(model, "rows.csv", method="propensity_matching", most_reuses="3")
takers = [name for name in cd.__all__ if "most_reuses : int" in (getattr(cd, name).__doc__ or "")]
print(json.dumps([fit.plan.options.most_reuses, takers, "most_reuses" in json.dumps(cd.schema())]))
main(["estimate", "--help"])
main(["estimate", "model.yaml", "rows.csv", "--method", "propensity_matching", "--most-reuses", "0"])
main(["estimate", "model.yaml", "rows.csv", "--method", "ipw", "--most-reuses", "2"])
"""
MODEL = """
treatment: x
outcome: y
equations:
  z: normal()
  x: bernoulli(logistic(z))
  y: x + z + normal()
"""


def test_one_declaration_gives_the_keyword_flag_check_help_and_schema(root, tmp_path):
    package = shutil.copytree(root / "causal_dag", tmp_path / "causal_dag")
    options = package / "estimators/matching/options.py"
    heading = '    section = "Matching"\n'
    options.write_text(options.read_text().replace(heading, heading + DECLARATION, 1))
    (tmp_path / "model.yaml").write_text(MODEL)

    # With -c, the working directory comes first on the path.
    command = [sys.executable, "-c", SCRIPT]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr

    found, _, help_text = done.stdout.partition("\n")
    assert json.loads(found) == [3, ["diagnose", "estimate", "rehearse"], True]
    assert "--most-reuses N" in help_text and "How often one row" in help_text
    assert "--most-reuses must be a whole number, 1 or more" in done.stderr
    assert "--most-reuses is not for the method 'ipw'" in done.stderr
