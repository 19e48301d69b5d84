"""What single cells look like. Enough to find the header and the likely columns; reading them comes later."""

from __future__ import annotations

import datetime as dt
import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from simkit.clock.notation import SECONDS_IN, WEEKDAYS, weekday_number
from simkit.values.base import plain

MONTHS = "january february march april may june july august september october november december"
MISSING = frozenset(["", "-", "--", "?", "na", "n/a", "n.a.", "nan", "none", "null", "#n/a", "missing"])

_CALENDAR = {name[:n] for name in [*MONTHS.split(), *map(str.lower, WEEKDAYS)] for n in range(3, 10)}
_WORDS_IN_DATA = (
    _CALENDAR | set(SECONDS_IN) | {"am", "pm", "a", "p", "e", "t", "z", "utc", "gmt", "to", "noon", "midnight"}
)
_WORDS_IN_DATA |= {"st", "nd", "rd", "th"}
_PLAIN_DATA = re.compile(r"\d[-\d.,:/ ]*")


def words(text: str) -> list[str]:
    """The runs of letters, in lower case."""
    return re.findall(r"[^\W\d_]+", text.casefold())


def is_data(text: str) -> bool:
    """Whether a cell looks like a number or a time, and not like a name."""
    if _PLAIN_DATA.fullmatch(text):
        return True
    if re.search(r"\d", text):
        return _WORDS_IN_DATA.issuperset(words(text)) and not re.match(r"[A-Za-z]{1,2}[-_ ]?\d", text)
    return weekday_number(text) is not None or text.casefold() in ("noon", "midnight")


def as_text(cell: Any) -> str:
    """A spreadsheet's or DataFrame's cell as a CSV file would have it."""
    if isinstance(cell, str):
        return cell.strip()
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        return ""
    if isinstance(cell, dt.datetime) and cell.year <= 1900 and cell.tzinfo is None:
        # A spreadsheet keeps 24:00 as midnight on the first day of its calendar.
        cell = cell - dt.datetime(1899, 12, 31)
    if isinstance(cell, dt.timedelta) and cell >= dt.timedelta():
        minutes, rest = divmod(cell, dt.timedelta(minutes=1))
        return f"{minutes // 60:02}:{minutes % 60:02}:{rest.total_seconds():09.6f}".removesuffix(".000000")
    return str(plain(cell))


def cast(cells: pd.Series, to: pa.DataType) -> np.ndarray:
    """A column of text as numbers or timestamps, quickly. Raises ArrowInvalid unless each is in its plainest form."""
    text = pa.array(cells.array)
    text[:100].cast(to)  # a cast that fails is slow, so fail on a few
    return text.cast(to).to_numpy(zero_copy_only=False)


def typed(cells: pd.Series) -> pd.Series:
    """A column as numbers, timestamps or lengths if all its cells are stored as such, and else as text."""
    if isinstance(cells.dtype, pd.StringDtype):
        return cells.fillna("").astype("str").str.strip()
    if cells.dtype.kind in "iufMm":
        return cells
    if pd.api.types.infer_dtype(cells) in ("integer", "floating", "mixed-integer-float"):
        return pd.to_numeric(cells)
    return cells.astype(object).map(as_text).astype("str")
