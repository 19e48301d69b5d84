"""Reading a log of arrivals to replay."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from simkit.errors import InputError
from simkit.inputs.cells import MISSING
from simkit.inputs.numbers import looks_like_lengths, looks_numeric, read_lengths, read_numbers
from simkit.inputs.table import Source, Table, open_table
from simkit.inputs.time_columns import choose_time
from simkit.inputs.times import read_times
from simkit.inputs.units import as_lengths, unit_of_lengths


def read_arrivals(
    source: Source,
    time: str | Sequence[str] | None = None,
    *,
    unit: str | None = None,
    lengths: str | Sequence[str] = (),
    dayfirst: bool | None = None,
    timezone: str | None = None,
    decimal: str | None = None,
    skip_rows: Iterable[Any] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """A DataFrame for `Arrivals(times=)`: a `time` column in order, ties as they were listed, then the attributes.

    `source` is a CSV, TSV or xlsx path, or a DataFrame. A file's headers become lower-case attribute names. Times
    that are plain numbers are in the model's unit, unless `unit` gives theirs.

    `lengths` names columns of numbers to make lengths of time, in the unit of their header, such as `service (sec)`.
    Others with such a header stay numbers, which a model in another unit refuses as times.

    A table with two readings raises InputError, which names the argument that settles it.
    """
    table = open_table(source, sheet=sheet, encoding=encoding, decimal=decimal, skip_rows=skip_rows)
    when = choose_time(table, time, log=True)
    times = read_times(table, when, dayfirst=dayfirst, unit=unit, timezone=timezone)
    mend = "Read counts by period with sk.read_schedule, or name one column of moments with time=."
    table.refuse(~np.isnan(times.ends), when[-1], "makes a period, not a moment", mend)

    order = times.starts
    columns = {"time": times.moments(order)}
    from_file = not isinstance(source, pd.DataFrame | pd.Series)
    to_convert = {table.find(name, "lengths") for name in ([lengths] if isinstance(lengths, str) else lengths)}
    for name in table.names:
        if name not in when:
            attribute = name.lower() if from_file else name
            attribute = "time_attribute" if attribute == "time" else attribute
            cells = _attribute(table, name) if from_file else table.frame[name].array
            own_unit = unit_of_lengths(table, name) if cells.dtype.kind in "iuf" else None
            if own_unit and name in to_convert:
                cells = as_lengths(table, name, pd.Series(cells).to_numpy(dtype=float, na_value=np.nan), own_unit)
                to_convert.remove(name)
            columns[attribute] = cells
    if to_convert:
        raise InputError(
            f"{table.name}: lengths= takes columns of numbers whose header names a unit, as service_s does, and "
            f"{min(to_convert)!r} is not one. Put the unit in its header. For the times themselves, give unit=."
        )
    log = pd.DataFrame(columns, copy=not from_file)
    if (np.diff(order) < 0).any():
        log = log.take(np.argsort(order, kind="stable")).reset_index(drop=True)
    return log


def _attribute(table: Table, name: str) -> Any:
    """A column as numbers, lengths or truth values if every cell that is filled in is one, and else as text."""
    cells = table[name]
    if cells.dtype != "str":
        return cells.array
    sample = {text.casefold() for text in table.sample(name)}
    if looks_numeric(table, name) or not sample:
        numbers = read_numbers(table, name)
        if not _are_codes(cells, numbers) and _all_read(table, name, numbers):
            return numbers
    elif looks_like_lengths(table, name):
        seconds = read_lengths(table, name)
        if _all_read(table, name, seconds):
            return pd.to_timedelta(seconds, unit="s")
    elif sample <= {"true", "false"} and (lower := cells.str.lower()).isin(["true", "false"]).all():
        return (lower == "true").array
    return cells.where(cells != "").array


def _are_codes(cells: pd.Series, numbers: np.ndarray) -> bool:
    """Whether numbers would lose a leading zero, as in 007, or the last digits of a long serial number."""
    if (np.abs(numbers) >= 2**53).any():
        return True
    suspects = (numbers >= 1) & cells.str.startswith("0").to_numpy()
    return bool(suspects.any() and cells[suspects].str.fullmatch(r"\d+").any())


def _all_read(table: Table, name: str, numbers: np.ndarray) -> bool:
    unread = np.isnan(numbers)
    if unread.any():
        unread[unread] = ~table[name][unread].str.lower().isin(MISSING).to_numpy()
    # Labels such as 1, 2 and 2B are text. A word among measurements is a slip.
    if unread.any() and (numbers % 1 > 0).any():
        table.refuse(unread, name, "is not a number, unlike the rest of its column")
    return not unread.any()
