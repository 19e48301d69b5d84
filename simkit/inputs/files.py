"""From a CSV, TSV or xlsx file to a grid of cells, with a row for each of the file's rows, numbered from 1."""

from __future__ import annotations

import datetime as dt
import inspect
import io
import json
import os
import re
import warnings
from collections import Counter
from contextlib import suppress
from itertools import zip_longest
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

import pandas as pd

from simkit.errors import InputError
from simkit.inputs.cells import as_text, is_data

HEAD = 40
"""The rows that are looked at to learn a file's layout."""
_NO_SEPARATOR, _MOST_CELLS = "\x1f", 200_000_000
_AS_TEXT = {"dtype": "large_string[pyarrow]", "na_filter": False, "skip_blank_lines": False, "skipinitialspace": True}
_QUOTED = re.compile(r'"(?<![^,;\t|\n ]")(?:[^"]++|"")*+("|\Z)')  # a quote counts only at the start of a cell
_DRIFT = dt.timedelta(milliseconds=3)


class DataFile(NamedTuple):
    """A file as it was at one moment. `name` is its path as the user wrote it."""

    name: str
    content: bytes


def load(source: Any) -> Any:
    """A path's DataFile, and anything else as it is. It is looked for beside the caller, then in the working folder."""
    if not isinstance(source, str | os.PathLike):
        return source
    frame = inspect.currentframe()
    while frame and str(frame.f_globals.get("__name__")).startswith("simkit.inputs."):
        frame = frame.f_back
    caller = frame.f_code.co_filename if frame else ""  # a notebook's cells, and the prompt, have no file
    folders = [os.path.dirname(caller), ""] if os.path.isfile(caller) else [""]
    paths = dict.fromkeys(os.path.abspath(os.path.join(folder, os.path.expanduser(source))) for folder in folders)
    if (path := next(filter(os.path.isfile, paths), None)) is None:
        raise InputError(f"{source}: there is no such file. Looked for {' and '.join(paths)}.")
    try:
        with open(path, "rb", buffering=0) as file:
            return DataFile(os.fspath(source), file.read())
    except OSError as error:
        raise InputError(f"{source} cannot be read: {error}. Close it in other programs, or save it again.") from None


def read_text(file: DataFile, encoding: str | None) -> tuple[pd.DataFrame, str]:
    """The cells as stripped text, and the separator between them."""
    try:
        text = io.TextIOWrapper(io.BytesIO(file.content), encoding or json.detect_encoding(file.content)).read()
    except UnicodeError:
        text = "\0"
    except LookupError:
        raise InputError(f'{file.name}: encoding={encoding!r} is not known. Try "cp1252" or "utf-16".') from None
    if "\0" in text:
        mend = 'Save it as CSV UTF-8, or name its encoding, such as encoding="cp1252".'
        raise InputError(f"{file.name} is not {encoding or 'UTF-8'} text. {mend}")
    if not (head := _lines(text[:20_000].removeprefix("\ufeff"))[:HEAD]):
        raise InputError(f"{file.name} is empty. It needs a header and a row of data.")
    separator = _separator(head)
    try:
        grid = _parse(text, file.name, separator, head)
    except pd.errors.ParserError:  # a quote is open, or a later row is longer than the first ones
        _refuse_open_quotes(text, file.name)
        try:
            grid = _parse(text, file.name, separator, _lines(text))
        except pd.errors.ParserError as error:
            raise InputError(f"{file.name} is not a table ({str(error).strip()}). Save it again as CSV.") from None
    if '"' in text and len(grid) <= text.count("\n", 0, -1):
        _refuse_open_quotes(text, file.name)
    return grid, separator


def _parse(text: str, name: str, separator: str, lines: list[str]) -> pd.DataFrame:
    width = max(line.count(separator) for line in lines) + 1
    if width > 100 and width * max(text.count("\n"), 10_000) > _MOST_CELLS:
        raise InputError(f"{name} has a row of {width:,} cells, which is too many for its length. Look for stray text.")
    grid = pd.read_csv(io.BytesIO(text.encode()), sep=separator, names=range(width), **_AS_TEXT)
    grid.index += 1
    return pd.DataFrame({column: cells.str.strip().astype("str") for column, cells in grid.items()}, copy=False)


def _lines(text: str) -> list[str]:
    """The rows that are not empty, with a stand-in for what is in quotes."""
    return list(filter(str.strip, _QUOTED.sub("0", text).split("\n")))


