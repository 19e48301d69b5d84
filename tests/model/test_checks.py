import pandas as pd
import pytest

import simkit as sk

KIND = {"kind": sk.Choice({"a": 1, "b": 1})}


def source(**options):
    return sk.Arrivals("In", **(options or {"gap": 1, "attributes": KIND}))


def desk(name="Desk", **options):
    return sk.Process(name, **{"time": 1, **options})


def chain(*steps):
    model = sk.Model("M", duration=10)
    model.connect(*steps)
    return model


def through(*steps):
    return chain(source(), *steps, sk.Exit("Out"))


def problems(model):
    with pytest.raises(sk.ModelError) as caught:
        model.check()
    return str(caught.value)


def test_one_error_lists_every_problem_with_its_line():
    arrivals, out, loop = source(), sk.Exit("Out"), desk("Loop")
    model = chain(arrivals, sk.Queue("Twice"), desk("Twice", time=sk.By("kind", {"a": 1})), out, desk("After"))
    model.connect(desk("Orphan"), arrivals)
    model.connect(loop, loop)
    text = problems(model)
    for expected in (
        "used 2 times",
        "no case for kind 'b'",
        "nothing can follow an Exit",
        "no way out",
        "no way in",
        "nothing can enter Arrivals",
        "links to itself",
        "no way to an Exit from 'Loop'",
        "(test_checks.py, line ",
    ):
        assert expected in text


def branching_assign():
    return chain(source(), sk.Assign("Tag"), sk.Choice({desk("A"): 1, desk("B"): 1}), sk.Exit("Out"))


def escaping_fork():
    fork, a, b, join = sk.Fork("Fork"), desk("A"), desk("B"), sk.Join("Join")
    model = chain(source(), fork, [a, b])
    model.connect(a, join, sk.Exit("Out"))
    model.route(b, sk.Choice({join: 9, sk.Exit("Scrap"): 1}))
    return model


def function_without_to():
    model = chain(source(), line := sk.Queue("Line"))
    model.route(line, lambda entity, sim: None)
    return model


def itinerary(steps):
    arrivals, saw = source(), desk("Saw")
    model = sk.Model("M", duration=10)
    model.route([arrivals, saw], sk.Itinerary("kind", steps(saw, sk.Exit("Out"))))
    return model


NURSES = sk.Resource("Nurses", capacity=1)
WRONG = {
    "an Entry is fed only by Arrivals": lambda: through(desk(), sk.Entry("Door")),
    "needs the attribute 'knid'": lambda: through(desk(time=sk.By("knid", {"a": 1}))),
    "needs the attribute 'service'": lambda: through(desk(time=sk.Attribute("service"))),
    "no case for kind 'c'": lambda: chain(
        source(times=pd.DataFrame({"time": [1, 2], "kind": ["a", "c"]})),
        desk(time=sk.By("kind", {"a": 1})),
        sk.Exit("Out"),
    ),
    "in time, .*-1": lambda: through(desk(time=-1)),
    "branch only to what is always open": branching_assign,
    "exactly one component": lambda: through(sk.Path("Road", time=1), [desk("A"), desk("B")]),
    "renege_to must be always open": lambda: through(sk.Queue("Line", patience=1, renege_to=(d := desk())), d),
    "on_demand would never stop": lambda: chain(source(on_demand=True), sk.Queue("Line"), desk(), sk.Exit("Out")),
    "takes 2 of Resource 'Nurses'": lambda: through(desk(needs={NURSES: 2}, capacity=1)),
    "Put a Queue after the Release": lambda: through(
        sk.Seize("Take", resource=NURSES), sk.Release("Give", resource=NURSES), desk(needs=NURSES, capacity=1)
    ),
    "a copy can escape through Exit 'Scrap'": escaping_fork,
    "without passing a Fork": lambda: through(sk.Join("Join")),
    "must be a list of branches": lambda: through(sk.Fork("Fork"), sk.Join("Join")),
    "still batched": lambda: through(sk.Fork("Fork"), [sk.Batch("Batch", size=2), desk()], sk.Join("Join")),
    "to=": function_without_to,
    "'Out', which is not a component": lambda: chain(source(), "Out"),
    "no list for kind 'b'": lambda: itinerary(lambda saw, out: {"a": [saw, out]}),
    "End its list with an Exit": lambda: chain(
        source(), sk.Itinerary("kind", {"a": [sk.Queue("Line")], "b": [sk.Exit("Out")]})
    ),
    "drawn for no entity": lambda: chain(source(gap=sk.By("kind", {"a": 1})), sk.Exit("Out")),
    "1e\\+13 entities.*sk.limits.entities": lambda: chain(source(rate=1e12), sk.Exit("Out")),
    "gaps of 0": lambda: chain(source(gap=0), sk.Exit("Out")),
    "before the start": lambda: chain(source(times=[-1, 2]), sk.Exit("Out")),
    "is too late": lambda: chain(source(times=[10, 20]), sk.Exit("Out")),
    "could fail 1e\\+07 times.*sk.limits.failures": lambda: through(desk(failures=sk.Failures(1e-6, 1))),
    "could fail 1e\\+08 times": lambda: through(desk(capacity=10_000, failures=sk.Failures(1e-3, 1, clock="calendar"))),
    "each of its 1,000,000,000 places": lambda: through(
        desk(capacity=1e9, failures=sk.Failures(1e12, 1, clock="calendar"))
    ),
    "no components": lambda: sk.Model("M", duration=1),
}


