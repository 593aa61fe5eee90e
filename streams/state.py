"""How an actor's state is cut into small keyed records, each with a format version."""

from typing import Any

import orjson

from agent.arrays import FORMAT, FormatError, check_format

# A value of None deletes the key.
Change = tuple[bytes, bytes | None]


def encode(value: Any) -> bytes:
    """JSON. The copy is of its exact size: what orjson returns holds on to 4 kB, however short."""
    return bytes(memoryview(orjson.dumps(value, option=orjson.OPT_UTC_Z)))


def change(key: tuple[Any, ...], value: Any) -> Change:
    """For a record that is kept a while before it is written."""
    return encode(key), None if value is None else encode((FORMAT, value))


def stored(value: Any) -> bytes:
    return orjson.dumps((FORMAT, value))


def read(raw: bytes) -> Any:
    """Return the value that `stored` was given."""
    try:
        version, value = orjson.loads(raw)
    except (ValueError, TypeError) as error:
        raise FormatError("is damaged") from error
    check_format(version)
    return value
