"""Which scenario is best, whether the goals are met, and what each scenario does against the base."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from simkit import wording
from simkit.experiments.comparing import UNFINISHED
from simkit.experiments.judging import MET, MISSED, Target, Verdict, distance, judge
from simkit.reporting.report.findings import Finding
from simkit.reporting.report.headline import TOO_SMALL, Change, Headline, other_demand
from simkit.reporting.scenario import Scenario


class Goals:
    """How each scenario does against each goal."""

    def __init__(self, targets: Sequence[Target], scenarios: Sequence[Scenario]) -> None:
        self.targets = targets
        self.standings: dict[str, list[Verdict]] = {
            each.label: judge(targets, each.sample) if each.sample else [] for each in scenarios
        }

    def are_met(self, scenario: Scenario) -> bool:
        return all(each.verdict == MET for each in self.standings[scenario.label])

    def distance(self, scenario: Scenario) -> tuple[int, float]:
        """How many goals it misses, and how far it is from those not met."""
        own = self.standings[scenario.label]
        return sum(each.verdict == MISSED for each in own), distance(own)

    def finding(self, scenarios: Sequence[Scenario], goal: int) -> Finding:
        """Who meets one goal, and how the first scenario does."""
        base = scenarios[0]
        own = self.standings[base.label][goal]
        mean = float(own.estimate.mean)
        value = wording.notation_of(own.target.measure, mean).full(mean)
        state = {MET: "met", MISSED: "missed"}.get(own.verdict, "too close to call")
        text = f"{wording.capital(own.target.text)}: {state}"
        text += f" {'by' if own.verdict in (MET, MISSED) else 'for'} {named(base)}" * (len(scenarios) > 1)
        text += f", with {value}{f' at worst, {own.where}' * bool(own.where)}." if np.isfinite(mean) else "."
        text += own.remark
        meeting = [named(each) for each in scenarios[1:] if self.standings[each.label][goal].verdict == MET]
        if own.verdict == MET and len(meeting) == len(scenarios) - 1 > 0:
            text += " Every scenario meets it."
        elif meeting:
            text += f" {'Also met' if own.verdict == MET else 'Met'} by {wording.listing(meeting)}."
        return Finding("Goal", text, own.verdict != MET)


def named(scenario: Scenario) -> str:
    return "the base" if scenario.label.lower() == "base" else f"“{scenario.label}”"


def best(scenarios: Sequence[Scenario], figures: Sequence[Headline], goals: Goals) -> tuple[Finding, list[Scenario]]:
    """The answer in a few sentences, and the scenarios that it calls best."""
    base, deciding = scenarios[0], [each for each in figures if each.decides]
    if base.replications == 1:
        return Finding("Best", "One run cannot tell which scenario is best. Run more replications.", True), []
    options = [each for each in scenarios if not other_demand(each, base)]
    what_ifs = [named(each) for each in scenarios if other_demand(each, base)]
    aside = f" Demand is different in {wording.listing(what_ifs)}, which is therefore not ranked." * bool(what_ifs)
    meeting = [each for each in options if goals.are_met(each)]
    plural = "s" * (len(goals.targets) > 1)
    if not meeting:
        nearest = min(options, key=goals.distance)
        text = f"No scenario is shown to meet the goal{plural}. The nearest is {named(nearest)}"
        text += "." if goals.distance(nearest)[0] else ", which is too close to call: more replications may settle it."
        return Finding("Best", text + _gains(nearest, base, deciding) + aside, True), []
    if len(options) == 1:
        return Finding("Best", aside.strip()), []
    costs = [each for each in deciding if each.own and each.own.kind == "cost"]
    deciding = costs if costs and goals.targets else deciding  # the goals then stand for all else
    leaders = {each: _leaders(meeting, each) for each in deciding}
    winners = [each for each in meeting if all(each.label in map(_label, found) for found in leaders.values())]
    among = f" of those that meet the goal{plural}" * (len(meeting) < len(options))
    doubt = _too_close([each for each in options if each not in meeting and not goals.distance(each)[0]])
    if len(meeting) == 1:
        text = f"Only {named(meeting[0])} {'is shown to meet' if doubt else 'meets'} the goal{plural}."
        text += _gains(meeting[0], base, figures)
    elif not winners:
        text = f"The scenarios{among.removeprefix(' of those')} trade off. {_strengths(leaders, len(meeting))}"
    elif len(winners) == len(meeting):
        text = f"No scenario{among} is clearly better than another by a size that matters."
    elif len(winners) > 1:
        text = f"{wording.listing([*map(named, winners)])} are best{among}, and cannot be told apart"
        text += f" by {wording.listing([each.label for each in deciding])}." if deciding[0].own else "."
        other = next(each for each in winners if each is not base)
        text += _gains(
            other, base, [*deciding, *(each for each in figures if each not in deciding)], f" With {named(other)}:"
        )
    else:
        text = f"{named(winners[0])} is best{among}." + _gains(winners[0], base, deciding)
        text += _runner_up(winners[0], [each for each in meeting if each is not winners[0]], base, deciding)
    text = text[0].upper() + text[1:] + doubt + aside
    return Finding("Best", text), winners if len(winners) < max(len(meeting), 2) else []


def _too_close(scenarios: Sequence[Scenario]) -> str:
    """A sentence on those that are left out of the ranking though they miss no goal, since one may be the cheapest."""
    if not scenarios:
        return ""
    names, verb = wording.listing([*map(named, scenarios)]), "are" if len(scenarios) > 1 else "is"
    return (
        f" {names[0].upper()}{names[1:]} {verb} too close to call, and so not ranked: more replications may settle it."
    )


def against_base(changes: Sequence[Change]) -> str:
    """What a scenario does against the base, in a few sentences."""
    first = changes[0]
    if all(each.verdict == "No difference" for each in changes):
        return "It makes no difference."
    if first.base.replications == 1:
        return "One run cannot tell its differences from chance."
    text = []
    if more := other_demand(first.scenario, first.base):
        text.append(
            f"{wording.percent(abs(more))} {'more' if more > 0 else 'fewer'} arrive, so it is no better or worse."
        )
    deciding = [each for each in changes if each.headline.decides]
    text += [each.told() for each in deciding if each.direction]
    if any(each.verdict == UNFINISHED for each in deciding):
        text.append("The times cannot be compared, since they leave out too many who are unfinished at the end.")
    elif not any(each.direction for each in deciding):
        small = all(each.verdict in (TOO_SMALL, "No difference") for each in deciding)
        text.append(
            "Any difference is too small to matter." if small else "There is no clear difference: it may be chance."
        )
    return " ".join(text)


def settings(parameters: dict[str, Any], base: dict[str, Any]) -> str:
    """The parameters that differ from those of the base."""
    return ", ".join(
        f"{name} = {wording.setting(value)}" + (f" (base: {wording.setting(base[name])})" if name in base else "")
        for name, value in parameters.items()
        if name not in base or repr(base[name]) != repr(value)
    )


def _label(scenario: Scenario) -> str:
    return scenario.label


def _ranked(scenarios: Sequence[Scenario], figure: Headline) -> list[Scenario]:
    return sorted(scenarios, key=lambda each: np.nan_to_num(-figure.better * figure.of(each).mean, nan=np.inf))


def _leaders(scenarios: Sequence[Scenario], figure: Headline) -> list[Scenario]:
    """The best by one figure, and those that are not clearly behind it by a size that matters."""
    top, *others = _ranked(scenarios, figure)
    return [top, *(each for each in others if Change(figure, each, top).direction * figure.better >= 0)]


def _gains(scenario: Scenario, base: Scenario, figures: Sequence[Headline], lead: str = "") -> str:
    """Its first clear gain on the base and its first clear loss, with how sure the first of these is."""
    changes = [Change(each, scenario, base) for each in figures if scenario is not base]
    gains, losses = ([each for each in changes if each.tone == tone] for tone in ("good", "bad"))
    told = [each.told(surely=not at) for at, each in enumerate([*gains[:1], *(losses or gains[1:])[:1]])]
    return " ".join([lead, *told]) if told else ""


def _runner_up(winner: Scenario, others: Sequence[Scenario], base: Scenario, figures: Sequence[Headline]) -> str:
    for figure in figures:
        change = Change(figure, second := _ranked(others, figure)[0], winner)
        if change.tone == "bad" and second is not base:
            before, after = map(change.notation.full, (change.before, change.after))
            return f" Next is {named(second)} ({figure.label}: {after} against {before})."
    return ""


def _strengths(leaders: dict[Headline, list[Scenario]], options: int) -> str:
    """Who is best at what, leaving out the figures in which all are level."""
    strengths: dict[str, list[str]] = {}
    for figure, (top, *level) in leaders.items():
        if len(level) + 1 < options:
            mean = float(figure.of(top).mean)
            value = wording.notation(figure.unit, mean, top.clock).full(mean)
            label = figure.label if figure.own else figure.label[0].lower() + figure.label[1:]
            strengths.setdefault(named(top), []).append(f"{label} ({value})")
    text = "; ".join(f"{name} is best on {wording.listing(each, 3)}" for name, each in strengths.items())
    return f"{text[0].upper()}{text[1:]}."
