"""How cost grows with size."""

import gc
import tracemalloc
from functools import partial

import simkit as sk

from .cases import CASES
from .cases.features import MIX, chain, desk
from .cases.handling import HEADWAY, belt_model, transport_model
from .cases.wide import preemptive_stations, shared_operators, side_by_side
from .measure import Sheet, best, in_child

GIB = 2**30


def peak_memory(visits):
    """The visits made and the GiB at the peak. An entity makes 10, with its Arrivals and its Exit."""
    steps = [step for name in "ABCD" for step in desk(name, queue={"group": name}, group=name)]
    result = sk.run(chain(visits / 10, *steps, kinds=True), progress=False)
    result.intervals(visits / 1000, of="group", by="kind")
    # Linux gives KiB. Unlike ru_maxrss, this peak is not inherited from the parent.
    with open("/proc/self/status") as status:
        peak = next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) * 1024 / GIB
    return int(result.summary()["entered"].sum()), peak


def share_kept():
    """The share of a result's memory still held once it is dropped, with no call to the collector."""
    model = CASES["operations"].model(20_000)
    CASES["operations"].by_simkit(100, 0)  # imports
    gc.collect()
    tracemalloc.start()
    result = sk.run(model, progress=False)
    result.summary()
    held, _ = tracemalloc.get_traced_memory()
    del result
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return kept / held


def crowd(count, *steps):
    model = sk.Model("Crowd", duration=1, drain=True)
    model.connect(sk.Arrivals("In", times=[0], at_once=count), *steps, sk.Exit("Out"))
    return model


def priority_queue(count):
    return crowd(count, *desk(queue={"priority": sk.Uniform(0, 1)}))


def bag(count):
    return crowd(count, sk.Bag("Lot", time=sk.Uniform(1, 100), capacity=count), desk()[1])


def blocked_line(count):
    """Every station holds a blocked entity when the gate opens, and all move on in that instant.

    Each is given its own entity, since filling the line from its head would take count**2 / 2 moves.
    """
    stations = [sk.Process(f"Station {n}", time=1) for n in range(count)]
    model = sk.Model("Blocked line", duration=10.5)
    model.connect(*stations, sk.Process("Gate", time=1, capacity=sk.Schedule({0: 0, 10: 1})), sk.Exit("Out"))
    for n, station in enumerate(stations):
        model.connect(sk.Arrivals(f"In {n}", times=[0]), station)
    visits = sk.run(model, progress=False).visits
    if ((visits["ready"] == 1) & (visits["left"] == 10)).sum() != count:
        raise SystemExit(f"The line of {count:,} stations did not unblock.")


def closing_lanes(changes, count):
    """Each lane's server opens and closes in turn, one change a minute in all, and few entities come."""
    model, out, (spare, server) = sk.Model("Closing", duration=changes), sk.Exit("Out"), desk("Spare")
    model.connect(spare, server, out)
    lanes = []
    for n in range(count):
        hours = sk.Schedule({0: 1, n + 0.5: 0, n + 0.5 + count: 1}, repeat=2 * count)
        lanes.append(desk(f"Desk {n}", queue={"when_closed": spare}, capacity=hours))
        model.connect(*lanes[-1], out)
    model.route(sk.Arrivals("In", rate=0.01), sk.Choice({line: 1 for line, _ in lanes}))
    return model


def backlog(count, options):
    """A starting state that three desks clear, each for its own kind."""
    waiting = sk.Initial(count, attributes={"kind": sk.Choice(MIX), "elapsed": sk.Uniform(0, 40)})
    model, line = sk.Model("Backlog", duration=2 * count), sk.Queue("Line", initial=waiting, **options)
    desks = {kind: desk(kind)[1] for kind in MIX}
    model.route(line, sk.By("kind", desks))
    model.route(list(desks.values()), sk.Exit("Out"))
    return model


def growth(sheet, label, small, large, work, most):
    """The cost of the large job over that of the small, for each unit of work."""
    show_growth(sheet, label, *best(small, large, rounds=sheet.rounds(2)), work, most)


def show_growth(sheet, label, less, more, work, most):
    sheet.show(label, more / less / work, "x", most=most, note=f"{more:.2f} s against {less:.2f}")


def run(build, *arguments):
    return lambda: sk.run(build(*arguments), progress=False)


