"""Reading a column of numbers, with a decimal point or a decimal comma, or of lengths of time."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from simkit.clock.notation import SECONDS_IN, length_in_seconds
from simkit.inputs.cells import MICRO, MISSING, cast, texts
from simkit.inputs.table import CLOCK_FORMATS, Table

_SPACERS = "'\u2019 \u00a0\u202f\u2009"
_GROUPING = {".": f"[,{_SPACERS}]", ",": f"[.{_SPACERS}]"}
_EXPONENT = "(?:[eE][-+]?[0-9]+)?"
_PATTERNS = {
    mark: rf"[-+]?(?:(?:[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+|[0-9]+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+){_EXPONENT}"
    for mark, group in _GROUPING.items()
}
_COMPILED = {mark: re.compile(pattern) for mark, pattern in _PATTERNS.items()}
_FORMATS = {"hhmmss": "hhmmss", "hhmm": "hhmm", "hh?[:_]mm": "h:mm", "(mm?[:_]ss|min:sec)": "mm:ss"}
_STOPWATCH = re.compile(r"(\d{1,9}):([0-5]\d)(?::([0-5]\d))?(?:[.,](\d{1,9}))?")


def _marks(text: str) -> set[str]:
    """The decimal marks with which `text` is a number."""
    return {mark for mark, pattern in _COMPILED.items() if pattern.fullmatch(text)}


def _filled(table: Table, name: str) -> list[str]:
    """Those of a column's first cells that have a value."""
    return [text for text in table.sample(name) if text.casefold() not in MISSING]


def looks_numeric(table: Table, name: str) -> bool:
    """Whether at least half of a column's first cells are numbers."""
    sample = _filled(table, name)
    return bool(sample) and 2 * sum(bool(_marks(text)) for text in sample) >= len(sample)


def read_numbers(table: Table, name: str) -> np.ndarray:
    """The column as numbers, with NaN for each cell that is not one. Raises InputError where it has two readings."""
    cells = table[name]
    if cells.dtype.kind in "iuf":
        return cells.to_numpy(dtype=float, na_value=np.nan) if cells.hasnans else cells.to_numpy()
    if cells.dtype.kind in "Mm":
        return np.full(len(cells), np.nan)
    usual = table.options.decimal or _usual_mark(table)
    if usual == "." or not cells.str.contains(".", regex=False).any():
        try:
            return _cast(cells.str.replace(",", ".") if usual == "," else cells)
        except pa.ArrowInvalid:
            pass  # it has thousands marks or words
    fits = {mark: cells.str.fullmatch(pattern).to_numpy() for mark, pattern in _PATTERNS.items()}
    mark = table.options.decimal or _mark_of_column(table, name, fits, usual)
    digits = cells.where(fits[mark], "nan").str.replace(_GROUPING[mark], "", regex=True).str.replace(",", ".")
    return _cast(digits.str.removeprefix("+"))


def _cast(cells: pd.Series) -> np.ndarray:
    return whole_if_so(cast(cells, pa.float64()))


def whole_if_so(numbers: np.ndarray) -> np.ndarray:
    """The numbers as integers, if they all are."""
    whole = (numbers == np.rint(numbers)).all() and np.abs(numbers).max() < 2**53
    return numbers.astype(np.int64) if whole else numbers


def _shown_marks(table: Table) -> set[str]:
    """The decimal marks that the first rows' numbers show beyond doubt."""
    readings = (_marks(text) for name in table.names for text in table.sample(name) if "," in text or "." in text)
    return {mark for marks in readings if len(marks) == 1 for mark in marks}


def _usual_mark(table: Table) -> str | None:
    """How "1.234" is to be read: files with semicolons come from places where it may be over a thousand."""
    if table.separator in (",", None):
        return "."
    shown = _shown_marks(table)
    return shown.pop() if len(shown) == 1 else None if shown or table.separator == ";" else "."


def _mark_of_column(table: Table, name: str, fits: dict[str, np.ndarray], usual: str | None) -> str:
    point, comma = fits["."] & ~fits[","], fits[","] & ~fits["."]
    if point.any() and comma.any():
        odd, mark, other = (point, "point", "comma") if point.sum() < comma.sum() else (comma, "comma", "point")
        table.refuse(odd, name, f"has a decimal {mark}, where other rows have a decimal {other}")
    if point.any() or comma.any():
        return "." if point.any() else ","
    cells, shown = table[name], _shown_marks(table)
    if len(shown) == 1 and table.separator not in (",", None):
        return shown.pop()
    doubtful = fits["."] & cells.str.contains("," if usual == "." else "[.,]").to_numpy()
    mend = 'Say which is the decimal mark, with decimal="." or decimal=",".'
    table.refuse(doubtful, name, "has two readings, a thousand times apart", mend)
    return "."


def is_missing(table: Table, name: str) -> np.ndarray:
    """Which cells are empty, or say "n/a" or the like."""
    cells = table[name]
    return (cells.str.lower().isin(MISSING) if cells.dtype == "str" else cells.isna()).to_numpy()


def clock_format(table: Table, name: str) -> str | None:
    """The one of `CLOCK_FORMATS` that `unit=` gives, or else a header such as `talk (mm:ss)`."""
    header = re.sub(r"[\[\]]", "", table.header(name).lower())
    written = next((form for pattern, form in _FORMATS.items() if re.search(f"(?<![a-z]){pattern}", header)), None)
    return table.options.unit if table.options.unit in CLOCK_FORMATS else written


def _seconds_in(text: str, form: str | None) -> float:
    """The seconds in "90s", "2 min" or "0:01:30", in "01:30" if its form is known, and NaN for anything else."""
    if not (match := _STOPWATCH.fullmatch(text)):
        return np.nan if (seconds := length_in_seconds(text)) is None else seconds
    first, second, third, fraction = match.groups()
    if third is None and (form == "mm:ss" or fraction):
        first, second, third = "0", first, second
    elif third is None and form != "h:mm":
        return np.nan
    return int(first) * 3600 + int(second) * 60 + float(f"{third or 0}.{fraction or 0}")


def looks_like_lengths(table: Table, name: str) -> bool:
    """Whether at least half of a column's first cells are lengths of time."""
    sample = _filled(table, name)
    form = clock_format(table, name)
    return table[name].dtype.kind == "m" or 0 < len(sample) <= 2 * sum(_seconds_in(text, form) >= 0 for text in sample)


def read_lengths(table: Table, name: str) -> np.ndarray:
    """The column in seconds, with NaN for each cell that is not a length of time."""
    if table[name].dtype.kind == "m":
        return table[name].dt.total_seconds().to_numpy()
    form = clock_format(table, name)
    codes, distinct = pd.factorize(texts(table[name]))
    seconds = np.array([_seconds_in(text, form) for text in distinct.tolist()])[codes]
    if form == "mm:ss" and not (seconds % 60 > 0).any() and distinct.str.count(":").max() == 2:
        mend = 'A spreadsheet does so to 1:30 as it is typed. Write 0:01:30, or give unit="h:mm" if hours are meant.'
        table.refuse(seconds >= 3600, name, "is stored as hours and minutes, where mm:ss is expected", mend)
    return seconds


def as_lengths(table: Table, name: str, numbers: np.ndarray, unit: str) -> pd.TimedeltaIndex:
    """A column's numbers as lengths of time, to the microsecond. NaN stays missing."""
    table.refuse(np.abs(numbers) > 1e12 / SECONDS_IN[unit], name, f"is too large to be a length of time in {unit}")
    return pd.TimedeltaIndex(np.rint(numbers * (float(SECONDS_IN[unit]) * MICRO)).astype("timedelta64[us]"))