def _refuse_open_quotes(text: str, name: str) -> None:
    """A cell may span lines. But if no separator follows its closing quote, that one was meant to open another."""
    for cell in _QUOTED.finditer(text):
        if not cell[1] or ("\n" in cell[0] and text[cell.end() : cell.end() + 1] not in ",;\t|\n "):
            row = text.count("\n", 0, cell.start()) + 1
            raise InputError(f"{name}, row {row}: a quote is not closed, and takes in the rows below. Close it.")


def _separator(lines: list[str]) -> str:
    """The one that most rows have, judged by those furthest from any title. A comma may be a decimal mark."""
    for separator in "\t;|,":
        counts = [line.count(separator) for line in lines]
        if Counter(sorted(counts[len(lines) // 3 :], reverse=True)).most_common(1)[0][0]:
            numbers = [bool(re.fullmatch(r"\s*[-+]?\d[\d.\s]*(,\d+)*(\.\d+)?\s*", line)) for line in lines]
            first = numbers.index(True) if any(numbers) else 0
            # One name over rows such as 1,5 says that the commas belong to the numbers.
            if not (separator == "," and first and not counts[first - 1] and 2 * sum(numbers) > len(lines) - first):
                return separator
    return _NO_SEPARATOR


def read_workbook(file: DataFile, sheet: str | None, skipped: tuple[Any, ...]) -> pd.DataFrame:
    """The cells of the named sheet, or of the only visible one that holds data."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which hold no data
            rows, epoch, title = _rows(file, sheet, data_only=True)
            written = (cell for row in _rows(file, title, data_only=False)[0] for cell in row)
            formulas = [rows[cell.row - 1][cell.column - 1] for cell in written if cell.data_type == "f"]
    except (BadZipFile, KeyError, ValueError, TypeError, ParseError, OSError) as error:
        raise InputError(f"{file.name} is not a readable xlsx workbook ({error}). Save it again as xlsx.") from None
    # A program that does not work formulas out stores nothing for them, or 0 and a request to do so on opening.
    unknown = [cell for cell in formulas if cell.value is None and cell.data_type == "n"]
    with suppress(KeyError), ZipFile(io.BytesIO(file.content)) as archive:
        if b"fullCalcOnLoad" in archive.read("xl/workbook.xml") and not any(cell.value for cell in formulas):
            unknown = formulas
    if cell := next((cell for cell in unknown if cell.row not in skipped), None):
        mend = "Open the workbook in a spreadsheet program, and save it."
        raise InputError(f"{file.name}, cell {cell.coordinate}: its formulas have no stored results. {mend}")
    columns = zip_longest(*([_stored(cell.value, epoch) for cell in row] for row in rows))
    return pd.DataFrame(dict(enumerate(columns)), index=range(1, len(rows) + 1), dtype=object).fillna("")


def _rows(file: DataFile, sheet: str | None, *, data_only: bool) -> tuple[list[Any], dt.datetime, str]:
    """A sheet's rows, the day from which its workbook counts, and its title."""
    import openpyxl  # which is slow to import

    book = openpyxl.load_workbook(io.BytesIO(file.content), read_only=True, data_only=data_only)
    # Counted from 1904, which has no false 29 February, a cell gives back its number of days whole.
    epoch, book.epoch = book.epoch, dt.datetime(1904, 1, 1)
    for each in book.worksheets:
        each.reset_dimensions()  # which some programs write wrongly
    if sheet is None:
        heads = {each: each.iter_rows(max_row=HEAD, values_only=True) for each in book if each.sheet_state == "visible"}
        filled = {each: sum(any(map(is_data, map(as_text, row))) for row in head) for each, head in heads.items()}
        chosen = [each for each in filled if filled[each] > 1] or [each for each in filled if filled[each]]
    else:
        chosen = [each for each in book if each.title.strip().casefold() == str(sheet).strip().casefold()]
    if len(chosen) != 1:
        problem = "has several sheets of data" if chosen else "has no data" if sheet is None else f"has no {sheet!r}"
        raise InputError(f"{file.name} {problem}. Its sheets are {book.sheetnames}. Name one with sheet=.")
    return list(chosen[0].rows), epoch, chosen[0].title


def _stored(value: Any, epoch: dt.datetime) -> Any:
    if not isinstance(value, dt.datetime):
        return value.strip() if isinstance(value, str) else value
    days = value - dt.datetime(1904, 1, 1)
    # Times filled down a sheet are sums of floats, and drift a millisecond or two off the minute.
    if (past := (days + _DRIFT) % dt.timedelta(minutes=1)) <= 2 * _DRIFT:
        days += _DRIFT - past
    return days if 0 <= days.days < 1000 else epoch + days  # 24:00 and 36:30 are stored as the calendar's first days
