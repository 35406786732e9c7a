"""What the options and the overlap policy settle about a matching before any distance is chosen."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logit

from causal_dag.core.words import counted, listing
from causal_dag.errors import DataError, OptionError
from causal_dag.estimators.groups.overlap import Overlap
from causal_dag.estimators.groups.sample import Groups
from causal_dag.estimators.planning import Plan
from causal_dag.graph.notation import Term, format_terms
from causal_dag.numerics.arrays import Floats, Integers, Mask
from causal_dag.numerics.neighbours.cells import Matches, kinds_of
from causal_dag.numerics.neighbours.greedy import greedy
from causal_dag.numerics.neighbours.search import Caliper, Rules, nearest
from causal_dag.numerics.neighbours.spaces import Line, Space


@dataclass(frozen=True)
class Task:
    """For one replication. Arrays have one entry for each row."""

    groups: Groups
    propensity: Floats
    overlap: Overlap
    covers_wide: bool  # Whether the distance sees `Groups.wide`. If not, matches must agree on those.

    @property
    def treated(self) -> Mask:
        return np.asarray(self.groups.treated[0])

    @cached_property
    def arms(self) -> tuple[Mask, Mask]:
        """The untreated and the treated rows that the overlap policy keeps."""
        return self.overlap.kept[0] & ~self.treated, self.overlap.kept[0] & self.treated

    @property
    def pools(self) -> tuple[int, ...]:
        """The `arms` that supply matches."""
        return (0,) if self.groups.plan.estimand == "att" else (0, 1)

    @cached_property
    def line(self) -> Line:
        """The propensity on the scale that was asked for. It holds the caliper and sets the greedy order."""
        return Line(logit(self.propensity) if self.groups.plan.options.scale == "logit" else self.propensity)

    @cached_property
    def exact(self) -> tuple[Term, ...]:
        asked = exact_terms(self.groups.plan)
        unseen = () if self.covers_wide else self.groups.wide
        return tuple(term for term in self.groups.design.controls if term in asked or term in unseen)

    @cached_property
    def rules(self) -> Rules:
        options = self.groups.plan.options
        caliper = None
        if options.caliper:
            caliper = Caliper(self.line, min(options.caliper, 1e100) * float(self.line.score.std(ddof=1)))
        ranks = self.groups.table_rows if options.ties == "first" else None
        return Rules(self._strata(), self._forbidden(), caliper, ranks)

    def find(self, space: Space, pool: int = 0) -> Matches:
        """Match the other arm's rows to those of ``arms[pool]``."""
        options = self.groups.plan.options
        asking = self.arms[1 - pool]
        offered = self.arms[pool]
        supply = int(np.count_nonzero(offered))
        noun = f"{'treated' if pool else 'untreated'} row"
        if options.matches > supply:
            raise DataError(
                f"--matches {options.matches} asks for more than the {counted(supply, noun)}.",
                "Ask for fewer.",
            )
        if options.replacement:
            return nearest(space, asking, offered, options.matches, self.rules)
        if supply < options.matches * asking.sum() and not (options.caliper or self.exact):
            raise DataError(
                f"Without replacement, {counted(supply, noun)} cannot serve {asking.sum():,} treated ones "
                f"with {options.matches} each. All would be used, however unlike their matches.",
                "Match with replacement, or add --caliper to keep the close pairs only.",
            )
        return greedy(space, asking, offered, self.line, options.matches, self.rules)

    def _strata(self) -> Integers | None:
        if not self.exact:
            return None
        design = self.groups.design
        chunk = self.groups.chunk
        return kinds_of((design.values(chunk, term)[0] for term in self.exact), design.rows).codes

    def _forbidden(self) -> Integers | None:
        if not (pairs := self.groups.plan.options.forbid):
            return None
        named = np.array(pairs, np.int64)
        rows = self.groups.table_rows
        order = np.argsort(rows)
        found = order.take(np.searchsorted(rows, named, sorter=order), mode="clip")
        matters = (rows[found] == named).all(axis=1) & (self.treated[found].sum(axis=1) == 1)
        return found[matters] if matters.any() else None


def exact_terms(plan: Plan) -> tuple[Term, ...]:
    return plan.graph.terms(plan.options.exact, "--exact variable")


def require_sound_options(plan: Plan) -> None:
    options = plan.options
    if strangers := format_terms([term for term in exact_terms(plan) if term not in plan.controls]):
        flag = "--include" if options.adjust is None else "--adjust"
        raise OptionError(
            f"--exact takes controls, and this estimate does not adjust for {listing(strangers)}.",
            f"Add it with {flag}, so that the graph can check that it is safe.",
        )
    if not options.replacement and plan.estimand != "att":
        raise OptionError(
            "Without replacement each treated row takes untreated ones for itself, which gives the effect "
            "among the treated and not among all rows.",
            "Add --estimand att, or match with replacement.",
        )
    if options.outcome_learner is not None and not (options.bias_correction or options.fit_to == "outcome"):
        raise OptionError(
            "--outcome-learner has no model to fit here.", "Add --bias-correction or --fit-to outcome."
        )
