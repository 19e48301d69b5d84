"""Running a user's own SimPy generator: a `work=` or a background function."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator
from typing import Any

import simpy

from simkit.engine.events import WORK, delay_of
from simkit.engine.run import Run
from simkit.errors import RunError, SimkitError
from simkit.values.base import brief


def supervise(
    start: Callable[[], Any], complain: Callable[[str], RunError], *, work_in: Run | None = None
) -> Generator[simpy.Event, Any, None]:
    """Run a user's SimPy generator, and turn whatever goes wrong in it into the error that `complain` words.

    For `work_in` a run, its times must be finite, and fixed ones meet the model's own where they do on paper.
    """
    try:
        generator = start()
        if not isinstance(generator, Generator):
            raise complain("the function must be a SimPy generator. Have it yield, as in `yield sim.env.timeout(5)`.")
        event = next(generator)
        while True:
            if not isinstance(event, simpy.Event):
                raise complain(f"the function yielded {brief(event)}. Yield an event, such as sim.env.timeout(5).")
            if math.isnan(delay := delay_of(event)) or (work_in and delay == math.inf):
                raise complain(f"the function waits for a time of {delay}. Give a finite number, 0 or more.")
            try:
                if work_in and delay and (stand_in := _on_the_grid(work_in, event)):
                    yield stand_in
                    value = event.value
                else:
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


def _on_the_grid(run: Run, timeout: simpy.Event) -> simpy.Event | None:
    """An event to wait for instead of a new Timeout that misses the clock's grid by rounding alone."""
    due = run.agenda.due_if_latest(timeout)
    if due is None or not 0 < abs((snapped := run.clock.snap(due)) - due) <= 4 * math.ulp(due) or snapped < run.env.now:
        return None
    return run.agenda.moment(snapped, WORK)
