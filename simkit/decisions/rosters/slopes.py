"""What one more person on each shift does for each cell, found from a few runs with more staff and with fewer."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from simkit.analysis.window import time_covered
from simkit.decisions.rosters.duties import Duties
from simkit.decisions.rosters.margins import Cell, Margins
from simkit.experiments.judging import Target

Slopes = dict[Cell, np.ndarray]
_APART = 3
"""Staff act on the arrivals of their own period and its neighbours, so periods this far apart are moved in one run."""


class Nudge(NamedTuple):
    """More staff and fewer, by team and span: on one `option`, or else in every third period from the `first`."""

    more: np.ndarray
    fewer: np.ndarray
    team: int
    option: int | None = None
    first: int = 0


class Nudges:
    """The changes of staff that tell the slopes of every cell, and the slopes that their outcomes give."""

    def __init__(self, duties: Duties, targets: Sequence[Target]) -> None:
        periods, length = duties.periods, duties.every
        self._duties, self._periods = duties, periods
        self._period = periods.searchsorted(duties.edges[:-1], "right") - 1
        self._cover = self._by_period(duties.on_duty.T).T
        brief = length is not None and length <= np.median(duties.paid[duties.usable])
        worth_it = brief and duties.usable.sum() > _APART * len(duties.teams)
        self._local = [worth_it and each.every == length for each in targets]
        """Whether each goal's slopes are found by period. The others' are found shift by shift."""
        self._targets = targets

    def around(self, counts: np.ndarray, step: np.ndarray) -> Iterator[Nudge]:
        """The nudges for a roster. `step` is how many to add or take away, by team and span."""
        duties, staff = self._duties, self._duties.staff(counts)
        teams = np.arange(len(staff))[:, None]
        for team in range(len(staff)) if any(self._local) else ():
            coverable = duties.on_duty[:, duties.team == team].any(axis=1)
            for first in range(_APART):
                change = step * ((teams == team) & coverable & (self._period % _APART == first))
                yield Nudge(staff + change, (staff - change).clip(0), team, first=first)
        for option in () if all(self._local) else np.flatnonzero(duties.usable).tolist():
            team, on = duties.team.item(option), duties.on_duty[:, option]
            size, one = step[team, on > 0].min(), on * (teams == team)
            yield Nudge(staff + size * one, staff - min(size, staff[team, on > 0].min()) * one, team, option)

    def slopes(self, cells: Sequence[Cell], outcomes: Sequence[tuple[Nudge, Margins, Margins]]) -> Slopes:
        """From each nudge with the margins of its more and its fewer staff."""
        duties = self._duties
        found = np.zeros((len(cells), len(duties.options)))
        local = np.array([self._local[cell.goal] for cell in cells], dtype=bool)
        own = self._periods.searchsorted([cell.start for cell in cells], "right") - 1
        for nudge, more, fewer in outcomes:
            gain = np.array([more[c].mean - fewer[c].mean if c in more and c in fewer else 0 for c in cells])
            moved = (nudge.more - nudge.fewer)[nudge.team]
            if nudge.option is not None:
                found[~local, nudge.option] = gain[~local] / max(moved.max(), 1)
                continue
            period = own - 1 + (nudge.first - own + 1) % _APART
            known = local & (period >= 0) & (period < len(self._cover))
            people = self._by_period(moved[None])[0, period[known]]
            each = np.divide(gain[known], people, out=np.zeros(len(people)), where=people > 0)
            found[known] += each[:, None] * self._cover[period[known]] * (duties.team == nudge.team)
        return dict(zip(cells, found, strict=True))

    def cover(self, cell: Cell) -> np.ndarray:
        """For how long each option is on duty in a cell's period."""
        every, edges = self._targets[cell.goal].every, self._duties.edges
        end = cell.start + every if isinstance(every, float | int) else edges[-1]
        return np.diff(edges.clip(cell.start, end)) @ self._duties.on_duty

    def _by_period(self, values: np.ndarray) -> np.ndarray:
        """From rows of a figure for each span, their means over each period."""
        edges, rows = self._duties.edges, len(values)
        spans = np.tile(edges[:-1], rows), np.tile(edges[1:], rows)
        keys = np.arange(rows).repeat(len(edges) - 1)
        return time_covered(keys, rows, *spans, self._periods, values.ravel()) / np.diff(self._periods)
