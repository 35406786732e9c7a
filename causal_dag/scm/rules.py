"""Interventions that depend on other nodes, such as ``a1 = l1``: dynamic treatment regimes."""

import ast
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from causal_dag.errors import ModelError, OptionError, suggest
from causal_dag.scm.expression import Call, Expression, Number, Reference, parts, terms_used
from causal_dag.scm.interventions import RuleIntervention, label_position, split_change
from causal_dag.scm.operations import OPERATIONS, Value
from causal_dag.scm.parsing import Namespace, Parser
from causal_dag.scm.source_text import SourceText
from causal_dag.tables.numbers.spellings import TRUTH_VALUES


@dataclass(frozen=True)
class Rule:
    """What a node is set to, as a formula of the model language with no noise in it."""

    node: str
    formula: str

    @classmethod
    def read(cls, change: str, nodes: Collection[str]) -> "Rule":
        node, sign, formula, periods = split_change(change)
        if node not in nodes:
            raise OptionError(f"Cannot intervene on '{node}', which is no node.", suggest(node, nodes))
        if periods is not None:
            raise OptionError(f"'{change}' names periods, but a rule holds in every row.", "Leave them out.")
        if not formula:
            raise OptionError(f"'{change}' does not say what to set '{node}' to.")
        if formula in nodes and not formula.isidentifier():
            formula = f"`{formula}`"
        return cls(node, f"`{node}` {sign} ({formula})" if sign else formula)

    def names(self, nodes: Collection[str]) -> set[str]:
        """The nodes that it reads. This needs no table, so a label is not yet told from a slip."""
        source = SourceText(self.node, self.formula)
        try:
            words = [part for part in ast.walk(source.tree(nodes)) if isinstance(part, ast.Name)]
        except ModelError:  # It may be a label. If not, `values` says what is wrong.
            return set()
        return {source.name(word.col_offset, len(word.id), nodes) for word in words}.intersection(nodes)

    def values(
        self,
        columns: Mapping[str, Value],
        nodes: Collection[str],
        labels: Mapping[str, tuple[str, ...]],
        is_coded: bool,
    ) -> Value:
        """A number, or one for each row. A label is given as its position.

        ``is_coded``: the node has labels, but their positions may be written in their place.
        """
        if self.node in labels and (not is_coded or self.formula.strip("\"'") in labels[self.node]):
            return float(label_position(self.node, "", self.formula, labels[self.node]))
        values = _evaluate(self._expression(nodes, labels), columns)
        if not np.isfinite(values).all():
            raise OptionError(f"The rule '{self.node} = {self.formula}' is no finite number in some rows.")
        return values

    def as_intervention(
        self, nodes: Collection[str], labels: Mapping[str, tuple[str, ...]]
    ) -> RuleIntervention:
        expression = self._expression(nodes, labels)
        return RuleIntervention(self.node, "=", 0.0, formula=self.formula, expression=expression)

    def _expression(self, nodes: Collection[str], labels: Mapping[str, tuple[str, ...]]) -> Expression:
        # A table's yes and no are read as 1 and 0. One letter is more likely a slip for a node.
        word = self.formula.strip("\"'").casefold()
        if word in TRUTH_VALUES and len(word) > 1 and self.formula not in nodes:
            return Number(TRUTH_VALUES[word])
        source = SourceText(self.node, self.formula)
        try:
            expression = Parser(source, Namespace(nodes, {}, labels)).read(source.tree(nodes))
        except ModelError as error:
            raise OptionError(error.cause, error.repair) from None
        if any(term.lag for term in terms_used(expression)):
            raise OptionError(
                f"The rule for '{self.node}' can only read the same period.",
                "Give the earlier value a node of its own.",
            )
        if not all(map(_is_plain, parts(expression))):
            raise OptionError(
                f"The rule for '{self.node}' can only use numbers, nodes, tests and functions of them.",
                f"To treat a share of the rows at random, write it as in '{self.node} = 0.3'.",
            )
        return expression


def _is_plain(part: Expression) -> bool:
    if isinstance(part, Call):
        return part.function == "+" or part.function in OPERATIONS
    return isinstance(part, Number | Reference)


def _evaluate(expression: Expression, columns: Mapping[str, Value]) -> Value:
    if isinstance(expression, Number):
        return float(expression.value)
    if isinstance(expression, Reference):
        return columns[expression.name]
    assert isinstance(expression, Call)
    values = [_evaluate(argument, columns) for argument in expression.arguments]
    return sum(values) if expression.function == "+" else OPERATIONS[expression.function](*values)
