"""The presenter of an `Export`."""

from typing import Any

from causal_dag.core.spelling import flag
from causal_dag.core.words import counted, listing
from causal_dag.graph.audit import Coefficient
from causal_dag.graph.notation import name_list
from causal_dag.interop.mmm.result import Export
from causal_dag.interop.mmm.tools import TOOLS
from causal_dag.reporting.phrases import controls_text
from causal_dag.reporting.render.json_values import attributes
from causal_dag.reporting.render.report import Report, Table

_MEANINGS = {
    "total": "its total effect",
    "partial": "its total effect in the window only",
    "direct": "its direct effect only",
    "biased": "a biased number",
}


def report(export: Export) -> Report:
    lacking = [name for name, each in export.channels.items() if each.meaning != "total"]
    verdicts = [(name, _MEANINGS[each.meaning], _why(each)) for name, each in export.channels.items()]
    settings = [
        ("Adjust for", controls_text(export.model.controls, most=40)),
        ("Columns", listing(export.controls, most=40)),
        ("Adstock", _adstock(export.tool, export.model.max_lag)),
        ("Warm-up", _warm_up(export.model.max_lag)),
        ("Outcome", f"taken as {'revenue' if export.is_revenue else 'conversions'} ({flag('kpi')})"),
        ("Files", listing(map(str, export.files))),
    ]
    tables = [
        Table("", ("Channel", "The model gives", "Why, and what to do" if lacking else ""), verdicts),
        Table("", (), [(label, text) for label, text in settings if text]),
    ]
    return Report(_headline(export, lacking), tables, export.notes)


def fields(export: Export) -> dict[str, Any]:
    return {
        "tool": export.tool,
        "outcome": export.model.outcome,
        "adjustment": export.adjustment,
        "controls": export.controls,
        "channels": {
            name: attributes(each, "meaning", "reasons", "advice") for name, each in export.channels.items()
        },
        "columns": export.columns.sources,
        "settings": export.settings,
        "files": [str(path) for path in export.files],
        "notes": export.notes,
    }


def _headline(export: Export, lacking: list[str]) -> str:
    title = TOOLS[export.tool].title
    outcome = export.model.outcome
    if not lacking:
        return f"One {title} model gives every channel's total effect on {outcome}."
    is_tested = any(each.channel in lacking for each in export.model.graph.experiments)
    verb = "read" if is_tested else "read or calibrate"
    return (
        f"One {title} model cannot give the total effect of {name_list(lacking)} on {outcome}. "
        f"Do not {verb} {'it' if len(lacking) == 1 else 'them'} there as a total."
    )


def _why(verdict: Coefficient) -> str:
    """The first mediator that is held fixed and, last among the reasons, any path that is left open."""
    reasons = list(verdict.reasons[:1])
    if verdict.meaning == "biased" and len(verdict.reasons) > 1:
        reasons.append(verdict.reasons[-1])
    return " ".join([*reasons, verdict.advice]).strip()


def _warm_up(periods: int) -> str:
    return (
        f"{counted(periods, 'period')}, whose spend carries over but whose outcome is not fitted"
        if periods
        else ""
    )


def _adstock(tool: str, max_lag: int) -> str:
    if not TOOLS[tool].is_normalised:
        return f"geometric, recursive and unnormalised; the controls cover lags 0 to {max_lag}"
    setting = f"max_lag = {max_lag}" if tool == "meridian" else f"l_max = {max_lag + 1}"
    return f"geometric, normalised, over lags 0 to {max_lag} ({setting})"
