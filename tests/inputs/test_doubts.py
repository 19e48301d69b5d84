"""Tables with two readings: logs with no days, units in titles, and rows or columns that are not what they seem."""

import numpy as np
import pandas as pd
import pytest

import simkit as sk
from simkit.clock import Clock

pytestmark = pytest.mark.filterwarnings("ignore:.*Fewer than")
TWO_DAYS = "time|08:00|12:00|16:00|08:10|11:00"


@pytest.fixture
def table(write):
    return lambda rows: write(rows.replace("|", "\n"))


def minutes(log, start="2024-03-04"):
    return Clock("min", start).moments(log["time"]).tolist()


def as_log(moments):
    return pd.DataFrame({"time": [f"{minute // 60:02}:{minute % 60:02}" for minute in moments]})


def test_times_that_fall_back_to_the_morning_are_asked_about(table):
    with pytest.raises(sk.InputError, match=r"row 5.*another day.*in_order=True.*in_order=False"):
        sk.read_arrivals(table(TWO_DAYS))
    assert minutes(sk.read_arrivals(table(TWO_DAYS), in_order=True)) == [480, 720, 960, 1930, 2100]
    assert minutes(sk.read_arrivals(table(TWO_DAYS), in_order=False)) == [480, 490, 660, 720, 960]


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("time|12:01|12:30|12:58|12:02|12:20|12:55", {}, "row 5.*another day"),
        ("time|13:00|14:00|08:00|09:00", {}, "row 4.*another day"),
        ("time|15:00|11:00|08:10|16:00|14:00|12:00|08:00", {}, "row 5.*another day"),
        ("time|22:00|23:00|00:30|01:00|22:10|23:10|00:20", {}, "row 4.*another day"),
        ("time,id|08:00,a|12:00,b|16:00,c|08:10,d|11:00,e", {"ignore": "id"}, "row 5.*another day"),
        ("time|Mon 08:00|Tue 08:00|Wed 08:00|Mon 09:00|Tue 09:00", {}, "row 5.*another week.*dates"),
        ("time|Mon 08:00|Wed 08:00|Mon 09:00", {"in_order": True}, "row 4.*needs a date"),
        ("time|08:00|12:00|11:58|16:00|08:10", {"in_order": True}, "row 4.*too little"),
        *[
            (f"time,x|08:00,{first}|09:00,{first}|13:00,{second}|14:00,{second}", {}, "'x' looks like part")
            for first, second in [("D1", "D2"), ("3/4", "3/5"), (45355, 45358), ("31 Mar", "1 Apr"), ("Mo", "Di")]
        ],
        ("time,Datum|08:00,4.3.|13:00,5.3.", {}, "'Datum' looks like part"),
        ("time|9:00A|1:00P|2:30|3:00", {}, "row 4.*afternoon"),
        ("time|3/14/2024 11:30|3/14/2024 12:15|3/14/2024 1:00", {}, "row 4.*afternoon"),
        ("date,time|2024-03-04,8.30|2024-03-05,13.45|2024-03-05,14.10", {}, "row 2.*written as a number"),
        ("time|8.05|8.45|9.10|9.55|10.20|10.35|11.50|12.15", {}, "row 2.*written as a number"),
        ("date,time|2024-03-04,0.354166667|2024-03-05,0.5625", {}, "row 2.*written as a number"),
    ],
)
def test_a_log_with_two_readings(table, rows, options, message):
    with pytest.raises(sk.InputError, match=message):
        sk.read_arrivals(table(rows), **options)


