"""The search for a roster: from plenty of staff down in long steps, then in short ones, and last fresh checks."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from itertools import count
from typing import Any

import numpy as np

from simkit.decisions.rosters import covering
from simkit.decisions.rosters.covering import Constraints
from simkit.decisions.rosters.duties import Duties, Option, schedules_of
from simkit.decisions.rosters.margins import Cell, Margins, margins_of
from simkit.decisions.rosters.outlook import Outlook, Tryout, step_of
from simkit.decisions.rosters.slopes import Nudges
from simkit.errors import ModelError, RunError
from simkit.experiments.judging import MET, MISSED, worst
from simkit.experiments.runner import Runner
from simkit.experiments.scenarios import built, checked
from simkit.model import Model
from simkit.values import Schedule

LABEL = "Roster"
MOST_STAFF = 4096
"""The most of each team that are tried at once, in the search for a roster that is good enough to start from."""
_FEW = 4
"""The replications of a rough look."""
_HOPE = 1.5
"""By how many standard errors a margin may be better than it seems, in the choice of what to try next."""
_FIRST = 1_000_000
"""The number of the first replication, so that a check of the user's own with the same seed is a fresh one."""
_ROUGH, _SEARCH, _FINAL = 0.2, 0.5, 0.3
"""The shares of the runs by which the long steps end, by which the short ones end, and that a check should need."""


