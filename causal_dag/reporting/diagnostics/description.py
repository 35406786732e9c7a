"""How a finding reads, and the phrases that several checks share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from causal_dag.reporting.render.report import Table


@dataclass(frozen=True)
class Description:
    verdict: str
    caveat: str = ""  # What the check does not prove.
    details: Mapping[str, Any] = field(default_factory=dict)
    table: Table | None = None


def p_value_text(p_value: float) -> str:
    return "p < 0.0001" if p_value < 1e-4 else f"p = {p_value:.2g}"


def share_text(share: float) -> str:
    return "under 0.1%" if 0 < share < 0.001 else f"{share:.1%}"
