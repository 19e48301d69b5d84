import math
from itertools import islice

import numpy as np
import pandas as pd
import pytest

from simkit import ModelError, Schedule
from simkit.clock import Clock

INF = math.inf
BERLIN = pd.Timestamp("2024-03-30 06:00", tz="Europe/Berlin")


@pytest.mark.parametrize(
    ("schedule", "start", "blocks"),
    [
        (Schedule({"2h": 4, 0: 2}), None, [(0, 2, 2), (2, INF, 4)]),
        (Schedule({0: 2, "12:00": 4}), "06:00", [(0, 6, 2), (6, 24, 4), (24, 30, 2)]),
        (Schedule({0: 2, "12:00": 4}, repeat=False), "06:00", [(0, 6, 2), (6, INF, 4)]),
        (Schedule({"08:00": 1, "16:00": 0}), "10:00", [(-2, 6, 1), (6, 22, 0), (22, 30, 1)]),
        (Schedule({"08:00": 1, "24:00": 0}), None, [(0, 8, 0), (8, 24, 1), (24, 32, 0)]),
        (Schedule({"Mon 00:00": 1, "Sat 00:00": 0}), "2024-03-01", [(-96, 24, 1), (24, 72, 0), (72, 192, 1)]),
        (Schedule({2: "a", 5: "b"}, repeat=10), None, [(-5, 2, "b"), (2, 5, "a"), (5, 12, "b")]),
        (Schedule({"06:00": 1, "14:00": 0}, repeat="12h"), "10:00", [(-4, 4, 1), (4, 8, 0), (8, 16, 1)]),
        (Schedule({"2024-03-01": 1, "2024-03-02": 2}), "2024-03-01 12:00", [(-12, 12, 1), (12, INF, 2)]),
        (Schedule({"06:00": 1, "18:00": 0}), BERLIN, [(0, 12, 1), (12, 23, 0), (23, 35, 1)]),
        (Schedule.blocks([2, 2], every=1, start=3), None, [(0, 3, 0), (3, 4, 2), (4, 5, 2)]),
        (Schedule.blocks([2], every="30min"), None, [(0, 0.5, 2), (0.5, INF, 0)]),
        (Schedule.blocks([1, 2], every=1, repeat=True), None, [(0, 1, 1), (1, 2, 2), (2, 3, 1)]),
        (Schedule.blocks([1], every=4, start="06:00", repeat="1d"), "08:00", [(-2, 2, 1), (2, 22, 0), (22, 26, 1)]),
        (Schedule.blocks([1], every=1, start="06:00"), "08:00", [(0, 22, 0), (22, 23, 1), (23, INF, 0)]),
        (Schedule.periods(["22:00"], ["06:00"], [3]), None, [(-2, 6, 3), (6, 22, 0), (22, 30, 3)]),
        (Schedule.periods(["22:00"], ["06:00"], [3], repeat=False), "23:00", [(-1, 7, 3), (7, INF, 0)]),
        (Schedule.periods(["00:00"], ["24:00"], [3]), None, [(0, 24, 3), (24, 48, 3), (48, 72, 3)]),
        (Schedule.periods([1, 3], [2, 4], [5, 6], repeat=True), None, [(0, 1, 6), (1, 2, 5), (2, 3, 0)]),
        (Schedule.periods([1, 3], None, [5, 6]), None, [(0, 1, 0), (1, 3, 5), (3, INF, 6)]),
        (Schedule.periods(["08:00", "12:00"], None, [5, 6], repeat=False), "09:00", [(-1, 3, 5), (3, INF, 6)]),
    ],
)
def test_blocks(schedule, start, blocks):
    assert list(islice(schedule.timetable(Clock("h", start)).blocks(), 3)) == blocks


@pytest.mark.parametrize("unit", ["s", "min", "h", "d"])
@pytest.mark.parametrize("start", ["06:07", BERLIN])
def test_at_agrees_with_the_blocks_at_their_very_edges(unit, start):
    clock = Clock(unit, start)
    for schedule in (
        Schedule.blocks([1, 2, 3], every=0.1, start=0.7, repeat=True),
        Schedule.blocks(range(1, 73), every="20min", start="00:00", repeat="1d"),
        Schedule.periods([f"{h}:10" for h in range(24)], [f"{(h + 1) % 24}:10" for h in range(24)], range(1, 25)),
    ):
        timetable, last = schedule.timetable(clock), None
        assert 0 not in timetable.values
        for low, high, value in islice(timetable.blocks(), 150):
            assert timetable.at(low) == timetable.at(np.nextafter(high, 0)) == value
            assert low == clock.snap(low)
            assert last in (None, low)
            last = high


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Schedule({5: 1}), "no value at time 0"),
        (lambda: Schedule({0: 1, "06:00": 2}), "same moment"),
        (lambda: Schedule({0: 1, 10: 2}, repeat=10), "past the end"),
        (lambda: Schedule({"08:00": 1, "2d": 2}), "past the end"),
        (lambda: Schedule({"noonish": 1}), "not a moment"),
        (lambda: Schedule({0: 1}, repeat=True), "how often"),
        (lambda: Schedule({0: 1}, repeat=0), "above 0"),
        (lambda: Schedule({"08:00": 1, "Sat 08:00": 0}), "weekday"),
        (lambda: Schedule({"2024-03-01": 1}), "start has a date"),
        (lambda: Schedule([1, 2]), r"Schedule\.blocks"),
        (lambda: Schedule.blocks([1], every=0), "above 0"),
        (lambda: Schedule.blocks([1, 2], every=30, repeat=45), "longer repeat"),
        (lambda: Schedule.blocks([1, 2], every="4h", start="00:00"), "under way"),
        (lambda: Schedule.periods([0, 1], [2, 3], [1, 1]), "overlap"),
        (lambda: Schedule.periods([2], [1], [1]), "end after"),
    ],
)
def test_bad_schedules(make, message):
    with pytest.raises(ModelError, match=message):
        make().timetable(Clock("min", "06:00"))


@pytest.mark.parametrize(
    ("start", "reached"),
    [("2024-03-01", False), ("2024-03-01 00:01", True), ("2024-03-02 01:59", True), ("2024-03-02 02:00", False)],
)
def test_a_dated_schedule_must_be_reached(start, reached):
    problem = Schedule.blocks([1, 2], every=1, start="2024-03-02").problems(Clock("h", start), 24)
    assert not problem if reached else "2024-03-02 00:00 to 2024-03-02 02:00" in problem[0]


def test_a_timetable_is_made_once_for_each_clock():
    schedule = Schedule({0: 1, "1h": 2})
    assert schedule.timetable(Clock()) is schedule.timetable(Clock()) is not schedule.timetable(Clock("h"))
