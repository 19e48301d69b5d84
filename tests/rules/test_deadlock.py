"""Entities that wait on each other for good, waits that only look so, and loops that take no time."""

import pickle

import pytest

import simkit as sk
from tests.rules.cases import LINE, OUT, arrive, exited, exits, model_of, run, run_line

NEVER = sk.By("stay", {True: LINE}, default=OUT)


def there_and_back(*more, a=None, back=None, **options):
    """Two entities that go to A (2), B (3) and A again. `back` is the link from B, and its chains are in `more`."""
    source, a, b = arrive(0, 0, type=["x", "x"]), a or sk.Process("A", time=2), sk.Process("B", time=3)
    plan = sk.Itinerary("type", {"x": [b, back or a, OUT]})
    return model_of([source, LINE, a], *more, routes={a: plan, b: plan}, **options)


def deadlock_in(model):
    with pytest.raises(sk.DeadlockError) as caught:
        sk.run(model)
    return caught.value


@pytest.mark.parametrize("drain", [False, True])
def test_entities_never_swap_places(drain):
    error = deadlock_in(there_and_back(drain=drain))
    assert (error.time, sorted(error.components)) == (5, ["A", "B"])
    assert all(word in str(error) for word in ("A", "B", "5"))
    assert exited(error.result) == [None, None]


def test_a_deadlock_is_found_while_the_rest_of_the_model_goes_on():
    error = deadlock_in(there_and_back([sk.Arrivals("Others", gap=1), sk.Exit("Elsewhere")], duration=1e6))
    assert (error.time, sorted(error.components)) == (5, ["A", "B"])
    assert error.result.end < 1e5


def test_a_deadlock_survives_pickling():
    error = pickle.loads(pickle.dumps(deadlock_in(there_and_back())))
    assert (error.time, sorted(error.components)) == (5, ["A", "B"])


def test_resources_taken_in_opposite_orders_deadlock():
    pen, ink = sk.Resource("Pen", capacity=1), sk.Resource("Ink", capacity=1)

    def chain(name, first, second, time):
        steps = (
            sk.Seize(f"{name} 1", resource=first),
            sk.Process(name, time=time),
            sk.Seize(f"{name} 2", resource=second),
        )
        return [arrive(0, name=f"To {name}"), *steps, OUT]

    error = deadlock_in(model_of(chain("A", pen, ink, 2), chain("B", ink, pen, 3)))
    assert error.time == 3
    assert {"A", "B"} <= set(error.components)


def test_needing_what_one_already_holds_the_last_of_is_a_deadlock():
    bed = sk.Resource("Bed", capacity=1)
    steps = (
        sk.Seize("Take", resource=bed),
        sk.Process("Rest", time=2),
        sk.Process("Treat", time=1, capacity=1, needs=bed),
    )
    assert deadlock_in(model_of([arrive(0), *steps, OUT])).time == 2


def test_a_schedule_that_never_adds_room_ends_no_deadlock():
    a = sk.Process("A", time=2, capacity=sk.Schedule({0: 1, 10: 0}, repeat=20))
    assert deadlock_in(there_and_back(a=a)).time == 5


def test_calendar_failures_end_no_deadlock():
    a = sk.Process("A", time=2, failures=sk.Failures(after=10, repair=1, clock="calendar"))
    assert deadlock_in(there_and_back(a=a, drain=True)).time == 5


def test_it_is_no_deadlock_while_another_route_could_open():
    a, spare = sk.Process("A", time=2), sk.Process("Spare", time=200)
    source, b = arrive(0, 0), sk.Process("B", time=3)
    chains = [source, LINE, a, b], [arrive(0, name="Other"), spare, OUT]
    assert exited(run(*chains, routes={b: sk.FirstOpen(a, spare)})) == [None] * 3


@pytest.mark.parametrize(("duration", "expected"), [(20, [None, None]), (100, [52, 55])])
def test_it_is_no_deadlock_while_a_shift_will_add_room(duration, expected):
    a = sk.Process("A", time=2, capacity=sk.Schedule({0: 1, 50: 2}))
    assert exited(sk.run(there_and_back(a=a, duration=duration))) == expected


def test_it_is_no_deadlock_while_a_repair_will_add_room():
    # Both places fail at 1, and are repaired at 51.
    desk = sk.Process("Desk", time=1, capacity=2, failures=sk.Failures(after=1, repair=50, clock="calendar"))
    assert exited(run_line(arrive(2), LINE, desk, duration=20)) == [None]


@pytest.mark.parametrize(("duration", "expected"), [(20, [None, None]), (54, ["Gave up", None])])
def test_it_is_no_deadlock_while_patience_will_run_out(duration, expected):
    desk = sk.Process("Desk", time=2)
    line = sk.Queue("Back", capacity=1, patience=50, renege_to=sk.Exit("Gave up"))
    result = run([arrive(0, 1), desk], [line, desk], routes={desk: sk.Cycle([line, line, OUT])}, duration=duration)
    assert exits(result) == expected


