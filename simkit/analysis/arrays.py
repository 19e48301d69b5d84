"""Typed columns as NumPy arrays, runs of equal items, and renumbering."""

from __future__ import annotations

from typing import Any

import numpy as np
from librt.vecs import vec
from mypy_extensions import i16, i32, i64, u8

_COLUMNS = vec[float](), vec[i64](), vec[i32](), vec[i16](), vec[u8]()
_DTYPES = {type(column): np.dtype(memoryview(column).format) for column in _COLUMNS}


def view(column: Any) -> np.ndarray:
    """A typed column as a read-only array that shares its memory."""
    return np.frombuffer(column, _DTYPES[type(column)])


def renumber(codes: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct codes in order, and each item's position among them."""
    if size > 4 * len(codes) + 1000:
        return np.unique(codes, return_inverse=True)
    seen = np.bincount(codes, minlength=size) > 0
    return seen.nonzero()[0], (seen.cumsum() - 1).take(codes)


def starts_run(values: np.ndarray) -> np.ndarray:
    """True for each item that differs from the one before it."""
    starts = np.empty(len(values), dtype=bool)
    starts[:1] = True
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def run_ends(starts: np.ndarray, length: int) -> np.ndarray:
    """The last position of each run, from the first position of each."""
    ends = np.empty(len(starts), dtype=np.intp)
    ends[:-1] = starts[1:] - 1
    ends[-1:] = length - 1
    return ends
