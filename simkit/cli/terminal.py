"""Tables and sentences that fit a terminal of 80 columns."""

from __future__ import annotations

import io
import textwrap
from collections.abc import Mapping, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.table import Column, Table

WIDTH = 80
_LONGEST_NAME = 26


def paragraph(text: str, bullet: str = "") -> str:
    return textwrap.fill(
        text, WIDTH, initial_indent=bullet, subsequent_indent=" " * len(bullet), break_on_hyphens=False
    )


def table(corner: str, names: Sequence[str], columns: Mapping[str, Sequence[str]]) -> str:
    """Names on the left, and columns of figures under wrapped headings. Columns that don't fit go below."""
    name_width = min(max(map(cell_len, [corner, *names])), _LONGEST_NAME)
    blocks: list[dict[str, int]] = [{}]
    for heading, cells in columns.items():
        words = [min(cell_len(word), 16) for word in heading.split()]
        width = max(*map(cell_len, cells), *words, min(len(heading) // 3, 20), 1)
        if blocks[-1] and name_width + sum(2 + each for each in [*blocks[-1].values(), width]) > WIDTH:
            blocks.append({})
        blocks[-1][heading] = width
    console = Console(file=(text := io.StringIO()), width=WIDTH, color_system=None, markup=False, emoji=False)
    for block in blocks:
        figures = [Column(heading, width=width, justify="right", overflow="fold") for heading, width in block.items()]
        grid = Table(Column(corner, width=name_width, overflow="fold"), *figures, box=None, pad_edge=False)
        for row in zip(names, *(columns[heading] for heading in block), strict=True):
            grid.add_row(*row)
        console.print(grid, "")
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines()).rstrip()
