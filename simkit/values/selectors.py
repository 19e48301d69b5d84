"""Values that pick among others: by chance, in turn, or by what the entity is."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from simkit.clock.notation import is_number
from simkit.errors import ModelError
from simkit.values.base import Value, as_dict, as_tuple, brief, column_of

_NO_DEFAULT: Any = object()


class Choice(Value):
    """One outcome, by chance. Whole numbers are relative weights; other shares add up to 1 or 100."""

    shares: dict[Any, float]
    """The probability of each outcome."""
    _given: dict[Any, float]

    def __init__(self, shares: Mapping[Any, float]) -> None:
        given = as_dict(shares, 'sk.Choice({"car": 0.8, "truck": 0.2})')
        whole = True
        for outcome, share in given.items():
            if not is_number(share) or not 0 <= share < math.inf:
                raise ModelError(
                    f"Choice: the share of {brief(outcome)} is {brief(share)}. Write {{outcome: share}}, "
                    "with each share a number, 0 or more."
                )
            whole = whole and not share % 1
        total = math.fsum(given.values())
        if total == 0:
            raise ModelError("Choice: every share is 0. Give at least one outcome a share above 0.")
        if not whole and min(abs(total - 1), abs(total / 100 - 1)) > 0.01 + 1e-12:
            raise ModelError(
                f"Choice: the shares {brief(list(given.values()))} add up to {total:g}. Make them add up to 1 or 100, "
                "or give whole numbers as weights."
            )
        self._set(shares={outcome: share / total for outcome, share in given.items()}, _given=given)
        self._set(column=column_of(getattr(shares, "index", None)))

    def parts(self) -> tuple[Any, ...]:
        return tuple(self.shares)

    def _written(self) -> tuple[str, tuple[Any, ...], dict[str, Any]]:
        return "Choice", (self._given,), {}


class Cycle(Value):
    """Each value in turn, repeating. The turn is the component's, not each entity's."""

    values: tuple[Any, ...]

    def __init__(self, values: Sequence[Any]) -> None:
        self._set(values=as_tuple(values, "sk.Cycle([2, 3, 5])"), column=column_of(values))

    def parts(self) -> tuple[Any, ...]:
        return self.values

    def _written(self) -> tuple[str, tuple[Any, ...], dict[str, Any]]:
        return "Cycle", (list(self.values),), {}


class By(Value):
    """The case for the entity's attribute, or for a tuple of several. `default` covers values with no case."""

    attributes: tuple[str, ...]
    cases: dict[Any, Any]
    """Keyed by the attribute's value, or for several attributes by a tuple of their values."""
    default: Any
    has_default: bool

    def __init__(self, attributes: str | Sequence[str], cases: Mapping[Any, Any], default: Any = _NO_DEFAULT) -> None:
        example = 'sk.By("residency", {"citizen": 2, "visitor": 5})'
        self._set(column=column_of(cases))
        if isinstance(attributes, str):
            names, cases = (attributes,), as_dict(cases, example)
        else:
            names = as_tuple(attributes, example)
            if not all(isinstance(name, str) for name in names):
                raise ModelError(f"By: {brief(attributes)} does not name attributes. Write {example}.")
            cases = as_dict(cases, example)
            misfits = [key for key in cases if not isinstance(key, tuple) or len(key) != len(names)]
            if len(names) > 1 and misfits:
                raise ModelError(f"By: the key {brief(misfits[0])} must be a tuple with one value for each of {names}.")
            if len(names) == 1 and not misfits:
                cases = {key[0]: case for key, case in cases.items()}
        has_default = default is not _NO_DEFAULT
        self._set(attributes=names, cases=cases, default=default if has_default else None, has_default=has_default)

    def mapped(self, change: Callable[[Any], Any]) -> By:
        """The same, with `change(case)` in place of each case and the default."""
        names = self.attributes if len(self.attributes) > 1 else self.attributes[0]
        cases = {key: change(case) for key, case in self.cases.items()}
        return By(names, cases, change(self.default) if self.has_default else _NO_DEFAULT)

    def parts(self) -> tuple[Any, ...]:
        return (*self.cases.values(), *([self.default] if self.has_default else []))

    def _written(self) -> tuple[str, tuple[Any, ...], dict[str, Any]]:
        names = self.attributes if len(self.attributes) > 1 else self.attributes[0]
        return "By", (names, self.cases), {"default": self.default} if self.has_default else {}


class Attribute(Value):
    """The entity's attribute itself."""

    name: str
    nested = ()

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise ModelError(f'Attribute: {brief(name)} is not a name. Write sk.Attribute("service").')
        self._set(name=name)

    def _written(self) -> tuple[str, tuple[Any, ...], dict[str, Any]]:
        return "Attribute", (self.name,), {}
