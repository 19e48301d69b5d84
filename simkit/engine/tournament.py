"""The least of many numbers that keep changing."""

from __future__ import annotations

import math

from librt.vecs import vec
from mypy_extensions import i64


class Tournament:
    """A score for each of `count` positions, infinite at first. Setting or finding one takes logarithmic time."""

    def __init__(self, count: int) -> None:
        self._leaves: i64 = 1 << max(count - 1, 0).bit_length()
        self._least = vec[float]([math.inf] * int(2 * self._leaves))
        """A binary tree with its root at 1, in which each node has the least score under it."""

    @property
    def least(self) -> float:
        return self._least[1]

    def set(self, position: i64, score: float) -> None:
        node = self._leaves + position
        while node and self._least[node] != score:
            self._least[node] = score
            sibling = self._least[node ^ 1]
            score = sibling if sibling < score else score
            node >>= 1

    def first(self, start: i64, at_most: float) -> i64:
        """The first position from `start` on whose score is finite and at most so much; -1 if there is none."""
        if start >= self._leaves or at_most == math.inf:
            return -1
        node = self._leaves + start
        while self._least[node] > at_most:
            while node & 1:
                node >>= 1
            if not node:
                return -1
            node += 1
        while node < self._leaves:
            node = 2 * node if self._least[2 * node] <= at_most else 2 * node + 1
        return node - self._leaves
