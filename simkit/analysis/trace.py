"""The log in words."""

from __future__ import annotations

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from simkit.analysis.history import History
from simkit.analysis.loops.visits import IS_EXIT, IS_QUEUE, LOST, MOVED, RENEGED
from simkit.analysis.table import text_column
from simkit.analysis.window import refuse_if_too_many
from simkit.blueprint import Blueprint
from simkit.errors import ModelError
from simkit.log import Kind, StockEvent, StockLog, TripLog

_WORDS = {
    Kind.READY: "is ready to leave {here}",
    Kind.SLOT: "takes slot {index} in {here}",
    Kind.PAUSE: "pauses in {here} at closing time",
    Kind.DISPLACE: "is preempted in {here}",
    Kind.FAIL: "is stopped by a breakdown in {here}",
    Kind.RESUME: "resumes in {here}",
    Kind.RENEGE: "gives up waiting in {here}",
    Kind.DIVERT: "is sent on from {here}, whose server is closed",
    Kind.MERGE: "is merged in {here}",
    Kind.TAKE: "takes one of {here}",
    Kind.GIVE: "gives back one of {here}",
    Kind.BREAK: "An empty place in {here} is broken",
    Kind.MEND: "An empty place in {here} is repaired",
    Kind.CARRY: "is to be carried from {here}",
    Kind.OVERFLOW: "overflows from {here}, having waited long enough",
    Kind.SWITCH: "changes lanes from {here}",
    Kind.USE: "is used up as a part in {here}",
    Kind.MAKE: "produces an entity in {here}",
    Kind.STEP: "begins {step} in {here}",
    Kind.BEGIN: "A place in {here} begins {step}",
    Kind.END: "A place in {here} leaves off {step}",
    Kind.CONTINUE: "A place in {here} goes on with {step}",
    Kind.VACATE: "waits to leave {here}, whose place is otherwise taken up",
    Kind.BLOCK: "blocks its place in {here}",
    Kind.MAINTAIN: "A place in {here} stops for maintenance",
    Kind.RESTORE: "A place in {here} is back from maintenance",
}
_OF_RESOURCE = (Kind.TAKE, Kind.GIVE)
_OF_STEP = (Kind.STEP, Kind.BEGIN, Kind.END, Kind.CONTINUE)
_OF_PART = (Kind.ENTER, Kind.BREAK, Kind.MEND, Kind.USE, Kind.MAKE, Kind.MAINTAIN, Kind.RESTORE)
_STOCK_WORDS = {
    StockEvent.INITIAL: "{here} starts at {level:g}",
    StockEvent.PUT: "{here} gains {amount:g}{who}, and stands at {level:g}",
    StockEvent.GET: "{here} gives {amount:g}{who}, and stands at {level:g}",
    StockEvent.ORDER: "{here} orders {amount:g}",
}
_OWN_CODE = "the model's own code"


def _places(history: History, rows: np.ndarray) -> np.ndarray:
    """Where each row happened, as a position in `_place_names`, or -1."""
    log = history.log
    kind, index, here = log.kind.take(rows), log.index.take(rows), history.part_before(rows)
    of_part, of_step, of_resource = (np.isin(kind, kinds) for kinds in (_OF_PART, _OF_STEP, _OF_RESOURCE))
    here[of_part] = index[of_part]
    here[of_step] = np.array([step.part for step in log.steps], dtype=int).take(index[of_step])
    here[of_resource] = history.blueprint.outside + 1 + index[of_resource]
    return here


def _place_names(history: History) -> list[str]:
    return [*history.outline.names("component"), _OWN_CODE, *history.blueprint.resources]


def describe(history: History, rows: np.ndarray) -> list[str]:
    """A sentence for each of these rows of the log."""
    log, names, visit = history.log, _place_names(history), history.before.take(rows)
    ending = history.ending.take(visit)
    columns = log.kind.take(rows), log.index.take(rows), _places(history, rows), history.part_before(rows), ending
    facts = zip(*(column.tolist() for column in (*columns, rows < history.visits.opening)), strict=True)
    copies = [0] * len(rows) if log.copy is None else log.copy.take(rows).tolist()
    phrases: dict[tuple[int, ...], str] = {}
    sentences = []
    for entity, copy, fact in zip(log.entity.take(rows).tolist(), copies, facts, strict=True):
        phrase = phrases.get(fact) or phrases.setdefault(fact, _phrase(history, names, *fact))
        if phrase[0].isupper():  # it is about a place
            sentences.append(phrase if entity < 0 else f"{phrase}, after entity {entity}")
        elif copy:
            sentences.append(f"Copy {copy} of entity {entity} {phrase}")
        elif entity >= 0:
            sentences.append(f"Entity {entity} {phrase}")
        else:
            sentences.append(f"{'A repair' if entity in history.repairers else _OWN_CODE.capitalize()} {phrase}")
    return sentences


