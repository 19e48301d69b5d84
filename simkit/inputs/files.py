"""From a CSV, TSV or xlsx file to a grid of cells, with a row for each of the file's rows, numbered from 1."""

from __future__ import annotations

import csv
import io
import re
import warnings
from collections import Counter
from itertools import islice
from pathlib import Path
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import pandas as pd

from simkit.errors import InputError
from simkit.inputs.cells import as_text, is_data

HEAD = 60
"""The rows that are looked at to learn a file's layout."""


def read_text_grid(path: Path, name: str, encoding: str | None) -> tuple[pd.DataFrame, str]:
    """The cells as stripped text, and the separator between them."""
    try:
        text = path.read_text(encoding or "utf-8").removeprefix("\ufeff")
    except UnicodeError:
        text = "\0"
    except LookupError:
        raise InputError(f'{name}: encoding={encoding!r} is not known. Try "cp1252" or "utf-16".') from None
    if "\0" in text:
        raise InputError(
            f"{name} is not {encoding or 'UTF-8'} text. Save it as CSV UTF-8, or name its encoding, "
            'such as encoding="cp1252" or encoding="utf-16".'
        )
    lines = list(islice(filter(str.strip, io.StringIO(text[:1_000_000])), HEAD))
    if not lines:
        raise InputError(f"{name} is empty. It needs a header and a row of data.")
    try:
        separator = _separator(lines)
        width = max(map(len, _split(lines, separator)))
        grid = _parse(text, separator, width)
    except (pd.errors.ParserError, csv.Error) as error:
        if long := re.search(r"in line (\d+), saw", str(error)):
            problem = f"row {int(long[1]) - 1}: it has more cells than the rows above"
        else:
            opened = re.search(r"starting at row (\d+)", str(error))
            problem = f"{f'row {opened[1]}' if opened else 'a row'}: a quote is never closed"
        raise InputError(f"{name}, {problem}. Put quotes round any cell that holds the separator.") from None
    return grid, separator


def _parse(text: str, separator: str, width: int) -> pd.DataFrame:
    # A first row of our own sets the width, and makes pandas count the file's rows from 1.
    header = separator.join(map(str, range(width)))
    grid = pd.read_csv(
        io.BytesIO(f"{header}\n{text}".encode()),
        sep=separator,
        header=None,
        dtype=str,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    )
    return pd.DataFrame({column: cells.iloc[1:].str.strip() for column, cells in grid.items()})


def _split(lines: list[str], separator: str) -> list[list[str]]:
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _separator(lines: list[str]) -> str:
    """The separator that splits the most rows alike. A comma loses a tie, since it may be a decimal mark."""

    def rows_alike(separator: str) -> int:
        return max(Counter(len(row) for row in _split(lines, separator) if len(row) > 1).values(), default=0)

    def rows_split(separator: str) -> int:
        return sum(len(row) > 1 for row in _split(lines, separator))

    best = max("\t;|,", key=lambda each: (rows_split(each) >= 0.6 * len(lines) and each != ",", rows_alike(each)))
    if rows_split(best) * 2 < len(lines) and not any(len(row) > 1 for row in _split(lines[-2:], best)):
        best = ","
    numbers = [bool(re.fullmatch(r'"?[-+]?\d[\d.\s]*(,\d+)*(\.\d+)?"?\s*', line)) for line in lines]
    if best == "," and any(numbers[1:]) and not numbers[0]:
        first = numbers.index(True)
        if len(_split([lines[first - 1]], ",")[0]) == 1 and sum(numbers) * 2 > len(lines) - first:
            return "\x1f"  # one name over rows such as 1,5: a single column, with commas in its numbers
    return best


def read_workbook_grid(path: Path, name: str, sheet: str | None) -> pd.DataFrame:
    """The cells of the named sheet, or of the only one that holds data."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which hold no data
            grids = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="openpyxl")
    except (BadZipFile, KeyError, ValueError, ParseError) as error:
        raise InputError(f"{name} is not a readable xlsx workbook ({error}). Save it again as xlsx or CSV.") from None
    if sheet is not None:
        chosen = [title for title in grids if title.strip().casefold() == str(sheet).strip().casefold()]
    else:
        chosen = [title for title, grid in grids.items() if _rows_of_data(grid) > 1] or [
            title for title, grid in grids.items() if _rows_of_data(grid)
        ]
    if len(chosen) != 1:
        problem = "has several sheets of data" if chosen else "has no data" if sheet is None else f"has no {sheet!r}"
        raise InputError(f"{name} {problem}. Its sheets are {list(grids)}. Name one with sheet=.")
    grid = grids[chosen[0]].fillna("#N/A")  # only error cells are missing; empty ones are ""
    return grid.set_axis(grid.index + 1).map(lambda cell: cell.strip() if isinstance(cell, str) else cell)


def _rows_of_data(grid: pd.DataFrame) -> int:
    return sum(any(is_data(as_text(cell)) for cell in row) for row in grid.head(HEAD).to_numpy())
