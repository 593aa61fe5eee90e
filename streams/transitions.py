"""The learner's log: actors write finished transitions and marks of their progress to it."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from agent.arrays import Floats, pack, unpack
from agent.batch import BATCH_OF, Batch, Task, take

# A part is one record, so it stays well below the broker's limit.
_PART_BYTES = 500_000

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
    for rows in np.split(order, np.flatnonzero(np.diff(windows[order])) + 1):
        for start in range(0, len(rows), most):
            yield Part(task, int(windows[rows[0]]), tiers, take(batch, rows[start : start + most]))


def encode(entry: Entry) -> bytes:
    if isinstance(entry, Mark):
        return pack("transition record", {"mark": entry._asdict()}, {})
    if isinstance(entry, Residents):
        return pack("transition record", {"residents": entry._asdict()}, {})
    header = {"task": entry.task, "window": entry.window, "tiers": entry.tiers}
    return pack("transition record", header, entry.batch._asdict())


def decode(raw: bytes) -> Entry:
    header, arrays = unpack("transition record", raw)
    if "mark" in header:
        return Mark(**header["mark"])
    if "residents" in header:
        return Residents(**header["residents"])
    batch = BATCH_OF[header["task"]](**arrays)
    return Part(header["task"], header["window"], tuple(header["tiers"]), batch)
