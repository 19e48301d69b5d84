"""The few figures that sum up a scenario, and how each differs from the base."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from simkit.experiments.confidence import Estimate
from simkit.reporting import wording
from simkit.reporting.report import findings
from simkit.reporting.scenario import SYSTEM, Scenario, mean_of


@dataclass(frozen=True)
class Headline:
    label: str
    figure: Callable[[Scenario], np.ndarray]
    """Its value in each replication."""
    unit: str = ""
    """A unit of time, "%" for a share, "" for a count, or " " for a number of the user's own."""
    better: int = 0
    """1 where more is better, -1 where less is."""

    def of(self, scenario: Scenario) -> Estimate:
        return mean_of(self.figure(scenario))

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

    @property
    def direction(self) -> int:
        """1 or -1 where the whole interval of the difference lies on that side of zero, else 0."""
        noise = 1e-9 * max(abs(self.before), abs(self.after))
        return 1 if self.difference.low > noise else -1 if self.difference.high < -noise else 0

    @property
    def verdict(self) -> str:
        mean, low, high, _ = self.difference
        if np.isnan(mean):
            return "Not comparable"
        if np.isnan(low):
            return "One run cannot tell"
        if not self.direction:
            return "No difference" if low == high == 0 else "Not clear"
        return f"Clearly {'higher' if self.direction > 0 else 'lower'}"

    @property
    def tone(self) -> str:
        return {1: "good", 0: "plain", -1: "bad"}[self.direction * self.headline.better]

    def written(self) -> list[str]:
        """The difference and the ends of its interval, with signs. For a share they are percentage points."""
        scale = 100 if self.headline.unit == "%" else 1
        values = [scale * float(value) for value in self.difference[:3]]
        places = min(wording.decimals(np.fmax.reduce(np.abs([*values, 0]))), 2 if self.headline.unit.strip("%") else 1)
        if self.headline.unit.strip("%"):
            places = max(places, wording.decimals(self.before))
        return ["+" * (round(value, places) > 0) + wording.number(value, places) for value in values]


def headlines(scenarios: Sequence[Scenario]) -> list[Headline]:
    """The same for every scenario, chosen by what matters in the first."""
    base, unit = scenarios[0], scenarios[0].clock.unit

    def figure(measure: str, name: str = SYSTEM, of: str = "system") -> Callable[[Scenario], np.ndarray]:
        return partial(Scenario.values, of=of, key=(name,), measure=measure)

    found = [
        Headline("Mean time in the system", figure("mean_time"), unit, -1),
        Headline("90th percentile time", figure("p90_time"), unit, -1),
    ]
    if queue := findings.main_queue(base):
        found.append(Headline(f"Mean wait at {queue}", figure("mean_time", queue, "component"), unit, -1))
    if base.within is not None:
        target = wording.length(base.within, base.clock)
        share = figure("share_within", queue, "component") if queue else figure("share_within")
        found.append(Headline(f"Within {target} at {queue}" if queue else f"Through within {target}", share, "%", 1))
    found.append(Headline("Finished", findings.finished, "", 1))
    for label, measure in (("Lost", "lost"), ("Unfinished at the end", "remaining")):
        if any(scenario.summary("system").mean(SYSTEM, measure) for scenario in scenarios):
            found.append(Headline(label, partial(_or_zero, figure(measure)), "", -1))
    if ranked := findings.loads(base):
        name = next((load for load in ranked if not load.held), ranked[0]).name
        of = "component" if name in base.summary("component").rows else "resource"
        found.append(Headline(f"Utilization of {name}", figure("utilization", name, of), "%"))
    return found + [Headline(name, partial(_custom, name), " ") for name in base.custom]


def changes(scenario: Scenario, base: Scenario, figures: Sequence[Headline]) -> list[Change]:
    return [
        Change(
            each, float(each.of(base).mean), float(each.of(scenario).mean), mean_of(scenario.minus(base, each.figure))
        )
        for each in figures
    ]


def verdict(found: Sequence[Change]) -> str:
    """What a scenario does against the base, in a sentence or two. The first change is that in the mean time."""
    time, *others = found
    write = time.headline.with_unit
    span = f"from {write(time.before)} to {write(time.after)}"
    if write(time.before) == write(time.after) and time.verdict == "Not clear":
        text = f"The mean time in the system stays at about {write(time.before)}, with no clear difference."
    elif time.direction:
        size = f" by {wording.percent(abs(time.after / time.before - 1))}," if time.before else ""
        moves = "rises" if time.direction > 0 else "falls"
        text = f"The mean time in the system {moves}{size} {span}: a clear difference."
    else:
        text = {
            "Not comparable": "The mean time in the system cannot be compared.",
            "One run cannot tell": f"The mean time in the system goes {span}. One run cannot tell that from chance.",
            "No difference": f"The mean time in the system is the same, {write(time.before)}.",
            "Not clear": f"The mean time in the system goes {span}, which is not a clear difference: it may be chance.",
        }[time.verdict]
    notable = [
        f"{each.headline.label[0].lower()}{each.headline.label[1:]} "
        f"({each.headline.with_unit(each.before)} to {each.headline.with_unit(each.after)})"
        if each.direction and each.headline.better and (each.headline.unit in ("", "%") or not time.direction)
        else ""
        for each in others
    ]
    for tone, lead in (("good", "Clearly better"), ("bad", "Clearly worse")):
        if named := [label for label, each in zip(notable, others, strict=True) if label and each.tone == tone]:
            text += f" {lead}: {wording.listing(named)}."
    return text


def settings(parameters: dict[str, Any], base: dict[str, Any]) -> str:
    """The parameters that differ from those of the base."""
    return ", ".join(
        f"{name} = {wording.setting(value)}" + (f" (base: {wording.setting(base[name])})" if name in base else "")
        for name, value in parameters.items()
        if name not in base or repr(base[name]) != repr(value)
    )


def _or_zero(figure: Callable[[Scenario], np.ndarray], scenario: Scenario) -> np.ndarray:
    return np.nan_to_num(figure(scenario))


def _custom(name: str, scenario: Scenario) -> np.ndarray:
    return scenario.custom[name]
