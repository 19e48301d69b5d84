import datetime as dt

import pandas as pd
import pytest

import simkit as sk
from simkit.clock import Clock


@pytest.mark.parametrize(
    ("header", "late", "early"),
    [
        ("time", "90.5", "30"),
        ("arrival_s", "90.5", "30"),
        ("time", "06:01:30.5", "6:00:30 AM"),
        ("arrived", "2024-03-15 06:01:30.5", "2024-03-15 06:00:30"),
        ("arrived", "15/03/2024 06:01:30.500", "15/03/2024 06:00:30"),
        ("date,time", "15.03.2024,06:01:30.5", "15.03.2024,06:00:30"),
    ],
)
def test_a_log_is_sorted_and_ties_keep_their_order(write, header, late, early):
    log = sk.read_arrivals(write(f"Kind,{header},Service\nc,{late},1.5\nb,{early},2\na,{early},3\n"))
    assert Clock("s", "2024-03-15 06:00").moments(log["time"]).tolist() == [30, 30, 90.5]
    assert log.drop(columns="time").to_dict("list") == {"kind": ["b", "a", "c"], "service": [2, 3, 1.5]}


def test_attributes_keep_their_meaning(write):
    path = write(
        "Log\ntime;code;land;gate;vip;service;stay\n1,5;007;NA;1;TRUE;2,5;0:01:30\n2;12;;2B;false;n/a;0:02:00\n"
    )
    expected = {
        "time": [1.5, 2],
        "code": ["007", "12"],
        "land": ["NA", None],
        "gate": ["1", "2B"],
        "vip": [True, False],
        "service": [2.5, None],
        "stay": pd.to_timedelta([90, 120], unit="s"),
    }
    pd.testing.assert_frame_equal(sk.read_arrivals(path), pd.DataFrame(expected), check_dtype=False)


@pytest.mark.parametrize(
    "text", ["t\n1,5\n2\n3,25\n", "Log, May\n\nt\n1,5\n2\n3,25\n", "1.5\n2\n3.25", 't\n"1,5"\n2\n"3,25"']
)
def test_a_single_column(write, text):
    assert sk.read_arrivals(write(text)).to_dict("list") == {"time": [1.5, 2, 3.25]}


def test_a_workbook(workbook):
    log = sk.read_arrivals(
        workbook(Log=[["At", "Service"], [dt.datetime(2024, 3, 1, 8), 1.234], [dt.datetime(2024, 3, 1), 2]])
    )
    assert log.to_dict("list") == {"time": [dt.datetime(2024, 3, 1), dt.datetime(2024, 3, 1, 8)], "service": [2, 1.234]}


def test_a_data_frame_keeps_its_columns_and_is_left_alone():
    frame = pd.DataFrame({"At": [120, 60], "Kind": [(1, 2), None], "time": [3, 4]})
    before = frame.copy()
    log = sk.read_arrivals(frame, "at", unit="s")
    assert log.to_dict("list") == {
        "time": [dt.timedelta(minutes=1), dt.timedelta(minutes=2)],
        "Kind": [None, (1, 2)],
        "time_attribute": [4, 3],
    }
    pd.testing.assert_frame_equal(frame, before)


def test_offsets_give_the_true_order(write):
    log = sk.read_arrivals(write("time,n\n2024-10-27T02:10:00+01:00,1\n2024-10-27T02:50:00+02:00,2\n"))
    assert Clock("min", "2024-10-27 00:00Z").moments(log["time"]).tolist() == [50, 70]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("arrived,left\n08:00,08:05\n08:01,08:09\n", r"\['arrived', 'left'\].*time="),
        ("a,b\n1,2\n3,4\n", "time="),
        ("time,kind\n1,a\n,b\n3,c\n", "row 3.*empty"),
        ("time\nn/a\n2\n3\n", "row 2.*not a time"),
        ("time\nsoon\n2\n3\n", "row 2.*not a time"),
        ("time,kind\nsoon,car\n2,bus\n3,van\n", "row 2.*not a time"),
        ("time,day\n5,Mon\n7,Tue\n", "time="),
        ("time,born\n08:00,1990-01-01\n09:00,1991-01-01\n", "time="),
        ("time\n1\n-2\n", "row 3.*negative"),
        ("kind,time\na,1\nb,2\nTotal,3\n", "row 4.*total row"),
        ("time,service\n1,2.5\n2,slow\n3,1\n", "row 3.*not a number"),
        ("time\n7-8am\n8-9am\n", "read_schedule"),
        ("time\n1709280000\n1709280060\n", "date stored as a number"),
        ("time\n2024-03-01 08:00Z\n2024-03-01 09:00\n", "row 3.*no UTC offset"),
    ],
)
def test_what_cannot_be_read(write, text, message):
    with pytest.raises(sk.InputError, match=message):
        sk.read_arrivals(write(text))
