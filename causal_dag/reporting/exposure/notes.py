"""The wording of the notes on an out-of-home campaign."""

from causal_dag.campaigns.exposure.windows import Window
from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.core.words import counted, listing
from causal_dag.tables.cells import quoted


def of_table(table: str, note: Note) -> str:
    return f"{table.capitalize()}: {note}"


def merged_repeats(table: str, rows: int) -> str:
    return f"Merged {counted(rows, 'row')} of {table} that repeat within 5 minutes."


def assumed_zone(zone: str) -> str:
    return f"Days begin at midnight {zone}; {flag('timezone')} names another zone."


def unknown_people(table: str, ids: tuple[str, ...], total: int) -> str:
    return (
        f"Left out the {table} of {len(ids):,} of {counted(total, 'ID')}, which the people table lacks: "
        f"{listing(map(quoted, ids), most=3)}."
    )


def unused_columns(headers: tuple[str, ...]) -> str:
    return (
        f"Did not use the people's {listing(sorted(map(quoted, headers)), most=5)}. Name the columns that "
        f"were known before the campaign with {flag('adjust')}."
    )


def log_ends_early(table: str, last_day: str) -> str:
    return f"The {table} end on {last_day}, so the campaign is measured up to then."


def left_out(people: int, exposed: int) -> str:
    return (
        f"Left out {people:,} of the {exposed:,} exposed, who were all but sure to see the ad, so that "
        "hardly anyone like them did not. The lift is that of the rest."
    )


def ignored_facing() -> str:
    return (
        "Who could see the ad's site before the campaign all but decides who saw the ad, so people were "
        "not matched on it. The lift holds only if their route has no bearing of its own on visits, "
        "which the placebo tests."
    )


def ignored_timing() -> str:
    return (
        "The time of a pass all but decides who saw the ad, so people were not compared on it. The lift "
        "holds only if passing at those times has no bearing of its own on visits."
    )


def estimates_disagree() -> str:
    return "The three estimates differ by more than chance, and the interval is widened for that."


def few_visitors(visitors: int) -> str:
    return f"One group has {counted(visitors, 'visitor')}, so the interval is rough."


def no_history(share: float) -> str:
    return (
        f"{share:.0%} of those who passed have no visit to any place before the campaign, so little is "
        "known about them to match on."
    )


def no_placebo_window() -> str:
    return "There is no placebo window, which needs two weeks of visits before the start."


def short_placebo() -> str:
    return "The placebo window is shorter than the campaign, so that some history is left before it."


def wound_back_passes(window: Window) -> str:
    return (
        f"The passes do not give both groups from {window}, so the placebo moves the campaign's "
        "own passes back to that time, and compares the visits made then."
    )


def placebo_failed(cause: str) -> str:
    return f"The placebo could not be run. {cause}"
