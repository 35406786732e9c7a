"""Any value of a result as the plain types that strict JSON allows."""

import math
from collections.abc import Mapping, Set
from typing import Any

# How the JSON of an estimated effect begins, whatever the design.
ESTIMATE_KEYS = ("value", "std_error", "interval", "level", "method", "estimand", "adjustment", "naive", "n")


def attributes(source: object, *names: str) -> dict[str, Any]:
    """The JSON fields that have the names of the attributes that hold them."""
    return {name: getattr(source, name) for name in names}


def to_plain(value: Any) -> Any:
    """Sets become sorted lists, and numbers that are not finite become ``None``."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(key): to_plain(item) for key, item in value.items()}
    if isinstance(value, Set):
        return sorted(map(to_plain, value))
    if isinstance(value, list | tuple):
        return [to_plain(item) for item in value]
    return value
