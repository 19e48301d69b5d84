import pytest

import simkit as sk


def run(arrivals, time=0, capacity=1, **options):
    model = sk.Model("Test", **options)
    model.connect(arrivals, sk.Queue("Line"), sk.Process("Desk", time=time, capacity=capacity), sk.Exit("Out"))
    return sk.run(model).entities


def test_counts_land_at_their_clock_times(write):
    counts = sk.read_schedule(write("period,n\n11PM-12AM,1\n12AM-1AM,3\n"))
    entities = run(sk.Arrivals("In", counts=counts, spread="even"), duration="6h", start="22:00")
    assert entities["created"].tolist() == [90, 135, 150, 165]


def test_a_roster_opens_the_desks(write):
    roster = sk.read_schedule(write("from,desks\n08:00,1\n08:10,2\n17:00,0\n"), gaps="hold")
    entities = run(sk.Arrivals("In", times=[0, 0, 0]), 20, roster, duration="3h", start="07:00")
    assert entities["exited"].tolist() == [80, 90, 100]


def test_a_dated_schedule_that_the_run_never_reaches_is_refused(write):
    counts = sk.read_schedule(write("time,n\n2024-03-01 07:00,1\n2024-03-01 08:00,3\n"))
    with pytest.raises(sk.ModelError, match="never reaches"):
        run(sk.Arrivals("In", counts=counts), duration="1d", start="2025-03-01")
    with pytest.raises(sk.ModelError, match="start has a date"):
        run(sk.Arrivals("In", counts=counts), duration="1d")


@pytest.mark.parametrize("date", ["", "15/03/2024 "])
def test_a_log_replays_with_its_service_times(write, date):
    log = sk.read_arrivals(write(f"Time,Service\n{date}00:02,0:01:00\n{date}00:01,0:04:30\n{date}00:02,0:02:00\n"))
    entities = run(sk.Arrivals("In", times=log), sk.Attribute("service"), duration="1h", start="2024-03-15")
    assert entities["exited"].tolist() == [5.5, 6.5, 8.5]
