"""Tables in the shapes of real logs, rosters and counts. Minutes count from Monday 4 March 2024."""

import datetime as dt
from itertools import groupby
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

import simkit as sk
from simkit.clock import Clock

FILES = Path(__file__).parent / "files"
MONDAY = "2024-03-04"
CALLS = [480 + 1 / 6, 810, 1995, 3345]


def replay(log, time=0):
    model = sk.Model("Replay", duration="70d", start=MONDAY)
    model.connect(sk.Arrivals("In", times=log), sk.Process("Desk", time=time, capacity=None), sk.Exit("Out"))
    return sk.run(model).entities


def changes(schedule, hours=24, start=MONDAY):
    blocks = schedule.timetable(Clock("h", start)).blocks_before(hours)
    return {max(next(group)[0], 0): value for value, group in groupby(blocks, lambda block: block[2])}


@pytest.fixture
def source(write):
    return lambda table: write(table) if "\n" in table else FILES / table


@pytest.mark.parametrize(
    ("table", "options", "minutes"),
    [
        ("iso_calls.csv", {"time": "entry"}, CALLS),
        ("iso_calls.csv", {"time": "entry", "ignore": "date"}, [465, 480 + 1 / 6, 555, 810]),
        ("yymmdd_calls.tsv", {"time": ["date", "entry"], "yearfirst": True}, CALLS),
        ("yymmdd_calls.tsv", {"time": "entry", "dayfirst": False}, CALLS),
        ("day_numbers.csv", {}, [485, 540, 1930, 3380]),
        ("hhmm_arrivals.csv", {"unit": "hhmm"}, [480, 570, 720, 930]),
        ("hhmm_arrivals.csv", {"unit": "min"}, [800, 930, 1200, 1530]),
        ("minutes_seconds.csv", {}, [1.5, 2.25]),
        ("outcome_column.csv", {}, [480, 485]),
        ("party_size.csv", {}, [25, 45, 80]),
        ("Day,Time\n0,08:05\n1,08:05\n", {"time": "time"}, [485, 1925]),
        ("when,time\nDay 1,08:05\nDay 2,08:05\n", {"time": ["when", "time"]}, [485, 1925]),
        ("weekday,entry,end\nMon,08:05,08:06\nTue,08:05,08:07\n", {"time": "entry"}, [485, 1925]),
        ("date,time\n20240304,08:05\n20240305,08:05\n", {}, [485, 1925]),
        ("date,time\n24-03-04,08:05\n24-03-05,08:05\n", {"yearfirst": True}, [485, 1925]),
        ("date,time\n040324,08:05\n050324,08:05\n", {"dayfirst": True}, [485, 1925]),
        ("date,time\n2024-03-04,08:05\n,08:06\n2024-03-05,08:05\n", {}, [485, 486, 1925]),
        ("date,time\n2024-03-04,805\n2024-03-05,5\n", {"unit": "hhmm"}, [485, 1445]),
        ("year,month,day,hour,minute\n2024,3,4,8,5\n2024,3,5,8,5\n", {}, [485, 1925]),
        ("Year,Month,Day,Time\n2024,March,4,08:05\n2024,March,5,08:05\n", {}, [485, 1925]),
        ("day,minute\n1,30\n1,50\n2,30\n", {"time": ["day", "minute"]}, [30, 50, 1470]),
        ("time,day\n30,1\n1500,2\n", {"unit": "min"}, [30, 1500]),
        ("hour,day\n1,1\n25,2\n49,3\n", {"time": "hour"}, [60, 1500, 2940]),
        ("time,hour\n30,0\n90,1\n", {}, [30, 90]),
        ("day\n0.5\n1.25\n", {}, [720, 1800]),
        ("time (hhmm)\n5\n805\n", {}, [5, 485]),
        ("time\n80530\n130000\n", {"unit": "hhmmss"}, [485.5, 780]),
        ("time\n01:30\n45:15\n", {"unit": "mm:ss"}, [1.5, 45.25]),
        ("time,kind\nmm:ss,(type)\n01:30,a\n75:15,b\n", {}, [1.5, 75.25]),
        ("time\n23:00\n25:30\n", {"unit": "h:mm"}, [1380, 1530]),
        ("time\n23:00:00\n25:30:00\n49:00:00\n", {}, [1380, 1530, 2940]),
        ("time\n23:00\n24:00\n", {}, [1380, 1440]),
        ("time\n2024-03-04\u00a008:05\n3/15/2024 8:05\u202fAM\u00a0\n", {}, [485, 11 * 1440 + 485]),
        ("time,born\n08:00,1990-01-01\n09:00,1991-01-01\n", {"ignore": "born"}, [480, 540]),
    ],
)
def test_a_log_keeps_every_part_of_its_times(source, table, options, minutes):
    assert replay(sk.read_arrivals(source(table), **options))["created"].tolist() == pytest.approx(minutes)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("hhmm_arrivals.csv", {}, 'unit="hhmm".*unit="min"'),
        ("yymmdd_calls.tsv", {"time": ["date", "entry"]}, "day or its year first.*yearfirst=True"),
        ("time\n" + "".join(f"{hour}15\n" for hour in range(9)), {}, "without its colon"),
        ("time\n80530\n130000\n", {}, 'unit="hhmmss"'),
        ("date,time\n2024-03-04,805\n2024-03-05,1705\n", {}, 'unit="hhmm"'),
        ("time\n01:30\n45:15\n", {}, 'unit="mm:ss"'),
        ("time (mm:ss)\n01:30:00\n02:15:00\n", {}, "stored as hours and minutes"),
        ("week,day,time\n1,Mon,08:00\n2,Mon,08:00\n", {}, "'week' looks like part of the time"),
        ("month,day,time\n3,4,08:00\n4,4,08:00\n4,5,08:00\n3,5,09:00\n", {}, "'month' looks like part of the time"),
        ("date,time\n45355,08:00\n45356,08:00\n", {"time": "time"}, "'date' looks like part of the time"),
        ("day of week,time\n1,08:00\n2,08:00\n", {}, "'day of week' looks like part of the time"),
        ("in,out\n08:00,2024-03-04 09:00\n08:00,2024-03-05 09:00\n", {"time": "in"}, r"ignore=\['out'\]"),
        ("date,entry\n2024-03-04,08:00\n2024-03-05,08:00\n", {"time": "date"}, "'entry' looks like part of the time"),
        ("day,minute\n1,30\n1,50\n2,30\n2,40\n", {"time": "minute"}, "'day' looks like part of the time"),
        ("date,time\n2024-03-04,08:05\n2024-03-04,08:06\n,08:07\n", {}, "row 4.*empty"),
        ("id,kind\n1,a\n2,b\n", {}, "no column holds the times"),
        ("interarrival\n3\n1\n4\n", {"time": "interarrival"}, "gaps between arrivals"),
    ],
)
def test_a_log_with_two_readings_is_asked_about(source, table, options, message):
    with pytest.raises(sk.InputError, match=message):
        sk.read_arrivals(source(table), **options)


