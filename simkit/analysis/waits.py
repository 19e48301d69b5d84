"""Waits that are longer than a stay: they went on in another line, or began outside a full one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simkit.analysis.arrays import Shelves
from simkit.analysis.history import BALKED, DIVERTED, RENEGED, UNSERVED, History
from simkit.analysis.outline import Subject
from simkit.analysis.stays import MISSED
from simkit.analysis.usage import PartUsage, Sweep


class Outsiders(NamedTuple):
    """Those who were held up by a full Queue and have not got in: they gave up, were turned away, or wait still."""

    queue: np.ndarray
    visit: np.ndarray
    """Where they were held up."""
    began: np.ndarray


class Waits:
    """When the wait that passes through each row of the log began, and how it ended."""

    def __init__(self, history: History, usage: PartUsage | None) -> None:
        """With `usage`, a wait begins when the entity was first held up by a full Queue."""
        self._history = history
        self.began = history.since.copy()
        """For a row that begins a stay, the time at which its wait began."""
        self.until = np.arange(history.never + 1, dtype=np.int32)
        """For a row that ends a stay, the row that ends its wait."""
        self.flags = np.zeros(history.never + 1, dtype=np.uint16)
        """For a row that ends a stay, MISSED if the wait went on and ended unserved."""
        none = history.enter[:0]
        self._outsiders = Outsiders(none, none, history.time[:0])
        earlier = self.until.copy()
        queues = [] if usage is None else sorted(part for part in usage.capacities if history.outline.is_queue[part])
        if usage is not None and queues:
            sweep = Sweep(usage, queues, usage.spans(queues))
            shut = sweep.periods(sweep.room <= 0)
            # Complex numbers sort by their real part and then their imaginary part.
            self._shut_until = np.append(np.take(queues, shut.station) + 1j * shut.stop, np.inf)
            self._shut_since = np.append(shut.start, np.inf)
            self._hold_up(history.by_part.fetch([queues])[1], earlier)

        moved, onward = history.line_changes
        earlier[history.enter.take(onward)] = history.enter.take(moved)
        self.began = self.began.take(_follow(earlier))
        left, last = history.leave.take(moved), history.leave.take(onward)
        self.until[left] = last
        self.flags[last[history.ending.take(onward) & UNSERVED > 0]] = MISSED
        self.flags = self.flags.take(_follow(self.until))
        if queues:
            self._find_outsiders(queues)

    def _first_held(self, queue: np.ndarray, visit: np.ndarray) -> np.ndarray:
        """When each Queue first had no room while the entity on this visit was ready to leave it, or else NaN."""
        history = self._history
        ready, left = history.time.take(history.ready.take(visit)), history.time.take(history.leave.take(visit))
        found = self._shut_until.searchsorted(queue + 1j * ready)
        since = np.maximum(self._shut_since.take(found), ready)
        return np.where((self._shut_until.take(found).real == queue) & (since <= left), since, np.nan)

    def _hold_up(self, visit: np.ndarray, earlier: np.ndarray) -> None:
        """Begin these visits' waits when they were held up, or where that was on joining a Queue, with that wait."""
        history = self._history
        queue, row = history.part.take(visit), history.enter.take(visit)
        doors = np.array([-1 if part.door is None else part.door for part in history.blueprint.parts] + [-1])
        before = history.visit_before.take(row)
        while (on_the_way := (before >= 0) & (doors.take(history.part.take(before)) == queue)).any():
            before[on_the_way] = history.visit_before.take(history.enter.take(before[on_the_way]))
        since = self._first_held(queue, before)
        left = history.time.take(history.leave.take(before))
        held = ((before >= 0) & (since < left)).nonzero()[0]
        row, before = row.take(held), before.take(held)
        self.began[row] = since.take(held) + (history.time.take(row) - left.take(held))  # a journey is no wait
        joined = self._from_joining(before, self.began.take(row))
        earlier[row[joined]] = history.enter.take(before[joined])

    def _from_joining(self, visit: np.ndarray, since: np.ndarray) -> np.ndarray:
        history = self._history
        in_line = history.outline.is_queue.take(history.part.take(visit))
        return in_line & (since == history.time.take(history.enter.take(visit)))

    def _find_outsiders(self, queues: list[int]) -> None:
        """One who could have gone to any of several full Queues is filed under one of them, each in turn."""
        history, parts = self._history, self._history.blueprint.parts
        leads_to, limited = defaultdict(set), set(queues)
        for link in history.outline.ways:
            door = link.target if parts[link.target].door is None else parts[link.target].door
            if link.kind in ("route", "overflow") and door in limited and parts[link.source].door is None:
                leads_to[link.source].add(door)
        waiting = (history.leave == history.never) & (history.ready != history.never)
        stuck = (waiting | (history.ending & (RENEGED | DIVERTED | BALKED) > 0)).nonzero()[0]
        by_part, found = Shelves(history.part.take(stuck), len(parts) + 1), [self._outsiders]
        for part, options in leads_to.items():
            visit, choices = stuck.take(by_part.fetch([(part,)])[1]), np.array(sorted(options))
            turn = np.arange(len(visit))
            for _ in choices:
                queue = choices.take(turn, mode="wrap")
                since = self._first_held(queue, visit)
                held = ~np.isnan(since)
                since = np.where(self._from_joining(visit, since), self.began.take(history.enter.take(visit)), since)
                found.append(Outsiders(queue[held], visit[held], since[held]))
                visit, turn = visit[~held], turn[~held] + 1
        self._outsiders = Outsiders(*map(np.concatenate, zip(*found, strict=True)))

    def outsiders(self, subjects: Sequence[Subject]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Those held up outside each subject: its position, their visit, and when their wait began."""
        history, (queue, visit, began) = self._history, self._outsiders
        size = history.blueprint.outside + 1
        subject, found = Shelves(queue, size).fetch([each.members for each in subjects])
        inside = [position * size + part for position, each in enumerate(subjects) for part in each.members]
        outside = ~np.isin(subject * size + history.part.take(visit.take(found)), inside)
        return subject[outside], visit.take(found[outside]), began.take(found[outside])


def _follow(links: np.ndarray) -> np.ndarray:
    """Change each link, in place, to the end of its chain, which is an item that links to itself."""
    open_ = (links != np.arange(len(links))).nonzero()[0]
    while len(open_ := open_[links.take(links.take(open_)) != links.take(open_)]):
        links[open_] = links.take(links.take(open_))
    return links
