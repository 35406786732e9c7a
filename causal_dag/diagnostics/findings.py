"""What one check concludes, and the false alarms that each may spend."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from causal_dag.reporting.render.report import Table

Status = Literal["passed", "failed", "caution", "informative", "not_applicable"]

# The chance of a false alarm that each test is allowed. They add up to 5%. Shares are fixed, so that no
# verdict depends on which other checks happen to apply.
LEVELS = {
    "independencies": 0.025,
    "valid_sets": 0.003,
    "aa_test": 0.002,
    "negative_control": 0.005,
    "future_treatment": 0.005,
    "lift_test": 0.01,
}


@dataclass(frozen=True)
class Finding:
    name: str
    status: Status
    verdict: str
    caveat: str = ""  # What the check does not prove.
    details: Mapping[str, Any] = field(default_factory=dict)
    table: Table | None = None

    @property
    def passed(self) -> bool:
        """False only for an alarm. `status` tells a test that was passed from one that was never run."""
        return self.status != "failed"

    @property
    def explanation(self) -> str:
        return f"{self.verdict} {self.caveat}".strip()


def not_applicable(name: str, reason: str) -> Finding:
    return Finding(name, "not_applicable", reason)


def judge(name: str, p_value: float) -> Status:
    return "failed" if p_value < LEVELS[name] else "passed"


def chance(p_value: float) -> str:
    return "p < 0.0001" if p_value < 1e-4 else f"p = {p_value:.2g}"


def percent(share: float) -> str:
    return f"{share:.1%}" if not 0 < share < 0.001 else "under 0.1%"
