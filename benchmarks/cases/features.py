"""Each feature by itself, on the smallest model that uses it. One entity arrives a minute."""

import itertools

import simpy

import simkit as sk

from .twin import Case

MIX = {"a": 0.5, "b": 0.3, "c": 0.2}
MEANS = {"a": 0.5, "b": 0.8, "c": 1.2}
RANKS = {"a": 3, "b": 2, "c": 1}
CASES = {}


def chain(duration, *steps, kinds=False, out=None):
    model = sk.Model("Feature", duration=duration)
    arrivals = sk.Arrivals("In", rate=1, attributes={"kind": sk.Choice(MIX)} if kinds else {})
    model.connect(arrivals, *steps, out or sk.Exit("Out"))
    return model


def desk(name="Desk", mean=0.7, queue=None, **options):
    options.setdefault("time", sk.Exponential(mean=mean))
    return sk.Queue(f"{name} queue", **queue or {}), sk.Process(name, **options)


def twin_of(name, model, cases=CASES, **options):
    """Pairs a simkit model with a function that sets up its twin and returns the life of one entity."""

    def register(prepare):
        def by_hand(twin, duration):
            twin.arrivals(prepare(twin, twin.env, twin.rng), 1)
            return twin.run(duration)

        cases[name] = Case(model, by_hand, **options)
        return prepare

    return register


def time_by_kind():
    return sk.By("kind", {kind: sk.Exponential(mean=mean) for kind, mean in MEANS.items()})


def drawn_by_function(entity, sim):
    return sim.rng("service").exponential(MEANS[entity["kind"]])


@twin_of("functions", lambda duration: chain(duration, *desk(time=drawn_by_function), kinds=True))
@twin_of("attributes", lambda duration: chain(duration, *desk(time=time_by_kind()), kinds=True))
def kinds(twin, env, rng):
    station = twin.station("Desk")
    return lambda entity: twin.serve(entity, station, rng.expovariate(1 / MEANS[twin.pick(MIX)]))


def lanes(name, rule, choose, kinds=False, room=None):
    """Three lanes; `rule` routes to them in simkit, and `choose` picks among their SimPy Resources."""

    def model(duration):
        built, out = sk.Model("Lanes", duration=duration), sk.Exit("Out")
        pairs = [desk(kind, 1.4, {"capacity": None if kind == "c" else room}) for kind in MIX]
        for pair in pairs:
            built.connect(*pair, out)
        arrivals = sk.Arrivals("In", rate=1, attributes={"kind": sk.Choice(MIX)} if kinds else {})
        queues = [queue for queue, _ in pairs]
        built.route(arrivals, rule(queues), **{"to": queues} if name == "route-function" else {})
        return built

    @twin_of(name, model)
    def prepare(twin, env, rng):
        stations = [twin.station(kind) for kind in MIX]
        return lambda entity: twin.serve(entity, choose(stations, entity, twin), rng.expovariate(1 / 1.4))


def in_turn(stations, entity, twin):
    return stations[entity % 3]


def by_share(stations, entity, twin):
    return twin.rng.choices(stations, MIX.values())[0]


