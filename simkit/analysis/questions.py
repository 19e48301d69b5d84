"""Answers questions about one log, keeping what several of them share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, cast

from simkit.analysis.classes import BUILT_IN, Classes, attribute_names, classify
from simkit.analysis.history import History
from simkit.analysis.measuring import Question, Rows, measure_names, refuse_large_split
from simkit.analysis.outline import outline_of
from simkit.analysis.scopes import Components, Groups, Joint, Resources, Scope, System
from simkit.analysis.table import MEASURES, Table, free_name
from simkit.analysis.window import Window
from simkit.blueprint import Blueprint
from simkit.errors import ModelError
from simkit.log import Log

SCOPES = ("component", "group", "resource", "system")
_SCOPE_TYPES: dict[str, Callable[[History], Scope]] = {"component": Components, "resource": Resources, "system": System}
_SHARING_STATIONS = ("component", "group", "system")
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

    def scope(self, of: str) -> Scope:
        if of not in self._scopes:
            if of == "group":
                self._scopes[of] = Groups(cast(Components, self.scope("component")))
            else:
                self._scopes[of] = _SCOPE_TYPES[of](self.history)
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

    def tables(self, scopes: Sequence[str], every: Any, by: Any, within: Any, when: str) -> dict[str, Table]:
        known = outline_of(self.blueprint).names
        names, most = {}, 0
        for of in scopes:
            choose("of", of, SCOPES)
            names[of], most = known[of], max(most, len(known[of]))
        choose("when", when, ("left", "entered"))
        by, clock = self.splits(by), self.blueprint.clock
        if within is not None:
            # Fixed times end on the clock's grid, so a stay of exactly `within` may measure a hair longer.
            within = clock.length(within) + clock.resolution(self.log.end)
        window = Window.of(self.blueprint, self.log, every, most)
        question = Question(window, [*map(self.classes, by)], within, when)
        asked = (window.edges.tobytes(), by, within, when)
        together = [*filter(names.__contains__, _SHARING_STATIONS)]
        found = self._rows(together, question, asked) if together else {}
        if "resource" in names:
            found |= self._rows(["resource"], question, asked)
        tables, labelled = {}, column_names(by, _TABLE_COLUMNS) if by else ()
        for of, own in names.items():
            rows = found[of]
            rows.values.setflags(write=False)
            keys = tuple([(own[name], *labels) for name, labels in zip(rows.names, rows.labels, strict=True)])
            tables[of] = Table(labelled, keys, window.edges, question.measures, rows.values.transpose(1, 2, 0))
        return tables

    def _rows(self, together: list[str], question: Question, asked: tuple[Any, ...]) -> dict[str, Rows]:
        """A group of one component takes that component's rows, if the same is or was lately asked of those."""
        scopes, known = [*map(self.scope, together)], self._component_rows.get(asked)
        twins = {}
        if "group" in together and (known is not None or "component" in together):
            twins = cast(Groups, self.scope("group")).twins()
        joint = Joint(scopes) if len(scopes) > 1 else None
        scope = joint or scopes[0]
        names: Sequence[int] = range(len(scope.sizes))
        if twins:
            first = joint.ranges[together.index("group")].start if joint else 0
            names = [name for name in names if name - first not in twins]
        rows = measure_names(self.history, scope, names, question)
        found = dict(zip(together, map(rows.within, joint.ranges) if joint else [rows], strict=True))
        known = found.get("component", known)
        if known is not None and twins:
            keys_of: dict[int, list[int]] = {}
            for key, part in enumerate(known.names):
                keys_of.setdefault(part, []).append(key)
            keys = [key for part in twins.values() for key in keys_of[part]]
            alike = known.take(keys, [group for group, part in twins.items() for _ in keys_of[part]])
            found["group"] = Rows.join([alike, found["group"]])
            refuse_large_split(len(found["group"].names), question)
        if "component" in found and rows.values.size <= _MOST_VALUES_KEPT:
            self._component_rows = dict(list(self._component_rows.items())[-3:]) | {asked: found["component"]}
        return found
