"""The tables with a row for each entity, each visit and each stay."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from simkit.analysis.classes import attribute_names
from simkit.analysis.history import History
from simkit.analysis.questions import Analysis, column_names
from simkit.analysis.stays import UNTIMED
from simkit.analysis.table import text_column
from simkit.log import AttributeLog, Kind

_STAY_COLUMNS = ("name", "entity", "entered", "left", "time", "counted")


def entity_table(history: History) -> pd.DataFrame:
    blueprint = history.blueprint
    names = history.outline.names["component"]
    created, exited = history.time.take(history.enter.take(history.first)), history.when(history.departure)
    columns = {
        "source": text_column(names, history.sources()),
        "created": created,
        "exit": text_column(names, history.exits()),
        "exited": exited,
        "time": exited - created,
        "warmup": created < blueprint.clock.snap(blueprint.warmup),
    }
    for shown, name in attribute_names(history.log).items():
        columns[shown] = _last_values(history.log.attributes[name], len(created))
    return pd.DataFrame(columns, index=pd.RangeIndex(len(created), name="entity"), copy=False)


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
    inside = history.part != blueprint.outside
    columns = {
        "entity": history.entity[inside].astype(np.int64),
        "component": text_column(history.outline.names["component"], history.part[inside]),
        "entered": history.time.take(history.enter[inside]),
        "ready": history.when(history.ready[inside]),
        "left": history.when(history.leave[inside]),
        "slot": slot[inside],
    }
    return pd.DataFrame(columns, copy=False)


def stay_table(analysis: Analysis, of: str, by: Sequence[str]) -> pd.DataFrame:
    history, blueprint = analysis.history, analysis.blueprint
    names = history.outline.names[of]
    scope = analysis.scope(of)
    stays = scope.stays(scope.subjects(of))
    entity = history.log.entity.take(stays.enter)
    entered, left = history.time.take(stays.enter), history.when(stays.leave)
    counted = (left >= blueprint.clock.snap(blueprint.warmup)) & (stays.flags & UNTIMED == 0)
    values = (text_column(names, stays.name), np.maximum(entity, -1, dtype=np.int64), entered, left, left - entered)
    columns = dict(zip(_STAY_COLUMNS, (*values, counted), strict=True))
    for shown, name in zip(column_names(by, _STAY_COLUMNS), by, strict=True):
        classes = analysis.classes(name)
        labels = _pick(classes.labels[1:], np.arange(len(classes.labels) - 1)).array
        columns[shown] = pd.Series(labels.take(classes.codes(stays.enter, stays.flags) - 1, allow_fill=True))
    return pd.DataFrame(columns, copy=False)
