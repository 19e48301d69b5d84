"""Reading a sample of times to fit."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from simkit.clock.headers import unit_of_lengths
from simkit.clock.notation import SECONDS_IN
from simkit.errors import InputError
from simkit.inputs.numbers import is_missing, looks_like_lengths, looks_numeric, read_lengths, read_numbers
from simkit.inputs.table import Options, Table, counts_rows, open_table
from simkit.values.base import column_of


def read_sample(samples: Any, column: Any, options: Options) -> tuple[pd.Series, str | None, str]:
    """The numbers under their column's name, their unit if it is known, and a remark on what was pooled or left out."""
    is_table, own_name = isinstance(samples, str | os.PathLike | pd.DataFrame), column_of(samples)
    if not is_table:
        if not isinstance(samples, Iterable) or isinstance(samples, dict) or getattr(samples, "ndim", 1) != 1:
            raise InputError("The sample must be one list or column of numbers, or the path of a file.")
        samples = pd.Series(samples if isinstance(samples, pd.Series | np.ndarray) else list(samples))
        labels = samples.index if samples.index.dtype.kind in "iu" else pd.RangeIndex(len(samples))
        samples = pd.DataFrame({"sample": samples.array}, index=labels.rename(None))
    table = open_table(samples, options)
    table.name = table.name if is_table else "The sample"
    names = table.find_all(column, "column") or _columns(table)
    numbers = np.concatenate([_read_column(table, name, is_table) for name in names])
    unit = options.unit if options.unit in SECONDS_IN else None
    own, *others = {
        "length" if looks_like_lengths(table, name) else unit_of_lengths(table.header(name)) for name in names
    }
    if others or not len(numbers):
        raise InputError(f"{table.name}: the columns {names} {'differ in unit' if others else 'are empty'}.")
    if own == "length":
        unit = unit or ("min" if np.median(numbers) >= 120 else "s")
        numbers = numbers / float(SECONDS_IN[unit])
    elif options.unit != unit:
        raise InputError(f"{table.name}: the sample is not written as unit={options.unit!r}. Give its unit of time.")
    empty = len(names) * len(table.frame) - len(numbers)
    remark = f" The {len(names)} columns were pooled." * (len(names) > 1)
    remark += f" {empty:,} {'were' if empty > 1 else 'was'} empty, and left out." * bool(empty)
    return pd.Series(numbers, name=names[0] if is_table else own_name), unit or own, remark


def _columns(table: Table) -> list[str]:
    """The only column of numbers, or all of a block: three or more, with no header, that cover the same range."""
    usable = [name for name in table.names if looks_numeric(table, name) or looks_like_lengths(table, name)]
    if len(usable) > 2 and all(name.startswith("column ") and not counts_rows(table, name) for name in table.names):
        block = pd.DataFrame({name: read_numbers(table, name) for name in table.names})
        if block.min().max() <= block.max().min():
            return table.names
    return [table.only(table.names if len(table.names) == 1 else usable, "the sample", "column")]


def _read_column(table: Table, name: str, is_table: bool) -> np.ndarray:
    """Its numbers, or its lengths in seconds, without the empty cells."""
    numbers = read_lengths(table, name) if looks_like_lengths(table, name) else read_numbers(table, name)
    bad = ~(np.isfinite(numbers) & (numbers >= 0)) & ~is_missing(table, name)
    if bad.any() and all(text.count(":") == 1 for text in table.sample(name)):
        table.refuse(bad, name, "has two readings", 'Give unit="mm:ss" or unit="h:mm".')
    table.refuse(bad, name, 'is not a finite number or a length such as "90s", 0 or more')
    numbers, last = numbers[~np.isnan(numbers)], np.arange(len(numbers)) == len(numbers) - 1
    if is_table and len(numbers) > 5 and numbers[-1] > 0 and np.isclose(numbers[-1], numbers[:-1].sum(), rtol=1e-4):
        table.refuse(last, name, "is the total of the rows above")
    return numbers
