"""The offered load, against figures worked by hand and against long runs."""

import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import simkit as sk
from simkit.cli.loads import loads_of
from simkit.model.load import blocking_lines

MIX = sk.Choice({"a": 0.75, "b": 0.25})


def line_of(*steps, duration=1000, arrivals=None, **options):
    """One entity every 10, through these steps and out."""
    model = sk.Model("Test", duration=duration, **options)
    source = arrivals or sk.Arrivals("In", rate=0.1, attributes={"kind": MIX})
    model.connect(source, sk.Queue("Line"), *steps, sk.Exit("Out"))
    return model


def start(**attributes):
    model = sk.Model("Test", duration=1000)
    line = sk.Queue("Line")
    model.connect(sk.Arrivals("In", rate=0.1, attributes=attributes), line)
    return model, line, sk.Exit("Out")


def station(model, name, time, onward, **options):
    queue, process = sk.Queue(f"{name} queue"), sk.Process(name, time=time, **options)
    model.connect(queue, process)
    if onward is not None:
        model.route(process, onward)
    return queue, process


def loads(model):
    return sk.offered_load(model)["load"].to_dict()


def assert_cannot_tell(model, name, reason, at_least=None):
    row = sk.offered_load(model).loc[name]
    assert math.isnan(row["load"]) and math.isnan(row["offered"]) and math.isnan(row["peak"])
    assert row["note"].startswith("Cannot tell") and reason in row["note"]
    assert at_least is None or row["at_least"] == approx(at_least)


def test_the_jackson_cafe():
    model, out = sk.Model("Cafe", duration=1000), sk.Exit("Out")
    till, _ = station(model, "Till", sk.Exponential(mean=2), out, capacity=2)
    hot, _ = station(model, "Hot", sk.Exponential(mean=2.5), till, capacity=2)
    cold, _ = station(model, "Cold", sk.Exponential(mean=1), sk.Choice({hot: 0.3, till: 0.7}))
    model.connect(sk.Arrivals("For cold", rate=0.3), cold)
    model.connect(sk.Arrivals("For hot", rate=0.2), hot)
    table = sk.offered_load(model)
    assert table["offered"].to_dict() == {"Cold": 0.3, "Hot": 0.725, "Till": 1.0}
    assert table["load"].to_dict() == {"Cold": 0.3, "Hot": 0.3625, "Till": 0.5}
    assert set(table["note"]) == {""}


def test_a_rework_loop_multiplies_the_visits():
    model, line, out = start()
    rework, _ = station(model, "Rework", 12, line)
    model.connect(line, sk.Process("Machine", time=4), sk.Choice({out: 0.8, rework: 0.2}))
    assert loads(model) == {"Machine": 0.1 * 4 / 0.8, "Rework": approx(0.1 * 0.25 * 12)}


def test_an_attribute_that_changes_in_a_loop():
    model, line, out = start(again=False)
    mark = sk.Assign("Mark", attributes={"again": True})
    route = sk.By("again", {False: sk.Choice({out: 0.5, mark: 0.5}), True: out})
    model.connect(line, sk.Process("Machine", time=sk.By("again", {False: 4, True: 2})), route)
    model.connect(mark, line)
    assert loads(model) == {"Machine": 0.5}


def test_a_route_changes_the_mix_after_it():
    model, line, out = start(kind=MIX, size=sk.By("kind", {"a": 1, "b": sk.Choice({1: 1, 2: 1})}))
    second, _ = station(model, "Second", sk.By(("kind", "size"), {("b", 2): 20}, default="4min"), out)
    model.connect(line, sk.Process("First", time=1), sk.By("kind", {"a": sk.Choice({out: 2, second: 1}), "b": second}))
    assert loads(model)["Second"] == approx(0.1 * (0.25 * 4 + 0.125 * 4 + 0.125 * 20))


def test_an_itinerary_with_a_second_visit():
    model, out = sk.Model("Shop", duration=1000), sk.Exit("Out")
    to_saw, saw = station(model, "Saw", sk.By("kind", {"a": 2, "b": 4}), None)
    to_mill, mill = station(model, "Mill", 6, None)
    jobs = sk.Arrivals("Jobs", gap=10, attributes={"kind": MIX})
    model.route([jobs, saw, mill], sk.Itinerary("kind", {"a": [to_saw, out], "b": [to_saw, to_mill, to_saw, out]}))
    assert loads(model) == {"Saw": 0.35, "Mill": 0.15}


