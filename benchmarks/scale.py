"""How cost grows with size, and how soon a job past the limits is refused."""

import gc
import multiprocessing
import resource
import time
import tracemalloc
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import partial

import simkit as sk

from .cases import CASES
from .cases.features import chain, desk
from .cases.wide import preemptive_stations, shared_operators, side_by_side
from .measure import Sheet, best

NAMES = ["memory", "freed", "lanes", "sharing", "crowds", "stations", "limits"]
GIB = 2**30
MEMORY_CAP, TIME_CAP = 4 * GIB, 60


def in_child(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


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


def growth(sheet, label, small, large, work, most):
    """The cost of the large job over that of the small, for each unit of work."""
    less, more = best(small, large, rounds=1 if sheet.quick else 2)
    sheet.show(label, more / less / work, "x", most=most, note=f"{more:.2f} s against {less:.2f}")


def run(build, *arguments):
    return lambda: sk.run(build(*arguments), progress=False)


def flood(rate, duration):
    model = sk.Model("Flood", duration=duration)
    model.connect(sk.Arrivals("In", rate=rate), *desk(), sk.Exit("Out"))
    return sk.run(model, progress=False)


def tiny_intervals():
    flood(1, 100).intervals(1e-9)


def long_animation():
    sk.limits.moves = 10_000
    sk.animate(flood(1, 10_000), start=0, end=10_000)


def refusal(job):
    """The CPU seconds until the job is refused, under the caps, and the message."""
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (TIME_CAP, TIME_CAP))
    start = time.process_time()
    try:
        job()
    except sk.SimkitError as error:
        return time.process_time() - start, str(error)
    return time.process_time() - start, ""


def limits(sheet):
    jobs = [("a rate of 1e12", partial(flood, 1e12, 100), "In", 1), ("intervals(1e-9)", tiny_intervals, "rows", 1)]
    jobs.append(("an animation past its limit", long_animation, "moves", 1))
    if not sheet.quick:
        jobs.append(("a runaway queue", partial(flood, 100, 100_000), "Desk queue", 30))
    for label, job, cause, most in jobs:
        try:
            seconds, message = in_child(refusal, job)
        except (MemoryError, BrokenExecutor):
            sheet.verdict(f"refusing {label}", "ran into a cap", False)
        else:
            figure = f"{seconds:8.2f} {'s':<10} at most {most}"
            sheet.verdict(f"refusing {label}", figure, cause in message and seconds <= most, " ".join(message.split()))


def main(sheet: Sheet) -> None:
    shrink = 10 if sheet.quick else 1
    if sheet.wants("memory"):
        for visits in (1_000_000 // shrink, 10_000_000 // shrink):
            made, peak = in_child(peak_memory, visits)
            sheet.show(f"peak memory, {made:,} visits", peak, "GiB", most=1.5)
    if sheet.wants("freed"):
        sheet.show("memory kept after a result is dropped", share_kept() * 100, "%", most=5)
    if sheet.wants("lanes"):
        for rule in (sk.Shortest, sk.RoundRobin):
            lanes = partial(side_by_side, rule=rule, busy=0.8)
            few, many = (run(lanes, 100_000 // shrink, count) for count in (10, 1000))
            growth(sheet, f"an entity, 1,000 lanes to 10, {rule.__name__}", few, many, 1, 3)
    if sheet.wants("sharing"):
        for label, build in (("one Resource", shared_operators), ("preemption", preemptive_stations)):
            few, many = (run(build, 100_000 // shrink, count) for count in (10, 1000))
            growth(sheet, f"an entity, 1,000 lanes to 10, {label}", few, many, 1, 3)
    if sheet.wants("crowds"):
        for label, build, count in (
            ("priority Queue", priority_queue, 200_000 // shrink),
            ("Bag", bag, 50_000 // shrink),
        ):
            label = f"an entity, {count:,} to a tenth, {label}"
            growth(sheet, label, run(build, count // 10), run(build, count), 10, 2)
    if sheet.wants("stations"):
        count = 5000 // shrink
        short, long = partial(blocked_line, count // 10), partial(blocked_line, count)
        growth(sheet, f"a station, blocked line of {count:,} to a tenth", short, long, 10, 0)
    if sheet.wants("limits"):
        limits(sheet)
