"""Text to an expression tree, against an allow-list. Nothing in the text is ever run."""

import ast
import math
import operator
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from causal_dag.core.limits import MAX_DEPTH, MAX_LAG
from causal_dag.errors import CausalDagError, LimitError, suggest
from causal_dag.graph.details import Adstock
from causal_dag.scm.expression import (
    Call,
    CarryOver,
    Cluster,
    Expression,
    Noise,
    Number,
    Period,
    Reference,
    parts,
)
from causal_dag.scm.source_text import NO_SEPARATORS, SourceText
from causal_dag.scm.vocabulary import DISTRIBUTIONS, SIGNATURES, broken_rule

_OPERATORS: dict[type, str] = {
    ast.Mult: "*",
    ast.Div: "/",
    ast.Pow: "**",
    ast.Mod: "%",
    ast.FloorDiv: "//",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.And: "and",
    ast.BitAnd: "and",
    ast.Or: "or",
    ast.BitOr: "or",
    ast.Not: "not",
    ast.USub: "negative",
}
# Worked out while reading, so that a lag or a decay may be a formula of parameters.
_FOLDED: dict[str, Any] = {
    "+": lambda *terms: sum(terms),
    "negative": operator.neg,
    "*": operator.mul,
    "/": operator.truediv,
    "**": math.pow,
    "%": operator.mod,
    "//": operator.floordiv,
    "exp": math.exp,
    "log": math.log,
    "sqrt": math.sqrt,
    "abs": abs,
    "min": min,
    "max": max,
}
_CONSTANTS = {"pi": math.pi, "True": 1.0, "False": 0.0, "true": 1.0, "false": 0.0}
# What other languages call our functions.
_OUR_NAMES = {
    "N": "normal",
    "ln": "log",
    "ifelse": "where",
    "ceiling": "ceil",
    **dict.fromkeys(("sigmoid", "expit", "plogis"), "logistic"),
    **dict.fromkeys(("pnorm", "Phi", "ndtr"), "normal_cdf"),
    **dict.fromkeys(("complete_ra", "block_ra", "cluster_ra", "randomize"), "assign"),
}
_TABLE_FORMS = "Write table(x, [0.1, 0.4]), table(x, z, [[0.1, 0.2], [0.4, 0.8]]) or table(region, a=1, b=2)."
_SPLIT_NUMBER = re.compile(r"(?<![\w.])[1-9][0-9]{0,2},[0-9]{3}(?![0-9])")


@dataclass(frozen=True)
class Namespace:
    """The names that a model's equations may use."""

    nodes: Collection[str]
    parameters: Mapping[str, float]
    # The sorted labels of each node that is a categorical() with named weights.
    labels: Mapping[str, tuple[str, ...]]
    unit: str | None = None
    clusters: Collection[str] = ()  # The levels.


def category_labels(source: SourceText, tree: ast.expr) -> tuple[str, ...]:
    """The labels of ``categorical(north=0.6, south=0.4)``, where that is the whole equation."""
    if isinstance(tree, ast.Call) and source.of(tree.func) in ("per_unit", "per") and tree.args:
        tree = tree.args[-1]
    if isinstance(tree, ast.Call) and source.of(tree.func) == "categorical":
        return tuple(
            sorted(source.name(word.col_offset, len(word.arg)) for word in tree.keywords if word.arg)
        )
    return ()


