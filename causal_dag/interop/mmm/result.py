"""A joint model, handed over to a media-mix tool."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from causal_dag.core.notes import HasNotes, Note
from causal_dag.core.output import PathLike
from causal_dag.core.results import Result
from causal_dag.graph.audit import Coefficient
from causal_dag.graph.notation import format_terms
from causal_dag.interop.mmm.columns import Columns
from causal_dag.interop.mmm.folder import TABLE, Contents, write_folder
from causal_dag.interop.mmm.handover import Settings
from causal_dag.interop.mmm.joint_model import JointModel
from causal_dag.interop.mmm.tools import TOOLS

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class Export(HasNotes, Result):
    """The inputs of one media-mix model, and what each channel's coefficient in it will mean.

    Attributes
    ----------
    tool : {'meridian', 'pymc-marketing', 'robyn'}
        The tool that they are for.
    channels : dict of str to Coefficient
        Each channel's ``meaning`` ('total', 'partial', 'direct' or 'biased'), ``reasons`` and ``advice``.
    adjustment : frozenset of str
        The controls, as the graph names them.
    controls : tuple of str
        The controls, as columns of the exported table.
    settings : dict
        The model's arguments, under the tool's own names.
    data : pandas.DataFrame or None
        The table for the tool, if one was given. Its first periods only fill the adstock.
    is_revenue : bool
        Whether the outcome is money, and not a count of conversions.
    files : tuple of Path
        What was written.
    notes : tuple of str
        What else to know before fitting.

    Examples
    --------
    >>> import causal_dag as cd
    >>> result = cd.export("docs/examples/national_graph.yaml", to="meridian")
    >>> result.channels["tv"].meaning, result.settings["ModelSpec"]["max_lag"]
    ('direct', 2)
    """

    presented_by = "export.result"

    tool: str
    model: JointModel
    channels: dict[str, Coefficient]
    columns: Columns
    settings: Settings
    data: "pd.DataFrame | None"
    is_revenue: bool
    coded_notes: tuple[Note, ...]
    files: tuple[Path, ...] = ()

    @property
    def adjustment(self) -> frozenset[str]:
        """The controls, as the graph names them."""
        return frozenset(format_terms(self.model.controls))

    @property
    def controls(self) -> tuple[str, ...]:
        """The controls, as columns of the exported table."""
        return self.columns.controls

    def write(self, directory: PathLike, *inputs: PathLike, force: bool = False) -> tuple[Path, ...]:
        """Write the controls, the settings, the script that builds the model, and any table.

        Parameters
        ----------
        directory : str or path
            The folder, which is made if need be.
        *inputs : str or path
            Files that must not be replaced.
        force : bool, default False
            Whether to replace files that were edited, or that no export wrote.

        Returns
        -------
        tuple of Path
            The files that were written.
        """
        return self.stored(directory, inputs, force).files

    def stored(self, directory: PathLike, inputs: Iterable[PathLike], force: bool) -> "Export":
        """As `write`, but gives the export with its ``files``, and notes on what else is in the folder."""
        tool = TOOLS[self.tool]
        contents: Contents = {
            "controls.txt": "".join(f"{name}\n" for name in self.controls),
            "settings.json": json.dumps(self.settings, indent=2, ensure_ascii=False) + "\n",
            tool.script_name: tool.script,
        }
        if self.data is not None:
            contents[TABLE] = self.data
        files, notes = write_folder(directory, contents, inputs, force)
        return replace(self, files=files, coded_notes=(*self.coded_notes, *notes))
