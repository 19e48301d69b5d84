"""What `simkit check` prints of a sound model."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from simkit import wording
from simkit.cli.terminal import paragraph, table
from simkit.model import Model
from simkit.model.load import Loads, blocking_lines

_MOST_PERIODS, _BUSIEST_PERIODS = 50, 24
_CARRIED = "Work that comes while it is closed counts when it is next open."
_LEGEND = (
    "Offered is how many places the work would keep busy, repairs and reserved travel included. It counts when the "
    "entity arrives in the model, as if nobody had to wait. Load is that over the capacity."
)


def loads_of(model: Model, every: Any) -> Iterator[str]:
    """The offered loads, and what is worth knowing about them, a block of text each."""
    loads = Loads(model, every)
    if loads.rows:
        records = loads.overall().reset_index().to_dict("records")
        yield _overall(model, records)
        yield paragraph(_LEGEND)
        yield from _by_period(model, loads, whole=every is not None)
        remarks = [*_overloads(model, records), *_closures(model, loads), *_ceilings(model), *_notes(records)]
    else:
        remarks = ["It has no station or Resource to offer a load to."]
    if remarks := [*remarks, *_blocking(model)]:
        yield "\n".join(paragraph(remark, "- ") for remark in remarks)


def _overall(model: Model, records: list[dict[str, Any]]) -> str:
    columns = {
        "Offered": ["?" if math.isnan(each["offered"]) else wording.number(each["offered"], 2) for each in records],
        "Capacity": [wording.number(each["capacity"]) for each in records],
        "Load": [_load(each["load"], each["at_least"], each["offered"]) for each in records],
    }
    if any(varies := [_has_peak(model, each) for each in records]):
        peaks = [each if shown else None for each, shown in zip(records, varies, strict=True)]
        columns["Peak"] = [
            _load(each["peak"], each["peak_at_least"], each["offered"]) if each else "" for each in peaks
        ]
        columns["When"] = [_peak_period(model, each) if each else "" for each in peaks]
    return table("", [each["name"] for each in records], columns)


def _by_period(model: Model, loads: Loads, whole: bool) -> Iterator[str]:
    rows = [row for row in loads.rows if np.isfinite(row.capacity).any() and row.least.any()]
    rows = [row for row in rows if len(loads.firsts(row)) > 1]
    if not rows:
        return
    cut_short = len(loads.firsts(*rows)) > _MOST_PERIODS and not whole
    rows = [row.carried(loads.edges) for row in rows] if cut_short else rows
    firsts = loads.firsts(*rows)
    figures = {row.name: row.over(loads.edges, firsts) for row in rows}
    shown, title = np.arange(len(firsts)), "Load by period"
    if cut_short:
        worst = np.nan_to_num([each["at_least"] for each in figures.values()], nan=-1, posinf=-1).max(axis=0)
        shown = np.sort(np.argsort(-worst, kind="stable")[: min(_BUSIEST_PERIODS, (worst >= 0).sum())])
        title = (
            f"Load in the {len(shown)} busiest of {len(firsts):,} periods. {_CARRIED} For the whole run, use --every."
        )
    periods = wording.periods(loads.edges[np.append(firsts, -1)], model.blueprint)
    columns = {
        name: [_load(each["load"][at], each["at_least"][at], each["offered"][at]) for at in shown]
        for name, each in figures.items()
    }
    corner = wording.period_heading(model.blueprint)
    yield f"{paragraph(title)}\n{table(corner, [periods[at] for at in shown], columns)}"


def _overloads(model: Model, records: list[dict[str, Any]]) -> Iterator[str]:
    for each in records:
        name, mean, peak = each["name"], each["at_least"], each["peak_at_least"]
        if math.isinf(mean):
            yield f"{name} is offered work, but is never open."
        elif mean >= 1:
            verdict = "is overloaded" if mean > 1 else "has nothing to spare"
            yield f"{name} {verdict}: over the run it is offered {_in_words(each['load'], mean)} of what it can do."
        elif peak > 1:
            yield f"{name} is overloaded for a time: {_in_words(each['peak'], peak)} in {_peak_period(model, each)}."


def _closures(model: Model, loads: Loads) -> Iterator[str]:
    for row in loads.rows:
        firsts = loads.firsts(row)
        closed = np.flatnonzero(np.isinf(row.over(loads.edges, firsts)["at_least"]))
        if len(closed) and row.capacity.any():
            start, end = loads.edges[np.append(firsts, -1)[closed[0] : closed[0] + 2]]
            yield f"{row.name} is offered work while it is closed, first in {_period(model, start, end)}."


def _ceilings(model: Model) -> Iterator[str]:
    """Entities that come on demand have no rate of their own, so the question is how many can be passed."""
    network = model.plan.network
    if len(network.sources) == 1 and (source := network.arrivals.get(next(iter(network.sources)))) and source.on_demand:
        rows = Loads(model, demand=model.clock.seconds / 3600).overall()
        rows = rows[(rows["at_least"] > 0) & np.isfinite(rows["at_least"])].nlargest(4, "at_least")
        ceilings = [f"{wording.number(1 / load)} for {name}" for name, load in rows["at_least"].items()]
        if ceilings:
            yield f"The most {source.name} an hour that each could keep up with: {wording.listing(ceilings)}."


def _notes(records: list[dict[str, Any]]) -> Iterator[str]:
    names: dict[str, list[str]] = {}
    for each in records:
        names.setdefault(each["note"], []).append(each["name"])
        if len(each["members"]) > 1:
            yield f"{wording.listing(each['members'], most=12)} share their entities, so they are counted together."
    yield from (f"{wording.listing(named, most=6)}. {note}" for note, named in names.items() if note)


def _blocking(model: Model) -> Iterator[str]:
    for line, targets in blocking_lines(model.plan.network):
        waited_for = wording.listing([each.name for each in targets], last="or")
        yield (
            f"While the first in {line.name} waits for {waited_for}, it blocks those behind it who are bound "
            "elsewhere. If they can overtake, branch before the line, and give each way a Queue of its own."
        )


def _has_peak(model: Model, record: dict[str, Any]) -> bool:
    return record["peak_at_least"] > 0 and (record["peak_start"], record["peak_end"]) != (model.warmup, model.duration)


def _peak_period(model: Model, record: dict[str, Any]) -> str:
    return _period(model, record["peak_start"], record["peak_end"])


def _period(model: Model, start: float, end: float) -> str:
    (period,) = wording.periods(np.array([start, end]), model.blueprint)
    return period if model.clock.has_start else f"{period} {wording.elapsed_unit(model.blueprint)[1]}"


def _load(load: float, at_least: float, offered: float) -> str:
    if math.isinf(at_least):
        return "closed"
    if math.isnan(offered) and math.isnan(load):
        return f"{_rounded_down(at_least)} or more" if at_least >= 0.01 else "cannot tell"
    return "" if math.isnan(load) else wording.percent(load)


def _in_words(load: float, at_least: float) -> str:
    return f"at least {_rounded_down(at_least)}" if math.isnan(load) else wording.percent(load, int(1 < load < 1.01))


def _rounded_down(share: float) -> str:
    return f"{math.floor(round(100 * share, 6))}%"
