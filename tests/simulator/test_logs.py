"""Log files in the forms that people save, and the rows and files that are refused."""

import gzip
import json
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from simulator.logs import delimited, table
from simulator.logs.options import LogOptions
from simulator.logs.read import read_packages, read_slots
from streams.errors import InputError
from streams.events import decode

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
HEADER = "timestamp,zone_id,pending_orders,online_riders,rain_mm,is_peak"
CLEAN = f"""{HEADER},surcharge_$,gross_revenue
2025-03-14 18:15:00,Süd,1200,9,0.0,0,,-12.25
2025-03-03 18:00:00,007,31,19,2.4,1,2,1462.5
"""
ROWS = [
    (datetime(2025, 3, 3, 18, tzinfo=UTC), "007", 31, 19, 2.4, True, 2.0, 1462.5, None, None),
    (
        datetime(2025, 3, 14, 18, 15, tzinfo=UTC),
        "Süd",
        1200,
        9,
        0.0,
        False,
        None,
        -12.25,
        None,
        None,
    ),
]
GOOD = "2025-03-03 18:00:00,Z,1,1,0.5,1"
SEMICOLONS = CLEAN.replace(",", ";")
QUOTED = "\n".join('"' + line.replace(",", '","') + '"' for line in CLEAN.splitlines())


@pytest.fixture
def save(tmp_path):
    def write(content):
        path = tmp_path / "log [1].csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": SEMICOLONS.replace(".", ",").replace("1462", "1.462"),
    "bom, quotes and crlf": "\ufeff" + QUOTED.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "header words": CLEAN.replace("zone_id", " Zone ID ").replace("rain_mm", "Rain (mm)"),
    "titles": 'sep=;\nSlots, "March\n\n' + SEMICOLONS,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "padding": CLEAN.replace(",", " , "),
    "padded quotes": QUOTED.replace(",", " , "),
    "extra column": CLEAN.replace("\n", ',5" box\n'),
    "flags": CLEAN.replace("2.4,1", "2.4,Yes").replace("0.0,0", "0.0,FALSE"),
    "formats": CLEAN.replace("1200", '"1,200"').replace("-12.25", "($12.25)"),
    "units": CLEAN.replace("2.4", "2.4 mm").replace(",31,", ",31.0,"),
    "decomposed accents": CLEAN.replace("ü", "u\u0308"),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_frame(save, form):
    log = read_slots(save(FORMS[form]))
    assert log.frame.rows() == ROWS
    assert log.frame.dtypes[:4] == [pl.Datetime("us", "UTC"), pl.String, pl.Int64, pl.Int64]
    assert log.frame.dtypes[4:] == [pl.Float64, pl.Boolean, *[pl.Float64] * 4]
    assert (log.rows, len(log.rejections), sum(log.unreadable.values())) == (2, 0, 0)


def test_parquet_and_dataframes(save, tmp_path):
    frame = read_slots(save(CLEAN)).frame.with_columns(
        pl.col("timestamp").dt.convert_time_zone("Asia/Kolkata").dt.cast_time_unit("ns"),
        pl.col("zone_id").cast(pl.Categorical),
        pl.col("rain_mm").cast(pl.Float32),
        rider_cost=pl.lit([1]),
    )
    frame.write_parquet(path := tmp_path / "log [1].parquet")
    for source in (frame, path):
        log = read_slots(source)
        assert (log.frame.rows(), log.unreadable["rider_cost"]) == (ROWS, 2)


def test_pandas_with_an_index_and_mixed_cells(save):
    pytest.importorskip("pandas")
    pytest.importorskip("pyarrow")
    frame = read_slots(save(CLEAN)).frame.to_pandas().set_index("timestamp")
    frame["surcharge"] = [2, "free"]
    assert read_slots(frame).frame.rows() == ROWS


@pytest.mark.parametrize("zones", [[74, None], [74.0, float("nan")], ["74.0", ""]])
def test_numeric_ids_become_text(save, zones):
    log = read_slots(read_slots(save(CLEAN)).frame.with_columns(zone_id=pl.Series(zones)))
    assert log.frame["zone_id"].to_list() == ["74"]
    assert log.rejections.rows() == [(2, "zone_id: is blank")]


def test_mapping_and_encoding(save):
    options = LogOptions(columns=("zone_id=Área", "priority=Rank"), encoding="cp1252")
    for text in (CLEAN.replace("zone_id", "área"), CLEAN):
        assert read_slots(save(text.encode("cp1252")), options).frame.rows() == ROWS


@pytest.mark.parametrize("batch", [1, 60, 2**20])
def test_rejections_name_line_column_value_and_cause(save, monkeypatch, batch):
    monkeypatch.setattr(delimited, "BATCH_CHARS", batch)
    lines = [
        *("Title", "", f"{HEADER},note", f'{GOOD},"two\nlines"', "", GOOD),
        "2099-01-01 00:00,Z,1.5,-1,NaN,maybe",
        "1999-01-01,,1,1,1e308,1",
        "2025-03-03 18:00,Z,1,1,2,0,1,x",
        f"2025-02-30,{'z' * 129},1,1,0,1",
        "2025-03-03,1.23E+11,1,1,0",
    ]
    log = read_slots(save("\n".join(lines)), now=datetime(2026, 1, 1, tzinfo=UTC))
    assert (log.rows, len(log.frame)) == (7, 2)
    assert {row: cause.split("; ") for row, cause in log.rejections.rows()} == {
        8: [
            "timestamp: '2099-01-01 00:00' is more than 24 hours in the future",
            "pending_orders: '1.5' is not a whole number",
            "online_riders: '-1' is not between 0 and 1,000,000",
            "rain_mm: 'NaN' is not a number",
            "is_peak: 'maybe' is not yes, no, true, false, 1 or 0",
        ],
        9: [
            "timestamp: '1999-01-01' is before 2000",
            "zone_id: is blank",
            "rain_mm: '1e308' is not between 0 and 1,000",
        ],
        10: ["has more cells than the header", "quote any cell that holds the separator"],
        11: [
            "timestamp: '2025-02-30' is not a time such as 2025-03-03 18:00",
            f"zone_id: '{'z' * 40}...' is over 128 characters",
        ],
        12: [
            "zone_id: '1.23E+11' has lost digits as a number",
            "save the column as text",
            "is_peak: is blank",
        ],
    }


