"""Running the user's own SimPy generators: background functions, and `work=`."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator
from functools import partial
from typing import Any
from weakref import WeakSet

import simpy

from simkit.engine.requests import Request
from simkit.errors import RunError, SimkitError
from simkit.running.job import Job
from simkit.simulation.environment import ComponentProcess, process_now, time_left
from simkit.values.base import brief

Complaint = Callable[[str], RunError]


class UserCode:
    """What the kernel asks of SimPy in one run."""

    def __init__(self, env: simpy.Environment) -> None:
        self.env = env
        self.new_process = partial(ComponentProcess, env)
        self.handlers: WeakSet[simpy.Process] = WeakSet()
        """The processes that work on entities or have taken one, whose new entities are therefore no arrivals."""

    def start_background(self, function: Callable[[], Any], complain: Complaint) -> None:
        self.env.process(_supervise(function, complain, lambda event: event))

    def start_work(self, job: Job) -> simpy.Process:
        """Run a Process's generator for the entity of a job. The timeouts that it yields are the job's work."""
        self.handlers.add(process := self.env.process(self._work(job)))
        return process

    def request_awaited_by(self, process: Any) -> Request | None:
        """The kernel's request that a process waits for, if it does."""
        return None if process is None or process.target.triggered else getattr(process.target, "claiming", None)

    def _work(self, job: Job) -> Generator[simpy.Event, Any, None]:
        station, entity = job.station, job.worker
        complain = partial(station.error, "work", entity)

        def as_work(event: simpy.Event) -> simpy.Event:
            if not isinstance(event, simpy.Timeout) or event.processed:
                if job.on_worked is not None:  # the timeout before was interrupted
                    job.work_for(math.inf, False, None)
                return event
            if (time := time_left(event)) == math.inf:
                raise complain(_bad_time(time))
            # A time that misses the clock's grid by rounding alone is a fixed one, and meets others as on paper.
            due = self.env.now + time
            worked = self.env.event()
            exact = abs(station.run.clock.snap(due) - due) <= 4 * math.ulp(due)
            job.work_for(time, exact, partial(process_now, worked, event.value))
            return worked

        yield from _supervise(partial(station.description.work, entity, station.run.sim), complain, as_work)
        job.work_for(0.0, False, None)


def _supervise(
    start: Callable[[], Any], complain: Complaint, awaited: Callable[[simpy.Event], simpy.Event]
) -> Generator[simpy.Event, Any, None]:
    """Run a generator, waiting for what `awaited` makes of each event, and have `complain` word what goes wrong."""
    try:
        generator = start()
        if not isinstance(generator, Generator):
            raise complain("the function must be a SimPy generator. Have it yield, as in `yield sim.env.timeout(5)`.")
        event = next(generator)
        while True:
            if not isinstance(event, simpy.Event):
                raise complain(f"the function yielded {brief(event)}. Yield an event, such as sim.env.timeout(5).")
            if isinstance(event, simpy.Timeout) and not event.processed and math.isnan(time_left(event)):
                raise complain(_bad_time(math.nan))
            event = awaited(event)
            try:
                value = yield event
            except Exception as error:
                event = generator.throw(error)
            else:
                event = generator.send(value)
    except StopIteration:
        return
    except SimkitError:
        raise
    except Exception as error:
        raise complain(f"the function raised {type(error).__name__}: {error}") from error


def _bad_time(time: float) -> str:
    return f"the function waits for a time of {time}. Give a finite number, 0 or more."