def test_the_other_columns_of_a_log(write):
    assert sk.read_arrivals(FILES / "quoted_text.csv")["note"].tolist() == ['said, "no"', "Flat 2\nHigh St, 12"]
    entities = replay(sk.read_arrivals(FILES / "outcome_column.csv"))
    assert entities["outcome_attribute"].tolist() == ["answered", "abandoned"]
    log = sk.read_arrivals(write("time,talk (mm:ss),hold (h:mm)\n1,01:30,01:30\n2,75:00,\n"), "time")
    assert log.iloc[0, 1:].tolist() == [dt.timedelta(seconds=90), dt.timedelta(minutes=90)]


def test_an_empty_cell_that_is_replayed_as_a_time_is_named():
    with pytest.raises(sk.RunError, match=r"entity \d, at time 2 min.*'talk'.*empty cell"):
        replay(sk.read_arrivals(FILES / "blank_talk_times.csv", "call"), sk.Attribute("talk"))


@pytest.mark.parametrize(
    ("table", "options", "hours", "expected"),
    [
        ("overlapping_shifts.csv", {"repeats": "sum"}, 24, {0: 0, 8: 2, 10: 3, 12: 6, 16: 4, 18: 3, 20: 0}),
        ("shift_per_person.csv", {}, 99, {0: 0, 8: 1, 10: 2, 11: 0, 32: 1, 33: 0}),
        ("year_month_day_hour.csv", {}, 999, {0: 0, 670: 4, 671: 3, 672: 2, 673: 1, 674: 0}),
        ("name,from,to\nA,22:00,06:00\nB,05:00,13:00\nC,05:00,13:00\n", {}, 24, {0: 1, 5: 3, 6: 2, 13: 0, 22: 1}),
        ("id,start,end\n71,08:00,12:00\n72,10:00,12:00\n", {"value": 1}, 24, {0: 0, 8: 1, 10: 2, 12: 0}),
        (
            "from,to,n\n0,9,1\n1,2,2\n3,4,2\n3,12,4\n",
            {"repeats": "sum"},
            24,
            {0: 1, 1: 3, 2: 1, 3: 7, 4: 5, 9: 4, 12: 0},
        ),
        ("start,end,n\n22:00:00,26:00:00,2\n", {}, 24, {0: 2, 2: 0, 22: 2}),
        (
            "days,start,end,n\nMon-Tue,09:00,17:00,2\nWed,09:00,12:00,1\n",
            {},
            168,
            {0: 0, 9: 2, 17: 0, 33: 2, 41: 0, 57: 1, 60: 0},
        ),
        ("period ending,n\n08:15,1\n08:30,2\n", {}, 24, {0: 0, 8: 1, 8.25: 2, 8.5: 0}),
        ("start day,end day,n\n1,2,5\n2,4,6\n", {}, 999, {0: 0, 24: 5, 48: 6, 96: 0}),
        ("day,hour,n\n1,22,5\n1,23,6\n2,0,7\n", {}, 99, {0: 0, 22: 5, 23: 6, 24: 7, 25: 0}),
        ("day,n\n1,5\n2,6\n", {}, 99, {0: 0, 24: 5, 48: 6, 72: 0}),
        ("date,hour,n\n" + "".join(f"{MONDAY},{h},{1 + (h > 1)}\n" for h in range(1, 25)), {}, 99, {0: 1, 1: 2, 24: 0}),
        (
            "date,at,n\n2024-03-04,08:00,1\n2024-03-04,09:00,2\n2024-03-05,08:00,3\n",
            {"time": "at", "repeats": "mean"},
            24,
            {0: 0, 8: 2, 10: 0},
        ),
        (
            ",Mon,Tue,Wed,Total\n08:00,1,2,3,6\n09:00,4,,6,10\n",
            {"gaps": "zero"},
            168,
            {0: 0, 8: 1, 9: 4, 10: 0, 32: 2, 33: 0, 56: 3, 57: 6, 58: 0},
        ),
        (
            "Hours,Mon-Tue,Sun\n8-9am,1,2\n9-10am,3,2\n",
            {},
            168,
            {0: 0, 8: 1, 9: 3, 10: 0, 32: 1, 33: 3, 34: 0, 152: 2, 154: 0},
        ),
        (
            "Counts\n,08:00,09:00,10:00\n2024-03-04,1,2,2\n2024-03-05,3,3,3\n",
            {},
            168,
            {0: 0, 8: 1, 9: 2, 11: 0, 32: 3, 35: 0},
        ),
    ],
)
def test_rosters_and_counts(source, table, options, hours, expected):
    assert changes(sk.read_schedule(source(table), **options), hours) == expected


