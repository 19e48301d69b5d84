"""`Measure`: the one way to name a figure of a run."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from simkit import wording
from simkit.analysis import SCOPES, Result, Table
from simkit.analysis.measures import LENGTHS, MEASURES, STOCK_MEASURES, WITHIN, Description, is_share
from simkit.analysis.outline import outline_of
from simkit.analysis.table import TableStays, free_name
from simkit.blueprint import Blueprint
from simkit.errors import ModelError, RunError, refuse
from simkit.experiments.reading import Reading
from simkit.experiments.sample import PERCENTILES, ZERO_WHEN_ABSENT, View, measure_view
from simkit.values.base import brief
from simkit.values.global_generators import GlobalGenerators

if TYPE_CHECKING:
    from simkit.experiments.goal import Goal

_HIGHER = ("left", "finished", "oee", *WITHIN)
_LOWER = (*LENGTHS, "reneged", "lost", "mean_count", "max_count", "blocked", "down", "share_delayed", "share_empty")
_DIRECTIONS = {"higher": 1, "lower": -1, None: 0}


class Measure:
    """A figure of a run: `Measure(name, measure)` from the tables, or `Measure(function)` of a Result.

    `name` is a component, group, resource or stock, or "System"; `of` settles a name that is used twice. `within` is
    the length that a `share_within` needs. `only={"skill": "sales"}` keeps to the entities with those attributes.
    A function may have a `unit`, which is "%" for a share from 0 to 1, and be `better` "higher" or "lower".
    """

    def __init__(
        self,
        name: str | Callable[[Result], Any],
        measure: str = "mean_time",
        *,
        of: str | None = None,
        within: Any = None,
        only: Mapping[str, Any] | None = None,
        unit: str = "",
        better: str | None = None,
    ) -> None:
        self.function = name if callable(name) else None
        self.name = getattr(name, "__name__", "measure").replace("<lambda>", "measure") if callable(name) else name
        self.measure = "value" if self.function else measure
        self.of, self.within, self.only = of, within, only or {}
        self.unit = unit or ("%" if is_share(str(self.measure)) else "")
        self.better = better or ("higher" if self.measure in _HIGHER else "lower" if self.measure in _LOWER else None)
        refuse("The Measure", [*self._problems(), *([] if self.function else self._table_problems())])

    def _problems(self) -> list[str]:
        problems = []
        if self.better not in list(_DIRECTIONS):
            problems.append(f'better={self.better!r} must be "higher" or "lower".')
        if not isinstance(self.unit, str):
            problems.append(f'unit={self.unit!r} must be text, such as "%" or "kg".')
        if self.function and (self.of or self.within is not None or self.only):
            problems.append("of=, within= and only= are for a figure of the tables, and a function takes none.")
        return problems

    def _table_problems(self) -> list[str]:
        problems, known = [], tuple(dict.fromkeys((*MEASURES, *STOCK_MEASURES)))
        if not isinstance(self.name, str):
            problems.append(f'name={brief(self.name)} must be one name, as text: "Line", or "System".')
        if self.measure not in known:
            problems.append(f"There is no measure called {self.measure!r}. Choose one of: {', '.join(known)}.")
        elif self.measure in WITHIN and (self.within is None or isinstance(self.within, list | tuple)):
            problems.append(f'{self.measure} needs one length of time to be within, such as within="20s".')
        if self.of is not None and self.of not in SCOPES:
            problems.append(f"of={self.of!r} must be one of {', '.join(map(repr, SCOPES))}.")
        if not isinstance(self.only, Mapping) or any(isinstance(each, list | set) for each in self.only.values()):
            problems.append(f'only={brief(self.only)} must give one value for each attribute: {{"skill": "sales"}}.')
        return problems

    def __repr__(self) -> str:
        return f"<Measure: {self.label}>"

    def __call__(self, result: Result) -> float:
        """Its value in one run, or NaN if it has none."""
        self.check([result.blueprint])
        return self.read(result).values.item(0)

    def at_least(self, bound: Any, *, every: Any = None, by: Any = None, start: Any = None) -> Goal:
        """The goal that it is `bound` or more: in each period of length `every`, and each class, from `start` on."""
        from simkit.experiments.goal import Goal

        return Goal(self, bound, at_most=False, every=every, by=by, start=start)

    def at_most(self, bound: Any, *, every: Any = None, by: Any = None, start: Any = None) -> Goal:
        """The goal that it is `bound` or less: in each period of length `every`, and each class, from `start` on."""
        from simkit.experiments.goal import Goal

        return Goal(self, bound, at_most=True, every=every, by=by, start=start)

    @property
    def in_tables(self) -> bool:
        """Whether it is a figure of the tables, and so can be had by period and by class."""
        return self.function is None

    @property
    def label(self) -> str:
        """Its name in a sentence: "share within 20s at On hold"."""
        return self._in_words(str(self.within))

    def describe(self, blueprint: Blueprint, label: str | None = None) -> Description:
        """`label` is the user's name for it. Without one, it is named in words, with its `within` in a fitting unit."""
        clock = blueprint.clock
        kind = "time" if self.measure in LENGTHS else "share" if is_share(self.measure) else "count"
        if self.measure in WITHIN and label in (None, self.label):
            label = self._in_words(wording.spaced(wording.length(clock.length(self.within), clock)))
        unit = clock.unit if kind == "time" else self.unit
        return Description(label or self.label, unit, _DIRECTIONS[self.better], kind if self.in_tables else "own")

    def _in_words(self, within: str) -> str:
        if not self.in_tables:
            return self.name
        only = ", ".join(f"{name}: {value}" for name, value in self.only.items())
        name = "the system" if self.name == "System" else self.name
        return wording.phrase(self.measure, name, within) + f" ({only})" * bool(only)

    def check(self, blueprints: Sequence[Blueprint]) -> None:
        """Refuse a name that none of these models has."""
        if self.in_tables:
            require_name(self.name, [self.of] if self.of else SCOPES, blueprints)
            if self.within is not None:
                blueprints[0].clock.length(self.within)

    def read(self, result: Result, every: Any = None, when: str = "left", label: str | None = None) -> Reading:
        """What an experiment pools. The figure itself is the first measure of the first row."""
        if self.function is not None:
            return Reading.of_numbers([("custom", "")], _called(self.function, label or self.name, result))
        is_time = self.measure == "mean_time" or self.measure in PERCENTILES
        table = self.table(result, every, (), when, times=is_time)
        wanted = (self.measure, "mean_time") if is_time else (self.measure,)
        return Reading.of_tables({"custom": table}, wanted, unfinished=every is None)

    def table(self, result: Result, every: Any, by: tuple[str, ...], when: str, **options: bool) -> Table:
        """The rows of the tables that it is about: one, or one for each class of `by`. Its measure comes first."""
        of = scope_of(self.name, [self.of] if self.of else SCOPES, result.blueprint)
        table = result.measure(of or "system", every, (*self.only, *by) or None, self.within, when, **options)
        if of is not None and self.measure not in table.measures:
            raise ModelError(f"The {of} {self.name!r} has no {self.measure}. It has: {', '.join(table.measures)}.")
        lead = (self.name, *self.only.values())
        chosen = [at for at, key in enumerate(table.keys) if of and key[: len(lead)] == lead]
        measures = tuple(dict.fromkeys((self.measure, *table.measures)))
        intervals = len(table.edges) - 1
        keys: tuple[tuple[Any, ...], ...]
        if not chosen and not by:
            values = np.full((1, intervals, len(measures)), np.nan)
            values[..., 0] = 0 if of and self.measure in ZERO_WHEN_ABSENT else np.nan
            keys, denominators = (("",),), dict.fromkeys(table.denominators, np.zeros((1, intervals)))
        else:
            values = table.values[chosen][..., [table.measures.index(each) for each in measures]]
            keys = tuple(("", *table.keys[at][len(lead) :]) for at in chosen)
            denominators = {measure: each[chosen] for measure, each in table.denominators.items()}
        stays, times = table.stays, table.times and [table.times[at] for at in chosen]
        if stays is not None:
            moved = np.full(len(table.keys), -1)
            moved[chosen] = np.arange(len(chosen))
            key, interval = np.divmod(stays.cell, intervals)
            own = (moved.take(key) >= 0).nonzero()[0]
            stays = TableStays(*(each.take(own) for each in stays._replace(cell=moved[key] * intervals + interval)))
        return dataclasses.replace(
            table, keys=keys, measures=measures, values=values, denominators=denominators, stays=stays, times=times
        )