@pytest.mark.parametrize("message", WRONG)
def test_a_wrong_model_is_refused_before_it_runs(message):
    with pytest.raises(sk.ModelError, match=message):
        sk.run(WRONG[message]())


def work(entity, sim):
    entity["late"] = 2
    yield sim.env.timeout(1)


BAD_ARGUMENTS = {
    "exactly one of gap=": lambda: sk.Arrivals("In", gap=1, rate=1),
    "must say what they are per": lambda: sk.Arrivals("In", rate=sk.Schedule({0: 1})),
    "a count of 1.5": lambda: sk.Arrivals("In", counts=sk.Schedule.blocks([1.5], every=1)),
    "column named 'time'": lambda: sk.Arrivals("In", times=pd.DataFrame({"when": [1]})),
    "column 'exit' of their own": lambda: sk.Arrivals("In", gap=1, attributes={"exit": 1}),
    "capacity of 1.5": lambda: sk.Queue("Line", capacity=1.5),
    "capacity of -1": lambda: sk.Resource("Staff", capacity=sk.Schedule({0: 1, 5: -1})),
    "order='sorted'": lambda: sk.Queue("Line", order="sorted"),
    "needs renege_to=": lambda: sk.Queue("Line", patience=3),
    "either time=, or work=": lambda: sk.Process("Desk"),
    "say how many it can serve": lambda: desk(needs=NURSES),
    "must be an sk.Resource": lambda: desk(needs="Nurses", capacity=1),
    'work= cannot go with preempt="restart"': lambda: sk.Process("Desk", work=work, preempt="restart"),
    "calendar failures": lambda: desk(capacity=None, failures=sk.Failures(after=1, repair=1, clock="calendar")),
    "give it capacity=": lambda: sk.Bag("Lot", time=1),
    "1 positions for 2 slots": lambda: sk.Bag("Lot", time=1, capacity=2, spaces=[(0, 0)]),
    "both length= and speed=": lambda: sk.Path("Road", length=3),
    "speed=0": lambda: sk.Path("Road", length=3, speed=0),
    "can never fill": lambda: sk.Batch("Tray", size=4, capacity=3),
    "by keyword: group=, time=": lambda: sk.Process("Desk", 3),
    "It has no tme=": lambda: sk.Process("Desk", tme=3),
    "first argument is its name": lambda: sk.Queue(3),
    "must be shorter": lambda: sk.Model("M", duration=5, warmup=5),
}


