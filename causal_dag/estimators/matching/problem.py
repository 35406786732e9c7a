"""What the options and the rule on overlap settle about a matching, and what a method adds: a distance."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logit

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.core.words import counted, listing
from causal_dag.errors import DataError, OptionError
from causal_dag.estimators.groups.sample import Groups
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.weighting.curves import choose_curves
from causal_dag.graph.notation import Term, format_terms
from causal_dag.learning.outcome import fit_outcomes
from causal_dag.learning.overlap import require_overlap
from causal_dag.learning.propensity import fit_propensity, logistic_propensity, short_of_certain
from causal_dag.numerics.arrays import Floats, Integers, Mask
from causal_dag.numerics.least_squares import least_squares
from causal_dag.numerics.neighbours.cells import Matches, kinds_of
from causal_dag.numerics.neighbours.greedy import greedy
from causal_dag.numerics.neighbours.search import Caliper, Rules, nearest
from causal_dag.numerics.neighbours.spaces import Line, Space

_WIDEST_CALIPER = 1e100  # As good as none, and its product with a deviation stays finite.


@dataclass(frozen=True)
class LogisticScore:
    """A propensity's regressors, of shape (columns, rows), its coefficients and its `GlmFit.whitener`."""

    basis: Floats
    coefficients: Floats
    whitener: Floats


@dataclass(frozen=True)
class Distance:
    """A method's way to measure how far apart two rows are, in one replication."""

    space: Space
    description: Note  # What rows are matched on, as in "the Mahalanobis distance".
    # For the effect among all rows, where untreated rows seek treated ones, if not in `space`.
    treated_space: Space | None = None
    learns_from_outcome: bool = False  # The errors then allow for the imbalance that the space overlooks.
    score: LogisticScore | None = None  # Where the space is this propensity.
    covariate_weights: Sequence[Mapping[str, float]] = ()  # See `Matching`.


class Batch:
    """The working models and the overlap, for all replications at once."""

    def __init__(self, groups: Groups, sees_many_labels: bool) -> None:
        sample = groups.sample
        sample.require_both_groups()
        self.groups = groups
        self.sees_many_labels = sees_many_labels
        self.scores: list[LogisticScore] = []
        if groups.propensity_model.is_plain:  # The errors need the fit itself, and not only its predictions.
            basis = sample.basis
            fit = logistic_propensity(basis, sample.treated)
            self.scores = list(map(LogisticScore, basis, fit.coefficients, fit.whitener))
            self.propensity = short_of_certain(fit.mean)
        else:
            self.propensity = fit_propensity(sample, groups.propensity_model, for_matching=True)
        self.overlap = require_overlap(sample, self.propensity)

    @cached_property
    def outcome_means(self) -> tuple[Floats, Floats]:
        return fit_outcomes(self.groups.sample, self.groups.outcome_model)

    @cached_property
    def curves(self) -> tuple[Floats | None, tuple[Note, ...]]:
        """Any curves, products and jumps for the default correction, and the clauses that name them."""
        groups = self.groups.with_controls(tuple(self.groups.column_names))
        if groups.plan.options.bias_correction is not None or not groups.design.shaped_controls:
            return None, ()
        # The outcome itself would call for curves that only retrace the effect times the propensity.
        residuals = least_squares(groups.design.matrix(groups.chunk), np.ones((1, 1))).influence.residuals
        return choose_curves(groups, groups.treated - self.propensity, residuals)


