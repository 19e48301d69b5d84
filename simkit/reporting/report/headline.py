"""The few figures that sum up a scenario, and how each differs from another's."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from simkit import wording
from simkit.analysis.families import ALL_QUEUES
from simkit.analysis.measures import Description
from simkit.experiments.comparing import MANY_UNFINISHED, Figure
from simkit.experiments.confidence import Estimate
from simkit.reporting.report import bottlenecks, findings, totals
from simkit.reporting.report.together import counterpart, title
from simkit.reporting.scenario import SYSTEM, Scenario

TOO_SMALL = "Too small to matter"
_OTHER_DEMAND = 0.02


@dataclass(frozen=True, eq=False)
class Headline:
    label: str
    figure: Callable[[Scenario], Figure]
    unit: str = ""
    """The model's unit of time, "%" for a share, nothing for a count, or the user's own."""
    better: int = 0
    """1 where more is better, -1 where less is."""
    decides: bool = False
    """Whether scenarios are ranked by it."""
    least: float = 0.01
    """The smallest share by which it must change to matter, unless it is a time or a share."""
    own: Description | None = None
    """The user's Measure, if it is one."""

    def of(self, scenario: Scenario) -> Estimate:
        return self.figure(scenario).estimate()


@dataclass(frozen=True)
class Change:
    """One headline in a scenario against another, which is most often the base."""

    headline: Headline
    scenario: Scenario
    base: Scenario

    @cached_property
    def _figures(self) -> tuple[Figure, Figure]:
        return self.headline.figure(self.base), self.headline.figure(self.scenario)

    @property
    def before(self) -> float:
        return float(self._figures[0].spread.mean)

    @property
    def after(self) -> float:
        return float(self._figures[1].spread.mean)

    @cached_property
    def difference(self) -> Estimate:
        return self._figures[1].minus(self._figures[0]).estimate()

    @cached_property
    def verdict(self) -> str:
        """As in `Experiment.verdicts`, unless the difference is too small to act on."""
        verdict = str(self._figures[1].verdict(self._figures[0]))
        mean, low, high, _ = np.abs(self.difference)
        size = mean if verdict.startswith("Clearly") else max(low, high) if verdict == "Not clear" else np.inf
        return TOO_SMALL if size < self._least() else verdict

    def _least(self) -> float:
        """The smallest difference that matters."""
        size, clock = max(abs(self.before), abs(self.after)), self.base.clock
        if self.headline.unit == "%":
            return float(np.clip(0.1 * min(size, 1 - size), 0.001, 0.01))
        if self.headline.unit in (clock.unit, clock.unit_name):
            whole = self.base.summary("system").mean(SYSTEM, "mean_time")
            return max(0.02 * size, min(0.01 * whole, 0.25 * size))
        return self.headline.least * size

    @property
    def direction(self) -> int:
        """1 or -1 where the figure is clearly higher or lower by a size that matters, else 0."""
        return {"Clearly higher": 1, "Clearly lower": -1}.get(self.verdict, 0)

    @property
    def tone(self) -> str:
        """A scenario that meets other demand is a what-if, and is neither better nor worse."""
        sign = self.direction * self.headline.better * (not other_demand(self.scenario, self.base))
        return {1: "good", 0: "plain", -1: "bad"}[sign]

    @property
    def notation(self) -> wording.Notation:
        like = np.fmin(abs(self.before) or np.nan, abs(self.after) or np.nan)
        written = wording.notation(self.headline.unit, like, self.base.clock)
        places = 1 if written.unit == "%" else wording.decimals(like / written.size)
        whole = all(abs(each / written.size % 1) < 1e-9 for each in (self.before, self.after))
        return written._replace(places=0 if whole else places)

    @property
    def size(self) -> str:
        """The difference in brief, with no sign: "41%", or for a share "3.2 points". A tenfold rise is an amount."""
        if self.headline.unit == "%" or not (self.before > 0 and self.after < 10 * self.before):
            return self._gap().full(abs(float(self.difference.mean)))
        return wording.percent(abs(self.after / self.before - 1))

    @property
    def tag(self) -> str:
        """A clear change in brief, with its sign. It is empty for any other."""
        return f"{'+' if self.direction > 0 else wording.MINUS}{self.size}" if self.direction else ""

    def told(self, *, surely: bool = False) -> str:
        """A clear change in a sentence. `surely` adds the interval of the difference."""
        write, moves = self.notation.full, "rises" if self.direction > 0 else "falls"
        text = f"{self.headline.label} {moves} by {self.size}, from {write(self.before)} to {write(self.after)}"
        gap, (low, high) = self._gap(), sorted(abs(float(end)) for end in self.difference[1:3])
        if surely and gap.span(low, high):
            more = "more" if self.direction > 0 else "less"
            least = gap.bare(low) if gap.full(low).startswith(gap.bare(low)) else gap.full(low)
            text += f" (95% sure: {least} to {gap.full(high)} {more})"
        return text + "."

    def written(self) -> tuple[str, str]:
        """The difference and its interval, with signs."""
        gap, (mean, low, high) = self._gap(), map(float, self.difference[:3])
        signs = ["+" * (round(each / gap.size, gap.places) > 0) for each in (mean, low, high)]
        span = f"{signs[1]}{gap.bare(low)} to {signs[2]}{gap.bare(high)}" if gap.span(low, high) else ""
        return signs[0] + gap.full(mean), span

    def _gap(self) -> wording.Notation:
        """How the difference is written."""
        mean, low, high = map(float, self.difference[:3])
        like = np.fmax.reduce(np.abs([mean, low, high]))
        gap = wording.notation(self.headline.unit, like, self.base.clock, high - low)
        places = gap.places or 0
        if self.direction:  # a clear difference must not seem to reach zero
            nearest = min(abs(low), abs(high)) / gap.size
            places = next((each for each in range(places, places + 3) if round(nearest, each)), places)
        return gap._replace(unit="points" if gap.unit == "%" else gap.unit, places=places)


