"""What a run gives back."""

from __future__ import annotations

from simkit.blueprint import Blueprint
from simkit.log import Log


class Result:
    """One run: its log, and every table that can be worked out from it."""

    def __init__(self, blueprint: Blueprint, log: Log, *, seed: int = 0, replication: int = 0) -> None:
        self.blueprint = blueprint
        self.log = log
        self.seed = seed
        self.replication = replication
        self.end = log.end
