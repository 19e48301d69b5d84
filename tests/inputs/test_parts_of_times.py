"""A part of a time that has a column to itself is used or asked about. Minutes count from Monday 4 March 2024."""

import ast
import re

import numpy as np
import pandas as pd
import pytest

import simkit as sk
from simkit.clock import Clock
from simkit.clock.headers import period_of_rates

MONDAY = "2024-03-04"


@pytest.fixture
def table(write):
    return lambda rows: write(rows.replace("|", "\n"))


def minutes(log):
    model = sk.Model("Replay", duration="9d", start=MONDAY)
    model.connect(sk.Arrivals("In", times=log), sk.Exit("Out"))
    return sk.run(model).entities["created"].tolist()


def as_advised(reader, source, **options):
    """What the reader gives once each question about a column has been answered with the `time=` that it offers."""
    with pytest.raises(sk.InputError, match="looks like part of the time") as asked:
        reader(source, **options)
    options["time"] = ast.literal_eval(re.search(r"give time=(\[.*?\])", str(asked.value))[1])
    try:
        return reader(source, **options)
    except sk.InputError:
        return as_advised(reader, source, **options)


@pytest.mark.parametrize(
    ("rows", "options", "expected"),
    [
        ("time,AM/PM|8:00,AM|1:00,PM", {}, [480, 780]),
        ("time,am_pm|1:00,pm|2:00,pm", {}, [780, 840]),
        ("time,x|1:00,P|2:30,p", {}, [780, 870]),
        ("time,x|9:00,A|2:30,P", {}, [540, 870]),
        ("time,x|08:00,1|09:00,1|13:00,2|14:00,2", {}, [480, 540, 2220, 2280]),
        ("time,x|13:00,1|14:00,1|08:00,3|09:00,3", {}, [780, 840, 3360, 3420]),
        ("x,time|a.m.,12:10|p.m.,12:20", {}, [10, 740]),
        ("date,time,x|2024-03-04,1:00,PM|2024-03-05,2:00,AM", {}, [780, 1560]),
        ("when,x|2024-03-04 1:00,PM|2024-03-05 2:00,AM", {}, [780, 1560]),
        ("hour,minute,x|8,5,AM|1,30,PM", {}, [485, 810]),
        ("x,time|20240304,08:00|20240306,09:00", {}, [480, 3420]),
        *[
            (f"{name},time|1,08:00|3,09:00", {}, [480, 3420])
            for name in ("day_of_year", "doy", "dayofweek", "DayOfWeek", "clinic day no", "workday")
        ],
        ("time,jour|08:00,1|16:00,1|09:00,3|15:00,3", {}, [480, 960, 3420, 3780]),
        ("time,jour|15:00,3|09:00,3|16:00,1|08:00,1", {}, [480, 960, 3420, 3780]),
        ("jour,time|1,08:00|,16:00|3,09:00|,15:00", {}, [480, 960, 3420, 3780]),
        ("jour,hour|1,8|1,16|3,9|3,15", {}, [480, 960, 3420, 3780]),
        ("hour,min|8,5|9,30", {"time": "hour"}, [485, 570]),
        ("hh,mm|8,5|9,30", {"time": "hh"}, [485, 570]),
        ("time,sec|08:05,15|09:30,30", {}, [485.25, 570.5]),
        ("date,hr,mins|2024-03-04,8,5|2024-03-05,9,30", {}, [485, 2010]),
        ("date,arr_hour|2024-03-04,8|2024-03-05,14", {}, [480, 2280]),
        ("date,arr|2024-03-04,830|2024-03-05,1415", {"unit": "hhmm"}, [510, 2295]),
    ],
)
def test_a_part_that_is_left_out_is_asked_about_and_the_advice_works(table, rows, options, expected):
    assert minutes(as_advised(sk.read_arrivals, table(rows), **options)) == expected
    frame = pd.read_csv(table(rows))
    assert minutes(as_advised(sk.read_arrivals, frame, **options)) == expected
    assert frame.equals(pd.read_csv(table(rows)))


