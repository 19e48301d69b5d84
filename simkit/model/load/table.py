"""The offered load as tables: for the whole run, and by period."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from simkit.components import Component, Resource
from simkit.components.base import Named
from simkit.errors import ModelError
from simkit.graphs import reach
from simkit.model.builder import Model
from simkit.model.load.flow import Flow, TooManyKinds
from simkit.model.load.pools import ServerGroup, pools_in
from simkit.model.load.trials import Trials, agree, capacities, period_edges, require_few, run_trials, streams_in

_MOST_REASONS, _MOST_NAMED = 2, 2


def offered_load(model: Model, *, by_period: bool = False, every: Any = None) -> pd.DataFrame:
    """For each station and Resource, the places that its work would keep busy, against those that it has.

    Work counts at the moment its entity arrives in the model, as if nobody waited, gave up or was turned away.
    `offered` and `load` are NaN where they cannot be told without a run; `note` then says why, and `at_least` is
    the load from the work that is known. Servers that share their entities make one row.

    `by_period` gives a row for each period in which a row's figures stay the same, and `every` one for each interval.
    """
    if not isinstance(model, Model):
        raise ModelError("sk.offered_load takes a Model. Call the function that builds it: sk.offered_load(build()).")
    loads = Loads(model, every)
    return loads.by_period() if by_period or every is not None else loads.overall()


@dataclass(frozen=True)
class LoadRow:
    """A station, a pool or a Resource. Its figures are for each period."""

    members: tuple[Named, ...]
    offered: np.ndarray
    least: np.ndarray
    capacity: np.ndarray
    note: str

    @property
    def name(self) -> str:
        names = [each.name for each in self.members]
        return " + ".join(names if len(names) <= _MOST_NAMED else [names[0], f"{len(names) - 1} more"])

    def carried(self, edges: np.ndarray) -> LoadRow:
        """The same, with the work that comes while it is closed spread over the time for which it is next open."""
        lengths, is_open = np.diff(edges), self.capacity > 0
        if is_open.all() or not is_open.any():
            return self
        spell = np.cumsum(np.append(False, is_open[:-1] & ~is_open[1:]))
        open_time = np.where(is_open, np.bincount(spell, lengths * is_open)[spell], np.inf)
        offered, least = (
            np.where(is_open, work + np.bincount(spell, np.where(is_open, 0, work * lengths))[spell] / open_time, 0)
            for work in (self.offered, self.least)
        )
        return dataclasses.replace(self, offered=offered, least=least)

    def over(self, edges: np.ndarray, firsts: np.ndarray) -> dict[str, np.ndarray]:
        """Its figures in longer periods, which begin with the periods at the positions `firsts`."""
        lengths = np.diff(edges)
        offered, least, capacity = (
            np.add.reduceat(each * lengths, firsts) / np.add.reduceat(lengths, firsts)
            for each in (self.offered, self.least, self.capacity)
        )
        figures = {"offered": offered, "capacity": capacity}
        figures |= {"load": _ratio(offered, capacity), "at_least": _ratio(least, capacity)}
        return {name: _rounded(values) for name, values in figures.items()}


class Loads:
    """The offered loads of a model after its warm-up. With `demand`, on-demand entities come at that rate."""

    def __init__(self, model: Model, every: Any = None, demand: float | None = None) -> None:
        self._model, self._flow = model, Flow(model.plan.network)
        self._intervals = None if every is None else self._interval_starts(every)
        edges = period_edges(model, self._flow, np.empty(0) if self._intervals is None else self._intervals)
        kept = edges[:-1] >= model.warmup
        self.edges = edges[edges >= model.warmup]
        self._streams, on_demand = [], [each for each in model.plan.network.arrivals.values() if each.on_demand]
        for stream in streams_in(model, self._flow, edges):
            if demand is not None and stream.source in on_demand:
                stream = dataclasses.replace(stream, rates=stream.rates * demand, doubt="")
            self._streams.append(dataclasses.replace(stream, rates=stream.rates[kept]))
        self._capacity = {each: capacities(each, model, self.edges[:-1]) for each in self._flow.subjects}
        try:
            self.rows = list(self._rows(*run_trials(model, self._flow, self._streams, self.edges[:-1])))
        except TooManyKinds:
            nothing, note = np.zeros(kept.sum()), "Cannot tell: the attributes have too many combinations to follow."
            self.rows = [
                LoadRow((each,), nothing + np.nan, nothing, places, note) for each, places in self._capacity.items()
            ]

    def overall(self) -> pd.DataFrame:
        """A row for each name, with its busiest period."""
        records = []
        for row in self.rows:
            carried = row.carried(self.edges)
            firsts = self.firsts(carried)
            periods = carried.over(self.edges, firsts)
            busiest = int(np.argmax(np.nan_to_num(periods["at_least"], nan=-1, posinf=np.inf)))
            whole = {name: values[0] for name, values in row.over(self.edges, np.array([0])).items()}
            peak = {
                "peak": periods["load"][busiest] if np.isfinite(whole["offered"]) else np.nan,
                "peak_at_least": periods["at_least"][busiest],
                "peak_start": self.edges[firsts[busiest]],
                "peak_end": self.edges[np.append(firsts, -1)[busiest + 1]],
            }
            members = tuple(each.name for each in row.members)
            records.append({"name": row.name, "of": _of(row), **whole, **peak, "members": members, "note": row.note})
        return pd.DataFrame(records, columns=_OVERALL).set_index("name")

    def by_period(self) -> pd.DataFrame:
        """A row for each name and period."""
        columns: dict[str, list[Any]] = {name: [] for name in _BY_PERIOD}
        for row in self.rows:
            edges = self.edges[np.append(firsts := self.firsts(row), -1)]
            texts = {"name": row.name, "of": _of(row), "note": row.note}
            figures = {"start": edges[:-1], "end": edges[1:], **row.over(self.edges, firsts)}
            for name, values in (figures | {name: [text] * len(firsts) for name, text in texts.items()}).items():
                columns[name].extend(values)
        table = pd.DataFrame(columns)
        if self._model.clock.has_start:
            table.insert(3, "clock", self._model.clock.labels(table["start"]))
        return table.set_index(["name", "start"])

    def firsts(self, *rows: LoadRow) -> np.ndarray:
        """Where in `edges` each interval starts, or without intervals, each period in which these rows are steady."""
        if self._intervals is not None:
            return np.searchsorted(self.edges, self._intervals)
        figures = np.array([each for row in rows for each in (row.least, row.capacity, np.isnan(row.offered))])
        return np.flatnonzero(np.append(True, ~agree(figures[:, 1:], figures[:, :-1]).all(axis=0)))

    def _interval_starts(self, every: Any) -> np.ndarray:
        model = self._model
        if every == "month":
            months = model.clock.month_starts(model.duration)
            return np.append(model.warmup, months[months > model.warmup])
        if not (every := model.clock.length(every)):
            raise ModelError('every= must be a length of time above 0, such as "30min".')
        require_few((model.duration - model.warmup) / every, len(self._flow.subjects))
        starts = model.clock.snap_all(np.arange(model.warmup, model.duration, every))
        return starts[starts < model.duration]

    def _rows(self, visits: Trials, work: Trials) -> Iterator[LoadRow]:
        flow = self._flow
        places = {subject: place for place, subject in enumerate(flow.subjects)}
        steady = agree(visits.first, visits.reshared)
        sharing = {each for each in flow.subjects if isinstance(each, Component) and not steady[places[each]].all()}
        pools = pools_in(flow.network, list(flow.routes.shared.values()), sharing) if sharing else []
        pool_of: dict[Named, ServerGroup] = {each: pool for pool in pools for each in pool.members}
        for subject in flow.subjects:
            pool = pool_of.get(subject)
            members: tuple[Named, ...] = pool.members if pool else (subject,)
            if subject is not members[0]:
                continue
            rows = [places[each] for each in members]
            total, capacity = work.of(rows), np.array([self._capacity[each] for each in members])
            offered, remarks = total.sure(), []
            if pool and (not pool.open_to_all or (visits.of(rows).unshared > 0).any()):
                remarks.append("Not every entity can use all of these, so one may be overloaded when the rest are not.")
            elif pool:
                stretched = _at_full_stretch(visits, work, rows, capacity)
                if (settled := np.isnan(offered) & np.isfinite(stretched)).any():
                    offered = np.where(settled, stretched, offered)
                    remarks.append("Their speeds differ, so this is the load with all at work.")
            least = np.where(np.isnan(offered), total.floor(), offered)
            if self._is_in_own_hands(subject):
                offered = offered + np.nan
            if np.isnan(offered).any():
                shared = not agree(total.first, total.reshared).all()
                remarks.insert(0, f"Cannot tell: {self._reasons(members, shared)}.")
            note = " ".join([*remarks, *self._caveats(members)])
            yield LoadRow(members, offered, least, capacity.sum(axis=0), note)

    def _reasons(self, members: tuple[Named, ...], shared: bool) -> str:
        reasons = [reason for each in members for reason in self._flow.doubts_of_work[each]]
        reasons += [reason for each in self._users(members) for reason in self._doubts_upstream.get(each, ())]
        reasons += ["its share of the work depends on what is open"] * shared
        reasons += ["your own code may request it"] * self._is_in_own_hands(members[0])
        return ", and ".join(list(dict.fromkeys(reasons))[:_MOST_REASONS])

    def _caveats(self, members: tuple[Named, ...]) -> Iterator[str]:
        if any(each in self._after_losses for each in self._users(members)):
            yield "Its load includes those who will give up or be turned away."
        if any(each in self._after_initial for each in self._users(members)):
            yield "It leaves out those who are there from the start."
        if self._model.backgrounds and not isinstance(members[0], Resource):
            yield "It leaves out what your own code changes."

    def _users(self, members: tuple[Named, ...]) -> list[Component]:
        if isinstance(members[0], Resource):
            return [each for each, uses in self._flow.network.units.items() if members[0] in uses and not each.releases]
        return [each for each in members if isinstance(each, Component)]

    def _is_in_own_hands(self, subject: Named) -> bool:
        """Whether it is a Resource that the user's code may request."""
        return isinstance(subject, Resource) and (self._has_own_code or not self._users((subject,)))

    @cached_property
    def _has_own_code(self) -> bool:
        return bool(self._model.backgrounds) or any(each.runs_own_code() for each in self._flow.network.components)

    @cached_property
    def _after_initial(self) -> set[Component]:
        return set(reach(self._flow.network.initial, self._flow.network.after.__getitem__))

    @cached_property
    def _after_losses(self) -> set[Component]:
        network = self._flow.network
        impatient = [
            to for each, routes in network.side_routes.items() if "renege" in routes for to in network.targets[each]
        ]
        return set(reach([*impatient, *self._flow.routes.overflowing], network.targets.__getitem__))

    @cached_property
    def _doubts_upstream(self) -> dict[Component, list[str]]:
        """For each component, the first few reasons why what enters it may not be known."""
        after = self._flow.network.after
        doubts = [(each.doubt, [each.source]) for each in self._streams if each.doubt]
        doubts += [(reason, after[each]) for each, reasons in self._flow.doubts_of_flow.items() for reason in reasons]
        found: dict[Component, list[str]] = {each: [] for each in after}
        for reason, starts in doubts:
            for each in reach(starts, lambda each: after[each] if len(found[each]) <= _MOST_REASONS else ()):
                found[each].append(reason)
        return found