@dataclasses.dataclass(frozen=True)
class NamedMeasure:
    """The probe for a Measure, under the name that the user gave it."""

    name: str
    measure: Measure
    when: str = "left"

    def __call__(self, result: Result) -> dict[View, Reading]:
        return {measure_view(self.name): self.measure.read(result, None, self.when, self.name)}


def as_measure(given: Any, option: str) -> Measure:
    """A Measure, from one or from a plain function of a Result."""
    if not callable(given):
        raise ModelError(
            f'{option} is {brief(given)}. It must be a Measure, such as sk.Measure("Line", "mean_time"), an sk.Cost, '
            "or a function of a result."
        )
    return given if isinstance(given, Measure) else Measure(given)


def as_measures(given: Any, option: str = "measures") -> dict[str, Measure]:
    """The Measures of a `measures=` option, by name."""
    if given is not None and not (isinstance(given, Mapping) and all(isinstance(name, str) for name in given)):
        raise ModelError(f'{option} must name Measures, or functions of a result: {{"last exit": lambda r: r.end}}.')
    return {name: as_measure(each, f"{option}[{name!r}]") for name, each in (given or {}).items()}


def named_measure(given: Any, own: dict[str, Measure], purpose: str) -> tuple[str, Measure]:
    """What to call a Measure, and the Measure, which may be given by its name among the user's `own`."""
    if isinstance(given, str):
        if given not in own:
            raise ModelError(
                f"There is no measure called {given!r} {purpose}. Name one of {list(own)}, or give a Measure."
            )
        return given, own[given]
    measure = as_measure(given, f"What {purpose}")
    name = next((name for name, each in own.items() if each is given), free_name(measure.label, own))
    return name, own.get(name, measure)


