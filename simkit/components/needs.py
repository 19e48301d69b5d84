"""What `needs=` and `resource=` mean, in their one normal form.

That form is a dict from a Resource, or a FirstOpen of them, to an amount, which is a whole number or a value. Or it is
a By whose cases are in that form.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from simkit.components.base import is_whole
from simkit.components.resource import Resource
from simkit.errors import ModelError
from simkit.routing import FirstOpen
from simkit.values import By, Cycle, ValueKind, is_constant, leaves, outcomes
from simkit.values.base import brief

Needs = dict[Any, Any] | By


def needs_of(argument: str, written: Any) -> Needs:
    """The normal form of what the modeller wrote. Raises ModelError where it has none."""
    if written is None:
        return {}
    if isinstance(written, By):
        return written.mapped(lambda case: needs_of(argument, case))
    listed = list(written) if isinstance(written, (list, tuple, Mapping)) else [written]
    if not all(isinstance(each, Resource) for key in listed for each in options_of(key)):
        raise ModelError(
            f"{argument}={brief(written)} must be an sk.Resource, a list of them, or a dict such as {{nurses: 2}}. "
            "It may also be an sk.FirstOpen of Resources, or an sk.By of any of these."
        )
    needs = dict(written) if isinstance(written, Mapping) else dict(Counter(listed))
    for key, amount in needs.items():
        if is_whole(amount, 1):
            needs[key] = int(amount)
        elif is_constant(amount):
            raise ModelError(f"in {argument}=, {brief(amount)} of {key} must be a whole number, 1 or more, or a value.")
    return needs


def options_of(key: Any) -> tuple[Any, ...]:
    """The Resources that can meet one entry of some needs."""
    return key.links if isinstance(key, FirstOpen) else (key,)


def entries_in(needs: Needs) -> Iterator[tuple[tuple[Resource, ...], Any]]:
    """Each amount that any entity may ask for, after the Resources that can meet it."""
    return ((options_of(key), amount) for case in leaves(needs) for key, amount in case.items())


def resources_in(needs: Needs) -> list[Resource]:
    return [each for options, _ in entries_in(needs) for each in options]


def is_fixed(needs: Needs) -> bool:
    """Whether every entity needs the very same units."""
    return isinstance(needs, dict) and all(isinstance(key, Resource) and type(n) is int for key, n in needs.items())


def surely_needed(needs: Needs) -> Mapping[Resource, int]:
    """The units that every entity needs, whatever else it does."""
    if isinstance(needs, dict) and is_fixed(needs):
        return needs
    least = {resource: min(_least(case.get(resource, 0)) for case in leaves(needs)) for resource in resources_in(needs)}
    return {resource: units for resource, units in least.items() if units}


def amounts_of(name: str, needs: Needs) -> dict[str, tuple[Any, ValueKind]]:
    """For a component's `values`: the amounts as one value that reads the same attributes, unless they are fixed."""
    return {} if is_fixed(needs) else {name: (_amounts(needs), "count")}


def _amounts(needs: Needs) -> Any:
    return needs.mapped(_amounts) if isinstance(needs, By) else Cycle(list(needs.values()) or [0])


def _least(amount: Any) -> int:
    return int(min(filter(is_whole, outcomes(amount) or ()), default=0))
