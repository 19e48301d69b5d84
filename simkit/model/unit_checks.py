"""Checks that no column of plain numbers is used as a time while its name gives another unit than the model's."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from simkit.clock import Clock
from simkit.clock.headers import unit_mismatch
from simkit.components import Arrivals, Initial
from simkit.components.base import Named
from simkit.model.network import Network
from simkit.values import Attribute, Value, walk
from simkit.values.kinds import TIMES


def unit_problems(network: Network, clock: Clock) -> Iterator[tuple[Named, str]]:
    for component, name, value, kind in network.drawn:
        if kind in TIMES and isinstance(value, Value):
            for column in _columns_behind(value, network, set()):
                if problem := unit_mismatch(column, clock):
                    yield component, f"in {name}, {problem}"


def _columns_behind(value: Any, network: Network, followed: set[str]) -> Iterator[str]:
    """The names of the columns whose numbers a value can give, also by way of attributes."""
    tables: list[Arrivals | Initial] = [*network.arrivals.values(), *network.initial.values()]
    for each in walk(value):
        if isinstance(each, Attribute) and each.name not in followed:
            followed.add(each.name)
            if any(each.name in source.plain_columns() for source in tables):
                yield each.name
            for attributes in (*network.assigns.values(), *(each.attributes for each in network.initial.values())):
                yield from _columns_behind(attributes.get(each.name), network, followed)
        elif isinstance(each, Value) and each.column:
            yield each.column
