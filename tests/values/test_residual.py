"""Stays in progress, against renewal theory."""

import math

import numpy as np
import pytest
from scipy import stats

import simkit as sk
from simkit.clock import Clock
from simkit.values.residual import stay_in_progress

CLOCK, DRAWS = Clock(), 8000


def stays(value, elapsed=None, **attributes):
    generator = np.random.default_rng(1)
    return np.array([stay_in_progress(value, attributes, elapsed, CLOCK, generator) for _ in range(DRAWS)]).T


def assert_mean(draws, mean):
    assert abs(draws.mean() - mean) <= 4 * draws.std() / math.sqrt(DRAWS) + 1e-9


@pytest.mark.parametrize(
    ("value", "mean", "variance"),
    [
        ("10min", 10, 0),
        (sk.Choice({2: 1, 18: 1}), 10, 64),
        (sk.Cycle([2, 18]), 10, 64),
        (sk.Empirical([2, 2, 5]), 3, 2),
        (sk.Exponential(mean=10), 10, 100),
        (sk.Uniform(4, 10), 7, 3),
        (sk.Triangular(0, 3, 6), 3, 1.5),
        (sk.Normal(10, 2), 10, 4),
        (sk.Normal(10, 0), 10, 0),
        (sk.Gamma(mean=10, sd=20), 10, 400),
        (sk.Lognormal(mean=10, sd=12), 10, 144),
        (sk.Weibull(shape=2, scale=2), math.sqrt(math.pi), 4 - math.pi),
        (sk.Choice({1: 1, sk.Exponential(mean=9): 1}), 5, 56.5),
        (sk.By("kind", {"a": 4, "b": 99}), 4, 0),
        (sk.Attribute("stay"), 6, 0),
        (sk.Schedule({0: 8, 5: 99}), 8, 0),
        (stats.gamma(2, scale=3), 6, 18),
        (stats.poisson(4), 4, 4),
        (stats.rv_histogram(([1, 1], [0, 2, 4]), density=False), 2, 4 / 3),
    ],
)
def test_in_a_steady_state_both_parts_have_the_mean_of_renewal_theory(value, mean, variance):
    for part in stays(value, kind="a", stay=6):
        assert_mean(part, (mean**2 + variance) / (2 * mean))


def test_the_two_parts_make_one_stay_chosen_in_proportion_to_its_length():
    lengths = stays(sk.Choice({2: 1, 18: 1})).sum(axis=0).round(9)
    assert set(lengths) == {2, 18}
    assert_mean(lengths == 18, 0.9)


@pytest.mark.parametrize(
    ("value", "elapsed", "left"),
    [
        (10, 4, 6),
        (sk.Choice({2: 1, 18: 1}), 2, 16),
        (sk.Empirical([1, 5, 9]), 3, 4),
        (sk.Uniform(4, 10), 1, 6),
        (sk.Uniform(4, 10), 9.999, 0.0005),
        (sk.Exponential(mean=10), 0, 10),
        (sk.Exponential(mean=10), 1e5, 10),
        (sk.Choice({sk.Exponential(mean=1): 99, sk.Exponential(mean=2): 1}), 5000, 2),
        (sk.Normal(10, 1), 110, 0.009998),  # 1/z - 2/z**3, at z = 100
        (sk.Gamma(mean=2, sd=math.sqrt(2)), 50, 52 / 51),
        (stats.pareto(4), 1000, 1000 / 3),
        (stats.geom(0.25), 6.5, 3.5),
    ],
)
def test_with_the_time_spent_the_rest_is_drawn_given_that(value, elapsed, left):
    spent, rest = stays(value, elapsed)
    assert (spent == elapsed).all()
    assert_mean(rest, left)


def test_a_stay_of_no_length_has_nothing_left():
    assert not stays(0).any()


@pytest.mark.parametrize(
    ("value", "elapsed", "message"),
    [
        (sk.Uniform(4, 10), 10, "never longer"),
        (sk.By("ward", {"a": 1}), None, "needs the attribute 'ward'"),
        (sk.By("kind", {"b": 1}), None, "no case for kind 'a'"),
        (stats.pareto(0.5), None, "no steady state"),
    ],
)
def test_a_stay_that_cannot_be_is_refused(value, elapsed, message):
    with pytest.raises(sk.ModelError, match=message):
        stays(value, elapsed, kind="a")
