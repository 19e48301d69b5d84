"""What the runs so far say of every candidate: a Gaussian process that knows of common random numbers."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from simkit.decisions.space import Space

_TYPICAL = np.log([1.0, 0.05, 0.2, 0.15, 0.15])
"""The standard deviations to expect of five things, in figures whose own is 1.

A candidate's true figure has a part that varies smoothly over the space, and a part of its own. One replication adds
noise that all candidates share, noise that near ones share, and noise of the candidate's own.
"""
_DOUBT = np.array([1.0, 1.5, 1.5, 1.5, 1.5])
"""How far the logarithm of each may be from that."""
_LENGTH, _LENGTH_DOUBT = np.log(0.7), 0.9
"""The same for how far along an axis candidates stay alike."""
_JITTER = 1e-7


class Observations(NamedTuple):
    """The mean figure of a candidate over a stretch of replications."""

    points: np.ndarray
    first: np.ndarray
    replications: np.ndarray


class Surrogate:
    """One figure as a function of the candidate, with a Matérn 5/2 kernel."""

    def __init__(self, space: Space, expected: float) -> None:
        """Far from all that was tried, the figure is `expected` to be at this percentile of those seen."""
        self._space, self._expected = space, expected
        self._prior = np.append(_TYPICAL, [_LENGTH] * len(space.axes))
        self._doubt = np.append(_DOUBT, [_LENGTH_DOUBT] * len(space.axes))
        self._logs = self._prior

    def fit(self, seen: Observations, figures: np.ndarray, *, retune: bool) -> None:
        """Take in these figures. With `retune`, also choose the sizes and lengths that make them most probable."""
        from scipy.linalg import cho_solve, cholesky
        from scipy.optimize import minimize

        self._points, self._centre = seen.points, np.percentile(figures, self._expected)
        self._scale = figures.std() or 1.0
        scaled, gaps = (figures - self._centre) / self._scale, self._space.gaps(seen.points, seen.points)
        end = seen.first + seen.replications
        overlap = np.minimum.outer(end, end) - np.maximum.outer(seen.first, seen.first)
        shared = overlap.clip(0) / np.outer(seen.replications, seen.replications)
        if retune:
            bounds = np.column_stack([self._prior - 3 * self._doubt, self._prior + 2.5 * self._doubt])
            options = {"method": "L-BFGS-B", "jac": True, "bounds": bounds, "options": {"maxiter": 20, "ftol": 1e-4}}
            self._logs = minimize(self._misfit, self._logs, (gaps, shared, scaled), **options).x
        covariance = sum(_terms(self._logs, gaps, shared)[0]) + _JITTER * np.eye(len(scaled))
        self._factor = cholesky(covariance, lower=True)
        self._weights = cho_solve((self._factor, True), scaled)

    def _misfit(
        self, logs: np.ndarray, gaps: np.ndarray, shared: np.ndarray, figures: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """Minus the logarithm of the posterior density of `logs`, and its gradient."""
        from scipy.linalg import cho_factor, cho_solve

        terms, slope = _terms(logs, gaps, shared)
        identity = np.eye(len(figures))
        factor = cho_factor(sum(terms) + _JITTER * identity, lower=True, check_finite=False)
        inverse = cho_solve(factor, identity, check_finite=False)
        weights = inverse @ figures
        excess = inverse - np.outer(weights, weights)
        sizes = [np.vdot(excess, term) for term in terms]
        lengths = gaps.reshape(len(gaps), -1) @ (excess * slope).ravel() * np.exp(-2 * logs[5:]) / 2
        surprise = (logs - self._prior) / self._doubt
        misfit = figures @ weights / 2 + np.log(factor[0].diagonal()).sum() + surprise @ surprise / 2
        return misfit, np.append(sizes, lengths) + surprise / self._doubt

    def predict(self, points: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The mean and variance of the true figure at each of `points`, and its covariance with those of `among`."""
        from scipy.linalg import solve_triangular

        cross = self._kernel(self._points, points)
        known = solve_triangular(self._factor, cross, lower=True, check_finite=False)
        variance = np.exp(2 * self._logs[:2]).sum() - np.square(known).sum(axis=0)
        covariance = self._kernel(points, points[among]) - known.T @ known[:, among]
        return (
            self._centre + self._scale * (self._weights @ cross),
            variance.clip(0) * self._scale**2,
            covariance * self._scale**2,
        )

    def _kernel(self, some: np.ndarray, others: np.ndarray) -> np.ndarray:
        smooth, own = np.exp(2 * self._logs[:2])
        distance = _distance(self._logs, self._space.gaps(some, others))
        return smooth * _matern(distance) + own * (distance == 0)


def _distance(logs: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    return np.sqrt(5 * np.tensordot(np.exp(-2 * logs[5:]), gaps, 1))


def _matern(distance: np.ndarray) -> np.ndarray:
    return (1 + distance + distance**2 / 3) * np.exp(-distance)


def _terms(logs: np.ndarray, gaps: np.ndarray, shared: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """The five parts of the covariance of the observations, and how their sum grows with each length."""
    smooth, own, everywhere, nearby, alone = np.exp(2 * logs[:5])
    distance = _distance(logs, gaps)
    alike, same = _matern(distance), distance == 0
    terms = [smooth * alike, own * same, everywhere * shared, nearby * alike * shared, alone * same * shared]
    return terms, (smooth + nearby * shared) * (5 / 3) * (1 + distance) * np.exp(-distance)
