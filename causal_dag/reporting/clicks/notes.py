"""The notes of `clicks`, and the names of its groups of rows."""

from causal_dag.campaigns.clicks.screening import Flaw
from causal_dag.campaigns.clicks.tallies import MOST_SEGMENTS, OTHER_SEGMENTS
from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.core.words import counted, listing

_FLAWS = {
    Flaw.TIME: "a time",
    Flaw.CONTINUOUS: "a continuous number",
    Flaw.ID: "an ID",
    Flaw.LEAK: "it gives the label away",
}


def from_row(row: int) -> str:
    return f"row {row:,}"


def age(start: int, stop: int, unit: str) -> str:
    return f"{start:,} to {counted(stop, unit)}"


def flawed_columns(flaws: tuple[tuple[str, Flaw], ...]) -> str:
    return listing((f"'{column}' ({_FLAWS[flaw]})" for column, flaw in flaws), most=30)


def left_out(columns: Note) -> str:
    return f"Left out {columns}. Choose for yourself with {flag('features')}."


def poor_feature(column: str, flaw: Flaw) -> str:
    return f"'{column}' is {_FLAWS[flaw]}, so few of its labels will come again. Group its values first."


def leak(column: str) -> str:
    return (
        f"'{column}' gives the label away. Unless it is known when the ad is served, the scores are too good."
    )


def positives_in_runs() -> str:
    return (
        "Positive rows come in runs, as if the log were sorted by its label or by user. The model "
        "then sees each answer coming, and the scores are too good. Sort the log by time."
    )


def constant_label(label: str) -> str:
    return f"'{label}' is the same in every row, so only the log loss is defined."


def worse_than_constant(alpha: float) -> str:
    return (
        "The model does worse than a constant rate: the features say little, or the log is too short "
        f"for {flag('alpha', alpha)}."
    )


def against_total(segments: tuple[tuple[str, str], ...]) -> str:
    names = listing(f"{column} = {label}" for column, label in segments)
    return f"Moving against the total, by more than chance: {names}."


def pooled_segments(column: str) -> str:
    return f"'{column}' has over {MOST_SEGMENTS:,} labels. The later ones are pooled as {OTHER_SEGMENTS}."


def crowded_table(share_used: float, bits: int) -> str:
    return (
        f"The table is {share_used:.0%} full, so about that share of labels have to share a weight. "
        f"Raise {flag('bits')} above {bits}."
    )


def downsampled(share: float) -> str:
    return (
        f"Learnt from {100 * share:g}% of the negatives. Predictions are corrected for that, and scored on "
        "all rows."
    )


def order_unchecked() -> str:
    return f"Rows were taken to be in time order. Give {flag('time')} to have that checked."
