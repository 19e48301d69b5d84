"""Overflow, lanes, starting states, steps, parts, stock and vehicles: what is refused, and what a blueprint says."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest

import simkit as sk

OUT = sk.Exit("Out")
STAFF, OTHER = sk.Resource("Staff", 2), sk.Resource("Other")
AGV = sk.Resource("AGV", home="A", travel={("A", "B"): 2, ("B", "C"): 1})
STEEL = sk.Stock("Steel", 5, capacity=10)
STEPS = [sk.Step("Load", 1, needs=STAFF), sk.Step("Run", 8)]


def desk(name="Desk", **options):
    return sk.Process(name, **{"time": 1, "capacity": 1, **options})


def source():
    return sk.Arrivals("In", gap=4, attributes={"kind": sk.Choice({"a": 1, "b": 1})})


def model_of(*chains, **options):
    model = sk.Model("M", duration=100, **options)
    for chain in chains:
        model.connect(*chain)
    return model


def through(*steps, also=()):
    return model_of([source(), *steps, OUT], *also)


def carry(**options):
    return sk.Transport("Carry", **{"needs": AGV, "origin": "A", "destination": "B", **options})


def own_time(entity, sim):
    return 1


def work(entity, sim):
    yield sim.env.timeout(1)


def rows(**columns):
    return pd.DataFrame(columns)


BAD_ARGUMENTS = {
    "not of a list or another rule": lambda: sk.RoundRobin(OUT, sk.After(1, OUT)),
    "After leads to a component.*not to 4": lambda: sk.After(OUT, 4),
    "switch=1 must be a whole number, 2 or more": lambda: sk.Shortest(OUT, switch=1),
    "in_order='no'": lambda: sk.Queue("Line", in_order="no"),
    "renege_to=.*names components": lambda: sk.Queue("Line", patience=1, renege_to=own_time),
    "when_closed=.*has no After": lambda: sk.Queue("Line", when_closed=sk.FirstOpen(OUT, sk.After(1, OUT))),
    "sort_by= would do nothing": lambda: sk.Queue("Line", capacity=0, sort_by=1),
    "initial= would do nothing": lambda: sk.Queue("Line", capacity=0, initial=1),
    "initial=1.5 must be a whole number": lambda: sk.Queue("Line", initial=1.5),
    "a count of -1": lambda: sk.Initial(-1),
    "column 'time' of their own": lambda: sk.Queue("Line", initial=rows(time=[1])),
    "'Elapsed \\(days\\)' would be only an attribute": lambda: desk(initial=pd.DataFrame({"Elapsed (days)": [1]})),
    "initial= cannot have time_left": lambda: sk.Queue("Line", initial=rows(time_left=[1])),
    "initial= cannot go with Steps": lambda: desk(time=STEPS, initial=1),
    "initial= cannot go with work=": lambda: desk(time=None, work=work, initial=1),
    "initial= cannot go with consumes=": lambda: desk(consumes={STEEL: 1}, initial=1),
    "initial= cannot go with needs= that travel": lambda: desk(needs=AGV, at="A", initial=1),
    "must be all Steps": lambda: desk(time=[STEPS[0], 3]),
    "Steps are named 'Load'": lambda: desk(time=STEPS, wrap_up=sk.Step("Load", 1)),
    "Step: it starts with its name": lambda: sk.Step(3, 4),
    "needs='Ann' must be an sk.Resource": lambda: sk.Step("Load", 1, needs="Ann"),
    "must be an sk.Resource.*FirstOpen of Resources": lambda: desk(needs=sk.FirstOpen(STAFF, OUT)),
    "needs=3 must be": lambda: desk(needs=sk.By("kind", {"a": STAFF, "b": 3})),
    "1.5 of Resource 'Staff' must be a whole number": lambda: desk(needs={STAFF: 1.5}),
    "must be a dict such as": lambda: sk.Changeover("kind", {"a": 5}),
    "from 'a' to itself takes no time": lambda: sk.Changeover("kind", {("a", "a"): 5}),
    "a number of jobs, 1 or more": lambda: sk.Failures(0, 1, clock="count"),
    "priority='high' must be a number": lambda: sk.Failures(1, 1, priority="high"),
    "or a list of them": lambda: desk(failures=[sk.Failures(1, 1), 3]),
    "amounts of Queues or Stocks": lambda: desk(consumes={STAFF: 1}),
    "produces=Stock 'Steel' must give amounts": lambda: desk(produces=STEEL),
    "capacity 0 and so never has a part": lambda: desk(consumes={sk.Queue("Parts", capacity=0): 1}),
    "copies=0": lambda: sk.Fork("Fork", copies=0),
    "numbers for branches": lambda: sk.Fork("Fork", copies={"Sew": 3}),
    "whole number of members": lambda: sk.Batch("Tray", size=sk.Choice({0: 1, 2: 1})),
    "a batch of 4 can never fill": lambda: sk.Batch("Tray", size=sk.By("kind", {"a": 2, "b": 4}), capacity=3),
    "only from a column of times=": lambda: sk.Arrivals("In", gap=1, at_once=sk.Attribute("party")),
    "initial=-1 must be a finite number": lambda: sk.Stock("S", -1),
    "either up_to= or quantity=": lambda: sk.Stock("S", reorder_at=1, up_to=3, quantity=2),
    "quantity= does nothing unless it orders": lambda: sk.Stock("S", quantity=2),
    "lead_time= does nothing": lambda: sk.Stock("S", lead_time=2),
    "reorder_at=5 is above up_to=3": lambda: sk.Stock("S", reorder_at=5, up_to=3),
    "quantity=9 does not fit": lambda: sk.Stock("S", capacity=5, reorder_at=1, quantity=9),
    "must be one length of time": lambda: sk.Stock("S", review=sk.Exponential(mean=1), up_to=3),
    "speed=None must be a number above 0": lambda: sk.Conveyor("Belt", length=1, spacing=1),
    "so nothing fits": lambda: sk.Conveyor("Belt", length=1, speed=1, spacing=2),
    "home= and travel= go together": lambda: sk.Resource("AGV", home="A"),
    "home= has 'Z'": lambda: sk.Resource("AGV", home="Z", travel={("A", "B"): 1}),
    "must be text or a whole number": lambda: sk.Resource("AGV", home="A", travel={("A", (1, 2)): 1}),
    "same labels": lambda: sk.Resource("AGV", home="A", travel=rows(A=[0, 1], B=[1, 0])),
    "capacity= must be a number, not None": lambda: sk.Resource("AGV", None, home="A", travel={("A", "B"): 1}),
    "say where it is to come": lambda: desk(time=[sk.Step("Load", 1, needs=AGV)]),
    "at= has 'Mill'": lambda: desk(needs=AGV, at="Mill"),
    "'AGV' travels, so it needs a location": lambda: sk.Seize("Take", resource=AGV),
    "it seizes nothing": lambda: sk.Seize("Take"),
    "give it origin= and destination=": lambda: carry(origin=None),
    "every entity a Resource that travels": lambda: carry(needs=sk.By("kind", {"a": AGV, "b": STAFF})),
    "destination= has 'Z'": lambda: carry(destination=sk.By("kind", {"a": "B", "b": "Z"})),
    "no time from 'A' to 'C'": lambda: carry(destination="C"),
}


@pytest.mark.parametrize("message", BAD_ARGUMENTS)
def test_a_bad_argument_is_refused_where_it_is_written(message):
    with pytest.raises(sk.ModelError, match=message):
        BAD_ARGUMENTS[message]()


def lanes(first=None, server=None, second_rule=False):
    lines, desks = [first or sk.Queue("Lane 1"), sk.Queue("Lane 2")], [desk("Desk 1"), desk("Desk 2")]
    chains = [[source(), sk.Shortest(lines, switch=2)], [lines[0], sk.Path("Way", time=1), desks[0], OUT]]
    chains += [[lines[1], desks[0]] if server == "shared" else [lines[1], server or desks[1], OUT]]
    return model_of(*chains, *[[sk.Arrivals("More", gap=1), sk.Shortest(lines, switch=3)]] * second_rule)


def circle(**options):
    pallets = sk.Queue("Pallets", initial=2)
    return model_of([pallets, desk("A"), sk.Queue("Between"), desk("B"), pallets], **options)


def assembly(amount=2, **options):
    wheels = sk.Queue("Wheels", **options)
    return through(desk(consumes={wheels: amount}), also=[[sk.Arrivals("Deliveries", gap=1), wheels]])


def with_stock(stock):
    model = through(desk())
    model.add(stock)
    return model


def copy_as_part():
    fork, parts, join = sk.Fork("Fork"), sk.Queue("Parts"), sk.Join("Join")
    return model_of([source(), fork, [parts, join]], [join, desk(consumes={parts: 1}), OUT])


WRONG = {
    "an After is an option of a FirstOpen": lambda: model_of([source(), sk.After(1, OUT)]),
    "in After, .*-1": lambda: through(sk.FirstOpen(desk(), sk.After(-1, desk("Flex")))),
    "nobody can wait in it for an After": lambda: through(
        sk.Assign("Tag"), sk.FirstOpen(sk.Queue("A"), sk.After(1, sk.Queue("B")))
    ),
    "keeps its order": lambda: lanes(first=sk.Queue("Lane 1", in_order=False)),
    "'Lane 2'.*one Process of its own": lambda: lanes(server="shared"),
    "one Process of its own": lambda: lanes(server=sk.Bag("Lot", time=1, capacity=1)),
    "listed twice as a lane": lambda: lanes(second_rule=True),
    "renege_to must be always open, and Process 'Desk'": lambda: through(
        sk.Queue("Line", patience=1, renege_to=sk.Choice({OUT: 1, (d := desk()): 1})), d
    ),
    "must be always open, and Process 'Flex'": lambda: through(
        sk.Queue("Line", patience=1, renege_to=(d := desk("Flex", capacity=None, needs=sk.FirstOpen(STAFF, OTHER)))), d
    ),
    "in sort_by, 'soon' is not a number": lambda: through(sk.Queue("Line", sort_by="soon")),
    "3 entities, but it starts with room for 2": lambda: through(desk(capacity=sk.Schedule({0: 2, 5: 3}), initial=3)),
    "1,000,000,000 entities.*sk.limits.present": lambda: through(sk.Queue("Line", initial=1e9)),
    "starts with 3,000,000 entities": lambda: through(*(sk.Queue(name, initial=1_000_000) for name in "ABC")),
    "takes 1,000,000,000 units at once": lambda: through(desk(needs={sk.Resource("Watts", None): 10**9})),
    "1,000,000,000 of its units travel": lambda: through(
        desk(needs=sk.Resource("Vans", 10**9, home="A", travel={("A", "B"): 1}), at="A")
    ),
    "home= has array": lambda: sk.Resource("Vans", home=np.array(["A", "B"]), travel={("A", "B"): 1}),
    "at= has array": lambda: desk(needs=sk.Resource("Vans", home="A", travel={("A", "B"): 1}), at=np.array(["A", "B"])),
    "preempt=array": lambda: desk(preempt=np.array([1, 2])),
    "on_demand=array": lambda: sk.Arrivals("In", on_demand=np.array([1, 2])),
    "drain=array": lambda: sk.Model("Shop", duration=1, drain=np.array([1, 2])),
    "initial= takes 3 of Resource 'Staff'": lambda: through(
        desk("A", needs=STAFF, initial=1), desk("B", needs={STAFF: 2}, initial=1)
    ),
    "its time is a function": lambda: through(desk(time=own_time, initial=1)),
    "elapsed of 12, and its time is never longer": lambda: through(desk(time=10, initial=rows(elapsed=[12]))),
    "column 'elapsed' of initial=, .*-3": lambda: through(sk.Queue("Line", initial=rows(elapsed=[-3]))),
    "in initial elapsed, .*-3": lambda: through(sk.Queue("Line", initial=sk.Initial(1, {"elapsed": -3}))),
    "'work_s' is in s by its name": lambda: model_of(
        [sk.Queue("Line", initial=rows(work_s=[60])), desk(time=sk.Attribute("work_s")), OUT]
    ),
    "needs the attribute 'kind'": lambda: through(
        sk.Queue("Line", initial=2), desk(time=sk.By("kind", {"a": 1, "b": 2}))
    ),
    "no way to an Exit.*leave out drain=True": lambda: circle(drain=True),
    "the By in needs has no case for kind 'b'": lambda: through(desk(needs=sk.By("kind", {"a": STAFF}))),
    "the Attribute in needs needs the attribute 'gangs'": lambda: through(desk(needs={STAFF: sk.Attribute("gangs")})),
    "draws fractions": lambda: through(desk(needs={STAFF: sk.Uniform(1, 2)})),
    "entering takes 3 of Resource 'Staff'": lambda: through(desk(needs={STAFF: sk.By("kind", {"a": 1, "b": 3})})),
    "takes 4 of Resource 'Staff' or Resource 'Other'": lambda: through(desk(needs={sk.FirstOpen(STAFF, OTHER): 4})),
    "its Step 'Lift' takes 3": lambda: through(desk(time=[sk.Step("Lift", 1, needs={STAFF: 3})])),
    "a repair takes 2": lambda: through(desk(failures=sk.Failures(9, 1, needs={OTHER: 2}))),
    "failures needs is drawn for no entity": lambda: through(
        desk(failures=sk.Failures(9, 1, needs=sk.By("kind", {"a": STAFF, "b": OTHER})))
    ),
    "in failures 2 after, 2.5 is not a count": lambda: through(
        desk(failures=[sk.Failures(9, 1), sk.Failures(2.5, 1, clock="count")])
    ),
    "in changeover time \\('a', 'b'\\)": lambda: through(desk(changeover=sk.Changeover("kind", {("a", "b"): -1}))),
    "in wrap_up, ": lambda: through(desk(wrap_up="soon")),
    "consumes 3 of Queue 'Wheels', which never has more than 2": lambda: assembly(3, capacity=2),
    "in consumes Wheels, 0.5 is not a count": lambda: assembly(0.5),
    "when_closed= is for a line whose next step closes": lambda: assembly(when_closed=OUT),
    "consumes 10.5 of Stock 'Steel'": lambda: through(desk(consumes={STEEL: 10.5})),
    "in produces Steel, -1 is not an amount": lambda: through(desk(produces={STEEL: -1})),
    "'Wheels'.*no way in": lambda: through(desk(consumes={sk.Queue("Wheels"): 1})),
    "'Yard'.*no way out": lambda: through(desk(produces={sk.Queue("Yard"): 1})),
    "both leads to it and is consumed by it": lambda: through(line := sk.Queue("Line"), desk(consumes={line: 1})),
    "no case for kind 'b'": lambda: through(
        desk(produces={(yard := sk.Queue("Yard")): 1}), also=[[yard, desk("Crane", time=sk.By("kind", {"a": 1})), OUT]]
    ),
    "a copy would be used up": copy_as_part,
    "not the first step of one of its branches": lambda: through(
        sk.Fork("Fork", copies={OUT: 2}), [desk("A"), desk("B")], sk.Join("Join")
    ),
    "copies is 1e\\+09": lambda: through(sk.Fork("Fork", copies=1e9), desk(), sk.Join("Join")),
    "'party', which is at_once, 1.5 is not a count": lambda: model_of(
        [sk.Arrivals("In", times=rows(time=[1], party=[1.5]), at_once=sk.Attribute("party")), OUT]
    ),
    "Stock 'Desk'.*used 2 times": lambda: with_stock(sk.Stock("Desk")),
    "lead_time is drawn for no entity": lambda: with_stock(
        sk.Stock("S", reorder_at=0, quantity=1, lead_time=sk.Attribute("far"))
    ),
    "it would look 1,000,000 times": lambda: with_stock(sk.Stock("S", review=0, up_to=1)),
    "the nearest unit goes by mean time": lambda: with_stock(sk.Resource("R", home=1, travel={(1, 2): own_time})),
    "Assign 'Tag' holds nobody. Put a Queue": lambda: through(sk.Assign("Tag"), carry()),
}


@pytest.mark.parametrize("message", WRONG)
def test_a_wrong_model_is_refused_before_it_runs(message):
    with pytest.raises(sk.ModelError, match=message):
        WRONG[message]().check()


def links(model, *kinds):
    names = [part.name for part in model.blueprint.parts]
    return {(names[e.source], e.kind, names[e.target], e.label) for e in model.blueprint.links if e.kind in kinds}


def part(model, name):
    return next(each for each in model.blueprint.parts if each.name == name)


def test_overflow_and_lanes_have_links_of_their_own():
    model = through(sk.Queue("Line"), sk.FirstOpen(desk("Own"), sk.After(4, desk("Flex"))))
    assert links(model, "overflow") == {("Line", "overflow", "Flex", "after 4 min")}
    assert ("Line", "route", "Flex", "") not in links(model, "route")
    assert links(lanes(), "switch") == {("Lane 1", "switch", "Lane 2", "")}


def test_leaving_after_a_wait_is_lost():
    model = model_of([source(), sk.Queue("Line"), sk.FirstOpen(d := desk(), sk.After(4, OUT))], [d, OUT])
    assert [link.kind for link in model.blueprint.links if link.lost] == ["overflow"]


def test_an_itinerary_labels_its_links():
    model, saw = sk.Model("M", duration=9), desk("Saw")
    model.route([source(), saw], sk.Itinerary("kind", {"a": [saw, OUT], "b": [OUT]}))
    assert {label for *_, label in links(model, "route")} == {"a", "b", ""}


def test_a_closed_loop_needs_no_arrivals_and_no_exit():
    assert len(circle().blueprint.parts) == 4


def test_parts_and_stock_are_in_the_blueprint():
    wheels, offcuts = sk.Queue("Wheels"), sk.Queue("Offcuts")
    fit = desk(consumes={wheels: 2, STEEL: 0.5}, produces={offcuts: 1})
    model = through(fit, also=[[sk.Arrivals("Deliveries", gap=1), wheels], [offcuts, OUT]])
    assert links(model, "consume", "produce") == {
        ("Wheels", "consume", "Desk", "2 each"),
        ("Desk", "produce", "Offcuts", ""),
    }
    (stock,) = model.blueprint.stocks
    assert (stock.name, stock.capacity, stock.consumers, stock.producers) == ("Steel", 10, (1,), ())
    assert part(model, "Wheels").consumed
    assert {each.name for each in model.plan.network.feeders} == {"Deliveries", "Wheels"}
    assert pickle.loads(pickle.dumps(model)).blueprint == model.blueprint


def test_a_part_tells_the_units_that_all_need_from_those_that_some_may():
    needs = sk.By("kind", {"a": {STAFF: 2, OTHER: 1}, "b": STAFF})
    model = through(desk(needs=needs, at="B", failures=sk.Failures(9, 1, needs=AGV)))
    assert (model.blueprint.resources, model.blueprint.homes) == (("Staff", "Other", "AGV"), (None, None, "A"))
    assert (part(model, "Desk").resources, part(model, "Desk").also_uses) == ((0,), (1, 2))


@pytest.mark.parametrize(("length", "spacing", "places"), [(1, 0.1, 10), (0.3, 0.1, 3), (7, 2, 3)])
def test_a_conveyor_holds_what_fits_on_paper(length, spacing, places):
    model = through(sk.Conveyor("Belt", length=length, speed=1, spacing=spacing))
    assert (model.blueprint.capacities[1], part(model, "Belt").belt) == ((places, places), (length, 1, spacing, True))


def test_travel_is_the_same_both_ways_unless_both_are_given():
    table = pd.DataFrame([[0, 2, 5], [3, 0, None], [None, 1, 0]], index=list("ABC"), columns=list("ABC"))
    both = {("A", "B"): 2, ("B", "A"): 3, ("A", "C"): 5, ("C", "A"): 5, ("B", "C"): 1, ("C", "B"): 1}
    assert sk.Resource("AGV", home="A", travel=table).travel == both


def test_the_offered_load_counts_steps_wrap_up_and_stops_by_count():
    failures = sk.Failures(10, 5, clock="count")
    model = through(desk(time=[sk.Step("A", 0.5), sk.Step("B", 1)], wrap_up=1, failures=failures))
    assert sk.offered_load(model).loc["Desk", "load"] == (1.5 + 1 + 0.5) / 4
    model = through(sk.Conveyor("Belt", length=7, speed=1, spacing=2))
    assert sk.offered_load(model).loc["Belt", "load"] == 2 / 4


UNKNOWN = {
    "steps": (lambda: through(desk(time=STEPS)), "Staff", 0),
    "their machine": (lambda: through(desk(time=STEPS)), "Desk", 9 / 4),
    "amounts": (lambda: through(desk(needs={STAFF: sk.Choice({1: 1, 2: 1})})), "Staff", 1 / 8),
    "trips": (lambda: through(carry()), "AGV", 0),
    "a closed loop": (circle, "A", 0),
    "copies": (lambda: through(sk.Fork("Fork", copies=3), desk(), sk.Join("Join")), "Desk", 0),
    "sizes": (lambda: through(sk.Batch("Tray", size=own_time), desk()), "Desk", 0),
    "products": (
        lambda: through(desk(produces={(q := sk.Queue("Yard")): 3}), also=[[q, desk("Crane"), OUT]]),
        "Crane",
        0,
    ),
}


@pytest.mark.parametrize("case", UNKNOWN)
def test_the_offered_load_says_what_it_cannot_tell(case):
    build, name, least = UNKNOWN[case]
    row = sk.offered_load(build()).loc[name]
    assert math.isnan(row["load"]) and row["note"].startswith("Cannot tell") and "tell: ." not in row["note"]
    assert row["at_least"] == pytest.approx(least, abs=1e-9)
