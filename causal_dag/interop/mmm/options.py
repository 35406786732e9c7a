"""What a user may say about an export to a media-mix tool."""

from dataclasses import dataclass

from causal_dag.core.options.declaration import option
from causal_dag.core.options.kinds import Choice, File, Switch
from causal_dag.core.output import PathLike
from causal_dag.core.spelling import flag
from causal_dag.core.words import listing
from causal_dag.errors import OptionError
from causal_dag.graph.options import NameList, QuestionOptions, Terms
from causal_dag.interop.mmm.tools import TOOLS


@dataclass(frozen=True, kw_only=True)
class ChannelOptions(QuestionOptions):
    section = "The question"

    treatment: NameList | None = option(Terms(), "The channels.", default_text="the graph's")
    exclude: NameList = option(Terms(), "Controls that the model must not hold.", default=())


@dataclass(frozen=True, kw_only=True)
class ExportOptions(ChannelOptions):
    section = "The tool"

    to: str = option(Choice(TOOLS), "The media-mix tool.")
    kpi: str | None = option(
        Choice(("revenue", "conversions")),
        "Whether the outcome is money or a count.",
        default_text="by its name",
    )
    output: PathLike | None = option(
        File(),
        "The folder in which to write the files.",
        default_text="write nothing",
        metavar="DIR",
        flags=("-o", "--output"),
    )
    force: bool = option(Switch(), "Replace files there that were edited, or are not ours.", default=False)

    def check(self) -> None:
        super().check()
        if not self.to:
            raise OptionError("No tool is named.", f"Set {flag('to')} to {listing(TOOLS, 'or')}.")
