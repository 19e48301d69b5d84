"""A table with named columns and numbered rows, from a file or a DataFrame, which words the errors about itself."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from simkit.clock.headers import unit_of_times
from simkit.clock.notation import SECONDS_IN
from simkit.errors import InputError
from simkit.inputs.cells import TOTAL, as_text, is_data, typed
from simkit.inputs.files import HEAD, DataFile, load, read_text, read_workbook
from simkit.inputs.header import find_header

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | pd.Series
CLOCK_FORMATS = ("hhmm", "hhmmss", "h:mm", "mm:ss")
_ALLOWED = {"gaps": ("zero", "hold"), "repeats": ("sum", "mean"), "decimal": (".", ",")}


class Options(NamedTuple):
    """The arguments that settle a table's doubts. Each reader takes some of them."""

    unit: str | None = None
    decimal: str | None = None
    skip_rows: Any = ()
    sheet: str | None = None
    encoding: str | None = None
    time: Any = None
    ignore: Any = ()
    dayfirst: bool | None = None
    yearfirst: bool | None = None
    timezone: Any = None
    gaps: str | None = None
    repeats: str | None = None


@dataclass
class Table:
    """`frame` is indexed by the rows' numbers in the file, or by a DataFrame's own labels."""

    name: str
    frame: pd.DataFrame
    options: Options
    separator: str | None = None
    units: dict[str, str] = field(default_factory=dict)
    """The cells of a row of units right under the header."""
    _columns: dict[str, pd.Series] = field(default_factory=dict, init=False)
    _samples: dict[str, list[str]] = field(default_factory=dict, init=False)

    @property
    def names(self) -> list[str]:
        return list(self.frame.columns)

    def __getitem__(self, name: str) -> pd.Series:
        """A column as numbers, timestamps, lengths or stripped text."""
        if name not in self._columns:
            self._columns[name] = self.frame[name] if self.separator else typed(self.frame[name])
        return self._columns[name]

    def header(self, name: str) -> str:
        """A column's name, with what the row of units says of it."""
        below, unit = self.units.get(name, "").strip("([])"), unit_of_times(name)
        if unit and SECONDS_IN.get(below.lower()) not in (None, SECONDS_IN[unit]):
            raise InputError(f"{self.name}, column {name!r}: the row below gives another unit, {below!r}. Keep one.")
        return f"{name} ({below})" if below and not unit else name

    def sample(self, name: str) -> list[str]:
        """The first cells of a column that are not empty, as text."""
        if name not in self._samples:
            cells = self[name].array[:HEAD].to_numpy(dtype=object).tolist()
            if not any(map(as_text, cells)):
                cells = self[name][self[name].notna() & (self[name] != "")][:HEAD].tolist()
            self._samples[name] = [text for text in map(as_text, cells) if text]
        return self._samples[name]

    def find(self, wanted: Any, argument: str) -> str:
        """The column that an argument names, whatever its letter case and spacing."""
        found = [wanted] if wanted in self.names else [name for name in self.names if _key(name) == _key(wanted)]
        if len(found) != 1:
            raise InputError(f"{self.name}: {argument}={wanted!r} names no column. The columns are {self.names}.")
        return found[0]

    def find_all(self, wanted: Any, argument: str) -> list[str]:
        """The columns that an argument names: one, a list of them, or None."""
        wanted = wanted if isinstance(wanted, list | tuple) else [] if wanted is None else [wanted]
        return [self.find(name, argument) for name in wanted]

    def only(self, candidates: list[str], what: str, argument: str) -> str:
        """The one candidate, where there is just one."""
        if len(candidates) > 1:
            mend = f"Name one, as in {argument}={candidates[0]!r}."
            raise InputError(f"{self.name}: {what} could be in any of the columns {candidates}. {mend}")
        if not candidates:
            mend = f"Add one, or if one does, name it with {argument}=."
            raise InputError(f"{self.name}: no column holds {what}, as far as can be told from {self.names}. {mend}")
        return candidates[0]

    def refuse(self, bad: Any, name: str, problem: str, mend: str | None = None) -> None:
        """Raise InputError if any cell of a column is `bad`. `problem` follows the first one's text."""
        positions = np.flatnonzero(bad)
        if not len(positions):
            return
        rows = self.frame.index[positions[:10]].unique().tolist()
        text = as_text(self.frame[name].iloc[positions[0]])
        cell = f"{text[:60]!r} {problem}" if text else "the cell is empty"
        others = f" The same goes for row{'s' * (len(rows) > 2)} {str(rows[1:])[1:-1]}" if len(rows) > 1 else ""
        others += f" and {len(positions) - 10:,} more." if len(positions) > 10 else "." * bool(others)
        skip = f", or leave {'them' if others else 'it'} out with skip_rows={rows}" if len(positions) <= 10 else ""
        mend = mend or f"Correct {'them' if others else 'it'}{skip}."
        raise InputError(f"{self.name}, row {rows[0]!r}, column {name!r}: {cell}.{others} {mend}")