def _phrase(
    history: History, names: list[str], kind: int, index: int, here: int, before: int, ending: int, initial: bool
) -> str:
    if kind == Kind.ENTER:
        return f"starts in {names[here]}" if initial else _move(history, names, here, before, ending)
    if kind == Kind.RENEGE and before == history.blueprint.outside:
        return "gives up waiting to be put in"
    if kind == Kind.RENEGE and ending & MOVED:
        return f"runs out of patience in {names[here]}, and overflows to another line"
    if kind == Kind.DIVERT and not history.outline.traits.has(here, IS_QUEUE):
        return f"is turned away from {names[here]}"
    name = history.log.steps[index].name if kind in _OF_STEP else ""
    return _WORDS[Kind(kind)].format(here=names[here], index=index, step=f'"{name}"' if name else "its work")


def _move(history: History, names: list[str], index: int, before: int, ending: int) -> str:
    outside = history.blueprint.outside
    if index == before == outside:
        return f"is {'withdrawn' if ending & RENEGED else 'finished'} by {_OWN_CODE}"
    if index == outside:
        return f"is made by {_OWN_CODE}" if before < 0 else f"is taken from {names[before]} by {_OWN_CODE}"
    if before < 0:
        return f"{'arrives at' if history.blueprint.parts[index].role == 'source' else 'is made in'} {names[index]}"
    if before == outside:
        return f"is put in {names[index]} by {_OWN_CODE}"
    if history.outline.traits.has(index, IS_EXIT):
        return f"leaves {names[before]} and {'is lost at' if ending & LOST else 'exits at'} {names[index]}"
    return f"moves from {names[before]} to {names[index]}"


def stock_events(blueprint: Blueprint, stock: StockLog, chosen: np.ndarray) -> Iterator[tuple[Any, ...]]:
    """The row, time, entity, event, Stock and message for each event that the mask `chosen` marks."""
    columns = stock.row, stock.time, stock.entity, stock.event, stock.stock, stock.amount, stock.level
    for row, time, entity, event, index, amount, level in zip(
        *(each[chosen].tolist() for each in columns), strict=True
    ):
        here = blueprint.stocks[index].name
        who = "" if entity < 0 else f" {'to' if event == StockEvent.GET else 'from'} entity {entity}"
        words = _STOCK_WORDS[event].format(here=here, amount=amount, level=level, who=who)
        yield row, time, entity, StockEvent(event).name.lower(), here, words


def trip_events(blueprint: Blueprint, trips: TripLog, chosen: np.ndarray) -> Iterator[tuple[Any, ...]]:
    """The row, time, entity, event, Resource and message for each trip that `chosen` marks and that goes anywhere."""
    chosen = chosen & (trips.origin != trips.destination)
    columns = trips.row, trips.start, trips.entity, trips.resource, trips.unit, trips.origin, trips.destination
    rows = zip(*(each[chosen].tolist() for each in (*columns, trips.loaded)), strict=True)
    for row, time, entity, resource, unit, origin, destination, loaded in rows:
        here = blueprint.resources[resource]
        why = "for a repair" if entity < 0 else f"{'with' if loaded else 'for'} entity {entity}"
        way = f"from {trips.locations[origin]} to {trips.locations[destination]}"
        yield row, time, entity, "trip", here, f"Unit {unit} of {here} sets off {way} {why}"


def trace_table(history: History, entity: Any) -> pd.DataFrame:
    log, blueprint = history.log, history.blueprint
    if entity is None:
        refuse_if_too_many(len(log.time), "Tracing every entity", "Trace one at a time, with entity=")
        rows = np.arange(len(log.time))
    elif isinstance(entity, Integral) and not isinstance(entity, bool) and 0 <= int(entity) < history.entities:
        rows = (log.entity == entity).nonzero()[0]
    else:
        choices = f"They are numbered 0 to {history.entities - 1}" if history.entities else "It has none"
        raise ModelError(f"entity={entity!r} is not an entity of this run. {choices}.")

    kind, names = log.kind.take(rows), _place_names(history)
    here, source = _places(history, rows), np.where(kind == Kind.ENTER, history.part_before(rows), -1)
    columns = {
        "time": log.time.take(rows),
        "entity": np.maximum(log.entity.take(rows), -1, dtype=np.int64),
        "event": text_column([each.name.lower() for each in Kind], kind.astype(np.intp)),
        "component": text_column(names, np.where(here == blueprint.outside, -1, here)),
        "source": text_column(names, np.where(source == blueprint.outside, -1, source)),
        "message": pd.array(describe(history, rows), dtype="str"),
    }
    table = _with_side_events(history, pd.DataFrame(columns, copy=False), rows, entity)
    if blueprint.clock.has_start:
        table.insert(1, "clock", pd.array(blueprint.clock.labels(table["time"]), dtype="str"))
    return table


def _with_side_events(history: History, table: pd.DataFrame, rows: np.ndarray, entity: int | None) -> pd.DataFrame:
    """The table with what happened to Stocks and to units that travel, each before the next row of the log."""
    log = history.log
    events: list[tuple[Any, ...]] = []
    if log.stock is not None:
        events += stock_events(history.blueprint, log.stock, (log.stock.entity == entity) | (entity is None))
    if log.trips is not None:
        events += trip_events(history.blueprint, log.trips, (log.trips.entity == entity) | (entity is None))
    if not events:
        return table
    side = pd.DataFrame(events, columns=["row", "time", "entity", "event", "component", "message"])
    position = np.concatenate((2 * rows + 1, 2 * side.pop("row")))
    table = pd.concat((table, side))
    return table.iloc[np.lexsort((table["time"], position))].reset_index(drop=True)