def widen(sheet, label, build, entities):
    """In a new Python, since a wide model is slower in memory that earlier sections have left in pieces."""
    less, more = in_child(time_widths, build, entities, sheet.rounds(3))
    show_growth(sheet, f"An entity with 1,000 lanes against 10, {label}", less, more, 1, 3)


def time_widths(build, entities, rounds):
    run(build, 100, 10)()  # imports
    return best(*(run(build, entities, count) for count in (10, 1000)), rounds=rounds)


def lengthen(sheet, label, build, count):
    label = f"An entity with {count:,} in {label}, against a tenth"
    growth(sheet, label, run(build, count // 10), run(build, count), 10, 2)


def memory(sheet, shrink):
    for visits in (1_000_000 // shrink, 10_000_000 // shrink):
        made, peak = in_child(peak_memory, visits)
        sheet.show(f'Peak memory with `intervals(of="group", by=)`, {made:,} visits', peak, "GiB", most=1.5)


def freed(sheet, shrink):
    sheet.show("Memory kept after a result is dropped", share_kept() * 100, "%", most=5)


def lanes(sheet, shrink):
    for rule in (sk.Shortest, sk.RoundRobin):
        widen(sheet, f"`{rule.__name__}`", partial(side_by_side, rule=rule, busy=0.8), 100_000 // shrink)


def switching(sheet, shrink):
    build = partial(side_by_side, rule=partial(sk.Shortest, switch=2), busy=0.98)
    widen(sheet, "changing lanes", build, 100_000 // shrink)


def sharing(sheet, shrink):
    widen(sheet, "with one Resource shared by all", shared_operators, 100_000 // shrink)
    widen(sheet, "with preemption", preemptive_stations, 100_000 // shrink)


def closing(sheet, shrink):
    """A run with next to no changes is taken off each, which leaves out the building of the model."""
    changes = 200_000 // shrink
    jobs = [run(closing_lanes, each, count) for count in (100, 1000) for each in (1, changes)]
    few_built, few, many_built, many = best(*jobs, rounds=sheet.rounds(2))
    less, more = ((whole - built) / changes * 1e6 for whole, built in ((few, few_built), (many, many_built)))
    label = "A change of capacity with 1,000 `when_closed` lanes against 100"
    sheet.show(label, more / less, "x", most=2, note=f"{more:.1f} microseconds against {less:.1f}")


def crowds(sheet, shrink):
    lengthen(sheet, "a priority Queue", priority_queue, 200_000 // shrink)
    lengthen(sheet, "a Bag", bag, 50_000 // shrink)


def backlogs(sheet, shrink):
    for label, options in {
        "a backlog": {},
        "a backlog with `priority`": {"priority": sk.Uniform(0, 1)},
        "a backlog with a drawn `sort_by`": {"sort_by": sk.Uniform(0, 1)},
        "a backlog with `in_order=False`": {"in_order": False},
    }.items():
        lengthen(sheet, label, partial(backlog, options=options), 200_000 // shrink)


def stations(sheet, shrink):
    count = 5000 // shrink
    short, long = partial(blocked_line, count // 10), partial(blocked_line, count)
    growth(sheet, f"A station in a blocked line of {count:,}, against a tenth", short, long, 10, 0)


def belts(sheet, shrink):
    """One load comes a minute, so a belt that takes so many minutes to ride has as many on it."""
    for kind, accumulating in (("an accumulating Conveyor", True), ("a Conveyor that stops", False)):
        few, many = (run(belt_model, accumulating, 100_000 // shrink, round(on / HEADWAY)) for on in (10, 1000))
        growth(sheet, f"A load with 1,000 on {kind}, against 10", few, many, 1, 1.5)


def vehicles(sheet, shrink):
    few, many = (run(transport_model, 100_000 // shrink, size) for size in (5, 500))
    growth(sheet, "A load on a Transport with 500 vehicles, against 5", few, many, 1, 3)


MEASURES = [memory, freed, lanes, switching, sharing, closing, crowds, backlogs, stations, belts, vehicles]
NAMES = [measure.__name__ for measure in MEASURES]


def main(sheet: Sheet) -> None:
    for measure in MEASURES:
        if sheet.wants(measure.__name__):
            measure(sheet, shrink=10 if sheet.quick else 1)
