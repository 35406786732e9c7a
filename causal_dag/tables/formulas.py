"""Keep text such as =1+1 from running in a spreadsheet, in a way that reading undoes."""

import re

_FORMULA = re.compile(r"'*[\s]*[=+\-@]")
_SIGNED_NUMBER = re.compile(r"[+-]\d+\.?\d*")


def guard(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
