import datetime as dt

import pandas as pd
import pytest

import simkit as sk
from simkit.clock import Clock


def exits(log, attribute, unit):
    model = sk.Model("Replay", duration="1h", time_unit=unit)
    model.connect(sk.Arrivals("In", times=log), sk.Process("Desk", time=sk.Attribute(attribute)), sk.Exit("Out"))
    return sk.run(model).entities["exited"].tolist()


@pytest.mark.parametrize(
    ("text", "attribute"),
    [
        ("arrival_s,service (sec)\n60,30\n300,90\n", "service (sec)"),
        ("time_hours;Service_min\n0,0166666667;0,5\n0,0833333333;1,5\n", "service_min"),
        ("arrival_s,service_s\n(approx),(approx)\n60,30\n300,90\n", "service_s"),
        ("time (s) logged,service (s) net\n60,30\n300,90\n", "service (s) net"),
        ("time,service\ns,[ms]\n60,30000\n300,90000\n", "service"),
    ],
)
def test_a_log_gives_the_same_run_in_any_unit(write, text, attribute):
    path, time = write(text), text.replace(";", ",").split(",")[0]
    log = sk.read_arrivals(path, time, lengths=attribute)
    assert exits(log, attribute, "min") == pytest.approx([1.5, 6.5])
    assert exits(log, attribute, "s") == pytest.approx([90, 390])


def test_numbers_stay_numbers_and_suit_a_model_in_their_own_unit(write):
    log = sk.read_arrivals(write("arrival_s,service_s\n300,90\n60,30\n"), "arrival_s")
    assert log["service_s"].tolist() == [30, 90]
    assert exits(log, "service_s", "s") == [90, 390]


@pytest.mark.parametrize(
    "load",
    [
        lambda path: sk.read_arrivals(path, "time"),
        lambda path: sk.read_arrivals(path, "time").merge(pd.DataFrame({"kind": ["a"], "fee": [2]})),
        pd.read_csv,
        lambda path: pd.read_csv(path).astype(object),
    ],
)
def test_a_model_in_another_unit_refuses_them_as_times(write, load):
    with pytest.raises(sk.ModelError, match=r"'service_s' is in s by its name.*as min.*to_timedelta.*rename"):
        exits(load(write("time,service_s,kind\n1,30,a\n5,90,a\n")), "service_s", "min")


SECONDS = pd.DataFrame({"kind": ["a", "a"], "service_s": [30, 90]})


@pytest.mark.parametrize(
    "value",
    [
        sk.Empirical(SECONDS["service_s"]),
        sk.Cycle(SECONDS["service_s"]),
        sk.Choice(SECONDS["service_s"].value_counts()),
        sk.By("kind", SECONDS.groupby("kind")["service_s"].mean()),
        sk.Schedule.blocks(SECONDS["service_s"], every=30),
    ],
    ids=repr,
)
@pytest.mark.parametrize("as_attribute", [False, True])
def test_so_it_does_any_value_made_from_such_a_column(value, as_attribute):
    def check(unit, time):
        model = sk.Model("Desk", duration=60, time_unit=unit)
        arrivals = sk.Arrivals("In", times=[0], attributes={"kind": "a", "work": value})
        model.connect(arrivals, sk.Process("Desk", time=time), sk.Exit("Out"))
        model.check()

    time = sk.Attribute("work") if as_attribute else value
    check("s", time)
    check("min", 1)
    with pytest.raises(sk.ModelError, match="'service_s' is in s by its name"):
        check("min", time)


def test_so_it_does_such_a_column_of_arrival_times():
    model = sk.Model("Desk", duration=60)
    model.connect(sk.Arrivals("In", times=pd.Series([10, 20], name="arrival_s")), sk.Exit("Out"))
    with pytest.raises(sk.ModelError, match="'arrival_s' is in s by its name"):
        model.check()


def test_they_may_be_converted_into_a_new_column_or_into_lengths(write):
    log = sk.read_arrivals(write("time,service_s\n1,30\n5,90\n"), "time")
    assert exits(log.assign(service=log["service_s"] / 60), "service", "min") == [1.5, 6.5]
    assert exits(log.assign(service_s=pd.to_timedelta(log["service_s"], "s")), "service_s", "min") == [1.5, 6.5]


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        *[("talk_s", 1), ("Service(s)", 1), ("talkMs", 0.001), ("prep [min]", 60), ("service_m", 60)],
        *[("minutes waited", 60), ("hours", 3600), ("job (hour)", 3600), ("stay in days", 86400), ("step 2 (s)", 1)],
    ],
)
def test_a_header_that_names_a_unit_gives_lengths(write, header, seconds):
    for source in (write(f"time,{header}\n1,2\n2,\n"), pd.DataFrame({"time": [1, 2], header: [2, None]})):
        first, second = sk.read_arrivals(source, "time", lengths=[header]).iloc[:, 1]
        assert first == dt.timedelta(seconds=2 * seconds)
        assert second is pd.NaT


@pytest.mark.parametrize(
    "header",
    [
        *["day", "hour", "arrival_day", "day of week", "minutes of day", "h", "distance_m", "item(s)", "driver's"],
        *["calls per min", "speed (m/s)", "speed_km_h", "rate_s", "visits in 30 days", "temp_min", "min price"],
    ],
)
def test_other_headers_give_plain_numbers(write, header):
    log = sk.read_arrivals(write(f"time,{header},temp_max\n1,2,9\n2,3,9\n"), "time")
    assert log[header].tolist() == [2, 3]
    with pytest.raises(sk.InputError, match="is not one"):
        sk.read_arrivals(write(f"time,{header},temp_max\n1,2,9\n"), "time", lengths=header)


