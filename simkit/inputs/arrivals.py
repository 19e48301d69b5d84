"""Reading a log of arrivals to replay."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from simkit.clock.headers import unit_of_lengths
from simkit.errors import InputError
from simkit.inputs.cells import words
from simkit.inputs.numbers import as_lengths, is_missing, looks_like_lengths, looks_numeric, read_lengths, read_numbers
from simkit.inputs.table import Options, Source, Table, open_table
from simkit.inputs.times import read_times
from simkit.log import RESERVED_NAMES


def read_arrivals(
    source: Source,
    time: str | Sequence[str] | None = None,
    *,
    unit: str | None = None,
    lengths: str | Sequence[str] = (),
    ignore: str | Sequence[str] = (),
    dayfirst: bool | None = None,
    yearfirst: bool | None = None,
    timezone: str | None = None,
    decimal: str | None = None,
    skip_rows: Iterable[Any] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """A DataFrame for `Arrivals(times=)`: a `time` column in order, ties as they were listed, then the attributes.

    `source` is a CSV, TSV or xlsx path, or a DataFrame. A file's headers become lower-case attribute names. `lengths`
    names columns of numbers to make lengths of time, in the unit of their header, such as `service (sec)`.

    A table with two readings raises InputError, which names the argument that settles it.
    """
    options = Options(unit, decimal, skip_rows, sheet, encoding, time, ignore, dayfirst, yearfirst, timezone)
    table, from_file = open_table(source, options), not isinstance(source, pd.DataFrame | pd.Series)
    to_convert = table.find_all(lengths, "lengths")
    times, used = read_times(table, [], log=True)
    in_order = not (np.diff(times.starts) < 0).any()
    mend = "Read counts by period with sk.read_schedule, or name one column of moments with time=."
    table.refuse(~np.isnan(times.ends), used[-1], "makes a period, not a moment", mend)
    if not in_order and {"interarrival", "inter", "iat", "gap", "headway", "between"} & set(words(used[-1])):
        mend = "Give them to Arrivals as gap=sk.Cycle(...), or rename the column if they are the moments."
        raise InputError(f"{table.name}: the column {used[-1]!r} seems to hold the gaps between arrivals. {mend}")

    table.options = table.options._replace(unit=None)  # which is that of the times alone
    columns = {"time": times.moments(times.starts)}
    log = pd.DataFrame(read_attributes(table, used, to_convert, columns, from_file), copy=not from_file)
    return log if in_order else log.take(np.argsort(times.starts, kind="stable")).reset_index(drop=True)


def read_attributes(
    table: Table, used: list[str], to_convert: list[str], columns: dict[str, Any], from_file: bool
) -> dict[str, Any]:
    """Add to `columns`, which were made of the `used` ones, each other column under its name as an attribute."""
    for name in [name for name in table.names if name not in used or name in to_convert]:
        cells = read_column(table, name) if from_file else table.frame[name].array
        is_plain = cells.dtype.kind in "iuf" and name not in used
        own_unit = unit_of_lengths(table.header(name), table.names) if is_plain else None
        if name in to_convert and not own_unit:
            raise InputError(
                f"{table.name}: lengths= takes columns of numbers whose header names a unit, as service_s does, and "
                f"{name!r} is not one. Put the unit in its header. For the times themselves, give unit=."
            )
        # A unit in the row below the header is no part of the name, and would be lost.
        if own_unit and (name in to_convert or not unit_of_lengths(name)):
            cells = as_lengths(table, name, pd.Series(cells).to_numpy(dtype=float, na_value=np.nan), own_unit)
        attribute = name.lower() if from_file else name
        while attribute in RESERVED_NAMES or attribute in columns:
            attribute += "_attribute"
        columns[attribute] = cells
    return columns


def read_column(table: Table, name: str) -> Any:
    """A column as numbers, lengths or truth values if every cell that is filled in is one, and else as text."""
    cells = table[name]
    if cells.dtype != "str":
        return cells.array
    sample = {text.casefold() for text in table.sample(name)}
    if looks_numeric(table, name) or not sample:
        numbers = read_numbers(table, name)
        # A number would lose the leading zero of 007, or the last digits of a long serial number.
        padded = cells[(numbers >= 1) & cells.str.startswith("0").to_numpy()]
        is_code = (np.abs(numbers) >= 2**53).any() or padded.str.fullmatch(r"\d+").any()
        if not is_code and _all_read(table, name, numbers):
            return numbers
    elif looks_like_lengths(table, name) and _all_read(table, name, seconds := read_lengths(table, name)):
        return as_lengths(table, name, seconds, "s")
    elif sample <= {"true", "false"} and (lower := cells.str.lower()).isin(["true", "false", ""]).all():
        return (lower == "true").where(lower != "", None).infer_objects().array
    return cells.where(cells != "").array


def _all_read(table: Table, name: str, numbers: np.ndarray) -> bool:
    if (unread := np.isnan(numbers)).any():
        unread &= ~is_missing(table, name)
        # Labels such as 1, 2 and 2B are text. A word among measurements is a slip.
        table.refuse(unread & (numbers % 1 > 0).any(), name, "is not a number, unlike the rest of its column")
    return not unread.any()
