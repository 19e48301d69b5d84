"""What the rosters that have been tried say of those that have not."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simkit.decisions.rosters import covering
from simkit.decisions.rosters.covering import Constraints
from simkit.decisions.rosters.duties import Duties
from simkit.decisions.rosters.margins import Margins
from simkit.decisions.rosters.slopes import Nudges, Slopes

_DOUBT = 0.3
"""The share by which a change that the slopes predict may be wrong."""
_ERRORS = 2.6
"""How many standard errors of the final check to aim above a goal: two for its interval, the rest for luck."""


class Tryout(NamedTuple):
    """The margins of one roster, over replications that no other Tryout has, and its slopes if it was nudged."""

    counts: np.ndarray
    margins: Margins
    runs: int
    slopes: Slopes
    rises: Slopes
    """The slopes from the nudges upwards alone."""
    nudged: float
    """The weight of its slopes."""


class _Line(NamedTuple):
    """Every cell near one roster: how far above its aim it is, that figure's standard error, and its slopes."""

    counts: np.ndarray
    slack: np.ndarray
    error: np.ndarray
    gains: np.ndarray
    rises: np.ndarray


def step_of(staff: np.ndarray, share: float) -> np.ndarray:
    """How many to add or take away at a time. A service level turns over about the square root of the staff."""
    return np.rint(np.maximum(share * staff, 0.3 * np.sqrt(staff))).astype(int).clip(1)


