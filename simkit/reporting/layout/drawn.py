"""A blueprint as it is drawn, with a box for each Stock and a note on each dashed link."""

from __future__ import annotations

from dataclasses import replace

from simkit.blueprint import Blueprint, Connection, Part

LINK_NOTES = {
    "renege": "gives up",
    "closed": "if closed",
    "overflow": "after a wait",
    "switch": "changes lane",
    "consume": "used",
    "produce": "made",
}


def as_drawn(blueprint: Blueprint) -> Blueprint:
    """The Stocks follow the parts, in their own order."""
    parts, links = list(blueprint.parts), list(blueprint.links)
    for index, stock in enumerate(blueprint.stocks, len(parts)):
        parts.append(Part(stock.name, "Stock", "step", consumed=True))
        links += [Connection(producer, index, "produce") for producer in stock.producers]
        links += [Connection(index, consumer, "consume") for consumer in stock.consumers]
    return replace(
        blueprint,
        parts=tuple(parts),
        links=tuple(replace(link, label=link.label or LINK_NOTES.get(link.kind, "")) for link in links),
        capacities=blueprint.capacities and blueprint.capacities + (None,) * len(blueprint.stocks),
        stocks=(),
    )
