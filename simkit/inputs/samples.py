"""Reading a sample of times to fit."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from simkit.clock.notation import SECONDS_IN
from simkit.errors import InputError
from simkit.inputs.numbers import looks_like_lengths, looks_numeric, read_lengths, read_numbers
from simkit.inputs.table import open_table
from simkit.inputs.units import unit_of_lengths


def read_sample(samples: Any, column: str | None, unit: str | None, **options: Any) -> tuple[np.ndarray, str | None]:
    """The sample's numbers, and their unit if it is known. Raises InputError naming any row that is of no use."""
    if unit is not None and unit not in SECONDS_IN:
        raise InputError(f'unit={unit!r} is not a unit of time. Use "s", "min", "h" or "d".')
    is_table = isinstance(samples, str | os.PathLike | pd.DataFrame)
    if not is_table:
        if not isinstance(samples, Iterable) or isinstance(samples, dict) or getattr(samples, "ndim", 1) != 1:
            raise InputError("The sample must be one list or column of numbers, or the path of a file.")
        samples = pd.Series(samples if isinstance(samples, pd.Series | np.ndarray) else list(samples))
        labels = samples.index if samples.index.dtype.kind in "iu" else pd.RangeIndex(len(samples))
        samples = pd.DataFrame({samples.name or "sample": samples.array}, index=labels.rename(None))
    table = open_table(samples, **options)
    table.name = table.name if is_table else "The sample"
    if column is None:
        usable = [name for name in table.names if looks_numeric(table, name) or looks_like_lengths(table, name)]
        name = table.only(table.names if len(table.names) == 1 else usable, "the sample", "column")
    else:
        name = table.find(column, "column")

    if looks_like_lengths(table, name):
        seconds = read_lengths(table, name)
        table.refuse(np.isnan(seconds), name, 'is not a length of time such as "90s" or "0:01:30"')
        unit = unit or ("min" if np.median(seconds) >= 120 else "s")
        numbers = seconds / float(SECONDS_IN[unit])
    else:
        numbers = read_numbers(table, name)
        if unit is None and isinstance(samples, str | os.PathLike):  # a Series keeps its name when it is divided by 60
            unit = unit_of_lengths(table, name)
    table.refuse(~(np.isfinite(numbers) & (numbers >= 0)), name, "is not a finite number, 0 or more")
    if is_table and len(numbers) > 5 and numbers[-1] > 0 and np.isclose(numbers[-1], numbers[:-1].sum(), rtol=1e-4):
        table.refuse(np.arange(len(numbers)) == len(numbers) - 1, name, "is the total of the rows above")
    return numbers, unit
