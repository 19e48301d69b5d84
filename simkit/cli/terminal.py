"""Tables and sentences that fit a terminal of 80 columns."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Mapping, Sequence

from simkit.blueprint import Blueprint
from simkit.reporting import wording

WIDTH = 80
_LONGEST_NAME = 26
_GAP = "  "


def paragraph(text: str, bullet: str = "") -> str:
    return textwrap.fill(
        text, WIDTH, initial_indent=bullet, subsequent_indent=" " * len(bullet), break_on_hyphens=False
    )


def period_heading(blueprint: Blueprint) -> str:
    """What stands above a column of `wording.periods`."""
    return "" if blueprint.clock.has_start else f"Time ({wording.elapsed_unit(blueprint)[1]})"


def table(corner: str, names: Sequence[str], columns: Mapping[str, Sequence[str]]) -> str:
    """Names on the left, and columns of figures under wrapped headings. Columns that don't fit go below."""
    name_width = min(max(map(len, [corner, *names])), _LONGEST_NAME)
    blocks: list[list[list[str]]] = [[]]
    for heading, cells in columns.items():
        width = max(*map(len, cells), *(min(len(word), 16) for word in heading.split()), min(len(heading) // 3, 20), 1)
        column = [line.rjust(width) for line in [*textwrap.wrap(heading, width), *cells]]
        if blocks[-1] and name_width + sum(len(_GAP + each[0]) for each in [*blocks[-1], column]) > WIDTH:
            blocks.append([])
        blocks[-1].append(column)
    return "\n\n".join("\n".join(_lines([corner, *names], name_width, block)) for block in blocks)


def _lines(names: list[str], name_width: int, columns: list[list[str]]) -> Iterator[str]:
    height = max(map(len, [names, *columns]))
    padded = [[" " * len(column[0])] * (height - len(column)) + column for column in columns]
    for name, *cells in zip([""] * (height - len(names)) + names, *padded, strict=True):
        *first_lines, last = textwrap.wrap(name, name_width, subsequent_indent=" ") or [""]
        yield from first_lines
        yield _GAP.join([last.ljust(name_width), *cells]).rstrip()
