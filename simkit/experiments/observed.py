"""What was seen in the real system, lined up with the periods of a run."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from simkit.clock import Clock
from simkit.clock.headers import period_of_rates, unit_mismatch
from simkit.errors import ModelError
from simkit.values.base import column_of


def _series(observed: Any) -> pd.Series:
    if isinstance(observed, Mapping):
        observed = pd.Series(dict(observed))
    elif isinstance(observed, pd.DataFrame) and observed.shape[1] == 2 and observed.index.dtype.kind == "i":
        observed = observed.iloc[:, 1].set_axis(pd.Index(observed.iloc[:, 0]))
    if not isinstance(observed, pd.Series) or isinstance(observed.index, pd.MultiIndex):
        raise ModelError(
            'observed= must have one value for the start of each period. Give a dict such as {"08:00": 1.5, '
            '"08:30": 2.1}, a Series, or a table of just those two columns: sk.read_table leaves others out with '
            "ignore=."
        )
    return observed


def read_observed(observed: Any, clock: Clock) -> tuple[np.ndarray, np.ndarray]:
    """The rising starts of the periods on this clock, and the value of each, which is NaN where there is none."""
    observed = _series(observed)
    for column in (observed.index, observed):
        if problem := unit_mismatch(column_of(column), clock):
            raise ModelError(f"In observed=, {problem}")
    index = observed.index
    index = index.to_timestamp() if isinstance(index, pd.PeriodIndex) else index
    try:
        starts = clock.moments(index.left if isinstance(index, pd.IntervalIndex) else index)
    except ModelError as error:
        raise ModelError(f"observed= must give the start of each period. {error}") from None
    if observed.dtype.kind == "m":
        observed = observed / pd.Timedelta(seconds=clock.seconds)
    numbers = observed if observed.dtype.kind in "iufb" else pd.to_numeric(observed.astype(object), errors="coerce")
    values = numbers.to_numpy(dtype=float, na_value=np.nan)
    if (odd := observed.notna().to_numpy() & ~np.isfinite(values)).any():
        raise ModelError(f"observed= has {observed[odd].iloc[0]!r} at {index[odd][0]}, which is not a finite number.")
    if (twice := pd.Index(starts).duplicated()).any():
        raise ModelError(f"observed= has several values for {index[twice][0]}. Give one for each period.")
    order = np.argsort(starts)
    return starts[order], values[order]


def observed_by_period(observed: Any, clock: Clock, edges: np.ndarray) -> np.ndarray:
    """A value for each period between `edges`, NaN where none was observed. Those outside the run are left out."""
    starts, values = read_observed(observed, clock)
    slack = np.diff(edges).max() * 1e-6
    inside = (starts > edges[0] - slack) & (starts < edges[-1] - slack)
    if np.isnan(values[inside]).all():
        raise ModelError(
            f"observed= has no value from {clock.describe(edges[0])} to {clock.describe(edges[-1])}, which is what "
            "the run measures. Check its times against the model's start, warm-up and duration."
        )
    starts, periods = starts[inside], edges.searchsorted(starts[inside] + slack) - 1
    if (astray := np.abs(edges[periods] - starts) > slack).any():
        raise ModelError(
            f"observed= has a value at {clock.describe(starts[astray][0])}, but the period that holds it starts at "
            f"{clock.describe(edges[periods[astray][0]])}. Give the start of each period, and set every= to "
            "their length."
        )
    if len(periods) > 2 and (step := np.gcd.reduce(np.diff(periods))) > 1:
        raise ModelError(
            f"The values of observed= are {step} periods apart. Set every= to the length of its periods, or give NaN "
            "for those that were not observed."
        )
    per = period_of_rates(name := _series(observed).name)
    if per and not np.allclose(np.diff(edges)[periods] * clock.seconds, per):
        raise ModelError(
            f"observed= has {name!r}, but the model's periods are of another length. Set every= to that length, or "
            "give the number in each period under another name."
        )
    found = np.full(len(edges) - 1, np.nan)
    found[periods] = values[inside]
    return found
