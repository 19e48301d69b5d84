"""Which rows of which table a plot is about."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from simkit import wording
from simkit.errors import ModelError
from simkit.experiments.sample import View
from simkit.reporting import defaults
from simkit.reporting.scenario import KINDS, SYSTEM, Scenario

Names = str | Sequence[str] | None
_OF_STOCK = {"entered": "Amount added to", "left": "Amount taken from", "mean_count": "Mean level of"}


@dataclass(frozen=True)
class Trace:
    """One line or bar: a key of one scenario's table."""

    scenario: Scenario
    key: tuple[Any, ...]
    label: str


@dataclass(frozen=True)
class Topic:
    """The names that a plot shows, all of one kind."""

    of: str
    names: list[str]
    left_out: int = 0
    view: View | None = None
    """The table that its lines come from, if not the ordinary one by interval."""

    @property
    def title(self) -> str:
        if self.of == "system":
            return "the system"
        if self.left_out:
            plural = "families" if self.of == "family" else f"{self.of}s"
            return f"the {len(self.names)} fullest of {len(self.names) + self.left_out} {plural}"
        return self.names[0] if len(self.names) == 1 else f"each {self.of}"

    def heading(self, scenario: Scenario, measure: str) -> str:
        """A title for one measure of these names, such as "Number entering Shipped"."""
        if measure in scenario.custom:
            return label_and_unit(scenario, measure)[0]
        within = "the target" if scenario.within is None else wording.length(scenario.within, scenario.clock)
        stock = self.of == "stock" and _OF_STOCK.get(measure)
        return f"{stock} {self.title}" if stock else wording.capital(wording.phrase(measure, self.title, within))

    def rows(self, scenarios: Sequence[Scenario]) -> list[Trace]:
        """A row for each name, scenario and type, labelled by whichever of those vary."""
        rows = []
        for name in self.names:
            for scenario in scenarios:
                table = scenario.summary(self.of, split=True)
                for position in table.rows.get(name, ()):
                    key = table.keys[position]
                    parts = [name] * (len(self.names) > 1) + [scenario.label] * (len(scenarios) > 1)
                    parts += [wording.entity_type(key[1:], scenario.by)] * (len(key) > 1)
                    rows.append(Trace(scenario, key, ": ".join(parts) or name))
        return rows


def choose(
    scenarios: Sequence[Scenario], name: Names, of: str | None, *, usual: str, most: int | None = defaults.MOST_TYPES
) -> Topic:
    """What `name=` and `of=` ask for. With no name, the `most` fullest of their kind, which is `usual` if not given."""
    if of is not None and of not in KINDS:
        raise ModelError(f"of={of!r} is not a kind of row. Use one of {', '.join(map(repr, KINDS))}.")
    if name is not None:
        return _named(scenarios, [name] if isinstance(name, str) else list(name), of)
    of = of or usual
    table = scenarios[0].summary(of)
    names = list(table.rows)
    if of == "component":
        names = [part.name for part in scenarios[0].blueprint.parts if part.role in ("wait", "work")] or names
    if not names and of == "group" == usual:
        return Topic("system", [SYSTEM])
    if not names:
        raise ModelError(f'{scenarios[0].blueprint.name} has no {of} to plot. Try of="component" or of="system".')
    fullest = set(sorted(names, key=lambda each: -table.mean(each, "mean_count"))[:most])
    return Topic(of, [each for each in names if each in fullest], len(names) - len(fullest))


def _named(scenarios: Sequence[Scenario], names: list[str], of: str | None) -> Topic:
    known: set[str] = set()
    for kind in KINDS if of is None else (of,):
        here = {name for scenario in scenarios for name in scenario.summary(kind).rows}
        if names and here.issuperset(names):
            return Topic(kind, names)
        known |= here
    unknown = [name for name in names if name not in known]
    if not unknown:
        raise ModelError(
            "name= takes one name, or a list of names that are all components, all groups or all resources."
        )
    near = difflib.get_close_matches(str(unknown[0]), known, n=1)
    hint = f"Did you mean {near[0]!r}?" if near else f"There are {wording.listing(sorted(known), 12) or 'none'}."
    raise ModelError(f"There is no {of or 'component, group or resource'} named {unknown[0]!r}. {hint}")


def label_and_unit(scenario: Scenario, measure: str) -> tuple[str, str]:
    """What an axis calls a measure, built in or the user's own, and its unit."""
    if measure in scenario.custom:
        own = scenario.custom[measure]
        return wording.capital(own.label), own.unit
    return wording.heading(measure), wording.unit_of(measure, scenario.clock)


def check_measure(scenario: Scenario, measure: str) -> None:
    known = [
        *dict.fromkeys(each for of in ("system", "stock") for each in scenario.summary(of).measures),
        *scenario.custom,
    ]
    if measure == "share_within" and measure not in known:
        raise ModelError('share_within needs a target time, such as within="20s". An experiment must be run with it.')
    if measure not in known:
        raise ModelError(f"measure={measure!r} is not a measure. Use one of {', '.join(known)}.")
