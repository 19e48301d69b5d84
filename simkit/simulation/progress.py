"""The progress bar of a long run."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from simkit.blueprint import Blueprint

_LONG = 2.0
"""Seconds after which a run counts as long."""


def someone_is_watching() -> bool:
    """Whether this is a terminal or a notebook, as against a pipe or a log file."""
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@contextmanager
def progress_bar(blueprint: Blueprint, wanted: bool | None) -> Iterator[Callable[[float], None]]:
    """A function to call with the run's time. With `wanted=None`, a bar appears if the run is long and watched."""
    shown_from = time.monotonic() + (0 if wanted else _LONG)
    wanted = someone_is_watching() if wanted is None else wanted
    bar: Any = None

    def show(now: float) -> None:
        nonlocal bar
        if wanted and bar is None and time.monotonic() >= shown_from:
            from tqdm import tqdm

            shape = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
            bar = bars.enter_context(tqdm(total=blueprint.duration, desc=blueprint.name, bar_format=shape, leave=False))
        if bar is not None:
            bar.update(min(now, blueprint.duration) - bar.n)

    with ExitStack() as bars:
        show(0.0)
        yield show
