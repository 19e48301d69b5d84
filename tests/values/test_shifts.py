import datetime as dt
import math
import pickle
from itertools import groupby

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import simkit as sk
from simkit import ModelError, Schedule, Shift
from simkit.clock import Clock

BERLIN = pd.Timestamp("2024-03-30 00:00", tz="Europe/Berlin")
STAFF = 2 * Shift("08:00", "8h", breaks={"4h": "30min"}) + Shift("10:00", "8h")


def changes(schedule, start="00:00", hours=24, drain=False):
    """The value from each hour at which it changes."""
    blocks = schedule.timetable(Clock("h", start).for_run(drain, bool(drain))).blocks_before(hours)
    return {max(next(group)[0], 0): value for value, group in groupby(blocks, lambda block: block[2])}


def shop(capacity=1, arrivals=None, time=60, **options):
    model = sk.Model("Shop", **options)
    arrivals = sk.Arrivals("In", **(arrivals or {"times": [0]}))
    model.connect(arrivals, sk.Queue("Line"), sk.Process("Desk", time=time, capacity=capacity), sk.Exit("Out"))
    return model


def test_shifts_add_up_to_a_roster():
    assert changes(STAFF) == {0: 0, 8: 2, 10: 3, 12: 1, 12.5: 3, 16: 1, 18: 0}
    assert changes(STAFF.paid()) == {0: 0, 8: 2, 10: 3, 16: 1, 18: 0}
    assert changes(sum([STAFF, np.int64(2) * Shift("17:00", 2), 1])) == changes(STAFF + 1) | {17: 4, 18: 3, 19: 1}


@pytest.mark.parametrize(
    ("schedule", "start", "hours", "expected"),
    [
        (Shift("22:00", "8h", breaks={"3h": "1h"}), "00:00", 26, {0: 1, 1: 0, 2: 1, 6: 0, 22: 1, 25: 0}),
        (Shift("22:00", "8h", days="Sun"), "Mon 00:00", 170, {0: 1, 6: 0, 166: 1}),
        (Shift("09:00", 1, days=["Sat", "Sun"]), "Fri 00:00", 168, {0: 0, 33: 1, 34: 0, 57: 1, 58: 0}),
        (Shift("00:00", "24h", days="Fri-Mon"), "Mon 00:00", 168, {0: 1, 24: 0, 96: 1}),
        (Shift("Tue 09:00", "36h"), "Mon 00:00", 168, {0: 0, 33: 1, 69: 0}),
        (Shift("08:00", 8, repeat=False), "10:00", 99, {0: 1, 6: 0}),
        (Shift("08:00", 8, repeat="2d"), "00:00", 60, {0: 0, 8: 1, 16: 0, 56: 1}),
        (Shift(1, 2), "06:00", 26, {0: 0, 1: 1, 3: 0, 25: 1}),
        (Shift("2024-03-02 08:00", 8), "2024-03-01", 99, {0: 0, 32: 1, 40: 0}),
        (Shift("22:00", 8) + 2 * Shift("06:00", 16), BERLIN, 30, {0: 1, 6: 2, 22: 1, 29: 2}),
        (Shift("08:00", 8).except_on("2024-03-31", 5), BERLIN, 60, {0: 0, 8: 1, 16: 0, 24: 5, 47: 0, 55: 1}),
        (Schedule({"Mon-Tue 09:00": 2, "Mon, Tue 17:00": 0}), "Mon", 168, {0: 0, 9: 2, 17: 0, 33: 2, 41: 0}),
        (Schedule({"Mon-Fri": 2, "Sat-Sun": 1}), "Mon", 168, {0: 2, 120: 1}),
        (Schedule.periods(["Sun-Mon 22:00"], ["Sun-Mon 23:00"], [3]), "Mon", 168, {0: 0, 22: 3, 23: 0, 166: 3, 167: 0}),
        (Schedule.periods(["Sat-Sun 22:00"], ["Sun-Mon 02:00"], [3]), "Sat", 99, {0: 0, 22: 3, 26: 0, 46: 3, 50: 0}),
        (Shift("22:00", 8).except_on(["Day 2"]), "00:00", 72, {0: 1, 6: 0, 22: 1, 24: 0, 48: 1, 54: 0, 70: 1}),
        (Shift("08:00", 8).except_on([dt.date(2020, 1, 1)]), "2024-03-01", 24, {0: 0, 8: 1, 16: 0}),
        (Shift("08:00", 8).between("Day 2 12:00", 58), "00:00", 999, {0: 0, 36: 1, 40: 0, 56: 1, 58: 0}),
        (Shift("08:00", 8).between(30, None), "00:00", 60, {0: 0, 32: 1, 40: 0, 56: 1}),
        (Shift("08:00", 8).between("12:00", "20:00"), "00:00", 48, {0: 0, 12: 1, 16: 0, 36: 1, 40: 0}),
        (1.1 * Schedule({0: 50, 2: 10}) + Schedule({0: 1, 1: 0}, repeat=2), "00:00", 4, {0: 56, 1: 55, 2: 12, 3: 11}),
    ],
)
def test_the_hours_of(schedule, start, hours, expected):
    assert changes(schedule, start, hours) == expected
    assert eval(repr(schedule)) == schedule == pickle.loads(pickle.dumps(schedule))
    assert set(expected.values()) <= {0, *schedule.parts()}