class Parser:
    """Reads one equation. With ``per_unit``, all its noise is drawn once for each unit."""

    def __init__(self, source: SourceText, namespace: Namespace, per_unit: bool = False) -> None:
        self._source = source
        self._namespace = namespace
        self._depth = 0
        self._sites = 0
        self._per_unit = per_unit
        self._cluster: str | None = None

    def read(self, part: ast.expr) -> Expression:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise self._source.too_deep(part)
        expression = self._read(part)
        self._depth -= 1
        return expression

    def _read(self, part: ast.expr) -> Expression:
        match part:
            case ast.Constant(value=int() | float()):
                return self._finite(float(self._source.of(part)), part)
            case ast.Name() | ast.Subscript():
                named = self._named(part)
                if isinstance(named, Reference) and named.name in self._namespace.labels:
                    example = f'{self._source.of(part)} == "{self._namespace.labels[named.name][0]}"'
                    raise self._error(
                        f"'{named.name}' holds labels, not numbers", f"Write ({example}).", part
                    )
                return named
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                return self._sum(part)
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return self._apply(_OPERATORS[type(op)], [self.read(left), self.read(right)], part)
            case ast.UnaryOp(op, operand):
                inner = self.read(operand)
                return inner if isinstance(op, ast.UAdd) else self._apply(_OPERATORS[type(op)], [inner], part)
            case ast.BoolOp(op, values):
                return Call(_OPERATORS[type(op)], tuple(map(self.read, values)))
            case ast.Compare(ops=ops) if all(type(op) in _OPERATORS for op in ops):
                return self._comparison(part)
            case ast.IfExp(test, body, orelse):
                return Call("where", (self.read(test), self.read(body), self.read(orelse)))
            case ast.Call(func=ast.Name()):
                return self._call(part)
            case ast.Constant(value=str()):
                repair = 'Put `backticks` round a node\'s name. A label goes in a test: region == "north".'
                raise self._error("text is not a number", repair, part)
        raise self._error("this is not allowed", "Use numbers, names, arithmetic and functions.", part)

    def _error(self, cause: str, repair: str, part: ast.expr) -> CausalDagError:
        return self._source.error(cause, repair, part)

    def _finite(self, value: float, part: ast.expr) -> Number:
        if not math.isfinite(value):
            raise self._error("this is not a finite number", "It overflows or is undefined.", part)
        return Number(value)

    def _apply(self, function: str, arguments: list[Expression], part: ast.expr) -> Expression:
        values = [argument.value for argument in arguments if isinstance(argument, Number)]
        if function not in _FOLDED or len(values) < len(arguments):
            return Call(function, tuple(arguments))
        try:
            return self._finite(_FOLDED[function](*values), part)
        except (ArithmeticError, ValueError):
            return self._finite(math.nan, part)

    def _sum(self, whole: ast.expr) -> Expression:
        """A long sum is flat, however deep Python's tree of it is."""
        signed = []
        part = whole
        while isinstance(part, ast.BinOp) and isinstance(part.op, ast.Add | ast.Sub):
            signed.append((isinstance(part.op, ast.Sub), part.right))
            part = part.left
        terms = [
            self._apply("negative", [self.read(term)], term) if negated else self.read(term)
            for negated, term in [(False, part), *reversed(signed)]
        ]
        return self._apply("+", terms, whole)

    def _named(self, part: ast.expr) -> Expression:
        if isinstance(part, ast.Subscript):
            return self._lagged(part)
        if not isinstance(part, ast.Name):
            return self.read(part)
        nodes = self._namespace.nodes
        parameters = self._namespace.parameters
        name = self._source.name(part.col_offset, len(part.id), nodes, parameters)
        if name in nodes:
            return Reference(name)
        if name in parameters:
            return Number(parameters[name])
        if name in _CONSTANTS:
            return Number(_CONSTANTS[name])
        if name == "t":
            return Period()
        if name in SIGNATURES:
            raise self._error(f"'{name}' is a function", f"Call it: {_usage(name)}.", part)
        repair = f"{suggest(name, [*nodes, *parameters])} Or give it an equation or a parameter."
        raise self._error(f"the name '{name}' is unknown", repair, part)

    def _lagged(self, part: ast.Subscript) -> Reference:
        node = self._named(part.value) if isinstance(part.value, ast.Name) else None
        if not isinstance(node, Reference):
            raise self._error("only a node can have a lag", "Write x[t-1].", part)
        match part.slice:
            case ast.Name() if self._source.of(part.slice) == "t":
                return node
            case ast.BinOp(left, ast.Sub(), right) if self._source.of(left) == "t":
                return Reference(node.name, self._periods(self.read(right), right))
        raise self._error("this lag cannot be read", "Count back from t, as in x[t-1].", part.slice)

    def _periods(self, lag: Expression, part: ast.expr) -> int:
        if not isinstance(lag, Number) or lag.value < 0 or lag.value % 1:
            raise self._error("a lag must be a fixed whole number, 0 or more", "", part)
        if lag.value > MAX_LAG:
            cause = f"a lag of {lag.value:g} is past the limit of {MAX_LAG:,}"
            raise self._source.error(cause, "Use coarser periods.", part, LimitError)
        return int(lag.value)

    def _comparison(self, part: ast.Compare) -> Expression:
        symbols = [_OPERATORS[type(op)] for op in part.ops]
        sides = [part.left, *part.comparators]
        for side in sides:
            is_joined = isinstance(side, ast.BinOp) and isinstance(side.op, ast.BitAnd | ast.BitOr)
            if is_joined and not self._source.is_bracketed(side):
                raise self._error("& and | would act before the test", "Join tests with 'and' or 'or'.", side)
        if symbols in (["=="], ["!="]):
            left, right = sides
            test = self._label_test(left, right) or self._label_test(right, left)
            if test is not None:
                return Call(symbols[0], test)
        operands = list(map(self.read, sides))
        # A middle term is used twice, so nesting chains would double the work at each level.
        inner = (each for operand in operands[1:-1] for each in parts(operand))
        if any(isinstance(each, Call) and each.function == "and" for each in inner):
            raise self._error("these comparisons are nested", "Join them with 'and'.", part)
        tests = tuple(Call(symbol, pair) for symbol, pair in zip(symbols, pairwise(operands), strict=True))
        return tests[0] if len(tests) == 1 else Call("and", tests)

    def _label_test(self, text: ast.expr, other: ast.expr) -> tuple[Reference, Number] | None:
        """The node and its label's position, if these are the two sides of a test like region == "north"."""
        if not (isinstance(text, ast.Constant) and isinstance(text.value, str)):
            return None
        node = self._named(other)
        if not isinstance(node, Reference) or node.name not in self._namespace.labels:
            return None
        labels = self._namespace.labels[node.name]
        label = self._source.of(text)[1:-1]
        if label not in labels:
            raise self._error(f"'{node.name}' has no label '{label}'", suggest(label, labels), text)
        return node, Number(labels.index(label))

    def _call(self, part: ast.Call) -> Expression:
        name = self._source.of(part.func)
        if name not in SIGNATURES:
            is_lag = name == "lag" or name in self._namespace.nodes
            repair = "Write a lag as x[t-1]." if is_lag else suggest(_OUR_NAMES.get(name, name), SIGNATURES)
            raise self._error(f"the function '{name}' is unknown", repair, part.func)
        self._refuse_split_numbers(name, part)
        if name in ("min", "max") and len(part.args) > 1 and not part.keywords:
            return self._apply(name, list(map(self.read, part.args)), part)
        special = {
            "table": self._table,
            "per": self._per,
            "cluster_size": self._cluster_size,
            "assign": self._assignment,
        }
        if name in special:
            return special[name](part)
        if name == "per_unit" and self._namespace.clusters:
            raise self._error(
                "per_unit() is for a panel", f"Write per({self._namespace.unit}, ...).", part.func
            )
        outside = self._per_unit
        self._per_unit = self._per_unit or name == "per_unit"
        arguments = self._category_weights(part) if name == "categorical" else self._arguments(name, part)
        self._per_unit = outside
        if name == "adstock":
            return self._carry_over(arguments, part)
        if name == "ar1" and (self._per_unit or not isinstance(arguments[0], Number)):
            raise self._error("ar1() needs a fixed rho, and cannot be inside per_unit()", "", part)
        if name == "ar1" and not isinstance(arguments[2], Number):
            raise self._error("the df of ar1() must be a number or a parameter", "", part)
        self._check_rules(name, arguments, part)
        if name not in DISTRIBUTIONS:
            return self._apply(name, arguments, part)
        return self._noise(name, arguments)

    def _noise(self, distribution: str, arguments: list[Expression]) -> Noise:
        self._sites += 1
        return Noise(distribution, tuple(arguments), self._sites, self._per_unit, self._cluster)

    def _level(self, part: ast.expr) -> str | None:
        """The level of clusters that a part names, if any."""
        name = self._source.name(part.col_offset, len(part.id)) if isinstance(part, ast.Name) else None
        return name if name in self._namespace.clusters else None

    def _required_level(self, part: ast.expr) -> str:
        if level := self._level(part):
            return level
        levels = self._namespace.clusters
        repair = "Declare the levels, as in 'clusters: {school: 20}'. A panel has per_unit()."
        raise self._error(
            "this is no level of clusters", suggest(self._source.of(part), levels) if levels else repair, part
        )

    def _per(self, part: ast.Call) -> Expression:
        written = self._written_arguments("per", part)
        level = self._required_level(written["cluster"])
        outside = self._cluster
        self._cluster = level
        inner = self.read(written["x"])
        self._cluster = outside
        return Call("per", (Cluster(level), inner))

    def _cluster_size(self, part: ast.Call) -> Cluster:
        level = self._required_level(self._written_arguments("cluster_size", part)["cluster"])
        if self._depth > 1:  # As a node, the graph shows what it confounds.
            raise self._error(
                "cluster_size() must be a whole equation", "Make it a node, and use that.", part
            )
        return Cluster(level, is_size=True)

    def _assignment(self, part: ast.Call) -> Expression:
        written = self._written_arguments("assign", part)
        share = self.read(written["share"]) if "share" in written else Number(0.5)
        self._check_rules("assign", [share], part)
        block: Expression = Number(0)
        if "block" in written:
            level = self._level(written["block"])
            block = Cluster(level) if level else self._named(written["block"])
        noise = self._noise("assign", [share, block])
        if "cluster" not in written:
            return noise
        if not self._namespace.clusters and self._source.of(written["cluster"]) == self._namespace.unit:
            return Call("per_unit", (replace(noise, per_unit=True),))
        level = self._required_level(written["cluster"])
        return Call("per", (Cluster(level), replace(noise, cluster=level)))

    def _table(self, part: ast.Call) -> Expression:
        """``table(a, b, [[1, 2], [3, 4]])``, or ``table(region, north=1, south=2)``."""
        if len(part.args) == 1 and part.keywords:
            node = self._named(part.args[0])
            labels = self._namespace.labels.get(node.name, ()) if isinstance(node, Reference) else ()
            named = self._keywords(part)
            if tuple(sorted(named)) != labels:
                repair = f"Give one for each of {', '.join(labels)}." if labels else _TABLE_FORMS
                raise self._error("table() needs a value for each label of its node", repair, part)
            return Call("table", (node, *(self.read(named[label]) for label in labels)))
        if len(part.args) < 2 or part.keywords:
            raise self._error("table() needs nodes, and then their values", _TABLE_FORMS, part)
        return self._entries(list(map(self._index, part.args[:-1])), part.args[-1])

    def _index(self, part: ast.expr) -> Expression:
        node = self._named(part)
        if isinstance(node, Reference) and node.name in self._namespace.labels:
            first = self._namespace.labels[node.name][0]
            raise self._error(
                f"'{node.name}' holds labels", f"Write table({node.name}, {first}=..., ...).", part
            )
        return node

    def _entries(self, indices: list[Expression], part: ast.expr) -> Expression:
        if not indices and not isinstance(part, ast.List):
            return self.read(part)
        if not indices or not isinstance(part, ast.List) or not part.elts:
            raise self._error("table() needs one level of lists for each node", _TABLE_FORMS, part)
        return Call("table", (indices[0], *(self._entries(indices[1:], entry) for entry in part.elts)))

    def _keywords(self, part: ast.Call) -> dict[str, ast.expr]:
        return {
            self._source.name(word.col_offset, len(word.arg)): word.value
            for word in part.keywords
            if word.arg
        }

    def _refuse_split_numbers(self, name: str, part: ast.Call) -> None:
        """min(x, 1,500) would cap x at 1. Other commas' spaces show that this one is inside a number."""
        text = self._source.text
        gaps = [(left.end_col_offset or 0, right.col_offset) for left, right in pairwise(part.args)]
        has_spaces = any(" " in text[end:start] for end, start in gaps)
        if len(gaps) < 2 or not (has_spaces or name in ("min", "max")):
            return
        for end, start in gaps:
            split = _SPLIT_NUMBER.search(text, max(end - 3, 0), start + 4)
            if split and split.start() < end:
                raise self._source.error("this comma splits a number", NO_SEPARATORS, split.span())

    def _written_arguments(self, name: str, part: ast.Call) -> dict[str, ast.expr]:
        """By name, in the order in which they were written."""
        signature = SIGNATURES[name]
        usage = f"Write {_usage(name)}."
        if len(part.args) > len(signature.names):
            raise self._error(f"{name}() has too many arguments", usage, part)
        given = dict(zip(signature.names, part.args, strict=False))
        for word in part.keywords:
            keyword = self._source.name(word.col_offset, len(word.arg or "**"))
            is_rate = (name, keyword) == ("exponential", "rate") and len(part.args + part.keywords) == 1
            if not is_rate and (keyword not in signature.names or keyword in given):
                raise self._error(f"{name}() cannot take '{keyword}' here", usage, part)
            given[keyword] = word.value
        optional = {*signature.defaults, *(["max_lag"] if name == "adstock" else [])}
        if missing := [key for key in signature.names if key not in given and key not in optional]:
            raise self._error(f"{name}() lacks its {missing[0]}", usage, part)
        return given

    def _arguments(self, name: str, part: ast.Call) -> list[Expression]:
        signature = SIGNATURES[name]
        given = {key: self.read(value) for key, value in self._written_arguments(name, part).items()}
        if "rate" in given:
            given["scale"] = self._apply("/", [Number(1.0), given["rate"]], part)
        if name == "adstock":
            decay = given["decay"]
            reach = math.inf
            if isinstance(decay, Number) and 0 <= decay.value < 1:
                reach = Adstock(decay.value).reach
            given.setdefault("max_lag", Number(reach))
        given = {key: Number(value) for key, value in signature.defaults.items()} | given
        return [given[key] for key in signature.names]

    def _category_weights(self, part: ast.Call) -> list[Expression]:
        listed = part.args
        if len(listed) == 1 and isinstance(listed[0], ast.List):
            listed = listed[0].elts
        named = self._keywords(part)
        labels = self._namespace.labels.get(self._source.node, ())
        is_whole_equation = not listed and tuple(sorted(named)) == labels
        if len(listed or named) < 2 or (part.keywords and not is_whole_equation):
            raise self._error(
                "categorical() needs two or more weights",
                "Write categorical(0.7, 0.3) or, as a whole equation, categorical(north=0.7, south=0.3).",
                part,
            )
        weights = list(map(self.read, listed or [named[label] for label in labels]))
        if any(isinstance(weight, Number) and weight.value < 0 for weight in weights):
            raise self._error("a weight of categorical() is negative", "", part)
        return weights

    def _check_rules(self, name: str, arguments: list[Expression], part: ast.Call) -> None:
        values: list[Any] = [
            argument.value if isinstance(argument, Number) else None for argument in arguments
        ]
        for rule in SIGNATURES[name].rules:
            if all(values[position] is not None for position in rule.positions) and not rule.holds(*values):
                cause = broken_rule(name, rule, values[rule.positions[0]])
                raise self._error(cause, f"The form is {_usage(name)}.", part)

    def _carry_over(self, arguments: list[Expression], part: ast.Call) -> CarryOver:
        from causal_dag.scm.curves.adstock import GeometricAdstock  # Most models never need it.

        inner, decay, max_lag = arguments
        if not isinstance(decay, Number):
            raise self._error("the decay of adstock() must be a number or a parameter", "", part)
        if any(isinstance(piece, Noise | CarryOver) for piece in parts(inner)):
            raise self._error("adstock() cannot hold noise or another adstock()", "Make that a node.", part)
        self._check_rules("adstock", arguments, part)
        lags = range(self._periods(max_lag, part) + 1)
        return CarryOver((inner,), tuple(map(GeometricAdstock(decay.value).weight, lags)))


def _usage(name: str) -> str:
    return f"{name}({', '.join(SIGNATURES[name].names) or 'weight, weight, ...'})"
