"""Those who give up must not make the system look faster, even where they share an Exit with the served."""

import pytest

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


@pytest.mark.parametrize("walk", [False, True])
def test_the_turned_away_are_lost_though_they_share_the_exit(walk):
    out, line = sk.Exit("Out"), sk.Queue("Line", capacity=1)
    way_out = [sk.Path("Corridor", time=2), out] if walk else [out]
    model, callers = sk.Model("Calls", duration=50), sk.Arrivals("In", times=[0, 1, 2, 3])
    model.route(callers, sk.FirstOpen(line, way_out[0]))
    model.connect(line, sk.Process("Agent", time=10), *way_out)
    result = sk.run(model)
    system = result.summary("system", within=30).loc["System"]
    assert_row(system, left=4, lost=2, finished=2, mean_time=14.5 + 2 * walk, share_within=1 / 2)
    assert result.summary()["lost"].dropna().to_dict() == {"In": 2, "Out": 2} | ({"Corridor": 2} if walk else {})
    assert result.entities["counted"].tolist() == [True, True, False, False]
    assert result.stays("system", by="outcome")["outcome"].tolist() == ["served", "served", "lost", "lost"]
    assert result.trace(2)["message"].iloc[-1].endswith("is lost at Out")
    # For a goal, those for whom the Queue had no room are misses of that Queue.
    table = result.measure(within=30, whole=True)
    assert table["share_within"][table.keys.index(("Line",)), 0] == 1 / 2


def test_scrap_is_no_miss_of_the_next_queue_and_is_left_out_of_oee():
    model, mill, line = sk.Model("Works", duration=40), sk.Process("Mill", time=2), sk.Queue("Line", capacity=1)
    model.connect(sk.Arrivals("In", times=[0, 0, 0]), mill)
    model.route(mill, sk.Cycle([line, line, sk.Exit("Scrap", lost=True)]))
    model.connect(line, sk.Process("Pack", time=10), sk.Exit("Out"))
    result = sk.run(model)
    assert_row(result.summary().loc["Mill"], utilization=6 / 40, oee=4 / 40, lost=1, finished=2)
    table = result.measure(within=30, whole=True)
    assert table["share_within"][table.keys.index(("Line",)), 0] == 1


def test_oee_counts_the_good_share_of_a_batch():
    model, unload = sk.Model("Works", duration=16), sk.Unbatch("Unload")
    model.connect(sk.Arrivals("In", times=[0] * 4), sk.Batch("Tray", size=4), sk.Process("Oven", time=8), unload)
    out = sk.Exit("Out")
    model.route(unload, sk.Cycle([sk.Exit("Scrap", lost=True), out, out, out]))
    assert_row(sk.run(model).summary().loc["Oven"], utilization=1 / 2, oee=3 / 8)
