"""A worker's status page."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from markupsafe import Markup

from agent.batch import TASKS
from streams.outputs import rfc3339
from streams.overview import Overview
from zonetide.reports.curves import Series, lines
from zonetide.reports.markup import aside, figure, page, section, table, tag
from zonetide.reports.style import BLUE, ORANGE, tier_colours


def status_page(seen: Overview) -> str:
    mode = "Shadow mode: it only proposes. " if seen.shadow else ""
    partitions = ", ".join(f"#{number}" for number in seen.partitions) or "none"
    return page(
        f"Status of {seen.prefix}",
        f"{mode}This worker is {'ready' if seen.ready else 'not ready'}, with a lag of"
        f" {seen.lag:,} records. Its partitions: {partitions}.",
        section(
            "Controls and learning", "The same on every worker.", _controls(seen), *_learning(seen)
        ),
        section(
            "Prices",
            "On this worker's partitions, for the latest windows since it started. Times are UTC.",
            *_prices(seen),
        ),
        section("Zones", "Those on this worker's partitions.", _zones(seen)),
        refresh_s=15,
    )


def _card(title: str, about: str, *body: str, wide: bool = False) -> Markup:
    return figure(title, about, *body, wide=wide, source="live")


def _chart(series: Sequence[Series], unit: str) -> Markup:
    return lines(series, unit) if series and series[0].times else aside("Nothing yet.")


def _controls(seen: Overview) -> Markup:
    rows = [
        [
            c.describe(),
            c.id,
            c.author,
            tag("div", c.reason, class_="prose"),
            f"{c.time:%Y-%m-%d %H:%M:%S}" if c.time else "",
        ]
        for c in seen.controls
    ]
    body = table(["Control", "Id", "By", "Reason", "Given"], rows) if rows else aside("None.")
    return _card("Active controls", "The control command changes them.", body, wide=True)


def _learning(seen: Overview) -> list[Markup]:
    cards = []
    for task in TASKS:
        own: list[Any] = [update for update in seen.updates if update["task"] == task]
        state = "paused" if task in seen.paused else "on"
        times = [datetime.fromisoformat(update["window_start"]).timestamp() for update in own]
        rewards = Series("mean reward", BLUE, times, [update["mean_reward"] for update in own])
        names = ("transitions", "kl", "entropy", "clip_fraction", "value_loss")
        latest = [
            [u["window_start"][5:16], *(f"{u[name]:.4g}" for name in names)] for u in own[:-4:-1]
        ]
        cards.append(
            _card(
                f"Learning: {task}",
                f"Version {seen.versions.get(task, 'unknown')} decides, and learning is {state}."
                f" Recent updates that were undone: {sum(not update['epochs'] for update in own)}.",
                _chart([rewards], "reward"),
                table(["Window", "Rows", "KL", "Entropy", "Clipped", "Value loss"], latest),
            )
        )
    return cards


def _prices(seen: Overview) -> list[Markup]:
    windows = seen.recent.in_order()
    told = {window: own.reward / own.outcomes for window, own in windows if own.outcomes}
    priced = {window: own.prices for window, own in windows if own.prices}
    shares = [
        Series(
            name, colour, list(priced), [100 * own[fee] / own.total() for own in priced.values()]
        )
        for fee, (name, colour) in zip(seen.tiers, tier_colours(seen.tiers).items(), strict=True)
    ]
    others = [
        100 * (1 - sum(own[fee] for fee in seen.tiers) / own.total()) for own in priced.values()
    ]
    shares += [Series("other", ORANGE, list(priced), others)] if any(others) else []
    rewards = Series("reward", BLUE, list(told), list(told.values()))
    cards = [
        _card("Reward", "The mean of each window's outcomes.", _chart([rewards], "reward a slot")),
        _card("Tier shares", "Of each window's prices.", _chart(shares, "%")),
    ]
    if counts := seen.recent.agreement:
        rows = [
            [name, f"{count:,}", f"{count / counts.total():.1%}"] for name, count in counts.items()
        ]
        about = "The price really charged, beside the proposal."
        cards.append(_card("Agreement", about, table(["Charged", "Slots", "Share"], rows)))
    return cards


def _zones(seen: Overview) -> Markup:
    rows = [
        [
            zone_id,
            "" if surcharge is None else f"{surcharge:g}",
            "" if window is None else rfc3339(window),
            "" if waiting is None else f"{waiting:,}",
        ]
        for zone_id, window, surcharge, waiting in seen.zones
    ]
    search = Markup('<input name="zone" value="{}" aria-label="Part of a zone id">').format(
        seen.search
    )
    return _card(
        "Latest price and backlog",
        f"Showing {len(rows):,} of {seen.zone_count:,}.",
        tag("form", search, " ", tag("button", "Find")),
        table(["Zone", "Surcharge", "From", "Packages waiting"], rows),
        wide=True,
    )
