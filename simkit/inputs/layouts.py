"""Reading a backlog, a square table of times, or observations by period."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from simkit.clock import headers
from simkit.clock.headers import unit_of_lengths, unit_of_times, words, words_in
from simkit.clock.notation import SECONDS_IN
from simkit.errors import InputError
from simkit.inputs.arrivals import read_attribute, with_attributes
from simkit.inputs.cells import MICRO
from simkit.inputs.column import Column
from simkit.inputs.table import Names, Options, Source, open_table
from simkit.inputs.time_columns import HALF, NUMBER, OTHER, TIME_WORDS, content_of
from simkit.inputs.times import read_times

_OF_A_UNIT = {*SECONDS_IN, "(", "in", "hh", "mm", "ss"}


def read_table(source: Source, time: Names = None, *, lengths: Names = (), **options: Unpack[Options]) -> pd.DataFrame:
    """A DataFrame for `initial=`, `travel=`, a `Changeover` or `observed=`. The arguments are as in `read_arrivals`.

    A table whose first column repeats its other headers is square, and gets those labels on both sides. One with
    `time=`, or of just times and numbers, holds observations. Any other is a backlog, with a row for each entity.
    """
    table, unit = open_table(source, options), options.get("unit")
    if not (columns := table.besides([])):
        raise InputError(f"{table.name}: ignore= leaves no column.")
    if set(columns[0].text.str.lower()) == {each.name.lower() for each in columns[1:]}:
        return _square(columns[0], table.find_all(list(columns[0].text), "label"), unit)
    timings = {each: timing for each in columns if (timing := _timing(each.header))}
    content = content_of(columns[0]) if len(columns) == 2 and not timings else OTHER
    says_when = TIME_WORDS & set(words(columns[0].header)) if content == NUMBER else content not in (OTHER, HALF)
    if time is not None or (says_when and (columns[1].is_numeric or columns[1].is_lengths)):
        times, used = read_times(table, time, [] if time else columns[1:], log=False)
        step = np.diff(np.unique(times.starts)).min(initial=np.inf) / MICRO
        values = {_named(each, step): _times(each, unit_of_lengths(each.header)) for each in table.besides(used)}
        return pd.concat([pd.DataFrame({"start": times.moments(times.starts)}), pd.DataFrame(values)], axis=1)
    if len(set(timings.values())) < len(timings):
        raise InputError(f"{table.name}: two of the columns {list(timings)} give the same time. Leave one out.")
    made = {timing: _times(each, unit or unit_of_times(each.header)) for each, timing in timings.items()}
    used = [each for each in columns if each in timings or _timing(each.name)]
    is_alone, spaces = np.all([each.missing for each in columns[1:]], axis=0), columns[0].text.str.count(" ").to_numpy()
    is_note = is_alone & (spaces > spaces[~is_alone].max() if not is_alone.all() else False)
    columns[0].refuse(is_note, "is alone in its row, and may be a note")
    # Under its whole header, a time in a unit such as months is refused by `initial=`.
    made |= {each.header: each.cells.array for each in used if each not in timings}
    to_convert = [each for each in table.find_all(lengths, "lengths") if each not in used]
    return with_attributes(made, replace(table, columns=columns), used, to_convert)


def _named(column: Column, step: float) -> str:
    """The name of observed values. It takes in a title that makes them rates per another time than `step` seconds."""
    name = headers.with_rate_of_title(column.header, column.titles, step)
    return (column.header if headers.period_of_rates(name) in (None, step) else name).lower()


def _square(corner: Column, columns: list[Column], unit: str | None) -> pd.DataFrame:
    labels, times = pd.Index(read_attribute(corner)), {}
    corner.refuse(corner.text.str.lower().duplicated() | labels.duplicated(), "is the label of an earlier row too")
    is_turned = re.search(r"(?i)\bto\b.*\bfrom\b", corner.name)
    corner.refuse(bool(is_turned), 'may be a "to"', 'Give each "from" a row, and write "from/to" in the corner.')
    for label, name, column in zip(labels, corner.text, columns, strict=True):
        header = column.header.removeprefix(column.name) or corner.header  # a label such as Hours is no unit
        own = unit or corner.form or (None if words_in(header)[-1:] == ["m"] else unit_of_times(header))
        # A plain 0 on the diagonal would keep a column of lengths from being read as one.
        column = replace(column, header="", cells=column.text.mask((corner.text == name) & (column.text == "0"), ""))
        if not own and column.is_numeric:
            mend = 'If it holds times, write their unit in its corner, or give unit=, such as "min".'
            raise InputError(f"{corner.source} names no clear unit of time, so it may hold distances. {mend}")
        times[label] = _times(column, own)
    return pd.DataFrame(times, index=labels)


def _timing(header: str) -> str | None:
    """The time of a backlog that a header such as `Elapsed (days)` or `Weeks waited` gives."""
    said = "_".join(word for word in words_in(header) if word not in _OF_A_UNIT)
    is_wait = said.removeprefix("time_") in ("waiting", "waited") and unit_of_times(header)
    return "elapsed" if is_wait else said if said in ("elapsed", "time_left") else None


def _times(column: Column, unit: str | None) -> Any:
    """A column that may hold only numbers or lengths. Numbers become lengths if they have a `unit`."""
    column.require_unit(unit or column.is_lengths or not headers.says_time(column.name))
    return column.as_lengths(*replace(column, unit=unit).amounts(unit))