@pytest.mark.parametrize(
    ("arrivals", "rate"),
    [
        ({"rate": 6, "per": "1h"}, 0.1),
        ({"gap": sk.Uniform(5, 15), "at_once": sk.Choice({1: 1, 3: 1})}, 0.2),
        ({"gap": sk.Cycle([1, 3])}, 0.5),
        ({"rate": 1, "limit": 100}, 0.1),
        ({"counts": sk.Schedule.blocks([20, 30], every=100)}, 0.05),
        ({"counts": sk.Schedule({0: 10, 400: 90})}, 0.1),
        ({"counts": sk.Schedule.blocks([200], every=2000)}, 0.1),
        ({"times": [5, 900, 300, 1200]}, 0.003),
    ],
)
def test_each_form_of_arrivals(arrivals, rate):
    assert loads(line_of(sk.Process("P", time=2), arrivals=sk.Arrivals("In", **arrivals))) == {"P": approx(2 * rate)}


def test_a_limit_does_not_hide_the_load_before_it():
    row = sk.offered_load(line_of(sk.Process("P", time=2), arrivals=sk.Arrivals("In", rate=1, limit=100))).loc["P"]
    assert list(row[["peak", "peak_start", "peak_end"]]) == [2, 0, 100]


def test_periods_follow_arrivals_capacity_and_times():
    arrivals = sk.Arrivals("In", rate=sk.Schedule({"08:00": 6, "10:00": 12}), per="1h")
    desks = sk.Process("P", time=sk.Schedule({0: 10, "3h": 5}), capacity=sk.Schedule({0: 2, "1h": 0, "2h": 4}))
    model = line_of(desks, arrivals=arrivals, duration="4h", start="08:00")
    table = sk.offered_load(model, by_period=True).loc["P"]
    assert list(table["clock"]) == ["08:00", "09:00", "10:00", "11:00"]
    assert list(table["load"]) == [0.5, math.inf, 0.5, 0.25]
    assert list(sk.offered_load(model, every="2h")["load"]) == [1, 0.375]
    assert loads(model) == {"P": 0.5}


def test_intervals_may_be_calendar_months():
    model = line_of(sk.Process("P", time=2), duration=70, time_unit="d", start="2027-01-01 00:00")
    assert list(sk.offered_load(model, every="month")["end"]) == [31, 59, 70]


def test_the_warmup_is_left_out():
    arrivals = sk.Arrivals("In", rate=sk.Schedule({0: 9, 200: 0.1}), per=1)
    assert loads(line_of(sk.Process("P", time=2), arrivals=arrivals, warmup=200)) == {"P": 0.2}


def test_a_log_gives_each_period_its_own_recorded_times():
    log = pd.DataFrame({"time": [1, 2, 11, 12], "kind": list("abab"), "service": [1.0, 2.0, 3.0, 5.0]})
    time = sk.By("kind", {"a": sk.Attribute("service"), "b": 1})
    model = line_of(sk.Process("P", time=time), arrivals=sk.Arrivals("In", times=log), duration=20)
    assert list(sk.offered_load(model, every=10)["load"]) == [0.2, 0.4]


def test_a_time_drawn_as_an_attribute():
    arrivals = sk.Arrivals("In", rate=0.1, attributes={"work": sk.Gamma(mean=3, sd=1)})
    assert loads(line_of(sk.Process("P", time=sk.Attribute("work")), arrivals=arrivals)) == {"P": 0.3}


def test_travel_counts_where_a_place_is_reserved():
    staff = sk.Resource("Staff", capacity=4)
    booth = sk.Process("Booth", time=3, needs={staff: 2}, capacity=1)
    assert loads(line_of(sk.Path("Way", length=10, speed=sk.Choice({5: 1, 2.5: 1})), booth)) == {
        "Booth": 0.6,
        "Staff": 0.3,
    }
    assert loads(line_of(sk.Path("Lane", time=2, capacity=4), booth)) == {"Lane": 0.05, "Booth": 0.3, "Staff": 0.15}


@pytest.mark.parametrize("clock", ["working", "calendar"])
def test_repairs_count(clock):
    failures = sk.Failures(after=sk.Exponential(mean=40), repair=10, clock=clock)
    assert loads(line_of(sk.Process("P", time=4, failures=failures))) == {"P": 0.5}


