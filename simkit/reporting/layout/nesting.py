"""Arranges groups as frames within frames."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from simkit.blueprint import Blueprint

SIDE = 10
"""Between a frame and what it holds, at the sides and the bottom."""
HEAD = 30
"""And at the top, where its name goes."""


@dataclass(eq=False)
class Frame:
    name: str
    members: frozenset[int]
    """All the parts inside, however deep."""
    inner: list[Frame] = field(default_factory=list)

    @property
    def own(self) -> list[int]:
        """The members that are in no inner frame."""
        return sorted(self.members.difference(*(frame.members for frame in self.inner)))

    def by_row(self, row: list[int]) -> Frame:
        """With each inner frame cut into one for every row of the drawing that it runs over."""
        pieces = []
        for frame in self.inner:
            members: dict[int, list[int]] = {}
            for part in self.members & frame.members:
                members.setdefault(row[part], []).append(part)
            pieces += [Frame(frame.name, frozenset(parts), frame.inner).by_row(row) for parts in members.values()]
        return Frame(self.name, self.members, pieces)

    def descendants(self) -> Iterator[Frame]:
        for frame in self.inner:
            yield frame
            yield from frame.descendants()


def nest(blueprint: Blueprint) -> Frame:
    """A nameless frame round everything. A group that cuts across larger ones gets a frame in each."""
    groups: dict[str, list[int]] = {}
    for index, part in enumerate(blueprint.parts):
        for name in part.groups:
            groups.setdefault(name, []).append(index)
    root = Frame("", frozenset(range(len(blueprint.parts))))
    home = [root] * len(blueprint.parts)
    for name, members in sorted(groups.items(), key=lambda group: -len(group[1])):
        if [blueprint.parts[member].name for member in members] == [name]:
            continue  # a component's default group says nothing new
        pieces: dict[Frame, list[int]] = {}
        for member in members:
            pieces.setdefault(home[member], []).append(member)
        for outer, piece in pieces.items():
            outer.inner.append(Frame(name, frozenset(piece)))
            for member in piece:
                home[member] = outer.inner[-1]
    return root
