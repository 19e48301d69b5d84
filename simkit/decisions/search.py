"""The search behind `sk.optimize` and `sk.calibrate`: it spends replications where they may change the answer."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from simkit.decisions.belief import Belief, Trial
from simkit.decisions.space import Point, Space
from simkit.errors import ModelError
from simkit.experiments.confidence import t_value
from simkit.experiments.judging import MET, MISSED, TOO_CLOSE, worst
from simkit.experiments.runner import Runner, is_integer
from simkit.experiments.sample import Sample
from simkit.experiments.scenarios import check_parameters
from simkit.model import Model

FRESH = 1_000_000
"""The number of the finalists' first replication. The search itself counts from 0, and stays below it."""
FEWEST_RUNS = 20
_ROUNDS = 40
_SURVEY = 0.35
"""The share of the search's runs that goes to the whole space, before it keeps to the leader's surroundings."""
_PATIENCE, _PATIENCE_WITHOUT_HOPE = 8, 4
"""The search ends after so many rounds in which nothing could beat the leader, or nothing could meet the goals."""


class Search:
    """Looks for the candidate whose `score` is least among those that meet the runner's goals."""

    def __init__(
        self,
        build: Callable[..., Model],
        space: Any,
        where: Callable[..., Any] | None,
        runner: Runner,
        score: Callable[[Sample], float],
        max_runs: int,
        least_runs: int = 1,
    ) -> None:
        """No candidate gets fewer than `least_runs`, if the budget allows."""
        if not (is_integer(max_runs, FEWEST_RUNS) and max_runs <= FRESH):
            raise ModelError(f"max_runs={max_runs!r} must be a whole number from {FEWEST_RUNS} to {FRESH:,}.")
        rng = np.random.default_rng(runner.seed)
        self.space, self.runner, self.fresh = Space(space, where, rng), runner, runner.afresh(FRESH)
        check_parameters(build, dict.fromkeys(self.space.axes), "this space")
        self.trials: dict[Point, Trial] = {}
        self.finalists: list[Point] = []
        """In the order in which the search expects them to do, goals aside."""
        self.belief = Belief(self.space, len(runner.goals), rng)
        self._build, self._score, self._max_runs = build, score, max_runs
        self.places = int(min(3 + (max_runs >= 400) + (max_runs >= 1000), self.space.size))
        """How many finalists there are to be."""
        self._final_runs = min(max(3, max_runs // (5 * self.places)), 200)
        """The replications that each of them is sure to get."""
        self._budget = max_runs - self._final_runs * self.places - (max_runs // 10 if runner.goals else 0)
        self._least_runs = max(
            1, min(least_runs, self._budget // 40), 1 + self._budget // (200 * (1 + len(self.space.varied)))
        )

    @property
    def _first_runs(self) -> int:
        """The replications of a new candidate. They grow, or the search would find the best for the first few alone."""
        return self._least_runs * (1 + int(2.5 * self.runner.runs / self._budget))

    @property
    def runs(self) -> int:
        return self.runner.runs + self.fresh.runs

    def explore(self) -> None:
        """Run candidates until the search's share of the runs is spent, or more would change nothing."""
        import scipy.linalg  # noqa: F401 (its threads can be limited only once it is loaded)
        from threadpoolctl import threadpool_limits

        self.runner.expect(self._max_runs)
        # On matrices this small, more threads only get in the way, and would let rounding depend on the cores.
        with threadpool_limits(1, "blas"):
            self._begin()
            self._refine()

    def _refine(self) -> None:
        idle = hopeless = 0
        while (left := self._budget - self.runner.runs) > 0 and len(self.trials) < self._max_runs:
            leader, size = self.belief.ranking[0], min(left, max(4, min(self._budget / _ROUNDS, self.runner.runs / 4)))
            points = self.belief.shortlist(lambda point, left=left: self._cost(point) <= left)  # type: ignore[misc]
            chosen = self.belief.choose(points, np.array([self._cost(point) for point in points]), size)
            idle = 0 if chosen else idle + 1
            chosen = (
                chosen or [point for point in points if point not in self.trials][: math.ceil(size / self._first_runs)]
            )
            # The surrogate may be wrong, so the leader's neighbours get a try whatever it says.
            chosen = self.belief.next_door(self.trials)[: math.ceil(size / 2 / self._first_runs)] + chosen
            # The leader keeps pace with its rivals, so that each is compared with it on the same replications.
            most = max([self.runner.runs / 40, *(self._count(point) + self._cost(point) for point in chosen)])
            if not self._advance([leader] * (self._count(leader) < most) + chosen):
                break
            stuck = self.belief.hopeless and self.space.are_alike(self.belief.ranking[0], leader, 0.05)
            hopeless = hopeless + 1 if stuck else 0
            if idle >= _PATIENCE or hopeless >= _PATIENCE_WITHOUT_HOPE or self._has_nothing_to_go_on():
                break

    def _has_nothing_to_go_on(self) -> bool:
        """Whether a fair share of the runs has given no score at all, as a misspelt `only=` would."""
        scores = [trial.figures[-1][0] for trial in self.trials.values() if trial.figures]
        return self.runner.runs >= self._budget / 10 and bool(np.isnan(scores).all())

    def contenders(self) -> list[Point]:
        """The leader and its closest rivals. With goals, they include a bolder candidate and a safer one."""
        belief = self.belief
        chosen = [belief.ranked(caution)[0] for caution in ((1, 2.5, 0) if self.runner.goals else (1,))]
        for point in belief.ranking:
            if len(set(chosen)) < self.places and not any(self.space.are_alike(point, each, 0.01) for each in chosen):
                chosen.append(point)
        return list(dict.fromkeys(chosen))[: self.places]

    def confirm(self, finalists: list[Point]) -> None:
        """Run the finalists on replications that the search never saw."""
        self.finalists, fresh = self.belief.by_objective(finalists), self.fresh
        labels = [self.space.label(point) for point in self.finalists]
        models = {label: self.runner.model(label) for label in labels}
        fresh.add(models, {label: self.runner.parameters[label] for label in labels})
        count = min((self._max_runs - self.runs) // len(labels), max(self._final_runs, 30))
        count = min(count, max(self._final_runs, count // 2)) if fresh.goals else count
        while labels and count > fresh.count(labels[0]):
            fresh.extend(dict.fromkeys(labels, count))
            for point in self.finalists:
                self.trials[point].problem = fresh.problems.get(self.space.label(point), "")
            labels = self._undecided()
            count += min(count, (self._max_runs - self.runs) // max(len(labels), 1))
        self.finalists = [point for point in self.finalists if not self.trials[point].problem]

    def _undecided(self) -> list[str]:
        """The finalists that would win if only they were known to meet the goals."""
        labels = []
        for label in (self.space.label(point) for point in self.finalists if not self.trials[point].problem):
            verdict = worst(self.fresh.verdicts(label)).verdict if self.fresh.goals else MET
            if verdict == MET:
                break
            labels += [label] * (verdict == TOO_CLOSE)
        return labels

    def _begin(self) -> None:
        """Try some candidates from all over the space: all of them, if they are few."""
        affordable, axes = self._budget // self._first_runs, len(self.space.varied)
        count = int(self.space.size) if self.space.size <= affordable / 3 else min(max(affordable // 4, 4), 10 * axes)
        while not self.belief.ranking:
            points = [point for point in self.space.scattered(count) if point not in self.trials]
            if len(self.trials) >= self._max_runs or not self._advance(points):
                point, trial = next(iter(self.trials.items()))
                raise ModelError(
                    f"None of the {len(self.trials)} candidates that were tried could be run. "
                    f"With {self.space.label(point)}: {trial.problem}"
                )

    def _count(self, point: Point) -> int:
        return self.trials[point].count if point in self.trials else 0

    def _cost(self, point: Point) -> float:
        """How many replications a candidate gets next."""
        failed = point in self.trials and self.trials[point].problem
        return math.inf if failed else max(self._first_runs - self._count(point), self._count(point) // 2, 1)

    def _advance(self, points: Iterable[Point]) -> bool:
        """Give each of these its next replications, as far as the budget goes. False if it goes to none."""
        counts, left = {}, self._budget - self.runner.runs
        for point in dict.fromkeys(points):
            if (cost := self._cost(point)) <= left:
                counts[point], left = self._count(point) + int(cost), left - int(cost)
        self._take_on([point for point in counts if point not in self.trials])
        labels = {point: self.space.label(point) for point in counts if not self.trials[point].problem}
        self.runner.extend({label: counts[point] for point, label in labels.items()})
        problems = self.runner.problems
        for point, label in labels.items():
            self.trials[point].problem = problems.get(label, "")
            if label not in problems:
                self._record(self.trials[point], label)
        if any(trial.counts and not trial.problem for trial in self.trials.values()):
            room = float(t_value(self._final_runs)) / math.sqrt(2 * self._final_runs)
            self.belief.update(self.trials, room, closely=self.runner.runs > _SURVEY * self._budget)
        else:
            self.belief.ranking = []
        return bool(counts)

    def _take_on(self, points: list[Point]) -> None:
        """Build these candidates, and set aside those that are refused."""
        models, parameters = {}, {self.space.label(point): self.space.parameters(point) for point in points}
        for point, (label, own) in zip(points, parameters.items(), strict=True):
            self.trials[point] = Trial()
            try:
                model = self._build(**own)
                if isinstance(model, Model):
                    model.check()
                models[label] = model
            except ModelError as error:
                self.trials[point].problem = str(error)
            except Exception as error:
                error.add_note(f"The model was being built for {label}.")
                raise
        if models:
            self.runner.add(models, parameters)

    def _record(self, trial: Trial, label: str) -> None:
        figures, deviations, count = [self._score(self.runner.sample(label))], [], self.runner.count(label)
        for found in self.runner.verdicts(label):
            target, (mean, low, high, n) = found.target, (each.item() for each in found.estimate)
            shortfall = target.shortfall(mean)
            # A goal may be missed with a good figure, as where too many give up.
            figures.append(
                abs(shortfall) + abs(target.bound) / 10 if found.verdict == MISSED and shortfall <= 0 else shortfall
            )
            reach = high - mean if target.at_most else mean - low
            deviations.append(reach * math.sqrt(n) / t_value(n) if n > 1 else 0)
        trial.counts.append(count)
        trial.figures.append(np.array(figures))
        trial.deviations = np.array(deviations) if count > 2 else None
