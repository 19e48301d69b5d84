"""The shifts that a roster may use, laid out on a model's clock: who is on duty when, and at what cost."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from simkit.analysis.window import refuse_if_too_many
from simkit.blueprint import Blueprint
from simkit.clock.notation import is_number
from simkit.errors import ModelError, refuse
from simkit.experiments.runner import is_integer
from simkit.limits import limits
from simkit.values import Schedule
from simkit.values.base import brief

_EXAMPLE = '{"early": sk.Shift("08:00", "8h"), "late": sk.Shift("12:00", "8h")}'


class Option(NamedTuple):
    """One shift of one team. A roster is an array with a count for each option."""

    team: str
    name: Any
    shift: Schedule
    wage: float


def options_of(wages: Any, shifts: Any) -> list[Option]:
    """The options that `sk.roster` was given, checked. `shifts` is for all teams, or has a dict for each."""
    if not isinstance(wages, Mapping) or not wages or not all(isinstance(team, str) for team in wages):
        raise ModelError(
            f"The teams are {brief(wages)}. Give each parameter of build that takes a schedule, "
            'with its hourly wage: {"agents": 20}.'
        )
    if not isinstance(shifts, Mapping) or not shifts:
        raise ModelError(f"shifts={brief(shifts)} names no shift to choose from. Write shifts={_EXAMPLE}.")
    own = shifts if all(isinstance(each, Mapping) for each in shifts.values()) else dict.fromkeys(wages, shifts)
    if (size := sum(map(len, own.values()))) > limits.shifts:
        raise ModelError(
            f"The roster has {size:,} shifts to choose from, over all its teams, and the limit is {limits.shifts:,}. "
            "Offer fewer, such as by starting them on the hour, or raise sk.limits.shifts."
        )
    problems = [
        f"shifts= is by team, and {team!r} is not one. The teams are: {', '.join(wages)}."
        for team in own
        if team not in wages
    ]
    for team, wage in wages.items():
        if not (is_number(wage) and 0 < wage < math.inf):
            problems.append(f"The wage of {team!r} is {brief(wage)}. It must be a number above 0, for an hour.")
        if not own.get(team):
            problems.append(f"shifts= is by team, and has none for {team!r}.")
    options = [Option(team, name, shift, wages[team]) for team in wages for name, shift in own.get(team, {}).items()]
    problems += dict.fromkeys(
        f'The shift {each.name!r} is {brief(each.shift)}. It must be a Shift, such as sk.Shift("08:00", "8h").'
        for each in options
        if not isinstance(each.shift, Schedule) or not all(is_integer(value, 0) for value in each.shift.parts())
    )
    refuse("The roster", problems)
    return options


def schedules_of(options: list[Option], counts: np.ndarray) -> dict[str, Schedule]:
    """Each team's sum of shifts."""
    terms: dict[str, list[Schedule]] = {each.team: [] for each in options}
    for each, count in zip(options, counts.tolist(), strict=True):
        terms[each.team].append(count * each.shift)
    return {team: sum(own[1:], own[0]) for team, own in terms.items()}


class Duties:
    """The options over a run that is cut into spans, in each of which nobody comes or goes."""

    def __init__(self, options: list[Option], blueprint: Blueprint, first: float, every: float | None) -> None:
        """Spans also end with each period of the goals. Those are `every` long, and one starts at `first`."""
        self.options, self.teams = options, list(dict.fromkeys(each.team for each in options))
        self.team = np.array([self.teams.index(each.team) for each in options])
        """The position of each option's team."""
        timetables = [each.shift.timetable(blueprint.clock) for each in options]
        end = blueprint.duration
        if blueprint.drain:  # a shift that comes once may go on into the drain
            end = max([end, *(each.steady_from for each in timetables if not each.period)])
        blocks = [np.array(list(each.blocks_before(end))).T for each in timetables]
        refuse_if_too_many(end / (every or end) * len(options), "The goals' every=", "Use longer periods")
        cuts = blueprint.clock.snap_all(np.arange(first % every, end, every) if every else [])
        self.periods, self.every = np.unique([0, *cuts[cuts < end], end]), every
        self.edges = np.unique(np.concatenate([self.periods, *(each[0].clip(0) for each in blocks)]))
        self.on_duty = np.array([own[2][own[0].searchsorted(self.edges[:-1], "right") - 1] for own in blocks], int).T
        """By span and option."""
        if crowded := [each.name for each, most in zip(options, self.on_duty.max(axis=0), strict=True) if most > 1]:
            raise ModelError(f"The shift {crowded[0]!r} has several people on duty at once. Give one person's hours.")
        if not self.on_duty.any():
            raise ModelError(
                f"No shift is on duty between {blueprint.clock.describe(0)} and {blueprint.clock.describe(end)}. "
                "Check the shifts against the model's start and duration."
            )
        self.paid = np.array([_paid_time(each.shift, blueprint) for each in options])
        self.hours = self.paid * blueprint.clock.seconds / 3600
        self.costs = self.hours * [each.wage for each in options]
        self.usable = self.on_duty.any(axis=0)

    def staff(self, counts: np.ndarray) -> np.ndarray:
        """How many are on duty, by team and span."""
        return np.array([self.on_duty @ (counts * (self.team == team)) for team in range(len(self.teams))])

    def cost(self, counts: np.ndarray) -> float:
        return round(float(self.costs @ counts), 9)

    def schedules(self, counts: np.ndarray, staff: np.ndarray | None = None) -> dict[str, Schedule]:
        """Each team's schedule. Where `staff` is given, that takes the place of the shifts until the last span ends."""
        schedules = schedules_of(self.options, counts)
        if staff is None:
            return schedules
        for team, usual, own in zip(self.teams, self.staff(counts), staff, strict=True):
            if (usual != own).any():
                changed = Schedule(dict(zip(self.edges.tolist(), [*own.tolist(), 0], strict=True)))
                schedules[team] = changed + schedules[team].between(self.edges[-1], None)
        return schedules


def _paid_time(shift: Schedule, blueprint: Blueprint) -> float:
    """The whole length of each duty that reaches into the measured run, or else of the first that there is."""
    start, end = blueprint.warmup, blueprint.duration
    timetable = shift.paid().timetable(blueprint.clock)
    duties = [(on, off) for on, off, value in timetable.blocks_before(end, start) if value]
    if not duties:
        around = timetable.blocks_before(end if timetable.period else math.inf)
        duties = [(on, off) for on, off, value in around if value][:1]
    duties = [(on, off) if math.isfinite(off - on) else (max(on, start), max(on, end)) for on, off in duties]
    if len(duties) > 1:
        (first_on, _), (last_on, last_off) = duties[0], duties[-1]
        # A night shift at both ends of the run is one duty, cut in two.
        if first_on < start and last_off > end and blueprint.clock.snap((end - last_on) - (start - first_on)) <= 0:
            duties = duties[1:]
    return sum(off - on for on, off in duties)
