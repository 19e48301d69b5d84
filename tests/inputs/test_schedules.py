import datetime as dt
import math

import pandas as pd
import pytest

import simkit as sk
from simkit.clock import Clock

FRIDAY = "2024-03-15 06:00"
MORNING = [(1, 2, 2.5), (2, 3, 4), (3, 4, 1)]  # 07:00 to 10:00, for a start at 06:00


def table(header, *times):
    return f"{header},rate\n" + "".join(f"{time},{rate}\n" for time, rate in zip(times, (2.5, 4, 1), strict=False))


@pytest.mark.parametrize(
    ("header", "times"),
    [
        ("time", "07:00|08:00|09:00"),
        ("time", "7:00:00|8:00:00|9:00:00"),
        ("time", "7 am|8 a.m.|9:00 AM"),
        ("time", "0700|0800|0900"),
        ("time", "07.00|08.00|09.00"),
        ("time", "7h00|8h00|9h00"),
        ("period", "7AM-8AM|8AM-9AM|9AM-10AM"),
        ("period", "7-8am|8-9am|9-10am"),
        ("period", "0700 - 0800|0800 - 0900|0900 - 1000"),
        ("period", "07:00\u201308:00|08:00 to 09:00|09:00-10:00"),
        ("period", "07:00-07:59|08:00-08:59|09:00-09:59"),
        ("hour", "7|8|9"),
        ("hour", "7-8|8-9|9-10"),
        ("time", "1|2|3"),
        ("time", "1-2|2-3|3-4"),
        ("time", "1h|2h|3h"),
        ("time (min)", "60|120|180"),
        ("time", "Fri 07:00|Fri 08:00|Friday 9 am"),
        ("day,time", "Fri,07:00|Fri,08:00|Fri,09:00"),
        ("start,end", "07:00,08:00|08:00,09:00|09:00,10:00"),
        ("when", "2024-03-15 07:00|2024-03-15T08:00:00|2024-03-15 09:00"),
        ("when", "15/03/2024 07:00|15/03/2024 08:00|15/03/2024 09:00"),
        ("when", "3/15/24 7:00 AM|3/15/24 8:00 AM|3/15/24 9:00 AM"),
        ("when", "15 March 2024 07:00|15-Mar-24 08:00|Fri Mar 15 2024 09:00"),
        ("when", "2024-03-15 07:00-08:00|2024-03-15 08:00-09:00|2024-03-15 09:00-10:00"),
        ("date,hour", "2024-03-15,7|2024-03-15,8|2024-03-15,9"),
        ("time,date", "7AM-8AM,15.03.2024|8AM-9AM,15.03.2024|9AM-10AM,15.03.2024"),
        ("date,from,to", "2024-03-15,07:00,08:00|2024-03-15,08:00,09:00|2024-03-15,09:00,10:00"),
    ],
)
def test_each_way_to_write_a_period(write, blocks, header, times):
    path = write(table(header, *times.split("|")))
    assert blocks(sk.read_schedule(path), FRIDAY) == MORNING
    assert blocks(sk.read_schedule(path, header.upper().split(","), "Rate"), FRIDAY) == MORNING


@pytest.mark.parametrize(
    "times",
    [
        ("10PM-11PM", "11PM-12AM", "12AM-1AM"),
        ("10-11pm", "11-12am", "12-1am"),
        ("2200 - 2300", "2300 - 0000", "0000 - 0100"),
        ("22:00-23:00", "23:00-24:00", "00:00-01:00"),
        ("22:00", "23:00", "00:00"),
        ("Sun 22:00", "Sun 23:00", "Mon 00:00"),
    ],
)
def test_periods_across_midnight(write, blocks, times):
    assert blocks(sk.read_schedule(write(table("period", *times))), "Sun 21:00") == MORNING


@pytest.mark.parametrize(
    "cell",
    [
        dt.time,
        lambda hour: dt.timedelta(hours=hour),
        lambda hour: dt.datetime(2024, 3, 15, hour),
        lambda hour: dt.datetime(2024, 3, 15, hour) - dt.timedelta(milliseconds=hour - 7),
        lambda hour: hour - 6,
    ],
)
def test_spreadsheet_cells(workbook, blocks, cell):
    rows = [
        ["Arrivals, March"],
        [],
        [None, "Time", "Rate"],
        [None, cell(7), 2.5],
        [None, cell(9), 1],
        [],
        [None, cell(8), "4"],
    ]
    assert blocks(sk.read_schedule(workbook(Notes=[["Counted by the gate"]], Counts=rows)), FRIDAY) == MORNING