@pytest.mark.parametrize(
    ("rows", "options", "expected"),
    [
        ("time|08:00|09:00|15:00|10:00|16:00", {}, [480, 540, 600, 900, 960]),
        ("time|16:00|12:00|10:00|08:00", {}, [480, 600, 720, 960]),
        ("time,x|08:00,1|12:00,1|16:00,1|08:10,2|11:00,2", {"ignore": "x"}, [480, 490, 660, 720, 960]),
        ("time,priority|08:00,1|09:00,1|13:00,2|14:00,2", {}, [480, 540, 780, 840]),
        ("time,late|08:00,0|09:00,0|13:00,1|14:00,1", {}, [480, 540, 780, 840]),
        ("time,site|08:00,Market 2|09:00,Junction 1", {}, [480, 540]),
        ("time,kind|1:00,P|2:00,A|3:00,B", {}, [60, 120, 180]),
        ("time|12:05a|8:00|9:00A|2:30 p", {}, [5, 480, 540, 870]),
        ("time|22:00|00:30|22:10|00:20", {"in_order": True}, [1320, 1470, 2770, 2900]),
        ("date,time|2024-03-04,8.25|2024-03-04,9.5|2024-03-04,10", {}, [495, 570, 600]),
        ("date,time|2024-03-04,0.375|2024-03-05,0.5625", {"unit": "d"}, [540, 2250]),
    ],
)
def test_a_log_with_one_reading(table, rows, options, expected):
    assert minutes(sk.read_arrivals(table(rows), **options)) == expected


def test_one_night_falls_from_the_models_start(table):
    assert sorted(minutes(sk.read_arrivals(table("time|22:00|23:30|00:15|01:00")), "22:00")) == [0, 90, 135, 180]


@pytest.mark.parametrize("seed", range(5))
def test_days_are_told_from_one_day_out_of_order(seed):
    rng = np.random.default_rng(seed)
    days = np.sort(rng.integers(480, 1080, (3, 60)))
    as_they_left = [day[np.argsort(day + rng.exponential(20, 60))] for day in days]
    for one_day in (rng.permutation(days[0]), as_they_left[0]):
        assert minutes(sk.read_arrivals(as_log(one_day))) == days[0].tolist()
    for several in (days.ravel(), days.ravel()[::-1], np.concatenate(as_they_left)):
        with pytest.raises(sk.InputError, match="another day"):
            sk.read_arrivals(as_log(several))
    expected = (days + 1440 * np.arange(3)[:, None]).ravel().tolist()
    assert minutes(sk.read_arrivals(as_log(days.ravel()), in_order=True)) == expected


def expected_calls(**arrivals):
    model, source = sk.Model("Calls", duration="2h", start="Mon 08:00"), sk.Arrivals("In", **arrivals)
    model.connect(source, sk.Exit("Out"))
    model.check()
    return source.expected(model.clock, model.duration)


@pytest.mark.parametrize(
    "rows",
    [
        "Calls per hour|time,calls|08:00,40|08:30,80",
        "Help line, March|Unit:,per hour||time,calls|08:00,40|08:30,80",
        "Calls per hour|08:00,40|08:30,80",
        "Arrival rates|time,calls|08:00,40|08:30,80",
        "Calls per hour|time,Mon,Tue|08:00,40,1|08:30,80,1",
        "Calls per hour,Mon,Tue|08:00,40,1|08:30,80,1",
    ],
)
def test_rates_by_their_title_are_not_counts(table, rows):
    halves = sk.read_schedule(table(rows))
    assert expected_calls(rate=halves, per="1h") == 60
    with pytest.raises(sk.ModelError, match=r'by the title.*rate=, with.*per="1h"'):
        expected_calls(counts=halves)


def test_a_title_that_is_not_about_each_row(table):
    halves = "time,calls|08:00,40|08:30,80"
    assert expected_calls(counts=sk.read_schedule(table(f"Calls per day|{halves}"))) == 120
    assert expected_calls(counts=sk.read_schedule(table(f"Calls per hour|{halves}"), skip_rows=[1])) == 120
    own = table("Calls per hour|time,calls per 30 min|08:00,40|08:30,80")
    assert expected_calls(counts=sk.read_schedule(own)) == 120
    with pytest.raises(sk.ModelError, match='per="1d"'):
        expected_calls(rate=sk.read_schedule(table("Calls per day|day,calls|Mon,240|Tue,480")), per="1h")


def test_observations_take_a_title_into_their_name_only_where_it_matters(table):
    assert list(sk.read_table(table("Calls per hour|time,calls|08:00,4|09:00,8"))) == ["start", "calls"]
    assert "per hour" in sk.read_table(table("Calls per hour|time,calls|08:00,4|08:30,8")).columns[1]


