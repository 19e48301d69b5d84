"""Reading rates, counts or staffing by period."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Unpack, cast

import numpy as np
import pandas as pd

from simkit.clock.headers import says_time, unit_of_lengths, with_rate_of_title, words
from simkit.clock.notation import on_each_day
from simkit.errors import InputError
from simkit.inputs.cells import MICRO, OFF, TOTAL, is_data, is_day
from simkit.inputs.column import Column, whole_if_so
from simkit.inputs.files import DataFile, load
from simkit.inputs.periods import settle
from simkit.inputs.profiles import average_profile
from simkit.inputs.table import DataTable, Names, Options, Source, open_table, require_one_of
from simkit.inputs.times import CYCLES, NUMBERS, read_times
from simkit.inputs.written import read_label
from simkit.values import Schedule

_LARGEST_REMEMBERED = 1_000_000  # bytes
_NOT_STAFF = {"id", "code", "badge", "phone", "hours", "hrs", "length", "break", "wage", "pay", "total"}
_LENGTH = re.compile(r"(?i)(shift.?)?(length|duration|hours)([ _(]+(in )?(h|hrs|hours|min\w*)\)?)?")
_TOP, _CELL = "top row", "cells below"  # the columns that a grid gets when it is given a row for each cell


def read_schedule(
    source: Source,
    time: Names = None,
    value: str | int | None = None,
    repeat: Any = None,
    gaps: str | None = None,
    *,
    every: Any = None,
    repeats: str | None = None,
    **options: Unpack[Options],
) -> Schedule:
    """A Schedule from a table of periods and values, 0 outside them.

    `source` is a CSV, TSV or xlsx path, or a DataFrame. `time` and `value` name columns, and may be left out where
    only one reading is possible. `value=1` counts the rows. Evenly spaced start times give equal periods; uneven ones
    need `gaps="zero"` (periods are missing) or `"hold"` (each lasts until the next row). `repeat` is as for a Schedule.

    With `every`, each row is one arrival, and the Schedule has their mean number in each period of that length of the
    day (`repeat="1d"`) or the week (`repeat="1w"`).

    A table with two readings raises InputError, which names the argument that settles it: one of these, or one of the
    `options` of `read_arrivals`.
    """
    require_one_of("gaps", gaps, "zero", "hold")
    require_one_of("repeats", repeats, "sum", "mean")
    if every is not None and (value not in (None, 1) or repeats or gaps == "hold"):
        raise InputError('every= counts the rows of a log, so it cannot go with value=, repeats= or gaps="hold".')
    named = {name: tuple(each) if isinstance(each, list) else each for name, each in dict(options, time=time).items()}
    call = load(source), value, repeat, gaps, every, repeats
    is_small = isinstance(call[0], DataFile) and len(call[0].content) <= _LARGEST_REMEMBERED
    return (_remembered if is_small and pd.api.types.is_hashable((call, *named.values())) else _read)(*call, **named)


def _read(source: Any, value: Any, repeat: Any, gaps: Any, every: Any, repeats: Any, time: Any, **options: Any) -> Any:
    table = open_table(source, cast(Options, options))
    if every is not None:
        return average_profile(table, time, every, repeat, gaps)
    counts_rows = value == 1 and "1" not in [each.name for each in table.columns]
    if duties := _duties(table):
        table, time = duties, (_TOP, _CELL)
    elif value is None and (grid := _grid(table, time, gaps)):
        (table, time), value = grid, _CELL
    for position, each in enumerate(table.columns):  # "Mon-Fri" stands for five rows
        if any(len(on_each_day(text)) > 1 for text in each.sample if text[0].isalpha()):
            table = _exploded(table, position, on_each_day)
    column = None if value is None or counts_rows else table.find(value, "value")
    times, used = read_times(table, time, [column] if column else [], log=False, repeats=repeats)
    for each in table.besides([*used, column] if column else used) if "start" in words(used[-1].name) else ():
        is_length = np.isnan(times.ends) & bool(_LENGTH.fullmatch(each.name))
        each.refuse(is_length, "may be how long its period lasts", f"Give the ends instead, or ignore=[{each}] if not.")
    if column is None and not counts_rows:
        column = _value_column(table, table.besides(used), not np.isnan(times.ends).all())
    if column is None:
        layers = settle(used[-1], times, np.ones(len(times.starts)), gaps or "zero", repeats or "sum")
    else:
        layers = settle(used[-1], times, _read_values(column, gaps), gaps, repeats)
    if len(layers) > 1 and repeat is True and times.form not in CYCLES:
        raise InputError(f'{table.name}: for periods that overlap, say how often they repeat, as in repeat="7d".')

    (starts, ends, _), header, unit = layers[0], None, None
    period = np.inf if ends is None or times.form == NUMBERS else (ends[0] - starts[0]) / MICRO
    if column:
        header = with_rate_of_title(column.header, column.titles, period)
        unit = unit_of_lengths(column.header, [each.name for each in table.columns], must_say_time=True)
        column.require_unit(unit_of_lengths(column.header) or not says_time(column.name))
    elif period < np.inf and np.isnan(times.ends).all():
        header = f"rows per {period:.12g} s"  # so they are not taken as rates per another time
    schedules, cycle = [], CYCLES.get(times.form, np.inf)
    for starts, ends, numbers in layers:
        values = pd.Series(whole_if_so(numbers), name=header)  # `check()` holds the name against the use
        values = column.as_lengths(numbers, unit).to_pytimedelta() if column and unit else values
        ends = None if ends is None else times.moments(np.fmod(ends, cycle))
        schedules.append(Schedule.periods(times.moments(np.fmod(starts, cycle)), ends, values, repeat))
    return sum(schedules[1:], schedules[0])


# An experiment builds its model again and again. The key holds the file's bytes, so an edited file is read anew, and
# the types, since repeat=True is not repeat=1.
_remembered = lru_cache(maxsize=64, typed=True)(_read)


def _value_column(table: DataTable, others: list[Column], has_ends: bool) -> Column | None:
    """The column of values. None for a roster that has a row for each person, and so no such column."""
    numeric, cells = [each for each in others if each.is_numeric], [text for each in others for text in each.sample]
    if has_ends and (cells or not others) and not any(re.match(r"[-+.]?\d", text) for text in cells):
        return None
    is_doubtful = _NOT_STAFF & set(words(numeric[0].name)[-1:]) if len(numeric) == 1 else not numeric and others[1:]
    if has_ends and (is_doubtful or table.columns[-1].name == _CELL):  # a rota's numbers may be grades or badges
        mend = f"Give value=1 if each row is one person, or name the column, as in value={(numeric or others)[0]}."
        raise InputError(f"{table.name}: it is not clear which of {others} holds the values, if any does. {mend}")
    return table.only(others if len(others) == 1 else numeric, "the values", "value")


def _read_values(column: Column, gaps: str | None) -> np.ndarray:
    if np.isnan(values := column.numbers()).any():
        mend = 'Fill it in, or give gaps="zero" if it is 0.'
        column.refuse(column.missing & (gaps != "zero"), "is not a number", mend)
        values = np.where(column.missing, 0, values)
    column.refuse(~np.isfinite(values), "is not a number")
    column.refuse(values < 0, "is negative")
    return values


def _duties(table: DataTable) -> DataTable | None:
    """A rota with days across the top and hours such as 08:00-16:00 in its cells, with a row for each duty."""
    days = [each for each in table.besides([]) if is_day(each.name)]
    samples = {each: [part for text in each.sample for part in _parts(text)] for each in table.besides([]) if days}
    with_hours = [each for each, parts in samples.items() if any(read_label(part).end > 0 for part in parts)]
    if set(days).isdisjoint(with_hours):
        return None
    for column in dict.fromkeys(days + with_hours):
        column.refuse(column not in days, "stands under no day", f"Name its day, or give ignore=[{column}].")
        odd = [not all(read_label(part).end > 0 for part in _parts(text)) for text in column.text]
        column.refuse(odd, 'is not hours such as "08:00-16:00"', 'Write its hours, or "off" for a day off.')
    return _exploded(_melted(table, days, table.besides(days), [day.text for day in days]), -1, _parts)


def _parts(duty: str) -> list[str]:
    return [] if duty.casefold() in OFF else re.split(r"\s*[,;/&\n]\s*", duty)  # a split shift has several


def _grid(table: DataTable, time: Any, gaps: str | None) -> tuple[DataTable, list[str]] | None:
    """A grid of days by times, whichever run across the top, with a row for each cell; and its columns of time."""
    across = [each for each in table.besides([]) if is_data(each.name)]
    down = [each for each in table.besides(across) if not TOTAL.match(each.name)]
    has_days = all(is_day(each.name) for each in across) or (down and all(map(is_day, down[0].sample)))
    if len(across) < 2 or not down or not has_days:
        return None
    side = table.find_all(time, "time") or [each for each in down if any(map(is_data, each.sample))]
    if odd := [each for each in side[1:] if each.is_numeric]:
        mend = f"Name it as the others are named, or give ignore={odd}."
        raise InputError(f"{table.name}: the column {odd[0]} has no place in a grid of days by times. {mend}")
    return _melted(table, across, side, [_read_values(each, gaps) for each in across]), [_TOP, *(c.name for c in side)]


def _melted(table: DataTable, across: list[Column], kept: list[Column], cells: list[Any]) -> DataTable:
    """The `kept` columns, with a row for each of the `cells` of those `across`, and that cell's header and content."""
    size, names = len(across[0].cells), [each.name for each in across]
    rows, options = np.tile(across[0].cells.index, len(names)), table.options | {"ignore": None}
    columns = DataTable(table.name, kept, options).take(np.tile(range(size), len(names))).columns
    titles = (*across[0].titles, *(each.header for each in kept))  # the corner may say what the cells hold
    for name, content in ((_TOP, np.repeat(names, size)), (_CELL, np.concatenate(cells))):
        columns.append(Column(name, pd.Series(content, rows), table.name, name, ".", titles, unit=options.get("unit")))
    return DataTable(table.name, columns, options)


def _exploded(table: DataTable, position: int, split: Callable[[str], list[str]]) -> DataTable:
    """The table with a row for each of the parts that `split` makes of the cells of one column."""
    parts = table.columns[position].text.reset_index(drop=True).map(split).explode().dropna()
    column = (table := table.take(parts.index)).columns[position]
    column.cells = parts.astype("str").set_axis(column.cells.index)
    return table
