"""The class that `by` files a stay under."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from simkit.analysis.arrays import renumber, starts_run
from simkit.analysis.history import OUTCOMES, History
from simkit.analysis.loops.cells import Split
from simkit.analysis.loops.visits import RENEGED
from simkit.analysis.table import free_name, in_order
from simkit.log import RESERVED_NAMES, AttributeLog, Log

BUILT_IN = ("source", "exit", "outcome")
NO_SPLIT = Split([()], (), None, 0)


def attribute_names(log: Log) -> dict[str, str]:
    """Each attribute by the name that users know it by, which is its own unless the entity table has that."""
    names: dict[str, str] = {}
    for name in log.attributes:
        names[free_name(name, {*log.attributes, *names}) if name in RESERVED_NAMES else name] = name
    return names


@dataclass(frozen=True)
class Classes:
    """One way to split stays. A code is a position in `labels`, and 0 is the missing label."""

    log: Log
    labels: list[Any]
    initial: np.ndarray
    """Each entity's first code, then a 0 that stands for the user's own code."""
    changes: tuple[np.ndarray, np.ndarray] | None = None
    """Where some entity was given several values: every `History.moment` from which one holds, and its code."""
    reneged: int | None = None
    """The code of a stay that ended in reneging, where that overrides its entity's."""

    @cached_property
    def first_seen(self) -> int:
        """The code of the first label that some entity has, or else the missing label."""
        given = self.initial[self.initial > 0]
        return int(given.min()) if len(given) else 0

    def by_row(self) -> np.ndarray:
        """The code of a stay that begins at each row of the log, unless it ends in reneging."""
        entity = self.log.entity
        codes = self.initial.take(np.maximum(entity, -1))
        if self.changes is not None:
            moments, given = self.changes
            latest = moments.searchsorted(History.moment(entity, np.arange(len(entity))), side="right") - 1
            codes = np.where((latest >= 0) & (moments.take(latest) >> 32 == entity), given.take(latest), codes)
        return codes

    def codes(self, row: np.ndarray, flags: np.ndarray) -> np.ndarray:
        """The class of each stay, from the row at which it began and how it ended."""
        codes = self.by_row().take(row)
        return codes if self.reneged is None else np.where(flags & RENEGED, self.reneged, codes)


def combine(splits: Sequence[Classes]) -> Split:
    """The split by all of these at once, whose classes are in order of the first's, then of the second's, and so on."""
    rows, overrides = len(splits[0].log.time), any(classes.reneged is not None for classes in splits)

    def every_code(classes: Classes) -> np.ndarray:
        """That of each row, then any for reneging, then the missing label's and that of a subject which saw nobody."""
        codes = classes.by_row()
        if_reneged = codes if classes.reneged is None else np.full_like(codes, classes.reneged)
        return np.concatenate((codes, if_reneged[: rows * overrides], (0, classes.first_seen)), dtype=np.int32)

    codes, labels = every_code(splits[0]), [(label,) for label in splits[0].labels]
    for classes in splits[1:]:
        size = len(classes.labels)
        distinct, codes = renumber(codes.astype(np.int64) * size + every_code(classes), len(labels) * size)
        labels = [(*labels[each // size], classes.labels[each % size]) for each in distinct.tolist()]
    codes = codes.astype(np.int32, copy=False)
    return Split(labels, codes[: rows + 1], codes[rows:] if overrides else None, codes.item(-1))


def classify(history: History, by: str) -> Classes:
    if by == "outcome":
        return Classes(
            history.log, [None, *OUTCOMES], _shifted(history.outcomes()), reneged=1 + OUTCOMES.index("reneged")
        )
    if by in BUILT_IN:
        parts = history.sources() if by == "source" else history.exits()
        labels, code_of = _encode([None, *(part.name for part in history.blueprint.parts)])
        return Classes(history.log, labels, code_of.take(_shifted(parts)))
    return _by_attribute(history.log, history.log.attributes[attribute_names(history.log)[by]], history.entities)


def _shifted(codes: np.ndarray) -> np.ndarray:
    return np.concatenate((codes + 1, (0,))).astype(np.int32)


def _by_attribute(log: Log, attribute: AttributeLog, entities: int) -> Classes:
    labels, codes = _encode(attribute.values)
    order = attribute.entity.argsort(kind="stable")
    entity, codes = attribute.entity.take(order), codes.take(order)
    firsts = starts_run(entity)
    initial = np.zeros(entities + 1, dtype=np.int32)
    initial[entity[firsts]] = codes[firsts]
    if firsts.all():
        return Classes(log, labels, initial)
    return Classes(log, labels, initial, (History.moment(entity, attribute.row.take(order) + 1), codes))


def _encode(values: Sequence[Any]) -> tuple[list[Any], np.ndarray]:
    """The distinct values in order after None, and the position of each value among them."""
    try:
        distinct = dict.fromkeys(values)
    except TypeError:
        values = [_hashable(value) for value in values]
        distinct = dict.fromkeys(values)
    labels = [None, *in_order([value for value in distinct if not is_missing(value)])]
    code = dict.fromkeys(distinct, 0) | {label: position for position, label in enumerate(labels)}
    return labels, np.fromiter(map(code.__getitem__, values), dtype=np.int32, count=len(values))


def _hashable(value: Any) -> Hashable:
    """A list or a dict cannot be a label, so its text stands for it."""
    try:
        hash(value)
    except TypeError:
        return repr(value)
    return value


def is_missing(value: Any) -> bool:
    return value is None or (not isinstance(value, str | int) and pd.isna(value) is True)