class RosterSearch:
    """Runs the stages in order. `counts` is always the most promising roster so far."""

    def __init__(self, build: Callable[..., Model], options: list[Option], runner: Runner, max_runs: int) -> None:
        self._build, self._runner, self._max_runs = build, runner, max_runs
        model = built(build, schedules_of(options, np.ones(len(options), int)), "one on each shift")
        self.blueprint = checked({"one on each shift": model})["one on each shift"].blueprint
        runner.add({LABEL: model})
        timed = [(each.every, each.start or 0) for each in runner.targets if isinstance(each.every, float | int)]
        every, first = min(timed, default=(None, 0))
        self.duties = Duties(options, self.blueprint, max(first, self.blueprint.warmup), every)
        self._nudges = Nudges(self.duties, runner.targets)
        self.counts: np.ndarray | None = None
        self.check: Runner | None = None
        """The fresh replications of `counts`, once there are any."""
        self.passed = False
        """Whether those have shown that it meets the goals."""
        self.hopeless = False
        """Whether a goal is missed however many staff there are."""
        self.runs, self._next = 0, _FIRST
        self._trials: list[Tryout] = []
        self._rules: list[Constraints] = []
        """What has been learnt from rosters that could not be run."""
        self._sound, self._problem = np.ones(len(options), int), ""
        """The last roster that could be run, and why the last that could not be run failed."""
        nudges = len(list(self._nudges.around(self._sound, self.duties.staff(self._sound))))
        if max_runs < (fewest := max(20 * nudges, 300)):
            raise ModelError(f"max_runs={max_runs} is too few for these shifts and goals. Allow {fewest:,} or more.")

    def run(self) -> None:
        self._runner.expect(int((_SEARCH + _FINAL) * self._max_runs))
        counts = self._plenty()
        if self.hopeless:
            return
        share = 1 / 3
        while share * self.duties.staff(counts).max() >= 1.5 and share > 0.02:
            counts, share = self._descend(counts, share), share / 2
        self._confirm(self._refine(counts))
        if self.passed:
            self._economize()

    def _plenty(self) -> np.ndarray:
        """Double the staff until every cell has been met. Some goals, such as a cost, are met only by few."""
        duties, runner, met = self.duties, self._fresh(), set[Cell]()
        shape = len(duties.teams), len(duties.edges) - 1
        everywhere = covering.cheapest(duties, covering.at_least(duties, np.ones(shape, int)))
        counts, last = everywhere, None
        for level in 2 ** np.arange(MOST_STAFF.bit_length()):
            self._start(runner, {int(level): duties.schedules(level * everywhere)}, _FEW)
            if (margins := self._margins(runner, int(level))) is not None and margins != last:
                counts, last = level * everywhere, margins
                self._sound = counts
                met |= {cell for cell, margin in margins.items() if margin.mean >= 0}
                if margins and met >= margins.keys():
                    self.counts = counts
                    return counts
        self.counts, check = counts, self._begin_check(counts, 30)
        if self._margins(check, LABEL) is None:
            raise self._failure()
        self.hopeless = worst(check.verdicts(LABEL, 0.999)).verdict == MISSED
        self.check = check if self.hopeless else None
        return counts

    def _descend(self, counts: np.ndarray, share: float) -> np.ndarray:
        """Move by up to a `share` of the staff at a time, on a few replications, until the cost settles."""
        while self.runs < _ROUGH * self._max_runs:
            cost = self.duties.cost(self._try(counts, share, _FEW, _FEW))
            counts = self.counts = self._outlook(share).choice()
            if self.duties.cost(counts) >= (1 - share / 5) * cost:
                break
        return counts

    def _refine(self, counts: np.ndarray) -> np.ndarray:
        """Move in short steps, on more replications each time that the cost fails to fall."""
        runs, least, screened, hopefuls = 16, math.inf, set(), []
        while True:
            self._try(counts, 0, runs, 2 * _FEW)
            outlook = self._outlook(0)
            counts = self.counts = outlook.choice()
            cost = self.duties.cost(counts)
            if cost > 0.995 * least:
                runs = min(int(1.5 * runs), self._max_runs // 16)
            least = min(least, cost)
            if self.runs + runs > (_SEARCH - 0.04) * self._max_runs:
                return counts
            # Runs of a roster that might just do settle more than those of one that is already thought to.
            if self.duties.cost(hopeful := outlook.choice(_HOPE)) < cost:
                counts = hopeful
            elif outlook.tried(counts):
                if cost not in screened:
                    screened.add(cost)
                    hopefuls = self._screen(counts, outlook)
                if hopefuls:
                    counts = hopefuls.pop(0)
                elif outlook.is_settled():
                    return counts

    def _screen(self, counts: np.ndarray, outlook: Outlook) -> list[np.ndarray]:
        """The neighbours of a roster that a few runs do not rule out. A straight line misjudges small teams."""
        rosters, runner = [counts, *outlook.neighbours(counts, min(20, self._max_runs // 100))], self._fresh()
        self._start(runner, dict(enumerate(map(self.duties.schedules, rosters))), 2 * _FEW)
        before, *others = (self._margins(runner, at) for at in range(len(rosters)))
        pairs = zip(rosters[1:], others, strict=True)
        hopefuls = [each for each, after in pairs if before and after and outlook.might_do(counts, before, after)]
        return sorted(hopefuls, key=self.duties.cost)[:3]

    def _confirm(self, counts: np.ndarray) -> None:
        """Run the roster afresh until it meets the goals. One that is not going to is mended, and run afresh again."""
        for caution in count(1):
            self.counts, most = counts, int(0.75 * self._left)
            self.check = self._begin_check(counts, min(most, 100))
            self.passed = self._passes(self.check, counts, most)
            if self.passed or self._final_runs() < self._max_runs // 20:
                if self._margins(self.check, LABEL) is None:
                    raise self._failure()
                return
            if self._final_runs() > self._max_runs // 10:
                self._try(counts, 0, 2 * _FEW, 2 * _FEW)
            counts = self._outlook(0, max(self._final_runs() // 2**caution, 1)).choice()

    def _economize(self) -> None:
        """Spend what is left on cheaper rosters, the likeliest first. One may have looked short only by chance."""
        while self._left >= self._max_runs // 10:
            assert self.counts is not None
            most = self._left
            outlook, cost = self._outlook(0, most), self.duties.cost(self.counts)
            choices = (outlook.choice(errors) for errors in (-1, -0.5, 0, 0.5, 1))
            counts = next((each for each in choices if self.duties.cost(each) < cost), None)
            if counts is None or not outlook.could_pass(counts):
                return
            check = self._begin_check(counts, min(most, 100))
            if self._passes(check, counts, most):
                self.counts, self.check = counts, check

    def _passes(self, check: Runner, counts: np.ndarray, most: int) -> bool:
        """Whether a check shows in so many runs that a roster meets the goals. It stops once that is unlikely."""
        trials = self._trials
        while (margins := self._margins(check, LABEL)) is not None:
            runs, passed = check.count(LABEL), worst(check.verdicts(LABEL)).verdict == MET
            self._trials = [*trials, Tryout(counts, margins, runs, {}, {}, 0)]
            if passed or runs >= most or not self._outlook(0, most).could_pass(counts):
                return passed
            self._extend(check, {LABEL: min(runs + max(runs // 3, 100), most)})
        self._rule_out(counts)
        return False

    @property
    def _left(self) -> int:
        return self._max_runs - self.runs

    def _final_runs(self) -> int:
        """The replications in which the next final check should pass. It leaves some for bad luck."""
        return int(min(_FINAL * self._max_runs, 0.6 * self._left))

    def _outlook(self, share: float, final_runs: int | None = None) -> Outlook:
        return Outlook(self.duties, self._nudges, self._trials, self._rules, share, final_runs or self._final_runs())

    def _try(self, counts: np.ndarray, share: float, runs: int, nudged: int) -> np.ndarray:
        """Add a roster to the trials, and its slopes to those known. Each of its nudges gets `nudged` runs.

        Returns the roster that was tried, which is the last sound one if this one cannot be run.
        """
        duties, staff, runner = self.duties, self.duties.staff(counts), self._fresh()
        nudges = list(self._nudges.around(counts, step_of(staff, share)))
        variants = {each.tobytes(): each for nudge in nudges for each in nudge[:2]} | {staff.tobytes(): staff}
        labels = {key: LABEL if key == staff.tobytes() else at for at, key in enumerate(variants)}
        scenarios = {labels[key]: duties.schedules(counts, each) for key, each in variants.items()}
        nudged = max(1, min(nudged, self._max_runs // 25 // len(variants)))
        self._start(runner, scenarios, nudged)
        found = {key: self._margins(runner, label) for key, label in labels.items()}
        if (centre := found[staff.tobytes()]) is not None:
            self._extend(runner, {LABEL: runs})
        if centre is None or (margins := self._margins(runner, LABEL)) is None:
            self._rule_out(counts)
            return self._try(self._sound, share, runs, nudged)
        across, upwards = [], []
        for nudge in nudges:
            more, fewer = (each if found[each.tobytes()] else staff for each in nudge[:2])
            above, below = (found[each.tobytes()] or centre for each in (more, fewer))
            across.append((nudge._replace(more=more, fewer=fewer), above, below))
            upwards.append((nudge._replace(more=more, fewer=staff), above, centre))
        slopes, rises = (self._nudges.slopes(list(margins), each) for each in (across, upwards))
        self._trials.append(Tryout(counts, margins, runs, slopes, rises, nudged / (4 if share else 1)))
        self._sound = counts
        return counts

    def _rule_out(self, counts: np.ndarray) -> None:
        """Keep clear of a roster that cannot be run. It may lack a whole team, or anybody at some time, or enough."""
        duties = self.duties
        staff, sound = duties.staff(counts), duties.staff(self._sound)
        if not (staff < sound).any():
            raise self._failure()
        if (empty := (sound.sum(axis=1) > 0) & (staff.sum(axis=1) == 0)).any():
            self._rules.append(Constraints(1.0 * (empty[duties.team] & duties.usable)[None], np.ones(1)))
        elif (gaps := (sound > 0) & (staff == 0)).any():
            self._rules.append(covering.at_least(duties, gaps.astype(int)))
        else:
            self._rules.append(covering.at_least(duties, (staff + 1) * (staff < sound)))

    def _begin_check(self, counts: np.ndarray, runs: int) -> Runner:
        check = self._fresh(tables=True)
        self._start(check, {LABEL: self.duties.schedules(counts)}, runs)
        return check

    def _failure(self) -> RunError:
        return RunError(f"The search needs a roster that the model could not run. {self._problem}")

    def _fresh(self, *, tables: bool = False) -> Runner:
        """A runner on replications that nothing has seen."""
        self._next += self._max_runs
        return self._runner.afresh(self._next, tables=tables)

    def _start(self, runner: Runner, scenarios: Mapping[Any, dict[str, Schedule]], runs: int) -> None:
        """Run each of the scenarios that the model does not refuse."""
        for label, schedules in scenarios.items():
            try:
                runner.add({label: built(self._build, schedules, LABEL)})
            except ModelError as error:
                self._problem = str(error)
        self._extend(runner, {label: runs for label in scenarios if label in runner.labels})

    def _extend(self, runner: Runner, counts: Mapping[Any, int]) -> None:
        before = runner.runs
        try:
            runner.extend(counts)
        finally:
            self.runs += runner.runs - before

    def _margins(self, runner: Runner, label: object) -> Margins | None:
        """None for a scenario that could not be run."""
        if label not in runner.labels or label in runner.problems:
            self._problem = runner.problems.get(label, self._problem)
            return None
        return margins_of(runner.sample(label), runner.goals, runner.targets)