class Outlook:
    """A straight-line model of every cell's margin near each trial, and the rosters that these suggest."""

    def __init__(
        self,
        duties: Duties,
        nudges: Nudges,
        trials: Sequence[Tryout],
        rules: Sequence[Constraints],
        share: float,
        runs: int,
    ) -> None:
        """Every roster must keep the `rules`. `share` sets the steps, and the final check may have so many `runs`."""
        self._duties, self._nudges, self._rules, self._share = duties, nudges, rules, share
        self._cells = cells = list(dict.fromkeys(cell for each in trials for cell in each.margins))
        shape, unknown = (len(trials), len(cells), -1), np.full(len(duties.options), math.nan)
        figures = np.array([[each.margins.get(cell, (math.nan,) * 3) for cell in cells] for each in trials])
        self._means, deviations, most = np.moveaxis(figures.reshape(shape), 2, 0)
        self._slopes = np.array([[each.slopes.get(cell, unknown) for cell in cells] for each in trials]).reshape(shape)
        self._rises = np.array([[each.rises.get(cell, unknown) for cell in cells] for each in trials]).reshape(shape)
        self._counts = np.array([each.counts for each in trials])
        self._staff = np.array([duties.staff(each.counts) for each in trials])
        self._nudged, self._runs = np.array([(each.nudged, each.runs) for each in trials]).T[..., None]
        self._variance = _average(deviations**2, self._runs * self._nearness(trials[-1].counts))
        self._unit = np.sqrt(self._variance / runs)
        self._aim = np.minimum(_ERRORS * self._unit, 0.9 * np.nanmax(most, axis=0))

        self._lines = [self._line(each) for each in np.unique(self._counts, axis=0)]
        self._anchor = min(self._lines, key=self._mended_cost)

    def tried(self, counts: np.ndarray) -> bool:
        return bool((self._counts == counts).all(axis=1).any())

    def could_pass(self, counts: np.ndarray) -> bool:
        """Whether the final check has a fair chance to find that this roster meets the goals."""
        return bool((self._line(counts).slack + 0.5 * self._aim >= 0).all())

    def is_settled(self) -> bool:
        """Whether the cost would be the same if every margin were two standard errors better, or worse."""
        low, high = (self._duties.cost(self._cheapest(errors)[0]) for errors in (2, -2))
        return low >= high

    def choice(self, errors: float = 0) -> np.ndarray:
        """The cheapest roster that meets the goals if every margin is so many standard errors better than it seems.

        Of those that cost the same, it is the safest.
        """
        counts, needs, units = self._cheapest(errors)
        if self._share:
            return counts
        # The trials near a suggestion know more of it than the anchor does.
        if len((cut := self._cut(self._line(counts), errors)).least):
            counts, needs, units = self._cheapest(errors, [cut])
        if units.any() and counts.any():
            safest = covering.safest(self._duties, needs, units, self._duties.cost(counts))
            if safest is not None and (needs.gains @ safest > needs.least - 1e-6).all():
                return safest
        return counts

    def neighbours(self, counts: np.ndarray, most: int) -> list[np.ndarray]:
        """The likeliest of the untried rosters that are one small saving away."""
        line, savings = self._line(counts), np.unique(_savings(self._duties, counts, most), axis=0)
        person = line.gains.max(axis=1) + 1e-9
        lacking = -np.minimum((line.slack + (savings - counts) @ line.gains.T) / person, 0).sum(axis=1)
        return [each for each in savings[np.argsort(lacking, kind="stable")] if not self.tried(each)][:most]

    def might_do(self, counts: np.ndarray, before: Margins, after: Margins) -> bool:
        """Whether a roster has the slack for a change that took its margins from `before` to `after`."""
        line = self._line(counts)
        change = [after[c].mean - before[c].mean if c in before and c in after else 0 for c in self._cells]
        return bool((line.slack + line.error + (1 - _DOUBT) * np.array(change) >= -1e-9).all())

    def _nearness(self, counts: np.ndarray) -> np.ndarray:
        """For each trial, a weight that falls from 1 as its staff differ by more steps from those of this roster."""
        staff = self._duties.staff(counts)
        steps = (self._staff - staff) / step_of(np.minimum(self._staff, staff), self._share)
        distance = np.average(steps**2, axis=2, weights=np.diff(self._duties.edges)).max(axis=1)
        return np.exp(-np.minimum(2 * distance, 200 + np.log1p(distance)))[:, None]

    def _line(self, counts: np.ndarray) -> _Line:
        """Every trial has a say, the more so the longer and the nearer it is."""
        near, moves, team = self._nearness(counts), counts - self._counts, self._duties.team
        say = (near * self._nudged)[..., None]
        slopes, rises = (np.nan_to_num(_average(each, say)) for each in (self._slopes, self._rises))
        changes = np.array([(moves * (team == each)) @ slopes.T for each in np.unique(team)])
        unforeseen = moves.any(axis=1)[:, None] * (0.06 * np.abs(slopes).max(axis=1) + 0.01)
        weights = near**0.25 / (
            self._variance / self._runs + ((_DOUBT * changes) ** 2).sum(axis=0) + unforeseen**2 + 1e-24
        )
        slack = np.round(_average(self._means + changes.sum(axis=0), weights) - self._aim, 9)
        error = np.minimum((weights * ~np.isnan(self._means)).sum(axis=0) ** -0.5, np.sqrt(self._variance))

        more = self._more(counts)
        gains, raised = slopes.clip(0), slopes @ more
        gains[raised < -0.05] = 0  # more staff do harm, and the search for the least cost does what it can
        for row in np.flatnonzero((slack < -1) & (np.abs(raised) < -0.1 * slack)):
            # So overloaded that a step makes no odds. More of everybody is the way out.
            if (cover := self._nudges.cover(self._cells[row])).any():
                gains[row] = cover * -slack[row] / (cover @ more)
        return _Line(counts, slack, error, gains, rises.clip(0))

    def _reach(self, counts: np.ndarray) -> np.ndarray:
        """How far the staff may go from a roster's in one move, by team and span."""
        staff = self._duties.staff(counts)
        return np.maximum(step_of(staff, self._share), np.rint(0.5 * np.sqrt(staff)))

    def _more(self, counts: np.ndarray) -> np.ndarray:
        """About what to add to each option, so as to add the reach to every span."""
        duties = self._duties
        each = self._reach(counts) / duties.staff(np.ones_like(counts)).clip(1)
        return (each[duties.team] * duties.on_duty.T).sum(axis=1) / duties.on_duty.sum(axis=0).clip(1)

    def _mended_cost(self, line: _Line) -> float:
        """A roster's cost with a generous guess at that of mending it. One more shift mends several cells."""
        value = (line.gains / np.where(self._duties.usable, self._duties.costs, np.inf)).max(axis=1)
        short = (-line.slack - line.error).clip(0)
        prices = np.divide(short, value, out=np.zeros(len(short)), where=value > 0)
        stuck = (short[value <= 0] > 0).sum() * self._duties.costs.max()
        return self._duties.cost(line.counts) + 3 * max(prices.max(), prices.sum() / 6) + stuck

    def _cut(self, line: _Line, errors: float) -> Constraints:
        """What would mend a roster that is short by over so many standard errors. It spares a sound anchor."""
        short, more, anchor = -line.slack - errors * line.error, self._more(line.counts), self._anchor
        parts = []
        # Taking one of a team away may do harm where adding one does no good, so the rises must promise a share.
        for gains, share in ((line.gains, 1), (line.rises, 0.5)):
            least = gains @ line.counts + np.minimum(share * short, gains @ more)
            least = np.where(anchor.slack >= 0, np.minimum(least, gains @ anchor.counts), least)
            kept = (short > 0) & gains.any(axis=1)
            parts.append(Constraints(gains[kept], least[kept]))
        return covering.joined(*parts)

    def _cheapest(self, errors: float, cuts: Sequence[Constraints] = ()) -> tuple[np.ndarray, Constraints, np.ndarray]:
        """The cheapest roster if every margin were so many standard errors better, and what it had to meet.

        Last comes, for each of those needs, a standard error of the final check, or 0.
        """
        duties, (counts, slack, error, gains, _) = self._duties, self._anchor
        own = gains.any(axis=1)
        least = gains @ counts - np.maximum(slack + errors * error, -gains @ self._more(counts))
        parts = [Constraints(gains[own], least[own]), *self._rules, *cuts]
        parts += [self._cut(line, max(errors, 0) + 2) for line in self._lines]
        staff, reach = duties.staff(counts), self._reach(counts)
        needs = covering.joined(*parts, covering.at_least(duties, staff - reach))
        bounded = covering.joined(needs, covering.at_most(duties, staff + 2 * reach))
        if (found := covering.cheapest_if_any(duties, bounded)) is not None:
            needs = bounded
        else:
            found = covering.cheapest(duties, needs)
        return found, needs, np.pad(self._unit[own], (0, len(needs.least) - own.sum()))


def _savings(duties: Duties, counts: np.ndarray, most: int) -> np.ndarray:
    """The rosters with one person fewer, with one moved to a cheaper shift, or with one fewer for a level stretch."""
    one, staff = np.eye(len(counts), dtype=int), duties.staff(counts)
    found = []
    for option in np.flatnonzero(counts):
        without = counts - one[option]
        found += [without, *(without + one[duties.usable & (duties.costs < duties.costs[option])])]
    stretches = (np.diff(staff, prepend=-1) != 0).cumsum().reshape(staff.shape)
    for stretch in np.unique(stretches[staff > 0])[: 2 * most]:
        found.append(covering.cheapest(duties, covering.at_least(duties, staff - (stretches == stretch))))
    return np.array([each for each in found if duties.cost(each) < duties.cost(counts)], int).reshape(-1, len(counts))


def _average(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted mean along the first axis, leaving out what is missing."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values * weights, axis=0) / (weights * ~np.isnan(values)).sum(axis=0)
