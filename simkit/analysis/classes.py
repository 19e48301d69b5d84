"""The class that `by` files a stay under."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from simkit.analysis.arrays import starts_run
from simkit.analysis.history import OUTCOMES, RENEGED, History
from simkit.analysis.table import free_name, in_order
from simkit.log import RESERVED_NAMES, AttributeLog, Log

BUILT_IN = ("source", "exit", "outcome")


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

    @cached_property
    def _initial_by_row(self) -> np.ndarray:
        """Narrow, so that it stays in the cache as the entities themselves would not."""
        return self.initial.astype(np.min_scalar_type(len(self.labels))).take(np.maximum(self.log.entity, -1))

    def codes(self, row: np.ndarray, flags: np.ndarray) -> np.ndarray:
        """The class of each stay, from the row at which it began and how it ended."""
        codes = self._initial_by_row.take(row).astype(np.int32)
        if self.changes is not None:
            (moments, given), entity = self.changes, self.log.entity.take(row)
            latest = moments.searchsorted(History.moment(entity, row), side="right") - 1
            codes = np.where((latest >= 0) & (moments.take(latest) >> 32 == entity), given.take(latest), codes)
        if self.reneged is not None:
            codes[flags & RENEGED > 0] = self.reneged
        return codes


def classify(history: History, by: str) -> Classes:
    if by == "outcome":
        return Classes(
            history.log, [None, *OUTCOMES], _shifted(history.outcomes()), reneged=1 + OUTCOMES.index("reneged")
        )
    if by in BUILT_IN:
        parts = history.sources() if by == "source" else history.exits()
        labels, code_of = _encode([None, *(part.name for part in history.blueprint.parts)])
        return Classes(history.log, labels, code_of.take(_shifted(parts)))
    return _by_attribute(history.log, history.log.attributes[attribute_names(history.log)[by]], len(history.first))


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
