"""What a plan says to do, and what comes of it, in plain sentences."""

from collections.abc import Iterator

from causal_dag.core.spelling import flag
from causal_dag.core.words import listing, number
from causal_dag.media.planning.result import Plan
from causal_dag.reporting.digits import rounded
from causal_dag.reporting.media.phrases import amount, chance, change, extent, if_money, with_range

_NO_MOVE = 1e-6  # As a share of the spend.
_MOST_NAMED = 4


def headline(plan: Plan) -> Iterator[str]:
    yield what_to_do(plan)
    yield from _forced(plan)
    yield from consequences(plan)
    yield from omissions(plan)
    if plan.search is not None and plan.search.options.target is not None:
        outcome = plan.fit.graph.label(plan.fit.graph.outcome or "")
        yield f"The total of {outcome} then has an even chance of reaching {number(plan.outcome)}."
    yield f"The figures are totals {extent(plan.horizon.window)}."


def what_to_do(plan: Plan) -> str:
    """What to do, in one sentence."""
    if plan.keeps_today:
        return "This is today's plan." if plan.search is None else "Keep today's plan."
    moves = {channel: spend - plan.today[channel] for channel, spend in plan.spend.items()}
    ranked = [name for name in sorted(moves, key=lambda name: -abs(moves[name])) if _moves(plan, name)]
    up, down = (
        listing((plan.fit.graph.label(name) for name in ranked if sign * moves[name] > 0), most=_MOST_NAMED)
        for sign in (1, -1)
    )
    is_tried = plan.search is None
    if not ranked:
        return (
            "This plan keeps each channel's total."
            if is_tried
            else "Move money between units, within each channel."
        )
    if not plan.extra_spend:
        moved = amount(sum(each for each in moves.values() if each > 0))
        return f"{'This plan moves' if is_tried else 'Move'} {moved} from {down} to {up}."
    opening = f"{'This plan spends' if is_tried else 'Spend'} {amount(abs(plan.extra_spend))}"
    opening += " more" if plan.extra_spend > 0 else " less"
    return (
        f"{opening} in all: more on {up}, and less on {down}."
        if up and down
        else f"{opening} on {up or down}."
    )


def _forced(plan: Plan) -> Iterator[str]:
    """So that a move which the user demanded is not read as advice."""
    limits = {} if plan.search is None else plan.search.levers.limits
    forced = [name for name, each in limits.items() if not each.least <= each.today <= each.most]
    if forced:
        yield f"Your bounds force a change in {listing(map(plan.fit.graph.label, forced), most=_MOST_NAMED)}."


def consequences(plan: Plan) -> Iterator[str]:
    """What it brings, and how sure that is."""
    if plan.keeps_today:
        if plan.search is not None:
            is_stuck = len(plan.search.levers.today) < (1 if plan.search.fixed_budget is None else 2)
            yield "Too few channels are free to move." if is_stuck else "No move is sure enough to gain."
        return
    verb = "adds" if plan.gain.value >= 0 else "loses"
    brings = f"That {verb} about {with_range(plan.gain, plan.level, plan.fit)}"
    if not plan.extra_spend:
        yield f"{brings}, and beats today's plan with a chance of {chance(plan.chance_of_gain)}."
        return
    yield f"{brings}."
    spend = "extra spend" if plan.extra_spend > 0 else "saving"
    yield (
        f"With the {spend}, you are about {rounded(plan.net_gain).value.lstrip('-')} "
        f"{'better' if plan.net_gain.value >= 0 else 'worse'} off{if_money(plan.fit)}. "
        f"The chance of being better off is {chance(plan.chance_of_net_gain)}."
    )


def omissions(plan: Plan) -> Iterator[str]:
    """What the figures leave out, although a reader would take it to be in them."""
    label = plan.fit.graph.label
    for note in plan.coded_notes:
        if note.code == "media.plan_ignored":
            names = listing(map(label, note.facts["channels"]))
            yield f"Your change in {names} cannot be judged, and is left out."
        elif note.code == "media.plan_unknown":
            names = listing(note.facts["columns"], "or", _MOST_NAMED)
            yield f"No change in {names} is counted, since the fit has no such column."
        elif note.code == "media.plan_lacks_columns":
            names = listing(map(label, note.facts["channels"]), most=_MOST_NAMED)
            yield f"Your table lacks {names}, where today's spend is kept."
        elif note.code == "media.plan_driven" and not note.facts["is_held"]:
            drivers = listing(map(label, note.facts["drivers"]), most=_MOST_NAMED)
            yield f"That leaves out the spend on {label(note.facts['channel'])} that follows {drivers}."


def step(plan: Plan, channel: str) -> str:
    """One channel's part in a few words."""
    if not _moves(plan, channel):
        return "No change"
    spend = plan.spend[channel]
    today = plan.today[channel]
    return f"{'Up' if spend > today else 'Down'} by {amount(abs(spend - today))} ({change(spend, today)})"


def reasons(plan: Plan) -> Iterator[str]:
    for channel, hold in plan.held.items():
        opening = f"The spend on {plan.fit.graph.label(channel)} stays as it is"
        if hold == "not identified":
            path = plan.fit.return_draws[channel].open_path
            cause = f"the path {path} stays open" if path else "no set of controls is valid"
            yield f"{opening}, since its effect is not identified: {cause}. An experiment can measure it."
        elif hold == "national":
            yield f"{opening}, since it is national, and only some units are planned."
        elif hold == "no spend":
            yield f"{opening}, since today's plan has none. To bring it in, give it {flag('bounds')}."


def _moves(plan: Plan, channel: str) -> bool:
    return abs(plan.spend[channel] - plan.today[channel]) > _NO_MOVE * abs(plan.today[channel])
