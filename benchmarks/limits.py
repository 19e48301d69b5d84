"""How soon a job past the limits is refused. Each is tried in a child process, under caps on memory and time."""

import math
import resource
import time
from concurrent.futures import BrokenExecutor
from functools import partial

import simkit as sk

from .cases.features import chain, desk
from .measure import Sheet, in_child

NAMES: list[str] = []
MEMORY_CAP, TIME_CAP = 4 * 2**30, 60


def flood(rate, duration):
    model = sk.Model("Flood", duration=duration)
    model.connect(sk.Arrivals("In", rate=rate), *desk(), sk.Exit("Out"))
    return sk.run(model, progress=False)


def tiny_intervals():
    flood(1, 100).intervals(1e-9)


def long_animation():
    sk.limits.moves = 10_000
    sk.animate(flood(1, 10_000), start=0, end=10_000)


def endless_reviews():
    shelf = sk.Stock("Shelf", 10, up_to=10, review=1e-9)
    sk.run(chain(1000, *desk(consumes={shelf: 1})), progress=False)


def endless_backlog():
    backlog = sk.Initial(10**9, attributes={"elapsed": sk.Uniform(0, 40)})
    sk.run(chain(100, *desk(queue={"initial": backlog})), progress=False)


def crowded_start():
    """Each Queue is within the limit, and together they are far past it."""
    steps = [step for n in range(50) for step in desk(f"Desk {n}", queue={"initial": 1_000_000})]
    sk.run(chain(100, *steps), progress=False)


JOBS = [
    ("a rate of 1e12", partial(flood, 1e12, 100), "In", 1),
    ("`intervals(1e-9)`", tiny_intervals, "rows", 1),
    ("an animation past its limit", long_animation, "moves", 1),
    ("a Stock that orders every 1e-9", endless_reviews, "Shelf", 1),
    ("a starting state of a billion", endless_backlog, "present", 1),
    ("a starting state of 50 Queues of a million", crowded_start, "present", 1),
    ("a runaway queue, at 2 million present", partial(flood, 100, 100_000), "Desk queue", 30),
]
"""What is refused, the job, a word that the message must have, and the most seconds."""


def refusal(job):
    """The CPU seconds until the job is refused, and the message, which is empty if it was not."""
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (TIME_CAP, TIME_CAP))
    start = time.process_time()
    try:
        job()
    except sk.SimkitError as error:
        return time.process_time() - start, " ".join(str(error).split())
    return time.process_time() - start, ""


def main(sheet: Sheet) -> None:
    for label, job, cause, most in JOBS:
        if sheet.quick and most > 1:
            continue
        try:
            seconds, message = in_child(refusal, job)
        except (MemoryError, BrokenExecutor):
            seconds, message = math.inf, "It ran into a cap."
        note = message or "It was not refused."
        sheet.show(f"Refusing {label}", seconds, "s", most=most, note=note, sound=cause in message)
