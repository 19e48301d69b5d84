"""The named columns of a file or a DataFrame, and the options with which they are read."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, TypedDict

import numpy as np
import pandas as pd

from simkit.clock.headers import unit_of_times
from simkit.clock.notation import SECONDS_IN
from simkit.errors import InputError
from simkit.inputs.cells import TOTAL, as_text, is_data, typed
from simkit.inputs.column import CLOCK_FORMATS, Column, marks_of
from simkit.inputs.files import HEAD, DataFile, load, read_text, read_workbook
from simkit.inputs.header import find_header

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | pd.Series
Names: TypeAlias = str | Sequence[str] | None
_STATISTIC = re.compile(r"(?im)^(?:min(?:imum)?|max(?:imum)?|count|n|sd)\W*$")


class Options(TypedDict, total=False):
    """The keyword arguments that every reader takes, to settle a table's doubts."""

    unit: str | None
    ignore: Names
    dayfirst: bool | None
    yearfirst: bool | None
    timezone: str | None
    decimal: str | None
    skip_rows: Iterable[Any]
    sheet: str | None
    encoding: str | None


@dataclass
class DataTable:
    """The rows of data in a file or DataFrame, as columns of one length."""

    name: str
    columns: list[Column]
    options: Options
    frame: pd.DataFrame | None = None
    """The DataFrame that was given, with its cells untouched. None for a file."""

    def find(self, wanted: Any, argument: str) -> Column:
        """The column that an argument names, whatever its letter case and spacing."""
        found = [each for each in self.columns if _key(each.name) == _key(wanted)]
        if len(found) != 1:
            raise InputError(f"{self.name}: {argument}={wanted!r} names no column. The columns are {self.columns}.")
        return found[0]

    def find_all(self, wanted: Any, argument: str) -> list[Column]:
        """The columns that an argument names: one, a list of them, or None."""
        wanted = wanted if isinstance(wanted, list | tuple) else [] if wanted is None else [wanted]
        return [self.find(name, argument) for name in wanted]

    def besides(self, taken: list[Column]) -> list[Column]:
        """The columns that are neither `taken` nor named by `ignore=`."""
        ignored = self.find_all(self.options.get("ignore"), "ignore")
        return [each for each in self.columns if each not in taken + ignored]

    def only(self, candidates: list[Column], what: str, argument: str) -> Column:
        """The one candidate, where there is just one."""
        if len(candidates) > 1:
            mend = f"Name one, as in {argument}={candidates[0]}."
            raise InputError(f"{self.name}: {what} could be in any of the columns {candidates}. {mend}")
        if not candidates:
            mend = f"Add one, or if one does, name it with {argument}=."
            raise InputError(f"{self.name}: no column holds {what}, as far as can be told from {self.columns}. {mend}")
        return candidates[0]

    def take(self, rows: np.ndarray) -> DataTable:
        """The table of the rows at these positions, which may repeat."""
        return replace(self, columns=[replace(each, cells=each.cells.iloc[rows]) for each in self.columns])


def require_one_of(name: str, value: Any, first: str, second: str) -> None:
    if value not in (None, first, second):
        raise InputError(f'{name}={value!r} must be "{first}" or "{second}".')


def open_table(source: Source | DataFile, options: Options) -> DataTable:
    """The rows of data in `source`, without titles, empty rows, empty columns or `skip_rows`."""
    if unknown := sorted(options.keys() - Options.__annotations__):
        raise InputError(f"{unknown[0]}= is not an option here. Every reader takes {list(Options.__annotations__)}.")
    require_one_of("decimal", options.get("decimal"), ".", ",")
    if (unit := options.get("unit")) not in (None, *SECONDS_IN, *CLOCK_FORMATS):
        raise InputError(f'unit={unit!r} is not "s", "min", "h", "d", "w" or a form such as "hhmm" or "mm:ss".')
    if not isinstance(skipped := options.get("skip_rows", ()), Iterable) or isinstance(skipped, str):
        raise InputError(f"skip_rows={skipped!r} must list the rows to leave out, as in skip_rows=[26].")
    if isinstance(source := load(source), pd.DataFrame | pd.Series):
        table = _of_frame(pd.DataFrame(source), list(skipped), options)
    elif isinstance(source, DataFile):
        table = DataTable(source.name, _of_file(source, list(skipped), options), options)
    else:
        raise InputError(f"A {type(source).__name__} is not a table. Give a CSV, TSV or xlsx path, or a DataFrame.")
    if not table.columns or table.columns[0].cells.empty:
        raise InputError(f"{table.name} has no rows of data.")
    for column in table.columns:
        column.decimal, column.unit = options.get("decimal"), unit
        _refuse_totals(column)
    return table


