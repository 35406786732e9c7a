"""What ``plan`` returns when it is asked for the next test."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from causal_dag.core.results import Plottable
from causal_dag.media.planning.next_test import ProposedTest
from causal_dag.media.result import Fit
from causal_dag.media.rows import Window

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class NextTests(Plottable):
    """The channels, ranked by what an experiment on each would be worth.

    Attributes
    ----------
    tests : tuple of ProposedTest
        One for each channel that today's plan runs, the best first. Each has its ``channel``, its ``worth``
        in money, its ``action``, its ``spend``, its length in ``periods``, and its ``cost``.
    summary : DataFrame
        The same, with a row for each channel.
    """

    presented_by = "media.next_test"

    fit: Fit
    window: Window  # The periods of the plan that a test would improve.
    tests: tuple[ProposedTest, ...]

    @property
    def summary(self) -> "pd.DataFrame":
        """The tests, with a row for each channel."""
        import pandas as pd

        columns = list(ProposedTest.__dataclass_fields__)
        return pd.DataFrame(map(asdict, self.tests), columns=columns).set_index("channel")