@pytest.mark.parametrize(
    ("rows", "options", "expected"),
    [
        ("yyyymmdd,time|20240304,08:00|20240306,09:00", {}, [480, 3420]),
        ("visit_dt,time|20240304,08:00|20240306,09:00", {}, [480, 3420]),
        ("arr_hour,arr_min|8,5|9,30", {"time": ["arr_hour", "arr_min"]}, [485, 570]),
        ("time,session|08:00,AM|11:50,PM|14:00,PM", {}, [480, 710, 840]),
        ("time,party|08:00,1|08:10,1|09:00,3|09:30,3", {}, [480, 490, 540, 570]),
        ("time,party|09:30,3|09:00,3|08:10,1|08:00,1", {}, [480, 490, 540, 570]),
        ("time,kind|08:00,car|10:00,car|09:00,bus|11:00,bus", {}, [480, 540, 600, 660]),
        ("time,lane|08:00,1|10:00,1|09:00,2|11:00,2", {"ignore": "lane"}, [480, 540, 600, 660]),
        ("time,id,stay_days,same_day|09:00,20240001,3,0|08:00,20240002,1,1", {}, [480, 540]),
        ("hour,service_min|8,5|9,30", {}, [480, 540]),
        ("time|23:50|0:10|1:40", {}, [10, 100, 1430]),
        ("time|12:15|01:00", {}, [60, 735]),
        ("2024-03-04 00:00:00,car|2024-03-04 00:05:00,bus", {}, [0, 5]),
        ("time,note|09:00,|08:00,", {}, [480, 540]),
    ],
)
def test_a_log_with_one_reading_needs_no_answer(table, rows, options, expected):
    assert minutes(sk.read_arrivals(table(rows), **options)) == expected


@pytest.mark.parametrize("seed", range(10))
def test_the_attributes_of_a_shuffled_day_are_not_taken_for_days(seed):
    rng = np.random.default_rng(seed)
    times = [f"{minute // 60:02}:{minute % 60:02}" for minute in rng.integers(480, 1080, 60)]
    log = pd.DataFrame({"time": times, "party": rng.integers(1, 7, 60), "urgent": rng.binomial(1, 0.2, 60)})
    assert len(sk.read_arrivals(log)) == 60


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("time|11:30|12:15|1:00|2:30", "row 4.*afternoon"),
        ("time|11:30:00|12:15:00|01:00:00", "row 4.*afternoon"),
        ("hour,minute|11,30|12,15|1,15", "row 4.*afternoon"),
        ("date,time|2024-03-04,11:30|2024-03-04,1:00", "row 3.*afternoon"),
        ("hh,mm|8,5|9,30", "any of the columns"),
        ("x,time|4 Mar,08:00|4 Mar,12:00|6 Mar,09:00", "'x' looks like part"),
        ("x,time|45355,08:00|45355,12:00|45357,09:00", "'x' looks like part"),
        ("x,time" + "".join(f"|{day},08:00|{day},16:00" for day in ("Mo", "Di", "Mi", "Do", "Fr")), "'x' looks like"),
    ],
)
def test_a_log_that_cannot_be_read_as_it_stands(table, rows, message):
    with pytest.raises(sk.InputError, match=message):
        sk.read_arrivals(table(rows))


@pytest.mark.parametrize("rows", ["time,x|8:00,AM|1:00,", "time,x|8:00,AM|13:00,AM"])
def test_a_half_of_the_day_that_is_missing_or_wrong(table, rows):
    with pytest.raises(sk.InputError, match="row 3"):
        sk.read_arrivals(table(rows), time=["time", "x"])


def at(schedule, *hours):
    return [schedule.timetable(Clock("h", MONDAY)).at(hour) for hour in hours]


