"""What a Process produces as its work ends."""

from __future__ import annotations

from typing import Any

from simkit.engine.binding import own_copy
from simkit.engine.component import Running, Wait
from simkit.engine.draws import Draw
from simkit.engine.entity import Entity
from simkit.engine.needs import rounded
from simkit.engine.recorder import MAKE
from simkit.limits import limits
from simkit.running.stock import Level, Output, StockOutput


class Production:
    """Puts out what each finished entity produces. The entity is ready once there has been room for all of it."""

    def __init__(self, process: Running, produces: Any) -> None:
        self._process = process
        self._amounts: list[tuple[Any, Draw]] = []
        self._pending: dict[Entity, list[Output]] = {}
        for target, amount in produces.items():
            level = process.run.supplies.get(target)
            if isinstance(level, Level) and level.replenishers is not None:
                level.replenishers.append(process)
            kind = "amount" if isinstance(level, Level) else "count"
            self._amounts.append((target, process.bind(f"produces {target.name}", amount, kind)))

    def begin(self, entity: Entity) -> None:
        self._pending[entity] = outputs = [self._output(entity, *each) for each in self._amounts]
        entity.since = self._process.calendar.now
        for output in outputs.copy():
            output.on_grant()
        if entity in self._pending:
            self._process.on_wait(entity)

    def outputs(self) -> list[Output]:
        return [output for outputs in self._pending.values() for output in outputs]

    def waits(self) -> dict[Entity, Wait]:
        return {entity: Wait(outputs[0].link.gates()) for entity, outputs in self._pending.items()}

    def _output(self, entity: Entity, target: Any, draw: Draw) -> Output:
        run, amount = self._process.run, rounded(draw.number(entity))
        if isinstance(level := run.supplies.get(target), Level):
            return StockOutput(entity, level, amount, self._on_done)
        if amount > limits.present:
            problem = f"{int(amount):,} are more than may be present. Check it, or raise sk.limits.present."
            raise self._process.error("produces", entity, problem)
        return _NewEntities(entity, run.component(target.name).entrance, amount, self._on_done)

    def _on_done(self, output: Output) -> None:
        outputs = self._pending[output.entity]
        outputs.remove(output)
        if not outputs:
            del self._pending[output.entity]
            self._process.allocator.add_ready(output.entity)


class _NewEntities(Output):
    def take(self) -> None:
        maker = self.entity
        queue = self.link.choose(maker).target
        assert queue is not None
        self.left -= 1
        queue.recorder.write(queue.calendar.now, maker.key, MAKE, maker.component.index)
        queue.on_enter(queue.spawn(own_copy(maker.given)))
