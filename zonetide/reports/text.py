"""A profile as lines for a terminal, and the tables that its page shows too."""

from collections.abc import Sequence
from typing import NamedTuple

from simulator.profile import Profile
from simulator.profile.extent import Extent
from simulator.profile.packages import PackageProfile
from simulator.profile.prices import Condition
from simulator.profile.rewards import Spread, TierReward, Volatility
from simulator.profile.slots import SlotProfile
from zonetide.reports.words import counted, known


class Listing(NamedTuple):
    header: list[str]
    rows: list[list[str]]


def profile_lines(profile: Profile) -> list[str]:
    """The notes come last, and are among the lines."""
    blocks = _slots(profile.slots) if profile.slots else []
    blocks += _packages(profile.packages) if profile.packages else []
    if profile.notes:
        blocks.append([f"Note: {note}" for note in profile.notes])
    return [line for block in blocks if block for line in ("", *block)][1:]


def span(extent: Extent) -> str:
    return f"{extent.first:%Y-%m-%d %H:%M} to {extent.last:%Y-%m-%d %H:%M} UTC"


def size(extent: Extent, noun: str) -> str:
    return f"{counted(extent.distinct, noun)} in {counted(extent.zones, 'zone')}"


def sifting(extent: Extent) -> str:
    return (
        f"{counted(extent.rows, 'row')}: {extent.rejected:,} rejected, {extent.repeats:,} repeated"
    )


def weather(of: Condition | Volatility) -> str:
    return f"{'rain' if of.rain else 'dry'}, {'peak' if of.peak else 'off-peak'}"


def tier_name(of: TierReward) -> str:
    return "not a tier" if of.tier is None else f"surcharge {of.tier:g}"


def slot_facts(slots: SlotProfile) -> list[list[str]]:
    prices = slots.prices
    return [
        ["Missing windows", f"{slots.missing_windows:,}"],
        ["Zones with gaps", f"{slots.zones_with_gaps:,}"],
        ["Slots with no orders", f"{slots.no_orders_share:.1%}"],
        ["Prices that are not a tier", known(prices.off_tier if prices else None, ",")],
        ["Jumps of two tiers or more", known(prices.jump_share if prices else None, ".1%")],
    ]


def package_facts(packages: PackageProfile) -> list[list[str]]:
    least, _, median, _, most = packages.hours_to_deadline
    capacity = packages.capacity
    return [
        ["Arrivals per zone and day", f"{packages.arrivals_per_zone_day:,.1f}"],
        ["Most in one zone and day", f"{packages.most_in_a_zone_day:,}"],
        ["Hours to deadline, median", f"{median:,.1f}"],
        ["Hours to deadline, 5th to 95th percentile", f"{least:,.1f} to {most:,.1f}"],
        ["Late on arrival", f"{packages.late_on_arrival:,}"],
        ["Places on the assumed trucks", f"{capacity.places:,}"],
        ["Arrivals per place", known(capacity.arrivals_per_place, ",.2f")],
        ["Zones with more arrivals than places", f"{capacity.zones_over:,}"],
    ]


def columns(slots: SlotProfile) -> Listing:
    rows = [
        [name, f"{own.known:,}", f"{own.missing:,}", f"{own.unreadable:,}"]
        for name, own in slots.columns.items()
    ]
    return Listing(["Optional column", "known", "missing", "unreadable"], rows)


def gaps(slots: SlotProfile) -> Listing:
    rows = [[gap.zone_id, f"{gap.missing:,}", f"{gap.windows:,}"] for gap in slots.worst_gaps]
    return Listing(["Zone with gaps", "missing windows", "out of"], rows)


def spreads(title: str, rewards: dict[str, Spread]) -> Listing:
    rows = [
        [name, f"{own.count:,}", known(own.mean, ",.2f"), known(own.deviation, ",.2f")]
        for name, own in rewards.items()
    ]
    return Listing([title, "slots", "mean", "standard deviation"], rows)


def busiest(packages: PackageProfile) -> Listing:
    rows = [[z.zone_id, f"{z.arrivals:,}", f"{z.places:,}"] for z in packages.capacity.busiest]
    return Listing(["Busiest zone", "arrivals", "places"], rows)


def _slots(slots: SlotProfile) -> list[list[str]]:
    listings = [columns(slots), gaps(slots)]
    if slots.rewards:
        by_tier = {tier_name(own): own.reward for own in slots.rewards.by_tier or ()}
        by_weather = {weather(own): own.reward for own in slots.rewards.volatility}
        listings += [spreads("Logged reward", by_tier), spreads("Volatility of reward", by_weather)]
    if slots.prices:
        untried = [
            [f"{c.band}, {weather(c)}", f"{c.slots:,}", ", ".join(f"{f:g}" for f in c.untried)]
            for c in slots.prices.conditions
            if c.untried
        ]
        listings.append(Listing(["Orders per rider", "slots", "surcharges never tried"], untried))
    return _blocks(slots.extent, "slot", slot_facts(slots), listings)


def _packages(packages: PackageProfile) -> list[list[str]]:
    count = packages.extent.distinct
    mix = Listing(
        ["Priority", *map(str, range(1, len(packages.priorities) + 1))],
        [["share", *(f"{own / count:.0%}" for own in packages.priorities)]],
    )
    return _blocks(packages.extent, "package", package_facts(packages), [mix, busiest(packages)])


def _blocks(
    extent: Extent, noun: str, facts: list[list[str]], listings: list[Listing]
) -> list[list[str]]:
    opening = [f"{size(extent, noun)}, {span(extent)} ({sifting(extent)})."]
    tables = (_aligned([header, *rows]) for header, rows in listings if rows)
    return [opening, _aligned(facts), *tables]


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    # A zone's id may hold characters that a terminal would obey.
    rows = [["".join(c if c.isprintable() else "?" for c in cell) for cell in row] for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows]
