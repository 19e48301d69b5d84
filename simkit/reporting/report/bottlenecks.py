"""Which station or resource holds the flow back."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from simkit.reporting.scenario import Scenario
from simkit.reporting.wording import listing, percent

_BUSY = 0.6
"""The share of its time below which even the busiest station is no bottleneck."""
_STRETCHED = 0.85
_TIE = 0.02
_BUSY_STATES = {"working": "utilization", "reserved": "reserved", "down": "down"}


class Load(NamedTuple):
    """The share of its open time in which a station or resource can take nobody else, for reasons of its own."""

    name: str
    busy: float
    shares: dict[str, float]
    """What `busy` is made of: working, reserved and down."""
    held: bool
    """A resource held from a Seize to a Release, which stays in use while its holders wait for something else."""


def loads(scenario: Scenario) -> list[Load]:
    """The stations and resources that have a limit, the busiest first."""
    blueprint = scenario.blueprint
    seized = {blueprint.resources[each] for part in blueprint.parts if part.role == "step" for each in part.resources}
    rows = [("component", part.name) for part in blueprint.parts if part.role in ("work", "travel")]
    found = []
    for of, name in rows + [("resource", name) for name in blueprint.resources]:
        table = scenario.summary(of)
        if name in table.rows and np.isfinite(table.mean(name, "utilization", np.nan)):
            shares = {state: table.mean(name, measure) for state, measure in _BUSY_STATES.items()}
            found.append(Load(name, sum(shares.values()), shares, of == "resource" and name in seized))
    return sorted(found, key=lambda load: -load.busy)


def describe(scenario: Scenario) -> str | None:
    """The bottleneck in a sentence or two, or None where nothing has a limit."""
    ranked = loads(scenario)
    if not ranked:
        return None
    # What is held while its holders queue for a stretched station is full because of that station.
    working = [load for load in ranked if not load.held]
    candidates = working if working and working[0].busy >= _STRETCHED else ranked
    top = candidates[0]
    if top.busy < _BUSY:
        busiest = f"The busiest is {top.name}, in use {percent(top.busy)} of its open time{_made_of(top)}."
        return f"None over the run as a whole. {busiest}"
    tied = [load for load in candidates if top.busy - load.busy <= _TIE]
    state = "in use or broken down" if any(load.shares["down"] for load in tied) else "in use"
    if len(tied) > 1:
        shares = " to ".join(dict.fromkeys([percent(tied[-1].busy), percent(top.busy)]))
        text = f"The bottlenecks are {listing([load.name for load in tied])}, {state} {shares} of their open time"
        text += _made_of(top, f"{top.name}: ") + "."
    else:
        text = f"The bottleneck is {top.name}, {state} {percent(top.busy)} of its open time{_made_of(top)}."
    if others := [load for load in ranked if load not in tied]:
        other = others[0]
        if other.busy > top.busy:
            text += f" Held over several steps, waits included, {other.name} is in use {percent(other.busy)}."
        else:
            text += f" Next comes {other.name}, at {percent(other.busy)}."
    return text


def _made_of(load: Load, lead: str = "") -> str:
    parts = [f"{percent(share)} {state}" for state, share in load.shares.items() if share]
    return f" ({lead}{', '.join(parts)})" if load.busy > load.shares["working"] else ""