lanes("choice", lambda queues: sk.Choice(dict(zip(queues, MIX.values(), strict=True))), by_share)
lanes("route-by", lambda queues: sk.By("kind", dict(zip(MIX, queues, strict=True))), by_share, kinds=True)
lanes("cycle", sk.Cycle, in_turn)
lanes("round-robin", lambda queues: sk.RoundRobin(*queues), in_turn)
lanes("route-function", lambda queues: lambda entity, sim: queues[entity.id % 3], in_turn)
lanes(
    "route-schedule",
    lambda queues: sk.Schedule({0: queues[0], 2: queues[1], 4: queues[2]}, repeat=6),
    lambda stations, _, twin: stations[int(twin.env.now // 2) % 3],
)
lanes(
    "shortest",
    lambda queues: sk.Shortest(*queues),
    lambda stations, *_: min(stations, key=lambda station: len(station.queue) + station.count),
)
lanes(
    "first-open",
    lambda queues: sk.FirstOpen(*queues),
    lambda stations, *_: next((station for station in stations if not station.queue), stations[-1]),
    room=1,
)


@twin_of("path", lambda duration: chain(duration, sk.Path("Walk", time=sk.Uniform(1, 3)), *desk()))
def path(twin, env, rng):
    station = twin.station("Desk")

    def life(entity):
        began = env.now
        yield env.timeout(rng.uniform(1, 3))
        twin.record(entity, "Walk", began)
        yield from twin.serve(entity, station, rng.expovariate(1 / 0.7))

    return life


def bag_model(duration):
    return chain(duration, sk.Queue("Lot queue"), sk.Bag("Lot", time=sk.Uniform(5, 13), capacity=12), desk(mean=0.6)[1])


@twin_of("bag", bag_model)
def bag(twin, env, rng):
    lot, checkout = twin.station("Lot", 12), twin.station("Desk")

    def life(entity):
        arrived = env.now
        with lot.request() as space:
            yield space
            parked = twin.record(entity, "Lot queue", arrived)
            yield env.timeout(rng.uniform(5, 13))
            turn = checkout.request()
            yield turn
        began = twin.record(entity, "Lot", parked)
        yield env.timeout(rng.expovariate(1 / 0.6))
        checkout.release(turn)
        twin.record(entity, "Desk", began)

    return life


def roster(levels):
    return sk.Schedule.blocks(levels, every=30, repeat=True)


@twin_of("schedules", lambda duration: chain(duration, *desk(mean=2, capacity=roster([2, 4, 3]))))
def schedules(twin, env, rng):
    station = twin.station("Desk", 3)
    twin.shifts(station, [2, 4, 3], 30)
    return lambda entity: twin.serve(entity, station, rng.expovariate(1 / 2))


def staffed(staff, first_queue=None):
    return (*desk("A", 1.2, first_queue, needs=staff, capacity=None), *desk("B", 1.0, needs=staff, capacity=None))


def second_step(twin, entity, staff, **priority):
    arrived = twin.env.now
    with staff.request(**priority) as turn:
        yield turn
        began = twin.record(entity, "B queue", arrived)
        yield twin.env.timeout(twin.rng.expovariate(1))
        twin.record(entity, "B", began)


@twin_of("resources", lambda duration: chain(duration, *staffed(sk.Resource("Staff", capacity=3))))
def resources(twin, env, rng):
    staff = twin.station("A", 3)

    def life(entity):
        yield from twin.serve(entity, staff, rng.expovariate(1 / 1.2))
        yield from second_step(twin, entity, staff)

    return life


def impatient():
    return {"patience": sk.Exponential(mean=4), "renege_to": sk.Exit("Gave up")}


def serve_or_give_up(twin, entity, station, mean, **priority):
    env, arrived = twin.env, twin.env.now
    with station.request(**priority) as turn:
        outcome = yield turn | env.timeout(twin.rng.expovariate(1 / 4))
        began = twin.record(entity, station.line, arrived)
        if turn not in outcome:
            return False
        yield env.timeout(twin.rng.expovariate(1 / mean))
        twin.record(entity, station.name, began)
    return True


@twin_of("patience", lambda duration: chain(duration, *desk(mean=1, queue=impatient())))
def patience(twin, env, rng):
    station = twin.station("Desk")
    return lambda entity: serve_or_give_up(twin, entity, station, 1)


def operations_model(duration):
    staff = sk.Resource("Staff", capacity=roster([2, 3, 2]))
    return chain(duration, *staffed(staff, impatient() | {"priority": sk.By("kind", RANKS)}), kinds=True)


@twin_of("operations", operations_model)
def operations(twin, env, rng):
    """Shifts, shared staff, priorities and patience together."""
    staff = twin.station("A", 2, simpy.PriorityResource)
    twin.shifts(staff, [2, 3, 2], 30)

    def life(entity):
        rank = RANKS[twin.pick(MIX)]
        if (yield from serve_or_give_up(twin, entity, staff, 1.2, priority=rank)):
            yield from second_step(twin, entity, staff, priority=rank)

    return life


def preemption_model(duration):
    return chain(duration, *desk(queue={"priority": sk.By("kind", RANKS)}, preempt="resume"), kinds=True)


def serve_with_preemption(twin, entity, station, mean):
    env = twin.env
    arrived, began, rank, work = env.now, None, RANKS[twin.pick(MIX)], twin.rng.expovariate(1 / mean)
    while work:
        # Displaced work goes on ahead of its equals.
        with station.request(priority=(rank, entity)) as turn:
            try:
                resumed = None
                yield turn
                resumed = env.now
                if began is None:
                    began = twin.record(entity, station.line, arrived)
                yield env.timeout(work)
                work = 0
            except simpy.Interrupt:
                work -= 0 if resumed is None else env.now - resumed
    twin.record(entity, station.name, began)


@twin_of("preemption", preemption_model)
def preemption(twin, env, rng):
    station = twin.station("Desk", 1, simpy.PreemptiveResource)
    return lambda entity: serve_with_preemption(twin, entity, station, 0.7)


def with_repairs(after, repair):
    """Gives a function that adds to a machine's work the repairs that fall within it."""
    to_failure = after()

    def lengthen(work):
        nonlocal to_failure
        to_failure -= work
        while to_failure < 0:
            work += repair()
            to_failure += after()
        return work

    return lengthen


def failures_model(duration):
    breakdowns = sk.Failures(after=sk.Exponential(mean=10), repair=sk.Exponential(mean=1.5))
    return chain(duration, *desk(mean=0.6, failures=breakdowns))


@twin_of("failures", failures_model)
def failures(twin, env, rng):
    station = twin.station("Desk")
    lengthen = with_repairs(lambda: rng.expovariate(1 / 10), lambda: rng.expovariate(1 / 1.5))
    return lambda entity: twin.serve(entity, station, lengthen(rng.expovariate(1 / 0.6)))


@twin_of("batches", lambda duration: chain(duration, sk.Batch("Load", size=5), *desk(mean=3), sk.Unbatch("Unload")))
def batches(twin, env, rng):
    oven, filling, numbers = twin.station("Desk"), [], itertools.count(1)

    def life(entity):
        filling.append((entity, env.now))
        if next(numbers) % 5:
            return
        members, full = filling.copy(), env.now
        filling.clear()
        with oven.request() as turn:
            yield turn
            began = env.now
            yield env.timeout(rng.expovariate(1 / 3))
        for member, arrived in members:
            twin.visits += [(member, "Load", arrived, full), (member, "Desk queue", full, began)]
            twin.record(member, "Desk", began)

    return life
