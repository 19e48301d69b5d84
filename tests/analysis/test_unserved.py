"""Those who give up must not make the system look faster, even where they share an Exit with the served."""

import simkit as sk
from tests.analysis.shops import assert_row


def run_shop(line, desk, out):
    model = sk.Model("Shop", duration=50)
    model.connect(sk.Arrivals("In", times=[0, 0, 0]), line, desk, out)
    return sk.run(model)


def test_those_who_renege_to_the_served_exit_are_left_out_of_the_systems_times():
    out = sk.Exit("Out")
    result = run_shop(sk.Queue("Line", patience=1, renege_to=out), sk.Process("Desk", time=10), out)
    row = result.summary("system", within=20).loc["System"]
    assert_row(row, left=3, reneged=2, min_time=10, mean_time=10, share_within=1 / 3)
    assert result.stays("system")["counted"].tolist() == [True, False, False]


def test_those_sent_to_the_served_exit_at_closing_are_left_out_and_are_misses():
    out = sk.Exit("Out")
    desk = sk.Process("Desk", time=10, capacity=sk.Schedule({0: 1, 2: 0}))
    result = run_shop(sk.Queue("Line", when_closed=out), desk, out)
    assert_row(result.summary("system", within=20).loc["System"], left=3, mean_time=10, share_within=1 / 3)


def test_those_who_give_up_and_are_served_elsewhere_stay_in_the_systems_times():
    out, overflow = sk.Exit("Out"), sk.Queue("Overflow")
    model = sk.Model("Shop", duration=50)
    line = sk.Queue("Line", patience=1, renege_to=overflow)
    model.connect(sk.Arrivals("In", times=[0, 0, 0]), line, sk.Process("Desk", time=10), out)
    model.connect(overflow, sk.Process("Kiosk", time=3), out)
    assert_row(sk.run(model).summary("system").loc["System"], mean_time=(10 + 4 + 7) / 3)
