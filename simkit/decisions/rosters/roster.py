"""`sk.roster`, and its answer."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from simkit import wording
from simkit.blueprint import Blueprint
from simkit.decisions.answer import Answer, keeping
from simkit.decisions.rosters.duties import Duties, options_of
from simkit.errors import ModelError
from simkit.experiments.display import counted
from simkit.experiments.goal import Goal, as_goals
from simkit.experiments.judging import MET, MISSED, Cells, cells, worst
from simkit.experiments.runner import Runner, is_integer
from simkit.experiments.running import Measures
from simkit.model import Model
from simkit.reporting.plot.roster import draw_roster
from simkit.values import Schedule

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from simkit.decisions.rosters.search import RosterSearch


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Roster(Answer):
    """What `sk.roster` found.

    `table` has a row for each `team` and `shift`: its `count`, the paid `hours` of one person, and the `cost` of them
    all. `experiment` is that roster on replications that the search never saw. Where no roster met the goals, `best`,
    `schedules` and `cost` are None, and the rest describe the nearest.
    """

    best: dict[str, dict[Any, int]] | None
    """For each team, the number on each of its shifts."""
    schedules: dict[str, Schedule] | None
    """Each team's sum of shifts, so that `build(**schedules)` is the model with this roster."""
    cost: float | None
    """The wages for the whole of each shift that is worked in the measured run, breaks included."""
    on_duty: pd.DataFrame
    """How many of each team are on duty, from each time at which that changes."""
    runs_used: int
    """The replications in all."""
    _blueprint: Blueprint
    _end: float

    def brief(self) -> pd.DataFrame:
        used, several = self.table[self.table["count"] > 0], len(self.on_duty.columns) > 1
        names = [f"{team}: {shift}" if several else str(shift) for team, shift in used.index]
        columns = {
            "People": [*used["count"], used["count"].sum()],
            "Paid hours": [*(hours := used["count"] * used["hours"]), hours.sum()],
            "Wages": [*used["cost"], used["cost"].sum()],
        }
        text = {name: [_amount(each) for each in column] for name, column in columns.items()}
        return pd.DataFrame(text, index=pd.Index([*names, "In all"], name="Shift"))

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw who is on duty, and how the first goal that has periods fares in each."""
        goal = None
        if self.experiment is not None:
            (sample,) = self.experiment.samples.values()
            for at, target in enumerate(self.experiment.targets):
                if goal is None and target.every is not None:
                    goal = target, cells(target, sample, at)
        return draw_roster(ax, self._blueprint, self.on_duty, self._end, goal)


def roster(
    build: Callable[..., Model],
    wages: Mapping[str, float],
    *,
    shifts: Mapping[Any, Schedule] | Mapping[str, Mapping[Any, Schedule]],
    goals: Goal | Sequence[Goal],
    max_runs: int = 5000,
    seed: int = 0,
    every: Any = None,
    by: str | Sequence[str] | None = None,
    within: Any = None,
    measures: Measures | None = None,
    jobs: int | None = None,
    client: Any = None,
    progress: bool | None = None,
) -> Roster:
    """Search for the cheapest numbers of people on each of the `shifts` that meet the `goals`.

    `wages` has each team's hourly wage, under the name of the parameter of `build` that takes its Schedule. `shifts`
    is {name: Shift} for all teams, or has such a dict for each. `max_runs` is the most replications in all.
    `every`, `by`, `within` and `measures` are for the answer's experiment, and the rest is as for `sk.experiment`.

    A KeyboardInterrupt carries the answer so far as `.found`.
    """
    from simkit.decisions.rosters.search import RosterSearch

    options, goals = options_of(wages, shifts), as_goals(goals)
    if not goals:
        raise ModelError(
            "A roster needs goals=, or the cheapest would be nobody. Give one such as "
            'sk.Measure("Line", "share_within", within="20s").at_least(0.8, every="30min").'
        )
    if not is_integer(max_runs, 1):
        raise ModelError(f"max_runs={max_runs!r} must be a whole number of replications, such as 5000.")
    every = every or next((goal.every for goal in goals if goal.every), None)
    runner = Runner(
        seed, every=every, by=by, within=within, measures=measures, goals=goals,
        jobs=jobs, client=client, progress=progress, title="Roster", tables=False, lenient=True,
    )  # fmt: skip
    search = None
    with keeping(runner, lambda: _so_far(search)):
        search = RosterSearch(build, options, runner, int(max_runs))
        search.run()
    return _answer(search)


def _so_far(search: RosterSearch | None) -> Roster | None:
    if search is None or search.counts is None:
        return None
    if search.passed:
        return replace(found := _answer(search), answer=f"The search was interrupted. {found.answer}")
    text = f"The search was interrupted. The most promising roster so far has {_size(search.duties, search.counts)}. "
    return _roster(search, text + "It has not passed the final check, and may miss the goals.", None, stands=True)


def _answer(search: RosterSearch) -> Roster:
    check, counts = search.check, search.counts
    assert check is not None and counts is not None
    (label,) = check.labels
    own = check.verdicts(label)
    found, size = worst(own), _size(search.duties, counts)
    if found.verdict == MET:
        text = f"The cheapest roster found has {size}. It meets the goal{'s' * (len(own) > 1)} on "
        text += f"{check.count(label):,} fresh runs. {' '.join(each.told() for each in own)}"
        text += f" The search took {counted(search.runs, 'run')}."
    elif search.hopeless:
        text = f"No roster meets the goal, however many are on each shift. {found.told()}"
        goal = cells(found.target, check.sample(label), [each.target for each in own].index(found.target))
        text += _gap(search, goal) or " Something other than these teams holds it back."
    else:
        text = f"No roster was shown to meet the goals in {counted(search.runs, 'run')}. The nearest has {size}. "
        text += f"{found.told()} Raise max_runs, or ease the goal."
    return _roster(search, text, check, stands=found.verdict == MET)


def _gap(search: RosterSearch, goal: Cells) -> str:
    """The first time at which a goal is missed and a team has no shift, if there is one."""
    duties = search.duties
    starts = duties.edges[:-1]
    missed = np.pad((goal.verdicts == MISSED).any(axis=0), 1)[goal.edges.searchsorted(starts, "right")]
    for team, own in zip(duties.teams, duties.staff(np.ones(len(duties.options), int)), strict=True):
        if (bare := (own == 0) & missed & (starts < search.blueprint.duration)).any():
            first = int(bare.argmax())
            end = duties.edges[first + np.append(own[first:] > 0, True).argmax()]
            since, until = (wording.spaced(wording.moment(each, search.blueprint)) for each in (starts[first], end))
            return f" No shift of {team} is on duty from {since} to {until}: offer one that is."
    return ""


def _amount(value: float) -> str:
    return wording.number(float(value), 0 if round(value, 2) == round(value) else 2)


def _size(duties: Duties, counts: np.ndarray) -> str:
    """ "12 agents on 96 paid hours, and costs 1,920"."""
    sizes = [counts[duties.team == at].sum() for at in range(len(duties.teams))]
    teams = [f"{size:,} {team.replace('_', ' ')}" for size, team in zip(sizes, duties.teams, strict=True)]
    hours, cost = _amount(duties.hours @ counts), _amount(duties.cost(counts))
    return f"{wording.listing(teams, len(teams))} on {hours} paid hours, and costs {cost}"


def _roster(search: RosterSearch, text: str, check: Runner | None, *, stands: bool) -> Roster:
    duties, counts = search.duties, search.counts
    assert counts is not None
    index = pd.MultiIndex.from_tuples([each[:2] for each in duties.options], names=["team", "shift"])
    best: dict[str, dict[Any, int]] = {team: {} for team in duties.teams}
    for option, count in zip(duties.options, counts.tolist(), strict=True):
        best[option.team][option.name] = count
    staff = pd.DataFrame(duties.staff(counts).T, pd.Index(duties.edges[:-1], name="start"), duties.teams)
    return Roster(
        answer=text,
        table=pd.DataFrame({"count": counts, "hours": duties.hours, "cost": counts * duties.costs}, index),
        experiment=None if check is None else check.experiment(),
        best=best if stands else None,
        schedules=duties.schedules(counts) if stands else None,
        cost=duties.cost(counts) if stands else None,
        on_duty=staff[staff.diff().ne(0).any(axis=1)],
        runs_used=search.runs,
        _blueprint=search.blueprint,
        _end=duties.edges[-1],
    )