@pytest.mark.parametrize("message", BAD_ARGUMENTS)
def test_a_bad_argument_is_refused_where_it_is_written(message):
    with pytest.raises(sk.ModelError, match=message):
        BAD_ARGUMENTS[message]()


def test_a_by_need_cover_only_those_routed_to_it():
    attributes = {**KIND, "size": sk.By("kind", {"a": "small", "b": "large"})}
    only_large = desk(time=sk.By("size", {"large": 2}))
    model = chain(only_large, out := sk.Exit("Out"))
    model.route(source(times=range(8), attributes=attributes), sk.By("kind", {"a": out, "b": only_large}))
    assert sk.run(model).summary().loc["Desk", "max_time"] == 2


def test_an_attribute_may_come_from_the_users_own_work():
    model = through(sk.Process("First", work=work), desk(time=sk.Attribute("late"), capacity=None))
    assert sk.run(model).summary().loc["Desk", "mean_time"] == 2


def tag(entity):
    entity["late"] = 2
    return 0


@pytest.mark.parametrize(
    "setter",
    [
        desk("First", time=lambda entity, sim: tag(entity)),
        sk.Queue("First", priority=lambda entity, sim: entity.__setitem__("late", 2) or 0),
        sk.Assign("First", attributes={"other": lambda entity, sim: tag(entity)}),
    ],
)
def test_a_function_may_set_an_attribute_in_any_way(setter):
    model = through(setter, desk(time=sk.Attribute("late"), capacity=None))
    assert sk.run(model).summary().loc["Desk", "max_time"] == 2


def test_a_branch_may_share_a_station_with_unforked_entities():
    model, out = sk.Model("M", duration=20), sk.Exit("Out")
    fork, line, lab, join = sk.Fork("Fork"), sk.Queue("Line"), desk("Lab", time=3), sk.Join("Join")
    model.connect(
        source(times=[0, 1], attributes={"kind": sk.Cycle(["a", "b"])}), sk.By("kind", {"a": fork, "b": line})
    )
    model.connect(fork, [line, scan := desk("Scan", time=4)])
    model.connect(line, lab, sk.By("kind", {"a": join, "b": out}))
    model.connect(scan, join, out)
    assert sk.run(model).entities["exited"].tolist() == [4, 6]


def test_a_long_run_with_few_jobs_may_have_failures():
    model = sk.Model("M", duration=1e10)
    model.connect(source(times=[0]), desk(time=10, failures=sk.Failures(6, 5)), sk.Exit("Out"))
    assert sk.run(model).entities["exited"].tolist() == [15]


def test_a_bad_by_is_found_behind_a_stop_that_is_visited_again():
    arrivals, saw, line, mill = source(), desk("Saw"), sk.Queue("Line"), desk("Mill")
    paint, out = desk("Paint", time=sk.By("kind", {"b": 1})), sk.Exit("Out")
    model = chain(line, saw)
    model.route(
        [arrivals, saw, mill, paint], sk.Itinerary("kind", {"a": [line, mill, line, paint, out], "b": [paint, out]})
    )
    assert "no case for kind 'a'" in problems(model)


def test_a_step_of_an_itinerary_may_go_by_another_attribute():
    model, steps = sk.Model("M", duration=10), [sk.By("size", {"large": sk.Exit("Out")})]
    model.route(source(times=[1], attributes={"kind": "a", "size": "large"}), sk.Itinerary("kind", {"a": steps}))
    assert sk.run(model).entities["exit"].tolist() == ["Out"]


def test_a_shared_value_is_reported_for_each_component():
    time = sk.By("kind", {"a": 1})
    assert problems(through(desk("A", time=time), desk("B", time=time))).count("no case for kind 'b'") == 2


def two_blocks(values, every, unit):
    return sk.Model("M", duration="3d", time_unit=unit), sk.Schedule.blocks(values, every=every, repeat="1d")


