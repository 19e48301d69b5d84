"""Backlogs, square tables and observations, from the file to the figures of a run."""

import datetime as dt

import openpyxl
import pandas as pd
import pytest
from matplotlib.figure import Figure

import simkit as sk


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        if isinstance(content, str):
            (path := tmp_path / "table.csv").write_text(content)
        else:
            book = openpyxl.Workbook()
            for row in content:
                book.active.append(row)
            book.save(path := tmp_path / "table.xlsx")
        return sk.read_table(path, **options)

    return read


def times_in_system(backlog):
    model = sk.Model("Today", duration=4, time_unit="w")
    model.connect(sk.Queue("List", initial=backlog), sk.Process("Surgeon", time=1), sk.Exit("Seen"))
    return sk.run(model).entities.set_index("urgency")["time"].to_dict()


@pytest.mark.parametrize(
    "content",
    [
        "elapsed,urgency\n10,urgent\n30,routine\n",
        "The list\n\nUrgency;Elapsed (days)\nurgent;70,0\nroutine;210,0\n",
        "Days waiting,urgency\n70,urgent\n210,routine\n",
        "time waited,urgency\n(w),\n10,urgent\n30,routine\n",
        "days elapsed,urgency\n70,urgent\n210,routine\n",
        "elapsed,urgency\n(d),\n70,urgent\n210,routine\n",
        "elapsed,urgency\n1680:00:00,urgent\n5040:00:00,routine\n",
        [["elapsed_h", "urgency"], [1680, "urgent"], [5040, "routine"]],
    ],
)
def test_a_backlog_has_waited_10_and_30_weeks(read, content):
    assert times_in_system(read(content)) == {"routine": 30 + 1, "urgent": 10 + 2}


@pytest.mark.parametrize("header", ["elapsed (months),urgency", "elapsed,urgency\n(months),"])
def test_a_unit_of_no_fixed_length_is_refused(read, header):
    with pytest.raises(sk.ModelError, match="months"):
        times_in_system(read(f"{header}\n2,urgent\n7,routine\n"))


def test_the_other_columns_of_a_backlog_are_read_as_those_of_a_log(read):
    table = read("Time left (h),Code,age_days,service_s\n2,007,40,90\n,012,50,30\n", lengths="service_s")
    assert table.iloc[0].to_dict() == {
        "time_left": pd.Timedelta(hours=2),
        "code": "007",
        "age_days": 40,
        "service_s": pd.Timedelta(seconds=90),
    }
    assert pd.isna(table["time_left"][1])


@pytest.mark.parametrize(
    "content, a, b",
    [
        ("min,Lodge,Ward\nLodge,0,3\nWard,4,0\n", "Lodge", "Ward"),
        ("Walks\nminutes,Ward,Lodge\nLodge,3,-\nWard,-,4\n", "Lodge", "Ward"),
        ("min,LODGE,WARD\nLodge,0,3\nWard,4,0\n", "Lodge", "Ward"),
        ("mins,1,2\n1,0,3\n2,4,0\n", 1, 2),
        ("from (min),10,20\n10,,3\n20,4,\n", 10, 20),
        ("min,007,012\n007,0,3\n012,4,0\n", "007", "012"),
        ("min,Dock,2\nDock,0,3\n2,4,0\n", "Dock", "2"),
        ("from/to (s),A,B\nA,0,180\nB,240,0\n", "A", "B"),
        ("from,A,B\n,(s),(s)\nA,0,180\nB,240,0\n", "A", "B"),
        ("mm:ss,A,B\nA,0:00,3:00\nB,4:00,0:00\n", "A", "B"),
        ("min,Line_s,Hours\nLine_s,0,3\nHours,4,0\n", "Line_s", "Hours"),
        (",A,B\nA,0,00:03:00\nB,00:04:00,00:00:00\n", "A", "B"),
        ([[None, 1, 2], [1, 0, dt.time(0, 3)], [2, dt.time(0, 4), None]], 1, 2),
    ],
)
def test_a_porter_takes_3_minutes_there_and_4_back(read, content, a, b):
    porter = sk.Resource("Porter", home=a, travel=read(content))
    model = sk.Model("Portering", duration=20)
    carry = sk.Transport("Carry", needs=porter, origin=a, destination=b)
    model.connect(sk.Arrivals("Requests", times=[0, 0]), sk.Queue("Line"), carry, sk.Exit("Out"))
    assert sk.run(model).entities["exited"].tolist() == [3, 3 + 4 + 3]