def test_it_is_no_deadlock_while_the_users_code_will_end_the_wait():
    def manager(sim):
        yield sim.env.timeout(50)
        sim["A"].capacity = 2

    model = there_and_back([sk.Arrivals("Others", gap=0.005, limit=9000), sk.Exit("Elsewhere")])
    model.background(manager)
    assert [time for time in exited(sk.run(model)) if time > 50] == [52, 55]


def test_waiting_at_a_closed_door_is_no_deadlock():
    desk = sk.Process("Desk", time=5, capacity=sk.Schedule({0: 1, 3: 0}))
    assert exited(run_line(arrive(0, 0), LINE, desk)) == [5, None]


@pytest.mark.parametrize(
    "step", [sk.Assign("Step", attributes={"x": 1}), sk.Process("Step", time=0), sk.Path("Step", time=0)]
)
def test_a_loop_that_takes_no_time_is_an_error(step):
    fork = sk.Queue("Turn")
    with pytest.raises((sk.RunError, sk.ModelError), match=r"Step|Line|Turn"):
        run([arrive(1, stay=[True]), LINE, step, fork], routes={fork: NEVER})


def test_a_loop_that_takes_no_time_but_ends_is_fine():
    count, model = sk.Assign("Count", attributes={"laps": lambda entity, sim: entity["laps"] + 1}), model_of()
    model.connect(arrive(1, laps=[0]), LINE, count)
    model.route(count, lambda entity, sim: LINE if entity["laps"] < 500 else OUT, to=[LINE, OUT])
    assert sk.run(model).entities[["exited", "laps"]].to_numpy().tolist() == [[1, 500]]


@pytest.mark.parametrize("step", [LINE, sk.Process("Desk", time=0), sk.Queue("Line", capacity=3)])
def test_on_demand_that_never_runs_out_of_room_is_an_error(step):
    with pytest.raises((sk.RunError, sk.ModelError), match="Stock"):
        run_line(sk.Arrivals("Stock", on_demand=True), step)


def test_when_closed_ends_no_deadlock_if_the_server_never_closes():
    bed, line = sk.Resource("Bed", capacity=1), sk.Queue("Wait", when_closed=sk.Exit("Sent away"))
    treat = sk.Process("Treat", time=1, needs=bed, capacity=sk.Schedule({0: 1, 5: 2}, repeat=10))
    assert deadlock_in(model_of([arrive(2), sk.Seize("Take", resource=bed), line, treat, OUT])).time == 2


def test_whether_a_jammed_batch_is_a_deadlock_does_not_depend_on_when_one_looks():
    line = sk.Queue("Wait", patience=5, renege_to=sk.Exit("Gave up"))
    steps = line, sk.Seize("Take", resource=sk.Resource("Card", capacity=1)), sk.Batch("Box", size=2)
    model = model_of([arrive(0, 1, 2, 3, 4), *steps, OUT], duration=30, drain=True)

    def outcome(stepwise):
        sim = sk.Simulation(model)
        try:
            while not sim.finished:
                sim.step() if stepwise else sim.run()
        except sk.DeadlockError as error:
            return error.time
        return exited(sim.result())

    assert outcome(stepwise=True) == outcome(stepwise=False)


def test_random_order_is_no_way_out_for_one_whose_route_is_decided():
    bed, shuffle = sk.Resource("Bed"), sk.Queue("Shuffle", order="random")
    again = sk.Seize("Again", resource=bed)
    chains = [arrive(2, stay=[True]), sk.Seize("Take", resource=bed), shuffle], [again, OUT]
    error = deadlock_in(model_of(*chains, routes={shuffle: sk.By("stay", {True: again, False: OUT})}))
    assert (error.time, list(error.components)) == (2, ["Shuffle"])


@pytest.mark.parametrize("drain", [False, True])
def test_a_way_round_that_is_shut_whenever_it_is_needed_ends_no_deadlock(drain):
    days = sk.Schedule({0: 1, 5: 0}, repeat=10)
    bed, annex = sk.Resource("Bed", capacity=1), sk.Process("Annex", time=1, capacity=days)
    steps = sk.Seize("Take", resource=bed), sk.Queue("Wait", when_closed=annex)
    treat = sk.Process("Treat", time=1, needs=bed, capacity=days)
    error = deadlock_in(model_of([arrive(2), *steps, treat, OUT], [annex, OUT], drain=drain))
    assert (error.time, error.components) == (2, ["Wait"])


def test_a_deadlock_names_the_resource_that_is_lacking_and_does_not_advise_another():
    steps = LINE, sk.Seize("Take", resource=sk.Resource("Cards", capacity=2)), sk.Batch("Box", size=3)
    message = str(deadlock_in(model_of([arrive(0, 1, 2), *steps, OUT])))
    assert "'Cards'" in message and "with a Resource" not in message


def test_repairs_do_not_put_off_the_date_of_a_deadlock():
    crew = sk.Resource("Crew", capacity=2)
    steps = [sk.Step("Alone", 1, needs=crew), sk.Step("Together", 1, needs={crew: 2})]
    machine = sk.Process("P", time=steps, capacity=2, failures=sk.Failures(after=20, repair=3, clock="calendar"))
    assert deadlock_in(model_of([arrive(0, 0), machine, OUT])).time == 1
