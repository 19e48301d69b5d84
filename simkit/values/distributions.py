"""The built-in distributions. Their parameters are numbers, or lengths of time such as "90s"."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Iterable, KeysView
from functools import cache
from typing import Any, ClassVar

import numpy as np

from simkit.clock import Clock
from simkit.clock.clock import UNITS
from simkit.clock.notation import is_number, length_in_seconds
from simkit.errors import ModelError
from simkit.values.base import Value, as_tuple, brief, column_of, plain
from simkit.values.streams import Sampler

_IN_SECONDS = Clock("s")


class Distribution(Value):
    """A random number. Each subclass works on its parameters as numbers in the clock's unit."""

    nested = ()
    _positional: ClassVar[bool] = False
    _by_name_only: ClassVar[bool] = True
    """Libraries differ on what unnamed parameters mean (a mean or a rate, say), so a guess could be wrong."""
    _parameters: dict[str, Any]
    _numbers_by_unit: dict[str, Any]

    def __new__(cls, *positional: Any, **named: Any) -> Any:
        names = _parameter_names(cls.__init__)
        if (positional and cls._by_name_only) or not named.keys() <= names:
            raise ModelError(
                f"Write sk.{cls.__name__}({', '.join(f'{name}=...' for name in names)}), with these names."
            )
        return object.__new__(cls)

    def expected(self, clock: Clock) -> float:
        """The mean of the values drawn."""
        return float(self._mean(*self.numbers(clock)))

    def lowest(self, clock: Clock) -> float:
        """No draw is below this."""
        return 0.0

    def varies(self) -> bool:
        """Whether draws differ from each other."""
        return True

    def sampler(self, clock: Clock) -> Sampler:
        numbers = self.numbers(clock)
        return lambda generator, size: self._draw(generator, size, *numbers)

    def numbers(self, clock: Clock) -> tuple[Any, ...]:
        """The parameters in the clock's unit. Raises ModelError where they do not go together."""
        if clock.unit not in self._numbers_by_unit:
            self._accept([self._number(name, value, clock) for name, value in self._parameters.items()], [clock.unit])
        return self._numbers_by_unit[clock.unit]

    def _describe(self, **parameters: Any) -> None:
        seconds, is_bare = [], set()
        for name, value in parameters.items():
            value = parameters[name] = plain(value)
            seconds.append(self._number(name, value, _IN_SECONDS))
            if value and name != "shape":
                is_bare.add(is_number(value))
        self.__dict__.update(parameters, _parameters=parameters, _numbers_by_unit={})
        # Bare numbers are the same in every unit. Mixed with lengths, they can be compared only once the unit is known.
        if len(is_bare) < 2:
            self._accept(seconds, [_IN_SECONDS.unit] if False in is_bare else UNITS.values())

    def _accept(self, numbers: list[Any], units: Iterable[str]) -> None:
        if problem := self._problem(*numbers):
            raise ModelError(f"{brief(self)}: {problem}")
        self._numbers_by_unit.update(dict.fromkeys(units, tuple(numbers)))

    def _number(self, name: str, value: Any, clock: Clock) -> Any:
        if is_number(value) and math.isfinite(value):
            return float(value)
        if name != "shape" and (number := length_in_seconds(value, clock.seconds)) is not None:
            return number
        length = "" if name == "shape" else ', or a length of time such as "90s"'
        raise ModelError(f"{type(self).__name__}: {name} has {brief(value)}. Give a finite number{length}.")

    def _written(self) -> tuple[str, tuple[Any, ...], dict[str, Any]]:
        given = {name: value for name, value in self._parameters.items() if value is not None}
        return (
            (type(self).__name__, tuple(given.values()), {}) if self._positional else (type(self).__name__, (), given)
        )

    # Each takes the numbers, as its last arguments.
    _problem: Any
    _mean: Any
    _draw: Any


@cache
def _parameter_names(init: Callable[..., None]) -> KeysView[str]:
    return dict.fromkeys(list(inspect.signature(init).parameters)[1:]).keys()


class Exponential(Distribution):
    """Times with no memory, such as the gaps between independent arrivals."""

    mean: Any

    def __init__(self, *, mean: Any) -> None:
        self._describe(mean=mean)

    def _problem(self, mean: float) -> str | None:
        return None if mean > 0 else "mean must be above 0."

    def _mean(self, mean: float) -> float:
        return mean

    def _draw(self, generator: np.random.Generator, size: int, mean: float) -> np.ndarray:
        return generator.exponential(mean, size)


class _Bounded(Distribution):
    _positional, _by_name_only = True, False
    low: Any
    high: Any

    def lowest(self, clock: Clock) -> float:
        return self.numbers(clock)[0]

    def varies(self) -> bool:
        return self.low != self.high

    def _problem(self, *numbers: float) -> str | None:
        return None if list(numbers) == sorted(numbers) else f"it needs {' <= '.join(self._parameters)}, in that order."

    def _mean(self, *numbers: float) -> float:
        return sum(numbers) / len(numbers)


class Uniform(_Bounded):
    """Any number between `low` and `high`, all equally likely."""

    def __init__(self, low: Any, high: Any) -> None:
        self._describe(low=low, high=high)

    def _draw(self, generator: np.random.Generator, size: int, low: float, high: float) -> np.ndarray:
        return generator.uniform(low, high, size)