def open_table(source: Source | DataFile, options: Options) -> Table:
    """The rows of data in `source`, without titles, empty rows, empty columns or `skip_rows`."""
    for name, allowed in _ALLOWED.items():
        if getattr(options, name) not in (None, *allowed):
            raise InputError(f'{name}={getattr(options, name)!r} must be "{allowed[0]}" or "{allowed[1]}".')
    if options.unit not in (None, *SECONDS_IN, *CLOCK_FORMATS):
        raise InputError(f'unit={options.unit!r} is not "s", "min", "h", "d", "w" or a form such as "hhmm" or "mm:ss".')
    if not isinstance(options.skip_rows, Iterable) or isinstance(options.skip_rows, str):
        raise InputError(f"skip_rows={options.skip_rows!r} must list the rows to leave out, as in skip_rows=[26].")
    source, options = load(source), options._replace(skip_rows=tuple(options.skip_rows))
    if isinstance(source, pd.DataFrame | pd.Series):
        table = _from_frame(pd.DataFrame(source), options)
    elif isinstance(source, DataFile):
        table = _from_file(source, options)
    else:
        raise InputError(f"A {type(source).__name__} is not a table. Give a CSV, TSV or xlsx path, or a DataFrame.")
    if table.frame.empty:
        raise InputError(f"{table.name} has no rows of data.")
    for name, cells in table.frame.items():
        for position in (0, *range(-min(3, len(cells)), 0)):
            if isinstance(label := cells.iat[position], str) and TOTAL.match(label) and cells.isin([label]).sum() == 1:
                mend = f"Leave it out with skip_rows={cells.index[[position]].tolist()}, or reword it if it is data."
                table.refuse(cells.isin([label]), name, "looks like a total row", mend)
    return table


def _from_frame(frame: pd.DataFrame, options: Options) -> Table:
    frame, index = frame[~frame.index.isin(options.skip_rows)], frame.index
    labelled = index.dtype.kind == "O" and (frame.shape[1] == 1 or all(is_data(as_text(each)) for each in index[:HEAD]))
    if any(index.names) or index.dtype.kind in "Mm" or labelled:
        frame = frame.reset_index(drop=set(index.names) <= set(frame.columns))
    return Table("The table", frame.set_axis(_distinct([str(name) for name in frame.columns]), axis=1), options)


def _from_file(file: DataFile, options: Options) -> Table:
    suffix, separator = os.path.splitext(file.name)[1].lower(), None
    if suffix in (".xls", ".ods", ".xlsb", ".numbers"):
        raise InputError(f"{file.name}: this kind of workbook cannot be read. Save it as xlsx or CSV.")
    if suffix in (".xlsx", ".xlsm"):
        grid = read_workbook(file, options.sheet, options.skip_rows)
    else:
        grid, separator = read_text(file, options.encoding)
    kept = np.logical_or.reduce([cells.array != "" for _, cells in grid.items()]) & ~np.isin(
        grid.index, options.skip_rows
    )
    grid = grid if kept.all() else grid[kept]
    if grid.empty:
        return Table(file.name, grid, options)
    head = list(
        zip(*(map(as_text, cells.array[:HEAD].to_numpy(dtype=object)) for _, cells in grid.items()), strict=True)
    )
    header, first = find_header(head, grid.index[:HEAD].tolist())
    titles = [""] * grid.shape[1] if header is None else [" ".join(title.split()) for title in head[header]]
    names = _distinct([title or f"column {i + 1}" for i, title in enumerate(titles)])
    units = dict(zip(names, head[header + 1], strict=True)) if header is not None and first > header + 1 else {}
    table = Table(file.name, grid.iloc[first:].set_axis(names, axis=1), options, separator, units)
    for position, column in [(position, names[position]) for position, title in enumerate(titles) if not title]:
        numbers_rows = header is not None and position == 0 and len(names) > 2 and counts_rows(table, column)
        if (numbers_rows and not set(table.sample(column)) <= set(titles)) or not table.sample(column):
            table.frame = table.frame.drop(columns=column)
        elif separator == "," and header is not None and not any(titles[position:]):
            mend = "If a comma has split a number, put it in quotes. Otherwise give the column a name."
            table.refuse(table[column].str.match(r"\d"), column, "is beyond the header's last column", mend)
    return table


def counts_rows(table: Table, name: str) -> bool:
    """Whether a column begins 0, 1, 2 or 1, 2, 3."""
    sample = table.sample(name)
    return any(sample == [str(i + first) for i in range(len(sample))] for first in (0, 1))


def _distinct(names: list[str]) -> list[str]:
    repeated = pd.Index(list(map(_key, names))).duplicated(keep=False)
    return [f"{name} (column {i + 1})" if repeated[i] else name for i, name in enumerate(names)]


def _key(name: Any) -> str:
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", str(name)).casefold()).strip()
