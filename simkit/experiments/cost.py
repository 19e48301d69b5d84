"""`Cost`: what a run costs, as a Measure."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from simkit.analysis import Result, Table
from simkit.analysis.measures import Description
from simkit.blueprint import Blueprint
from simkit.clock.notation import is_number
from simkit.errors import ModelError, refuse
from simkit.experiments.measure import Measure, require_name, scope_of
from simkit.experiments.reading import Reading
from simkit.values.base import brief

_SCOPES = ("component", "resource", "stock", "group", "system")


class Cost(Measure):
    """The cost of a run after its warm-up: `rates` for every `per` of time, and `each` for every entry.

    A rate is for each place that a station or a Resource offers, for each entity in a Queue, a group or a station with
    no limit, or for each unit in a Stock. Places beyond the schedule cost `overtime` times as much, and a Shift is paid
    through its breaks. `each` is for every entry to a component, or every order of a Stock. An income is negative.
    A name such as "Booth *" stands for all the components whose names begin so.
    """

    def __init__(
        self,
        rates: Mapping[str, float],
        *,
        per: Any,
        each: Mapping[str, float] | None = None,
        overtime: float = 1,
        unit: str = "",
    ) -> None:
        self.rates, self.per, self.each, self.overtime = rates, per, {} if each is None else each, overtime
        problems = [
            f'{option} is {brief(given)}. It must give a number for each name, such as {{"Agents": 20}}.'
            for option, given in (("rates", self.rates), ("each", self.each))
            if not (isinstance(given, Mapping) and all(isinstance(k, str) and _is_amount(v) for k, v in given.items()))
        ]
        if not (_is_amount(overtime) and overtime >= 0):
            problems.append(f"overtime={overtime!r} must be a number, 0 or more: 1.5 is time and a half.")
        if not problems and not self.rates and not self.each:
            problems.append("It has no rates and no each=, so it would always be 0.")
        refuse("The Cost", problems)
        super().__init__("cost", unit=unit, better="lower")
        self.measure = "value"

    @property
    def in_tables(self) -> bool:
        return False

    def describe(self, blueprint: Blueprint, label: str | None = None) -> Description:
        return super().describe(blueprint, label)._replace(kind="cost")

    def check(self, blueprints: Sequence[Blueprint]) -> None:
        if not blueprints[0].clock.length(self.per):
            raise ModelError(f'The Cost has per={self.per!r}, which is no length at all. Give one such as "1h".')
        for name in (*self.rates, *self.each):
            if not any(_rows(name, each) for each in blueprints):
                require_name(name, _SCOPES, blueprints)

    def read(self, result: Result, every: Any = None, when: str = "left", label: str | None = None) -> Reading:
        """The total, then a row for each part. What this model lacks, as one scenario of several may, costs nothing."""
        rows = {name: _rows(name, result.blueprint) for name in (*self.rates, *self.each)}
        tables = result.measure_each(list({of: None for own in rows.values() for of, _ in own}))
        per = result.blueprint.clock.length(self.per)
        parts: dict[str, float] = {}
        for name, rate in self.rates.items():
            usual, extra = np.sum([(0, 0), *(_time_to_pay(result, tables[of], of, own) for of, own in rows[name])], 0)
            if self.overtime != 1:
                parts |= {name: rate * usual / per, f"{name}, overtime": rate * self.overtime * extra / per}
            else:
                parts[name] = rate * (usual + extra) / per
        for name, price in self.each.items():
            count = sum(_figure(tables[of], own, "orders" if of == "stock" else "entered") for of, own in rows[name])
            parts[f"{name}, each" if name in parts else name] = price * count
        return Reading.of_numbers([("custom", name) for name in ("", *parts)], [sum(parts.values()), *parts.values()])


def _rows(name: str, blueprint: Blueprint) -> list[tuple[str, str]]:
    """The kind and the name of everything in a model that a name in a Cost stands for."""
    if of := scope_of(name, _SCOPES, blueprint):
        return [(of, name)]
    return [
        ("component", part.name) for part in blueprint.parts if name.endswith("*") and part.name.startswith(name[:-1])
    ]


def _is_amount(value: Any) -> bool:
    return is_number(value) and math.isfinite(value)


def _figure(table: Table, name: str, measure: str) -> float:
    return table[measure].item(table.keys.index((name,)), 0)


def _time_to_pay(result: Result, table: Table, of: str, name: str) -> tuple[float, float]:
    """The time of places, entities or units that is paid at the usual rate, and the overtime."""
    length = table.edges[-1] - table.edges[0]
    if not length:
        return 0.0, 0.0
    if of not in ("component", "resource") or math.isnan(overtime := _figure(table, name, "overtime")):
        return _figure(table, name, "mean_count") * length, 0.0
    duties, end = [each[2:] for each in result.blueprint.last_duties if each[:2] == (of, name)], table.edges[-1]
    usual = _figure(table, name, "capacity") * length
    usual += sum(places * (stop - max(start, end)) for start, stop, places in duties if stop > end)
    breaks = [each[2:] for each in result.blueprint.breaks if each[:2] == (of, name)]
    if not breaks:
        return usual, overtime
    start, stop, places = np.array(breaks, dtype=float).T
    pieces = result.measure(of, np.union1d(start, stop))
    middles, own = (pieces.edges[:-1] + pieces.edges[1:]) / 2, pieces.keys.index((name,))
    latest = start.searchsorted(middles) - 1
    resting = np.where((latest >= 0) & (middles < stop[latest]), places[latest], 0) * np.diff(pieces.edges)
    # Work that runs on into a paid break is not paid twice.
    overtime = (pieces["overtime"][own] - resting).clip(0).sum()
    return usual + resting.sum(), overtime
