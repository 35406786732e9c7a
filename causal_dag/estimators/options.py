"""What a user may say about an estimate, as flags, as keywords or in a model file's study."""

from dataclasses import dataclass

from causal_dag.core.options.declaration import Options, declared, option
from causal_dag.core.options.kinds import Choice, Switch
from causal_dag.core.options.level import LevelOption
from causal_dag.core.spelling import flag
from causal_dag.core.words import listing
from causal_dag.errors import MOST_CHOICES, OptionError
from causal_dag.estimators.matching.options import DistanceOptions, MatchingOptions
from causal_dag.estimators.methods import METHODS
from causal_dag.estimators.sequential.options import SequenceOptions
from causal_dag.estimators.weighting.options import OutcomeModelOptions, WeightOptions
from causal_dag.fitting.options import SamplerOptions, draws_option
from causal_dag.graph.options import (
    ESTIMANDS,
    AdjustedEffect,
    ControlOptions,
    EffectOptions,
    NameList,
    Periods,
    Terms,
)
from causal_dag.learning.options import LearnerOptions

INDEPENDENT_ERRORS = ("classical", "hc1", "hc3")
SERIAL_ERRORS = ("newey-west", "ewc")
CLUSTERED_ERRORS = ("cluster", "cr2")
ERRORS = (*INDEPENDENT_ERRORS, *SERIAL_ERRORS, *CLUSTERED_ERRORS)
DEFAULT_DRAWS = 400  # Fewer than a fit takes, so that studies stay quick.


@dataclass(frozen=True, kw_only=True)
class EstimandOptions(EffectOptions):
    estimand: str = option(
        Choice(ESTIMANDS),
        "Whether the effect is averaged over all rows (ate) or over the treated (att).",
        default="ate",
    )


@dataclass(frozen=True, kw_only=True)
class AdjustmentOptions(ControlOptions):
    allow_biased: bool = option(Switch(), "Fit an invalid `adjust`, and label it biased.", default=False)


@dataclass(frozen=True, kw_only=True)
class MethodOptions(Options):
    """The method, and the options of the regression methods."""

    section = "Method"

    method: str = option(Choice(METHODS), "The estimator.", default="auto")
    # Every method's own errors are robust, so that word asks for the default.
    errors: str | None = option(
        Choice(ERRORS, aliases={"robust": None}), "The kind of standard errors.", default_text="the method's"
    )
    lags: int | None = option(
        Periods(),
        "How many earlier periods of the outcome, the treatment and the controls to add as controls, where "
        "the graph allows.",
        default_text="1 for auto, else 0",
    )
    period_effects: bool = option(
        Switch(), "In a panel, also absorb an effect for each period.", default=False
    )
    instrument: NameList = option(Terms(), "The instruments for iv.", default=(), default_text="the graph's")
    terms: NameList = option(Terms(), "Powers and products of controls, as in age^2,age*income.", default=())
    smooth: str | None = option(
        Choice(("additive", "tensor")),
        "Whether spline smooths each control by itself, or up to four of them together.",
        default_text="additive",
    )


@dataclass(frozen=True, kw_only=True)
class _CurveOptions(SamplerOptions):
    draws: int = draws_option(DEFAULT_DRAWS, "Draws from the posterior, where the graph has curves.")


@dataclass(frozen=True, kw_only=True)
class EstimateOptions(
    EstimandOptions,
    AdjustmentOptions,
    MethodOptions,
    _CurveOptions,
    LevelOption,
    LearnerOptions,
    OutcomeModelOptions,
    WeightOptions,
    MatchingOptions,
    DistanceOptions,
    SequenceOptions,
):
    """Every option of an estimate. None leaves the choice to the graph or to the method."""

    @property
    def uses_time(self) -> bool:
        return bool(self.lags or self.period_effects or self.errors in SERIAL_ERRORS)

    @property
    def needs_steps(self) -> bool:
        """Whether the question is one that only a g-method answers."""
        return self.is_mediation or bool(self.scenario)

    @property
    def weight_flags(self) -> str:
        """For a message: those of the `WeightOptions` that were given."""
        given = {name: value for name, value in self.changed().items() if name in declared(WeightOptions)}
        return listing([flag(name, True if value is True else None) for name, value in given.items()])

    def refuse_weights(self, refuser: str) -> None:
        """For what fits the table in ways of its own, and would answer another question than the estimate."""
        if self.weights_rows or self.separates_controls:
            raise OptionError(f"{refuser} cannot honour {self.weight_flags}.", "Leave that out.")

    def check(self) -> None:
        super().check()
        if self.weights_rows and self.errors == "classical":
            raise OptionError(
                f"Classical errors do not hold with {self.weight_flags}.", f"Leave out {flag('errors')}."
            )
        if self.row_weights is not None and self.period_effects:
            raise OptionError(
                f"Period effects cannot be absorbed with {flag('row_weights')}.", "Leave out one of the two."
            )
        has_two_sets = self.propensity_adjust is not None and self.outcome_adjust is not None
        if has_two_sets and (self.adjust is not None or self.include or self.exclude):
            raise OptionError(
                f"{flag('propensity_adjust')} and {flag('outcome_adjust')} fix the controls of both models.",
                f"Leave out {flag('adjust')}, {flag('include')} and {flag('exclude')}.",
            )
        self._check_steps()
        for name, value in self.changed().items():
            takers = [method for method, entry in METHODS.items() if name in entry.options]
            if name == "degree" and self.method == "auto" and self.needs_steps:
                continue
            if takers and self.method not in takers:
                given = flag(name, value if isinstance(value, bool) else None)
                raise OptionError(
                    f"{given} is not for the method '{self.method}'.",
                    f"Leave it out, or set {flag('method')} to {listing(takers, 'or', MOST_CHOICES)}.",
                )

    def _check_steps(self) -> None:
        if self.against and not self.scenario:
            raise OptionError(f"{flag('against')} needs a {flag('scenario')} to compare with it.")
        if self.scenario and (self.effect != "total" or self.is_mediation or self.horizon is not None):
            raise OptionError(
                f"A {flag('scenario')} says all that is set, and its effect is the total one.",
                f"Leave out {flag('effect')}, {flag('mediator')}, {flag('at')} and {flag('horizon')}.",
            )
        if not METHODS[self.method].has_steps:
            if self.needs_steps and self.method != "auto":
                wanted = "a scenario's effect" if self.scenario else "natural or controlled effects"
                raise OptionError(
                    f"The method '{self.method}' does not give {wanted}.", f"Leave out {flag('method')}."
                )
            return
        unusable = [name for name in ("prefer", "lags", "period_effects") if self.changed().get(name)]
        for name in unusable + ["errors"] * (self.errors == "classical"):
            given = flag(name, getattr(self, name))
            raise OptionError(f"{given} is not for the method '{self.method}'.", "Leave it out.")


STEP_OPTIONS = ("mediator", "at", *declared(SequenceOptions))


@dataclass(frozen=True, kw_only=True)
class OneSetOptions(EstimateOptions):
    """For a command that works on one adjusted fit, and so offers none of the `STEP_OPTIONS`."""

    section = EffectOptions.section

    effect: str = option(AdjustedEffect(), "Which effect.", default="total")

    def check(self) -> None:
        super().check()
        if METHODS[self.method].has_steps:
            raise OptionError(
                f"The method '{self.method}' is for 'estimate' and 'study'.", f"Leave out {flag('method')}."
            )
