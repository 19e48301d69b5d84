import pickle

import numpy as np
import pytest
from matplotlib.figure import Figure

import simkit as sk
from simkit.experiments.warmup import mser


def test_mser_by_hand():
    # Variances of 3, 8/9 and 1, over 4, 3 and 2 batches.
    assert mser(np.array([0.0, 4, 2, 4]))[:3] == pytest.approx([2.75 / 4, 8 / 9 / 3, 1 / 2])


@pytest.mark.parametrize("settings", [{}, {"warmup": 400}, {"drain": True}])
def test_a_model_that_fills_up_in_a_known_time(station, settings):
    # One comes every minute and stays for 100, so the count is steady from 100 on.
    warmup = sk.suggest_warmup(station(None, arrivals={"gap": 1}, time=100, duration=1000, **settings), 1)
    assert warmup == 100
    assert warmup.settled


def test_the_suggestion_is_a_length_of_time_with_a_plot(station):
    # An M/M/infinity is at 1 - exp(-t / 100) of its final count.
    warmup = sk.suggest_warmup(station(None, time=100, duration=3000))
    assert 100 < warmup < 900
    assert sk.run(station(3, duration=3000, warmup=warmup)).intervals(100).index[0][1] == warmup
    assert pickle.loads(pickle.dumps(warmup)).table.equals(warmup.table)
    assert f"{warmup:g} min" in warmup.plot(Figure().add_subplot()).get_title()


def test_a_queue_that_grows_for_ever_has_no_warm_up(station):
    with pytest.warns(UserWarning, match="has not settled"):
        warmup = sk.suggest_warmup(station(1, duration=2000))
    assert not warmup.settled


@pytest.mark.filterwarnings("ignore:Bank has not settled")
def test_a_queue_just_over_its_capacity_is_never_called_settled(station):
    model = station(1, time=5.5, duration=480)
    assert not any(sk.suggest_warmup(model, seed=seed, jobs=1).settled for seed in range(20))
