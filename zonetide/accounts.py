"""Controls, explanations and evaluations, as text."""

import time
from typing import TYPE_CHECKING, Any

import click

from streams.controls import Control
from streams.kafka.steering import Given, Status
from zonetide.settings import Printing
from zonetide.terminal import as_json, show_notes, show_table

if TYPE_CHECKING:
    from streams.evidence.evaluate import Evaluation

_MOST_PACKAGES = 40
_HISTORY = 10


def show_given(given: Given) -> None:
    control = given.control
    click.echo(f"{control.id}: {control.describe()}")
    for old in given.ended:
        looser = old.kind == "cap" and (
            control.kind == "undo" or (control.amount or 0) > (old.amount or 0)
        )
        click.echo(f"It {'LIFTS' if looser else 'ends'} {old.id}: {old.describe()}")
        if control.kind == "undo" and old.kind in ("cap", "floor", "fix"):
            click.echo(
                "Prices that it set stay until their windows end. `fix` or `cap` replaces them."
            )
    if not given.zone_is_known:
        click.echo(f"WARNING: no event has come from zone {control.zone!r}. Check its spelling.")
    if _has_ended(control):
        click.echo("WARNING: its --until has passed, so it binds only events from before then.")
    _controls("Standing", given.active)


def _has_ended(control: Control) -> bool:
    return not control.covers(time.time(), float("inf"))


def _controls(title: str, controls: list[Control]) -> None:
    rows = [
        [
            c.id,
            c.describe() + " (ended)" * _has_ended(c),
            f"{c.time:%Y-%m-%d %H:%M:%SZ}",
            c.author,
            c.reason,
        ]
        for c in controls
    ]
    show_table([title, "control", "given", "by", "reason"], rows, left=5)


def show_status(status: Status, printing: Printing) -> None:
    if printing.as_json:
        lists = {
            name: [c.shown() for c in controls]
            for name, controls in (("active", status.active), ("history", status.history))
        }
        names = ("deciding", "latest", "paused")
        policies = {
            task: dict(zip(names, own, strict=True)) for task, own in status.policies.items()
        }
        click.echo(as_json(lists | {"policies": policies}))
        return
    for task, (deciding, latest, paused) in status.policies.items():
        newest = "" if deciding == latest else f", though the latest is {latest}"
        click.echo(f"{task}: version {deciding} decides{newest}{'; learning is paused' * paused}")
    click.echo(
        f"Controls that stand: {len(status.active)}. Configured bounds are on the status page."
    )
    _controls("Standing", status.active)
    _controls("Latest given", status.history[-_HISTORY:])


def _listed(fields: dict[str, Any]) -> str:
    known = {name: value for name, value in fields.items() if value is not None}
    said = (
        f"{name} {value:{'.10g' if isinstance(value, float) else ''}}"
        for name, value in known.items()
    )
    return ", ".join(said) or "none"


def show_account(account: dict[str, Any]) -> None:
    priced = account["task"] == "surcharge"
    price = "surcharge {surcharge:g} from {valid_from} until {valid_until}"
    what = (price if priced else "the load of truck {truck_id!r} at {timestamp}").format(**account)
    explored = "explored" if account["explored"] else "did not explore"
    by = f"policy version {account['policy_version']}, which {explored}"
    if account["rule"]:
        asked = f", which asked for {account['proposal']:g}" if priced else ""
        by = f"rule {account['rule']}{asked}" + (
            f"; cause: {account['cause']}" if account["cause"] else ""
        )
    elif account["source"] == "override":
        by = "a control or a configured bound"
    controls = [
        f"{c['id']} ({c['says']}, by {c['author']!r} at {c['time']}: {c['reason']!r})"
        if "says" in c
        else c["id"]
        for c in account["controls"]
    ]
    again = {
        True: "to the same result",
        False: "TO ANOTHER RESULT",
        None: "no: it needs --run-rule, or packages older than the journal",
    }
    lines = {
        "Proposed" if account["shadow"] else "Decided": f"{what}, in zone {account['zone_id']!r}",
        "By": by,
        "At": f"{account['decided_at']:%Y-%m-%dT%H:%M:%SZ}",
        "Inputs": _listed(account["inputs"]),
        "Guardrails": _listed(
            {k: v for k, v in account["guardrails"].items() if (k, v) != ("max_explore", 1)}
        ),
        "Controls": "; ".join(controls),
        "Supersedes": account.get("supersedes"),
        "Replaced by": account.get("superseded_by"),
        "Log-probability": account.get("log_probability"),
        "Outcome": _listed(account["outcome"])
        if account["outcome"]
        else "with its replacement"
        if account.get("superseded_by")
        else "not known",
        "Recomputed": again[account["recomputed"]],
    }
    for name, said in lines.items():
        if said:
            click.echo(f"{name + ':':<17}{said}")
    if priced:
        rows = [
            [f"{c['surcharge']:g}", f"{c['probability']:.6f}", c["removed_by"] or ""]
            for c in account["choices"]
        ]
        show_table(["Tier", "probability", "removed by"], rows, left=3)
        if not any(account["probabilities"]):
            click.echo("The price is not one of the tiers.")
        return
    for title, packages in (("Loaded", account["loaded"]), ("Left", account["left"])):
        rows = [
            [
                p["package_id"],
                str(p["priority"]),
                p["deadline"],
                "" if p["score"] is None else f"{p['score']:.1f}",
                p.get("why", ""),
            ]
            for p in packages[:_MOST_PACKAGES]
        ]
        show_table(
            [title, "priority", "deadline", "score", "why" * (title == "Left")], rows, left=5
        )
        if len(packages) > _MOST_PACKAGES:
            click.echo(f"and {len(packages) - _MOST_PACKAGES:,} more, which --json lists")


def _interval(found: dict[str, float], sign: str = "") -> str:
    return "{value:{0}.2f} ({low:{0}.2f} to {high:{0}.2f})".format(sign, **found)


def show_evaluation(found: "Evaluation") -> None:
    earned = (
        "" if found.logged_reward is None else f" They earned {found.logged_reward:.2f} a slot."
    )
    click.echo(f"{found.prices:,} priced slots, of which {found.usable:,} can be weighed.{earned}")
    if own := found.agreement:
        share = f" ({own['same'] / own['compared']:.1%})" if own["compared"] else ""
        click.echo(
            f"\nShadow: {own['proposals']:,} proposals, {own['compared']:,} with the price charged."
            f" The same in {own['same']:,}{share},"
            f" higher in {own['higher']:,}, lower in {own['lower']:,}."
        )
    for trial in found.trials:
        lead = f" The policy leads by {_interval(trial.lead, '+')} a slot." if trial.lead else ""
        arms = (
            "{} {:,} zone-days, {:,} slots, {:,} without an outcome".format(*arm)
            for arm in zip(
                ("policy:", "rule:"),
                trial.zone_days,
                trial.slots,
                trial.without_outcome,
                strict=True,
            )
        )
        click.echo("\n  ".join([f"\nTrial {trial.control}: {trial.verdict}.{lead}", *arms]))
    for judged in found.candidates:
        click.echo(
            f"\n{judged.name}: {judged.verdict}; effective sample {judged.effective_size:,.0f}"
        )
        for name, estimate in (judged.estimates or {}).items():
            click.echo(
                f"  {name.replace('_', ' '):<20}{_interval(estimate, '+' * (name == 'lead'))}"
            )
    show_notes([*found.notes, "Brackets hold 95% intervals."])
