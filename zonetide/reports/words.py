"""The verdict and the terms, as both simulated reports put them."""

from markupsafe import Markup

from zonetide.reports.markup import join, swatched, tag
from zonetide.reports.style import colour_of

# A gap under this share of the best rule's reward is too small to call a lead.
_LEVEL = 0.001

SURCHARGE_TERMS = {
    "Slot": "One zone in one window. Its reward is revenue, less rider cost and lateness.",
    "Regret": "The expected reward that a slot gave up against the best tier in its conditions.",
    "Tuned threshold": "A ladder of tiers against orders per rider. It is tuned with the"
    " simulator's true figures, which no user has, so it flatters the rule.",
    "Always N": "Charges the surcharge N in every slot.",
}
DISPATCH_TERMS = {
    "Dispatch reward": "A gain for each priority point loaded, less driving and expired packages.",
    "On-time rate": "The share that was loaded, of the packages that were loaded or expired.",
    "Planner": "Assigns the waiting packages to the coming trucks, and sends the first truck's.",
    "Other rules": "Load the oldest (first-in-first-out), the soonest due (earliest-deadline) or"
    " the most important (priority).",
}
COMPARISON_TERMS = {
    "Learners": "zonetide is the worker's PPO with its warm start. The others start cold. With"
    " -gae they use generalised advantages, and with -sparse a sparse reward.",
    "Interval": "The 95% interval of the lead over the best rule, paired seed by seed.",
    "Price response": "Orders fall by the factor exp(-response x surcharge).",
    "Oracle": "A bound that knows the true market and picks each window's best tier. It ignores"
    " what a price does to later windows, so a contender can pass it slightly.",
    "Hindsight": "A bound that loads the trucks knowing every arrival in advance.",
}


def glossary(terms: dict[str, str]) -> Markup:
    if not terms:
        return Markup()
    entries = (join([tag("dt", term), tag("dd", meaning)]) for term, meaning in terms.items())
    return tag("section", tag("h2", "Terms"), tag("dl", *entries))


def contender(name: str) -> Markup:
    return swatched(name, colour_of(name))


def verdict(name: str, reward: float, best: float, unit: str) -> str:
    """How `name` did against the best rule. A share of a loss would mislead, so none is given."""
    lead = reward - best
    if abs(lead) < 0.005:
        return f"{name} ties with the best rule"
    share = abs(lead) / best if best > 0 else 0
    if 0 < share < _LEVEL:
        return f"{name} is level with the best rule ({lead / best:+.2%})"
    size = f"{share:.1%}" if 0 < share < 10 else f"{abs(lead):,.2f} {unit}"
    return f"{name} {'leads' if lead > 0 else 'trails'} the best rule by {size}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def known(value: float | None, form: str) -> str:
    return "n/a" if value is None else format(value, form)