def test_a_batch_takes_one_place():
    steps = sk.Process("Oven", time=20), sk.Unbatch("Unload"), sk.Process("Pack", time=sk.By("kind", {"a": 4, "b": 8}))
    assert loads(line_of(sk.Batch("Load", size=5), *steps)) == {"Oven": 0.4, "Pack": 0.5}
    hurried = line_of(sk.Batch("Load", size=5, max_wait=10), *steps)
    assert_cannot_tell(hurried, "Oven", "not full", at_least=0.4)
    assert loads(hurried)["Pack"] == 0.5


def test_a_batch_takes_other_kinds_along_its_first_members_route():
    model, line, out = start(kind=MIX)
    unload = sk.Unbatch("Unload")
    model.connect(line, sk.Batch("Load", size=4), sk.By("kind", {"a": unload, "b": out}))
    model.connect(unload, sk.Process("Pack", time=sk.By("kind", {"a": 1, "b": 9})), out)
    assert_cannot_tell(model, "Pack", "'kind'")


def test_each_branch_of_a_fork_gets_every_entity():
    branches = [sk.Process("A", time=2), sk.Process("B", time=3)]
    model = line_of(sk.Fork("Split"), branches, sk.Join("Meet"), sk.Process("C", time=sk.By("kind", {"a": 4, "b": 8})))
    assert loads(model) == {"A": 0.2, "B": 0.3, "C": 0.5}


def test_an_attribute_from_a_second_branch_is_not_taken_for_the_old_one():
    branches = [sk.Process("A", time=2), sk.Assign("Mark", attributes={"kind": "b"})]
    model = line_of(sk.Fork("Split"), branches, sk.Join("Meet"), sk.Process("C", time=sk.By("kind", {"a": 4, "b": 8})))
    assert_cannot_tell(model, "C", "'kind'")


@pytest.mark.parametrize("rule", [sk.RoundRobin, sk.FirstOpen, sk.Shortest])
def test_servers_that_share_a_line_are_pooled(rule):
    servers = sk.Process("A", time=12), sk.Process("B", time=12, capacity=2)
    table = sk.offered_load(line_of(rule(*servers), sk.Process("After", time=1)))
    assert table["load"].to_dict() == {"A + B": 0.4, "After": 0.1}
    assert list(table.loc["A + B", ["of", "members", "note"]]) == ["pool", ("A", "B"), ""]


def test_a_pool_of_different_speeds():
    table = sk.offered_load(line_of([sk.Process("A", time=5), sk.Process("B", time=20)]))
    assert table.loc["A + B", "load"] == approx(0.1 / (1 / 5 + 1 / 20))
    assert "speeds differ" in table.loc["A + B", "note"]


def test_a_pool_whose_speeds_depend_on_who_goes_where():
    model = line_of([sk.Process("A", time=sk.By("kind", {"a": 1, "b": 9})), sk.Process("B", time=5)])
    assert_cannot_tell(model, "A + B", "what is open")


def test_lanes_with_two_stations_each():
    model, line, out = start()
    lanes = [station(model, f"Booth {n}", 4, station(model, f"Scan {n}", 6, out)[0])[0] for n in (1, 2)]
    model.route(line, sk.Shortest(lanes))
    assert loads(model) == {"Booth 1 + Booth 2": 0.2, "Scan 1 + Scan 2": 0.3}


def test_taking_turns_among_unlimited_lines_is_an_even_split():
    model, line, out = start()
    model.connect(line, [station(model, "A", 4, out)[0], station(model, "B", 30, out)[0]])
    assert loads(model) == {"A": 0.2, "B": 1.5}


def test_a_pool_that_not_all_can_use_says_so():
    model, line, out = start(kind=MIX)
    a, b = sk.Process("A", time=4), sk.Process("B", time=4)
    model.route(line, sk.By("kind", {"a": a, "b": sk.FirstOpen(a, b)}))
    model.connect([a, b], out)
    assert "Not every entity" in sk.offered_load(model).loc["A + B", "note"]


def test_those_turned_away_were_still_offered():
    model, server = sk.Model("Loss", duration=1000), sk.Process("P", time=8)
    model.route(sk.Arrivals("In", rate=0.15), sk.FirstOpen(server, sk.Exit("Away")))
    model.connect(server, sk.Exit("Out"))
    row = sk.offered_load(model).loc["P"]
    assert row["load"] == 1.2 and "turned away" in row["note"]


