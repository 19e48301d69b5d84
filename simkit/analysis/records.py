"""The tables with a row for each entity, each visit and each stay."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from simkit.analysis.arrays import view
from simkit.analysis.classes import NO_SPLIT, attribute_names
from simkit.analysis.history import History
from simkit.analysis.loops.cells import Keys
from simkit.analysis.loops.stays import UNTIMED, system_stays
from simkit.analysis.measuring import items_under
from simkit.analysis.outline import Subject
from simkit.analysis.questions import Analysis, column_names
from simkit.analysis.scopes import Scope
from simkit.analysis.table import text_column
from simkit.log import AttributeLog, Kind

_STAY_COLUMNS = ("name", "entity", "entered", "left", "time", "counted")


def entity_table(history: History) -> pd.DataFrame:
    blueprint = history.blueprint
    names = history.outline.names("component")
    flags = view(system_stays(history.visits).flags).take(history.first)
    created, exited = history.since.take(history.first), history.when(history.departure)
    columns = {
        "source": text_column(names, history.sources()),
        "created": created,
        "exit": text_column(names, history.exits()),
        "exited": exited,
        "time": exited - created,
        "warmup": history.time.take(history.first) < blueprint.clock.snap(blueprint.warmup),
        "counted": _counted(history, flags, exited),
    }
    attributes = attribute_names(history.log)
    for shown, name in zip(column_names([*attributes], ["counted"]), attributes.values(), strict=True):
        columns[shown] = _last_values(history.log.attributes[name], len(created))
    return pd.DataFrame(columns, index=pd.RangeIndex(len(created), name="entity"), copy=False)


def _counted(history: History, flags: np.ndarray, left: np.ndarray) -> np.ndarray:
    return (left >= history.blueprint.clock.snap(history.blueprint.warmup)) & (flags & UNTIMED == 0)


def _last_values(attribute: AttributeLog, entities: int) -> Any:
    latest = np.full(entities, -1)
    np.maximum.at(latest, attribute.entity, np.arange(len(attribute.entity)))
    return _pick(attribute.values, latest)


def _pick(values: Sequence[Any], positions: np.ndarray) -> Any:
    """A column of the values at these positions, missing for -1, of the narrowest type that holds them."""
    objects = np.append(np.fromiter(values, dtype=object, count=len(values)), np.nan)
    return pd.Series(objects.take(positions), dtype=object, copy=False).infer_objects()


def visit_table(history: History) -> pd.DataFrame:
    blueprint, log, visit = history.blueprint, history.log, history.by_entity()
    visit = visit[history.part.take(visit) != blueprint.outside]
    slot, rows = np.full(history.never, np.nan), history.rows_of(Kind.SLOT)
    slot[history.before.take(rows)] = log.index.take(rows)
    part, entered = history.part.take(visit), history.since.take(visit)
    readied = view(history.visits.ready()).take(visit)
    ready = np.where(readied == visit, entered, history.when(readied))  # one of a starting state entered before its row
    for index, belt in enumerate(each.belt for each in blueprint.parts):
        if belt is not None:  # the log says when a load is ready only if it is the first
            own = (part == index).nonzero()[0]
            due = blueprint.clock.snap_all(entered.take(own) + belt[0] / belt[1])
            ready[own] = np.fmin(ready.take(own), np.where(due <= log.end, due, np.nan))
    columns = {
        "entity": log.entity.take(visit).astype(np.int64),
        "component": text_column(history.outline.names("component"), part),
        "entered": entered,
        "ready": ready,
        "left": history.when(history.leave.take(visit)),
        "slot": slot.take(visit),
    }
    return pd.DataFrame(columns, copy=False)


def _list_stays(scope: Scope, subjects: Sequence[Subject]) -> tuple[np.ndarray, ...]:
    """Each stay's subject, its two rows and its flags, in order of subject, of entity and of entering."""
    measured: dict[Subject, int] = {}
    pieces = [np.empty((4, 0), dtype=np.int32)]
    for layer in scope.layers(subjects):
        stays = scope.stays(layer)
        key = view(Keys(layer, stays, NO_SPLIT).of_stay)
        enter = (key >= 0).nonzero()[0]
        enter = enter.take(scope.history.log.entity.take(enter).argsort(kind="stable"))
        subject = view(layer.subject_of).take(view(stays.member).take(enter)) + len(measured)
        columns = subject, enter, view(stays.leave).take(enter), view(stays.flags).take(enter)
        pieces.append(np.stack(columns, dtype=np.int32))
        measured |= {each: position for position, each in enumerate(layer.subjects, len(measured))}
    joined = np.concatenate(pieces, axis=1)
    name, found = items_under(joined[0], [measured[each] for each in subjects])
    return name, *joined[1:].take(found, axis=1)


def stay_table(analysis: Analysis, of: str, by: Sequence[str]) -> pd.DataFrame:
    history, scope = analysis.history, analysis.scope(of)
    subject, enter, leave, flags = _list_stays(scope, scope.subjects(of))
    entity = np.maximum(history.log.entity.take(enter), -1, dtype=np.int64)
    entered, left = history.since.take(enter), history.when(leave)
    values = (text_column(scope.names(of), subject), entity, entered, left, left - entered)
    columns = dict(zip(_STAY_COLUMNS, (*values, _counted(history, flags, left)), strict=True))
    for shown, name in zip(column_names(by, _STAY_COLUMNS), by, strict=True):
        classes = analysis.classes(name)
        labels = _pick(classes.labels[1:], np.arange(len(classes.labels) - 1)).array
        columns[shown] = pd.Series(labels.take(classes.codes(enter, flags) - 1, allow_fill=True))
    return pd.DataFrame(columns, copy=False)
