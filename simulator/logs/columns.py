"""The columns of each log, and how a file's header is matched to them."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from streams import limits
from streams.errors import InputError


@dataclass(frozen=True)
class Column:
    """One column of a log. `low`, `high` and `unit` apply to numbers."""

    name: str
    kind: Literal["time", "id", "flag", "whole", "real"]
    low: float = 0
    high: float = 0
    unit: str = ""
    required: bool = True


SLOTS = (
    Column("timestamp", "time"),
    Column("zone_id", "id"),
    Column("pending_orders", "whole", 0, limits.COUNT),
    Column("online_riders", "whole", 0, limits.COUNT),
    Column("rain_mm", "real", 0, limits.RAIN_MM, "mm"),
    Column("is_peak", "flag"),
    Column("surcharge", "real", -limits.MONEY, limits.MONEY, "$", required=False),
    Column("gross_revenue", "real", -limits.MONEY, limits.MONEY, "$", required=False),
    Column("rider_cost", "real", -limits.MONEY, limits.MONEY, "$", required=False),
    Column("avg_delivery_min", "real", 0, limits.DELIVERY_MIN, "min", required=False),
)
PACKAGES = (
    Column("timestamp", "time"),
    Column("zone_id", "id"),
    Column("package_id", "id"),
    Column("priority", "whole", 1, 10),
    Column("deadline", "time"),
    Column("distance_km", "real", 0, limits.DISTANCE_KM, "km"),
)


def key(name: str) -> str:
    """Reduce a header cell so that `Rain (mm)` is `rain_mm` and `surcharge_$` is `surcharge`."""
    return re.sub(r"[\s_\-.()\[\]$]", "", unicodedata.normalize("NFC", name).casefold())


_NAMES = {key(column.name): column.name for column in SLOTS + PACKAGES}


def split_entry(entry: str) -> tuple[str, str]:
    """Return our name and the file's name from a mapping entry such as `zone_id=Area`."""
    ours, _, theirs = entry.partition("=")
    if not key(theirs):
        raise ValueError(f"{entry!r} is not like zone_id=Area")
    if key(ours) not in _NAMES:
        raise ValueError(f"{ours!r} is not one of {', '.join(_NAMES.values())}")
    return _NAMES[key(ours)], theirs.strip()


def match(
    header: Sequence[str], columns: Sequence[Column], mapping: Sequence[str]
) -> dict[str, list[int]]:
    """Return, for each column that the header has, the positions that could hold it."""
    keys = [key(cell) for cell in header]
    entries = [split_entry(entry) for entry in mapping]
    found = {}
    for column in columns:
        # One mapping serves both logs, so our own name still counts where theirs is absent.
        names = [theirs for ours, theirs in entries if ours == column.name] + [column.name]
        for name in names:
            wanted = key(name)
            if places := [place for place, cell in enumerate(keys) if cell == wanted]:
                found[column.name] = places
                break
    return found


def missing(found: dict[str, list[int]], columns: Sequence[Column]) -> list[str]:
    """Return the required columns that `match` did not find."""
    return [column.name for column in columns if column.required and column.name not in found]


def locate(
    header: Sequence[str], columns: Sequence[Column], mapping: Sequence[str]
) -> dict[str, int]:
    """Return each column's position, or raise if a required one is absent or there twice."""
    found = match(header, columns, mapping)
    if absent := missing(found, columns):
        raise InputError(
            f"has no column {', '.join(absent)} in the header {', '.join(header)[:200]!r}; "
            f"add a header row, or map your names as in --columns {absent[0]}=NAME"
        )
    for column in columns:
        if column.required and len(found[column.name]) > 1:
            first, second, *_ = (place + 1 for place in found[column.name])
            raise InputError(f"columns {first} and {second} are both {column.name}; rename one")
    return {name: places[0] for name, places in found.items()}