def test_changeovers_between_products_with_numbers(read):
    changeover = sk.Changeover("product", time=read("hours,1,2\n1,0,0.5\n2,0.25,0\n"))
    orders = sk.Arrivals("Orders", times=pd.DataFrame({"time": 0, "product": [1, 2, 1]}))
    model = sk.Model("Press", duration=60)
    model.connect(orders, sk.Queue("Line"), sk.Process("Press", time=1, changeover=changeover), sk.Exit("Out"))
    assert sk.run(model).entities["exited"].tolist() == [1, 1 + 30 + 1, 32 + 15 + 1]


def test_a_square_longer_than_the_rows_that_show_the_layout(read):
    labels = range(1, 61)
    rows = [["", *labels], *([a, *(100 * a + b if a != b else 0 for b in labels)] for a in labels)]
    assert read("\n".join(",".join(map(str, row)) for row in rows), unit="s").loc[59, 7].seconds == 5907


def test_rows_that_name_the_same_places_are_not_a_square(read):
    assert len(read("origin,via,end,elapsed\nA,B,C,1\nB,C,A,2\nC,A,B,3\n")) == 3


def test_labels_that_differ_are_shown(read):
    with pytest.raises(sk.ModelError, match=r"same labels.*'Wrad'"):
        sk.Resource("Porter", home="Lodge", travel=read("from,Lodge,Ward\nLodge,0,3\nWrad,4,0\n"))


@pytest.mark.parametrize(
    "content, message",
    [
        ("min,A,B\nA,0,3\nB,far,0\n", "row 3, column 'A': 'far' is not a number"),
        ("from,A,B\nA,0,3:00\nB,4:00,0\n", "'4:00' has two readings.*mm:ss"),
        ("from,A,B\nA,0,3\nB,4,0\nA,0,5\n", "row 4.*earlier row"),
        *[(f"{corner},A,B\nA,0,3\nB,4,0\n", "no clear unit of time") for corner in ("km", "miles", "m", "from", "")],
        ("distance (m),A,B\nA,0,3\nB,4,0\n", "no clear unit of time"),
        ("from/to (km),A,B\nA,0,3\nB,4,0\n", "no clear unit of time"),
        ("minutes,A,B\n,(kg),(kg)\nA,0,3\nB,4,0\n", "no clear unit of time"),
        ("elapsed,elapsed (days)\n1,2\n", "give the same time"),
        ("elapsed (mm:ss),kind\n5,a\n", "is not written as mm:ss"),
    ],
)
def test_doubtful_tables_are_refused(read, content, message):
    with pytest.raises(sk.InputError, match=message):
        read(content)


def dots(observed, plot=sk.plot.times):
    model = sk.Model("Office", duration="2h", start="2024-03-15 08:00")
    model.connect(sk.Arrivals("In", gap=10), sk.Queue("Line"), sk.Process("Desk", time=12), sk.Exit("Out"))
    ax = plot(sk.run(model), "Line", observed=observed, ax=Figure().subplots())
    return next(line for line in ax.lines if line.get_label() == "Observed").get_ydata().tolist()


@pytest.mark.parametrize(
    "content, options",
    [
        ("start,wait\n09:00,4\n08:00,1.5\n", {}),
        ("slot,Wait (s)\n08:00:00,90\n09:00:00,240\n", {}),
        ("period,wait\n8AM-9AM,00:01:30\n9AM-10AM,00:04:00\n", {}),
        ("hour,wait\n8,1.5\n9,4\n", {}),
        ("start (h),wait\n0,1.5\n1,4\n", {}),
        ("when,wait\n15/03/2024 08:00,1.5\n15/03/2024 09:00,4\n", {}),
        (
            "calls,date,at,wait\n7,2024-03-15,8:00,1.5\n9,2024-03-15,9:00,4\n",
            {"time": "at", "ignore": ["calls", "date"]},
        ),
        ("date,at,wait\n2024-03-15,8:00,1.5\n2024-03-15,9:00,4\n", {"time": ["date", "at"]}),
        ([["start", "wait"], [dt.time(8), 1.5], [dt.time(9), 4]], {}),
    ],
)
def test_observed_waits_of_90_and_240_seconds(read, content, options):
    assert dots(read(content, **options)) == [1.5, 4]


def test_observations_in_a_dict():
    assert dots({"08:00": 1.5, "09:00": 4}) == [1.5, 4]


def test_observations_in_another_unit_are_refused(read):
    with pytest.raises(sk.ModelError, match="'wait_s' is in s"):
        dots(pd.DataFrame({"start": [0, 60], "wait_s": [90, 240]}))
    with pytest.raises(sk.ModelError, match="calls per hour"):
        dots(read("start,calls per hour\n08:00,6\n08:30,4\n"), sk.plot.throughput)
    assert dots(read("start,calls per hour\n08:00,6\n09:00,4\n"), sk.plot.throughput) == [6, 4]
