import datetime as dt
import json
import math
import pickle

import numpy as np
import pandas as pd
import pytest

from simkit import ModelError
from simkit.clock import Clock

BERLIN = pd.Timestamp("2024-03-30 06:00", tz="Europe/Berlin")  # the clocks go forward 20 hours later


@pytest.mark.parametrize(
    ("value", "minutes"),
    [
        (2, 2),
        (np.float32(0.5), 0.5),
        ("20s", 20 / 60),
        ("2h", 120),
        ("1h30min", 90),
        ("1h 30m", 90),
        ("1.5 Hours", 90),
        ("1d", 1440),
        (dt.timedelta(seconds=90), 1.5),
        (pd.Timedelta("2h"), 120),
        (np.timedelta64(30, "s"), 0.5),
    ],
)
def test_lengths(value, minutes):
    assert Clock().length(value) == minutes
    assert type(Clock().length(value)) is float


@pytest.mark.parametrize(
    "value", [True, None, -1, "-2h", math.nan, math.inf, "5", "08:30", "1h30", "3 months", "1M", pd.NaT, [1]]
)
def test_what_is_no_length(value):
    with pytest.raises(ModelError, match="not a length of time"):
        Clock().length(value)


@pytest.mark.parametrize(
    ("start", "value", "minutes"),
    [
        (None, "08:30", 510),
        ("06:00", "08:30", 150),
        ("06:00", "06:00", 0),
        ("06:00", "05:00", 23 * 60),
        ("06:00", "12 pm", 360),
        ("06:00", "12:30 AM", 18.5 * 60),
        ("06:00", "24:00", 18 * 60),
        (dt.time(6), dt.time(6, 0, 30), 0.5),
        ("06:00", "Tue 06:00", 1440),
        ("06:00", "Day 3 07:00", 2940),
        ("Sat 06:00", "Mon 06:00", 2880),
        ("2024-03-01 06:00", "Saturday 06:00", 1440),
        (dt.date(2024, 3, 1), "2024-03-02 00:30", 1470),
        ("2024-03-01 06:00", dt.datetime(2024, 3, 1, 5), -60),
        ("06:00", "2h", 120),
        (BERLIN, "2024-03-31 06:00", 23 * 60),
        (BERLIN, "Sun 06:00", 23 * 60),
        (BERLIN, "2024-03-30T06:00Z", 60),
    ],
)
def test_moments(start, value, minutes):
    clock = Clock("min", start)
    assert clock.moment(value) == minutes
    assert clock.moments([value, value]).tolist() == [minutes, minutes]


@pytest.mark.parametrize(
    ("start", "value", "message"),
    [
        (None, "25:00", "not a moment"),
        (None, "Moon 08:00", "not a moment"),
        (None, math.inf, "not a moment"),
        ("2024-03-01", "01/03/2024", "not a moment"),
        ("06:00", "2024-03-01 08:00", 'start="2024-03-01 00:00"'),
        ("2024-03-01", "2024-03-01 08:00+01:00", "has a time zone"),
        (BERLIN, "2024-03-31 02:30", "twice or never"),
        (BERLIN, "2024-10-27 02:30", "twice or never"),
    ],
)
def test_what_is_no_moment(start, value, message):
    with pytest.raises(ModelError, match=message):
        Clock("min", start).moment(value)
    with pytest.raises(ModelError, match=message):
        Clock("min", start).moments([value])


def test_columns_of_moments():
    clock = Clock("h", "2024-03-01")
    assert clock.moments(pd.date_range("2024-03-01 06:00", periods=2, freq="30min")).tolist() == [6, 6.5]
    assert clock.moments(pd.Series(pd.to_timedelta([90], unit="min"))).tolist() == [1.5]
    assert clock.moments([pd.Timestamp("2024-03-02"), 2000, "30min", "08:00"]).tolist() == [24, 2000, 0.5, 8]
    with pytest.raises(ModelError, match="position 1 is missing"):
        clock.moments([1, None])


@pytest.mark.parametrize("arguments", [("months",), (60,), ("min", 6), ("min", "24:00"), ("min", "1 March")])
def test_bad_unit_or_start(arguments):
    with pytest.raises(ModelError, match=r"Use|Write"):
        Clock(*arguments)


@pytest.mark.parametrize(
    "start", [None, "06:00", dt.time(6), "Mon 06:00", dt.date(2024, 3, 1), "2024-03-01T06:00+02:00", BERLIN]
)
def test_a_clock_survives_json_and_pickle(start):
    clock = Clock("h", start)
    for copy in (Clock.from_data(json.loads(json.dumps(clock.to_data()))), pickle.loads(pickle.dumps(clock))):
        assert (copy.unit, copy.has_start, copy.labels([0, 50])) == ("h", start is not None, clock.labels([0, 50]))


@pytest.mark.parametrize("unit", ["s", "min", "h", "d"])
def test_snapped_sums_meet_as_on_paper(unit):
    clock, t = Clock(unit), 0.0
    for _ in range(30_000):
        t = clock.snap(t + clock.length("20s"))
    assert t == clock.moment("10000min")
    assert clock.snap(clock.snap(0.1) + 0.2) == clock.snap(0.3)


def test_snap_is_rounding_to_the_grid():
    clock = Clock()
    times = (10 ** np.random.default_rng(1).uniform(-12, 14, 5000)).tolist()
    steps = [60 * 63e7 if t * (60 * 63e7) < 5e14 else 60 * 63e4 for t in times]
    expected = [round(t * k) / k for t, k in zip(times, steps, strict=True)]
    assert [clock.snap(t) for t in times] == expected == clock.snap_all(times).tolist()
    assert [clock.resolution(t) for t in times] == [1 / k for k in steps]
    assert clock.snap(math.inf) == clock.snap_all([math.inf])[0] == math.inf


@pytest.mark.parametrize(
    ("start", "times", "labels"),
    [
        ("06:00", [0, 150], ["06:00", "08:30"]),
        ("06:00", [0, 0.25], ["06:00:00", "06:00:15"]),
        ("06:00", [0, 1440, math.nan], ["Day 1 06:00", "Day 2 06:00", ""]),
        ("Sun 23:00", [0, 60], ["Sun 23:00", "Mon 00:00"]),
        ("Mon 00:00", [0, 10080], ["Week 1 Mon 00:00", "Week 2 Mon 00:00"]),
        ("2024-02-28 12:00", [1440], ["2024-02-29 12:00"]),
        (BERLIN, [1199, 1200], ["2024-03-31 01:59", "2024-03-31 03:00"]),
    ],
)
def test_labels(start, times, labels):
    assert Clock("min", start).labels(times) == labels


def test_describe():
    assert Clock("min", "06:00").describe(150) == "time 150 min (08:30)"
    assert Clock("s").describe(2.5) == "time 2.5 s"
