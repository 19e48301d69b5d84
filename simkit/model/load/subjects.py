"""What the load is worked out for: the stations, the attributes that matter, and the periods."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from simkit.clock import Clock
from simkit.components import Component
from simkit.values import By, Schedule, walk


def is_station(component: Component) -> bool:
    """Whether it has places that entities keep for a time of its own."""
    return component.role == "work" or (component.role == "travel" and not component.holds_nobody())


def names_in(values: Iterable[Any], selectors: Any) -> set[str]:
    """The attributes that the `selectors` (By, Attribute or both) in these values look at."""
    found = [each for value in values for each in walk(value) if isinstance(each, selectors)]
    return {name for each in found for name in (each.attributes if isinstance(each, By) else [each.name])}


def schedules_in(values: Iterable[Any]) -> list[Schedule]:
    return list({id(each): each for value in values for each in walk(value) if isinstance(each, Schedule)}.values())


def blocks_at(schedule: Schedule, clock: Clock, moments: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[Any]]:
    """For each of the rising moments its block's place in a list, each block's length, and each block's value."""
    starts, lengths, values = [], [], []
    for start, end, value in schedule.timetable(clock).blocks():
        if start > moments[-1]:
            break
        starts.append(start)
        lengths.append(end - start)
        values.append(value)
    return np.searchsorted(starts, moments, "right") - 1, np.array(lengths), values


def alike(schedules: list[Schedule], clock: Clock, moments: np.ndarray) -> Iterator[np.ndarray]:
    """The positions of each set of moments at which no schedule differs."""
    keys = np.zeros((len(moments), len(schedules) + 1), int)
    for column, schedule in enumerate(schedules):
        timetable = schedule.timetable(clock)
        keys[:, column] = [timetable.around(moment)[2] for moment in moments.tolist()]
    sets = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    yield from np.split(np.argsort(sets, kind="stable"), np.bincount(sets).cumsum()[:-1])