def test_a_closed_line_sends_its_load_on():
    model, out = sk.Model("Night", duration=200), sk.Exit("Out")
    night, _ = station(model, "Night", 5, out)
    day = sk.Process("Day", time=4, capacity=sk.Schedule({0: 1, 100: 0}))
    model.connect(sk.Arrivals("In", rate=0.1), sk.Queue("Line", when_closed=night), day, out)
    table = sk.offered_load(model, by_period=True)["offered"]
    assert (list(table["Day"]), list(table["Night"])) == ([0.4, 0], [0, 0.5])


def generator(entity, sim):
    yield sim.env.timeout(1)


@pytest.mark.parametrize(
    ("options", "reason", "at_least"),
    [
        ({"time": lambda entity, sim: 1}, "function", 0),
        ({"time": sk.By("kind", {"a": 4, "b": lambda entity, sim: 1})}, "function", 0.3),
        ({"work": generator}, "work=", 0),
        ({"time": 4, "changeover": sk.Changeover("kind", time=1)}, "changeovers", 0.4),
        ({"time": 4, "preempt": "restart"}, "started again", 0.4),
        ({"time": 4, "failures": sk.Failures(after=lambda entity, sim: 9, repair=1)}, "fails", 0.4),
    ],
)
def test_work_that_cannot_be_told_leaves_the_next_station_sure(options, reason, at_least):
    model = line_of(sk.Process("P", **options), sk.Process("Next", time=2))
    assert_cannot_tell(model, "P", reason, at_least)
    assert loads(model)["Next"] == 0.2


@pytest.mark.parametrize(
    ("arrivals", "reason"),
    [({"on_demand": True, "limit": 5}, "on demand"), ({"gap": lambda entity, sim: 5}, "function")],
)
def test_arrivals_that_cannot_be_told(arrivals, reason):
    assert_cannot_tell(line_of(sk.Process("P", time=2), arrivals=sk.Arrivals("In", **arrivals)), "P", reason, 0)


def test_a_routing_function_leaves_sure_what_all_its_ways_lead_to():
    model, line, out = start()
    last, _ = station(model, "Last", 3, out)
    extra, _ = station(model, "Extra", 3, last)
    model.route(line, lambda entity, sim: last, to=[extra, last])
    assert_cannot_tell(model, "Extra", "route out of 'Line'")
    assert loads(model)["Last"] == 0.3


def test_a_seized_resource_has_only_a_floor():
    beds = sk.Resource("Beds", capacity=2)
    steps = sk.Seize("Take", resource=beds), sk.Process("Care", time=6), sk.Release("Give", resource=beds)
    assert_cannot_tell(line_of(*steps, sk.Process("After", time=2)), "Beds", "held", at_least=0.3)


def test_a_resource_that_the_users_own_code_may_request_has_only_a_floor():
    operator = sk.Resource("Operator")
    model = line_of(sk.Process("Own", work=generator))
    model.add(operator)
    assert_cannot_tell(model, "Operator", "your own code", at_least=0)
    model = line_of(sk.Process("Own", work=generator), sk.Process("P", time=2, needs=operator, capacity=1))
    assert_cannot_tell(model, "Operator", "your own code", at_least=0.2)


@pytest.mark.parametrize("declares", [False, True])
def test_what_follows_a_component_of_the_users_own_is_told_only_if_it_declares_itself(declares):
    class Own(sk.Component):
        predictable = declares

    model = line_of(Own("Own"), sk.Process("P", time=2))
    if declares:
        assert loads(model) == {"P": 0.2}
    else:
        assert_cannot_tell(model, "P", "'Own' is up to its own code", at_least=0)


def test_the_peak_of_a_weekly_clinic_is_when_it_is_open():
    model = sk.Model("Clinic", duration="4w", time_unit="h", start="2027-01-04 00:00")
    clinic = sk.Process("Clinic", time=1, capacity=60 * sk.Shift("09:00", "1h", days="Wed"))
    model.connect(sk.Arrivals("In", rate=54, per="1w"), sk.Queue("List"), clinic, sk.Exit("Out"))
    row = sk.offered_load(model).loc["Clinic"]
    assert list(row[["load", "peak", "peak_start", "peak_end"]]) == approx([0.9, 0.9, 168 + 57, 168 + 58])
    model.duration = "52w"
    assert "closed\n" not in "\n".join([*loads_of(model, None), ""])


