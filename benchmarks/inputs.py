"""How long the readers take, against pandas reading and dating the same clean file."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import simkit as sk
from simkit.inputs import schedules

from .measure import Sheet, best

NAMES: list[str] = []


def year_of_periods() -> pd.DataFrame:
    starts = pd.date_range("2023-01-01", "2024-01-01", freq="15min", inclusive="left")
    return pd.DataFrame({"time": starts, "count": np.random.default_rng(1).poisson(40, len(starts))})


def million_arrivals() -> pd.DataFrame:
    rng, size = np.random.default_rng(2), 1_000_000
    times = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.exponential(30, size).cumsum().round(), unit="s")
    kinds = rng.choice(["car", "truck", "bus"], size)
    return pd.DataFrame({"time": times, "kind": kinds, "service": rng.gamma(4, 0.5, size).round(2)})


def compare(reader: Callable[[Path], object], table: pd.DataFrame, rounds: int) -> list[float]:
    """The least CPU time of the reader and of pandas, taken in turn."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        table.to_csv(path, index=False)

        def read_afresh() -> None:
            schedules._remembered.cache_clear()  # or all but the first round would time a look-up
            reader(path)

        return best(read_afresh, lambda: pd.read_csv(path, parse_dates=["time"]), rounds=rounds)


def main(sheet: Sheet) -> None:
    for label, reader, table, rounds in (
        ("`read_schedule` on a year of 15-minute periods", sk.read_schedule, year_of_periods(), 9),
        ("`read_arrivals` on a million rows", sk.read_arrivals, million_arrivals(), sheet.rounds(3)),
    ):
        ours, theirs = compare(reader, table, rounds)
        note = f"{ours * 1000:,.0f} ms against {theirs * 1000:,.0f}"
        sheet.show(f"{label}, against pandas", ours / theirs, "x", most=3, note=note)
