import math

import pytest
import simpy

import simkit as sk


def model_of(*steps, duration=100, **options):
    model = sk.Model("M", duration=duration, **options)
    model.connect(*steps)
    return model


def exits(model):
    return sk.run(model).entities["exited"].tolist()


def test_running_components_are_simpy_stores_and_resources():
    staff = sk.Resource("Staff")
    desk = sk.Process("Desk", time=1, capacity=1, needs=staff)
    sim = sk.Simulation(model_of(None, sk.Queue("Line"), desk, sk.Bag("Lot", time=1, capacity=1), None))
    assert all(isinstance(sim[name], simpy.Store) for name in ("Line", "Desk", "Lot"))
    assert isinstance(sim["Staff"], simpy.Resource)


def test_components_run_as_simpy_processes():
    active = []
    desk = sk.Process("Desk", time=lambda entity, sim: active.append(sim.env.active_process) or 5)
    sk.run(model_of(sk.Arrivals("In", times=[0, 0]), desk, sk.Exit("Out")))
    assert [isinstance(each, simpy.Process) for each in active] == [True, True]


def test_put_waits_for_room_in_turn_with_other_senders():
    desk, admitted = sk.Process("Desk", time=5), []
    model = model_of(sk.Arrivals("In", times=[0, 1, 3]), sk.Queue("Line"), desk, sk.Exit("Out"))

    @model.background
    def walk_in(sim):
        yield sim.env.timeout(2)
        yield sim["Desk"].put(sim.entity(kind="vip"))
        admitted.append(sim.now)

    entities = sk.run(model).entities
    assert admitted == [10]
    assert entities["exited"].tolist() == [5, 10, 15, 20]
    assert entities.loc[2, ["kind", "created"]].tolist() == ["vip", 2]


def test_a_cancelled_put_leaves_the_line():
    model = model_of(None, sk.Process("Desk", time=5), sk.Exit("Out"), duration=4, drain=True)

    @model.background
    def feed(sim):
        for _ in range(2):
            with sim["Desk"].put(sim.entity()) as put:
                yield put | sim.env.timeout(1)

    result = sk.run(model)
    assert (result.end, result.summary().loc["Desk", "entered"]) == (5, 1)


def test_get_takes_from_a_bags_exit_queue_whose_slots_are_live():
    model = model_of(sk.Arrivals("In", times=[0, 0, 0]), sk.Bag("Lot", time=sk.Cycle([1, 10, 1]), capacity=2), None)
    seen = []

    @model.background
    def valet(sim):
        lot, items = sim["Lot"], sim["Lot"].items
        yield sim.env.timeout(2)
        seen.append(([each and each.id for each in lot.slots], [each.id for each in lot.exit_queue], len(items)))
        for _ in range(3):
            entity = yield lot.get()
            seen.append((sim.now, entity.id, [each.id for each in items]))

    assert exits(model) == [2, 10, 3]
    assert seen == [([None, 1], [0], 2), (2, 0, [1, 2]), (3, 2, [1]), (10, 1, [])]


def test_a_cancelled_get_takes_nobody():
    model = model_of(sk.Arrivals("In", times=[5]), sk.Queue("Line"), None)

    @model.background
    def look(sim):
        with sim["Line"].get() as get:
            yield get | sim.env.timeout(1)

    assert sk.run(model).summary().loc["Line", "remaining"] == 1


def test_a_request_waits_in_the_same_order_as_entities():
    staff, turns = sk.Resource("Staff"), []
    desk = sk.Process("Desk", time=5, capacity=None, needs=staff)
    model = model_of(sk.Arrivals("In", times=[0, 1, 3]), sk.Queue("Line"), desk, sk.Exit("Out"), duration=20)

    @model.background
    def coffee(sim):
        yield sim.env.timeout(2)
        with sim["Staff"].request() as turn:
            yield turn
            turns.append((sim.now, sim["Staff"].count))
            yield sim.env.timeout(2)

    result = sk.run(model)
    assert turns == [(10, 1)]
    assert result.entities["exited"].tolist() == [5, 10, 17]
    assert result.summary("resource").loc["Staff", "utilization"] == pytest.approx(17 / 20)


def test_a_resource_that_only_work_requests_is_in_the_tables():
    def work(entity, sim):
        with sim["Printer"].request() as turn:
            yield turn
            yield sim.env.timeout(3)

    model = model_of(sk.Arrivals("In", times=[0, 0]), sk.Process("Desk", work=work, capacity=2), sk.Exit("Out"))
    model.add(sk.Resource("Printer"))
    assert sk.run(model).summary("resource").loc["Printer", "utilization"] == pytest.approx(6 / 100)


