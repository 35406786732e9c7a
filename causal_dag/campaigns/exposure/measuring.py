"""The campaign's analysis, the placebo's, and what a reader should know about them."""

from causal_dag.campaigns.exposure.analysis import Analysis, analyse
from causal_dag.campaigns.exposure.groups import Nearby, find_nearby
from causal_dag.campaigns.exposure.logs import DAY, Logs, Passes
from causal_dag.campaigns.exposure.result import Exposure, Placebo
from causal_dag.campaigns.exposure.windows import Window, campaign_window, covered, placebo_window
from causal_dag.core.words import counted
from causal_dag.errors import DataError

_FEW_VISITORS = 10
_MANY_UNTRACKED = 0.1


def measure(logs: Logs, start: int, end: int | None, learner: object, seed: int, read: list[str]) -> Exposure:
    """``read`` holds the notes on how the tables were read."""
    notes: list[str] = []
    window = campaign_window(logs, start, end, notes)
    campaign = analyse(logs, find_nearby(logs, logs.passes, window), window, learner, seed)
    notes += _cautions(campaign)
    placebo = _placebo(logs, window, learner, seed, notes)
    return Exposure(campaign, placebo, (*notes, *read), logs.people, seed)


def _placebo(logs: Logs, campaign: Window, learner: object, seed: int, notes: list[str]) -> Placebo | None:
    window = placebo_window(logs, campaign)
    if window is None:
        notes.append("There is no placebo window, which needs two weeks of visits before the start.")
        return None
    if window.stop - window.start < campaign.stop - campaign.start:
        notes.append(
            "The placebo window is shorter than the campaign, so that some history is left before it."
        )
    try:
        nearby = _own_passers(logs, window)
        if wound_back := nearby is None:
            passes = logs.passes
            earlier = Passes(passes.person, passes.time - (campaign.start - window.start), passes.viewable)
            notes.append(
                f"The passes do not give both groups from {window}, so the placebo winds back the campaign's "
                "own passes and sets them against the visits of that time."
            )
        found = analyse(logs, nearby or find_nearby(logs, earlier, window), window, learner, seed)
    except DataError as error:
        notes.append(f"The placebo could not be run. {error.cause}")
        return None
    lift = found.lift
    naive = found.naive
    return Placebo(
        *window.dates,
        lift.value,
        lift.std_error,
        lift.interval,
        naive.value,
        naive.interval,
        found.nearby.four_groups(),
        wound_back,
    )


def _own_passers(logs: Logs, window: Window) -> Nearby | None:
    """None where passes were not logged then, or none counted as viewable with no ad to see."""
    if covered(logs.passes.time).start > window.start + DAY:
        return None
    try:
        return find_nearby(logs, logs.passes, window)
    except DataError:
        return None


def _cautions(campaign: Analysis) -> list[str]:
    nearby = campaign.nearby
    kept = campaign.kept
    notes = []
    if left_out := int((nearby.exposed & ~kept).sum()):
        notes.append(
            f"Left out {left_out:,} of the {int(nearby.exposed.sum()):,} exposed, who were all but sure "
            "to see the ad, so that hardly anyone like them did not. The lift is that of the rest."
        )
    if campaign.ignores_facing:
        notes.append(
            "Who could see the ad's site before the campaign all but decides who saw the ad, so people were "
            "not matched on it. The lift holds only if their route has no bearing of its own on visits, "
            "which the placebo tests."
        )
    if campaign.ignores_timing:
        notes.append(
            "The time of a pass all but decides who saw the ad, so people were not compared on it. The lift "
            "holds only if passing at those times has no bearing of its own on visits."
        )
    if campaign.disagreement.p_value < 0.01:
        notes.append("The three estimates differ by more than chance, and the interval is widened for that.")
    visitors = min(int(nearby.visited[kept & group].sum()) for group in (nearby.exposed, ~nearby.exposed))
    if visitors < _FEW_VISITORS:
        notes.append(f"One group has {counted(visitors, 'visitor')}, so the interval is rough.")
    if (unknown := float((campaign.features["visits"] == 0).mean())) > _MANY_UNTRACKED:
        notes.append(
            f"{unknown:.0%} of those who passed have no visit to any place before the campaign, so little is "
            "known about them to match on."
        )
    return notes
