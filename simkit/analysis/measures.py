"""The measures that a table has, which names have them, and what each share is a share of."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from simkit.analysis.loops.cells import Formulas

COUNTS = ("initial", "entered", "left", "remaining", "min_count", "mean_count", "max_count")
TIMES = ("min_time", "mean_time", "p50_time", "p90_time", "p95_time", "max_time")
LENGTHS = (*TIMES, "oldest", "overtime")
"""The measures that are lengths of time."""
SHARES = ("utilization", "blocked", "reserved", "down", "maintenance", "no_staff")
"""The shares of place-time that do not overlap."""
PART_SHARES = ("setup", "travelling", "oee", "occupancy")
"""The shares of place-time that are parts of those."""
WITHIN = ("share_within", "share_waiting_within")
TALLIES = ("reneged", "lost", "overflowed", "used", "finished")
MEASURES = (
    *(*COUNTS, *TIMES, "oldest", *WITHIN, "share_delayed"),
    *("capacity", *SHARES, *PART_SHARES, "share_full", "overtime", *TALLIES),
)
STOCK_MEASURES = (*COUNTS, "share_empty", "orders")
ADDITIVE = ("initial", "entered", "left", "remaining", "mean_count", *SHARES, *PART_SHARES, "overtime", *TALLIES)
"""The measures whose split by `by` adds up to the unsplit row."""

OF_STAYS = {
    "mean_time": "timed",
    "share_within": "judged",
    "share_waiting_within": "waiting",
    "share_delayed": "ended",
}
"""The measures that are a total divided by a number of stays, and what that number is called."""
RATIOS = OF_STAYS | dict.fromkeys((*SHARES, *PART_SHARES), "offered") | {"share_full": "open"}
"""Every measure that is one total divided by another."""

# What a name may have, as bits, and the measures that need it.
SERVES, WORKS, TRAVELS, QUEUES, LOSES, OVERFLOWS, STORES = (1 << bit for bit in range(7))
_NEEDS = {
    **dict.fromkeys((*SHARES, "setup", "overtime"), SERVES),
    **dict.fromkeys(("reneged", "share_delayed"), QUEUES),
    "oee": WORKS,
    "travelling": TRAVELS,
    "lost": LOSES,
    "overflowed": OVERFLOWS,
    "used": STORES,
}


@lru_cache(maxsize=1024)
def base_measure(column: str) -> str:
    """The measure that a column holds: "share_within" for "share_within_18w", and otherwise the column's own name."""
    return next((measure for measure in WITHIN if column.startswith(measure + "_")), column)


def is_share(measure: str) -> bool:
    return measure.startswith("share_") or (base_measure(measure) in RATIOS and measure not in TIMES)


class Description(NamedTuple):
    """What tables, plots and saved files know of a Measure."""

    label: str
    unit: str = ""
    """The model's time unit, "%" for a share from 0 to 1, or the user's own."""
    better: int = 0
    """1 where more is better, -1 where less is."""
    kind: str = "own"
    """"time", "share" or "count" for a figure of the tables; "cost"; or "own" for a function."""


class Columns:
    """The measures of a table, followed by the denominators that are not measures themselves."""

    def __init__(self, suffixes: tuple[str, ...]) -> None:
        """There is a suffix for each length given as `within`."""
        self.suffixes = suffixes
        self.measures = tuple(each + suffix for each in MEASURES for suffix in (suffixes if each in WITHIN else [""]))
        self.denominators = {each: RATIOS[base_measure(each)] for each in self.measures if base_measure(each) in RATIOS}
        self.denominators |= {f"share_within{suffix}": f"judged{suffix}" for suffix in suffixes}
        names = dict.fromkeys((*self.measures, "waiting", *self.denominators.values()))
        self.at = {name: position for position, name in enumerate(names)}
        self.wholes = {whole: self.at[whole] for whole in self.denominators.values()}
        shares = {each: self.at[whole] for each, whole in self.denominators.items() if each != "mean_time"}
        self.formulas = Formulas([shares.get(name, -1) for name in names], [_NEEDS.get(name, 0) for name in names])


columns_for = lru_cache(Columns)