_FIGURES = ("offered", "capacity", "load", "at_least")
_OVERALL = ("name", "of", *_FIGURES, "peak", "peak_at_least", "peak_start", "peak_end", "members", "note")
_BY_PERIOD = ("name", "start", "end", "of", *_FIGURES, "note")


def _at_full_stretch(visits: Trials, work: Trials, rows: list[int], capacity: np.ndarray) -> np.ndarray:
    """The places kept busy where servers differ in speed, and each takes entities in proportion to its own."""
    with np.errstate(divide="ignore", invalid="ignore"):
        first, second = (visits[trial][rows] / work[trial][rows] for trial in (0, 1))
        speeds = np.where(capacity == 0, 0, np.where(agree(first, second), first, np.nan))
        return visits.of(rows).sure() * capacity.sum(axis=0) / (capacity * speeds).sum(axis=0)


def _of(row: LoadRow) -> str:
    return "resource" if isinstance(row.members[0], Resource) else "pool" if len(row.members) > 1 else "component"


def _ratio(offered: np.ndarray, capacity: np.ndarray) -> np.ndarray:
    """Infinite for work that comes while it is closed, and NaN for no work then, or for no limit."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.isinf(capacity), np.nan, offered / capacity)


def _rounded(values: np.ndarray) -> np.ndarray:
    """To ten digits, so that a load of exactly 100% is not taken for a little less."""
    with np.errstate(divide="ignore"):
        scale = 10 ** (9 - np.nan_to_num(np.floor(np.log10(np.abs(values))), posinf=0, neginf=0))
    return np.round(values * scale) / scale