def test_data_frames(blocks):
    stamps = pd.date_range("2024-03-15 07:00", periods=3, freq="h")
    rates = [2.5, 4, 1]
    for source in (
        pd.Series(rates, stamps),
        pd.Series(rates, ["07:00", "08:00", "09:00"]),
        pd.DataFrame({"rate": rates, "time": stamps.time}),
        pd.DataFrame({"rate": rates, "time": stamps - pd.Timestamp(FRIDAY)}),
        pd.DataFrame({"date": stamps.normalize(), "hour": stamps.hour, "rate": rates}),
        pd.Series(rates, pd.Index([7, 8, 9], name="hour")),
    ):
        assert blocks(sk.read_schedule(source), FRIDAY) == MORNING


def test_repeat(write, blocks):
    daily = write(table("time", "07:00", "08:00"))
    assert blocks(sk.read_schedule(daily), "07:30", 25) == [
        (-0.5, 0.5, 2.5),
        (0.5, 1.5, 4),
        (23.5, 24.5, 2.5),
        (24.5, 25.5, 4),
    ]
    assert blocks(sk.read_schedule(daily, repeat=False), "06:00", 99) == MORNING[:2]
    dated = write(table("time", "2024-03-01 07:00", "2024-03-01 08:00"))
    assert blocks(sk.read_schedule(dated, repeat="7d"), FRIDAY) == MORNING[:2]
    assert "never reaches" in sk.read_schedule(dated).problems(Clock("h", FRIDAY), 24)[0]
    assert "never reaches" in sk.read_schedule(dated, gaps="hold").problems(Clock("h", FRIDAY), 24)[0]


def test_gaps(write, blocks):
    daily = write(table("time", "07:00", "08:00", "10:00"))
    assert blocks(sk.read_schedule(daily, gaps="zero"), "06:00") == [(1, 2, 2.5), (2, 3, 4), (4, 5, 1)]
    assert blocks(sk.read_schedule(daily, gaps="hold"), "06:00") == [(-20, 1, 1), (1, 2, 2.5), (2, 4, 4), (4, 25, 1)]
    assert blocks(sk.read_schedule(write(table("t", 1, 2, 4)), gaps="hold")) == [
        (1, 2, 2.5),
        (2, 4, 4),
        (4, math.inf, 1),
    ]
    assert blocks(sk.read_schedule(write(table("shift", "08:00-12:00", "13:00-17:00")))) == [(8, 12, 2.5), (13, 17, 4)]


def test_a_day_with_one_hour_lost_is_not_a_night_shift(write):
    with pytest.raises(sk.InputError, match="gaps="):
        sk.read_schedule(write("time,n\n" + "".join(f"{hour}:00,1\n" for hour in range(24) if hour != 12)))


def test_half_hours_with_a_dot(write, blocks):
    assert blocks(sk.read_schedule(write(table("time", "7.00", "7.30")))) == [(7, 7.5, 2.5), (7.5, 8, 4)]


def test_fractions_of_the_unit_meet(write, blocks):
    schedule = sk.read_schedule(write(table("time", 0.1, 0.2, 0.3)))
    assert blocks(schedule) == [(0.1, 0.2, 2.5), (0.2, 0.3, 4), (0.3, 0.4, 1)]


@pytest.mark.parametrize(
    "times",
    [
        ("2024-03-31 01:00", "2024-03-31 03:00", "2024-03-31 04:00"),
        ("2024-10-27 01:00", "2024-10-27 02:00", "2024-10-27 02:00"),
        ("2024-03-31T01:00+01:00", "2024-03-31T03:00+02:00", "2024-03-31T02:00:00Z"),
    ],
)
def test_clock_changes(write, blocks, times):
    start = pd.Timestamp(times[0][:10], tz="Europe/Berlin")
    assert blocks(sk.read_schedule(write(table("time", *times)), timezone="Europe/Berlin"), start) == MORNING


