"""Whether a queue is still growing when the arrivals stop, as against rising and falling by chance."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from simkit.reporting.scenario import Scenario

FEWEST_INTERVALS = 4
_LEAST_RISE = 3
_STANDARD_ERRORS = 2.5


class Growth(NamedTuple):
    """The mean number in a component rose from `before`, at the time `since`, to `after`, at the time `until`."""

    name: str
    since: float
    before: float
    until: float
    after: float


def growing(scenario: Scenario) -> list[Growth] | None:
    """The components still filling up, the fullest first. None if there are too few intervals to tell."""
    if scenario.every is None:
        return None
    table = scenario.intervals("component")
    # A drained run empties every queue, so only the time up to the last arrivals counts.
    last = int(np.searchsorted(table.edges, scenario.blueprint.duration * (1 + 1e-9), side="right")) - 1
    if last < FEWEST_INTERVALS:
        return None
    found, stores = [], scenario.stores()
    for part in scenario.blueprint.parts:
        if part.role == "exit" or part.name in stores or part.name not in table.rows:
            continue
        row = table.rows[part.name][0]
        inside = np.append(table["initial"].mean[row, 0], table["remaining"].mean[row, :last])
        moves = np.append(0, (table["entered"].mean[row] + table["left"].mean[row])[:last].cumsum())
        most = table["capacity"].mean[row, last - 1]
        if (part.role == "wait" or not np.isfinite(most)) and (
            first := _rise(inside, moves, scenario.replications)
        ) >= 0:
            found.append(Growth(part.name, table.edges[first], inside[first], table.edges[last], inside[-1]))
    return sorted(found, key=lambda growth: -growth.after)


def _rise(inside: np.ndarray, moves: np.ndarray, replications: int) -> int:
    """Where a rise that lasts to the end began, or -1. `moves` counts the entries and exits up to each point."""

    def chance(since: int) -> float:
        """The standard error of the change in a queue that gains and loses at random, at equal rates."""
        return math.sqrt((moves[-1] - moves[since]) / replications)

    last = len(inside) - 1
    peak = int(np.argmax(inside))
    if inside[peak] - inside[-1] > min(chance(peak), 0.1 * inside[peak]):
        return -1
    # The whole run says little about its end, unless that is the very peak.
    for width in (last // 2, last // 4, last // 8, last if inside[-1] == inside[peak] else 0):
        first, middle = last - width, last - max(width // 3, 1)
        rise, late_rise = inside[-1] - inside[first], inside[-1] - inside[middle]
        if width < 2 or rise < _LEAST_RISE or late_rise <= 0:
            continue
        keeps_pace = late_rise / (last - middle) >= 0.25 * rise / width
        # Fixed times make a slow rise certain, where chance could have given as much.
        steady = 12 <= width < last and (np.diff(inside[first:]) >= 0).all()
        if keeps_pace and (steady or rise > _STANDARD_ERRORS * chance(first)):
            return first
    return -1
