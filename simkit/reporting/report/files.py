"""Tables as CSV files and as the sheets of a workbook."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_MOST_CELLS = 30_000
"""A larger table is only a CSV file. As a sheet it would take longer to write than the rest of the report."""
_LONGEST_SHEET_NAME = 31


@dataclass(frozen=True)
class Export:
    name: str
    note: str
    frame: pd.DataFrame
    units: Mapping[str, str] = field(default_factory=dict)
    """Of its columns: a unit of time, or "%" for a share from 0 to 1."""

    @cached_property
    def csv(self) -> bytes:
        """Text that a spreadsheet would take for a formula gets an apostrophe. The mark lets Excel read UTF-8."""
        frame = self.frame.rename(columns=_defused)
        for name in frame.select_dtypes(exclude="number"):
            frame[name] = frame[name].astype(object).map({each: _defused(each) for each in frame[name].dropna()})
        return frame.to_csv(index=False, lineterminator="\r\n", float_format="%.15g").encode("utf-8-sig")


def to_digits(values: np.ndarray, digits: int = 5) -> np.ndarray:
    """Figures by period to so many digits, or whole if they have more. More would double a report's size."""
    with np.errstate(divide="ignore", invalid="ignore"):
        scale = 10 ** np.nan_to_num(digits - 1 - np.floor(np.log10(np.abs(values)))).clip(0, 15)
    return np.round(values * scale) / scale


def write_workbook(
    tables: Sequence[Export], charts: Sequence[Export], facts: Sequence[tuple[str, str]], path: Path
) -> None:
    """A sheet of facts and contents, then one for each table and each chart."""
    from xlsxwriter import Workbook

    sheets = {table.name: table for table in tables}
    sheets |= {f"chart {at} {each.name}"[:_LONGEST_SHEET_NAME]: each for at, each in enumerate(charts, 1)}
    with Workbook(path, {"constant_memory": True}) as book:
        head = book.add_format({"bold": True, "bg_color": "#E8ECEF", "text_wrap": True, "valign": "top"})
        about = book.add_worksheet("About")
        about.set_column(0, 0, 34, book.add_format({"bold": True, "valign": "top"}))
        about.set_column(1, 1, 110, book.add_format({"text_wrap": True}))
        for row, fact in enumerate([*facts, ("", ""), *_contents(sheets)]):
            for column, text in enumerate(fact):
                about.write_string(row, column, text)
        for name, table in sheets.items():
            if table.frame.size > _MOST_CELLS:
                continue
            sheet = book.add_worksheet(name)
            for column, (title, values) in enumerate(table.frame.items()):
                numeric = values.dtype.kind in "if"
                longest = 0 if numeric else max((len(str(value)) for value in values.unique()), default=0)
                look = (
                    book.add_format({"num_format": _look(table.units.get(str(title), ""), values)}) if numeric else None
                )
                sheet.set_column(column, column, min(max(longest, min(len(str(title)), 24), 9) + 3, 90), look)
                sheet.write_string(0, column, str(title), head)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(table.frame), table.frame.shape[1] - 1)
            _write_rows(sheet, table.frame)


def _contents(sheets: Mapping[str, Export]) -> Iterator[tuple[str, str]]:
    for name, table in sheets.items():
        yield (
            name,
            table.note + f". It is too long for a sheet: see {table.name}.csv." * (table.frame.size > _MOST_CELLS),
        )


def _look(unit: str, values: pd.Series) -> str:
    """A cell shows its unit, and stays a number."""
    digits = "#,##0.00#" if (values % 1 > 0).any() else "#,##0"
    return "0.0%" if unit == "%" else f'{digits} "{unit}"' if unit else digits


def _write_rows(sheet: Any, frame: pd.DataFrame) -> None:
    for row, values in enumerate(frame.to_numpy(dtype=object).tolist(), 1):
        for column, value in enumerate(values):
            if value is None or value is pd.NA or value != value:
                continue
            if isinstance(value, bool):
                sheet.write_boolean(row, column, value)
            elif isinstance(value, float | int | Real) and abs(float(value)) < 1e15:
                sheet.write_number(row, column, value)
            else:
                sheet.write_string(row, column, str(value))


def _defused(value: Any) -> Any:
    if value is None or isinstance(value, Real):
        return value
    text = str(value)
    return "'" + text if text.startswith(_FORMULA_STARTS) or text.lstrip().startswith(_FORMULA_STARTS) else text
