"""Reading rates, counts or staffing by period."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from pandas.api.types import is_hashable

from simkit.errors import InputError
from simkit.inputs.numbers import looks_numeric, read_numbers, whole_if_so
from simkit.inputs.paths import DataFile
from simkit.inputs.periods import settle
from simkit.inputs.table import Source, loaded, open_table
from simkit.inputs.time_columns import choose_time
from simkit.inputs.times import NUMBERS, read_times
from simkit.inputs.units import as_lengths, unit_of_lengths
from simkit.values import Schedule

_LARGEST_REMEMBERED = 1_000_000  # bytes


def read_schedule(
    source: Source,
    time: str | Sequence[str] | None = None,
    value: str | None = None,
    repeat: Any = None,
    gaps: str | None = None,
    *,
    repeats: str | None = None,
    unit: str | None = None,
    dayfirst: bool | None = None,
    timezone: str | None = None,
    decimal: str | None = None,
    skip_rows: Iterable[Any] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> Schedule:
    """A Schedule from a table of periods and values, 0 outside them.

    `source` is a CSV, TSV or xlsx path, or a DataFrame. `time` and `value` name columns, and may be left out where
    only one reading is possible. Evenly spaced start times give equal periods; uneven ones need `gaps="zero"`
    (periods are missing) or `"hold"` (each value lasts until the next row). `repeat` is as for a Schedule.

    A table with two readings raises InputError, which names the argument that settles it.
    """
    for name, given, allowed in (("gaps", gaps, ("zero", "hold")), ("repeats", repeats, ("sum", "mean"))):
        if given is not None and given not in allowed:
            raise InputError(f'{name}={given!r} must be "{allowed[0]}" or "{allowed[1]}".')
    data = loaded(source)
    time = tuple(time) if isinstance(time, list) else time
    skip_rows = tuple(skip_rows) if isinstance(skip_rows, Iterable) and not isinstance(skip_rows, str) else skip_rows
    options = time, value, repeat, gaps, repeats, unit, dayfirst, timezone, decimal, skip_rows, sheet, encoding
    small = isinstance(data, DataFile) and len(data.content) <= _LARGEST_REMEMBERED
    return (_remembered if small and is_hashable(options) else _read)(data, *options)


def _read(
    source: Source | DataFile,
    time: str | Sequence[str] | None,
    value: str | None,
    repeat: Any,
    gaps: str | None,
    repeats: str | None,
    unit: str | None,
    dayfirst: bool | None,
    timezone: str | None,
    decimal: str | None,
    skip_rows: Iterable[Any],
    sheet: str | None,
    encoding: str | None,
) -> Schedule:
    table = open_table(source, sheet=sheet, encoding=encoding, decimal=decimal, skip_rows=skip_rows)
    value = None if value is None else table.find(value, "value")
    when = choose_time(table, time, taken=value, log=False)
    if value is None:
        others = [name for name in table.names if name not in when]
        numeric = [name for name in others if looks_numeric(table, name)]
        value = table.only(others if len(others) == 1 else numeric, "the values", "value")

    times = read_times(table, when, dayfirst=dayfirst, unit=unit, timezone=timezone)
    written = times.starts if times.form == NUMBERS else times.as_written[0] if times.as_written else None
    if written is not None and _may_be_clock_times(written):
        mend = "Write clock times as 07:00, or give unit= if these count from the model's start."
        table.refuse(times.starts == times.starts.min(), when[-1], "may be a clock time without its colon", mend)
    values = read_numbers(table, value)
    table.refuse(~np.isfinite(values), value, "is not a number")
    table.refuse(values < 0, value, "is negative")
    periods = settle(table, when[-1], times, values, gaps, repeats)

    ends = None if periods.ends is None else times.moments(periods.ends)
    values = whole_if_so(periods.values)
    if value_unit := unit_of_lengths(table, value, must_say_time=True):  # "staff hours" are an amount
        values = as_lengths(table, value, values, value_unit).to_pytimedelta()
    return Schedule.periods(times.moments(periods.starts), ends, values, repeat)  # type: ignore[arg-type]


# An experiment builds its model again and again. The key holds the file's bytes, so an edited file is read anew, and
# the types, since repeat=True is not repeat=1.
_remembered = lru_cache(maxsize=64, typed=True)(_read)


def _may_be_clock_times(starts: np.ndarray) -> bool:
    """Whether numbers look like 0700, 0730 and 0800 after a spreadsheet has dropped their zeros."""
    on_the_quarter = np.isin(starts % 100, (0, 15, 30, 45)).all()
    return bool(400 <= starts.min() <= starts.max() <= 2400 and on_the_quarter and (starts % 15).any())
