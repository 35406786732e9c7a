"""What a method did to make two groups alike, in one replication. Every method reports it in this shape."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from causal_dag.core.notes import Note
from causal_dag.numerics.arrays import Floats, Integers, Mask


@dataclass(frozen=True)
class Pairs:
    """Matched pairs, as positions among the rows. The shares of one ``row``'s matches add up to 1."""

    row: Integers
    match: Integers
    share: Floats
    distance: Floats


@dataclass(frozen=True)
class Matching:
    """What a matching has beyond its weights.

    Attributes
    ----------
    pairs
        None where ties make too many to list.
    propensity_coefficients
        Of a logistic propensity that rows were matched on, in the columns' own units.
    covariate_weights
        Of an evolved distance: those by which treated rows seek, and then any by which untreated rows do.
    """

    pair_count: int
    pairs: Pairs | None
    propensity_coefficients: Mapping[str, float] | None = None
    covariate_weights: Sequence[Mapping[str, float]] = ()


@dataclass(frozen=True)
class GroupWeights:
    """Each array has one entry for each row."""

    weights: Floats  # Of any scale within a group, and 0 for a row that is not used.
    propensity: Floats
    dropped: Mapping[Note, Mask]  # Rows of the target population that were left out, each for one reason.
    matching: Matching | None = None
