"""The changes of a scenario, whose amounts may be typed as a budget is: 10,000 or 10k."""

import re
from contextlib import suppress

from causal_dag.errors import OptionError
from causal_dag.scm.interventions import Change
from causal_dag.tables.numbers.typed import multiple_in, typed_number

_AMOUNT = re.compile(r"[-+]?[\d.,_ ]+(?P<word>[A-Za-z]*)")


def with_plain_number(change: Change) -> Change:
    """``tv += 10k`` as ``tv += 10000.0``, which is what the notation of interventions reads."""
    if not isinstance(change, str):
        return change
    target, _, given = change.partition("=")
    given = given.strip()
    with suppress(ValueError):
        float(given)
        return change
    if "=" in given:  # Several changes, or a name that holds the sign.
        return change
    # A factor has no thousands, and a currency would mislead where a channel is counted in impressions.
    written = None if target.endswith("*") else _AMOUNT.fullmatch(given)
    is_amount = written is not None and (not written["word"] or multiple_in(given) > 1)
    typed = typed_number("scenario", given) if is_amount else None
    if typed is None:
        name = target.rstrip("+-* ")
        raise OptionError(
            f"The change '{change}' needs a number, but has '{given}'.",
            f"Write an amount for each row, as in '{name} += 10,000', or a factor, as in '{name} *= 1.1' "
            "for 10% more.",
        )
    return f"{target}= {typed[0]!r}"