@settings(derandomize=True, database=None, deadline=None, max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 23), st.integers(1, 23)), min_size=1, max_size=8))
def test_a_roster_of_people_agrees_with_counting_heads(shifts):
    rows = [(f"{start}:00", f"{(start + length) % 24:02}:00") for start, length in shifts]
    timetable = sk.read_schedule(pd.DataFrame(rows, columns=["start", "end"])).timetable(Clock("h"))
    for hour in range(24):
        assert timetable.at(hour) == sum((hour - start) % 24 < length for start, length in shifts)


def test_a_grid_of_weekdays_by_hours_either_way_round(write, workbook):
    grid = pd.read_csv(FILES / "weekday_grid.csv", index_col="Hour")
    by_the_clock = [["Day", *map(dt.time, range(24))], *([day, *counts] for day, counts in grid.items())]
    for each in (FILES / "weekday_grid.csv", grid, grid.T, write(grid.T.to_csv()), workbook(Week=by_the_clock)):
        timetable = sk.read_schedule(each).timetable(Clock("h", MONDAY))
        assert [timetable.at(168 + hour) for hour in range(168)] == grid.T.to_numpy().ravel().tolist()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("no_time_column.csv", "no column holds the times"),
        ("overlapping_shifts.csv", 'overlap.*repeats="sum"'),
        ("uncalculated.xlsx", "B2.*no stored results.*Open.*save"),
        ("staff id,start,end\n71,08:00,12:00\n72,13:00,15:00\n", "value=1"),
        ("start,end,staff\n08:00,12:00,2 agents\n13:00,15:00,1 agent\n", "not a number"),
        ("start,end,staff\n08:00,12:00,\n13:00,15:00,\n", "the cell is empty"),
        pytest.param("time,n\n08:00,1" + "," * 30_000 + "\n", "too many", id="a very wide row"),
        ("hour,Mon,Tue,Weekend\n8,1,2,3\n9,1,2,3\n", "'Weekend' has no place"),
        ("hour,Mon,Tue,Wed\n8,1,2,3\n9,1,,3\n", "row 3, column 'Tue'.*empty"),
        ("time,n\n" + "".join(f"{hour * 100},1\n" for hour in range(24)), "without its colon"),
    ],
)
def test_what_is_no_schedule_as_it_stands(source, table, message):
    with pytest.raises(sk.InputError, match=message):
        sk.read_schedule(source(table))


