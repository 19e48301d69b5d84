"""Figures that a report works out from several in the tables, run by run, so that they too have intervals."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from simkit import wording
from simkit.experiments.comparing import Figure
from simkit.reporting.scenario import SYSTEM, Scenario


def total(scenario: Scenario, of: str, names: Iterable[str], measure: str) -> np.ndarray:
    """A count in each run, added up over some names."""
    counts = (np.nan_to_num(scenario.figure(of, (name,), measure).values) for name in names)
    return sum(counts, np.zeros(scenario.replications))


def count(scenario: Scenario, values: np.ndarray) -> Figure:
    return replace(Figure.of_values(scenario.numbers, values), limits=(0, np.inf))


def share(scenario: Scenario, parts: np.ndarray, wholes: np.ndarray) -> Figure:
    """The sum of `parts` over the sum of `wholes`, both given for each run."""
    own = replace(count(scenario, parts / np.where(wholes > 0, wholes, np.nan)), limits=(0, 1), weights=wholes)
    return replace(own, spread=own.minus(replace(own, values=0 * own.values)))


def finished(scenario: Scenario) -> np.ndarray:
    """How many left the system served. A part that was used up is no product."""
    left, *others = (total(scenario, "system", [SYSTEM], each) for each in ("left", "lost", "used"))
    return left - sum(others)


def lost(scenario: Scenario) -> np.ndarray:
    """How many left the system unserved, parts aside."""
    return total(scenario, "system", [SYSTEM], "lost") - total(scenario, "component", scenario.stores(), "lost")


def unfinished(scenario: Scenario) -> np.ndarray:
    """How many were still inside at the end, parts aside."""
    parts = total(scenario, "component", scenario.stores(), "remaining")
    return (total(scenario, "system", [SYSTEM], "remaining") - parts).clip(0)


def population(scenario: Scenario) -> np.ndarray:
    """How many were in the system at some time after the warm-up, parts aside."""
    return finished(scenario) + lost(scenario) + unfinished(scenario)


def output(scenario: Scenario, station: str | None = None) -> Figure:
    """How many finish, or leave a station, in an hour or in the longer unit of the model."""
    done = finished(scenario) if station is None else total(scenario, "component", [station], "left")
    lengths = (scenario.ends - scenario.blueprint.warmup) / wording.rate_unit(scenario.clock)[0]
    return count(scenario, done / np.where(lengths > 0, lengths, np.nan))


def per(scenario: Scenario) -> str:
    """What `output` is for. In a run of a day or more, it says that the hours when all is closed count too."""
    blueprint, unit = scenario.blueprint, wording.rate_unit(scenario.clock)[1]
    whole_days = (blueprint.duration - blueprint.warmup) * scenario.clock.seconds >= 86400
    return {"hour": "per hour" + " round the clock" * whole_days, "day": "per calendar day"}.get(unit, f"per {unit}")


def share_of_queue(scenario: Scenario, name: str, measure: str) -> Figure:
    """A tally, such as those who gave up, as a share of all who were in a queue."""
    joined = sum(total(scenario, "component", [name], each) for each in ("initial", "entered"))
    return share(scenario, total(scenario, "component", [name], measure), np.asarray(joined))


def is_pulled(scenario: Scenario) -> bool:
    """Whether it makes as many as it can, so that its output is a result and not a matter of demand."""
    stores = scenario.stores()
    return any(part.on_demand and part.name not in stores for part in scenario.blueprint.parts)


def is_closed(scenario: Scenario) -> bool:
    """Whether the same entities go round for ever."""
    system = scenario.summary("system")
    exits = any(part.role == "exit" for part in scenario.blueprint.parts)
    return not exits and not system.mean(SYSTEM, "entered") and not system.mean(SYSTEM, "left")


def demand(scenario: Scenario) -> Figure:
    """How many arrive whatever the model does with them."""
    stores = scenario.stores()
    sources = [part.name for part in scenario.blueprint.parts if part.role == "source" and not part.on_demand]
    return count(scenario, total(scenario, "component", set(sources) - stores, "entered"))
