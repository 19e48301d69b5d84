"""The tables with a row for each entity, each visit and each stay."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from simkit.analysis.classes import attribute_names
from simkit.analysis.history import History
from simkit.analysis.questions import Analysis, column_names
from simkit.analysis.stays import UNTIMED, Stays, system_stays
from simkit.analysis.table import text_column
from simkit.log import AttributeLog, Kind

_STAY_COLUMNS = ("name", "entity", "entered", "left", "time", "counted")


def entity_table(history: History) -> pd.DataFrame:
    blueprint = history.blueprint
    names = history.outline.names("component")
    stays = system_stays(history)
    created, exited = history.since.take(stays.enter), history.when(stays.leave)
    columns = {
        "source": text_column(names, history.sources()),
        "created": created,
        "exit": text_column(names, history.exits()),
        "exited": exited,
        "time": exited - created,
        "warmup": history.time.take(stays.enter) < blueprint.clock.snap(blueprint.warmup),
        "counted": _counted(history, stays, exited),
    }
    attributes = attribute_names(history.log)
    for shown, name in zip(column_names([*attributes], ["counted"]), attributes.values(), strict=True):
        columns[shown] = _last_values(history.log.attributes[name], len(created))
    return pd.DataFrame(columns, index=pd.RangeIndex(len(created), name="entity"), copy=False)


def _counted(history: History, stays: Stays, left: np.ndarray) -> np.ndarray:
    return (left >= history.blueprint.clock.snap(history.blueprint.warmup)) & (stays.flags & UNTIMED == 0)


def _last_values(attribute: AttributeLog, entities: int) -> Any:
    latest = np.full(entities, -1)
    np.maximum.at(latest, attribute.entity, np.arange(len(attribute.entity)))
    return _pick(attribute.values, latest)


def _pick(values: Sequence[Any], positions: np.ndarray) -> Any:
    """A column of the values at these positions, missing for -1, of the narrowest type that holds them."""
    objects = np.append(np.fromiter(values, dtype=object, count=len(values)), np.nan)
    return pd.Series(objects.take(positions), dtype=object, copy=False).infer_objects()


def visit_table(history: History) -> pd.DataFrame:
    blueprint = history.blueprint
    slot = np.full(len(history.part), np.nan)
    visit, row = history.noted(Kind.SLOT)
    slot[visit] = history.log.index.take(row)
    entered, ready, left = history.since.take(history.enter), history.when(history.ready), history.when(history.leave)
    for index, part in enumerate(blueprint.parts):
        if part.belt is not None:  # the log says when a load is ready only if it is the first
            visit = history.by_part.fetch([(index,)])[1]
            due = blueprint.clock.snap_all(entered.take(visit) + part.belt[0] / part.belt[1])
            ready[visit] = np.fmin(ready.take(visit), np.where(due <= history.log.end, due, np.nan))
    inside = history.part != blueprint.outside
    columns = {
        "entity": history.entity[inside].astype(np.int64),
        "component": text_column(history.outline.names("component"), history.part[inside]),
        "entered": entered[inside],
        "ready": ready[inside],
        "left": left[inside],
        "slot": slot[inside],
    }
    return pd.DataFrame(columns, copy=False)


def stay_table(analysis: Analysis, of: str, by: Sequence[str]) -> pd.DataFrame:
    history, scope = analysis.history, analysis.scope(of)
    names, stays = scope.names(of), scope.stays(scope.subjects(of))
    entity = history.log.entity.take(stays.enter)
    entered, left = history.since.take(stays.enter), history.when(stays.leave)
    values = (text_column(names, stays.name), np.maximum(entity, -1, dtype=np.int64), entered, left, left - entered)
    columns = dict(zip(_STAY_COLUMNS, (*values, _counted(history, stays, left)), strict=True))
    for shown, name in zip(column_names(by, _STAY_COLUMNS), by, strict=True):
        classes = analysis.classes(name)
        labels = _pick(classes.labels[1:], np.arange(len(classes.labels) - 1)).array
        columns[shown] = pd.Series(labels.take(classes.codes(stays.enter, stays.flags) - 1, allow_fill=True))
    return pd.DataFrame(columns, copy=False)
