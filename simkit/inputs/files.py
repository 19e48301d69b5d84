"""From a CSV, TSV or xlsx file to a grid of cells, with a row for each of the file's rows, numbered from 1."""

from __future__ import annotations

import csv
import datetime as dt
import io
import re
import warnings
from collections import Counter
from itertools import islice, zip_longest
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from simkit.errors import InputError
from simkit.inputs.cells import as_text, is_data

HEAD = 40
"""The rows that are looked at to learn a file's layout."""
_DRIFT = dt.timedelta(milliseconds=3)
ONE_COLUMN = "\x1f"
"""The separator of a file that has none."""


def read_text_grid(content: bytes, name: str, encoding: str | None) -> tuple[pd.DataFrame, str]:
    """The cells as stripped text, and the separator between them."""
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding or "utf-8").read().removeprefix("\ufeff")
    except UnicodeError:
        text = "\0"
    except LookupError:
        raise InputError(f'{name}: encoding={encoding!r} is not known. Try "cp1252" or "utf-16".') from None
    if "\0" in text:
        raise InputError(
            f"{name} is not {encoding or 'UTF-8'} text. Save it as CSV UTF-8, or name its encoding, "
            'such as encoding="cp1252" or encoding="utf-16".'
        )
    lines = list(islice(filter(str.strip, (line[0] for line in re.finditer(".+", text))), HEAD))
    if not lines:
        raise InputError(f"{name} is empty. It needs a header and a row of data.")
    try:
        separator, width = _shape(lines)
        grid = _parse(text, separator, width)
    except (pa.ArrowInvalid, csv.Error):
        raise InputError(f"{name} has a cell too long to be data. Look for a quote that is never closed.") from None
    if '"' in text:
        _refuse_swallowed_rows(grid, name, separator, width)
    return grid, separator


def _parse(text: str, separator: str, width: int) -> pd.DataFrame:
    """Arrow's reader, since pandas' own takes five times as long to give text. Rows of another width are set aside."""
    odd: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        odd[row.number] = row.text
        return "skip"

    quoted = '"' in text
    if quoted and f"{separator} " in text:  # Arrow takes a quote after a space for text
        text = re.sub(f'(?<=[{separator}]) +(?=")', "", text)
    names = [str(column) for column in range(width)]
    table = arrow_csv.read_csv(
        pa.BufferReader(text.encode()),
        arrow_csv.ReadOptions(column_names=names, use_threads=False),
        arrow_csv.ParseOptions(
            delimiter=separator, newlines_in_values=quoted, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
    )
    rows = pd.RangeIndex(1, len(table) + len(odd) + 1)
    cells = {column: pd.array(pc.utf8_trim_whitespace(each), dtype="str") for column, each in enumerate(table.columns)}
    grid = pd.DataFrame(cells, index=rows.delete([number - 1 for number in odd]) if odd else rows, copy=False)
    if not odd:
        return grid
    split = [[cell.strip() for cell in _split(row, separator)] for row in odd.values()]
    padded = dict(enumerate(zip_longest(*split, fillvalue="")))
    return pd.concat([grid, pd.DataFrame(padded, index=list(odd), dtype="str")]).fillna("").astype("str").sort_index()


def _refuse_swallowed_rows(grid: pd.DataFrame, name: str, separator: str, width: int) -> None:
    for _, cells in grid.items():
        if len(swallowed := cells[cells.str.contains("\n", regex=False)]):
            for row, cell in swallowed.items():
                lines = [_split(line, separator) for line in cell.split("\n")[1:HEAD]]
                if any(len(line) >= width and any(is_data(each.strip()) for each in line) for line in lines):
                    raise InputError(
                        f"{name}, row {row}: a quote is not closed, and takes in the rows below. Close it."
                    )


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _shape(lines: list[str]) -> tuple[str, int]:
    """The separator, and how many cells most rows have. A comma comes last, since it may be a decimal mark."""
    for separator in "\t;|,":
        if separator in "".join(lines):
            widths = [len(_split(line, separator)) for line in lines]
            # Titles come first, so the later rows decide.
            width = Counter(sorted(widths[len(lines) // 3 :], reverse=True)).most_common(1)[0][0]
            if width > 1 and not (separator == "," and _is_one_column(lines, widths)):
                return separator, width
    return ONE_COLUMN, 1


def _is_one_column(lines: list[str], widths: list[int]) -> bool:
    """Whether one name stands over rows such as 1,5, so that the commas belong to the numbers."""
    numbers = [bool(re.fullmatch(r'\s*"?[-+]?\d[\d.\s]*(,\d+)*(\.\d+)?"?\s*', line)) for line in lines]
    first = numbers.index(True) if any(numbers) else 0
    return first > 0 and widths[first - 1] == 1 and 2 * sum(numbers) > len(lines) - first


def read_workbook_grid(content: bytes, name: str, sheet: str | None) -> pd.DataFrame:
    """The cells of the named sheet, or of the only one that holds data."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which hold no data
            grids = pd.read_excel(
                io.BytesIO(content), sheet_name=None, header=None, dtype=object, na_filter=False, engine="openpyxl"
            )
    except (BadZipFile, KeyError, ValueError, ParseError, OSError) as error:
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
    return grid.set_axis(grid.index + 1).map(_tidy)


def _tidy(cell: Any) -> Any:
    # Times filled down a sheet are sums of floats, and drift a millisecond or two off the minute.
    if (
        isinstance(cell, dt.datetime)
        and (later := cell + _DRIFT).second == 0
        and later.microsecond <= 2 * _DRIFT.microseconds
    ):
        return later.replace(microsecond=0)
    return cell.strip() if isinstance(cell, str) else cell


def _rows_of_data(grid: pd.DataFrame) -> int:
    return sum(any(is_data(as_text(cell)) for cell in row) for row in grid.head(HEAD).to_numpy())
