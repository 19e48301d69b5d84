"""Process: a booth, a desk, a machine."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import field
from typing import Any

from simkit.clock import Clock
from simkit.components.base import UNSET, Component, capacities_in, description, one_of
from simkit.components.initial import Initial, places_at_start
from simkit.components.needs import Needs, amounts_of, is_fixed, needs_of, resources_in, surely_needed
from simkit.components.resource import Resource, location_mistakes
from simkit.components.stock import Stock
from simkit.components.work import Changeover, Failures, Step
from simkit.engine.component import Running
from simkit.engine.run import Run
from simkit.errors import ModelError
from simkit.running.process import RunningProcess
from simkit.values import ValueKind
from simkit.values.base import brief
from simkit.values.questions import greatest_mean
from simkit.values.reading import Reader


@description
class Process(Component):
    """`capacity` places that each work on one entity, for `time` or by the SimPy generator `work(entity, sim)`.

    `time` may be a list of Steps. It is open only while all that it `needs` is free, and all that it `consumes` is
    there. As the work ends it `produces`, and the place begins its `wrap_up`. With `in_order`, entities leave in the
    order they entered. With `preempt` ("resume" or "restart") its work gives way to a lower priority number. When its
    capacity falls, work finishes, or with `at_closing="pause"` pauses. Resources that travel come to its location `at`.
    """

    time: Any = None
    work: Callable[..., Any] | None = None
    capacity: Any = UNSET
    in_order: bool = False
    needs: Any = None
    preempt: str | None = None
    at_closing: str = "finish"
    failures: Any = None
    changeover: Changeover | None = None
    wrap_up: Any = None
    consumes: Any = None
    produces: Any = None
    at: Any = None
    initial: Any = None
    steps: tuple[Step, ...] = field(init=False, default=())
    """Those of its `time`, if that is in Steps."""
    pieces: tuple[Step | Changeover | Failures, ...] = field(init=False, default=())
    """All the parts of its work that may have `needs` of their own."""

    role = "work"
    timed = True
    own_group = True
    is_store = True
    predictable = True
    without_entity = ("failures",)

    def mistakes(self) -> Iterator[str]:
        if self.capacity is UNSET:
            if self.needs:
                yield "with needs=, say how many it can serve at once: capacity=2, or None to let the resources decide."
            self._set(capacity=1)
        yield from super().mistakes()
        if (self.time is None) == (self.work is None):
            yield "give it either time=, or work= with a SimPy generator."
        if self.work is not None and not callable(self.work):
            yield f"work={brief(self.work)} must be a generator, function(entity, sim). For a number use time=."
        wrong = [
            *one_of("in_order", self.in_order, True, False),
            *one_of("preempt", self.preempt, None, "resume", "restart"),
            *one_of("at_closing", self.at_closing, "finish", "pause"),
        ]
        yield from wrong
        if self.changeover is not None and not isinstance(self.changeover, Changeover):
            raise ModelError('changeover= must be an sk.Changeover("type", time=...).')
        steps, wrap_up, failures = _steps_of(self.time), _wrap_up_of(self.wrap_up), _failures_of(self.failures)
        self._set(
            time=steps or self.time,
            steps=steps,
            wrap_up=wrap_up,
            failures=failures,
            pieces=tuple(filter(None, (*steps, wrap_up, self.changeover, *failures))),
            needs=needs_of("needs", self.needs),
            consumes=_supplies_of("consumes", self.consumes),
            produces=_supplies_of("produces", self.produces),
            initial=Initial.of(self.initial),
        )
        yield from () if wrong else self._pair_mistakes()

    def _pair_mistakes(self) -> Iterator[str]:
        """Arguments that are each sound, and do not go together."""
        for failures in self.failures:
            if failures.clock == "calendar" and None in capacities_in(self.capacity):
                yield "calendar failures= stop each of its places, so capacity= must be a number, not None."
        if self.preempt and self.in_order:
            yield "preempt= cannot go with in_order=True: the one who displaces another could never leave. Drop one."
        if self.work is not None and self.preempt == "restart":
            yield 'work= cannot go with preempt="restart": a generator cannot begin again. Use "resume", or time=.'
        names = [step.name for step in (*self.steps, self.wrap_up) if step] if self.steps else ()
        if len(set(names)) < len(names):
            yield f"two of its Steps are named {max(names, key=names.count)!r}. Give each its own name."
        for _, needs in self.requests():
            if travelling := [each for each in resources_in(needs) if each.travel]:
                if self.at is None:
                    first = travelling[0]
                    raise ModelError(
                        f"{first} travels, so say where it is to come: at=, one of {brief(first.locations)}."
                    )
                yield from location_mistakes("at", [self.at], travelling)
        if self.initial:
            unknown = {"Steps": self.steps, "work=": self.work, "consumes=": self.consumes}
            unknown["needs= that travel"] = any(each.travel for each in resources_in(self.needs))
            if given := [name for name, value in unknown.items() if value]:
                yield (
                    f"initial= cannot go with {given[0]}, since how far that has got is not known. Start the entities "
                    "in a Queue before it, or give the model a warmup."
                )

    def values(self) -> dict[str, tuple[Any, ValueKind]]:
        values: dict[str, tuple[Any, ValueKind]] = (
            {} if self.time is None or self.steps else {"time": (self.time, "time")}
        )
        for step in self.steps:
            values |= step.values(f"step {step.name}")
        if self.needs:
            values |= amounts_of("needs", self.needs)
        if self.wrap_up:
            values |= self.wrap_up.values("wrap_up")
        for number, failures in enumerate(self.failures, 1):
            values |= failures.values("failures" if number == 1 else f"failures {number}")
        if self.changeover:
            values |= self.changeover.values()
        for verb, amounts in (("consumes", self.consumes), ("produces", self.produces)):
            for supply, amount in amounts.items():
                values[f"{verb} {supply.name}"] = amount, "amount" if isinstance(supply, Stock) else "count"
        return values

    def takes(self) -> Mapping[Resource, int]:
        return self.needs and surely_needed(self.needs)

    def may_ask_more(self) -> bool:
        return bool(self.consumes or (self.needs and not is_fixed(self.needs)))

    def requests(self) -> list[tuple[str, Needs]]:
        requests = [("entering", self.needs)] if self.needs else []
        for piece in self.pieces:
            if piece.needs:
                requests.append((piece.title, piece.needs))
        return requests

    def supplies(self) -> tuple[Mapping[Any, Any], Mapping[Any, Any]]:
        return self.consumes, self.produces

    def starts_with(self) -> Initial | None:
        return self.initial

    def runs_own_code(self) -> bool:
        return self.work is not None

    def waits_while_holding(self) -> bool:
        return bool(self.work or self.consumes or self.produces or len(self.requests()) > bool(self.needs))

    def problems(self, clock: Clock, duration: float) -> Iterator[str]:
        for failures in self.failures:
            places = int(max(each or 0 for each in capacities_in(self.capacity)))
            job = sum(greatest_mean(each.time, clock) or 1 for each in self.steps or [self])
            yield from failures.size_problems(places, job, clock, duration)
        if self.initial:
            yield from self.initial.problems(places_at_start(self.capacity, clock), self.time, clock)

    def mean_stay(self, reader: Reader) -> float:
        what = f"the time of {self.name!r}"
        if self.work:
            return reader.guess(f"{what} is up to its work= function")
        return sum(reader.mean(each.time, what) for each in self.steps or [self])

    def mean_upkeep(self, stay: float, reader: Reader) -> tuple[float, float]:
        more = reader.mean(self.wrap_up.time, f"the wrap-up of {self.name!r}") if self.wrap_up else 0.0
        if self.changeover:
            more += reader.guess(f"the changeovers of {self.name!r} depend on the order of its work")
        if self.preempt == "restart":
            more += reader.guess(f"work at {self.name!r} may be started again")
        if len(self.requests()) > bool(self.needs) or self.at is not None:
            more += reader.guess(f"{self.name!r} may keep its place while it waits for staff")
        repairs = held = sum(each.mean_downtime(stay + more, self.name, reader) for each in self.failures)
        if self.needs and any(each.clock != "working" or each.planned for each in self.failures):
            held = reader.guess(f"how often {self.name!r} fails while at work is not known")
        return more + repairs, more + held

    def start(self, run: Run) -> Running:
        return RunningProcess(self, run)


def _steps_of(time: Any) -> tuple[Step, ...]:
    if not isinstance(time, (list, tuple)):
        return (time,) if isinstance(time, Step) else ()
    steps = tuple(each for each in time if isinstance(each, Step))
    if 0 < len(steps) < len(time):
        raise ModelError('a list in time= must be all Steps, as in [sk.Step("Load", 1), sk.Step("Run", 8)].')
    return steps


def _wrap_up_of(written: Any) -> Step | None:
    return written if written is None or isinstance(written, Step) else Step("Wrap-up", written)


def _failures_of(written: Any) -> tuple[Failures, ...]:
    listed = () if written is None else tuple(written) if isinstance(written, (list, tuple)) else (written,)
    for each in listed:
        if not isinstance(each, Failures):
            raise ModelError("failures= must be an sk.Failures(after=..., repair=...), or a list of them.")
    return listed


def _supplies_of(argument: str, written: Any) -> dict[Any, Any]:
    if written is None:
        return {}
    amounts = dict(written) if isinstance(written, Mapping) else {None: None}
    for supply in amounts:
        if not (isinstance(supply, Stock) or (isinstance(supply, Component) and supply.is_queue)):
            raise ModelError(f"{argument}={brief(written)} must give amounts of Queues or Stocks, as in {{wheels: 2}}.")
        if isinstance(supply, Component) and supply.holds_nobody():
            raise ModelError(f"{argument}= names {supply}, which has capacity 0 and so never has a part. Give it room.")
    return amounts
