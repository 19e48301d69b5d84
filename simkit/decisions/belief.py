"""Which candidate is probably best, and which runs are most likely to show otherwise."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from simkit.decisions.space import Point, Space
from simkit.decisions.surrogate import Observations, Surrogate

_MOST_OBSERVATIONS = 250
"""The surrogates take in no more, since their work grows as the cube of this."""
_SHORTLIST, _DRAWS = 150, 300


@dataclass
class Trial:
    """What is known of one candidate. Its figures are the objective, to be made least, and each goal's shortfall."""

    counts: list[int] = field(default_factory=list)
    figures: list[np.ndarray] = field(default_factory=list)
    """Over all its replications, each time that it was brought to one of `counts`."""
    deviations: np.ndarray | None = None
    """The standard deviation of each goal's figure from run to run, where that is known."""
    problem: str = ""
    """Why it was set aside."""

    @property
    def count(self) -> int:
        return self.counts[-1] if self.counts else 0


class Belief:
    """A surrogate for the objective and one for each goal, on scales that keep a dreadful candidate from mattering."""

    def __init__(self, space: Space, goals: int, rng: np.random.Generator) -> None:
        self._space, self._rng = space, rng
        # To expect little of the objective where nothing was tried keeps the search out of far corners.
        self._surrogates = [Surrogate(space, 90), *(Surrogate(space, 50) for _ in range(goals))]
        self._tuned_at, self._reach = 0, np.inf
        self.ranking: list[Point] = []
        """The candidates that have run, the most promising first."""
        self.hopeless = False
        """Whether, at the last `choose`, no candidate had a chance of meeting the goals."""

    def update(self, trials: Mapping[Point, Trial], room: float, *, closely: bool) -> None:
        """Take in the trials. A goal counts as met where it is met by `room` standard deviations of a run.

        To look `closely` is to keep to the leader's surroundings. A cliff elsewhere, such as where a queue is
        overloaded, then no longer makes the whole space seem rough.
        """
        self.ranking = [point for point in self.ranking if not trials[point].problem]
        kept = self._nearest(trials, closely) if self.ranking else list(trials)
        self._tried = [point for point in kept if trials[point].counts and not trials[point].problem]
        latest = np.array([trials[point].figures[-1] for point in self._tried])
        self._origin = np.zeros(latest.shape[1])
        self._origin[0] = np.fmin.reduce(latest[:, 0], initial=np.inf) if np.isfinite(latest[:, 0]).any() else 0
        self._unit = np.array([_typical(np.abs(each)) for each in (latest - self._origin).T])

        rows = [(point, *each) for point in kept for each in self._stretches(trials[point])]
        points, first, replications, figures = map(np.array, zip(*rows[:_MOST_OBSERVATIONS], strict=True))
        # A candidate that failed, or has no value, is taken to be poor.
        poor = [np.percentile(each[np.isfinite(each)], 80) if np.isfinite(each).any() else 1 for each in figures.T]
        figures = np.where(np.isfinite(figures), figures, poor)
        runs = sum(trial.count for trial in trials.values())
        retune = runs >= 1.12 * self._tuned_at
        self._tuned_at = runs if retune else self._tuned_at
        for surrogate, own in zip(self._surrogates, figures.T, strict=True):
            surrogate.fit(Observations(points, first, replications), own, retune=retune)

        self._penalty = figures[:, 0].max() + 0.5
        known = [each for point in self.ranking[:8] if (each := trials[point].deviations) is not None]
        deviations = np.nan_to_num(np.median(known, axis=0)) if known else np.zeros(len(self._unit) - 1)
        self._margins = room * deviations / self._unit[1:]
        self._tried = list(dict.fromkeys(each[0] for each in rows[:_MOST_OBSERVATIONS] if each[0] in self._tried))
        others = (point for point, trial in trials.items() if trial.counts and not trial.problem)
        self.ranking = list(dict.fromkeys([*self.ranked(), *self.ranking, *others]))

    def _nearest(self, trials: Mapping[Point, Trial], closely: bool) -> list[Point]:
        """The few best candidates, then the others from the nearest to the leader. Sets how far to look from it."""
        points, axes = list(trials), len(self._space.varied)
        distances = self._distances(points)
        order = distances.argsort(kind="stable")[: 20 + 10 * axes if closely else None]
        self._reach = distances[order[min(8 + 4 * axes, len(order) - 1)]] if closely else np.inf
        return list(dict.fromkeys([*self.ranking[:5], *(points[at] for at in order)]))

    def _distances(self, points: Sequence[Point]) -> np.ndarray:
        gaps = self._space.gaps(np.array(points), np.array(self.ranking[:1]))[:, :, 0]
        return gaps[self._space.ordered].sum(axis=0) + (gaps[~self._space.ordered].sum(axis=0) - 1).clip(0)

    def _is_in_reach(self, points: list[Point]) -> np.ndarray:
        """Whether each point is near the leader. One other choice, of those that have no order, counts as near."""
        return self._distances(points) <= self._reach

    def ranked(self, caution: float = 1) -> list[Point]:
        """The candidates that have run, by their expected loss if goals must be met by `caution` times the margin."""
        from scipy.special import ndtr

        points, nothing = np.array(self._tried), np.arange(0)
        (loss, _, _), *goals = (each.predict(points, nothing) for each in self._surrogates)
        chance, shortfall = np.ones(len(points)), np.zeros(len(points))
        for (mean, variance, _), margin in zip(goals, np.arcsinh(caution * self._margins), strict=True):
            chance *= ndtr(-(mean + margin) / (np.sqrt(variance) + 1e-12))
            shortfall += (mean + margin).clip(0)
        expected = chance * loss + (1 - chance) * self._penalty + shortfall
        return [self._tried[at] for at in expected.argsort(kind="stable")]

    def by_objective(self, points: Sequence[Point]) -> list[Point]:
        """These candidates, the one with the best objective first, whatever the goals."""
        expected = self._surrogates[0].predict(np.array(points), np.arange(0))[0]
        return [points[at] for at in expected.argsort(kind="stable")]

    def shortlist(self, open_to: Callable[[Point], bool]) -> list[Point]:
        """The leader, then the candidates that look likeliest to beat it, found by a few rounds of small changes."""
        leader, best = self.ranking[0], self.ranking[:5]
        pool = [*self.ranking[:60], *self._space.scattered(200)]
        for _ in range(1 if self._space.size <= 2000 else 3):
            pool = [leader, *pool, *self._space.near(best, 500)]
            pool = list(dict.fromkeys([leader, *self.ranking[:5], *compress(pool, self._is_in_reach(pool))]))
            pool = [leader, *filter(open_to, pool[1:])]
            order = (-self._promise(np.array(pool))[1:]).argsort(kind="stable")
            pool = [pool[1 + at] for at in order[:_SHORTLIST]]
            best = [leader, *pool[:10]]
        return [leader, *pool]

    def next_door(self, trials: Mapping[Point, Trial]) -> list[Point]:
        """The untried candidates that are one small step from the leader, the most promising first."""
        leader, reach = self.ranking[0], min(self._reach, 0.04) ** 0.5 / 2
        points = [point for point in self._space.steps_from(leader, reach) if point not in trials]
        order = (-self._promise(np.array([leader, *points]))[1:]).argsort(kind="stable")
        return [points[at] for at in order]

    def choose(self, points: list[Point], costs: np.ndarray, budget: float) -> list[Point]:
        """Those of `points` that together are most likely to improve on the first, for about `budget` runs.

        It is empty if none of them has a chance.
        """
        losses = self._draw_losses(np.array(points))
        best, chosen = losses[0], []
        while budget > 0:
            gains = (best - losses).clip(0).mean(axis=1) / np.sqrt(costs)
            if not gains.max() > 1e-6:
                break
            at = int(gains.argmax())
            chosen.append(points[at])
            best, budget = np.minimum(best, losses[at]), budget - costs[at]
        return chosen

    def _promise(self, points: np.ndarray) -> np.ndarray:
        """The logarithm of each point's expected improvement on the first, reckoned without regard to the others."""
        from scipy.special import log_ndtr

        (mean, variance, shared), *goals = (each.predict(points, np.arange(1)) for each in self._surrogates)
        spread = np.sqrt((variance + variance[0] - 2 * shared[:, 0]).clip(1e-12))
        chance = np.zeros(len(points))
        for (shortfall, doubt, _), margin in zip(goals, np.arcsinh(self._margins), strict=True):
            chance += log_ndtr(-(shortfall + margin) / np.sqrt(doubt + 1e-12))
        lead = (mean[0] - mean) / spread
        # This follows the expected improvement closely, and does not vanish far from the leader.
        improvement = np.log(spread) + log_ndtr(lead) + np.log((lead + np.sqrt(lead**2 + 2.5)) / 2 + 1e-300)
        with np.errstate(divide="ignore"):
            rescue = np.log(-np.expm1(chance[0])) + np.log((self._penalty - mean).clip(1e-9))
        return chance + np.logaddexp(chance[0] + improvement, rescue)

    def _draw_losses(self, points: np.ndarray) -> np.ndarray:
        """Possible truths, by point and draw: the objective where the goals are met, and something worse elsewhere."""
        draws = []
        for surrogate in self._surrogates:
            mean, variance, covariance = surrogate.predict(points, np.arange(len(points)))
            root = np.linalg.cholesky(covariance + (1e-6 * variance.max() + 1e-10) * np.eye(len(points)))
            draws.append(mean[:, None] + root @ self._rng.standard_normal((len(points), _DRAWS)))
        shortfall = sum(
            ((each + margin).clip(0) for each, margin in zip(draws[1:], np.arcsinh(self._margins), strict=True)),
            np.zeros_like(draws[0]),
        )
        self.hopeless = bool((shortfall > 0).all())
        return np.where(shortfall > 0, self._penalty + shortfall, draws[0])

    def _stretches(self, trial: Trial) -> list[tuple[int, int, np.ndarray]]:
        """For each stretch of a trial's replications: its first, how many, and its own figures on the gentler scale."""
        if trial.problem or not trial.counts:
            return [(0, 1, np.full(len(self._unit), np.nan))]
        ends = np.array([0, *trial.counts])
        scaled = (np.array(trial.figures) - self._origin) / self._unit
        scaled = np.where(np.isfinite(scaled), scaled, scaled[-1])
        own = np.diff(scaled * ends[1:, None], axis=0, prepend=0) / np.diff(ends)[:, None]
        # The scale bends the candidate's mean, and not its single runs, whose mean it would change.
        gentler = np.arcsinh(scaled[-1]) + (own - scaled[-1]) / np.hypot(1, scaled[-1])
        return list(zip(ends[:-1].tolist(), np.diff(ends).tolist(), gentler, strict=True))


def _typical(sizes: np.ndarray) -> float:
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    return float(np.median(sizes)) if len(sizes) else 1.0