class Problem:
    """One replication of a batch. Arrays have one entry for each row."""

    def __init__(self, batch: Batch, number: int) -> None:
        self.batch = batch
        self.number = number
        self.groups = batch.groups.replication(number)
        self.options = batch.groups.plan.options
        self.treated: Mask = batch.groups.treated[number]
        self.propensity: Floats = batch.propensity[number]
        self.logistic_score = batch.scores[number] if batch.scores else None
        self.kept: Mask = batch.overlap.kept[number]
        self.arms = (self.kept & ~self.treated, self.kept & self.treated)
        self.pools = (0,) if batch.groups.among_treated else (0, 1)  # The `arms` that supply matches.

    @property
    def curves(self) -> Floats:
        """Those of `Batch.curves` that this replication chose, of shape (columns, rows)."""
        if (columns := self.batch.curves[0]) is None:
            return np.empty((0, len(self.treated)))
        return np.asarray(columns[self.number, columns[self.number].any(axis=1)])

    @cached_property
    def line(self) -> Line:
        """The propensity on the scale that was asked for. It holds the caliper and sets the greedy order."""
        return Line(logit(self.propensity) if self.options.scale == "logit" else self.propensity)

    @cached_property
    def exact(self) -> tuple[Term, ...]:
        asked = exact_terms(self.groups.plan)
        unseen = () if self.batch.sees_many_labels else self.batch.groups.high_cardinality
        return tuple(term for term in self.groups.design.controls if term in asked or term in unseen)

    @cached_property
    def rules(self) -> Rules:
        options = self.options
        caliper = None
        if options.caliper:
            width = min(options.caliper, _WIDEST_CALIPER) * float(self.line.score.std(ddof=1))
            caliper = Caliper(self.line, width)
        ranks = self.groups.table_rows if options.ties == "first" else None
        return Rules(self._strata(), self._forbidden(), caliper, ranks)

    def find(self, space: Space, pool: int = 0) -> Matches:
        """Match the other arm's rows to those of ``arms[pool]``."""
        options = self.options
        asking = self.arms[1 - pool]
        offered = self.arms[pool]
        supply = int(np.count_nonzero(offered))
        noun = f"{'treated' if pool else 'untreated'} row"
        if options.matches > supply:
            raise DataError(
                f"{flag('matches', options.matches)} asks for more than the {counted(supply, noun)}.",
                "Ask for fewer.",
            )
        if options.replacement:
            return nearest(space, asking, offered, options.matches, self.rules)
        if supply < options.matches * asking.sum() and not (options.caliper or self.exact):
            raise DataError(
                f"Without replacement, {counted(supply, noun)} cannot serve {asking.sum():,} treated ones "
                f"with {options.matches} each. All would be used, however unlike their matches.",
                f"Match with replacement, or add {flag('caliper')} to keep the close pairs only.",
            )
        return greedy(space, asking, offered, self.line, options.matches, self.rules)

    def _strata(self) -> Integers | None:
        if not self.exact:
            return None
        design = self.groups.design
        chunk = self.groups.chunk
        return kinds_of((design.values(chunk, term)[0] for term in self.exact), design.rows).codes

    def _forbidden(self) -> Integers | None:
        if not self.options.forbid:
            return None
        named = np.array(self.options.forbid, np.int64)
        rows = self.groups.table_rows
        order = np.argsort(rows, kind="stable")
        found = order.take(np.searchsorted(rows, named, sorter=order), mode="clip")
        matters = (rows[found] == named).all(axis=1) & (self.treated[found].sum(axis=1) == 1)
        return found[matters] if matters.any() else None


def exact_terms(plan: Plan) -> tuple[Term, ...]:
    return plan.graph.terms(plan.options.exact, f"{flag('exact')} variable")


def require_sound_options(plan: Plan) -> None:
    options = plan.options
    if strangers := format_terms([term for term in exact_terms(plan) if term not in plan.controls]):
        option = flag("include" if options.adjust is None else "adjust")
        raise OptionError(
            f"{flag('exact')} takes controls, and this estimate does not adjust for {listing(strangers)}.",
            f"Add it with {option}, so that the graph can check that it is safe.",
        )
    if not options.replacement and plan.estimand != "att":
        raise OptionError(
            "Without replacement each treated row takes untreated ones for itself, which gives the effect "
            "among the treated and not among all rows.",
            f"Add {flag('estimand', 'att')}, or match with replacement.",
        )
    if options.outcome_learner is not None and not (options.corrects_bias or options.fit_to == "outcome"):
        raise OptionError(
            f"{flag('outcome_learner')} has no model to fit here.",
            f"Leave out {flag('bias_correction', False)}, or add {flag('fit_to', 'outcome')}.",
        )
