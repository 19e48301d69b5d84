"""Routing rules as a modeller writes them. To a rule, a component is an opaque leaf."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from simkit.clock.notation import is_number
from simkit.errors import ModelError
from simkit.values import Attribute, By, Cycle, is_constant, leaves, walk
from simkit.values.base import as_dict, as_tuple, brief
from simkit.values.questions import BRANCHING


class OpenChoice:
    """A rule that chooses among the links that are open when the entity moves."""

    def __init__(self, *links: Any) -> None:
        if len(links) == 1 and isinstance(links[0], (list, tuple)):
            links = tuple(links[0])
        if not links:
            raise ModelError(f"{type(self).__name__} has nothing to choose from. Give it components.")
        if not isinstance(self, FirstOpen) and any(isinstance(link, After) for link in links):
            raise ModelError(
                "An After is an option of a FirstOpen, and not of a list or another rule. Write "
                f"sk.FirstOpen(first_choice, sk.After(wait, other)). `other` may be a {type(self).__name__}."
            )
        self.links = links
        self.ends = [end for link in links for end in ends(link)]

    def __repr__(self) -> str:
        return f"sk.{type(self).__name__}({', '.join(map(repr, self.links))})"


class RoundRobin(OpenChoice):
    """The next open link after the one last used, starting with the first."""


class FirstOpen(OpenChoice):
    """The first listed link that is open."""


class Shortest(OpenChoice):
    """The line with the fewest in it or on their way; among equals, one whose server is open, then the first.

    With `switch`, the lines are lanes, whose load includes their server's. The last in a lane moves to the least loaded
    open one whenever that has `switch` fewer.
    """

    def __init__(self, *links: Any, switch: int | None = None) -> None:
        super().__init__(*links)
        if switch is not None and not (is_number(switch) and switch >= 2 and switch % 1 == 0):
            raise ModelError(
                f"Shortest: switch={brief(switch)} must be a whole number, 2 or more. With less, an entity would "
                "change back and forth for ever."
            )
        self.switch = None if switch is None else int(switch)

    def __repr__(self) -> str:
        return super().__repr__() if self.switch is None else f"{super().__repr__()[:-1]}, switch={self.switch})"


class After:
    """An option of a FirstOpen that is open only to an entity that has been ready for `wait`, which is a value."""

    def __init__(self, wait: Any, target: Any) -> None:
        if target is None or isinstance(target, (After, list, tuple)) or not is_constant(target) or is_number(target):
            raise ModelError(
                f"After leads to a component, a FirstOpen, a RoundRobin or a Shortest, not to {brief(target)}. "
                'Write sk.After("20s", other_team).'
            )
        self.wait, self.target = wait, target
        self.links, self.ends = (target,), ends(target)

    def __repr__(self) -> str:
        return f"sk.After({self.wait!r}, {self.target!r})"


_CHOICES = (OpenChoice, After)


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

    __slots__ = ("constants", "ends", "rule", "to")

    def __init__(self, rule: Any, to: tuple[Any, ...] = ()) -> None:
        self.rule, self.to, self.ends = rule, to, ends(rule)
        for link in to:
            self.ends += ends(link)
        self.constants = list(filter(is_constant, leaves(rule)))
        """The links and Itineraries that the rule names outright."""


def ends(rule: Any) -> list[Any]:
    """What a rule comes down to: components, None, functions and Itineraries."""
    if isinstance(rule, _CHOICES):
        return [*rule.ends]
    if not isinstance(rule, BRANCHING):
        return [rule]
    return [end for leaf in leaves(rule) for end in (leaf.ends if isinstance(leaf, _CHOICES) else (leaf,))]


def choices_in(rules: Iterable[Any]) -> list[OpenChoice | After]:
    """Every open choice and After in these rules, at any depth."""
    found = [leaf for rule in rules for leaf in leaves(rule) if isinstance(leaf, _CHOICES)]
    for choice in found:  # grows as it is read
        found += [link for link in choice.links if isinstance(link, _CHOICES)]
    return found


def ends_at_once(rule: Any) -> list[Any]:
    """Those of a rule's ends that an entity can take without an After."""
    if isinstance(rule, After):
        return []
    inner = rule.links if isinstance(rule, OpenChoice) else leaves(rule) if isinstance(rule, BRANCHING) else None
    return [rule] if inner is None else [end for each in inner for end in ends_at_once(each)]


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
