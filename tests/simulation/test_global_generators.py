"""During a run, `random` and `np.random` follow its seed. Outside it they are the caller's."""

import random

import numpy as np
import pytest

import simkit as sk


def draw(*_):
    return abs(np.random.standard_normal()) + abs(random.gauss())


def shop(time=draw):
    model = sk.Model("Shop", duration=30)
    model.connect(sk.Arrivals("In", gap=draw), sk.Process("Till", time=time), sk.Exit("Out"))
    return model


def mean_time(result):
    return result.summary().loc["Till", "mean_time"]


def test_the_seed_and_the_replication_choose_the_draws():
    keys = [(0, 0), (0, 1), (1, 0), (0, 0)]
    times = [mean_time(sk.run(shop(), seed=seed, replication=replication)) for seed, replication in keys]
    assert times[0] == times[3] and len(set(times)) == 3


def test_the_callers_draws_go_on_as_if_nothing_had_run():
    def draws(between):
        random.seed(1)
        np.random.seed(1)
        first = draw()
        between()
        return first, draw(), draw()

    def failing():
        with pytest.raises(sk.RunError):
            sk.run(shop(lambda entity, sim: draw() / 0))

    assert draws(lambda: sk.run(shop())) == draws(failing) == draws(list)


def test_runs_that_are_stepped_in_turn_keep_their_own_draws():
    simulations = [sk.Simulation(shop(), seed=seed) for seed in (1, 2)]
    while not all(each.finished for each in simulations):
        for each in simulations:
            each.step()
            draw()
    assert [mean_time(each.result()) for each in simulations] == [mean_time(sk.run(shop(), seed=n)) for n in (1, 2)]