def test_where_those_who_give_up_go_cannot_be_told():
    model, out = sk.Model("Calls", duration=1000), sk.Exit("Out")
    callback, _ = station(model, "Callback", 3, out)
    line = sk.Queue("Line", patience=2, renege_to=callback)
    model.connect(sk.Arrivals("In", rate=0.1), line, sk.Process("Agent", time=5), out)
    assert_cannot_tell(model, "Callback", "give up")
    assert loads(model)["Agent"] == 0.5


def test_two_cycles_may_keep_step():
    model, line, out = start(kind=sk.Cycle(["a", "b"]))
    time = sk.By("kind", {"a": 1, "b": 9})
    model.route(line, sk.Cycle([station(model, name, time, out)[0] for name in "AB"]))
    assert_cannot_tell(model, "A", "Cycle")


def test_a_loop_that_some_never_leave():
    model, line, out = start(kind=MIX)
    model.connect(line, sk.Process("P", time=1), sk.By("kind", {"a": out, "b": line}))
    assert_cannot_tell(model, "P", "for ever")


def test_too_many_combinations_cannot_be_told(monkeypatch):
    monkeypatch.setattr("simkit.model.load.flow.MOST_STATES", 3)
    assert_cannot_tell(line_of(sk.Process("P", time=sk.By("kind", {"a": 1, "b": 2}))), "P", "too many combinations")


def test_a_line_of_5000_stations():
    table = sk.offered_load(line_of(*(sk.Process(f"P{n}", time=10) for n in range(5000))))
    assert len(table) == 5000 and np.allclose(table["load"], 1, rtol=1e-9, atol=0)


def test_too_many_periods_are_refused():
    with pytest.raises(sk.ModelError, match=r"sk\.limits\.rows"):
        sk.offered_load(line_of(sk.Process("P", time=1)), every=1e-9)


def test_a_line_whose_first_can_block_others():
    def blocked_by(rule_for):
        model, line, out = start(kind=MIX)
        a, b = sk.Process("A", time=1), sk.Process("B", time=1, capacity=None)
        model.route(line, rule_for(a, b))
        model.connect([a, b], out)
        return [(line.name, [each.name for each in ways]) for line, ways in blocking_lines(model.plan.network)]

    assert blocked_by(lambda a, b: sk.By("kind", {"a": a, "b": b})) == [("Line", ["A"])]
    assert blocked_by(lambda a, b: sk.Choice({a: 1, b: 1})) == [("Line", ["A"])]
    assert blocked_by(sk.RoundRobin) == []
    assert blocked_by(lambda a, b: sk.By("kind", {"a": sk.FirstOpen(a, b), "b": b})) == []


@pytest.mark.parametrize("seed", range(12))
def test_random_networks_are_as_busy_in_a_run_as_they_are_offered(seed):
    rng = np.random.default_rng(seed)
    model, out = sk.Model("Random", duration=60_000), sk.Exit("Out")
    staff = sk.Resource("Staff", capacity=6)
    queues = [sk.Queue(f"Q{n}") for n in range(4)]
    model.route(sk.Arrivals("In", rate=0.1, attributes={"kind": MIX}), sk.Choice(dict.fromkeys(queues, 1)))
    for n, queue in enumerate(queues):
        time = sk.By("kind", {kind: sk.Uniform(0, rng.uniform(2, 8)) for kind in "ab"})
        failures = sk.Failures(after=sk.Exponential(mean=10), repair=2) if rng.random() < 0.5 else None
        process = sk.Process(f"P{n}", time=time, capacity=2, needs=staff if n % 2 else None, failures=failures)
        onward = sk.By("kind", {kind: sk.Choice({out: 1, queues[rng.integers(4)]: 1}) for kind in "ab"})
        change = sk.Assign(f"Change {n}", attributes={"kind": MIX if rng.random() < 0.5 else sk.Attribute("kind")})
        model.connect(queue, sk.Path(f"To P{n}", time=rng.uniform(0, 2)), process, change, onward)
    table, result = sk.offered_load(model), sk.run(model, seed=seed)
    measured = pd.concat([result.summary(), result.summary("resource")]).loc[table.index]
    assert list(measured[["utilization", "reserved", "down"]].sum(axis=1)) == approx(list(table["load"]), rel=0.1)
