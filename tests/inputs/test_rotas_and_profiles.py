"""Rotas with a column for each day, and the average day or week of a log. Hours count from Monday 4 March 2024."""

import datetime as dt

import pandas as pd
import pytest

import simkit as sk
from simkit.clock import Clock

MONDAY = "2024-03-04"
LOG = "id,arrived\na,2024-03-04 08:10\nb,2024-03-04 08:50\nc,2024-03-05 08:30\nd,2024-03-05 23:59\n"


def at(schedule, *hours):
    timetable = schedule.timetable(Clock("h", MONDAY))
    return [timetable.at(hour) for hour in hours]


def fed_by(**arrivals):
    model = sk.Model("Desk", duration="2d", start=MONDAY)
    model.connect(sk.Arrivals("In", **arrivals), sk.Process("Desk", time=1, capacity=None), sk.Exit("Out"))
    return model


@pytest.mark.parametrize("days", [("Mon", "Tues", "Weds"), [dt.datetime(2024, 3, day) for day in (4, 5, 6)]])
def test_a_rota_of_people_by_days_counts_heads(workbook, write, days):
    rows = [
        ["Name", *days],
        ["Ann", "08:00-16:00", "OFF", None],
        ["Bo", "9am - 5pm", "22:00-06:00", "off"],
        ["Cy", "08:00-16:00", "08:00-10:00 / 14:00-18:00", None],
    ]
    for source in (workbook(Rota=rows), write(pd.DataFrame(rows).to_csv(header=False, index=False))):
        rota = sk.read_schedule(source)
        assert at(rota, 7, 8, 9, 16, 17) == [0, 2, 3, 1, 0]
        assert at(rota, 24 + 9, 24 + 12, 24 + 15, 24 + 23, 48 + 5, 48 + 9) == [1, 0, 1, 1, 1, 0]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("name,Sun,Mon,Tue\nAnn,off,08:00-16:00,E\nBo,off,off,08:00-16:00\n", "row 2, column 'Tue': 'E' is not hours"),
        ("name,Sun,Mon,Tue,Hours\nAnn,off,08:00-16:00,off,8\nBo,off,off,08:00-16:00,8\n", "value=1"),
        ("name,Sun,Mon,Tue,Total\nAnn,off,08:00-16:00,off,8\nBo,off,off,08:00-16:00,8\n", "value=1"),
        ("name,Sun,Mon,Tue\nAnn,off,9:00-5:00,off\nBo,off,off,08:00-16:00\n", "row 2.*afternoon"),
        ("Employee,Mon,Tue\n101,08:00-16:00,off\n102,off,08:00-16:00\n", "value=1"),
        ("name,Mon,Tue,Wknd\nAnn,off,08:00-16:00,08:00-12:00\n", "'Wknd'.*under no day"),
        ("name,start,end\nAnn,8:00,12:00\nBo,9:00,5:30\n", "row 3, column 'end'.*afternoon"),
    ],
)
def test_a_rota_with_two_readings_is_refused(write, table, message):
    with pytest.raises(sk.InputError, match=message):
        sk.read_schedule(write(table))


@pytest.mark.parametrize("days", ["Mon,Tue", "2024-03-04,2024-03-05"])
def test_a_rota_of_two_days(write, days):
    rota = sk.read_schedule(write(f"Name,{days}\nAnn,08:00-16:00,off\nBo,10:00-12:00,09:00-13:00\n"))
    assert at(rota, 9, 11, 24 + 8, 24 + 9) == [1, 2, 0, 1]


def test_a_night_shift_and_a_padded_morning_are_not_in_doubt(write):
    assert at(sk.read_schedule(write("name,start,end\nAnn,22:00,6:00\nBo,10:00,02:00\n")), 1, 5, 7) == [2, 1, 0]


def test_the_average_day_of_a_log(write):
    day = sk.read_schedule(write(LOG), every="1h", repeat="1d")
    assert at(day, 7, 8, 9, 23, 24 + 8) == [0, 1.5, 0, 0.5, 1.5]
    assert sk.offered_load(fed_by(rate=day, per="1h")).loc["Desk", "offered"] == pytest.approx(2 / 1440)
    assert at(sk.read_schedule(write(LOG), every="1d", repeat="1d"), 0, 23, 30) == [2, 2, 2]


def test_the_average_week_divides_each_weekday_by_the_times_that_it_came(write):
    week = sk.read_schedule(write(LOG + "e,2024-03-11 08:00\n"), every="1h", repeat="1w")
    assert at(week, 8, 24 + 8, 48 + 8, 168 + 8) == [1.5, 1, 0, 1.5]


def test_the_average_day_follows_the_local_clock(write):
    log = write("arrived\n2024-03-30T07:30Z\n2024-03-31T06:30Z\n")
    assert at(sk.read_schedule(log, every="1h", repeat="1d", timezone="Europe/Berlin"), 7, 8) == [0, 1]


def test_days_with_no_rows_count_only_when_asked(write):
    log = write(LOG + "e,2024-03-07 08:00\n")
    with pytest.raises(sk.InputError, match="1 of the 4 days"):
        sk.read_schedule(log, every="1h", repeat="1d")
    assert at(sk.read_schedule(log, every="1h", repeat="1d", gaps="zero"), 8) == [1]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (LOG, {"every": "1h"}, 'repeat="1d"'),
        (LOG, {"every": 30, "repeat": "1d"}, "divide a day"),
        (LOG, {"every": "7h", "repeat": "1d"}, "divide a day"),
        (LOG, {"every": "1h", "repeat": "1d", "value": "id"}, "counts the rows"),
        ("arrived\n08:10\n09:20\n", {"every": "1h", "repeat": "1d"}, "no dates"),
        ("date\n2024-03-04\n2024-03-05\n", {"every": "1h", "repeat": "1d"}, "no time of day"),
    ],
)
def test_what_has_no_average_day(write, table, options, message):
    with pytest.raises(sk.InputError, match=message):
        sk.read_schedule(write(table), **options)


def test_counted_rows_are_not_taken_for_rates_per_another_time(write):
    log = write("arrived\n2024-03-04 08:10\n2024-03-04 08:11\n2024-03-04 09:30\n")
    by_minute = sk.read_schedule(log, value=1)
    assert len(sk.run(fed_by(counts=by_minute)).entities) == 3
    for rate in (by_minute, sk.read_schedule(log, every="30min", repeat="1d")):
        with pytest.raises(sk.ModelError, match="rows per"):
            sk.run(fed_by(rate=rate, per="1h"))


def test_a_header_in_capitals_is_pointed_to_its_attribute(write):
    log = sk.read_arrivals(write("Time,Service Time\n08:00,3\n"))
    model = sk.Model("Desk", duration="1d")
    model.connect(sk.Arrivals("In", times=log), sk.Process("Desk", time=sk.Attribute("Service Time")), sk.Exit("Out"))
    with pytest.raises(sk.ModelError, match="Did you mean 'service time'"):
        sk.run(model)
