"""The integer programs that choose the number on each shift."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from simkit.decisions.rosters.duties import Duties

_NODES = 100
"""A limit on time would make the answer depend on the machine, so the solver's effort is limited by nodes."""


class Constraints(NamedTuple):
    """Each row asks that `gains @ counts` is `least` or more."""

    gains: np.ndarray
    least: np.ndarray


def joined(*needs: Constraints) -> Constraints:
    return Constraints(*map(np.concatenate, zip(*needs, strict=True)))


def at_least(duties: Duties, staff: np.ndarray) -> Constraints:
    """The need for so many of each team in each span, where any of its shifts is on duty."""
    gains = np.concatenate([duties.on_duty * (duties.team == team) for team in range(len(staff))])
    rows = np.unique(np.column_stack([gains, staff.ravel()])[gains.any(axis=1) & (staff.ravel() > 0)], axis=0)
    return Constraints(rows[:, :-1], rows[:, -1])


def at_most(duties: Duties, staff: np.ndarray) -> Constraints:
    """The need for no more than so many, which must be above 0."""
    gains, most = at_least(duties, staff)
    return Constraints(-gains, -most)


def cheapest_if_any(duties: Duties, needs: Constraints) -> np.ndarray | None:
    """The counts that meet the needs at the least cost, if the solver finds any."""
    return _solved(duties, duties.costs, needs, gap=1e-3)


def cheapest(duties: Duties, needs: Constraints) -> np.ndarray:
    """The same for needs that have no negative gain, which enough staff always meet."""
    found = cheapest_if_any(duties, needs)
    if found is None:  # out of nodes, and so each need is met by the shift that does most for it
        found, rows = np.zeros(len(duties.costs), int), needs.least > 0
        counts = np.ceil(needs.least[rows] / needs.gains[rows].max(axis=1)).astype(int)
        np.maximum.at(found, needs.gains[rows].argmax(axis=1), counts)
    return found


def safest(duties: Duties, needs: Constraints, units: np.ndarray, cost: float) -> np.ndarray | None:
    """The counts within `cost` that exceed every need by the most `units`, or fall short by the fewest."""
    gains = np.vstack([np.column_stack([needs.gains, -units]), [*-duties.costs / cost, 0]])
    aim = np.append(np.zeros(len(duties.costs)), -1)
    return _solved(duties, aim, Constraints(gains, np.append(needs.least, -1)), gap=0.1)


def _solved(duties: Duties, aim: np.ndarray, needs: Constraints, gap: float) -> np.ndarray | None:
    """The first variables are the counts. One more may follow, which is any number from -3 to 3."""
    size = len(duties.costs)
    whole = np.arange(len(aim)) < size
    most = np.append(np.where(duties.usable, np.inf, 0), 3)[: len(aim)]
    found = milp(
        aim,
        integrality=whole,
        bounds=Bounds(np.where(whole, 0, -3), most),
        constraints=LinearConstraint(needs.gains, needs.least),
        # HiGHS prints to the terminal when it has to repair a solution that it found after presolving.
        options={"node_limit": _NODES, "mip_rel_gap": gap, "presolve": False},
    )
    return None if found.x is None else np.rint(found.x[:size]).astype(int)
