"""Reading rates, counts or staffing by period."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from simkit.clock.headers import unit_of_lengths
from simkit.clock.notation import on_each_day
from simkit.errors import InputError
from simkit.inputs.cells import MICRO, TOTAL, is_data, is_day, texts, words
from simkit.inputs.files import DataFile, load
from simkit.inputs.labels import read_label
from simkit.inputs.numbers import as_lengths, is_missing, looks_numeric, read_numbers, whole_if_so
from simkit.inputs.periods import settle
from simkit.inputs.profiles import average_profile
from simkit.inputs.table import Options, Source, Table, open_table
from simkit.inputs.times import CYCLES, NUMBERS, Times, read_times
from simkit.values import Schedule

_LARGEST_REMEMBERED = 1_000_000  # bytes
_OFF = {"", "-", "off", "day off", "rest", "leave", "holiday", "vacation", "sick"}
_AND = r"\s*[,;/&\n]\s*"  # between the parts of a split shift
_NOT_STAFF = {"id", "code", "badge", "phone", "hours", "hrs", "length", "break", "wage", "pay", "total"}


def read_schedule(
    source: Source,
    time: str | Sequence[str] | None = None,
    value: str | int | None = None,
    repeat: Any = None,
    gaps: str | None = None,
    *,
    every: Any = None,
    repeats: str | None = None,
    unit: str | None = None,
    ignore: str | Sequence[str] = (),
    dayfirst: bool | None = None,
    yearfirst: bool | None = None,
    timezone: str | None = None,
    decimal: str | None = None,
    skip_rows: Iterable[Any] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> Schedule:
    """A Schedule from a table of periods and values, 0 outside them.

    `source` is a CSV, TSV or xlsx path, or a DataFrame. `time` and `value` name columns, and may be left out where
    only one reading is possible. `value=1` counts the rows. Evenly spaced start times give equal periods; uneven ones
    need `gaps="zero"` (periods are missing) or `"hold"` (each lasts until the next row). `repeat` is as for a Schedule.

    With `every`, each row is one arrival, and the Schedule has their mean number in each period of that length of the
    day (`repeat="1d"`) or the week (`repeat="1w"`).

    A table with two readings raises InputError, which names the argument that settles it.
    """
    options = Options(unit, decimal, skip_rows, sheet, encoding, time, ignore, dayfirst, yearfirst, timezone)
    options = Options._make(tuple(each) if isinstance(each, list) else each for each in options)
    call = load(source), options._replace(gaps=gaps, repeats=repeats), value, repeat, every
    is_small = isinstance(call[0], DataFile) and len(call[0].content) <= _LARGEST_REMEMBERED
    return _remembered(*call) if is_small and pd.api.types.is_hashable(call) else _read(*call)


def _read(source: Source | DataFile, options: Options, value: Any, repeat: Any, every: Any) -> Schedule:
    table = open_table(source, options)
    if every is None:
        return _by_period(table, value, repeat)
    if value not in (None, 1) or options.repeats or options.gaps == "hold":
        raise InputError('every= counts the rows of a log, so it cannot go with value=, repeats= or gaps="hold".')
    return average_profile(table, every, repeat)


def _by_period(table: Table, value: Any, repeat: Any) -> Schedule:
    counts_rows, options = value == 1 and "1" not in table.names, table.options
    name = None if value is None or counts_rows else table.find(value, "value")
    if duties := _duties(table):
        table = duties
    elif value is None and (grid := _unstacked(table)):
        table, name = grid, "value"
    table = _a_row_for_each_day(table)
    times, used = read_times(table, [name] if name else [], log=False)
    if name is None and not counts_rows:
        name = _value_column(table, used + table.find_all(options.ignore, "ignore"), not np.isnan(times.ends).all())
    if name is None:
        table.options = table.options._replace(repeats=options.repeats or "sum", gaps=options.gaps or "zero")
    values = _read_values(table, name) if name else np.ones(len(table.frame))
    layers = settle(table, used[-1], times, values)
    if len(layers) > 1 and repeat is True and times.form not in CYCLES:
        raise InputError(f'{table.name}: for periods that overlap, say how often they repeat, as in repeat="7d".')

    schedules, header = [], table.header(name) if name else _rows_per(times, *layers[0][:2])
    for starts, ends, values in layers:
        column = pd.Series(whole_if_so(values), name=header)  # `check()` holds the name against the use
        if name and header and (unit := unit_of_lengths(header, table.names, must_say_time=True)):
            column = as_lengths(table, name, values, unit).to_pytimedelta()
        cycle = CYCLES.get(times.form, np.inf)
        ends = None if ends is None else times.moments(np.fmod(ends, cycle))
        schedules.append(Schedule.periods(times.moments(np.fmod(starts, cycle)), ends, column, repeat))
    return sum(schedules[1:], schedules[0])


# An experiment builds its model again and again. The key holds the file's bytes, so an edited file is read anew, and
# the types, since repeat=True is not repeat=1.
_remembered = lru_cache(maxsize=64, typed=True)(_read)


def _rows_per(times: Times, starts: np.ndarray, ends: np.ndarray | None) -> str | None:
    """A name for the counts of rows that are moments, so that they are not taken as rates per some other time."""
    if ends is None or times.form == NUMBERS or not np.isnan(times.ends).all():
        return None
    seconds, fraction = divmod(ends[0] - starts[0], MICRO)
    return f"rows per {(ends[0] - starts[0]) / 1000:.0f} ms" if fraction else f"rows per {seconds:.0f} s"


def _value_column(table: Table, used: list[str], has_ends: bool) -> str | None:
    """The column of values. None for a roster that has a row for each person, and so no such column."""
    others = [name for name in table.names if name not in used]
    numeric = [name for name in others if looks_numeric(table, name)]
    cells = [text for name in others for text in table.sample(name)]
    if has_ends and (cells or not others) and not any(re.match(r"[-+.]?\d", text) for text in cells):
        return None
    is_doubtful = _NOT_STAFF.intersection(words(numeric[0])[-1:]) if len(numeric) == 1 else not numeric and others[1:]
    if has_ends and is_doubtful:
        mend = f"Give value=1 if each row is one person, or name the column, as in value={(numeric or others)[0]!r}."
        raise InputError(f"{table.name}: it is not clear which of {others} holds the values, if any does. {mend}")
    return table.only(others if len(others) == 1 else numeric, "the values", "value")


def _read_values(table: Table, name: str) -> np.ndarray:
    values = read_numbers(table, name)
    if np.isnan(values).any():
        missing = is_missing(table, name)
        mend = 'Fill it in, or give gaps="zero" if it is 0.'
        table.refuse(missing & (table.options.gaps != "zero"), name, "is not a number", mend)
        values = np.where(missing, 0, values)
    table.refuse(~np.isfinite(values), name, "is not a number")
    table.refuse(values < 0, name, "is negative")
    return values


def _duties(table: Table) -> Table | None:
    """A rota with days across the top and hours such as 08:00-16:00 in its cells, with a row for each duty."""
    days = list(filter(is_day, table.names))
    if not any(_is_duty(part) for day in days for text in table.sample(day) for part in re.split(_AND, text)):
        return None
    duties = []
    for day in days:
        parts = texts(table[day]).map(lambda text: [] if text.casefold() in _OFF else re.split(_AND, text))
        mend = 'Write its hours, or "off" for a day off.'
        table.refuse([not all(map(_is_duty, each)) for each in parts], day, 'is not hours such as "08:00-16:00"', mend)
        frame = table.frame.drop(columns=days).assign(**{"day (top row)": day, "hours (cell)": parts})
        duties.append(frame[parts.map(bool)].explode("hours (cell)").astype({"hours (cell)": "str"}))
    options = table.options._replace(time=("day (top row)", "hours (cell)"))
    return Table(table.name, pd.concat(duties), options, table.separator)


def _is_duty(text: str) -> bool:
    return not np.isnan(read_label(text).end)


def _unstacked(table: Table) -> Table | None:
    """A grid of days by times, whichever run across the top, as a table with a row for each cell."""
    across, ignored = list(filter(is_data, table.names)), table.find_all(table.options.ignore, "ignore")
    down = [name for name in table.names if name not in across + ignored and not TOTAL.match(name)]
    days_across = all(map(is_day, across))
    if len(across) < 2 or not down or not (days_across or all(map(is_day, table.sample(down[0])))):
        return None
    side = table.find_all(table.options.time, "time") or [
        name for name in down if any(map(is_data, table.sample(name)))
    ]
    if odd := [name for name in side[1:] if looks_numeric(table, name)]:
        mend = f"Name it as the others are named, or give ignore={odd}."
        raise InputError(f"{table.name}: the column {odd[0]!r} has no place in a grid of days by times. {mend}")
    top, rows = "day (top row)" if days_across else "hour (top row)", np.tile(np.arange(len(table.frame)), len(across))
    values = np.concatenate([_read_values(table, name) for name in across])
    frame = table.frame[side].iloc[rows].assign(**{top: np.repeat(across, len(table.frame)), "value": values})
    return Table(
        table.name, frame, table.options._replace(time=(top, *side) if days_across else (*side, top), ignore=())
    )


def _a_row_for_each_day(table: Table) -> Table:
    """The table with a row for each day of one such as "Mon-Fri"."""
    for name in table.names:
        if any(len(on_each_day(text)) > 1 for text in table.sample(name) if text[0].isalpha()):
            frame = table.frame.assign(**{name: table[name].map(on_each_day)}).explode(name)
            return replace(table, frame=frame.astype({name: "str"}))
    return table
