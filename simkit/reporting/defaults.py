"""The interval and the split that plots and reports use where the user names none."""

from __future__ import annotations

from simkit.analysis import Result
from simkit.blueprint import Blueprint

MOST_TYPES = 8
"""As many as there are colours."""

_MOST_INTERVALS = 60
_ROUND_SECONDS = (
    *(1, 2, 5, 10, 15, 30),
    *(60 * minutes for minutes in (1, 2, 5, 10, 15, 30)),
    *(3600 * hours for hours in (1, 2, 3, 4, 6, 12)),
    *(86400 * days for days in (1, 2, 7, 14, 28)),
)


def round_step(least: float, seconds: float | None = None) -> float:
    """The smallest round length of at least `least`: on a clock's face, if a unit has `seconds`, or else decimal."""
    least *= 1 - 1e-9
    if seconds is not None and _ROUND_SECONDS[0] <= least * seconds <= _ROUND_SECONDS[-1]:
        return next(step for step in _ROUND_SECONDS if step >= least * seconds) / seconds
    return min(step for power in range(-12, 19) for digit in (1, 2, 5) if (step := digit * 10.0**power) >= least)


def interval(blueprint: Blueprint, end: float) -> float:
    """A round interval that cuts a run into a few dozen."""
    clock = blueprint.clock
    span = max(end - blueprint.warmup, 0) or blueprint.duration
    span = max(min(span, 3 * blueprint.duration), span / 8)  # a long drain must not blur the run before it
    on_the_clock = clock.has_start or (blueprint.duration * clock.seconds) % 1800 == 0
    return round_step(span / _MOST_INTERVALS, clock.seconds if on_the_clock else None)


def split(result: Result) -> tuple[str, ...]:
    """The attributes that tell types of entity apart: those with few values, while their combinations stay few."""
    chosen: list[str] = []
    types = 1
    for name, given in result.log.attributes.items():
        try:
            values = set(given.values)
        except TypeError:  # lists and the like are no labels
            continue
        repeated = 2 <= len(values) < len(given.values)
        measured = any(isinstance(value, float) and not value.is_integer() for value in values)
        # One that changes on the way, such as a count of reworks, is a state and not a type.
        settled = len(given.entity) == len(set(given.entity.tolist()))
        if repeated and settled and not measured and types * len(values) <= MOST_TYPES:
            chosen.append(name)
            types *= len(values)
    return tuple(chosen)
