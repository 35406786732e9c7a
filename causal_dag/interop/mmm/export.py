"""A joint model handed over to a media-mix tool, and how that hand-over describes itself."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from causal_dag.core.output import PathLike, refuse_to_overwrite, write_text
from causal_dag.core.results import Result
from causal_dag.core.words import listing
from causal_dag.graph.notation import format_terms, name_list
from causal_dag.interop.mmm.model import JointModel, Verdict
from causal_dag.interop.mmm.table import Columns
from causal_dag.interop.mmm.tools import TOOLS, Settings
from causal_dag.reporting.render.report import Report, Table

if TYPE_CHECKING:
    import pandas as pd

_MEANINGS = {
    "total": "its total effect",
    "partial": "its total effect in the window only",
    "direct": "its direct effect only",
    "biased": "a biased number",
}


@dataclass(frozen=True, repr=False, eq=False)
class Export(Result):
    tool: str
    model: JointModel
    channels: dict[str, Verdict]
    columns: Columns
    settings: Settings
    is_revenue: bool
    notes: tuple[str, ...]
    files: tuple[Path, ...] = ()

    @property
    def adjustment(self) -> frozenset[str]:
        """The controls, as the graph names them."""
        return frozenset(format_terms(self.model.controls))

    @property
    def controls(self) -> tuple[str, ...]:
        """The controls, as columns of the exported table."""
        return self.columns.controls

    @property
    def data(self) -> "pd.DataFrame | None":
        return self.columns.frame

    def write(self, directory: PathLike, *inputs: PathLike) -> tuple[Path, ...]:
        """``inputs`` are files that must not be replaced."""
        tool = TOOLS[self.tool]
        folder = Path(directory).expanduser()
        texts = {
            folder / "controls.txt": "".join(f"{name}\n" for name in self.controls),
            folder / "settings.json": json.dumps(self.settings, indent=2, ensure_ascii=False) + "\n",
            folder / tool.script_name: tool.script,
        }
        paths = (*texts, *([] if self.data is None else [folder / "data.csv"]))
        for path in paths:
            refuse_to_overwrite(path, *inputs)
        if self.data is not None:
            from causal_dag.tables.writing import write_table

            write_table(self.data, paths[-1])
        for path, text in texts.items():
            write_text(path, text)
        return paths

    def report(self) -> Report:
        tool = TOOLS[self.tool]
        lacking = [name for name, verdict in self.channels.items() if verdict.meaning != "total"]
        headline = f"One {tool.title} model gives every channel's total effect on {self.model.outcome}."
        if lacking:
            headline = (
                f"One {tool.title} model cannot give the total effect of {name_list(lacking)} on "
                f"{self.model.outcome}. Do not read or calibrate {'it' if len(lacking) == 1 else 'them'} "
                "there as a total."
            )
        verdicts = [
            (name, _MEANINGS[verdict.meaning], _why(verdict)) for name, verdict in self.channels.items()
        ]
        rows = [
            ("Adjust for", name_list(format_terms(self.model.controls), most=40) or "nothing"),
            ("Columns", listing(self.controls, most=40)),
            ("Adstock", tool.adstock(self.model.max_lag)),
            ("Outcome", f"taken as {'revenue' if self.is_revenue else 'conversions'} (--kpi)"),
            ("Files", listing(map(str, self.files))),
        ]
        tables = [
            Table("", ("Channel", "The model gives", "Why, and what to do" if lacking else ""), verdicts),
            Table("", (), [row for row in rows if row[1]]),
        ]
        return Report(headline, tables, self.notes)

    def _fields(self) -> dict[str, Any]:
        return {
            "tool": self.tool,
            "outcome": self.model.outcome,
            "adjustment": self.adjustment,
            "controls": self.controls,
            "channels": {name: asdict(verdict) for name, verdict in self.channels.items()},
            "columns": self.columns.sources,
            "settings": self.settings,
            "files": [str(path) for path in self.files],
            "notes": self.notes,
        }


def _why(verdict: Verdict) -> str:
    """The first mediator that is held fixed and, last among the reasons, any path that is left open."""
    reasons = verdict.reasons[:1] + (verdict.reasons[1:][-1:] if verdict.meaning == "biased" else ())
    return " ".join([*reasons, verdict.advice]).strip()
