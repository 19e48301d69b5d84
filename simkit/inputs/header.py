"""Finding a table's header below whatever titles and notes stand above it."""

from __future__ import annotations

import re
from collections.abc import Sequence

from simkit.clock.notation import SECONDS_IN
from simkit.inputs.cells import MISSING, is_data

Row = Sequence[str]


def find_header(rows: Sequence[Row]) -> tuple[int | None, int]:
    """The positions of the header (None if there is none) and of the first row of data, among a file's first rows."""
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

    def merit(row: int) -> tuple[int, bool, bool, int]:
        cells = [cell for cell in rows[row] if cell]
        # A slip in the first row of data, such as "about 5", is not a name.
        slip = len(columns) == 1 and bool(re.search(r"(^|\s)\d", rows[row][columns[0]])) and row == first - 1
        return len(cells) if names(row) else 0, not _is_units(cells), not slip, row

    above = [row for row in range(first) if names(row)]
    width = max(sum(map(bool, row)) for row in rows[first:])
    # A header names the first column of data, unless that is a row number. A title has a single cell.
    above = [row for row in above if not data[row][columns[0]] and (width == 1 or sum(map(bool, rows[row])) > 1)]
    if not above:
        return None, next(i for i, row in enumerate(data) if any(row[column] for column in columns))
    header = max(above, key=lambda row: (names(row), *merit(row)))
    units = header + 1 < first and _is_units(
        [cell for cell in rows[header + 1] if cell and (cell != "-" or width == 1)]
    )
    return header, header + 1 + units


def _is_units(cells: Row) -> bool:
    return all(
        re.fullmatch(r"[(\[].*[)\]]|[hmsdy]+([-:/. ][hmsdy]+)+|per \w+|\w*/\w+", cell.casefold())
        or (len(cell) <= 3 and cell.casefold() in SECONDS_IN and cell.casefold() != "day")
        for cell in cells
    ) and not any(cell.casefold() in MISSING for cell in cells)
