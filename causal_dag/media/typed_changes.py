"""The amounts in a scenario's changes, which may be typed as a budget is: 10,000 or 10k."""

import re

from causal_dag.errors import OptionError
from causal_dag.scm.interventions import plain_number
from causal_dag.tables.numbers.typed import multiple_in, typed_number

_AMOUNT = re.compile(r"[-+]?[\d.,_ ]+(?P<word>[A-Za-z]*)")


def typed_amount(node: str, sign: str, given: object) -> float:
    """The number in a change such as ``tv += 10k``, where the ``sign`` is what comes before the ``=``."""
    try:
        return plain_number(node, sign, given)
    except OptionError:
        if not isinstance(given, str) or "=" in given:  # The sign marks several changes in one.
            raise
    # A factor has no thousands, and a currency would mislead where a channel is counted in impressions.
    written = None if sign == "*" else _AMOUNT.fullmatch(given)
    is_amount = written is not None and (not written["word"] or multiple_in(given) > 1)
    typed = typed_number("scenario", given) if is_amount else None
    if typed is None:
        raise OptionError(
            f"The change to '{node}' needs a number, but has '{given}'.",
            f"Write an amount for each row, as in '{node} += 10,000', or a factor, as in '{node} *= 1.1' "
            "for 10% more.",
        )
    return plain_number(node, sign, typed[0])  # It refuses an amount that overflows.
