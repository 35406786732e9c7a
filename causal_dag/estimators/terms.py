"""Powers and products of controls that a user asks for, as in ``age^2`` and ``age*income``."""

import re
from collections.abc import Iterable
from functools import reduce
from itertools import product

from causal_dag.core.spelling import flag
from causal_dag.errors import OptionError, suggest
from causal_dag.estimators.design import Design
from causal_dag.graph.notation import Term, format_terms
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.matrix import Feature
from causal_dag.tables.dataset import Dataset

_UNQUOTED = r"(?=(?:[^`]*`[^`]*`)*[^`]*$)"  # An even number of backticks follows.
_POWER = re.compile(r"(.+?)\s*\^\s*([1-9])")


def term_features(design: Design, chunk: Dataset) -> list[Feature]:
    """The columns of the option ``terms``. A category in a product gives one for each of its indicators.

    Where the working models have different controls, each gets the terms that are made of its own.
    """
    texts = (text for each in design.plan.options.terms for text in re.split(f",{_UNQUOTED}", str(each)))
    products = {_factors(design, text) for text in texts if text.strip()}
    own = (factors for factors in sorted(products) if set(factors) <= set(design.controls))
    return [reduce(_times, design.features(chunk, factors)) for factors in own]


def named_control(design: Design, name: str, option: str, also: Iterable[Term] = ()) -> Term:
    """The control that a user names in an option, such as ``"terms"``."""
    controls = {
        format_terms([term])[0] if term.lag else term.name: term for term in (*design.controls, *also)
    }
    if name not in controls:
        raise OptionError(
            f"{flag(option)} names '{name}', which is not a control.",
            suggest(name, controls) or "There are none.",
        )
    return controls[name]


def _factors(design: Design, text: str) -> tuple[Term, ...]:
    by_model = design.plan.by_model
    of_other_models = (*(by_model.propensity or ()), *(by_model.outcome or ()), *by_model.censoring)
    factors: list[Term] = []
    for part in re.split(rf"\*{_UNQUOTED}", text.replace("**", "^")):
        power = _POWER.fullmatch(part.strip())
        name = power[1] if power else part.strip()
        count = int(power[2]) if power else 1
        factors += [named_control(design, name.strip("`"), "terms", of_other_models)] * count
    if len(factors) < 2:
        raise OptionError(
            f"{flag('terms')} has '{text}', which is neither a power nor a product.",
            "Every control is in the model already. Write terms as age^2 or age*income.",
        )
    for term in factors:
        if term.name in design.dataset.levels and factors.count(term) > 1:
            raise OptionError(f"{flag('terms')} has '{text}', but the category '{term.name}' has no powers.")
    return tuple(sorted(factors))


def _times(first: Feature, second: Feature) -> Feature:
    def values(span: slice) -> Floats:
        block: Floats = 1.0 * first.values(span)[..., None, :] * second.values(span)[..., None, :, :]
        return block.reshape(*block.shape[:-3], len(names), block.shape[-1])

    names = [f"{a}*{b}" for a, b in product(first.names, second.names)]
    return Feature(names, values, category=first.category or second.category)
