"""Finding a table's header below whatever titles and notes stand above it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

from simkit.clock.notation import DASH, SECONDS_IN, weekdays_in
from simkit.inputs.cells import MISSING, OFF, is_data, is_day

Row = Sequence[str]
_WORDS = "t|x|time|timestamp|date|datetime|day|hour|minute|second|period|start|arrival|arrived|count|rate|value|sample"
_HOURS = re.compile(rf"(?i)\d[\d:.h]*\s*([ap]\.?m?\.?)?{DASH}\d[\d:.h]*+(?!-)")
_NAME = re.compile(rf"(?i)_|^(?!(.*\s)?\d).*\b({_WORDS}|service|duration|gap|wait)s?\b")  # and has no number in it


def find_header(rows: Sequence[Row], numbers: Sequence[int]) -> tuple[int | None, int]:
    """The positions of the header (None if there is none) and of the first row of data, among a file's first rows.

    The rows are not empty, and `numbers` are their places in the file.
    """
    if (top := _top_of_grid(rows)) is not None:
        return top, top + 1
    data = [[is_data(cell) for cell in row] for row in rows]
    lower = range(len(rows) // 2, len(rows))
    # The columns of numbers and times, judged by the rows furthest from any title.
    columns = [column for column in range(len(rows[0])) if 2 * sum(data[row][column] for row in lower) >= len(lower)]
    columns = columns or [column for column in range(len(rows[0])) if any(row[column] for row in data)]
    if not columns:
        return 0, 1
    most = max(sum(row[column] for column in columns) for row in data)
    first = next(i for i, row in enumerate(data) if sum(row[column] for column in columns) == most)

    def names(row: int) -> int:
        return sum(rows[row][column].casefold() not in MISSING and not data[row][column] for column in columns)

    def merit(row: int) -> tuple[int, int, bool]:
        cells = [cell for cell in rows[row] if cell]
        return names(row), len(cells), not _is_units(cells)

    above = [row for row in range(first) if names(row)]
    width = max(sum(map(bool, row)) for row in rows[first:])
    # A header names the first column of data, unless that is a row number. A title has a single cell.
    above = [row for row in above if not data[row][columns[0]] and (width == 1 or sum(map(bool, rows[row])) > 1)]
    if not above:
        return None, next(i for i, row in enumerate(data) if any(row[column] for column in columns))
    header = max(above, key=lambda row: (merit(row), row))
    # Words right under a row that is as good a header may be a slip in the data. As data, they get an error.
    while header - 1 in above and (numbers[header - 1] + 1, merit(header - 1)) == (numbers[header], merit(header)):
        if any(_NAME.search(rows[header][column]) for column in columns):
            break
        header -= 1
    below = [cell for cell in rows[min(header + 1, first)] if cell and (cell != "-" or width == 1)]
    return header, header + 1 + (header + 1 < first and _is_units(below))


def _top_of_grid(rows: Sequence[Row]) -> int | None:
    """A grid has days across the top or down the side, or the same labels along both. Its corner may be empty."""
    for row, (cells, below) in enumerate(pairwise(rows)):
        side = next(column for column, cell in enumerate(below) if cell)
        top, is_labelled = [cell for cell in cells if is_data(cell)], not is_data(cells[side])
        if top and all(map(is_day, top)) and not any(map(is_day, below)):  # two may be a title's, above names
            under = (cell for each in rows[row + 1 :] for cell, day in zip(each, cells, strict=True) if day in top)
            is_rota = _HOURS.match(next((cell for cell in under if cell.casefold() not in OFF), ""))
            least = 2 if any(map(weekdays_in, top)) or any(map(is_data, below)) else 3
            is_top = sum(map(bool, cells)) > 1 if is_rota else is_labelled and len(top) >= least
        else:
            is_top = is_labelled and len(top) > 2 and is_day(below[side]) and not all(map(is_day, top))
        is_square = is_labelled and _heads_a_square(cells[side + 1 :], [each[side:] for each in rows[row + 1 :]])
        if (is_top := is_square or (is_top and len(set(top)) == len(top))) or not is_labelled:
            return row if is_top else None
    return None


def _heads_a_square(top: Row, below: Sequence[Row]) -> bool:
    """Whether each row below is one of the labels in `top`, and then numbers or lengths."""
    labels, cells = {row[0] for row in below}, (cell for row in below for cell in row[1:])
    is_labelled = 1 < len(labels) == len(below) and labels <= set(filter(None, top))
    return is_labelled and all(is_data(cell) or cell.casefold() in MISSING for cell in cells)


def _is_units(cells: Row) -> bool:
    return all(
        re.fullmatch(r"[(\[].*[)\]]|[hmsdy]+([-:/. ][hmsdy]+)+|per \w+|\w*/\w+", cell.casefold())
        or (len(cell) <= 3 and cell.casefold() in SECONDS_IN and cell.casefold() != "day")
        for cell in cells
    ) and not any(cell.casefold() in MISSING for cell in cells)
