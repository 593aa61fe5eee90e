"""Finds rules by name, the user's among them, and checks what they answer.

A user's rule is named `module:function` or `path.py:function`. Where one fails, the next answers,
and a built-in rule comes last.
"""

import pkgutil
import runpy
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from math import isfinite
from typing import Any, TypeVar

from streams import limits
from streams.backlog import Parcel
from streams.errors import InputError
from streams.rules import LOADING_RULES, PRICING_RULES, Conditions, Departure
from streams.settings import LOAD_FALLBACK, PRICE_FALLBACK

Answer = TypeVar("Answer")


def find(name: str, built_in: Mapping[str, Any]) -> Any:
    """Return the rule, or raise `ValueError`."""
    if name in built_in:
        return built_in[name]
    if ":" not in name:
        raise ValueError(f"must be {', '.join(built_in)}, module:function or path.py:function")
    return _load(name)


@cache
def _load(name: str) -> Any:
    place, _, function = name.rpartition(":")
    try:
        rule = (
            runpy.run_path(place)[function] if place.endswith(".py") else pkgutil.resolve_name(name)
        )
    except Exception as error:
        raise ValueError(f"cannot be loaded: {type(error).__name__}: {error}") from error
    if not callable(rule):
        raise ValueError("is not a function")
    return rule


def price(
    names: Iterable[str | None], conditions: Conditions, failures: list[str]
) -> tuple[str, float]:
    """Return the first rule that answers, and its price."""

    def ask(name: str) -> float:
        answer = float(find(name, PRICING_RULES)(conditions))
        if not (isfinite(answer) and 0 <= answer <= limits.MONEY):
            raise ValueError(f"returned {answer}, which is not a surcharge")
        return answer

    return _first(names, PRICE_FALLBACK, ask, conditions.zone_id, failures)


def load(
    names: Iterable[str | None], groups: list[list[Parcel]], truck: Departure, failures: list[str]
) -> tuple[str, list[Parcel]]:
    """Return the first rule that answers, and its load. A group goes whole before the next."""

    def ask(name: str) -> list[Parcel]:
        loaded: list[Parcel] = []
        for group in groups:
            room = truck.capacity - len(loaded)
            if group is not groups[-1] and len(group) <= room:
                loaded += group
                continue
            chosen = list(find(name, LOADING_RULES)(list(group), truck._replace(capacity=room)))
            if name not in LOADING_RULES:
                _check(chosen, group, room)
            return loaded + chosen
        return loaded

    return _first(names, LOAD_FALLBACK, ask, truck.zone_id, failures)


def raise_first(failures: list[str]) -> None:
    """Offline, a failure is an error: no other rule may answer in its place."""
    if failures:
        raise InputError(failures[0])


def price_or_raise(name: str, conditions: Conditions) -> float:
    failures: list[str] = []
    _, answer = price([name], conditions, failures)
    raise_first(failures)
    return answer


def _check(chosen: list[Any], offered: list[Parcel], room: int) -> None:
    if len(chosen) > room:
        raise ValueError(f"returned {len(chosen)} packages for {room} places")
    if len(set(map(id, chosen)) & set(map(id, offered))) < len(chosen):
        raise ValueError("must return packages from the list that it is given, each once")


def _first(
    names: Iterable[str | None],
    last: str,
    ask: Callable[[str], Answer],
    zone_id: str,
    failures: list[str],
) -> tuple[str, Answer]:
    for name in dict.fromkeys(filter(None, names)):
        try:
            return name, ask(name)
        except Exception as error:
            failures.append(f"rule {name} failed in zone {zone_id!r}: {error!r}")
    return last, ask(last)
