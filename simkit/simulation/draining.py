"""Emptying a model once its arrivals have stopped."""

from __future__ import annotations

import math

from simkit.components import Component, Running
from simkit.components.batch import RunningBatch
from simkit.engine.deadlock import Blockage
from simkit.engine.events import INTERRUPTION
from simkit.engine.run import Run
from simkit.model.network import reach
from simkit.model.plan import Plan


class Drain:
    """Starts overtime, and as the hand-off's last resort frees what would otherwise wait for ever."""

    def __init__(self, plan: Plan, run: Run, now: float) -> None:
        self._run = run
        network = plan.network
        running_of = dict(zip(network.components, run.running, strict=True))
        outlets = list(filter(network.is_outlet, network.components))

        def feeders(component: Component) -> list[Component]:
            return network.before[component] + (outlets if component in network.inlets else [])

        self._upstream: dict[RunningBatch, list[Running]] = {}
        self._fed_by_code: set[RunningBatch] = set()
        for component, batch in running_of.items():
            if isinstance(batch, RunningBatch):
                upstream = list(reach(feeders(component), feeders))
                self._upstream[batch] = [running_of[each] for each in upstream]
                if any(each in network.inlets for each in upstream):
                    self._fed_by_code.add(batch)
        self._last_call = list(self._upstream)
        """The batches that nobody is known to be upstream of."""
        self._expecting: dict[Running, list[RunningBatch]] = {}
        """The others, each under a component upstream that holds somebody. So a move costs no search."""
        self._lately_busy = run.running[0]
        self._next_look = math.inf
        run.draining = True
        for running in run.running:
            running.drain(now)
        if self._upstream:
            run.handoff.add_last_resort(self._send_off_batches)
        run.handoff.add_last_resort(self._reopen)
        run.capacities.begin_overtime(now)

    def _send_off_batches(self, now: float) -> bool:
        self._follow_upstream()
        ready = [batch for batch in self._last_call if batch.partial]
        ready = [batch for batch in self._not_awaiting_code(ready) if not self._may_loop_back(batch)]
        if not ready and not self._anyone_is_busy():
            waiting = self._not_awaiting_code([batch for batch in self._upstream if batch.partial])
            if waiting and self._nobody_can_move():
                ready = [min(waiting, key=lambda batch: sum(each in waiting for each in self._upstream[batch]))]
        for batch in sorted(ready, key=lambda batch: batch.node.index):
            for partial in list(batch.partial):
                batch.send_off(partial, now)
        return bool(ready)

    def _follow_upstream(self) -> None:
        for emptied in [each for each in self._expecting if not each.count]:
            self._last_call += self._expecting.pop(emptied)
        for batch in [each for each in self._last_call if each.partial]:
            furthest_first = reversed(self._upstream[batch])
            if holder := next((each for each in furthest_first if each is not batch and each.count), None):
                self._last_call.remove(batch)
                self._expecting.setdefault(holder, []).append(batch)

    def _not_awaiting_code(self, batches: list[RunningBatch]) -> list[RunningBatch]:
        if self._fed_by_code.intersection(batches) and self._run.outside.carriers():
            self._look_after_user_code()
            return [batch for batch in batches if batch not in self._fed_by_code]
        return batches

    def _may_loop_back(self, batch: RunningBatch) -> bool:
        return batch in self._upstream[batch] and batch.count > sum(len(each.members) for each in batch.partial)

    def _anyone_is_busy(self) -> bool:
        if self._run.outside.working or self._lately_busy.is_busy():
            return True
        for running in self._run.running:
            if running.is_busy():
                self._lately_busy = running
                return True
        return False

    def _nobody_can_move(self) -> bool:
        run = self._run
        stuck = Blockage(run, batches_leave=False).stuck
        inside = sum(running.count for running in run.running)
        return sum(run.running[entity.node.index].room_for(entity) for entity in stuck) >= inside

    def _reopen(self, now: float) -> bool:
        """What the user's code closed is closed for good once none of that code is left to run."""
        capacities = self._run.capacities
        return bool(capacities.closed_by_code) and not self._look_after_user_code() and capacities.reopen(now)

    def _look_after_user_code(self) -> bool:
        """Have the last resorts asked after its next event, which may be its last. Says whether it has one."""
        due = min((due for due, _ in self._run.agenda.user_events()), default=math.inf)
        if due < self._next_look:
            self._next_look = due
            self._run.agenda.alarm(due, INTERRUPTION, self._look)
        return due < math.inf

    def _look(self, _: None, now: float) -> None:
        if now >= self._next_look:
            self._next_look = math.inf
            if not self._run.over:
                self._run.handoff.settle(now)
