"""A simulated city, on which to try `exposure`."""

from pathlib import Path
from typing import TYPE_CHECKING

from causal_dag.core.options.keywords import public
from causal_dag.core.output import PathLike, require_writable_folder, whole_files
from causal_dag.errors import OptionError
from causal_dag.simulation.options import CityOptions
from causal_dag.tables.writing import write_table

if TYPE_CHECKING:
    from causal_dag.simulation.city import City


@public()
def city(directory: PathLike | None = None, *, options: CityOptions) -> "City":
    """Simulate people who pass an out-of-home ad and visit a store, with a known true lift.

    Parameters
    ----------
    directory : str or path, optional
        A folder in which to write the tables too. No file is ever replaced.

    Returns
    -------
    City
        Tables of people, passes and visits for `exposure`, and the truth.

    Examples
    --------
    >>> import causal_dag as cd
    >>> town = cd.city(people=200, effect=0, seed=1)
    >>> len(town.people), town.true_lift
    (200, 0.0)
    """
    from causal_dag.simulation.city import TABLES, build_city

    paths = {}
    if directory is not None:
        require_writable_folder(directory)
        paths = {name: Path(directory).expanduser() / f"{name}.{options.format}" for name in TABLES}
    for path in paths.values():
        if path.exists():  # Real tables are likely to have just these names.
            raise OptionError(f"'{path}' is there already.", "Name another folder, or delete the file.")
    built = build_city(options)
    with whole_files(paths.values()) as scratch:
        for name, path in paths.items():
            write_table(getattr(built, name), scratch[path])
    return built