class Triangular(_Bounded):
    """A number between `low` and `high`, most likely near `mode`."""

    mode: Any

    def __init__(self, low: Any, mode: Any, high: Any) -> None:
        self._describe(low=low, mode=mode, high=high)

    def _draw(self, generator: np.random.Generator, size: int, low: float, mode: float, high: float) -> np.ndarray:
        return generator.triangular(low, mode, high, size) if low < high else np.full(size, low)


class _Spread(Distribution):
    mean: Any
    sd: Any

    def __init__(self, *, mean: Any, sd: Any) -> None:
        self._describe(mean=mean, sd=sd)

    def varies(self) -> bool:
        return self._number("sd", self.sd, _IN_SECONDS) > 0

    def _problem(self, mean: float, sd: float) -> str | None:
        return None if mean > 0 and sd >= 0 else "mean must be above 0, and sd 0 or more."

    def _mean(self, mean: float, sd: float) -> float:
        return mean


class Lognormal(_Spread):
    """Positive and skewed to the right. `mean` and `sd` are those of the values drawn, not of their logarithms."""

    def _draw(self, generator: np.random.Generator, size: int, mean: float, sd: float) -> np.ndarray:
        variance = math.log1p((sd / mean) ** 2)
        return mean * generator.lognormal(-variance / 2, math.sqrt(variance), size)


class Gamma(_Spread):
    """Positive and skewed to the right, with a lighter tail than Lognormal."""

    def _draw(self, generator: np.random.Generator, size: int, mean: float, sd: float) -> np.ndarray:
        return generator.gamma((mean / sd) ** 2, sd**2 / mean, size) if sd else np.full(size, mean)


class Normal(Distribution):
    """The bell curve, drawn again below `low`.

    Left out, `low` is 0, and the distribution is refused if that moves its mean by more than 1%.
    """

    _by_name_only = False
    mean: Any
    sd: Any
    low: Any

    def __init__(self, mean: Any, sd: Any, low: Any = None) -> None:
        self._describe(mean=mean, sd=sd, low=low)

    def lowest(self, clock: Clock) -> float:
        return self.numbers(clock)[2]

    def varies(self) -> bool:
        return self._number("sd", self.sd, _IN_SECONDS) > 0

    def _number(self, name: str, value: Any, clock: Clock) -> float:
        if name == "low" and value in (None, -math.inf):
            return value or 0.0
        return super()._number(name, value, clock)

    @staticmethod
    def _share_kept(mean: float, sd: float, low: float) -> float:
        return math.erfc((low - mean) / sd / math.sqrt(2)) / 2 if sd else float(mean >= low)

    def _problem(self, mean: float, sd: float, low: float) -> str | None:
        if sd < 0:
            return "sd must be 0 or more."
        if self._share_kept(mean, sd, low) < 0.001:
            return f"nearly every draw would be below low={self.low or 0!r}. Give a smaller low."
        if self.low is None and (moved := self._mean(mean, sd, low) - mean) > 0.01 * mean:
            by = f"by {moved / mean:.1%}" if mean > 0 else "above 0"
            return (
                f"drawing again below 0 would raise its mean {by}. Use Lognormal or Gamma with the same mean and sd, "
                "or give low=0 to accept that."
            )
        return None

    def _mean(self, mean: float, sd: float, low: float) -> float:
        z = (low - mean) / sd if sd else 0.0
        return mean + sd * math.exp(-z * z / 2) / math.sqrt(2 * math.pi) / self._share_kept(mean, sd, low)

    def _draw(self, generator: np.random.Generator, size: int, mean: float, sd: float, low: float) -> np.ndarray:
        kept = np.empty(0)
        while len(kept) < size:
            draws = generator.normal(mean, sd, size - len(kept))
            kept = np.concatenate([kept, draws[draws >= low]])
        return kept


class Weibull(Distribution):
    """Lifetimes. With `shape` above 1 things wear out; at 1 it is Exponential with mean `scale`."""

    shape: float
    scale: Any

    def __init__(self, *, shape: float, scale: Any) -> None:
        self._describe(shape=shape, scale=scale)

    def _problem(self, shape: float, scale: float) -> str | None:
        return None if shape >= 0.01 and scale > 0 else "shape must be at least 0.01, and scale above 0."

    def _mean(self, shape: float, scale: float) -> float:
        return scale * math.gamma(1 + 1 / shape)

    def _draw(self, generator: np.random.Generator, size: int, shape: float, scale: float) -> np.ndarray:
        return scale * generator.weibull(shape, size)


class Empirical(Distribution):
    """One of `samples`, each equally likely."""

    _by_name_only = False
    samples: tuple[Any, ...]

    def __init__(self, samples: Any) -> None:
        self._describe(samples=as_tuple(samples, "sk.Empirical([2.5, 3.1, 4.0])"))
        self._set(column=column_of(samples))

    def lowest(self, clock: Clock) -> float:
        return self.numbers(clock)[0].min().item()

    def _number(self, name: str, value: Any, clock: Clock) -> np.ndarray:
        if set(map(type, value)) <= {int, float} and np.isfinite(numbers := np.array(value)).all():
            return numbers
        one = super()._number
        return np.array([one(f"sample {position}", each, clock) for position, each in enumerate(value)])

    def _written(self) -> tuple[str, tuple[Any, ...], dict[str, Any]]:
        return "Empirical", (list(self.samples),), {}

    def _problem(self, samples: np.ndarray) -> None:
        return None

    def _mean(self, samples: np.ndarray) -> float:
        return samples.mean()

    def _draw(self, generator: np.random.Generator, size: int, samples: np.ndarray) -> np.ndarray:
        return samples[(generator.random(size) * len(samples)).astype(np.intp)]