def test_work_may_use_any_simpy():
    def work(entity, sim):
        with sim.state.printer.request() as turn:
            yield turn
            yield sim.env.timeout(3)
        entity["printed"] = sim.now

    sim = sk.Simulation(
        model_of(sk.Arrivals("In", times=[0, 0]), sk.Process("Desk", work=work, capacity=2), sk.Exit("Out"))
    )
    sim.state.printer = simpy.Resource(sim.env)
    assert sim.run().result().entities[["exited", "printed"]].to_numpy().tolist() == [[3, 3], [6, 6]]


def test_what_code_closed_for_good_works_overtime_in_a_drain():
    model = model_of(
        sk.Arrivals("In", times=[0, 0]), sk.Process("Desk", time=3), sk.Exit("Out"), duration=5, drain=True
    )

    @model.background
    def close(sim):
        yield sim.env.timeout(1)
        sim["Desk"].capacity = 0
        yield sim.env.timeout(7)

    assert exits(model) == [3, 11]


def waits(delay):
    def work(entity, sim):
        yield sim.env.timeout(delay)

    return work


def yields_a_number(entity, sim):
    yield 5


@pytest.mark.parametrize(
    ("work", "message"),
    [
        (waits(math.nan), "time of nan"),
        (waits(math.inf), "time of inf"),
        (waits(-1), "Negative delay"),
        (yields_a_number, "yielded 5"),
        (lambda entity, sim: 5, "must be a SimPy generator"),
    ],
)
def test_bad_work_names_the_component_the_entity_and_the_time(work, message):
    with pytest.raises(sk.RunError, match=f"'Desk'.*entity 0.*time 2.*{message}"):
        sk.run(model_of(sk.Arrivals("In", times=[2]), sk.Process("Desk", work=work), sk.Exit("Out")))


@pytest.mark.parametrize(
    ("act", "message", "cause"),
    [
        (lambda sim: 1 / 0, "background function patrol, at time 0", ZeroDivisionError),
        (lambda sim: sim["Line"].put("a car"), r"sim\.entity", type(None)),
        (lambda sim: sim["Line"].get(), r"route\(component, None\)", type(None)),
    ],
)
def test_a_mistake_in_background_code_is_a_run_error(act, message, cause):
    model = model_of(None, sk.Queue("Line"), sk.Exit("Out"))

    @model.background
    def patrol(sim):
        yield act(sim)

    with pytest.raises(sk.RunError, match=message) as caught:
        sk.run(model)
    assert isinstance(caught.value.__cause__, cause)


def test_a_drain_stops_a_feeder_with_the_arrivals():
    model = model_of(None, sk.Queue("Line"), sk.Process("Desk", time=3), sk.Exit("Out"), duration=5, drain=True)

    @model.background
    def feed(sim):
        while True:
            yield sim["Line"].put(sim.entity())
            yield sim.env.timeout(2)

    assert exits(model) == [3, 6, 9]


def test_a_capacity_set_in_a_drain_still_works_overtime_after_closing():
    desk = sk.Process("Desk", time=10, capacity=sk.Schedule({0: 2, 15: 0}))
    model = model_of(sk.Arrivals("In", times=[0] * 4), sk.Queue("Line"), desk, sk.Exit("Out"), duration=5, drain=True)

    @model.background
    def send_one_home(sim):
        yield sim.env.timeout(8)
        sim["Desk"].capacity = 1

    assert exits(model) == [10, 10, 20, 30]


@pytest.mark.parametrize("kind", ["subclass", "patched"])
def test_an_environment_with_its_own_step_sees_every_event(kind):
    times = []

    class Traced(simpy.Environment):
        def step(self):
            times.append(self.peek())
            simpy.Environment.step(self)

    env = Traced() if kind == "subclass" else simpy.Environment()
    if kind == "patched":
        env.step = lambda: Traced.step(env)
    model = model_of(sk.Arrivals("In", times=[1, 2]), sk.Process("Desk", time=5), sk.Exit("Out"), duration=20)
    assert sk.Simulation(model, env=env).run().result().entities["exited"].tolist() == [6, 11]
    assert sorted(set(times)) == [0, 1, 2, 6, 11, 20]


def test_fixed_timeouts_in_work_meet_the_arrivals_on_paper():
    desk = sk.Process("Desk", work=waits(0.3))
    model = model_of(desk, sk.Exit("Out"), duration=30)
    model.route(sk.Arrivals("In", gap=0.3), sk.FirstOpen(desk, sk.Exit("Turned away")))
    assert sk.run(model).summary().loc[["Desk", "Turned away"], "entered"].tolist() == [99, 0]


