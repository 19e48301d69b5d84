"""Keeping Python's garbage collector from sweeping the whole heap on a run's account."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_YOUNG = 50_000
"""Objects that a run may add before the collector looks at them."""


@contextmanager
def collected_young() -> Iterator[None]:
    """Collect less often inside, and once at the end.

    Running components form cycles. Collected young they cost little; left to age they set off sweeps of everything
    that pandas has loaded, which adds a tenth to a short run.
    """
    first, *older = gc.get_threshold()
    if not gc.isenabled() or not 0 < first < _YOUNG:
        yield
        return
    gc.set_threshold(_YOUNG, *older)
    try:
        yield
        gc.collect(0)
    finally:
        gc.set_threshold(first, *older)
