"""A model's visits and work in each period under several sets of guesses, and what these agree on."""

from __future__ import annotations

import math
from itertools import islice
from typing import NamedTuple

import numpy as np

from simkit.components.base import Named
from simkit.errors import ModelError
from simkit.graphs import reach
from simkit.limits import limits
from simkit.model.builder import Model
from simkit.model.load.arrivals import Stream, limit_reached, streams_of
from simkit.model.load.flow import Flow
from simkit.model.load.routes import gatekeepers
from simkit.model.load.subjects import alike, blocks_at, schedules_in
from simkit.values import Schedule
from simkit.values.reading import Guesses, Reader


class Trials(NamedTuple):
    """A figure under each set of guesses."""

    first: np.ndarray
    second: np.ndarray
    """With every guess changed."""
    reshared: np.ndarray
    """As the first, but for which of the open links entities take."""
    least: np.ndarray
    """With nothing for all that is unknown."""
    least_reshared: np.ndarray
    unshared: np.ndarray
    """As the least, and without the entities that had a choice of links."""

    def of(self, rows: list[int]) -> Trials:
        """The sum of these rows."""
        return Trials(*(each[rows].sum(axis=0) for each in self))

    def sure(self) -> np.ndarray:
        """The figure where it does not rest on a guess, and elsewhere NaN."""
        return np.where(agree(self.first, self.second), self.first, np.nan)

    def floor(self) -> np.ndarray:
        """The least that the figure can be."""
        return np.where(agree(self.least, self.least_reshared), self.least, self.unshared)


_SEEDS = ((1, 1), (2, 2), (1, 2), (None, 1), (None, 2), (None, None))


def agree(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.isclose(one, other, rtol=1e-9, atol=0)


def period_edges(model: Model, flow: Flow, extra: np.ndarray) -> np.ndarray:
    """From 0 to the end of the run, each moment at which a load may change."""
    clock, sources = model.clock, flow.network.arrivals.values()
    values = [value for each in sources for value, _ in each.values().values()]
    values += [*flow.values(), *gatekeepers(flow.network), *(each.places() for each in flow.subjects)]
    moments = {0.0, model.warmup, model.duration, *extra.tolist()}
    for schedule in schedules_in(values):
        for start, _, _ in islice(schedule.timetable(clock).blocks(), limits.rows + 1):
            if start >= model.duration:
                break
            moments.add(max(start, 0.0))
        require_few(len(moments), len(flow.subjects))
    edges = np.array(sorted(moments))
    return np.union1d(edges, [moment for each in sources for moment in limit_reached(each, clock, edges)])


def require_few(periods: float, subjects: int) -> None:
    if (rows := periods * max(subjects, 1)) > limits.rows:
        raise ModelError(
            f"The offered load would take {rows:,.0f} rows or more, and the limit is {limits.rows:,}. "
            "Use longer periods or a shorter run, or raise sk.limits.rows."
        )


def streams_in(model: Model, flow: Flow, edges: np.ndarray) -> list[Stream]:
    network, ones = flow.network, np.ones(len(edges) - 1)
    doubts = [
        (each, f"your own code feeds {each.name!r}")
        for each in network.sources
        if each in network.inlets or (each.role == "source" and each not in network.arrivals)
    ]
    doubts += [(each, f"what is produced into {each.name!r} is not followed") for each in network.produced]
    fed = set(reach(network.arrivals, network.after.__getitem__))
    doubts += [
        (each, f"nothing arrives at {each.name!r}, which has initial=") for each in network.initial if each not in fed
    ]
    streams = [
        stream
        for each in network.arrivals.values()
        for stream in streams_of(each, model.clock, edges, flow.labels, flow.used)
    ]
    return streams + [Stream(source, {}, ones, doubt) for source, doubt in doubts]


def run_trials(model: Model, flow: Flow, streams: list[Stream], starts: np.ndarray) -> tuple[Trials, Trials]:
    """The visits and the work in a unit of time, for each subject (a row) in each period (a column)."""
    totals = np.zeros((2, len(_SEEDS), len(flow.subjects), len(starts)))
    for periods in alike(schedules_in([*flow.values(), *gatekeepers(flow.network)]), model.clock, starts):
        for trial, seeds in enumerate(_SEEDS if streams else ()):
            guesses = Guesses(*seeds)
            rates = np.array([each.rates[periods] * (guesses.amount() if each.doubt else 1) for each in streams])
            figures = np.array(flow.follow(streams, Reader(model.clock, starts[periods[0]], guesses))) @ rates
            if not guesses.count:
                totals[..., periods] = figures[:, np.newaxis]
                break
            totals[:, trial][..., periods] = figures
    return Trials(*totals[0]), Trials(*totals[1])


def capacities(subject: Named, model: Model, starts: np.ndarray) -> np.ndarray:
    """Its places in each period. No limit is infinity."""
    places = subject.places()
    if not isinstance(places, Schedule):
        return np.full(len(starts), math.inf if places is None else places, float)
    blocks, _, values = blocks_at(places, model.clock, starts)
    return np.array([math.inf if each is None else each for each in values], float)[blocks]