@pytest.mark.parametrize(
    ("header", "options", "minutes"),
    [
        ("time_hr", {}, [540, 600]),
        ("seconds since start", {}, [0.15, 1 / 6]),
        ("arrival_s", {"unit": "min"}, [9, 10]),
        ("arrival_hour", {"unit": "h"}, [540, 600]),
        ("arrival hour of day", {}, [60, 120]),
        ("minute_of_day", {}, [969, 970]),
        ("time of day (h)", {}, [60, 120]),
        ("clock_hr", {}, [60, 120]),
    ],
)
def test_the_times_of_a_log_and_of_a_schedule(write, blocks, header, options, minutes):
    path = write(f"{header},n\n9,1\n10,2\n")
    log = sk.read_arrivals(path, header, **options)
    assert Clock("min", "08:00").moments(log["time"]).tolist() == pytest.approx(minutes)
    laid_out = blocks(sk.read_schedule(path, header, **options), "08:00", 1000, "min")
    assert [start for start, _, _ in laid_out] == pytest.approx(minutes)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("arrival_hour\n9\n10\n", 'may be an hour of the day.*unit="h"'),
        ("time_s\n1709280000\n1709280060\n", "date stored as a number"),
        ("time,service_s\n(s),(min)\n1,2\n2,3\n", "another unit, 'min'"),
    ],
)
def test_what_a_header_does_not_settle(write, text, message):
    with pytest.raises(sk.InputError, match=message):
        sk.read_arrivals(write(text))


@pytest.mark.parametrize(("column", "message"), [("stay_days", "row 3.*too large"), ("n", "'n' is not one")])
def test_what_cannot_be_made_lengths(write, column, message):
    with pytest.raises(sk.InputError, match=message):
        sk.read_arrivals(write("time,stay_days,n\n1,2,1\n2,1e12,1\n"), "time", lengths=[column])


def test_only_the_named_columns_become_lengths(write):
    log = sk.read_arrivals(write("time,service_s,stay_days\n1,30,2\n"), "time", lengths=["service_s"])
    assert log.iloc[0].tolist() == [1, dt.timedelta(seconds=30), 2]


@pytest.mark.parametrize("header", ["Time (24h)", "Time (24 hr)", "time_hr", "Time (h)"])
def test_clock_times_without_a_colon_are_not_hundreds_of_hours(write, header):
    with pytest.raises(sk.InputError, match="clock time without its colon"):
        sk.read_schedule(write(f"{header},n\n700,1\n800,2\n900,3\n1000,4\n"), header)


@pytest.mark.parametrize("header", ["service calls (15 min)", "service staff (min)", "Part time hours"])
def test_amounts_beside_a_word_for_time_stay_numbers(write, header):
    assert sk.read_schedule(write(f"time,{header}\n08:00,3\n09:00,4\n"), "time").parts() == (3, 4, 0)


def test_a_schedule_of_times_has_lengths_and_one_of_amounts_has_numbers(write):
    path = write("time,service time (s),staff hours\n08:00,90,3\n09:00,30,4\n")
    times = sk.read_schedule(path, value="service time (s)").timetable(Clock("min", "08:00"))
    assert [times.at(0), times.at(60)] == [dt.timedelta(seconds=90), dt.timedelta(seconds=30)]
    assert sk.read_schedule(path, value="staff hours").parts() == (3, 4, 0)


def test_a_fit_has_the_unit_of_its_header(write):
    seconds = [51, 38, 72, 95, 44, 60, 33, 48, 130, 57, 66, 41, 83, 52, 29, 75, 47, 58, 104, 62]
    path = write("service_s\n" + "\n".join(map(str, seconds)))
    assert sk.fit(path).best.expected(Clock("min")) == pytest.approx(sum(seconds) / 20 / 60, rel=0.02)
    in_minutes = pd.read_csv(path)["service_s"] / 60
    assert sk.fit(in_minutes).best.expected(Clock("min")) == pytest.approx(sum(seconds) / 20 / 60, rel=0.02)
    assert sk.fit(pd.read_csv(path), "service_s").best == sk.fit(path).best
    model = sk.Model("Desk", duration=60)
    model.connect(sk.Arrivals("In", times=[0]), sk.Process("Desk", time=sk.fit(in_minutes).best), sk.Exit("Out"))
    with pytest.raises(sk.ModelError, match="'service_s' is in s by its name"):
        model.check()
    assert sk.fit(path, unit="min").best.expected(Clock("min")) == pytest.approx(sum(seconds) / 20, rel=0.02)


@pytest.mark.parametrize(
    ("header", "first"), [("from,to (h)", (9, 10)), ("from (h),to", (9, 10)), ("start hour,end", (1, 2))]
)
def test_one_header_speaks_for_a_start_and_its_end(write, blocks, header, first):
    schedule = sk.read_schedule(write(f"{header},n\n9,10,1\n10,11,2\n"), value="n")
    assert blocks(schedule, "08:00", 1440, "min")[0] == (60 * first[0], 60 * first[1], 1)
