"""JSON Schema for the records on every public topic."""

from typing import Any

from pydantic import TypeAdapter

from streams.controls import Control
from streams.events import EVENT
from streams.outputs import DeadLetter, Dispatch, Surcharge, Update

_WRITTEN: dict[str, Any] = {
    "surcharges": Surcharge,
    "dispatches": Dispatch,
    "proposals": Surcharge | Dispatch,
    "updates": Update,
    "dead-letters": DeadLetter,
    "controls": Control,
}


def schemas() -> dict[str, dict[str, Any]]:
    adapters = {"events": EVENT} | {name: TypeAdapter(kind) for name, kind in _WRITTEN.items()}
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {name: dialect | adapter.json_schema() for name, adapter in adapters.items()}
