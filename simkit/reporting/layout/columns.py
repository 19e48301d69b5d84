"""Gives each part a column, so that the flow runs from left to right."""

from __future__ import annotations

from collections.abc import Iterator

from simkit.blueprint import Blueprint

_SIDEWAYS = ("renege", "closed", "overflow", "switch")


def columns(blueprint: Blueprint) -> list[int]:
    """Every link leads to a later column, but for those that close a loop or cross to another line."""
    onward: list[list[int]] = [[] for _ in blueprint.parts]
    fed = [0] * len(onward)
    routed_to = {link.target for link in blueprint.links if link.kind == "route"}
    for link in blueprint.links:
        if link.kind in _SIDEWAYS and link.target in routed_to and blueprint.parts[link.target].role == "wait":
            continue  # sending people across to another line does not make that line a later step
        onward[link.source].append(link.target)
        fed[link.target] += 1
    order = _flow_order(onward, sorted(range(len(onward)), key=lambda part: fed[part] > 0))
    turn = {part: position for position, part in enumerate(order)}
    onward = [[target for target in targets if turn[target] > turn[part]] for part, targets in enumerate(onward)]

    column = [0] * len(onward)
    for part in order:
        for target in onward[part]:
            column[target] = max(column[target], column[part] + 1)

    # A stream that joins late starts late, instead of trailing a long link across the drawing.
    behind: list[list[int]] = [[] for _ in onward]
    for part, targets in enumerate(onward):
        for target in targets:
            behind[target].append(part)
    feeder = [False] * len(onward)
    for part in order:
        feeder[part] = all(feeder[source] and len(onward[source]) == 1 for source in behind[part])
    for part in reversed(order):
        if feeder[part] and onward[part]:
            column[part] = min(column[target] for target in onward[part]) - 1
    used = {value: position for position, value in enumerate(sorted(set(column)))}
    return [used[value] for value in column]


def _flow_order(onward: list[list[int]], roots: list[int]) -> list[int]:
    """Reverse depth-first finishing order, in which only the links that close a loop point backwards."""
    seen: set[int] = set()
    finished: list[int] = []
    stack: list[tuple[int, Iterator[int]]] = [(-1, iter(roots))]
    while stack:
        following = next((part for part in stack[-1][1] if part not in seen), None)
        if following is None:
            finished.append(stack.pop()[0])
        else:
            seen.add(following)
            stack.append((following, iter(onward[following])))
    return finished[-2::-1]
