"""Makes commands from groups of options, each declared once for flags, variables and TOML."""

import inspect
import os
import tomllib
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

import click
from pydantic import AwareDatetime, ValidationError
from pydantic.fields import FieldInfo

from agent.settings import Options
from streams.errors import InputError
from streams.kafka.settings import KEY_PASSWORD, SASL_PASSWORD

Group = TypeVar("Group", bound=Options)
_LIST = "A,B"
# Marks a flag whose second value must not silently replace its first.
ONCE: dict[str, Any] = {"once": True}


class Command(click.Command):
    """A decorator. Each of `run`'s parameters is annotated with a group, and gets it validated.

    One that is annotated `str` is a positional argument.
    """

    def __init__(self, run: Callable[..., None]) -> None:
        hints = {name: hint for name, hint in get_type_hints(run).items() if name != "return"}
        arguments = [name for name in list(hints) if hints[name] is str and hints.pop(name)]
        self.groups: list[type[Options]] = list(hints.values())
        fields = {name: info for group in self.groups for name, info in fields_of(group).items()}

        def callback(config: Path | None, **flags: Any) -> None:
            _check_variables(fields)
            placed = {name: flags.pop(name) for name in arguments}
            given = _from_file(config, fields) if config else {}
            given |= {name: value for name, value in flags.items() if value is not None}
            run(**placed, **{name: build(group, given) for name, group in hints.items()})

        params: list[click.Parameter] = [click.Argument([name]) for name in arguments]
        params += [_option(name, info) for name, info in fields.items()]
        params.append(
            click.Option(
                ["--config"],
                type=Path,
                metavar="PATH",
                envvar="ZONETIDE_CONFIG",
                help="A TOML file of options.",
            )
        )
        super().__init__(run.__name__, callback=callback, params=params, help=inspect.getdoc(run))


def fields_of(group: type[Options]) -> dict[str, FieldInfo]:
    return {info.alias or name: info for name, info in group.model_fields.items()}


def build(group: type[Group], given: Mapping[str, Any]) -> Group:
    """Validate the values in `given` that belong to `group`, or name the first that is wrong."""
    fields = fields_of(group)
    own = {name: given[name] for name in fields if name in given}
    for name, value in own.items():
        if isinstance(value, str) and _metavar(fields[name].annotation) == _LIST:
            own[name] = [item.strip() for item in value.split(",") if item.strip()]
    try:
        return group(**own)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = problem["msg"].removeprefix("Value error, ")
        if not problem["loc"]:
            raise InputError(cause) from None
        name = str(problem["loc"][0])
        if problem["type"] == "missing" and len(problem["loc"]) == 1:
            raise InputError(f"{flag(name)} is required") from None
        value = f" {given[name]}" if name in given and len(problem["loc"]) < 2 else ""
        value += "".join(
            f", entry {at + 1}" if isinstance(at, int) else f", {at}" for at in problem["loc"][1:]
        )
        raise InputError(f"{flag(name)}{value}: {cause[0].lower()}{cause[1:]}") from None


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _option(name: str, info: FieldInfo) -> click.Option:
    shared: dict[str, Any] = {"default": None, "envvar": f"ZONETIDE_{name.upper()}"}
    if info.annotation is bool:
        names = f"{flag(name)}/{flag('no_' + name)}" if info.default else flag(name)
        return click.Option([names, name], is_flag=True, help=info.description, **shared)
    default = (
        "" if info.is_required() or info.default in (None, ()) else f"  [{spell(info.default)}]"
    )
    meaning = f"{info.description}{default}"
    if info.json_schema_extra == ONCE:
        shared |= {"multiple": True, "callback": _only, "type": _Whole()}
    return click.Option(
        [flag(name), name], metavar=_metavar(info.annotation), help=meaning, **shared
    )


class _Whole(click.types.StringParamType):
    def split_envvar_value(self, rv: str) -> list[str]:
        return [rv]


def _only(_: click.Context, option: click.Parameter, values: tuple[str, ...]) -> str | None:
    if len(values) > 1:
        raise InputError(f"{option.opts[0]} was given {len(values)} times: give one a command")
    return values[0] if values else None


def spell(value: Any) -> str:
    """A value as it is typed after its flag."""
    if isinstance(value, tuple):
        return ",".join(map(spell, value))
    return f"{value:g}" if isinstance(value, float) else str(value)


def _metavar(annotation: Any) -> str:
    if get_origin(annotation) is Literal:
        return "|".join(get_args(annotation))
    if get_origin(annotation) is tuple:
        return "JSON" if hasattr(get_args(annotation)[0], "model_fields") else _LIST
    if get_args(annotation):
        return _metavar(get_args(annotation)[0])
    return {Path: "PATH", str: "TEXT", AwareDatetime: "TIME"}.get(annotation, "N")


def _from_file(path: Path, own: Mapping[str, FieldInfo]) -> dict[str, Any]:
    """One file serves all commands, so a key is unknown only if none of them has it."""
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{path}: is not UTF-8 TOML: {error}") from None
    given = {key.lower().replace("-", "_"): value for key, value in table.items()}
    if len(given) < len(table):
        raise InputError(f"{path}: names one option twice, in two spellings")
    if given.keys() - own.keys():
        try:
            check_names(given, _all_groups())
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
    return given


def check_names(given: Iterable[str], groups: Iterable[type[Options]]) -> None:
    known = {name for group in groups for name in fields_of(group)}
    for name in sorted(set(given) - known):
        close = get_close_matches(name, known, 1)
        raise InputError(
            f"{name!r} is not an option" + (f": did you mean {close[0]}?" if close else "")
        )


def _check_variables(own: Mapping[str, FieldInfo]) -> None:
    """Refuse only a near miss: Kubernetes sets its own variables for a Service named zonetide."""
    for variable in os.environ.keys() - {SASL_PASSWORD, KEY_PASSWORD}:
        name = variable.removeprefix("ZONETIDE_").lower()
        close = get_close_matches(name, own, 1, 0.85) if variable.startswith("ZONETIDE_") else []
        if (
            close
            and name not in own
            and not any(name in fields_of(group) for group in _all_groups())
        ):
            raise InputError(
                f"{variable} is not an option: did you mean ZONETIDE_{close[0].upper()}?"
            )


def _all_groups() -> list[type[Options]]:
    return [group for groups in command_groups().values() for group in groups]


def command_groups() -> dict[str, list[type[Options]]]:
    """The groups of options that each command takes."""
    from zonetide.cli import COMMANDS

    groups: dict[str, list[type[Options]]] = {}
    for name in COMMANDS:
        command = import_module(f"zonetide.commands.{name}").command
        parts = {f"{name} {part}": own for part, own in getattr(command, "commands", {}).items()}
        groups |= {title: own.groups for title, own in (parts or {name: command}).items()}
    return groups
