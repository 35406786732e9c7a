"""From a graph and a table of customers to whom to target."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from causal_dag.api.arms import read_arms
from causal_dag.api.estimation import available_controls, open_for, split_options
from causal_dag.api.keywords import refuse_unknown
from causal_dag.api.sources import GraphSource, as_graph
from causal_dag.campaigns.uplift import analysis
from causal_dag.campaigns.uplift.encoding import Encoding
from causal_dag.campaigns.uplift.experiment import ab_rows
from causal_dag.campaigns.uplift.features import Roles, assign_roles
from causal_dag.campaigns.uplift.options import uplift_options
from causal_dag.campaigns.uplift.preparing import prepare, require_two_arms
from causal_dag.campaigns.uplift.result import Uplift, UpliftByArm
from causal_dag.errors import DataError, OptionError, located, suggest
from causal_dag.estimators.controls import choose_controls
from causal_dag.graph.graph import Graph, Names
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.headers import header_key
from causal_dag.tables.reading import OpenTable, ReadOptions

# Those of `estimate` that mean the same here.
_SHARED = (
    "treatment",
    "outcome",
    "adjust",
    "include",
    "exclude",
    "prefer",
    "propensity_learner",
    "folds",
    "seed",
    "trim",
    "control",
    "treated",
    "unit",
    "missing",
    "encoding",
    "decimal",
    "sheet",
)
_GIVEN_SCORES = "your scores"


def uplift(
    graph: GraphSource,
    data: object,
    treatment: Names | None = None,
    outcome: str | None = None,
    *,
    features: Names | None = None,
    method: str | None = "auto",
    learner: object = None,
    effect_learner: object = None,
    cost: float | None = None,
    margin: float | None = None,
    evaluate_on: object = None,
    rank_by: Any = None,
    **options: Any,
) -> Uplift | UpliftByArm:
    """Predict each customer's effect, and measure what targeting by it is worth.

    The keywords are the flags of ``causal-dag uplift``, and a learner may also be a scikit-learn estimator.
    ``evaluate_on`` is a held-out table. ``rank_by`` is a column of your own scores, or one for each row.
    A treatment with several arms gives a result for each, unless ``treated`` names one.
    """
    loaded = as_graph(graph)
    own = uplift_options(method, learner, effect_learner, cost, margin)
    declared = loaded
    refuse_unknown(options, uplift, _SHARED)
    asked = {**options, "treatment": treatment, "outcome": outcome, "method": "aipw", "time": "none"}
    shared, reading = split_options(loaded, asked)
    if shared.folds == 1:
        raise OptionError(
            "With one fold, rows would be judged by a model that saw them.", "Give 2 --folds or more."
        )
    if rank_by is not None:
        if own.method != "auto" or any(
            each is not None for each in (features, learner, effect_learner, evaluate_on)
        ):
            raise OptionError(
                "--rank-by judges your own scores, so no model is fitted.",
                "Leave out --features, --method, the learners and --evaluate-on.",
            )
        loaded, column = _with_score_node(loaded, rank_by)
        features = [column]
    # A question with no answer is refused before any file is read.
    assign_roles(loaded, choose_controls(loaded, shared), features, lambda _: True)
    table = open_for(loaded, data, reading, shared)
    controls = available_controls(loaded, table, shared)
    roles = assign_roles(
        loaded, controls, features, lambda node: table.has(node) or bool(table.misspelt_as(node))
    )
    is_listed = rank_by is not None and not isinstance(rank_by, str)
    arms = _read(loaded, table, roles, unread=_GIVEN_SCORES if is_listed else None)
    if is_listed:
        arms = _with_scores(arms, rank_by, data)
    chosen = list(arms)[: None if reading.treated is None else 1]  # The rest are for the A/B table.
    with located(table.file):
        prepared = {arm: prepare(loaded, roles, arms[arm], shared) for arm in chosen}
    if own.needs_binary and not all(each.sample.is_binary for each in prepared.values()):
        raise OptionError(
            f"--learner logistic needs an outcome of 0s and 1s, and '{roles.outcome}' is not one.",
            "Give --learner linear.",
        )
    reading = replace(reading, sheet=None)
    if rank_by is not None:
        found = {arm: analysis.own_scores(each, column, own) for arm, each in prepared.items()}
    elif evaluate_on is None:
        found = {arm: analysis.cross_fitted(each, own) for arm, each in prepared.items()}
    else:
        table = open_for(typed := _typed_like(loaded, roles, arms), evaluate_on, reading, shared)
        arms = _read(typed, table, roles)
        with located(table.file):
            judged = {arm: prepare(loaded, roles, _same_arm(arms, arm, roles), shared) for arm in chosen}
        found = {arm: analysis.held_out(prepared[arm], judged[arm], own) for arm in chosen}
    experiment = (
        tuple(ab_rows(dict(sorted(arms.items())), roles.treatment, roles.outcome)) if roles.is_random else ()
    )
    read = partial(_read_customers, loaded, replace(reading, control=None, treated=None))
    # The node that stands for the user's scores has no edges, and is no slip of theirs.
    of_graph = tuple(note for note in controls.notes if note in declared.notes or note not in loaded.notes)
    leading = (*of_graph, *_on_prices(cost, margin, roles.outcome, len(found)))
    results = {
        arm: Uplift(arm, roles, each, experiment, _notes(roles, each, leading), read, declared)
        for arm, each in found.items()
    }
    return UpliftByArm(results) if len(results) > 1 else results[chosen[0]]


def _read(graph: Graph, table: OpenTable, roles: Roles, unread: str | None = None) -> dict[str, Dataset]:
    ends = {roles.treatment, roles.outcome}
    arms = read_arms(graph, table, {*ends, *roles.covariates} - {unread}, ends, every=True)
    with located(table.file):
        for data in arms.values():
            require_two_arms(data, roles)
    return arms


def _notes(roles: Roles, found: analysis.Analysis, leading: tuple[str, ...]) -> tuple[str, ...]:
    notes = [*leading, *roles.notes, *found.judged.notes, *found.judged.data.notes]
    if roles.is_random:
        notes = [note for note in notes if "unless arms were assigned at random" not in note]
    if found.scorer is None:
        notes.append("If your scores were fitted to these same rows, the curves flatter them.")
    elif not roles.features:
        notes.append(
            "There are no features, so everyone has one score. Add what is known of customers to the graph."
        )
    return tuple(dict.fromkeys(notes))


def _on_prices(cost: object, margin: object, outcome: str, arms: int) -> Iterator[str]:
    if cost is not None and margin is None:
        yield f"With no --margin, each unit of {outcome} counts as a profit of 1."
    if arms > 1 and (cost, margin) != (None, None):
        yield (
            "Each arm's profit is against the control alone, so they do not add up. Give a customer whom "
            "several would target the one with the highest score."
        )


def _with_score_node(graph: Graph, rank_by: object) -> tuple[Graph, str]:
    """A score that the graph lacks is taken to be settled before the treatment."""
    name = rank_by if isinstance(rank_by, str) else _GIVEN_SCORES
    spellings = {
        header_key(text): node for node in graph.nodes for text in (graph.details(node).column or node, node)
    }
    name = name if name in graph.nodes else spellings.get(header_key(name), name)
    return _with_types(graph, {name: "number"}), name


def _with_types(graph: Graph, types: Mapping[str, str]) -> Graph:
    nodes = {node: graph.details(node) for node in graph.nodes}
    return graph.replace(nodes=nodes | {n: replace(graph.details(n), type=kind) for n, kind in types.items()})


def _typed_like(graph: Graph, roles: Roles, arms: Mapping[str, Dataset]) -> Graph:
    """So that a second table's columns are labels and numbers just where the first one's were."""
    levels = next(iter(arms.values())).levels
    untyped = (name for name in roles.covariates if graph.details(name).type is None)
    return _with_types(graph, {name: "category" if name in levels else "number" for name in untyped})


def _with_scores(arms: Mapping[str, Dataset], given: Any, source: Any) -> dict[str, Dataset]:
    if (
        isinstance(given, pd.Series)
        and isinstance(source, pd.DataFrame)
        and not given.index.equals(source.index)
    ):
        if not (given.index.is_unique and source.index.isin(given.index).all()):
            raise OptionError(
                "The index of rank_by is not the table's.", "Give an array, in the order of the rows."
            )
        given = given.reindex(source.index)
    try:
        scores = np.asarray(given, float)
    except (TypeError, ValueError):
        raise OptionError("rank_by must be the name of a column, or numbers.") from None
    if not hasattr(source, "columns"):
        raise OptionError(
            "Scores that are given as numbers need the table as a frame.", "Or name a column of the file."
        )
    if scores.shape != (len(source),) or not np.isfinite(scores).all():
        raise OptionError(f"rank_by needs one finite number for each of the table's {len(source):,} rows.")
    taken = {
        arm: scores if data.source_rows is None else scores[data.source_rows] for arm, data in arms.items()
    }
    return {
        arm: replace(data, columns={**data.columns, _GIVEN_SCORES: taken[arm][None]})
        for arm, data in arms.items()
    }


def _same_arm(arms: Mapping[str, Dataset], arm: str, roles: Roles) -> Dataset:
    if arm not in arms:
        raise DataError(
            f"The held-out table's '{roles.treatment}' has no arm '{arm or 1}'.",
            suggest(arm, filter(None, arms)),
        )
    return arms[arm]


def _read_customers(graph: Graph, reading: ReadOptions, source: object, encoding: Encoding) -> Dataset:
    table = open_for(graph, source, reading)
    if reading.unit is not None and not table.has(reading.unit):
        table = open_for(graph, source, replace(reading, unit=None))
    labels = set(encoding.labels)
    # Read as sets, labels may be empty, and a short table's are not taken for IDs.
    return table.dataset(numbers=set(encoding.names) - labels, categories=labels, sets=labels)
