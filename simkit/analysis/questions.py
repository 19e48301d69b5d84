"""Answers questions about one log, keeping what several of them share."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from simkit.analysis.classes import BUILT_IN, Classes, attribute_names, classify
from simkit.analysis.history import History
from simkit.analysis.measuring import Question, Rows, measure_names
from simkit.analysis.scopes import Components, Groups, Resources, Scope, System, names_of
from simkit.analysis.table import MEASURES, Table, free_name
from simkit.analysis.window import Window
from simkit.blueprint import Blueprint
from simkit.errors import ModelError
from simkit.log import Log

SCOPES = ("component", "group", "resource", "system")
_TABLE_COLUMNS = ("name", "start", "end", "clock", *MEASURES)
_MOST_VALUES_KEPT = 1_000_000


def choose(argument: str, value: Any, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ModelError(f"{argument}={value!r} is not one of the choices: {', '.join(map(repr, choices))}.")


def column_names(by: Sequence[str], taken: Sequence[str]) -> tuple[str, ...]:
    """What to call each of `by` beside the columns `taken`."""
    return tuple(free_name(name, {*taken, *by}) if name in taken else name for name in by)


class Analysis:
    def __init__(self, blueprint: Blueprint, log: Log) -> None:
        self.blueprint, self.log = blueprint, log
        self._scopes: dict[str, Scope] = {}
        self._classes: dict[str, Classes] = {}
        self._component_rows: dict[tuple[Any, ...], Rows] = {}

    @cached_property
    def history(self) -> History:
        return History(self.blueprint, self.log)

    @cached_property
    def _components(self) -> Components:
        return Components(self.history)

    def scope(self, of: str) -> Scope:
        if of == "component":
            return self._components
        if of not in self._scopes:
            if of == "group":
                self._scopes[of] = Groups(self._components)
            else:
                self._scopes[of] = Resources(self.history) if of == "resource" else System(self.history)
        return self._scopes[of]

    def splits(self, by: Any) -> tuple[str, ...]:
        """`by` as a tuple of names, each checked."""
        if by is None:
            return ()
        names = tuple(by) if isinstance(by, list | tuple) else (by,)
        for name in names:
            choose("by", name, (*attribute_names(self.log), *BUILT_IN))
        if len(set(names)) < len(names):
            raise ModelError(f"by={by!r} names the same thing twice. Give each once.")
        return names

    def classes(self, by: str) -> Classes:
        if by not in self._classes:
            self._classes[by] = classify(self.history, by)
        return self._classes[by]

    def table(self, of: str, every: Any, by: Any, within: Any, when: str) -> Table:
        choose("of", of, SCOPES)
        choose("when", when, ("left", "entered"))
        by, names, clock = self.splits(by), names_of(self.blueprint, of), self.blueprint.clock
        if within is not None:
            # Fixed times end on the clock's grid, so a stay of exactly `within` may measure a hair longer.
            within = clock.length(within) + clock.resolution(self.log.end)
        window = Window.of(self.blueprint, self.log, every, len(names))
        question = Question(window, [self.classes(name) for name in by], within, when)
        if names:
            rows = self._rows(of, question, (window.edges.tobytes(), by, within, when))
        else:
            rows = Rows([], [], np.empty((len(question.measures), 0, len(window))))
        rows.values.flags.writeable = False
        keys = tuple((names[name], *labels) for name, labels in zip(rows.names, rows.labels, strict=True))
        values = rows.values.transpose(1, 2, 0)
        return Table(column_names(by, _TABLE_COLUMNS), keys, window.edges, question.measures, values)

    def _rows(self, of: str, question: Question, asked: tuple[Any, ...]) -> Rows:
        """A group of one component takes that component's rows, if the same was lately asked of the components."""
        scope, known = self.scope(of), self._component_rows.get(asked)
        names: Sequence[int] = range(len(scope.sizes))
        pieces = []
        if known is not None and isinstance(scope, Groups) and (twins := scope.twins()):
            keys_of: dict[int, list[int]] = {}
            for key, part in enumerate(known.names):
                keys_of.setdefault(part, []).append(key)
            keys = [key for part in twins.values() for key in keys_of[part]]
            pieces.append(known.take(keys, [group for group, part in twins.items() for _ in keys_of[part]]))
            names = [group for group in names if group not in twins]
        pieces += measure_names(self.history, scope, names, question, sum(len(piece.names) for piece in pieces))
        rows = Rows.join(pieces)
        if of == "component" and rows.values.size <= _MOST_VALUES_KEPT:
            self._component_rows = dict(list(self._component_rows.items())[-3:]) | {asked: rows}
        return rows
