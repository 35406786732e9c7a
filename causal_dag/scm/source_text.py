"""An equation's text as a Python syntax tree, with errors that point at the offending token.

Every name is masked by underscores of the same length before Python parses the text. Keywords, accents
and backticked names then need no special cases, and each offset in the tree is an offset in the text.
"""

import ast
import re
import unicodedata
from collections.abc import Container

from causal_dag.core.limits import MAX_DEPTH
from causal_dag.errors import CausalDagError, LimitError, ModelError
from causal_dag.graph.notation import clean_name

_TOKEN = re.compile(
    r"(?P<name>(?:`[^`]*`)+|[^\W\d][\w\u0300-\u1dff]*)|(?P<label>\"[^\"]*\"|'[^']*')"
    r"|(?P<number>(?:[0-9][0-9_]*\.?[0-9_]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|\S"
)
_OPERATOR_WORDS = ("and", "or", "not", "if", "else")
_OPERATOR_WORD = re.compile(rf"(?:{'|'.join(_OPERATOR_WORDS)})\b")
_SYMBOLS = frozenset("+-*/%<>=!&|()[],")
_REPAIRS = {
    "^": "Write a power with **, as in x**2.",
    "#": "YAML keeps a comment that is inside quotes or a block. Put it on a line above the equation.",
    "`": "Put a backtick on each side of the name.",
    ".": "Put `backticks` round a name with a dot. Functions have no prefix: exp(x). For a span of lags, "
    "use adstock(x, decay, max_lag).",
    "~": "Write 'name: normal(0, 1)' for a random node, and 'not' for negation.",
    **dict.fromkeys("×·", "Multiply with *."),
    **dict.fromkeys("−–", "Subtract with the plain hyphen, -."),
}
# Python reads these without complaint, but not as they are meant: normal(1,000) and 10% + x.
_THOUSANDS = re.compile(r"0[0-9]")
_PERCENTAGE = re.compile(r"(?<=[0-9])%(?![\w(])")
NO_SEPARATORS = "Write a number with no thousands separator, and a space after a comma between arguments."
_CONTEXT = 45  # Characters shown on each side of an error.


class SourceText:
    """The equation of ``node``, on one line."""

    def __init__(self, node: str, text: str) -> None:
        self.node = node
        self._written = _TOKEN.sub(_space_after_number, unicodedata.normalize("NFC", text).strip())
        self.text = re.sub(r"\s", " ", self._written)

    def tree(self, names: Container[str]) -> ast.expr:
        try:
            return ast.parse(self._masked(names), mode="eval").body
        except SyntaxError as error:
            start = min((error.offset or len(self.text)) - 1, len(self.text) - 1)
            raise self.error(
                "this cannot be read",
                "Check the brackets, write * between factors, and put `backticks` round a name with spaces.",
                (start, max((error.end_offset or 0) - 1, start + 1)),
            ) from None
        except (RecursionError, MemoryError):
            raise self.too_deep((0, 1)) from None

    def of(self, part: ast.expr) -> str:
        return self.text[part.col_offset : part.end_col_offset]

    def is_bracketed(self, part: ast.expr) -> bool:
        before = self.text[: part.col_offset]
        after = self.text[part.end_col_offset :]
        return before.rstrip().endswith("(") and after.lstrip().startswith(")")

    def name(self, start: int, length: int, *known: Container[str]) -> str:
        """A line break or a tab is a space, unless one of the ``known`` names holds it."""
        exact = _unquoted(self._written[start : start + length])
        if any(exact in names for names in known):
            return exact
        return _unquoted(self.text[start : start + length])

    def error(
        self,
        cause: str,
        repair: str,
        place: ast.expr | tuple[int, int],
        kind: type[CausalDagError] = ModelError,
    ) -> CausalDagError:
        if isinstance(place, ast.expr):
            place = (place.col_offset, place.end_col_offset or 0)
        start = place[0]
        end = min(place[1], start + _CONTEXT)
        before = self.text[:start]
        if start > _CONTEXT:
            before = f"...{before[-_CONTEXT:]}"
        rest = self.text[start : end + _CONTEXT]
        if len(self.text) > end + _CONTEXT:
            rest += "..."
        marked = f"\n    {before}{rest}\n    {' ' * len(before)}{'^' * (end - start)}"
        return kind(f"In the equation of '{self.node}', {cause}.", repair + marked)

    def too_deep(self, place: ast.expr | tuple[int, int]) -> CausalDagError:
        cause = f"the nesting is past the limit of {MAX_DEPTH} levels"
        return self.error(cause, "Split it into several nodes.", place, LimitError)

    def _masked(self, names: Container[str]) -> str:
        depth = 0

        def mask(token: re.Match[str]) -> str:
            nonlocal depth
            word = token[0]
            if token["name"]:
                return word if word in _OPERATOR_WORDS and word not in names else "_" * len(word)
            if token["label"]:
                return f"'{'_' * (len(word) - 2)}'"
            if _THOUSANDS.match(word):
                raise self.error("a number starts with 0", NO_SEPARATORS, token.span())
            if _PERCENTAGE.match(self.text, token.start()):
                raise self.error("'%' gives a remainder", "Write 10% as 0.1.", token.span())
            if not token["number"] and word not in _SYMBOLS:
                repair = _REPAIRS.get(word, "If it is part of a name, put `backticks` round the name.")
                raise self.error(f"'{word}' is not allowed", repair, token.span())
            if word in ("(", "["):
                depth += 1
            elif word in (")", "]"):
                depth -= 1
            if depth > MAX_DEPTH:
                raise self.too_deep(token.span())
            return word

        return _TOKEN.sub(mask, self.text)


def _unquoted(name: str) -> str:
    return clean_name(name[1:-1].replace("``", "`") if name[0] == "`" else name)


def _space_after_number(token: re.Match[str]) -> str:
    """Python warns of ``1if x else 0``, and silencing it would change the filters of the whole process."""
    needs_space = token["number"] and _OPERATOR_WORD.match(token.string, token.end())
    return f"{token[0]} " if needs_space else token[0]
