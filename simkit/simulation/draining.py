"""Emptying a model once its arrivals have stopped."""

from __future__ import annotations

from simkit.components import Component, Running
from simkit.components.batch import RunningBatch
from simkit.engine.deadlock import Blockage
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
        run.draining = True
        for running in run.running:
            running.drain(now)
        if self._upstream:
            run.handoff.add_last_resort(self._send_off_batches)
        run.handoff.add_last_resort(self._reopen)
        run.capacities.begin_overtime(now)

    def _send_off_batches(self, now: float) -> bool:
        waiting = [batch for batch in self._upstream if batch.partial]
        if self._fed_by_code.intersection(waiting) and self._run.outside.carriers():
            waiting = [batch for batch in waiting if batch not in self._fed_by_code]
        ready = [batch for batch in waiting if not any(_may_send(each, batch) for each in self._upstream[batch])]
        if waiting and not ready and self._nobody_can_move():
            ready = [min(waiting, key=lambda batch: sum(each in waiting for each in self._upstream[batch]))]
        for batch in ready:
            for partial in list(batch.partial):
                batch.send_off(partial, now)
        return bool(ready)

    def _nobody_can_move(self) -> bool:
        run = self._run
        if run.outside.working or any(running.is_busy() for running in run.running):
            return False
        stuck = Blockage(run, batches_leave=False).stuck
        inside = sum(running.count for running in run.running)
        return sum(run.running[entity.node.index].room_for(entity) for entity in stuck) >= inside

    def _reopen(self, now: float) -> bool:
        """What the user's code closed is closed for good once none of that code is left to run."""
        capacities = self._run.capacities
        return bool(capacities.closed_by_code) and not self._run.agenda.has_user_events() and capacities.reopen(now)


def _may_send(running: Running, batch: RunningBatch) -> bool:
    return running.count > (sum(len(each.members) for each in batch.partial) if running is batch else 0)
