"""The measures that a table has, which names have them, and what each share is a share of."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

COUNTS = ("initial", "entered", "left", "remaining", "min_count", "mean_count", "max_count")
TIMES = ("min_time", "mean_time", "p50_time", "p90_time", "p95_time", "max_time")
SHARES = ("utilization", "blocked", "reserved", "down")
"""The shares of place-time that do not overlap."""
WITHIN = ("share_within", "share_waiting_within")
TALLIES = ("reneged", "lost", "overflowed")
MEASURES = (
    *(*COUNTS, *TIMES, "oldest", *WITHIN, "capacity", *SHARES, "overtime", *TALLIES),
    *("share_delayed", "occupancy", "share_full"),
)
ADDITIVE = ("initial", "entered", "left", "remaining", "mean_count", *SHARES, "overtime", *TALLIES, "occupancy")
"""The measures whose split by `by` adds up to the unsplit row."""

RATIOS = {
    "mean_time": "timed",
    "share_waiting_within": "remaining",
    **dict.fromkeys((*SHARES, "occupancy"), "offered"),
    "share_within": "judged",
    "share_delayed": "ended",
    "share_full": "open",
}
"""The measures that are one total divided by another, and what that other is called."""

# What a name may have, as bits, and the measures that need it.
SERVES, QUEUES, LOSES, OVERFLOWS = 1, 2, 4, 8
_NEEDS = {
    **dict.fromkeys((*SHARES, "overtime"), SERVES),
    **dict.fromkeys(("reneged", "share_delayed"), QUEUES),
    "lost": LOSES,
    "overflowed": OVERFLOWS,
}


def base_measure(column: str) -> str:
    """The measure that a column holds: "share_within" for "share_within_18w", and otherwise the column's own name."""
    return next((measure for measure in WITHIN if column.startswith(measure + "_")), column)


class Columns:
    """The measures of a table, followed by the denominators that are not measures themselves."""

    def __init__(self, suffixes: tuple[str, ...]) -> None:
        """There is a suffix for each length given as `within`."""
        self.suffixes = suffixes
        self.measures = tuple(each + suffix for each in MEASURES for suffix in (suffixes if each in WITHIN else [""]))
        self.denominators = {each: RATIOS[base_measure(each)] for each in self.measures if base_measure(each) in RATIOS}
        self.denominators |= {f"share_within{suffix}": f"judged{suffix}" for suffix in suffixes}
        names = dict.fromkeys((*self.measures, *self.denominators.values()))
        self.at = {name: position for position, name in enumerate(names)}
        shares = [each for each in self.denominators if each != "mean_time"]
        self._shares = np.array([self.at[each] for each in shares])
        self._wholes = np.array([self.at[self.denominators[each]] for each in shares])
        features = np.arange(2 * max(_NEEDS.values()))
        self._blanks = np.where([_NEEDS.get(name, 0) & ~features for name in names], np.nan, 0)[:, :, None]

    def finish(self, values: np.ndarray, features: list[int]) -> None:
        """Divide the totals in `values`, indexed [column, key, interval], and blank the measures that a key lacks."""
        wholes = values.take(self._wholes, axis=0)
        wholes[wholes == 0] = np.nan
        # Rounding must not lift a share that is whole above 1.
        values[self._shares] = np.minimum(values.take(self._shares, axis=0) / wholes, 1)
        values += self._blanks.take(features, axis=1)


columns_for = lru_cache(Columns)
