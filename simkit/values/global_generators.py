"""Making the global generators of `random` and `np.random` follow a run's seed."""

from __future__ import annotations

import random
import threading
from typing import Any

import numpy as np
from numpy.random import mtrand

from simkit.values.streams import Streams

_TURN = threading.RLock()
"""A process has one of each global generator, so runs in different threads take turns with them."""


class GlobalGenerators:
    """A context in which the global generators draw the numbers of one run.

    Leaving it gives the caller's generators back as they were. Entering it again goes on where the run's draws
    stopped. Contexts of different `purpose` draw independent numbers.
    """

    def __init__(self, seed: int, replication: int, purpose: str = "run") -> None:
        bits = Streams(seed, replication).generator("", "global", purpose).bit_generator
        python = random.Random(int(bits.random_raw()) << 64 | int(bits.random_raw()))
        self._set_aside: tuple[Any, Any, Any] = python.getstate(), bits, {"has_gauss": 0}

    def __enter__(self) -> None:
        _TURN.acquire()
        self._swap()

    def __exit__(self, *_: object) -> None:
        try:
            self._swap()
        finally:
            _TURN.release()

    def _swap(self) -> None:
        python, bits, numpy = self._set_aside
        self._set_aside = random.getstate(), mtrand.get_bit_generator(), np.random.get_state(legacy=False)
        random.setstate(python)
        mtrand.set_bit_generator(bits)
        if numpy["has_gauss"]:  # NumPy makes normal draws in pairs, and a change of bit generator drops the spare
            np.random.set_state(numpy)
