"""Each measure in plain words: a short heading, what it means, and its name in a sentence."""

from __future__ import annotations

from typing import NamedTuple


class Term(NamedTuple):
    heading: str
    meaning: str


TERMS = {
    "initial": Term("Inside at start", "How many were inside at the start. For a stock, its level then."),
    "entered": Term("Entered", "How many came in. For a stock, the amount added."),
    "left": Term("Left", "How many went out, served or not. For a stock, the amount taken."),
    "remaining": Term("Inside at end", "How many were inside at the end. For a stock, its level then."),
    "min_count": Term("Fewest inside", "The fewest inside at once. For a stock, its lowest level."),
    "mean_count": Term("Mean inside", "The number inside, averaged over time. For a stock, its mean level."),
    "max_count": Term("Most inside", "The most inside at once. For a stock, its highest level."),
    "min_time": Term("Shortest time", "The shortest stay that ended."),
    "mean_time": Term("Mean time", "The mean of the stays that ended. In a queue, that is the wait."),
    "p50_time": Term("Median time", "The time that half stay within."),
    "p90_time": Term("90th percentile", "The time that 9 in 10 stay within."),
    "p95_time": Term("95th percentile", "The time that 19 in 20 stay within."),
    "max_time": Term("Longest time", "The longest stay that ended."),
    "oldest": Term("Oldest unfinished", "How long the longest unfinished stay had lasted at the end."),
    "share_within": Term("Within target", "The share whose stay was no longer than the target."),
    "share_waiting_within": Term(
        "Still waiting, within target", "Of those still inside at the end, the share not yet past the target."
    ),
    "share_delayed": Term("Had to wait", "The chance of delay: the share who waited at all."),
    "capacity": Term("Mean capacity", "The places or units on offer, averaged over time."),
    "utilization": Term(
        "Working", "The share of open time spent working, changeovers included, or for a resource held."
    ),
    "setup": Term("Changeover", "The share of open time spent changing from one type of work to another."),
    "travelling": Term("Travelling empty", "The share of open time spent on the way to a job, with no load."),
    "no_staff": Term(
        "Waiting for staff", "The share of open time with a job in place, but not the staff or vehicle for it."
    ),
    "blocked": Term("Blocked", "The share of open time with the work done, but no room to move on."),
    "reserved": Term("Kept for next", "The share of open time kept free for someone who is on the way to it."),
    "down": Term("Broken down", "The share of open time under repair, or waiting for it."),
    "maintenance": Term("Maintenance", "The share of open time in planned stops."),
    "oee": Term("OEE", "Overall equipment effectiveness: the share of open time spent on work that was not scrapped."),
    "occupancy": Term("Occupancy", "The share of the places that were taken, for whatever reason."),
    "share_full": Term("Full", "The share of open time with no room for one more."),
    "overtime": Term("Overtime", "The time worked beyond the schedule, over all places."),
    "reneged": Term("Gave up", "How many times somebody gave up waiting."),
    "lost": Term("Lost", "How many left unserved, or were scrapped."),
    "overflowed": Term("Overflowed", "How many were passed to a second choice after waiting for the first."),
    "used": Term("Used as parts", "How many parts were built into something else."),
    "finished": Term("Finished", "How many left, less those lost and those used as parts."),
    "share_empty": Term("Out of stock", "The share of the time at a level of 0."),
    "orders": Term("Orders", "How many orders were placed."),
}

PHRASES = {
    "initial": "number in {} at the start",
    "entered": "number entering {}",
    "left": "number leaving {}",
    "remaining": "number in {} at the end",
    "min_count": "lowest number in {}",
    "mean_count": "mean number in {}",
    "max_count": "highest number in {}",
    "min_time": "shortest time in {}",
    "mean_time": "mean time in {}",
    "p50_time": "median time in {}",
    "p90_time": "90th percentile time in {}",
    "p95_time": "95th percentile time in {}",
    "max_time": "longest time in {}",
    "oldest": "oldest unfinished stay in {}",
    "share_within": "share within {within} at {}",
    "share_waiting_within": "share within {within} of those still in {}",
    "share_delayed": "share who have to wait at {}",
    "capacity": "mean capacity of {}",
    "utilization": "utilization of {}",
    "setup": "time in changeovers at {}",
    "travelling": "time that {} travels empty",
    "no_staff": "time that {} waits for staff",
    "blocked": "time that {} is blocked",
    "reserved": "time that {} is kept for the next",
    "down": "time that {} is broken down",
    "maintenance": "time that {} is in maintenance",
    "oee": "OEE of {}",
    "occupancy": "occupancy of {}",
    "share_full": "time that {} is full",
    "overtime": "overtime at {}",
    "reneged": "number who give up at {}",
    "lost": "number lost at {}",
    "overflowed": "number who overflow from {}",
    "used": "number of parts used from {}",
    "finished": "number finished at {}",
    "share_empty": "time that {} is out of stock",
    "orders": "number of orders for {}",
}
"""Each measure of a component, group or resource, as a sentence calls it."""
