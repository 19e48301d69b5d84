"""One column of a table, read as text, as numbers or as lengths of time. It words the errors about its cells."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from simkit.clock.headers import title_with_unit
from simkit.clock.notation import SECONDS_IN, length_in_seconds
from simkit.errors import InputError
from simkit.inputs.cells import MICRO, MISSING, as_text, cast
from simkit.inputs.files import HEAD

CLOCK_FORMATS = {"hhmmss": "hhmmss", "hhmm": "hhmm", "h:mm": "hh?[:_]mm", "mm:ss": "(mm?[:_]ss|min:sec)"}
"""The forms that `unit=` may give, and how a header names each."""
_SPACERS = "'\u2019 \u00a0\u202f\u2009"
_GROUPING = {".": f"[,{_SPACERS}]", ",": f"[.{_SPACERS}]"}
_EXPONENT = "(?:[eE][-+]?[0-9]+)?"
_NUMBER = {
    mark: rf"[-+]?(?:(?:[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+|[0-9]+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+){_EXPONENT}"
    for mark, group in _GROUPING.items()
}
_STOPWATCH = re.compile(r"(\d{1,9}):([0-5]\d)(?::([0-5]\d))?(?:[.,](\d{1,9}))?")


@dataclass(unsafe_hash=True)
class Column:
    """A column is known by its `name`. Its `cells` are as `typed` gives them, by the rows' numbers or labels."""

    name: str
    cells: pd.Series = field(compare=False)
    source: str
    """The name of its table."""
    header: str
    """Its name, with what a row of units says of it."""
    marks: str = "."
    """The decimal marks that the rest of its table leaves possible."""
    titles: tuple[str, ...] = ()
    """What is written above its header, the nearest first."""
    decimal: str | None = None
    unit: str | None = None

    def __repr__(self) -> str:
        return repr(self.name)

    @cached_property
    def text(self) -> pd.Series:
        return self.cells if self.cells.dtype == "str" else self.cells.astype(object).map(as_text).astype("str")

    @cached_property
    def sample(self) -> list[str]:
        """Its first cells that are not empty, as text."""
        first = list(filter(None, map(as_text, self.cells.array[:HEAD].tolist())))
        return first or self.text[self.text != ""][:HEAD].tolist()

    @property
    def missing(self) -> np.ndarray:
        """Which cells are empty, or say "n/a" or the like."""
        return (self.cells.str.lower().isin(MISSING) if self.cells.dtype == "str" else self.cells.isna()).to_numpy()

    @cached_property
    def form(self) -> str | None:
        """The one of `CLOCK_FORMATS` that `unit` gives, or else a header such as `talk (mm:ss)`."""
        header = re.sub(r"[\[\]]", "", self.header.lower())
        named = (form for form, pattern in CLOCK_FORMATS.items() if re.search(f"(?<![a-z]){pattern}", header))
        return self.unit if self.unit in CLOCK_FORMATS else next(named, None)

    @cached_property
    def is_numeric(self) -> bool:
        """Whether at least half of its first values are numbers."""
        return self._mostly(re.compile("|".join(_NUMBER.values())).fullmatch)

    @cached_property
    def is_lengths(self) -> bool:
        """Whether at least half of its first values are lengths of time."""
        return self.cells.dtype.kind == "m" or self._mostly(lambda text: _seconds_in(text, self.form) >= 0)

    def _mostly(self, test: Any) -> bool:
        passed = [bool(test(text)) for text in self.sample if text.casefold() not in MISSING]
        return 0 < len(passed) <= 2 * sum(passed)

    def numbers(self) -> np.ndarray:
        """Its numbers, with NaN for each cell that is not one. Raises InputError where they have two readings."""
        if self.cells.dtype.kind in "iuf":
            return self.cells.to_numpy(dtype=float, na_value=np.nan) if self.cells.hasnans else self.cells.to_numpy()
        if (self.decimal or self.marks) == ".":
            with suppress(pa.ArrowInvalid):  # for thousands marks or words
                return whole_if_so(cast(self.text, pa.float64()))
        fits = {mark: self.text.str.fullmatch(pattern).to_numpy() for mark, pattern in _NUMBER.items()}
        mark = self.decimal or self._mark(fits["."], fits[","])
        digits = self.text.where(fits[mark], "nan").str.replace(_GROUPING[mark], "", regex=True)
        return whole_if_so(cast(digits.str.replace(",", ".").str.removeprefix("+"), pa.float64()))

    def _mark(self, with_point: np.ndarray, with_comma: np.ndarray) -> str:
        """The decimal mark, given which cells are numbers with each."""
        only = {"point": with_point & ~with_comma, "comma": with_comma & ~with_point}
        odd, usual = sorted(only, key=lambda mark: only[mark].sum())
        self.refuse(only[odd], f"has a decimal {odd}, where other rows have a decimal {usual}")
        if only[usual].any():
            return "." if usual == "point" else ","
        doubtful = with_point & self.text.str.contains("," if self.marks == "." else "[.,]").to_numpy()
        mend = 'Say which is the decimal mark, with decimal="." or decimal=",".'
        self.refuse(doubtful & (self.marks != ","), "has two readings, a thousand times apart", mend)
        return self.marks[0]

    def seconds(self) -> np.ndarray:
        """Its lengths of time in seconds, with NaN for each cell that is not one."""
        if self.cells.dtype.kind == "m":
            return self.cells.dt.total_seconds().to_numpy()
        codes, distinct = pd.factorize(self.text)
        seconds = np.array([_seconds_in(text, self.form) for text in distinct.tolist()])[codes]
        if self.form == "mm:ss" and not (seconds % 60 > 0).any() and distinct.str.count(":").max() == 2:
            mend = 'A spreadsheet does so to 1:30 as it is typed. Write 0:01:30, or give unit="h:mm" to mean hours.'
            self.refuse(seconds >= 3600, "is stored as hours and minutes, where mm:ss is expected", mend)
        return seconds

    def amounts(self, unit: str | None) -> tuple[np.ndarray, str | None]:
        """Its lengths in seconds, or its numbers in `unit`, and that unit. Only a missing cell may be neither."""
        numbers, unit = (self.seconds(), "s") if self.is_lengths else (self.numbers(), unit)
        self.refuse(~np.isnan(numbers) & bool(self.form and not self.is_lengths), f"is not written as {self.form}")
        is_clock = not self.form and all(text.count(":") == 1 for text in self.sample)
        mend = 'Give unit="mm:ss" or unit="h:mm".' if is_clock else None
        problem = 'is not a number or a length such as "90s" or "0:01:30", in the same form as the rest of its column'
        self.refuse(~np.isfinite(numbers) & ~self.missing, "has two readings" if is_clock else problem, mend)
        return numbers, unit

    def as_lengths(self, numbers: np.ndarray, unit: str | None) -> Any:
        """Its `numbers` as lengths of time to the microsecond, if they have a `unit`. NaN stays missing."""
        if unit is None:
            return numbers
        self.refuse(np.abs(numbers) > 1e12 / SECONDS_IN[unit], f"is too large to be a length of time in {unit}")
        return pd.TimedeltaIndex(np.rint(numbers * (float(SECONDS_IN[unit]) * MICRO)).astype("timedelta64[us]"))

    def require_unit(self, has_unit: Any) -> None:
        """Raise InputError if its times have no unit but a title names one, which may or may not be theirs."""
        if not has_unit and (title := title_with_unit(self.titles)):
            raise InputError(
                f"{self.source}: the column {self} names no unit, but the title {title!r} does. Write the column's "
                "unit in its header, or leave the title's row out with skip_rows= if it is about other columns."
            )

    def refuse(self, bad: Any, problem: str, mend: str | None = None) -> None:
        """Raise InputError if any cell is `bad`. `problem` follows the first one's text."""
        if not len(positions := np.flatnonzero(bad)):
            return
        rows, text = self.cells.index[positions[:10]].unique().tolist(), as_text(self.cells.iloc[positions[0]])
        cell = f"{text[:60]!r} {problem}" if text else "the cell is empty"
        others = f" The same goes for row{'s' * (len(rows) > 2)} {str(rows[1:])[1:-1]}" if len(rows) > 1 else ""
        others += f" and {len(positions) - 10:,} more." if len(positions) > 10 else "." * bool(others)
        skip = f", or leave {'them' if others else 'it'} out with skip_rows={rows}" if len(positions) <= 10 else ""
        mend = mend or f"Correct {'them' if others else 'it'}{skip}."
        raise InputError(f"{self.source}, row {rows[0]!r}, column {self}: {cell}.{others} {mend}")


def marks_of(text: str) -> list[str]:
    """The decimal marks with which `text` is a number."""
    return [mark for mark, pattern in _NUMBER.items() if re.fullmatch(pattern, text)]


def whole_if_so(numbers: np.ndarray) -> np.ndarray:
    """The numbers as integers, if they all are."""
    whole = (numbers == np.rint(numbers)).all() and np.abs(numbers).max() < 2**53
    return numbers.astype(np.int64) if whole else numbers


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
