"""When the waiting is done: in which periods of the run, or at which hours of every day."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from simkit import wording
from simkit.experiments.confidence import t_value
from simkit.experiments.daily import BY_HOUR
from simkit.experiments.sample import View
from simkit.reporting.scenario import Scenario

BY_PERIOD = View(timed=True, split=False)

_ENOUGH_RUNS = 5
_STANDS_OUT = 1.25
_TIES = 0.85
"""A period with this share of the worst one's waiting is as bad."""


class Profile(NamedTuple):
    """The mean number waiting in all queues together, in each period of a table, and its standard error."""

    view: View
    waiting: np.ndarray
    error: np.ndarray
    usual: float
    runs: int

    @property
    def stands_out(self) -> bool:
        """The worst of many periods is high by chance alone, so the test is stricter the more there are."""
        worst = int(np.argmax(self.waiting))
        chance = self.error[worst] * t_value(self.runs, 1 - 0.1 / len(self.waiting)) if self.runs >= _ENOUGH_RUNS else 0
        return self.waiting[worst] >= _STANDS_OUT * self.usual and self.waiting[worst] - self.usual > chance

    def peaks(self) -> list[np.ndarray]:
        """The stretches of periods that are about as bad as the worst, the worst first."""
        top = self.waiting.max()
        least = min(_TIES * top, top - min(2 * self.error[np.argmax(self.waiting)], 0.3 * top))
        found = stretches(self.waiting >= max(least, (top + min(self.usual, top)) / 2 - 1e-9 * top), self.view)
        return sorted(found, key=lambda each: -self.waiting[each].max().round(9))


def profile(scenario: Scenario) -> Profile | None:
    """By hour of the day where a peak recurs, or else by period. None if there are too few periods."""
    if scenario.every is None or len(scenario.intervals("system").edges) < 3:
        return None
    by_period = _profile(scenario, BY_PERIOD)
    if scenario.has(BY_HOUR) and not _is_one_off(scenario, by_period):
        by_hour = _profile(scenario, BY_HOUR)
        return by_hour if by_hour.stands_out else by_period
    return by_period


def stretches(chosen: np.ndarray, view: View) -> list[np.ndarray]:
    """The runs of chosen periods. By hour of the day, one may go on past midnight."""
    periods = chosen.nonzero()[0]
    found = [each for each in np.split(periods, (np.diff(periods) > 1).nonzero()[0] + 1) if len(each)]
    if view == BY_HOUR and len(found) > 1 and chosen[0] and chosen[-1]:
        found[0] = np.concatenate((found.pop(), found[0]))
    return found


def when(scenario: Scenario, view: View, found: list[np.ndarray]) -> str:
    """Some stretches in words, such as "during the period 20 to 30 min"."""
    if view == BY_HOUR:
        return f"each day at {wording.listing([wording.hours(each[0], each[-1] + 1) for each in found], 3)}"
    edges = scenario.intervals("system").edges
    named = [wording.period(edges[each[0]], edges[each[-1] + 1], scenario.blueprint) for each in found]
    return f"during {wording.listing(named, 3)}"


def _is_one_off(scenario: Scenario, by_period: Profile) -> bool:
    """Whether most of the waiting is done within one day, and so makes no daily pattern."""
    days = np.diff(scenario.intervals("system").edges) * scenario.clock.seconds / 86400
    waited = by_period.waiting * days
    most = np.convolve(waited, np.ones(math.ceil(1 / days[0] - 1e-9))).max()
    return bool(most > waited.sum() * max(0.5, 1.8 * max(days[0], 1) / days.sum()))


def _profile(scenario: Scenario, view: View) -> Profile:
    table, places, runs = scenario.table("component", view), scenario.waiting_places(), scenario.replications
    counts, rows = table["mean_count"], [table.rows[name][0] for name in places]
    waiting = np.nansum(counts.mean[rows], axis=0)
    # Queues rise and fall together, so their errors are added as they are.
    error = np.nan_to_num(np.nansum((counts.high - counts.mean)[rows], axis=0) / t_value(runs))
    usual = sum(scenario.summary("component").mean(name, "mean_count") for name in places)
    return Profile(view, waiting, error, usual, runs)