def other_demand(scenario: Scenario, base: Scenario) -> float:
    """By what share more arrive than in the base, if that is clear and not slight, or else 0."""
    before, after = totals.demand(base), totals.demand(scenario)
    more = float(after.spread.mean / before.spread.mean - 1) if before.spread.mean else 0.0
    return more if abs(more) >= _OTHER_DEMAND and str(after.verdict(before)).startswith("Clearly") else 0.0


def headlines(scenarios: Sequence[Scenario]) -> list[Headline]:
    """The user's own measures, then those that matter in the first scenario. The user's decide, if they can."""
    base, own = scenarios[0], []
    for name, measure in base.custom.items():
        label, figure = measure.label, partial(_figure, base, name, SYSTEM, "system")
        own.append(
            Headline(wording.capital(label), figure, measure.unit, measure.better, bool(measure.better), own=measure)
        )
    usual = _usual(scenarios, decides=not any(each.decides for each in own))
    return own + [each for each in usual if each.label not in {named.label for named in own}]


def _usual(scenarios: Sequence[Scenario], decides: bool) -> list[Headline]:
    base, unit, found = scenarios[0], scenarios[0].clock.unit_name, []

    def add(label: str, figure: Callable[[Scenario], Figure], unit: str, better: int, ranks: bool = False) -> None:
        found.append(Headline(label, figure, unit, better, decides and ranks))

    def of(measure: str, name: str = SYSTEM) -> Callable[[Scenario], Figure]:
        return partial(_figure, base, measure, name, "system" if name == SYSTEM else "component")

    def share(count: Callable[[Scenario], np.ndarray]) -> Callable[[Scenario], Figure]:
        return lambda each: totals.share(each, count(each), totals.population(each))

    ranked = bottlenecks.loads(base)
    if totals.is_closed(base):  # nothing ever finishes, so the flow is counted where it is slowest
        for load in [each for each in ranked if each.of == "component"][:1]:
            label = f"Jobs {totals.per(base)} at {title(base, load.name, brief=True)}"
            add(label, partial(totals.output, station=load.name), "", 1, True)
        return [*found, Headline("Mean number waiting", _waiting), *_of_stations(scenarios, ranked)]
    pulled, queue = totals.is_pulled(base), findings.main_queue(base)
    if pulled:
        add(f"Output {totals.per(base)}", totals.output, "", 1, True)
    if base.within is not None:
        name, overall = findings.service_subject(base)
        label = f"Share within {wording.length(base.within, base.clock)}"
        add(label + f" at {title(base, name, brief=True)}" * (not overall), of("share_within", name), "%", 1, overall)
    add("Mean time in the system", of("mean_time"), unit, -1, True)
    if any(totals.lost(each).any() for each in scenarios):
        add("Share lost", share(totals.lost), "%", -1, True)
    everywhere = ALL_QUEUES if ALL_QUEUES in base.summary("component").rows else None
    if queue and not pulled and (everywhere or (base.waiting_places() == [queue] and not base.families)):
        add("Mean wait", of("mean_time", everywhere or queue), unit, -1)
    elif queue and not pulled:
        add(f"Mean wait at {title(base, queue, brief=True)}", of("mean_time", queue), unit, -1)
    # Those who are being served at the end are just the work in hand.
    queued = share(lambda each: totals.total(each, "component", each.waiting_places(), "remaining"))
    if any(queued(each).spread.mean >= MANY_UNFINISHED for each in scenarios):
        add("Share unfinished at the end", share(totals.unfinished), "%", -1, True)
    if queue and not pulled and not base.blueprint.drain:  # a quicker drain has its waits in a shorter run
        found.append(Headline("Mean number waiting", _waiting, "", -1, decides, least=0.05))
    found += _of_stations(scenarios, ranked)
    add("90th percentile time", of("p90_time"), unit, -1)
    add("Number finished", lambda each: totals.count(each, totals.finished(each)), "", int(pulled))
    return found


def _of_stations(scenarios: Sequence[Scenario], ranked: list[bottlenecks.Load]) -> list[Headline]:
    """The station with most time in changeovers, if any scenario has some, and the utilization of the bottleneck."""
    base = scenarios[0]

    def setup(load: bottlenecks.Load) -> float:
        return max(each.summary(load.of).mean(counterpart(each, base, load.name), "setup") for each in scenarios)

    chosen = [("Time in changeovers at", "setup", load) for load in sorted(filter(setup, ranked), key=setup)[-1:]]
    chosen += [("Utilization of", "utilization", load) for load in (bottlenecks.bottlenecks(ranked) or ranked)[:1]]
    return [
        Headline(
            f"{label} {title(base, load.name, brief=True)}", partial(_figure, base, measure, load.name, load.of), "%"
        )
        for label, measure, load in chosen
    ]


def _figure(base: Scenario, measure: str, name: str, of: str, scenario: Scenario) -> Figure:
    name = counterpart(scenario, base, name) if of == "component" else name
    return scenario.figure(of, (name,), measure, service=measure == "share_within")


def _waiting(scenario: Scenario) -> Figure:
    return totals.count(scenario, totals.total(scenario, "component", scenario.waiting_places(), "mean_count"))
