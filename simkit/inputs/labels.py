"""Reading labels of periods or times within a day or week: "7 am", "6AM-7AM", "2300 - 0000", "Mon 08:00"."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from simkit.clock.notation import DASH, DAY, WEEK, clock_time, weekday_number
from simkit.inputs.cells import MICRO, cast


class Label(NamedTuple):
    """Seconds from midnight, or with a weekday from Monday's. `end` is NaN for a single time."""

    start: float
    end: float
    weekly: bool


NO_LABEL = Label(math.nan, math.nan, False)


def extract(cells: pd.Series, pattern: str) -> list[pd.Series]:
    """Each named group, empty where a cell does not match."""
    groups = pc.extract_regex(pa.array(cells.array), pattern).flatten()
    return [pd.Series(group, dtype="str").fillna("") for group in groups]


def read_labels(cells: pd.Series, *, bare_hours: bool = False) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell's start and end in microseconds, NaN where it has none, and whether it names a weekday."""
    # Without their fractions of a second, even a million times are few enough to read one by one.
    fractions: np.ndarray | float = 0.0
    if cells.str.contains(r":\d\d[.,]\d").any():
        whole, digits, rest = extract(cells, r"^(?P<time>\d\d?:\d\d:\d\d)[.,](?P<fraction>\d+)(?P<rest>\D*)$")
        cells = cells.where((whole == "").to_numpy(), (whole + rest).array)
        fractions = np.rint(cast("0." + digits, pa.float64()) * MICRO)
    codes, texts = pd.factorize(cells)
    labels = np.tile(np.array(NO_LABEL, dtype=float), (len(texts), 1))
    labels[:, 0] = (pd.to_datetime(texts, format="%H:%M:%S", errors="coerce") - pd.Timestamp("1900")).total_seconds()
    for position in np.flatnonzero(np.isnan(labels[:, 0])):
        labels[position] = read_label(texts[position], bare_hours=bare_hours)
    starts, ends, weekly = labels.T
    return np.rint(starts * MICRO)[codes] + fractions, np.rint(ends * MICRO)[codes], weekly.astype(bool)[codes]


def read_label(text: str, *, bare_hours: bool = False) -> Label:
    """`bare_hours` says that "7" is 07:00."""
    sides = re.split(DASH, " ".join(text.lower().split()))
    if len(sides) > 2 or (len(sides) == 2 and any(weekday_number(side) is not None for side in sides)):
        return NO_LABEL
    if len(sides) == 2:
        sides = _share_half_of_day(*sides)
    times = [clock_time(_with_colon(side, bare_hours)) for side in sides]
    first, last = times[0], times[-1]
    if first is None or last is None or first.day is not None or last.day is not None:
        return NO_LABEL
    if first.weekday is None and last.weekday is not None:
        return NO_LABEL
    start = float(first.seconds) + DAY * (first.weekday or 0)
    if len(sides) == 1:
        return Label(start, math.nan, first.weekday is not None)
    cycle = DAY if last.weekday is None else WEEK
    length = (float(last.seconds) + DAY * (last.weekday or 0) - start) % cycle or cycle
    return Label(start, start + length, first.weekday is not None)


def _with_colon(text: str, bare_hours: bool) -> str:
    text = re.sub(r"(?<![\d:])(\d\d?)[.h](\d\d)(?![\d.])", r"\1:\2", text)
    text = re.sub(r"(?<![\d:.])(\d\d?)(\d\d)(?![\d:])", r"\1:\2", text)
    return re.sub(r"(?<![\d:.])(\d\d?)(\.0)?$", r"\1:00", text) if bare_hours else text


def _share_half_of_day(first: str, last: str) -> list[str]:
    """In "7-8 am" and "11-1 pm", the start is in whichever half of the day makes the period shorter."""
    if re.search(r"\d\s*[ap]\.?m?\.?$|noon|midnight", last) and re.search(r"(?<!\d)([1-9]|1[0-2])([:.]\d\d)?$", first):
        lengths = {half: read_label(f"{first} {half}-{last}") for half in ("am", "pm")}
        return [f"{first} {min(lengths, key=lambda half: lengths[half].end - lengths[half].start)}", last]
    return [first, last]
