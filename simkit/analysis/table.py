"""Measures as plain NumPy, and the same as a DataFrame."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.internals import create_dataframe_from_blocks

from simkit.analysis.measures import COUNTS
from simkit.clock import Clock


class TableStays(NamedTuple):
    """The stays behind a table's cells, as flat arrays in no particular order."""

    cell: np.ndarray
    """The position of its key times the number of intervals, plus its interval."""
    time: np.ndarray
    """How long it lasted, or has lasted so far."""
    finished: np.ndarray
    counted: np.ndarray
    """Whether it is in the table's times."""
    missed: np.ndarray
    """Whether it is a miss however short it was, because the entity gave up or was turned away."""
    judged: np.ndarray
    hit: np.ndarray
    """Whether it is in the denominator, and in the numerator, of the first `share_within`."""


@dataclass(frozen=True)
class Table:
    """The measures of each row key in each interval."""

    by: tuple[str, ...]
    """What the labels of a key are called."""
    keys: tuple[tuple[Any, ...], ...]
    """(name, *labels), with None for a missing label. A class that a name never saw has no key."""
    edges: np.ndarray
    """One more than there are intervals."""
    measures: tuple[str, ...]
    values: np.ndarray
    """Read-only floats, indexed [key, interval, measure]. NaN where a row does not have a measure."""
    denominators: dict[str, np.ndarray] = field(default_factory=dict)
    """For each measure that is a mean or a share, how much it is of, indexed [key, interval]."""
    stays: TableStays | None = None
    """The stays behind the cells, if they were asked for."""
    occupancy: list[np.ndarray] | None = None
    """If it was asked for, the time for which each key had 0, 1, 2, ... inside, over all the intervals."""
    times: list[tuple[np.ndarray, np.ndarray]] | None = None
    """If they were asked for, each key's counted times, by interval and then by length, and its unfinished ones."""
    integers: frozenset[str] = frozenset(COUNTS) - {"mean_count"}
    """The measures that a DataFrame shows as whole numbers."""

    def __getitem__(self, measure: str) -> np.ndarray:
        """One measure, indexed [key, interval]."""
        return self.values[:, :, self.measures.index(measure)]

    def fraction(self, measure: str) -> tuple[np.ndarray, np.ndarray]:
        """The numerator and denominator of one of `denominators`, to add up over runs. Both are 0 where it is NaN."""
        value, whole = self[measure], self.denominators[measure]
        known = ~np.isnan(value)
        return np.where(known, value * whole, 0), np.where(known, whole, 0)

    def summary(self) -> pd.DataFrame:
        """A table of one interval, indexed by `name` and the labels."""
        index = self._index() if self.by else _text_index(tuple(map(itemgetter(0), self.keys)), "name")[:]
        return self._frame(index, {})

    def intervals(self, clock: Clock) -> pd.DataFrame:
        """Indexed by `name`, the labels and `start`."""
        keys, starts = self._index(), self.edges[:-1]
        interval = np.tile(np.arange(len(starts)), len(keys))
        index = pd.MultiIndex(
            levels=[*keys.levels, starts.copy()],
            codes=[*(codes.repeat(len(starts)) for codes in keys.codes), interval],
            names=[*keys.names, "start"],
            verify_integrity=False,
        )
        lead = {"end": self.edges[1:][interval]}
        if clock.has_start:
            lead["clock"] = text_column(clock.labels(starts), interval)
        return self._frame(index, lead)

    def _frame(self, index: pd.Index, lead: dict[str, Any]) -> pd.DataFrame:
        """The `lead` columns, then the measures. A block for each type is far quicker to make than a column each."""
        values = self.values.reshape(len(index), len(self.measures)).T
        blocks = [
            (column[None] if isinstance(column, np.ndarray) else column, np.array([position]))
            for position, column in enumerate(lead.values())
        ]
        for dtype, chosen in _by_type(self.measures, self.integers):
            blocks.append((values.take(chosen, axis=0).astype(dtype, copy=False), chosen + len(lead)))
        return create_dataframe_from_blocks(blocks, index, _text_index((*lead, *self.measures), None)[:])

    def _index(self) -> pd.MultiIndex:
        levels, codes = [], []
        for depth in range(1 + len(self.by)):
            column = [key[depth] for key in self.keys]
            present = [each for each in dict.fromkeys(column) if each is not None]
            # Codes that rise down the table let pandas look up part of a key without sorting or warning.
            labels = in_order(present) if depth else present
            code = {label: position for position, label in enumerate(labels)}
            levels.append(pd.Index(labels, tupleize_cols=False, dtype=None if depth else "str"))
            codes.append([code.get(each, -1) for each in column])
        return pd.MultiIndex(levels=levels, codes=codes, names=["name", *self.by], verify_integrity=False)


@lru_cache(maxsize=32)
def _text_index(texts: tuple[str, ...], name: str | None) -> pd.Index:
    """Shared, so give out only slices, which have a name and an array of their own."""
    return pd.Index(texts, dtype="str", name=name)


@lru_cache
def _by_type(measures: tuple[str, ...], integers: frozenset[str]) -> list[tuple[type, np.ndarray]]:
    """The positions of the measures that are whole numbers, and of the rest."""
    whole = np.array([measure in integers for measure in measures])
    return [(dtype, which.nonzero()[0]) for dtype, which in ((np.int64, whole), (np.float64, ~whole)) if which.any()]


def in_order(labels: Collection[Any]) -> list[Any]:
    """Sorted, by type and text where they cannot be compared."""
    try:
        return sorted(labels)
    except TypeError:
        return sorted(labels, key=lambda label: (type(label).__name__, str(label)))


def free_name(attribute: str, taken: Collection[str]) -> str:
    """What to call an attribute in a table that already uses the names `taken`."""
    while attribute in taken:
        attribute += "_attribute"
    return attribute


def text_column(texts: Sequence[str], codes: np.ndarray) -> Any:
    """`texts[code]` for each code, missing for -1."""
    return pd.array(list(texts), dtype="str").take(codes, allow_fill=True)
