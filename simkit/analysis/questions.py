"""Answers questions about one log, keeping what several of them share."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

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
_SHARING_STATIONS = (("component", "group", "system"), ("resource",))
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
        self._classes: dict[str, Classes] = {}
        self._component_rows: dict[tuple[Any, ...], Rows] = {}

    @cached_property
    def history(self) -> History:
        return History(self.blueprint, self.log)

    @cached_property
    def _components(self) -> Components:
        return Components(self.history)

    @cached_property
    def _groups(self) -> Groups:
        return Groups(self._components)

    @cached_property
    def _resources(self) -> Resources:
        return Resources(self.history)

    def scope(self, of: str) -> Scope:
        if of == "component":
            return self._components
        if of == "group":
            return self._groups
        return self._resources if of == "resource" else System(self.history)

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
        for of in scopes:
            choose("of", of, SCOPES)
        choose("when", when, ("left", "entered"))
        by, clock = self.splits(by), self.blueprint.clock
        names = {of: outline_of(self.blueprint).names[of] for of in scopes}
        if within is not None:
            # Fixed times end on the clock's grid, so a stay of exactly `within` may measure a hair longer.
            within = clock.length(within) + clock.resolution(self.log.end)
        window = Window.of(self.blueprint, self.log, every, max(map(len, names.values()), default=0))
        question = Question(window, [self.classes(name) for name in by], within, when)
        asked = (window.edges.tobytes(), by, within, when)
        found: dict[str, Rows] = {}
        for sharing in _SHARING_STATIONS:
            if together := [of for of in sharing if of in names]:
                found |= self._rows(together, question, asked)
        tables, labelled = {}, column_names(by, _TABLE_COLUMNS)
        for of, own in names.items():
            rows = found[of]
            rows.values.flags.writeable = False
            keys = tuple([(own[name], *labels) for name, labels in zip(rows.names, rows.labels, strict=True)])
            tables[of] = Table(labelled, keys, window.edges, question.measures, rows.values.transpose(1, 2, 0))
        return tables

    def _rows(self, together: list[str], question: Question, asked: tuple[Any, ...]) -> dict[str, Rows]:
        """A group of one component takes that component's rows, if the same is or was lately asked of those."""
        joint, known = Joint([self.scope(of) for of in together]), self._component_rows.get(asked)
        ranges = dict(zip(together, joint.ranges, strict=True))
        names: Sequence[int] = range(len(joint.sizes))
        twins = {}
        if "group" in ranges and (known is not None or "component" in ranges):
            twins, first = self._groups.twins(), ranges["group"].start
            names = [name for name in names if name - first not in twins]
        rows = measure_names(self.history, joint, names, question)
        found = {of: rows.within(own) for of, own in ranges.items()}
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
