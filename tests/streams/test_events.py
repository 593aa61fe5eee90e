import contextlib

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streams.events import Refused, decode
from tests.helpers import outcome, package, slot, status, tick, truck

EVENTS = [slot(0), outcome(20, 0), package(0, "P"), truck(0), status(0, "P", "failed"), tick(0)]


@pytest.mark.parametrize("event", EVENTS, ids=lambda event: event["type"])
def test_events_decode_and_unknown_fields_are_ignored(event):
    assert decode(orjson.dumps(event | {"colour": "red"})) == event


@pytest.mark.parametrize(
    ("raw", "reason"),
    [
        (None, "record: is empty"),
        (b"", "record: is empty"),
        (b"not json", "record: Invalid JSON"),
        (b"\xff\xfe", "record: Invalid JSON"),
        (b"[]", "record: Input should be an object"),
        (b'{"type":"parcel"}', "type: must be slot"),
        (orjson.dumps(slot(0, zone="z" * 500_000)), "record: 500"),
        (orjson.dumps(slot(0, zone="z" * 129)), "zone_id: String should have at most 128"),
        (orjson.dumps(slot(0, zone="a\nb")), "zone_id: must not hold control"),
        (orjson.dumps(slot(0, orders=-1)), "pending_orders: Input should be greater"),
        (orjson.dumps(slot(0, orders=1.5)), "pending_orders: Input should be a valid integer"),
        (orjson.dumps(slot(0, rain_mm=1e308)), "rain_mm: Input should be less"),
        (orjson.dumps(slot(0)).replace(b"0.0", b"NaN"), "rain_mm: Input should be a finite"),
        (orjson.dumps(slot(0, timestamp="2025-03-03T18:00:00")), "timestamp: .* timezone"),
        (orjson.dumps(outcome(20, 0, revenue=1e12)), "gross_revenue: Input should be less"),
        (orjson.dumps(package(0, "P", priority=11)), "priority: Input should be less"),
        (b'{"type":"truck","zone_id":"Z","truck_id":"T"}', "timestamp: .*required; capacity"),
    ],
    ids=range(17),
)
def test_a_refusal_names_the_field_and_the_cause(raw, reason):
    with pytest.raises(Refused, match=f"^{reason}"):
        decode(raw)


@given(st.sampled_from(EVENTS), st.integers(0, 200), st.integers(0, 9), st.binary(max_size=9))
def test_no_bytes_crash_the_decoder(event, start, length, noise):
    raw = orjson.dumps(event)
    with contextlib.suppress(Refused):
        assert "timestamp" in decode(raw[:start] + noise + raw[start + length :])