@pytest.mark.parametrize("header", ["calls per hour", "veh/h", "Flow (vph)", "hourly rate"])
def test_rates_are_not_taken_for_counts_or_for_other_rates(write, header):
    def expected(schedule, form, **options):
        model, arrivals = (
            sk.Model("Calls", duration="2h", start="08:00"),
            sk.Arrivals("In", **{form: schedule}, **options),
        )
        model.connect(arrivals, sk.Exit("Out"))
        model.check()
        return arrivals.expected(model.clock, model.duration)

    quarters = sk.read_schedule(write((FILES / "rate_per_hour.csv").read_text().replace("calls per hour", header)))
    assert expected(quarters, "rate", per="1h") == 70
    assert expected(sk.read_schedule(write(f"start,{header}\n08:00,40\n09:00,30\n")), "counts") == 70
    for form, options in (("counts", {}), ("rate", {"per": "15min"})):
        with pytest.raises(sk.ModelError, match='rate=, with per="1h"'):
            expected(quarters, form, **options)


@pytest.mark.filterwarnings("ignore:.*Fewer than")
def test_samples_with_empty_cells_or_in_a_block(write):
    fit = sk.fit(FILES / "blank_talk_times.csv", "talk")
    assert (len(fit.best.samples), fit.best.expected(Clock("s"))) == (3, pytest.approx(460 / 3))
    assert "2 were empty" in fit.note
    assert "12 samples" in sk.fit(FILES / "sample_block.csv").note
    assert sk.fit(write("talk\n01:30\n02:30\n"), unit="mm:ss").best.expected(Clock()) == 2
    for text, message in (("1,5.5,6\n2,1.5,2\n3,2,1\n", "column="), ("talk\n01:30\n02:30\n", "mm:ss")):
        with pytest.raises(sk.InputError, match=message):
            sk.fit(write(text))


@pytest.mark.parametrize("in_1904", [False, True])
@pytest.mark.parametrize("form", ["h:mm", "[h]:mm"])
def test_times_and_lengths_past_a_day_in_a_workbook(tmp_path, in_1904, form):
    with xlsxwriter.Workbook(tmp_path / "log.xlsx", {"date_1904": in_1904}) as book:
        sheet, hidden, cell = book.add_worksheet(), book.add_worksheet(), book.add_format({"num_format": form})
        sheet.write_row(0, 0, ["time", "stay", "due"])
        for row, days in enumerate([(0.5, 59.5), (1, 60.5), (1.25, 61.5)], 1):
            sheet.write_row(row, 0, days, cell)
            sheet.write_datetime(
                row, 2, dt.datetime(2024, 3, 4, 8), book.add_format({"num_format": "yyyy-mm-dd hh:mm"})
            )
            hidden.write_row(row, 0, [row, row])
        hidden.hide()
    log = sk.read_arrivals(tmp_path / "log.xlsx", "time")
    entities = replay(log, sk.Attribute("stay"))
    assert (entities[["created", "exited"]] / 1440).to_numpy().tolist() == [[0.5, 60], [1, 61.5], [1.25, 62.75]]
    assert set(log["due"]) == {"2024-03-04 08:00:00"}


def test_formulas_count_only_with_their_results(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "table.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["time", "08:00", "09:00"])
        sheet.write(0, 1, "n")
        sheet.write_formula(1, 1, "=1-1", value=0)
        sheet.write_formula(2, 1, "=1+1", value=2)
    assert changes(sk.read_schedule(path)) == {0: 0, 9: 2, 10: 0}
    openpyxl.load_workbook(path).save(path)  # which drops the results
    with pytest.raises(sk.InputError, match="no stored results"):
        sk.read_arrivals(path)
