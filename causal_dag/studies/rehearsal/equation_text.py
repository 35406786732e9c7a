"""Names and rounded numbers as they are written in an equation."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from causal_dag.graph.notation import Term

DIGITS = 4
_PLAIN = re.compile(r"(?!(?:and|or|not|if|else)$)[A-Za-z_][A-Za-z0-9_]*")
_NEGLIGIBLE = 1e-7


def spell(name: str, lag: int = 0) -> str:
    text = name if _PLAIN.fullmatch(name) else "`" + name.replace("`", "``") + "`"
    return f"{text}[t-{lag}]" if lag else text


def rounded(value: float, digits: int = DIGITS) -> float:
    return float(f"{value:.{digits}g}") + 0.0


def figure(value: float, digits: int = DIGITS) -> str:
    return f"{rounded(value, digits):.15g}"


def total(parts: Iterable[str]) -> str:
    """A sum, without its zeros."""
    first, *rest = [part for part in parts if part not in ("", "0")] or ["0"]
    return first + "".join(f" - {part[1:]}" if part[0] == "-" else f" + {part}" for part in rest)


def grouped(parts: Iterable[str]) -> str:
    """A sum that can be a factor."""
    kept = [part for part in parts if part not in ("", "0")]
    return f"({total(kept)})" if len(kept) > 1 else total(kept)


def times(factor: str, text: str) -> str:
    return "0" if "0" in (factor, text) else text if factor == "1" else f"{factor} * {text}"


def negated(text: str) -> str:
    return text[1:] if text[0] == "-" else text if text == "0" else f"-{text}"


def less(term: Term, centre: str) -> list[str]:
    return [spell(*term), negated(centre)]


@dataclass(frozen=True)
class StrengthSweep:
    """The strengths of the latent nodes that are tried, and the parameter that holds them."""

    name: str
    values: tuple[float, ...]

    def through(self, numbers: Sequence[float], digits: int = DIGITS) -> str:
        """A number for each strength, joined by straight lines."""
        size = float(np.abs(numbers).max())
        if np.ptp(numbers) <= size * 10.0 ** (1 - digits):
            return figure(float(np.mean(numbers)), digits)
        slopes = np.diff(numbers) / np.diff(self.values)
        parts = [figure(numbers[0], digits)]
        for start, bend in zip(self.values, np.diff(slopes, prepend=0), strict=False):
            if abs(bend) > _NEGLIGIBLE * size:
                parts.append(times(figure(bend, digits), f"max({total([self.name, figure(-start)])}, 0)"))
        return grouped(parts)
