"""How an actor's state is cut into small keyed records, each with a format version."""

from typing import Any

import orjson

from agent.arrays import FORMAT, FormatError, check_format

# A value of None deletes the key.
Change = tuple[bytes, bytes | None]


def change(key: tuple[Any, ...], value: Any) -> Change:
    stored = None
    if value is not None:
        stored = orjson.dumps((FORMAT, value), option=orjson.OPT_SERIALIZE_NUMPY)
    return orjson.dumps(key), stored


def read(raw: bytes) -> Any:
    """Return the value that `change` stored."""
    try:
        version, value = orjson.loads(raw)
    except (ValueError, TypeError) as error:
        raise FormatError("is damaged") from error
    check_format(version)
    return value
