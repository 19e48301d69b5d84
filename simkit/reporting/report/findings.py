"""The plain sentences that open a report."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from simkit.experiments.comparing import MANY_UNFINISHED, Figure
from simkit.experiments.confidence import t_value
from simkit.reporting import wording
from simkit.reporting.report import bottlenecks
from simkit.reporting.report.growth import growing
from simkit.reporting.scenario import SYSTEM, Scenario
from simkit.reporting.wording import count, listing, percent

_ENOUGH_RUNS = 5


class Finding(NamedTuple):
    topic: str
    text: str
    warning: bool = False


def findings(scenario: Scenario) -> list[Finding]:
    if not population(scenario):
        return [Finding("Overall", "Nobody arrives in the time measured, so there is nothing to report.", True)]
    found = (each(scenario) for each in (overall, bottleneck, waiting, worst_period, service, lost, unfinished, growth))
    return [finding for finding in found if finding is not None]


def population(scenario: Scenario) -> float:
    """How many were in the system at some time in the measured part of a run."""
    system = scenario.summary("system")
    return system.mean(SYSTEM, "initial") + system.mean(SYSTEM, "entered")


def finished(scenario: Scenario) -> Figure:
    """How many left the system served."""
    left, *others = (scenario.figure("system", (SYSTEM,), each).values for each in ("left", "lost", "used"))
    return Figure.of_values(scenario.numbers, left - np.nansum(others, axis=0))


def main_queue(scenario: Scenario) -> str | None:
    """Where most of the waiting is done, if anyone waits."""
    components = scenario.summary("component")
    waits = {name: components.mean(name, "mean_count") for name in scenario.waiting_places()}
    return max(waits, key=waits.__getitem__) if any(waits.values()) else None


def service_levels(scenario: Scenario) -> dict[str, float]:
    """The share within the target at each queue, the lowest first."""
    components = scenario.service("component")
    queues = [part.name for part in scenario.blueprint.parts if part.role == "wait"]
    shares = [(components.mean(name, "share_within", np.nan), name) for name in queues]
    return {name: share for share, name in sorted(each for each in shares if np.isfinite(each[0]))}


def overall(scenario: Scenario) -> Finding:
    system, clock = scenario.summary("system"), scenario.clock
    arrive = f"{count(system.mean(SYSTEM, 'entered'))} arrive"
    if initial := system.mean(SYSTEM, "initial"):
        arrive += f" (besides {count(initial)} there after the warm-up)"
    text = f"{'In an average run' if scenario.replications > 1 else 'In this run'}, {arrive}"
    mean, p90 = (system.mean(SYSTEM, measure, np.nan) for measure in ("mean_time", "p90_time"))
    if np.isnan(mean):
        return Finding("Overall", f"{text} and none finish.", True)
    done = count(finished(scenario).values.mean())
    return Finding(
        "Overall",
        f"{text} and {done} finish. Those who finish take {wording.time(mean, clock)} "
        f"on average, and 9 in 10 are through within {wording.time(p90, clock)}.",
    )


def bottleneck(scenario: Scenario) -> Finding | None:
    text = bottlenecks.describe(scenario)
    return None if text is None else Finding("Bottleneck", text)


def waiting(scenario: Scenario) -> Finding:
    name = main_queue(scenario)
    if name is None:
        return Finding("Waiting", "Nobody waits in a queue.")
    components, clock = scenario.summary("component"), scenario.clock
    waits = {each: components.mean(each, "mean_time") for each in scenario.waiting_places()}
    busy = [each for each in waits if components.mean(each, "mean_count") > 0]
    text = f"The {'longest' if len(busy) > 1 else 'only'} queue is {'' if _says_queue(name) else 'at '}{name}, with "
    text += f"{count(components.mean(name, 'mean_count'))} waiting on average"
    if np.isfinite(components.mean(name, "mean_time", np.nan)):
        text += f" and a mean wait of {wording.time(waits[name], clock)}"
        stuck = components.mean(name, "remaining")
        if stuck >= MANY_UNFINISHED * (stuck + components.mean(name, "left")):
            text += f", which leaves out the {count(stuck)} still waiting at the end"
    longest = max(waits, key=waits.__getitem__)
    if waits[longest] > 1.1 * waits[name]:
        text += f". The longest mean wait is at {longest}: {wording.time(waits[longest], clock)}"
    return Finding("Waiting", text + ".")


def worst_period(scenario: Scenario) -> Finding | None:
    if scenario.every is None or len(scenario.intervals("system").edges) < 3:
        return None
    table, components = scenario.intervals("component"), scenario.summary("component")
    places = scenario.waiting_places()
    counts, rows = table["mean_count"], [table.rows[name][0] for name in places]
    queued = np.nansum(counts.mean[rows], axis=0)
    losses = np.nan_to_num(scenario.intervals("system")["lost"].mean[0])
    if queued.any():
        worst, usual = int(np.argmax(queued.round(9))), sum(components.mean(name, "mean_count") for name in places)
        text = (
            f"Queues are longest in {_period(scenario, worst)}, with {count(queued[worst])} waiting on average, "
            f"against {count(usual)} over the whole run."
        )
        # The worst of many periods is high by chance alone, so the test is stricter the more there are.
        runs = scenario.replications
        error = np.nansum((counts.high - counts.mean)[rows, worst]) / t_value(runs)
        by_chance = runs >= _ENOUGH_RUNS and queued[worst] - usual <= error * t_value(runs, 1 - 0.1 / len(queued))
        if queued[worst] < 1.25 * usual or by_chance:
            text = f"No period stands out clearly. {text}"
    elif losses.any():
        worst = int(np.argmax(losses))
        text = f"Most are lost in {_period(scenario, worst)}: {count(losses[worst])} of {count(losses.sum())}."
    else:
        return None
    return Finding("Worst period", text)


def service(scenario: Scenario) -> Finding | None:
    if scenario.within is None:
        return None
    target, components = wording.length(scenario.within, scenario.clock), scenario.summary("component")
    shares = service_levels(scenario)
    ranked = list(shares)
    if not ranked:
        share = scenario.service("system").mean(SYSTEM, "share_within", np.nan)
        return (
            Finding("Service level", f"{percent(share)} are through within {target}.") if np.isfinite(share) else None
        )
    text = f"At {ranked[0]}, {percent(shares[ranked[0]])} wait no more than {target}"
    if len(ranked) > 3:
        text += f", the lowest share of the {len(ranked)} queues"
    elif len(ranked) > 1:
        text += "".join(f"; at {name}, {percent(shares[name])}" for name in ranked[1:])
    misses = any(components.mean(name, "reneged") for name in ranked)
    return Finding("Service level", f"{text}." + " Those who give up count as misses." * misses)


def lost(scenario: Scenario) -> Finding | None:
    components, blueprint = scenario.summary("component"), scenario.blueprint
    parts = blueprint.parts
    total = scenario.summary("system").mean(SYSTEM, "lost")
    quits = _ranked(scenario, [part.name for part in parts if part.impatient], "reneged")
    times = sum(components.mean(name, "reneged") for name in quits)
    gave_up = times if math.isnan(scenario.gave_up) else scenario.gave_up
    give_up = f"{'gives' if gave_up == 1 else 'give'} up waiting at "
    if math.isclose(gave_up, times):
        give_up += _counted(scenario, quits, "reneged")
    else:
        give_up += f"{listing(quits, 3)}, {count(times)} times in all"
    if not total:
        if quits:
            return Finding("Lost", f"Nobody leaves unserved, but {count(gave_up)} {give_up}.")
        possible = any(part.lost or part.partly_lost or part.impatient for part in parts)
        return Finding("Lost", "Nobody gives up or is turned away.") if possible else None
    share = f"{count(total)} ({percent(total / population(scenario), 1)})"
    leave = f"{'leaves' if total == 1 else 'leave'} unserved"
    exits = _counted(scenario, _ranked(scenario, [part.name for part in parts if part.role == "exit"], "lost"), "lost")
    ways_out = [link for link in blueprint.links if link.kind == "renege" and parts[link.source].name in quits]
    quitters_are_lost = all(parts[link.target].lost or link.lost for link in ways_out)
    if quitters_are_lost and math.isclose(gave_up, total):
        return Finding("Lost", f"{share} {give_up} and {leave}. The overall times leave them out.", True)
    text = f"{share} {leave}, by the exit {exits}. The overall times leave them out."
    if quits:
        text += f" {'Of them' if quitters_are_lost else 'In all'}, {count(gave_up)} {give_up}."
    return Finding("Lost", text, True)


def unfinished(scenario: Scenario) -> Finding:
    system, blueprint, clock = scenario.summary("system"), scenario.blueprint, scenario.clock
    remaining = system.mean(SYSTEM, "remaining")
    if not remaining:
        text, over = "Nobody is left inside at the end.", scenario.ends.mean() - blueprint.duration
        if blueprint.drain and over > 0:
            usually = " on average" * (scenario.replications > 1)
            text += f" Emptying takes {wording.time(over, clock)}{usually} after arrivals stop."
        return Finding("Unfinished", text)
    places = _ranked(scenario, [part.name for part in blueprint.parts if part.role != "exit"], "remaining")
    where = f", in {_counted(scenario, places, 'remaining')}" if places else ""
    share = remaining / population(scenario)
    text = (
        f"{count(remaining)} ({percent(share, 1)}) {'is' if remaining == 1 else 'are'} still inside at the end{where}."
    )
    if oldest := system.mean(SYSTEM, "oldest"):
        text += f" The earliest arrived {wording.time(oldest, clock)} before."
    if share >= MANY_UNFINISHED:
        text += " The overall times leave them out, and so may look too short."
    return Finding("Unfinished", text, share >= MANY_UNFINISHED)


def growth(scenario: Scenario) -> Finding | None:
    found, blueprint = growing(scenario), scenario.blueprint
    if found is None:
        return _possible_growth(scenario)
    if not found:
        return None
    first = found[0]
    noun = "The queue at " if first.name in scenario.waiting_places() else "The number in "
    subject = first.name if _says_queue(first.name) else noun + first.name
    text = (
        f"{subject} is still growing {'when arrivals stop' if blueprint.drain else 'at the end'}: "
        f"from {count(first.before)} at {_moment(scenario, first.since)} "
        f"to {count(first.after)} at {_moment(scenario, first.until)}."
    )
    if others := [each.name for each in found[1:]]:
        text += f" So {'is the one' if len(others) == 1 else 'are those'} at {listing(others)}."
    return Finding("Still growing", f"{text} If demand went on like this, waits would get longer still.", True)


def _possible_growth(scenario: Scenario) -> Finding | None:
    """What the summary alone can say."""
    components = scenario.summary("component")
    for name in _ranked(scenario, scenario.waiting_places(), "remaining"):
        end, usual = components.mean(name, "remaining"), components.mean(name, "mean_count")
        if end >= max(1.3 * usual, usual + 5):
            text = (
                f"The queue at {name} may still be growing: it ends at {count(end)}, against {count(usual)} on average."
            )
            return Finding("Still growing", text, True)
    return None


def _says_queue(name: str) -> bool:
    return "queue" in name.lower()


def _ranked(scenario: Scenario, names: list[str], measure: str) -> list[str]:
    """The components that have some of a measure, those with most first."""
    components = scenario.summary("component")
    return sorted(
        (name for name in names if components.mean(name, measure)), key=lambda x: -components.mean(x, measure)
    )


def _counted(scenario: Scenario, names: list[str], measure: str) -> str:
    if len(names) == 1:
        return names[0]
    return listing([f"{name} ({count(scenario.summary('component').mean(name, measure))})" for name in names], 3)


def _period(scenario: Scenario, interval: int) -> str:
    label = wording.periods(scenario.intervals("system").edges, scenario.blueprint)[interval]
    if scenario.clock.has_start:
        return label
    return f"the period {label}\N{NO-BREAK SPACE}{wording.elapsed_unit(scenario.blueprint)[1]}"


def _moment(scenario: Scenario, time: float) -> str:
    clock = scenario.clock
    size, unit = wording.elapsed_unit(scenario.blueprint)
    return clock.label(time) if clock.has_start else f"{time / size:,.6g}\N{NO-BREAK SPACE}{unit}"
