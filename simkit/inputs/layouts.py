"""Reading a backlog, a square table of times, or observations by period."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from simkit.clock.headers import unit_of_lengths, unit_of_times, words_in
from simkit.clock.notation import SECONDS_IN
from simkit.errors import InputError
from simkit.inputs.arrivals import read_attributes, read_column
from simkit.inputs.cells import as_text, words
from simkit.inputs.numbers import (
    as_lengths,
    clock_format,
    is_missing,
    looks_like_lengths,
    looks_numeric,
    read_lengths,
    read_numbers,
)
from simkit.inputs.table import Options, Source, Table, open_table
from simkit.inputs.time_columns import NUMBER, OTHER, TIME_WORDS, content_of
from simkit.inputs.times import read_times

_OF_A_UNIT = {*SECONDS_IN, "(", "in", "hh", "mm", "ss"}


def read_table(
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
    """A DataFrame for `initial=`, `travel=`, a `Changeover` or `observed=`. The arguments are as in `read_arrivals`.

    A table whose first column repeats its other headers is square, and gets those labels on both sides. One with
    `time=`, or of just times and numbers, holds observations. Any other is a backlog, with a row for each entity.
    """
    options = Options(unit, decimal, skip_rows, sheet, encoding, time, ignore, dayfirst, yearfirst, timezone)
    table = open_table(source, options)
    table.frame = table.frame.drop(columns=table.find_all(ignore, "ignore"))
    table.options = table.options._replace(ignore=())
    if not table.names:
        raise InputError(f"{table.name}: ignore= leaves no column.")
    if set(table.frame.iloc[:, 0].map(as_text)) == set(table.names[1:]):
        return _square(table)
    timings = {name: timing for name in table.names if (timing := _timing(table.header(name)))}
    if time is not None or (not timings and _is_by_period(table)):
        times, used = read_times(table, [] if time else table.names[1:], log=False)
        table.options = table.options._replace(unit=None)  # which is that of the times alone
        headers = {name: table.header(name) for name in table.names if name not in used}
        values = {header.lower(): _times(table, name, unit_of_lengths(header)) for name, header in headers.items()}
        return pd.concat([pd.Series(times.moments(times.starts), name="start"), pd.DataFrame(values)], axis=1)
    if len(set(timings.values())) < len(timings):
        raise InputError(f"{table.name}: two of the columns {list(timings)} give the same time. Leave one out.")
    columns = {new: _times(table, name, _unit(table, table.header(name))) for name, new in timings.items()}
    table.options = table.options._replace(unit=None)
    # Under its whole header, a time in a unit such as months is refused by `initial=`.
    columns |= {table.header(name): table[name].array for name in table.names if name not in timings and _timing(name)}
    used, from_file = list(filter(_timing, table.names)), not isinstance(source, pd.DataFrame | pd.Series)
    to_convert = [name for name in table.find_all(lengths, "lengths") if name not in used]
    return pd.DataFrame(read_attributes(table, used, to_convert, columns, from_file))


def _square(table: Table) -> pd.DataFrame:
    corner, *names = table.names
    rows, labels = table.frame[corner].map(as_text), pd.Index(read_column(table, corner))
    table.refuse(labels.duplicated(), corner, "is the label of an earlier row too")
    table.options = table.options._replace(unit=clock_format(table, corner) or table.options.unit)
    headers = {name: table.units.get(name) or table.header(corner) for name in names}
    for header in () if table.options.unit else headers.values():
        said = words_in(header)
        # The unit may be one of distance, as in "(km)" or "distance (m)".
        is_unclear = said[-1:] == ["m"] or ("(" in said and not unit_of_times(header))
        if is_unclear and not unit_of_lengths(header):
            raise InputError(f'{table.name}: {header!r} names no clear unit of time. Give one, as in unit="min".')
    # A plain 0 on the diagonal would keep a column of lengths from being read as one.
    cells = {name: table.frame[name].mask((rows == name) & table.frame[name].isin([0, "0"]), "") for name in names}
    table = Table(table.name, pd.DataFrame(cells), table.options, table.separator, table.units)
    columns = [_times(table, name, _unit(table, headers[name]) or _unit(table, corner)) for name in rows]
    return pd.DataFrame(dict(zip(labels, columns, strict=True)), index=labels)


def _timing(header: str) -> str | None:
    """The time of a backlog that a header such as `Elapsed (days)` gives."""
    said = "_".join(word for word in words_in(header) if word not in _OF_A_UNIT)
    return said if said in ("elapsed", "time_left") else None


def _is_by_period(table: Table) -> bool:
    first, last = table.names[0], table.names[-1]
    content = content_of(table, first)
    says_when = content != OTHER and (content != NUMBER or not TIME_WORDS.isdisjoint(words(table.header(first))))
    return len(table.names) == 2 and says_when and (looks_numeric(table, last) or looks_like_lengths(table, last))


def _unit(table: Table, header: str) -> str | None:
    return table.options.unit if table.options.unit in SECONDS_IN else unit_of_times(header)


def _times(table: Table, name: str, unit: str | None) -> Any:
    """A column that may hold only numbers or lengths. Numbers become lengths if they have a `unit`."""
    if looks_like_lengths(table, name):
        numbers, unit = read_lengths(table, name), "s"
    else:
        numbers = read_numbers(table, name)
        table.refuse(pd.notna(numbers) & bool(form := clock_format(table, name)), name, f"is not written as {form}")
    problem = 'is not a number or a length such as "90s" or "0:01:30", in the same form as the rest of its column'
    table.refuse(pd.isna(numbers) & ~is_missing(table, name), name, problem)
    return as_lengths(table, name, numbers, unit) if unit else numbers