@pytest.mark.parametrize(
    ("shift", "start", "duration", "expected"),
    [
        (Shift("07:00", 8), "08:00", 10, {0: 1, 7: 0}),
        (Shift("22:00", 8), "00:00", 24, {0: 1, 6: 0, 22: 1, 30: 0}),
        (Shift("00:00", 8), "00:00", 24, {0: 1, 8: 0}),
        (Shift("19:00", 2), "08:00", 10, {0: 0, 11: 1, 13: 0}),
        (Shift("05:00", 2), "08:00", 10, {0: 0}),
        (Shift("08:00", 8, days="Tue-Sat"), "Mon 08:00", 10, {0: 0}),
        (Shift("08:00", 8, days="Mon-Sat"), "Mon 08:00", 10, {0: 1, 8: 0}),
    ],
)
def test_a_drained_day_has_only_that_days_shifts(shift, start, duration, expected):
    assert changes(shift, start, 999, drain=duration) == expected


def test_the_last_staff_stay_on_only_in_a_drained_run_of_a_day():
    def exits(shift, duration):
        model = shop(shift, {"times": [450, 450]}, start="08:00", duration="8h")
        model.drain, model.duration = True, duration
        return sk.run(pickle.loads(pickle.dumps(model))).entities["exited"].tolist()

    assert exits(Shift("08:00", "8h"), "8h") == [510, 570]
    assert exits(Shift("08:00", "8h"), "25h") == exits(Shift("08:00", "8h", repeat=True), "8h") == [510, 1500]


def test_a_drain_waits_out_a_long_holiday():
    hours = Shift("08:00", "8h").except_on(pd.date_range("2024-03-02", "2024-03-11"))
    model = shop(hours, {"times": ["20:00"]}, start="2024-03-01", duration="2d", drain=True)
    assert sk.run(model).entities["exited"].tolist() == [11 * 1440 + 540]


def test_a_weekly_clinic_in_weeks():
    clinic = 2 * Shift("09:00", "1h", days="Wed")
    model = shop(clinic, {"times": [0] * 5}, "1h", duration=3, time_unit="w")
    first = (48 + 10) / 168
    assert sk.run(model).entities["exited"].tolist() == pytest.approx([first, first, first + 1, first + 1, first + 2])
    assert sk.Arrivals("In", rate=60, per="week").expected(Clock("d"), 14) == 120
    assert Clock("weeks").describe(2) == "time 2 weeks"


