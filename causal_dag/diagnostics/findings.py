"""What one check concludes, and the false alarms that each may spend."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from causal_dag.core.notes import Note
from causal_dag.core.results import presenter
from causal_dag.estimators.details import MISSING_CURVES_RATE

Status = Literal["passed", "failed", "caution", "informative", "not_applicable"]

# A Bonferroni split of the conventional 5%, by a judgement of which tests find most. The shares are fixed, so
# that no verdict depends on which other checks apply. benchmarks/diagnose_error_rates.py checks them.
FALSE_ALARM_RATES = {
    "independencies": 0.023,
    "valid_sets": 0.003,
    "aa_test": 0.002,
    "negative_control": 0.005,
    "future_treatment": 0.005,
    "missing_curves": MISSING_CURVES_RATE,
    "lift_test": 0.01,
}


@dataclass(frozen=True, kw_only=True)
class Finding:
    """What one check concludes. Each check has a subclass, whose fields are its statistics.

    Attributes
    ----------
    name : str
        The check.
    status : {"passed", "failed", "caution", "informative", "not_applicable"}
    passed : bool
        False only for an alarm. `status` tells a test that was passed from one that was never run.
    verdict, caveat, explanation : str
        What was found, what that does not prove, and the two together.
    details : mapping
        The figures, as the JSON has them.

    Examples
    --------
    >>> import causal_dag as cd
    >>> model = cd.load_model("simulations/paid_search.yaml")
    >>> finding = cd.diagnose(model, model.sample(156, seed=1), lift=9, lift_se=0.1, fakes=0)["lift_test"]
    >>> finding.status, finding.details["p_value"] < 0.01
    ('failed', True)
    """

    name: str
    status: Status

    @property
    def passed(self) -> bool:
        return self.status != "failed"

    @property
    def verdict(self) -> str:
        return str(self._described().verdict)

    @property
    def caveat(self) -> str:
        return str(self._described().caveat)

    @property
    def explanation(self) -> str:
        return f"{self.verdict} {self.caveat}".strip()

    @property
    def details(self) -> Mapping[str, Any]:
        return dict(self._described().details)

    def _described(self) -> Any:
        return presenter("diagnostics.result").describe(self)


@dataclass(frozen=True, kw_only=True)
class NotApplicable(Finding):
    status: Status = "not_applicable"
    reason: Note


def status_of(name: str, p_value: float) -> Status:
    return "failed" if p_value < FALSE_ALARM_RATES[name] else "passed"
