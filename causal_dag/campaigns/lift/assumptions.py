"""What must hold for a lift to be right. Each is a claim, then what it means."""

from collections.abc import Iterator

from causal_dag.campaigns.lift.cohorts import Run
from causal_dag.campaigns.lift.inference import Verdict


def lift_assumptions(run: Run, verdict: Verdict) -> Iterator[str]:
    outcome = run.panel.outcome
    yield (
        f"The treated units would have kept following the donors. Without the campaign, their {outcome} "
        f"would have matched the prediction: {run.recipe}. A close fit before the start supports this, but "
        "cannot prove it."
    )
    yield (
        "Nothing else began with the campaign. A price change, an opening or a rival's move that touches "
        "only the treated units, or only some donors, is counted as lift."
    )
    yield (
        f"The campaign does not reach the donors. If it also raises their {outcome} the lift is understated, "
        "and if it draws customers away from them, overstated."
    )
    yield (
        f"Nothing moved ahead of the start. If buyers waited for the campaign, or units were picked for a "
        f"dip or a peak in {outcome}, the return to normal is counted as lift."
    )
    if verdict.kind != "none":
        yield (
            "Chance acts as it did elsewhere in the table. The interval comes from how far untreated units "
            "and earlier periods stray from their predictions, and cannot foresee a shock unlike those."
        )
