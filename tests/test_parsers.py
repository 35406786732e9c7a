"""Damage valid inputs at random. A parser may answer or raise our own error, and may do nothing else."""

import random
import re

import pytest

import causal_dag as cd

ODD = [
    *"()[]{}<>-,;:.'\"`\\#*&!|%@=+/ \n\t\r\0\ufeff\u00a0é→²٣",
    *("->", "<->", "<-", "--", "[t-1]", "[t-3..t]", "t", "..", "**", "//", "/*", "- ", ": ", "&a ", "*a"),
    *("0", "-1", "1e999", "1e-999", "9" * 30, "nan", "inf", "1,000", "0x1f", "2024-02-30", "31/12/9999"),
    *("<script>", "=1+1", "[red]", "$x$", "None", "true", "lambda:", "if", "not", "%ff", "Total", "n/a"),
]
EDGES = "a, b[t-2..t] -> c -> `d, e` <-> f"
EXPRESSION = "2 * hill(adstock(x, 0.5, 3), 1, 2) + where(x[t-1] > 0, ar1(0.5), -x ** 2) + poisson(exp(1))"
MODEL = """treatment: x
outcome: y
time: week
latent: [u]
nodes:
  x: {label: Spend, adstock: {decay: 0.5}, saturation: hill, cost: 2}
parameters: {roas: 2}
equations:
  u: normal(0, 1)
  x: u + gamma(2, 1)
  y: roas * x + normal(0, 1)
study:
  sizes: [20, 40]
  sweep: {roas: [1, 2]}
  estimators: {naive: {method: regression, adjust: []}}
"""
DAGITTY = 'dag { bb="0,0,1,1" x [exposure,pos="1,2"] y [outcome] u [latent]; u -> { x y }; x -> y <-> "z 1" }'
DOT = 'digraph g { node [shape=box]; subgraph s { a; b } -> c [lag="0..2"]; c -> "d e" [dir=both] // why\n}'
TABLE = "week,geo,x,y,z\n" + "".join(
    f'2024-01-{1 + 7 * k:02},{geo},{(k * k + len(geo)) % 7}.5,"1,{k}{len(geo)}0.25",{k % 3}\n'
    for geo in ("east", "north")
    for k in range(5)
)
GRAPH = cd.Graph(["z -> x -> y", "z -> y"], treatment="x", outcome="y", unit="geo")


def damaged(text, rng):
    tokens = re.findall(r"\w+|\W", text)
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(tokens))
        end = start + rng.choice([0, 1, 1, 4])
        tokens[start:end] = rng.choices(rng.choice([ODD, ODD, tokens]), k=rng.choice([0, 1, 1, 2]))
    return "".join(tokens)


PARSERS = {
    "edges": (EDGES, lambda text, _: cd.Graph([text]).to_dict()),
    "expression": (EXPRESSION, lambda text, _: cd.Model({"x": "gamma(2, 1)", "y": text}).sample(5, seed=1)),
    "model": (MODEL, lambda text, write: cd.load_model(write("model.yaml", text)).sample(5, seed=1)),
    "dagitty": (DAGITTY, lambda text, _: cd.convert(cd.parse_graph(text), to="dot")),
    "dot": (DOT, lambda text, _: cd.convert(cd.parse_graph(text), to="dot")),
    "table": (TABLE, lambda text, write: str(cd.estimate(GRAPH, write("t.csv", text), method="regression"))),
}


@pytest.mark.parametrize("name", PARSERS)
@pytest.mark.slow
def test_the_only_failure_is_our_own_error(name, write, seeds=range(300)):
    text, parse = PARSERS[name]
    parse(text, write)
    refused = 0
    for seed in seeds:
        try:
            parse(given := damaged(text, random.Random(seed)), write)
        except cd.CausalDagError as error:
            assert error.cause
            refused += 1
        except Exception as error:
            pytest.fail(f"{error!r} from {given!r}")
    assert 0 < refused < len(seeds)
