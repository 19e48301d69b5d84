"""Tables of times from one thing to another: changeovers, and travel."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import pandas as pd

from simkit.clock.notation import is_number
from simkit.errors import ModelError
from simkit.values.base import brief, plain


def is_table(written: Any) -> bool:
    return isinstance(written, (Mapping, pd.DataFrame))


def pairs_of(argument: str, written: Any) -> dict[tuple[Any, Any], Any]:
    """The times in a dict by (from, to), or in a DataFrame with a row for each from. An empty cell is no entry."""
    if isinstance(written, pd.DataFrame):
        rows, columns = written.index, written.columns
        if not (rows.is_unique and columns.is_unique and set(rows) == set(columns)):
            if isinstance(rows, pd.RangeIndex) and len(columns) and written.dtypes.iloc[0].kind == "O":
                rows, columns = written.iloc[:, 0], columns[1:]  # where the labels were meant to be
            raise ModelError(
                f"the table for {argument}= must have the same labels, once each, on its rows and its columns. It has "
                f"{brief(list(rows))} and {brief(list(columns))}. Make them agree, and read it with sk.read_table."
            )
        written = {(start, end): time for end in columns for start, time in written[end].dropna().items()}
    if not (isinstance(written, Mapping) and written and all(type(key) is tuple and len(key) == 2 for key in written)):
        raise ModelError(
            f'{argument}={brief(written)} must be a dict such as {{("a", "b"): 5}}, or a square DataFrame.'
        )
    pairs = {}
    for (start, end), time in written.items():
        if start != end:
            pairs[plain(start), plain(end)] = plain(time)
        elif not (is_number(time) or isinstance(time, timedelta)) or time:
            raise ModelError(
                f"in {argument}=, going from {brief(start)} to itself takes no time. Leave that entry out."
            )
    return pairs