def scope_of(name: str, scopes: Sequence[str], blueprint: Blueprint) -> str | None:
    """The first of `scopes` in which the model has this name. A step, as "Mill: Load", is known by its Process."""
    names = _names(blueprint)
    is_step = name is not None and any(name.startswith(f"{each}: ") for each in names["component"])
    return next((of for of in scopes if (is_step if of == "step" else name in names[of])), None)


def _names(blueprint: Blueprint) -> dict[str, Sequence[str]]:
    stocks = [stock.name for stock in blueprint.stocks]
    return {
        **{of: outline_of(blueprint).names(of) for of in ("component", "group", "family", "system")},
        "resource": blueprint.resources,
        "stock": stocks,
    }


def require_name(name: str, scopes: Sequence[str], blueprints: Sequence[Blueprint]) -> None:
    if not any(scope_of(name, scopes, each) for each in blueprints):
        known = (name for each in blueprints for of in scopes for name in _names(each).get(of, ()))
        kind = scopes[0] if len(scopes) == 1 else "component, group or resource"
        raise ModelError(f"The model has no {kind} called {name!r}. It has: {', '.join(dict.fromkeys(known))}.")


def _called(function: Callable[[Result], Any], name: str, result: Result) -> float:
    try:
        with GlobalGenerators(result.seed, result.replication, "measures"):
            value = function(result)
    except Exception as error:
        raise RunError(f"Your measure {name!r} raised {type(error).__name__}: {error}") from error
    if value is None:
        return math.nan
    if not isinstance(value, Real | np.bool_) or math.isinf(value):
        shown = repr(value) if np.isscalar(value) else f"a {type(value).__name__}"
        raise RunError(f"Your measure {name!r} gave {shown}. It must give one finite number, or None if it has none.")
    return float(value)
