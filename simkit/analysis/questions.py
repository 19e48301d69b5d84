"""Answers questions about one log, keeping what several of them share."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np

from simkit.analysis.classes import BUILT_IN, NO_SPLIT, Classes, attribute_names, classify, combine
from simkit.analysis.history import History
from simkit.analysis.loops.cells import Split
from simkit.analysis.measures import MEASURES, STOCK_MEASURES, columns_for
from simkit.analysis.measuring import Question, Survey
from simkit.analysis.scopes import Parts, Resources, Scope, Steps
from simkit.analysis.stock import stock_table
from simkit.analysis.table import Table, free_name
from simkit.analysis.window import Window
from simkit.blueprint import Blueprint
from simkit.errors import ModelError
from simkit.log import Log

_SCOPE_TYPES: dict[str, type[Scope]] = {
    "component": Parts,
    "group": Parts,
    "resource": Resources,
    "system": Parts,
    "step": Steps,
    "family": Parts,
}
WITH_STAYS = tuple(_SCOPE_TYPES)
SCOPES = (*WITH_STAYS, "stock")
_TABLE_COLUMNS = ("name", "start", "end", "clock", *MEASURES, *STOCK_MEASURES)


def choose(argument: str, value: Any, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ModelError(f"{argument}={value!r} is not one of the choices: {', '.join(map(repr, choices))}.")


def no_such_name(name: Any, known: Sequence[str]) -> ModelError:
    near = get_close_matches(str(name), dict.fromkeys(known), n=8, cutoff=0)
    return ModelError(
        f"There is no component, group or Resource called {name!r}. The nearest names are {', '.join(map(repr, near))}."
    )


def column_names(by: Sequence[str], taken: Sequence[str]) -> tuple[str, ...]:
    """What to call each of `by` beside the columns `taken`."""
    return tuple(free_name(name, {*taken, *by}) if name in taken else name for name in by)


class Analysis:
    def __init__(self, blueprint: Blueprint, log: Log) -> None:
        self.blueprint, self.log = blueprint, log
        self._scopes: dict[type[Scope], Scope] = {}
        self._classes: dict[str, Classes] = {}
        self._latest_split: tuple[tuple[str, ...], Split] = (), NO_SPLIT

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
        self,
        scopes: Sequence[str],
        every: Any,
        by: Any,
        within: Any,
        when: str,
        whole: bool,
        stays: bool,
        occupancy: bool,
        times: bool,
        omit: Collection[str] = (),
    ) -> dict[str, Table]:
        for of in scopes:
            choose("of", of, SCOPES)
        choose("when", when, ("left", "entered"))
        by, limits = self.splits(by), self._limits(within)
        own = {of: self.scope(of) for of in scopes if of != "stock"}
        named = {of: dict(zip(scope.names(of), scope.subjects(of), strict=True)) for of, scope in own.items()}
        for of in named.keys() - {"resource"} if omit else ():
            named[of] = {name: subject for name, subject in named[of].items() if name not in omit}
        window = Window.of(self.history, every, max([len(self.blueprint.stocks), *map(len, named.values())]))
        classes, columns = [*map(self.classes, by)], columns_for(tuple(limits))
        if by and by != self._latest_split[0]:
            self._latest_split = by, combine(classes)
        split = self._latest_split[1] if by else NO_SPLIT
        survey = Survey(Question(window, columns, split, limits, when, whole, stays, occupancy, times))
        for scope in dict.fromkeys(own.values()):
            survey.measure(scope, [subject for of in own if own[of] is scope for subject in named[of].values()])
        labelled = column_names(by, (*_TABLE_COLUMNS, *columns.measures)) if by else ()
        return {
            of: survey.table(named[of], labelled) if of in own else stock_table(self.history, window, classes, labelled)
            for of in scopes
        }

    def occupancy(self, name: str, of: str | None) -> np.ndarray:
        """The time for which this name had 0, 1, 2, ... inside."""
        if of is not None:
            choose("of", of, WITH_STAYS)
        names = {each: self.scope(each).names(each) for each in ([of] if of else WITH_STAYS)}
        of = next((each for each, known in names.items() if name in known), None)
        if of is None:
            raise no_such_name(name, [each for known in names.values() for each in known])
        subject = self.scope(of).subjects(of)[names[of].index(name)]
        window = Window.of(self.history, None, 1)
        survey = Survey(Question(window, columns_for(()), NO_SPLIT, {}, "left", False, occupancy=True))
        survey.measure(self.scope(of), [subject])
        occupancy = survey.table({name: subject}, ()).occupancy
        assert occupancy is not None
        return occupancy[0]

    def _limits(self, within: Any) -> dict[str, float]:
        """Each length given as `within`, by the suffix of its columns."""
        if within is None:
            return {}
        given = {f"_{each}": each for each in within} if isinstance(within, list | tuple) else {"": within}
        clock = self.blueprint.clock
        # Fixed times end on the clock's grid, so a stay of exactly `within` may measure a hair longer.
        return {suffix: clock.length(each) + clock.resolution(self.log.end) for suffix, each in given.items()}
