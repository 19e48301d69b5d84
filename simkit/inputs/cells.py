"""What cells look like, and their conversion to and from text."""

from __future__ import annotations

import datetime as dt
import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from simkit.clock.notation import SECONDS_IN, WEEKDAYS, weekdays_in
from simkit.values.base import plain

MICRO = 1e6
MONTHS = "january february march april may june july august september october november december"
MISSING = frozenset(["", "-", "--", "?", "na", "n/a", "n.a.", "nan", "none", "null", "#n/a", "missing"])
OFF = {"", "-", "off", "day off", "rest", "leave", "holiday", "vacation", "sick"}
TOTAL = re.compile(
    r"(?im)^(?:(?:grand |sub-? ?)?totals?|sum|summe|gesamt|average|avg|mean|median|st(?:d|andard)?\W*dev(?:iation)?)\b"
    r"| total$"
)
_DIGIT, _WORD, _CODE = map(re.compile, (r"\d", r"[^\W\d_]+", r"[A-Za-z]{1,2}[-_ ]?\d"))
_DAY_NAME = re.compile(
    r"(?i)(mo|tu|we|th|fr|sa|su|di|mi|do|so)\.?|week(day|end)s?|\w{2,7}[td]ag|mittwoch|dimanche"
    r"|(lun|mar|mercre|jeu|vendre|same)di|lunes|martes|mi.rcoles|jueves|viernes|s.bado|domingo"
)
_CALENDAR = {name[:n] for name in [*MONTHS.split(), *map(str.lower, WEEKDAYS)] for n in range(3, 10)}
_WORDS_IN_DATA = {*_CALENDAR, *SECONDS_IN, *re.split(" ", "am pm a p e t z utc gmt to noon midnight st nd rd th")}


def is_data(text: str) -> bool:
    """Whether a cell looks like a number or a time, and not like a name."""
    if _DIGIT.search(text):
        return _WORDS_IN_DATA.issuperset(_WORD.findall(text.casefold())) and not _CODE.match(text)
    return bool(weekdays_in(text)) or text.casefold() in ("noon", "midnight")


def is_day(text: str) -> bool:
    """Whether a cell looks like a weekday or a date."""
    return bool(weekdays_in(text) or re.fullmatch(r"(\w+,? )?\d+([-/. ])\w+\2\d+( 00:00:00)?", text))


def names_a_day(text: str) -> bool:
    """Whether a cell names a day, if only in a way that cannot be read, as "4 Mar", "lundi" and "Weekends" do."""
    return bool(_DAY_NAME.fullmatch(text)) or (is_data(text) and not _CALENDAR.isdisjoint(_WORD.findall(text.lower())))


def as_text(cell: Any) -> str:
    """A spreadsheet's or DataFrame's cell as a CSV file would have it."""
    if isinstance(cell, dt.timedelta) and cell >= dt.timedelta():
        minutes, rest = divmod(cell, dt.timedelta(minutes=1))
        return f"{minutes // 60:02}:{minutes % 60:02}:{rest.total_seconds():09.6f}".removesuffix(".000000")
    return "" if pd.isna(cell) is True else str(plain(cell)).strip()


def cast(cells: pd.Series, to: pa.DataType) -> np.ndarray:
    """A column of text as numbers or timestamps. Raises ArrowInvalid unless each is in its plainest form."""
    text = pa.array(cells.array)
    text[:100].cast(to)  # a cast that fails is slow, so fail on a few
    return text.cast(to).to_numpy(zero_copy_only=False)


def typed(cells: pd.Series) -> pd.Series:
    """A column as numbers, timestamps or lengths if all its cells are stored as such, and else as stripped text."""
    if isinstance(cells.dtype, pd.StringDtype):
        return cells.astype("str").fillna("").str.strip()
    inferred = cells.mask(cells.isin([""])).infer_objects() if cells.dtype == object else cells
    return inferred if inferred.dtype.kind in "iufMm" else cells.astype(object).map(as_text).astype("str")