def _refuse_totals(column: Column) -> None:
    """A label that comes again, as "Total hip" may, is a kind. Max is a name, unless it is among totals or numbers."""
    labels = "\n".join(map(str, [column.cells.iat[0], *column.cells.array[-10:].tolist()]))
    if TOTAL.search(labels) or (_STATISTIC.search(labels) and column.is_numeric):
        text = column.text
        is_total = (text.str.contains(TOTAL) | text.str.contains(_STATISTIC)) & ~text.duplicated(keep=False)
        is_total |= text.str.fullmatch("(?i)(sub-? ?)?total")
        mend = f"Leave it out with skip_rows={text.index[is_total].tolist()}, or reword it if it is data."
        column.refuse(is_total & (is_total.iat[0] or is_total.tail(10).any()), "looks like a total row", mend)


def _of_frame(frame: pd.DataFrame, skipped: list[Any], options: Options) -> DataTable:
    frame, index = frame[~frame.index.isin(skipped)], frame.index
    labelled = index.dtype.kind == "O" and (frame.shape[1] == 1 or all(is_data(as_text(each)) for each in index[:HEAD]))
    if any(index.names) or index.dtype.kind in "Mm" or labelled:
        frame = frame.reset_index(drop=set(index.names) <= set(frame.columns))
    frame = frame.set_axis(_distinct([str(name) for name in frame.columns]), axis=1)
    columns = [Column(name, typed(cells), "The table", name) for name, cells in frame.items()]
    return DataTable("The table", columns, options, frame)


def _of_file(file: DataFile, skipped: list[Any], options: Options) -> list[Column]:
    if file.name.lower().endswith((".xls", ".ods", ".xlsb", ".numbers")):
        raise InputError(f"{file.name}: this kind of workbook cannot be read. Save it as xlsx or CSV.")
    if file.name.lower().endswith((".xlsx", ".xlsm")):
        grid, separator = read_workbook(file, options.get("sheet"), skipped), None
    else:
        grid, separator = read_text(file, options.get("encoding"))
    kept = np.logical_or.reduce([cells.array != "" for _, cells in grid.items()]) & ~grid.index.isin(skipped)
    if (grid := grid if kept.all() else grid[kept]).empty:
        return []
    head = [list(map(str, row)) for row in zip(*(grid[i].array[:HEAD].to_numpy() for i in grid), strict=True)]
    header, first = find_header(head, grid.index[:HEAD].tolist())
    names = [""] * grid.shape[1] if header is None else [" ".join(name.split()) for name in head[header]]
    below = head[header + 1] if header is not None and first > header + 1 else [""] * len(names)
    above = head[: first if header is None else header][::-1]
    columns, marks = [], "." if separator in (",", None) else _decimal_marks(head[first:], separator)
    for i, name in enumerate(_distinct([name or f"column {i + 1}" for i, name in enumerate(names)])):
        cells = grid[i].iloc[first:] if separator else typed(grid[i].iloc[first:])
        titles = (*(row[i] for row in above), *(" ".join(filter(None, row)) for row in above))
        column = Column(name, cells, file.name, _header(file, name, below[i].strip("([])")), marks, titles)
        is_index = header is not None and i == 0 and len(names) > 2 and counts_rows(column)
        if names[i] or (column.sample and not (is_index and set(column.sample) - set(names))):
            columns.append(column)
        if separator == "," and header is not None and not any(names[i:]):
            mend = "If a comma has split a number, put it in quotes. Otherwise give the column a name."
            column.refuse(column.text.str.match(r"\d"), "is beyond the header's last column", mend)
    return columns


def _header(file: DataFile, name: str, below: str) -> str:
    unit = unit_of_times(name)
    if unit and SECONDS_IN.get(below.lower()) not in (None, SECONDS_IN[unit]):
        raise InputError(f"{file.name}, column {name!r}: the row below gives another unit, {below!r}. Keep one.")
    return f"{name} ({below})" if below and not unit else name


def _decimal_marks(rows: list[list[str]], separator: str | None) -> str:
    """Those that the rows show beyond doubt. If none, semicolons come from places where 1.234 may be a thousand."""
    shown = {marks[0] for row in rows for text in row if len(marks := marks_of(text)) == 1}
    return "".join(sorted(shown, reverse=True)) or (".," if separator == ";" else ".")


def counts_rows(column: Column) -> bool:
    """Whether a column begins 0, 1, 2 or 1, 2, 3."""
    return any(column.sample == [str(i + first) for i in range(len(column.sample))] for first in (0, 1))


def _distinct(names: list[str]) -> list[str]:
    uses = Counter(map(_key, names))
    return [f"{name} (column {i + 1})" if uses[_key(name)] > 1 else name for i, name in enumerate(names)]


def _key(name: Any) -> str:
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", str(name)).casefold()).strip()