@pytest.mark.parametrize(
    ("every", "unit", "least"), [(12, "h", 2), (12, "min", 0), (720, "min", 2), (720, "s", 0), ("12h", "s", 2)]
)
def test_the_gaps_of_a_repeat_are_judged_in_the_models_unit(every, unit, least):
    model, shifts = two_blocks([2, 3], every, unit)
    model.connect(source(times=[0]), desk(capacity=shifts), sk.Exit("Out"))
    assert model.blueprint.capacities[1] == (least, 3)

    model, route = two_blocks([sk.Exit("Day"), sk.Exit("Night")], every, unit)
    model.route(source(times=["1h", "13h"]), route)
    if least:
        assert sk.run(model).entities["exit"].tolist() == ["Day", "Night"]
    else:
        assert "its route leads to 0" in problems(model)


def test_a_route_by_periods_is_judged_on_the_models_clock():
    day, night = sk.Exit("Day"), sk.Exit("Night")
    for route in (
        sk.Schedule.periods([0, 12], [12, 24], [day, night], repeat="1d"),
        sk.Schedule.periods(["08:00", "20:00"], None, [day, night], repeat=False),
    ):
        model = sk.Model("M", duration=24, time_unit="h", start="08:00")
        model.route(source(times=[1, 13]), route)
        assert sk.run(model).entities["exit"].tolist() == ["Day", "Night"]


def test_a_repeating_schedule_is_summed_over_whole_and_part_periods():
    model, schedule = sk.Model("M", duration=1), sk.Schedule.blocks([2, 6], every=10, start=5, repeat=30)
    # Three periods, and then 5 of the gap, the first block and half of the second.
    assert source(counts=schedule).expected(model.clock, 110) == pytest.approx(3 * 8 + 2 + 3)
    assert source(rate=schedule, per=2).expected(model.clock, 110) == pytest.approx((3 * 80 + 20 + 30) / 2)


def test_the_wait_of_an_after_is_checked_for_the_kinds_that_meet_it():
    own, flex, only_a = desk("Own"), desk("Flex"), sk.By("kind", {"a": 1})
    overflow = sk.FirstOpen(own, sk.After(only_a, flex))
    assert "the By in After has no case for kind 'b'" in problems(through(sk.Queue("Line"), overflow))
    through(sk.Queue("Line"), sk.By("kind", {"a": overflow, "b": own})).check()


def test_an_after_may_never_open_for_one_kind():
    rule = sk.FirstOpen(desk("Own", time=3), sk.After(sk.By("kind", {"a": 1, "b": None}), desk("Flex", time=3)))
    calls = source(times=[0, 0, 0], attributes={"kind": sk.Cycle(["a", "b", "a"])})
    model = chain(calls, sk.Queue("Line", in_order=False), rule, sk.Exit("Out"))
    assert sk.run(model).entities["exited"].tolist() == [3, 6, 4]


def test_a_mistake_in_a_side_route_or_an_option_names_its_own_mend():
    line = sk.Queue("Line", patience=1, renege_to=sk.By("kind", {"a": sk.Exit("Gone")}))
    assert "the By in renege_to has no case" in problems(through(line, desk()))
    assert "Give the component itself" in problems(through(sk.FirstOpen(desk(), sk.After(1, "Flex"))))


def test_a_kind_that_is_kept_to_some_lanes_may_not_change_to_the_others():
    lanes = [sk.Queue(f"Lane {number}") for number in range(3)]

    def border(cars, trucks):
        model, out = chain(source(), sk.By("kind", {"a": cars, "b": trucks})), sk.Exit("Out")
        for lane in lanes:
            model.connect(lane, desk(f"Booth of {lane.name}"), out)
        return model

    assert "keeps some entities out of Queue 'Lane 0'" in problems(border(sk.Shortest(lanes, switch=2), lanes[2]))
    border(sk.Shortest(lanes[:2], switch=2), lanes[2]).check()