def test_calendar_months():
    assert Clock("d", "2024-01-15").month_starts(77).tolist() == [17, 46]
    assert Clock("h", BERLIN).month_starts(100).tolist() == [47]
    assert not len(Clock("d", "2024-01-01").month_starts(31))
    with pytest.raises(ModelError, match="start has a date"):
        Clock().month_starts(1)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Shift("08:00", "16:00"), "length='16:00' must be a length"),
        (lambda: Shift("08:00", "8h", breaks={"12:00": "30min"}), "time into the shift"),
        (lambda: Shift("08:00", "8h", breaks={"8h": 30}), "within its length"),
        (lambda: Shift("08:00", "8h", breaks={"2h": "2h", "3h": "1h"}), "apart"),
        (lambda: Shift("08:00", "8h", days="Weekly"), "does not name weekdays"),
        (lambda: Shift("Mon 08:00", "8h", days="Tue"), "time of day"),
        (lambda: Shift("08:00", "25h"), "starts again"),
        (lambda: Shift("08:00", "25h", days="Sun-Mon"), "starts again|longer repeat"),
        (lambda: Schedule({"Mon-Fri 09:00": 1, "Wed 09:00": 2}), "same moment"),
        (lambda: Schedule({0: "a"}) + STAFF, "Schedules of finite numbers"),
        (lambda: STAFF * STAFF, "only by a number"),
        (lambda: STAFF.except_on(["25/12/2024"]), "not a date"),
        (lambda: STAFF.except_on(["2024-12-25"]), "start has a date"),
        (lambda: STAFF.between(5, 2), "end after"),
        (lambda: STAFF.between(0, 1e12), "limits.blocks"),
        (lambda: STAFF + Schedule({0: 1, 1: 2}, repeat=math.pi), "limits.blocks"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(ModelError, match=message):
        make().timetable(Clock("min", "06:00"))


SHIFTS = st.tuples(st.integers(0, 23), st.integers(1, 24), st.sets(st.integers(0, 6), min_size=1), st.integers(0, 3))


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(SHIFTS, min_size=1, max_size=3), st.sets(st.integers(0, 12)), st.integers(0, 167), st.integers(1, 400))
def test_a_roster_agrees_with_counting_heads_hour_by_hour(shifts, holidays, first, last):
    monday = dt.datetime(2024, 1, 1)
    names = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
    parts = [n * Shift(f"{start}:00", length, days=[names[day] for day in days]) for start, length, days, n in shifts]
    roster = sum(parts[1:], parts[0].between(None, last)).except_on([monday + dt.timedelta(day) for day in holidays])
    timetable = roster.timetable(Clock("h", monday + dt.timedelta(hours=first)))
    for t in range(500):
        heads = [
            n * any((first + t - 24 * day - start) % 168 < length for day in days) for start, length, days, n in shifts
        ]
        assert timetable.at(t) == ((first + t) // 24 not in holidays) * (sum(heads[1:]) + heads[0] * (t < last))


@pytest.mark.parametrize(
    ("counts", "duration", "expected"),
    [
        (Schedule({"08:00": 20, "09:00": 45, "10:00": 30}), "3h", "'10:00' has no end.*one more key"),
        (Schedule({"10:00": 30, "08:00": 20, "09:00": 45}, repeat="1d"), "3d", "'10:00' has no end"),
        (Schedule({"23:00": 20, "00:00": 45, "01:00": 30}), "1d", "'01:00' has no end"),
        (Schedule({"00:00": 0, "16:00": 20, "17:00": 45}), "1d", "'17:00' has no end"),
        (Schedule({"08:00": 20}), "3h", "'08:00' has no end"),
        (Schedule.periods(["08:00", "09:00"], None, [20, 45]), "3h", "'09:00' has no end"),
        (Schedule({0: 20, 60: 45, 120: 30}), "8h", "120 has no end"),
        (Schedule({0: 20, 60: 45, 120: 30}), 150, "120 has no end"),
        (Schedule.blocks([10], every=60) + Schedule.blocks([5, 5], every=30), "3h", "cut in two"),
        (Schedule.blocks([10], every=60).between(0, 30), "3h", "cut in two"),
        (9 * Shift("08:00", "2h", breaks={"1h": "10min"}), "3h", "after each break"),
        (Schedule({"08:00": 20, "09:00": 45, "10:00": 30, "11:00": 0}), "3h", 95),
        (Schedule({0: 20, 60: 45, 120: 30}), "3h", 95),
        (Schedule({0: 20}), "3h", 20),
        (Schedule({f"{hour}:00": 2 for hour in range(24)}), "1d", 48),
        (2 * Schedule.blocks([10, 10], every=60) + Schedule.blocks([0, 5], every=60), "3h", 45),
        ((9 * Shift("09:00", "1h")).except_on("Day 2"), "3d", 18),
    ],
)
def test_counts_need_blocks_with_ends(counts, duration, expected):
    model = shop(None, {"counts": counts}, start="08:00", duration=duration)
    if isinstance(expected, str):
        with pytest.raises(ModelError, match=expected):
            model.check()
    else:
        assert len(sk.run(model).entities) == expected


@pytest.mark.parametrize(
    "options",
    [
        {"arrivals": {"rate": Schedule({"00:00": 1, "12:00": 9}), "per": "1h"}},
        {"arrivals": {"rate": Schedule({"00:00": 1, "08:00": 9}), "per": "1h"}},
        {"arrivals": {"times": ["06:00", "12:00"]}},
        {"capacity": STAFF + Shift("16:00", "8h"), "drain": True},
        {"capacity": Schedule.periods(["06:00"], ["18:00"], [2])},
        {"time": Schedule.blocks([1] * 24, every="1h", start="00:00")},
    ],
)
def test_clock_times_that_a_run_from_midnight_never_reaches_need_a_start(options):
    with pytest.raises(ModelError, match=r"midnight to 08:00.*Give the Model a start"):
        shop(duration="8h", **options).check()
    shop(duration="8h", start="00:00", **options).check()
    shop(duration="24h", **options).check()


def test_a_schedule_that_repeats_absurdly_often_is_refused():
    with pytest.raises(ModelError, match=r"every 0.0002 min.*4,800,000 blocks.*sk.limits.blocks"):
        shop(Schedule({0: 1, 1e-4: 0}, repeat=2e-4), duration="8h").check()


def test_schedules_subtract():
    assert changes(3 * Shift("08:00", "8h") - Shift("12:00", "1h")) == {0: 0, 8: 3, 12: 2, 13: 3, 16: 0}
    assert changes(3 - Shift("12:00", "1h")) == {0: 3, 12: 2, 13: 3}


def office(capacity, duration="1d", needs=None, **line):
    model = sk.Model("Office", start="00:00", duration=duration, drain=True)
    desk = sk.Process("Desk", time=40, capacity=capacity, needs=needs)
    model.connect(sk.Arrivals("In", times=["16:30"] * 2), sk.Queue("Line", **line), desk, sk.Exit("Out"))
    return model


DAY_SHIFT = Shift("09:00", "8h")


@pytest.mark.parametrize("model", [office(DAY_SHIFT), office(1, needs=sk.Resource("Clerk", capacity=DAY_SHIFT))])
def test_a_working_day_that_outlasts_its_last_shift_is_refused(model):
    with pytest.raises(ModelError, match=r"'Line'.*last shift ends at 17:00.*duration=1020"):
        model.check()


@pytest.mark.parametrize(
    ("model", "second_leaves"),
    [
        (office(DAY_SHIFT, duration=1020), 17 * 60 + 50),
        (office(DAY_SHIFT, when_closed=sk.Exit("Sent home")), 17 * 60),
        (office(Shift("09:00", "8h", repeat=False)), 24 * 60 + 40),
        (office(Shift("09:00", "8h", repeat=True)), 33 * 60 + 40),
        (office(DAY_SHIFT + 0 * Shift("10:00", "8h"), duration="18h"), 18 * 60 + 40),
    ],
)
def test_each_mend_for_it_works_and_a_shift_that_nobody_works_counts(model, second_leaves):
    assert sk.run(model).entities["exited"].tolist() == [17 * 60 + 10, second_leaves]


@pytest.mark.parametrize(("length", "advice"), [("7h40min", "1000min"), ("7h40min1s", "60001s")])
def test_the_duration_that_is_advised_is_not_rounded(length, advice):
    model = sk.Model("Office", start="00:00", duration=24, drain=True, time_unit="h")
    desk = sk.Process("Desk", time=1, capacity=Shift("09:00", length))
    model.connect(sk.Arrivals("In", times=[16, 16]), sk.Queue("Line"), desk, sk.Exit("Out"))
    with pytest.raises(ModelError, match=f'duration="{advice}"'):
        model.check()
    model.duration = advice
    assert sk.run(model).entities["exited"].tolist() == [17, 18]


@pytest.mark.parametrize("repairs", [False, True])
def test_so_is_one_whose_step_or_repair_would_wait(repairs):
    """Work begins at 16:00, and after 2 hours needs the fitter for one. It takes 4 hours in all."""
    fitter = sk.Resource("Fitter", capacity=DAY_SHIFT)
    steps = [sk.Step("Cut", 2), sk.Step("Fit", 1, needs=fitter), sk.Step("Dry", 1)]
    work = {"time": 3, "failures": sk.Failures(after=2, repair=1, needs=fitter)} if repairs else {"time": steps}
    model = sk.Model("Shop", start="00:00", duration=24, drain=True, time_unit="h")
    model.connect(sk.Arrivals("In", times=[16]), sk.Process("Mill", **work), sk.Exit("Out"))
    with pytest.raises(ModelError, match=r"'Mill'.*needs 'Fitter' would wait.*duration=17\. If"):
        model.check()
    model.duration = 17
    assert sk.run(model).entities["exited"].tolist() == [20]
