"""Whatever a parser is given, the outcome is a result or an error of our own."""

from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import simkit as sk
from simkit.clock import Clock, headers

quick = settings(
    derandomize=True, database=None, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck)
)


def one_of(pieces):
    return st.sampled_from(pieces.split("|"))


def made_of(pieces, most):
    return st.lists(one_of(pieces) | st.characters(codec="utf-8"), max_size=most).map("".join)


TIMES = one_of(
    "08:00|9:30|24:00|25:30:00|7 am|Mon|Mon-Fri|Tue 08:00|Day 2|Day 2 08:00|2024-03-04|2024-03-04 08:00|04/03/24|240304"
    "|9999-12-31|0001-01-01|2024-03-31 02:30+01:00|90s|1e300|0|1|2|3|24|830|-1|1,5|0.5|7-8am|0-30|n/a|"
) | made_of("0|1|2|08|59|2024|99999999999|:|-|/|.|,| |am|h|min|w|Mon|Day |Mar|T|Z|+|to|\u0663|\u00b2", 7)
HEADERS = one_of(
    "time|date|day|hour|minute|year|month|week|start|end|n|Mon|Tue|08:00|wait_s|time (mm:ss)|calls per hour|"
) | made_of("time|hour|day|of|per|min|s|h|mm:ss|0|15|_| |(|)|[|/", 5)
CLOCKS = st.builds(Clock, st.sampled_from(["s", "min", "w"]), st.sampled_from([None, "Tue 06:00", "2024-03-04"]))


@quick
@given(TIMES, CLOCKS)
def test_times(text, clock):
    for read in (clock.length, clock.moment, lambda each: clock.moments([each]), lambda each: Clock("h", each)):
        with suppress(sk.ModelError):
            read(text)


@quick
@given(st.lists(TIMES, min_size=3, max_size=3), st.sampled_from([None, True, False, "1d", 7]), CLOCKS)
def test_schedules(times, repeat, clock):
    a, b, c = times
    for make in (
        lambda: sk.Schedule({a: 1, b: 2}, repeat),
        lambda: sk.Schedule.blocks([1, 2], a, b, repeat),
        lambda: sk.Schedule.periods([a], [b], [1], repeat),
        lambda: sk.Schedule.periods([a, b], None, [1, 2], repeat),
        lambda: sk.Shift(a, b, breaks={c: 1}, repeat=repeat),
        lambda: sk.Shift(a, "2h", days=b, repeat=repeat) + sk.Shift(c, "1h"),
        lambda: sk.Shift("08:00", "2h", repeat=repeat).between(a, b).except_on(c),
    ):
        with suppress(sk.ModelError):
            schedule = make()
            assert schedule.timetable(clock).at(0) in (0, 1, 2)
            schedule.problems(clock, 100) or schedule.count_problem(clock, 100)


@quick
@given(HEADERS)
def test_headers(name):
    assert {headers.unit_of_times(name), headers.unit_of_lengths(name)} <= {None, "ms", "s", "min", "h", "d", "w"}
    assert (headers.period_of_rates(name) or 0) >= 0


@pytest.mark.filterwarnings("ignore:.*Fewer than")
@quick
@given(
    st.lists(st.tuples(HEADERS, st.lists(TIMES, min_size=3, max_size=3)), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from([{}, {"unit": "hhmm"}, {"unit": "mm:ss"}, {"unit": "h"}, {"timezone": "Europe/Berlin"}]),
)
def test_tables(write, columns, separator, options):
    rows = zip(*([name, *cells] for name, cells in columns), strict=True)
    path, names = write("\n".join(map(separator.join, rows))), [name for name, _ in columns]
    for read in (
        lambda: sk.read_arrivals(path, **options),
        lambda: sk.read_arrivals(path, names, **options),
        lambda: sk.read_schedule(path, **options),
        lambda: sk.read_schedule(path, names[:-1], names[-1], gaps="hold", repeats="sum", **options),
        lambda: sk.read_schedule(path, every="1h", repeat="1d", **options),
        lambda: sk.read_table(path, **options),
        lambda: sk.fit(path, names[0], **options),
        lambda: sk.fit(path, start=names[0], end=names[-1], by=names[len(names) // 2], **options),
    ):
        with suppress(sk.InputError):
            read()
