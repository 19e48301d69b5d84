"""Named random streams, which depend on the seed, the replication and their names alone."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from hashlib import shake_128
from numbers import Integral
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence

from simkit.errors import ModelError

Sampler = Callable[[np.random.Generator, int], np.ndarray]
"""Draws so many values. For simkit's own, two draws of n give what one of 2n does; for SciPy's, not always."""

FIRST_BLOCK, LARGEST_BLOCK = 256, 2048
"""Blocks double in size. To change these would change the runs of some SciPy distributions."""
_TASTE = 64
"""The first size where that changes nothing, since a model may have thousands of streams that are little used."""


class Streams:
    """The random streams of one run."""

    def __init__(self, seed: int, replication: int = 0) -> None:
        for name, number in (("seed", seed), ("replication", replication)):
            if not isinstance(number, Integral) or number < 0:
                raise ModelError(f"{name}={number!r} must be a whole number, 0 or more.")
        self.seed, self.replication = int(seed), int(replication)
        self._generators: dict[tuple[str, ...], np.random.Generator] = {}

    def generator(self, *names: str) -> np.random.Generator:
        """The stream of these names. Asked for again, it goes on where it was."""
        if names not in self._generators:
            key = f"{self.seed},{self.replication}" + "".join([f",{len(name)}:{name}" for name in map(str, names)])
            seed: Any = _HashedSeed(key.encode(errors="surrogatepass"))
            self._generators[names] = np.random.Generator(np.random.PCG64(seed))
        return self._generators[names]

    def blocks(self, sampler: Sampler, names: tuple[str, ...], any_size: bool = True) -> Iterator[np.ndarray]:
        """Endless arrays of draws from a stream, which is made only for the first.

        `any_size` says that the sampler's draws do not depend on the sizes of its blocks.
        """
        generator, size = self.generator(*names), _TASTE if any_size else FIRST_BLOCK
        while True:
            yield sampler(generator, size)
            size = min(size * 2, LARGEST_BLOCK)


class _HashedSeed(ISpawnableSeedSequence):
    """Seeds a generator from a hash of its key, several times as fast as NumPy's own SeedSequence."""

    def __init__(self, key: bytes) -> None:
        self._key = key
        self._children = 0

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> np.ndarray:
        width = np.dtype(dtype).itemsize
        return np.frombuffer(shake_128(self._key).digest(n_words * width), f"<u{width}").astype(dtype, copy=False)

    def spawn(self, n_children: int) -> list[Any]:
        first, self._children = self._children, self._children + n_children
        return [_HashedSeed(self._key + b"/%d" % child) for child in range(first, self._children)]
