"""The few figures that sum up a scenario, and how each differs from the base."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from simkit.experiments.comparing import MANY_UNFINISHED, UNFINISHED, Figure
from simkit.experiments.confidence import Estimate
from simkit.reporting import wording
from simkit.reporting.report import bottlenecks, findings
from simkit.reporting.scenario import SYSTEM, Scenario


@dataclass(frozen=True)
class Headline:
    label: str
    figure: Callable[[Scenario], Figure]
    unit: str = ""
    """A unit of time, "%" for a share, "" for a count, or " " for a number of the user's own."""
    better: int = 0
    """1 where more is better, -1 where less is."""
    phrase: str = ""
    """How a sentence tells of a change in it, from `label`, `size`, `more`, `moves` and `span`."""

    def of(self, scenario: Scenario) -> Estimate:
        return self.figure(scenario).estimate()

    def write(self, value: float, like: float | None = None) -> str:
        """A value with no unit but "%", as exact as `like` would be."""
        like = value if like is None else like
        if self.unit == "%":
            return wording.percent(value, 1)
        if self.unit == "":
            return wording.number(value, 0 if like >= 99.5 or value % 1 == like % 1 == 0 else 1 if like >= 0.1 else 2)
        return wording.number(value, wording.decimals(like))

    def with_unit(self, value: float) -> str:
        timed = self.unit not in ("%", "", " ") and np.isfinite(value)
        return self.write(value) + f"\N{NO-BREAK SPACE}{self.unit}" * bool(timed)


@dataclass(frozen=True)
class Change:
    """One headline in a scenario against the base."""

    headline: Headline
    before: float
    after: float
    difference: Estimate
    verdict: str
    """As in `Experiment.verdicts`."""

    @property
    def direction(self) -> int:
        """1 or -1 where the figure is clearly higher or lower, else 0."""
        return {"Clearly higher": 1, "Clearly lower": -1}.get(self.verdict, 0)

    @property
    def tone(self) -> str:
        return {1: "good", 0: "plain", -1: "bad"}[self.direction * self.headline.better]

    def told(self) -> str:
        """ "44 fewer are lost"."""
        write, up = self.headline.with_unit, self.difference.mean > 0
        return self.headline.phrase.format(
            size=wording.count(abs(float(self.difference.mean))),
            more="more" if up else "fewer",
            moves="rises" if up else "falls",
            span=f"from {write(self.before)} to {write(self.after)}",
            label=self.headline.label[0].lower() + self.headline.label[1:],
        )

    def written(self) -> list[str]:
        """The difference and the ends of its interval, with signs. For a share they are percentage points."""
        scale = 100 if self.headline.unit == "%" else 1
        values = [scale * float(value) for value in self.difference[:3]]
        places = min(wording.decimals(np.fmax.reduce(np.abs([*values, 0]))), 2 if self.headline.unit.strip("%") else 1)
        if self.headline.unit.strip("%"):
            places = max(places, wording.decimals(self.before))
        if self.direction:  # a clear difference must not seem to reach zero
            places = next((each for each in range(places, places + 3) if all(round(x, each) for x in values)), places)
        return ["+" * (round(value, places) > 0) + wording.number(value, places) for value in values]