def test_optional_columns_never_cost_a_slot(save):
    cells = ["", "#REF!", "1e12", "1.234", '"2,5"']
    rows = [f"2025-03-03 18:0{n},Z,1,1,1.234,1,{cell}" for n, cell in enumerate(cells)]
    log = read_slots(save("\n".join([f"{HEADER},rider_cost", *rows])))
    assert log.frame["rain_mm"].to_list() == [1.234] * 5
    assert log.frame["rider_cost"].to_list() == [None, None, None, None, 2.5]
    assert log.unreadable["rider_cost"] == 3


@pytest.mark.parametrize("other", ["2,5", "2"])
def test_a_doubtful_number_needs_the_option(save, other):
    path = save(
        "timestamp;zone_id;package_id;priority;deadline;distance_km\n"
        f"2025-03-03;Z;A;1;2025-03-04;{other}\n2025-03-03;Z;B;1;2025-03-04;1.234\n"
    )
    with pytest.raises(InputError, match=r"line 3: distance_km '1\.234' .* --decimal"):
        read_packages(path)
    assert read_packages(path, LogOptions(decimal="comma")).frame["distance_km"][-1] == 1234
    assert read_packages(path, LogOptions(decimal="point")).frame["distance_km"][-1] == 1.234


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (HEADER, "has a header but no rows"),
        (f"{HEADER}\n,,\n", "has a header but no rows"),
        (GOOD, "add a header row"),
        (CLEAN.replace("zone_id", "area"), "no column zone_id in .* --columns zone_id=NAME"),
        (CLEAN.replace("gross_revenue", "Zone ID"), "columns 2 and 8 are both zone_id"),
        (b"PK\x03\x04\x00\x00", "is not Parquet or utf-8 text"),
        (CLEAN.encode("utf-16"), "--encoding"),
        (gzip.compress(CLEAN.encode())[:-20], "damaged gzip"),
        (b"PAR1 and no more than that", "damaged Parquet"),
        (f'{HEADER},note\n{GOOD},"open\n{GOOD},\n', "line 2: a quote is not closed"),
        (f"{HEADER}\n,Z,,,,\n", "no acceptable row; line 2: timestamp: is blank"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_an_unusable_file_gets_one_line(save, content, cause):
    path = save(content)
    with pytest.raises(InputError, match=cause) as caught:
        read_slots(path)
    assert str(caught.value).startswith(f"{path}: ")
    assert "\n" not in str(caught.value)


def test_a_missing_file_and_a_directory(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(InputError, match="cannot be read"):
            read_slots(path)


@pytest.mark.parametrize(("limit", "value"), [("MAX_ROWS", 99), ("MAX_BYTES", 1000)])
def test_size_limits_hold_after_decompression(save, monkeypatch, limit, value):
    assert table.MAX_ROWS > 90 * 96 * 20_000
    monkeypatch.setattr(table, limit, value)
    with pytest.raises(InputError, match="over the limit"):
        read_slots(save(gzip.compress("\n".join([HEADER, *[GOOD] * 100]).encode())))


@pytest.mark.parametrize(
    "bad",
    [{"timezone": "Mars"}, {"columns": ["Area"]}, {"columns": ["area=x"]}, {"encoding": "hex"}],
)
def test_bad_options_are_refused(bad):
    with pytest.raises(ValidationError):
        LogOptions(**bad)


def test_options_do_not_import_polars():
    code = "import sys, simulator.logs.options; assert 'polars' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


CELL = st.text("0123456789.,-+eE:TZ ($\x01é٣", max_size=12) | st.floats().map(str)


@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(st.integers(0, 5), CELL), max_size=30), st.randoms())
def test_accepted_rows_are_valid_events_in_any_order(changes, random):
    rows = [GOOD.split(",") for _ in range(len(changes) + 1)]
    for row, (place, cell) in zip(rows, changes, strict=False):
        row[place] = cell
    options = LogOptions(date_order="dmy", decimal="point")
    log = read_slots(pl.DataFrame(rows, HEADER.split(","), orient="row"), options)
    assert log.rows == len(rows) == len(log.frame) + len(log.rejections)
    for event in log.frame.to_dicts():
        decode(json.dumps({"type": "slot", **event}, default=datetime.isoformat).encode())
    random.shuffle(rows)
    shuffled = read_slots(pl.DataFrame(rows, HEADER.split(","), orient="row"), options)
    assert shuffled.frame.equals(log.frame)


@pytest.mark.skipif(not DATA.is_dir(), reason="the public logs are not in ../shared/data")
@pytest.mark.parametrize(
    ("read", "name", "timezone", "rows"),
    [
        (read_slots, "meal_slots.csv", "UTC", 414),
        (read_slots, "taxi_slots.csv", "UTC", 47_616),
        (read_slots, "taxi_slots.csv", "America/New_York", 47_616),
        (read_packages, "freight_packages.csv", "UTC", 16_000),
    ],
)
def test_public_logs_read_whole(read, name, timezone, rows):
    log = read(DATA / name, LogOptions(timezone=timezone))
    assert (log.rows, len(log.frame)) == (rows, rows)