@pytest.mark.parametrize(
    ("text", "names", "settled", "first"),
    [
        ("date,n\n01/03/2024,5\n02/03/2024,6\n", "row 2.*dayfirst=", {"dayfirst": True}, (0, 24, 5)),
        ('time,n\n07:00,"1,234"\n08:00,6\n', "row 2.*'n'.*decimal=", {"decimal": "."}, (7, 8, 1234)),
        ("time;n\n07:00;1,234\n08:00;6\n", "row 2.*decimal=", {"decimal": ","}, (7, 8, 1.234)),
        ("time;n\n07:00;1.234\n08:00;6\n", "row 2.*decimal=", {"decimal": ","}, (7, 8, 1234)),
        ("time,a,b\n07:00,1,2\n08:00,3,4\n", r"\['a', 'b'\].*value=", {"value": "b"}, (7, 8, 2)),
        ("a,b\n1,5\n2,7\n", "time=", {"time": "a"}, (1, 2, 5)),
        ("time,n\n07:00,1\n08:00,2\n\n7 am,3\n", "rows 2 .* and 5 .*repeats=", {"repeats": "sum"}, (7, 8, 4)),
        ("time,n\n07:00,1\n07:00,2\n08:00,3\n", "repeats=", {"repeats": "mean"}, (7, 8, 1.5)),
        ("time,n\n07:00,1\n08:00,2\n10:00,3\n", "rows 3 .* and 4 .*gaps=", {"gaps": "zero"}, (7, 8, 1)),
        ("time,n\n7-8am,1\n9-10am,2\n10-11am,3\n", "rows 2 .* and 3 .*gaps=", {"gaps": "hold"}, (7, 9, 1)),
        ("time,n\n07:00,1\n08:00,2\nTotal,3\n", r"row 4.*total row.*skip_rows=\[4\]", {"skip_rows": [4]}, (7, 8, 1)),
        ("time,n\n07:00,1\n08:00,2\n,3\n", r"row 4.*skip_rows=\[4\]", {"skip_rows": [4]}, (7, 8, 1)),
        ("date,n\n45352,1\n45353,2\n", "date stored as a number.*unit=", {"unit": "s"}, None),
    ],
)
def test_two_readings_name_what_settles_them(write, blocks, text, names, settled, first):
    path = write(text)
    with pytest.raises(sk.InputError, match=rf"table\.csv.*{names}"):
        sk.read_schedule(path)
    read = blocks(sk.read_schedule(path, **settled), "2024-03-01")
    assert read[0] == (first or pytest.approx((45352 / 3600, 45353 / 3600, 1)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,n\n07:00,n/a\n08:00,2\n09:00,2\n", "row 2, column 'n': 'n/a' is not a number"),
        ("time,n\n07:00,\n08:00,2\n09:00,2\n", "row 2, column 'n': the cell is empty"),
        ("time,n\n07:00,1\n08:00,inf\n", "row 3.*not a number"),
        ("time,n\n07:00,1\n08:00,-2\n", "row 3.*negative"),
        ("time,n\nearly,1\n08:00,2\n09:00,2\n", "row 2.*not a time"),
        ("time,n\n07:00,1\n08:00,2\n25:00,2\n", "row 4.*not a time"),
        ("time,n\n07:00,1,5\n08:00,2\n09:00,2\n", "row 2.*comma has split"),
        ("time;n\n07:00;1,5\n08:00;2.5\n09:00;2,5\n", "row 3.*decimal point"),
        ("time,n\n06:00-14:00,1\n10:00-18:00,2\n", "overlap"),
        ("time,n\n22:00-07:00,1\n06:00-18:00,2\n", "overlap"),
        ("time,n\n13/01/2024,1\n01/14/2024,2\n", "is not a date with its"),
        ("date,hour,n\n" + "".join(f"2024-03-01,{h},1\n" for h in range(7, 25)), "from 0 to 23"),
        ('time,n\n07:00,1\n"08:00,2\n', "row 3: a quote"),
        ("time,n\n" + "07:00,1\n" * 70 + "08:00,1,5\n", "row 72.*comma has split"),
        ('time,n,note\n07:00,1,"rain\n08:00,2,\n09:00,2,\n', "row 2: a quote"),
        ("time,n\n23:00,1\n24:00,2\n", "periods' ends"),
        ("time,n\n700,1\n800,2\n900,2\n", "without its colon"),
        ("start,n\n45365.25,1\n45365.5,2\n", "date stored as a number"),
        ("time,n\n07:00,1\n", "one row"),
        ("time,n\n", "no rows"),
        ("", "empty"),
    ],
)
def test_what_cannot_be_read(write, text, message):
    with pytest.raises(sk.InputError, match=message):
        sk.read_schedule(write(text))
