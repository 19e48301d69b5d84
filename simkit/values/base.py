"""What all values share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from simkit.errors import ModelError

_UNORDERED = (str, bytes, Mapping, set, frozenset)


class Value:
    """An immutable description of how to get a value. Two that were written alike are equal."""

    column: str | None = None
    """The name of the column of plain numbers that it was made from, which may say what unit they are in."""

    def parts(self) -> tuple[Any, ...]:
        """The values nested directly in this one."""
        return ()

    @cached_property
    def nested(self) -> tuple[Any, ...]:
        """The values nested in this one at any depth, each before its own parts."""
        found: list[Any] = []
        for part in self.parts():
            found.append(part)
            if isinstance(part, Value):
                found += part.nested
        return tuple(found)

    def __getstate__(self) -> dict[str, Any]:
        """Without what is worked out on demand."""
        cls = type(self)
        return {
            name: each for name, each in vars(self).items() if not isinstance(getattr(cls, name, 0), cached_property)
        }

    def _written(self) -> tuple[str, tuple[Any, ...], dict[str, Any]]:
        """The call that makes this value: its name, positional arguments and keyword arguments."""
        raise NotImplementedError

    def _set(self, **fields: Any) -> None:
        self.__dict__.update(fields)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"A {type(self).__name__} cannot be changed. Make a new one.")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Value) and self._written() == other._written())

    def __hash__(self) -> int:
        name, positional, keywords = self._written()
        items = [*positional, *keywords.values()]
        try:
            return hash((name, *map(_frozen, items)))
        except TypeError:  # a nested constant need not be hashable
            return hash(name)

    def __repr__(self) -> str:
        name, positional, keywords = self._written()
        arguments = [*map(repr, positional), *(f"{key}={value!r}" for key, value in keywords.items())]
        return f"sk.{name}({', '.join(arguments)})"


def _frozen(item: Any) -> Any:
    return frozenset(item.items()) if isinstance(item, dict) else tuple(item) if isinstance(item, list) else item


def plain(value: Any) -> Any:
    """A NumPy number, bool or string as Python's own, and anything else as it is."""
    return value.item() if isinstance(value, np.generic) and value.dtype.kind in "biufU" else value


def brief(value: Any) -> str:
    """A value's repr, cut to fit in a message."""
    text = repr(plain(value))
    return text if len(text) <= 100 else f"{text[:96]} ..."


def column_of(values: Any) -> str | None:
    """The name of a pandas Series or Index of plain numbers."""
    name = getattr(values, "name", None)
    return name if isinstance(name, str) and hasattr(values, "dtype") and values.dtype.kind in "iuf" else None


def as_tuple(values: Any, example: str) -> tuple[Any, ...]:
    """The items of an ordered collection that is not empty. `example` shows a right call."""
    if isinstance(values, (list, tuple)):
        ordered = True
    elif isinstance(values, np.ndarray) or hasattr(values, "to_numpy"):
        if values.ndim == 1 and values.dtype.kind in "biuf" and len(values):
            return tuple(values.tolist())
        ordered = values.ndim == 1
    else:
        ordered = isinstance(values, Iterable) and not isinstance(values, _UNORDERED)
    if not ordered or not (items := tuple(map(plain, values))):
        raise ModelError(f"{brief(values)} is not a list of one or more values. Write {example}.")
    return items


def as_dict(values: Any, example: str) -> dict[Any, Any]:
    """The pairs of a dict or Series that is not empty. `example` shows a right call."""
    if not hasattr(values, "items") or getattr(values, "ndim", 1) != 1 or not len(values):
        raise ModelError(f"{brief(values)} is not a dict of one or more entries. Write {example}.")
    pairs = {plain(key): plain(value) for key, value in values.items()}
    if len(pairs) < len(values):
        raise ModelError(f"A label comes twice in the Series. Give each once, as in {example}.")
    return pairs


def identities(values: Sequence[Any]) -> list[Any]:
    """A dict key for each value, which is the same for equal values of one type, also for what cannot be hashed."""
    keys: list[Any] = list(zip(map(type, values), values, strict=True))
    for position, key in enumerate(keys):
        try:
            hash(key)
        except TypeError:
            keys[position] = id(key[1])
    return keys


def distinct(values: Sequence[Any]) -> tuple[Any, ...]:
    """Each value once, in order of first appearance."""
    return tuple(dict(zip(identities(values), values, strict=True)).values())
