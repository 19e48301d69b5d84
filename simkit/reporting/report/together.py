"""A scenario in which like components are shown as one, and which has no names that the page would repeat."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from simkit.analysis.families import MANY
from simkit.analysis.outline import outline_of
from simkit.blueprint import Blueprint, StockPart
from simkit.reporting.scenario import Scenario


def together(scenario: Scenario) -> Scenario:
    """Each family takes the place of its members. An experiment saved by simkit 0.2.0 has no families."""
    blueprint, measured = scenario.blueprint, scenario.summary("family").rows
    families = {name: members for name, members in outline_of(blueprint).families.items() if name in measured}
    names = {name: [blueprint.parts[index].name for index in members] for name, members in families.items()}
    return replace(scenario, blueprint=_merged(blueprint, families), families=names, with_families=True)


def title(scenario: Scenario, name: str, *, brief: bool = False) -> str:
    """What a sentence calls a part. A family goes by its group, with its own name in brackets unless `brief`."""
    parts = scenario.blueprint.parts
    part = next((each for each in parts if each.name == name), None)
    if part is None or name not in scenario.families or not part.groups:
        return name
    alone = sum(each.role == part.role and part.groups[0] in each.groups for each in parts) == 1
    return part.groups[0] if brief and alone else f"{part.groups[0]} ({name})"


def counterpart(scenario: Scenario, base: Scenario, name: str) -> str:
    """What stands in `scenario` for a part of `base`, since a family may have more members there, or only one."""
    members = set(base.families.get(name, [name]))
    parts = (part.name for part in scenario.blueprint.parts)
    return next((each for each in parts if not members.isdisjoint(scenario.families.get(each, [each]))), name)


def _merged(blueprint: Blueprint, families: dict[str, list[int]]) -> Blueprint:
    if not families:
        return replace(blueprint, stocks=_bundled(blueprint.stocks))
    eldest = {index: members[0] for members in families.values() for index in members}
    kept = [index for index in range(len(blueprint.parts)) if eldest.get(index, index) == index]
    place = {index: at for at, index in enumerate(kept)}
    place |= {index: place[first] for index, first in eldest.items()}
    parts, capacities = [blueprint.parts[index] for index in kept], list(blueprint.capacities)
    for name, members in families.items():
        first, limits = blueprint.parts[members[0]], [capacities[index] for index in members if capacities]
        groups = [group for group in first.groups if all(group in blueprint.parts[each].groups for each in members)]
        parts[place[members[0]]] = replace(first, name=name, groups=tuple(groups), spaces=())
        if spans := [each for each in limits if each is not None]:
            total = sum(least for least, _ in spans), sum(most for _, most in spans)
            capacities[members[0]] = total if len(spans) == len(members) else None
    links = {}
    for link in blueprint.links:
        source, target = place[link.source], place[link.target]
        if source != target or link.source == link.target:
            label = "" if link.target in eldest and link.label.endswith("%") else link.label  # one member's share
            links[source, target, link.kind] = replace(link, source=source, target=target, label=label)
    return replace(
        blueprint,
        parts=tuple(
            replace(part, destination=None if part.destination is None else place[part.destination]) for part in parts
        ),
        links=tuple(links.values()),
        capacities=tuple(capacities[index] for index in kept if capacities),
        stocks=_bundled(
            replace(
                stock,
                consumers=tuple(sorted({place[each] for each in stock.consumers})),
                producers=tuple(sorted({place[each] for each in stock.producers})),
            )
            for stock in blueprint.stocks
        ),
    )


def _bundled(stocks: Iterable[StockPart]) -> tuple[StockPart, ...]:
    """For the diagram, one box for each large set of Stocks that the same parts use."""
    alike: dict[object, list[StockPart]] = {}
    for stock in stocks:
        alike.setdefault((stock.consumers, stock.producers), []).append(stock)
    return tuple(
        stock
        for own in alike.values()
        for stock in (own if len(own) <= MANY else [replace(own[0], name=f"{own[0].name} and {len(own) - 1} more")])
    )
