"""Which station or resource holds the flow back, and when."""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from simkit.reporting.report import peaks
from simkit.reporting.report.together import title
from simkit.reporting.scenario import SYSTEM, Scenario
from simkit.wording import listing, percent

_BUSY = 0.6
"""The share of its time below which even the busiest station is no bottleneck."""
_STRETCHED = 0.85
_TIE = 0.02
_MUCH_BLOCKED = 0.2
_LITTLE_WAITING = 0.05
"""Where a smaller share of those inside are waiting, it does not matter when they do."""
CAUSES = {
    "utilization": "working",
    "setup": "in changeovers",
    "travelling": "travelling empty",
    "no_staff": "waiting for staff",
    "reserved": "kept for someone on the way",
    "down": "broken down",
    "maintenance": "in maintenance",
}
"""Why a place can take nobody else, as a sentence says it."""
_BUSY_STATES = ("utilization", "no_staff", "reserved", "down", "maintenance")


class Load(NamedTuple):
    """The share of its open time in which a station or resource can take nobody else, for reasons of its own."""

    of: str
    name: str
    busy: float
    shares: dict[str, float]
    """What `busy` is made of."""
    blocked: float
    held: bool
    """A resource held from a Seize to a Release, which stays in use while its holders wait for something else."""
    pressed: float
    """`busy`, with each period weighted by how many are waiting anywhere in it."""
    full: float
    """The greater of `busy` and `pressed`, each with the time spent blocked."""
    when: str
    """When it is full, if that is neither always nor never."""


def loads(scenario: Scenario) -> list[Load]:
    """The stations and resources that have a limit, the busiest first."""
    blueprint, profile = scenario.blueprint, peaks.profile(scenario)
    if profile is not None and profile.usual <= _LITTLE_WAITING * scenario.summary("system").mean(SYSTEM, "mean_count"):
        profile = None
    seized = {blueprint.resources[each] for part in blueprint.parts if part.role == "step" for each in part.resources}
    rows = [("component", part.name) for part in blueprint.parts if part.role in ("work", "travel")]
    found, stores = [], scenario.stores()
    for of, name in rows + [("resource", name) for name in blueprint.resources]:
        table = scenario.summary(of)
        if np.isfinite(table.mean(name, "utilization", np.nan)):
            shares = {state: table.mean(name, state) for state in _BUSY_STATES}
            # A feeder that has filled its store is doing its job.
            busy, blocked = sum(shares.values()), table.mean(name, "blocked") * (name not in stores)
            shares |= {each: table.mean(name, each) for each in ("setup", "travelling")}
            shares["utilization"] -= shares["setup"] + shares["travelling"]
            pressed, full, when = _under_pressure(scenario, profile, of, name) if profile else (0, 0, "")
            full *= name not in stores
            held = of == "resource" and name in seized
            found.append(Load(of, name, busy, shares, blocked, held, pressed, max(full, busy + blocked), when))
    return sorted(found, key=lambda load: -load.busy)


def bottlenecks(ranked: list[Load]) -> list[Load]:
    """Those stretched all the time; or else while people wait; or else busy; or else full, but blocked."""
    for key, least in (("busy", _STRETCHED), ("pressed", _STRETCHED), ("busy", _BUSY), ("full", _STRETCHED)):
        if found := _top(ranked, attrgetter(key), least):
            return found
    return []


def describe(scenario: Scenario, *, brief: bool = False) -> str | None:
    """The bottleneck in a sentence or two, or None where nothing has a limit."""
    ranked = loads(scenario)
    if not ranked:
        return None
    tied = bottlenecks(ranked)
    if not tied:
        name, busy = title(scenario, ranked[0].name), percent(ranked[0].busy)
        return f"Nothing stands out as a bottleneck. The busiest is {name}, in use {busy} of its open time."
    top, several = tied[0], len(tied) > 1
    shares = " to ".join(dict.fromkeys(percent(each(load.busy for load in tied)) for each in (min, max)))
    text = f"The bottleneck{'s are' if several else ' is'} {listing([title(scenario, load.name) for load in tied])}, "
    text += f"in use {shares} of {'their' if several else 'its'} open time" + _made_of(top) * (not several)
    text += f", and full {top.when}." if top.when else "."
    stuck = max(ranked, key=attrgetter("blocked"))
    if stuck.blocked >= _MUCH_BLOCKED and stuck.full >= _STRETCHED and (stuck in tied or not brief):
        subject = "It is" if [stuck] == tied else f"{title(scenario, stuck.name)} is"
        text += f" {subject} blocked {'a further ' * ([stuck] == tied)}{percent(stuck.blocked)} of the time"
        text += f", with no room to move on to {listing(_after(scenario, stuck.name), 3)}"
        text += ", and so is nearly always full." if stuck.busy + stuck.blocked >= 0.95 and stuck in tied else "."
    elif (others := [load for load in ranked if load not in tied]) and not brief:
        other, name = others[0], title(scenario, others[0].name)
        if other.held and other.busy > top.busy:
            text += f" Held over several steps, waits included, {name} is in use {percent(other.busy)}."
        else:
            text += f" Next comes {name}, at {percent(other.busy)}."
    return text


def _top(ranked: list[Load], key: Callable[[Load], float], least: float) -> list[Load]:
    """What is held while its holders queue for a stretched station is full because of that station."""
    working = [load for load in ranked if not load.held and key(load) >= _STRETCHED]
    candidates = sorted(working or ranked, key=key, reverse=True)
    return [load for load in candidates if key(load) >= max(least, key(candidates[0]) - _TIE)]


def _under_pressure(scenario: Scenario, profile: peaks.Profile, of: str, name: str) -> tuple[float, float, str]:
    """`pressed`, the same with the time spent blocked, and `when`."""
    table = scenario.table(of, profile.view)
    row = table.rows[name][0]
    is_open = np.isfinite(table["utilization"].mean[row])
    busy = sum(np.nan_to_num(table[state].mean[row]) for state in _BUSY_STATES)
    full, weights = busy + np.nan_to_num(table["blocked"].mean[row]), profile.waiting * is_open
    if not weights.any():
        return 0, 0, ""
    stretched = full >= max(_STRETCHED, 0.9 * full.max())
    found = sorted(peaks.stretches(stretched, profile.view), key=lambda each: -weights[each].sum())
    # A stretch in which few wait is no trouble, and many stretches are no pattern.
    found = sorted((each for each in found if weights[each].sum() >= 0.15 * weights.sum()), key=lambda each: each[0])
    telling = profile.stands_out and 0 < len(found) <= 3 and stretched.sum() <= 0.8 * is_open.sum()
    when = peaks.when(scenario, profile.view, found) if telling else ""
    return float(np.average(busy, weights=weights)), float(np.average(full, weights=weights)), when


def _made_of(load: Load) -> str:
    parts = [f"{percent(share)} {CAUSES[state]}" for state, share in load.shares.items() if share >= 0.005]
    return f" ({', '.join(parts)})" if len(parts) > 1 else ""


def _after(scenario: Scenario, name: str) -> list[str]:
    """The components that come next, past any that only pass entities on."""
    parts, links = scenario.blueprint.parts, scenario.blueprint.links
    found = [index for index, part in enumerate(parts) if part.name == name]
    for index in found:  # grows as it is read
        if index == found[0] or parts[index].role == "step" or parts[index].destination is not None:
            found += {link.target for link in links if link.source == index and link.target not in found}
    return [parts[index].name for index in found[1:] if parts[index].role not in ("step", "exit")] or ["the next step"]
