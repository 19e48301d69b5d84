"""A table with named columns and numbered rows, from a file or a DataFrame, which words the errors about itself."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from simkit.errors import InputError
from simkit.inputs.cells import as_text, typed
from simkit.inputs.files import HEAD, read_text_grid, read_workbook_grid
from simkit.inputs.header import find_header
from simkit.inputs.paths import DataFile, load

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | pd.Series
_TOTAL = re.compile(r"(grand |sub-? ?)?(totals?|sum|summe|gesamt|average|mean)\b", re.IGNORECASE)


@dataclass
class Table:
    """`frame` is indexed by the rows' numbers in the file, or by a DataFrame's own labels."""

    name: str
    frame: pd.DataFrame
    separator: str | None = None
    decimal: str | None = None
    units: dict[str, str] = field(default_factory=dict)
    """The cells of a row of units right under the header."""
    _columns: dict[str, pd.Series] = field(default_factory=dict)
    _samples: dict[str, list[str]] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return list(self.frame.columns)

    def __getitem__(self, name: str) -> pd.Series:
        """A column as numbers, timestamps, lengths or stripped text."""
        if name not in self._columns:
            self._columns[name] = self.frame[name] if self.separator else typed(self.frame[name])
        return self._columns[name]

    def sample(self, name: str) -> list[str]:
        """The first cells of a column that are not empty, as text."""
        if name not in self._samples:
            self._samples[name] = [text for text in map(as_text, _first(self[name])) if text]
        return self._samples[name]

    def find(self, wanted: Any, argument: str) -> str:
        """The column that an argument names, whatever its letter case and spacing."""
        found = [wanted] if wanted in self.names else [name for name in self.names if _key(name) == _key(wanted)]
        if len(found) != 1:
            raise InputError(f"{self.name}: {argument}={wanted!r} names no column. The columns are {self.names}.")
        return found[0]

    def only(self, candidates: list[str], what: str, argument: str) -> str:
        """The one candidate, where there is just one."""
        if len(candidates) > 1:
            raise InputError(
                f"{self.name}: {what} could be in any of the columns {candidates}. "
                f"Name one, as in {argument}={candidates[0]!r}."
            )
        if not candidates:
            raise InputError(
                f"{self.name}: none of the columns {self.names} seems to hold {what}. Name it with {argument}=."
            )
        return candidates[0]

    def row(self, position: Any) -> Any:
        """The number or label of the row at a position."""
        return self.frame.index[[position]].tolist()[0]

    def refuse(self, bad: Any, name: str, problem: str, mend: str | None = None) -> None:
        """Raise InputError if any cell of a column is `bad`. `problem` follows the first one's text."""
        positions = np.flatnonzero(bad)
        if not len(positions):
            return
        rows = self.frame.index[positions[:10]].tolist()
        text = as_text(self.frame[name].iloc[positions[0]])
        cell = f"{text[:60]!r} {problem}" if text else "the cell is empty"
        others = f" The same goes for row{'s' * (len(rows) > 2)} {str(rows[1:])[1:-1]}" if len(rows) > 1 else ""
        others += f" and {len(positions) - 10:,} more." if len(positions) > 10 else "." * bool(others)
        skip = f", or leave {'them' if others else 'it'} out with skip_rows={rows}" if len(positions) <= 10 else ""
        mend = mend or f"Correct {'them' if others else 'it'}{skip}."
        raise InputError(f"{self.name}, row {rows[0]!r}, column {name!r}: {cell}.{others} {mend}")


def loaded(source: Source | DataFile) -> pd.DataFrame | pd.Series | DataFile:
    """A path's file, and any other source as it is."""
    return load(source) if isinstance(source, str | os.PathLike) else source


