"""A simulated city, on which to try `exposure`."""

import secrets
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING

from causal_dag.core.limits import require_memory
from causal_dag.core.output import PathLike
from causal_dag.errors import OptionError, require_choice
from causal_dag.tables.writing import FORMATS, write_table

if TYPE_CHECKING:
    from causal_dag.simulation.city import City

_BYTES_FOR_A_PERSON = 8_000


def city(
    directory: PathLike | None = None,
    *,
    people: int = 5_000,
    effect: float = 0.1,
    confounding: float = 1.0,
    seed: int | None = None,
    format: str = "csv",
) -> "City":
    """Tables of people, passes and visits with a known true lift, also written to ``directory`` if given.

    ``effect`` is the chance that a first exposure prompts a visit. ``confounding`` scales how much commuting
    and living near the store raise both exposure and visits.
    """
    from causal_dag.simulation.city import build_city
    from causal_dag.simulation.model import whole_number

    require_choice("--format", format, FORMATS)
    people = whole_number(people, "--people", 100)
    seed = secrets.randbelow(10**9) if seed is None else whole_number(seed, "The seed", 0)
    for flag, value, most in (("--effect", effect, 1), ("--confounding", confounding, 3)):
        if not isinstance(value, Real) or not 0 <= float(value) <= most:
            raise OptionError(f"{flag} is {value}.", f"Give a number from 0 to {most}.")
    require_memory(_BYTES_FOR_A_PERSON * people, "This city", "Give fewer --people.")
    folder = None if directory is None else Path(directory).expanduser()
    paths = {name: folder / f"{name}.{format}" for name in ("people", "passes", "visits") if folder}
    for path in paths.values():
        if path.exists():  # Real tables are likely to have just these names.
            raise OptionError(f"'{path}' is there already.", "Name another folder, or delete the file.")
    built = build_city(people, effect, confounding, seed)
    for name, path in paths.items():
        write_table(getattr(built, name), path)
    return built
