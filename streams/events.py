"""The records on the events topic, and the one place that decodes them."""

from typing import Annotated, Literal, NotRequired

from pydantic import AwareDatetime, ConfigDict, Field, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from streams import limits

Id = Annotated[str, Field(min_length=1, max_length=limits.ID_CHARS, pattern=limits.ID_PATTERN)]
Time = Annotated[AwareDatetime, Field(ge=limits.EARLIEST, lt=limits.LATEST)]
# Lax, so that 31.0 from a dataframe is 31. A fraction is still refused.
Count = Annotated[int, Field(ge=0, le=limits.COUNT, strict=False)]
Money = Annotated[float, Field(ge=-limits.MONEY, le=limits.MONEY)]


class Slot(TypedDict):
    """A zone's conditions. The first in each window is answered with a surcharge."""

    type: Literal["slot"]
    timestamp: Time
    zone_id: Id
    pending_orders: Count
    online_riders: Count
    rain_mm: Annotated[float, Field(ge=0, le=limits.RAIN_MM)]
    is_peak: Annotated[bool, Field(strict=False)]


class Outcome(TypedDict):
    """What the window that starts at `slot` earned."""

    type: Literal["outcome"]
    timestamp: Time
    zone_id: Id
    slot: Time
    gross_revenue: Money
    rider_cost: Money
    avg_delivery_min: NotRequired[Annotated[float, Field(ge=0, le=limits.DELIVERY_MIN)] | None]
    orders_completed: NotRequired[Count | None]
    orders_cancelled: NotRequired[Count | None]
    surcharge: NotRequired[Money | None]


class Package(TypedDict):
    """A package joins its zone's backlog."""

    type: Literal["package"]
    timestamp: Time
    zone_id: Id
    package_id: Id
    priority: Annotated[int, Field(ge=1, le=10, strict=False)]
    deadline: Time
    distance_km: Annotated[float, Field(ge=0, le=limits.DISTANCE_KM)]


class Truck(TypedDict):
    """A truck leaves now, and is answered with a selection."""

    type: Literal["truck"]
    timestamp: Time
    zone_id: Id
    truck_id: Id
    capacity: Annotated[int, Field(ge=0, le=limits.CAPACITY, strict=False)]
    next_departure: NotRequired[Time | None]


class PackageStatus(TypedDict):
    """A package was loaded by someone else, was cancelled, or came back."""

    type: Literal["package_status"]
    timestamp: Time
    zone_id: Id
    package_id: Id
    status: Literal["loaded", "failed", "cancelled"]


class Tick(TypedDict):
    """This time has come on the partition that carries the tick."""

    type: Literal["tick"]
    timestamp: Time


Event = Slot | Outcome | Package | Truck | PackageStatus | Tick

EVENT: TypeAdapter[Event] = TypeAdapter(
    Annotated[Event, Field(discriminator="type")],
    config=ConfigDict(strict=True, allow_inf_nan=False),
)
_validate = EVENT.validator.validate_json


class Refused(ValueError):
    """The event changed nothing and becomes a dead letter. The message is its reason."""


def decode(raw: bytes | None) -> Event:
    """Return the event that `raw` holds, or raise `Refused` naming the field and the cause."""
    if not raw:
        raise Refused("record: is empty")
    if len(raw) > limits.RECORD_BYTES:
        raise Refused(f"record: {len(raw)} bytes is over the limit of {limits.RECORD_BYTES}")
    try:
        event: Event = _validate(raw)
    except ValidationError as error:
        raise Refused(_reason(error)) from None
    return event


def _reason(error: ValidationError) -> str:
    causes = []
    for problem in error.errors(include_url=False, include_input=False):
        if problem["type"].startswith("union_tag"):
            return "type: must be slot, outcome, package, truck, package_status or tick"
        # The first step of a location is the event's type, not a field.
        field = ".".join(map(str, problem["loc"][1:])) or "record"
        cause = problem["msg"]
        if problem["type"] == "string_pattern_mismatch":
            cause = "must not hold control characters"
        causes.append(f"{field}: {cause}")
    return "; ".join(causes)
