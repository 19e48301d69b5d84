"""The candidates of a search. Each is a point: for every parameter, the position of one of its values."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from simkit.clock.notation import is_number
from simkit.errors import ModelError, refuse
from simkit.limits import limits
from simkit.values.base import brief

Point = tuple[int, ...]

_LISTED = 2000
"""A space of up to so many candidates is kept as a list."""
_TRIES = 300_000
"""How many points are put to `where` before a space is taken to be empty."""
_MOST_VALUES = 10**15
"""Positions are worked out as floats, which are exact up to about here."""
_REAL_STEPS = 1000
"""A real interval is searched in at least so many steps, of a power of ten."""


@dataclass(frozen=True)
class Axis:
    """The values of one parameter."""

    values: Sequence[Any]
    ordered: bool
    """Whether neighbouring values are alike, as numbers are."""
    real: bool = False


class Space:
    """The combinations of some parameters' values that `where` allows."""

    def __init__(self, space: Any, where: Callable[..., Any] | None, rng: np.random.Generator) -> None:
        if not isinstance(space, Mapping) or not space or not all(isinstance(name, str) for name in space):
            raise ModelError(f'The space is {brief(space)}. Give the values of each parameter: {{"agents": range(9)}}.')
        if len(space) > limits.parameters:
            raise ModelError(
                f"The space has {len(space):,} parameters, and the limit is {limits.parameters:,}. Fix those that "
                "matter least, which sk.sensitivity finds, or raise sk.limits.parameters."
            )
        if where is not None and not callable(where):
            raise ModelError("where= must be a function of the parameters: lambda a, b, **_: a + b <= 9.")
        refuse("The space", [f"{name}={brief(each)} {p}" for name, each in space.items() if (p := _problem(each))])
        self.axes = {name: _axis(values) for name, values in space.items()}
        self._sizes = np.array([len(axis.values) for axis in self.axes.values()])
        self.ordered = np.array([axis.ordered for axis in self.axes.values()])
        self._where, self._rng = where, rng
        self._all: list[Point] | None = None
        if math.prod(self._sizes.tolist()) <= (_TRIES if where else _LISTED):
            self._all = self._allowed(itertools.product(*map(range, self._sizes.tolist())))
        self._spare = self._spread_out()
        if not self._spare:
            tried = (
                "none of its candidates" if self._all is not None else f"none of {_TRIES:,} candidates taken at random"
            )
            raise ModelError(f"The space is empty: where= allows {tried}. Loosen it, or change the ranges.")

    @property
    def size(self) -> float:
        """How many candidates there are; infinite if they are too many to count."""
        return math.inf if self._all is None else len(self._all)

    @property
    def varied(self) -> list[str]:
        return [name for name, axis in self.axes.items() if len(axis.values) > 1] or list(self.axes)

    def parameters(self, point: Point) -> dict[str, Any]:
        return {name: axis.values[at] for (name, axis), at in zip(self.axes.items(), point, strict=True)}

    def label(self, point: Point) -> str:
        """Like "booths=3, lanes=2"."""
        parameters = self.parameters(point)
        return ", ".join(f"{name}={parameters[name]}" for name in self.varied)

    def gaps(self, some: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The squared distance between points along each axis, which is 1 from end to end or between two choices."""
        steps = some.T[:, :, None] - others.T[:, None, :]
        scaled = steps / np.maximum(self._sizes - 1, 1)[:, None, None]
        return np.where(self.ordered[:, None, None], scaled**2, steps != 0)

    def are_alike(self, one: Point, other: Point, share: float) -> bool:
        """Whether two points differ only along real intervals, and by no more than this share of each."""
        pairs = zip(one, other, self.axes.values(), strict=True)
        return all(abs(a - b) <= share * len(axis.values) * axis.real for a, b, axis in pairs)

    def scattered(self, count: int) -> list[Point]:
        """So many points from all over the space, other than those given last time if there are enough."""
        chosen, self._spare = self._spare[:count], self._spare[count:] + self._spare[:count]
        return chosen

    def near(self, anchors: Sequence[Point], count: int) -> list[Point]:
        """Up to `count` points that differ from an anchor in a few parameters, by steps of any size."""
        if self._all is not None and len(self._all) <= _LISTED:
            return self._all
        rng, sizes = self._rng, self._sizes
        points, rows = np.array(anchors)[rng.integers(len(anchors), size=count)], np.arange(count)
        varied = (sizes > 1).nonzero()[0]
        step = np.zeros(count, dtype=np.int64)
        for share in (1, 0.65, 0.25, 0.15):
            axis = rng.choice(varied, count)
            fresh = np.maximum(sizes[axis] / 3, 2) ** (rng.random(count) ** 1.5) * rng.choice([-1, 1], count)
            # Giving to one what was taken from another keeps a total, which `where` often fixes.
            step = np.where((step != 0) & (rng.random(count) < 0.5), -step, fresh.astype(np.int64))
            moved = np.where(self.ordered[axis], points[rows, axis] + step, rng.integers(sizes[axis]))
            points[rows, axis] = np.where(rng.random(count) < share, moved.clip(0, sizes[axis] - 1), points[rows, axis])
        return self._allowed(dict.fromkeys(map(tuple, points.tolist())))

    def steps_from(self, point: Point, share: float) -> list[Point]:
        """The points that differ in one parameter alone: in a choice, or by this `share` of its range."""
        found = []
        for axis, (at, size, ordered) in enumerate(zip(point, self._sizes.tolist(), self.ordered, strict=True)):
            step = max(1, int(share * size))
            others = (max(at - step, 0), min(at + step, size - 1)) if ordered else range(size)
            found += [(*point[:axis], other, *point[axis + 1 :]) for other in others if other != at]
        return self._allowed(found)

    def _spread_out(self) -> list[Point]:
        """Points in an order of which every stretch covers the space evenly."""
        from scipy.stats import qmc

        if self._all is not None and (self._where or len(self._all) <= _LISTED // 10):
            return [self._all[at] for at in self._rng.permutation(len(self._all))[:_LISTED]]
        found: dict[Point, None] = {}
        sequence = qmc.Halton(len(self._sizes), seed=self._rng)
        while len(found) < min(_LISTED, self.size / 2) and sequence.num_generated < _TRIES:
            points = (sequence.random(_LISTED) * self._sizes).astype(np.int64)
            found |= dict.fromkeys(self._allowed(map(tuple, points.tolist())))
        return list(found)

    def _allowed(self, points: Iterable[Point]) -> list[Point]:
        if self._where is None:
            return list(points)
        try:
            return [point for point in points if self._where(**self.parameters(point))]
        except Exception as error:
            raise ModelError(
                f"where= raised {type(error).__name__}: {error}. It is given every parameter of the space by name "
                f"({', '.join(self.axes)}), so end its own with **_ if it needs only some."
            ) from error


def _problem(values: Any) -> str | None:
    if isinstance(values, tuple):
        if len(values) != 2 or not all(is_number(each) and math.isfinite(each) for each in values):
            return "is not a pair of numbers. Write choices as a list."
        if all(isinstance(each, Integral) for each in values):
            low, high = values
            return (
                f"has two readings. Write range({low}, {high + 1}) for whole numbers, or ({low}.0, {high}.0) for any."
            )
        return None if values[0] < values[1] else "must have its lower end first."
    if isinstance(values, range) and values[_MOST_VALUES:]:
        return f"has more than {_MOST_VALUES:.0e} values. Give the range a step."
    if isinstance(values, range | list | np.ndarray):
        if not len(values):
            return "has no values."
        repeats = not isinstance(values, range) and len(set(map(str, values))) < len(values)
        return "has two values that are written alike. Give each once." if repeats else None
    return "must be a range, a list of choices, or a pair of floats. For one fixed value, write a list of one."


def _axis(values: Any) -> Axis:
    if isinstance(values, tuple):
        low, high = map(float, values)
        digits = -math.floor(math.log10((high - low) / _REAL_STEPS))
        steps = range(math.floor(low * 10.0**digits), math.ceil(high * 10.0**digits) + 1)
        inner = (round(step / 10.0**digits, digits) for step in steps)
        values = [low, *(each for each in inner if low < each < high), high]
        return Axis(values, ordered=True, real=True)
    if isinstance(values, range):
        return Axis(values, ordered=True)
    values = values.tolist() if isinstance(values, np.ndarray) else values
    return Axis(sorted(values), ordered=True) if all(map(is_number, values)) else Axis(values, ordered=False)