def headlines(scenarios: Sequence[Scenario]) -> list[Headline]:
    """The same for every scenario, chosen by what matters in the first."""
    base, unit = scenarios[0], scenarios[0].clock.unit

    def figure(measure: str, name: str = SYSTEM, of: str = "system") -> Callable[[Scenario], Figure]:
        return partial(Scenario.figure, of=of, key=(name,), measure=measure, service=measure == "share_within")

    moves = "the {label} {moves} {span}"
    found = [
        Headline("Mean time in the system", figure("mean_time"), unit, -1, moves),
        Headline("90th percentile time", figure("p90_time"), unit, -1, moves),
    ]
    if queue := findings.main_queue(base):
        found.append(Headline(f"Mean wait at {queue}", figure("mean_time", queue, "component"), unit, -1, moves))
    if base.within is not None:
        within, queues = f"Share within {wording.length(base.within, base.clock)}", list(findings.service_levels(base))
        for name in queues[: 2 if len(queues) == 2 else 1]:
            found.append(Headline(f"{within} at {name}", figure("share_within", name, "component"), "%", 1, moves))
        if not queues:
            found.append(Headline(within, figure("share_within"), "%", 1, moves))
    found.append(Headline("Finished", findings.finished, "", 1, "{size} {more} finish"))
    if any(each.summary("system").mean(SYSTEM, "lost") for each in scenarios):
        found.append(Headline("Lost", partial(_or_zero, figure("lost")), "", -1, "{size} {more} are lost"))
    left_over = max(
        each.summary("system").mean(SYSTEM, "remaining") / (findings.population(each) or 1) for each in scenarios
    )
    if left_over:
        better = -1 if left_over >= MANY_UNFINISHED else 0  # a few are just the work in hand
        found.append(
            Headline("Unfinished at the end", figure("remaining"), "", better, "{size} {more} are left unfinished")
        )
    if any(each.verdict == UNFINISHED for other in scenarios[1:] for each in changes(other, base, found)):
        found.append(Headline("Mean number in the system", figure("mean_count"), " ", -1, moves))
    if ranked := bottlenecks.loads(base):
        name = next((load for load in ranked if not load.held), ranked[0]).name
        of = "component" if name in base.summary("component").rows else "resource"
        found.append(Headline(f"Utilization of {name}", figure("utilization", name, of), "%"))
    return found + [
        Headline(name, figure(name), each.unit if each.kind == "time" or each.unit == "%" else " ", each.better, moves)
        for name, each in base.custom.items()
    ]


def changes(scenario: Scenario, base: Scenario, figures: Sequence[Headline]) -> list[Change]:
    found = []
    for each in figures:
        before, after = each.figure(base), each.figure(scenario)
        means = float(before.spread.mean), float(after.spread.mean)
        found.append(Change(each, *means, after.minus(before).estimate(), str(after.verdict(before))))
    return found


def verdict(found: Sequence[Change]) -> str:
    """What a scenario does against the base, in a sentence or two. The first change is that in the mean time."""
    time, *others = found
    write = time.headline.with_unit
    span = f"from {write(time.before)} to {write(time.after)}"
    if write(time.before) == write(time.after) and time.verdict == "Not clear":
        text = f"The mean time in the system stays at about {write(time.before)}, with no clear difference."
    elif time.direction:
        size = f" by {wording.percent(abs(time.after / time.before - 1))}," if time.before else ""
        small = abs(time.after - time.before) < 0.03 * time.before
        moves = "rises" if time.direction > 0 else "falls"
        text = f"The mean time in the system {moves}{size} {span}: a {'small but ' * small}clear difference."
    else:
        text = {
            UNFINISHED: "The times cannot be compared, since they leave out too many who are unfinished at the end."
            + f" Among those who finish, the mean goes {span}." * bool(np.isfinite(time.before + time.after)),
            "Not comparable": "The mean time in the system cannot be compared.",
            "One run cannot tell": f"The mean time in the system goes {span}. One run cannot tell that from chance.",
            "No difference": f"The mean time in the system is the same, {write(time.before)}.",
            "Not clear": f"The mean time in the system goes {span}, which is not a clear difference: it may be chance.",
        }[time.verdict]
    if time.direction < 0 and any(each.headline.figure is findings.finished and each.direction < 0 for each in others):
        text += " That may be no gain, since it counts only those who finish."
    # The other times mostly repeat the first, unless they go another way.
    news = [each for each in others if each.headline.unit != time.headline.unit or each.direction != time.direction]
    if time.verdict == UNFINISHED:
        news = [each for each in news if each.headline.unit != time.headline.unit]
    for tone, lead in (("good", "Clearly better"), ("bad", "Clearly worse")):
        if told := [each.told() for each in news if each.tone == tone]:
            text += f" {lead}: {'; '.join(told)}."
    return text


def settings(parameters: dict[str, Any], base: dict[str, Any]) -> str:
    """The parameters that differ from those of the base."""
    return ", ".join(
        f"{name} = {wording.setting(value)}" + (f" (base: {wording.setting(base[name])})" if name in base else "")
        for name, value in parameters.items()
        if name not in base or repr(base[name]) != repr(value)
    )


def _or_zero(figure: Callable[[Scenario], Figure], scenario: Scenario) -> Figure:
    return Figure.of_values(scenario.numbers, np.nan_to_num(figure(scenario).values))
