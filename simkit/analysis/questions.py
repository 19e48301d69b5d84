"""Answers questions about one log, keeping what several of them share."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from simkit.analysis.classes import BUILT_IN, Classes, attribute_names, classify
from simkit.analysis.flow import Question
from simkit.analysis.history import History
from simkit.analysis.measures import MEASURES, columns_for
from simkit.analysis.measuring import measure_subjects
from simkit.analysis.outline import Subject, outline_of
from simkit.analysis.scopes import Parts, Resources, Scope
from simkit.analysis.table import Table, free_name
from simkit.analysis.window import Window
from simkit.blueprint import Blueprint
from simkit.errors import ModelError
from simkit.log import Log

_SCOPE_TYPES: dict[str, type[Scope]] = {"component": Parts, "group": Parts, "resource": Resources, "system": Parts}
SCOPES = tuple(_SCOPE_TYPES)
_TABLE_COLUMNS = ("name", "start", "end", "clock", *MEASURES)


def choose(argument: str, value: Any, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ModelError(f"{argument}={value!r} is not one of the choices: {', '.join(map(repr, choices))}.")


def column_names(by: Sequence[str], taken: Sequence[str]) -> tuple[str, ...]:
    """What to call each of `by` beside the columns `taken`."""
    return tuple(free_name(name, {*taken, *by}) if name in taken else name for name in by)


class Analysis:
    def __init__(self, blueprint: Blueprint, log: Log) -> None:
        self.blueprint, self.log = blueprint, log
        self._scopes: dict[type[Scope], Scope] = {}
        self._classes: dict[str, Classes] = {}

    @cached_property
    def history(self) -> History:
        return History(self.blueprint, self.log)

    def scope(self, of: str) -> Scope:
        kind = _SCOPE_TYPES[of]
        if kind not in self._scopes:
            self._scopes[kind] = kind(self.history)
        return self._scopes[kind]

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

    def tables(
        self, scopes: Sequence[str], every: Any, by: Any, within: Any, when: str, whole: bool, stays: bool
    ) -> dict[str, Table]:
        names = outline_of(self.blueprint).names
        for of in scopes:
            choose("of", of, SCOPES)
        choose("when", when, ("left", "entered"))
        by, limits = self.splits(by), self._limits(within)
        window = Window.of(self.blueprint, self.log, every, max([0, *(len(names[of]) for of in scopes)]))
        classes, columns = [*map(self.classes, by)], columns_for(tuple(limits))
        question = Question(window, columns, classes, limits, when, whole, stays)

        subjects: dict[Scope, list[Subject]] = {}
        for of in scopes:
            subjects.setdefault(self.scope(of), []).extend(self.scope(of).subjects(of))
        rows = {scope: measure_subjects(scope, [*dict.fromkeys(own)], question) for scope, own in subjects.items()}
        labelled = column_names(by, (*_TABLE_COLUMNS, *columns.measures)) if by else ()
        return {of: rows[self.scope(of)].table(names[of], self.scope(of).subjects(of), labelled) for of in scopes}

    def _limits(self, within: Any) -> dict[str, float]:
        """Each length given as `within`, by the suffix of its columns."""
        if within is None:
            return {}
        given = {f"_{each}": each for each in within} if isinstance(within, list | tuple) else {"": within}
        clock = self.blueprint.clock
        # Fixed times end on the clock's grid, so a stay of exactly `within` may measure a hair longer.
        return {suffix: clock.length(each) + clock.resolution(self.log.end) for suffix, each in given.items()}