def test_work_that_requests_what_its_entity_holds_is_a_deadlock():
    def work(entity, sim):
        with sim["Key"].request() as turn:
            yield turn

    take = sk.Seize("Take", resource=sk.Resource("Key"))
    with pytest.raises(sk.DeadlockError, match=r"time 2.*'Desk'"):
        sk.run(model_of(sk.Arrivals("In", times=[2]), take, sk.Process("Desk", work=work), sk.Exit("Out")))


@pytest.mark.parametrize(("code_ends", "leaves"), [(0, 11), (14, 15)])
def test_in_a_drain_what_code_closed_reopens_as_the_code_ends_whatever_else_goes_on(code_ends, leaves):
    out = sk.Exit("Out")
    model = model_of(sk.Arrivals("A", times=[1]), sk.Process("Shut", time=1), out, duration=10, drain=True)
    model.connect(sk.Arrivals("B", times=[6]), sk.Process("Shift", time=20, capacity=sk.Schedule({0: 1, 5: 0})), out)

    @model.background
    def close(sim):
        sim["Shut"].capacity = 0
        yield sim.env.timeout(code_ends)

    assert exits(model) == [leaves, 30]


def test_in_a_drain_a_batch_leaves_as_the_code_that_might_have_filled_it_ends():
    out, box = sk.Exit("Out"), sk.Batch("Box", size=2)
    model = model_of(sk.Arrivals("A", times=[1]), box, out, duration=10, drain=True)
    model.connect(sk.Arrivals("B", times=[2]), sk.Queue("Pickup"), None)
    model.connect(None, sk.Queue("Dropoff"), box)
    model.connect(sk.Arrivals("C", times=[3]), sk.Process("Long", time=50), out)

    @model.background
    def keep_one(sim):
        entity = yield sim["Pickup"].get(keep=True)
        yield sim.env.timeout(12)
        sim.finish(entity)

    assert exits(model) == [14, 14, 53]


@pytest.mark.parametrize("priority", [math.nan, "high", None])
def test_a_request_needs_a_number_for_its_priority(priority):
    desk = sk.Process("Desk", time=1, capacity=1, needs=sk.Resource("Staff"))
    sim = sk.Simulation(model_of(sk.Arrivals("In", times=[1]), desk, sk.Exit("Out")))
    with pytest.raises(sk.RunError, match=r"Staff.*priority=.*Give a number"):
        sim["Staff"].request(priority=priority)


def test_the_members_of_a_resource_and_a_store_count_entities_too():
    desk = sk.Process("Desk", time=5, capacity=2, needs=sk.Resource("Staff"))
    model = model_of(sk.Arrivals("In", times=[0] * 5), sk.Queue("Line", capacity=3), desk, sk.Exit("Out"))
    sim = sk.Simulation(model).run(until=1)
    staff, turn = sim["Staff"], sim["Staff"].request(priority=-1)
    assert [(each.entity.id, each.usage_since) for each in staff.users] == [(0, 0)]
    assert [staff.queue[0], *(each.entity.id for each in staff.queue[1:])] == [turn, 1, 2, 3]
    assert [each.item.id for each in sim["Line"].put_queue] == [4]
    sim.run(until=6)
    assert (list(staff.users), staff.count, len(staff.put_queue)) == ([turn], 1, 3)


def test_get_takes_the_first_that_a_filter_accepts():
    source = sk.Arrivals("In", times=[0, 1, 5], attributes={"kind": sk.Cycle(["a", "b", "c"])})
    model = model_of(source, sk.Queue("Shelf"), None)

    @model.background
    def pick(sim):
        yield sim.env.timeout(2)
        for kind in "bca":
            get = sim["Shelf"].get(lambda entity, kind=kind: entity["kind"] == kind)
            assert list(sim["Shelf"].get_queue) == ([get] if kind == "c" else [])
            yield get

    assert exits(model) == [5, 2, 5]


def test_a_run_goes_on_until_an_event():
    sim = sk.Simulation(model_of(sk.Arrivals("In", times=[3, 7]), sk.Queue("Line"), None))
    assert (sim.run(until=sim["Line"].get()).now, sim.run(until=sim.env.timeout(2)).now) == (3, 5)
    assert sim.run().finished


def test_a_place_cannot_be_interrupted():
    def time(entity, sim):
        assert sim.env.active_process.name == "In" and sim.env.active_process.is_alive
        sim.env.active_process.interrupt()

    with pytest.raises(sk.RunError, match="'In' cannot be interrupted"):
        sk.run(model_of(sk.Arrivals("In", times=[0]), sk.Process("Desk", time=time), sk.Exit("Out")))