def test_the_parts_of_a_schedule_and_of_a_stay(table):
    roster = table("name,start,a,end,b|Ann,9:00,AM,5:00,PM|Bo,1:00,PM,2:00,PM")
    assert at(as_advised(sk.read_schedule, roster), 1, 9, 13, 14, 17) == [0, 1, 2, 1, 0]
    with pytest.warns(UserWarning, match="Fewer than"):
        assert repr(sk.fit(roster, start=["start", "a"], end=["end", "b"]).best) == repr(sk.Empirical(["8h", "1h"]))
    with pytest.warns(UserWarning, match="Fewer than"):  # the day makes no difference to a stay
        sk.fit(table("room,in,out|1,08:00,09:00|1,11:00,12:00|2,09:00,09:30|2,10:00,10:30"), start="in", end="out")
    counts = as_advised(sk.read_schedule, table("hour,min,n|8,0,1|8,30,2"), value="n")
    assert at(counts, 8, 8.5, 9) == [1, 2, 0]
    assert at(sk.read_schedule(table("name,shift,start,end|A,AM,08:00,12:00|B,PM,13:00,17:00")), 8, 12, 13) == [1, 0, 1]
    assert at(sk.read_schedule(table("name,start,end|A,09:00:00,29:00:00")), 4, 5, 9) == [1, 0, 1]
    for rows in ("time,n|11:00,1|12:00,2|1:00,3", "name,start,end|Ann,09:00:00,05:00:00"):
        with pytest.raises(sk.InputError, match="afternoon"):
            sk.read_schedule(table(rows))


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("Name,Mon|Ann,08:00-16:00|Bo,10:00-12:00", [1, 2, 0]),
        ("Rota|Name,2024-03-04|Cy,off|Ann,08:00-16:00|Bo,10:00-12:00", [1, 2, 0]),
        ("Mon,Tue,Name|08:00-16:00,off,Ann|10:00-12:00,09:00-13:00,Bo", [1, 2, 1]),
        ("Tue,Name,Mon|off,Ann,08:00-16:00|09:00-13:00,Bo,10:00-12:00", [1, 2, 1]),
        ("2024-03-05,2024-03-04,Name|,08:00-16:00,Ann|09:00-13:00,10:00-12:00,Bo", [1, 2, 1]),
    ],
)
def test_a_rota_of_one_day_or_with_its_columns_in_any_order(table, rows, expected):
    assert at(sk.read_schedule(table(rows)), 9, 11, 24 + 9) == expected


@pytest.mark.parametrize(
    ("seconds", "names"),
    [
        (3600, "hourly calls|calls an hour|calls each hour|calls_ph|CallsPH|calls p.h.|tph|flow (veh h-1)"),
        (1800, "half-hourly calls|calls per half hour|calls per 0.5 h"),
        (900, "calls per quarter of an hour|calls/15min"),
        (86_400, "calls a day|daily rate"),
        (None, "pH|graph|daily calls|calls (15 min)|per person|people|type a s"),
    ],
)
def test_the_time_that_a_header_says_its_numbers_are_per(seconds, names):
    assert {name: period_of_rates(name) for name in names.split("|")} == dict.fromkeys(names.split("|"), seconds)


@pytest.mark.parametrize("name", ["hourly calls", "calls an hour", "calls_ph", "rate", "arrival_rate", "lambda"])
def test_rates_by_the_quarter_hour_are_not_counts(table, name):
    def expected(**arrivals):
        model, source = sk.Model("Calls", duration="2h", start="08:00"), sk.Arrivals("In", **arrivals)
        model.connect(source, sk.Exit("Out"))
        model.check()
        return source.expected(model.clock, model.duration)

    quarters = sk.read_schedule(table(f"time,{name}|08:00,40|08:15,80|08:30,120|08:45,40"))
    assert expected(rate=quarters, per="1h") == 70
    assert expected(counts=sk.read_schedule(table(f"time,{name}|08:00,40|09:00,30"))) == 70
    with pytest.raises(sk.ModelError, match=r'rate=, with.*per="1h"'):
        expected(counts=quarters)


def test_days_that_may_be_of_two_months_are_asked_about(table):
    with pytest.raises(sk.InputError, match=r"row 4.*next month.*Give dates"):
        sk.read_arrivals(table("day,time|30,08:00|31,09:00|1,08:30|2,10:00"))
    assert minutes(sk.read_arrivals(table("day,time|2,08:00|1,09:00"))) == [540, 1440 + 480]