@pytest.mark.parametrize(
    ("reader", "rows"),
    [
        (sk.fit, "Service times in seconds|sample|30|40"),
        (sk.fit, "Stopwatch|Unit: seconds|who,took|Ann,30|Bo,40"),
        (sk.read_arrivals, "All times in seconds|time,kind|30,a|40,b"),
        (sk.read_arrivals, "All times in seconds|time,service|08:00,30|09:00,40"),
        (sk.read_arrivals, "Arrivals (mm:ss)|time,kind|01:30,a|02:15,b"),
        (sk.read_schedule, "Talk (s)|time,service|08:00,30|09:00,40"),
        (sk.read_table, "Backlog (days)|id,elapsed|A,3|B,4"),
    ],
)
def test_a_unit_that_only_a_title_names_is_asked_about(table, reader, rows):
    with pytest.raises(sk.InputError, match="names no unit, but the title"):
        reader(table(rows))


def test_a_unit_in_a_title_is_settled(table):
    assert repr(sk.fit(table("Times in seconds|sample|30|40"), unit="s").best) == repr(sk.Empirical(["30s", "40s"]))
    assert minutes(sk.read_arrivals(table("Waits in hours|time (s),party|30,1|90,2"))) == [0.5, 1.5]
    for title in ("Opening hours", "Calls in week 12 (day shift)", "Answered in 20 seconds", "Log (hh:mm:ss)"):
        assert minutes(sk.read_arrivals(table(f"{title}|time,wait|30,1|90,2"))) == [30, 90]


@pytest.mark.parametrize(
    ("rows", "skipped"),
    [
        ("1,3|2,4|3,8|Max,8", [5]),
        ("a,3|b,4|c,8|Median,4|Std dev,2.6", [5, 6]),
        ("a,3|b,4|c,8|Total,15|Avg,5|Min,3|Max,8|Count,3", [5, 6, 7, 8, 9]),
        ("a,3|b,4|Subtotal,7|c,8|Subtotal,8", [4, 6]),
        ("a,3|a,4|a Total,7|b,8|b Total,8|Grand Total,15", [4, 6, 7]),
        ("Ann,3|Bo,4|Max,8", []),
        ("Total hip,3|Knee,4|Total hip,8", []),
    ],
)
def test_rows_of_statistics_are_no_part_of_a_sample(table, rows, skipped):
    path = table(f"id,service|{rows}")
    if skipped:
        with pytest.raises(sk.InputError, match="total row") as asked:
            sk.fit(path, "service")
        assert f"skip_rows={skipped}" in str(asked.value)
    assert sk.fit(path, "service", skip_rows=skipped).best == sk.Empirical([3, 4, 8])


@pytest.mark.parametrize(
    ("reader", "rows", "message"),
    [
        (sk.read_schedule, "name,start,end,days|A,08:00,16:00,Weekdays|B,10:00,12:00,Weekends", "'days'.*Sat-Sun"),
        (sk.read_schedule, "name,start,end|A,9:00A,5:00P|B,1:00,5:00P", "row 3, column 'start'.*afternoon"),
        (sk.read_schedule, "name,start,end|A,1:00P,9:00", "row 2, column 'end'.*afternoon"),
        (sk.read_schedule, "name,start,hours|A,08:00,8|B,10:00,6", "'hours'.*how long its period lasts"),
        (sk.read_schedule, "start,length,staff|08:00,4h,2|16:00,4h,1", "'length'.*how long its period lasts"),
        (sk.read_schedule, "interval end,calls|08:00,1|09:00,2", "end of a period"),
        (sk.read_table, "to/from (min),A,B|A,0,5|B,6,0", "from/to"),
        (sk.read_table, "id,urgency|A1,high|A2,low|Source: the March list", r"note.*skip_rows=\[4\]"),
    ],
)
def test_other_tables_with_two_readings(table, reader, rows, message):
    with pytest.raises(sk.InputError, match=message):
        reader(table(rows))


def test_backlogs_that_only_look_doubtful(table):
    assert sk.read_table(table("kind,weight|A,3|P,4")).to_dict("list") == {"kind": ["A", "P"], "weight": [3, 4]}
    assert sk.read_table(table("id,note|Job 1,late|Job 2,"))["id"].tolist() == ["Job 1", "Job 2"]
    assert sk.read_table(table("id|Job 1|Job 2 b"))["id"].tolist() == ["Job 1", "Job 2 b"]
