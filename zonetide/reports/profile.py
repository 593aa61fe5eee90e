"""The page for a profile."""

from functools import partial

from markupsafe import Markup

from simulator.profile import Profile
from simulator.profile.extent import Extent
from simulator.profile.packages import PackageProfile
from simulator.profile.prices import Prices
from simulator.profile.rewards import Spread
from simulator.profile.slots import SlotProfile
from zonetide.reports import curves, markup, rows, text
from zonetide.reports.markup import table, tag
from zonetide.reports.style import BLUE, ORANGE

_LOGGED = "from the log"
_figure = partial(markup.figure, source=_LOGGED)
_assumed = partial(markup.figure, source="trucks assumed")


def profile_page(profile: Profile) -> str:
    answers, sections = [], []
    if profile.slots:
        answers.append(_answer(profile.slots.extent, "slot"))
        sections.append(_slots(profile.slots))
    if profile.packages:
        answers.append(_answer(profile.packages.extent, "package"))
        sections.append(_packages(profile.packages))
    return markup.page(
        "What the logs hold",
        "The figures are counted from the logs. What a note says of the market or the oracle is"
        " simulated.",
        markup.grid(*answers),
        markup.notes(profile.notes),
        *sections,
    )


def _blue(_: str) -> str:
    return BLUE


def _answer(extent: Extent, noun: str) -> Markup:
    size, span, sifting = text.size(extent, noun), text.span(extent), text.sifting(extent)
    return markup.answer(f"{noun} log", size, span, sifting, _LOGGED)


def _slots(slots: SlotProfile) -> Markup:
    cards = [
        _figure(
            "At a glance",
            "A window is missing if it lies between a zone's first slot and its last. A jump is"
            " between a zone's consecutive windows.",
            table(["Figure", "value"], text.slot_facts(slots)),
        ),
        _figure(
            "Optional columns",
            "Over all accepted rows. An unreadable cell was filled, but could not be used.",
            table(*text.columns(slots)),
        ),
    ]
    if slots.rewards:
        if slots.rewards.by_tier:
            by_tier = {text.tier_name(own): own.reward for own in slots.rewards.by_tier}
            cards += _spreads("Logged reward by tier", "Tier", by_tier)
        by_weather = {text.weather(own): own.reward for own in slots.rewards.volatility}
        cards += _spreads("Volatility by rain and peak", "Condition", by_weather)
    if slots.prices:
        cards.append(_coverage(slots.prices, slots.tiers))
    if slots.worst_gaps:
        about = "Hours when a zone is closed count too."
        cards.append(_figure("Worst gaps", about, table(*text.gaps(slots)), wide=True))
    about = f"A slot is one zone in one {slots.window_minutes}-minute window."
    return markup.section("Slots", about, *cards)


def _spreads(title: str, heading: str, rewards: dict[str, Spread]) -> list[Markup]:
    quantiles = {name: own.quantiles for name, own in rewards.items() if own.quantiles}
    return [
        _figure(
            title,
            "A slot's reward is revenue, less rider cost and the lateness penalty.",
            table(*text.spreads(heading, rewards)),
        ),
        _figure(
            f"Spread of reward by {heading.lower()}",
            "The median, the middle half, and the 5th to 95th percentile.",
            rows.boxes(quantiles, _blue),
        ),
    ]


def _coverage(prices: Prices, tiers: tuple[float, ...]) -> Markup:
    never = tag("strong", "never", style=f"color:{ORANGE}")
    body = (
        [
            own.band,
            text.weather(own),
            f"{own.slots:,}",
            *(f"{count:,}" if count else never for count in own.slots_by_tier),
        ]
        for own in prices.conditions
    )
    return _figure(
        "Which tiers were tried",
        "Slots at each surcharge, in each condition that the log met.",
        table(["Orders per rider", "condition", "slots", *(f"at {fee:g}" for fee in tiers)], body),
        wide=True,
    )


def _packages(packages: PackageProfile) -> Markup:
    times, count = packages.times, packages.extent.distinct
    room = [packages.capacity.places_per_day] * len(times)
    daily = [
        curves.Series("arrivals", BLUE, times, packages.arrivals_per_day),
        curves.Series("places on the assumed trucks", ORANGE, times, room),
    ]
    mix = {f"priority {n}": own / count for n, own in enumerate(packages.priorities, 1)}
    notice = {band: own / count for band, own in packages.deadline_bands.items()}
    return markup.section(
        "Packages",
        "A place is room for one package on one truck.",
        _assumed(
            "At a glance",
            f"Days are local calendar days: {packages.days:,} in all.",
            table(["Figure", "value"], text.package_facts(packages)),
        ),
        _assumed(
            "Arrivals against capacity",
            f"Over all zones.{curves.averaged(packages.days)}",
            curves.lines(daily, "packages a day"),
        ),
        _figure("Priority mix", "10 is the most important.", rows.bars(mix, ".1%", _blue)),
        _figure("Time to deadline", "From a package's arrival.", rows.bars(notice, ".1%", _blue)),
        _assumed("Busiest zones", "Over the whole log.", table(*text.busiest(packages)), wide=True),
    )
