"""What a reader should know about a pass over a log."""

from collections.abc import Iterator

from causal_dag.campaigns.clicks.metrics import PairedScores
from causal_dag.campaigns.clicks.result import Clicks
from causal_dag.campaigns.clicks.tallies import MOST_SEGMENTS
from causal_dag.core.notes import Note

_CROWDED = 0.2  # A judgement: in a fuller table, over a fifth of the labels share a weight.
_SLACK_IN_RUNS = 10  # A judgement, which keeps a short log from being called sorted by chance.


def comes_in_runs(label_changes: int, total: PairedScores) -> bool:
    """A coarse runs test: whether the label changes under half as often as it would in a random order."""
    expected = 2 * total.positives * (1 - total.positives / total.n)
    return label_changes < expected / 2 - _SLACK_IN_RUNS


def cautions(result: Clicks) -> Iterator[Note]:
    settings = result.model.settings
    if result.total.positives in (0, result.n):
        yield Note("clicks.constant_label", label=settings.label)
    elif result.relative_change > 0 and result.baseline is None:
        yield Note("clicks.worse_than_constant", alpha=settings.alpha)
    if result.against_total:
        yield Note("clicks.against_total", segments=result.against_total)
    for column, segments in result.segments.items():
        if len(segments) > MOST_SEGMENTS:
            yield Note("clicks.pooled_segments", column=column)
    share_used = result.n_weights / len(result.model.table)
    if share_used > _CROWDED:
        yield Note("clicks.crowded_table", share_used=share_used, bits=settings.bits)
    if settings.keep_negatives < 1:
        yield Note("clicks.downsampled", share=settings.keep_negatives)
    if settings.time is None:
        yield Note("clicks.order_unchecked")
