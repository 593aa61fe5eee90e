"""Array types, and the one stored format: safetensors with a versioned JSON header."""

import struct
import zlib
from collections.abc import Sequence
from itertools import starmap
from typing import Any

import numpy as np
import orjson
import safetensors.numpy
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Keys = NDArray[np.uint64]
Arrays = dict[str, NDArray[Any]]
Header = dict[str, Any]

FORMAT = 1


class FormatError(ValueError):
    """Stored bytes are damaged, of another kind, or from a newer release."""


def pack(kind: str, header: Header, arrays: Arrays) -> bytes:
    """Serialise arrays with a header and a checksum. Nothing in the result is executable."""
    text = orjson.dumps({"kind": kind, "format": FORMAT, **header})
    tensors: Arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    tensors["header"] = np.frombuffer(text, np.uint8)
    return safetensors.numpy.save({**tensors, "crc32": np.array([_checksum(tensors)], np.uint32)})


def unpack(kind: str, raw: bytes) -> tuple[Header, Arrays]:
    """Reverse `pack`, or raise `FormatError`."""
    damaged = FormatError(f"is damaged, or is not a zonetide {kind}")
    try:
        arrays: Arrays = safetensors.numpy.load(raw)
        intact = arrays.pop("crc32").item() == _checksum(arrays)
        header = orjson.loads(arrays.pop("header").tobytes())
        found, version = header.pop("kind"), header.pop("format")
    except (safetensors.SafetensorError, KeyError, ValueError) as error:
        raise damaged from error
    if not intact or found != kind:
        raise damaged
    check_format(version)
    return header, arrays


def _checksum(arrays: Arrays) -> int:
    crc = 0
    for name in sorted(arrays):
        crc = zlib.crc32(arrays[name].data, zlib.crc32(name.encode(), crc))
    return crc


def check_format(version: object) -> None:
    if version != FORMAT:
        raise FormatError(
            f"has format {version}, and this release reads {FORMAT}: upgrade zonetide"
        )


def table(rows: Sequence[Sequence[float]]) -> Floats:
    """Rows of equal length as a read-only array, in a third of the time that `np.array` takes."""
    packed = starmap(struct.Struct(f"{len(rows[0])}d").pack, rows)
    return np.frombuffer(b"".join(packed)).reshape(len(rows), -1)


def nest(groups: dict[str, Arrays]) -> Arrays:
    """Join named groups of arrays into one, as `group.name`."""
    return {f"{group}.{name}": a for group, arrays in groups.items() for name, a in arrays.items()}


def group(arrays: Arrays, name: str) -> Arrays:
    """Take one group back out of `nest`."""
    prefix = f"{name}."
    return {key.removeprefix(prefix): a for key, a in arrays.items() if key.startswith(prefix)}
