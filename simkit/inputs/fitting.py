"""Finding the sample to fit: in a list, in columns of lengths, or between two columns of moments."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from simkit.clock.headers import unit_of_lengths
from simkit.clock.notation import DAY, SECONDS_IN
from simkit.errors import InputError
from simkit.inputs.arrivals import read_attribute
from simkit.inputs.cells import MICRO
from simkit.inputs.column import Column
from simkit.inputs.fits import Fit, Fits
from simkit.inputs.table import DataTable, Names, Options, counts_rows, open_table
from simkit.inputs.times import DAILY, NUMBERS, read_times
from simkit.values import Empirical
from simkit.values.base import column_of


def fit(
    samples: Any,
    column: Names = None,
    *,
    start: Names = None,
    end: Names = None,
    by: str | None = None,
    **options: Unpack[Options],
) -> Any:
    """Rank the built-in distributions on `samples`: numbers or lengths of time, or a `column` of a file or DataFrame.

    `start` and `end` name two columns of moments instead, and the sample is the time between them. The result is a
    `Fit`, or with `by`, which names a column of kinds, `Fits`. The `options` are those of `read_arrivals`.

    With `unit`, or a table whose header names one, the result's parameters are lengths such as "90s", which suit a
    model in any unit. Empty cells are left out, and the note says how many. Cells that are negative or not numbers
    raise InputError, which names them. Warns when it falls back on Empirical.
    """
    if bool(start) != bool(end) or (start and column):
        raise InputError("Name the column of the sample, or else the columns of both its start= and its end=.")
    table = _open_sample(samples, options)
    kinds = None if by is None else table.find(by, "by")
    sample, unit = _read_stays(table, start, end) if start else _read_sample(table, column, [kinds] if kinds else [])
    if kinds is None:
        return _fit(sample, unit, table.name, bool(start))
    is_respelled = kinds.text.str.normalize("NFKC").str.lower().str.strip(".").duplicated() & ~kinds.text.duplicated()
    kinds.refuse(is_respelled | (kinds.text == ""), "is an earlier kind, typed in another way")
    fits, rows = {}, {}
    for kind, own in sample.groupby(pd.Series(read_attribute(kinds)), sort=False):
        fits[kind], rows[kind] = _fit(own, unit, f"{table.name}, {kind!r}", bool(start)), len(own)
    return Fits(kinds.name.lower() if table.frame is None else kinds.name, fits, rows)


def _fit(columns: pd.DataFrame, unit: str | None, where: str, are_stays: bool) -> Fit:
    if not len(sample := columns.unstack().dropna().to_numpy()):
        raise InputError(f"{where}: the sample is empty. Fill in its cells, or leave its rows out with skip_rows=.")
    empty, pooled = columns.size - len(sample), columns.shape[1]
    remark = f" The {pooled} columns were pooled." * (pooled > 1)
    remark += f" {empty:,} {'were' if empty > 1 else 'was'} empty, and left out." * bool(empty)
    remark += " Stays that had not ended tend to be long, so the fit may be too short." * bool(empty and are_stays)
    result = Fit(sample, unit, remark)
    if unit is None:  # a Series keeps its name when it is divided by 60, so `check()` will ask rather than convert
        for value in (result.best, *result.table["value"]):
            value._set(column=columns.columns[0])
    if isinstance(result.best, Empirical):
        warnings.warn(f"{where}: {result.note}", stacklevel=3)
    return result


def _open_sample(samples: Any, options: Options) -> DataTable:
    """The table of a file or DataFrame, or one whose only column is a list of numbers or lengths."""
    if isinstance(samples, str | os.PathLike | pd.DataFrame):
        return open_table(samples, options)
    if not isinstance(samples, Iterable) or isinstance(samples, dict) or getattr(samples, "ndim", 1) != 1:
        raise InputError("The sample must be one list or column of numbers, or the path of a file.")
    cells = pd.Series(samples if isinstance(samples, pd.Series | np.ndarray) else list(samples))
    labels = cells.index.rename(None) if cells.index.dtype.kind in "iu" else None
    table = open_table(pd.DataFrame({"sample": cells.array}, labels), options)
    # The header stays as it is, so that the name of a Series converts nothing.
    column = replace(table.columns[0], name=column_of(samples) or "sample", source="The sample")
    return replace(table, name=column.source, columns=[column])


def _read_sample(table: DataTable, column: Any, taken: list[Column]) -> tuple[pd.DataFrame, str | None]:
    """The numbers in the columns that hold the sample, NaN where a cell is empty, and their unit if it is known."""
    unit = table.options.get("unit")
    columns, sample = table.find_all(column, "column") or _columns(table, table.besides(taken)), {}
    own, *others = {"length" if each.is_lengths else unit_of_lengths(each.header) for each in columns}
    if others:
        raise InputError(f"{table.name}: the columns {columns} differ in unit. Fit each by itself.")
    for each in columns:
        numbers = sample[each.name] = each.amounts(None)[0]
        each.require_unit(unit or own)
        each.refuse(numbers < 0, "is negative")
        rows, is_total = np.flatnonzero(numbers >= 0), np.isclose(numbers, np.nansum(numbers) / 2 or 1, rtol=5e-5)
        if each.source != "The sample" and len(rows) > 5 and is_total[rows[-1]]:
            each.refuse(is_total, "is the total of the rows above")
    return _in_a_unit(pd.DataFrame(sample), unit) if own == "length" else (pd.DataFrame(sample), unit or own)


def _columns(table: DataTable, columns: list[Column]) -> list[Column]:
    """The only column of numbers, or all of a block: three or more, with no header, that cover the same range."""
    usable = [each for each in columns if each.is_numeric or each.is_lengths]
    if len(usable) > 2 and all(each.name.startswith("column ") and not counts_rows(each) for each in columns):
        block = pd.DataFrame({each.name: each.numbers() for each in columns})
        if block.min().max() <= block.max().min():
            return columns
    return [table.only(columns if len(columns) == 1 else usable, "the sample", "column")]


def _read_stays(table: DataTable, start: Any, end: Any) -> tuple[pd.DataFrame, str | None]:
    """As `_read_sample`, for the time from each row's start to its end."""
    starts, ends = table.find_all(start, "start"), table.find_all(end, "end")
    filled = ~(starts[-1].missing | ends[-1].missing)
    ends[-1].refuse(not filled.any(), "has no start", "No row has both a start and an end. Name other columns.")
    whole = table.take(np.flatnonzero(filled))
    first, of_first = read_times(whole, start, ends, log=True, argument="start")
    last, of_last = read_times(whole, end, starts, log=True, argument="end")
    is_alike = (first.form, first.zone is None) == (last.form, last.zone is None)
    of_last[-1].refuse(not is_alike, f"is not written in the same form as {of_first}", "Give both in one form.")
    stays, day = last.starts - first.starts, DAY * MICRO
    if first.form == DAILY or set(of_first) & set(of_last):  # with no day of its own, 00:10 follows 23:50
        stays = np.where(stays < -day / 2, stays + day, stays)
    of_last[-1].refuse(stays < 0, f"is before its start, in {of_first[-1]}")
    sample = pd.DataFrame({"stay": stays}, np.flatnonzero(filled)).reindex(range(len(filled)))
    return (sample, None) if first.form == NUMBERS else _in_a_unit(sample / MICRO, table.options.get("unit"))


def _in_a_unit(seconds: pd.DataFrame, unit: str | None) -> tuple[pd.DataFrame, str]:
    """In the unit that was asked for, or else in the longest of which a usual one lasts two."""
    if unit not in SECONDS_IN:
        unit = next((each for each in ("d", "h", "min") if seconds.stack().median() >= 2 * SECONDS_IN[each]), "s")
    return seconds / float(SECONDS_IN[unit]), unit
