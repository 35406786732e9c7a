import json
from pathlib import Path

import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML

import causal_dag as cd

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted(
    p for folder in ("graphs", "simulations", "docs/examples") for p in (ROOT / folder).glob("*.yaml")
)
MODEL = "treatment: x\noutcome: y\nequations: {x: 'normal(0, 1)', y: 'x + normal(0, 1)'}\n"


def is_valid(text):
    as_an_editor_reads = json.loads(json.dumps(YAML(typ="safe").load(text), default=str))  # Dates are text.
    return Draft7Validator(cd.schema()).is_valid(as_an_editor_reads)


def test_the_command_writes_a_valid_schema(run):
    Draft7Validator.check_schema(written := run("schema").json)
    assert written == cd.schema()


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_every_example_conforms(path):
    assert is_valid(path.read_text("utf-8"))


@pytest.mark.parametrize(
    ("extra", "is_right"),
    [
        ("nodes: {x: {label: 2024, cost: 2, type: number}}", True),
        ("nodes: [x, {y: {label: Sales}}]", True),
        ("study: {sizes: [20], estimators: [auto, regression]}", True),
        ("study: {estimators: {mine: {method: regression, adjust: [], errors: hc1}, other: spline}}", True),
        ("latnet: [x]", False),
        ("nodes: {x: {colour: red}}", False),
        ("nodes: {x: {saturation: square}}", False),
        ("nodes: {x: {adstock: {rate: 0.5}}}", False),
        ("parameters: {roas: high}", False),
        ("study: {size: [20]}", False),
        ("study: {estimators: {mine: {method: magic}}}", False),
        ("study: {estimators: {mine: {contols: [x]}}}", False),
    ],
)
def test_schema_and_loader_agree(extra, is_right, write):
    def loads():
        try:
            cd.run_study(write("model.yaml", MODEL + extra), sizes=[40], replications=2, progress=False)
        except cd.CausalDagError:
            return False
        return True

    assert is_valid(MODEL + extra) == loads() == is_right
