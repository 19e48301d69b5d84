"""The plain sentences that open a report."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from simkit import wording
from simkit.analysis.families import ALL_QUEUES
from simkit.experiments.comparing import MANY_UNFINISHED, Figure
from simkit.reporting.report import bottlenecks, peaks, totals
from simkit.reporting.report.growth import growing
from simkit.reporting.report.together import title
from simkit.reporting.scenario import SYSTEM, Scenario
from simkit.wording import count, listing, percent

TROUBLE = ("Bottleneck", "Worst period", "Still growing", "Stock", "Backlog")
"""The topics that say where and when the trouble is."""


class Finding(NamedTuple):
    topic: str
    text: str
    warning: bool = False


def findings(scenario: Scenario) -> list[Finding]:
    if not totals.population(scenario).any():
        return [Finding("Overall", "Nobody arrives in the time measured, so there is nothing to report.", True)]
    rules = [overall, bottleneck, worst_period, growth, backlog, stock]
    rules += [waiting, service, overflow, machines, lost, lost_parts]
    rules += [] if totals.is_closed(scenario) else [unfinished]
    return [finding for rule in rules if (finding := rule(scenario))]


def main_queue(scenario: Scenario) -> str | None:
    """Where most of the waiting is done, if anyone waits."""
    components = scenario.summary("component")
    waits = {name: components.mean(name, "mean_count") for name in scenario.waiting_places()}
    return max(waits, key=waits.__getitem__) if any(waits.values()) else None


def queues(scenario: Scenario) -> list[str]:
    """The waiting places that are there to be waited in."""
    places = scenario.waiting_places()
    return [part.name for part in scenario.blueprint.parts if part.role == "wait" and part.name in places]


def service_subject(scenario: Scenario) -> tuple[str, bool]:
    """The row whose service level sums up the model, and whether that is everybody's or only the worst queue's."""
    table, names = scenario.service("component"), queues(scenario)
    if ALL_QUEUES in table.rows or len(names) < 2:
        return (ALL_QUEUES if ALL_QUEUES in table.rows else names[0] if names else SYSTEM), True
    return min(names, key=lambda name: table.mean(name, "share_within", 2)), False


def has_backlog(scenario: Scenario, name: str) -> bool:
    """Whether enough are still in or outside a queue at the end for their waits so far to be worth telling."""
    still = scenario.service("component").mean(name, "remaining")
    return still >= max(5, 0.01 * scenario.summary("component").mean(name, "left"))


def overall(scenario: Scenario) -> Finding:
    system, clock, done = scenario.summary("system"), scenario.clock, totals.finished(scenario).mean()
    mean, p90 = (system.mean(SYSTEM, measure, np.nan) for measure in ("mean_time", "p90_time"))
    text = "In an average run, " if scenario.replications > 1 else "In this run, "
    initial = system.mean(SYSTEM, "initial")
    if not scenario.stores() and not totals.is_pulled(scenario):
        there = "there after the warm-up" if scenario.blueprint.warmup else "there at the start"
        besides = f" (besides {count(initial)} {there})" * bool(initial)
        text += f"{count(system.mean(SYSTEM, 'entered'))} arrive{besides} and "
    if np.isnan(mean):
        circling = totals.is_closed(scenario)
        return Finding(
            "Overall",
            f"{count(initial)} go round, and none leave." if circling else f"{text}none finish.",
            not circling,
        )
    rate = wording.number(float(totals.output(scenario).spread.mean))
    measured = wording.time(scenario.ends.mean() - scenario.blueprint.warmup, clock)
    text += f"{count(done)} finish in {measured}, which is {rate} {totals.per(scenario)}"
    if used := system.mean(SYSTEM, "used"):
        text += f", using {count(used)} parts"
    written = wording.notation(clock.unit_name, mean, clock)._replace(places=None)
    times = f"take {written.full(mean)} on average, and 9 in 10 are through within {written.full(p90)}"
    return Finding("Overall", f"{text}. They {times}.")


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
    length = components.mean(name, "mean_count")
    text = f"The {'longest' if len(busy) > 1 else 'only'} queue is {'' if _says_queue(name) else 'at '}"
    text += f"{title(scenario, name)}, with {count(length)} waiting on average"
    if np.isfinite(components.mean(name, "mean_time", np.nan)):
        text += f" and a mean wait of {wording.time(waits[name], clock)}"
        stuck = components.mean(name, "remaining")
        if stuck >= MANY_UNFINISHED * (stuck + components.mean(name, "left")):
            text += f", which leaves out the {count(stuck)} still waiting at the end"
    if delayed := components.mean(name, "share_delayed"):
        text += f". Of those who join it, {percent(delayed)} have to wait"
    members = {each: components.mean(each, "mean_count") for each in scenario.families.get(name, ())}
    if members and members[fullest := max(members, key=members.__getitem__)] > length * np.clip(
        2.5 / len(members), 0.25, 0.8
    ):
        text += f". {fullest} has {percent(members[fullest] / length)} of the waiting"
    longest = max(waits, key=waits.__getitem__)
    if waits[longest] > 1.1 * waits[name]:
        text += f". The longest mean wait is at {title(scenario, longest)}: {wording.time(waits[longest], clock)}"
    return Finding("Waiting", text + ".")


def worst_period(scenario: Scenario) -> Finding | None:
    if (profile := peaks.profile(scenario)) is None:
        return None
    if not profile.waiting.any():
        losses = np.nan_to_num(scenario.intervals("system")["lost"].mean[0])
        when = peaks.when(scenario, peaks.BY_PERIOD, [np.argmax(losses, keepdims=True)])
        text = f"Most are lost {when}: {count(losses.max())} of {count(losses.sum())}."
        return Finding("Worst period", text) if losses.any() else None
    if not profile.stands_out or len(found := profile.peaks()) > 3:
        return Finding("Worst period", f"No period stands out. The mean number waiting is {count(profile.usual)}.")
    worst, *ties = found
    text = f"Queues are longest {peaks.when(scenario, profile.view, [worst])}, "
    text += f"with {count(profile.waiting[worst].mean())} waiting on average, "
    text += f"against {count(profile.usual)} over the whole run."
    if ties:
        text += f" They are about as long {peaks.when(scenario, profile.view, ties)}."
    return Finding("Worst period", text)


def backlog(scenario: Scenario) -> Finding | None:
    """What becomes of the longest queue that a model starts with."""
    components, blueprint = scenario.summary("component"), scenario.blueprint
    names = [] if blueprint.warmup or totals.is_closed(scenario) else _ranked(scenario, queues(scenario), "initial")
    if not names:
        return None
    first, last = (components.mean(names[0], each) for each in ("initial", "remaining"))
    text = f"{title(scenario, names[0])} starts with {count(first)} waiting, and ends with {count(last)}."
    if scenario.every is not None:
        table = scenario.intervals("component")
        if len(cleared := (table["min_count"].mean[table.rows[names[0]][0]] < 0.5).nonzero()[0]):
            text += f" It is first cleared {peaks.when(scenario, peaks.BY_PERIOD, [cleared[:1]])}."
    return Finding("Backlog", text)


def service(scenario: Scenario) -> Finding | None:
    if scenario.within is None:
        return None
    target, (name, everybody) = wording.length(scenario.within, scenario.clock), service_subject(scenario)
    figure = scenario.figure("system" if name == SYSTEM else "component", (name,), "share_within", service=True)
    if np.isnan(figure.spread.mean):
        return None
    if name == SYSTEM:
        return Finding("Service level", f"{_share(figure)} are through within {target}.")
    table, names = scenario.service("component"), queues(scenario)
    text = "Overall" if name == ALL_QUEUES else f"At {title(scenario, name)}"
    text += f", {_share(figure)} wait no more than {target}"
    if not everybody:
        text += f", the lowest share of the {len(names)} queues"
    elif name == ALL_QUEUES and len(names) <= 4:
        text += ": " + listing([f"{percent(table.mean(each, 'share_within', np.nan))} at {each}" for each in names])
    components = scenario.summary("component")
    text += "." + " Those who give up count as misses." * any(components.mean(each, "reneged") for each in names)
    if has_backlog(scenario, name):
        still, inside = table.mean(name, "remaining"), table.mean(name, "share_waiting_within", np.nan)
        text += f" Of the {count(still)} still waiting at the end, {percent(inside)} are within {target}." * bool(
            inside >= 0
        )
    return Finding("Service level", text)


def overflow(scenario: Scenario) -> Finding | None:
    """Those who go to a second choice after a wait, and those who change lanes."""
    components, text = scenario.summary("component"), []
    for name in _ranked(scenario, [part.name for part in scenario.blueprint.parts], "overflowed")[:3]:
        share = percent(float(totals.share_of_queue(scenario, name, "overflowed").spread.mean), 1)
        times = count(components.mean(name, "overflowed"))
        text.append(f"From {name}, {times} ({share}) overflow{'s' * (times == '1')} to a second choice.")
    for name in queues(scenario):
        # A family's stay goes on through a change of lane, where a member's ends.
        moves = sum(components.mean(each, "left") for each in scenario.families.get(name, [name]))
        if (moves := moves - components.mean(name, "left")) >= 0.5:
            joined = count(components.mean(name, "entered"))
            text.append(f"The {joined} who join {title(scenario, name)} change lanes {_times(moves)} between them.")
    return Finding("Moving over", " ".join(text)) if text else None


def machines(scenario: Scenario) -> Finding | None:
    """The station that loses most time to causes other than a lack of work, and the emptiest-running vehicles."""
    components, resources, text = scenario.summary("component"), scenario.summary("resource"), []
    causes = {each: bottlenecks.CAUSES[each] for each in ("setup", "no_staff", "down", "maintenance")}
    stations = [part.name for part in scenario.blueprint.parts if part.role == "work"]
    losses = {name: {each: share for each in causes if (share := components.mean(name, each))} for name in stations}
    if any(losses.values()):
        name = max(losses, key=lambda each: sum(losses[each].values()))
        spent = listing([f"{percent(share)} {causes[each]}" for each, share in losses[name].items()])
        text.append(f"{title(scenario, name)} loses the most time: {spent}.")
        if oee := components.mean(name, "oee"):
            text.append(f"It does useful work {percent(oee)} of the time (its OEE).")
    for name in [each for each in resources.rows if resources.mean(each, "travelling")][:2]:
        busy, empty = (percent(resources.mean(name, each)) for each in ("utilization", "travelling"))
        text.append(f"{name}: in use {busy} of the time, which includes {empty} travelling empty.")
    return Finding("Lost time", " ".join(text)) if text else None


def stock(scenario: Scenario) -> Finding | None:
    table = scenario.summary("stock")
    names = sorted(table.rows, key=lambda name: -table.mean(name, "share_empty"))
    text = []
    for name in names[:3]:
        empty, orders = table.mean(name, "share_empty"), table.mean(name, "orders")
        state = f"is out of stock {percent(empty, 1)} of the time" if empty else "never runs out"
        ordered = f", and is ordered {_times(orders)}" * bool(orders)
        text.append(f"{name} {state}. It holds {count(table.mean(name, 'mean_count'))} on average{ordered}.")
    return Finding("Stock", " ".join(text), table.mean(names[0], "share_empty") > 0) if text else None


def lost_parts(scenario: Scenario) -> Finding | None:
    names = _ranked(scenario, sorted(scenario.stores()), "lost")
    total = totals.total(scenario, "component", names, "lost").mean()
    text = f"{count(total)} {'part is' if total == 1 else 'parts are'} lost, from {_counted(scenario, names, 'lost')}."
    return Finding("Parts lost", text) if total else None


def lost(scenario: Scenario) -> Finding | None:
    components, blueprint = scenario.summary("component"), scenario.blueprint
    parts = blueprint.parts
    total, stores = totals.lost(scenario).mean(), scenario.stores()
    quits = _ranked(scenario, [part.name for part in parts if part.impatient and part.name not in stores], "reneged")
    times = sum(components.mean(name, "reneged") for name in quits)
    gave_up = times if math.isnan(scenario.gave_up) or scenario.gave_up > times else scenario.gave_up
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
    share = f"{count(total)} ({percent(total / totals.population(scenario).mean(), 1)})"
    leave = f"{'leaves' if total == 1 else 'leave'} unserved"
    exits = _counted(scenario, _ranked(scenario, [part.name for part in parts if part.role == "exit"], "lost"), "lost")
    ways_out = [link for link in blueprint.links if link.kind == "renege" and parts[link.source].name in quits]
    quitters_are_lost = all(parts[link.target].lost or link.lost for link in ways_out)
    if quitters_are_lost and math.isclose(gave_up, total):
        return Finding("Lost", f"{share} {give_up} and {leave}. The overall times leave them out.", True)
    text = f"{share} {'is' if total == 1 else 'are'} lost, by the exit {exits}. The overall times leave them out."
    if quits:
        text += f" {'Of them' if quitters_are_lost else 'In all'}, {count(gave_up)} {give_up}."
    return Finding("Lost", text, True)


def unfinished(scenario: Scenario) -> Finding:
    system, blueprint, clock = scenario.summary("system"), scenario.blueprint, scenario.clock
    remaining, stores = totals.unfinished(scenario).mean(), scenario.stores()
    if not remaining:
        text, over = "Nobody is left inside at the end.", scenario.ends.mean() - blueprint.duration
        if blueprint.drain and over > 0:
            usually = " on average" * (scenario.replications > 1)
            text += f" Emptying takes {wording.time(over, clock)}{usually} after arrivals stop."
        return Finding("Unfinished", text)
    places = _ranked(scenario, [part.name for part in blueprint.parts if part.name not in stores], "remaining")
    where = f", in {_counted(scenario, places, 'remaining')}" if places else ""
    share = remaining / totals.population(scenario).mean()
    text = (
        f"{count(remaining)} ({percent(share, 1)}) {'is' if remaining == 1 else 'are'} still inside at the end{where}."
    )
    if not stores and (oldest := system.mean(SYSTEM, "oldest")):
        text += f" The earliest arrived {wording.time(oldest, clock)} before."
    if share >= MANY_UNFINISHED:
        text += " The overall times leave them out, and so may look too short."
    return Finding("Unfinished", text, bool(share >= MANY_UNFINISHED))


def growth(scenario: Scenario) -> Finding | None:
    found, blueprint = growing(scenario), scenario.blueprint
    if found is None:
        return _possible_growth(scenario)
    if not found:
        return None
    first = found[0]
    noun = "The queue at " if first.name in scenario.waiting_places() else "The number in "
    subject = first.name if _says_queue(first.name) else noun + title(scenario, first.name)
    text = (
        f"{subject} is still growing {'when arrivals stop' if blueprint.drain else 'at the end'}: "
        f"from {count(first.before)} at {wording.moment(first.since, blueprint)} "
        f"to {count(first.after)} at {wording.moment(first.until, blueprint)}."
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


def _times(number: float) -> str:
    return "once" if count(number) == "1" else f"{count(number)} times"


def _share(figure: Figure) -> str:
    """A share with its interval."""
    mean, low, high, _ = map(float, figure.estimate())
    written = wording.notation("%", mean, width=high - low)
    return written.full(mean) + (f" (95% sure: {span})" if (span := written.span(low, high)) else "")
