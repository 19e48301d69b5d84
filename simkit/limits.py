"""The sizes past which simkit refuses a job instead of running out of time or memory."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(slots=True)
class Limits:
    """Raise one by assigning to it: `sk.limits.entities = 100_000_000`."""

    entities: int = 50_000_000
    """Entities created in one run."""
    present: int = 2_000_000
    """Entities in the model at once."""
    rows: int = 5_000_000
    """Rows in an interval table; steps of a drain in which nobody leaves."""
    blocks: int = 1_000_000
    """Blocks that a repeating schedule goes through in one run; reviews of a Stock; calls by `Model.every`."""
    failures: int = 5_000_000
    """Failures of one Process in one run, were it at work throughout."""
    moves: int = 500_000
    """Moves in one animation."""
    shifts: int = 200
    """Shifts that a roster chooses from, counted once for each team."""
    parameters: int = 100
    """Parameters in the space of a search."""
    scenarios: int = 1000
    """Values that a sensitivity tries, over all its parameters."""


limits = Limits()
