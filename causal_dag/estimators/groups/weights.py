"""What a method did to make two groups alike, in one replication. Every method reports it in this shape."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from causal_dag.numerics.arrays import Floats, Integers, Mask


@dataclass(frozen=True)
class Links:
    """Matched pairs, as positions among the rows. The shares of one ``row``'s matches add up to 1."""

    row: Integers
    match: Integers
    share: Floats
    distance: Floats


@dataclass(frozen=True)
class GroupWeights:
    """Each array has one entry for each row."""

    weights: Floats  # Of any scale within a group, and 0 for a row that is not used.
    propensity: Floats | None = None  # Where the method fitted one.
    # Rows of the target population that were left out, by reason, as in "had no match within the caliper".
    dropped: Mapping[str, Mask] = field(default_factory=dict)
    links: Links | None = None
