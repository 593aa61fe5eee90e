"""The learner's log: actors write finished transitions and marks of their progress to it."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np

from agent.arrays import Floats, pack, unpack
from agent.batch import BATCH_OF, Batch, Task, take

# A part is one record, so it stays well below the broker's limit.
_PART_BYTES = 500_000
_KIND = "transition record"

Status = Literal["behind", "ticked", "live", "idle"]


class Part(NamedTuple):
    """Transitions whose reward became final in the window that starts at `window`."""

    task: Task
    window: int
    tiers: tuple[float, ...]
    batch: Batch


class Mark(NamedTuple):
    """A partition is done with every window before `window`, which is None until it has a time.

    It is `behind` with events still to read, `ticked` while ticks give its time, and `idle` once
    it has been caught up and silent for a few seconds.
    """

    partition: int
    window: int | None
    status: Status
    zones: int


class Residents(NamedTuple):
    """Zones that a partition began to hold, each with its first offset, or that it dropped."""

    task: Task
    partition: int
    came: list[tuple[str, int]]
    gone: list[str]


Entry = Part | Mark | Residents


def split(task: Task, tiers: tuple[float, ...], batch: Batch, windows: Floats) -> Iterator[Part]:
    """Cut a batch into parts, given the window of each row."""
    most = max(1, _PART_BYTES * len(windows) // sum(column.nbytes for column in batch))
    order = np.argsort(windows, kind="stable")
    batch, windows = take(batch, order), windows[order]
    edges = [0, *(np.flatnonzero(np.diff(windows)) + 1).tolist(), len(windows)]
    for first, end in pairwise(edges):
        for start in range(first, end, most):
            rows = slice(start, min(start + most, end))
            yield Part(task, int(windows[first]), tiers, take(batch, rows))


def encode(entry: Entry) -> bytes:
    """A part's columns are laid end to end, as each array that is packed alone costs 10 µs."""
    if isinstance(entry, Mark):
        return pack(_KIND, {"mark": entry._asdict()}, {})
    if isinstance(entry, Residents):
        return pack(_KIND, {"residents": entry._asdict()}, {})
    layout = [(column.dtype.str, column.shape) for column in entry.batch]
    header = {"task": entry.task, "window": entry.window, "tiers": entry.tiers, "layout": layout}
    raw = b"".join([column.tobytes() for column in entry.batch])
    return pack(_KIND, header, {"columns": np.frombuffer(raw, np.uint8)})


def decode(raw: bytes) -> Entry:
    header, arrays = unpack(_KIND, raw)
    if "mark" in header:
        return Mark(**header["mark"])
    if "residents" in header:
        return Residents(**header["residents"])
    columns: list[Any] = []
    start = 0
    for dtype, shape in header["layout"]:
        columns.append(np.ndarray(shape, dtype, arrays["columns"], start))
        start += columns[-1].nbytes
    batch = BATCH_OF[header["task"]](*columns)
    return Part(header["task"], header["window"], tuple(header["tiers"]), batch)