def open_table(
    source: Source | DataFile, *, sheet: str | None, encoding: str | None, decimal: str | None, skip_rows: Iterable[Any]
) -> Table:
    """The rows of data in `source`, without titles, empty rows, empty columns or `skip_rows`."""
    if decimal not in (None, ".", ","):
        raise InputError(f'decimal={decimal!r} must be "." or ",".')
    if not isinstance(skip_rows, Iterable) or isinstance(skip_rows, str):
        raise InputError(f"skip_rows={skip_rows!r} must list the rows to leave out, as in skip_rows=[26].")
    source, skipped = loaded(source), list(skip_rows)
    if isinstance(source, pd.DataFrame | pd.Series):
        table = _from_frame(pd.DataFrame(source), skipped)
    elif isinstance(source, DataFile):
        table = _from_file(source, sheet, encoding, skipped)
    else:
        raise InputError(f"A {type(source).__name__} is not a table. Give a CSV, TSV or xlsx path, or a DataFrame.")
    if table.frame.empty:
        raise InputError(f"{table.name} has no rows of data.")
    table.decimal = decimal
    _refuse_totals(table)
    return table


def _from_frame(frame: pd.DataFrame, skipped: list[Any]) -> Table:
    frame = frame[~frame.index.isin(skipped)]
    if (
        any(frame.index.names)
        or frame.index.dtype.kind in "Mm"
        or (frame.shape[1] == 1 and frame.index.dtype.kind == "O")
    ):
        frame = frame.reset_index(drop=set(frame.index.names) <= set(frame.columns))
    return Table("The table", frame.set_axis(_distinct([str(name) for name in frame.columns]), axis=1))


def _from_file(file: DataFile, sheet: str | None, encoding: str | None, skipped: list[Any]) -> Table:
    name, separator = file.name, None
    if file.suffix in (".xls", ".ods", ".xlsb", ".numbers"):
        raise InputError(f"{name}: this kind of workbook cannot be read. Save it as xlsx or CSV.")
    if file.suffix in (".xlsx", ".xlsm"):
        grid = read_workbook_grid(file.content, name, sheet)
    else:
        grid, separator = read_text_grid(file.content, name, encoding)
    kept = np.zeros(len(grid), bool)
    for _, cells in grid.items():
        if not kept.all():
            kept |= cells.array != ""
    kept &= ~grid.index.isin(skipped) if skipped else True
    grid = grid if kept.all() else grid[kept]
    if grid.empty:
        return Table(name, grid)
    head = list(zip(*(map(as_text, _first(cells)) for _, cells in grid.items()), strict=True))
    header, first = find_header(head, grid.index[:HEAD].tolist())
    titles = [""] * grid.shape[1] if header is None else [" ".join(title.split()) for title in head[header]]
    frame = grid.iloc[first:].set_axis(
        _distinct([title or f"column {i + 1}" for i, title in enumerate(titles)]), axis=1
    )
    table = Table(name, frame, separator)
    if header is not None and first > header + 1:
        table.units = dict(zip(table.names, head[header + 1], strict=True))
    for position, column in enumerate(table.names):
        if titles[position]:
            continue
        if (frame[column] == "").all() or (header is not None and position == 0 and _counts_rows(table, column)):
            table.frame = table.frame.drop(columns=column)
        elif separator == "," and header is not None and not any(titles[position:]):
            mend = "If a comma has split a number, put it in quotes. Otherwise give the column a name."
            table.refuse(frame[column].str.match(r"\d"), column, "is beyond the header's last column", mend)
    return table


def _first(cells: pd.Series) -> list[Any]:
    return cells.array[:HEAD].to_numpy(dtype=object).tolist()


def _counts_rows(table: Table, name: str) -> bool:
    sample = table.sample(name)
    return len(table.names) > 2 and any(sample == [str(i + first) for i in range(len(sample))] for first in (0, 1))


def _refuse_totals(table: Table) -> None:
    for name in table.names:
        cells = table.frame[name].array
        for position in (0, *range(-min(3, len(cells)), 0)):
            label = cells[position]
            if (
                isinstance(label, str)
                and _TOTAL.match(label)
                and (is_total := pd.Series(cells).isin([label])).sum() == 1
            ):
                mend = f"Leave it out with skip_rows=[{table.row(position)!r}], or reword it if it is data."
                table.refuse(is_total, name, "looks like a total row", mend)


def _distinct(names: list[str]) -> list[str]:
    keys = [_key(name) for name in names]
    return [name if keys.count(keys[i]) == 1 else f"{name} (column {i + 1})" for i, name in enumerate(names)]


def _key(name: Any) -> str:
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", str(name)).casefold()).strip()
