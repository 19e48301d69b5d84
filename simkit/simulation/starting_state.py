"""Putting the entities of `initial=` in place, before anything moves."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress

from simkit.engine.binding import own_copy
from simkit.engine.calendar import CAPACITY, PATIENCE
from simkit.engine.component import Running
from simkit.engine.entity import Entity
from simkit.engine.run import Run
from simkit.errors import ModelError
from simkit.values.questions import has_chance, has_function
from simkit.values.residual import stay_in_progress


def place_initial(run: Run, components: Iterable[Running]) -> None:
    """Create them in the order of their components and rows. The longest waiter is first among equals."""
    placed = [pair for component in components for pair in _create(component)]
    if placed:
        run.allocator.begin_round()
        for entity, time_left in sorted(placed, key=lambda pair: pair[0].created_at):
            entity.component.start_with(entity, time_left)
        run.allocator.in_round = False
        run.calendar.call_at(0.0, CAPACITY, run.allocator.settle)


def _create(component: Running) -> Iterator[tuple[Entity, float]]:
    """Each entity, with the time that it has still to stay."""
    if (initial := getattr(component.description, "initial", None)) is None:
        return
    run, clock = component.run, component.run.clock
    draws = {name: component.bind(f"initial {name}", value, "any") for name, value in initial.attributes.items()}
    generator = run.streams.generator(component.name, "initial")
    timings = {name: component.bind(f"initial {name}", value, "time") for name, value in initial.timing.items()}
    patience = getattr(component.description, "patience", None)
    is_left_to_chance = has_chance(patience) and not has_function(patience)

    def timing(name: str, row: int, entity: Entity) -> float | None:
        if name in timings:
            return timings[name](entity)
        column = getattr(initial, name)
        return None if column is None or column[row] is None else clock.length(column[row])

    for row in range(initial.count):
        entity = Entity(run.created, 0.0, component)
        entity.exists = False
        entity.given.update({name: own_copy(column[row]) for name, column in initial.columns.items()})
        for name, draw in draws.items():
            entity.given[name] = draw(entity)
        elapsed, time_left = (timing(name, row, entity) for name in ("elapsed", "time_left"))
        if component.timed and time_left is None:
            try:
                elapsed, time_left = stay_in_progress(
                    component.description.time, entity.given, elapsed, clock, generator
                )
            except ModelError as error:
                raise component.error("initial", entity, str(error)) from None
        _admit(component, entity)
        if elapsed and is_left_to_chance:
            with suppress(ModelError):  # one who has outlasted all patience gives up at once
                entity.remember(PATIENCE, stay_in_progress(patience, entity.given, elapsed, clock, generator)[1])
        entity.created_at = entity.ready_at = 0.0 - (elapsed or 0.0)
        run.recorder.elapsed.append(elapsed or 0.0)
        yield entity, float(time_left or 0.0)


def _admit(component: Running, entity: Entity) -> None:
    """Give an entity its place, whether or not the component is open at time 0, and all that it needs there."""
    gate = component.entrance.resolve(entity).gates()[0]
    for demand in gate.common:
        if demand.capacity.available < demand.amount:
            problem = f"it needs {demand.capacity.name!r}, of which too little is left at the start."
            raise component.error("initial", entity, f"{problem} Start with fewer, or give that more capacity.")
    entity.drawn = None
    component.create(entity)
    gate.take(entity)
