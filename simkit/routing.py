"""Routing rules as a modeller writes them. To a rule, a component is an opaque leaf."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from simkit.errors import ModelError
from simkit.values import Attribute, By, Cycle, is_constant, leaves, walk
from simkit.values.base import as_dict, as_tuple
from simkit.values.questions import BRANCHING


class OpenChoice:
    """A rule that chooses among the links that are open when the entity moves."""

    def __init__(self, *links: Any) -> None:
        if len(links) == 1 and isinstance(links[0], (list, tuple)):
            links = tuple(links[0])
        if not links:
            raise ModelError(f"{type(self).__name__} has nothing to choose from. Give it components.")
        self.links = links
        self.ends = [end for link in links for end in ends(link)]

    def __repr__(self) -> str:
        return f"sk.{type(self).__name__}({', '.join(map(repr, self.links))})"


class RoundRobin(OpenChoice):
    """The next open link after the one last used, starting with the first."""


class FirstOpen(OpenChoice):
    """The first listed link that is open."""


class Shortest(OpenChoice):
    """The line with the fewest in it or on their way; among equals, one whose server is open, then the first."""


class Itinerary:
    """Takes each entity through the list for its value of `attribute`, a step at each use."""

    def __init__(self, attribute: str, steps: Mapping[Any, Sequence[Any]]) -> None:
        example = 'sk.Itinerary("type", {"A": [saw, mill, out]})'
        if not isinstance(attribute, str):
            raise ModelError(f"An Itinerary starts with the name of an attribute. Write {example}.")
        self.attribute = attribute
        self.steps = {key: as_tuple(each, example) for key, each in as_dict(steps, example).items()}

    def __repr__(self) -> str:
        return f"sk.Itinerary({self.attribute!r}, {self.steps!r})"


class Branches(Cycle):
    """The route of a Fork. Its copies set off one after another, so taking turns sends one down each branch."""


class Route:
    """A component's way out: a rule, and the links that any function or Attribute in it may give."""

    __slots__ = ("ends", "rule", "to")

    def __init__(self, rule: Any, to: tuple[Any, ...] = ()) -> None:
        self.rule, self.to, self.ends = rule, to, ends(rule)
        for link in to:
            self.ends += ends(link)

    @property
    def constants(self) -> list[Any]:
        """The links and Itineraries that the rule names outright."""
        return list(filter(is_constant, leaves(self.rule)))


def ends(rule: Any) -> list[Any]:
    """What a rule comes down to: components, None, functions and Itineraries."""
    if isinstance(rule, OpenChoice):
        return [*rule.ends]
    if not isinstance(rule, BRANCHING):
        return [rule]
    return [end for leaf in leaves(rule) for end in (leaf.ends if isinstance(leaf, OpenChoice) else (leaf,))]


def attributes_read_by(value: Any) -> set[str] | None:
    """The attributes that a rule or a value looks at; None where it has a function, which may look at any."""
    return None if any(map(callable, walk(value))) else set(attributes_named_in(value))


def attributes_named_in(value: Any) -> Iterator[str]:
    for each in walk(value):
        if isinstance(each, By):
            yield from each.attributes
        elif isinstance(each, Attribute):
            yield each.name
        elif isinstance(each, Itinerary):
            yield each.attribute
